"""The unknowns that many rows hold, integrated out together.

The rows' exponent is -(u'Qu + 2u'b + c)/2. So u is normal with mean -Q⁻¹b and covariance Q⁻¹, and the integral over u
is (2π)^(p/2) det(Q)^(-1/2) exp(-(c - b'Q⁻¹b)/2), if Q is not singular. If it is, the integral is infinite.
"""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence

from verify.algebra.expr import ONE, ZERO, Expr, Number, Variable, add
from verify.algebra.identity import is_zero
from verify.errors import NoDistribution
from verify.precision import check_time
from verify.probability.gaussian.rows import Row
from verify.probability.gaussian.variances import Variances
from verify.probability.support import Support

Slopes = Mapping[Variable, Expr]


class Core(ABC):
    """det(Q) is the product of the `determinant`'s bases to their powers, and `residual` is c - b'Q⁻¹b."""

    determinant: list[tuple[Expr, int]]
    residual: Expr

    @abstractmethod
    def mean(self, slopes: Slopes) -> Expr:
        """Of Σ slopes[u] × u, given the variables outside the block."""

    @abstractmethod
    def covariance(self, first: Slopes, second: Slopes) -> Expr: ...


def undetermined(unknowns: Sequence[Variable]) -> NoDistribution:
    names = ", ".join(map(repr, unknowns[:6])) + ", ..." * (len(unknowns) > 6)
    what = f"a combination of {names}" if len(unknowns) > 1 else names
    return NoDistribution(
        f"the posterior is improper: the prior is flat along {what}, and the observations say nothing of it",
        unknowns[0].name,
    )


class Small(Core):
    """Up to three unknowns, by cofactors. Slopes and variances may be any expressions."""

    MOST = 3

    def __init__(
        self, unknowns: Sequence[Variable], rows: Sequence[Row], variances: Variances, support: Support
    ) -> None:
        self._place = {u: i for i, u in enumerate(unknowns)}
        self._origin = {u: _typical(u, rows, support) for u in unknowns}
        size, lines = len(unknowns), []
        for each in rows:
            check_time()
            slopes, rest = each.line
            rest += add(slope * self._origin[u] for u, slope in slopes.items())
            lines.append(([*(slopes.get(u, ZERO) for u in unknowns), rest], 1 / each.scale, each.shape))
        order, self._slopes = range(size + 1), [line[:size] for line, _, _ in lines]
        half = [
            [variances.total((a[i] * a[j] * w, shape) for a, w, shape in lines) for j in order[: i + 1]] for i in order
        ]
        sums = [[half[max(i, j)][min(i, j)] for j in order] for i in order]
        square, linear = [line[:size] for line in sums[:size]], sums[size][:size]
        self._det = _determinant(square)
        if is_zero(self._det):
            raise undetermined(unknowns)
        self._adjugate = [[_cofactor(square, i, j) for j in range(size)] for i in range(size)]
        self._pull = [add(a * b for a, b in zip(line, linear, strict=True)) for line in self._adjugate]
        self.determinant = [(self._det, 1)]
        self.residual = sums[size][size] - add(a * b for a, b in zip(self._pull, linear, strict=True)) / self._det

    def unweighted_determinant(self) -> Expr:
        """It is zero just where det(Q) is, since positive weights do not change the rank of the rows."""
        order = range(len(self._place))
        return _determinant([[add(line[i] * line[j] for line in self._slopes) for j in order] for i in order])

    def mean(self, slopes: Slopes) -> Expr:
        return add(slope * (self._origin[u] - self._pull[self._place[u]] / self._det) for u, slope in slopes.items())

    def covariance(self, first: Slopes, second: Slopes) -> Expr:
        place = self._place
        pairs = ((a * b, self._adjugate[place[u]][place[v]]) for u, a in first.items() for v, b in second.items())
        return add(weight * entry for weight, entry in pairs) / self._det


def _typical(u: Variable, rows: Sequence[Row], support: Support) -> Expr:
    """Any origin is right. One among the data keeps c and b'Q⁻¹b from being large and nearly equal.

    Under a slope that is not bounded it would do the opposite, as both would grow with the slope's square.
    """
    slopes = (slope for each in rows if (slope := each.line.slopes.get(u, ZERO)).free)
    if not all(support.span(slope).magnitude.is_finite() for slope in slopes):
        return ZERO
    alone = (-each.line.rest / each.line.slopes[u] for each in rows if each.line.slopes.keys() == {u})
    values = sorted(value.value for value in alone if isinstance(value, Number))
    return Number(values[len(values) // 2]) if values else ZERO


def _determinant(matrix: list[list[Expr]]) -> Expr:
    return add(entry * _cofactor(matrix, 0, j) for j, entry in enumerate(matrix[0])) if matrix else ONE


def _cofactor(matrix: list[list[Expr]], i: int, j: int) -> Expr:
    minor = [line[:j] + line[j + 1 :] for line in matrix[:i] + matrix[i + 1 :]]
    return -_determinant(minor) if (i + j) % 2 else _determinant(minor)
