import json
import math
import random

import numpy as np
import pytest

from enose.core.capture.lines import parse_line
from enose.core.capture.roles import counts_evenly, keeps_time, role_of, roles_of
from enose.core.capture.values import value_of

NAN = math.nan


def values_of(record):
    return tuple(map(value_of, record.cells))


@pytest.mark.parametrize(
    "line",
    [
        "210,34.5,127",
        b"210, 34.5, 127\r\n",
        "210;34,5;127",
        "210\t34.5\t127",
        "  210   34.5 127",
        "210 | 34.5 | 127",
        "210 ppm,34.5°C,127 ppb",
        "210 ppm 34.5 °C 127",
        b"210,34.5\xb0C,127",
        "12:01:02.345 -> 210,34.5,127",
        "[2024-03-14 12:01:02.345] 210 34.5 127",
        "[210, 34.5, 127]",
        r"b'210,34.5,127\r\n'",
        '"210","34,5","127"',
        "\x1b[32m210,34.5,127\x1b[0m",
    ],
)
def test_numbered_values_are_read_however_they_are_printed(line):
    record = parse_line(line)
    assert (values_of(record), record.names, record.damaged) == ((210, 34.5, 127), ("",) * 3, False)


@pytest.mark.parametrize(
    "line",
    [
        "MQ2:210,CO:34.5",
        "MQ2: 210, CO: 34.5",
        "MQ2=210 CO=34.5",
        "MQ2 = 210 ppm CO = 34.5 ppm",
        "MQ2: 210; CO: 34,5",
        "MQ2:\t210\tCO:\t34.5",
        "MQ2:,210,CO:,34.5",
        ">MQ2:210 >CO:34.5",
        "12:01:02.345 -> MQ2:210 | CO:34.5",
        '{"MQ2": 210, "CO": "34.5"}',
        "{'MQ2': 210, 'CO': 34.5}",
        '"{""MQ2"":210,""CO"":34.5}"',
    ],
)
def test_named_values_are_read_however_they_are_printed(line):
    record = parse_line(line)
    assert dict(zip(record.names, values_of(record), strict=True)) == {"MQ2": 210, "CO": 34.5}


@pytest.mark.parametrize(
    ("line", "names", "values"),
    [
        ("1,ovf,,inf,4294967295,2", [""] * 6, [1, NAN, NAN, NAN, NAN, 2]),
        (b"1,2\xff3,4", [""] * 3, [1, NAN, 4]),
        (b"A:2\xff3 B:4", ["A", "B"], [NAN, 4]),
        ("A: B:4", ["A", "B"], [NAN, 4]),
        ("A:1.2.3 B:nan", ["A", "B"], [NAN, NAN]),
        ("Sensor 1: 5 V Sensor 2: 6 V", ["Sensor 1", "Sensor 2"], [5, 6]),
        ("A: 1 V: 2", ["A", "V"], [1, 2]),
        ("Temp: 212 °F", ["Temp"], [100]),
        ("air,jar=2 A=1.5,B=4i 1700000000250000000", ["time_s", "A", "B"], [1700000000.25, 1.5, 4]),
        ("air A=1i,B=4i", ["A", "B"], [1, 4]),
        ("ADC: 1, 2", ["ADC_1", "ADC_2"], [1, 2]),
        ("1030 A:1", ["", "A"], [1030, 1]),
        ("Thu Mar 14 12:01:02 2024,5", ["", ""], [NAN, 5]),
        ("2024-03-14T12:01:02+01:00,5", ["", ""], [NAN, 5]),
        ('{"gas": {"a": [1, null]}}', ["gas.a_1", "gas.a_2"], [1, NAN]),
    ],
)
def test_a_value_that_cannot_be_read_is_a_gap_and_shifts_no_other(line, names, values):
    record = parse_line(line)
    assert list(record.names) == names
    np.testing.assert_array_equal(values_of(record), values)


@pytest.mark.parametrize("line", ["", "-----", "MQ 3;MQ 135", "Status: ready", '{"A": 1, "B": 12'])
def test_headers_remarks_and_cut_json_have_no_values(line):
    assert not parse_line(line).has_values


def test_boot_noise_is_taken_off_and_marked():
    record = parse_line(b"\0\0\xff210,341")
    assert (values_of(record), record.damaged) == ((210, 341), True)


def test_random_readings_come_back_from_every_way_of_printing_them():
    rng = random.Random(1)
    for _ in range(500):
        names = rng.sample(
            ["MQ2", "MQ-135", "Gas 1", "CO", "tVOC", "Güte", "A0"], rng.randint(1, 6)
        )
        values = [round(rng.uniform(-9, 9) * 10 ** rng.randint(-6, 7), 6) for _ in names]
        unit = rng.choice(["", " ppm", "mV", " kΩ", " %"])
        between, sign = rng.choice([",", ", ", ";", "\t", " ", " | "]), rng.choice([":", " = "])
        named = dict(zip(names, values, strict=True))
        line, expected = rng.choice(
            [
                (between.join(f"{value}{unit}" for value in values), [""] * len(names)),
                (between.join(f"{n}{sign}{v}{unit}" for n, v in named.items()), names),
                (json.dumps(named), names),
            ]
        )
        record = parse_line((rng.choice(["", "09:59:01.002 -> "]) + line + "\r\n").encode())
        assert (list(record.names), list(values_of(record))) == (expected, values), line


def test_any_bytes_give_a_record_with_no_infinite_value():
    rng = random.Random(2)
    for _ in range(3000):
        line = bytes(rng.choices(b"019e.,;:={}[]\"' \t\r\n-A\0\xff", k=rng.randint(0, 30)))
        record = parse_line(line, rng.choice([None, ",", " "]))
        assert len(record.names) == len(values_of(record))
        assert not any(map(math.isinf, values_of(record)))


ROLES = {
    "sensor": "MQ2|Gas resistance(ohm)|NO2|NO2_1|N2|H2|IAQ|S1|step 3|MQ3_rise_time|MQ3_min|field1"
    "|sensor.mq2|Alcohol|TVOC|MQ2 counts|gas|Sensor 1|heater 3|MS1100",
    "temperature": "Temperature(deg C)|temp|airTemp|DHT22 temperature [°C]|T (°C)",
    "humidity": "relative humidity [%]|RH|Humid|dht22_h|humidity_pct",
    "clock": "millis|TimeStamp(ms)|Minute|created_at|last_changed|time(s)|X_Value|t|Date",
    "counter": "entry_id|No.|Gas index|Unnamed: 0|sample number",
    "label": "class|Label|sample|day|TVC",
    "other": "pressure [hPa]|Altitude|IAQ accuracy|Status|Flow|door_open|heater temp|dew point"
    "|Target_Temp_C",
}


@pytest.mark.parametrize("role", ROLES)
def test_a_name_tells_the_role(role):
    assert [name for name in ROLES[role].split("|") if role_of(name) != role] == []


def test_counters_are_known_by_their_values_and_sensors_are_not_taken_for_them():
    rng = np.random.default_rng(3)
    for _ in range(100):
        rows = np.arange(rng.integers(60, 400))
        for counter in (rows * 1000 + rng.integers(0, 40, len(rows)), rows % 30, rows // 4):
            assert keeps_time("", counter)
        assert keeps_time("", np.cumsum(rng.uniform(500, 1500, len(rows))))
        rise = 300 * (1 - np.exp(-np.maximum(rows - 10, 0) / rng.uniform(3, 30)))
        drift = np.round(rows * rng.uniform(0, 0.3) + rng.normal(0, 0.5, len(rows)))
        for sensor in (rise, np.round(rise), drift, rows % 3, rows * 0):
            assert not counts_evenly(sensor)


@pytest.mark.parametrize(
    ("names", "units", "roles"),
    [
        ("raw temp|temp|A", "||", "other temperature sensor"),
        ("T|H|P|A", "|||", "temperature humidity other sensor"),
        ("A|B|C|D", "°F|%RH|L/min|ppm", "temperature humidity other sensor"),
        ("MQ2|MQ3|Smoke|Zulu|Yankee", "||||ppb", "sensor sensor sensor other sensor"),
        ("co|voc|HCN|Etanol|puerta", "||||", "sensor sensor sensor sensor other"),
        ("MQ2|MQ3|T1|H1|H2", "||||", "sensor sensor other other sensor"),
        ("T1|T2|T3", "||", "sensor sensor sensor"),
        ("voc|Zulu", "|", "sensor sensor"),
    ],
)
def test_names_and_units_are_read_together(names, units, roles):
    assert roles_of(names.split("|"), units.split("|")) == roles.split()
