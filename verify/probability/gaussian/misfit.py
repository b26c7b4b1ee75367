"""A floor under a block's residual that is plainly a sum of squares. Its own formula is a difference, and hides that.

The residual is the least, over the unknowns, of the rows' weighted squares. So it is at least the sum of those least
values over any sets of rows that do not overlap.
"""

from collections.abc import Iterator, Sequence

from verify.algebra.expr import ONE, ZERO, Expr, Variable, add, terms_of
from verify.cubature.pooling import completed
from verify.probability.gaussian.rows import Row, split
from verify.probability.support import Support

_MOST_COLUMNS, _MOST_ENTRIES = 16, 40_000


def least_residual(rows: Sequence[Row], support: Support) -> Expr:
    alike: dict[tuple[Expr, bool], list[Row]] = {}
    for each in (each for each in rows if each.line.slopes):
        alike.setdefault((each.shape, each.line.has_constant_slopes), []).append(each)
    squares = [each.line.rest**2 / each.variance for each in rows if not each.line.slopes]
    single: dict[Variable, list[Row]] = {}  # rows in one unknown that no constant matrix sums up
    for (shape, is_constant), own in alike.items():
        if is_constant and len(own) > 1:
            squares += [square / shape for square in _unexplained(own)]
        elif shape.free:
            for each in own:
                (u, slope), *others = each.line.slopes.items()
                if not others and support.signs(slope) in ({1}, {-1}):
                    single.setdefault(u, []).append(each)
    return add([*squares, *(square for u, own in single.items() for square in _in_pairs(own, u, support))])


def _unexplained(rows: Sequence[Row]) -> list[Expr]:
    """Of rows with one shape. Once the squares are completed, the unknowns can make those that hold them zero."""
    unknowns = dict.fromkeys(u for each in rows for u in each.line.slopes)
    lines = []
    for each in rows:
        entries = dict[Expr, Expr](each.line.slopes.items())
        for term, c in terms_of(each.line.rest):
            constant, offset = split(term)
            entries[offset] = entries.get(offset, ZERO) + constant * c
        lines.append((entries, 1 / each.scale))
    columns = [*dict.fromkeys([*unknowns, *(key for line, _ in lines for key in line if key != ONE)]), ONE]
    if len(rows) <= len(unknowns) or len(columns) > _MOST_COLUMNS or len(rows) * len(columns) ** 2 > _MOST_ENTRIES:
        return []
    return [square for square in completed(columns, lines) if square.free.isdisjoint(unknowns)]


def _in_pairs(rows: Sequence[Row], u: Variable, support: Support) -> Iterator[Expr]:
    """The least of (ru + c)²/v + (u + d)²/w is (c - rd)²/(r²w + v).

    Rows far apart say most of a curve, and neighbours most where their variances differ.
    """
    half, is_level = len(rows) // 2, len({each.shape for each in rows}) == 1
    for pair in zip(rows[:half], rows[half:], strict=False) if is_level else zip(rows[::2], rows[1::2], strict=False):
        is_bounded = support.span(pair[0].line.slopes[u] / pair[1].line.slopes[u]).magnitude.is_finite()
        first, second = pair if is_bounded else pair[::-1]
        ratio = first.line.slopes[u] / second.line.slopes[u]
        variance = (ratio**2 * second.scale * (second.shape / first.shape) + first.scale) * first.shape
        yield (first.line.rest - ratio * second.line.rest) ** 2 / variance
