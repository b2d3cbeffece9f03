"""The guest, as its checks see it."""

import json
import subprocess
import time
from pathlib import Path
from urllib.request import Request, urlopen

STATE = Path("/var/lib/enose")
CONFIG = STATE / "enose.toml"
BOOT = Path("/boot/firmware/config.txt")
STOCK_BOOT = Path(__file__).with_name("config.txt").read_text()
CURRENT = Path("/opt/enose/current")


def attempt(line, user="root"):
    """Run a shell line with the user's groups, and with the strictest umask there is."""
    return subprocess.run(
        ["runuser", "--user", user, "--", "sh", "-ec", f"cd /; umask 077; {line}"],
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
    )


def sh(line, user="root"):
    result = attempt(line, user)
    assert result.returncode == 0, f"{line}\n{result.stdout}"
    return result.stdout.strip()


def install(options="", source="/src"):
    result = attempt(f"sudo {source}/deploy/install {options}", "technician")
    print(f"\n{result.stdout}")
    return result


def service(name):
    return sh(f"systemctl show --value --property {name} enose")


def wait_for(condition, timeout_s=300):
    deadline = time.monotonic() + timeout_s
    while not (found := condition()):
        assert time.monotonic() < deadline, f"timed out after {timeout_s} s"
        time.sleep(1)
    return found


def python(code, user="technician"):
    """Run code in the installed environment."""
    return sh(f"{CURRENT}/bin/python - <<'END'\n{code}\nEND", user)


def api(path, body=None):
    port, token = ((STATE / name).read_text().strip() for name in ("port", "token"))
    headers = {"Authorization": f"Bearer {token}", "Content-Type": "application/json"}
    with urlopen(Request(f"http://127.0.0.1:{port}/api/{path}", body, headers), timeout=60) as got:
        return json.load(got)


def command(**fields):
    return api("commands", json.dumps(fields).encode())


def status():
    return api("status")


def wait_until_ready():
    wait_for(lambda: service("ActiveState") == "active" and status()["state"] == "ready")


def runs():
    return json.loads(sh("enose runs --json", "technician"))


def logged_in():
    return "stranger" in sh("loginctl list-sessions")
