"""The command line against a real daemon."""

import json
import signal
import subprocess
import sys

import pytest

from enose.cli.client import Client
from enose.cli.main import SECTIONS
from enose.core.unit.folder import StateFolder
from tests.needs import ROOT, recordings
from tests.units import daemon, enose, unit_folder, until

VERDICT_KEYS = {"status", "grade", "best_guess", "confidence", "score", "interval", "reason"}


def test_the_demo_grades_samples_and_refuses_an_empty_vial_and_a_dead_sensor():
    said = enose("demo", "--speed", 5000).stdout
    for expected in ("Grade 1", "Grade 4", "Grade 6", "No sample SIM #", "TGS813 gives no"):
        assert expected in said


def test_a_working_day_on_the_served_demo(tmp_path):
    folder = StateFolder(tmp_path)

    def run(*arguments, **keywords):
        return enose(*arguments, folder=folder, **keywords).stdout

    with daemon(folder, "demo", "--serve", "--port", "0", "--speed", "2000") as process:
        verdict = json.loads(run("measure", "--sample", "grade 6", "--json"))
        assert verdict.keys() >= VERDICT_KEYS
        assert (verdict["id"], verdict["grade"], verdict["simulated"]) == (1, "6", True)
        assert "no sample" in run("measure", "--sample", "empty \x1b[2J")
        assert "\x1b" not in run("runs")
        assert run("label", "1-2", "--grade", "6") == "Labelled 2 runs.\n"
        assert "reason" in enose("label", 1, "--grade", 5, folder=folder, status=1).stderr
        assert "all is well" in run("status")
        assert "#token=" in run("page")
        assert "already running" in enose("daemon", folder=folder, status=1).stderr
        with open(f"/proc/{process.pid}/maps") as maps:
            loaded = maps.read()
        assert "numpy" in loaded
        assert not any(f"/{name}/" in loaded for name in ("sklearn", "scipy", "pywt"))
    assert process.returncode == 0

    assert "No enose daemon" in enose("status", folder=folder, status=1).stderr
    assert "Model 2" in run("model", "use", ROOT / "models" / "fishmeal.enose")
    assert "Model 1" in run("model", "back")
    assert [m["active"] for m in json.loads(run("model", "list", "--json"))] == [True, False]
    listed = json.loads(run("runs", "--json"))
    assert [(r["id"], r["status"], r["label_grade"]) for r in listed] == [
        (1, "ok", "6"),
        (2, "no_sample", "6"),
    ]


@pytest.mark.parametrize(
    ("number", "outcome"), [(signal.SIGHUP, "complete"), (signal.SIGINT, "stopped")]
)
def test_ctrl_c_stops_a_run_but_a_dropped_connection_does_not(tmp_path, number, outcome):
    folder = unit_folder(tmp_path, speed=40, settle_s=0, sample_s=80)
    with daemon(folder) as process:
        command = [sys.executable, "-m", "enose", "measure", "--state", str(tmp_path)]
        with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as measuring:
            assert any(line.startswith("sampling") for line in measuring.stderr)
            measuring.send_signal(number)
            process.send_signal(signal.SIGHUP)
            measuring.communicate()
        assert until(lambda: Client(folder).get("/api/status")["last"])["outcome"] == outcome


def test_held_out_wine_replayed_through_the_daemon_gets_the_verdicts_of_its_files(tmp_path):
    wine = recordings("wine")
    header, *rows = (wine / "sheet.csv").read_text().splitlines()
    held_out = [row for row in rows if row.rpartition(",")[2] in ("0", "10", "20")][::2]
    taught = [row for row in rows if row.rpartition(",")[2] not in ("0", "10", "20")]
    for name, part in (("taught", taught), ("held", held_out)):
        lines = [header, *(f"{wine}/{row}" for row in part)]
        (tmp_path / f"{name}.csv").write_text("\n".join(lines))
    model = tmp_path / "wine.enose"
    enose("train", tmp_path / "taught.csv", "--out", model)
    from_files = json.loads(
        enose("grade", tmp_path / "held.csv", "--model", model, "--json").stdout
    )

    folder = unit_folder(tmp_path, rig="replay", replay="held.csv", speed=100_000)
    enose("model", "use", model, folder=folder)
    with daemon(folder):
        client, replayed = Client(folder), []
        for _ in held_out:
            path = f"/api/results/{client.command({'do': 'measure'})['ticket']}"
            replayed.append(until(lambda path=path: client.get(path)["result"])["verdict"])
    assert len({verdict["best_guess"] for verdict in replayed}) > 1
    assert replayed == [{key: verdict[key] for key in replayed[0]} for verdict in from_files]


def test_init_writes_a_valid_configuration_and_never_overwrites_one(tmp_path):
    folder = StateFolder(tmp_path / "new")
    enose("init", "--profile", "paraffin", folder=folder)
    assert "16 channels" in enose("--state", folder.path, "config", "check").stdout
    assert "exists already" in enose("init", folder=folder, status=1).stderr
    assert "not simulated" in enose("demo", folder=folder, status=1).stderr


def test_config_check_looks_for_the_files_that_the_configuration_names(tmp_path):
    folder = unit_folder(tmp_path, extra='[mqtt]\nhost = "localhost"\nca_file = "ca.pem"\n')
    assert "mqtt.ca_file" in enose("config", "check", folder=folder, status=1).stderr
    (tmp_path / "ca.pem").touch()
    enose("config", "check", folder=folder)


def test_help_lists_every_command_and_wrong_usage_exits_with_2():
    listed = enose("--help").stdout
    assert all(f"\n  {name} " in listed for section in SECTIONS.values() for name in section)
    enose("measure", "--nonsense", status=2)
