"""Training a product's model in the background."""

import threading
from collections.abc import Callable
from functools import partial

from enose.core.errors import EnoseError
from enose.core.results.card import Card
from enose.core.results.product import Product
from enose.core.results.records import Labels, StoredRun
from enose.core.unit.commands import Reply, Train, UseModel
from enose.core.unit.status import Training
from enose.lab.changes import Done, Step, done
from enose.lab.models.doubts import follow_labels
from enose.lab.models.stored import Models
from enose.lab.models.testing import vouch
from enose.lab.products.limits import why_untestable
from enose.lab.publisher import StatusPublisher
from enose.lab.quality.state import sensor_history
from enose.lab.teaching.eligibility import TrainingRuns, teachable, training_runs
from enose.store.store import Store
from enose.wording.lists import counted


class Trainer:
    def __init__(
        self,
        store: Store,
        models: Models,
        publisher: StatusPublisher,
        carry_out: Callable[[Train | UseModel, Step], Reply],
    ) -> None:
        self._store, self._models, self._publisher = store, models, publisher
        self._carry_out = carry_out
        self._busy = threading.Lock()
        self._failed_on: list[tuple[int, Labels]] = []

    def failure(self, product: Product) -> str | None:
        """Why the last training failed, while it would be given the same runs and labels again."""
        last = self._publisher.status().training
        if not last or (last.state, last.product_id) != ("failed", product.id):
            return None
        usable = teachable(self._models.standing.labelled(product))
        return last.message if _labels(usable) == self._failed_on else None

    def start(self, command: Train) -> Done:
        if self._busy.locked():
            raise EnoseError("Training is under way.", "Wait for it to end.")
        product = self._store.products.named(command.product)
        taught = training_runs(self._models.standing.labelled(product), product)
        work = partial(self._train, command, product, taught)

        def begin() -> None:
            if self._busy.acquire(blocking=False):  # else the same request has just started it
                self._show_progress(product, 0, "Starting")
                threading.Thread(target=work, name="train", daemon=True).start()

        self._store.database.after_commit(begin)
        started = f"Training has started, on {counted(len(taught.runs))}."
        return done(" ".join([started, *taught.notes]), product.name)

    def _show_progress(self, product: Product, fraction: float, message: str) -> None:
        self._publisher.update(training=Training("running", fraction, message, None, product.id))

    def _train(self, command: Train, product: Product, taught: TrainingRuns) -> None:
        progress = partial(self._show_progress, product)
        run_ids, name = [run.id for run in taught.runs], command.name or product.name
        try:
            card, data = self._models.grader.train(
                name, run_ids, taught.order, taught.notes, progress=progress
            )
            keep = partial(self._keep, product, card, data, taught.runs)
            model_id = self._carry_out(command, keep).id or 0
            judged = self._models.standing.of(self._store.models.get(model_id))
            message = f"{judged.text} {judged.next_step}"
            now = self._store.products.get(product.id)
            if now.model_id and (unfit := why_untestable(now.limits, card)):
                message += f" It was not made active. {unfit.cause}"
            elif command.activate:
                use = UseModel(model_id, product=product.id, operator=command.operator)
                message = self._carry_out(use, self._models.use(use)).message
            ended = Training("done", 1, message.strip(), model_id, product.id)
        except EnoseError as error:
            ended = Training("failed", 0, str(error), None, product.id)
            self._failed_on = _labels(taught.runs)
        finally:
            self._busy.release()
        self._publisher.update(training=ended)

    def _keep(self, product: Product, card: Card, data: bytes, runs: list[StoredRun]) -> Done:
        store, before = self._store, {run.id: run.labels for run in runs}
        model = self._models.keep(
            product, None, card, data, f"Trained here, on {counted(len(runs))}."
        )
        store.models.note_learnt(model.id, [*before])
        sensors = sensor_history(store)(runs[0].id)
        vouch(store, model.id, sensors, "It was taught on this unit.", [*before])
        # A label may have been corrected while it was trained.
        follow_labels(store, {r.id: (before[r.id], r.labels) for r in store.runs.these(before)})
        return self._models.added(model, product)


def _labels(runs: list[StoredRun]) -> list[tuple[int, Labels]]:
    return [(run.id, run.labels) for run in runs]
