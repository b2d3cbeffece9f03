"""What a list of runs, samples or audit entries can be narrowed by."""

import msgspec


class Filter(msgspec.Struct, frozen=True, kw_only=True):
    product_id: int | None = None
    search: str = ""
    since: str = ""
    until: str = ""
    """Days in the unit's own time, as 2026-05-01. Both ends count."""
    operator: str = ""
