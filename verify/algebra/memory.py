"""What one model's integrals share. They differ in a factor or two, so most of what is found of one serves the next."""

from collections.abc import Hashable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any

from flint import ctx

_MOST_TABLES, _MOST_ENTRIES = 2000, 20_000
_kept: ContextVar[dict[Hashable, dict[Any, Any]] | None] = ContextVar("tables", default=None)


class SharedWork:
    def __init__(self) -> None:
        self._tables: dict[Hashable, dict[Any, Any]] = {}

    @contextmanager
    def kept(self) -> Iterator[None]:
        """Let the integrals computed within share their work, with one another and with later ones."""
        token = _kept.set(self._tables)
        try:
            yield
        finally:
            _kept.reset(token)


def table(*purpose: Hashable, most: int = _MOST_ENTRIES) -> dict[Any, Any]:
    """The one for this purpose at the working precision. It is new if no work is being kept, or if it was full."""
    if (tables := _kept.get()) is None:
        return {}
    if len(tables) > _MOST_TABLES:
        tables.clear()
    if (key := (*purpose, ctx.prec)) not in tables or len(tables[key]) > most:
        tables[key] = {}
    return tables[key]
