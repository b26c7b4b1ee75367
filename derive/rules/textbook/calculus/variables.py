"""The density of a variable: as declared, as updated, or normalised from a kernel."""

from typing import Any, NamedTuple

import sympy
from sympy import Add, Mul, S

from derive.families.family import Component
from derive.rules.samples import Row
from derive.rules.steps import Phrase
from derive.rules.textbook.calculus.algebra import Algebra
from derive.rules.textbook.calculus.integrals import integrated, over_pieces, value_of, write_integrals
from derive.rules.textbook.calculus.regions import Piece, Region
from derive.rules.textbook.dependence import events_of, is_written, kin, samples_of
from derive.rules.textbook.known import Known, formula
from derive.rules.textbook.page import NotCovered, Page, listed, say
from derive.symbolic.algebra import Factors
from derive.symbolic.functions import AtMost, Equal, Exp, Expr, If, Less, Phi, phi
from derive.symbolic.simplification import tidy
from derive.terms.arithmetic import is_call, product
from derive.terms.core import Call, Term, Variable, X, as_term, walk
from derive.terms.notation import Draw, Given, Label, Mean, Running
from derive.terms.questions import pdf

Pieces = list[Piece[Expr]]
_MOST_VALUES = 12  # that are multiplied into a likelihood; and likewise the parts of a mixture


class Density(NamedTuple):
    """Of `subject`, in x. Its pieces are in order, and it is zero outside them."""

    subject: Term
    x: Expr
    pieces: Pieces

    def at(self, point: Expr) -> Expr:
        """Anywhere, with an event for each piece."""
        return Add(*(inside(point, part) * part.value.xreplace({self.x: point}) for part in self.pieces))

    def integral(self, algebra: Algebra, body: Term) -> Term:
        """Over its whole range."""
        lower, upper = map(algebra.term, self.ends)
        return Mean(body, (Draw(algebra.terms[self.x], None, (), lower, upper),))

    @property
    def ends(self) -> tuple[Expr, Expr]:
        return self.pieces[0].lower, self.pieces[-1].upper


def inside(point: Expr, part: Piece[Expr], test: type = Less) -> Expr:
    return Mul(
        *(test(a, b) for a, b in ((part.lower, point), (point, part.upper)) if not (a.is_infinite or b.is_infinite))
    )


def on(algebra: Algebra, x: Expr, part: Piece[Any]) -> dict[Expr, Term]:
    """x, as the variable of an identity that holds on this piece."""
    return {x: Running(x.name, algebra.term(part.lower), algebra.term(part.upper))}


def range_of(algebra: Algebra, x: Expr, part: Piece[Any]) -> Phrase:
    """As in `0 < x < 1`."""
    at, lower, upper = algebra.terms[x], algebra.term(part.lower), algebra.term(part.upper)
    if part.lower.is_infinite:
        return say("all {}", at) if part.upper.is_infinite else say("{}", at < upper)
    return say("{}", at > lower if part.upper.is_infinite else Call("and", lower < at, at < upper))


def on_range(algebra: Algebra, x: Expr, part: Piece[Any], words: str, *pieces: Term) -> Phrase:
    """A sentence that opens with the range, unless that is the whole line."""
    if part.lower.is_infinite and part.upper.is_infinite:
        return Phrase(words[0].upper() + words[1:], pieces)
    return Phrase("For {}, " + words, (*range_of(algebra, x, part).pieces, *pieces))


def mention(algebra: Algebra, density: Density, left: Term | None = None) -> Density:
    """The next step states it."""
    page, clauses, own = algebra.page, [], kin(algebra.page, density.subject)
    left = page.given(pdf(density.subject, algebra.terms[density.x])) if left is None else left
    for part in density.pieces:
        where, height = range_of(algebra, density.x, part), algebra.term(sympy.factor_terms(part.value))
        words = "{}" if where.words.startswith("all") else "{} for {}"
        clauses.append(Phrase(words, (left == height, *where.pieces)[: words.count("{}")]))
    if own[1:]:
        names = listed(own)
        clauses[0] = Phrase(
            f"{names.words} have the same density, {clauses[0].words}", names.pieces + clauses[0].pieces
        )
    page.unsaid += clauses * page.is_news("density", own[0])
    return density


def of_law(algebra: Algebra, subject: Term, name: str, law: Known) -> Density:
    if law.lattice:
        raise NotCovered
    algebra.page.forget_letters()
    lower, upper = map(algebra.expr, law.support)
    x = algebra.running(name, lower, upper)
    return mention(
        algebra, Density(subject, x, [Piece(lower, upper, tidy(algebra.expr(law.density(algebra.terms[x]))))])
    )


def _component(algebra: Algebra, part: Component, x: Expr, at: dict[Term, Expr]) -> Piece[Expr]:
    """A `Density` is not yet normalised."""
    if part.is_atom:
        return Piece(place := algebra.expr(part.arguments[0], at), place, S.One)
    if part.family:
        form = part.family.form
        height, *ends = (formula(part.family, t, part.arguments) for t in (form.density, form.lower, form.upper))
    else:
        height, *ends = part.arguments
    return Piece(algebra.expr(ends[0], at), algebra.expr(ends[1], at), tidy(algebra.expr(height, {**at, X: x})))


def is_continuous(page: Page, variable: Term) -> bool:
    parts = page.law(variable).components
    return not any(part.is_discrete for part in parts)


def argument(algebra: Algebra, variable: Variable, at: dict[Term, Expr]) -> Expr:
    """A variable of the same name, over its range."""
    ends = [_component(algebra, part, S.One, at) for part in algebra.page.law(variable).components]
    lower = S.Zero if all(part.lower.is_extended_nonnegative for part in ends) else -S.Infinity
    return algebra.running(algebra.page.value_name(variable), lower)


def declared_pieces(region: Region, variable: Variable, x: Expr, at: dict[Term, Expr]) -> Pieces:
    """Its density, where its parents have the values `at`."""
    algebra, weighted = region.algebra, []
    if not is_continuous(algebra.page, variable):
        raise NotCovered
    for component in algebra.page.law(variable).components:
        part, weight = _component(algebra, component, x, at), algebra.expr(component.weight, at)
        if not component.family:
            weight /= value_of(algebra, integrated(region, part.value, x, part.lower, part.upper))
        weighted.append(Piece(part.lower, part.upper, weight * part.value))
    if len(weighted) == 1 and not weighted[0].value.has(If):
        return weighted
    return smooth_pieces(region, Density(variable, x, weighted).at(x), x, -S.Infinity, S.Infinity)


def given_its_parents(region: Region, variable: Variable, at: dict[Term, Expr]) -> Density:
    x = argument(region.algebra, variable, at)
    return Density(variable, x, declared_pieces(region, variable, x, at))


def smooth_pieces(region: Region, f: Expr, x: Expr, lower: Expr, upper: Expr) -> Pieces:
    lower = S.Zero if x.is_positive and lower.is_infinite else lower
    return [part for part in region.pieces(x, lower, upper, lambda each: each.smooth(f)) if part.value != 0]


def likelihood(algebra: Algebra, variable: Term, value: Expr, at: dict[Term, Expr]) -> Expr:
    """The mass or the density at a value."""
    terms = []
    if not (parts := algebra.page.law(variable).components)[1:] and not (parts[0].family or parts[0].is_atom):
        raise NotCovered
    if parts[1:] and not all(part.is_atom for part in parts):
        raise NotCovered
    for component in parts:
        part = _component(algebra, component, value, at)
        if not component.is_discrete and value in (part.lower, part.upper):
            raise NotCovered  # the formula may be singular there, and the density its limit
        where = Equal(value, part.lower) if component.is_atom else inside(value, part, AtMost)
        terms.append(algebra.expr(component.weight, at) * where * part.value)
    return Add(*terms)


def _of_a_row(region: Region, row: Row, parent: Variable, x: Expr) -> Expr:
    """The likelihood of its values. The next step states a density that the user wrote."""
    algebra, y, values = region.algebra, row.variable, list(map(region.algebra.expr, row.values))
    if not is_written(algebra.page, y):
        return Mul(*(likelihood(algebra, y, value, {parent: x}) for value in values))
    density = given_its_parents(region, y, {parent: x})
    if any(end in values for part in density.pieces for end in (part.lower, part.upper)):
        raise NotCovered  # as for a family
    mention(algebra, density, Given(pdf(y, algebra.terms[density.x]), [algebra.terms[x]]))
    return Mul(*map(density.at, values))


def of_root(algebra: Algebra, variable: Variable) -> Density:
    page, region = algebra.page, Region(algebra)
    seen, events, (first, *others) = (
        samples_of(page, variable),
        events_of(page, variable),
        page.law(variable).components,
    )
    if max(sum(len(sample.values) for sample in seen), len(others)) > _MOST_VALUES:
        raise NotCovered
    parameters = (term for sample in seen for row in sample.rows for term in row.arguments)
    if any(is_call(part, "Phi") and part.random for part in walk(*parameters)):
        raise NotCovered  # as below, but before any density is worked out
    x = argument(algebra, variable, {})
    is_kernel = not (others or first.family or first.is_atom)
    prior = [_component(algebra, first, x, {})] if is_kernel else declared_pieces(region, variable, x, {})
    if not (seen or events or is_kernel):
        return mention(algebra, Density(variable, x, prior))
    within = region.within(x, prior[0].lower, prior[-1].upper)
    data = Mul(*(_of_a_row(within, row, variable, x) for sample in seen for row in sample.rows))
    if seen and (data.has(Phi) or any(part.value.has(phi) for part in prior) or (data.has(phi) and not x.is_positive)):
        raise NotCovered  # the general rules keep to Φ
    weight = data * Mul(*(algebra.expr(event, {variable: x}) for event in events))
    pieces = [each for p in prior for each in smooth_pieces(region, p.value * weight, x, p.lower, p.upper)]
    if not pieces:
        raise NotCovered
    if seen and len(pieces) == 1:
        factors = [_varying(region.within(x, pieces[0].lower, pieces[0].upper), f, x) for f in (prior[0].value, data)]
        pieces[0].value = tidy(Mul(*factors))
        shown = on(algebra, x, pieces[0])
        both = Label(algebra.term(Mul(*factors), shown), "{} × {}", *(algebra.term(f, shown) for f in factors))
        where, sides = range_of(algebra, x, pieces[0]), [both, algebra.term(pieces[0].value, shown)]
        words = "Multiply the prior density by the likelihood"
        if factors[0] == 1:
            words, sides = "The prior is flat, so only the likelihood is left", sides[1:]
        is_cut = (pieces[0].lower, pieces[0].upper) != (prior[0].lower, prior[-1].upper) and not events
        words += ". That is 0 unless" if is_cut else ", for"
        sentence, left = Phrase(f"{words} {where.words}.", where.pieces), page.given(pdf(variable, shown[x]))
        page.write("Bayes' rule", sentence, left, *sides, relation="∝", shared=True)
    elif seen:
        raise NotCovered
    return _normalised(algebra, Density(variable, x, pieces), bool(events))


def _varying(region: Region, f: Expr, x: Expr) -> Expr:
    factors = Factors(region.smooth(f), x)
    constant = sympy.expand(Add(*factors.exponent)).as_independent(x, as_Add=True)[0]
    return tidy(factors.varying * Exp(sympy.expand(Add(*factors.exponent) - constant)))


def _normalised(algebra: Algebra, kernel: Density, is_truncated: bool) -> Density:
    page, x = algebra.page, kernel.x
    parts = over_pieces(Region(algebra), S.One, x, kernel.pieces)
    if (mass := value_of(algebra, parts)) == 1 and not page.conditions:
        return mention(algebra, kernel)
    c = Label(algebra.term(mass), "{}", Running(page.name("c", "Z"), as_term(0), as_term(1)))
    height = algebra.term(kernel.pieces[0].value)
    height = height.parts[0] / product(c, height.parts[1]) if is_call(height, "/") else height / c
    sentence = say("The density is {}, where {} makes it integrate to 1.", height, c)
    if is_truncated or kernel.pieces[1:]:
        sentence = say("Keep the range that is left, and divide" if is_truncated else "Divide").then(
            say("by the whole weight, {}.", c)
        )
    write_integrals(algebra, "Normalise", sentence, [c], x, parts)
    pieces = [Piece(part.lower, part.upper, tidy(part.value / mass)) for part in kernel.pieces]
    return mention(algebra, kernel._replace(pieces=pieces))
