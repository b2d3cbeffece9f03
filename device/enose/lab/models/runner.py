"""What the lab needs of the process in which models run."""

from collections.abc import Callable, Sequence
from typing import Protocol

from enose.core.results.card import Card
from enose.core.results.explanation import Explanation
from enose.core.results.verdict import Verdict
from enose.core.signal.run import Run

LONG_CALLS = ("train", "calibrate")


class ModelRunner(Protocol):
    """Where models run. Any thread may call; every failure is an `EnoseError`."""

    def prepare(self, model_id: int) -> None:
        """Start loading a stored model that will soon be needed, without waiting."""

    def load(self, model_id: int) -> None: ...

    def inspect(self, data: bytes, trusted: bool) -> Card:
        """Load a model file to prove it, and give its card."""

    def grade(self, model_id: int, run: Run) -> Verdict: ...

    def needs_more(self, model_id: int, run: Run) -> bool: ...

    def explain(self, model_id: int, run: Run) -> Explanation: ...

    def grade_stored(self, model: int | bytes, run_ids: Sequence[int]) -> list[Verdict]:
        """By a stored model, or by one that enose has just made."""

    def learnt(self, model_id: int, run_ids: Sequence[int]) -> list[int]:
        """Those of these stored runs that a stored model was taught, wherever it was trained."""

    def train(
        self,
        name: str,
        run_ids: Sequence[int],
        order: Sequence[str] | None,
        notes: Sequence[str],
        *,
        progress: Callable[[float, str], None],
    ) -> tuple[Card, bytes]: ...

    def calibrate(self, model_id: int, run_ids: Sequence[int]) -> tuple[Card, bytes]: ...
