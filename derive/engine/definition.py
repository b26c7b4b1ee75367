"""A whole model, lowered: its variables, what was observed, and what its parameters must satisfy."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from typing import cast

import verify
from derive.engine.lowering import Lowering
from derive.engine.plates import Rows, Slotted, alike
from derive.errors import InputError, Place
from derive.language.model import Model
from derive.terms.core import Call, Term, Variable, walk

_FEWEST_CONDENSED = 24  # rows; fewer cost little, and keep their exact form


def definition(
    model: Model, lower: Lowering, observed: int | None = None, without: frozenset[Term] = frozenset()
) -> verify.Definition:
    """`observed` keeps only so many of the observations. `without` are observed variables to leave out."""
    later = model.observations[observed:] if observed is not None else []
    without |= {each.subject for each in later if each.values}
    observations = [each for each in model.observations[:observed] if each.subject not in without]
    plates = list(alike(model, (each.subject for each in observations if each.values), _FEWEST_CONDENSED))
    in_plates = {draw.variable for rows in plates for draw in rows.draws}
    stated = _Stated(model, lower)
    for variable in model.declarations:
        if variable not in in_plates and variable not in without:
            stated.declare(variable)
    for rows in plates:
        if not stated.condense(rows):
            in_plates -= (variables := dict.fromkeys(draw.variable for draw in rows.draws)).keys()
            for variable in variables:
                stated.declare(variable)
    for subject, values, place in observations:
        if subject not in in_plates:
            with _placing(place):
                stated.observe(subject, values, place)
    unknowns = [law for variable, law in stated.laws.items() if variable not in model.data]
    ancestors = partial(_observed_ancestors, model)
    return verify.Definition(unknowns, stated.samples, stated.events, stated.requirements, ancestors)


def _observed_ancestors(model: Model, x: verify.Variable) -> set[verify.Variable]:
    found, pending = set[Variable](), [model.names[x.name]]
    while pending:
        terms = walk(*model.declarations[cast(Term, pending.pop())].law.terms)
        pending += (parents := {term for term in terms if isinstance(term, Variable)} - found)
        found |= parents
    return {verify.Variable(each.name) for each in found if each in model.data}


class _Stated:
    def __init__(self, model: Model, lower: Lowering) -> None:
        self.model, self.lower = model, lower
        self.laws: dict[Term, verify.Distribution] = {}
        self.samples: list[verify.Sample] = []
        self.events: list[verify.Partial] = []
        self.requirements: list[verify.Requirement] = []

    def _require(self, variable: Term) -> None:
        owner, law, place = self.model.declarations[variable]
        with _placing(place):
            x = verify.Variable(owner.name)
            self.requirements += (each._replace(owner=x) for each in self.lower.requirements(law, place))

    def declare(self, term: Term) -> None:
        variable, law, place = self.model.declarations[term]
        self._require(variable)
        with _placing(place):
            self.laws[variable] = self.lower.distribution(law, verify.Variable(variable.name))
            if variable not in self.model.data:
                self.lower.support.declare(self.laws[variable])

    def condense(self, rows: Rows) -> bool:
        """Whether the verifier has sufficient statistics for them. A fault is left to the row that has it."""
        try:
            plate = Slotted(self.lower, rows).plate()
            samples = verify.condensed(plate)
        except (InputError, verify.IllPosed):
            return False
        for row in verify.rows_to_judge(plate, self.lower.support) if samples else ():
            self._require(rows.draws[row].variable)
        self.samples += samples or ()
        return bool(samples)

    def observe(self, subject: Term, values: tuple[Term, ...] | None, place: Place | None) -> None:
        lower = self.lower
        if values is None:
            self.events.append(lower(subject))
            _refuse_a_point(subject, lower)
        else:
            self.requirements += (found for value in values for found in lower.defined(value, place))
            self.samples.append(verify.Sample(self.laws[subject], [lower.finite(value).expr for value in values]))


@contextmanager
def _placing(place: Place | None) -> Iterator[None]:
    try:
        yield
    except verify.IllPosed as error:
        raise InputError(str(error), place, error.mend) from None
    except InputError as error:
        raise InputError(error.cause, error.place or place, error.mend) from None


def _refuse_a_point(event: Term, lower: Lowering) -> None:
    """An equation between functions of continuous variables has probability zero, though it can happen."""
    if isinstance(event, Call) and event.name == "==" and (free := lower(event).expr.free):
        left, right = (lower(side).expr for side in event.parts)
        if lower.support.is_continuous(left - right) and not (left.kinked or right.kinked):
            name = min(map(repr, free))
            mend = f"Observe the variable, as in observe {name} = ..., or a range, as in observe 1.95 < ... < 2.05."
            raise InputError("one value of a transform of a continuous variable cannot be observed", mend=mend)
