"""Backing a formula up, by solving the model numerically at seeded points that meet its conditions.

The conditions come from the rules. The points are there to catch a fault in a rule, so they go where one would show:
over many magnitudes, and to each side of the model's constants.
"""

import random
import time
from collections.abc import Iterator
from itertools import islice, pairwise

from flint import fmpq

from derive.engine.confirmation import Disagreement, agrees
from derive.engine.session import Session
from derive.engine.verdicts import same_shape
from derive.errors import DeriveError, InputError, NotEstablished
from derive.language.model import Ask, Model
from derive.rules.derivation import Derivation
from derive.rules.symbols import free_symbols, model_terms
from derive.symbolic.cancellation import significant
from derive.terms import printing
from derive.terms.core import Conditional, Number, Symbol, Term, walk
from verify import flattened

__all__ = ["check_formula", "free_symbols", "sample", "seeded_points", "whole_conditions"]

Point = dict[Term, fmpq]
POINTS, DIGITS = 4, 20  # so many ordinary points must be confirmed
_TRIES = 80
_POWERS_OF_TEN = -6, -3, 2, 4, 6  # the distances of the far points from a bound, or from zero
_MOST_CONSTANTS = 12
_SPARE_DIGITS = 12, 60, 400
_FAR_DIGITS, _FAR_SECONDS = 10, 1.0  # a far point that is not settled quickly is passed over
_FAR_SHARE = 0.1  # of a question's time limit, after which no more far points are tried


def _whole_terms(model: Model, *asked: Term) -> list[Term]:
    """The parameters and observed values that must be whole numbers, those after a bar included."""
    terms = [rule.subject for each in model.declarations.values() for rule in each.law.rules if rule.whole]
    for variable, values in model.data.items():
        parts = model.declarations[variable].law.components
        terms += values if all(part.is_discrete for part in parts) else ()
    for question in (term for term in walk(*asked) if isinstance(term, Conditional)):
        terms += _whole_terms(model.supposing(question), question.question)
    return terms


def _counts(model: Model, *asked: Term) -> set[Term]:
    return set(walk(*_whole_terms(model, *asked)))


def whole_conditions(model: Model, asked: Term, symbols: list[Symbol]) -> list[str]:
    """What must be whole for a formula in these symbols to hold. No event of the language says that."""
    own = (term for term in _whole_terms(model, asked) if not set(symbols).isdisjoint(walk(term)))
    return list(dict.fromkeys(map(printing.code, own)))


def _share(generator: random.Random) -> fmpq:
    return fmpq(generator.randrange(7, 97), 100)


def sample(symbol: Symbol, generator: random.Random, whole: bool = False) -> fmpq:
    """An ordinary value: within a few units of a bound, or of zero."""
    low, high, step = symbol.lower, symbol.upper, _share(generator)
    if whole:
        first = low.floor() + 1 if low is not None else 0
        span = generator.choice([2, 12])
        return fmpq(first + generator.randrange(span if high is None else max(1, min(span, int(high.ceil() - first)))))
    if low is not None and high is not None and high - low < 20:
        return low + (high - low) * step
    step *= generator.choice([1, 3, 9])
    if (low is None or low < -9) and (high is None or high > 9):
        return step * generator.choice([-1, 1])
    return low + step if low is not None and low >= -9 else (high or fmpq(0)) - step


def _far_values(symbol: Symbol, constants: list[fmpq], generator: random.Random, whole: bool) -> list[fmpq]:
    """One value in each gap between the constants, and one of each magnitude from each bound."""
    low, high = symbol.lower, symbol.upper

    def is_inside(value: fmpq) -> bool:
        return (low is None or low < value) and (high is None or value < high)

    bounds = [end for end in (low, high) if end is not None]
    marks = sorted({*filter(is_inside, [fmpq(0), *constants]), *bounds})
    marks = [marks[0] - abs(marks[0]) - 1, *marks, marks[-1] + abs(marks[-1]) + 1]
    values = [a + (b - a) * _share(generator) for a, b in pairwise(marks)]
    for origin in bounds or [fmpq(0)]:
        values += [origin + side * fmpq(10) ** k * (1 + _share(generator)) for k in _POWERS_OF_TEN for side in (1, -1)]
    return list(dict.fromkeys(filter(is_inside, (fmpq(value.floor()) if whole else value for value in values))))


def _constants(*terms: Term) -> list[fmpq]:
    """With either sign. Of a long list of data, an evenly spread few."""
    sizes = sorted({abs(term.value) for term in walk(*terms) if isinstance(term, Number)})
    kept = {*sizes[:: 1 + len(sizes) // _MOST_CONSTANTS], *sizes[-1:]}
    return sorted({*kept, *(-size for size in kept)})


def _meets(derivation: Derivation, point: Point) -> bool:
    return all(significant(condition, 1, 60, point) == 1 for condition in derivation.provided)


def seeded_points(model: Model, symbols: list[Symbol], derivation: Derivation, *asked: Term) -> Iterator[Point]:
    """Points that meet the formula's conditions: ordinary ones first, and then, in case those do not, far ones."""
    generator, counts = random.Random(1), _counts(model, *asked)
    constants = _constants(*derivation.provided)

    def value(symbol: Symbol, far: bool) -> fmpq:
        narrowed = derivation.narrowed.get(symbol, symbol)
        choices = _far_values(narrowed, constants, generator, symbol in counts) if far else []
        return generator.choice([*choices, sample(narrowed, generator, symbol in counts)])

    for attempt in range(3 * _TRIES if derivation.provided else _TRIES):
        point: Point = {symbol: value(symbol, attempt >= _TRIES and generator.random() < 0.7) for symbol in symbols}
        if _meets(derivation, point):
            yield point


def _far_points(
    model: Model, ask: Ask, symbols: list[Symbol], derivation: Derivation, ordinary: list[Point]
) -> Iterator[Point]:
    """Each moves one symbol away from an ordinary point."""
    generator, counts = random.Random(2), _counts(model, ask.term)
    constants = _constants(ask.term, *model_terms(model))
    moves = [
        (symbol, value)
        for symbol in symbols
        for value in _far_values(derivation.narrowed.get(symbol, symbol), constants, generator, symbol in counts)
    ]
    generator.shuffle(moves)  # so that each symbol has had its turn, if time runs out
    for symbol, value in moves:
        moved = (point | {symbol: value} for point in generator.sample(ordinary, len(ordinary)))
        yield from islice((point for point in moved if _meets(derivation, point) and point not in ordinary), 1)


def _written(point: Point) -> dict[str, fmpq]:
    return {symbol.name: value for symbol, value in point.items() if isinstance(symbol, Symbol)}


def check_formula(session: Session, ask: Ask, symbols: list[Symbol], derivation: Derivation) -> list[dict[str, str]]:
    """The points at which it was confirmed. One where the verifier has no answer is passed over."""
    failures: list[DeriveError] = []
    failed_at: list[Point] = []

    def is_confirmed(point: Point, digits: int, seconds: float) -> bool:
        try:
            found = Session(session.model, {**session.values, **_written(point)}, seconds=seconds).enclose(ask, digits)
        except DeriveError as error:
            failures.append(error)
            failed_at.append(point)
            return False
        if derivation.closed is None:
            mend = "Give the symbols values, or use `derive table` to evaluate it for many."
            raise NotEstablished("no formula in the free symbols was found", ask.place, mend)
        if not same_shape(derivation.closed, found.value):
            raise Disagreement("the formula's shape does not hold for all values of the symbols", ask.place)
        pairs = zip(flattened(derivation.closed), flattened(found.value), strict=True)
        if all(agrees(closed, leaf, digits, point, _SPARE_DIGITS) for closed, leaf in pairs):
            return True
        failures.append(NotEstablished("the formula could not be evaluated where it was to be checked", ask.place))
        return False

    points: list[Point] = []
    for point in seeded_points(session.model, symbols, derivation, ask.term):
        points += [point] if is_confirmed(point, DIGITS, session.seconds) else []
        if len(points) == POINTS:
            stop = time.monotonic() + _FAR_SHARE * session.seconds
            for far in _far_points(session.model, ask, symbols, derivation, points[:]):
                if (left := stop - time.monotonic()) <= 0:
                    break
                points += [far] if is_confirmed(far, _FAR_DIGITS, min(left, _FAR_SECONDS)) else []
            return [{name: str(value) for name, value in _written(each).items()} for each in points]
        if sum(isinstance(each, NotEstablished) for each in failures) > 2:
            break
    if failures and all(isinstance(each, InputError) for each in failures):
        # Other values may be valid, so the fault is stated only for one at which it was found.
        where = ", ".join(f"{name} = {value}" for name, value in _written(failed_at[0]).items())
        mend = "No value that was tried is valid. Bound the symbols, as in `symbol 0 < p < 1`, or give them values."
        raise InputError(f"at {where}, {failures[0].cause}", failures[0].place, mend)
    raise (
        failures[-1]
        if failures
        else NotEstablished("no values of the symbols meet the formula's conditions", ask.place)
    )
