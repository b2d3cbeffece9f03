"""The commands that button, page, command line and MQTT all submit."""

from typing import Annotated, Literal

import msgspec
from msgspec import Meta

Output = Literal["pump", "air_valve", "sample_valve", "reference_valve"]
Valve = Literal["air_valve", "sample_valve", "reference_valve"]
VALVES: tuple[Valve, ...] = ("air_valve", "sample_valve", "reference_valve")

Part = Literal["sensor", "pump", "filter"]
Kind = Literal["measure", "teach", "blank", "reference"]
Text = Annotated[str, Meta(min_length=1, max_length=200)]
Number = Annotated[float, Meta(ge=-1e12, le=1e12)]


def _tag(name: str) -> str:
    return "".join(f"_{c.lower()}" if c.isupper() else c for c in name).lstrip("_")


Runs = Annotated[tuple[int, ...], Meta(min_length=1, max_length=100_000)]
Name = Annotated[str, Meta(min_length=1, max_length=60)]
Words = Annotated[str, Meta(max_length=60)]
Grades = Annotated[tuple[Text, ...], Meta(max_length=100)]
Typed = Annotated[str, Meta(max_length=20_000)]
"""A list as a person writes it."""
Reason = Annotated[str, Meta(max_length=1000)]

UNNAMED = "unknown"
"""The operator of a command that names none."""
AUTOMATIC = "enose"
"""The operator of what the unit does by itself, other than by its schedule."""
SCHEDULE = "schedule"
NORMAL = "normal air"
"""The grade of the air that a scheduled unit has learnt."""


class BaseCommand(
    msgspec.Struct, frozen=True, kw_only=True, forbid_unknown_fields=True, tag_field="do", tag=_tag
):
    """As JSON: `{"do": "use_model", "id": 2, "operator": "Ada"}`."""

    operator: Name | None = None

    @property
    def action(self) -> str:
        return _tag(type(self).__name__)


class _OnProduct(BaseCommand, frozen=True, kw_only=True):
    product: Name | int | None = None
    """Its name, or its number, which a rename leaves alone. By default the product in use."""


# Commands for the rig.


class Measure(_OnProduct, frozen=True):
    """Take a run. Accepted when ready, and while cleaning: it then starts once clean."""

    kind: Kind = "measure"
    sample: Text | None = None
    grade: Text | None = None
    score: Number | None = None
    panel: tuple[Number, ...] | Text | None = None
    """Five or more assessors' scores, in place of `score`."""
    new_sample: bool = False
    """A taught run with no `sample` joins the last sample of its grade, unless this is set."""
    vial: int | None = None
    """A vial of the worklist, which gives the product, the sample and any grade."""
    ask: bool = False
    """Ask first if there is no sample ID, the vial has not stood, or the result would be held."""


class Stop(BaseCommand, frozen=True):
    """End any run, switch all outputs off, and start nothing until a person measures or resumes."""


class Resume(BaseCommand, frozen=True):
    """Let the schedule and the clean-air log go on."""


class Exercise(BaseCommand, frozen=True):
    """Hold one output on for the self-test. The pump runs with the air valve open."""

    output: Output
    duration_s: Annotated[float, Meta(gt=0, le=30)] = 3


class Simulate(BaseCommand, frozen=True):
    """On a simulated unit, choose the vial and the fault. None is the default: by ID, and none."""

    vial: Text | None = None
    fault: Text | None = None


class PowerOff(BaseCommand, frozen=True):
    """Switch the outputs off and shut the computer down."""


# Products.


class AddProduct(BaseCommand, frozen=True):
    name: Name
    grades: Grades | Typed = ()
    score_name: Words = ""
    score_unit: Words = ""
    method: dict[str, object] = {}
    """The keys in which its method differs from the configuration's."""
    match_good: bool = False
    """It is only to be compared with good samples: it gets one grade, and limits that pass it."""


class EditProduct(_OnProduct, frozen=True):
    """What is left as None stays."""

    name: Name | None = None
    grades: Grades | Typed | None = None
    score_name: Words | None = None
    score_unit: Words | None = None
    method: dict[str, object] = {}
    rename_grades: Annotated[dict[Text, Text], Meta(max_length=100)] = {}
    """The new name for each old one."""
    ask: bool = False
    """Ask whether grades that `grades` replaces are being renamed."""
    same_preparation: bool | None = None
    """Whether samples are prepared as before, although the wording or standing time differs."""
    revision: int | None = None
    """The product's, as the form saw it."""
    reason: Reason | None = None


class UseProduct(_OnProduct, frozen=True):
    """Make it the product in use."""


class RetireProduct(_OnProduct, frozen=True):
    """Stop offering it, or offer it again. Its records stay."""

    retired: bool = True
    reason: Reason | None = None


class SetLimits(_OnProduct, frozen=True):
    pass_grades: Grades = ()
    min_score: Number | None = None
    max_score: Number | None = None
    take_off_untaught: bool = False
    """Also take off the scale the untaught grades that would keep a taught one from passing."""
    revision: int | None = None
    reason: Reason | None = None


# Labels and results.


class Label(_OnProduct, frozen=True):
    """Label or correct runs. What is left as None stays; the old values are kept."""

    runs: Runs
    sample: Text | None = None
    grade: Text | None = None
    score: Number | None = None
    panel: tuple[Number, ...] | Text | None = None
    """Five or more assessors' scores, as a list or as typed. Their mean becomes the score."""
    excluded: bool | None = None
    reason: Reason | None = None
    """Needed to change or remove a value, and to exclude or admit a run."""
    admitted: bool | None = None
    remove: tuple[Literal["sample", "grade", "score"], ...] = ()


class LabelSheet(_OnProduct, frozen=True):
    data: bytes
    name: str
    reason: Reason | None = None
    encoding: str | None = None
    preview: bool = False
    """Say what it would change, and change nothing."""
    digest: str | None = None
    """A preview's. The sheet is refused if it would no longer make just those changes."""


class RenameSample(_OnProduct, frozen=True):
    """Correct a sample's ID in all its runs and vials."""

    sample: Text
    to: Text
    join: bool = False
    """Another sample has that ID, and the two are one."""
    reason: Reason | None = None


class UndoLabels(BaseCommand, frozen=True):
    upload: int
    reason: Reason | None = None


class MoveRuns(BaseCommand, frozen=True):
    """Give runs to another product."""

    runs: Runs
    to: Name
    reason: Reason | None = None


class Regrade(_OnProduct, frozen=True):
    """Add the verdict of their product's active model, under today's limits, to stored runs."""

    runs: Runs
    reason: Reason | None = None
    """Needed where that changes a result."""


class IssueCertificate(_OnProduct, frozen=True):
    sample: Text


class SetLaboratory(BaseCommand, frozen=True):
    """Name the laboratory that certificates come from."""

    name: Text


# Models.


class Train(_OnProduct, frozen=True):
    """Train on the product's labelled runs in the background, and add the model."""

    activate: bool = False
    name: Name | None = None


class LearnNormal(_OnProduct, frozen=True):
    """Teach the schedule's runs as normal air for so many days, then train. 0 stops it."""

    days: Annotated[float, Meta(ge=0, le=366)] = 7


class TeachGood(_OnProduct, frozen=True):
    """Teach a refused sample as the product's one grade, and train again."""

    sample: Text
    reason: Reason | None = None


class AddModel(_OnProduct, frozen=True):
    data: bytes
    name: Name | None = None
    trusted: bool = False


class UseModel(_OnProduct, frozen=True):
    id: int
    anyway: bool = False
    """Even if it seems to be another product's."""


class PreviousModel(_OnProduct, frozen=True):
    """Go back to the model that was active before this one."""


class RenameModel(BaseCommand, frozen=True):
    id: int
    name: Name


class VerifyModel(_OnProduct, frozen=True):
    """Test the active model on known samples that this unit has measured."""


class CalibrateModel(_OnProduct, frozen=True):
    """Repair the active model with known samples, and use the result if it is verified."""

    runs: tuple[int, ...] = ()
    """By default the newest known runs that the model has not learnt."""


# Quality control and parts.


class DefineReference(BaseCommand, frozen=True):
    """Make these runs of a stable material the standard that reference checks must match."""

    name: Text
    runs: Runs
    reason: Reason | None = None
    """Needed while a check stands failed."""


class PreviousReference(BaseCommand, frozen=True):
    reason: Reason | None = None


class VoidCheck(BaseCommand, frozen=True):
    """Say that a blank or reference was run wrongly, so that it does not count."""

    run: int
    reason: Reason | None = None


class SettleRepeats(BaseCommand, frozen=True):
    """Exclude every result that is in doubt or held, and put their samples on the worklist."""

    reason: Reason | None = None
    worklist: bool = True


class Replaced(BaseCommand, frozen=True):
    """Log a new part, and restart its hours."""

    part: Part
    channel: Text | None = None
    ask: bool = False
    """Say first what a new sensor costs."""


class UndoReplaced(BaseCommand, frozen=True):
    """Say that the part which was logged last was not replaced after all."""

    reason: Reason | None = None


class DeclareBurntIn(BaseCommand, frozen=True):
    """The owner vouches that the sensors are burnt in."""


# The worklist.


class AddVials(_OnProduct, frozen=True):
    samples: Annotated[tuple[Text, ...], Meta(min_length=1, max_length=1000)]
    replicates: Annotated[int, Meta(ge=1, le=20)] = 1
    grade: Text | None = None
    """For vials to teach."""
    start_timers: bool = False
    preview: bool = False
    """Say what it would add, and add nothing."""


class AddVialSheet(_OnProduct, frozen=True):
    """A file of sample IDs, with or without a column of replicates."""

    data: bytes
    name: str
    replicates: Annotated[int, Meta(ge=1, le=20)] = 1
    start_timers: bool = False
    preview: bool = False


class StartTimers(_OnProduct, frozen=True):
    """The vials have just been closed."""

    vials: tuple[int, ...] = ()
    sample: Text | None = None
    """In place of `vials`: this sample's first vial that has no timer, or else a new one."""
    grade: Text | None = None


class RemoveVials(BaseCommand, frozen=True):
    vials: Runs


class RestoreVials(BaseCommand, frozen=True):
    """Put removed vials back in their places, with their timers."""

    vials: Runs


JsonCommand = (
    Measure
    | Stop
    | Resume
    | Exercise
    | Simulate
    | PowerOff
    | AddProduct
    | EditProduct
    | UseProduct
    | RetireProduct
    | SetLimits
    | Label
    | LabelSheet
    | RenameSample
    | UndoLabels
    | MoveRuns
    | Regrade
    | IssueCertificate
    | SetLaboratory
    | Train
    | TeachGood
    | LearnNormal
    | UseModel
    | PreviousModel
    | RenameModel
    | VerifyModel
    | CalibrateModel
    | DefineReference
    | PreviousReference
    | VoidCheck
    | SettleRepeats
    | Replaced
    | UndoReplaced
    | DeclareBurntIn
    | AddVials
    | AddVialSheet
    | StartTimers
    | RemoveVials
    | RestoreVials
)
"""Not `AddModel`: whoever may trust a joblib must be able to write the unit's files."""

Command = JsonCommand | AddModel

ONE_AT_A_TIME = (Regrade, UseModel, PreviousModel, VerifyModel, CalibrateModel, EditProduct)
"""A model's answers are stored a while after it gave them. No grade may be renamed meanwhile."""


class Reply(msgspec.Struct, frozen=True):
    """The answer to an accepted command. A refusal is an `EnoseError`."""

    message: str
    ticket: int | None = None
    """For `Measure`: the `Result` will carry the same number."""
    id: int | None = None
    """The number of the model, certificate or label upload that it made."""
    untaught: tuple[str, ...] = ()
    """For limits: the grades that `take_off_untaught` would take off the scale."""
    changes: tuple[str, ...] = ()
    """For a label sheet: each change, row by row."""
    needs_reason: bool = False
    """For a sheet's preview: it cannot be applied without one."""
    digest: str | None = None
