"""Checking a formula in free symbols, by solving the model numerically at seeded points."""

import random
from collections.abc import Iterator, Mapping
from itertools import islice

from flint import fmpq

from derive.engine.confirming import Disagreement, as_real, confirm
from derive.engine.enclosing import Session
from derive.engine.judging import same_shape
from derive.errors import DeriveError, InputError, NotEstablished
from derive.language.model import Ask, Model
from derive.rules.derivation import Derivation
from derive.symbolic.numeric import evaluate
from derive.terms.core import Symbol, Term, walk
from verify import flattened

POINTS, DIGITS = 4, 20
_TRIES = 80


def free_symbols(model: Model, term: Term, values: Mapping[str, object]) -> list[Symbol]:
    """Those of the model, which every question depends on, and those of the term."""
    terms = [term, *(part for each in model.declarations.values() for part in each.law.terms)]
    terms += [part for seen in model.observations for part in (seen.subject, *(seen.values or ()))]
    declared = [each for each in model.names.values() if isinstance(each, Symbol) and each.name not in values]
    used = set(walk(*terms)) if declared else set()
    return [symbol for symbol in declared if symbol in used]


def _counts(model: Model) -> set[Term]:
    """The symbols that must be whole numbers."""
    terms = [rule.subject for each in model.declarations.values() for rule in each.law.rules if rule.whole]
    for variable, values in model.data.items():
        parts = model.declarations[variable].law.components
        terms += values if all(part.is_atom or (part.family and part.family.form.lattice) for part in parts) else ()
    return set(walk(*terms))


def sample(symbol: Symbol, generator: random.Random, whole: bool = False) -> fmpq:
    low, high, step = symbol.lower, symbol.upper, fmpq(generator.randrange(7, 97), 100)
    if whole:
        return fmpq((low.floor() + 1 if low is not None else 0) + generator.randrange(generator.choice([2, 12])))
    if low is not None and high is not None:
        return low + (high - low) * step
    step *= generator.choice([1, 3, 9])
    if low is None and high is None:
        return step * generator.choice([-1, 1])
    return low + step if low is not None else (high or fmpq(0)) - step


def seeded_points(model: Model, symbols: list[Symbol], derivation: Derivation) -> Iterator[dict[Term, fmpq]]:
    """Points that meet the formula's conditions."""
    generator, counts = random.Random(1), _counts(model)
    for _ in range(_TRIES):
        point: dict[Term, fmpq] = {symbol: sample(symbol, generator, symbol in counts) for symbol in symbols}
        reals = {symbol: as_real(value, DIGITS) for symbol, value in point.items()}
        if all(evaluate(condition, DIGITS, reals) == 1 for condition in derivation.provided):
            yield point


def check_formula(session: Session, ask: Ask, symbols: list[Symbol], derivation: Derivation) -> list[dict[str, str]]:
    """The points at which it was confirmed. A point where the model makes no sense is passed over."""
    failures: list[DeriveError] = []

    def confirmed() -> Iterator[dict[str, str]]:
        for point in seeded_points(session.model, symbols, derivation):
            values = {symbol.name: point[symbol] for symbol in symbols}
            try:
                found = Session(session.model, {**session.values, **values}, seconds=session.seconds).enclose(
                    ask, DIGITS
                )
            except DeriveError as error:
                failures.append(error)
                if sum(isinstance(each, NotEstablished) for each in failures) > 2:
                    return
                continue
            if derivation.closed is None:
                mend = "Give the symbols values, or use `derive table` to evaluate it for many."
                raise NotEstablished("no formula in the free symbols was found", ask.place, mend)
            if not same_shape(derivation.closed, found.value):
                raise Disagreement("the formula's shape does not hold for all values of the symbols", ask.place)
            for closed, leaf in zip(flattened(derivation.closed), flattened(found.value), strict=True):
                confirm(closed, leaf, DIGITS, point)
            yield {name: str(value) for name, value in values.items()}

    if len(points := list(islice(confirmed(), POINTS))) == POINTS:
        return points
    if failures and all(isinstance(each, InputError) for each in failures):
        raise InputError(failures[0].cause, failures[0].place, "Bound the symbols, as in `symbol 0 < p < 1`.")
    raise (
        failures[-1]
        if failures
        else NotEstablished("no values of the symbols meet the formula's conditions", ask.place)
    )
