"""The vials that wait to be measured, with their headspace timers."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from functools import partial

from enose.core.errors import EnoseError
from enose.core.results.product import Product
from enose.core.results.records import AuditEntry
from enose.core.spelling import label_of, name_key, tidy
from enose.core.unit.commands import (
    AddVials,
    AddVialSheet,
    Label,
    RemoveVials,
    Reply,
    RestoreVials,
    SettleRepeats,
    StartTimers,
)
from enose.core.unit.status import Vial
from enose.formats.samplelist import MAX_VIALS, ListedSample, SampleList, read_sample_list
from enose.lab import host
from enose.lab.changes import Done, Step, done, reason_of
from enose.lab.products.editing import GradeSpelling, Products, in_service, spelled_sample
from enose.lab.quality.state import runs_to_repeat
from enose.lab.teaching.labelling import LabelChanges
from enose.store.store import Store
from enose.wording.lists import counted, listed
from enose.wording.state import vial_name


class Worklist:
    def __init__(self, store: Store, products: Products, vessel: str) -> None:
        """`vessel` is what the unit's user calls a vial."""
        self._store, self._products, self._vessel = store, products, vessel

    def add(self, command: AddVials) -> Done:
        wanted = SampleList([ListedSample(sample) for sample in command.samples], [])
        return self._add(command, wanted, command.grade)

    def add_sheet(self, command: AddVialSheet) -> Step:
        return partial(self._add, command, read_sample_list(command.data, command.name), None)

    def _add(self, command: AddVials | AddVialSheet, wanted: SampleList, grade: str | None) -> Done:
        """A sample is listed once, so that giving a list again does no harm."""
        new, waiting = self._new_and_waiting(command, wanted.samples)
        self._require_room(sum(counts.total() for counts in new.values()))
        notes = [*wanted.notes]
        if waiting:
            notes.append(f"On the list already: {listed(dict.fromkeys(_names(waiting)))}.")
        given = dict.fromkeys(tidy(one.sample) for one in wanted.samples)
        if missing := [text for text in given if text and not label_of(text)]:
            notes.insert(0, f"Left out, as meaning no ID: {listed(missing)}.")
        if not new and not waiting:
            raise EnoseError("No sample ID was given.", "Give one on each line.")
        if command.preview:
            said = [f"This adds {self._amount(*each)}." for each in new.items()]
            each = [pair for counts in new.values() for pair in counts.items()]
            rows = [f"{sample}: {counted(count, self._vessel)}" for sample, count in each]
            message = " ".join([*(said or ["This adds nothing."]), *notes])
            return Done(Reply(message, changes=tuple(rows)))
        said, entries = [], list[AuditEntry]()
        for product, counts in new.items():
            spelling = GradeSpelling(self._store, product)
            self._append(product, counts, spelling(grade), started=command.start_timers)
            text = f"Added {self._amount(product, counts)} to the worklist: {listed(counts)}."
            said += [text, spelling.announcement()]
            entries += done(text, product.name, new=dict(counts)).entries
        if command.start_timers and (untimed := [v for v in waiting if v.ready_at is None]):
            started = self._start(untimed)
            notes.append(started.reply.message)
            entries += started.entries
        return Done(Reply(" ".join(filter(None, [*said, *notes]))), entries)

    def _new_and_waiting(
        self, command: AddVials | AddVialSheet, wanted: Sequence[ListedSample]
    ) -> tuple[dict[Product, Counter[str]], list[Vial]]:
        """How many vials each new sample gets, and the vials of those that are listed already."""
        store, vials = self._store, self._store.worklist.all()
        names = {(vial.product, name_key(vial.sample)): vial.sample for vial in vials}
        on_list, again = set(names), set()
        new: dict[Product, Counter[str]] = defaultdict(Counter)
        for one in wanted:
            product = in_service(store.products.named(one.product or command.product))
            if (key := (product.name, name_key(one.sample))) in on_list:
                again.add(key)
            elif sample := spelled_sample(store, product.id, label_of(one.sample)):
                new[product][names.setdefault(key, sample)] += one.replicates or command.replicates
        return new, [vial for vial in vials if (vial.product, name_key(vial.sample)) in again]

    def _require_room(self, count: int) -> None:
        if len(self._store.worklist.all()) + count > MAX_VIALS:
            raise EnoseError(f"The worklist holds at most {MAX_VIALS:,} runs.", "Add fewer.")

    def _append(
        self,
        product: Product,
        counts: Counter[str],
        grade: str | None = None,
        *,
        started: bool = False,
    ) -> None:
        """Further vials of a listed sample are numbered on from its others."""
        table = self._store.worklist
        self._require_room(counts.total())
        table.remove([vial.id for vial in table.all(removed=True)])
        own = [vial for vial in table.all() if vial.product == product.name]
        ready_at = self._ready_at(product) if started else None
        shared = {"product_id": product.id, "grade": grade, "ready_at": ready_at}
        for sample, count in counts.items():
            others = [vial for vial in own if vial.sample == sample]
            total = max((vial.replicates for vial in others), default=0) + count
            for vial in others:
                table.change(vial.id, replicates=total)
            for replicate in range(total - count + 1, total + 1):
                table.add(**shared, sample=sample, replicate=replicate, replicates=total)

    def start_timers(self, command: StartTimers) -> Done:
        if command.sample is None:
            return self._start(self._chosen(command.vials))
        store = self._store
        product = in_service(store.products.named(command.product))
        if not (sample := spelled_sample(store, product.id, label_of(command.sample))):
            raise EnoseError(f"{command.sample!r} means that there is no ID.", "Give a real one.")
        spelling = GradeSpelling(store, product)
        grade = spelling(command.grade)
        vials = [vial for vial in store.worklist.all() if vial.is_of(product.name, sample)]
        if vial := next((vial for vial in vials if vial.ready_at is None), None):
            store.worklist.change(vial.id, grade=grade or vial.grade)
            reply, entries = self._start([vial])
        else:
            self._append(
                product, Counter([vials[0].sample if vials else sample]), grade, started=True
            )
            which = f"{'another' if vials else 'a'} {self._vessel}"
            text = f"Added {which} of {sample} to the worklist, and started its timer."
            reply, entries = done(text, product.name, new={sample: 1})
        return Done(Reply(f"{reply.message} {spelling.announcement()}".strip()), entries)

    def _start(self, vials: Sequence[Vial]) -> Done:
        for vial in vials:
            product = self._store.products.named(vial.product)
            self._store.worklist.change(vial.id, ready_at=self._ready_at(product))
        return done(f"Started the timer of {self._named(vials)}.", new=_names(vials))

    def remove(self, command: RemoveVials) -> Done:
        vials = self._chosen(command.vials)
        for vial in vials:
            self._store.worklist.change(vial.id, removed=True)
        return done(f"Removed {self._named(vials)} from the worklist.", old=_names(vials))

    def restore(self, command: RestoreVials) -> Done:
        removed, wanted = self._store.worklist.all(removed=True), set(command.vials)
        if not (vials := [vial for vial in removed if vial.id in wanted]):
            raise EnoseError(
                "That sample cannot be put back: it is on the list, or others were added since.",
                "Look at the list, and add the sample again if it is missing.",
            )
        for vial in vials:
            self._store.worklist.change(vial.id, removed=False)
        return done(f"Put {self._named(vials)} back on the worklist.", new=_names(vials))

    def settle_repeats(self, command: SettleRepeats) -> Done:
        store = self._store
        if not (runs := store.runs.these(runs_to_repeat(store))):
            raise EnoseError("No result is in doubt or held.", "There is nothing to repeat.")
        reason = reason_of(command) or "The result was in doubt or held."
        changes = LabelChanges(store, command)
        for run in runs:
            changes.add(run, Label((run.id,), excluded=True, reason=reason))
        vials = 0
        for product in store.products.all() if command.worklist else ():
            own = [run.labels.sample for run in runs if run.labels.product_id == product.id]
            if not product.retired and (counts := Counter(filter(None, own))):
                self._append(product, counts)
                vials += counts.total()
        queued = f" Put {counted(vials, self._vessel)} on the worklist." * bool(vials)
        samples = {(run.labels.product_id or 0, run.labels.sample or "") for run in runs}
        issued = sorted(n for key in samples for n in store.certificates.numbers(*key)[-1:])
        recall = f" Withdraw certificate {listed(issued)}." * bool(issued)
        reply, entries = changes.save(f"Excluded {counted(len(runs), 'result')}.{queued}{recall}")
        return Done(Reply(reply.message), [*entries, *done(reply.message).entries])

    def _ready_at(self, product: Product) -> float:
        return host.wall_time().timestamp() + self._products.method(product).standing_s

    def _chosen(self, vial_ids: Sequence[int]) -> list[Vial]:
        wanted = set(vial_ids)
        if not (vials := [vial for vial in self._store.worklist.all() if vial.id in wanted]):
            raise gone()
        return vials

    def _named(self, vials: Sequence[Vial]) -> str:
        return vial_name(vials[0]) if len(vials) == 1 else counted(len(vials), self._vessel)

    def _amount(self, product: Product, counts: Counter[str]) -> str:
        return f"{counted(counts.total(), self._vessel)} of {product.name}"


def gone() -> EnoseError:
    return EnoseError("That sample is no longer on the worklist.", "Look at the list again.")


def _names(vials: Sequence[Vial]) -> list[str]:
    return [vial.sample for vial in vials]
