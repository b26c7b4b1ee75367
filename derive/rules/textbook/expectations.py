"""Means that are worked out from their sums and integrals: generating functions, powers and a family's own moments."""

from flint import fmpq

from derive.rules.samples import variance_of
from derive.rules.textbook.dependence import variables
from derive.rules.textbook.facts import Known, choose, factorial
from derive.rules.textbook.figures import figure
from derive.rules.textbook.laws import ONE, combination, generating_function, law_of
from derive.rules.textbook.page import NotCovered, Page, say
from derive.rules.textbook.updates import as_conjugate
from derive.terms.arithmetic import (
    folded,
    is_call,
    is_number,
    line,
    product,
    rational,
    rebuilt,
    substituted,
    total,
    unnamed,
)
from derive.terms.core import Call, Term, Variable
from derive.terms.functions import beta, cos, exp, gamma
from derive.terms.notation import Over, Running
from derive.terms.questions import mean, var


def of_exponential(page: Page, name: str, subject: Term, exponent: Term) -> Term:
    """The mean of exp(t x), and for a normal x its variance too."""
    weights, shift = combination(exponent)
    (t, x), asked = (
        weights[0] if len(weights) == 1 and is_number(shift, 0) else (ONE, exponent),
        page.given(mean(subject)),
    )
    law = law_of(page, x)
    if law.name == "Normal":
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
    law = Known(*as_conjugate(law.name, law.parameters)) if law.name == "Exponential" else law
    if name != "mean" or law.name not in ("Poisson", "Binomial", "Gamma"):
        raise NotCovered
    at, value = law.running(page.name("k", "j") if law.lattice else page.name("u", "w")), generating_function(law, t)
    a, b = law.parameters[0], law.parameters[-1]
    page.require(*[b - t] * (law.name == "Gamma"))
    _write_definition(page, asked, exp(product(t, at)), at, law)
    if law.name == "Poisson":
        rule, words = "The exponential series", "Gather the powers of {}."
        gathered = exp(-a) * _over(page, (a * exp(t)) ** at / factorial(at), at)
    elif law.name == "Binomial":
        rule, words = "Binomial theorem", "Gather the powers of {}."
        gathered = _over(page, choose(a, at) * (b * exp(t)) ** at * (1 - b) ** (a - at), at)
    else:
        rule, words = "Gamma integral", "The integrand is a gamma kernel in {}, with another rate."
        gathered = folded(b**a / gamma(a)) if not is_number(a, 1) else b
        gathered = Call("*", gathered, _over(page, folded(at ** (a - 1) * exp(-((b - t) * at))), at))
    page.write(rule, say(words, at), asked, gathered, *page.worked(value))
    return value


def _powers(term: Term, x: Term) -> tuple[fmpq, fmpq]:
    """j and k, where the term is x^j (1 - x)^k."""
    term = unnamed(term)
    if term is x or line(term, x) == (fmpq(1), fmpq(-1)) or is_number(term, 1):
        return fmpq(int(term is x)), fmpq(int(term.random and term is not x))
    if is_call(term, "*", "/"):
        signs = [1, -1] if is_call(term, "/") else [1] * len(term.parts)
        pairs = [
            (sign * j, sign * k) for sign, (j, k) in zip(signs, (_powers(part, x) for part in term.parts), strict=True)
        ]
        return sum((j for j, _ in pairs), fmpq(0)), sum((k for _, k in pairs), fmpq(0))
    power = fmpq(1, 2) if is_call(term, "sqrt") else rational(term.parts[1]) if is_call(term, "^") else None
    if power is None or (power.q > 1 and unnamed(term.parts[0]) is not x):
        raise NotCovered
    j, k = _powers(term.parts[0], x)
    return j * power, k * power


def of_powers(page: Page, asked: Term, term: Term) -> Term:
    """They join the kernel of a beta or a gamma."""
    x, *others = variables(term)
    if others:
        raise NotCovered
    (j, k), found = _powers(term, x), law_of(page, x)
    law = Known(*as_conjugate(found.name, found.parameters))
    if law.name != "Beta" and (law.name != "Gamma" or k):
        raise NotCovered
    (a, b), at = law.parameters, law.running(x.name)
    a1, b1 = folded(a + j, figure), folded(b + k, figure)
    page.require(a1, b1)
    integral = page.integral(product(substituted(term, {x: at}), law.density(at)), at)
    page.write("Definition", say("Weight each value by its density."), asked, integral)
    value = beta(a1, b1) / beta(a, b) if law.name == "Beta" else folded(gamma(a1) / (gamma(a) * b**j))
    value = folded(b**-j * gamma(a1) / gamma(a)) if law.name == "Gamma" and j < 0 else value
    sentence = say("The integrand is the kernel of {}, whose integral is known.", Known(law.name, (a1, b1)).law)
    page.write("Recognise the kernel", sentence, asked, *page.worked(value))
    return value


def of_wave(page: Page, asked: Term, term: Term) -> Term:
    """The mean of the sine or cosine of a normal."""
    if (law := law_of(page, x := term.parts[0])).name != "Normal":
        raise NotCovered
    m, v = law.parameters[0], variance_of(law.parameters[1])
    damping = folded(exp(-(v / 2)))
    words = "The characteristic function of a centred normal is real, and this is its value at 1."
    page.write("Characteristic function", say(words), page.given(mean(cos(folded(x - m)))), damping)
    value = product(rebuilt(term, lambda _: m), damping)
    sentence = say("Write {} as {} plus {}. The sine of the second has mean 0, by symmetry.", x, m, folded(x - m))
    page.write("The addition formula", sentence, asked, *page.worked(value))
    return value


def _over(page: Page, body: Term, at: Running, start: Term | None = None) -> Term:
    return (
        Over("+", body, (at, at.lower if start is None else start, at.upper)) if at.whole else page.integral(body, at)
    )


def _write_definition(page: Page, asked: Term, g: Term, at: Running, law: Known) -> None:
    sentence = say("Weight each value by its " + ("mass." if law.lattice else "density."))
    page.write("Definition", sentence, asked, _over(page, product(g, law.density(at)), at))


def _complete_the_square(page: Page, asked: Term, x: Term, t: Term, law: Known) -> Term:
    m, v = law.parameters[0], variance_of(law.parameters[1])
    at = law.running(x.name if isinstance(x, Variable) else page.name("u", "w"))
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
    at = law.running(page.name("k", "j") if law.lattice else page.name("u", "w"))
    a, b, orders = law.parameters[0], law.parameters[-1], (1,) if name == "mean" else (1, 2)
    found = []
    for order in orders:
        # For a count, the falling power cancels against the factorial.
        g = [each if order == 1 else each * (each - 1) if law.lattice else each**2 for each in (x, at)]
        if law.name == "Poisson":
            value, words = (
                a**order,
                "Cancel against the factorial. What is left is a sum of Poisson masses, which is 1.",
            )
            middle = value * _over(page, law.density(at - order), at, ONE * order)
        elif law.name == "Binomial" and not law.alias:
            value = product(a, *[a - 1] * (order - 1), b**order)
            words = "Cancel against the binomial coefficient. What is left is a sum of binomial masses, which is 1."
            fewer = choose(a - order, at - order) * b ** (at - order) * (1 - b) ** (a - at)
            middle = product(value, _over(page, fewer, at, ONE * order))
        elif law.name == "Beta":
            middle, words = beta(a + order, b) / beta(a, b), "The integral is a beta function, and Γ(z + 1) = z Γ(z)."
            value = product(a, *[a + 1] * (order - 1)) / product(a + b, *[a + b + 1] * (order - 1))
        elif law.name == "Gamma":
            middle, words = (
                gamma(a + order) / (gamma(a) * b**order),
                "The integral is a gamma function, and Γ(z + 1) = z Γ(z).",
            )
            value = product(a, *[a + 1] * (order - 1)) / b**order
        elif law.name == "Exponential":
            middle = value = order / b**order
            words = "It goes by parts."
        elif law.name == "Uniform":
            middle = (b ** (order + 1) - a ** (order + 1)) / ((order + 1) * (b - a))
            value, words = (a + b) / 2 if order == 1 else (a**2 + a * b + b**2) / 3, "Integrate the power."
        else:
            raise NotCovered
        asked = page.given(mean(g[0]))
        _write_definition(page, asked, g[1], at, law)
        page.write("Sum" if law.lattice else "Integrate", say(words), asked, folded(middle), folded(value))
        found.append((asked, folded(value)))
    quoted = law.quoted(page, name)
    if name == "var":
        general, value = (
            total([second, *[first] * law.lattice, -(first**2)]) for first, second in zip(*found, strict=True)
        )
        sentence = say("It is the mean square less the square of the mean.")
        page.write("The variance", sentence, page.given(var(x)), general, value, quoted)
    return quoted
