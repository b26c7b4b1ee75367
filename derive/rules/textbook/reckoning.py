"""The numbers of a derivation: their exact values and signs, and how they are put in for its letters."""

from collections.abc import Mapping
from contextlib import suppress
from functools import cached_property
from typing import Any

from flint import fmpq

from derive.language.model import Model
from derive.rules.samples import Sample
from derive.rules.symbols import model_terms
from derive.rules.textbook import evident
from derive.rules.textbook.figures import (
    as_fractions,
    in_decimals,
    is_brief,
    is_cluttered,
    is_numeric,
    put_in,
    short,
    shown_parts,
    with_short_arguments,
    with_sums_done,
)
from derive.rules.textbook.setting import Setting
from derive.symbolic.cancellation import significant
from derive.symbolic.numeric import mp
from derive.terms import printing
from derive.terms.arithmetic import elementary, folded, is_call, is_number, rational, rebuilt, total
from derive.terms.core import Named, Number, Symbol, Term, walk
from derive.terms.notation import Law, Letter, Over, Rounded, figure

SLACK = 8  # characters by which a book's form may be longer than the shortest
_LEAST_FORM = 3  # characters of the shortest formula with an operation in it
_SHORT_FORM = 16  # characters of a result that is carried on exactly
_LONG_FORM = 80  # and of one that says less than the formula in letters
_MANY = 400  # parameters and observations


class NotCovered(Exception):
    """No standard derivation fits."""


class Reckoning(Setting):
    def __init__(self, model: Model, observed: list[Sample], values: Mapping[str, fmpq]) -> None:
        super().__init__(model, observed)
        self.values = values
        self.assumed: list[Term] = []  # what must be positive, where that turns on the free symbols
        self.divisors: list[Term] = []  # and what must not be zero
        self.algebra: Any = None  # of `calculus`, once that has been called on

    def is_symbolic(self, term: Term) -> bool:
        return any(isinstance(part, Symbol) and part.name not in self.values for part in walk(term))

    def are_alike(self, terms: list[Term]) -> bool:
        return len({printing.code(self.exact(term)) for term in terms}) == 1

    def exact(self, term: Term) -> Term:
        """With the values of our letters, and with its arithmetic done."""

        def valued(part: Term) -> Term:
            if isinstance(part, Symbol) and part.name in self.values:
                return figure(self.values[part.name])
            if isinstance(part, Letter | Rounded):
                return valued(part.meaning)
            if isinstance(part, Number):
                return figure(part.value)
            if isinstance(part, Named) and (value := rational(part)) is not None:
                return figure(value)
            return rebuilt(part, valued)

        return folded(valued(term), figure)

    def sign(self, term: Term) -> int:
        """Raises `NotCovered` unless it is plain to see."""
        exact = self.exact(term)
        if (value := rational(exact)) is not None:
            return (value > 0) - (value < 0)
        if is_numeric(exact) and not mp.isnan(rough := significant(elementary(exact), 8, 30)):
            return int(mp.sign(rough))
        if evident.is_positive(exact):
            return 1
        raise NotCovered

    def is_positive(self, term: Term) -> bool:
        with suppress(NotCovered):
            return self.sign(term) > 0
        return False

    def order(self, a: Term, b: Term) -> int:
        """The sign of a - b. Terms that stand in both cancel."""
        left, right = (
            {printing.code(t): t for t in (x.parts if is_call(x, "+") else [x])} for x in map(self.exact, (a, b))
        )
        if len(left) + len(right) < sum(len(x.parts) if is_call(x, "+") else 1 for x in map(self.exact, (a, b))):
            raise NotCovered
        more, less = (
            total(t for key, t in own.items() if key not in other) for own, other in ((left, right), (right, left))
        )
        return -self.sign(less) if is_number(more, 0) else self.sign(more - less)

    def require(self, *terms: Term) -> None:
        """Each must be positive."""
        for term in terms:
            try:
                side = self.sign(term)
            except NotCovered:
                if not self.is_symbolic(term):
                    raise
                self.assumed.append(self.exact(term))
            else:
                if side <= 0:
                    raise NotCovered

    def held(self, value: Term) -> Term:
        """An earlier result, to be used as one number."""
        exact = self.shortened(self.exact(value))
        stays = is_brief(exact) if isinstance(exact, Number) else len(printing.text(exact)) <= _SHORT_FORM
        stays = stays and not any(is_call(part, "Phi") and part.parts[0].parts for part in walk(exact))  # in no table
        return exact if stays or self.is_symbolic(exact) else short(exact)

    def in_numbers(self, value: Term) -> list[Term]:
        """What follows a formula in other questions: their values put in, and then worked out."""
        if value.asks:
            return []
        sides, exact = self.worked(value), self.exact(value)
        if self.is_symbolic(exact):
            return [*sides, self.shortened(exact)]
        is_rounded = any(isinstance(part, Rounded) for part in shown_parts(*sides))
        return sides[1:] if is_rounded or (plain := self.shortened(exact)) is exact else [sides[1], plain]

    def shortened(self, exact: Term, slack: int = SLACK) -> Term:
        """A formula keeps its form unless that is much the longer, or cancels. A number is worth no SymPy."""
        if isinstance(exact, Number) or exact.asks or not (self.algebra or self.is_symbolic(exact)):
            return exact
        if evident.repeats_a_factor(exact):
            slack = min(slack, 0)
        elif slack >= SLACK and self.is_symbolic(exact):
            if len(printing.code(exact)) <= slack + _LEAST_FORM or evident.is_factored(exact):
                return exact
        from derive.symbolic.shortening import shortened

        return shortened(exact, slack if self.is_symbolic(exact) else 0)

    def worked(self, general: Term, numbers: bool = True) -> list[Term]:
        """The formula, then the numbers put in, then the value."""
        exact = self.exact(general)
        if isinstance(exact, Number):
            last = figure(exact.value) if is_brief(exact) else short(exact)
        else:
            last = with_short_arguments(exact)
            if is_numeric(exact) and not isinstance(exact, Law) and is_cluttered(last, put_in(general)):
                last = short(exact)
        if self.is_symbolic(exact):
            return [general, last]
        middle = put_in(general)
        middle = middle if middle is general else with_sums_done(middle)
        if any(isinstance(part, Rounded) for part in shown_parts(middle)):
            middle = in_decimals(middle)
        if isinstance(exact, Over):
            return [general, middle]
        is_progress = isinstance(last, Number | Rounded | Law) or len(printing.text(last)) < 0.8 * len(
            printing.text(middle)
        )
        if not is_progress and not isinstance(exact, Number):
            return [general, middle if numbers or len(printing.text(middle)) <= _LONG_FORM else general]
        is_circular = is_call(middle, "^") and isinstance(middle.parts[0], Rounded) and is_number(middle.parts[1], 2)
        return [general, middle if numbers and not is_circular else general, last]

    @cached_property
    def has_decimals(self) -> bool:
        terms = [*model_terms(self.model), *(ask.term for ask in self.model.asks)]
        return len(terms) > _MANY or any(part.value.q > 1 for part in walk(*terms) if isinstance(part, Number))

    @cached_property
    def _is_normal(self) -> bool:
        families = (part.family for each in self.model.declarations.values() for part in each.law.components)
        return any(is_call(part, "phi") for family in families if family for part in walk(family.form.density))

    def _styled(self, term: Term) -> Term:
        """A book keeps to fractions unless its problem has decimals, or has normal measurements."""
        if self.has_decimals or (self._is_normal and self.samples):
            return in_decimals(term)
        return term if self._is_normal else as_fractions(term)
