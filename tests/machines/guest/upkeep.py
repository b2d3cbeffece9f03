"""Third boot: upgrades, and removal."""

from pathlib import Path

import pytest
from machine import (
    BOOT,
    CONFIG,
    CURRENT,
    STATE,
    STOCK_BOOT,
    install,
    runs,
    service,
    sh,
    wait_until_ready,
)

UNIT = Path("/etc/systemd/system/enose.service")
NEXT_VERSION = "device/enose/__init__.py", '__version__ += "+next"'


@pytest.fixture
def append():
    """Add a line to a file of a new copy of the source, /next."""
    wait_until_ready()
    sh("rm -rf /next; cp -a /src /next")
    return lambda name, line: sh(f"echo '{line}' >>/next/{name}")


def test_an_upgrade_that_cannot_be_built_does_not_disturb_the_unit(append):
    append("constraints.txt", "click==0.0.0")
    daemon, release = service("MainPID"), CURRENT.resolve()
    assert install("--yes", "/next").returncode == 1
    assert service("MainPID") == daemon
    assert list(release.parent.iterdir()) == [release]


# The fault is in the unit file so that one build, which is slow here, serves three checks.
@pytest.mark.parametrize("fault", ["Environment=ENOSE_STATE=/nowhere", "RuntimeMaxSec=3"])
def test_an_upgrade_that_does_not_start_or_stay_up_gives_way_to_the_old_version(append, fault):
    append(*NEXT_VERSION)
    append("deploy/system/enose.service", f"[Service]\n{fault}")
    before = CURRENT.resolve(), UNIT.read_text(), runs()
    result = install("--yes", "/next")
    assert result.returncode == 1
    assert "The previous version is running again" in result.stdout
    wait_until_ready()
    assert (CURRENT.resolve(), UNIT.read_text(), runs()) == before


def test_a_configuration_that_enose_refuses_never_reaches_the_boot_settings():
    sound, boot = CONFIG.read_text(), BOOT.read_text()
    CONFIG.write_text(sound.replace("pin = 27", "pin = 21"))  # the ADC's data line
    result = install("--yes")
    CONFIG.write_text(sound)
    assert "both use GPIO 21" in result.stdout
    assert BOOT.read_text() == boot


def test_a_sound_upgrade_replaces_the_old_version_and_keeps_the_runs(append):
    append(*NEXT_VERSION)
    before = runs()
    assert install("--yes", "/next").returncode == 0
    wait_until_ready()
    assert "+next runs the hardware rig" in sh(f"journalctl -o cat _PID={service('MainPID')}")
    assert list(CURRENT.resolve().parent.iterdir()) == [CURRENT.resolve()]
    assert runs() == before != []


def test_uninstalling_removes_all_but_the_data():
    count = len(runs())
    kept = f"cd {STATE}; sha256sum enose.toml token"
    before = sh(kept)
    assert install("--uninstall --yes").returncode == 0
    assert sh("pgrep --count --uid enose || true") == "0"
    assert sh("find /etc /opt /usr/local -name '*enose*' ! -name enose.service.d") == ""
    assert BOOT.read_text() == STOCK_BOOT
    assert sh(kept) == before
    query = f"sqlite3.connect('{STATE}/enose.db').execute('SELECT * FROM runs').fetchall()"
    assert sh(f'python3 -c "import sqlite3; print(len({query}))"', "technician") == str(count)
    assert "Nothing to change" in install("--uninstall --yes").stdout
