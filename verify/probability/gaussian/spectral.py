"""A core of any size whose variances are constants or t plus constants, as in a long chain or a mixed model.

With N a basis of the combinations of rows that hold no unknown, and Σ the rows' variances, N'ΣN is A + tB for two
semidefinite matrices. In a basis that makes both diagonal, with at most as many λ ≥ 0 as there are rows with t,

    L = log(det Q det Σ) = c + Σ log(t + λ),       the residual      S = c + Σ q²/(t + λ),   c ≥ 0,
    a line's mean      M = c + Σ pq/(t + λ),       its variance      V = c + bt - Σ p²/(t + λ),   b ≥ 0.

No λ is ever found. The four are evaluated by a `Sweep`, and `bounds.poles` bounds them by this form.
"""

from collections.abc import Callable, Iterable, Sequence
from functools import cache, lru_cache

from flint import arb, ctx, fmpq

from verify.algebra.expr import HALF, ONE, ZERO, Expr, Number, Variable, add, exp, multiply
from verify.algebra.values import ball
from verify.bounds.poles import Form, Logarithm, Mean, Residual, Variance
from verify.errors import Undecided
from verify.precision import working_precision
from verify.probability.gaussian.core import Core, Slopes
from verify.probability.gaussian.rows import Row, short, split
from verify.probability.gaussian.sweep import Class, Numbers, Solved, Sweep
from verify.probability.gaussian.variances import Shifts
from verify.proof import Theorem, by

_MOST_PRODUCTS = 200_000  # for one value of t
_MOST_BALLS_KEPT = 2_500_000


class Spectral(Core):
    """Raises `Undecided` unless Q is shown to be regular, and every λ to be above 0; and `TooDense`."""

    def __init__(self, unknowns: Sequence[Variable], rows: Sequence[Row], shifts: Shifts) -> None:
        self._place, self._t = {u: i for i, u in enumerate(unknowns)}, shifts.t
        constants = (c for each in rows for c in (each.scale, each.shape, each.line.rest, *each.line.slopes.values()))
        proof = by(Theorem.GAUSSIAN, Theorem.SPECTRAL).union(*(c.proof for c in constants))
        self._spare, self._most_bits = 64, 8 * ctx.prec + 1024 + 4 * len(unknowns)
        with working_precision(self._most_bits):
            classes = {shape: Class(ball(v), []) for shape, (_, v) in shifts.family.items()} | {ONE: Class(None, [])}
            for (slopes, rest), scale, shape in rows:
                sd = ball(scale * (shifts.family[shape][0] if shape.free else 1)).sqrt()
                entries = {len(unknowns): rest} | {self._place[u]: slope for u, slope in slopes.items()}
                classes[shape].rows.append({column: ball(entry) / sd for column, entry in entries.items()})
            self._sweep = Sweep(len(unknowns), list(classes.values()), _MOST_PRODUCTS)
        self._at = lru_cache(_MOST_BALLS_KEPT // self._sweep.held + 8)(self._solved)
        self._form = Form(self._gap(), len(rows) - len(classes[ONE].rows), proof)
        logarithm = Logarithm(self._form, lambda *at: self._at(*at)[0].logarithm)
        self._fit = Residual(self._form, lambda *at: self._at(*at)[0].residual)
        self._lines: dict[object, tuple[Mean, Variance]] = {}
        self.residual = self._fit.function(0)(self._t)
        constant = short(
            multiply((Number(c), fmpq(len(classes[shape].rows))) for shape, (c, _) in shifts.family.items())
        )
        self.determinant = [(exp(logarithm.function(0)(self._t)), 1), (constant, 1)]
        self.determinant += [(shape, -len(classes[shape].rows)) for shape in shifts.family]

    def _solved(self, point: tuple[int, int], bits: int) -> tuple[Solved, int]:
        """To so many bits if the rows allow, and the precision that it took. A long recurrence loses many."""
        t = arb(point)
        while True:
            precision = bits + self._spare + 2 * abs(point[0].bit_length() + point[1])
            with working_precision(precision):
                found = self._sweep.solved(t)
                if found and (found.logarithm.rad() + found.residual.rad()) * arb(2) ** bits < 1:
                    return found, precision
            if self._spare + bits > self._most_bits:
                if not found:
                    raise Undecided("the observations could not be shown to determine each unknown with a flat prior")
                self._spare //= 2
                return found, precision
            self._spare *= 2

    def _gap(self) -> arb:
        """At most the least λ: L rises by log((λ + 2t)/(λ + t)) or more from t to 2t, so λ ≥ t/rise - 2t."""
        for exponent in (0, -8, -16, -32, -64, -128):
            low, high = (self._at((1, exponent + k), 64)[0].logarithm for k in (0, 1))
            if (rise := (high - low).max(arb(2) ** -40).upper()) < 0.25:
                return ((1 / rise - 2) * arb(2) ** exponent).lower()
        raise Undecided("the rows could not be shown to have a density where their variance is least")

    def _line(self, slopes: Iterable[tuple[Variable, Expr]]) -> tuple[Expr, Expr]:
        """The mean and variance of a line with constant slopes."""
        if not (key := frozenset((u, slope) for u, slope in slopes if slope != ZERO)):
            return ZERO, ZERO
        if key not in self._lines:
            with working_precision(self._most_bits):
                moments = self._moments({self._place[u]: ball(slope) for u, slope in key})
            variance = Variance(self._form, lambda *at: moments(*at)[1])
            self._lines[key] = Mean(self._form, lambda *at: moments(*at)[0], self._fit, variance), variance
        mean, variance = self._lines[key]
        return mean.function(0)(self._t), variance.function(0)(self._t)

    def _moments(self, slopes: Numbers) -> Callable[[tuple[int, int], int], tuple[arb, arb]]:
        @cache
        def at(point: tuple[int, int], bits: int) -> tuple[arb, arb]:
            solved, precision = self._at(point, bits)
            with working_precision(precision):
                return self._sweep.moments(solved, slopes)

        return at

    def mean(self, slopes: Slopes) -> Expr:
        return add(slope * self._line([(u, ONE)])[0] for u, slope in slopes.items())  # so that lines share them

    def covariance(self, first: Slopes, second: Slopes) -> Expr:
        def between(a: dict[Variable, Expr], b: dict[Variable, Expr]) -> Expr:
            if a == b:
                return self._line(a.items())[1]
            both = self._line((u, a.get(u, ZERO) + b.get(u, ZERO)) for u in a | b)[1]
            return (both - self._line(a.items())[1] - self._line(b.items())[1]) * HALF

        return add(f * g * between(a, b) for f, a in _by_shape(first) for g, b in _by_shape(second))


def _by_shape(slopes: Slopes) -> list[tuple[Expr, dict[Variable, Expr]]]:
    """As a sum of expressions times constant slopes, of which the first is 1 if it is not too near 0."""
    parts: dict[Expr, dict[Variable, Expr]] = {}
    for u, slope in slopes.items():
        constant, shape = split(slope)
        parts.setdefault(shape, {})[u] = constant
    firsts = (next((c for c in own.values() if not ball(c).contains(0)), ONE) for own in parts.values())
    return [(shape * c, {u: own[u] / c for u in own}) for (shape, own), c in zip(parts.items(), firsts, strict=True)]
