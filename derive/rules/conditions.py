"""The hypotheses of the rules. Each is either shown, or stated as a condition on the free symbols."""

from collections.abc import Iterator
from contextlib import contextmanager

import sympy

from derive.rules.signs import NEGATIVE, NONPOSITIVE, NONZERO, POSITIVE, ZERO, Signs, SignSet, times
from derive.symbolic.algebra import base_and_power
from derive.symbolic.functions import COMPARISONS, Abs, Expr, If, Not, Or, choice
from derive.symbolic.laws import Expect


class NoClosedForm(Exception):
    """No rule applies. That does not show that no closed form exists."""


class Unmet(NoClosedForm):
    """A hypothesis is false, or can be neither shown nor stated. Another rule may do without it."""


class Conditions:
    def __init__(self, signs: Signs, constants: dict[Expr, Expr]) -> None:
        self._signs, self._constants = signs, constants
        self.stated: dict[Expr, SignSet] = {}

    def require(self, expr: Expr, allowed: SignSet) -> None:
        """From here on `expr` has one of these signs. Raises `Unmet` unless the free symbols can see to that."""
        signs = self._signs
        if (possible := signs(expr)) <= allowed:
            return
        if (wanted := possible & allowed) <= ZERO or not self.is_open(expr):
            raise Unmet
        base, _ = base_and_power(expr)
        if wanted == possible - ZERO and (expr.is_Mul or base is not expr or isinstance(expr, Abs)):
            for factor in expr.args if expr.is_Mul else expr.args[:1]:
                self.require(factor, NONZERO)
        elif isinstance(expr, COMPARISONS):
            test, values = choice(expr)
            self.require(test, frozenset(side for side in (-1, 0, 1) if values[side + 1]))
        elif (simpler := self._simpler(expr)) != expr:
            self.require(simpler, wanted)
        else:
            self._state(expr, wanted)
        if not signs(expr) <= allowed:
            signs.rest_on(signs.facts | {expr: wanted})

    def is_open(self, expr: Expr) -> bool:
        """Whether it holds a free symbol."""
        return not expr.free_symbols.isdisjoint(self._signs.declared)

    def _simpler(self, expr: Expr) -> Expr:
        if expr.is_Add:
            top, bottom = sympy.together(expr).as_numer_denom()
            if not bottom.is_Number and (side := self._signs(bottom) - ZERO) in (NEGATIVE, POSITIVE):
                return min(side) * top
            if bottom.is_Number and (simpler := self._signs.simpler(top)).free_symbols < expr.free_symbols:
                return simpler
        return self._signs.simpler(expr)

    def _state(self, expr: Expr, wanted: SignSet) -> None:
        signs = self._signs
        speakable = expr.free_symbols <= signs.declared.keys() | self._constants.keys()
        if not speakable or expr.has(Expect, If, Or, Not, *COMPARISONS):
            raise Unmet
        if wanted <= NONPOSITIVE or (wanted == NONZERO and expr.could_extract_minus_sign()):
            expr, wanted = -expr, times(NEGATIVE, wanted)
        expr = expr.primitive()[1] if expr.is_Add else expr
        self.stated = self.stated | {expr: wanted}
        signs.rest_on(signs.facts | {expr: wanted})

    def choose_sign(self, expr: Expr) -> int:
        """For a factor whose sign decides the formula. If that is open, its plainer spelling must be positive."""
        signs = self._signs(expr)
        if signs == ZERO:
            raise Unmet
        side = min(signs - ZERO) if len(signs - ZERO) == 1 else -1 if expr.could_extract_minus_sign() else 1
        self.require(side * expr, POSITIVE)
        return side

    @contextmanager
    def tentatively(self, failure: type[NoClosedForm] = Unmet) -> Iterator[None]:
        """If the block fails in this way it is left, and what it has required is withdrawn."""
        stated, facts = self.stated, self._signs.facts
        try:
            yield
        except failure:
            if self._signs.facts is not facts:
                self.stated = stated
                self._signs.rest_on(facts)

    def needed(self) -> dict[Expr, SignSet]:
        """Without those that others imply, and in an order in which each is defined if those before it hold."""
        signs, facts = self._signs, self._signs.facts
        kept = dict(sorted(self.stated.items(), key=lambda pair: not pair[0].is_polynomial()))
        for expr, wanted in list(kept.items()):
            # A later condition in √t would seem to imply t ≥ 0, which it only takes for granted.
            earlier = list(kept)[: list(kept).index(expr)]
            others = [other for other in kept if other in earlier or (other != expr and other.is_polynomial())]
            signs.rest_on({other: kept[other] for other in others})
            if signs(expr) <= wanted:
                del kept[expr]
        signs.rest_on(facts)
        return kept
