"""Closed forms for means, and for the questions that are made of means."""

from sympy import S

from derive.rules.conditions import NoClosedForm
from derive.rules.existence import require_mean
from derive.rules.likelihood import heights_beside
from derive.rules.posterior import SymbolicPosterior
from derive.rules.rewriter import Rewriter
from derive.rules.signs import NONZERO, POSITIVE
from derive.symbolic.functions import KINKS, Expr, Max, Power, sqrt
from derive.symbolic.laws import Expect
from derive.symbolic.simplification import shortest, tidy
from derive.terms import questions
from derive.terms.core import Call, Question, Term


class MomentRules:
    def __init__(self, posterior: SymbolicPosterior) -> None:
        self.posterior, self.work = posterior, posterior.work
        self.rewrite = Rewriter(self.work, extra_steps=8 * sum(map(len, posterior.priors.values())))

    def mean(self, g: Expr, asked: Term) -> Expr:
        """`asked` is the question that the mean of g answers."""
        work, posterior = self.work, self.posterior
        reduced = posterior.without_children(work.resolve_kinks(g))
        if work.has_free_symbols:
            require_mean(posterior, work.resolve_kinks(g))
        unknowns = posterior.unknowns(reduced)
        top, bottom = posterior.integral(reduced, unknowns), posterior.integral(S.One, unknowns)
        parts = [part for x in unknowns for part in posterior.parts(x)]
        if bottom != 1:
            sentence = "Weight by the likelihood, and divide by the total weight."
            if len(parts) > len(unknowns):
                sentence = (
                    "Each part's weight is multiplied by the probability that it gave to the data, and then rescaled."
                )
            rule = "Bayes' rule"
            if not posterior.model.data:
                rule, sentence = "Normalise", "Divide by the total weight, so that the probabilities add up to 1."
            work.record(rule, work.phrase(sentence), asked, Call("/", work.term(top), work.term(bottom)))
        elif not isinstance(top, Expect) or len(parts) > len(unknowns):
            if parts and all(part.law is None for part in parts):
                work.record(
                    "Sum over the atoms",
                    work.phrase("Weight each value by its mass."),
                    asked,
                    self._spelt(reduced, unknowns, top),
                )
            else:
                rule = "Mixture" if len(parts) > len(unknowns) else "Definition"
                sentence = (
                    "Weight each component's own answer." if rule == "Mixture" else "Constants come out of a mean."
                )
                work.record(rule, work.phrase(sentence), asked, top)
        elif top.integrand.has(Expect):
            work.record(
                "Total expectation", work.phrase("Average over the prediction first, given its parents."), asked, top
            )
        total = self.rewrite(bottom)
        return self.rewrite(top) / total

    def _spelt(self, g: Expr, unknowns: list[Expr], total: Expr) -> Term:
        """A short sum over atoms, with its terms left in view."""
        work, parts = self.work, self.posterior.parts(unknowns[0])
        if len(unknowns) > 1 or not 1 < len(parts) <= 12:
            return work.term(total)
        values = [(part.weight, work.resolve_kinks(g.xreplace({unknowns[0]: part.rest}))) for part in parts]
        return Call("+", *(work.product(*pair) for pair in values if pair[1] != 0)) if total != 0 else work.term(total)

    def raw(self, subject: Term, order: int) -> tuple[Term, Expr]:
        asked = questions.mean(subject**order if order > 1 else subject)
        return asked, tidy(self.mean(Power(self.posterior.translate(subject), order), asked))

    def variance(self, subject: Term) -> Expr:
        (first, m1), (second, m2) = self.raw(subject, 1), self.raw(subject, 2)
        sentence = self.work.phrase("The variance is the mean square less the square of the mean.")
        self.work.record("Variance", sentence, questions.var(subject), second - first**2)
        self.work.continue_with(self.work.term(m2) - self.work.term(m1) ** 2)
        return m2 - m1**2

    def skewness(self, subject: Term) -> Expr:
        variance = self.variance(subject)
        if variance == 0 or variance.has(*KINKS):  # where it is zero, there is no skewness
            raise NoClosedForm
        if self.work.has_free_symbols and not self._is_spread(self.posterior.translate(subject)):
            self.work.require(shortest(variance), POSITIVE)
        with self.work.quietly():
            first, m1 = self.raw(subject, 1)
        third, m3 = self.raw(subject, 3)
        spread = questions.var(subject)
        formula = (third - 3 * first * spread - first**3) / spread**1.5
        self.work.record(
            "Skewness", self.work.phrase("Expand the third central moment."), questions.skewness(subject), formula
        )
        return (m3 - 3 * m1 * variance - m1**3) / Power(variance, S(3) / 2)

    def _is_spread(self, g: Expr) -> bool:
        """A strictly monotone function of one variable with a density has a variance above 0."""
        (x, *others), priors = self.posterior.unknowns(g) or [None], self.posterior.priors
        if x is None or others or g.has(*KINKS) or not all(part.law and not part.law.lattice for part in priors[x]):
            return False
        return self.work.signs(g.diff(x)) <= NONZERO

    def sd(self, subject: Term) -> Expr:
        return sqrt(self.variance(subject))

    def evidence(self, asked: Question) -> Expr:
        total = self.posterior.evidence()
        sentence = self.work.phrase("Average the likelihood over the prior.")
        self.work.record("Evidence", sentence, asked, total)
        return self.rewrite(total)

    def predictive_density(self, child: Expr, point: Expr, asked: Term) -> Expr:
        parts = self.posterior.priors[child]
        if child in self.posterior.censored or len({part.law is None or part.law.lattice for part in parts}) > 1:
            raise NoClosedForm
        if not point.is_Number and any(part.law and part.law.lattice for part in parts):
            raise NoClosedForm  # the mass is 0 unless the point is whole
        movers = {x for part in parts if part.law is None for x in part.rest.free_symbols if x in self.work.variables}
        if not movers <= self.work.discrete:
            raise NoClosedForm  # an atom that moves with a continuous parent is spread into a density
        height, *other = heights_beside(self.work, parts, child, point)
        if not other:
            if (mean := self.mean(height, asked)) == 0 and any(part.law and not part.law.lattice for part in parts):
                raise NoClosedForm  # every conditional density may vanish at an end where their mean does not
            return mean
        with self.work.quietly():
            higher = Max(self.mean(height, asked), self.mean(other[0], asked))
        self.work.record(
            "Density", self.work.phrase("Where the density may jump, take its higher side."), asked, higher
        )
        return higher
