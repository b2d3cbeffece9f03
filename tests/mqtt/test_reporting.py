import json
import re
from contextlib import ExitStack

import jinja2
import pytest
from msgspec.structs import replace

from enose.core.results.records import Judgement
from enose.core.results.verdict import Verdict
from enose.core.unit.commands import Regrade, SetLimits, Simulate
from enose.core.unit.folder import StateFolder
from enose.core.unit.status import Problem
from enose.daemon.backup import write_backup
from enose.daemon.restore import restore
from enose.mqtt import identity
from enose.store.outbox import DELIVERED
from enose.store.store import Store
from tests.journeys.field import BRIEF, launched, shows, stored_runs, warm
from tests.lab.known import (
    define_reference,
    fail_reference,
    fixed_verdicts,
    quick_folder,
    say,
    started,
)
from tests.mqtt.brokers import Broker
from tests.store.records import OK, run_record
from tests.units import measure, unit, unit_folder, until

AWKWARD = 'a/#+ "{{ 7 * 7 }}" \u00e9'
RESTORE = {"operator": "test", "keep_config": False, "new_unit": False, "trust": False}


def unit_id(folder):
    return until(lambda: identity.stored_identity(folder.path)).id


def test_500_runs_stored_with_the_broker_stopped_all_arrive_in_order_after_a_restart(tmp_path):
    broker = Broker(tmp_path)
    keys = BRIEF | {"extra": broker.table(), "speed": 100_000}
    folder = unit_folder(tmp_path / "unit", measure_every_min=1, **keys)
    for count in (5, 258):
        with unit(folder) as up:
            until(lambda: up.instrument.store.runs.last_verdict_id() > count)  # noqa: B023
            assert "MQTT is down" in [p.title for p in up.instrument.status().problems]
        with Store(folder.database) as store, store.database.writing():
            for _ in range(245):
                store.runs.save(run_record())
    taken = stored_runs(folder)
    assert sum(run.outcome == "complete" for run in taken) >= 500

    unit_folder(folder.path, **keys | {"speed": 100})
    with broker, broker.listener() as listener, unit(folder) as up:
        heard = listener.await_count("/verdict", len(taken))
        until(lambda: up.instrument.store.setting(DELIVERED, int) == heard[-1]["sequence"])
        assert not up.instrument.status().problems
    assert [message["uid"] for message in heard] == [run.uid for run in taken]
    assert len({message["id"] for message in heard}) == len(taken)


def test_a_broker_killed_in_mid_delivery_loses_nothing(tmp_path, broker):
    folder = unit_folder(tmp_path / "unit", extra=broker.table(), speed=100, **BRIEF)
    with Store(folder.database) as store:
        store.set(DELIVERED, 0)
        for _ in range(120):
            store.runs.save(run_record())
    with broker.listener() as first, unit(folder) as up:
        first.await_count("/verdict", 5)
        broker.stop()
        shows(up.instrument, "MQTT is down")
        acknowledged = up.instrument.store.setting(DELIVERED, int)
    broker.start()
    with broker.listener() as second, unit(folder):
        heard = second.await_count("/verdict", 120 - acknowledged)
    assert acknowledged >= 4
    assert [message["run"] for message in heard] == list(range(acknowledged + 1, 121))


def test_the_unit_reconnects_by_itself_and_the_warning_clears(tmp_path):
    broker = Broker(tmp_path)
    with unit(unit_folder(tmp_path / "unit", extra=broker.table(), **BRIEF)) as up:
        run = measure(up.instrument)
        shows(up.instrument, "Connection refused")
        with broker, broker.listener() as listener:
            assert listener.await_count("/latest", 1)[0]["run"] == run.id
            until(lambda: not up.instrument.status().problems)


def test_twenty_units_with_the_default_name_share_a_broker_without_mixing(
    tmp_path, broker, listener
):
    keys = BRIEF | {"extra": broker.table(remote_commands=True), "speed": 150}
    folders = [warm(unit_folder(tmp_path / f"unit{n}", **keys)) for n in range(20)]
    with ExitStack() as stack:
        for folder in folders:
            stack.enter_context(unit(folder))
        listener.await_count("/availability", 20)
        for n, folder in enumerate(folders):
            command = {"do": "measure", "id": "the same for all", "sample": f"lot {n}"}
            listener.send(f"enose/{unit_id(folder)}/command", command)
        listener.await_count("/verdict", 20)
        assert listener.heard("/availability") == ["online"] * 20
    for n, folder in enumerate(folders):
        (message,), (run,) = listener.heard(f"/{unit_id(folder)}/verdict"), stored_runs(folder)
        assert (message["sample"], message["uid"]) == (f"lot {n}", run.uid)
    entities = [c["unique_id"] for d in listener.heard("/config") for c in d["components"].values()]
    assert len(set(entities)) == len(entities) > 20
    assert len({d["device"]["name"] for d in listener.heard("/config")}) == 20


def test_switching_mqtt_on_starts_from_the_present(tmp_path, broker, listener):
    folder = unit_folder(tmp_path / "unit", extra=broker.table(), **BRIEF)
    with Store(folder.database) as store:
        store.runs.save(run_record())
    with unit(folder) as up:
        run = measure(up.instrument)
        assert [message["run"] for message in listener.await_count("/verdict", 1)] == [run.id]


def test_a_failed_limit_or_check_is_an_alarm_and_a_regrade_is_not_the_latest(
    tmp_path, broker, listener
):
    with unit(unit_folder(tmp_path / "unit", extra=broker.table(), **BRIEF)) as up:
        runs = up.instrument.store.runs
        passed = runs.save(run_record(judgement=replace(OK, fit="within")))
        failed = runs.save(run_record(judgement=replace(OK, fit="outside")))
        runs.judge(passed, Judgement(verdict=Verdict("unknown")))
        up.instrument.submit(Simulate("6"))
        blank = measure(up.instrument, "blank").id
        alarms = listener.await_count("/alarm", 2)
    assert [(m["run"], m["kind"]) for m in alarms] == [(failed, "measure"), (blank, "blank")]
    assert [m["regraded"] for m in listener.heard("/verdict")] == [False, False, True, False]
    assert [*dict.fromkeys(m["run"] for m in listener.heard("/latest"))] == [passed, failed]
    assert listener.heard("/latest")[-1]["run"] == failed


def test_a_retained_pass_does_not_outlive_a_regrade_or_a_failed_check(tmp_path, broker, listener):
    def latest(key):
        return listener.await_count("/latest", 1)[-1][key]

    folder = quick_folder(tmp_path / "unit", extra=broker.table())
    with fixed_verdicts(), started(folder) as instrument:
        instrument.submit(SetLimits(pass_grades=("1",)))
        define_reference(instrument)
        run = measure(instrument)
        assert latest("passed")
        say("6")
        instrument.submit(Regrade((run.id,), reason="a better model"))
        until(lambda: latest("passed") is False)
        fail_reference(instrument)
        until(lambda: latest("reason_code") == "check_failed")
        until(lambda: listener.heard("/health")[-1]["suspect_runs"] == [run.id])
    assert [(m["run"], m["passed"]) for m in listener.heard("/latest")] == [
        (run.id, passed) for passed in (True, False, None)
    ]


def test_health_follows_faults_and_is_retained(tmp_path, broker, listener):
    with unit(unit_folder(tmp_path / "unit", extra=broker.table(), **BRIEF)) as up:
        assert listener.await_count("/health", 1)[0]["ok"]
        up.instrument.submit(Simulate(fault="adc_errors"))
        until(lambda: not listener.heard("/health")[-1]["ok"])
    with broker.listener() as late:
        assert late.await_count("/health", 1)[0]["problems"][0]["title"] == "Hardware fault"
        until(lambda: late.heard("/availability")[-1:] == ["offline"])


def test_a_killed_daemon_goes_offline_by_its_last_will(tmp_path, broker, listener):
    folder = unit_folder(tmp_path / "unit", extra=broker.table(), speed=1)
    with launched(folder) as process:
        listener.await_count("/availability", 1)
        process.kill()
        assert listener.await_count("/availability", 2) == ["online", "offline"]


def test_home_assistant_reads_the_values_and_users_text_is_no_topic_or_template(
    tmp_path, broker, listener
):
    folder = unit_folder(tmp_path / "unit", extra=broker.table(), name=AWKWARD, **BRIEF)
    with unit(folder) as up:
        verdict = Verdict("ok", grade=AWKWARD)
        judged = run_record(judgement=Judgement(verdict=verdict, fit="outside"), sample=AWKWARD)
        up.instrument.store.runs.save(judged)
        up.instrument.report("test", Problem("Broken", AWKWARD, "Mend it."))
        listener.await_count("/latest", 1)
        until(lambda: not listener.heard("/health")[-1]["ok"])
    *_, device = listener.heard(f"homeassistant/device/enose_{unit_id(folder)}/config")
    states = {
        key: jinja2.Template(entity["value_template"], undefined=jinja2.StrictUndefined).render(
            value_json=listener.heard(entity["state_topic"])[-1]
        )
        for key, entity in device["components"].items()
    }
    expected = {"grade": AWKWARD, "score": "None", "status": "ok", "limit": "ON", "fault": "ON"}
    expected |= {"odour": "OFF", "distance": "None"}
    assert states.items() >= expected.items()
    assert device["device"]["name"] == f"{AWKWARD} (simulated)"
    assert "7 * 7" not in json.dumps(device["components"])
    assert all(re.fullmatch(r"[\w/]+", message.topic, re.ASCII) for message in listener.messages)


def test_a_restored_unit_keeps_its_id_and_repeats_a_verdict_only_under_the_same_id(
    tmp_path, broker, listener
):
    old = unit_folder(tmp_path / "old", extra=broker.table(), **BRIEF)
    with Store(old.database) as store:
        store.set(DELIVERED, 0)
        store.runs.save(run_record())
    identity.claim_id(old.path)
    write_backup(old, tmp_path / "backup.zip")
    restore(tmp_path / "backup.zip", new := StateFolder(tmp_path / "new"), **RESTORE)
    for count, folder in ((2, old), (4, new)):
        with unit(folder) as up:
            measure(up.instrument)
            heard = listener.await_count(f"/{unit_id(old)}/verdict", count)
    assert [message["run"] for message in heard] == [1, 2, 1, 2]
    assert heard[0] == heard[2]
    assert heard[1]["id"] != heard[3]["id"]

    twin = StateFolder(tmp_path / "twin")
    restore(tmp_path / "backup.zip", twin, **RESTORE | {"new_unit": True})
    with unit(twin) as up:
        run = measure(up.instrument)
        assert listener.await_count(f"/{unit_id(twin)}/verdict", 1)[0]["run"] == run.id
    assert unit_id(twin) != unit_id(old)


@pytest.mark.parametrize(("restored", "same"), [(False, False), (True, True)])
def test_on_another_pi_a_cloned_card_gets_a_new_id_but_a_restored_one_does_not(
    tmp_path, monkeypatch, restored, same
):
    monkeypatch.setattr(identity, "SERIAL_NUMBER", serial := tmp_path / "serial-number")
    serial.write_text("10000000aaaaaaaa\0")
    first = identity.claim_id(tmp_path)
    assert identity.claim_id(tmp_path) == first
    if restored:
        identity.store_identity(tmp_path, first)
    serial.write_text("10000000bbbbbbbb\0")
    assert (identity.claim_id(tmp_path) == first) == same
