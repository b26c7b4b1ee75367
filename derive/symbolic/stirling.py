"""log Γ and its derivatives at thousands of digits, where mpmath's own take minutes and cannot be stopped."""

import math
from itertools import count
from typing import Any

from flint import fmpq

from verify import check_time

Real = Any
MANY_DIGITS = 1500  # up to here, mpmath's own are quick


def log_gamma_derivative(mp: Any, order: int, z: Real) -> Real:
    """For z > 0; order 0 is log Γ, 1 is digamma. The recurrence moves z far out, for Stirling's series (DLMF 5.11)."""
    with mp.extradps(20):
        steps, passed = max(0, 2 * mp.dps - int(z)), mp.mpf(order == 0)
        for j in range(steps):
            check_time()
            passed = passed + (z + j) ** -order if order else passed * (z + j)
        z += steps
        # The nth derivative of z^-k is (-1)^n k (k + 1) ... (k + n - 1) z^-(k + n).
        sign = (-1) ** order
        if order == 0:
            total = (z - 0.5) * mp.log(z) - z + mp.log(2 * mp.pi) / 2 - mp.log(passed)
        else:
            main = mp.log(z) if order == 1 else sign * math.factorial(order - 2) * z ** (1 - order)
            total = main + sign * math.factorial(order - 1) * (z**-order / 2 + passed)
        power, ratio = z ** (-1 - order), z**-2
        for k in count(1, 2):
            check_time()
            weight = fmpq.bernoulli(k + 1) * sign * math.prod(range(k, k + order)) / (k * (k + 1))
            total += (term := power * int(weight.p) / int(weight.q))
            if abs(term) < mp.eps * abs(total):
                break
            power *= ratio
    return +total
