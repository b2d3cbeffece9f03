"""Learning normal air: the schedule's runs are taught, and then the unit trains by itself.

It counts runs that may be taught and not days, so burn-in, a pause or a fault only make it longer.
"""

from collections.abc import Callable
from typing import NamedTuple

from enose.core.errors import EnoseError
from enose.core.results.event import Learning
from enose.core.results.product import Product
from enose.core.results.records import AuditEntry
from enose.core.unit import commands as c
from enose.core.unit.config import ScheduleTable
from enose.core.unit.status import Problem
from enose.lab.changes import Done, done
from enose.lab.models.stored import Models
from enose.lab.products.editing import Products, grades_of
from enose.lab.products.limits import set_limits
from enose.lab.publisher import StatusPublisher
from enose.lab.teaching.eligibility import teachable
from enose.store.store import Store
from enose.wording.events import days_text, learning_text
from enose.wording.lists import counted

SETTING = "learning"
PRODUCT = "air"
FEWEST_RUNS, MOST_RUNS = 20, 2000


class _Plan(NamedTuple):
    product_id: int
    after_run: int
    runs: int


class AirLearning:
    def __init__(
        self,
        schedule: ScheduleTable,
        store: Store,
        products: Products,
        models: Models,
        publisher: StatusPublisher,
    ) -> None:
        self._every_min = schedule.measure_every_min
        self._store, self._products, self._publisher = store, products, publisher
        self._models, self._trained_on = models, 0

    def start(self, command: c.LearnNormal) -> Done:
        store = self._store
        if not command.days:
            if not self._plan():
                raise EnoseError("The unit is not learning.", "There is nothing to stop.")
            store.set(SETTING, [])
            return done("Learning has stopped, and nothing was trained. Its runs stay taught.")
        wanted = self._runs_in(command.days)
        product, steps = self._product(command)
        if product.id != store.products.named(None).id:
            steps.append(self._products.use(c.UseProduct(product=product.name)))
        plan = _Plan(product.id, store.runs.last_number_used(), wanted)
        store.set(SETTING, [plan])
        self._trained_on = 0
        reply, entries = done(
            f"Learning normal air, as the product {product.name}: the next {wanted} scheduled "
            f"runs, which take {days_text(command.days * 86_400)}. The unit then trains by itself, "
            "and watches for odours.",
            product.name,
        )
        return Done(reply, [*(entry for step in steps for entry in step.entries), *entries])

    def progress(self) -> Learning | None:
        if not (plan := self._plan()):
            return None
        product, runs = self._store.products.get(plan.product_id), len(self._taught(plan))
        in_use = product.id == self._store.products.named(None).id
        text = learning_text(runs, plan.runs, self._every_min if in_use else 0, product.name)
        return Learning(product.name, runs, plan.runs, text)

    def go_on(self, do: Callable[[c.Command], c.Reply]) -> None:
        """Train once the runs are there. If that fails, try again after each further run."""
        store, status, problem = self._store, self._publisher.status(), None
        learning, training = status.learning, status.training
        if training and training.state == "running":
            return
        if learning and learning.runs >= learning.runs_wanted and (plan := self._plan()):
            product = store.products.get(plan.product_id)
            model = store.models.active(product)
            if model and sum(run <= model.after_run for run in self._taught(plan)) >= plan.runs:
                self._finish(product)
            elif self._trained_on != learning.runs:
                self._trained_on = learning.runs
                do(c.Train(activate=True, product=product.name, operator=c.AUTOMATIC))
                return
            elif training and training.state == "failed":
                remedy = "The unit goes on learning, and tries again after each run."
                problem = Problem("Not trained", training.message, remedy)
        self._publisher.report("learning", problem)

    def _finish(self, product: Product) -> None:
        text = "Normal air is learnt, and the unit watches for odours."
        entry = AuditEntry(
            text=text, operator=c.AUTOMATIC, action="learn_normal", product=product.name
        )
        with self._store.database.writing():
            self._store.set(SETTING, [])
            self._store.audit.add(entry)
        self._publisher.update(learning=None)

    def _plan(self) -> _Plan | None:
        return next(iter(self._store.setting(SETTING, list[_Plan]) or ()), None)

    def _taught(self, plan: _Plan) -> list[int]:
        labelled = self._models.standing.labelled(self._store.products.get(plan.product_id))
        return [run.id for run in teachable(labelled) if run.id > plan.after_run]

    def _runs_in(self, days: float) -> int:
        if not self._every_min:
            raise EnoseError(
                "Learning needs a schedule, and this unit has none.",
                "Set schedule.measure_every_min in the configuration, and restart the daemon.",
            )
        a_day = 1440 / self._every_min
        if not FEWEST_RUNS <= (runs := round(days * a_day)) <= MOST_RUNS:
            raise EnoseError(
                f"On this schedule that is {counted(runs)}, and learning takes "
                f"{FEWEST_RUNS} to {MOST_RUNS:,}.",
                f"Give {FEWEST_RUNS / a_day:.3g} to {MOST_RUNS / a_day:.3g} days, "
                "or change schedule.measure_every_min.",
            )
        return runs

    def _product(self, command: c.LearnNormal) -> tuple[Product, list[Done]]:
        """The one in use, unless it is for something else. Normal air passes its limits."""
        store, steps = self._store, []
        product = store.products.named(command.product)
        if not command.product and not self._is_for_air(product):
            if not store.products.find(PRODUCT):
                steps.append(self._products.add(c.AddProduct(PRODUCT, (c.NORMAL,))))
            product = store.products.named(PRODUCT)
        if not self._is_for_air(product):
            raise EnoseError(
                f"{product.name} has grades or scores of its own.",
                "Add a product with neither, and use that.",
            )
        if not product.limits.pass_grades:
            steps.append(set_limits(store, c.SetLimits((c.NORMAL,), product=product.name)))
        return product, steps

    def _is_for_air(self, product: Product) -> bool:
        labelled = self._store.runs.labelled(product.id)
        scored = product.score_name or any(run.labels.score is not None for run in labelled)
        return not scored and set(grades_of(self._store, product)) <= {c.NORMAL}
