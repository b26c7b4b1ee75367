"""The choice of a rule for a product of factors, which goes by their kinds alone."""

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

_FEW_ROWS = 8  # with more, a trapezoid's even steps make up for its extra nodes even where rows have unlike slopes
_WIDEST = 400  # a variance of the predictor past which even steps are wasteful


def moments(density: Density, lower: Real, upper: Real, degree: int) -> tuple[Moments, Theorem]:
    """Between two values of x."""
    low, high = density.ends(lower, upper)
    if degree <= 2 and not (low.is_finite() or high.is_finite()) and (form := KernelForm.of(density)):
        return form.moments(), Theorem.TRAPEZOID
    return by_panels(density, low, high, degree, goal_bits()), Theorem.GAUSS


class KernelForm:
    """A normal curve times factors of one kernel: a group of a mixed model, in b = slope × (x - the curve's centre)."""

    def __init__(self, density: Density, effect: Effect, slope: arb, start: arb) -> None:
        self.density, self.effect, self.slope, self.start = density, effect, slope, start

    @staticmethod
    def of(density: Density) -> "KernelForm | None":
        bell, factors = density.in_x.bell, density.in_x.factors
        if density.pivot is not None or density.general or not bell.is_curved:
            return None
        found = {type(factor) for factor in factors}
        kernel = next((kernel for kernel, allowed in _KERNELS if found <= allowed), None)
        if kernel is None or not all(map(_is_concave, factors)):
            return None
        slope = factors[0].exact[0] if factors else fmpq(1)
        if slope == 0 or not (variance := arb(slope * slope / (-2 * bell.exact_square))) < _WIDEST:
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
        ratios = [arb(row[1]) for row in rows.values()]
        if len(rows) < _FEW_ROWS and not all(ratio == 1 for ratio in ratios):
            return None
        balls = [(arb(x), s, f) for x, _, s, f in rows.values()]
        start = -balls[0][0].mid() if balls and isinstance(kernel, kernels.Logistic) else arb(0)
        return KernelForm(density, effect_of(kernel, balls, ratios, variance), arb(slope), start)

    def moments(self) -> Moments:
        effect, slope = self.effect, self.slope
        trapezoid = Trapezoid(effect, effect.rough_mode(self.start), goal_bits())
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


def _is_concave(factor: kinds.Factor) -> bool:
    """And with a power that a kernel can take."""
    if isinstance(factor, kinds.DoubleExponential):
        return not factor.rises
    return (
        not factor.rises and isinstance(factor.exact[2], fmpq)
        if isinstance(factor, kinds.Softplus)
        else factor.is_whole
    )
