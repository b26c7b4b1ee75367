"""What a sample adds to the two parameters of a beta, gamma or inverse gamma prior."""

from collections.abc import Callable, Iterable
from typing import NamedTuple

from flint import fmpq

from derive.families import family_named
from derive.families.family import Form, Rate
from derive.families.parameters import variance_of
from derive.rules.samples import Sample, spelling
from derive.rules.steps import Phrase
from derive.rules.textbook import calculus
from derive.rules.textbook.dependence import is_written
from derive.rules.textbook.figures import as_typed, is_brief
from derive.rules.textbook.linear import powers_in, times
from derive.rules.textbook.page import NotCovered, Page, say
from derive.terms.arithmetic import (
    folded,
    is_call,
    is_number,
    is_reciprocal,
    product,
    rational,
    substituted,
    total,
    unnamed,
)
from derive.terms.core import Number, Symbol, Term, Value, X, as_term
from derive.terms.functions import log
from derive.terms.lettering import LOWERED
from derive.terms.notation import Column, Label, Over, figure

_LONGEST_SYMBOLIC_SUM = 12


class Gain(NamedTuple):
    """What the data add to a prior's two parameters, and how to speak of them."""

    first: Term
    second: Term
    words: Phrase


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


def common(sample: Sample, place: int) -> Term | None:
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


def _letter_for(page: Page, sample: Sample, value: Value, *wishes: str) -> Term:
    """Several samples are told apart by subscripts."""
    mark = str(page.samples.index(sample) + 1).translate(LOWERED) * (len(page.samples) > 1)
    return page.letter(value, *(wish + mark for wish in wishes))


def count_of(page: Page, sample: Sample) -> Term:
    return _letter_for(page, sample, len(sample.values), "n", "N") if len(sample.values) > 1 else as_term(1)


def gain(page: Page, x: Term, prior: Form, sample: Sample) -> Gain:
    if prior.as_beta:
        return _of_a_chance(page, x, sample)
    form, power = sample.form, prior.gamma_power
    if not sample.family:
        return _of_a_density(page, x, power, sample)
    if form.events is not None and power == 1:
        return _of_events(page, sample, [multiplier(rate, x) for rate in sample.each(form.events)])
    if form.as_gamma and _is_power(sample.first(form.as_gamma[1]), x, power):
        return _of_waiting_times(page, sample, form.as_gamma[0])
    if form.is_normal and not sample.rows[0].arguments[0].random:
        if _is_power(variance_of(unnamed(sample.rows[0].arguments[1])), x, -power):
            return _of_deviations(page, sample)
    for rate in form.rates:
        with page.attempt():
            return _of_a_statistic(page, x, power, sample, rate)
    raise NotCovered


def _is_power(term: Term, x: Term, power: int) -> bool:
    """Whether it is x, for a power of 1, or 1/x, for -1."""
    term = unnamed(term)
    return term is x if power > 0 else is_reciprocal(term) and term.parts[1] is x


def _shared(sample: Sample, term: Value) -> Term:
    """One of the family's formulas, which must be the same constant in every row."""
    if (first := _alike_in_rows(sample, term)).random:
        raise NotCovered
    return first


def _of_a_chance(page: Page, x: Term, sample: Sample) -> Gain:
    form, many = sample.form, len(sample.values) > 1
    if not (own := form.trials or form.waits) or unnamed(sample.first(own.chance)) is not x:
        raise NotCovered
    if form.memoryless:
        n, y = count_of(page, sample), _sum_of_values(page, sample)
        if rational(_shared(sample, form.lower)):
            words = say("{} successes in {} trials", n, y) if many else say("a first success at trial {}", y)
            return Gain(n, y - n, words)
        return Gain(n, y, say("{} successes and {} failures", n, y) if many else say("{} failures and a success", y))
    sizes = as_term(len(sample.values)) if form.is_one_trial else summed(page, sample.each(own.number))
    y = _sum_of_values(page, sample)
    if form.waits:
        r = page.letter(sizes, "r", "k")
        return Gain(r, y, say("{} successes and {} failures", r, y))
    n = _letter_for(page, sample, sizes, "n", "N")
    return Gain(y, as_term(0) if n is y else n - y, say("{} successes in {} trials", y, n))


def _of_events(page: Page, sample: Sample, exposures: list[Term]) -> Gain:
    y = _sum_of_values(page, sample)
    if all(is_number(each, 1) for each in exposures):
        n, many = count_of(page, sample), len(sample.values) > 1
        return Gain(y, n, say("{} Poisson counts with sum {}", n, y) if many else say("the Poisson count {}", y))
    t = _letter_for(page, sample, summed(page, exposures), "t", "T")
    return Gain(y, t, say("{} events in an exposure of {}", y, t))


def _of_waiting_times(page: Page, sample: Sample, shape: Value) -> Gain:
    n, y = count_of(page, sample), _sum_of_values(page, sample)
    words = say("{} values with sum {}", n, y) if sample.values[1:] else say("the value {}", y)
    if sample.form.memoryless:
        return Gain(n, y, words)
    k = page.letter(_shared(sample, shape), "k", "r")
    return Gain(product(n, k), y, Phrase(words.words + ", of shape {}", (*words.pieces, k)))


def _of_deviations(page: Page, sample: Sample) -> Gain:
    squares = ((y - row.arguments[0]) ** 2 for row in sample.rows for y in row.values)
    n, s = _letter_for(page, sample, len(sample.values), "n", "N"), page.statistic(summed(page, squares), "S")
    return Gain(n / 2, s / 2, say("{} normal values, whose squared deviations from the mean sum to {}", n, s))


def _of_a_statistic(page: Page, x: Term, power: int, sample: Sample, rate: Rate) -> Gain:
    """The prior makes x to this power a gamma."""
    family = family_named(sample.family)
    known = tuple(each if each is rate.parameter else as_typed(_shared(sample, each)) for each in family.parameters)
    if rate.unit is not None and rational(sample.first(rate.unit)) != 1:
        raise NotCovered
    (j, k), own = powers_in(_alike_in_rows(sample, rate.parameter), x), rational(sample.first(rate.power))
    if k or own is None or j * own != power:
        raise NotCovered
    statistic, shape = (family.formula(term, known) for term in (rate.statistic, rate.shape))
    return _through_a_sum(page, sample, shape, lambda y: folded(substituted(statistic, {X: y})))


def _of_a_density(page: Page, x: Term, power: int, sample: Sample) -> Gain:
    """One that the user wrote."""
    y = sample.rows[0].variable
    if not is_written(page, y) or sample.rows[1:]:
        raise NotCovered
    found = calculus.factorised(page, y, x, power)
    left = Label(found.density, "p({} | {})", found.value, Symbol(page.value_name(x)))
    page.opening = page.opening.then(say("The density of a value is {}.", left == found.density))
    return _through_a_sum(page, sample, found.shape, lambda y: folded(substituted(found.statistic, {found.value: y})))


def _through_a_sum(page: Page, sample: Sample, shape: Term, statistic: Callable[[Term], Term]) -> Gain:
    n = count_of(page, sample)
    t = page.statistic(summed(page, with_one_logarithm(list(map(statistic, sample.values)))), "T", "S")
    y = Column(sample.name, sample.values) if sample.values[1:] else page.letter(sample.values[0], own=sample.name)
    each, count = statistic(y), times(shape, n)
    if not sample.values[1:]:
        return Gain(folded(count), t, say("the value {}, which enters through {}", y, t == each))
    whole = -Over("+", each.parts[0]) if is_call(each, "neg") else Over("+", each)
    return Gain(count, t, say("{} values, which enter through {}", n, t == whole))


def with_one_logarithm(terms: list[Term]) -> list[Term]:
    """The logarithms of numbers add up to that of their product, if it is brief."""
    whole = fmpq(1)
    for term in terms:
        own = term.parts[0] if is_call(term, "neg") else term
        if is_call(own, "log") and (value := rational(own.parts[0])) and value > 0:
            whole = whole * value if own is term else whole / value
        elif not is_number(term, 0):
            return terms
    is_negated = any(is_call(term, "neg") for term in terms)
    inside = figure(1 / whole if is_negated else whole)
    return [folded(-log(inside) if is_negated else log(inside))] if is_brief(inside) else terms


def _alike_in_rows(sample: Sample, term: Value) -> Term:
    first, *others = sample.each(term)
    if any(spelling(each) != spelling(first) for each in others):
        raise NotCovered
    return first
