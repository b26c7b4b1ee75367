"""The factors of a joint density. One node stands for all the rows of a plate."""

from __future__ import annotations

import inspect
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from derive.families import DISTRIBUTIONS, FACTS, FAMILIES, form_of
from derive.families.bernoulli import bernoulli
from derive.families.family import Family, Form
from derive.families.parameters import variance_of
from derive.rules.textbook.integral import factors
from derive.rules.textbook.known import Known, formula
from derive.rules.tied.forms import ONE, index_of, mentions, negated, tidied, unknowns_in
from derive.terms import printing
from derive.terms.arithmetic import holds, is_call, is_number, product, rational, rebuilt, substituted, total
from derive.terms.arrays import Unknown
from derive.terms.core import INFINITY, PI, Call, Named, Number, Term, as_term, walk
from derive.terms.functions import exp, sqrt
from derive.terms.notation import Label, Law, Over


@dataclass(frozen=True, eq=False)
class Node:
    """The law of `subject`, which is an unknown or data, in each of `count` rows. A row counts `weight` times.

    Without a family it is a Bernoulli, if it has an argument, or else any factor, which is `formula`.
    """

    subject: Term
    family: Family | None = None
    arguments: tuple[Term, ...] = ()
    count: int = 1
    formula: Term = ONE
    weight: Term = ONE
    case_of: Node | None = None  # the node whose rows it shares with another, by their weights

    @property
    def name(self) -> str:
        return self.family.name if self.family else bernoulli.name if self.arguments else ""

    @property
    def form(self) -> Form:
        return form_of(self.name)

    @property
    def terms(self) -> tuple[Term, ...]:
        return self.subject, *self.arguments, self.formula, self.weight

    @cached_property
    def variance(self) -> Term:
        """Of a normal."""
        return tidied(variance_of(self.arguments[1]))

    @property
    def is_flat(self) -> bool:
        x = self.subject
        is_whole_line = isinstance(x, Unknown) and holds(x.lower, INFINITY) and x.upper is INFINITY
        return is_whole_line and not self.name and not unknowns_in(self.formula)

    @property
    def law(self) -> Law:
        if self.form.is_normal and is_call(sd := self.arguments[1], "/") and is_call(self.variance, "/"):
            if is_number(sd.parts[0], 1) and is_call(sd.parts[1], "sqrt"):
                return Law("Normal", ("", self.arguments[0]), ("precision", sd.parts[1].parts[0]))
        if self.name in FACTS:
            return Known(self.name, self.arguments).law
        spelt = inspect.signature(DISTRIBUTIONS[self.name]).parameters
        named = {key for key, each in spelt.items() if each.kind is each.KEYWORD_ONLY}
        keys = [each.name * (each.name in named) for each in self.family.parameters] if self.family else [""]
        return Law(self.name, *zip(keys, self.arguments, strict=True))

    @cached_property
    def density(self) -> Term:
        """Of one row, with all its constants."""
        y = self.subject
        if self.form.is_one_trial and rational(y) is not None:
            return self.arguments[0] if rational(y) else 1 - self.arguments[0]
        if not self.family:
            return self.arguments[0] ** y * (1 - self.arguments[0]) ** (1 - y) if self.arguments else self.formula
        if self.form.is_normal:
            return normal_density(tidied((y - self.arguments[0]) ** 2), self.variance)
        form = self.family.form
        lower, upper = (formula(self.family, as_term(end), self.arguments) for end in (form.lower, form.upper))
        inside = [lower <= y] * bool(unknowns_in(lower)) + [y <= upper] * bool(unknowns_in(upper))
        return product(formula(self.family, _without_phi(form.density), self.arguments, y), *inside)

    @cached_property
    def of_all_rows(self) -> Term:
        return self.over_rows(self.density)

    def speaks_of(self, x: Unknown) -> bool:
        return any(mentions(term, {x}) for term in self.terms)

    def through(self, change: Callable[[Term], Term]) -> Node:
        subject, *arguments, own, weight = map(change, self.terms)
        return replace(self, subject=subject, arguments=tuple(arguments), formula=own, weight=weight)

    def at(self, values: Mapping[Term, Term]) -> Node:
        return self.through(lambda term: substituted(term, values))

    def over_rows(self, each: Term) -> Term:
        if not is_number(self.weight, 1):
            each = exp(tidied(self.weight * each.parts[0])) if is_call(each, "exp") else each**self.weight
        return Over("*", each) if index_of(each) else power(each, as_term(self.count))

    def summed(self, each: Term) -> Term:
        each = tidied(product(self.weight, each))
        return Over("+", each) if index_of(each) else tidied(product(self.count, each))

    @property
    def row(self) -> Term:
        """Its density by the name of its family, as in Normal(y | μ, sd=σ)."""
        if not self.name:
            return tidied(self.formula)
        law = self.law
        slots = ", ".join(f"{key}=" * bool(key) + "{}" for key, _ in law.arguments)
        return Label(self.density, f"{law.name}({{}} | {slots})", self.subject, *law.parts)

    @property
    def shown(self) -> Term:
        return self.over_rows(self.row)


def _without_phi(term: Term) -> Term:
    """So that its constant is a factor like any other."""
    return exp(-(term.parts[0] ** 2 / 2)) / sqrt(2 * PI) if is_call(term, "phi") else rebuilt(term, _without_phi)


def member(name: str, subject: Term, *arguments: Term, count: int = 1) -> Node:
    return Node(subject, FAMILIES[name], arguments, count)


def factor(term: Term, count: int = 1) -> Node:
    return Node(ONE, formula=term, count=count)


def indicator(event: Term) -> Term:
    return Label(event, "1({})", event)


def power(base: Term, exponent: Term) -> Term:
    """A power of a power, or of a reciprocal, has one exponent."""
    if is_call(base, "^"):
        return power(base.parts[0], _times(base.parts[1], exponent))
    if is_call(base, "/"):
        return product(power(base.parts[0], exponent), power(base.parts[1], tidied(-exponent)))
    if (value := rational(exponent)) is not None and not any(isinstance(part, Named) for part in walk(exponent)):
        return sqrt(base) if 2 * value == 1 else tidied(base ** Number(value))
    return tidied(base**exponent)


def _times(k: Term, exponent: Term) -> Term:
    sign, half = (-1, exponent.parts[0]) if is_call(exponent, "neg") else (1, exponent)
    is_halved = is_number(k, 2) and is_call(half, "/") and is_number(half.parts[1], 2)
    return tidied(product(sign, half.parts[0]) if is_halved else product(k, exponent))


def divided(term: Term, variance: Term) -> Term:
    """The variance may be a quotient, such as the reciprocal of a precision."""
    above, below = variance.parts[::-1] if is_call(variance, "/") else (ONE, variance)
    return term if is_number(term, 0) else tidied(product(above, term) / below)


def per(squares: Term, variance: Term) -> Term:
    """Squares over twice a variance."""
    above, below = variance.parts[::-1] if is_call(variance, "/") else (ONE, variance)
    return product(above, squares) / tidied(product(2, below))


def normal_density(squares: Term, variance: Term, count: Term = ONE) -> Term:
    """Of so many values, whose squared deviations sum to `squares`."""
    constant = 1 / sqrt(2 * PI) if count is ONE else (2 * PI) ** -(count / 2)
    half = ONE / 2 if count is ONE else count / 2
    return Call("*", constant, power(variance, -half), exp(-per(squares, variance)))


def joint_density(nodes: Iterable[Node]) -> Term:
    return product(*(node.of_all_rows for node in nodes))


def kernel(nodes: Iterable[Node], whole: bool = False) -> Term:
    """Their product, without the factors that hold no unknown, unless it is wanted `whole`."""
    alone: list[tuple[Term, bool]] = []
    plates, own = [], {node: _factors_of(node) for node in nodes}
    for node, pairs in own.items():
        # A constant may be dropped from the rows of one case only if the other case has it too.
        cases = [own[other] for other in own if other is not node and node.case_of and other.case_of is node.case_of]
        kept = [pair for pair in pairs if whole or unknowns_in(pair[0]) or not all(_has(case, pair) for case in cases)]
        if not is_number(node.weight, 1):
            plates += [node.over_rows(_quotient(kept))] * bool(kept)
            continue
        alone += [(node.over_rows(each), above) for each, above in kept if not index_of(each)]
        if varying := [pair for pair in kept if index_of(pair[0])]:
            plates.append(node.over_rows(_quotient(varying)))
    return product(_quotient(alone), *plates)


def _factors_of(node: Node) -> list[tuple[Term, bool]]:
    density = node.density
    is_named = isinstance(density, Label) and not density.parts[0].is_event
    return list(factors(tidied(density.parts[0] if is_named else density), True))


def _has(pairs: list[tuple[Term, bool]], pair: tuple[Term, bool]) -> bool:
    return (printing.code(pair[0]), pair[1]) in {(printing.code(each), above) for each, above in pairs}


def _quotient(pairs: Sequence[tuple[Term, bool]]) -> Term:
    """Powers of one unknown become one, and so do exponentials. A factor on both sides of the bar cancels."""
    powers: dict[Term, list[Term]] = {}
    exponents: list[Term] = []
    sides: tuple[list[Term], list[Term]] = [], []
    for each, above in pairs:
        base, exponent = each.parts if is_call(each, "^") else (each, ONE)
        if isinstance(base, Unknown) and sum(base is (a.parts or [a])[0] for a, _ in pairs) > 1:
            powers.setdefault(base, []).append(_spread_out(exponent if above else -exponent))
        elif is_call(each, "exp") and above:
            exponents.append(_signed(each.parts[0]))
        else:
            sides[not above].append(each)
    for each in list(sides[1]):
        if same := [k for k, other in enumerate(sides[0]) if printing.code(other) == printing.code(each)]:
            del sides[0][same[0]], sides[1][next(k for k, other in enumerate(sides[1]) if other is each)]
    merged = (power(base, tidied(total(own))) for base, own in powers.items())
    top, bottom = product(*merged, *sides[0], *[exp(total(exponents))] * bool(exponents)), product(*sides[1])
    return top if is_number(bottom, 1) else top / bottom


def _spread_out(term: Term) -> Term:
    return negated(term.parts[0]) if is_call(term, "neg") else term


def _signed(term: Term) -> Term:
    """With the sign of a quotient in front."""
    is_negative = is_call(term, "/") and isinstance(top := term.parts[0], Number) and top.value < 0
    return -(tidied(-term.parts[0]) / term.parts[1]) if is_negative else term
