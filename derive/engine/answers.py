"""Each question, put to the verifier."""

from __future__ import annotations

from bisect import bisect_left
from collections.abc import Mapping
from functools import cached_property
from typing import Any

from flint import fmpq

import verify
from derive.engine.definition import definition
from derive.engine.lowering import Lowering
from derive.engine.planning import Lowered, Planned
from derive.errors import InputError
from derive.language.model import Model
from derive.terms.core import Compound, Conditional, Question, Term
from verify import Answer, Partial

_DIRECT = "cov", "corr", "excess_kurtosis"  # the verifier knows where these are infinite or undefined


class Asking(Lowering):
    """A model at one precision, in which a question is one more kind of term."""

    def __init__(
        self, model: Model, values: Mapping[str, fmpq | float], methods: verify.Methods, planned: Planned | None = None
    ) -> None:
        super().__init__(model, values)
        self.methods, self._planned = methods, planned
        self._is_sound = False  # whether the model is known to have a posterior
        self._answers: dict[Term, Answer] = {}

    @cached_property
    def posterior(self) -> verify.Posterior:
        """Its mass is not yet known to be positive and finite: `answer` sees to that."""
        try:
            return verify.Posterior(definition(self.model, self), self.methods)
        except verify.IllPosed as error:
            raise self._blame(error) from None

    def require_mass(self) -> None:
        if self._is_sound:
            return
        try:
            self.posterior.require_mass()
        except verify.IllPosed as error:
            raise self._blame(error) from None

    def _blame(self, error: verify.IllPosed) -> InputError:
        """Place a fault of the whole model at the first observation that brings it about, or at its variable."""

        def fails(count: int) -> bool:
            try:
                verify.Posterior(definition(self.model, self, count), self.methods).require_mass()
            except verify.VerifyError as other:
                return type(other) is type(error)
            return False

        observations = self.model.observations
        places = [None, *(each.place for each in observations)]
        ends = [0, *(k for k in range(1, len(places)) if places[k : k + 2] != [places[k]] * 2)]  # of the statements
        if count := ends[bisect_left(ends[:-1], True, key=fails)]:
            return InputError(str(error), places[count], error.mend)
        name = error.name if isinstance(error, verify.NoDistribution) else None
        declared = (each.place for each in self.model.declarations.values() if each.variable.name == name)
        return InputError(str(error), next(declared, None), error.mend)

    def leaf(self, term: Term) -> Partial:
        if not isinstance(term, Question):
            return super().leaf(term)
        found = self.answer(term)
        try:
            return Partial(found.operand() if found.operand else found.value)
        except verify.NotPlanned:  # the planner finds a complement only when asked, and may then give up
            self._answers[term] = self._general_answer(term)
            return self.leaf(term)

    def answer(self, term: Term) -> Answer:
        if term.is_law:
            raise InputError("a distribution is not a number", mend="Ask `derive solve` for it, or ask for a summary.")
        if isinstance(term, Conditional | Compound) and term.name not in _DIRECT and term not in self._answers:
            self._answers[term] = self._indirect_answer(term)
        if term not in self._answers:
            planned = self._planned.answer(term) if self._planned and isinstance(term, Question) else None
            self._is_sound |= planned is not None
            self._answers[term] = planned or self._general_answer(term)
        return self._answers[term]

    def _indirect_answer(self, term: Conditional | Compound) -> Answer:
        if isinstance(term, Compound):
            return Answer(self(term.meaning).expr)
        model = self.model.supposing(term)
        values: Mapping[str, Any] = self.values
        planned = self._planned and Planned(Lowered(model, values, self.methods.tails), values)
        return Asking(model, values, self.methods, planned).answer(term.question)

    def _general_answer(self, term: Term) -> Answer:
        """Most answers find the total mass on their way, so it is checked afterwards, and before any other fault."""
        try:
            if isinstance(term, Question):
                found = verify.answer(self.posterior, term.name, list(map(self.finite, term.parts)))
            else:
                found = Answer(self(term).expr)
        except (verify.IllPosed, verify.Undecided, verify.Unsupported):
            self.require_mass()
            raise
        self.require_mass()
        return found
