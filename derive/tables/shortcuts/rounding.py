"""Choosing a shortcut for a question, and rounding what it encloses."""

from collections.abc import Mapping
from functools import lru_cache
from typing import TypeAlias

from flint import ctx

from derive.engine.enclosing import enclosed, reporting, rounded
from derive.errors import DeriveError
from derive.language.model import Model
from derive.tables.shortcuts.one_effect import OneEffect
from derive.tables.shortcuts.one_family import OneFamily
from derive.terms.core import Question, walk
from verify.algebra.expr import Expr
from verify.attempts import settle
from verify.errors import Undecided

_Shortcut: TypeAlias = OneFamily | OneEffect


@lru_cache(maxsize=256)
def _choose(model: Model, position: int) -> type[_Shortcut] | None:
    questions = [term for term in walk(model.asks[position].term) if isinstance(term, Question)]
    return next((kind for kind in (OneFamily, OneEffect) if kind.fits(model, questions)), None)


class Shortcuts:
    """One row. Its questions share their work."""

    def __init__(self, model: Model, values: Mapping[str, Expr], seconds: float) -> None:
        self.model, self.values, self.seconds = model, values, seconds
        self._made: dict[tuple[type, int], _Shortcut] = {}

    def digits(self, position: int, digits: int) -> str | None:
        """The proven digits of the question at this position, or None if no shortcut settles them."""
        if not (kind := _choose(self.model, position)):
            return None

        def attempt(_: bool) -> str:
            if (key := (kind, ctx.prec)) not in self._made:
                self._made[key] = kind(self.model, self.values)
            if not (found := rounded(enclosed(self._made[key](self.model.asks[position].term)), digits)):
                raise Undecided("the enclosure is too wide")
            return found

        try:
            with reporting(None, self.seconds):
                return settle(attempt, digits)[0]
        except DeriveError:
            return None
