"""What faulty channels do beyond their own verdict: to the status, to training and to exports."""

import json
import re

import pytest

from enose.core.unit.commands import Simulate, Train
from tests.units import enose, measure, unit, unit_folder, until


def test_measurements_that_keep_coming_out_invalid_are_a_fault_until_one_is_sound(tmp_path):
    with unit(folder := unit_folder(tmp_path), starter=True) as up:
        instrument = up.instrument
        instrument.submit(Simulate(fault="frozen"))
        for _ in range(3):
            assert not instrument.status().problems
            measure(instrument)
        measure(instrument, "blank")
        assert "TGS813 is flat" in enose("status", folder=folder, status=1).stdout
        instrument.submit(Simulate())
        measure(instrument)
        assert "Runs invalid" not in [problem.title for problem in instrument.status().problems]


def test_runs_with_every_channel_zero_or_constant_or_one_frozen_stay_out_of_training(
    tmp_path, monkeypatch
):
    with unit(unit_folder(tmp_path)) as up:
        instrument, rig = up.instrument, up.instrument.simulator
        for grade in "16" * 4:
            measure(instrument, grade=grade, new_sample=True)
        faulty = []
        for fault in ("frozen", "all_zero"):
            instrument.submit(Simulate(fault=fault))
            faulty.append(measure(instrument, grade="1"))
        read = rig.read
        monkeypatch.setattr(rig, "read", lambda: read() * 0 + 300)
        faulty.append(measure(instrument, grade="1"))
        for result in faulty:
            assert (result.verdict.status, "TGS813" in result.verdict.reason) == ("invalid", True)
        instrument.submit(Train(activate=False))
        training = until(lambda: (now := instrument.status().training).state != "running" and now)
        assert instrument.store.models.get(training.model_id).card.runs == 8


def test_counts_at_the_rails_put_no_infinity_or_nan_into_json_or_an_export(tmp_path, monkeypatch):
    def at_the_rails():
        counts = read().copy()
        counts[:4] = 0, 1, 1023, -3
        return counts

    with unit(folder := unit_folder(tmp_path / "unit"), starter=True) as up:
        read = up.instrument.simulator.read
        monkeypatch.setattr(up.instrument.simulator, "read", at_the_rails)
        reason = measure(up.instrument, grade="1").verdict.reason
        assert "TGS822, TGS2602, TGS2620 give no signal" in reason
        assert "TGS813 is saturated" in reason
        for command in ("status", "runs"):
            json.loads(enose(command, "--json", folder=folder).stdout, parse_constant=pytest.fail)
        enose("export", "--runs", tmp_path / "out", folder=folder)
    (run_file,) = tmp_path.glob("out/runs/*.csv")
    assert not re.search(r"(?i)\b(inf|infinity|nan)\b", run_file.read_text())
