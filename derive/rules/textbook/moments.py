"""Means and variances: from a table, by linearity, by conditioning, or from their sums and integrals."""

from collections.abc import Callable

from derive.families import form_of
from derive.rules.steps import Phrase
from derive.rules.textbook import calculus, counts
from derive.rules.textbook.components import cases
from derive.rules.textbook.dependence import alike, are_independent, is_unobserved, parents, variables
from derive.rules.textbook.direct import (
    from_the_table,
    of_a_power,
    of_a_wave,
    of_an_element,
    of_an_exponential,
    of_mixture,
    of_rescaled,
    of_truncated,
)
from derive.rules.textbook.events import masses_of, probability
from derive.rules.textbook.expectations import of_a_normal_power, of_logarithm
from derive.rules.textbook.figures import as_typed, short
from derive.rules.textbook.hierarchy import given_its_parents, given_parents, last_child
from derive.rules.textbook.known import declared
from derive.rules.textbook.laws import law_of
from derive.rules.textbook.linear import ONE, ZERO, combination, factors_in, is_combination, spelt_out, times
from derive.rules.textbook.maps import is_never_negative
from derive.rules.textbook.outcomes import mean_by_listing
from derive.rules.textbook.page import NotCovered, Page, have_one_law, say
from derive.rules.textbook.series import of_count, of_uniform_count
from derive.terms.arithmetic import folded, is_call, is_number, is_reciprocal, product, rational, total, unnamed
from derive.terms.core import Call, Question, Term, Variable
from derive.terms.functions import log, sqrt
from derive.terms.notation import DATA_ALONE, Given, Label, figure
from derive.terms.questions import P, cov, mean, sd, var

Way = Callable[[Page, Term], Term]
_MOST_TERMS, _MOST_SPELT = 8, 3


def moment(page: Page, name: str, subject: Term) -> Term:
    """The mean or the var. Each is derived once."""
    if not subject.random:
        return subject if name == "mean" else ZERO
    if name == "mean" and subject.is_event:
        return probability(page, subject)
    return page.once(Question(name, subject), (_MEANS if name == "mean" else _VARIANCES), subject)


def standard_deviation(page: Page, subject: Term) -> Term:
    def of_a_normal(page: Page, subject: Term) -> Term:
        if not (law := law_of(page, subject)).form.is_normal:
            raise NotCovered
        page.write("The standard deviation of a normal", say(""), asked, *page.worked(law.parameters[1]))
        return law.parameters[1]

    def as_a_root(page: Page, subject: Term) -> Term:
        value = sqrt(page.held(moment(page, "var", subject)))
        sides = page.worked(value) + [short(page.exact(value))] * (page.has_decimals or bool(page.samples))
        page.write("The standard deviation", say("It is the square root of the variance."), asked, *sides)
        return value

    asked = page.given(sd(subject))
    return page.once(sd(subject), [of_a_normal, as_a_root], subject)


def _either(name: str, *ways: Callable[[Page, str, Term], Term]) -> list[Way]:
    return [lambda page, subject, way=way: way(page, name, subject) for way in ways]  # type: ignore[misc]


def term_by_term(page: Page, name: str, term: Term) -> tuple[Term, Term]:
    """The mean or the variance of a sum: in those of its terms, and in their values. Like terms are taken once."""
    weights, shift = combination(term) if is_combination(term) else ([(ONE, term)], ZERO)
    if name == "var":
        if not are_independent(page, [part for _, part in weights]):
            raise NotCovered
        weights, shift = [(c**2 if rational(c) is not None else folded(c**2), part) for c, part in weights], ZERO
    weight_of = {id(part): c for c, part in weights}
    kinds = alike(page, [part for _, part in weights])
    if len(kinds) > _MOST_TERMS:
        raise NotCovered
    page.expect_several([own[0] for own in kinds])
    general, values = [], []
    for own in kinds:
        value, sizes = page.held(moment(page, name, own[0])), [weight_of[id(part)] for part in own]
        is_long = len(own) > 2 and page.are_alike(sizes)
        if own[1:] and not page.has_named(own[-1]):
            page.opening = page.opening.then(have_one_law(own))
        count = len(own) if is_long else 1
        for c, part in zip(sizes[: 1 if is_long else None], own, strict=False):
            asked = page.given(P(part) if part.is_event and name == "mean" else Question(name, part))
            general.append(_several_times(count, c, asked))
            values.append(_several_times(count, c, value))
    is_leading = bool(general) and is_call(general[0], "neg")  # 1 - E[x], and not -E[x] + 1
    first, last = ([shift], []) if is_leading else ([], [shift])
    return total([*first, *general, *last]), total([*first, *values, *last])


def _several_times(count: int, c: Term, term: Term) -> Term:
    """The variance of a mean of n is n v/n², and is not yet cancelled."""
    if count > 1 and is_call(c, "^") and is_reciprocal(c.parts[0]):
        return Call("*", count, term) / c.parts[0].parts[1] ** c.parts[1]
    return Call("*", count, term) / c.parts[1] if count > 1 and is_reciprocal(c) else times(product(count, c), term)


def _linear(page: Page, name: str, subject: Term) -> Term:
    if not is_combination(term := unnamed(subject)) or not combination(term)[0]:
        raise NotCovered
    general, value = term_by_term(page, name, term)
    _, *others = weights = combination(term)[0]
    is_scaled = any(not (is_number(c, 1) or (is_number(c, -1) and name == "mean")) for c, _ in weights)
    rule, words = (
        "Linearity",
        "The mean of a sum is the sum of the means" + ", and constants come out" * is_scaled + ".",
    )
    words = words if others else "Constants come out of a mean."
    if name == "var":
        rule, words = "The variance of a sum", "Variances of independent terms add"
        rule, words = (rule, words) if others else ("Shift and scale", "A shift changes nothing")
        words += ", and a constant factor comes out squared." if is_scaled else "."
    page.write(rule, say(words), page.given(Question(name, subject)), general, *page.in_numbers(value))
    return value


def _mean_square(page: Page, subject: Term) -> Term:
    """Where the variance is to be had without it."""
    if not (is_call(term := unnamed(subject), "^") and rational(term.parts[1]) == 2):
        raise NotCovered
    if not is_combination(x := term.parts[0]) or len(variables(x)) < 2:
        with page.rehearsing():
            (law := law_of(page, x if not is_combination(x) else variables(x)[0])).quoted(page, "var")
        if isinstance(x, Variable) and law.form.is_flat and page.key(var(x)) not in page.found:
            raise NotCovered  # against a flat density, the integral is shorter
    elif not are_independent(page, [part for _, part in spelt_out(x)[0]]):
        raise NotCovered
    value = page.held(moment(page, "var", x)) + page.held(moment(page, "mean", x)) ** 2
    general = page.given(var(x)) + page.given(mean(x)) ** 2
    sentence = say("It is the variance plus the square of the mean.")
    page.write("The mean square", sentence, page.given(mean(subject)), general, *page.in_numbers(value))
    return value


def _independent_factors(page: Page, subject: Term) -> Term:
    factors = factors_in(subject)
    random = [factor for factor in factors if factor.random]
    if len(random) < 2 or not are_independent(page, random):
        raise NotCovered
    kinds, constants = alike(page, random), [as_typed(factor) for factor in factors if not factor.random]
    page.expect_several([own[0] for own in kinds])
    values = [page.held(moment(page, "mean", own[0])) for own in kinds]

    def multiplied(terms: list[Term]) -> Term:
        return product(*constants, *(t ** len(own) if own[1:] else t for t, own in zip(terms, kinds, strict=True)))

    general = multiplied([page.given(mean(own[0])) for own in kinds])
    if len(random) <= _MOST_SPELT:
        general = product(*constants, *(page.given(mean(factor)) for factor in random))
    sentence = say("The mean of the product is the product of the means.")
    page.write("Independence", sentence, page.given(mean(subject)), general, *page.in_numbers(multiplied(values)))
    return multiplied(values)


def _total_expectation(page: Page, subject: Term) -> Term:
    y = last_child(page, subject)
    inner = given_parents(page, y, "mean") if y is unnamed(subject) else calculus.given_parents(page, subject, y)
    general, value = term_by_term(page, "mean", inner)
    if page.has_symbols and not is_never_negative(page, subject):  # Fubini's theorem needs it to be integrable
        with page.rehearsing(freely=False):
            if term_by_term(page, "mean", calculus.given_parents(page, subject**2, y))[1].asks:
                raise NotCovered
    sentence = given_its_parents(page, y).then(say("the mean of {} is {}. Average that.", subject, inner))
    page.write("Total expectation", sentence, page.given(mean(subject)), general, *page.in_numbers(value))
    return value


def _total_variance(page: Page, subject: Term) -> Term:
    if (y := last_child(page, subject)) is not unnamed(subject):
        raise NotCovered
    centre, within = (given_parents(page, y, name) for name in ("mean", "var"))
    parts = [term_by_term(page, "mean", within), _variance_of(page, centre)]
    general, value = (total(column) for column in zip(*parts, strict=True))
    inner = [Label(each, "{}", Given(ask(y), parents(page, y))) for ask, each in ((var, within), (mean, centre))]
    sentence = given_its_parents(page, y).then(say("{} and {}.", inner[1] == centre, inner[0] == within))
    identity = page.given(mean(inner[0])) + page.given(var(inner[1]))
    page.write("Total variance", sentence, page.given(var(subject)), identity, general, *page.in_numbers(value))
    return value


def _variance_of(page: Page, term: Term) -> tuple[Term, Term]:
    with page.attempt():
        return term_by_term(page, "var", term)
    return page.given(var(term)), page.held(moment(page, "var", term))


def _over_cases(page: Page, subject: Term) -> Term:
    """Conditioning on a variable with few values."""
    x = cases(page, subject)
    general, values = [], []
    for at, mass in masses_of(page, x).items():
        with page.supposing(x == figure(at)):
            rest = page.with_data(subject)
            values.append(Call("*", mass, page.held(moment(page, "mean", rest))))
            general.append(Call("*", mass, page.given(mean(subject))))
    sentence = say("Weight the mean under each value of {} by the mass of that value.", x)
    page.write(
        "Total expectation", sentence, page.given(mean(subject)), total(general), *page.in_numbers(total(values))
    )
    return total(values)


def _given_an_event(page: Page, subject: Term) -> Term:
    if not page.events or is_unobserved(page, *variables(subject)):
        raise NotCovered
    asked, event = page.given(mean(subject)), Call("and", *page.events) if page.events[1:] else page.events[0]
    with page.supposing(DATA_ALONE):
        chance = page.held(probability(page, event))
        value = page.held(moment(page, "mean", subject * event)) / chance
        general = page.given(mean(subject * event)) / page.given(P(event))
    sentence = say("Take the mean over the event alone, and divide by its probability.")
    page.write("Conditional expectation", sentence, asked, general, *page.in_numbers(value))
    return value


def _expanded(page: Page, subject: Term) -> Term:
    if len(variables(subject)) < 2:
        with page.rehearsing():
            law_of(page, variables(subject)[0]).quoted(page, "var")
    sentence = say("Multiply out, and take the mean term by term.")
    return _rewritten(page, subject, calculus.expansion(page, subject), sentence)


def _rewritten(page: Page, subject: Term, other: Term, sentence: Phrase) -> Term:
    general, value = term_by_term(page, "mean", other)
    page.write("Linearity", sentence, page.given(mean(subject)), general, *page.in_numbers(value))
    return value


def _of_a_logarithm(page: Page, subject: Term) -> Term:
    """Of odds, or of a ratio or product of positive variables."""
    if not is_call(term := unnamed(subject), "log", "logit"):
        raise NotCovered
    inner = unnamed(term.parts[0])
    inner = inner / (1 - inner) if is_call(term, "logit") else inner
    if not is_call(inner, "/", "*") or not all(part.random for part in inner.parts):
        raise NotCovered
    logs = [log(part) for part in inner.parts]
    other = logs[0] - logs[1] if is_call(inner, "/") else total(logs)
    return _rewritten(page, subject, other, say("The logarithm is {}.", other))


def _of_two_normals(page: Page, subject: Term) -> Term:
    if not is_call(term := unnamed(subject), "min", "max") or len(term.parts) != 2:
        raise NotCovered
    if not all(isinstance(x, Variable) and form_of(declared(page, x)[0]).is_normal for x in term.parts):
        raise NotCovered
    x, y = term.parts
    other = (x + y + abs(x - y) if is_call(term, "max") else x + y - abs(x - y)) / 2
    return _rewritten(page, subject, other, say("For any two numbers, {}.", term == other))


def _of_an_event(page: Page, subject: Term) -> Term:
    if not subject.is_event:
        raise NotCovered
    p, general = page.held(probability(page, subject)), page.given(P(subject))
    sentence = say("An indicator is a Bernoulli variable.")
    page.write(
        "The variance", sentence, page.given(var(subject)), general * (1 - general), *page.in_numbers(p * (1 - p))
    )
    return p * (1 - p)


def _with_covariances(page: Page, subject: Term) -> Term:
    from derive.rules.textbook.covariances import covariance

    if len(weights := spelt_out(subject)[0]) < 2:
        raise NotCovered
    (kind, *others) = alike(page, [part for _, part in weights])
    if len(weights) > 3 and (others or not page.are_alike([c for c, _ in weights])):
        raise NotCovered
    if len(weights) > 3:
        n, (c, x), y = len(kind), weights[0], kind[1]
        terms = [(n * c**2, var(x)), (n * (n - 1) * c**2, cov(x, y))]
    else:
        terms = [(c**2, var(x)) for c, x in weights]
        pairs = [(a, b) for i, a in enumerate(weights) for b in weights[i + 1 :]]
        terms += [(2 * c * d, cov(x, y)) for (c, x), (d, y) in pairs if not are_independent(page, [x, y])]
    found = [covariance(page, *q.parts) if q.name == "cov" else moment(page, "var", q.parts[0]) for _, q in terms]
    general = total(times(c, page.given(question)) for c, question in terms)
    value = total(times(c, page.held(each)) for (c, _), each in zip(terms, found, strict=True))
    sentence = say("The terms are not independent, so each pair adds twice its covariance.")
    page.write("The variance of a sum", sentence, page.given(var(subject)), general, *page.in_numbers(value))
    return value


def _square(term: Term) -> Term:
    if is_call(term, "^") and rational(term.parts[1]) is not None:
        return term.parts[0] ** folded(2 * term.parts[1])
    return term.parts[0] ** 2 if is_call(term, "abs") else folded(term**2)


def _from_what_is_known(page: Page, subject: Term) -> Term:
    """A transform whose mean square has been found needs no law of its own."""
    if isinstance(subject, Variable) or page.key(mean(_square(subject))) not in page.found:
        raise NotCovered
    return _from_the_mean_square(page, subject)


def _from_the_mean_square(page: Page, subject: Term) -> Term:
    first, square = page.held(moment(page, "mean", subject)), _square(subject)
    value = page.held(moment(page, "mean", square)) - first**2
    general = page.given(mean(square)) - page.given(mean(subject)) ** 2
    sentence = say("It is the mean square less the square of the mean.")
    page.write("The variance", sentence, page.given(var(subject)), general, *page.in_numbers(value))
    return value


_MEANS: list[Way] = [
    *_either("mean", of_truncated, of_an_element, of_mixture),
    *_either("mean", _linear, of_an_exponential),
    of_a_wave,
    _mean_square,
    of_a_normal_power,
    of_a_power,
    of_logarithm,
    _independent_factors,
    _total_expectation,
    *_either("mean", from_the_table, of_rescaled),
    of_count,
    mean_by_listing,
    of_uniform_count,
    _over_cases,
    _of_a_logarithm,
    _expanded,
    _of_two_normals,
    counts.with_a_kink,
    lambda page, subject: calculus.mean_of(page, subject),
    _given_an_event,
    counts.by_definition,
]
_VARIANCES: list[Way] = [
    *_either("var", of_truncated, of_an_element, of_mixture, _linear, of_an_exponential),
    _of_an_event,
    _total_variance,
    _from_what_is_known,
    *_either("var", from_the_table, of_rescaled),
    _with_covariances,
    _from_the_mean_square,
]
