import errno
import json
import shutil
import threading
from datetime import datetime
from types import SimpleNamespace

import pytest
from click.testing import CliRunner
from msgspec.structs import replace

from enose.cli import doctor as doctor_module
from enose.cli.main import enose
from enose.core.unit.commands import Exercise, Measure
from enose.core.unit.folder import StateFolder
from enose.core.unit.status import ClimateStatus
from enose.drivers import dht
from enose.durable import owning
from enose.instrument.doctor import guided, standalone
from enose.instrument.doctor.checks import examine
from enose.panel import button
from tests.emulators.daemon import daemon_on_pi
from tests.emulators.pi import DHT, HEADER_CHIP, MODEL, PERSIST, PERSIST_BCM, UNDER_VOLTAGE
from tests.emulators.units import AIR_VALVE, BUTTON, PUMP, SAMPLE_VALVE, config_text, emulate
from tests.emulators.waiting import until

pytestmark = pytest.mark.filterwarnings("ignore:.*getdata:DeprecationWarning")


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.setenv("ENOSE_STATE", str(tmp_path))
    monkeypatch.setattr(dht, "PAUSE_S", 0.01)
    monkeypatch.setattr(guided, "POLL_S", 0.01)
    monkeypatch.setattr(standalone, "BUTTON_STUCK_S", 0.05)
    return StateFolder(tmp_path)


@pytest.fixture
def wire(monkeypatch, folder):
    return lambda *chips, **options: emulate(monkeypatch, folder, config_text(*chips, **options))


def run(*arguments, answers=None):
    return CliRunner().invoke(enose, arguments, input=answers, catch_exceptions=False)


def doctor(*options, answers=None):
    """The checks by name, as lines. Every finding has a remedy, and a fault is a failure."""
    result = run("doctor", "--json", *options, answers=answers)
    checks = json.loads(result.stdout)
    assert all((check["state"] == "ok") == (check["remedy"] is None) for check in checks)
    assert result.exit_code == any(check["state"] == "fault" for check in checks)
    return {c["name"]: f"{c['state']}: {c['detail']} {c['remedy'] or ''}" for c in checks}


def faults(checks):
    return {name: line for name, line in checks.items() if line.startswith("fault")}


@pytest.mark.parametrize("display", ["ssd1306", "hd44780"])
def test_a_sound_unit_passes_with_nothing_switched_on(wire, folder, display):
    pi = wire("tlc1543", display=display, climate="dht11")
    pi.dht.cache_s = 0.005
    checks = doctor()
    assert not faults(checks)
    for name in ("configuration", "permissions", "bus i2c-1", "ADC", "climate", "display", "power"):
        assert checks[name].startswith("ok")
    assert "Raspberry Pi 5" in checks["computer"]
    assert "% headroom" in checks["channel MQ136"]
    assert {"disk", "clock", "model"} < set(checks)
    assert pi.display.lines()[0] if display == "hd44780" else pi.display.picture().getbbox()
    assert {level for _, level in pi.header.changes} == {0}
    assert not pi.header.owned
    assert not folder.database.exists()


@pytest.mark.parametrize("chip", ["mcp3008", "tlc1543"])
@pytest.mark.parametrize("level", [0, 1])
def test_a_silent_adc_is_not_blamed_on_its_channels(wire, chip, level):
    wire(chip).adcs["adc0"].stuck_at = level
    found = faults(doctor())
    assert list(found) == ["ADC"]
    assert "adc0 is not answering" in found["ADC"]


def test_open_saturated_and_cramped_channels_are_told_apart(wire):
    pi = wire("mcp3008")
    pi.noise_v, pi.fixed_v = 0, {("adc0", n): v for n, v in enumerate((0, 3.3, 3, 0.03))}
    checks = doctor()
    assert checks["ADC"].startswith("ok")
    assert checks["channel TGS822"].startswith("fault: It gives no signal")
    assert checks["channel TGS2602"].startswith("fault: Saturated")
    assert "smaller load" in checks["channel MQ136"]
    assert "larger load" in checks["channel TGS2600"]


def test_a_5_v_sensor_straight_into_a_3_v_adc_is_a_warning(monkeypatch, folder):
    emulate(monkeypatch, folder, config_text("ads1115").replace("divider =", "# divider ="))
    assert "can put 5.0 V on input 0 of adc0" in doctor()["channel TGS822"]


@pytest.mark.parametrize(
    ("spoil", "name", "words"),
    [
        (lambda pi: pi.files.pop("/dev/spidev0.0"), "bus spidev0.0", "do_spi"),
        (lambda pi: pi.files.denied.add("/dev/i2c-1"), "bus i2c-1", "usermod -aG i2c"),
        (lambda pi: pi.files.denied.add(HEADER_CHIP), "pins", "usermod -aG gpio"),
        (lambda pi: pi.header.take(BUTTON), "pins", "GPIO 24 is in use"),
        (lambda pi: pi.i2c.chips.clear(), "display", "i2cdetect"),
        (lambda pi: pi.files.update({UNDER_VOLTAGE: "1\n"}), "power", "own power supply"),
        (
            lambda pi: [pi.files.pop(MODEL), pi.files.pop(HEADER_CHIP)],
            "computer",
            "not a Raspberry Pi",
        ),
    ],
)
def test_each_fault_comes_with_its_remedy(wire, spoil, name, words):
    spoil(wire(display="sh1106"))
    assert words in faults(doctor())[name]


def test_a_silent_climate_sensor_is_told_from_a_missing_overlay(wire, monkeypatch):
    pi = wire(climate="dht11")
    pi.dht.failing_share = 1
    monkeypatch.setattr(standalone, "CLIMATE_GRACE_S", 0.2)
    pi.dht.errors = [errno.ETIMEDOUT]
    assert "does not answer" in faults(doctor())["climate"]
    pi.dht.errors = [errno.EIO]
    assert "before November 2024" in faults(doctor())["climate"]
    del pi.files[f"{DHT}/name"]
    assert "dtoverlay=dht11,gpiopin=4" in faults(doctor())["climate"]


def test_a_climate_sensor_gets_the_minute_that_the_daemon_gives_it(wire, folder):
    pi = wire(climate="dht11")
    with standalone.Standalone(pi.config, folder, None) as target:
        status = target.status()

    def climate(air):
        checks = examine(pi.config, folder, replace(status, climate=air))
        return next(check.state for check in checks if check.name == "climate")

    assert climate(ClimateStatus()) == "warning"
    assert climate(ClimateStatus(21, 50, stale=True)) == "ok"


@pytest.mark.parametrize(
    ("label", "its_own", "other"),
    [
        ("pinctrl-rp1", PERSIST, PERSIST_BCM),
        ("pinctrl-bcm2711", PERSIST_BCM, PERSIST),
        ("pinctrl-bcm2835", PERSIST_BCM, PERSIST),
    ],
)
@pytest.mark.parametrize("library", ["gpiod", "RPi.GPIO"])
def test_the_headers_own_driver_says_whether_outputs_outlive_their_process(
    wire, library, label, its_own, other
):
    pi = wire(library=library)
    pi.rpi_gpio.on_lgpio = True
    pi.files.update({HEADER_CHIP: label, its_own: "Y\n", other: "N\n"})
    assert "strict_gpiod" in doctor()["pins"]
    pi.files.update({its_own: "N\n", other: "Y\n"})
    assert doctor()["pins"].startswith("ok")
    del pi.files[its_own]
    assert "does not say" in doctor()["pins"]


def test_the_original_rpi_gpio_keeps_outputs_on_whatever_the_kernel_says(wire):
    wire(library="RPi.GPIO").files[PERSIST] = "N\n"
    assert "cannot release its pins" in doctor()["pins"]


def test_a_button_that_stays_down_is_a_warning(wire):
    pi = wire()
    assert "button stuck" not in doctor()
    pi.button_down = True
    assert doctor()["button stuck"].startswith("warning: The button stays pressed")


def test_a_running_unit_reports_a_stuck_button_until_it_is_free(monkeypatch, folder):
    monkeypatch.setattr(button, "STUCK_S", 0.1)
    with daemon_on_pi(monkeypatch, folder, config_text()) as (pi, unit):
        pi.button_down = True
        until(lambda: unit.status().problems)
        assert doctor()["button stuck"].startswith("warning")
        pi.button_down = False
        until(lambda: not unit.status().problems)


@pytest.mark.parametrize("output", ["air_valve", "pump"])
def test_the_status_names_what_is_on_all_through_a_valve_test(monkeypatch, folder, output):
    def compare():
        seen.append((pi.on() - {"buzzer"}, set(unit.status().outputs_on)))
        return 0.002

    with daemon_on_pi(monkeypatch, folder, config_text()) as (pi, unit):
        seen, pi.clock.pause_s = [], compare  # whenever the control thread waits
        unit.submit(Exercise(output, 5))
        until(lambda: any(on for on, _ in seen) and not seen[-1][0])
    assert all(on == shown for on, shown in seen)


def test_every_check_carries_its_time(wire):
    wire()
    before = datetime.now().astimezone().replace(microsecond=0)
    checks = json.loads(run("doctor", "--json").stdout)
    assert all(datetime.fromisoformat(check["checked_at"]) >= before for check in checks)
    assert f"Checked at {before:%Y-}" in run("doctor").stdout


def test_a_channel_that_was_flat_in_the_last_run_is_not_called_ok(monkeypatch, folder):
    def measure():
        ticket = unit.submit(Measure(sample="grade 6")).ticket
        until(lambda: unit.result(ticket) and unit.status().state == "ready")

    with daemon_on_pi(monkeypatch, folder, config_text()) as (pi, unit):
        pi.job, pi.noise_v, pi.fixed_v = Measure(sample="grade 6"), 0, {("adc0", 2): 1}
        measure()
        checks = doctor()
        assert checks["channel MQ136"].startswith("warning: It was flat in run 1.")
        assert checks["channel TGS822"].startswith("ok")
        pi.fixed_v = {}
        measure()
        assert doctor()["channel MQ136"].startswith("ok")


def test_the_demos_own_port_and_speed_are_no_change_of_the_configuration(wire, folder):
    config = wire(rig="simulated").config
    with standalone.Standalone(config, folder, None) as target:
        status = target.status()
    demo = replace(
        config, web=replace(config.web, port=9000), simulator=replace(config.simulator, speed=10)
    )
    assert examine(demo, folder, status)[0].state == "ok"
    folder.config.write_text(folder.config.read_text().replace("sample_s = 16", "sample_s = 20"))
    assert examine(demo, folder, status)[0].state == "warning"


def test_a_full_disk_and_a_damaged_database_are_faults(wire, folder, monkeypatch):
    wire()
    folder.database.write_bytes(b"not a database" * 1000)
    monkeypatch.setattr(shutil, "disk_usage", lambda _: SimpleNamespace(free=1000))
    assert set(faults(doctor())) == {"disk", "database damaged"}


def test_a_missing_or_broken_configuration_is_the_one_finding(folder):
    assert "enose init" in doctor()["configuration"]
    folder.config.write_text(config_text().replace("pin = 17", "pin = 99"))
    assert "pins.pump.pin" in faults(doctor())["configuration"]


def test_a_folder_held_by_something_else_is_not_touched(wire, folder):
    pi = wire()
    with owning(folder):
        assert "Another enose holds" in faults(doctor())["unit"]
    assert not pi.header.changes


def test_a_simulated_unit_passes_and_says_that_no_hardware_was_checked(wire):
    del wire(rig="simulated", climate="dht11").files[MODEL]
    checks = doctor("--guided")
    assert not faults(checks)
    assert "not a Raspberry Pi. The rig is simulated" in checks["computer"]
    assert checks["channel MQ136"].startswith("ok")
    assert checks["climate"].startswith("ok")
    assert checks["guided"].startswith("warning")


def test_a_running_daemon_gives_the_same_findings(monkeypatch, folder):
    text = config_text(display="hd44780")
    with daemon_on_pi(monkeypatch, folder, text) as (pi, unit):
        pi.noise_v, pi.fixed_v = 0, {("adc0", 0): 0}
        until(lambda: unit.status().channels[0].condition == "open")
        assert list(faults(doctor())) == ["channel TGS822"]
        assert "open" in run("watch", "--once").stdout
        pi.adcs["adc0"].stuck_at = 1
        pi.i2c.chips.clear()
        until(lambda: {"rig", "display"} <= {p.code for p in unit.status().problems})
        running = doctor()
        folder.config.write_text(text.replace("burn_in_h = 0", "burn_in_h = 1"))
        assert "changed since the daemon started" in doctor()["configuration"]
    stopped = doctor()
    assert list(running) == list(stopped)
    assert faults(running) == faults(stopped)
    assert list(faults(stopped)) == ["ADC", "display"]


def switched_on(pi):
    return [pin for pin, level in pi.header.changes if level]


def test_the_guided_part_works_each_output_and_believes_the_answers(wire, monkeypatch):
    monkeypatch.setattr(guided, "HOLD_S", 0.01)
    pi = wire()
    levels = iter([None, None, None, 0])
    pi.header.sources[BUTTON] = lambda: next(levels)
    checks = doctor("--guided", answers="y\nn\ny\n")
    assert list(faults(checks)) == ["sample valve"]
    assert "GPIO 22" in checks["sample valve"]
    assert "active_low = true in pins.sample_valve" in checks["sample valve"]
    assert checks["button"].startswith("ok")
    assert switched_on(pi) == [AIR_VALVE, SAMPLE_VALVE, AIR_VALVE, PUMP]
    assert not pi.on()
    assert not pi.chamber.pumped_closed


@pytest.mark.parametrize("stuck_down", [False, True])
def test_a_button_that_never_changes_fails(wire, monkeypatch, stuck_down):
    monkeypatch.setattr(guided, "HOLD_S", 0.001)
    monkeypatch.setattr(guided, "PRESS_WITHIN_S", 0.05)
    wire().button_down = stuck_down
    assert list(faults(doctor("--guided", answers="y\ny\ny\n"))) == ["button"]


def test_the_guided_part_goes_through_a_daemon_and_its_press_starts_no_run(monkeypatch, folder):
    with daemon_on_pi(monkeypatch, folder, config_text()) as (pi, unit):
        pi.clock.pause_s = lambda: 0.1 if pi.on() else 0.01
        listen, finger = unit.listen_for_presses, threading.Thread(target=pi.press)
        monkeypatch.setattr(
            unit, "listen_for_presses", lambda: (listen(), finger.ident or finger.start())
        )
        checks = doctor("--guided", answers="y\ny\ny\n")
        finger.join()
        assert not faults(checks)
        assert checks["button"].startswith("ok")
        assert switched_on(pi) == [AIR_VALVE, SAMPLE_VALVE, AIR_VALVE, PUMP]
        assert not unit.recent(1)
        assert unit.status().job is None


def test_watch_follows_a_sensor_and_lets_go_at_ctrl_c(wire, monkeypatch):
    pi = wire("tlc1543")
    pi.noise_v, pi.fixed_v = 0, {("adc0", 1): 2.5}

    def pause(_):
        if pi.fixed_v["adc0", 1] != 2.5:
            raise KeyboardInterrupt
        pi.fixed_v["adc0", 1] = 3.75

    monkeypatch.setattr(doctor_module, "time", SimpleNamespace(sleep=pause))
    result = run("watch")
    rows = [line.split()[1:7] for line in result.stdout.splitlines() if "TGS2602" in line]
    assert rows == [
        ["adc0", "1", "2.500", "10.0", "kΩ", "+0.0%"],
        ["adc0", "1", "3.750", "3.33", "kΩ", "-66.7%"],
    ]
    assert (result.exit_code, pi.header.owned) == (0, set())


@pytest.mark.parametrize("command", [["doctor"], ["watch", "--once"]])
def test_channel_names_stay_text(folder, command):
    folder.config.write_text(config_text(rig="simulated").replace("MQ136", r"[/red]\u001b[2J"))
    assert "[/red]?[2J" in run(*command).stdout
