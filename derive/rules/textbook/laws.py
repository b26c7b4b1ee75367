"""The law of a quantity: as declared, after an update, as a prediction, or as a function of others."""

from collections.abc import Iterator

from derive.rules.samples import variance_of
from derive.rules.textbook import updates
from derive.rules.textbook.dependence import events_of, parents, require_independent, samples_of
from derive.rules.textbook.facts import Known, choose, declared, factorial, lettered, parameter
from derive.rules.textbook.figures import as_typed
from derive.rules.textbook.maps import Map, peeled
from derive.rules.textbook.page import NotCovered, Page, say
from derive.rules.textbook.updates import as_conjugate, conclude, multiplier
from derive.terms.arithmetic import folded, is_call, is_number, product, rational, substituted, total, unnamed
from derive.terms.core import INFINITY, PI, Call, Term, Variable, as_term
from derive.terms.functions import Phi, exp, phi, sqrt
from derive.terms.notation import Given, Label, Law, Over, Running
from derive.terms.questions import P, mean, pdf

ZERO, ONE = as_term(0), as_term(1)


def law_of(page: Page, subject: Term) -> Known:
    if subject not in page.laws:
        page.laws[subject] = _found(page, subject)
    known: Known = page.laws[subject]
    return known


def _found(page: Page, subject: Term) -> Known:
    term = unnamed(subject)
    if isinstance(term, Variable):
        if term in page.model.data or events_of(page, term):
            raise NotCovered
        return _variable(page, term) if term is subject else law_of(page, term)
    if is_call(term, "min", "max"):
        return _extreme(page, subject, term)
    weights, shift = combination(term)
    if len(weights) > 1:
        return _sum(page, subject, weights, shift)
    if is_call(term, "^") and rational(term.parts[1]) == 2:
        return _square(page, subject, term.parts[0])
    return _mapped(page, subject, peeled(page, term, once=True))


def prior_of(page: Page, x: Term) -> Known:
    """As declared. The next step states it."""
    name, arguments = declared(page, x)
    if name in ("Normal", "Uniform") and rational(arguments[0]) == 0 and rational(arguments[1]) == 1:
        known = Known(name, (ZERO, ONE))
    elif name == "StudentT" and rational(arguments[1]) == 0 and rational(arguments[2]) == 1:
        df = page.letter(arguments[0], "nu", "d")
        known = Known(name, (df, ZERO, ONE), Law(name, ("", df)))
    elif name == "Bernoulli" and not arguments[0].random:
        p = page.letter(arguments[0], "p" + page.mark_for(x), "q")
        known = Known("Binomial", (ONE, p), Law("Bernoulli", ("", p)))
    else:
        known = lettered(page, name, arguments, page.mark_for(x))
    page.unsaid.append(say("{}", Call("~", x, known.law)))
    return known


def _variable(page: Page, x: Variable) -> Known:
    seen = samples_of(page, x)
    if own := parents(page, x):
        if seen or len(own) > 1:
            raise NotCovered
        return _prediction(page, x, own[0])
    if len(seen) > 1:
        raise NotCovered
    return updates.update(page, x, seen[0]) if seen else prior_of(page, x)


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
        return Known("Poisson", (product(c, x),)), Known("NegativeBinomial", (a, rest[0] / (rest[0] + c)))
    if (outer, name) == ("Normal", "Normal") and arguments[0] is x and not arguments[1].random:
        s = parameter(page, "sd", arguments[1], "s", "sigma", "s₀")
        return Known("Normal", (x, s)), Known("Normal", (a, sqrt(variance_of(rest[0]) + variance_of(s))))
    if (outer, name) == ("Poisson", "Binomial") and arguments[0] is x and not arguments[1].random:
        p = page.letter(arguments[1], "p", "q")
        return Known("Binomial", (x, p)), Known("Poisson", (product(a, p),))
    raise NotCovered


def _prediction(page: Page, new: Variable, x: Variable) -> Known:
    name, arguments = declared(page, new)
    law = law_of(page, x)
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


def combination(term: Term) -> tuple[list[tuple[Term, Term]], Term]:
    """A sum, as each random part with its constant weight, and the constant that is added."""
    pairs = list(_weighted(term, ONE))
    return [(c, part) for c, part in pairs if part.random], total(
        product(c, part) for c, part in pairs if not part.random
    )


def _weighted(term: Term, weight: Term) -> Iterator[tuple[Term, Term]]:
    own = [part for part in term.parts if part.random]
    if not term.random:
        yield weight, as_typed(term)
    elif is_call(term, "+"):
        for part in term.parts:
            yield from _weighted(part, weight)
    elif is_call(term, "neg"):
        yield from _weighted(own[0], folded(-weight))
    elif is_call(term, "*") and len(own) == 1:
        yield from _weighted(own[0], product(weight, *(as_typed(part) for part in term.parts if not part.random)))
    elif is_call(term, "/") and not term.parts[1].random:
        yield from _weighted(own[0], weight / as_typed(term.parts[1]))
    else:
        yield weight, term


def independent_laws(page: Page, parts: list[Term]) -> list[Known]:
    require_independent(page, parts)
    page.expect_several(parts)
    return [law_of(page, part) for part in parts]


def _sum(page: Page, subject: Term, weights: list[tuple[Term, Term]], shift: Term) -> Known:
    laws = independent_laws(page, [part for _, part in weights])
    if {law.name for law in laws} == {"Normal"}:
        pairs = [(c, *law.parameters) for (c, _), law in zip(weights, laws, strict=True)]
        centre = folded(total([*(product(c, m) for c, m, _ in pairs), shift]))
        variance = folded(total(product(c**2, variance_of(s)) for c, _, s in pairs))
        page.require(variance)
        words = "A linear combination of independent normals is normal. The means combine as the variables do, "
        return conclude(
            page,
            "Sum of normals",
            say(words + "and the variances add, with squared weights."),
            subject,
            Known("Normal", (centre, sqrt(variance))),
        )
    if not is_number(shift, 0) or not all(is_number(c, 1) for c, _ in weights):
        raise NotCovered
    laws = [Known(*as_conjugate(law.name, law.parameters), law.alias) for law in laws]
    name, firsts = laws[0].name, total(law.parameters[0] for law in laws)
    if any(law.name != name for law in laws) or name not in ("Poisson", "Gamma", "Binomial", "NegativeBinomial"):
        raise NotCovered
    if name != "Poisson" and not page.are_alike([law.parameters[1] for law in laws]):
        raise NotCovered
    found = Known(name, (folded(firsts), *laws[0].parameters[1:]))
    if name == "Poisson" and len(laws) == 2:
        _convolution(page, subject, laws, found)
        return conclude(page, "Name the law", say("That is the mass function of a Poisson."), subject, found)
    t = Running(page.name("t", "u"), -INFINITY, ZERO)
    each = product(*(generating_function(law, t) for law in laws))
    sentence = say("For independent variables, moment generating functions multiply.")
    left = page.given(mean(exp(t * subject)))
    page.write("Generating functions", sentence, left, each, generating_function(found, t), shared=True)
    if all(law.alias and law.alias.name == "ChiSquared" for law in laws):
        found = found._replace(alias=Law("ChiSquared", ("", page.exact(2 * firsts))))
    sentence = say(f"That is the generating function of {found.a_noun}, and it determines the law.")
    return conclude(page, "Name the law", sentence, subject, found)


def generating_function(law: Known, t: Term) -> Term:
    a, b = law.parameters[0], law.parameters[-1]
    if law.name == "Poisson":
        return exp(a * (exp(t) - 1))
    if law.name == "Binomial":
        return folded((1 - b + b * exp(t)) ** a)
    return folded((1 - t / b) ** -a if law.name == "Gamma" else (b / (1 - (1 - b) * exp(t))) ** a)


def _convolution(page: Page, subject: Term, laws: list[Known], found: Known) -> None:
    k, j = found.running(page.name("k", "n")), Running(page.name("j", "i"), ZERO, INFINITY)
    (a,), (b,), page.index = laws[0].parameters, laws[1].parameters, k.name
    terms = Over("+", Call("*", laws[0].density(j), laws[1].density(k - j)), (j, ZERO, k))
    sentence = say("Add up the ways in which two independent counts make {}.", k)
    page.write("Convolution", sentence, page.given(P(subject == k)), terms, shared=True)
    pulled = Call("*", exp(-(a + b)) / factorial(k), Over("+", choose(k, j) * a**j * b ** (k - j), (j, ZERO, k)))
    sentence = say("Take out what does not depend on {}. The rest is the expansion of {}.", j, (a + b) ** k)
    page.write("Binomial theorem", sentence, page.given(P(subject == k)), pulled, found.density(k), shared=True)


def _extreme(page: Page, subject: Term, term: Term) -> Known:
    laws, least = independent_laws(page, list(term.parts)), is_call(term, "min")
    count = as_term(len(laws))
    if least and all(law.name == "Exponential" for law in laws):
        found = Known("Exponential", (total(law.parameters[0] for law in laws),))
    elif all(as_conjugate(law.name, law.parameters)[0] == "Beta" != law.name for law in laws):
        found = Known("Beta", (ONE, count) if least else (count, ONE))
    else:
        raise NotCovered
    w = found.running(page.name("w", "t", "u"))
    each = [law.tail(w, least) for law in laws]
    joined = found.tail(w, True) if found.name == "Exponential" else each[0] ** count
    words = "The least exceeds {} just when each does" if least else "The greatest is at most {} just when each is"
    left = page.given(P(subject > w if least else subject <= w))
    page.write(
        "Independence", say(words + ", so the probabilities multiply.", w), left, Call("*", *each), joined, shared=True
    )
    function = "survival" if least else "distribution"
    return conclude(page, "Name the law", say(f"That is the {function} function of {found.a_noun}."), subject, found)


def _square(page: Page, subject: Term, x: Term) -> Known:
    law = law_of(page, x)
    if law.name != "Normal" or page.sign(law.parameters[0]) or page.sign(law.parameters[1] - 1):
        raise NotCovered
    half = ONE / 2
    found = Known("Gamma", (half, half), Law("ChiSquared", ("", ONE)))
    if page.has_written("The distribution function"):  # another square has been worked out
        return conclude(page, "Likewise", say("This is the square of a standard normal too."), subject, found, False)
    w = Running(page.name("w", "u"), ZERO, INFINITY)
    sentence = say("For {}, {} just when {}.", w > 0, subject <= w, Call("and", -sqrt(w) <= x, x <= sqrt(w)))
    sides = Phi(sqrt(w)) - Phi(-sqrt(w)), 2 * Phi(sqrt(w)) - 1
    page.write("The distribution function", sentence, page.given(P(subject <= w)), *sides, shared=True)
    sides = phi(sqrt(w)) / sqrt(w), w**-half * exp(-(w / 2)) / sqrt(2 * PI)
    page.write(
        "Differentiate",
        say("The density is the derivative in {}.", w),
        page.given(pdf(subject, w)),
        *sides,
        shared=True,
    )
    return conclude(
        page, "Recognise the kernel", say("It is that of a gamma with shape 1/2 and scale 2."), subject, found, False
    )


def _mapped(page: Page, subject: Term, change: Map) -> Known:
    if change.inner is unnamed(subject):
        raise NotCovered
    law = law_of(page, change.inner)
    found = _image(page, change, law)
    w = found.running(page.name("w", "u", "v"))
    edge = change.inverse(w)
    event = change.inner <= edge if change.rising else change.inner >= edge
    sentence = say(f"The map is {'increasing' if change.rising else 'decreasing'}, so solve for {{}}.", change.inner)
    sides = page.given(P(event)), law.tail(edge, not change.rising)
    page.write("Change of variable", sentence, page.given(P(subject <= w)), *sides, shared=True)
    return conclude(page, "Name the law", say(f"That is the distribution function of {found.a_noun}."), subject, found)


def _image(page: Page, change: Map, law: Known) -> Known:
    """The family that the map takes this one to."""
    pair, (a, b) = (change.kind, law.name), (law.parameters[0], law.parameters[-1])
    if pair in (("exp", "Normal"), ("log", "LogNormal")):
        return Known("LogNormal" if law.name == "Normal" else "Normal", law.parameters)
    if pair in (("reciprocal", "Gamma"), ("reciprocal", "InverseGamma")):
        return Known("InverseGamma" if law.name == "Gamma" else "Gamma", law.parameters)
    is_standard = law.name == "Uniform" and as_conjugate(law.name, law.parameters)[0] == "Beta"
    if change.kind == "minus log" and is_standard:
        return Known("Exponential", (folded(1 / change.size),))
    if change.kind == "line" and law.name == "Normal":
        return Known("Normal", (change.forward(a), folded(change.size * b)))
    if change.kind == "line" and law.name == "Uniform":
        return Known("Uniform", tuple(map(change.forward, (a, b) if change.rising else (b, a))))
    if pair in (("line", "Gamma"), ("line", "Exponential")) and change.rising and is_number(change.forward(ZERO), 0):
        return Known(law.name, (*law.parameters[:-1], folded(b / change.size)))
    raise NotCovered
