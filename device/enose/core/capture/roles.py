"""What a column is, from its name and its unit. Only a sensor may reach a model."""

import re
from collections.abc import Sequence
from typing import Literal

import numpy as np
from numpy.typing import ArrayLike

from enose.core.capture.values import is_degrees

Role = Literal[
    "sensor",
    "temperature",
    "humidity",
    "clock",
    "step",
    "phase",
    "label",
    "counter",
    "text",
    "other",
]

MIN_STEPS = 7
"""Fewer even steps than this can be chance."""


def _any_of(words: str) -> frozenset[str]:
    return frozenset(words.split())


# One of these words anywhere in a name settles it.
_TEMPERATURE = _any_of(
    "temp tmp tempc tempf temperature temperatur température temperatura suhu degc degf celsius "
    "fahrenheit 温度"
)
_HUMIDITY = _any_of(
    "hum humi humd humid humidity hmd hmdt relhum rh feuchte luftfeuchte luftfeuchtigkeit "
    "humedad umidade humidité feuchtigkeit kelembaban kelembapan 湿度"
)
_OTHER = _any_of(
    "kpa mbar pressure press pres baro hpa druck luftdruck presion presión tekanan 气压 "
    "altitude elevation "
    "latitude longitude accuracy status flag valve pump fan relay heater setpoint battery vbat vcc "
    "rssi snr heap dew dewpoint heat error checksum crc phase simulated comment version stab "
    "stable valid mode enabled light lux flow flowrate lpm sccm door lid open motor servo rpm pwm "
    "duty speed wind button switch led alarm buzzer motion pir weight mass distance noise sound "
    "airflow mfc batt bat supply vref current wait dur duration marker target sigma std idac"
)
_A_GAS = re.compile(
    r"(?i:ga[sz]|газ|smoke|rauch|humo|asap|odou?r|smell|aroma|al[ck]|m?eth?an|propan|butan|pentan"
    r"|hexan|h[iy]dro|amm?on|benz|tolu|aceto|ethyl|ozon|formal|[ck]arbo|kohlen|stoff|[^r]ox[iy]|sul[fp]"
    r"|(?<![a-z])(?:alc|eth|etoh|co|nox|lpg|cng|aqi)(?![a-z]))|^(?:(?:Cl|[CHNOS])\d?){2,}$(?<!S\d)"
)
"""A part of a gas's name in most languages, or its formula."""
_OF_A_SENSOR = _any_of(
    "air airquality sensor qcm pid raw adc analog ppm ppb ohm ohms resistance res rs r ratio v mv "
    "volt volts voltage value oxygen bvoc"
)
# These settle it only if the name has no other word: `MQ3_rise_time` is a feature.
_CLOCK = _any_of(
    "time times timestamp stamp ts datetime date clock elapsed uptime runtime epoch unix unixtime "
    "rtc millis micros milliseconds microseconds ms us sec secs second seconds min mins minute "
    "minutes hour hours hr hrs created changed updated zeit uhrzeit datum tiempo tempo hora fecha "
    "temps heure year month waktu detik menit 时间 日期"
)
_COUNTER = _any_of(
    "n nr num number id index idx row line entry count counter cnt seq sequence cycle step scan "
    "iteration loop packet frame record table tick ticks unnamed 序号"
)
_LABEL = _any_of(
    "label labels class grade score sample target category specimen day batch fold lot tag trial "
    "replicate tvc cfu klasse kelas clase classe 标签 类别"
)
_FILLER = _any_of(
    "t s h no at last since start power on poweron of real local utc iso in gas sensor device "
    "profile reading run measurement name log"
)
_WHOLE_NAMES: dict[str, Role] = {
    **dict.fromkeys(("t", "t s", "x value"), "clock"),
    **dict.fromkeys(("i", "no", "reading no", "run", "run no"), "counter"),
    **dict.fromkeys(
        ("lat", "lon", "lng", "alt", "dt", "gas on", "profile", "res heat", ""), "other"
    ),
    **dict.fromkeys(("t c", "t f", "t k", "t deg c", "t deg f"), "temperature"),
}
_WEATHER: dict[str, Role] = {"t": "temperature", "h": "humidity", "p": "other"}
_CLIMATE_CHIP = re.compile(r"(?:dht|sht|aht|htu|bm[ep])(?: \d+)? ([thp])")
GAS_SENSOR = re.compile(r"(?i)(?<![a-z])(?:(?:mq|tgs|gm|mics|sgp)[-_ ]?\d|t?voc|e?co2|iaq)")


def words_of(name: str) -> list[str]:
    """`rawTemp2 [°C]` is `raw`, `temp`, `2` and `c`."""
    return re.findall(r"[^\W\d_]+|\d+", re.sub(r"(?<=[a-z]{2})(?=[A-Z])", " ", name).casefold())


def roles_of(names: Sequence[str], units: Sequence[str], chosen: bool = False) -> list[Role]:
    """The role of each column of numbers, by its name and its unit. One with neither is a sensor.

    Beside two that are named as gases or gas sensors, a name that says nothing of gas is no sensor,
    unless the user has `chosen` it.
    """
    roles = [_unit_role(u, n) or role_of(n) for n, u in zip(names, units, strict=True)]
    letters = [" ".join(words_of(name)[:1]) for name in names]
    if {"t", "h"} <= set(letters) and not {"f", "g"} <= set(letters):
        weather = {**_WEATHER, "s": "other"}
        roles = [weather.get(n.casefold(), role) for n, role in zip(names, roles, strict=True)]
    gases = [bool(GAS_SENSOR.search(name) or _A_GAS.search(name)) for name in names]
    if sum(is_gas and role == "sensor" for is_gas, role in zip(gases, roles, strict=True)) > 1:
        for place, name in enumerate(names):
            words = words_of(f"{name} {units[place]}")
            numbered = any(map(str.isdigit, words)) and not _is_climate_probe(name, names)
            may_be = numbered or _OF_A_SENSOR.intersection(words)
            if roles[place] == "sensor" and name and not (chosen or may_be or gases[place]):
                roles[place] = "other"
    for climate in ("temperature", "humidity"):
        found = [place for place, role in enumerate(roles) if role == climate]
        # Bosch's BSEC prints the chip's raw values before those corrected for its own heat.
        for place in sorted(found, key=lambda place: letters[place] == "raw")[1:]:
            roles[place] = "other"
    return roles


def _is_climate_probe(name: str, names: Sequence[str]) -> bool:
    """`T1`, and `H1` beside it. With no `T2`, `H2` is hydrogen."""
    probe = re.fullmatch(r"[TtHh](\d)", name)
    return bool(probe and f"t{probe[1]}" in map(str.casefold, names))


def _unit_role(unit: str, name: str) -> Role | None:
    if is_degrees(unit) or unit == "kelvin":
        return "other" if _OTHER.intersection(words_of(name)) or "cpu" in name else "temperature"
    if "rh" in unit.casefold() or (unit == "%" and not name):
        return "humidity"
    if unit.casefold().endswith(("pa", "bar", "/min", "sccm", "rpm", "lux")):
        return "other"
    return "clock" if unit in ("s", "ms", "sec") and not name else None


def keeps_time(name: str, values: ArrayLike = ()) -> bool:
    """Whether a column tells the time or counts the rows, and so says nothing of a smell."""
    role, steps = role_of(name), np.diff(np.asarray(values, dtype=float))
    if role == "sensor":
        return not GAS_SENSOR.search(name) and counts_evenly(values)
    wanders = name.casefold() == "t" and (steps <= 0).sum() > len(steps) / 5  # a temperature
    return role in ("clock", "counter") and (not wanders or counts_evenly(values))


def counts_evenly(values: ArrayLike) -> bool:
    """Whether nine steps in ten are alike, as no sensor's are.

    The count may start again, and may stay on each value for several rows. A clock that is read
    at uneven times counts too: it rises at every row, and keeps to a straight line.
    """
    known = np.asarray(values, dtype=float)
    known = known[np.isfinite(known)]
    steps = np.diff(known)
    if len(steps) >= 3 * MIN_STEPS and (steps > 0).all():
        line = np.linspace(known[0], known[-1], len(known))
        if np.abs(known - line).max() < 0.05 * (known[-1] - known[0]) + steps.mean():
            return True
    moves = np.flatnonzero(steps)
    if len(moves) < MIN_STEPS or moves[-1] - moves[0] < 0.7 * len(steps):
        return False
    return _alike(steps[moves]) and _alike(np.diff(moves))


def _alike(steps: np.ndarray) -> bool:
    usual = np.partition(steps, len(steps) // 2)[len(steps) // 2]
    return bool(np.mean(np.abs(steps - usual) <= 0.25 * abs(usual)) >= 0.9)


def role_of(name: str) -> Role:
    words = words_of(name)
    if re.fullmatch(r"|NO|MS-?\d{4}", name):  # nitric oxide, and a part number
        return "sensor"
    if role := _WHOLE_NAMES.get(" ".join(words)):
        return role
    if chip := _CLIMATE_CHIP.fullmatch(" ".join(words)):
        return _WEATHER[chip[1]]
    found = set(words)
    rest = {word for word in found - _FILLER if not word.isdigit()}
    # `N2` and `step 3` are sensors.
    numbered = any(map(str.isdigit, words))
    if rest and rest <= _CLOCK | _COUNTER | _LABEL:
        if rest & _CLOCK:
            return "clock"
        if rest & _LABEL - {"sample"} or (rest == {"sample"} and not numbered):
            return "label"
        if not numbered or "unnamed" in rest:
            return "counter"
    is_heater_step = numbered and found & _OTHER == {"heater"} and not found & _TEMPERATURE
    if found & _OTHER and not is_heater_step:
        return "other"
    if GAS_SENSOR.search(name) and not {words[-1], words[0]} & (_TEMPERATURE | _HUMIDITY):
        return "sensor"
    if found & _TEMPERATURE or any(word.startswith(("tempe", "tempr", "tmpr")) for word in words):
        return "other" if "cpu" in found else "temperature"
    if found & _HUMIDITY or any(word.startswith(("humi", "humd", "hume", "hmd")) for word in words):
        return "other" if found & {"abs", "absolute"} else "humidity"
    if words[0] in ("time", "timestamp", "date", "elapsed") and not GAS_SENSOR.search(name):
        return "clock"
    return "label" if words[0] in ("label", "class", "grade", "score") else "sensor"
