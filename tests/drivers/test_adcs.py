import itertools
import sys

import numpy as np
import pytest

from enose.core.errors import RigError
from enose.core.signal.circuit import to_ohms
from enose.core.unit.chips import ads1115, tlc1543
from enose.formats.configfile import profile_text
from enose.instrument.readings import channel_readings
from tests.emulators.units import CHIPS

VOLTS = (0.5, 1, 2, 3)
COUNTS = {
    "tlc1543": [102, 205, 410, 614],
    "tlc1543+cs": [102, 205, 410, 614],
    "mcp3008": [155, 310, 620, 930],
    "mcp3208": [620, 1241, 2482, 3723],
    "ads1115": [4000, 8000, 16000, 24000],
}
TLCS = ["tlc1543", "tlc1543+cs"]


def steady(pi, volts=VOLTS):
    pi.noise_v = 0
    pi.fixed_v = {(adc, n): v for adc in pi.adcs for n, v in enumerate(volts)}
    return pi


@pytest.mark.parametrize("chip", CHIPS)
def test_each_input_gives_its_own_voltage(wire, start, chip):
    rig = start(steady(wire(chip))).rig
    assert rig.source.read().tolist() == rig.source.read().tolist() == COUNTS[chip]


def test_chips_of_every_kind_work_side_by_side(wire, start):
    chips = ["ads1115", "mcp3208", "tlc1543", "mcp3008"]
    pi = steady(wire(*chips, 'chip = "ads1115"\naddress = 0x4B'))
    pi.fixed_v["adc4", 0] = 0.25
    expected = [count for chip in chips for count in COUNTS[chip]] + [2000, 8000, 16000, 24000]
    assert start(pi).rig.source.read().tolist() == expected


@pytest.mark.parametrize("profile", ["fishmeal", "paraffin"])
def test_the_profiles_read_back_the_chambers_resistances(wire, start, profile):
    pi = wire(text=profile_text(profile))
    rig = start(pi).rig
    rig.path.switch("pump", True)
    assert to_ohms(rig.source.read(), rig.source.circuits) == pytest.approx(
        pi.chamber.ohms(), rel=0.01
    )


@pytest.mark.parametrize("chip", CHIPS)
def test_open_and_saturated_inputs_are_readings_and_not_faults(wire, start, chip):
    rig = start(steady(wire(chip), (0, 6, 1, -0.0004))).rig
    counts = rig.source.read()
    assert counts[3] == (-3 if chip == "ads1115" else 0)
    readings = channel_readings(rig.source, counts)
    assert [reading.condition for reading in readings] == ["open", "saturated", "ok", "open"]
    assert np.isfinite([reading.value for reading in readings]).all()


@pytest.mark.parametrize("chip", [*TLCS, "mcp3008", "mcp3208"])
@pytest.mark.parametrize(("level", "words"), [(0, "low|0x00"), (1, "high|0xFF")])
def test_a_silent_chip_is_not_answering_until_it_is_back(wire, start, chip, level, words):
    pi = steady(wire(chip))
    rig = start(pi).rig
    pi.adcs["adc0"].stuck_at = level
    with pytest.raises(RigError, match=f"ADC adc0 is not answering.*({words})"):
        rig.source.read()
    pi.adcs["adc0"].stuck_at = None
    assert rig.source.read().tolist() == COUNTS[chip]


@pytest.mark.parametrize(
    ("chip", "volts", "count"),
    [("tlc1543", 0, 0), ("tlc1543", 6, 1023), ("mcp3008", 6, 1023), ("mcp3208", 6, 4095)],
)
def test_a_chip_with_every_channel_at_a_rail_still_answers(wire, start, chip, volts, count):
    pi = steady(wire(chip), [volts] * 4)
    pi.spi.floating_level = 1
    assert start(pi).rig.source.read().tolist() == [count] * 4


def test_a_spare_input_shows_that_an_mcp_with_open_channels_answers(wire, start):
    pi = steady(wire("mcp3008"), [0] * 7 + [0.1])
    assert start(pi).rig.source.read().tolist() == [0] * 4


@pytest.mark.parametrize("chip", TLCS)
@pytest.mark.parametrize(
    ("volts", "deaf"),
    [((2.5, 0, 5, 2.5), False), (VOLTS, True)],
    ids=["inputs like the self-test", "a chip that loses clocks"],
)
def test_a_stray_edge_at_any_clock_of_a_scan_shifts_no_value(wire, start, chip, volts, deaf):
    pi = steady(wire(chip), volts)
    rig, adc = start(pi).rig, pi.adcs["adc0"]
    adc.deaf_while_busy = deaf
    expected = pytest.approx(rig.source.read(), abs=1)
    for clock in range(1, 81):
        adc.before_clock = {adc.clocks + clock: adc.stray_edge}
        assert rig.source.read() == expected
        assert rig.source.read() == expected
        assert not adc.before_clock


@pytest.mark.parametrize("bit", range(10))
def test_a_tlc1543_left_in_mid_frame_is_brought_back_in_step(wire, start, bit):
    pi = steady(wire("tlc1543"))
    pi.adcs["adc0"].bit = bit
    assert start(pi).rig.source.read().tolist() == COUNTS["tlc1543"]


def test_a_tlc1543_that_keeps_slipping_gives_advice_and_no_numbers(wire, start):
    pi = steady(wire("tlc1543"))
    adc = pi.adcs["adc0"]
    adc.before_clock = dict.fromkeys(range(0, 5000, 23), adc.stray_edge)
    with pytest.raises(RigError, match=r"misreads its own test voltages.*CS"):
        start(pi).rig.source.read()


def test_the_emulated_tlc1543_punishes_a_driver_that_does_not_wait(wire, start, monkeypatch):
    monkeypatch.setattr(tlc1543, "PAUSE_S", 0)
    with pytest.raises(RigError):
        start(steady(wire("tlc1543"))).rig.source.read()


@pytest.mark.parametrize("slowness", [0.9, 1.1, 6])
def test_no_ads1115_channel_gets_its_neighbours_value(wire, start, slowness):
    pi = steady(wire("ads1115"))
    pi.adcs["adc0"].slowness = slowness
    rig = start(pi).rig
    rig.path.switch("pump", True)
    assert rig.source.read().tolist() == COUNTS["ads1115"]


@pytest.mark.parametrize("config", [0xF3A3, 0x72A3], ids=["converting", "continuous"])
def test_an_ads1115_left_busy_by_another_program_gives_no_stale_value(wire, start, config):
    pi = steady(wire("ads1115"))
    pi.adcs["adc0"].write([1, *config.to_bytes(2)])
    assert start(pi).rig.source.read().tolist() == COUNTS["ads1115"]


def test_an_ads1115_that_resets_in_a_scan_gives_an_error_and_not_zero(wire, start, monkeypatch):
    pi = steady(wire("ads1115"))
    rig = start(pi).rig
    monkeypatch.setattr(ads1115.time, "sleep", lambda _: pi.adcs["adc0"].power_up())
    with pytest.raises(RigError, match="does not keep its settings"):
        rig.source.read()


def test_an_ads1115_that_never_finishes_does_not_hold_up_the_tick(wire, start):
    pi = wire("ads1115")
    pi.adcs["adc0"].slowness = 1e6
    with pytest.raises(RigError, match="never finishes"):
        start(pi).rig.source.read()
    assert pi.timing.now_s < 0.05


@pytest.mark.parametrize("transfer", range(6))
def test_one_i2c_error_costs_one_reading_and_no_handle(wire, start, transfer):
    pi = steady(wire("ads1115"))
    rig, transfers = start(pi).rig, itertools.count()
    pi.i2c.fails = lambda _: next(transfers) == transfer
    with pytest.raises(RigError, match=r"ADC adc0 is not answering at 0x48.*i2cdetect -y 1"):
        rig.source.read()
    assert rig.source.read().tolist() == COUNTS["ads1115"]
    assert len(pi.i2c.handles) == 1
    rig.close()
    assert not pi.i2c.handles


def test_spi_is_opened_again_after_an_error(wire, start):
    pi = steady(wire("mcp3008"))
    rig = start(pi).rig
    pi.spi.fails = lambda: True
    with pytest.raises(RigError, match=r"cannot be read through /dev/spidev0\.0"):
        rig.source.read()
    assert not pi.spi.handles
    pi.spi.fails = lambda: False
    assert rig.source.read().tolist() == COUNTS["mcp3008"]


@pytest.mark.parametrize(
    ("chip", "kind", "path", "library"),
    [("ads1115", "i2c", "/dev/i2c-1", "smbus2"), ("mcp3008", "spi", "/dev/spidev0.0", "spidev")],
)
def test_bus_troubles_do_not_stop_the_start_and_each_has_its_remedy(
    wire, start, monkeypatch, chip, kind, path, library
):
    pi = steady(wire(chip))
    del pi.files[path]
    with monkeypatch.context() as patch:
        patch.setitem(sys.modules, library, None)
        rig = start(pi).rig
        with pytest.raises(RigError, match=f"{library}.*`pi` extra"):
            rig.source.read()
    with pytest.raises(RigError, match=f"switched off.*do_{kind}"):
        rig.source.read()
    pi.files[path] = ""
    pi.files.denied.add(path)
    with pytest.raises(RigError, match=f"usermod -aG {kind}"):
        rig.source.read()
    pi.files.denied.clear()
    assert rig.source.read().tolist() == COUNTS[chip]


def test_an_address_that_a_kernel_driver_owns_points_to_the_overlay(wire, start):
    pi = wire("ads1115")
    pi.i2c.kernel_owned.add(0x48)
    with pytest.raises(RigError, match=r"kernel driver.*dtoverlay"):
        start(pi).rig.source.read()
