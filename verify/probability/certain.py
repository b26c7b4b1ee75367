"""Textbook integrals and sums whose kernels hold other variables, where their conditions hold with probability 1."""

from verify.algebra.expr import (
    INF,
    ONE,
    UNDEFINED_VALUE,
    ZERO,
    Expr,
    Extreme,
    Variable,
    add,
    argument_of,
    exp,
    factors_of,
    log,
    product,
    select,
    terms_of,
)
from verify.algebra.functions import beta, gamma
from verify.algebra.rewrite import children, coefficients, derivative, expand, score, walk
from verify.algebra.values import at, ball
from verify.analysis.segments import choose, guards, open_tests
from verify.bounds.discs import has_bounds
from verify.probability.distribution import Piece
from verify.probability.support import Support
from verify.probability.textbook import textbook_integral

_LOW_DEGREE = 6  # of a polynomial whose terms are integrated one by one, with little to cancel


def certain_integral(integrand: Expr, x: Variable, over: Piece, support: Support) -> Expr | None:
    """Over the range of a piece, whose density is not used. Where a formula is undefined, its integral is infinite."""
    if integrand.kinked or over.lower.free or over.upper.free:
        return None
    bounded = Extreme not in (type(over.lower), type(over.upper))
    if bounded and not over.lattice and (weights := coefficients(integrand, x)) and max(weights) <= _LOW_DEGREE:
        return add(c * (over.upper ** (k + 1) - over.lower ** (k + 1)) / (k + 1) for k, c in weights.items())
    if bounded and not any(x in guard.free for guard, _ in guards(integrand)):
        return None  # quadrature is easy, and a formula would be a difference that is hard to bound
    formula = (_exponential_series if over.lattice else _with_logarithms)(integrand, x, over.lower, over.upper)
    while formula and formula.kinked:
        signs = {test: support.signs(test) for test in open_tests(formula)}
        if any(len(sides) != 1 for sides in signs.values()):
            return None
        formula = choose(formula, {test: min(sides) for test, sides in signs.items()})
    if not formula:
        return None
    constants = (child for part in walk(formula) for child in children(part) if not child.free)
    if not all(ball(constant).is_finite() for constant in (constants if formula.free else [formula])):
        return None
    holds = (support.signs(guard) <= ({1} if needs_sign else {-1, 1}) for guard, needs_sign in guards(formula))
    return formula if all(holds) else None


def _exponential_series(term: Expr, x: Variable, lower: Expr, upper: Expr) -> Expr | None:
    """Σ c^x/x! = exp(c)."""
    power = term * gamma(x + 1)
    if (lower, upper) != (ZERO, INF) or not all(argument_of(exp, b) for b, _ in factors_of(power) if x in b.free):
        return None
    if any(x in guard.free for guard, _ in guards(power)) or not has_bounds(power):
        return None
    rate = expand(score(power, x))
    return None if x in rate.free else at(power, x, ZERO) * exp(exp(rate))


def _with_logarithms(integrand: Expr, x: Variable, lower: Expr, upper: Expr) -> Expr | None:
    """For a textbook kernel times whole powers of log x and log(1 - x).

    They are derivatives in a power of x or of 1 - x, in which the integral is analytic wherever its formula is defined.
    """
    for base, power in factors_of(integrand):
        if (z := argument_of(log, base)) in (x, 1 - x) and z and power.q == 1 and power > 0:
            tilt = Variable(f"⟨power of {z}⟩")
            if (value := _with_logarithms(integrand / base**power * z**tilt, x, lower, upper)) is None:
                return None
            for _ in range(int(power)):
                value = _branchwise(value, tilt)
            return at(value, tilt, ZERO)
    written = as_beta(integrand, x) if (lower, upper) == (ZERO, ONE) else None
    return written[0] if written else textbook_integral(integrand, x, lower, upper)


def as_beta(kernel: Expr, x: Variable) -> tuple[Expr, Expr, Expr] | None:
    """Its integral and its shapes. They are not multiplied out, which would hide the sign of (1 - m) k."""
    shapes, rest = {x: ONE, 1 - x: ONE}, []
    for base, power in factors_of(kernel):
        if x not in base.free:
            rest.append(base**power)
            continue
        for term, c in terms_of(argument_of(exp, base) or log(base) * power):
            if x not in term.free:
                rest.append(exp(term * c))
            elif logged := next((z for z in shapes if x not in (term / log(z)).free), None):
                shapes[logged] += term / log(logged) * c
            else:
                return None
    a, b = shapes.values()
    return product(rest) * beta(a, b), a, b


def _branchwise(value: Expr, tilt: Variable) -> Expr:
    """The derivative. A formula's choices only mark where it is undefined, or where it takes a limit."""
    if not value.kinked:
        return value if value is UNDEFINED_VALUE else derivative(value, tilt)
    test = next(iter(open_tests(value)))
    below, above = (_branchwise(choose(value, {test: side}), tilt) for side in (-1, 1))
    level = UNDEFINED_VALUE if tilt in test.free else _branchwise(choose(value, {test: 0}), tilt)
    return select(test, below, level, above)
