"""What a result needs to travel between processes: its question and its balls, and none of the verifier's work."""

import copyreg
import sys
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from pkgutil import resolve_name
from typing import Any, NamedTuple, TypeAlias

from flint import arb, fmpq

from derive.engine.answers import Tree
from derive.families.family import Family
from derive.language.model import Ask, Model
from derive.terms import core

Again: TypeAlias = Callable[[int, Callable[[Tree], bool]], Tree]  # from so many digits up, until it is tight enough


@dataclass(frozen=True, eq=False)
class Recipe:
    """An `Again` that solves its question anew, when more digits are first wanted."""

    model: Model
    values: Mapping[str, fmpq]
    seconds: float
    ask: Ask
    digits: int

    @cached_property
    def _again(self) -> Again:
        from derive.engine.solving import Solver  # which itself needs this module, for its results

        again = Solver(self.model, self.values, self.seconds).solve(self.ask, self.digits)._again
        assert again is not None
        return again

    def __call__(self, digits: int, enough: Callable[[Tree], bool]) -> Tree:
        return self._again(digits, enough)


def recipe(again: Any, digits: int) -> Recipe:
    """`again` is a recipe, or a solver's method with the question bound as its first argument."""
    if isinstance(again, Recipe):
        return replace(again)  # without the solver that it may have made since
    solver, ask = again.func.__self__, again.args[0]
    return Recipe(solver.model, solver.session.values, solver.seconds, ask._replace(claim=None), digits)


class _Ball(NamedTuple):
    """Each is a mantissa and an exponent of 2."""

    middle: Any
    radius: Any

    def __reduce__(self) -> tuple[Any, ...]:
        return arb, tuple(self)


def packed(leaf: object) -> object:
    """FLINT cannot pickle a ball. This stands in for one, and is unpickled as a ball that holds it."""
    return _Ball(leaf.mid().man_exp(), leaf.rad().man_exp()) if isinstance(leaf, arb) else leaf


def _by_name(thing: object, module: str) -> tuple[Any, ...]:
    name = next(name for name, value in vars(sys.modules[module]).items() if value is thing)
    return resolve_name, (f"{module}:{name}",)


# Constants and families are told apart by identity, so each is pickled by its name, as a function is.
copyreg.pickle(core.Constant, lambda constant: _by_name(constant, core.__name__))
copyreg.pickle(Family, lambda family: _by_name(family, family._describe.__module__))
