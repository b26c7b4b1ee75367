"""The multivariate normal distribution."""

from collections.abc import Sequence
from dataclasses import replace

from derive.errors import InputError
from derive.families.family import Moments, Rule, positive
from derive.families.normal import normal
from derive.families.vectors import Draw, VectorLaw, listed, worked_out
from derive.terms.arithmetic import rational
from derive.terms.core import Value, as_term
from derive.terms.functions import sqrt
from derive.terms.vectors import Vector


def MultivariateNormal(mean: Sequence[Value] | Vector, *, cov: Sequence[Sequence[Value]]) -> VectorLaw:
    """Each element is normal about its regression on the earlier ones. `cov` must be positive definite."""
    centres = listed(mean, "the mean of MultivariateNormal")
    size = len(centres)
    if not hasattr(cov, "__len__") or len(cov) != size or any(len(listed(row, "a row of cov")) != size for row in cov):
        raise InputError(f"the mean has {size} elements, so cov must be {size} lists of {size}")
    entries = [list(map(as_term, row)) for row in cov]
    pairs = ((entries[i][j], entries[j][i]) for i in range(size) for j in range(i))
    symmetric = [Rule(a == b, a - b, "cov must be symmetric: its mirrored entries must differ by 0") for a, b in pairs]

    def chain(draw: Draw) -> None:
        moments = Moments(centres, entries)  # each vector that is drawn has its own
        means, rest = list(centres), [list(row) for row in entries]
        for k in range(size):
            rule = positive(variance := rest[k][k], "cov must be positive definite: each conditional variance")
            law = normal(means[k], sqrt(variance), rules=[*(symmetric if k == 0 else ()), rule])
            surprise = draw(replace(law, whole=moments)) - means[k]
            for i in range(k + 1, size):
                if rational(slope := worked_out(rest[i][k] / variance)) != 0:
                    means[i] = means[i] + slope * surprise
                    for j in range(k + 1, i + 1):
                        rest[i][j] = worked_out(rest[i][j] - slope * rest[j][k])

    return VectorLaw(chain)
