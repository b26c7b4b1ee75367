"""Everything that can be asked about one group, by the method that its family and its covariance allow."""

from collections.abc import Sequence
from dataclasses import replace

from flint import fmpq

from verify.groups.covariance import Covariance, Line
from verify.groups.families import CountFamily, Family, Gaussian, Observation
from verify.groups.lone import enclose_lone
from verify.groups.normal import enclose_normal
from verify.groups.pairs import enclose_pair
from verify.groups.values import Extras, Values, cited
from verify.precision import goal_bits


def enclose_group(
    family: Family, observations: Sequence[Observation], prior: Covariance | fmpq, extras: Extras
) -> Values:
    """`prior` is the variance of a lone effect, or the covariance of two. The second one's names begin with `slope_`.

    The enclosures aim at errors of 2^-goal_bits(), on the scale of the posterior's sd. They hold at any precision.
    """
    bits = goal_bits()
    if isinstance(family, Gaussian):
        return enclose_normal(family, observations, prior, extras)
    if not isinstance(prior, Covariance):
        return enclose_lone(family, observations, prior, bits, extras)
    if line := prior.line():
        return _on_line(family, observations, line, bits, extras)
    return enclose_pair(family, observations, prior, bits, extras)


def _on_line(family: CountFamily, observations: Sequence[Observation], line: Line, bits: int, extras: Extras) -> Values:
    def multiple_of_t(multiple: fmpq, extras: Extras) -> Values:
        rows = [row._replace(u=line.coefficient(row.u, row.z) / (multiple or 1), z=fmpq(0)) for row in observations]
        return enclose_lone(family, rows, line.variance * multiple**2, bits, extras)

    of_t = multiple_of_t(fmpq(1), replace(extras, level=None, p_positive=False))
    theorems = frozenset().union(*(each.proof for each in of_t.values()))
    values = cited(line.both_effects({name: each.value for name, each in of_t.items()}), *theorems)
    if extras.tail_columns:
        for prefix, multiple in (("", line.first), ("slope_", line.second)):
            own = multiple_of_t(multiple, replace(extras, response=False))
            values |= {prefix + name: own[name] for name in extras.tail_columns}
    return values
