"""Means that are worked out from their sums and integrals: generating functions, powers and a family's own moments."""

from flint import fmpq

from derive.families.parameters import variance_of
from derive.rules.textbook import calculus, mixtures
from derive.rules.textbook.dependence import are_independent, variables
from derive.rules.textbook.figures import put_in
from derive.rules.textbook.known import Known, generating_function
from derive.rules.textbook.laws import law_of
from derive.rules.textbook.linear import ONE, combination, powers_in, times
from derive.rules.textbook.page import NotCovered, Page, say
from derive.rules.textbook.series import falling_moment
from derive.terms.arithmetic import (
    folded,
    is_call,
    is_number,
    product,
    rational,
    rebuilt,
    substituted,
    total,
    unnamed,
)
from derive.terms.core import INFINITY, Call, Number, Symbol, Term, as_term
from derive.terms.functions import beta, cos, digamma, exp, gamma, log
from derive.terms.notation import Abbreviation, Label, Running, figure
from derive.terms.questions import mean, pdf, var

_MOST_STEPS = 4  # of a recurrence that is written out
_z = Symbol("z")
_RECURRENCE = say("Then use {}.", gamma(_z + 1) == _z * gamma(_z))


def of_exponential(page: Page, name: str, subject: Term, exponent: Term) -> Term:
    """The mean of exp(t x), and for a normal x its variance too."""
    weights, shift = combination(exponent)
    (t, x), asked = (
        weights[0] if len(weights) == 1 and is_number(shift, 0) else (ONE, exponent),
        page.given(mean(subject)),
    )
    if name == "mean" and weights[1:] and any(page.is_symbolic(c) for c, _ in weights):
        if are_independent(page, [part for _, part in weights]):
            raise NotCovered  # the factors are taken one by one, which asks nothing of the sign of a weight
    law = law_of(page, x)
    law = law if law.form.is_normal else law.in_letters(page)
    if law.form.is_normal:
        first = _complete_the_square(page, asked, x, t, law)
        if name == "mean":
            return first
        m, v = law.parameters[0], variance_of(law.parameters[1])
        second = folded(exp(product(2, t, m) + product(2, t**2, v)))
        sentence = say("The same holds with {} in the exponent.", folded(product(2, t, x)))
        page.write("The mean square", sentence, page.given(mean(subject**2)), *page.worked(second))
        value = second - folded(exp(product(2, t, m) + product(t**2, v)))
        general = page.given(mean(subject**2)) - asked**2
        sentence = say("It is the mean square less the square of the mean.")
        page.write("The variance", sentence, page.given(var(subject)), general, *page.worked(value, numbers=False))
        return value
    if name != "mean" or not law.form.as_gamma:
        raise NotCovered
    law = law if law.parameters[1:] else law.general
    at, value, (a, b) = law.running(page.value_name(x)), generating_function(law, t), law.parameters
    page.require(b - t)
    front, density = folded(b**a / gamma(a)) if not is_number(a, 1) else b, law.density(at)
    if isinstance(rate := folded(b), Number) and rate.value.p == 1 < rate.value.q:  # as for a chi-squared
        below = folded(Number(1 / rate.value) ** a * gamma(a))
        front, density = 1 / below, folded(at ** (a - 1) * exp(-times(rate, at))) / below
    sentence = say("Weight each value by its density.")
    page.write("Definition", sentence, asked, page.integral(product(exp(times(t, at)), density), at))
    gathered = page.integral(product(front, folded(at ** (a - 1) * exp(-((b - t) * at)))), at)
    words = "Gather the exponents." + " That leaves a gamma kernel with another rate." * (not is_number(a, 1))
    finite = say("") if page.is_positive(folded(-t)) else say("The integral is finite for {}.", Call("<", t, b))
    page.write(
        "Integrate",
        say(words).then(finite),
        asked,
        gathered,
        *page.worked(value),
    )
    return value


def of_powers(page: Page, subject: Term) -> Term:
    """They join the kernel of a beta or a gamma."""
    asked, term = page.given(mean(subject)), unnamed(subject)
    x, *others = variables(term)
    if others:
        raise NotCovered
    (j, k), found = powers_in(term, x), law_of(page, x).in_letters(page)
    law = found.general
    is_beta = found.form.as_beta or (law.form.as_beta and j and k)  # one power of a uniform is sooner integrated
    if not is_beta and (not found.form.as_gamma or k):
        raise NotCovered
    (a, b), at = law.parameters, law.running(page.value_name(x))
    a1, b1 = folded(a + j, figure), folded(b + k, figure) if k else b
    page.require(a1, b1)
    height = Label(law.density(at), "{}", page.given(pdf(x, at)))
    if law.form.as_beta:
        joined = at ** folded(a1 - 1, figure) * (1 - at) ** folded(b1 - 1, figure) / beta(a, b)
    else:
        joined = b**a * at ** folded(a1 - 1, figure) * exp(-(b * at)) / gamma(a)
    integrals = (page.integral(body, at) for body in (product(substituted(term, {x: at}), height), folded(joined)))
    page.write("Definition", say("Weight each value by its density, and gather the powers."), asked, *integrals)
    top, bottom = [beta(a1, b1)], [beta(a, b)]
    if law.form.as_gamma:
        top, bottom = [gamma(a1)], [gamma(a)] * (not is_number(a, 1))
        (bottom if j > 0 else top).append(folded(b ** abs(j)))
    value = product(*top) / product(*bottom) if bottom and not is_number(product(*bottom), 1) else product(*top)
    sentence = say("The integrand is the kernel of {}, whose integral is known.", Known(law.name, (a1, b1)).law)
    if j.q == k.q == 1 and abs(j) + abs(k) <= _MOST_STEPS:
        ratios = [(a, j, 1), *([(b, k, 1), (a + b, j + k, -1)] if law.form.as_beta else [])]
        general, value = value, _stepped(ratios, b, j if law.form.as_gamma else fmpq(0))
        value = page.shortened(value, slack=2) if page.is_symbolic(value) and put_in(value) is value else value
        page.write("Recognise the kernel", sentence.then(_RECURRENCE), asked, general, *page.worked(value))
    else:
        page.write("Recognise the kernel", sentence, asked, *page.worked(value))
    return value


def _stepped(ratios: list[tuple[Term, fmpq, int]], rate: Term, power: fmpq) -> Term:
    """A product of powers of Γ(z + j)/Γ(z), each for a whole j, over a power of the rate."""
    factors: dict[bool, list[Term]] = {True: [], False: []}
    for z, j, side in ratios:
        shifts = range(int(j.p)) if j > 0 else range(-1, int(j.p) - 1, -1)
        factors[side * j > 0] += [folded(z + shift) for shift in shifts]
    factors[power < 0].append(rate ** abs(power))
    return folded(product(*factors[True]) / product(*factors[False]))


def of_logarithm(page: Page, subject: Term) -> Term:
    """Of a gamma or a beta: the logarithm comes down when the kernel is differentiated in its shape."""
    if not is_call(term := unnamed(subject), "log") or len(own := variables(term)) != 1:
        raise NotCovered
    x, found = own[0], law_of(page, own[0]).in_letters(page)
    law, powers = found.general, powers_in(term.parts[0], x)
    if powers == (fmpq(0), fmpq(1)) and found.form.as_beta:
        law = Known(law.name, law.parameters[::-1])
    elif powers != (fmpq(1), fmpq(0)) or not (found.form.as_gamma or found.form.as_beta):
        raise NotCovered
    (a, b), at, c = law.parameters, law.running(page.value_name(x)), Running(page.name("c", "s"), as_term(0), INFINITY)
    if law.form.as_gamma:
        kernel, whole, rest = at ** (c - 1) * exp(-product(b, at)), gamma(c) / b**c, log(b)
    else:
        kernel, whole, rest = at ** (c - 1) * (1 - at) ** (b - 1), beta(c, b), digamma(c + b)
    value = substituted(digamma(c) - rest, {c: a})
    if not page.is_news(f"logarithm of a {law.name}", c.lower):
        sentence = say("{}.", Call("~", page.given(term.parts[0]), law.law))
        page.write("Likewise", sentence, page.given(mean(subject)), *page.worked(value))
        return value
    if powers[1]:
        page.opening = page.opening.then(say("{}, so work with that.", Call("~", page.given(term.parts[0]), law.law)))
    page.write(f"The {law.facts.noun} integral", say("It holds for every {}.", c > 0), page.integral(kernel, at), whole)
    sentence = say("Take the derivative of both sides in {}. That of {} is {}.", c, log(gamma(c)), digamma(c))
    page.write(
        "Differentiate", sentence, page.integral(product(kernel, log(at)), at), Call("*", whole, digamma(c) - rest)
    )
    sentence = say("Put {}, and divide by the first integral.", c == a)
    page.write("The mean", sentence, page.given(mean(subject)), *page.worked(value))
    return value


def of_wave(page: Page, asked: Term, term: Term) -> Term:
    """The mean of the sine or cosine of a normal."""
    if not (law := law_of(page, x := term.parts[0])).form.is_normal:
        raise NotCovered
    m, v = law.parameters[0], variance_of(law.parameters[1])
    damping = folded(exp(-(v / 2)))
    words = "The characteristic function of a centred normal is real, and this is its value at 1."
    page.write("Characteristic function", say(words), page.given(mean(cos(folded(x - m)))), damping)
    value = product(rebuilt(term, lambda _: m), damping)
    sentence = say("Write {} as {} plus {}. The sine of the second has mean 0, by symmetry.", x, m, folded(x - m))
    page.write("The addition formula", sentence, asked, *page.worked(value))
    return value


def _complete_the_square(page: Page, asked: Term, x: Term, t: Term, law: Known) -> Term:
    m, v = law.parameters[0], variance_of(law.parameters[1])
    at = law.running(page.value_name(x))
    centre, left_over = folded(m + product(t, v)), folded(product(t, m) + product(t**2, v) / 2)
    before = folded(product(t, at) - (at - m) ** 2 / (2 * v))
    sentence = say("Add {} to the exponent of the normal density.", folded(product(t, at)))
    page.write("Complete the square", sentence, before, folded(left_over - (at - centre) ** 2 / (2 * v)), shared=True)
    moved = Known("Normal", (centre, law.parameters[1]))
    sentence = say(
        "The square makes the density of {}, whose integral is 1. The rest comes out as a factor.", moved.law
    )
    page.write("Integrate", sentence, asked, *page.worked(exp(left_over)), shared=True)
    return exp(left_over)


def from_the_definition(page: Page, name: str, x: Term, law: Known) -> Term:
    """A family's own moment is derived, and not quoted, when it is asked for in symbols."""
    if law.form.is_normal_in_logarithm:
        return _through_its_logarithm(page, name, x, law)
    found: list[tuple[Term, Term]] = []
    is_falling = law.facts.series is not None and not law.alias
    for order in (1,) if name == "mean" else (1, 2):
        g = x if order == 1 else x * (x - 1) if is_falling else x**2
        if is_falling:
            value = falling_moment(page, x, order)
        elif law.lattice:
            value = page.exact(mixtures.answer(page, mean(g)))
        elif law.form.as_gamma or law.form.as_beta:
            value = of_powers(page, g)
        else:
            page.forget_letters()
            value = calculus.mean_of(page, g)
        found.append((page.given(mean(g)), value))
    if any(value.asks for _, value in found):
        raise NotCovered
    quoted = law.quoted(page, name)
    if name == "var":
        general, value = (
            total([second, *[first] * is_falling, -(first**2)]) for first, second in zip(*found, strict=True)
        )
        sentence = say("It is the mean square less the square of the mean.")
        sentence = sentence.then(say("Write {}.", x**2 == x * (x - 1) + x)) if is_falling else sentence
        page.write("The variance", sentence, page.given(var(x)), general, value, quoted)
    return quoted


def _through_its_logarithm(page: Page, name: str, x: Term, law: Known) -> Term:
    y = Abbreviation(page.name("Y", "W"), log(x))
    page.laws[y] = normal = Known("Normal", law.parameters)
    page.forget_letters()
    page.opening = page.opening.then(say("Write {}, where {}.", x == exp(y), Call("~", y, normal.law)))
    of_exponential(page, name, x, y)
    return law.quoted(page, name)


def of_a_normal_power(page: Page, subject: Term) -> Term:
    if not is_call(term := unnamed(subject), "^") or (order := rational(term.parts[1])) not in (3, 4):
        raise NotCovered
    if not (law := law_of(page, term.parts[0])).form.is_normal or rational(page.exact(law.parameters[0])) == 0:
        raise NotCovered
    (m, s), z = law.parameters, Symbol(page.name("z", "u"))
    v = variance_of(s)
    value = (
        m**3 + product(3, m, v)
        if order == 3
        else total([m**4, product(6, m**2, v), product(3, s**4 if is_call(v, "^") else v**2)])
    )
    words = "Write {} for a standard normal {}, and expand. Odd powers of {} have mean 0, and its square has mean 1."
    sentence = say(words, term.parts[0] == m + product(s, z), z, z).then(
        say("Its fourth power has mean 3." * (order == 4))
    )
    page.write("Standardise", sentence, page.given(mean(subject)), *page.worked(value))
    return value
