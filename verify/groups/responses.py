"""A group's mean on the scale of the response."""

from collections.abc import Callable, Sequence
from functools import cache

from flint import arb, fmpq

from verify.factors.arithmetic import BALLS
from verify.factors.effect import ZERO
from verify.groups.exact import ExactRow
from verify.groups.families import CountFamily, Observation
from verify.groups.values import Extras, Value


def responses(
    family: CountFamily,
    observations: Sequence[Observation],
    extras: Extras,
    means: tuple[arb, arb],
    expected: Callable[[ExactRow], arb] | None,
) -> dict[str, Value]:
    """E[g⁻¹(x)] and g⁻¹(E x), for the rows' predictors x.

    g⁻¹(x) is a multiple of the kernel of one more row. `expected` gives the posterior mean of such a kernel, which is
    a ratio of two evidences. Without it, the effects are the constant `means`.
    """
    if extras.response_at is not None:
        places = [Observation(extras.response_at, 0)]
    elif not (places := [row for row in observations if row.trials]):
        places = [row._replace(trials=1) for row in observations]

    def average(values: Callable[[Observation], arb]) -> arb:
        return sum([row.trials * values(row) for row in places], ZERO) / sum(row.trials for row in places)

    plugin = average(lambda row: family.inverse_link(BALLS, means[0] * row.u + means[1] * row.z + row.eta))
    if expected is None:
        return {"response_mean": plugin, "response_plugin": plugin}
    once, (s, f, multiple) = cache(expected), family.mean_as_kernel

    def mean(row: Observation) -> arb:
        if family.is_bounded:
            return once((row.eta, row.z, s, f, row.u))
        return once((fmpq(0), row.z, s, f, row.u)) * arb(row.eta).exp() * multiple

    return {"response_mean": average(mean), "response_plugin": plugin}
