"""Conjugate updates, through the sufficient statistics."""

from collections.abc import Iterator
from functools import partial
from string import digits

from flint import fmpq

from derive.families import FACTS, form_of
from derive.families.family import Form
from derive.families.parameters import variance_of
from derive.rules.samples import Sample, normal_sums
from derive.rules.steps import Phrase
from derive.rules.textbook.dependence import lineage, samples_of
from derive.rules.textbook.figures import as_typed, in_decimals, short
from derive.rules.textbook.gains import Gain, common, count_of, gain, multiplier, summed, with_one_logarithm
from derive.rules.textbook.known import Known, as_conjugate, declared, lettered, parameter
from derive.rules.textbook.linear import combination, powers_in, times
from derive.rules.textbook.page import NotCovered, Page, in_brackets, say
from derive.rules.textbook.reckoning import SLACK
from derive.terms.arithmetic import folded, holds, is_call, is_number, product, rational, substituted, total, unnamed
from derive.terms.core import INFINITY, Call, Number, Symbol, Term, Variable, X, as_term
from derive.terms.functions import exp, sqrt
from derive.terms.lettering import LOWERED
from derive.terms.notation import Column, Label, Letter, Over, Running, figure
from derive.terms.questions import pdf

BAYES, UPDATE = "Bayes' rule", "Conjugate update"
_SQUARE = "Complete the square"
_MOST_LISTED = 8  # rows
_Evidence = tuple[Term, Term, Term, Phrase]  # of normal data: their precision, weighted sum and exponent, and in words


def _likelihood(prior: Form, x: Term, u: Term, v: Term) -> Term:
    """The factor that adds u and v to the parameters of a beta, a gamma or an inverse gamma."""
    if prior.as_beta:
        return x**u * (1 - x) ** v
    if prior.gamma_power < 0:
        return x ** (-u) * exp(-_over(v, x))
    return x**u * exp(-(x * v if isinstance(v, Letter) and v.name[0] == "Σ" else product(v, x)))


def _over(top: Term, x: Term) -> Term:
    return top.parts[0] / (top.parts[1] * x) if is_call(top, "/") else top / x


def update(page: Page, x: Variable, seen: list[Sample]) -> Known:
    name, arguments = as_conjugate(*declared(page, x))
    form = form_of(name)
    if form.as_beta or form.gamma_power:
        if (own := declared(page, x)[0]) != name:
            page.opening = page.opening.then(say(f"The {FACTS[own].noun} prior is a {FACTS[name].noun}."))
        if noun := page.law(x).noun:
            same = Known(name, tuple(map(as_typed, arguments))).law
            page.opening = page.opening.then(say(f"The {noun} prior is {{}}.", same))
        return _by_gains(page, x, lettered(page, name, arguments), seen)
    if censored(page, x) and name:
        raise NotCovered
    if form.power_law is not None and not seen[1:]:
        return _pareto(page, x, lettered(page, name, arguments), seen[0])
    if form.is_normal or (is_flat(page, x) and not censored(page, x)):
        law = as_a_prior(page, name, arguments) if name else None
        if seen[1:]:
            raise NotCovered
        return _normal(page, x, law, seen[0])
    for prior, kernel in _as_kernels(page, x):
        with page.attempt():
            return _by_gains(page, x, prior, seen, kernel)
        if prior.form.gamma_power < 0 and not seen[1:]:  # a Pareto's kernel too, with no minimum
            return _pareto(page, x, Known("Pareto", prior.parameters), seen[0], kernel)
    raise NotCovered


def as_a_prior(page: Page, name: str, arguments: tuple[Term, ...]) -> Known:
    """A normal prior leaves μ and σ to the data."""
    return lettered(page, name, arguments, (), *("m m₀", "tau s₀ omega") * form_of(name).is_normal)


def _as_kernels(page: Page, x: Term) -> Iterator[tuple[Known, Term]]:
    """A `Density` that is a power, such as Jeffreys' prior, belongs to a conjugate family or is the limit of one."""
    (part, *others) = page.law(x).components
    if others or part.family or part.is_atom or rational(part.arguments[1]) != 0:
        return
    kernel, _, upper = part.arguments
    kernel = product(*(each for each in (kernel.parts if is_call(kernel, "*") else [kernel]) if holds(each, X)))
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
        if not isinstance(y, Variable) or edge.random or y in page.model.data:
            return []
        if not form_of(declared(page, y)[0]).is_lifetime:
            return []
        if declared(page, y)[1][0] is not x or sum(y in lineage(page, each) for each in page.events) > 1:
            return []
        if samples_of(page, y) or not page.is_positive(edge):
            return []
        times.append(edge)
    return times


def is_flat(page: Page, x: Term) -> bool:
    (part, *others) = page.model.declarations[x].law.components
    if others or part.family or part.is_atom:
        return False
    kernel, lower, upper = part.arguments
    return bool(rational(kernel)) and is_call(lower, "neg") and lower.parts[0] is upper is INFINITY


def _by_gains(page: Page, x: Variable, prior: Known, seen: list[Sample], typed: Term | None = None) -> Known:
    """`typed` is the prior's kernel in X, if that is how it was given."""
    gains = [gain(page, x, prior.form, sample) for sample in seen]
    if times := censored(page, x):
        if not prior.form.as_gamma:
            raise NotCovered
        c = page.statistic(summed(page, times), "c", "C")
        gains.append(Gain(as_term(0), c, say("a further time " + "{} without a failure", c)))
    (a, b), kernel = prior.parameters, partial(_likelihood, prior.form)
    u, v = total(each.first for each in gains), total(each.second for each in gains)
    after = Known(
        prior.name,
        (folded(total([a, u]), Number), folded(total([b, v]), Number))
        if typed is not None
        else (total([a, u]), total([b, v])),
    )
    page.require(*after.parameters if typed is not None else ())
    at = after.running(page.value_name(x))

    def own(a: Term, b: Term) -> Term:
        return folded(kernel(at, a + 1 if prior.form.gamma_power < 0 else a - 1, b - 1 if prior.form.as_beta else b))

    before = own(a, b) if typed is None else as_typed(substituted(typed, {X: at}))
    both = Label(before * kernel(at, u, v), "{} × {}", before, folded(kernel(at, u, v)))
    opening = say("the {} prior", prior.law) if typed is None else say("the prior")
    words = f"Multiply {opening.words} by the likelihood of {', and of '.join(each.words.words for each in gains)}."
    sentence = Phrase(words, (*opening.pieces, *(piece for each in gains for piece in each.words.pieces)))
    page.write(BAYES, sentence, page.given(pdf(x, at)), both, own(*after.parameters), relation="∝", shared=True)
    return conclude(page, UPDATE, say(f"That is the kernel of {after.a_noun}."), x, after)


def conclude(page: Page, rule: str, sentence: Phrase, subject: Term, law: Known) -> Known:
    """State a law that has been found."""
    page.write(rule, sentence, page.given(subject), *page.worked(law.law, numbers=False), relation="~", shared=True)
    return law._replace(is_derived=not all(isinstance(each, Letter) for each in law.parameters))


def _normal(page: Page, x: Variable, prior: Known | None, sample: Sample) -> Known:
    if (normal_in := sample.form.normal_in) is None or sample.rows[0].arguments[1].random:
        raise NotCovered
    centre, sd, values = unnamed(sample.rows[0].arguments[0]), common(sample, 1), sample.values
    plain = centre is x
    if not sample.form.is_normal and not (plain and sd is not None):
        raise NotCovered
    at = Running(page.value_name(x), -INFINITY, INFINITY)
    if sd is not None and plain:
        s, n = parameter(page, "sd", sd, "sigma", "s"), count_of(page, sample)
        if not sample.form.is_normal:
            own = with_one_logarithm(sample.each(normal_in))
            y = page.statistic(summed(page, own) / len(values), "z" + "\N{COMBINING MACRON}" * bool(values[1:]))
            words = (
                "the logarithms of the {} values are normal, each of variance {}. They enter through their mean, {}."
            )
            data = say(words, n, v := variance_of(s), y)
            if not values[1:]:
                data = say("the logarithm {} of the observation is normal, with variance {}.", y, v)
        elif len(values) == 1:
            y = page.letter(values[0], own=sample.name)
            data = say("the observation {} has variance {}.", y, v := variance_of(s))
        else:
            y = page.statistic(summed(page, values) / len(values), mean_name(sample))
            data = say(
                "the data enter through the mean {} of {} values, each of variance {}.", y, n, v := variance_of(s)
            )
        precision, weighted, exponent = n / v, product(n, y) / v, product(n, (y - at) ** 2) / (2 * v)
    elif sd is not None and not sample.rows[1:]:
        precision, weighted, exponent, data = _about_a_line(page, x, at, sample, sd)
        page.require(*[precision] * (prior is None))
    elif found := normal_sums(sample, x):
        precision, weighted, exponent, data = _weighted_sums(page, x, at, sample, *found[:2])
    else:
        raise NotCovered
    if prior is None:
        opening, before = say("The prior is flat, and"), []
    else:
        m, t2 = prior.parameters[0], variance_of(prior.parameters[1])
        opening, before = say("The prior is {}, and", prior.law), [(at if is_number(m, 0) else at - m) ** 2 / (2 * t2)]
        precision, weighted = 1 / t2 + precision, weighted if is_number(m, 0) else m / t2 + weighted
    if prior is None and sd is not None and plain:
        at.near = y, sqrt(v / n)
        page.write(BAYES, opening.then(data), page.given(pdf(x, at)), exp(-exponent), relation="∝", shared=True)
        after = Known("Normal", (y, s if is_number(n, 1) else sqrt(v / n)))
        return conclude(page, "Recognise the kernel", say("In {} it is that of a normal.", at), x, after)
    spread = page.spelt(prior.parameters[1]).rstrip("0123456789₀") if prior else ""
    stems = [spread] * (len(spread) == 1 and spread.isalpha()) + ["tau", "omega"]
    mark = page.free_mark(["m", stems[0]])
    variance = page.shortened(page.exact(1 / precision), slack=-SLACK)
    t1 = page.result(sqrt(variance), *(stem + mark for stem in stems))
    m1 = page.result(page.shortened(page.exact(weighted / precision), slack=0), "m" + mark)
    at.near = m1, t1
    kernel = exp(total(-part for part in (*before, exponent)))
    if is_again := prior is not None and page.has_written(_SQUARE):
        page.opening = page.opening.then(say("Do the same for {}.", x)).then(opening).then(data)
    else:
        page.write(BAYES, opening.then(data), page.given(pdf(x, at)), kernel, relation="∝", shared=True)
    words = "Let the posterior have mean {} and sd {}. The coefficient of {} " + (
        "shows that precisions add." if prior else "gives its precision."
    )
    sentence = say(words.partition(" The")[0], m1, t1) if is_again else say(words, m1, t1, at**2)
    page.write(_SQUARE, sentence, 1 / t1**2, *page.worked(precision), shared=True)
    sentence = say("") if is_again else say("The coefficient of {} gives a mean that is weighted by precision.", at)
    page.write("Match the means", sentence, m1, product(t1**2, weighted), short(m1.meaning), shared=True)
    after, sentence = Known("Normal", (m1, t1)), say("That is the kernel of a normal." * (not is_again))
    is_brief = all(isinstance(in_decimals(each), Number) for each in (m1.figure, short(variance)))
    if is_call(t1.meaning, "sqrt") and (is_brief or page.is_symbolic(variance)):  # it reads better than its root
        sides = (Known("Normal", (m, sqrt(v))).law for m, v in ((m1, t1**2), (m1.figure, variance)))
        page.write(UPDATE, sentence, page.given(x), *sides, relation="~", shared=True)
        return after
    return conclude(page, UPDATE, sentence, x, after)


def _about_a_line(page: Page, x: Term, at: Term, sample: Sample, sd: Term) -> _Evidence:
    """Of values whose one mean is a line in x."""
    weights, shift = combination(unnamed(sample.rows[0].arguments[0]))
    if len(weights) != 1 or weights[0][1] is not x:
        raise NotCovered
    c, n, values = page.exact(weights[0][0]), count_of(page, sample), sample.values
    v, line = variance_of(parameter(page, "sd", sd, "sigma", "s")), total([shift, times(c, at)])
    if values[1:]:
        y = page.statistic(summed(page, values) / len(values), mean_name(sample))
        data = say("the data enter through the mean {} of {} values, each of mean {} and variance {}.", y, n, line, v)
    else:
        y = page.letter(values[0], own=page.value_name(sample.rows[0].variable))
        data = say("the observation {} has mean {} and variance {}.", y, line, v)
    weighted = product(n, c, total([y, folded(-shift, figure)])) / v
    return product(n, c**2) / v, weighted, product(n, (y - line) ** 2) / (2 * v), data


def _weighted_sums(page: Page, x: Term, at: Term, sample: Sample, *sums: fmpq) -> _Evidence:
    """Of rows that differ in their variance or in their multiple of x."""
    rows, y = [row for row in sample.rows for _ in row.values], Column(sample.name, sample.values)

    def column(values: list[Term], *wishes: str) -> Term:
        if page.are_alike(values):
            return page.exact(values[0])
        if name := _list_of(page, values):
            return Column(name, values)
        own = Column(page.name(*wishes), values)
        if len(values) <= _MOST_LISTED:
            page.unsaid.append(say("{}", Symbol(own.name) == in_brackets(list(map(page.exact, values)))))
        return own

    c = column([multiplier(row.arguments[0], x) for row in rows], "x", "c")
    v = column([variance_of(row.arguments[1]) for row in rows], "v", "u")
    precision, weighted = (page.statistic(Number(value), name) for value, name in zip(sums, "WZ", strict=True))
    page.require(precision)
    bodies = (folded(body, figure) for body in (c**2 / v, product(c, y) / v))
    defined = (letter == Over("+", body) for letter, body in zip((precision, weighted), bodies, strict=True))
    words = "each {} has mean {} and variance {}, so the data enter through {} and {}."
    squares = Over("+", (y - product(c, at)) ** 2 / folded(2 * v, figure))
    return precision, weighted, squares, say(words, y, product(c, at), v, *defined)


def _list_of(page: Page, values: list[Term]) -> str | None:
    """The name of the model's list that holds just these numbers."""
    numbers = list(map(rational, values))
    for name, own in (*page.model.names.items(), *page.model.given.items()):
        if type(own) is list and len(own) == len(values) and None not in numbers:
            if [rational(each) if isinstance(each, Term) else each for each in own] == numbers:
                return name
    return None


def mean_name(sample: Sample) -> str:
    """ȳ₁, for y1."""
    stem = sample.name.rstrip(digits)
    mark = sample.name[len(stem) :].translate(LOWERED)
    return (stem if len(stem) == 1 else "y") + "\N{COMBINING MACRON}" + mark


def _pareto(page: Page, x: Variable, prior: Known, sample: Sample, typed: Term | None = None) -> Known:
    """`typed` is the prior's kernel in X, if it is a bare power."""
    lower, upper = sample.rows[0].arguments if sample.form.is_flat and not sample.form.lattice else (x, x)
    if upper is not x or rational(lower) != 0 or common(sample, 0) is None:
        raise NotCovered
    (a, m), n, values = prior.parameters, count_of(page, sample), sample.values
    top = page.statistic(Call("max", *values), "M") if values[1:] else page.letter(values[0], own=sample.name)
    after = Known(prior.name, (a + n, Call("max", m, top)) if typed is None else (folded(n + a, Number), top))
    page.require(*after.parameters[:1] if typed is not None else ())
    at = after.running(page.value_name(x))
    before = at ** -(a + 1) if typed is None else as_typed(substituted(typed, {X: at}))
    words = "Each of the {} values has density {}, provided that {} is at least their largest, {}."
    sentence = say(words, n, 1 / at, at, top)
    if not values[1:]:
        sentence = say("The value {} has density {}, provided that {}.", top, 1 / at, at >= top)
    if typed is None:
        sentence = say("The prior is {}.", prior.law).then(sentence)
    shown = before * (at >= m) if typed is None else before
    both = Label(before * at**-n, "{} × {}", shown, at**-n * (at >= top))
    power = folded(n + a + 1, Number) if typed is not None else a + n + 1 if values[1:] else a + 2
    sides = both, at**-power * (at >= after.parameters[1])
    page.write(BAYES, sentence, page.given(pdf(x, at)), *sides, relation="∝", shared=True)
    return conclude(page, UPDATE, say("That is the kernel of a Pareto."), x, after)
