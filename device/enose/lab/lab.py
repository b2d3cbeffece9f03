"""The one path for every command that needs no rig, whether or not a daemon runs."""

import threading
from collections.abc import Sequence, Set
from contextlib import nullcontext, suppress
from functools import partial
from math import ceil
from typing import NamedTuple

from msgspec.structs import replace

from enose.core.errors import EnoseError
from enose.core.results.product import Product
from enose.core.results.records import AuditEntry, Check
from enose.core.unit import commands as c
from enose.core.unit.config import Config
from enose.core.unit.method import Method
from enose.core.unit.status import ModelStatus, ProductStatus, Quality, Status, WorklistStatus
from enose.lab import host
from enose.lab.certificates import issuing
from enose.lab.changes import Done, Step, operator_of, reason_of
from enose.lab.decision.judging import Judge
from enose.lab.decision.regrading import regrade
from enose.lab.events.learning import AirLearning
from enose.lab.events.watching import open_event
from enose.lab.models.calibrating import calibrate
from enose.lab.models.doubts import follow_labels
from enose.lab.models.runner import ModelRunner
from enose.lab.models.stored import Models
from enose.lab.models.training import Trainer
from enose.lab.products.editing import Products, grades_of
from enose.lab.products.limits import set_limits
from enose.lab.publisher import StatusPublisher
from enose.lab.quality import parts
from enose.lab.quality import state as quality
from enose.lab.quality.hours import UsageHours
from enose.lab.quality.references import References
from enose.lab.quality.voiding import void
from enose.lab.records.results import live_result
from enose.lab.teaching import labelling
from enose.lab.teaching.good_lots import teach_good
from enose.lab.worklist.timers import next_vial
from enose.lab.worklist.vials import Worklist
from enose.store.database import StorageError
from enose.store.store import Store
from enose.wording.lists import counted, listed


class InUse(NamedTuple):
    """What the next run needs to know, kept in memory."""

    product: Product
    model: ModelStatus | None = None
    check_method: Method | None = None
    """The one with which the reference was defined."""


class Lab:
    """Any thread may call."""

    def __init__(
        self, config: Config, channels: Sequence[str], store: Store, grader: ModelRunner
    ) -> None:
        self.config, self.store, self.channels = config, store, channels
        pumped = "pump" in config.outputs
        self.publisher = StatusPublisher(
            Status(
                unit=config.unit.name, simulated=config.simulated, state="warming", pumped=pumped
            )
        )
        self.usage = UsageHours(config, store)
        self.products = Products(config, store)
        self.references = References(config.quality, store)
        self.models = Models(config, channels, store, self.products, grader, self._first_step)
        self.judge = Judge(config.quality, store, self.publisher, self.models, self.quality)
        self.learning = AirLearning(
            config.schedule, store, self.products, self.models, self.publisher
        )
        self.in_use = InUse(self.products.first())
        self.unsaved_failure: Check | None = None
        """A failed check holds results even while the disk refuses to store it."""
        self._worklist = Worklist(store, self.products, "vial" if pumped else "jar")
        self.trainer = Trainer(store, self.models, self.publisher, self._carry_out)
        self._refreshing, self._using_models = threading.RLock(), threading.RLock()
        self._shown: object = None
        self._to_repeat: tuple[int, ...] = ()

    def status(self) -> Status:
        return self.publisher.status()

    def do(self, command: c.Command) -> c.Reply:
        with self._using_models if isinstance(command, c.ONE_AT_A_TIME) else nullcontext():
            reply = self._carry_out(command, self._prepare(command))
        retest = self.store.models.outdated() and any(self.models.tester.due())
        if retest and (told := self.test_if_due()):
            return replace(reply, message=" ".join([reply.message, *told]))
        return reply

    def _carry_out(self, command: c.Command, step: Step) -> c.Reply:
        store = self.store
        with store.database.writing():
            last_label = store.runs.last_changes()[0]
            reply, entries = step()
            for entry in entries:
                self.log(command, entry)
            if models := follow_labels(store, store.runs.labels_changed_after(last_label)):
                told = (
                    f"Model {listed(models)} rests on these labels. If it learnt them, train again."
                )
                reply = replace(reply, message=f"{reply.message} {told}")
        with suppress(StorageError):  # the change is made, and the next upkeep shows it
            self.refresh()
        return reply

    def log(self, command: c.Command, entry: AuditEntry) -> None:
        reason = entry.reason or reason_of(command)
        who = operator_of(command)
        self.store.audit.add(replace(entry, operator=who, action=command.action, reason=reason))

    def _prepare(self, command: c.Command) -> Step:
        """Do the slow part of a command, if it has one, and give the rest."""
        store, products, models, worklist = self.store, self.products, self.models, self._worklist
        match command:
            case c.AddProduct():
                return partial(products.add, command)
            case c.EditProduct():
                return partial(self._edit_product, command)
            case c.UseProduct():
                return partial(products.use, command)
            case c.RetireProduct():
                return partial(products.retire, command)
            case c.SetLimits():
                return partial(set_limits, store, command)
            case c.Label():
                return partial(labelling.label, store, command)
            case c.LabelSheet():
                from enose.lab.teaching.labelsheets import label_sheet

                return label_sheet(store, command)
            case c.RenameSample():
                return partial(labelling.rename_sample, store, command)
            case c.UndoLabels():
                return partial(labelling.undo_labels, store, command)
            case c.MoveRuns():
                return partial(labelling.move_runs, store, command)
            case c.Regrade():
                self.test_if_due()
                return regrade(store, models, self.judge, command)
            case c.IssueCertificate():
                unit = self.config.unit.name
                return partial(issuing.issue, store, models.standing, unit, command)
            case c.SetLaboratory():
                return partial(issuing.set_laboratory, store, command)
            case c.Train():
                return partial(self.trainer.start, command)
            case c.LearnNormal():
                return partial(self.learning.start, command)
            case c.TeachGood():
                return partial(teach_good, store, self.trainer.start, command)
            case c.AddModel():
                return models.add(command)
            case c.UseModel() | c.PreviousModel():
                return models.use(command)
            case c.RenameModel():
                return partial(models.rename, command)
            case c.VerifyModel():
                return models.verify(command)
            case c.CalibrateModel():
                return calibrate(store, models, command)
            case c.DefineReference():
                return partial(self.references.define, command)
            case c.PreviousReference():
                return partial(self.references.put_back, command)
            case c.VoidCheck():
                return partial(void, store, self.config.quality, self.judge.release, command)
            case c.SettleRepeats():
                return partial(worklist.settle_repeats, command)
            case c.Replaced():
                return partial(parts.replaced, store, self.usage, self.channels, command)
            case c.UndoReplaced():
                return partial(parts.undo_replaced, store, self.usage, command)
            case c.DeclareBurntIn():
                return partial(parts.declare_burnt_in, store, self.usage)
            case c.AddVials():
                return partial(worklist.add, command)
            case c.AddVialSheet():
                return worklist.add_sheet(command)
            case c.StartTimers():
                return partial(worklist.start_timers, command)
            case c.RemoveVials():
                return partial(worklist.remove, command)
            case c.RestoreVials():
                return partial(worklist.restore, command)
        raise EnoseError("That command needs the daemon.", "Start it.")

    def _edit_product(self, command: c.EditProduct) -> Done:
        """The reply says so if the product's model no longer suits it."""
        product_id = self.store.products.named(command.product).id
        status = self.status()
        training = status.training and status.training.state == "running"
        under_way = status.job or self.store.runs.awaiting_verdict() or self.store.unsaved.marks()
        if command.rename_grades and (training or under_way):  # it would end with the old name
            raise EnoseError("A run or a training is under way.", "Rename the grade afterwards.")
        reply, entries = self.products.edit(command)
        if problem := self.models.status_of(self.store.products.get(product_id))[1]["model_choice"]:
            told = f"{reply.message} Its model now grades nothing. {problem.cause} {problem.remedy}"
            reply = replace(reply, message=told)
        return Done(reply, entries)

    def test_if_due(self) -> list[str]:
        """Test each model that awaits a test and has the known runs for one. Gives any failure."""
        told, command = [], c.VerifyModel(operator=c.AUTOMATIC)
        # After an error the status goes on saying that the model awaits its test.
        with self._using_models, suppress(StorageError):
            for model, sensors in self.models.tester.due():
                with suppress(EnoseError):
                    test = self.models.tester.test(model, sensors)
                    reply = self._carry_out(command, partial(self.models.report, test))
                    told += [reply.message] * (test.outcome == "failed")
        return told

    def _first_step(self) -> str:
        """What must be done before the unit counts any known sample."""
        if left_h := self.usage.burn_in_left_h():
            return f"First wait {counted(ceil(left_h / 24), 'day')} for the sensors to burn in."
        problem = quality.assess(self.store, self.config.quality, self._now())[1]
        return "First mend quality control." if problem else ""

    def _now(self) -> quality.Moment:
        return quality.Moment(host.wall_time(), self.usage.hours.heater_h)

    def quality(self) -> Quality:
        """As it stands this moment. The status then shows the same."""
        with self._refreshing:
            state, problem = quality.assess(
                self.store, self.config.quality, self._now(), self.unsaved_failure
            )
            self.publisher.report("quality", problem)
            self.publisher.update(quality=replace(state, suspect_runs=self._to_repeat))
            return state

    def take_over(self) -> None:
        """For whoever owns the unit: its configuration is the one in force."""
        with suppress(StorageError):  # a read-only unit goes on under the stored name
            self.products.follow_config()
        self._shown = None
        self.refresh()

    def refresh(self) -> None:
        """Bring the status up to date with the database."""
        store = self.store
        with self._refreshing:
            self.usage.load()
            # A model's next step changes as burn-in ends, and a result's as a run is saved.
            revision, burn_in_d = store.revision(), ceil(self.usage.burn_in_left_h() / 24)
            if (shown := (revision, burn_in_d, unsaved := store.unsaved.marks())) != self._shown:
                self._show_records(revision, unsaved)
                self._shown = shown
            vials = store.worklist.all()
            self.publisher.update(worklist=WorklistStatus(len(vials), next_vial(vials)))
            self.quality()

    def _show_records(self, revision: int, unsaved: Set[str]) -> None:
        store, publisher = self.store, self.publisher
        product, reference = store.products.named(None), store.checks.reference()
        model, problems = self.models.status_of(product)
        if model != self.in_use.model:
            problems["grader"] = None
        self.in_use = InUse(product, model, reference.method if reference else None)
        self._to_repeat = tuple(quality.runs_to_repeat(store, quality.SUSPECTS_LISTED))
        problems["repeats"] = quality.repeats_problem(self._to_repeat)
        for code, problem in problems.items():
            publisher.report(code, problem)
        grades = grades_of(store, product)
        publisher.update(
            product=ProductStatus(
                product.name, grades, product.score_name, product.score_unit, product.id
            ),
            products=tuple(one.name for one in store.products.all() if not one.retired),
            model=model,
            watches=bool(self.config.schedule.measure_every_min or store.events.newest(1)),
            learning=self.learning.progress(),
            event=open_event(store),
            records=revision,
            unsaved=(*unsaved,),
        )
        if (last := publisher.status().last) and last.id and last.saved:
            for run in store.runs.these([last.id]):  # it may have been regraded, moved or excluded
                publisher.amend_last(last, live_result(store, run, last.ticket))
