"""Calling the function that is graded, with the model's free names as its arguments."""

import inspect
import math
from collections.abc import Callable, Collection, Mapping, Sequence
from functools import partial
from inspect import Parameter
from typing import Any

import numpy as np

from derive.errors import InputError


class Caller:
    """By keyword if the function takes every name so. Otherwise by position: a name that is one of its parameters
    stands in that place, and the others fill the rest in the order of the columns.
    The names that are `whole` are passed as ints."""

    def __init__(
        self, function: Callable[..., Any], names: list[str], first_row: Sequence[str], whole: Collection[str] = ()
    ) -> None:
        self.function, self.names, self.whole = function, names, whole
        self.positions = self._positions(first_row)

    @property
    def order(self) -> str:
        """As in `(x, df)`, where a wrong order could be the whole fault."""
        return f"({', '.join(self.positions)})" if self.positions and len(self.positions) > 1 else ""

    def __call__(self, row: Sequence[str]) -> tuple[float, str]:
        """The row's value, or the exception that it raised."""
        given = self._given(row)
        try:
            value = self.function(**given) if self.positions is None else self.function(*map(given.get, self.positions))
            return float(value.item() if isinstance(value, np.ndarray) else value), ""
        except Exception as error:  # whatever the candidate raises is a finding
            return math.nan, f"{type(error).__name__}: {error}"

    def written(self, inputs: Mapping[str, str]) -> str:
        """The arguments of that row's call, as Python."""
        given = self._given([inputs[name] for name in self.names])
        if self.positions is None:
            fixed = self.function.keywords if isinstance(self.function, partial) else {}
            return ", ".join(f"{name}={x!r}" for name, x in (fixed | given).items())
        return ", ".join(repr(given[name]) for name in self.positions)

    def _given(self, row: Sequence[str]) -> dict[str, float]:
        doubles = zip(self.names, map(float, row), strict=True)
        return {name: int(x) if name in self.whole else x for name, x in doubles}

    def _positions(self, row: Sequence[str]) -> list[str] | None:
        """None stands for a call by keyword."""
        try:
            signature = inspect.signature(self.function)
        except ValueError:  # compiled code may not say
            return self.names
        kinds = {name: parameter.kind for name, parameter in signature.parameters.items()}
        named = [name for name, kind in kinds.items() if kind is not Parameter.POSITIONAL_ONLY]
        if set(named) >= set(self.names) or {*kinds.values()} == {Parameter.VAR_KEYWORD}:
            return None
        if {*kinds.values()} >= {Parameter.VAR_POSITIONAL, Parameter.VAR_KEYWORD} and self._accepts_keywords(row):
            return None
        try:
            signature.bind(*self.names)
        except TypeError:
            cause = f"the function takes {signature}, but the model's free names are ({', '.join(self.names)})"
            raise InputError(cause) from None
        places = [name for name, kind in kinds.items() if kind is Parameter.POSITIONAL_OR_KEYWORD][: len(self.names)]
        if Parameter.POSITIONAL_ONLY in kinds.values():  # such names, like a ufunc's x1 and x2, mean nothing
            return self.names
        others = (name for name in self.names if name not in places)
        return [*[place if place in self.names else next(others) for place in places], *others]

    def _accepts_keywords(self, row: Sequence[str]) -> bool:
        """SciPy's distributions hide their parameters behind `*args, **kwds`, so only a call can tell."""
        try:
            self.function(**self._given(row))
        except Exception as error:
            return not isinstance(error, TypeError)
        return True
