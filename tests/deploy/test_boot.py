import tomllib
from typing import get_args

import msgspec
import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from deploy.installer.boot import BEGIN, END, OUTPUTS, boot_lines, used_buses, with_block
from deploy.installer.system import InstallError
from enose.core.unit.adcs import Adc
from enose.core.unit.config import Pins
from enose.core.unit.configcheck import parse_config
from enose.formats.configfile import profile_text

STOCK = b"dtparam=audio=on\ndtoverlay=vc4-kms-v3d\n\n[cm5]\ndtoverlay=dwc2,dr_mode=host\n"


def profile(name):
    return tomllib.loads(profile_text(name))


def settings(config):
    return [line for line in boot_lines(config) if not line.startswith("#")]


def test_the_fish_meal_profile_gets_i2c_the_dht_and_its_outputs_low():
    assert settings(profile("fishmeal")) == [
        "dtparam=strict_gpiod",
        "dtparam=i2c_arm=on",
        "dtoverlay=dht11,gpiopin=4",
        "gpio=12=op,dl,pd",
        "gpio=27=op,dl,pd",
        "gpio=22=op,dl,pd",
    ]


def test_spi_is_enabled_ahead_of_our_overlay_which_would_capture_the_parameter():
    lines = settings(profile("paraffin"))
    assert lines.index("dtparam=spi=on") < lines.index("dtoverlay=dht11,gpiopin=4")


def test_an_active_low_output_is_driven_and_pulled_high():
    config = profile("fishmeal")
    config["pins"]["buzzer"] = {"pin": 25, "active_low": True}
    assert "gpio=25=op,dh,pu" in settings(config)


def test_a_unit_with_no_pump_gets_only_what_it_uses():
    assert settings({"serial": {}}) == []
    assert settings({"bme688": {}, "pins": {"button": {"pin": 24}}}) == ["dtparam=i2c_arm=on"]
    buzzer = {"serial": {}, "pins": {"buzzer": {"pin": 25}}}
    assert settings(buzzer) == ["dtparam=strict_gpiod", "gpio=25=op,dl,pd"]


def test_every_pin_but_the_button_counts_as_an_output():
    assert set(OUTPUTS) == set(Pins.__struct_fields__) - {"library", "button"}


@pytest.mark.parametrize("climate", [{"sensor": "none"}, {"sensor": "dht22", "driver": "adafruit"}])
def test_the_kernel_leaves_the_climate_pin_alone_unless_it_is_the_driver(climate):
    assert "dht11" not in str(settings(profile("fishmeal") | {"climate": climate}))


@pytest.mark.parametrize(
    "sparse",
    [
        {"climate": {}, "display": {}},
        {"climate": {"sensor": "dht22"}, "display": {"model": "hd44780"}},
        {"adcs": [{"name": "arpi600", "chip": "ads1115"}], "display": {}},
        {"adcs": [{"name": "arpi600", "chip": "mcp3008", "vref_v": 3.3}]},
    ],
)
def test_keys_left_out_mean_to_the_installer_what_they_mean_to_enose(sparse):
    config = profile("fishmeal") | sparse
    config["channels"] = config["channels"][:1]
    config["pins"]["pump"] = {"pin": 17}
    assert boot_lines(config) == boot_lines(msgspec.to_builtins(parse_config(config)))


@pytest.mark.parametrize("chip", get_args(Adc))
def test_the_installer_knows_the_bus_of_every_adc(chip):
    required = {field.name: 1 for field in msgspec.structs.fields(chip) if field.required}
    place, table = chip(**required).place, {"chip": chip.__struct_config__.tag}
    assert used_buses({"adcs": [table]}) == ({(place.kind.upper(), place.bus)} if place else set())


def test_the_block_escapes_the_filter_and_the_overlay_above_it():
    added = with_block(STOCK, ["dtparam=spi=on"]).removeprefix(STOCK).decode()
    assert added.splitlines() == [BEGIN, "[all]", "dtoverlay=", "dtparam=spi=on", END]


def test_with_no_overlay_above_a_hat_keeps_its_own():
    assert b"\ndtoverlay=\n" not in with_block(b"#dtoverlay=w1-gpio\n", ["dtparam=spi=on"])


def test_a_block_is_rewritten_where_it_stands():
    edited = with_block(STOCK, ["gpio=17=op,dl"]) + b"arm_boost=1\n"
    assert with_block(edited, ["gpio=5=op,dh"]) == edited.replace(b"17=op,dl", b"5=op,dh")


def test_a_file_saved_on_windows_keeps_its_line_ends_and_its_one_block():
    saved = with_block(STOCK, ["gpio=17=op,dl"]).replace(b"\n", b"\r\n")
    assert with_block(saved, ["gpio=17=op,dl"]) == saved


@pytest.mark.parametrize("left", [[BEGIN], [END], [END, BEGIN], [BEGIN, END, BEGIN, END]])
def test_a_damaged_block_is_refused_rather_than_guessed_at(left):
    with pytest.raises(InstallError, match="Delete what is left"):
        with_block("\narm_boost=1\n".join(left).encode(), ["dtparam=spi=on"])


@given(st.binary(max_size=200))
@example(b"\r")
def test_any_file_takes_the_block_once_and_gives_it_back(data):
    edited = with_block(data, ["dtparam=spi=on"])
    assert with_block(edited, ["dtparam=spi=on"]) == edited
    assert with_block(edited, []) in (data, data + b"\n", data + b"\r\n")
    assert BEGIN.encode() in edited.splitlines()
