"""The daemon with its real drivers, from the button to the display."""

import itertools

import numpy as np
import pytest

from enose.core.unit.commands import Measure, Train
from enose.drivers import sampling
from tests.emulators.daemon import daemon_on_pi
from tests.emulators.units import bme_config_text, config_text
from tests.emulators.waiting import until

pytestmark = pytest.mark.filterwarnings("ignore:.*getdata:DeprecationWarning")


@pytest.fixture(autouse=True)
def _hurried(monkeypatch):
    monkeypatch.setattr("enose.panel.button.POLL_S", 0.01)
    monkeypatch.setattr(sampling, "MOST_SCANS", 2)


def measure(pi, instrument, job=None):
    pi.job = job or Measure(sample="grade 6")
    ticket = instrument.submit(pi.job).ticket
    return until(lambda: instrument.result(ticket))


def at_rest(pi, instrument):
    until(lambda: instrument.status().state == "ready")
    pi.clock.until_held()


def teach(pi, instrument):
    for lot, grade in itertools.product("abcd", "16"):
        at_rest(pi, instrument)
        assert (
            measure(pi, instrument, Measure("teach", f"{lot}{grade}", grade)).outcome == "complete"
        )
    instrument.submit(Train(activate=True))
    until(lambda: (training := instrument.status().training) and training.state != "running")
    assert until(lambda: instrument.status().model).grades == ("1", "6")


def pressed(pi, instrument, vial):
    at_rest(pi, instrument)
    before, pi.job = instrument.status().last.id, Measure(sample=vial)
    pi.press()
    return until(lambda: (last := instrument.status().last).id != before and last)


def recorded(instrument, result):
    return instrument.store.runs.recording(result.id).run()


@pytest.mark.parametrize(
    ("chip", "library", "display", "climate"),
    [
        ("tlc1543", "gpiod", "ssd1306", "dht11"),
        ("tlc1543", "RPi.GPIO", "hd44780", "none"),
        ("mcp3008", "rpi-lgpio", "hd44780", "dht22"),
        ("mcp3208", "gpiod", "sh1106", "none"),
        ("ads1115", "RPi.GPIO", "hd44780", "none"),
    ],
)
def test_a_model_taught_through_the_drivers_grades_a_press(
    monkeypatch, folder, chip, library, display, climate
):
    text = config_text(chip, library=library, display=display, climate=climate, active_low=True)
    with daemon_on_pi(monkeypatch, folder, text, library == "rpi-lgpio", idles=False) as (
        pi,
        instrument,
    ):
        teach(pi, instrument)
        for lot, grade in zip("efg", "616", strict=True):
            verdict = pressed(pi, instrument, f"grade {grade}, new lot {lot}").verdict
            assert (verdict.status, verdict.grade, verdict.simulated) == ("ok", grade, False)
        if display == "hd44780":
            lines = pi.display.lines
            until(lambda: "Grade 6" in lines()[0] and "#11" in "".join(lines()))
        else:
            until(lambda: pi.display.picture().getbbox())
    assert not pi.on()
    assert not pi.chamber.pumped_closed


def test_error_121_from_the_display_keeps_the_result(monkeypatch, folder):
    with daemon_on_pi(monkeypatch, folder, config_text("ads1115", display="hd44780")) as (pi, unit):
        pi.i2c.fails = lambda address: address == 0x27
        result = measure(pi, unit)
        assert (result.outcome, result.saved) == ("complete", True)
        assert np.isfinite(recorded(unit, result).values).all()
        until(lambda: any("0x27" in problem.cause for problem in unit.status().problems))
        pi.i2c.fails = lambda _: False


def test_error_121_once_from_the_adc_is_a_gap_and_for_ten_seconds_voids_the_run(
    monkeypatch, folder
):
    with daemon_on_pi(monkeypatch, folder, config_text("ads1115")) as (pi, unit):
        transfers = itertools.count()
        pi.i2c.fails = lambda _: "sample_valve" in pi.on() and next(transfers) == 50
        result = measure(pi, unit)
        assert result.outcome == "complete"
        assert np.isnan(recorded(unit, result).values).all(axis=1).sum() == 1

        def in_outage(_):
            if "sample_valve" in pi.on() and not began:
                began.append(pi.clock.now())
            return bool(began) and pi.clock.now() < began[0] + 10

        began, pi.i2c.fails = [], in_outage
        result = measure(pi, unit)
        assert (result.outcome, result.verdict.status) == ("fault", "invalid")
        assert "ADC adc0 is not answering" in result.verdict.reason
        assert pi.on() <= {"buzzer"}
        until(lambda: unit.status().state == "ready")
        assert measure(pi, unit).outcome == "complete"


def test_live_readings_during_a_run_never_mix_the_channels_of_an_ads1115(monkeypatch, folder):
    with daemon_on_pi(monkeypatch, folder, config_text("ads1115", display="ssd1306")) as (pi, unit):
        pi.noise_v, pi.fixed_v = 0, {("adc0", n): v for n, v in enumerate((0.5, 1, 2, 3))}
        expected = [4000, 8000, 16000, 24000]
        until(lambda: [channel.counts for channel in unit.status().channels] == expected)
        ticket = unit.submit(Measure()).ticket
        while not (result := unit.result(ticket)):
            live = unit.wait(unit.status().revision, 0.01)
            assert [channel.counts for channel in live.channels] == expected
        assert len(np.unique(recorded(unit, result).values, axis=0)) == 1
        assert result.verdict.status == "invalid"  # they are also flat


def test_stray_edges_all_through_a_run_store_no_shifted_value(monkeypatch, folder):
    with daemon_on_pi(monkeypatch, folder, config_text("tlc1543")) as (pi, unit):
        adc = pi.adcs["adc0"]
        pi.noise_v, pi.fixed_v = 0, {("adc0", n): v for n, v in enumerate((0.5, 1, 2, 3))}
        until(lambda: unit.status().channels[0].counts == 102)
        edges = range(adc.clocks + 100, adc.clocks + 100_000, 997)
        adc.before_clock = dict.fromkeys(edges, adc.stray_edge)
        values = recorded(unit, measure(pi, unit)).values
        assert len(edges) - len(adc.before_clock) >= 4
        assert len(np.unique(values, axis=0)) == 1


@pytest.mark.parametrize("gas_path", ["hand", "pumped"])
def test_a_model_taught_through_a_bme688_grades_new_lots(monkeypatch, folder, gas_path):
    text = bme_config_text(gas_path=gas_path)
    with daemon_on_pi(monkeypatch, folder, text, idles=False) as (pi, unit):
        teach(pi, unit)
        for lot, grade in zip("efg", "616", strict=True):
            at_rest(pi, unit)
            result = measure(pi, unit, Measure(sample=f"grade {grade}, new lot {lot}"))
            verdict = result.verdict
            assert (verdict.status, verdict.grade, verdict.simulated) == ("ok", grade, False)
        run = recorded(unit, result)
        assert run.channels == pi.config.bme688.channels
        assert np.isfinite([run.temperature_c, run.humidity_pct]).all()

        at_rest(pi, unit)
        pi.bme.hottest_c = 330
        result = measure(pi, unit)
        assert (result.outcome, result.verdict.status) == ("fault", "invalid")
        assert "did not reach 350 °C" in result.verdict.reason
