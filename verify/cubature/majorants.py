"""Elementary weights that are nowhere below a given one, and in whose exponents the leading terms have cancelled.

Planes bound each term by itself. So they cannot see that Γ(a) outweighs a^a, or a normal tail the square beside it.
"""

from collections.abc import Iterator, Sequence
from functools import reduce
from itertools import chain

from flint import fmpq

from verify.algebra.expr import (
    HALF,
    ONE,
    ZERO,
    Expr,
    Number,
    Variable,
    add,
    argument_of,
    combine,
    exp,
    factors_of,
    is_positive,
    log,
    multiply,
    product,
    terms_of,
)
from verify.algebra.functions import log_gamma, phi, pi
from verify.algebra.rewrite import coefficients, expand, separate
from verify.algebra.sigmoids import Phi
from verify.algebra.values import ball, evaluated
from verify.cubature.growth import Cone

Terms = dict[Expr, Expr]  # the constant that multiplies each
_KEPT = fmpq(1, 4096)  # the share of a falling term that is held back, so that the majorant still falls with it
_MOST_TERMS = 400


def majorants(weight: Expr, variables: Sequence[Variable]) -> Iterator[Expr]:
    plain = product(_elementary(base, power) for base, power in factors_of(weight))
    exponent = add(z for base, _ in factors_of(plain) if (z := argument_of(exp, base)))
    if len(terms_of(exponent)) > _MOST_TERMS:
        return
    front = multiply(each for each in factors_of(plain) if not argument_of(exp, each[0]))
    terms = _collected(add(_stirling(term, c) for term, c in terms_of(_wendel(exponent))))
    for each in (terms, *(_absorbed(terms, x) for x in variables)):
        if each:
            yield front * exp(_gathered(each))


def nested(weight: Expr, x: Variable) -> Expr | None:
    """The same, with its exponent's powers of x by Horner's rule, so that the sign of the leading one decides."""
    exponent = add(z for base, _ in factors_of(weight) if (z := argument_of(exp, base)))
    own = [term * c for term, c in terms_of(exponent) if x in term.free]
    if not 1 < len(own) < _MOST_TERMS or all(len(term.free) == 1 for term in own):
        return None
    if not (powers := coefficients(add(own), x)):
        return None
    found = reduce(lambda inner, k: powers.get(k, ZERO) + x * inner, range(max(powers), -1, -1), ZERO)
    return weight * exp(found - add(own))


def may_cancel(weight: Expr) -> bool:
    """Whether it divides by a normal tail or a gamma function, and so has majorants that say more than it does."""
    terms = (each for base, _ in factors_of(weight) for each in terms_of(argument_of(exp, base) or ZERO))
    parts = chain(((base, power, Phi) for base, power in factors_of(weight)), ((*each, log_gamma) for each in terms))
    return any(power < 0 and part.free and argument_of(function, part) for part, power, function in parts)


def straightened(expr: Expr, cone: Cone) -> Expr:
    """The same, with each sum divided by an exponential that no term outgrows on the cone, which merges with others."""

    def levelled(base: Expr, power: fmpq) -> Expr:
        if power < 0 or len(terms := terms_of(base)) < 2:
            return base
        parts = [straightened(term, cone) * c for term, c in terms]
        z = argument_of(exp, add(part for part in parts if part.free))
        if not (z and cone.sign(z) > 0):
            z = add(x * _steepest(parts, x, cone.sign(x)) for x in base.free)
        return base if z == ZERO else exp(z) * add(part * exp(-z) for part in parts)

    return multiply((levelled(base, power), power) for base, power in factors_of(expr))


def _steepest(terms: Sequence[Expr], x: Variable, way: int) -> Expr:
    """Of the constants that multiply x in their exponents, the one that makes a term grow fastest that way."""
    exponents = (add(argument_of(exp, base) or ZERO for base, _ in factors_of(term)) for term in terms)
    rates = [add(part / x * c for part, c in terms_of(z) if not (part / x).free) for z in exponents]
    return max(rates, key=lambda rate: ball(rate).mid() * way) if way else ZERO


def _elementary(base: Expr, power: fmpq) -> Expr:
    """Φ(z) > φ(z)/√(z² + 4): by Birnbaum's bound on Mills' ratio if z < 0, and else as Φ(z) ≥ 1/2."""
    if power < 0 and (z := argument_of(Phi, base)):
        return multiply([(phi(z) / (z**2 + 4) ** HALF, power)])
    return multiply([(base, power)])


def _wendel(exponent: Expr) -> Expr:
    """Γ(z + 1/2) ≤ √z Γ(z), which leaves nothing of the two that a Student density has."""
    terms = dict(terms_of(exponent))
    for term, c in terms.items():
        if c < 0 and (z := argument_of(log_gamma, term)) and is_positive(z) and terms.get(log_gamma(z + HALF)) == -c:
            exponent += (log_gamma(z + HALF) - term - log(z) / 2) * c
    return exponent


def _stirling(term: Expr, c: fmpq) -> Expr:
    """log Γ(z) exceeds Stirling's formula for every z > 0."""
    if c < 0 and term.free and (z := argument_of(log_gamma, term)) and is_positive(z):
        return ((z - HALF) * log(z) - z + log(2 * pi) / 2) * c
    return term * c


def _collected(exponent: Expr) -> Terms:
    """Multiplied out, but for squares of one variable, which are better whole."""
    found: Terms = {}
    for whole, weight in terms_of(exponent):
        is_square = len(whole.free) == 1 and [power for _, power in factors_of(whole)] == [2]
        for term, c in terms_of(whole if is_square else expand(whole)):
            constant = multiply(_constant_in(base, power) for base, power in factors_of(term))
            found[term / constant] = found.get(term / constant, ZERO) + constant * (c * weight)
    return {term: c for term, c in found.items() if c != ZERO}


def _constant_in(base: Expr, power: fmpq) -> tuple[Expr, fmpq]:
    if z := argument_of(exp, base):
        return exp(combine(each for each in terms_of(z) if not each[0].free)), power
    return ONE if base.free else base, power


def _short(constant: Expr) -> Expr:
    return constant if isinstance(constant, Number) else evaluated(constant)


def _gathered(terms: Terms) -> Expr:
    """Terms that share an exponential are one, whose sign may be plain though theirs differ."""
    cofactors: Terms = {}
    for term, c in terms.items():
        shared = multiply(each for each in factors_of(term) if argument_of(exp, each[0]))
        cofactors[shared] = cofactors.get(shared, ZERO) + term / shared * _short(c)
    return add(shared * cofactor for shared, cofactor in cofactors.items())


def _absorbed(terms: Terms, x: Variable) -> Terms | None:
    """With a gamma kernel in x at its peak: for u = kx and positive α and β, αu - β e^u ≤ α log(α/β) - α."""
    parted = {term: separate(term, x) for term in terms if x in term.free}
    for falling, (b, own) in parted.items():
        if not (u := argument_of(exp, own)) or (u / x).free or not (is_positive(b) and ball(terms[falling]) < 0):
            continue
        for rising, (a, part) in parted.items():
            if part == x and a.free and is_positive(a) and ball(c := terms[rising] * x / u) > 0:
                top = a * c * (log(a / b) + log(_short(c / (terms[falling] * (_KEPT - 1)))) - 1)
                others = {term: terms[term] * (_KEPT if term == falling else 1) for term in terms if term != rising}
                return others | {term: others.get(term, ZERO) + d for term, d in _collected(top).items()}
    return None
