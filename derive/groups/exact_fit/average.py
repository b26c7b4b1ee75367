"""Each group's mean and sd, with the parameters' uncertainty in them."""

import math

import numpy as np

from derive.groups.data import Doubles
from derive.groups.exact_fit.likelihood import Likelihood
from derive.groups.exact_fit.search import Summit

_NODES_FOR_THE_SD = 7


def averaged_moments(likelihood: Likelihood, top: Summit) -> tuple[Doubles, Doubles]:
    """The parameters are taken as normal, with the inverse of the information as their covariance.

    The sd bends the effects most, so it has a Gauss-Hermite rule. Given it, the others have two points on each axis,
    which is exact for cubics. Only the sd's square matters, so a negative one stands for its absolute value.
    """
    sd = likelihood.sd
    order = [sd, *(k for k in range(len(top.point)) if k != sd)]
    factor = np.linalg.cholesky(np.linalg.inv(top.last.information)[np.ix_(order, order)])[np.argsort(order)]
    axes = factor[:, 1:].T * math.sqrt(len(order) - 1)
    offsets = [*axes, *-axes] or [np.zeros(1)]
    nodes, weights = np.polynomial.hermite_e.hermegauss(_NODES_FOR_THE_SD)
    centre, sums = likelihood.moments(top.point)[0], np.zeros((2, likelihood.groups))
    for node, weight in zip(nodes, weights / weights.sum() / len(offsets), strict=True):
        for offset in offsets:
            point = top.point + node * factor[:, 0] + offset
            point[sd] = abs(point[sd])
            mean, variance = likelihood.moments(point)
            sums += weight * np.array([mean - centre, (mean - centre) ** 2 + variance])
    return centre + sums[0], np.sqrt(sums[1] - sums[0] ** 2)
