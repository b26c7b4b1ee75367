"""The density of any quantity: a function of one variable or of two, a child, or the extreme of several."""

import sympy
from sympy import Add, Mul, S

from derive.rules.steps import Phrase
from derive.rules.textbook.calculus.algebra import Algebra
from derive.rules.textbook.calculus.integrals import Definite, by_symmetry, integrated, value_of, write_integrals
from derive.rules.textbook.calculus.regions import Piece, Region
from derive.rules.textbook.calculus.solving import solutions
from derive.rules.textbook.calculus.transforms import of_transform, plainest, scaled_by, wanted
from derive.rules.textbook.calculus.variables import (
    Density,
    Pieces,
    argument,
    declared_pieces,
    mention,
    of_law,
    of_root,
    on,
    on_range,
    range_of,
)
from derive.rules.textbook.dependence import (
    alike,
    core,
    events_of,
    halves,
    parents,
    require_independent,
    samples_of,
    variables,
)
from derive.rules.textbook.laws import law_of
from derive.rules.textbook.page import NotCovered, Page, say
from derive.symbolic.algebra import base_and_power
from derive.symbolic.functions import KINKS, Abs, Expr, Less, Phi, Power
from derive.symbolic.simplification import tidy
from derive.terms.arithmetic import is_call, product, substituted, unnamed
from derive.terms.core import Call, Term, Variable
from derive.terms.notation import Given, Label
from derive.terms.questions import P, pdf


def density_of(page: Page, subject: Term, near: Term | None = None) -> Density:
    """With `near`, only the pieces that reach that point need be derived."""
    if (key := page.key(pdf(subject, 0))) not in page.found:
        density = _found(Algebra.of(page), subject, near)
        if near is not None:
            return density
        page.found[key] = density
    found: Density = page.found[key]
    return found


def _found(algebra: Algebra, subject: Term, near: Term | None) -> Density:
    page, term = algebra.page, unnamed(subject)
    is_plain = isinstance(term, Variable) and not (parents(page, term) or samples_of(page, term))
    is_asked = near is not None and not isinstance(term, Variable) and not variables(term)[1:]
    if not (is_plain or is_asked or is_call(term, "min", "max")):
        with page.attempt():
            law = law_of(page, subject)
            return of_law(algebra, subject, page.value_name(subject), law)
    if isinstance(term, Variable):
        return _marginal(algebra, term, near) if parents(page, term) else of_root(algebra, term)
    if is_extreme(term):
        return _from_extreme(algebra, subject)
    if (inner := core(term)) is not term and (isinstance(inner, Variable) or is_extreme(inner)):
        return of_transform(algebra, subject, density_of(page, inner), near)
    with page.attempt():
        if inner is not term:
            law_of(page, inner)
            return of_transform(algebra, subject, density_of(page, inner), near)
    return _combination(algebra, subject, near)


def is_extreme(term: Term) -> bool:
    return is_call(term := unnamed(term), "min", "max") and all(part.random for part in term.parts)


def _combination(algebra: Algebra, subject: Term, near: Term | None) -> Density:
    """Of two independent parts: with one held fixed, the quantity is a transform of the other."""
    page = algebra.page
    whole, both = halves(unnamed(subject))
    require_independent(page, both)
    densities = [density_of(page, part) for part in both]
    g = algebra.expr(whole, {part: density.x for part, density in zip(both, densities, strict=True)})
    if g.has(*KINKS):
        raise NotCovered
    w = algebra.running(page.value_name(subject), S.Zero if g.is_positive else -S.Infinity)
    for moved, held in (densities, densities[::-1]):
        with page.attempt():
            if len(roots := solutions(g, moved.x, w)) != 1:
                raise NotCovered
            root, y = roots[0], held.x
            rate = Mul(*map(_size, Mul.make_args(sympy.factor(root.at.diff(w)))))
            needs = Mul(*(_positive(need) for need in root.needs))
            first = needs * moved.at(root.at)
            factors = [
                Label(algebra.term(first), "{}", page.given(pdf(moved.subject, algebra.term(root.at)))),
                Label(algebra.term(held.at(y)), "{}", page.given(pdf(held.subject, algebra.terms[y]))),
            ]
            is_sum = is_call(whole, "+") and rate == 1
            sentence = say(
                "Given {}, {} just when {}. Change the variable, and average over {}.",
                *(page.held_at(held.subject, algebra.terms[y]), subject == algebra.terms[w]),
                *(moved.subject == algebra.term(root.at), algebra.terms[y]),
            )
            general = scaled_by(Call("*", *factors), algebra.term(rate))
            rule = "Convolution" if is_sum else "Change of variable"
            return _averaged(algebra, rule, sentence, subject, w, general, first * rate, held, near)
    raise NotCovered


def _size(factor: Expr) -> Expr:
    base, power = base_and_power(factor)
    if power.is_even and base.is_Add and base.as_coeff_Add()[0] < 0:
        return Power(-base, power)
    return factor if factor.is_positive or power.is_even else -factor if factor.is_negative else Abs(factor)


def _positive(need: Expr) -> Expr:
    return S.One if need.is_positive else Less(0, need)


def _marginal(algebra: Algebra, child: Variable, near: Term | None) -> Density:
    page = algebra.page
    parent, *others = parents(page, child)
    if others or samples_of(page, child) or events_of(page, child):
        raise NotCovered
    held = density_of(page, parent)
    w, y = argument(algebra, child, {parent: held.x}), algebra.terms[held.x]
    given = Density(child, w, declared_pieces(Region(algebra).within(held.x, *held.ends), child, w, {parent: held.x}))
    mention(algebra, given, left := Given(pdf(child, algebra.terms[w]), [page.held_at(parent, y)]))
    factors = (
        Label(algebra.term(given.at(w)), "{}", left),
        Label(algebra.term(held.at(held.x)), "{}", page.given(pdf(parent, y))),
    )
    sentence = say("Integrate {} out of the joint density.", parent)
    return _averaged(algebra, "The marginal density", sentence, child, w, Call("*", *factors), given.at(w), held, near)


def _averaged(
    algebra: Algebra,
    rule: str,
    sentence: Phrase,
    subject: Term,
    w: Expr,
    general: Term,
    conditional: Expr,
    held: Density,
    near: Term | None,
) -> Density:
    """The density in w is the mean of a `conditional` one over the variable that was `held` fixed."""
    page, top, y = algebra.page, Region(algebra), held.x

    def integrals(region: Region) -> tuple[Definite, ...]:
        parts = [
            part
            for own in held.pieces
            for part in region.pieces(y, own.lower, own.upper, lambda r: _spelt(r, conditional * own.value, y))  # noqa: B023
        ]
        return tuple(each for p in parts for each in integrated(region, p.value, y, p.lower, p.upper))

    found = top.pieces(w, S.Zero if w.is_positive else -S.Infinity, S.Infinity, integrals)
    found, pieces = wanted(algebra, [part for part in found if part.value], near), []
    shown = on(algebra, w, found[0])
    whole = held.integral(algebra, general)
    page.write(rule, sentence, page.given(pdf(subject, shown[w])), substituted(whole, {algebra.terms[w]: shown[w]}))
    for part in found:
        shown, value = on(algebra, w, part), value_of(algebra, part.value)
        plain = plainest(top.within(w, part.lower, part.upper), value) if not value.is_Add else value
        pieces.append(Piece(part.lower, part.upper, plain))
        is_narrow = (part.value[0].lower, part.value[-1].upper) != held.ends
        words = (
            "both densities are positive only on this range." if is_narrow else "neither density cuts the range short."
        )
        parts, remark = by_symmetry(top.within(w, part.lower, part.upper), y, part.value)
        sentence, left = on_range(algebra, w, part, words).then(remark), page.given(pdf(subject, shown[w]))
        write_integrals(algebra, "Put in the densities", sentence, [left], y, parts, shown, plain)
    return Density(subject, w, pieces)


def _spelt(region: Region, f: Expr, y: Expr) -> Expr:
    """Without kinks, and with its exponentials as one."""
    if (smooth := region.smooth(f)) == 0 or smooth.is_polynomial(y):
        return smooth
    return plainest(region, smooth)


def distribution_function(region: Region, density: Density, w: Expr, upper: bool = False) -> Expr:
    """The mass below w or above it, where w keeps to one piece."""
    algebra, parts = region.algebra, list[Definite]()
    for part in density.pieces:
        a, b = part.lower, part.upper
        if region.order(w, a) * region.order(b, w) > 0:
            a, b = (w, b) if upper else (a, w)
        elif (region.order(w, a) <= 0) != upper:
            continue
        parts += integrated(region, part.value, density.x, a, b)
    return value_of(algebra, tuple(parts))


def extreme_tail(algebra: Algebra, subject: Term) -> tuple[Expr, Pieces]:
    """P(greatest ≤ w) or P(least > w), wherever it is not 0."""
    page, top, term = algebra.page, Region(algebra), unnamed(subject)
    least, kinds = is_call(term, "min"), alike(page, list(term.parts))
    require_independent(page, list(term.parts))
    densities = [(density_of(page, own[0]), len(own)) for own in kinds]
    lowest = S.Zero if all(density.x.is_positive for density, _ in densities) else -S.Infinity
    w = algebra.running(page.value_name(subject), lowest)

    def factors(region: Region) -> tuple[Expr, ...]:
        tails = tuple(distribution_function(region, density, w, least) for density, _ in densities)
        return () if 0 in tails else tails

    pieces = []
    words = "The least exceeds {} just when each does" if least else "The greatest is at most {} just when each is"
    sentence = say(words + ", so the probabilities multiply.", algebra.terms[w])
    for part in wanted(algebra, [part for part in top.pieces(w, lowest, S.Infinity, factors) if part.value], None):
        powers = list(zip(part.value, (count for _, count in densities), strict=True))
        pieces.append(Piece(part.lower, part.upper, value := tidy(Mul(*(tail**count for tail, count in powers)))))
        if value != 1:
            shown = on(algebra, w, part)
            events = [P(x > shown[w] if least else x <= shown[w]) for x in (subject, *(own[0] for own in kinds))]
            general = product(*(_raised(page.given(e), len(own)) for e, own in zip(events[1:], kinds, strict=True)))
            each = product(*(_raised(algebra.term(tail, shown), count) for tail, count in powers))
            where = range_of(algebra, w, part)
            where = Phrase(f"Take {where.words}.", where.pieces) if "all" not in where.words else say("")
            sides = [each, algebra.term(value, shown)][: 1 + (not value.has(Add, Phi))]
            page.write("Independence", sentence.then(where), page.given(events[0]), general, *sides, shared=True)
            sentence = say("")
    return w, pieces


def _raised(term: Term, count: int) -> Term:
    return term**count if count > 1 else term


def _from_extreme(algebra: Algebra, subject: Term) -> Density:
    page, (w, tails), side = algebra.page, extreme_tail(algebra, subject), -1 if is_call(unnamed(subject), "min") else 1
    pieces = [Piece(p.lower, p.upper, tidy(side * p.value.diff(w))) for p in tails if p.value != 1]
    for part in pieces:
        shown = on(algebra, w, part)
        sentence = on_range(algebra, w, part, "the density is " + "minus " * (side < 0) + "the derivative of that.")
        left = page.given(pdf(subject, shown[w]))
        page.write("Differentiate", sentence, left, algebra.term(part.value, shown), shared=True)
    return Density(subject, w, pieces)
