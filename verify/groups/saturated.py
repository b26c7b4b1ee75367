"""A group whose outcome was all but certain. Its mean and log evidence are too near 0 for a sum of heights to show.

Let every trial be a success, and let S be a trial's chance of failure. With T = Σ S over the n trials, the likelihood
L has T - T²/2 ≤ 1 - L ≤ T (Bonferroni), and T² ≤ n Σ S² (Cauchy-Schwarz). The prior times S, or times S², is the
posterior of one or two failures, whose integrals have full relative accuracy. Likewise if every trial is a failure,
and if every count is 0, where S is a Poisson row's mean and L = exp(-T).
"""

from flint import arb

from verify.factors.effect import ZERO, Effect
from verify.factors.kernels import has_whole_powers
from verify.factors.scaled import effect_of
from verify.factors.trapezoid import Trapezoid


def saturated_summaries(effect: Effect, coefficients: list[arb], bits: int) -> dict[str, arb]:
    """`mean` and `log_evidence`. Nothing with both outcomes, or a fractional power."""
    successes, failures = (sum(row[k] for row in effect.rows) for k in (1, 2))
    if (successes and failures) or not all(map(has_whole_powers, effect.rows)):
        return {}

    def surprise(x: arb, u: arb, times: int) -> tuple[arb, Trapezoid]:
        row = (x, 0, times) if successes else (x, times, 0)
        opposite = effect_of(effect.kernel, [row], [u], effect.variance)
        trapezoid = Trapezoid(opposite, opposite.rough_mode(), bits)
        return trapezoid.log_evidence().exp(), trapezoid

    shortfall = moment = ZERO  # the prior means of 1 - L and of b (1 - L)
    for (x, s, f), u in zip(effect.rows, coefficients, strict=True):
        (once, first), (twice, second) = surprise(x, u, 1), surprise(x, u, 2)
        error = arb(0, (twice * (successes + failures) / 2).abs_upper())
        size = second.mean().abs_upper() + second.variance().abs_upper().sqrt()  # at least the mean of |b|
        shortfall += (s + f) * (once + error)
        moment += (s + f) * (once * first.mean() + error * size)
    return {"mean": -moment / (1 - shortfall), "log_evidence": (-shortfall).log1p()}
