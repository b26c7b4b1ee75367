"""The shapes that the rules look for in a term, however it was spelt: sums of multiples, and products of powers."""

from collections.abc import Collection, Iterator
from contextlib import suppress
from typing import NamedTuple

from flint import fmpq

from derive.rules.textbook.page import NotCovered
from derive.terms import printing
from derive.terms.arithmetic import folded, is_call, is_number, product, rational, rebuilt, substituted, total, unnamed
from derive.terms.arrays import Element, Indexed, Unknown
from derive.terms.core import Call, Term, as_term, walk
from derive.terms.notation import Over, figure

ZERO, ONE = as_term(0), as_term(1)


def tidied(term: Term) -> Term:
    return folded(term, figure)


def negated(term: Term) -> Term:
    """Term by term."""
    return tidied(total(-part for part in term.parts) if is_call(term, "+") else -term)


def powers_for_logs(term: Term) -> Term:
    """With exp(k log x) as x^k, for an unknown x."""
    term = rebuilt(term, powers_for_logs) if unknowns_in(term) else term
    logs = [part for part in walk(term) if is_call(part, "log") and isinstance(part.parts[0], Unknown)]
    if is_call(term, "exp") and logs:
        with suppress(NotCovered):
            slopes, shift = line_in(substituted(term.parts[0], dict.fromkeys(logs, t := Unknown("", ZERO, ZERO))), {t})
            if len({each.parts[0] for each in logs}) == 1 and is_number(shift, 0) and rational(slopes[t]):
                return tidied(logs[0].parts[0] ** slopes[t])
    return term


def cancelled(term: Term) -> Term:
    """Without the terms of a sum that stand in it with both signs."""
    if not isinstance(term, Call):
        return term
    parts = list(map(cancelled, term.parts))
    if term.name != "+":
        return Call(term.name, *parts)
    kept: list[tuple[str, Term]] = []
    for part in parts:
        opposite = printing.code(tidied(-part))
        place = next((k for k, (text, _) in enumerate(kept) if text == opposite), None)
        kept = [*kept, (printing.code(part), part)] if place is None else kept[:place] + kept[place + 1 :]
    return total(part for _, part in kept)


def unknowns_in(*terms: Term) -> list[Unknown]:
    return [part for part in walk(*terms) if isinstance(part, Unknown)]


def mentions(term: Term, unknowns: Collection[Term]) -> bool:
    return any(part in unknowns for part in unknowns_in(term))


def index_of(*terms: Term) -> str:
    """The letter of the rows over which they vary, if they do."""
    for term in terms:
        found = term.index if isinstance(term, Indexed) else "" if isinstance(term, Over) else index_of(*term.parts)
        if found:
            return found
    return ""


def whole_of(member: Term) -> Term:
    return member.whole if isinstance(member, Element) else member


class Line(NamedTuple):
    """`shift` plus each unknown, or element of one, times its slope."""

    slopes: dict[Term, Term]
    shift: Term


def line_in(term: Term, unknowns: Collection[Term]) -> Line:
    """Raises `NotCovered` unless the term is linear in them."""
    slopes: dict[Term, list[Term]] = {}
    shifts = []
    for weight, part in _multiples(term, ONE, unknowns):
        if part is None:
            shifts.append(weight)
        else:
            slopes.setdefault(part, []).append(weight)
    return Line({x: tidied(total(each)) for x, each in slopes.items()}, tidied(total(shifts)))


def _multiples(term: Term, weight: Term, unknowns: Collection[Term]) -> Iterator[tuple[Term, Term | None]]:
    if not mentions(term, unknowns):
        yield product(weight, term), None
        return
    term = unnamed(term)
    own = [part for part in term.parts if mentions(part, unknowns)]
    if isinstance(whole_of(term), Unknown):
        yield weight, term
    elif is_call(term, "+"):
        for part in term.parts:
            yield from _multiples(part, weight, unknowns)
    elif is_call(term, "neg"):
        yield from _multiples(own[0], -weight, unknowns)
    elif is_call(term, "*") and len(own) == 1:
        yield from _multiples(own[0], product(weight, *(part for part in term.parts if part is not own[0])), unknowns)
    elif is_call(term, "/") and not mentions(term.parts[1], unknowns):
        yield from _multiples(own[0], weight / term.parts[1], unknowns)
    else:
        raise NotCovered


class Monomial(NamedTuple):
    """`constant` times a power of each base. Only the bases hold unknowns, and they are told apart by their text."""

    constant: Term
    powers: dict[str, tuple[Term, fmpq]]

    @property
    def scale(self) -> Term:
        """Without the constant."""
        sides = (
            product(*(base ** abs(k) for base, k in self.powers.values() if (k > 0) == above))
            for above in (True, False)
        )
        return tidied(Call("/", *sides))

    def power_of(self, x: Unknown) -> fmpq:
        """Raises `NotCovered` if x stands in another base."""
        if any(base is not x and mentions(base, {x}) for base, _ in self.powers.values()):
            raise NotCovered
        return sum((k for base, k in self.powers.values() if base is x), fmpq(0))


def monomial(term: Term) -> Monomial:
    constants: tuple[list[Term], list[Term]] = [], []
    powers: dict[str, tuple[Term, fmpq]] = {}
    for base, k in _powers(term, fmpq(1)):
        if unknowns_in(base):
            key = printing.code(base)
            powers[key] = base, k + (powers[key][1] if key in powers else 0)
        else:
            constants[k < 0].append(base ** abs(k))
    constant = tidied(product(*constants[0]) / product(*constants[1]))
    return Monomial(constant, {key: powers[key] for key in sorted(powers) if powers[key][1]})


def _powers(term: Term, k: fmpq) -> Iterator[tuple[Term, fmpq]]:
    if not unknowns_in(term) and not is_call(term, "sqrt"):
        yield term, k
    elif is_call(term := unnamed(term), "*", "/"):
        for place, part in enumerate(term.parts):
            yield from _powers(part, -k if is_call(term, "/") and place else k)
    elif is_call(term, "neg"):
        yield from ((as_term(-1), k), *_powers(term.parts[0], k))
    elif is_call(term, "sqrt"):
        yield from _powers(term.parts[0], k / 2)
    elif is_call(term, "^") and (exponent := rational(term.parts[1])) is not None:
        yield from _powers(term.parts[0], k * exponent)
    else:
        yield term, k
