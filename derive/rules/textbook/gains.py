"""What a sample adds to the two parameters of a beta, gamma or inverse gamma prior."""

from collections.abc import Callable, Iterable
from typing import NamedTuple

from flint import fmpq

from derive.rules.samples import Sample, spelling, variance_of
from derive.rules.steps import Phrase
from derive.rules.textbook.figures import as_typed
from derive.rules.textbook.page import NotCovered, Page, say
from derive.terms.arithmetic import folded, is_call, is_number, product, rational, total, unnamed
from derive.terms.core import Number, Term, as_term
from derive.terms.functions import log
from derive.terms.notation import Column, Over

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


def count_of(page: Page, sample: Sample) -> Term:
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
    if pair == ("Beta", "Geometric") and unnamed(arguments[0]) is x and (start := common(sample, 1)) is not None:
        n, y = count_of(page, sample), _sum_of_values(page, sample)
        if rational(start):
            return Gain(
                n, y - n, say("{} successes in {} trials", n, y) if many else say("a first success at trial {}", y)
            )
        return Gain(n, y, say("{} successes and {} failures", n, y) if many else say("{} failures and a success", y))
    if pair == ("Gamma", "Poisson"):
        y, exposures = _sum_of_values(page, sample), [multiplier(rate, x) for rate in _each(sample, 0)]
        if all(is_number(each, 1) for each in exposures):
            n = count_of(page, sample)
            return Gain(y, n, say("{} Poisson counts with sum {}", n, y) if many else say("the Poisson count {}", y))
        t = page.letter(summed(page, exposures), "t", "T")
        return Gain(y, t, say("{} events in an exposure of {}", y, t))
    as_scale = is_call(last, "/") and is_number(last.parts[0], 1) and last.parts[1] is x
    if sample.family in ("Exponential", "Gamma") and {"Gamma": last is x, "InverseGamma": as_scale}.get(prior):
        n, y = count_of(page, sample), _sum_of_values(page, sample)
        words = say("{} values with sum {}", n, y) if many else say("the value {}", y)
        if sample.family == "Exponential":
            return Gain(n, y, words)
        if (shape := common(sample, 0)) is not None and not shape.random:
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
        other = common(sample, 1 - entry[0])
        if other is not None and not other.random and (sample.family != "Beta" or rational(other) == 1):
            n, each = count_of(page, sample), entry[1]
            t = page.statistic(summed(page, (folded(each(y, other)) for y in sample.values)), "T", "S")
            defined = t == Over("+", folded(each(Column(sample.name, sample.values), as_typed(other))))
            return Gain(n, t, say("{} values, which enter through {}", n, defined))
    raise NotCovered
