"""A model lowered once, with slots for its free names, for the verifier's planner."""

from collections.abc import Iterable, Mapping
from functools import cached_property

from flint import ctx, fmpq

import verify
from derive.engine.definition import definition
from derive.engine.lowering import Lowering
from derive.engine.plates import Slotted, alike
from derive.errors import InputError
from derive.families.family import Component, Distribution
from derive.language.model import Model
from derive.terms.columns import at_row
from derive.terms.core import Question, Term
from verify import NotPlanned, Partial

_MOST_VARIABLES = 200  # the unknown, its predictions and its censored observations
_FEWEST_ROWS = 6  # of a plate


class Lowered:
    """One model for any number of rows of values. It is lowered anew only for another working precision."""

    def __init__(self, model: Model, names: Iterable[str], by_formula: bool) -> None:
        self.model, self.by_formula = model, by_formula
        self.slots = {name: verify.Variable(f"[{name}]") for name in names}
        self._problems: dict[int, _Problem | None] = {}

    @cached_property
    def may_be_planned(self) -> bool:
        """What can be seen without lowering anything."""
        model = self.model
        if not 0 < len(model.declarations) - len(model.data) <= _MOST_VARIABLES:
            return False
        prior = next(each.law for variable, each in model.declarations.items() if variable not in model.data)
        return not (any(part.is_discrete for part in prior.components) or model.tied())

    def at_this_precision(self) -> "_Problem":
        if ctx.prec not in self._problems:
            self._problems[ctx.prec] = None
            if self.may_be_planned:
                self._problems[ctx.prec] = _Problem(self)
        if (problem := self._problems[ctx.prec]) is None:
            raise NotPlanned
        return problem


class _Problem(Lowering):
    def __init__(self, lowered: Lowered) -> None:
        super().__init__(lowered.model, lowered.slots)
        for slot in lowered.slots.values():
            self.support.declare_slot(slot)
        groups = list(alike(self.model, self.model.data, _FEWEST_ROWS))
        stated = definition(
            self.model, self, without=frozenset(draw.variable for rows in groups for draw in rows.draws)
        )
        plates = [_Folding(self, rows).plate() for rows in groups]
        self.problem = verify.Problem(stated, plates, self.support, lowered.by_formula)

    def density(self, part: Component, x: verify.Variable) -> verify.Piece:
        """A prior's constant cancels, so it is left out."""
        kernel, _, lower, upper = self.kernel(part, x)
        if kernel.gaps:
            raise NotPlanned
        if self.model.names[x.name] in self.model.data:
            if (
                piece := super().density(part, x)
            ).unchecked or not piece.mass:  # its integral must be shown finite for every parent
                raise NotPlanned
            return piece
        return verify.Piece(kernel.expr, lower, upper, unchecked=kernel.expr)

    def masses(self, part: Component, x: verify.Variable) -> verify.Piece:
        raise NotPlanned

    def truncated(self, part: Component, parent: Distribution, x: verify.Variable) -> verify.Distribution:
        """The planner does not show that some mass is left, so that must be plain from the form."""
        law = super().truncated(part, parent, x)
        if law.atoms or any(piece.unchecked or piece.normaliser.kinked for piece in law.pieces):
            raise NotPlanned
        return law


class _Folding(Slotted):
    """All that is constant in a row is one slot, so that the kinds of factor see only what the unknown does."""

    def compute(self, term: Term) -> Partial:
        if term.varies and not term.random:
            return self.column([at_row(draw.row)(term) for draw in self.rows.draws])
        return super().compute(term)


class Planned:
    """The planner's answers for one row of values, at one precision."""

    def __init__(self, lowered: Lowered, values: Mapping[str, fmpq | float]) -> None:
        self._lowered = lowered
        self._values = {slot: values[name] for name, slot in lowered.slots.items()}
        self._planner: verify.Planner | None = None
        self._hopeless = False

    def answer(self, question: Question) -> verify.Answer | None:
        """None leaves the question, and any fault in the model, to the general verifier."""
        self._hopeless = self._hopeless or not self._lowered.may_be_planned  # which spares loading the planner
        if self._hopeless or not verify.Planner.takes(question.name) or any(part.asks for part in question.parts):
            return None
        try:
            self._hopeless = True
            lower = self._lowered.at_this_precision()
            self._planner = self._planner or verify.Planner(verify.Instance(lower.problem, self._values))
            self._hopeless = False
            return self._planner.answer(question.name, list(map(lower.finite, question.parts)))
        except verify.OutOfTime:
            raise
        except (NotPlanned, verify.VerifyError, InputError):
            return None
