"""An expression as a list of operations on forms. Terms of one shape are the rows of one array, so data cost little.

A part is bounded in up to three ways: as it is (`plain`); by its logarithm, which a double holds however far out the
box lies (`logarithm`); and by its logarithm from above only, which allows it zeros (`modulus`).
"""

from collections.abc import Callable, Hashable, Iterator, Sequence
from functools import partial, reduce
from typing import TypeAlias

import numpy as np
from flint import arb, fmpq

from verify.algebra.expr import ONE, Apply, Expr, Product, Variable, argument_of, exp, expm1, factors_of, log
from verify.algebra.functions import betainc, gammainc, gammainc_upper, log_gamma
from verify.algebra.rewrite import rebuild, walk
from verify.algebra.sigmoids import Phi
from verify.algebra.steps import log1p
from verify.algebra.values import ball
from verify.cubature.doubles import curves
from verify.cubature.doubles.bessel import log_bessel
from verify.cubature.doubles.forms import (
    NOUGHT,
    PAD,
    Array,
    Form,
    added,
    capped,
    column,
    constant,
    coordinate,
    met,
    multiplied,
    scaled,
    total,
)
from verify.cubature.doubles.others import Monotone, by_discs, incomplete
from verify.cubature.doubles.shapes import CURVED, Rows, Shapes, arguments_of, factors_by_place
from verify.cubature.inner import Inner, is_inner
from verify.cubature.linear import Linears, is_atom
from verify.cubature.pooling import rising
from verify.precision import check_time

Slot: TypeAlias = int  # the place of a form in the list
Reading: TypeAlias = Callable[[Rows], Slot]
Nested: TypeAlias = Callable[[list[Inner]], Callable[..., Form]]  # the moduli of inner integrals, from their arguments
_Z = Variable("⟨argument⟩")
_ELEMENTS = 8000  # in one array, so that it stays in the cache
_MOST_TERMS_BY_LOGARITHMS = 6


def _slope_of(part: Apply) -> Expr | None:
    """The derivative of a monotone function of one variable, if its own functions have curves."""
    function, (*parameters, _) = part.function, part.arguments
    if not (function.direction and function.derivative) or any(each.free for each in parameters):
        return None
    slope = function.derivative(*parameters, _Z)
    return (
        slope
        if not slope.kinked and all(each.function in CURVED for each in walk(slope) if isinstance(each, Apply))
        else None
    )


def _without_log1p(expr: Expr) -> Expr:
    """The logarithm of 1 + z is taken as a softplus, which keeps the digits of a small z."""

    def spelt(part: Expr) -> Expr:
        part = rebuild(part, spelt) if part.free else part
        return log(1 + z) if part.free and (z := argument_of(log1p, part)) else part

    return spelt(expr) if any(argument_of(log1p, part) for part in walk(expr)) else expr


class Bounds:
    """Of log |expr|. Boxes are given by their centres and radii, with a row for each variable."""

    def __init__(
        self, expr: Expr, variables: Sequence[Variable], linears: Linears, nested: Nested | None = None
    ) -> None:
        self._variables, self._linears, self._nested = list(variables), linears, nested
        self._steps: list[tuple[Callable[..., Form], tuple[Slot, ...]]] = []
        self._slots: dict[tuple[str, Rows], Slot] = {}
        self._shapes = Shapes(linears)
        self._rows = 1
        with np.errstate(all="ignore"):
            self._result = self._modulus((_without_log1p(expr),))

    def ceiling(self, centres: Array, radii: Array, axis: int | None = None, heights: Array | None = None) -> Array:
        """With an `axis`, that variable may also have an imaginary part, up to `heights`."""
        return np.concatenate([_spread(form.ceiling, size) for form, size in self._run(centres, radii, axis, heights)])

    def at(self, points: Array) -> tuple[Array, Array]:
        """Rough values, and bounds on them from below."""
        found = [
            [_spread(part, size) for part in (form.value, form.low)] for form, size in self._run(points, 0 * points)
        ]
        values, floors = np.concatenate(found, axis=1)
        return np.fmax(values, -np.inf), floors

    def _run(
        self, centres: Array, radii: Array, axis: int | None = None, heights: Array | None = None
    ) -> Iterator[tuple[Form, int]]:
        count = max(16, _ELEMENTS // self._rows)
        for start in range(0, centres.shape[1], count):
            check_time()
            part = np.s_[start : start + count]
            with np.errstate(all="ignore"):
                forms = [
                    coordinate(
                        k,
                        centre[None, part],
                        radius[None, part],
                        heights[None, part] if k == axis and heights is not None else None,
                    )
                    for k, (centre, radius) in enumerate(zip(centres, radii, strict=True))
                ]
                for operation, slots in self._steps:
                    forms.append(operation(*(forms[slot] for slot in slots)))
            yield forms[self._result], len(centres[0, part])

    def _step(self, operation: Callable[..., Form], *slots: Slot) -> Slot:
        self._steps.append((operation, slots))
        return len(self._variables) + len(self._steps) - 1

    def _once(self, way: str, rows: Rows, make: Reading) -> Slot:
        rows = rows[:1] if all(row is rows[0] or row == rows[0] for row in rows) else rows
        if (way, rows) not in self._slots:
            check_time()
            self._rows = max(self._rows, len(rows))
            self._slots[way, rows] = make(rows)
        return self._slots[way, rows]

    def _sum(self, constants: list[arb], terms: list[tuple[Reading, Rows, list[arb]]]) -> Slot:
        """Of constants, and of readings with their weights. In a sum of one row, terms of one shape go together."""
        if len(constants) == 1:
            alike: dict[Hashable, tuple[Reading, list[Expr], list[arb]]] = {}
            for read, (row,), (weight,) in terms:
                _, rows, weights = alike.setdefault((read, self._shapes.shape(row)), (read, [], []))
                rows.append(row)
                weights.append(weight)
            terms = [(read, tuple(rows), weights) for read, rows, weights in alike.values()]
        start = [] if terms and all(map(arb.is_zero, constants)) else [constant(constants)]
        columns, counts = [column(weights) for *_, weights in terms], [len(rows) for _, rows, _ in terms]
        sums_rows = [len(constants) == 1 and not isinstance(rows[0], Variable) for _, rows, _ in terms]
        if not start and len(terms) == 1 and all(weight == 1 for weight in terms[0][2]) and counts == [len(constants)]:
            return terms[0][0](terms[0][1])

        def operation(*forms: Form) -> Form:
            parts = (scaled(form, *weights) for form, weights in zip(forms, columns, strict=True))
            return added(
                *start,
                *(total(part, n) if down else part for part, n, down in zip(parts, counts, sums_rows, strict=True)),
            )

        return self._step(operation, *(read(rows) for read, rows, _ in terms))

    def _plain(self, rows: Rows) -> Slot:
        return self._once("plain", rows, self._make_plain)

    def _make_plain(self, rows: Rows) -> Slot:
        first = rows[0]
        if isinstance(first, Variable):
            return self._variables.index(first)
        if not is_atom(first):
            constants, terms = self._shapes.terms(rows)
            return self._sum(constants, [(self._plain, *term) for term in terms])
        if isinstance(first, Product):
            return self._product(rows)
        assert isinstance(first, Apply)
        function, inner = first.function, arguments_of(rows)
        if function is log:
            return self._logarithm(inner)
        if function is exp or function is rising or self._shapes.bessel_parameter(first):
            return self._step(curves.exponential, self._logarithm(rows))
        if function is Phi:
            return self._step(curves.normal_tail, self._plain(inner))
        if function is expm1:
            one = constant([arb(-1)])
            return self._step(lambda z: added(curves.exponential(z), one), self._plain(inner))
        if function is log_gamma:  # with its singular part set apart
            return self._step(
                lambda z, w: added(curves.log_factorial(z), scaled(w, curves.MINUS)),
                self._plain(inner),
                self._logarithm(inner),
            )
        return self._other(first)

    def _other(self, first: Apply) -> Slot:
        function, (*parameters, z) = first.function, first.arguments
        if function in (gammainc, gammainc_upper) and parameters[0].free:
            return self._step(incomplete, self._logarithm((z,)), self._logarithm((parameters[0],)))
        if function is betainc and not z.free:
            return self._step(partial(incomplete, None), *(self._logarithm((each,)) for each in parameters))
        if slope := _slope_of(first):
            return self._step(
                Monotone(function, parameters, Bounds(slope, [_Z], self._linears).ceiling), self._plain((z,))
            )
        moving = (self._plain((argument,)) for argument in first.arguments if argument.free)
        return self._step(partial(by_discs, function, first.arguments), *moving)

    def _product(self, rows: Rows) -> Slot:
        """Whole powers of what may change sign are multiplied as they are, and the rest by their logarithms."""
        parts: list[Slot] = []
        logarithms: list[tuple[Reading, Rows, list[arb]]] = []
        for bases, power in factors_by_place(rows):
            if (
                power.q == 1
                and power.p % 2
                and (self._shapes.sign(bases[0]) < 1 or (not isinstance(bases[0], Apply) and power > 0))
            ):
                parts.append(self._plain(bases))
                power -= 1
            if power.q == 1 and power > 0 and not power.p % 2:
                parts.append(self._step(curves.EvenPower(int(power)), self._plain(bases)))
            elif power:
                logarithms.append((self._logarithm, bases, [arb(power)] * len(rows)))
        if logarithms:
            parts.append(self._step(curves.exponential, self._sum([arb(0)] * len(rows), logarithms)))
        return reduce(partial(self._step, multiplied), parts)

    def _by_factors(self, rows: Rows, of_whole_powers: Reading) -> Slot | None:
        """The logarithm of a product, or of a constant times an atom."""
        if not is_atom(rows[0]):
            if len(rows) == 1 and len(factors := factors_of(rows[0])) > 1:  # its constant may be too large for a double
                return self._of_factors(
                    [[each for each in factors if each[0].free]], [_log_of(factors)], of_whole_powers
                )
            constants, terms = self._shapes.terms(rows)
            if not terms:
                return self._sum([abs(each).log() for each in constants], [])
            if len(terms) > 1 or not constants[0].is_zero():
                return None
            return self._sum(
                [abs(c).log() for c in terms[0][1]], [(of_whole_powers, terms[0][0], [arb(1)] * len(rows))]
            )
        if isinstance(rows[0], Product):
            return self._of_factors(list(map(factors_of, rows)), [arb(0)] * len(rows), of_whole_powers)
        return self._plain(arguments_of(rows)) if argument_of(exp, rows[0]) else None

    def _of_factors(self, lists: list[list[tuple[Expr, fmpq]]], constants: list[arb], of_whole_powers: Reading) -> Slot:
        terms: list[tuple[Reading, Rows, list[arb]]] = []
        for each in zip(*lists, strict=True):
            bases, power = tuple(base for base, _ in each), each[0][1]
            if len(lists) == 1 and (exponent := argument_of(exp, bases[0])):  # its terms may cancel the others' slopes
                constants = [constants[0] + self._linears[exponent].constant]
                terms += [(self._plain, (atom,), [c]) for atom, c in self._linears[exponent].terms.items()]
            else:
                terms.append(
                    (
                        of_whole_powers if power.q == 1 and power > 0 else self._logarithm,
                        bases,
                        [arb(power)] * len(lists),
                    )
                )
        return self._sum(constants, terms)

    def _logarithm(self, rows: Rows) -> Slot:
        return self._once("logarithm", rows, self._make_logarithm)

    def _make_logarithm(self, rows: Rows) -> Slot:
        if (slot := self._by_factors(rows, self._logarithm)) is not None:
            return slot
        first = rows[0]
        if argument_of(Phi, first):
            return self._step(curves.log_normal_tail, self._plain(arguments_of(rows)))
        if argument_of(rising, first):
            rest = curves.LogRising(column([ball(row.arguments[0]) for row in rows if isinstance(row, Apply)])[0])
            return self._step(lambda w: added(w, rest(w)), self._logarithm(arguments_of(rows)))
        if b := self._shapes.bessel_parameter(first):
            return self._step(log_bessel(b), self._logarithm(arguments_of(rows)))
        other = None
        if argument_of(expm1, first):
            inner = arguments_of(rows)
            other = self._step(lambda z, w: added(curves.log_growth(z), w), self._plain(inner), self._logarithm(inner))
        elif (
            not is_atom(first)
            and self._shapes.sign(first)
            and len(self._linears[first].terms) <= _MOST_TERMS_BY_LOGARITHMS
        ):
            other = self._chain(rows)
            if all(argument_of(exp, atom) for atom in self._linears[first].terms):
                return other
        direct = self._step(curves.log_modulus, self._plain(rows))
        return direct if other is None else self._step(met, direct, other)

    def _chain(self, rows: Rows) -> Slot:
        """The logarithm of a sum whose terms have one sign, from theirs."""
        constants, terms = self._shapes.terms(rows)
        parts, ones = self._logs_of_terms(rows, self._logarithm), [arb(1)] * len(rows)
        if len(terms) == 1 and all(abs(each) == one for each, one in zip(constants, ones, strict=True)):
            return self._step(curves.softplus, parts[-1])
        return reduce(partial(self._step, curves.log_of_sum), parts)

    def _logs_of_terms(self, rows: Rows, read: Reading) -> list[Slot]:
        constants, terms = self._shapes.terms(rows)
        parts = [] if constants[0].is_zero() else [self._sum([abs(each).log() for each in constants], [])]
        terms.sort(key=lambda term: not argument_of(exp, term[0][0]))  # first comes one that cannot be zero
        return parts + [
            self._sum([abs(c).log() for c in weights], [(read, atoms, [arb(1)] * len(rows))])
            for atoms, weights in terms
        ]

    def _modulus(self, rows: Rows) -> Slot:
        return self._once("modulus", rows, self._make_modulus)

    def _make_modulus(self, rows: Rows) -> Slot:
        if (slot := self._by_factors(rows, self._modulus)) is not None:
            return slot
        first = rows[0]
        if self._nested and isinstance(first, Apply) and is_inner(first):
            return self._step(
                self._nested(
                    [row.function for row in rows if isinstance(row, Apply) and isinstance(row.function, Inner)]
                ),
                *(self._plain((each,)) for each in first.arguments),
            )
        if argument_of(Phi, first):
            return self._step(curves.log_normal_tail_from_above, self._plain(arguments_of(rows)))
        if argument_of(rising, first) or self._shapes.bessel_parameter(first):
            return self._logarithm(rows)
        is_curved = not is_atom(first) and not all(isinstance(atom, Variable) for atom in self._linears[first].terms)
        terms = self._logs_of_terms(rows, self._modulus) if is_curved and len(self._linears[first].terms) < 32 else []
        return self._step(_with_zeros, self._logarithm(rows), self._plain(rows), *terms)


def _with_zeros(logarithm: Form, plain: Form, *terms: Form) -> Form:
    """A sum is at most the sum of its terms' moduli."""
    size = (
        plain.magnitude
        if plain.drift is None or plain.swing is None
        else np.hypot(plain.magnitude + plain.drift, plain.swing)
    )
    cap = np.fmin(np.log(size), reduce(np.logaddexp, (term.ceiling for term in terms)) if terms else np.inf)
    return capped(logarithm, cap + PAD)


def _log_of(factors: list[tuple[Expr, fmpq]]) -> arb:
    return sum((abs(ball(base)).log() * power for base, power in factors if not base.free and base != ONE), arb(0))


def _spread(array: Array, size: int) -> Array:
    return (array + NOUGHT)[0] if array.shape[1] == size else np.full(size, array[0, 0])
