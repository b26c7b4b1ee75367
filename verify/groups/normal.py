"""A group of normal responses, whose values are exact but for roots, the logarithm and Φ."""

import math
from collections.abc import Sequence

from flint import arb, fmpq

from verify.factors.arithmetic import BALLS
from verify.groups.covariance import Covariance
from verify.groups.cumulative import normal_tails
from verify.groups.families import Gaussian, Observation
from verify.groups.values import Extras, Value, Values, cited, root


def enclose_normal(
    family: Gaussian, observations: Sequence[Observation], prior: Covariance | fmpq, extras: Extras
) -> Values:
    """A lone effect is the case of a slope with variance 0."""
    rows = [(u, z, y - eta, weight) for eta, y, _, z, u, weight in observations]
    terms = [(w * u * u, w * u * z, w * z * z, w * u * r, w * z * r, w * r * r) for u, z, r, w in rows]
    spread, noise = prior if isinstance(prior, Covariance) else Covariance(prior, 0, 0), family.residual_variance
    found = spread.given_normal_rows(list(map(sum, zip(*terms, strict=True))), noise)
    weights = [row.weight for row in observations if row.weight]
    count, determinant = sum(weights), arb(found.determinant)
    if family.weights_divide_variance:
        count, determinant = len(weights), determinant / math.prod(map(arb, weights))
    evidence: arb = family.log_evidence(BALLS, count, noise, determinant, found.distance)
    numbers: dict[str, Value] = dict.fromkeys(("log_evidence", *extras.approximations.values()), evidence)
    numbers["covariance"] = found.covariance.cross
    if extras.response:
        eta = sum((row.eta + row.u * found.mean + row.z * found.slope_mean for row in observations), fmpq(0)) / len(
            rows
        )
        response: Value = eta if extras.response_at is None else extras.response_at + found.mean
        numbers |= dict.fromkeys(("response_mean", "response_plugin"), response)
    values = cited(numbers)
    effects = [("", found.mean, found.covariance.intercept), ("slope_", found.slope_mean, found.covariance.slope)]
    for prefix, mean, variance in effects[: 1 + isinstance(prior, Covariance)]:
        sd = root(variance)
        own = cited({"mode": mean, "mean": mean, "marginal_mode": mean, "sd": sd, "laplace_sd": sd})
        values |= {prefix + name: each for name, each in (own | normal_tails(mean, sd, extras)).items()}
    return values
