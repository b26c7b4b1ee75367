"""The verified answers for one row. A worker is sent the model's text, and parses it once."""

import math
from dataclasses import dataclass, field
from functools import lru_cache
from typing import NamedTuple

from flint import arb, fmpq

from derive import limits
from derive.engine.planning import Lowered
from derive.engine.session import Session, rounded
from derive.errors import Declined, DeriveError, InputError, NotEstablished
from derive.language.data import Data
from derive.language.model import Ask, Model
from derive.language.parser import parse
from derive.tables.names import names_in
from derive.terms.core import Symbol, exact_decimal
from verify import Enclosed, Tree, flattened, mapped

# What stands for a value that is only known to lie far outside the doubles, and a number that is as good to a double.
_TINY, _HUGE, _HUGE_NEGATIVE = "within 1e-400 of 0", "above 1e400", "below -1e400"
BOUNDS = {_TINY: "1e-400", _HUGE: "1e400", _HUGE_NEGATIVE: "-1e400"}


class Cell(NamedTuple):
    """`value` is a correctly rounded decimal, or lists of them. It is None if there is a `reason`.

    `invalid` says that the fault is the row's: the model has no meaning there.
    """

    value: Tree
    status: str
    reason: str = ""
    invalid: bool = False


@lru_cache(maxsize=16)
def parsed(text: str, names: tuple[str, ...], data: Data) -> Model:
    declared = names_in(text).declared
    return parse(text, [name for name in names if name not in declared], data=data)


@lru_cache(maxsize=16)
def _lowered(model: Model, names: tuple[str, ...]) -> Lowered:
    return Lowered(model, names, by_formula=True)


@lru_cache(maxsize=16)
def _declared_bounds(model: Model) -> list[tuple[str, fmpq, int]]:
    """Each with the side of it on which the name must lie."""
    symbols = [(name, symbol) for name, symbol in model.names.items() if isinstance(symbol, Symbol)]
    ends = [(name, *end) for name, symbol in symbols for end in ((symbol.lower, 1), (symbol.upper, -1))]
    return [(name, bound, side) for name, bound, side in ends if bound is not None]


@dataclass(frozen=True)
class Evaluator:
    """Answers the questions with these positions in the text. With `doubles`, a numeral means its nearest double.

    With `bounds`, a value far outside the doubles need not be rounded, and may be one of `BOUNDS`.
    """

    text: str
    names: tuple[str, ...]
    questions: tuple[int, ...]
    digits: int
    doubles: bool
    seconds: float = limits.SECONDS
    data: Data = field(default_factory=Data)
    bounds: bool = False

    @property
    def model(self) -> Model:
        return parsed(self.text, self.names, self.data)

    def __call__(self, numerals: tuple[str, ...]) -> list[Cell]:
        model = self.model
        try:
            values = self.values(numerals)
        except InputError as error:
            return [_refused(error)] * len(self.questions)
        session = Session(model, values, tails=True, seconds=self.seconds, lowered=_lowered(model, self.names))
        return [self._cell(session, model.asks[at]) for at in self.questions]

    def values(self, numerals: tuple[str, ...]) -> dict[str, fmpq | float]:
        values = dict(zip(self.names, map(self._number, numerals), strict=True))
        for name, bound, side in _declared_bounds(self.model):
            value = values.get(name)
            if value is not None and not (value - bound if isinstance(value, fmpq) else value) * side > 0:
                numeral, word = numerals[self.names.index(name)], "above" if side > 0 else "below"
                raise InputError(f"{name} is declared to be {word} {bound}, but it is {numeral[:40]}")
        return values

    def _number(self, numeral: str) -> fmpq | float:
        """A float is an infinity."""
        if "inf" in numeral.lower() or (self.doubles and abs(float(numeral)) == float("inf")):
            return -math.inf if numeral.startswith("-") else math.inf
        return fmpq(*float(numeral).as_integer_ratio()) if self.doubles else exact_decimal(numeral)

    def _cell(self, session: Session, ask: Ask) -> Cell:
        shown: Tree = None

        def rounds(value: Tree, _: bool) -> bool:
            nonlocal shown
            shown = mapped(self._written, value)
            return all(flattened(shown))

        try:
            enclosure = session.enclose(ask, self.digits, rounds)
        except NotEstablished as error:
            return (
                _refused(error)
                if isinstance(error, Declined) and error.out_of_time
                else self._solved(session, ask, error)
            )
        except InputError as error:
            return _refused(error)
        return Cell(shown, enclosure.status)

    def _written(self, value: Enclosed) -> str | None:
        digits = rounded(value, self.digits)
        if digits or not (self.bounds and isinstance(value, arb)):
            return digits
        far = arb("1e400")
        return (
            _TINY if value.abs_upper() * far < 1 else _HUGE if value > far else _HUGE_NEGATIVE if value < -far else None
        )

    def _solved(self, session: Session, ask: Ask, first_error: NotEstablished) -> Cell:
        """A distribution function in balls cannot decide a tie or a zero, which this row's own derivation may."""
        finite = {name: value for name, value in session.values.items() if isinstance(value, fmpq)}
        if len(finite) < len(session.values):
            return _refused(first_error)
        from derive.engine.solver import Solver

        try:
            result = Solver(session.model, finite, self.seconds).solve(ask, self.digits)
        except DeriveError as error:
            return _refused(error)
        return Cell(result.value, result.status)


def _refused(error: DeriveError) -> Cell:
    reason = error.reason if isinstance(error, Declined) else error.cause
    return Cell(None, "not established", reason, isinstance(error, InputError))
