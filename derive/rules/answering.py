"""Answering a question by the general rules."""

from collections.abc import Callable, Mapping
from fractions import Fraction
from typing import Any

import sympy
from flint import fmpq
from sympy import S

from derive.language.model import Model
from derive.rules import peaks
from derive.rules.conditions import NoClosedForm
from derive.rules.definitions import define
from derive.rules.editing import SUBSTITUTE
from derive.rules.information import information
from derive.rules.marginal import Marginal, marginal
from derive.rules.moments import MomentRules
from derive.rules.posterior import SymbolicPosterior
from derive.rules.premises import require_levels, require_premises
from derive.rules.quantiles import Quantiles
from derive.rules.samples import Sample
from derive.rules.signs import NONNEGATIVE, NONZERO, POSITIVE
from derive.rules.steps import Derivation, Equation
from derive.rules.translation import Translation
from derive.rules.workspace import Workspace
from derive.symbolic.algebra import polynomial
from derive.symbolic.functions import COMPARISONS, Abs, Equal, Expr, If
from derive.symbolic.laws import Expect
from derive.symbolic.simplification import shortest, tidy
from derive.terms import printing
from derive.terms.arithmetic import elementary
from derive.terms.core import Call, Compound, Conditional, Question, Term, as_term, walk
from derive.terms.notation import Item

_RELATIONS = {POSITIVE: ">", NONNEGATIVE: ">=", NONZERO: "!="}


class Questions:
    """`aside` derives a question that is about another model, as a conditional one is."""

    def __init__(
        self,
        model: Model,
        observed: list[Sample],
        values: Mapping[str, fmpq],
        work: Workspace,
        aside: Callable[[Term], Derivation],
    ) -> None:
        self.work, self._aside = work, aside
        self.translate = Translation(model, values, work, self._answer)
        self.posterior = SymbolicPosterior(self.translate, observed)
        self._equation: Equation | None = None
        self._open: list[Question] = []

    def derive(self, term: Term) -> Derivation:
        work = self.work
        work.steps, self.posterior.shown, self._open, self._equation = [], set(), [], None
        work.taken = set(self.translate.model.names)
        for part in walk(term):  # a question is derived anew each time, to show its steps
            if part.asks:
                self.translate.known.pop(part, None)
        try:
            if work.has_free_symbols:
                require_premises(self.posterior, term)
            closed = self._finished(self.translate(term), term)
            provided = self._provided()
        except NoClosedForm:
            if not work.steps:
                work.record("Definition", work.phrase("The expression is evaluated as it stands."), term, term)
            return Derivation(None, tuple(work.steps), equation=self._equation if isinstance(term, Question) else None)
        return Derivation(closed, tuple(work.steps), provided, narrowed=work.narrowed())

    def premises(self, question: Term, closed: Any, positive: list[Term], divisors: list[Term]) -> Derivation:
        """The conditions of a formula that was found in another way, and that needs these terms to be `positive`."""
        try:
            if not isinstance(question, Question):
                raise NoClosedForm
            for part in question.parts or [as_term(1)]:  # the model has premises of its own
                require_premises(self.posterior, part)
                if question.name == "bayes_factor":  # odds need both events to be possible
                    self.work.require(self.translate(Question("P", part)), POSITIVE)
                elif question.name == "excess_kurtosis":  # the variance may have cancelled from the formula
                    self.work.require(shortest(self.translate(Question("var", part))), POSITIVE)
            for terms, signs in ((positive, POSITIVE), (divisors, NONZERO)):
                for term in terms:
                    self.work.require(self.translate(elementary(term)), signs)
            return Derivation(closed, (), self._provided(), narrowed=self.work.narrowed())
        except NoClosedForm:
            return Derivation(None, ())

    def has_shown(self, positive: list[Term]) -> bool:
        """Whether the conditions so far make these terms positive."""
        return all(self.work.is_positive(self.translate(elementary(term))) for term in positive)

    def _provided(self) -> tuple[Term, ...]:
        needed = self.work.conditions.needed().items()
        return tuple(self._condition(expr.xreplace(self.work.constants), _RELATIONS[signs]) for expr, signs in needed)

    def _condition(self, expr: Expr, relation: str) -> Term:
        """As a book states it, with no term negative: a + y > 1, and not a + y - 1 > 0."""
        terms = sympy.Add.make_args(expr)
        right = -sympy.Add(*(term for term in terms if term.could_extract_minus_sign()))
        left = expr + right
        if left.is_Number:
            left, right, relation = right, left, relation.replace(">", "<")
        return Call(relation, self.work.term(left), self.work.term(right))

    def _conditional(self, question: Conditional) -> Any:
        found = self._aside(question)
        if found.closed is None or found.provided:
            self._open.append(question)
            return self.work.symbol(question)
        words = "Leave out all that was observed." if question.event is None else "Take the condition as observed."
        self.work.record("Condition", self.work.phrase(words), question, found.closed)
        return self.translate(found.closed)

    def _answer(self, question: Question) -> Any:
        """The closed form, or else a symbol for it, so that the other questions still show their steps."""
        work, posterior = self.work, self.posterior
        if isinstance(question, Conditional):
            return self._conditional(question)
        if isinstance(question, Compound):
            work.record("Definition", work.phrase("Write it in simpler questions."), question, question.meaning)
            return self.translate(question.meaning)
        arguments = [self.translate(part) for part in question.parts]
        count, shown = len(work.steps), set(posterior.shown)
        try:
            if question.name == "joint_mode" or (self._open and any(part.asks for part in question.parts)):
                raise NoClosedForm
            if work.has_free_symbols:
                require_levels(posterior, question)
            return self._closed(MomentRules(posterior), question, *arguments)
        except NoClosedForm:
            updates = [step for step in work.steps[count:] if step.rule == "Conjugate update"]
            work.steps[count:], posterior.shown = updates, posterior.shown if updates else shown
            self._equation = define(posterior, question)
            self._open.append(question)
            return work.symbol(question)

    def _closed(self, moments: MomentRules, question: Question, g: Expr = None, second: Expr = None) -> Any:
        name, work = question.name, self.work
        if name == "evidence":
            return moments.evidence(question)
        subject = question.parts[0]
        if name in ("mean", "P"):
            return moments.mean(g, question)
        if name in ("var", "sd", "skewness"):
            return {"var": moments.variance, "sd": moments.sd, "skewness": moments.skewness}[name](subject)
        if name in ("entropy", "kl"):
            return information(moments, question, g, second)
        if name == "pdf" and g in self.posterior.children:
            return moments.predictive_density(g, second, question)
        if (
            name == "pdf"
            and g in self.posterior.priors
            and all(not p.law or p.law.lattice for p in self.posterior.priors[g])
        ):
            return moments.mean(Equal(g, second), question)
        law = marginal(self.posterior, g)
        if name == "pdf":
            return peaks.density(moments, law, second, question)
        if name == "mode":
            return peaks.explain(work, law, *peaks.highest(work, peaks.peaks(work, law)), question)
        if name == "modes":
            return [peaks.explain(work, law, *top, Item(question, i)) for i, top in enumerate(peaks.peaks(work, law))]
        if name == "hpd":
            return [self._hpd(Quantiles(moments, law, subject), law, question, second)]
        quantile = Quantiles(moments, law, subject)
        if name == "medians":
            return [quantile(S.Half, Item(question, 0)), quantile(S.Half, Item(question, 1), strict=True)]
        if name == "interval":
            return [quantile((1 - second) / 2, Item(question, 0)), quantile((1 + second) / 2, Item(question, 1))]
        return quantile(S.Half if name == "median" else second, question)

    def _hpd(self, quantile: Quantiles, law: Marginal, question: Question, level: Expr) -> list[Expr]:
        work, (first, *others) = self.work, law.parts
        ends = [Item(question, 0, 0), Item(question, 0, 1)]
        centred = first.law and first.law.is_whole and first.law.is_bell and first.rest == 1
        if centred and not others and polynomial(law.g, law.x, 1):
            region = [quantile((1 - level) / 2, ends[0]), quantile((1 + level) / 2, ends[1])]
            sentence = "The density is symmetric with one peak, so the region has equal tails."
        else:
            runs = peaks.runs(work, law)
            if len(runs) != 1 or not runs[0].slope:
                raise NoClosedForm
            edge = law.g.xreplace({law.x: runs[0].cell.upper if runs[0].slope > 0 else runs[0].cell.lower})
            rising = runs[0].slope == law.direction
            region = [quantile(1 - level, ends[0]), edge] if rising else [edge, quantile(level, ends[1])]
            sentence = "The density is monotone, so the region runs to the end where it is highest."
        inside = Call(
            "and",
            *(
                Call("<=", *pair)
                for pair in ((work.term(region[0]), question.parts[0]), (question.parts[0], work.term(region[1])))
            ),
        )
        work.record("Highest density", work.phrase(sentence), Question("P", inside), level)
        return region

    def _finished(self, value: Any, asked: Term) -> Any:
        work = self.work
        if self._open:
            raise NoClosedForm
        if isinstance(value, list):
            path = asked.path if isinstance(asked, Item) else ()
            question = asked.question if isinstance(asked, Item) else asked
            return [self._finished(part, Item(question, *path, index)) for index, part in enumerate(value)]
        before = work.resolve_kinks(value)
        after = shortest(tidy(self._with_relations(before)))
        closed = work.resolve_kinks(tidy(after.xreplace(work.constants)).replace(sympy.Abs, Abs))
        if closed.has(Expect, If, S.Infinity, S.NegativeInfinity, *COMPARISONS) or closed.free_symbols & work.variables:
            raise NoClosedForm
        term = work.term(closed)
        wanted = printing.code(asked), printing.code(term)
        sides = [(printing.code(step.left), printing.code(step.right)) for step in work.steps[-3:]]
        if wanted not in sides and not (
            len(work.steps) == 1 and sides[0][1] == wanted[1] and not self.posterior.model.observations
        ):
            rule, sentence = (
                (SUBSTITUTE, "Put in what has been found.") if sides else ("Evaluate", "Work it out exactly.")
            )
            work.record(rule, work.phrase(sentence), asked, term)
        return term

    def _with_relations(self, expr: Expr) -> Expr:
        """Where a sum in a named constant t is a multiple of t², as 1 + t can be, roots and quotients cancel."""
        work = self.work
        for total in sorted({power.base for power in expr.atoms(sympy.Pow)}, key=sympy.default_sort_key):
            if not (total.is_Add and len(total.free_symbols) == 1 and work.is_constant(total)):
                continue
            (t,) = total.free_symbols
            if not (t.is_positive and polynomial(total, t, 1) and abs(ratio := work.number(total / t**2)) < 1e6):
                continue
            guess = Fraction(float(ratio)).limit_denominator(1000)
            square = sympy.Rational(guess.numerator, guess.denominator) * t**2
            if sympy.expand((square - total).xreplace({t: sympy.radsimp(work.constants[t])})) == 0:
                work.record(
                    "Simplify", work.phrase("{} is {}, which satisfies this.", t, work.constants[t]), square, total
                )
                expr = expr.xreplace({total: square})
        return expr
