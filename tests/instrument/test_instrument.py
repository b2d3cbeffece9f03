from datetime import timedelta

import numpy as np
import pytest

from enose.core.errors import EnoseError
from enose.core.unit.commands import (
    AddModel,
    DeclareBurntIn,
    DefineReference,
    Exercise,
    Measure,
    PowerOff,
    PreviousModel,
    Regrade,
    Replaced,
    SetLimits,
    Simulate,
    Stop,
    Train,
)
from enose.daemon.main import running
from enose.daemon.offline import open_lab
from enose.formats.configfile import read_config
from enose.lab import host
from enose.lab.quality.hours import UsageHours
from enose.lab.teaching.eligibility import training_runs
from enose.panel.screens import screen_for
from enose.sim.starters import starter_model
from enose.store.store import Store
from tests.units import graded, measure, unit, unit_folder, until


@pytest.fixture
def instrument(tmp_path):
    with unit(unit_folder(tmp_path), starter=True) as up:
        yield up.instrument


def test_samples_get_their_grade_and_everything_else_a_refusal(instrument):
    assert [graded(instrument, sample=f"grade {g}").verdict.grade for g in "16"] == ["1", "6"]
    for vial, fault, statuses, named in [
        ("empty", None, {"no_sample"}, ""),
        ("foreign", None, {"unknown"}, ""),
        ("strong", None, {"unknown", "invalid"}, ""),
        ("3", "frozen", {"invalid"}, "TGS813 is flat"),
        ("3", "dead_sensor", {"invalid"}, "Sensor TGS813 gives no signal"),
        ("3", "saturated", {"invalid"}, "TGS813 is saturated"),
        ("3", "all_zero", {"invalid"}, "TGS822, TGS2602"),
        ("3", "dht_hung", {"invalid"}, "no climate readings"),
    ]:
        until(lambda: instrument.status().state == "ready")
        instrument.submit(Simulate(vial, fault))
        if fault == "dht_hung":
            until(lambda: instrument.status().climate.stale)
        verdict = measure(instrument).verdict
        assert verdict.status in statuses
        assert named in verdict.reason
        assert (verdict.grade, verdict.score, verdict.simulated) == (None, None, True)


def test_press_to_grade_takes_at_most_46_s_once_the_flow_has_settled(tmp_path):
    with unit(unit_folder(tmp_path, early_answer=False, keep_flow_s=86400, speed=400)) as up:
        instrument = up.instrument
        measure(instrument)
        until(lambda: instrument.status().state == "ready")
        run = instrument.store.runs.get(measure(instrument).id)
        switched = instrument.simulator.chamber.switched
        closed_s = until(
            lambda: [t for t, *change in switched if change == ["sample_valve", False]][1:]
        )
    # Heater hours are counted at each reading, so this errs on the long side.
    assert 44 <= closed_s[0] - run.heater_h * 3600 <= 46


def test_a_typical_run_ends_early_an_odd_one_waits_for_recovery_and_a_taught_one_is_whole(
    instrument,
):
    def sample_s(result):
        return (instrument.store.runs.recording(result.id).run().phase == "sample").sum()

    first, *_, last = instrument.status().model.stages
    results = [measure(instrument, sample=f"grade {grade}") for grade in "123456" * 2]
    results.append(measure(instrument, sample="foreign"))
    assert min(map(sample_s, results)) == first.sample_s < 39
    assert sample_s(results[-1]) == last.sample_s == sample_s(measure(instrument, grade="2"))
    until(lambda: instrument.status().state == "ready")
    instrument.submit(Regrade(tuple(result.id for result in results)))
    stored = [instrument.store.runs.get(result.id) for result in results]
    assert [run.verdict for run in stored] == [result.verdict for result in results]
    assert [run.ended_early for run in stored] == [sample_s(result) < 39 for result in results]


def test_the_latest_time_left_runs_down_once_however_many_stages_a_run_takes(instrument):
    seen, update = [], instrument.lab.publisher.update

    def noting(**fields):
        if fields.get("state") in ("baseline", "sample", "recovery"):
            seen.append((fields["seconds_left"], fields["seconds_left_at_most"]))
        update(**fields)

    instrument.lab.publisher.update = noting
    measure(instrument, sample="foreign")
    soonest, latest = ([*each] for each in zip(*seen, strict=True))
    assert soonest != sorted(soonest, reverse=True)
    assert latest == sorted(latest, reverse=True)
    assert (soonest[0] < latest[0], latest[-1]) == (True, 0)


def test_an_idle_unit_is_not_called_ready_while_it_is_paused_or_holds_results(instrument):
    def idle():
        now = until(lambda: (now := instrument.status()).state == "ready" and now)
        return now.doing, now.attention

    assert idle() == ("Ready", False)
    instrument.submit(Stop())
    assert idle() == ("Paused", True)
    instrument.submit(Simulate("3"))
    measure(instrument, "blank")
    assert idle() == ("QC failed", True)


def test_a_press_while_busy_is_answered_on_the_display(tmp_path):
    with unit(unit_folder(tmp_path, speed=20, warm_up_s=0)) as up:
        ticket = up.instrument.submit(Measure()).ticket
        with pytest.raises(EnoseError, match="Busy"):
            up.instrument.submit(Measure())
        assert screen_for(up.instrument.status()).details[0].startswith("Busy: ")
        up.instrument.submit(Stop())
        assert not up.instrument.simulator.chamber.outputs_on
        assert until(lambda: up.instrument.result(ticket)).outcome == "stopped"


def test_a_press_after_a_cold_start_is_told_the_time_left(tmp_path):
    folder = unit_folder(tmp_path, speed=100, start_warm=False)
    with running(folder, read_config(folder.config)) as up:
        until(lambda: up.instrument.status().wear.heater_h * 3600 >= 30)
        with pytest.raises(EnoseError, match=r"Warming up: \d+ min left"):
            up.instrument.submit(Measure())
        assert screen_for(up.instrument.status()).main == "Warming up"
        assert not up.instrument.simulator.chamber.switched


def test_a_restart_while_warm_is_ready_at_once(tmp_path):
    with unit(folder := unit_folder(tmp_path)):
        pass
    with running(folder, read_config(unit_folder(tmp_path, speed=0.1).config)) as up:
        assert up.instrument.status().state == "ready"


def test_a_start_after_a_week_off_warms_up_again(tmp_path):
    with unit(unit_folder(tmp_path)):
        pass
    with unit(unit_folder(tmp_path, start_warm=False)) as up:
        assert up.instrument.simulator.heated_s() > 15 * 60


def test_a_dirty_chamber_is_shown_with_its_remedy_until_it_cleans(instrument):
    instrument.submit(Simulate(fault="contaminated"))
    result = measure(instrument)
    assert (result.outcome, result.verdict.status) == ("fault", "invalid")
    screen = screen_for(until(lambda: (s := instrument.status()).state == "fault" and s))
    assert screen.main == "Chamber dirty"
    assert "carbon filter" in screen.details[1]
    instrument.submit(Simulate())
    assert measure(instrument).outcome == "complete"
    assert not instrument.status().problems


def test_an_idle_unit_logs_clean_air_and_shows_the_range(tmp_path):
    with unit(unit_folder(tmp_path, air_log_every_s=400)) as up:
        until(lambda: up.instrument.status().climate.logged)
        up.instrument.simulator.chamber._ambient = type(up.instrument.simulator.chamber.ambient)(
            30, 40
        )
        until(lambda: up.instrument.status().climate.temperature_range_c[1] >= 30)
        assert up.instrument.status().climate.temperature_range_c[0] < 25
        assert not up.instrument.store.runs.last_id()


def test_exercising_the_pump_opens_a_valve_and_ends_by_itself(instrument):
    chamber = instrument.simulator.chamber
    instrument.submit(Exercise("pump"))
    until(lambda: len(chamber.switched) == 4)
    assert [change[1] for change in chamber.switched] == ["air_valve", "pump", "pump", "air_valve"]


def test_a_simulated_unit_never_shuts_the_computer_down(instrument, monkeypatch):
    monkeypatch.setattr(host, "power_off", lambda: pytest.fail("powered off"))
    with pytest.raises(EnoseError, match="Only a real unit"):
        instrument.submit(PowerOff())


def test_teach_train_activate_regrade_and_go_back(instrument):
    for turn in range(6):
        for grade in "146":
            measure(instrument, grade=grade, new_sample=turn % 2 == 0)
    samples = [run.labels.sample for run in instrument.store.runs.labelled(1)]
    assert samples[::3] == [f"grade 1 lot {lot}" for lot in (1, 1, 2, 2, 3, 3)]
    instrument.submit(Train(activate=True))
    training = until(lambda: (t := instrument.status().training).state != "running" and t)
    assert (training.state, instrument.status().model.grades) == ("done", ("1", "4", "6"))
    assert graded(instrument, sample="grade 4").verdict.best_guess == "4"
    instrument.submit(Regrade((1,)))
    assert [j.model_id for j in instrument.store.runs.history(1)[1]] == [1, 2]
    instrument.submit(PreviousModel())
    assert instrument.status().model.id == 1
    with pytest.raises(EnoseError, match="No other model"):
        instrument.submit(PreviousModel())


def test_a_model_that_is_truncated_or_for_other_channels_leaves_the_old_one_active(instrument):
    for data in (starter_model("fishmeal")[:-200], starter_model("paraffin")):
        with pytest.raises(EnoseError):
            instrument.submit(AddModel(data))
    assert [model.id for model in instrument.store.models.all()] == [instrument.status().model.id]


def test_a_simulated_model_is_refused_by_a_real_unit_and_so_is_a_simulated_database(tmp_path):
    real = unit_folder(tmp_path / "real", rig="hardware")
    with open_lab(real) as lab, pytest.raises(EnoseError, match="simulated runs"):
        lab.do(AddModel(starter_model("fishmeal")))
    with unit(unit_folder(tmp_path / "was simulated")) as up:
        store_path = up.instrument.store.database.path
    with Store(store_path) as store:
        store.set("real", True)
    with (
        pytest.raises(EnoseError, match="belongs to a real unit"),
        unit(unit_folder(store_path.parent)),
    ):
        pass


def test_limits_pass_or_fail_only_an_ok_result(instrument):
    instrument.submit(SetLimits(("1", "2"), max_score=5))
    results = [graded(instrument, sample=name) for name in ("grade 1", "grade 6", "empty")]
    assert [result.reason_code for result in results] == ["within", "outside", "faulty"]
    with pytest.raises(EnoseError, match="no grade 9"):
        instrument.submit(SetLimits(("9",)))


def test_a_failed_overdue_or_outdated_reference_holds_results_until_one_passes(
    instrument, monkeypatch
):
    def status():
        return graded(instrument, sample="grade 1").verdict.status

    runs = tuple(measure(instrument, "reference").id for _ in range(3))
    instrument.submit(DefineReference("lot A", runs))
    suspect = graded(instrument, sample="grade 1")
    assert suspect.verdict.status == "ok"
    instrument.submit(Simulate(fault="leak"))
    assert measure(instrument, "reference").passed is False
    assert instrument.status().quality.suspect_runs[-1] == suspect.id
    assert instrument.store.runs.get(suspect.id).failed_later
    with pytest.raises(EnoseError, match="failed after these runs"):
        instrument.submit(DefineReference("lot A", runs))
    instrument.submit(Simulate())
    held = graded(instrument, sample="grade 1")
    assert (held.verdict.status, held.verdict.grade, held.verdict.best_guess) == ("held", None, "1")
    assert measure(instrument, "blank").passed
    assert status() == "held"
    assert measure(instrument, "reference").passed
    assert status() == "ok"
    instrument.submit(Regrade((held.id,)))
    assert instrument.store.runs.get(held.id).judgement.verdict.status == "held"

    now = host.wall_time
    monkeypatch.setattr(host, "wall_time", lambda: now() + timedelta(hours=25))
    assert status() == "held"
    assert measure(instrument, "reference").passed
    assert status() == "ok"

    instrument.submit(Replaced("sensor", "MQ137"))
    assert "sensor was replaced" in measure(instrument).verdict.reason
    assert measure(instrument, "reference").passed
    assert "verified" in graded(instrument, sample="grade 1").verdict.reason


def test_a_failed_blank_holds_results_even_with_no_reference(instrument):
    instrument.submit(Simulate("3"))
    assert measure(instrument, "blank").passed is False
    assert measure(instrument).verdict.status == "held"
    instrument.submit(Simulate())
    assert measure(instrument, "blank").passed
    assert graded(instrument, sample="grade 1").verdict.status == "ok"


def test_runs_taken_during_burn_in_stay_out_of_training_until_the_owner_vouches(tmp_path):
    with unit(unit_folder(tmp_path, start_warm=False, speed=100_000)) as up:
        instrument = up.instrument
        measure(instrument, grade="1")
        assert 150 < instrument.status().wear.burn_in_left_h < 168
        with pytest.raises(EnoseError, match="before burn-in"):
            training_runs(instrument.store.runs.labelled(1), instrument.lab.in_use.product)
        instrument.submit(DeclareBurntIn())
        assert (
            len(
                training_runs(instrument.store.runs.labelled(1), instrument.lab.in_use.product).runs
            )
            == 1
        )
        until(lambda: instrument.status().wear.burn_in_left_h == 0)


@pytest.mark.parametrize(("decay_h", "ends_h"), [(20, range(168, 171)), (100, range(230, 300))])
def test_burn_in_lasts_its_hours_and_longer_while_the_baseline_drifts(tmp_path, decay_h, ends_h):
    usage = UsageHours(read_config(unit_folder(tmp_path, rig="hardware").config), None)
    hour = 0
    while usage.burn_in_left_h():
        hour += 1
        usage.count(3600, pump=False, filtered=False)
        daily_swing = 0.1 * np.sin(hour / 24 * 2 * np.pi)
        usage.follow_burn_in(np.full(3, 10 - 2 * np.exp(-hour / decay_h) + daily_swing))
    assert hour in ends_h
