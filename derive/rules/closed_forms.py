"""The closed form that a book's derivation arrives at, and whether it reads better than that of the general rules."""

from __future__ import annotations

from math import prod
from typing import Any, NamedTuple

from flint import fmpq

from derive.rules.textbook.page import Page
from derive.rules.textbook.probabilities import INCOMPLETE
from derive.rules.textbook.reckoning import SLACK
from derive.symbolic.cancellation import significant
from derive.terms import printing
from derive.terms.arithmetic import (
    elementary,
    folded,
    is_call,
    is_number,
    product,
    rational,
    rebuilt,
    taken_from_one,
    total,
    unnamed,
)
from derive.terms.core import (
    Number,
    Question,
    Term,
    walk,
)
from derive.terms.functions import exp, sqrt
from derive.terms.notation import Law, Mean, Over
from verify import flattened, mapped


def closed_form(page: Page, value: Any) -> Any:
    """In the model language; None if it holds a sum or an integral."""

    def plain(term: Term) -> Term:
        if isinstance(term := unnamed(term), Number):
            return Number(term.value)
        term = rebuilt(term, plain)
        if (tail := taken_from_one(term)) is not None:
            if is_call(tail, "Phi"):
                return rebuilt(tail, lambda z: folded(-z))
            if is_call(tail, "+") and len(tail.parts) == 2 and is_number(tail.parts[0], 1):
                return folded(-tail.parts[1])
        if isinstance(term, Law) and term.arguments[-1][0] == "sd" and is_call(sd := term.parts[-1], "sqrt"):
            return Law(term.name, *term.arguments[:-1], ("var", sd.parts[0]))
        if is_call(term, "^") and is_number(term.parts[1], 2):
            base = term.parts[0].parts[0] if is_call(term.parts[0], "neg") else term.parts[0]
            if is_call(base, "/") and is_call(base.parts[1], "sqrt"):
                return folded(base.parts[0] ** 2 / base.parts[1].parts[0])
        if is_call(term, "/") and (cancelled := _without_heights(term)) is not None:
            return cancelled
        if is_call(term, "/") and isinstance(top := term.parts[0], Number) and top.value < 0:
            return -(Number(-top.value) / term.parts[1])
        if is_call(term, "/") and is_call(above := term.parts[0], "*"):
            a, b = rational(above.parts[0]), rational(term.parts[1])
            if a and b and a.q == b.q == 1 and (a / b).q < b:  # in lowest terms
                return folded(product(Number(fmpq((a / b).p)), *above.parts[1:]) / int((a / b).q))
        return term

    if any(isinstance(part, Over | Mean | Question) for part in walk(*flattened(value))):
        return None
    return mapped(lambda term: folded(plain(elementary(page.exact(term)))), value)


class _Heights(NamedTuple):
    """The root of `square`, times exp(`exponent`), over √(2π) to the power `densities`."""

    square: fmpq
    exponent: fmpq
    densities: int


def _as_heights(term: Term) -> _Heights | None:
    """For products and quotients of normal densities, roots and numbers. The sign is lost."""
    if (value := rational(term.parts[0] if is_call(term, "sqrt") else term)) is not None:
        return _Heights(value if is_call(term, "sqrt") else value**2, fmpq(0), 0)
    if not is_call(term, "*", "/", "neg", "phi"):
        return None
    parts = [found for part in term.parts if (found := _as_heights(part))]
    if len(parts) < len(term.parts) or (is_call(term, "/") and not parts[1].square):
        return None
    if is_call(term, "phi"):
        return None if parts[0].densities or parts[0].exponent else _Heights(fmpq(1), -parts[0].square / 2, 1)
    if is_call(term, "/"):
        parts[1] = _Heights(1 / parts[1].square, -parts[1].exponent, -parts[1].densities)
    squares, exponents, counts = zip(*parts, strict=True)
    return _Heights(prod(squares, start=fmpq(1)), sum(exponents, fmpq(0)), sum(counts))


def _without_heights(quotient: Term) -> Term | None:
    """In a ratio of normal densities the constants cancel, which leaves one root and one exponential."""
    top, bottom = quotient.parts
    if not all(any(is_call(part, "phi") for part in walk(side)) for side in (top, bottom)):
        return None
    if is_call(bottom, "+"):  # one share in a total
        ratios = [ratio for part in bottom.parts if (ratio := _without_heights(part / top)) is not None]
        return (
            folded(1 / total(sorted(ratios, key=lambda term: term.size))) if len(ratios) == len(bottom.parts) else None
        )
    if not (found := _as_heights(quotient)) or found.densities:
        return None
    size = folded(product(sqrt(Number(found.square)), exp(Number(found.exponent))))
    return size if significant(quotient, 8, 30) > 0 else None


def is_simplest(term: Term) -> bool:
    """Whether the general rules would only spell it the same way."""
    if is_call(term, "+") and len(term.parts) == 2 and is_call(term.parts[1], "neg"):
        return all(is_call(part, "exp") and is_simplest(part) for part in (term.parts[0], term.parts[1].parts[0]))
    if is_call(term, "sqrt") and isinstance(square := term.parts[0], Number):  # a variance is left under its root
        return bool(square.value.q > 1) and not (square.value.p.is_square() or square.value.q.is_square())
    return isinstance(term, Number) or (is_call(term, "Phi", "exp") and isinstance(term.parts[0], Number))


def reads_better(own: Any, closed: Any, is_formula: bool) -> bool:
    """A formula keeps the book's form unless it simplifies, and a number keeps it if it was multiplied out."""
    parts = list(walk(*flattened(own)))
    roots = [rational(part.parts[0]) for part in parts if is_call(part, "sqrt")]
    is_standardised = any(is_call(part, "Phi", "Phi_inv") for part in parts)
    if is_formula or (
        is_standardised
        and (roots or isinstance(own, list | tuple))
        and all(root is not None and root.q == 1 for root in roots)
    ):
        return length(own) <= length(closed) + SLACK
    if any(is_call(part, *INCOMPLETE) for part in walk(*flattened(closed))) and length(own) <= 2 * length(closed):
        return not any(is_call(part, *INCOMPLETE) for part in parts)
    numbers = [part.value for part in walk(*flattened(closed)) if isinstance(part, Number)]
    is_rational = all(isinstance(term, Number) for term in flattened(closed))
    is_spread = any(each.height_bits() > 16 for each in numbers) or any(is_call(part, "^", "phi") for part in parts)
    is_spread = is_spread or any(is_call(part, "phi") for part in walk(*flattened(closed)))
    return not is_rational and length(own) < length(closed) and is_spread


def length(closed: Any) -> int:
    return sum(len(printing.code(term)) for term in flattened(closed))
