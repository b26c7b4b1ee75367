"""The choice of a rule for a product of factors, which goes by their kinds alone. Groups make the same choice."""

from collections.abc import Set
from dataclasses import dataclass

from flint import arb, fmpq

from verify.factors import kernels, kinds
from verify.factors.density import Density
from verify.factors.effect import Effect
from verify.factors.panels import Moments, by_panels
from verify.factors.scaled import effect_of
from verify.factors.slots import Real
from verify.factors.trapezoid import Trapezoid
from verify.precision import goal_bits
from verify.proof import Theorem

_WIDEST = 10_000  # a variance of the predictor past which even steps are wasteful


def suits_even_steps(effect: Effect, mode: arb) -> bool:
    """Whether the trapezoid is quicker than panels.

    The steepest row sets its step. So it is, unless the prior is very wide and the rows leave one side open.
    """
    if effect.variance * effect.steepest * effect.steepest < _WIDEST:
        return True
    reach = 40 / effect.steepest
    return all(effect.slopes(mode + side)[0] * side < -4 for side in (-reach, reach))


def moments(density: Density, lower: Real, upper: Real, degree: int) -> tuple[Moments, Theorem]:
    """Between two values of x."""
    low, high = density.ends(lower, upper)
    form = KernelForm.of(density) if degree <= 2 and not (low.is_finite() or high.is_finite()) else None
    if form and suits_even_steps(form.effect, centre := form.effect.rough_mode(form.start)):
        return form.moments(centre), Theorem.TRAPEZOID
    return by_panels(density, low, high, degree, goal_bits()), Theorem.GAUSS


@dataclass(frozen=True)
class KernelForm:
    """A normal curve times factors of one kernel: a group of a mixed model, in b = slope × (x - the curve's centre)."""

    density: Density
    effect: Effect
    slope: arb
    start: arb

    @staticmethod
    def of(density: Density) -> "KernelForm | None":
        bell, factors = density.in_x.bell, density.in_x.factors
        if density.pivot is not None or density.general or not bell.is_curved:
            return None
        kernel = kernel_for({type(factor) for factor in factors})
        if kernel is None or not all(map(_suits_a_kernel, factors)):
            return None
        slope = factors[0].exact[0] if factors else fmpq(1)
        if slope == 0:
            return None
        rows: dict[object, tuple[Real, Real, kernels.Exponent, kernels.Exponent]] = {}
        for factor in factors:
            a, b, power = factor.exact
            x, ratio = a * bell.exact_centre + b, fmpq(1) if a is slope else a / slope
            if isinstance(factor, kinds.DoubleExponential):
                rows[id(factor)] = x + (-factor.p).log(), ratio, 0, 1
                continue
            assert isinstance(power, fmpq)
            s, f = (0, -power) if isinstance(factor, kinds.Softplus) else (power, 0)
            if ratio == -1 and not isinstance(factor, kinds.GompertzTail):  # F(-x) = 1 - F(x)
                x, ratio, s, f = -x, -ratio, f, s
            key = (x.p, x.q, ratio.p, ratio.q) if isinstance(x, fmpq) and isinstance(ratio, fmpq) else id(factor)
            known = rows.get(key, (x, ratio, 0, 0))
            rows[key] = x, ratio, s + known[2], f + known[3]
        ratios, variance = [arb(row[1]) for row in rows.values()], arb(slope * slope / (-2 * bell.exact_square))
        balls = [(arb(x), s, f) for x, _, s, f in rows.values()]
        start = -balls[0][0].mid() if balls and isinstance(kernel, kernels.Logistic) else arb(0)
        return KernelForm(density, effect_of(kernel, balls, ratios, variance), arb(slope), start)

    def moments(self, centre: arb) -> Moments:
        effect, slope = self.effect, self.slope
        trapezoid = Trapezoid(effect, centre, goal_bits())
        width = (2 * arb.pi() * effect.variance).sqrt() / abs(slope)
        mass = trapezoid.log_evidence().exp() * width * self.density.scale
        mean = self._position(trapezoid.mean())
        offset = mean - mean.mid()
        spread = trapezoid.variance() / (slope * slope) + offset * offset
        return Moments(mean.mid(), [mass, mass * offset, mass * spread])

    def mode(self) -> arb:
        return self._position(self.effect.mode(self.start))

    def _position(self, b: arb) -> arb:
        return self.density.in_x.bell.centre + b / self.slope


_KERNELS: list[tuple[kernels.Kernel, set[type[kinds.Factor]]]] = [
    (kernels.LogLinear(), {kinds.DoubleExponential}),
    (kernels.Logistic(), {kinds.Softplus}),
    (kernels.Probit(), {kinds.NormalTail}),
    (kernels.Gompertz(), {kinds.GompertzTail, kinds.DoubleExponential}),
]


def kernel_for(found: Set[object]) -> kernels.Kernel | None:
    """The one that factors of these kinds make up."""
    return next((kernel for kernel, allowed in _KERNELS if found <= allowed), None)


def _suits_a_kernel(factor: kinds.Factor) -> bool:
    """It must be log-concave, and have a power that a kernel can take."""
    if isinstance(factor, kinds.DoubleExponential):
        return not factor.rises
    return (
        not factor.rises and isinstance(factor.exact[2], fmpq)
        if isinstance(factor, kinds.Softplus)
        else factor.is_whole
    )
