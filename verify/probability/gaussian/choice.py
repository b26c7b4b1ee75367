"""Which unknowns of a block are peeled off, and which kind of core takes the rest."""

from collections import Counter
from contextlib import suppress
from typing import NamedTuple

from verify.algebra.expr import ONE, Variable
from verify.errors import Undecided, Unsupported
from verify.probability.gaussian.core import Core, Small
from verify.probability.gaussian.peeling import Peeled, peel
from verify.probability.gaussian.pencil import Pencil, fits
from verify.probability.gaussian.rows import Row
from verify.probability.gaussian.spectral import Spectral
from verify.probability.gaussian.sweep import TooDense
from verify.probability.gaussian.variances import Variances, shifts_of
from verify.probability.support import Support

_FEW = 12  # so many are solved together at once
_MOST_OF_ONE_SHAPE = 600
_QUICK, _MOST_OF_TWO_SHAPES = 24, 100  # a pencil's polynomials have as many terms as it has unknowns


class Reduced(NamedTuple):
    peeled: Peeled
    core: Core
    variances: Variances


def reduced(unknowns: list[Variable], rows: list[Row], support: Support) -> Reduced:
    whole = Peeled({}, unknowns, rows, [])
    shapes = [shape for shape, _ in Counter(each.shape for each in rows).most_common()]
    if len(unknowns) <= _FEW and shapes[1:] in ([], [ONE]) and fits(rows):  # as in a regression
        return Reduced(whole, Pencil(unknowns, rows), _variances(whole, support))
    ways = (peeled := peel(unknowns, rows)), whole
    for each in ways:
        if found := _exact(each, support, _QUICK):
            return found
    for each in ways if len(peeled.left) <= _QUICK else reversed(ways):  # peeling only halves a chain
        if core := spectral(each.left, each.rows, support):
            return Reduced(each, core, _variances(each, support))
    for each in ways:
        if found := _exact(each, support, _MOST_OF_TWO_SHAPES):
            return found
    raise Unsupported(
        f"{len(peeled.left)} jointly normal unknowns are left, such as {peeled.left[0]}, which is too many for"
        " variances or slopes that depend on the other unknowns in so many ways"
    )


def _variances(peeled: Peeled, support: Support) -> Variances:
    return Variances(shifts_of((each.shape for each in peeled.rows), support), support)


def _exact(peeled: Peeled, support: Support, most: int) -> Reduced | None:
    """A core that gives formulas. `most` limits a pencil with two shapes."""
    _, left, rows, _ = peeled
    if left and fits(rows) and len(left) <= (most if len({each.shape for each in rows}) > 1 else _MOST_OF_ONE_SHAPE):
        return Reduced(peeled, Pencil(left, rows), _variances(peeled, support))
    if len(left) <= Small.MOST:
        return Reduced(peeled, Small(left, rows, variances := _variances(peeled, support), support), variances)
    return None


def spectral(unknowns: list[Variable], rows: list[Row], support: Support) -> Spectral | None:
    shifts = shifts_of((each.shape for each in rows), support)

    def is_plain(each: Row) -> bool:
        is_constant = each.line.has_constant_slopes and not each.line.rest.free
        return is_constant and (each.shape == ONE or each.shape in shifts.family)

    if shifts.family and all(map(is_plain, rows)):
        with suppress(TooDense, Undecided):
            return Spectral(unknowns, rows, shifts)
    return None
