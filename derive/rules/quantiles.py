"""Generalized quantiles: find where the distribution function passes p, and invert it there."""

from bisect import bisect_left

from sympy import Add, S

from derive.rules.cells import cells, kinks_in
from derive.rules.conditions import NoClosedForm
from derive.rules.marginal import Marginal, covering_parts, landmarks
from derive.rules.moments import MomentRules
from derive.rules.roots import solutions
from derive.rules.signs import margins
from derive.rules.translation import Part
from derive.symbolic.functions import Expr
from derive.symbolic.laws import RangedLaw, expect
from derive.terms.core import Term
from derive.terms.notation import Label
from derive.terms.questions import P


class Quantiles:
    def __init__(self, moments: MomentRules, marginal: Marginal, subject: Term) -> None:
        self.work, self.rewrite, self.subject = moments.work, moments.rewrite, subject
        self.marginal = marginal._replace(parts=[smooth for part in marginal.parts for smooth in self._smooth(part)])
        self.points = landmarks(self.work, self.marginal.parts)
        self.total = self._mass(S.NegativeInfinity, S.Infinity, True)

    def _smooth(self, part: Part) -> list[Part]:
        if not (part.law and part.law.name and kinks_in(part.law.density, part.law.x)):
            return [part]
        return [
            Part(part.weight, cell, rest)
            for rest, cell in cells(self.work, part.law.density * part.rest, part.law.unfolded())
        ]

    def _mass(self, start: Expr, stop: Expr, inclusive: bool) -> Expr:
        work, masses = self.work, []
        for weight, law, rest in self.marginal.parts:
            if law is None:
                masses.append(
                    weight if work.compare(start, rest) < 0 and work.compare(rest, stop) < inclusive else S.Zero
                )
            elif work.compare(law.lower, stop) < 0 and work.compare(start, law.upper) < 0:
                ends = max(law.lower, start, key=work.order), min(law.upper, stop, key=work.order)
                masses.append(weight * expect(rest, law.between(*ends)))
        with work.quietly():
            return self.rewrite(Add(*masses))

    def _below(self, point: Expr, inclusive: bool = True) -> Expr:
        return self._mass(S.NegativeInfinity, point, inclusive) / self.total

    def __call__(self, p: Expr, asked: Term, strict: bool = False) -> Expr:
        """`asked` is this quantile as a question. If `strict`, it is the last point with at most p below it."""
        work, (g, x, _, direction, _) = self.work, self.marginal
        if g == x:
            return self._quantile(p, asked, strict, x)
        # Under a falling map, the lower quantile comes from the upper one.
        at = self._quantile(p if direction > 0 else 1 - p, None, strict == (direction > 0), x)
        value = work.resolve_kinks(g.xreplace({x: at}))
        words = "{} is continuous and %s in {}, so it maps that quantile to this one." % (
            "rises" if direction > 0 else "falls"
        )
        work.record("Monotone map", work.phrase(words, g, x), asked, value)
        return value

    def _quantile(self, p: Expr, asked: Term | None, strict: bool, x: Expr) -> Expr:
        work, points, last = self.work, self.points, len(self.points) - 1

        def reached(index: int) -> bool:
            if index == 0 and not any(part.law is None for part in self.marginal.parts):
                return False
            return work.compare(self._below(points[index]), p) >= strict

        index = bisect_left(range(last), True, key=reached)
        point = points[index]
        atom = any(part.law is None and not work.compare(part.rest, point) for part in self.marginal.parts)
        if not index or ((atom or index < last) and work.compare(self._below(point, False), p) <= 0) or p == 1:
            pass
        elif strict and index > 1 and not work.compare(self._below(points[index - 1]), p):
            point = points[index - 1]
        else:
            return self._invert(p, points[index - 1], point, x)
        if asked is not None and point.is_finite:
            shown, sentence = (
                Label(asked, "{}", work.term(point)),
                "{} is the first value at which the distribution function reaches {}.",
            )
            if strict:
                sentence = "{} is the last value with no more than {} strictly below it."
            left, right = (
                (self.subject < shown, self._below(point, False))
                if strict
                else (self.subject <= shown, self._below(point))
            )
            work.record("Generalized quantile", work.phrase(sentence, point, p), P(left), right)
        return point

    def _invert(self, p: Expr, lower: Expr, upper: Expr, x: Expr) -> Expr:
        work, q = self.work, self.work.fresh("q")
        work.confine(q, lower, upper)
        covering = covering_parts(work, self.marginal.parts, lower, upper)
        means = Add(*(w * expect(rest, law.between(lower, q)) for w, law, rest in covering if law))
        before = self._below(lower) if lower.is_finite is not False else S.Zero
        with work.quietly():
            cumulative = before + self.rewrite(means) / self.total
        candidates = None
        with work.conditions.tentatively():
            candidates = solutions(work, cumulative, p, q, attained=True)
        if candidates is None:
            return self._centre(p, covering, x)
        # There is one root, and it is among the candidates. So it is the one that cannot be ruled out.
        inside = [c for c in candidates if len(candidates) == 1 or self._may_lie_within(c, lower, upper)]
        if len(inside) != 1:
            raise NoClosedForm
        root = work.symbol(Label(work.term(inside[0]), "{}", work.terms[q]))
        sentence = work.phrase(
            "Set the distribution function of {} equal to {}. Its root is {} = {}.", x, p, q, inside[0]
        )
        work.record("Invert the distribution function", sentence, cumulative.xreplace({q: root}), p)
        return inside[0]

    def _may_lie_within(self, point: Expr, lower: Expr, upper: Expr) -> bool:
        gaps = margins(lower, point, upper)
        return not point.has(S.ImaginaryUnit) and all(self.work.sign(gap) != -1 for gap in gaps)

    def _centre(self, p: Expr, parts: list[Part], x: Expr) -> Expr:
        """A median by symmetry: the average of the components' centres, if half of the mass lies below it."""
        centres = [centre for part in parts if part.law and (centre := _centre(part.law)) is not None]
        if p != S.Half or len(centres) < len(parts):
            raise NoClosedForm
        centre = Add(*centres) / len(centres)
        if self.work.sign(self._below(centre) - p) != 0:
            raise NoClosedForm
        self.work.record(
            "Symmetry", self.work.phrase("Half of the mass of {} lies below {}.", x, centre), self._below(centre), p
        )
        return centre


def _centre(law: RangedLaw) -> Expr | None:
    """The only point about which it could be symmetric."""
    if law.name and (bell := law.family.form.bell) is not None:
        return law.formula(bell)
    lower, upper = law.support
    return (lower + upper) / 2 if lower.is_Rational and upper.is_Rational and not law.lattice else None
