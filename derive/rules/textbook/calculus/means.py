"""A mean or a probability as an integral: against one density, or by conditioning on one of two variables."""

from contextlib import suppress

from sympy import Add, Mul, S, expand

from derive.rules.steps import Phrase
from derive.rules.textbook.calculus.algebra import Algebra
from derive.rules.textbook.calculus.densities import density_of, extreme_tail, is_extreme
from derive.rules.textbook.calculus.integrals import (
    Definite,
    by_symmetry,
    integrated,
    over_pieces,
    value_of,
    write_integrals,
)
from derive.rules.textbook.calculus.regions import Piece, Region
from derive.rules.textbook.calculus.variables import (
    Density,
    given_its_parents,
    is_continuous,
    likelihood,
    mention,
    on,
    on_range,
    range_of,
)
from derive.rules.textbook.dependence import (
    alike,
    core,
    events_of,
    halves,
    in_terms_of,
    is_unobserved,
    parents,
    require_independent,
    samples_of,
    variables,
)
from derive.rules.textbook.figures import as_typed
from derive.rules.textbook.laws import law_of
from derive.rules.textbook.maps import is_never_negative, span_of, whole_range
from derive.rules.textbook.page import NotCovered, Page, say
from derive.symbolic.functions import KINKS, Exp, Expr, phi
from derive.symbolic.simplification import tidy
from derive.terms.arithmetic import is_call, product, substituted, unnamed
from derive.terms.core import INFINITY, Call, Question, Term, Variable, X, as_term
from derive.terms.notation import Draw, Given, Label, Mean
from derive.terms.questions import P, mean, pdf

_MOST_PIECES, _MOST_MASSES = 4, 6


def mean_of(page: Page, g: Term) -> Term:
    """Of an event, it is its probability. If an integral is left, the value is the question itself."""
    algebra, inner = Algebra.of(page), core(g)
    with page.attempt():
        if is_extreme(g):
            return _by_its_tail(algebra, g)
    with page.attempt():
        if not (is_extreme(inner) or (isinstance(inner, Variable) and not parents(page, inner))):
            law_of(page, inner)
        with page.attempt():
            return _standardised(algebra, g, inner)
        return _against(algebra, g, density_of(page, inner))
    with page.attempt():
        if not (value := _conditioned(algebra, g)).asks:
            return value
        raise NotCovered
    with page.attempt():
        if not g.is_event and not (value := _against(algebra, g, density_of(page, inner))).asks:
            return value
        raise NotCovered
    with page.attempt():
        return _conditioned(algebra, g)
    return _double_integral(algebra, g)


def _double_integral(algebra: Algebra, g: Term) -> Term:
    """As it stands, for two independent variables."""
    page, both = algebra.page, variables(g)
    if len(both) != 2:
        raise NotCovered
    require_independent(page, [*both])
    first, second = (density_of(page, x) for x in both)
    at: dict[Term, Term] = {each.subject: algebra.terms[each.x] for each in (first, second)}
    heights = (Label(algebra.term(d.at(d.x)), "{}", page.given(pdf(d.subject, at[d.subject]))) for d in (first, second))
    whole = second.integral(algebra, first.integral(algebra, Call("*", substituted(as_typed(g), at), *heights)))
    page.write(
        "Definition", say("The joint density is the product of the two."), asked := page.given(_question(g)), whole
    )
    return asked


def _question(g: Term) -> Question:
    return P(g) if g.is_event else mean(g)


def _result(algebra: Algebra, asked: Term, parts: tuple[Definite, ...]) -> Term:
    return asked if any(part.value is None for part in parts) else algebra.term(value_of(algebra, parts))


def _standardised(algebra: Algebra, g: Term, inner: Term) -> Term:
    """A normal or a lognormal is written in terms of a standard normal."""
    page, law = algebra.page, law_of(algebra.page, inner)
    if law.form.normal_in is None:
        raise NotCovered
    m, s = map(algebra.expr, law.parameters)
    if law.form.is_normal and (m, s) == (0, 1):
        raise NotCovered
    page.forget_letters()
    z = algebra.running(page.name("z", "u"))
    x, at = m + s * z if law.form.normal_in is X else Exp(m + s * z), algebra.terms[z]
    weight, asked = algebra.expr(g, {inner: x}), page.given(_question(g))
    top = Region(algebra)
    parts, remark = by_symmetry(top, z, integrated(top, weight * phi(z), z, -S.Infinity, S.Infinity))
    whole = Mean(product(algebra.term(weight), Call("phi", at)), (Draw(at, None, (), -INFINITY, INFINITY),))
    sentence = say("Write {}, where {} is standard normal.", inner == algebra.term(x), at).then(remark)
    write_integrals(algebra, "Standardise", sentence, [asked, *[whole] * weight.has(*KINKS)], z, parts)
    return _result(algebra, asked, parts)


def _against(algebra: Algebra, g: Term, density: Density) -> Term:
    page, x = algebra.page, density.x
    weight, asked = algebra.expr(g, {density.subject: x}), page.given(_question(g))
    parts, sides = over_pieces(Region(algebra), weight, x, density.pieces), [asked]
    words = "Integrate the density over the event." if g.is_event else "Weight each value by its density."
    if not g.is_event:
        at = algebra.terms[x]
        height = Label(algebra.term(density.at(x)), "{}", page.given(pdf(density.subject, at)))
        body = product(as_typed(in_terms_of(g, density.subject, at)), height)
        sides.append(density.integral(algebra, body))
    if parts and all(part.value is not None for part in parts) and _is_odd(x, parts):
        sentence = say("The integral converges, and its integrand is odd.")
        page.write("Symmetry", sentence, *sides, algebra.term(S.Zero))
        return algebra.term(S.Zero)
    halved, remark = by_symmetry(Region(algebra), x, parts)
    is_cut = len(halved) > 1 and weight.has(*KINKS) and not g.is_event
    sentence = say(words + " The range is cut where the formula changes." * is_cut).then(remark)
    write_integrals(algebra, "The probability" if g.is_event else "Definition", sentence, sides, x, halved)
    return _result(algebra, asked, halved)


def _is_odd(x: Expr, parts: tuple[Definite, ...]) -> bool:
    pairs = zip(parts, reversed(parts), strict=True)
    return all(a.lower == -b.upper and expand(tidy(a.f.xreplace({x: -x})) + tidy(b.f)) == 0 for a, b in pairs)


def _by_its_tail(algebra: Algebra, subject: Term) -> Term:
    """For an extreme that is never negative and has no bound."""
    page, (w, tails) = algebra.page, extreme_tail(algebra, subject)
    if len(tails) != 1 or (tails[0].lower, tails[0].upper) != (0, S.Infinity):
        raise NotCovered
    above = tails[0].value if is_call(unnamed(subject), "min") else Add(*algebra.spread(1 - tails[0].value, w))
    parts, at, asked = (
        integrated(Region(algebra), above, w, S.Zero, S.Infinity),
        algebra.terms[w],
        page.given(mean(subject)),
    )
    body = Label(algebra.term(above), "{}", page.given(P(subject > at)))
    general = Mean(body, (Draw(at, None, (), algebra.term(S.Zero), algebra.term(S.Infinity)),))
    sentence = say("The mean of a positive quantity is the integral of its upper tail.")
    write_integrals(algebra, "The tail formula", sentence, [asked, general], w, parts)
    return algebra.term(value_of(algebra, parts))


def _conditioned(algebra: Algebra, g: Term) -> Term:
    """Of two independent parts, the order that leaves the fewest pieces is taken."""
    page, own = algebra.page, variables(g)
    children = [x for x in own if parents(page, x)]
    if g.is_event and children and len(children) == len(own) and not any(is_continuous(page, x) for x in own):
        return _over_masses(algebra, g, children)
    if len(children) == 1 and {*own} <= {children[0], *parents(page, children[0])}:
        (child,), (parent, *others) = children, parents(page, children[0])
        if others or samples_of(page, child) or events_of(page, child):
            raise NotCovered
        return _iterated(algebra, g, g, child, parent)
    whole, both = halves(g)
    require_independent(page, both)
    if _is_symmetric(algebra, whole, both):
        return _iterated(algebra, g, whole, *both)
    lengths = []
    for index, order in enumerate((both, both[::-1])):
        with suppress(NotCovered), page.rehearsing():
            is_open = _iterated(algebra, g, whole, *order).asks
            lengths.append((is_open, sum(len(step.formula()) for step in page.steps) + 20 * index, index))
    if not lengths:
        raise NotCovered
    return _iterated(algebra, g, whole, *both[:: -1 if min(lengths)[2] else 1])


def _is_symmetric(algebra: Algebra, g: Term, both: list[Term]) -> bool:
    """Whether the two orders would be the same work."""
    if not all(isinstance(x, Variable) for x in both) or alike(algebra.page, both)[1:]:
        return False
    (x, y), expr = map(algebra.symbol, both), algebra.expr(g)
    return bool(expr.xreplace({x: y, y: x}) == expr)


def _iterated(algebra: Algebra, g: Term, whole: Term, inner: Term, outer: Term) -> Term:
    """`whole` is g, written so that `inner` and `outer` are parts of it."""
    page, top, held = algebra.page, Region(algebra), density_of(algebra.page, outer)
    y, at = held.x, {outer: held.x}
    is_child = isinstance(inner, Variable) and any(parent is outer for parent in parents(page, inner))
    if isinstance(inner, Variable) and is_child:
        moved = given_its_parents(top.within(y, *held.ends), inner, at)
        mention(algebra, moved, Given(pdf(inner, algebra.terms[moved.x]), [page.held_at(outer, algebra.terms[y])]))
    else:
        moved = density_of(page, inner)
    weight = algebra.expr(whole, {**at, inner: moved.x})

    def given(region: Region) -> tuple[Definite, ...]:
        parts = over_pieces(region, weight, moved.x, moved.pieces)
        for part in parts if page.has_symbols and not is_never_negative(page, g) else ():
            region.within(moved.x, part.lower, part.upper).require(part.f)  # a formula rests on Tonelli's theorem
        return parts

    found = [part for part in top.pieces(y, *held.ends, given) if part.value]
    if not 0 < len(found) <= _MOST_PIECES:
        raise NotCovered
    pieces = [Piece(part.lower, part.upper, value_of(algebra, part.value)) for part in found]
    sure = [part for part in pieces if g.is_event and part.value == 1]
    opening = f"Hold {{}} fixed, and {'solve the event for' if g.is_event else 'average over'} {{}}."
    sentence = say(opening, outer, inner)
    for part in (part for part, own in zip(found, pieces, strict=True) if own not in sure):
        shown = on(algebra, y, part)
        if (part.lower, part.upper) != held.ends:
            where = range_of(algebra, y, part)
            sentence = sentence.then(Phrase(f"Take {where.words}.", where.pieces))
        left = _conditional(page, g, whole, outer, shown[y], is_child)
        write_integrals(algebra, "Condition", sentence, [left], moved.x, part.value, shown)
        sentence = say("")
    sentence = say("Average that over {}.", outer)
    for part in sure:
        sentence = sentence.then(on_range(algebra, y, part, "the event is certain."))
    if (pieces[0].lower, pieces[-1].upper) != held.ends:
        sentence = sentence.then(say("Elsewhere it is impossible." if sure else "Elsewhere it is 0."))
    return _outer_mean(algebra, g, sentence, pieces, held)


def _conditional(page: Page, g: Term, whole: Term, outer: Term, at: Term, is_child: bool) -> Term:
    fixed = page.held_at(outer, at)
    meaning = page.given(_question(substituted(whole, {outer: at})))
    if is_child:
        meaning = Given(_question(g), (), (*page.suppositions, outer == at))
    return Label(meaning, "{}", Given(_question(as_typed(g)), [fixed, *page.conditions]))


def _outer_mean(algebra: Algebra, g: Term, sentence: Phrase, pieces: list[Piece[Expr]], held: Density) -> Term:
    top, asked = Region(algebra), algebra.page.given(_question(g))
    parts = tuple(
        each
        for part in pieces
        for each in integrated(top, part.value * held.at(held.x), held.x, part.lower, part.upper)
    )
    rule = "Total probability" if g.is_event else "Total expectation"
    write_integrals(algebra, rule, sentence, [asked], held.x, parts)
    return _result(algebra, asked, parts)


def _over_masses(algebra: Algebra, event: Term, children: list[Variable]) -> Term:
    """For each of some counts, a few values or all but a few. Their one parent has a density."""
    page, term = algebra.page, unnamed(event)
    parent, *others = {x: None for child in children for x in parents(page, child)}
    spans = [span_of(page, part) for part in (term.parts if children[1:] and is_call(term, "and") else [term])]
    if (
        others
        or not is_unobserved(page, *children)
        or sorted(id(span.subject) for span in spans) != sorted(map(id, children))
    ):
        raise NotCovered
    y, factors = (held := density_of(page, parent)).x, []
    for span in spans:
        first, last = whole_range(page, span)
        ends = (
            part.family.form.lower if part.family else part.arguments[0] for part in page.law(span.subject).components
        )
        if not all(algebra.expr(as_term(end)).is_nonnegative and algebra.expr(as_term(end)).is_integer for end in ends):
            raise NotCovered
        values = range(first or 0) if last is None else range(first or 0, last + 1)
        if not 0 < len(values) <= _MOST_MASSES:
            raise NotCovered
        masses = Add(*(likelihood(algebra, span.subject, S(k), {parent: y}) for k in values))
        factors.append(1 - masses if last is None else masses)
    chance = tidy(Region(algebra).within(y, *held.ends).smooth(Mul(*factors)))
    shown = on(algebra, y, whole := Piece(*held.ends, chance))
    left = _conditional(page, event, event, held.subject, shown[y], True)
    page.write(
        "Condition",
        say(
            "Hold {} fixed" + ", so that the others are independent" * bool(children[1:]) + ". Use the mass function.",
            parent,
        ),
        left,
        algebra.term(chance, shown),
    )
    return _outer_mean(algebra, event, say("Average that over {}.", held.subject), [whole], held)
