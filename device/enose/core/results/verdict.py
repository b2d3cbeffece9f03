"""What a model says of a run."""

from typing import Literal

import msgspec

VerdictStatus = Literal["ok", "borderline", "unknown", "no_sample", "invalid", "held", "ungraded"]
Cause = Literal["unlike", "near_limit", "conditions"]
"""Why a verdict is `unknown`. `unlike`: a sound run smells clearly unlike all that was taught.
`near_limit`: it is only just past the limit. `conditions`: the model cannot tell, as in a climate
that it was not taught."""
CLEARLY = 1.3
"""The distance beyond which a run is `unlike`."""


class Verdict(msgspec.Struct, frozen=True):
    """Only `ok` carries a grade. A `borderline` one may carry candidates, and then a score with its
    interval. `best_guess` is there whatever the status."""

    status: VerdictStatus
    grade: str | None = None
    best_guess: str | float | None = None
    confidence: float | None = None
    score: float | None = None
    interval: tuple[float, float] | None = None
    reason: str | None = None
    simulated: bool = False
    """The run or the model is simulated."""
    candidates: tuple[str, ...] = ()
    """The grades that it may be, the likeliest first: one for `ok`, several for `borderline`."""
    distance: float | None = None
    """How unlike the taught runs it is, where 1 is the limit."""
    cause: Cause | None = None
    differing: tuple[str, ...] = ()
    """Of an `unknown` run: the channels that differ most from the taught runs."""

    @property
    def matches(self) -> bool:
        """A model of one grade accepts the run. Only such a model has no rival grade to be sure
        against, and yet a distance."""
        return self.grade is not None and self.confidence is None and self.distance is not None

    def refused(self, status: VerdictStatus, reason: str, cause: Cause | None = None) -> "Verdict":
        """This verdict with its result withdrawn. A faulty or empty run has no distance either."""
        return msgspec.structs.replace(
            self,
            status=status,
            reason=reason,
            grade=None,
            score=None,
            interval=None,
            candidates=(),
            cause=cause,
            distance=None if status in ("invalid", "no_sample") else self.distance,
        )
