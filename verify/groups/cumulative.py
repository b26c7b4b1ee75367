"""Quantiles and P(b > 0). The trapezoid theorem is about the whole line, so these go to the general integrator."""

from flint import arb, fmpq

from verify.algebra.expr import INF, NEG_INF, Ball, Expr, Phi, Phi_inv, Variable, add, as_expr, exp, expm1, log
from verify.analysis.crossing import crossing_near
from verify.analysis.cumulative import Cumulative
from verify.analysis.segments import Segment
from verify.errors import Undecided
from verify.groups.arithmetic import Number
from verify.groups.exact import ExactRow
from verify.groups.kernels import Kernel
from verify.precision import goal_bits

_t = Variable("t")


class _Expressions:
    """The arithmetic in which a kernel's formula becomes an expression."""

    number, exp, expm1 = staticmethod(as_expr), exp, expm1

    def log1p(self, x: Expr) -> Expr:
        return log(1 + x)

    def log_probability(self, p: Expr, q: Expr) -> Expr:
        return log(p)

    def normal_tails(self, x: Expr) -> tuple[Expr, Expr]:
        return Phi(x), Phi(-x)


_EXPRESSIONS: Number = _Expressions()


class NormalTails:
    def __init__(self, mean: arb, sd: arb) -> None:
        self.mean, self.sd = mean, sd

    def above_zero(self) -> arb:
        return Phi.ball(self.mean / self.sd)

    def cut(self, mass: fmpq, side: int) -> arb:
        """The point that has `mass` below it (side -1) or above it (+1)."""
        return self.mean - side * self.sd * Phi_inv.ball(arb(mass))


class PosteriorTails:
    """As `NormalTails`, in t = (b - centre)/scale. The mean and the sd only guide the search."""

    def __init__(self, kernel: Kernel, rows: list[ExactRow], variance: fmpq, mean: arb, sd: arb) -> None:
        if not (mean.is_finite() and sd > 0):
            raise Undecided("the posterior could not be located")
        self.centre, self.scale = mean.mid().fmpq(), arb(float(sd)).fmpq()
        b = _t * self.scale + self.centre
        terms = [kernel.log(_EXPRESSIONS, b + eta, s, f) for eta, _, s, f in rows]
        self._cumulative = Cumulative(Segment(exp(add(terms) - b * b / (2 * variance)), NEG_INF, INF), _t)
        self._whole = self._cumulative.between(NEG_INF, INF, goal_bits() + 8)

    def above_zero(self) -> arb:
        return self._tail(as_expr(-self.centre / self.scale), 1, goal_bits())

    def cut(self, mass: fmpq, side: int) -> arb:
        def excess(t: arb, bits: int) -> arb:
            return -side * (self._tail(Ball(t), side, bits) / mass).log()

        start = (-side * Phi_inv.ball(arb(mass))).mid()
        return self.centre + self.scale * crossing_near(excess, start, arb(0.25))

    def _tail(self, t: Expr, side: int, bits: int) -> arb:
        return self._cumulative.between(*((t, INF) if side > 0 else (NEG_INF, t)), bits) / self._whole
