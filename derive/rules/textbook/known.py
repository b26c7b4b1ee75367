"""A member of a family, with a letter for each parameter, and its formulas."""

from collections.abc import Sequence
from string import ascii_letters
from typing import NamedTuple

from derive.families import FACTS, FAMILIES, form_of
from derive.families.facts import Facts, Member, Series
from derive.families.family import Family, Form
from derive.families.parameters import variance_of
from derive.rules.samples import family_of
from derive.rules.textbook.figures import as_typed, put_in, shown_parts, with_sums_done
from derive.rules.textbook.linear import ONE, cancelled
from derive.rules.textbook.page import NotCovered, Page
from derive.terms import printing
from derive.terms.arithmetic import folded, is_call, is_number, is_reciprocal, rational, rebuilt, taken_from_one, total
from derive.terms.core import INFINITY, Call, Number, Term, Value, X, as_term
from derive.terms.functions import Phi, exp, sqrt
from derive.terms.notation import TRUNCATED, Law, Letter, Running, figure


def formula(family: Family, term: Value, arguments: tuple[Term, ...], at: Term = X) -> Term:
    """One of a family's formulas, for these arguments."""
    return family.formula(term, arguments, at)


def as_conjugate(name: str, arguments: tuple[Term, ...]) -> Member:
    """A standard uniform is a beta, an exponential is a gamma, and a geometric from 0 is a negative binomial."""
    general = FACTS[name].general if name in FACTS else None
    return (general and general(*arguments)) or (name, arguments)


class Known(NamedTuple):
    """A member of a family, with its parameters in the family's own order. `alias` is a better name for it.

    If it `is_derived`, its parameters are formulas in the letters of the laws that it was found from.
    """

    name: str
    parameters: tuple[Term, ...]
    alias: Law | None = None
    is_derived: bool = False

    @property
    def family(self) -> Family:
        return FAMILIES[self.name]

    @property
    def form(self) -> Form:
        return self.family.form

    @property
    def facts(self) -> Facts:
        return FACTS[self.name]

    @property
    def a_noun(self) -> str:
        noun = self.facts.alias.noun if self.alias and self.facts.alias else self.facts.noun
        return ("an " if noun[0] in "ei" else "a ") + noun

    @property
    def general(self) -> "Known":
        """As a member of the widest family that it is in."""
        return Known(*as_conjugate(self.name, self.parameters))

    @property
    def special(self) -> "Known":
        """As a member of a narrower family, if it is one."""
        found = self.facts.special and self.facts.special(*self.parameters)
        return Known(*found) if found else self

    @property
    def series(self) -> Series:
        if not self.facts.series:
            raise NotCovered
        return self.facts.series

    @property
    def lattice(self) -> bool:
        return self.form.lattice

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
        return folded(formula(self.family, term, self.parameters, at), figure)

    @property
    def support(self) -> tuple[Term, Term]:
        form = self.form
        return self._formula(form.lower), self._formula(form.upper)

    def density(self, at: Term) -> Term:
        if self.form.trials and is_number(self.parameters[0], 1) and isinstance(at, Number):
            return self.parameters[1] if at.value else 1 - self.parameters[1]
        if self.facts.density:
            return with_sums_done(as_term(self.facts.density(at, *self.parameters)))
        return self._formula(self.form.density, at)

    def tail(self, at: Term, upper: bool) -> Term:
        """Inside the support."""
        if not (tails := self.form.tails):
            raise NotCovered
        if self.form.is_normal and not (is_number(self.parameters[0], 0) and is_number(self.parameters[1], 1)):
            edge = value if isinstance(value := folded(at, figure), Number) else at
            below = Phi((edge - self.parameters[0]) / self.parameters[1])
            return 1 - below if upper else below
        if (narrower := self.special) is not self:
            return narrower.tail(at, upper)
        if self.form.as_beta and any(is_number(each, 1) for each in self.parameters):  # the density is one power
            (a, b), is_rising = self.parameters, is_number(self.parameters[1], 1)
            power = at**a if is_rising else folded(1 - at, figure) ** b
            return 1 - power if upper == is_rising else power
        if upper and (self.form.normal_in is not None or self.form.as_beta):
            return 1 - self.tail(at, False)
        return _not_worked_out(formula(self.family, tails[upper], self.parameters, at))

    def power_series(self, z: Term) -> Term:
        """The mean of z^x, for a count."""
        return self.series.generating(z, *self.parameters)

    def quoted(self, page: Page, what: str, *first: Term) -> Term:
        """The table's mean, var, mode or quantile."""
        if not (entry := getattr(self.facts, what)):
            raise NotCovered
        if self.alias and self.facts.alias and (own := self.facts.alias.moments.get(what)):
            return folded(as_term(own(*self.alias.parts)))
        if needs := self.facts.needs.get(what):
            page.require(*needs(*self.parameters))
        value = cancelled(as_term(entry(*first, *self.parameters)))
        return (
            value
            if self.is_derived and put_in(value) is value and not page.is_symbolic(value)
            else folded(value, figure)
        )

    def centre(self, page: Page) -> Term | None:
        """The median, where symmetry gives it."""
        if self.form.bell is not None:
            return formula(self.family, self.form.bell, self.parameters)
        if self.form.as_beta and page.are_alike(list(self.parameters)):
            return ONE / 2
        return None if self.form.normal_in is None else exp(self.parameters[0])

    def quantile(self, page: Page, p: Term) -> Term:
        if self.form.as_beta and (ones := [rational(page.exact(each)) == 1 for each in self.parameters]) != [False] * 2:
            a, b = map(page.exact, self.parameters)
            return folded(p ** (1 / a) if ones[1] else 1 - (1 - p) ** (1 / b), Number)
        return self.quoted(page, "quantile", p)

    def in_figures(self, page: Page) -> "Known":
        """The numbers of a derived law have just been worked out, so a formula may go on from them."""
        if not self.is_derived:
            return self

        def held(term: Term) -> Term:
            if page.is_symbolic(term):
                return page.exact(term)
            return sqrt(page.held(term.parts[0])) if is_call(term, "sqrt") else page.held(term)

        return self._replace(parameters=tuple(folded(held(term), figure) for term in self.parameters), is_derived=False)

    def in_letters(self, page: Page) -> "Known":
        """For work that repeats the parameters of a derived law, each that is a formula gets a letter."""
        if not self.is_derived:
            return self

        def named() -> tuple[Term, ...]:
            own = page.model.names
            stems = [
                min(each.split() or [""], key=lambda stem: stem in own or stem + "1" in own)
                for each in self.facts.letters
            ]
            mark = page.free_mark(stems)
            return tuple(
                page.shorthand(term, stem + mark) if not isinstance(term, Letter) and put_in(term) is not term else term
                for stem, term in zip(stems, self.parameters, strict=True)
            )

        parameters = page.remembered(f"letters of {printing.code(self.law)}", named)
        return self._replace(parameters=parameters, is_derived=False)

    def for_the_table(self, page: Page) -> "Known":
        """Parameters that are sums read well inside a formula. Quotients would stack up in it."""
        has_quotients = any(is_call(part, "/") for part in shown_parts(*self.parameters))
        return self.in_letters(page) if has_quotients and self.facts.kernel else self

    def running(self, name: str) -> Running:
        """A variable over its support, to be tested where the mass is."""
        mean, var, near = self.facts.mean, self.facts.var, None
        if mean and var:
            near = as_term(mean(*self.parameters)), sqrt(var(*self.parameters))
        return Running(name, *self.support, self.lattice, near)


def _not_worked_out(tail: Term) -> Term:
    """A power or an incomplete beta function is shown, even where it is rational."""
    if (other := taken_from_one(tail)) is not None:
        return 1 - _not_worked_out(other)
    if is_call(tail, "^", "betainc") and isinstance(folded(tail), Number):
        return with_sums_done(rebuilt(tail, lambda part: folded(part, figure)))
    return folded(tail, figure)


def aliased(name: str, parameter: Term) -> Known:
    """The member that the family's alias names."""
    alias = FACTS[name].alias
    assert alias
    return Known(name, tuple(map(folded, alias.parameters(parameter))), Law(alias.name, ("", parameter)))


def is_uniform_count(name: str) -> bool:
    """Its two parameters are then its ends."""
    return form_of(name).is_flat and form_of(name).lattice


def lettered(page: Page, name: str, arguments: tuple[Term, ...], marks: Sequence[str] = (), *own: str) -> Known:
    """The family with a letter for each parameter. `own` are letters to prefer, and `marks` are their subscripts.

    Beside a free symbol, a number needs no letter.
    """
    if name not in FACTS or any(term.random for term in arguments):
        raise NotCovered
    parameters, is_general = [], any(map(page.is_symbolic, arguments))
    columns = FACTS[name].keys, own or FACTS[name].letters, arguments, marks or [""] * len(arguments)
    for key, wishes, value, mark in zip(*columns, strict=True):
        names = (wish.rstrip("₀") + mark if mark else wish for wish in wishes.split())
        is_plain = is_general and not page.is_symbolic(value)
        parameters.append(folded(as_typed(value), figure) if is_plain else parameter(page, key, value, *names))
    return Known(name, tuple(parameters))


def parameter(page: Page, key: str, value: Term, *wishes: str) -> Term:
    """A variance or a scale gets the letter, if it is what was given."""
    if key == "start":
        return page.exact(value)
    if key == "sd" and not is_call(variance := variance_of(value), "^"):
        is_of_a_precision = is_reciprocal(value) and is_reciprocal(variance) and isinstance(variance.parts[1], Number)
        variance = folded(variance, figure) if is_of_a_precision else variance
        return sqrt(page.letter(variance, *(wish + "²" for wish in wishes)))
    if key == "rate" and is_reciprocal(value):
        return 1 / page.letter(
            value.parts[1], *(stem + wishes[0].lstrip(ascii_letters) for stem in ("s", "theta", "c"))
        )
    return page.letter(value, *wishes)


def declared(page: Page, x: Term) -> tuple[str, tuple[Term, ...]]:
    """A rate that was typed as 1/5 is one number, so that it is not taken for a scale of 5."""
    name, arguments = family_of(law := page.law(x))
    if (
        name in FACTS
        and FACTS[name].keys[-1] == "rate"
        and is_call(rate := arguments[-1], "/")
        and isinstance(rate.parts[1], Number)
    ):
        if any(rule.subject is rate for rule in law.rules):
            arguments = (*arguments[:-1], folded(rate, figure))
    return name, arguments


def generating_function(law: Known, t: Term) -> Term:
    """The mean of exp(t x), for a gamma or a count."""
    a, b = law.parameters[0], law.parameters[-1]
    if law.form.as_gamma and is_call(b, "/") and is_number(b.parts[0], 1) and not isinstance(b.parts[1], Number):
        return folded((1 - b.parts[1] * t) ** -a)
    if law.form.as_gamma and isinstance(rate := folded(b), Number) and rate.value.p == 1:  # as for a chi-squared
        return folded((1 - t / b) ** -a)
    return folded((b / (b - t)) ** a) if law.form.as_gamma else law.power_series(exp(t))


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


def truncation_of(law: Term, lower: Value | None, upper: Value | None) -> Term:
    return Call(TRUNCATED, law, -INFINITY if lower is None else lower, INFINITY if upper is None else upper)
