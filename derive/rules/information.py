"""Entropy and divergence, for a variable that has all of one family's law."""

from sympy import Add, Mul, S

from derive.rules.conditions import NoClosedForm
from derive.rules.marginal import marginal
from derive.rules.moments import MomentRules
from derive.rules.workspace import Workspace
from derive.symbolic.algebra import base_and_power
from derive.symbolic.functions import Exp, Expr, Gamma, Log, LogGamma, phi
from derive.symbolic.laws import RangedLaw, expect
from derive.terms.core import Question


def information(moments: MomentRules, question: Question, first: Expr, second: Expr | None) -> Expr:
    work = moments.work
    law = _law_of(moments, first)
    integrand, words = -_log_density(work, law), "The entropy is the mean of minus the log density."
    if second is not None:
        if (other := _law_of(moments, second)).support != law.support:
            raise NoClosedForm
        integrand = -integrand - _log_density(work, other).xreplace({other.x: law.x})
        words = "The divergence is the mean of the difference of the log densities."
    work.record("Definition", work.phrase(words), question, mean := expect(integrand, law))
    return moments.rewrite(mean)


def _law_of(moments: MomentRules, g: Expr) -> RangedLaw:
    found = marginal(moments.posterior, g)
    part, *others = found.parts
    if others or found.g != found.x or not (part.law and part.law.is_whole) or part.law.lattice or part.rest != 1:
        raise NoClosedForm
    return part.law


def _log_density(work: Workspace, law: RangedLaw) -> Expr:
    def logarithm(factor: Expr) -> Expr:
        if isinstance(factor, Exp):
            return factor.args[0]
        if isinstance(factor, Gamma):
            return LogGamma(factor.args[0])
        if isinstance(factor, phi):
            return -(factor.args[0] ** 2) / 2 - Log(2 * S.Pi) / 2
        base, power = base_and_power(factor)
        if not work.is_positive(base, law):
            raise NoClosedForm
        return power * (Log(base) if base is factor else logarithm(base))

    return Add(*map(logarithm, Mul.make_args(law.density)))
