"""Conjugate updates, through the sufficient statistics."""

from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple

from flint import fmpq

from derive.rules.samples import Sample, normal_sums, spelling, variance_of
from derive.rules.steps import Phrase
from derive.rules.textbook.dependence import lineage, samples_of
from derive.rules.textbook.figures import as_typed, short
from derive.rules.textbook.known import Known, declared, lettered, parameter
from derive.rules.textbook.linear import powers_in
from derive.rules.textbook.page import NotCovered, Page, say
from derive.terms.arithmetic import folded, is_call, is_number, product, rational, substituted, total, unnamed
from derive.terms.core import INFINITY, Call, Number, Term, Variable, X, as_term
from derive.terms.functions import exp, log, sqrt
from derive.terms.notation import Column, Label, Letter, Over, Running
from derive.terms.questions import pdf

BAYES, UPDATE = "Bayes' rule", "Conjugate update"
_KERNELS: dict[str, Callable[[Term, Term, Term], Term]] = {
    "Beta": lambda x, u, v: x**u * (1 - x) ** v,
    "Gamma": lambda x, u, v: x**u * exp(-(x * v if isinstance(v, Letter) and v.name[0] == "Σ" else product(v, x))),
    "InverseGamma": lambda x, u, v: x ** (-u) * exp(-_over(v, x)),
}
# For a prior and a family: the place of the unknown parameter, and what each value adds, given the other parameter.
_STATISTICS: dict[tuple[str, str], tuple[int, Callable[[Term, Term], Term]]] = {
    ("Gamma", "Pareto"): (0, lambda y, least: log(y / least)),
    ("Gamma", "Beta"): (0, lambda y, _: log(1 / y)),
    ("InverseGamma", "Laplace"): (1, lambda y, centre: abs(y - centre)),
}
_LONGEST_SYMBOLIC_SUM = 12


class Gain(NamedTuple):
    """What the data add to a prior's two parameters, and how to speak of them."""

    first: Term
    second: Term
    words: Phrase


def _over(top: Term, x: Term) -> Term:
    return top.parts[0] / (top.parts[1] * x) if is_call(top, "/") else top / x


def update(page: Page, x: Variable, seen: list[Sample]) -> Known:
    name, arguments = as_conjugate(*declared(page, x))
    if name in _KERNELS:
        if (own := declared(page, x)[0]) != name:
            page.unsaid.append(say(f"the {own.lower()} prior is written as a {name.lower()}"))
        return _by_gains(page, x, lettered(page, name, arguments), seen)
    if censored(page, x) and name:
        raise NotCovered
    if name == "Pareto" and not seen[1:]:
        return _pareto(page, x, lettered(page, name, arguments), seen[0])
    if name == "Normal" or (is_flat(page, x) and not censored(page, x)):
        law = lettered(page, name, arguments, "", "m m₀", "t tau t₀") if name else None
        if seen[1:]:
            raise NotCovered
        return _normal(page, x, law, seen[0])
    for prior, kernel in _as_kernels(page, x):
        with page.attempt():
            return _by_gains(page, x, prior, seen, kernel)
    raise NotCovered


def _as_kernels(page: Page, x: Term) -> Iterator[tuple[Known, Term]]:
    """A `Density` that is a power, such as Jeffreys' prior, belongs to a conjugate family or is the limit of one."""
    (part, *others) = page.law(x).components
    if others or part.family or part.is_atom or rational(part.arguments[1]) != 0:
        return
    kernel, _, upper = part.arguments
    (j, k), zero = powers_in(kernel, X), as_term(0)
    if rational(upper) == 1:
        yield Known("Beta", (Number(j + 1), Number(k + 1))), kernel
    elif upper is INFINITY and not k:
        yield Known("Gamma", (Number(j + 1), zero)), kernel
        yield Known("InverseGamma", (Number(-j - 1), zero)), kernel


def censored(page: Page, x: Term) -> list[Term]:
    """The times that lifetimes of rate x were seen to outlast, if no other event bears on x."""
    times = []
    for event in (event for event in page.events if x in lineage(page, event)):
        y, edge = event.parts if is_call(event, ">", ">=") else (x, x)
        if not isinstance(y, Variable) or edge.random or y in page.model.data or declared(page, y)[0] != "Exponential":
            return []
        if declared(page, y)[1][0] is not x or sum(y in lineage(page, each) for each in page.events) > 1:
            return []
        if samples_of(page, y) or not page.is_positive(edge):
            return []
        times.append(edge)
    return times


def as_conjugate(name: str, arguments: tuple[Term, ...]) -> tuple[str, tuple[Term, ...]]:
    """A standard uniform is a beta, an exponential is a gamma, and a geometric from 0 is a negative binomial."""
    one = as_term(1)
    if name == "Uniform" and rational(arguments[0]) == 0 and rational(arguments[1]) == 1:
        return "Beta", (one, one)
    if name == "Geometric" and rational(arguments[1]) == 0:
        return "NegativeBinomial", (one, arguments[0])
    if name in ("Gamma", "Exponential"):
        return "Gamma", (arguments[0] if name == "Gamma" else one, folded(arguments[-1]))
    return name, arguments


def is_flat(page: Page, x: Term) -> bool:
    (part, *others) = page.model.declarations[x].law.components
    if others or part.family or part.is_atom:
        return False
    kernel, lower, upper = part.arguments
    return bool(rational(kernel)) and is_call(lower, "neg") and lower.parts[0] is upper is INFINITY


def summed(page: Page, terms: Iterable[Term]) -> Term:
    exact, rest = fmpq(0), []
    for term in terms:
        if (value := rational(term)) is None:
            rest.append(term)
        else:
            exact += value
    if len(rest) > _LONGEST_SYMBOLIC_SUM or any(term.random for term in rest):
        raise NotCovered
    return total([*rest, Number(exact)])


def _sum_of_values(page: Page, sample: Sample) -> Term:
    if len(values := sample.values) == 1:
        return page.letter(values[0], own=sample.name)
    return page.statistic(summed(page, values), f"Σ{sample.name}")


def _each(sample: Sample, place: int) -> list[Term]:
    """An argument, for each observed value."""
    return [row.arguments[place] for row in sample.rows for _ in row.values]


def _common(sample: Sample, place: int) -> Term | None:
    first = sample.rows[0].arguments[place]
    return first if all(spelling(row.arguments[place]) == spelling(first) for row in sample.rows) else None


def multiplier(term: Term, x: Term) -> Term:
    """c, where the term is c x."""
    if (term := unnamed(term)) is x:
        return as_term(1)
    if is_call(term, "*") and len(own := [part for part in term.parts if part.random]) == 1:
        return product(*(part for part in term.parts if not part.random), multiplier(own[0], x))
    if is_call(term, "/") and not term.parts[1].random:
        return multiplier(term.parts[0], x) / term.parts[1]
    raise NotCovered


def _count(page: Page, sample: Sample) -> Term:
    return page.letter(len(sample.values), "n", "N") if len(sample.values) > 1 else as_term(1)


def gain(page: Page, x: Term, prior: str, sample: Sample) -> Gain:
    pair, arguments = (prior, sample.family), sample.rows[0].arguments
    if not sample.family:
        raise NotCovered
    last, many = unnamed(arguments[-1]), len(sample.values) > 1
    if prior == "Beta" and last is x and sample.family in ("Binomial", "Bernoulli", "NegativeBinomial"):
        sizes = as_term(len(sample.values)) if sample.family == "Bernoulli" else summed(page, _each(sample, 0))
        y = _sum_of_values(page, sample)
        if sample.family == "NegativeBinomial":
            r = page.letter(sizes, "r", "k")
            return Gain(r, y, say("{} successes and {} failures", r, y))
        n = page.letter(sizes, "n", "N")
        return Gain(y, n - y, say("{} successes in {} trials", y, n))
    if pair == ("Beta", "Geometric") and unnamed(arguments[0]) is x and (start := _common(sample, 1)) is not None:
        n, y = _count(page, sample), _sum_of_values(page, sample)
        if rational(start):
            return Gain(
                n, y - n, say("{} successes in {} trials", n, y) if many else say("a first success at trial {}", y)
            )
        return Gain(n, y, say("{} successes and {} failures", n, y) if many else say("{} failures and a success", y))
    if pair == ("Gamma", "Poisson"):
        y, exposures = _sum_of_values(page, sample), [multiplier(rate, x) for rate in _each(sample, 0)]
        if all(is_number(each, 1) for each in exposures):
            n = _count(page, sample)
            return Gain(y, n, say("{} Poisson counts with sum {}", n, y) if many else say("the Poisson count {}", y))
        t = page.letter(summed(page, exposures), "t", "T")
        return Gain(y, t, say("{} events in an exposure of {}", y, t))
    as_scale = is_call(last, "/") and is_number(last.parts[0], 1) and last.parts[1] is x
    if sample.family in ("Exponential", "Gamma") and {"Gamma": last is x, "InverseGamma": as_scale}.get(prior):
        n, y = _count(page, sample), _sum_of_values(page, sample)
        words = say("{} values with sum {}", n, y) if many else say("the value {}", y)
        if sample.family == "Exponential":
            return Gain(n, y, words)
        if (shape := _common(sample, 0)) is not None and not shape.random:
            k = page.letter(shape, "k", "r")
            return Gain(product(n, k), y, Phrase(words.words + ", of shape {}", (*words.pieces, k)))
    if sample.family == "Normal" and not arguments[0].random:
        variance = variance_of(last)
        as_precision = is_call(variance, "/") and is_number(variance.parts[0], 1) and variance.parts[1] is x
        if {"InverseGamma": variance is x, "Gamma": as_precision}.get(prior):
            squares = ((y - m) ** 2 for y, m in zip(sample.values, _each(sample, 0), strict=True))
            n, s = page.letter(len(sample.values), "n", "N"), page.statistic(summed(page, squares), "S")
            return Gain(n / 2, s / 2, say("{} normal values, whose squared deviations from the mean sum to {}", n, s))
    if (entry := _STATISTICS.get(pair)) and unnamed(arguments[entry[0]]) is x:
        other = _common(sample, 1 - entry[0])
        if other is not None and not other.random and (sample.family != "Beta" or rational(other) == 1):
            n, each = _count(page, sample), entry[1]
            t = page.statistic(summed(page, (folded(each(y, other)) for y in sample.values)), "T", "S")
            defined = t == Over("+", folded(each(Column(sample.name, sample.values), as_typed(other))))
            return Gain(n, t, say("{} values, which enter through {}", n, defined))
    raise NotCovered


def _by_gains(page: Page, x: Variable, prior: Known, seen: list[Sample], typed: Term | None = None) -> Known:
    """`typed` is the prior's kernel in X, if that is how it was given."""
    gains = [gain(page, x, prior.name, sample) for sample in seen]
    if times := censored(page, x):
        if prior.name != "Gamma":
            raise NotCovered
        c = page.statistic(summed(page, times), "c", "C")
        gains.append(Gain(as_term(0), c, say("a further time " + "{} without a failure", c)))
    (a, b), kernel = prior.parameters, _KERNELS[prior.name]
    u, v = total(each.first for each in gains), total(each.second for each in gains)
    after = Known(
        prior.name,
        (folded(total([a, u]), Number), folded(total([b, v]), Number))
        if typed is not None
        else (total([a, u]), total([b, v])),
    )
    page.require(*after.parameters if typed is not None else ())
    at = after.running(x.name)

    def own(a: Term, b: Term) -> Term:
        return folded(
            kernel(at, a + 1 if prior.name == "InverseGamma" else a - 1, b - 1 if prior.name == "Beta" else b)
        )

    before = own(a, b) if typed is None else as_typed(substituted(typed, {X: at}))
    both = Label(before * kernel(at, u, v), "{} × {}", before, folded(kernel(at, u, v)))
    opening = say("the {} prior", prior.law) if typed is None else say("the prior")
    words = f"Multiply {opening.words} by the likelihood of {', and of '.join(each.words.words for each in gains)}."
    sentence = Phrase(words, (*opening.pieces, *(piece for each in gains for piece in each.words.pieces)))
    page.write(BAYES, sentence, page.given(pdf(x, at)), both, own(*after.parameters), relation="∝", shared=True)
    return conclude(page, UPDATE, say(f"That is the kernel of {after.a_noun}."), x, after)


def conclude(page: Page, rule: str, sentence: Phrase, subject: Term, law: Known, name_them: bool = True) -> Known:
    """State a law that has been found, and give its new parameters letters of their own."""
    sides = page.worked(law.law, numbers=False)
    page.write(rule, sentence, page.given(subject), *sides, relation="~", shared=True)
    if not name_them:
        return law
    mark = page.next_mark()
    parameters = []
    for key, wishes, value in zip(law.facts.keys, law.facts.letters, law.parameters, strict=True):
        first = (wishes or key).split()[0]
        names = [first] * (key == "p") + [first + mark]
        named = value if isinstance(value, Number) and law.name != "Beta" else _named(page, key, value, names)
        parameters.append(named)
    found = law._replace(parameters=tuple(parameters), alias=None)
    if any(new is not old for new, old in zip(parameters, law.parameters, strict=True)):
        page.recall(subject, found.law)
    return found._replace(alias=law.alias)


def _named(page: Page, key: str, value: Term, names: list[str]) -> Term:
    return page.letter(value, *names) if key == "sd" else parameter(page, key, value, *names)


def _normal(page: Page, x: Variable, prior: Known | None, sample: Sample) -> Known:
    if sample.family != "Normal" or sample.rows[0].arguments[1].random:
        raise NotCovered
    multiplier(sample.rows[0].arguments[0], x)  # the rows have one shape, so each mean is a multiple of x
    plain, sd, values = unnamed(sample.rows[0].arguments[0]) is x, _common(sample, 1), sample.values
    at = Running(x.name, -INFINITY, INFINITY)
    if sd is not None and plain:
        s, n = parameter(page, "sd", sd, "s", "sigma"), _count(page, sample)
        if len(values) == 1:
            y = page.letter(values[0], own=sample.name)
            data = say("the observation {} has variance {}.", y, v := variance_of(s))
        else:
            y = page.statistic(summed(page, values) / len(values), mean_name(sample))
            data = say(
                "the data enter through the mean {} of {} values, each of variance {}.", y, n, v := variance_of(s)
            )
        precision, weighted, exponent = n / v, product(n, y) / v, product(n, (y - at) ** 2) / (2 * v)
    else:
        if not (found := normal_sums(sample, x)):
            raise NotCovered
        precision, weighted = page.statistic(Number(found[0]), "W"), page.statistic(Number(found[1]), "Z")
        page.require(precision)
        exponent = precision * at**2 / 2 - weighted * at
        c, y, v = Column(page.name("x", "c"), []), Column(sample.name, values), Column(page.name("v"), [])
        words = "each {} has mean {} and variance {}, so the data enter through {} and {}."
        sums = (1 / v, y / v) if plain else (c**2 / v, c * y / v)
        defined = (Call("==", a, Over("+", b)) for a, b in zip((precision, weighted), sums, strict=True))
        data = say(words, y, at if plain else c * at, v, *defined)
    if prior is None:
        opening, before = say("The prior is flat, and"), []
    else:
        m, t2 = prior.parameters[0], variance_of(prior.parameters[1])
        opening, before = say("The prior is {}, and", prior.law), [(at - m) ** 2 / (2 * t2)]
        precision, weighted = 1 / t2 + precision, m / t2 + weighted
    mark = page.next_mark()
    t1 = page.result(1 / sqrt(precision) if page.is_symbolic(precision) else sqrt(1 / precision), "t" + mark)
    m1 = page.result(weighted / precision, "m" + mark)
    at.near = m1, t1
    kernel = exp(total(-part for part in (*before, exponent)))
    page.write(BAYES, opening.then(data), page.given(pdf(x, at)), kernel, relation="∝", shared=True)
    words = "Let the posterior have mean {} and sd {}. The coefficient of {} " + (
        "shows that precisions add." if prior else "gives its precision."
    )
    page.write("Complete the square", say(words, m1, t1, at**2), 1 / t1**2, *page.worked(precision), shared=True)
    sentence = say("The coefficient of {} gives a mean that is weighted by precision.", at)
    page.write("Match the means", sentence, m1, product(t1**2, weighted), short(m1.meaning), shared=True)
    return conclude(page, UPDATE, say("That is the kernel of a normal."), x, Known("Normal", (m1, t1)), False)


def mean_name(sample: Sample) -> str:
    return (sample.name if len(sample.name) == 1 else "y") + "\N{COMBINING MACRON}"


def _pareto(page: Page, x: Variable, prior: Known, sample: Sample) -> Known:
    lower, upper = sample.rows[0].arguments if sample.family == "Uniform" else (x, x)
    if upper is not x or rational(lower) != 0 or _common(sample, 0) is None:
        raise NotCovered
    (a, m), n, values = prior.parameters, _count(page, sample), sample.values
    top = page.statistic(Call("max", *values), "M") if values[1:] else page.letter(values[0], own=sample.name)
    after = Known("Pareto", (a + n, Call("max", m, top)))
    at = after.running(x.name)
    words = "The prior is {}. Each of the {} values has density {}, provided that {} is at least their largest, {}."
    both = Label(at ** -(a + 1) * at**-n, "{} × {}", at ** -(a + 1) * (at >= m), at**-n * (at >= top))
    sides = both, at ** -(a + n + 1) * (at >= after.parameters[1])
    page.write(
        BAYES, say(words, prior.law, n, 1 / at, at, top), page.given(pdf(x, at)), *sides, relation="∝", shared=True
    )
    return conclude(page, UPDATE, say("That is the kernel of a Pareto."), x, after)
