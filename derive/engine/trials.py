"""The points at which a step's identity is tested."""

import random
from collections.abc import Iterator, Mapping

from flint import fmpq

from derive.engine.formulas import sample
from derive.families import DISTRIBUTIONS, FACTS, FAMILIES
from derive.families.family import Distribution, Family
from derive.language.model import Model
from derive.rules.samples import family_of
from derive.rules.textbook.known import Known, formula
from derive.symbolic.numeric import evaluate, mp
from derive.terms.arithmetic import elementary, is_call, rational
from derive.terms.core import INFINITY, Call, Number, Symbol, Term, Variable, as_term, exact_decimal, walk
from derive.terms.notation import Law, Mean, Over, Running

TRIALS = 3
_DEVIATIONS, _SHARES, _DISTANCES = (-0.6, 0.3, 1.1), (0.31, 0.52, 0.73), (0.6, 1.3, 2.9)


def distribution_of(law: Law) -> Distribution:
    positional = [value for key, value in law.arguments if not key]
    return DISTRIBUTIONS[law.name](*positional, **{key: value for key, value in law.arguments if key})


def free_variables(term: Term) -> Iterator[Running]:
    """Those that no sum or integral runs over."""
    if isinstance(term, Running):
        yield term
    bound = {draw.x for draw in term.draws} if isinstance(term, Mean) else set()
    bound |= {term.index[0]} if isinstance(term, Over) and term.index else set()
    yield from (x for part in term.parts for x in free_variables(part) if x not in bound)


def probe(term: Term) -> Running:
    """A variable over the range of a law, or of a mixture's first family."""
    for law in (part for part in walk(term) if isinstance(part, Law)):
        name, arguments = family_of(distribution_of(law))
        if name in FACTS:
            return Known(name, arguments).running("c")
        if name in FAMILIES:
            family = FAMILIES[name]
            ends = (formula(family, end, arguments) for end in (family.form.lower, family.form.upper))
            lower, upper = (
                end if not is_call(end, "if") else sign * INFINITY for end, sign in zip(ends, (-1, 1), strict=True)
            )
            return Running("c", lower, upper, family.form.lattice, _bulk(family, arguments))
    return Running("c", as_term(0), INFINITY, whole=True)


def _bulk(family: Family, arguments: tuple[Term, ...]) -> tuple[Term, Term] | None:
    """A centre and a spread, from its standard form."""
    if not family.form.standard:
        return None
    near, far = (formula(family, family.form.standard[0], arguments, as_term(1) / k) for k in (2, 1))
    return near, Call("abs", far - near)


def held_value(model: Model, symbol: Symbol, generator: random.Random) -> fmpq:
    """For a variable that a step holds fixed. A discrete one gets a value that it can take, other than 0."""
    variable = model.names.get(symbol.name)
    parts = model.declarations[variable].law.components if isinstance(variable, Variable) else ()
    if any(part.family and part.family.form.lattice for part in parts):
        return fmpq(2 if symbol.upper is None or symbol.upper > 2 else 1)
    atoms = [at for part in parts if part.is_atom and (at := rational(part.arguments[0])) is not None]
    return max(atoms, key=abs) if atoms else sample(symbol, generator)


def trial_value(x: Running, trial: int, values: Mapping[str, fmpq]) -> Term:
    def rough(term: Term) -> mp.mpf:
        plain = elementary(term)
        return evaluate(plain, 30, {part: values[part.name] for part in walk(plain) if isinstance(part, Symbol)})

    lower, upper = rough(x.lower), rough(x.upper)
    centre, spread = map(rough, x.near) if x.near else (mp.nan, mp.nan)
    point = centre + spread * _DEVIATIONS[trial]
    if x.whole:
        point = (mp.floor(point) if lower <= point else lower if mp.isfinite(lower) else -1) + trial
        return Number(fmpq(int(min(point, upper - 1 if upper > lower else upper))))
    if not (lower < point < upper and spread > 0):
        if mp.isfinite(lower) and mp.isfinite(upper):
            point, spread = lower + (upper - lower) * _SHARES[trial], upper - lower
        else:
            start = lower if mp.isfinite(lower) else upper if mp.isfinite(upper) else -1
            point, spread = start + _DISTANCES[trial] * (-1 if mp.isfinite(upper) else 1), 1
    return Number(exact_decimal(mp.nstr(point, 4 + int(mp.log10(1 + abs(point) / spread)))))
