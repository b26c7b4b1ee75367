"""Gauss's rule for a sum over N consecutive whole numbers. Its nodes are the zeros of a discrete Chebyshev polynomial.

With n nodes it is exact up to degree 2n - 1, and its weights are positive and add up to N. So it errs by at most 2N
times the error of the best such polynomial, which by Bernstein's theorem is at most 2M ρ^(1 - 2n)/(ρ - 1).
"""

import math
from functools import lru_cache
from typing import cast

from flint import acb, arb, arb_poly, fmpq, fmpq_poly

from verify.precision import check_time, working_precision


def nodes_for(log_height: arb, wider: arb, log_tolerance: float) -> tuple[int, arb]:
    """The nodes needed, and the error that they leave in the mean of the terms."""
    rho = wider + (wider * wider - 1).sqrt()
    count = 4 * math.ceil(max(1.0, min(float(log_height) - log_tolerance + 2, 1e9) / (2 * float(rho.log()))) / 4)
    return count, (4 * log_height.exp() / rho ** (2 * count - 1) / (rho - 1)).upper()


@lru_cache(maxsize=512)
def gram_rule(terms: int, count: int, precision: int) -> tuple[list[arb], list[arb]]:
    """The nodes, measured from the middle term, and the weights. `count` is even, and less than `terms`."""
    ratios = [fmpq(j * j * (terms * terms - j * j), (4 * j * j - 1) * terms * terms) for j in range(1, count)]
    before, last = fmpq_poly([1]), fmpq_poly([0, 1])  # in 2 × node/terms
    for ratio in ratios:
        before, last = last, last * fmpq_poly([0, 1]) - before * ratio
    nodes, weights, slope, norm = [], [], last.derivative(), math.prod(ratios)
    with working_precision(precision + 3 * count):
        squares = cast("list[tuple[acb, int]]", fmpq_poly(last.coeffs()[::2]).numer().complex_roots())
        for square, _ in squares:
            check_time()
            node = square.real.sqrt()
            weight = terms * norm / (arb_poly(before)(node) * arb_poly(slope)(node))  # Christoffel's formula
            nodes += [node * terms / 2, -node * terms / 2]
            weights += [weight, weight]
    return nodes, weights
