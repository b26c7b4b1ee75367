"""erfc at many points, from Taylor polynomials that all groups share. At usual precisions that is twice as quick."""

from collections.abc import Iterable, Iterator
from functools import cache

from flint import arb, arb_poly, arb_series, ctx

from verify.precision import working_precision

_CELLS_IN_A_UNIT, _FARTHEST = 16, 14
_BITS_IN_A_TIER, _MOST_BITS = 32, 320
_REACH = arb(0.51 / _CELLS_IN_A_UNIT)  # from a cell's centre


def erfc_along(points: Iterable[arb]) -> Iterator[arb]:
    """Each to the relative accuracy of the working precision at the time when it is taken."""
    for x in points:
        if (bits := ctx.prec) <= _MOST_BITS and -_FARTHEST < (near := float(x)) < _FARTHEST:
            centre, polynomial = _expansion(round(near * _CELLS_IN_A_UNIT), -(-bits // _BITS_IN_A_TIER))
            if abs(offset := x - centre) < _REACH:
                yield polynomial(offset)
                continue
        yield x.erfc()


@cache
def _expansion(cell: int, tier: int) -> tuple[arb, arb_poly]:
    """The last coefficient is taken over the whole cell, so by Taylor's theorem it holds the remainder."""
    bits, centre = tier * _BITS_IN_A_TIER, arb(cell / _CELLS_IN_A_UNIT)
    with working_precision(bits + 16):
        length = bits // 5 + 8
        exact, anywhere = (arb_series([at, 1], prec=length).erfc() for at in (centre, centre + arb(0, _REACH)))
        tolerance = exact[0] * arb(2) ** (8 - bits)
        degree = next((n for n in range(1, length) if anywhere[n].rad() * _REACH**n < tolerance), length - 1)
        return centre, arb_poly([*(exact[n] for n in range(degree)), anywhere[degree]])
