"""The law of a draw whose parameter is averaged out."""

from derive.rules.samples import variance_of
from derive.rules.textbook.figures import as_typed, figure
from derive.rules.textbook.gains import multiplier
from derive.rules.textbook.known import Known, declared, parameter
from derive.rules.textbook.linear import ONE, ZERO, combination, times
from derive.rules.textbook.page import NotCovered, Page, say
from derive.rules.textbook.sums import geometric_sum, thinned
from derive.rules.textbook.updates import as_conjugate, conclude
from derive.terms.arithmetic import folded, is_number, product, substituted, total, unnamed
from derive.terms.core import INFINITY, Call, Term, Variable
from derive.terms.functions import sqrt
from derive.terms.notation import Given, Label, Law, Over
from derive.terms.questions import P, mean, pdf


def predicted(page: Page, name: str, arguments: tuple[Term, ...], x: Term, law: Known) -> tuple[Known, Known]:
    """The law of a draw from a family given x, and its law when x is averaged out."""
    outer, (a, *rest) = as_conjugate(law.name, law.parameters)
    if outer == "Beta" and name == "Binomial" and arguments[1] is x and not arguments[0].random:
        n = page.letter(arguments[0], "n", "m", "N")
        return Known("Binomial", (n, x)), Known("BetaBinomial", (n, a, rest[0]))
    if (outer, name) == ("Beta", "Bernoulli") and arguments[0] is x:
        p = a / (a + rest[0])
        return Known("Binomial", (ONE, x)), Known("Binomial", (ONE, p))
    if (outer, name) == ("Gamma", "Poisson"):
        c = multiplier(arguments[0], x)
        c = c if is_number(c, 1) else page.letter(c, "t", "c")
        p = rest[0] / (rest[0] + c)
        return Known("Poisson", (product(c, x),)), Known("Geometric", (p, ZERO)) if is_number(a, 1) else Known(
            "NegativeBinomial", (a, p)
        )
    if (outer, name) == ("Normal", "Normal") and arguments[0] is x and not arguments[1].random:
        s = parameter(page, "sd", arguments[1], "s", "sigma", "s₀")
        return Known("Normal", (x, s)), Known("Normal", (a, sqrt(variance_of(rest[0]) + variance_of(s))))
    if (outer, name) == ("Poisson", "Binomial") and arguments[0] is x and not arguments[1].random:
        p = page.letter(arguments[1], "p", "q")
        return Known("Binomial", (x, p)), Known("Poisson", (product(a, p),))
    raise NotCovered


def prediction(page: Page, new: Variable, x: Variable, law: Known) -> Known:
    name, arguments = declared(page, new)
    if (name, law.name) == ("Gamma", "Geometric") and arguments[0] is x and not arguments[1].random:
        return geometric_sum(page, new, x, page.letter(arguments[1], "lambda", "r"), law)
    law = Known(*as_conjugate(law.name, law.parameters)) if law.name == "Geometric" else law
    if name == "Binomial" and law.name in ("Binomial", "NegativeBinomial") and arguments[0] is x:
        if not arguments[1].random:
            return thinned(page, new, x, page.letter(arguments[1], "q", "r"), law)
    if name == law.name == "Normal" and arguments[0] is not x and not arguments[1].random:
        return _of_a_line(page, new, x, law, *arguments)
    inner, found = predicted(page, name, arguments, x, law)
    which = "posterior" if page.conditions else "distribution"
    if name == "Normal":
        sentence = say(
            "{} is {} plus independent normal noise of variance {}, so the variances add.",
            new,
            x,
            variance_of(inner.parameters[1]),
        )
        return conclude(page, "Predict", sentence, new, found)
    at = law.running(x.name)
    if name == "Bernoulli":
        sentence = say(f"The chance of a success is the mean of {{}} under its {which}.", x)
        p = page.result(found.parameters[1], "p", "q")
        page.write(
            "Predict",
            sentence,
            page.given(P(new == 1)),
            page.given(mean(x)),
            *page.worked(found.parameters[1]),
            shared=True,
        )
        return Known("Binomial", (ONE, p), Law("Bernoulli", ("", p)))
    k = found.running(page.name("k", "j"))
    page.index = k.name
    if law.lattice:
        mass = inner._replace(parameters=(at, inner.parameters[1])).density(k)
        average: Term = Over("+", product(mass, law.density(at)), (at, k, INFINITY))
        words = "Sum over the values of {}. What is left of the sum is the exponential series."
    else:
        mass = inner._replace(parameters=tuple(substituted(term, {x: at}) for term in inner.parameters)).density(k)
        labels = Label(mass, "{}", Given(P(new == k), [at])), Label(law.density(at), "{}", page.given(pdf(x, at)))
        average = page.integral(Call("*", *labels), at)
        function = "beta" if found.name == "BetaBinomial" else "gamma"
        words = f"Average the {inner.facts.noun} over the {which} of {{}}. The integral is a {function} function."
    rule = "Thinning" if law.lattice else "Predict"
    page.write(rule, say(words, x), page.given(P(new == k)), average, found.density(k), shared=True)
    return conclude(page, "Name the law", say(f"That is the mass function of {found.a_noun}."), new, found)


def _of_a_line(page: Page, new: Variable, x: Variable, law: Known, line: Term, sd: Term) -> Known:
    weights, shift = combination(unnamed(line))
    if len(weights) != 1 or weights[0][1] is not x:
        raise NotCovered
    c, (m, t), noise = weights[0][0], law.parameters, variance_of(parameter(page, "sd", sd, "s", "sigma", "s₀"))
    spread = total([folded(times(folded(c**2), variance_of(t)), figure), noise])
    found = Known("Normal", (folded(total([times(c, m), shift]), figure), sqrt(spread)))
    words = "{} is {} plus independent normal noise of variance {}. The slope comes out squared, and the variances add."
    return conclude(page, "Predict", say(words, new, as_typed(line), noise), new, found)
