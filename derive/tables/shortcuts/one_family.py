"""One variable of a continuous family, perhaps truncated: its probabilities and its first two moments."""

from collections.abc import Mapping
from functools import cache, cached_property

from flint import arb

from derive.engine.lowering import Lowering, leaves
from derive.families.continuous import normal
from derive.families.family import Form
from derive.language.model import Model
from derive.terms.core import Call, Question, Term, X, as_term
from verify.algebra.expr import ZERO, Ball, Expr, Extreme, Variable
from verify.algebra.functions import sqrt
from verify.algebra.values import ascending, ball, compare
from verify.errors import Unsupported
from verify.probability.distribution import Formulas, Piece

_x = Variable("x")
_Limit = tuple[Term, bool]  # a constant, and whether the variable lies above it


class OneFamily(Lowering):
    def __init__(self, model: Model, values: Mapping[str, Expr]) -> None:
        super().__init__(leaves(model, values))
        ((self.variable, law, _),) = model.declarations.values()
        for rule in law.all_rules:
            self.requirement(rule, None)
        ((_, family, arguments),) = law.components
        assert family
        self.form, self.parameters = family.form, list(map(self.finite, arguments))
        self.inner = Lowering({X: _x, **dict(zip(family.parameters, self.parameters, strict=True))})
        self.support = self.inner(as_term(self.form.lower)), self.inner(as_term(self.form.upper))
        self.ends = self.support
        for seen in model.observations:
            self.ends = self._narrowed(seen.subject)
        if compare(*self.ends) >= 0:
            raise Unsupported("nothing is left of the support")

    @staticmethod
    def fits(model: Model, questions: list[Question]) -> bool:
        if len(model.declarations) != 1 or model.data:
            return False
        ((variable, law, _),) = model.declarations.values()
        family = law.components[0].family
        if len(law.components) > 1 or not family or family.form.lattice or not family.form.tails:
            return False
        events = [seen.subject for seen in model.observations] + [q.parts[0] for q in questions if q.name == "P"]
        moments = [q for q in questions if q.name != "P"]
        has_moments = family is normal or (
            family.form.moment and family.form.moments_below is None and not model.observations
        )
        return all(_limits(event, variable) for event in events) and all(
            has_moments and q.name in ("mean", "var", "sd") and q.parts[0] is variable for q in moments
        )

    def leaf(self, term: Term) -> Expr:
        if not isinstance(term, Question):
            return super().leaf(term)
        if term.name == "P":
            return self._share(*self._narrowed(term.parts[0])) / self._share(*self.ends)
        mean, variance = self._moments
        return mean if term.name == "mean" else variance if term.name == "var" else sqrt(variance)

    def _narrowed(self, event: Term) -> tuple[Expr, Expr]:
        start, stop = self.ends
        for limit, above in _limits(event, self.variable):
            if above:
                start = max(start, self(limit), key=ascending)
            else:
                stop = min(stop, self(limit), key=ascending)
        return start, stop

    @cached_property
    def _tails(self) -> Piece:
        """A piece with no density, which is not needed."""
        assert self.form.tails
        below, above = self.form.tails
        return Piece(ZERO, *self.support, formulas=Formulas(lambda: (self.inner(below), self.inner(above))))

    def _share(self, start: Expr, stop: Expr) -> Expr:
        return self._tails.share(_x, start, stop) if compare(start, stop) < 0 else ZERO

    @cached_property
    def _moments(self) -> tuple[Expr, Expr]:
        if self.ends == self.support:
            mean, square = map(self.inner, _raw_moments(self.form))
            return mean, square - mean**2
        # A truncated normal. As φ' = -zφ, ∫ z φ = -φ and ∫ z² φ = Φ - z φ.
        centre, sd = self.parameters
        first = second = arb(0)
        for end, way in zip(self.ends, (1, -1), strict=True):
            if not isinstance(end, Extreme):
                z = ball((end - centre) / sd)
                height = way * (-z * z / 2).exp()
                first, second = first + height, second + z * height
        mass = ball(self._share(*self.ends)) * (2 * arb.pi()).sqrt()
        first, second = first / mass, 1 + second / mass
        return centre + sd * Ball(first), sd**2 * Ball(second - first * first)


def _limits(event: Term, variable: Term) -> list[_Limit]:
    """What confines the variable, if the event is an interval; otherwise nothing."""
    if not isinstance(event, Call):
        return []
    if event.name == "and":
        parts = [_limits(part, variable) for part in event.parts]
        return [limit for part in parts for limit in part] if all(parts) else []
    if event.name in ("<", "<=", ">", ">="):
        low, high = event.parts if "<" in event.name else reversed(event.parts)
        for side, other, above in ((high, low, True), (low, high, False)):
            if side is variable and not (other.random or other.asks):
                return [(other, above)]
    return []


@cache
def _raw_moments(form: Form) -> tuple[Term, Term]:
    assert form.moment
    return form.moment(1), form.moment(2)
