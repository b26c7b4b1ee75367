"""Integrals of polynomials, and of the kernels that are known by their score: normal, gamma, beta, power, exponential.

Each formula is undefined just where its integral diverges, and an undefined value is never given as an answer.
"""

from collections.abc import Callable

from verify.algebra.expr import (
    HALF,
    INF,
    NEG_INF,
    ONE,
    UNDEFINED_VALUE,
    ZERO,
    Expr,
    Extreme,
    Number,
    Variable,
    add,
    exp,
    factors_of,
    is_positive,
    log,
    select,
    terms_of,
)
from verify.algebra.functions import beta, betainc, betainc_upper, gammainc, gammainc_upper, log_gamma, pi
from verify.algebra.identity import is_zero
from verify.algebra.rewrite import coefficients, expand, rational_polynomial, score, separate, substitute
from verify.algebra.sigmoids import Phi
from verify.algebra.values import at, ball, compare, decided
from verify.analysis.segments import guards
from verify.bounds.discs import has_bounds
from verify.errors import Unsupported
from verify.probability.distribution import Formulas, Piece

_HIGHEST_DEGREE = 1000  # of a polynomial that is integrated term by term


def term_by_term(integrand: Expr, x: Variable, integral: Callable[[Expr], Expr | None]) -> Expr | None:
    """`integral` is given the factor in x of each term."""
    parts = []
    for term, c in terms_of(expand(integrand, lambda base: x in base.free and base != 1 - x)):
        outside, own = separate(term, x)
        if (value := integral(own)) is None:
            return None
        parts.append(outside * value * c)
    return add(parts)


def as_family(kernel: Expr, x: Variable, lower: Expr, upper: Expr) -> Piece | None:
    """The kernel as a piece with its mass and its tails, if it is a whole normal, gamma or beta kernel."""
    if (slope := _score(kernel, x, (lower, upper))) is None:
        return None

    def piece(mass: Expr, below: Expr, above: Expr) -> Piece:
        return Piece(kernel, lower, upper, mass=mass, formulas=Formulas(lambda: (below, above)))

    if (lower, upper) == (NEG_INF, INF) and (line := coefficients(slope, x)) and max(line) == 1:
        centre, scale = -line.get(0, ZERO) / line[1], (-line[1]) ** HALF
        z = (x - centre) * scale
        return piece(at(kernel, x, centre) * (2 * pi) ** HALF / scale, Phi(z), Phi(-z))
    if (lower, upper) == (ZERO, INF) and (line := coefficients(slope * x, x)) and len(powers := line.keys() - {0}) == 1:
        (n,) = powers
        shape, rate = (line.get(0, ZERO) + 1) / n, -line[n] / n
        mass = at(kernel, x, ONE) * exp(rate + log_gamma(shape)) / n / _positive(rate) ** shape
        return piece(mass, gammainc(shape, rate * x**n), gammainc_upper(shape, rate * x**n))
    if (lower, upper) == (ZERO, ONE):
        line = coefficients(add(term * x * (1 - x) * c for term, c in terms_of(expand(slope))), x)
        if line is not None and max(line, default=0) <= 1:
            a, b = line.get(0, ZERO) + 1, 1 - line.get(0, ZERO) - line.get(1, ZERO)
            return piece(at(kernel, x, HALF) * 2 ** (a + b - 2) * beta(a, b), betainc(a, b, x), betainc_upper(a, b, x))
    return None


def incomplete_integral(kernel: Expr, x: Variable, start: Expr, stop: Expr) -> Expr | None:
    """Over any part of the range of a normal, gamma or beta kernel whose whole integral is finite."""
    for lower, upper in ((ZERO, ONE), (ZERO, INF), (NEG_INF, INF)):
        if compare(lower, start) <= 0 <= compare(upper, stop) and (family := as_family(kernel, x, lower, upper)):
            if family.mass and ball(family.mass).is_finite():
                return family.mass * family.share(x, start, stop)
    return None


def textbook_integral(kernel: Expr, x: Variable, lower: Expr, upper: Expr) -> Expr | None:
    if isinstance(lower, Number) and isinstance(upper, Number):
        if (polynomial := rational_polynomial(kernel, x, _HIGHEST_DEGREE)) is not None:
            area = polynomial.integral()
            return Number(area(upper.value) - area(lower.value))
    if (lower, upper) == (NEG_INF, ZERO):
        return textbook_integral(substitute(kernel, {x: -x}), x, ZERO, INF)
    if (lower, upper) == (NEG_INF, INF) and not as_family(kernel, x, lower, upper):
        halves = [textbook_integral(kernel, x, *half) for half in ((NEG_INF, ZERO), (ZERO, INF))]
        return add(half for half in halves if half) if all(halves) else None
    if (slope := _score(kernel, x, (ZERO, lower, upper))) is None:
        return _beta_prime(kernel, x) if (lower, upper) == (ZERO, INF) else None
    if (line := coefficients(slope, x)) is not None and max(line, default=0) == 0:
        if _score(kernel, x, (lower, upper)) is None:
            return None
        return _elementary(kernel, x, lower, upper, line.get(0, ZERO), NEG_INF)
    if (line := coefficients(slope * x, x)) is not None and max(line, default=0) == 0 and lower is not NEG_INF:
        rate = line.get(0, ZERO) + 1
        if (value := _elementary(kernel * x, x, lower, upper, rate, ZERO)) is None or lower == ZERO:
            return value
        across = select(rate, UNDEFINED_VALUE, UNDEFINED_VALUE, value)  # a range that reaches zero may hold a pole
        return decided(select(lower if upper is INF else lower * upper, across, across, value))
    if family := as_family(kernel, x, lower, upper):
        return family.mass
    return _stretched_gamma(kernel, slope, x) or _beta_prime(kernel, x) if (lower, upper) == (ZERO, INF) else None


def _stretched_gamma(kernel: Expr, slope: Expr, x: Variable) -> Expr | None:
    """The kernel x^a exp(-r x^n), for any n. In u = x^n it is a gamma kernel."""
    parts: dict[Expr, Expr] = {}
    for term, c in terms_of(expand(slope * x)):
        outside, own = separate(term, x)
        parts[own] = parts.get(own, ZERO) + outside * c
    first = parts.pop(ONE, ZERO) + 1
    if len(parts) != 1:
        return None
    ((power, weight),) = parts.items()
    if x in (n := expand(score(power, x) * x)).free or at(power, x, ONE) != ONE:
        return None
    shape, rate = expand(first / n), expand(-weight / n)  # so that the rate cancels against the kernel's own
    return decided(at(kernel, x, ONE) * exp(rate + log_gamma(shape)) / abs(n) / _positive(rate) ** shape)


def _beta_prime(kernel: Expr, x: Variable) -> Expr | None:
    """The kernel x^a (1 + r x^k)^m, as of half a Student variable. In u = r x^k/(1 + r x^k) it is a beta kernel."""
    sums = {base for guard, _ in guards(kernel) for base, _ in factors_of(guard) if x in base.free} - {x}
    if len(sums) != 1 or kernel.kinked or not has_bounds(kernel):
        return None
    (base,) = sums
    if (terms := coefficients(base, x)) is None or len(terms) != 2 or 0 not in terms:
        return None
    k = max(terms)
    line = coefficients(
        add(term * x * base * c for term, c in terms_of(expand(score(kernel, x), lambda b: b != base))), x
    )
    if line is None or not line.keys() <= terms.keys():
        return None
    near, far = (expand(line.get(degree, ZERO) / terms[degree]) for degree in (0, k))  # its powers at 0 and at infinity
    rate, first = _positive(terms[k] / terms[0]), (near + 1) / k
    return decided(
        at(kernel, x, ONE) * (1 + rate) ** ((near - far) / k) / rate**first * beta(first, -(far + 1) / k) / k
    )


def _score(kernel: Expr, x: Variable, singular: tuple[Expr, ...]) -> Expr | None:
    """If the kernel is analytic but for some points. Only then does its score tell it: x/√(x²) has the score 0."""
    bases = (base for guard, _ in guards(kernel) for base, _ in factors_of(guard))
    for base in (base for base in bases if x in base.free and not is_positive(base)):
        points = (point for point in singular if not isinstance(point, Extreme))
        if max(coefficients(base, x) or [0]) != 1 or not any(is_zero(substitute(base, {x: point})) for point in points):
            return None
    try:
        return score(kernel, x)
    except Unsupported:
        return None


def _elementary(scaled: Expr, x: Variable, lower: Expr, upper: Expr, rate: Expr, origin: Expr) -> Expr | None:
    """The antiderivative is scaled/rate. It vanishes at `origin` if the rate is positive, else at infinity."""
    if rate == ZERO:
        plain = origin is NEG_INF and not (isinstance(lower, Extreme) or isinstance(upper, Extreme))
        return scaled * (upper - lower) if plain else None
    if lower == origin:
        return None if upper is INF else at(scaled, x, upper) / _positive(rate)
    if upper is INF:
        return at(scaled, x, lower) / _positive(-rate)
    if lower is NEG_INF:
        return None
    value = (at(scaled, x, upper) - at(scaled, x, lower)) / rate
    if not rate.free:
        return value
    level = at(scaled, x, upper) * (upper - lower if origin is NEG_INF else log(upper / lower))
    return select(rate, value, level, value)


def _positive(value: Expr) -> Expr:
    """The value where it is positive, and undefined elsewhere."""
    return select(value, UNDEFINED_VALUE, UNDEFINED_VALUE, value)
