"""A normal unknown b behind binomial or Poisson counts whose linear predictors are slope × b + constant.

With u = slope × (b - its prior mean), that is one group of a GLMM, which `verify.groups` encloses.
"""

from collections.abc import Callable, Mapping

from flint import fmpq

from derive.engine.lowering import Lowering, leaves
from derive.families.continuous import normal
from derive.families.discrete import binomial, poisson
from derive.families.family import Distribution
from derive.groups.request import BINOMIAL_KERNELS, LARGEST_COUNT, LARGEST_ETA
from derive.language.model import Model
from derive.terms.core import Call, Question, Term, walk
from verify.algebra.expr import ONE, ZERO, Expr, Number, Phi, Variable, as_expr, exp
from verify.algebra.functions import expit
from verify.algebra.rewrite import coefficients
from verify.errors import Unsupported
from verify.groups.families import Binomial, Observation, Poisson
from verify.groups.summary import Extras, enclose
from verify.precision import goal_bits

# For each link, the function of the model language that takes the linear predictor, and the whole inverse link.
_LINKS: dict[str, tuple[str, Callable[[Expr], Expr]]] = {
    "logit": ("expit", expit),
    "probit": ("Phi", Phi),
    "cloglog": ("exp", lambda z: 1 - exp(-exp(z))),
    "log": ("exp", exp),
}


class OneEffect(Lowering):
    def __init__(self, model: Model, values: Mapping[str, Expr]) -> None:
        super().__init__(leaves(model, values))
        ((unknown, prior, _),) = (each for variable, each in model.declarations.items() if variable not in model.data)
        for rule in prior.all_rules:
            self.requirement(rule, None)
        centre, sd = map(self.finite, prior.components[0].arguments)
        self.x, self.centre = Variable(unknown.name), _rational(centre)
        kinds, rows = set(), []
        for variable, counts in model.data.items():
            link, slope, constant, trials = self._likelihood(model.declarations[variable].law)
            kinds.add((link, slope))
            most = LARGEST_COUNT if link == "log" else trials
            rows += [Observation(slope * self.centre + constant, _count(self(y), most), trials) for y in counts]
        link, self.slope = kinds.pop()
        variance = _rational(sd**2) * self.slope**2
        if kinds or variance > LARGEST_ETA**2 or any(abs(row.eta) > LARGEST_ETA for row in rows):
            raise Unsupported("these rows are not one group")
        family = Poisson() if link == "log" else Binomial(BINOMIAL_KERNELS[link])
        self.found = enclose(family, rows, variance, goal_bits(), Extras(node_counts=()))

    @staticmethod
    def fits(model: Model, questions: list[Question]) -> bool:
        unknowns = [each for variable, each in model.declarations.items() if variable not in model.data]
        if len(unknowns) != 1 or not model.data or len(model.observations) != len(model.data):
            return False
        unknown, prior, _ = unknowns[0]
        return [part.family for part in prior.components] == [normal] and all(
            q.name == "evidence" or (q.name in ("mean", "mode", "sd", "var") and q.parts[0] is unknown)
            for q in questions
        )

    def leaf(self, term: Term) -> Expr:
        if not isinstance(term, Question):
            return super().leaf(term)
        if term.name == "evidence":
            return exp(as_expr(self.found["log_evidence"]))
        if term.name in ("mean", "mode"):
            return as_expr(self.found[term.name]) / self.slope + self.centre
        sd = as_expr(self.found["sd"]) / abs(self.slope)
        return sd if term.name == "sd" else sd**2

    def _likelihood(self, law: Distribution) -> tuple[str, fmpq, fmpq, int]:
        """The link, the slope and the constant of the linear predictor, and the trials."""
        first, last = law.components[0], law.components[-1]
        if law.weighted:
            raise Unsupported("this is a mixture")
        if first.family is poisson:
            return *self._predictor(first.arguments[0], ["log"]), 1
        if first.family is binomial:
            trials, p = first.arguments
            return *self._predictor(p, list(BINOMIAL_KERNELS)), _count(self(trials), LARGEST_COUNT)
        atoms = [self(part.arguments[0]) for part in law.components if part.is_atom]
        if atoms != [ZERO, ONE] or self(first.weight) != 1 - self(last.weight):
            raise Unsupported("this is not a count")
        return *self._predictor(last.weight, list(BINOMIAL_KERNELS)), 1

    def _predictor(self, mean: Term, links: list[str]) -> tuple[str, fmpq, fmpq]:
        for call in (term for term in walk(mean) if isinstance(term, Call)):
            for link in (link for link in links if _LINKS[link][0] == call.name):
                powers = coefficients(z := self(call.parts[0]), self.x) or {}
                if max(powers, default=0) == 1 and _LINKS[link][1](z) == self(mean):
                    return link, _rational(powers[1]), _rational(powers.get(0, ZERO))
        raise Unsupported("this is not the inverse link of a linear predictor")


def _rational(value: Expr) -> fmpq:
    if not isinstance(value, Number):
        raise Unsupported("a group's parameters are rational")
    return value.value


def _count(value: Expr, most: int) -> int:
    if (count := _rational(value)).q != 1 or not 0 <= count <= most:
        raise Unsupported("this is not a possible count")
    return int(count.p)
