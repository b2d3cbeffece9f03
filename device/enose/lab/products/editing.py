"""Products: adding, editing, switching and retiring them, and spelling their grades and samples."""

from collections.abc import Iterable, Mapping

import msgspec
from msgspec.structs import asdict, replace

from enose.core.errors import EnoseError, Question
from enose.core.results.product import Limits, Product
from enose.core.results.records import AuditEntry, StoredRun
from enose.core.spelling import grade_key, grade_list, known_grade, label_of, tidy
from enose.core.unit.commands import (
    AUTOMATIC,
    AddProduct,
    EditProduct,
    Grades,
    Reply,
    RetireProduct,
    UseProduct,
)
from enose.core.unit.comparable import declared, preparation_difference, preparation_key
from enose.core.unit.config import Config
from enose.core.unit.method import Method
from enose.lab.changes import Done, done, required_reason
from enose.lab.products.renaming import ask_if_renamed, rename
from enose.store.store import Store
from enose.wording.limits import limits_text
from enose.wording.lists import counted, listed
from enose.wording.values import invalid_value

MAX_PRODUCTS = 500
GOOD = "good"
UNIT_KEYS = ("warm_up_s", "air_log_every_s")
"""Keys of a method that concern the unit between runs, so only the configuration's count."""
_METHOD_KEYS = [key for key in Method.__struct_fields__ if key not in ("same_as", "differs_from")]
_KEY_WORDS = {
    "score_name": "the score's name",
    "score_unit": "the score's unit",
    "method_preparation": "the preparation",
    "method_standing_s": "the standing time",
    "method_sample_s": "the sampling time",
    "method_flow_l_min": "the flow",
}


def grades_of(store: Store, product: Product) -> tuple[str, ...]:
    """Those that it was given, then any others that were taught or that its model gives."""
    modelled = model.card.grades if (model := store.models.active(product)) else ()
    return _distinct([*product.grades, *store.runs.taught_grades(product.id), *modelled])


def spelled_sample(store: Store, product_id: int | None, text: str | None) -> str | None:
    """As the product's runs already spell it."""
    if (sample := label_of(text)) and product_id:
        return next((r.labels.sample for r in store.runs.of_sample(product_id, sample, 1)), sample)
    return sample


class GradeSpelling:
    """Spells grades as one product does, and remembers those that are new to it."""

    def __init__(self, store: Store, product: Product) -> None:
        self._product, self._known = product, grades_of(store, product)
        self._new: list[str] = []

    def __call__(self, text: str | None) -> str | None:
        if (grade := label_of(text)) is None:
            return None
        if not (known := known_grade(grade, [*self._known, *self._new])):
            self._new.append(grade)
        return known or grade

    def announcement(self) -> str:
        if not self._new:
            return ""
        new = "is a new grade" if len(self._new) == 1 else "are new grades"
        others = f" Its other grades are {listed(self._known)}." if self._known else ""
        return f"Note: {listed(self._new)} {new} of {self._product.name}.{others}"


def in_service(product: Product) -> Product:
    if product.retired:
        raise EnoseError(f"The product {product.name} is retired.", "Bring it back first.")
    return product


def runs_of(
    store: Store, run_ids: Iterable[int], product_name: str | int | None
) -> list[StoredRun]:
    """Run numbers are the unit's, so any product's will do unless one is named."""
    runs = [store.runs.get(run_id) for run_id in dict.fromkeys(run_ids)]
    product = store.products.named(product_name)
    for run in runs if product_name else ():
        if run.labels.product_id not in (None, product.id):
            raise EnoseError(
                f"Run {run.id} is of {run.product}, not {product.name}.", "Check its number."
            )
    return runs


def require_fresh(product: Product, revision: int | None) -> None:
    if revision not in (None, product.revision):
        raise EnoseError(
            f"Someone changed {product.name} after this form was opened. Nothing was saved.",
            "Look at the present values, and make your change again.",
        )


class ProductDetails(Product, frozen=True, kw_only=True):
    """A product as it is listed. Its `method` is the one in force."""

    in_use: bool
    known_grades: tuple[str, ...]
    limits_text: str
    active_model: int | None
    matches_only: bool
    """The active model has one grade, and so only says how like the good samples one is."""
    preparation_differs: str | None
    """From that which the active model was taught with, and how."""


def describe_products(store: Store, config: Config) -> list[ProductDetails]:
    in_use = store.products.named(None).id

    def details(product: Product) -> ProductDetails:
        card = model.card if (model := store.models.active(product)) else None
        method, taught = product.method or config.method, card.method if card else None
        return ProductDetails(
            **asdict(replace(product, method=method)),
            in_use=product.id == in_use,
            known_grades=grades_of(store, product),
            limits_text=limits_text(product.limits, product.score_name),
            active_model=product.model_id,
            matches_only=bool(card and len(card.grades) == 1),
            preparation_differs=preparation_difference(taught, method) if taught else None,
        )

    return [*map(details, store.products.all())]


class Products:
    def __init__(self, config: Config, store: Store) -> None:
        self._config, self._store, self._table = config, store, store.products

    def first(self) -> Product:
        """The product that the configuration describes."""
        name, grades = tidy(self._config.method.name), _distinct(self._config.unit.grades)
        return Product(id=1, name=name, grades=grades, follows_config=True)

    def method(self, product: Product) -> Method:
        return product.method or self._config.method

    def follow_config(self) -> None:
        stored, wanted = self._table.get(1), self.first()
        taken = self._table.find(wanted.name)
        name = stored.name if taken and taken.id != stored.id else wanted.name
        if stored.follows_config and (stored.name, stored.grades) != (name, wanted.grades):
            old = {"name": stored.name, "grades": stored.grades}
            new = {"name": name, "grades": wanted.grades}
            text = f"The first product is {name}, as configured."
            entry = AuditEntry(text=text, operator=AUTOMATIC, action="edit_product", product=name)
            with self._store.database.writing():
                self._table.change(1, **new)
                if self._store.revision():  # a new unit has nothing that this could change
                    self._store.audit.add(replace(entry, old=old, new=new))

    def add(self, command: AddProduct) -> Done:
        if len(self._table.all()) >= MAX_PRODUCTS:
            raise EnoseError(f"A unit has at most {MAX_PRODUCTS} products.", "Edit a retired one.")
        name = self._free_name(command.name)
        # The configured preparation describes another material.
        start = replace(self._config.method, name=name, preparation="")
        grades = _checked_grades(command.grades) or (GOOD,) * command.match_good
        if command.match_good and len(grades) > 1:
            raise EnoseError(
                "A product that is matched with good samples has one grade.",
                "Leave the grades out.",
            )
        product = Product(
            id=0,
            name=name,
            grades=grades,
            score_name=tidy(command.score_name),
            score_unit=tidy(command.score_unit),
            method=self._changed(start, command.method),
            limits=Limits(grades) if command.match_good else Limits(),
        )
        number, new = self._table.add(product), _editable(product)
        if command.match_good:
            said = f"Added {name}. A sample passes if it matches those taught as {grades[0]}."
            return done(said, name, new=new | asdict(product.limits), number=number)
        graded = f", with {_scale(grades)}" if grades else ""
        return done(f"Added the product {name}{graded}.", name, new=new, number=number)

    def edit(self, command: EditProduct) -> Done:
        old = self._table.named(command.product)
        require_fresh(old, command.revision)
        given: dict[str, object] = {
            name: tidy(text)
            for name in ("score_name", "score_unit")
            if (text := getattr(command, name)) is not None
        }
        if command.name is not None:
            given["name"] = self._free_name(command.name, old)
        if command.grades is not None:
            given["grades"] = scale = _checked_grades(command.grades)
            if command.ask and not command.rename_grades:
                ask_if_renamed(self._store, old, scale)
        method = self._prepared(old, self._changed(self.method(old), command.method), command)
        if method != self.method(old):
            given["method"] = method
        said = [rename(self._store, old, command.rename_grades)] if command.rename_grades else []
        now = self._table.get(old.id)
        changes = {key: x for key, x in given.items() if x != getattr(now, key)}
        if not (changes or said):
            return Done(Reply(f"Nothing of {old.name} has changed."))
        for key in {"score_name", "score_unit"} & set(changes):
            if getattr(old, key) and (old.model_id or self._store.runs.labelled(old.id)):
                what = f"No stored score is converted, so changing the {key.replace('_', ' ')}"
                required_reason(command, what)
        follows = now.follows_config and not {"name", "grades"} & set(changes)
        self._table.change(old.id, **changes, follows_config=follows, revision=old.revision + 1)
        new = self._table.get(old.id)
        before, after = (_editable(replace(p, method=self.method(p))) for p in (old, new))
        differing = [key for key in after if before[key] != after[key]]
        if named := [key for key in differing if key != "grades" or key in changes]:
            said.append(f"Changed {new.name}: {listed(map(_in_words, named))}.")
        if "grades" in changes:
            said.append(f"It has {_scale(new.grades)}.")
            if kept := grades_of(self._store, new)[len(new.grades) :]:
                said.append(f"Its labels or its model also have {listed(kept)}.")
        if "method" in changes and command.same_preparation is not None:
            how = "as before" if command.same_preparation else "in a new way"
            said.append(f"Samples are prepared {how}.")
        return done(
            " ".join(said),
            new.name,
            old={key: before[key] for key in differing},
            new={key: after[key] for key in differing},
        )

    def _prepared(self, product: Product, method: Method, command: EditProduct) -> Method:
        """With the owner's word on whether samples are still prepared as they were."""
        before, same = self.method(product), command.same_preparation
        if preparation_key(method) == preparation_key(before):
            # As after an edit of the configuration, or a wrong answer.
            taught = model.card.method if (model := self._store.models.active(product)) else None
            return declared(method, taught, same=same) if taught and same is not None else method
        if same is None and (product.model_id or self._table.has_runs(product.id)):
            raise Question(
                f"Are samples of {product.name} now prepared in a new way, or has only the "
                "description changed? A new way needs new teaching runs and a new model.",
                "Nothing was changed. Add `--same-preparation` or `--new-preparation`.",
                {
                    "Only the description": {"same_preparation": True},
                    "A new way": {"same_preparation": False},
                },
            )
        return method if same is None else declared(method, before, same=same)

    def use(self, command: UseProduct) -> Done:
        old, new = self._table.named(None), in_service(self._table.named(command.product))
        self._table.use(new.id)
        return done(f"The product in use is {new.name}.", new.name, old=old.name, new=new.name)

    def retire(self, command: RetireProduct) -> Done:
        product = self._table.named(command.product)
        if command.retired and product.id == self._table.named(None).id:
            raise EnoseError(f"{product.name} is in use.", "Switch to another product first.")
        if command.retired and any(v.product == product.name for v in self._store.worklist.all()):
            raise EnoseError(f"The worklist has samples of {product.name}.", "Remove them first.")
        self._table.change(product.id, retired=command.retired)
        said = "retired. Its records stay" if command.retired else "offered again"
        message = f"The product {product.name} is {said}."
        return done(message, product.name, old=product.retired, new=command.retired)

    def _changed(self, method: Method, changes: Mapping[str, object]) -> Method:
        for key, value in changes.items():
            if key not in _METHOD_KEYS:
                keys = listed(name for name in _METHOD_KEYS if name not in UNIT_KEYS)
                raise EnoseError(f"A method has no key {key}.", f"Its keys are {keys}.")
            try:
                changed = msgspec.convert(asdict(method) | {key: value}, Method, strict=False)
            except msgspec.ValidationError as error:
                raise EnoseError(invalid_value(error), "Correct it.") from None
            if key in UNIT_KEYS and changed != method:
                raise EnoseError(f"{key} belongs to the unit.", "Change it in the configuration.")
            method = changed
        self._config.check_method(method)
        return method

    def _free_name(self, text: str, own: Product | None = None) -> str:
        if not (name := label_of(text)):
            raise EnoseError(f"A product cannot be called {tidy(text)!r}.", "Give it a name.")
        if (taken := self._table.find(name)) and not (own and own.id == taken.id):
            retired = " (retired)" * taken.retired
            raise EnoseError(f"There is a product {taken.name}{retired}.", "Choose another name.")
        return name


def _distinct(grades: Iterable[str]) -> tuple[str, ...]:
    first: dict[str, str] = {}
    for grade in filter(None, map(label_of, grades)):
        first.setdefault(grade_key(grade), grade)
    return tuple(first.values())


def _checked_grades(given: tuple[str, ...] | str) -> tuple[str, ...]:
    try:
        grades: Grades = (
            msgspec.convert(grade_list(given), Grades) if isinstance(given, str) else given
        )
    except msgspec.ValidationError:
        raise EnoseError(
            "There are over 100 grades, or one has over 200 characters.", "Shorten the list."
        ) from None
    for place, grade in enumerate(grades):
        if label_of(grade) is None:
            raise EnoseError(f"{tidy(grade)!r} means that there is no grade.", "Use another word.")
        if same := known_grade(grade, grades[:place]):
            raise EnoseError(f"{tidy(same)} and {tidy(grade)} are one grade.", "List it once.")
    return _distinct(grades)


def _editable(product: Product) -> dict[str, object]:
    own = {key: getattr(product, key) for key in ("name", "grades", "score_name", "score_unit")}
    return own | {f"method_{key}": getattr(product.method, key) for key in _METHOD_KEYS}


def _scale(grades: tuple[str, ...]) -> str:
    """Counted and quoted, so that one grade cannot look like several."""
    named = listed(f"“{grade}”" for grade in grades)
    return f"{counted(len(grades), 'grade')}: {named}" if grades else "no grades"


def _in_words(key: str) -> str:
    return _KEY_WORDS.get(key) or (f"the method's {key[7:]}" if key.startswith("method_") else key)
