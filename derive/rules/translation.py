"""A model's terms and priors in SymPy."""

from collections.abc import Callable, Mapping
from typing import NamedTuple

from flint import fmpq
from sympy import Dummy, S

from derive.families.family import Component
from derive.language.model import Model
from derive.rules.workspace import Workspace, rational
from derive.symbolic.conversion import Conversion
from derive.symbolic.functions import Expr
from derive.symbolic.laws import RangedLaw, expect
from derive.terms.core import Named, Question, Symbol, Term, Variable, X

ARGUMENT = Dummy(real=True)  # of a Density


class Part(NamedTuple):
    """`weight` × the law's density × `rest`; or, with no law, an atom of that weight at `rest`."""

    weight: Expr
    law: RangedLaw | None
    rest: Expr

    @property
    def held(self) -> tuple[Expr, ...]:
        """Every expression in it."""
        return self.weight, self.rest, *(self.law.parameters + self.law[3:] if self.law else ())


class Translation(Conversion):
    """The model's terms in SymPy. `answer` gives the value of a question."""

    def __init__(
        self, model: Model, values: Mapping[str, fmpq], work: Workspace, answer: Callable[[Question], Expr]
    ) -> None:
        super().__init__({X: ARGUMENT})
        self.model, self.values, self.work, self.answer = model, values, work, answer

    def compute(self, term: Term) -> Expr:
        work = self.work
        if isinstance(term, Question):
            return self.answer(term)
        if isinstance(term, Symbol):
            if term.name in self.values:
                return rational(self.values[term.name])
            return work.free_symbol(term)
        if isinstance(term, Variable):
            return self(self.model.data[term][0]) if term in self.model.data else self.new_variable(term)
        value = super().compute(term)
        if isinstance(term, Named) and not term.asks and work.is_constant(value) and not value.is_Number:
            return work.constant(term.name, value) if not term.is_event else work.resolve_kinks(value)
        return value

    def new_variable(self, variable: Variable) -> Expr:
        ends = [self._ends(part) for part in self.model.declarations[variable].law.components]
        lows, highs = zip(*ends, strict=True)
        lower = min(lows) if all(end.is_Number for end in lows) else S.NegativeInfinity
        upper = max(highs) if all(end.is_Number for end in highs) else S.Infinity
        # A symbol's bounds are strict, and a discrete variable can sit on them.
        discrete = any(
            p.is_atom or (p.family and p.family.form.lattice) for p in self.model.declarations[variable].law.components
        )
        x = self.work.variable(variable.name, lower - int(discrete), upper + int(discrete))
        if discrete:
            self.work.discrete.add(x)
            self.work.confine(x, lower, upper + 1, from_lower=True)
        return x

    def _ends(self, part: Component) -> tuple[Expr, Expr]:
        if part.family:
            return RangedLaw.of(S.Zero, part.family.name, *map(self, part.arguments)).support
        return self(part.arguments[-1 if part.is_atom else 1]), self(part.arguments[-1])

    def prior(self, variable: Term, x: Expr) -> list[Part]:
        parts = []
        for component in self.model.declarations[variable].law.components:
            weight, family, arguments = self(component.weight), component.family, component.arguments
            if component.is_atom:
                parts.append(Part(weight, None, self(arguments[0])))
            elif family:
                parts.append(Part(weight, RangedLaw.of(x, family.name, *map(self, arguments)), S.One))
            else:
                law, kernel = (
                    RangedLaw(x, "", (), self(arguments[1]), self(arguments[2])),
                    self(arguments[0]).xreplace({ARGUMENT: x}),
                )
                parts.append(Part(weight / expect(kernel, law), law, kernel))
        return [part for part in parts if part.weight != 0]
