"""The unit's stored models, loaded and run. Only the model process imports this."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path

from enose.core.results.card import Card
from enose.core.results.explanation import Explanation
from enose.core.results.renaming import renamed
from enose.core.results.verdict import Verdict
from enose.core.signal.run import Example, Run
from enose.lab.models.runner import ModelRunner
from enose.lab.teaching.eligibility import examples
from enose.learn.model import Data, Model, TrainedModel
from enose.learn.modelfile.container import load_model, load_trained, model_bytes
from enose.store.database import StorageError
from enose.store.store import Store


class LocalModels(ModelRunner):
    def __init__(self, store: Store, fitted: Path) -> None:
        self._store, self._fitted = store, fitted
        self._loaded: tuple[int, Model] | None = None
        self._new_names: dict[str, str] = {}

    def _model(self, model_id: int) -> Model:
        if not self._loaded or self._loaded[0] != model_id:
            data, stored = self._store.models.file(model_id), self._store.models.get(model_id)
            self._loaded = None  # two at once would double the memory
            model = load_model(data, cache=self._fitted, trust=stored.trusted)
            self._loaded, self._new_names = (model_id, model), stored.new_names
        return self._loaded[1]

    def prepare(self, model_id: int) -> None:
        """Here, the first call loads it."""

    def load(self, model_id: int) -> None:
        self._model(model_id)

    def inspect(self, data: bytes, trusted: bool) -> Card:
        return load_model(data, cache=self._fitted, trust=trusted).card

    def grade(self, model_id: int, run: Run) -> Verdict:
        return self._verdicts(model_id, [run])[0]

    def _verdicts(self, model_id: int, runs: Sequence[Data]) -> list[Verdict]:
        """With the grades called what the product now calls them."""
        model = self._model(model_id)
        with suppress(StorageError):
            self._new_names = self._store.models.get(model_id).new_names
        if self._new_names and isinstance(model, TrainedModel):  # so that its reasons follow too
            return [*map(_under(self._new_names, model).grade, runs)]
        return [renamed(model.grade(run), self._new_names) for run in runs]

    def needs_more(self, model_id: int, run: Run) -> bool:
        return self._model(model_id).needs_more(run)

    def explain(self, model_id: int, run: Run) -> Explanation:
        return self._model(model_id).explain(run)

    def grade_stored(self, model: int | bytes, run_ids: Sequence[int]) -> list[Verdict]:
        runs = [example.data for example in self._examples(run_ids)]
        if isinstance(model, int):
            return self._verdicts(model, runs)
        return [*map(load_model(model, cache=self._fitted).grade, runs)]

    def learnt(self, model_id: int, run_ids: Sequence[int]) -> list[int]:
        if not isinstance(model := self._model(model_id), TrainedModel):
            return []
        pairs = zip(sorted(run_ids), self._examples(run_ids), strict=True)
        return [run_id for run_id, example in pairs if model.was_taught(example.data)]

    def train(
        self,
        name: str,
        run_ids: Sequence[int],
        order: Sequence[str] | None,
        notes: Sequence[str],
        *,
        progress: Callable[[float, str], None],
    ) -> tuple[Card, bytes]:
        from enose.learn.training import train

        model = train(
            self._examples(run_ids),
            name=name,
            order=order,
            notes=notes,
            law=self._store.climate_law(),
            progress=progress,
        )
        return model.card, model_bytes(model)

    def calibrate(self, model_id: int, run_ids: Sequence[int]) -> tuple[Card, bytes]:
        from enose.learn.calibration import calibrate

        old = load_trained(self._store.models.file(model_id), cache=self._fitted)
        old = _under(self._store.models.get(model_id).new_names, old)
        model, _ = calibrate(old, self._examples(run_ids))
        return model.card, model_bytes(model)

    def _examples(self, run_ids: Sequence[int]) -> list[Example]:
        return list(examples(self._store, self._store.runs.these(run_ids)))


def _under(new_names: dict[str, str], model: TrainedModel) -> TrainedModel:
    return TrainedModel(renamed(model.card, new_names), model.stages)
