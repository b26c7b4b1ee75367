"""Means and variances: from a table, by linearity, by conditioning, or from their sums and integrals."""

from collections.abc import Callable

from flint import fmpq

from derive.rules.steps import Phrase
from derive.rules.textbook import calculus, counts, mixtures
from derive.rules.textbook.dependence import alike, are_independent, is_unobserved, parents, variables
from derive.rules.textbook.events import masses_of, probability
from derive.rules.textbook.expectations import from_the_definition, of_exponential, of_logarithm, of_powers, of_wave
from derive.rules.textbook.facts import FACTS
from derive.rules.textbook.figures import as_typed, figure
from derive.rules.textbook.known import Known, declared
from derive.rules.textbook.laws import counted_part, law_of, rescaled_extreme
from derive.rules.textbook.linear import ONE, ZERO, combination, is_combination, spelt_out, times
from derive.rules.textbook.maps import is_never_negative
from derive.rules.textbook.outcomes import mean_by_listing
from derive.rules.textbook.page import NotCovered, Page, have_one_law, say
from derive.rules.textbook.series import of_count, of_uniform_count
from derive.rules.textbook.truncation import is_truncated, truncated_moment
from derive.terms.arithmetic import folded, is_call, is_number, product, rational, total, unnamed
from derive.terms.core import Call, Question, Term, Variable
from derive.terms.functions import log, sqrt
from derive.terms.questions import P, cov, mean, sd, var

Way = Callable[[Page, Term], Term]
_NOUNS = {"mean": "mean", "var": "variance"}
_MOST_TERMS = 8


def moment(page: Page, name: str, subject: Term) -> Term:
    """The mean or the var. Each is derived once."""
    if not subject.random:
        return subject if name == "mean" else ZERO
    if name == "mean" and subject.is_event:
        return probability(page, subject)
    return page.once(Question(name, subject), (_MEANS if name == "mean" else _VARIANCES), subject)


def standard_deviation(page: Page, subject: Term) -> Term:
    def of_a_normal(page: Page, subject: Term) -> Term:
        if (law := law_of(page, subject)).name != "Normal":
            raise NotCovered
        page.write("The standard deviation of a normal", say(""), asked, *page.worked(law.parameters[1]))
        return law.parameters[1]

    def as_a_root(page: Page, subject: Term) -> Term:
        value = sqrt(page.held(moment(page, "var", subject)))
        page.write("The standard deviation", say("It is the square root of the variance."), asked, *page.worked(value))
        return value

    asked = page.given(sd(subject))
    return page.once(sd(subject), [of_a_normal, as_a_root], subject)


def _either(name: str, *ways: Callable[[Page, str, Term], Term]) -> list[Way]:
    return [lambda page, subject, way=way: way(page, name, subject) for way in ways]  # type: ignore[misc]


def _truncated(page: Page, name: str, subject: Term) -> Term:
    if not is_truncated(page, term := unnamed(subject)):
        raise NotCovered
    return truncated_moment(page, name, term)


def _mixed(page: Page, name: str, subject: Term) -> Term:
    if isinstance(subject, Variable) and declared(page, subject)[0] == "Bernoulli" and is_unobserved(page, subject):
        raise NotCovered  # it is in the table
    return mixtures.answer(page, Question(name, subject))


def _tabled(page: Page, name: str, subject: Term) -> Term:
    """A family's own moment is derived, and not quoted, when it is itself the question and is asked in symbols."""
    law, term = law_of(page, subject), unnamed(subject)
    value = law.quoted(page, name)
    is_own = isinstance(term, Variable) and not page.conditions and not parents(page, term)
    if is_own and page.is_symbolic(value) and page.key(Question(name, subject)) == page.asked:
        with page.attempt():
            return from_the_definition(page, name, term, law)
    page.write(f"The {_NOUNS[name]} of {law.a_noun}", say(""), page.given(Question(name, subject)), *page.worked(value))
    return value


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
        if own[1:] and not page.kin(own[0])[1:]:
            page.opening = page.opening.then(have_one_law(own))
        for c, part in [(product(len(own), sizes[0]), own[0])] if is_long else zip(sizes, own, strict=True):
            general.append(times(c, page.given(P(part) if part.is_event and name == "mean" else Question(name, part))))
            values.append(times(c, value))
    return total([*general, shift]), total([*values, shift])


def _linear(page: Page, name: str, subject: Term) -> Term:
    if not is_combination(term := unnamed(subject)):
        raise NotCovered
    general, value = term_by_term(page, name, term)
    rule, words = "Linearity", "The mean of a sum is the sum of the means, and constants come out."
    if name == "var":
        several = len(combination(term)[0]) > 1
        words = "Variances of independent terms add, and a" if several else "A shift changes nothing, and a"
        rule, words = "The variance of a sum", words + " constant factor comes out squared."
    page.write(rule, say(words), page.given(Question(name, subject)), general, *page.in_numbers(value))
    return value


def _rebased(page: Page, name: str, subject: Term) -> Term:
    """A quantity that is a + c U, where U has a named law."""
    if isinstance(subject, Variable):
        shift, scale = page.exact(counted_part(page, subject)), ONE
        unit = page.found.setdefault(f"rest of {subject.name}", subject - shift)
    else:
        shift, scale, unit = rescaled_extreme(page, subject)
    inner = page.held(_tabled(page, name, unit))

    def moved(term: Term) -> Term:
        return total([shift, product(scale, term)]) if name == "mean" else product(folded(scale**2), term)

    general = moved(page.given(Question(name, unit)))
    page.write("Change back", say(""), page.given(Question(name, subject)), general, *page.in_numbers(moved(inner)))
    return moved(inner)


def _exponential(page: Page, name: str, subject: Term) -> Term:
    if not is_call(term := unnamed(subject), "exp"):
        raise NotCovered
    return of_exponential(page, name, subject, term.parts[0])


def _powers(page: Page, subject: Term) -> Term:
    if not is_call(unnamed(subject), "^", "/", "*", "sqrt"):
        raise NotCovered
    return of_powers(page, subject)


def _wave(page: Page, subject: Term) -> Term:
    if not is_call(term := unnamed(subject), "sin", "cos"):
        raise NotCovered
    return of_wave(page, page.given(mean(subject)), term)


def _mean_square(page: Page, subject: Term) -> Term:
    """Where the variance is to be had without it."""
    if not (is_call(term := unnamed(subject), "^") and rational(term.parts[1]) == 2):
        raise NotCovered
    if not is_combination(x := term.parts[0]) or len(variables(x)) < 2:
        with page.rehearsing():
            law_of(page, x if not is_combination(x) else variables(x)[0]).quoted(page, "var")
    elif not are_independent(page, [part for _, part in spelt_out(x)[0]]):
        raise NotCovered
    value = page.held(moment(page, "var", x)) + page.held(moment(page, "mean", x)) ** 2
    general = page.given(var(x)) + page.given(mean(x)) ** 2
    sentence = say("It is the variance plus the square of the mean.")
    page.write("The mean square", sentence, page.given(mean(subject)), general, *page.in_numbers(value))
    return value


def _factors(term: Term) -> list[Term]:
    """A product, a quotient, a power of a product, or the exponential of a sum."""
    if is_call(term := unnamed(term), "*"):
        return [each for part in term.parts for each in _factors(part)]
    if is_call(term, "/") and len(variables(term)) > 1:
        return [*_factors(term.parts[0]), *(1 / each for each in _factors(term.parts[1]))]
    if is_call(term, "^") and len(variables(term.parts[0])) > 1 and (rational(term.parts[1]) or fmpq(1, 2)).q == 1:
        return [each ** term.parts[1] for each in inner] if len(inner := _factors(term.parts[0])) > 1 else [term]
    if is_call(term, "exp") and len(variables(term)) > 1:
        weights, shift = spelt_out(term.parts[0])
        return [
            Call("exp", each)
            for each in (*(times(c, part) for c, part in weights), *[shift] * (not is_number(shift, 0)))
        ]
    return [term]


def _independent_factors(page: Page, subject: Term) -> Term:
    factors = _factors(subject)
    random = [factor for factor in factors if factor.random]
    if len(random) < 2 or not are_independent(page, random):
        raise NotCovered
    kinds, constants = alike(page, random), [as_typed(factor) for factor in factors if not factor.random]
    page.expect_several([own[0] for own in kinds])
    values = [page.held(moment(page, "mean", own[0])) for own in kinds]

    def multiplied(terms: list[Term]) -> Term:
        return product(*constants, *(t ** len(own) if own[1:] else t for t, own in zip(terms, kinds, strict=True)))

    general = multiplied([page.given(mean(own[0])) for own in kinds])
    sentence = say("The mean of the product is the product of the means.")
    page.write("Independence", sentence, page.given(mean(subject)), general, *page.in_numbers(multiplied(values)))
    return multiplied(values)


def last_child(page: Page, term: Term) -> Variable:
    """The variable that is averaged out first. Given its parents, it is independent of the others in the term."""
    own = [x for x in page.model.declarations.values() if x.variable in set(variables(term))]
    children = [each.variable for each in own if parents(page, each.variable)]
    if not children or not is_unobserved(page, children[-1]):
        raise NotCovered
    return children[-1]


def given_its_parents(page: Page, y: Term) -> Phrase:
    """As in `Given n, k ~ Binomial(n, p)`."""
    (name, arguments), own = declared(page, y), parents(page, y)
    opening = "Given " + " and ".join(["{}"] * len(own))
    if name not in FACTS:
        return say(opening + ",", *own)
    return say(opening + ", {}, so", *own, Call("~", y, Known(name, tuple(map(as_typed, arguments))).law))


def _total_expectation(page: Page, subject: Term) -> Term:
    y = last_child(page, subject)
    inner = calculus.given_parents(page, subject, y)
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
    centre = calculus.given_parents(page, y, y)
    within = calculus.simplified(page, calculus.given_parents(page, y**2, y) - centre**2)
    parts = [term_by_term(page, "mean", within), _variance_of(page, centre)]
    general, value = (total(column) for column in zip(*parts, strict=True))
    words = "{} has variance {} and mean {}. Add the mean of the first to the variance of the second."
    sentence = given_its_parents(page, y).then(say(words, y, within, centre))
    page.write("Total variance", sentence, page.given(var(subject)), general, *page.in_numbers(value))
    return value


def _variance_of(page: Page, term: Term) -> tuple[Term, Term]:
    with page.attempt():
        return term_by_term(page, "var", term)
    return page.given(var(term)), page.held(moment(page, "var", term))


def _over_cases(page: Page, subject: Term) -> Term:
    """Conditioning on a variable with few values."""
    x = mixtures.cases(page, subject)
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
    if page.samples or not page.events or is_unobserved(page, *variables(subject)):
        raise NotCovered
    asked, event = page.given(mean(subject)), Call("and", *page.events) if page.events[1:] else page.events[0]
    with page.supposing(None):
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
    if not all(isinstance(x, Variable) and declared(page, x)[0] == "Normal" for x in term.parts):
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

    weights = spelt_out(subject)[0]
    (kind, *others) = alike(page, [part for _, part in weights])
    if len(weights) < 2 or (len(weights) > 3 and (others or not page.are_alike([c for c, _ in weights]))):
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


def _from_the_mean_square(page: Page, subject: Term) -> Term:
    first = page.held(moment(page, "mean", subject))
    square = folded(subject**2) if not is_call(subject, "abs") else subject.parts[0] ** 2
    if is_call(subject, "^") and rational(subject.parts[1]) is not None:
        square = subject.parts[0] ** folded(2 * subject.parts[1])
    value = page.held(moment(page, "mean", square)) - first**2
    general = page.given(mean(square)) - page.given(mean(subject)) ** 2
    sentence = say("It is the mean square less the square of the mean.")
    page.write("The variance", sentence, page.given(var(subject)), general, *page.in_numbers(value))
    return value


_MEANS: list[Way] = [
    *_either("mean", _truncated, _mixed),
    *_either("mean", _linear, _exponential),
    _wave,
    _mean_square,
    _powers,
    of_logarithm,
    _independent_factors,
    _total_expectation,
    *_either("mean", _tabled, _rebased),
    of_count,
    mean_by_listing,
    of_uniform_count,
    _over_cases,
    _expanded,
    _of_a_logarithm,
    _of_two_normals,
    counts.with_a_kink,
    lambda page, subject: calculus.mean_of(page, subject),
    _given_an_event,
    counts.by_definition,
]
_VARIANCES: list[Way] = [
    *_either("var", _truncated, _mixed, _linear, _exponential),
    _of_an_event,
    _total_variance,
    *_either("var", _tabled, _rebased),
    _with_covariances,
    _from_the_mean_square,
]
