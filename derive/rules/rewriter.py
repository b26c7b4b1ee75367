"""The rules in the order in which they are tried, and the loop that applies them."""

from derive.rules import general, integrals, normal, several
from derive.rules.conditions import NoClosedForm, Unmet
from derive.rules.rule import MeanRule, Rewrite
from derive.rules.workspace import Workspace
from derive.symbolic.functions import Expr
from derive.symbolic.laws import Expect, RangedLaw, expect
from derive.terms import printing
from verify import check_time

RULES: list[MeanRule] = [
    several.truncated_moment,
    several.sum_of_normals,
    several.gamma_race,
    several.beta_race,
    several.joint_linearity,
    several.independence,
    several.condition,
    general.split,
    general.known_moment,
    general.finite_sum,
    general.tails,
    normal.reflection,
    normal.symmetry,
    normal.latent_variable,
    normal.orthant,
    normal.by_parts,
    normal.waves,
    normal.complete_the_square,
    general.tilt,
    general.log_moment,
    general.linearity,
    general.standardise,
    integrals.unfold,
    integrals.antiderivative,
    integrals.gamma_integral,
]
_DEEPEST = 24
_MOST_STEPS = 600


class Rewriter:
    """The first rule that matches is taken, and there is no going back: a derivation is short or there is none."""

    def __init__(self, work: Workspace, extra_steps: int = 0) -> None:
        self.work, self._left = work, _MOST_STEPS + extra_steps
        self._values: dict[Expr, Expr] = {}

    def __call__(self, expr: Expr, depth: int = 0) -> Expr:
        """`expr` with every mean in it worked out."""
        if isinstance(expr, Expect):
            if expr not in self._values:
                self._values[expr] = None
                self._values[expr] = self._mean(expr, depth + 1)
            if self._values[expr] is None:  # the rules have gone round in a circle
                raise NoClosedForm
            return self._values[expr]
        if not expr.has(Expect):
            return expr
        # A denominator first, as a textbook finds the evidence first.
        order = (
            sorted(expr.args, key=lambda part: not (part.is_Pow and part.exp.is_negative)) if expr.is_Mul else expr.args
        )
        done = {part: self(part, depth) for part in order}
        return expr.func(*(done[part] for part in expr.args))

    def _mean(self, mean: Expr, depth: int) -> Expr:
        work, laws = self.work, mean.laws
        check_time()
        self._left -= 1
        if depth > _DEEPEST or self._left < 0:
            raise NoClosedForm
        if mean.integrand.has(Expect):
            return self(expect(self(mean.integrand, depth), *laws), depth)
        for rule in RULES:
            if rule.several == (len(laws) > 1) and (found := self._match(rule, mean.integrand, laws)):
                with work.quietly():
                    for other in found.finite:
                        self(other, depth)
                for sentence, left, right in found.working:
                    work.record(rule.name, sentence, left, right)
                if (
                    rule.name != general.split.name
                    or len({printing.text(work.term(side)) for side in (mean, found.result)}) > 1
                ):
                    work.record(rule.name, found.sentence, mean, found.result)
                return self(found.result, depth)
        raise NoClosedForm

    def _match(self, rule: MeanRule, g: Expr, laws: list[RangedLaw]) -> Rewrite | None:
        """A rule that does not apply leaves no condition behind."""
        with self.work.conditions.tentatively():
            if found := rule.match(self.work, g, laws if rule.several else laws[0]):
                return found
            raise Unmet
        return None
