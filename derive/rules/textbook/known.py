"""A member of a family, with a letter for each parameter, and its formulas."""

from typing import NamedTuple

from derive.families.family import Family
from derive.rules.samples import family_of, variance_of
from derive.rules.textbook.facts import FACTS, Facts
from derive.rules.textbook.figures import figure
from derive.rules.textbook.page import NotCovered, Page
from derive.terms.arithmetic import folded, is_call, is_number, rational, substituted, total
from derive.terms.core import Number, Term, Value, X, as_term
from derive.terms.functions import Phi, exp, sqrt
from derive.terms.notation import Law, Running


def formula(family: Family, term: Value, arguments: tuple[Term, ...], at: Term = X) -> Term:
    """One of a family's formulas, for these arguments."""
    return substituted(as_term(term), {X: at, **dict(zip(family.parameters, arguments, strict=True))})


class Known(NamedTuple):
    """A member of a family, with its parameters in the family's own order. `alias` is a better name for it."""

    name: str
    parameters: tuple[Term, ...]
    alias: Law | None = None

    @property
    def facts(self) -> Facts:
        return FACTS[self.name]

    @property
    def a_noun(self) -> str:
        if self.alias and self.alias.name == "Bernoulli":
            return "a Bernoulli"
        if self.alias and self.alias.name == "ChiSquared":
            return "a chi-squared"
        return ("an " if self.facts.noun[0] in "ei" else "a ") + self.facts.noun

    @property
    def lattice(self) -> bool:
        return self.facts.family.form.lattice

    @property
    def law(self) -> Law:
        arguments = []
        for key, value in zip(self.facts.keys, self.parameters, strict=True):
            if key == "sd" and is_call(value, "sqrt"):
                key, value = "var", value.parts[0]
            elif key == "rate" and is_call(value, "/") and is_number(value.parts[0], 1):
                key, value = "scale", value.parts[1]
            arguments.append((key, value))
        return self.alias or Law(self.name, *arguments)

    def _formula(self, term: Value, at: Term = X) -> Term:
        return folded(formula(self.facts.family, term, self.parameters, at), figure)

    @property
    def support(self) -> tuple[Term, Term]:
        form = self.facts.family.form
        return self._formula(form.lower), self._formula(form.upper)

    def density(self, at: Term) -> Term:
        if self.name == "Binomial" and is_number(self.parameters[0], 1) and isinstance(at, Number):
            return self.parameters[1] if at.value else 1 - self.parameters[1]
        if self.facts.density:
            return as_term(self.facts.density(at, *self.parameters))
        return self._formula(self.facts.family.form.density, at)

    def tail(self, at: Term, upper: bool) -> Term:
        """Inside the support."""
        if not (tails := self.facts.family.form.tails):
            raise NotCovered
        if self.name == "Normal" and not (is_number(self.parameters[0], 0) and is_number(self.parameters[1], 1)):
            edge = value if isinstance(value := folded(at, figure), Number) else at
            below = Phi((edge - self.parameters[0]) / self.parameters[1])
            return 1 - below if upper else below
        if self.name == "Gamma" and rational(self.parameters[0]) == 1:
            return Known("Exponential", self.parameters[1:]).tail(at, upper)
        if upper and self.name in ("Normal", "LogNormal", "Beta"):
            return 1 - self._formula(tails[0], at)
        return self._formula(tails[upper], at)

    def power_series(self, z: Term) -> Term:
        """The mean of z^x, for a Poisson, a geometric, a binomial or a negative binomial."""
        a, b = self.parameters[0], self.parameters[-1]
        if self.name == "Poisson":
            return exp(a * (z - 1))
        if self.name == "Geometric":
            return folded(a * z**b / (1 - (1 - a) * z))
        return folded((1 - b + b * z if self.name == "Binomial" else b / (1 - (1 - b) * z)) ** a)

    def quoted(self, page: Page, what: str, *first: Term) -> Term:
        """The table's mean, var, mode or quantile."""
        if not (entry := getattr(self.facts, what)):
            raise NotCovered
        if self.alias and self.alias.name == "ChiSquared" and what in ("mean", "var"):
            df = self.parameters[0].parts[0] if is_call(self.parameters[0], "/") else page.exact(2 * self.parameters[0])
            if not is_call(self.parameters[0], "/") or is_number(self.parameters[0].parts[1], 2):
                return df if what == "mean" else folded(2 * df)
        if needs := self.facts.needs.get(what):
            page.require(*needs(*self.parameters))
        return folded(as_term(entry(*first, *self.parameters)), figure)

    def running(self, name: str) -> Running:
        """A variable over its support, to be tested where the mass is."""
        mean, var, near = self.facts.mean, self.facts.var, None
        if mean and var:
            near = as_term(mean(*self.parameters)), sqrt(var(*self.parameters))
        return Running(name, *self.support, self.lattice, near)


def lettered(page: Page, name: str, arguments: tuple[Term, ...], mark: str = "", *own: str) -> Known:
    """The family with a letter for each parameter. `own` are letters to prefer, and `mark` a subscript for all."""
    if name not in FACTS or any(term.random for term in arguments):
        raise NotCovered
    parameters = []
    for key, wishes, value in zip(FACTS[name].keys, own or FACTS[name].letters, arguments, strict=True):
        parameters.append(
            parameter(page, key, value, *(wish.rstrip("₀") + mark if mark else wish for wish in wishes.split()))
        )
    return Known(name, tuple(parameters))


def parameter(page: Page, key: str, value: Term, *wishes: str) -> Term:
    """A variance or a scale gets the letter, if it is what was given."""
    if key == "start":
        return page.exact(value)
    if key == "sd" and not is_call(variance := variance_of(value), "^"):
        return sqrt(page.letter(variance, *(stem + wishes[0][1:] for stem in "vuw")))
    if key == "rate" and is_call(value, "/") and is_number(value.parts[0], 1):
        return 1 / page.letter(value.parts[1], "s", "c")
    return page.letter(value, *wishes)


def declared(page: Page, x: Term) -> tuple[str, tuple[Term, ...]]:
    """A rate that was typed as 1/5 is one number, so that it is not taken for a scale of 5."""
    name, arguments = family_of(law := page.law(x))
    if name in ("Exponential", "Gamma") and is_call(rate := arguments[-1], "/") and isinstance(rate.parts[1], Number):
        if any(rule.subject is rate for rule in law.rules):
            arguments = (*arguments[:-1], folded(rate, figure))
    return name, arguments


def generating_function(law: Known, t: Term) -> Term:
    """The mean of exp(t x), for a gamma or a count."""
    a, b = law.parameters[0], law.parameters[-1]
    if law.name == "Gamma" and is_call(b, "/") and is_number(b.parts[0], 1) and not isinstance(b.parts[1], Number):
        return folded((1 - b.parts[1] * t) ** -a)
    if law.name == "Gamma" and isinstance(rate := folded(b), Number) and rate.value.p == 1:  # as for a chi-squared
        return folded((1 - t / b) ** -a)
    return folded((b / (b - t)) ** a) if law.name == "Gamma" else law.power_series(exp(t))


def raw_moment(page: Page, x: Term, order: int) -> Term:
    """Given its parents."""
    terms = []
    for weight, family, arguments, *_ in page.law(x).components:
        facts = FACTS.get(family.name) if family else None
        if not family and len(arguments) == 1:
            own = arguments[0] ** order
        elif facts and facts.mean and facts.var and order <= 2:
            if needs := facts.needs.get(("mean", "var")[order - 1]):
                page.require(*needs(*arguments))
            own = total([as_term(facts.mean(*arguments)) ** order, facts.var(*arguments) if order == 2 else 0])
        elif family and family.form.moment and family.form.moments_below is None:
            own = formula(family, family.form.moment(order), arguments)
        else:
            raise NotCovered
        terms.append(weight * own)
    return total(terms)
