"""Conjugate updates, through the sufficient statistics."""

from collections.abc import Callable, Iterator

from derive.rules.samples import Sample, normal_sums, variance_of
from derive.rules.steps import Phrase
from derive.rules.textbook.dependence import lineage, samples_of
from derive.rules.textbook.figures import as_typed, short
from derive.rules.textbook.gains import Gain, common, count_of, gain, multiplier, summed
from derive.rules.textbook.known import Known, declared, lettered, parameter
from derive.rules.textbook.linear import powers_in
from derive.rules.textbook.page import NotCovered, Page, say
from derive.terms.arithmetic import folded, holds, is_call, is_number, product, rational, substituted, total, unnamed
from derive.terms.core import INFINITY, Call, Number, Term, Variable, X, as_term
from derive.terms.functions import exp, sqrt
from derive.terms.notation import Column, Label, Letter, Over, Running
from derive.terms.questions import pdf

BAYES, UPDATE = "Bayes' rule", "Conjugate update"
_KERNELS: dict[str, Callable[[Term, Term, Term], Term]] = {
    "Beta": lambda x, u, v: x**u * (1 - x) ** v,
    "Gamma": lambda x, u, v: x**u * exp(-(x * v if isinstance(v, Letter) and v.name[0] == "Σ" else product(v, x))),
    "InverseGamma": lambda x, u, v: x ** (-u) * exp(-_over(v, x)),
}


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
    varying = product(*(each for each in kernel.parts if holds(each, X))) if is_call(kernel, "*") else kernel
    (j, k), zero = powers_in(varying if holds(varying, X) else as_term(1), X), as_term(0)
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
    stems = [(wishes or key).split()[0] for key, wishes in zip(law.facts.keys, law.facts.letters, strict=True)]
    new = [stem for stem, value in zip(stems, law.parameters, strict=True) if not isinstance(value, Letter)]
    mark, parameters = page.free_mark(new), []
    for key, stem, value in zip(law.facts.keys, stems, law.parameters, strict=True):
        named = value if isinstance(value, Number) and law.name != "Beta" else _named(page, key, value, [stem + mark])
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
    plain, sd, values = unnamed(sample.rows[0].arguments[0]) is x, common(sample, 1), sample.values
    at = Running(x.name, -INFINITY, INFINITY)
    if sd is not None and plain:
        s, n = parameter(page, "sd", sd, "s", "sigma"), count_of(page, sample)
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
    if prior is None and sd is not None and plain:
        at.near = y, sqrt(v / n)
        page.write(BAYES, opening.then(data), page.given(pdf(x, at)), exp(-exponent), relation="∝", shared=True)
        after = Known("Normal", (y, s if is_number(n, 1) else sqrt(v / n)))
        return conclude(page, "Recognise the kernel", say("In {} it is that of a normal.", at), x, after)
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
    if upper is not x or rational(lower) != 0 or common(sample, 0) is None:
        raise NotCovered
    (a, m), n, values = prior.parameters, count_of(page, sample), sample.values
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
