"""Reading a request's query, and answering in JSON."""

from datetime import date
from typing import Any

import msgspec
from flask import Response, request
from werkzeug.exceptions import BadRequest

from enose.core.results.product import Product
from enose.lab.records.searching import RunFilter
from enose.store.audit import AuditFilter
from enose.store.samples import SampleFilter
from enose.store.store import Store
from enose.wording.decision import CONCLUSIONS

HIGHEST = 2**62


def as_json(document: object, code: int = 200) -> Response:
    return Response(msgspec.json.encode(document), code, mimetype="application/json")


def number(name: str, default: int, highest: int = HIGHEST) -> int:
    """A positive whole number."""
    given = text(name) or str(default)
    if not given.isdecimal() or len(given) > 100:
        raise BadRequest(f"`{name}` must be a whole number.")
    return max(1, min(int(given), highest))


def text(name: str) -> str:
    return request.args.get(name, "")


def flag(name: str) -> bool:
    return text(name) not in ("", "0", "false")


def day(name: str) -> str:
    try:
        return text(name) and date.fromisoformat(text(name)).isoformat()
    except ValueError:
        raise BadRequest(f"`{name}` must be a date, such as 2026-05-01.") from None


def product(store: Store) -> Product:
    return store.products.named(product_asked())


def product_asked() -> str | int | None:
    """Its name or its number. None for the product in use."""
    return text("product") or (number("product_id", 1) if text("product_id") else None)


def _shared_filter(store: Store, search: str = "search") -> dict[str, Any]:
    return {
        "product_id": None if flag("all_products") else product(store).id,
        "search": text(search).strip(),
        "since": day("since"),
        "until": day("until"),
        "operator": text("operator"),
    }


def run_filter(store: Store, search: str = "search") -> RunFilter:
    last = min(number("last", HIGHEST), number("before", HIGHEST) - 1)
    return RunFilter(**_shared_filter(store, search), first=number("first", 1), last=last)


def sample_filter(store: Store) -> SampleFilter:
    if (conclusion := text("conclusion")) and conclusion not in CONCLUSIONS:
        raise BadRequest(f"`conclusion` must be one of {', '.join(CONCLUSIONS)}.")
    return SampleFilter(**_shared_filter(store), conclusion=conclusion)


def audit_filter(store: Store) -> AuditFilter:
    """Of the whole unit, unless a product is named."""
    fields = _shared_filter(store)
    fields["product_id"] = product_asked() and product(store).id
    return AuditFilter(**fields, changes_only=flag("changes_only"))
