"""The notation of models with several unknowns: quantities with an index, matrices, and multiple integrals.

A value is a number, a column or a matrix. `*` multiplies matrices where their shapes allow it, and otherwise works
element by element, so a column stands for a diagonal matrix too. `transpose`, `inverse` and `det` are calls.
"""

from collections.abc import Sequence
from typing import NamedTuple

from flint import fmpq

from derive.terms.core import PI, Call, Term, walk
from derive.terms.notation import Given


class Indexed(Term):
    """It is shown by its `name`, which ends in a subscript if it has an `index` to run over."""

    name: str
    index = ""
    shown: tuple[Term, ...] = ()


class Array(Indexed):
    """Constants, one for each row."""

    def __init__(self, name: str, index: str, values: Sequence[Term | fmpq]) -> None:
        self.name, self.index, self.values = name, index, values


class Matrix(Indexed):
    """Each of its `bands` is a number of rows, with a term in arrays for each column. Only a check works them out."""

    def __init__(self, name: str, bands: Sequence[tuple[int, Sequence[Term]]]) -> None:
        self.name, self.bands = name, bands


class Unknown(Indexed):
    """The argument of a density: one number or `count` of them. It lies between two ends, or is one of `atoms`."""

    def __init__(
        self, name: str, lower: Term, upper: Term, count: int = 1, index: str = "", atoms: Sequence[fmpq] = ()
    ) -> None:
        self.name, self.lower, self.upper, self.count, self.index, self.atoms = name, lower, upper, count, index, atoms


class Element(Indexed):
    """Those at some `places` of a column, counted from 0: one of them, or the one that belongs to each row."""

    def __init__(self, name: str, index: str, whole: Term, places: Sequence[int]) -> None:
        self.name, self.index, self.whole, self.places = name, index, whole, places
        self._hold(whole)


class Conditioned(Given):
    """The left of a `~`, whose `density` at the subject is known up to a constant factor."""

    def __init__(self, subject: Term, conditions: Sequence[Term], density: Term) -> None:
        super().__init__(subject, conditions)
        self.density = density


class Range(NamedTuple):
    x: Unknown
    lower: Term
    upper: Term


class Integral(Term):
    """Of `weight` times the positive `density`, over each range. An unknown that has atoms is summed over."""

    def __init__(self, weight: Term, density: Term, ranges: Sequence[Range]) -> None:
        self.weight, self.density, self.ranges = weight, density, tuple(ranges)
        self._hold(weight, density, *(end for each in ranges for end in each[1:]))


class Peak(Term):
    """Where `density` is highest in the `unknowns`."""

    def __init__(self, density: Term, unknowns: Sequence[Unknown]) -> None:
        self.density, self.unknowns = density, tuple(unknowns)
        self._hold(density)


def has_arrays(*terms: Term) -> bool:
    """Whether their meanings are in this notation."""
    return any(isinstance(part, Indexed | Integral | Conditioned) for part in walk(*terms))


def transposed(matrix: Term) -> Term:
    return Call("transpose", matrix)


def inverted(matrix: Term) -> Term:
    return Call("inverse", matrix)


def determinant(matrix: Term) -> Term:
    return Call("det", matrix)


def multinormal_density(at: Term, mean: Term, covariance: Term) -> Term:
    squares = Call("*", transposed(at - mean), inverted(covariance), at - mean)
    return Call("exp", -squares / 2) / Call("sqrt", determinant(2 * PI * covariance))
