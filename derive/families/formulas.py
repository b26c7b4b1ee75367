"""What the formulas of several families share."""

from collections.abc import Callable
from math import comb

from flint import fmpz

from derive.terms.arithmetic import is_call, product
from derive.terms.core import Call, Term, Value
from derive.terms.functions import gamma, log1p


def rising(start: Term, count: int) -> Term:
    return Call("*", 1, *(start + j for j in range(count)))


def shifted(centre: Term, scale: Term, standard_moment: Callable[[int], Value]) -> Callable[[int], Term]:
    """The moments of centre + scale × Z, for a symmetric Z."""
    return lambda k: Call(
        "+", *(comb(k, j) * centre ** (k - j) * scale**j * standard_moment(j) for j in range(0, k + 1, 2))
    )


def from_factorial_moments(falling: Callable[[int], Term]) -> Callable[[int], Term]:
    """E[X^k], from E[X (X - 1) ... (X - j + 1)] and Stirling's numbers."""
    return lambda k: Call("+", *(falling(j) * int(fmpz.stirling_s2(k, j)) for j in range(k + 1)))


def by_side(z: Term, tail: Term) -> tuple[Term, Term]:
    """Both tails of a symmetric distribution, from the mass beyond |z|."""
    return Call("if", z < 0, tail, 1 - tail), Call("if", z < 0, 1 - tail, tail)


def log_of_power(xi: Term, z: Term) -> Term:
    """log((1 + ξ z)^(1/ξ)), or its limit z."""
    return Call("if", xi == 0, z, log1p(xi * z) / xi)


def ways(n: Term, k: Term) -> Term:
    """The binomial coefficient, for 0 ≤ k ≤ n."""
    return gamma(n + 1) / (gamma(k + 1) * gamma(n - k + 1))


def placed(loc: Term, scale: Term, standard_moment: Callable[[int], Value]) -> Callable[[int], Term]:
    """The moments of loc + scale × Z, for any Z."""
    return lambda k: Call("+", *(comb(k, j) * loc ** (k - j) * scale**j * standard_moment(j) for j in range(k + 1)))


def falling_power(x: Term, order: int) -> Term:
    """x (x - 1) ..., with so many factors."""
    return product(x, *(x - j for j in range(1, order)))


def rest_of(p: Term) -> Term:
    """1 - p, which is c/(b + c) if p is b/(b + c)."""
    if is_call(p, "/") and is_call(whole := p.parts[1], "+") and whole.parts[0] is p.parts[0] and not whole.parts[2:]:
        return whole.parts[1] / whole
    return 1 - p
