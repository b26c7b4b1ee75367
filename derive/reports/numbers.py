"""Verified numbers for print. The enclosure alone gives nearly all of them, so SymPy is loaded only if it is needed."""

from __future__ import annotations

from collections.abc import Callable
from contextlib import suppress
from functools import cached_property
from typing import TYPE_CHECKING, NamedTuple

from derive import limits
from derive.engine.session import Session, near
from derive.errors import InputError
from derive.language.model import Ask, Model
from derive.terms.core import Symbol, walk
from verify import Enclosed, Tree, flattened, mapped

if TYPE_CHECKING:
    from derive.engine.solver import Solver

_MOST_BY_QUADRATURE = 100  # digits; past them a closed form is far quicker


class Found(NamedTuple):
    """`value` is a tree of enclosures."""

    value: Tree
    status: str
    flags: dict[str, bool]


class Shown(NamedTuple):
    """`text` is a tree of correctly rounded numerals. `near` holds doubles, to draw with and never to print."""

    text: Tree
    near: Tree
    status: str
    flags: dict[str, bool]


class _Tie(Exception):
    """The verifier has tried exact arithmetic, and the rounding is still open."""


class Numbers:
    """The questions put to one model."""

    def __init__(self, model: Model, seconds: float = limits.SECONDS) -> None:
        self.model, self.seconds = model, seconds
        self.session = Session(model, seconds=seconds)
        self.symbolic = any(isinstance(meaning, Symbol) for meaning in model.names.values())

    @cached_property
    def solver(self) -> Solver:
        from derive.engine.solver import Solver

        return Solver(self.model, seconds=self.seconds)

    def find(self, ask: Ask, digits: int, enough: Callable[[Tree], bool], details: bool = False) -> Found:
        """Enclosures that are tight `enough`, sought from `digits` digits up. `details` are the further numbers."""

        def enclose(accept: Callable[[Tree, bool], bool]) -> Found:
            enclosure = self.session.enclose(ask, digits, accept, details)
            return Found(enclosure.value, enclosure.status, enclosure.answer.flags)

        def enough_or_tie(value: Tree, tried_exactly: bool) -> bool:
            if not (tight := enough(value)) and tried_exactly:
                raise _Tie
            return tight

        if self.symbolic and not ask.term.asks and not any(isinstance(part, Symbol) for part in walk(ask.term)):
            return Numbers(Model(), self.seconds).find(ask, digits, enough)  # a constant needs no model
        if not details:
            if direct := not self.symbolic and digits <= _MOST_BY_QUADRATURE:
                with suppress(_Tie):
                    return enclose(enough_or_tie)
            result = self.solver.solve(ask._replace(claim=None), min(digits, limits.DIGITS))
            if result.verified.value is None:
                raise InputError(f"{ask.text} is a formula in free symbols, and has no value", ask.place)
            if enough(result.verified.value):  # a tie that only the closed form decides is not proven
                return Found(result.verified.value, "checked" if direct else result.status, result.flags)
        return enclose(lambda value, _: enough(value))

    def show(self, ask: Ask, digits: int, numeral: Callable[[Enclosed], str | None], details: bool = False) -> Shown:
        """`numeral` gives None for an enclosure that is too wide for it."""
        value, status, flags = self.find(ask, digits, lambda tree: all(map(numeral, flattened(tree))), details)
        return Shown(mapped(numeral, value), mapped(near, value), status, flags)
