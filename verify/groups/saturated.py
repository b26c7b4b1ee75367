"""A group whose outcome was all but certain. Its mean and log evidence are too near 0 for a sum of heights to show.

Let every trial be a success, and let S be a trial's chance of failure. With T = Σ S over the n trials, the likelihood
L has T - T²/2 ≤ 1 - L ≤ T (Bonferroni), and T² ≤ n Σ S² (Cauchy-Schwarz). The prior times S, or times S², is the
posterior of one or two failures, whose integrals have full relative accuracy. Likewise if every trial is a failure.
"""

from flint import arb

from verify.groups.posterior import ZERO, Posterior
from verify.groups.trapezoid import Quadrature


def saturated_summaries(posterior: Posterior, bits: int) -> dict[str, arb]:
    """`mean` and `log_evidence`, for a `ProbabilityKernel`. Nothing if the group has both outcomes."""
    successes, failures = (sum(row[k] for row in posterior.rows) for k in (1, 2))
    if successes and failures:
        return {}

    def surprise(x: arb, times: int) -> tuple[arb, Quadrature]:
        opposite = Posterior(posterior.kernel, [(x, 0, times) if successes else (x, times, 0)], posterior.variance)
        quadrature = Quadrature(opposite, opposite.rough_mode(), bits)
        return quadrature.log_evidence().exp(), quadrature

    shortfall = moment = ZERO  # the prior means of 1 - L and of b (1 - L)
    for x, s, f in posterior.rows:
        (once, first), (twice, second) = surprise(x, 1), surprise(x, 2)
        error = arb(0, (twice * (successes + failures) / 2).abs_upper())
        size = second.mean().abs_upper() + second.variance().abs_upper().sqrt()  # at least the mean of |b|
        shortfall += (s + f) * (once + error)
        moment += (s + f) * (once * first.mean() + error * size)
    return {"mean": -moment / (1 - shortfall), "log_evidence": (-shortfall).log1p()}
