"""A product's models: adding, naming and choosing them."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import partial
from typing import Literal

from enose.core.errors import EnoseError, Question
from enose.core.results.card import Card, Stage
from enose.core.results.product import Product
from enose.core.results.records import AuditEntry, ModelTest, StoredModel
from enose.core.results.renaming import renamed
from enose.core.spelling import known_grade, tidy
from enose.core.unit.commands import (
    AddModel,
    PreviousModel,
    RenameModel,
    Reply,
    UseModel,
    VerifyModel,
)
from enose.core.unit.config import Config
from enose.core.unit.status import ModelStatus, Problem
from enose.lab.changes import Done, Step, done
from enose.lab.models.runner import ModelRunner
from enose.lab.models.standing import Standings
from enose.lab.models.testing import Tester, vouch
from enose.lab.products.editing import Products
from enose.lab.products.limits import limits_problem
from enose.sim.starters import starter_model
from enose.store.store import Store
from enose.wording.lists import listed


class Models:
    def __init__(
        self,
        config: Config,
        channels: Sequence[str],
        store: Store,
        products: Products,
        grader: ModelRunner,
        first_step: Callable[[], str],
    ) -> None:
        self._config, self._store, self.grader = config, store, grader
        self.standing = Standings(config, channels, store, products, first_step)
        self.tester = Tester(store, self.standing, grader)

    def require_active(self, product_name: str | int | None) -> tuple[Product, StoredModel]:
        product = self._store.products.named(product_name)
        if not (model := self._store.models.active(product)):
            raise EnoseError(f"No model is active for {product.name}.", "Activate one first.")
        return product, model

    def status_of(self, product: Product) -> tuple[ModelStatus | None, dict[str, Problem | None]]:
        """The model that grades a product, unless it is unsuited, and its problems by code."""
        problems: dict[str, Problem | None] = dict.fromkeys(
            ("model_choice", "model_unverified", "limits")
        )
        if not (model := self._store.models.active(product)):
            return None, problems
        card, standing = model.card, self.standing.of(model)
        told = standing.text, standing.next_step
        if standing.code == "unsuited":
            return None, problems | {"model_choice": Problem("Model unsuited", *told)}
        if not standing.usable:
            title = "Model too weak" if standing.code == "weak" else "Verify model"
            problems["model_unverified"] = Problem(title, *told)
        elif standing.code == "score_untested":
            severity: Literal["warning", "fault"] = "fault" if product.limits.bounds else "warning"
            problems["model_unverified"] = Problem("Verify score", *told, severity)
        problems["limits"] = limits_problem(self._store, product, card)
        stages = card.stages or ((Stage(card.window_s),) if card.window_s else ())
        shown = model.id, model.name, card.grades, card.window_s, card.simulated, stages
        return ModelStatus(*shown, model.hash, standing.usable, standing), problems

    def verify(self, command: VerifyModel) -> Step:
        _, model = self.require_active(command.product)
        return partial(self.report, self.tester.test(model, self.tester.present_sensors()))

    def report(self, test: ModelTest) -> Done:
        entry = self.tester.record(test)
        standing = self.standing.of(self._store.models.get(test.model_id))
        then = "" if standing.level == "ready" else f" {standing.next_step}"
        return Done(Reply(entry.text + then), [entry])

    def add(self, command: AddModel) -> Step:
        card = self.grader.inspect(command.data, command.trusted)

        def step() -> Done:
            product = self._store.products.named(command.product)
            twins = self._store.models.with_file(command.data)
            origin = f"The same file as model {twins[0].id}." if twins else "Added from a file."
            own = [twin for twin in twins if twin.product_id == product.id and twin.file_grades]
            more = {"trusted": command.trusted, "file_grades": card.grades if own else None}
            named = renamed(card, own[-1].new_names) if own else card
            model = self.keep(product, command.name, named, command.data, origin, **more)
            if self._is_own_starter(command.data):
                vouch(self._store, model.id, -1, "It is the simulator's starter model.")
            return self.added(model, product)

        return step

    def keep(
        self,
        product: Product,
        name: str | None,
        card: Card,
        data: bytes,
        origin: str,
        **more: object,
    ) -> StoredModel:
        self.standing.require_suited(card, product)
        name = tidy(name or "") or tidy(card.name)
        return self._store.models.add(product.id, name, card, data, origin=origin, **more)

    def added(self, model: StoredModel, product: Product) -> Done:
        new = {"model": model.id, "name": model.name, "hash": model.hash, "trusted": model.trusted}
        return done(f"Added model {model.id}.", product.name, new=new, number=model.id)

    def rename(self, command: RenameModel) -> Done:
        model, name = self._store.models.get(command.id), tidy(command.name)
        if not name:
            raise EnoseError("The name is empty.", "Give the model a name.")
        self._store.models.rename(model.id, name)
        product = self._store.products.get(model.product_id)
        return done(f"Model {model.id} is called {name}.", product.name, old=model.name, new=name)

    def use(self, command: UseModel | PreviousModel) -> Step:
        store = self._store
        product = store.products.named(command.product)
        if isinstance(command, UseModel):
            model = store.models.get(command.id)
            kept = product.model_history[: -1 if product.model_id == model.id else None]
        elif len(product.model_history) < 2:
            raise EnoseError(
                "No other model was active before this one.", "Choose one from the list."
            )
        else:
            model, kept = store.models.get(product.model_history[-2]), product.model_history[:-2]
        if model.product_id != product.id:
            owner = store.products.get(model.product_id).name
            raise EnoseError(
                f"Model {model.id} grades {owner}, not {product.name}.", f"Switch to {owner} first."
            )
        self.standing.require_suited(model.card, product)
        if isinstance(command, UseModel) and not command.anyway and (why := self._foreign(model)):
            raise Question(
                f"Model {model.id} may not be a model of {product.name}. {why}",
                "Nothing was changed. If it is, add `--anyway`.",
                {f"Use it for {product.name}": {"anyway": True}},
            )
        self.grader.load(model.id)
        sensors, test = self.tester.present_sensors(), None
        if self.tester.is_due(model, sensors, any_day=True):
            # It may turn out to have learnt some of the runs. Its standing then asks for more.
            with suppress(EnoseError):
                test = self.tester.test(model, sensors)

        def step() -> Done:
            if store.products.get(product.id).model_history != product.model_history:
                raise EnoseError("Someone else has just changed the model.", "Look, and try again.")
            entries = [self.tester.record(test)] if test else []
            reply, activated = self.activate(model, product, kept)
            return Done(reply, [*entries, *activated])

        return step

    def activate(self, model: StoredModel, product: Product, kept: Sequence[int]) -> Done:
        self._store.products.change(product.id, model_history=[*kept, model.id])
        active = f"Model {model.id} ({model.name}) is active for {product.name}."
        standing = self.standing.of(self._store.models.get(model.id))
        said = [active, standing.text, standing.next_step if standing.level != "ready" else ""]
        if problem := limits_problem(self._store, product, model.card):
            said += [problem.cause, problem.remedy]
        entry = AuditEntry(text=active, product=product.name, old=product.model_id, new=model.id)
        return Done(Reply(" ".join(filter(None, said)), id=model.id), [entry])

    def _foreign(self, model: StoredModel) -> str | None:
        """Why a file seems to have been taught another material."""
        store, product = self._store, self._store.products.get(model.product_id)
        if model.learnt or model.id in product.model_history:
            return None
        first = next(one for one in store.models.all() if one.hash == model.hash)
        if first.product_id != product.id:
            return f"Its file is model {first.id} of {store.products.get(first.product_id).name}."
        taught = store.runs.taught_grades(product.id)
        if not taught and (product.follows_config or not product.grades):
            return None  # nobody has said yet which grades it has
        if new := [g for g in model.card.grades if not known_grade(g, [*product.grades, *taught])]:
            return f"It gives grade {listed(new)}, which {product.name} does not have."
        return None

    def _is_own_starter(self, data: bytes) -> bool:
        config = self._config
        return config.simulated and data == starter_model(config.simulator.profile)
