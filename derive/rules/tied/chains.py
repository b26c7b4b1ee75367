"""A Gaussian chain with known variances, by Kalman's filter and the pass back through it."""

from collections.abc import Sequence
from math import prod
from typing import NamedTuple

from flint import fmpq

from derive.rules.textbook.figures import short
from derive.rules.textbook.page import NotCovered, say
from derive.rules.tied.blocks import NormalBlock, Numbers
from derive.rules.tied.forms import ONE, line_in, tidied, unknowns_in
from derive.rules.tied.grouping import stem_of
from derive.rules.tied.joint import Joint
from derive.rules.tied.nodes import Node, joint_density, member
from derive.rules.tied.reading import subscripted
from derive.rules.tied.wording import MOST_LISTED, decimal, equation, figures
from derive.terms.arithmetic import product, total
from derive.terms.arrays import Array, Conditioned, Unknown
from derive.terms.core import INFINITY, PI, Call, Named, Symbol, Term, as_term
from derive.terms.functions import exp, sqrt
from derive.terms.notation import Label, Over

_SHORTEST = 2
_BEFORE = "₋₁"


class Link(NamedTuple):
    """Normal about `slope` times the state before, or the state itself, plus `shift`."""

    slope: fmpq
    shift: fmpq
    variance: fmpq


class Stage(NamedTuple):
    """One state's mean and variance before its observation, and after."""

    a: fmpq
    r: fmpq
    m: fmpq
    c: fmpq


class Chain:
    """Raises `NotCovered` unless each state follows the last, and each is observed once."""

    def __init__(self, joint: Joint) -> None:
        self.joint, self.page = joint, joint.page
        priors = [node for node in joint.nodes if isinstance(node.subject, Unknown)]
        self.states: dict[Term, int] = {
            x: place for place, x in enumerate(unknowns_in(*(node.subject for node in priors)))
        }
        stems = {stem_of(x.name) for x in unknowns_in(*self.states)}
        seen: dict[tuple[Term, ...], Node] = {
            (*unknowns_in(*node.arguments),): node for node in joint.nodes if not isinstance(node.subject, Unknown)
        }
        if len(priors) < _SHORTEST or len(stems) > 1 or len(joint.nodes) != 2 * len(priors):
            raise NotCovered
        if set(seen) != {(x,) for x in self.states}:
            raise NotCovered
        self.stem, self.is_flat = stems.pop(), priors[0].is_flat
        observed = [seen[x,] for x in self.states]
        self.moves = [self._link(node, x) for node, x in zip(priors[1:], self.states, strict=False)]
        self.views = [self._link(node, x) for node, x in zip(observed, self.states, strict=True)]
        self.y = [joint.values.one(node.subject) for node in observed]
        self.seen = stem_of(getattr(observed[0].subject, "name", "y"))
        self.stages = self._filtered(None if self.is_flat else self._link(priors[0], None))

    def _link(self, node: Node, x: Term | None) -> Link:
        if not node.form.is_normal or node.count > 1:
            raise NotCovered
        slopes, shift = line_in(node.arguments[0], {x} if x is not None else ())
        link = Link(*map(self.joint.values.one, (total(slopes.values()), shift, node.variance)))
        if link.variance <= 0:
            raise NotCovered
        return link

    def _filtered(self, start: Link | None) -> list[Stage]:
        stages: list[Stage] = []
        for (h, d, v), y, move in zip(self.views, self.y, (start, *self.moves), strict=True):
            a, r = move[1:] if move else (fmpq(0), fmpq(0))
            if move and stages:
                a, r = a + move.slope * stages[-1].m, r + move.slope**2 * stages[-1].c
            if not (precision := h * h / v + (1 / r if move else 0)):
                raise NotCovered
            stages.append(Stage(a, r, (h * (y - d) / v + (a / r if move else 0)) / precision, 1 / precision))
        return stages

    def _column(self, values: Sequence[fmpq], *wishes: str, neutral: int | None = None) -> Term:
        """One letter if all the values are the same, and nothing if they do nothing."""
        if len(set(values)) > 1:
            own = Array(subscripted(self.page.name(*wishes), "t"), "t", values)
            self.page.unsaid.append(say("{} is the model's constant at each step", own))
            return own
        return as_term(values[0]) if values[0] == neutral else self.page.letter(values[0], *wishes)

    def _parameters(self, links: list[Link], wishes: tuple[str, str, str]) -> list[Term]:
        columns = zip(zip(*links, strict=True), wishes, (1, 0, None), strict=True)
        return [self._column(values, *wish.split(), neutral=neutral) for values, wish, neutral in columns]

    def _upto(self, subject: Term, last: str, density: Term, *more: Term) -> Conditioned:
        ends = Symbol(f"{self.seen}[1]"), Symbol(subscripted(self.seen, "t") + last)
        return Conditioned(subject, [*more, Label(ONE, "{}, ..., {}", *ends)], density)

    def write_filter(self) -> None:
        """The columns run from the second state."""
        joint, page, stages, count = self.joint, self.page, self.stages, len(self.moves)
        stems = [page.name(*each.split()) for each in ("a u", "R P", "m u", "C V")]
        a, r, m, c = (
            Array(subscripted(stem, "t"), "t", own)
            for stem, own in zip(stems, zip(*stages[1:], strict=True), strict=True)
        )
        m0, c0 = (Array(own.name + _BEFORE, "t", [stage[k] for stage in stages[:-1]]) for k, own in ((2, m), (3, c)))
        x, x0 = (Unknown(subscripted(self.stem, "t") + end, -INFINITY, INFINITY, count, "t") for end in ("", _BEFORE))
        f, shift, q = self._parameters(self.moves, ("rho f", "c g", "q w"))
        move, last = member("Normal", x, tidied(f * x0 + shift), sqrt(q)), member("Normal", x0, m0, sqrt(c0))
        ahead = member("Normal", x, a, sqrt(r))
        gain = Named(subscripted(page.name("J", "B"), "t"), tidied(f * c0 / r))
        back = member("Normal", x0, m0 + gain * (x - a), sqrt(c0 * q / r))
        page.unsaid += [say("{}", a == tidied(f * m0 + shift)), say("{}", r == tidied(f**2 * c0 + q))]
        sentence = say("Suppose that {} is {}, given the data so far. One step adds the variance {}.", x0, last.law, q)
        density = joint_density([move, last]) / joint_density([back])
        joint.write_law("Predict", sentence, self._upto(x, _BEFORE, density), ahead.law)
        h, d, v = self._parameters(self.views[1:], ("h", "d e", "r v"))
        y = Array(subscripted(self.seen, "t"), "t", self.y[1:])
        page.unsaid += [
            say("{}", 1 / c == tidied(1 / r + h**2 / v)),
            say("{}", m == c * tidied(a / r + h * (y - d) / v)),
        ]
        for k, stem in ((2, stems[2]), (3, stems[3])):
            values = [stage[k] for stage in stages]
            if len(values) <= MOST_LISTED:
                page.unsaid.append(equation(Named(stem, Array("", "", values)), None, figures(values)))
        after, view = member("Normal", x, m, sqrt(c)), member("Normal", y, tidied(h * x + d), sqrt(v))
        density = joint_density([ahead, view]) / joint_density([member("Normal", y, h * a + d, sqrt(h**2 * r + v))])
        prior = (Symbol(stem + "[1]") == decimal(value) for stem, value in zip(stems, stages[0][:2], strict=False))
        start = (
            say("The first state has a flat prior, which adds none.")
            if self.is_flat
            else say("Start from the prior, with {} and {}.", *prior)
        )
        sentence = say("Precisions add, and the mean is weighted by them.").then(start)
        joint.write_law("Update", sentence, self._upto(x, "", density), after.law)
        last_state = next(reversed(self.states))
        if looks_back := bool(joint.wanted & set(self.states) - {last_state}):
            page.unsaid.append(say("{}", Call("==", gain, gain.meaning)))
            stems[2:] = page.name("s", "u"), page.name("S", "U")
            means = self._smoothed()[0]
            s, s0 = (
                Array(subscripted(stems[2], "t") + end, "t", own)
                for end, own in (("", means[1:]), (_BEFORE, means[:-1]))
            )
            page.unsaid.append(say("{}", s0 == m0 + gain * (s - a)))
            if len(means) <= MOST_LISTED:
                page.unsaid.append(equation(Named(stems[2], Array("", "", means)), None, figures(means)))
            words = "Given the next state, later data say nothing more. "
            words += "Averaging back from the last state gives the means {} and the covariances {}."
            density = joint_density([move, last]) / joint_density([ahead])
            left = Conditioned(x0, [x, *page.conditions], density)
            joint.write_law("Smooth", say(words, *map(Symbol, stems[2:])), left, back.law)
        self._close(stems[2], stems[3], looks_back)

    def _smoothed(self, looks_back: bool = True) -> tuple[list[fmpq], list[fmpq], list[fmpq]]:
        """The means and the variances given all the data, of every state or only of the last; and the gains."""
        stages = self.stages
        gains = [
            move.slope * before.c / after.r for move, before, after in zip(self.moves, stages, stages[1:], strict=False)
        ]
        means, variances = [stages[-1].m], [stages[-1].c]
        for gain, before, after in zip(gains[::-1], stages[-2::-1], stages[::-1], strict=False) if looks_back else ():
            means.append(before.m + gain * (means[-1] - after.a))
            variances.append(before.c + gain**2 * (variances[-1] - after.r))
        return means[::-1], variances[::-1], gains

    def _close(self, mean: str, spread: str, is_matrix: bool) -> None:
        size, (means, variances, gains) = len(self.stages), self._smoothed(is_matrix)
        numbers = Numbers(means * (size // len(means)), lambda k, n: prod(gains[k:n], start=variances[n - size]))
        names = Named(mean, Array("", "", numbers.mean)), Named(spread, ONE)
        self.joint.block = NormalBlock(
            self.joint, self.states, self.states.__getitem__, size, *names, ONE, numbers, is_matrix
        )
        self.joint.nodes = []

    def write_evidence(self, asked: Term) -> Term:
        if self.is_flat:
            raise NotCovered
        joint, page = self.joint, self.page
        pairs = list(zip(self.views, self.stages, strict=True))
        gaps = [y - view.slope * stage.a - view.shift for y, (view, stage) in zip(self.y, pairs, strict=True)]
        variances = [view.slope**2 * stage.r + view.variance for view, stage in pairs]
        e, w = (
            Array(subscripted(page.name(*wishes), "t"), "t", own) for wishes, own in (("eu", gaps), ("QF", variances))
        )
        n = page.letter(len(gaps), "n", "T")
        d = joint.letter(prod(variances, start=fmpq(1)), Over("*", w), "D", "G")
        s = joint.letter(
            sum((gap**2 / each for gap, each in zip(gaps, variances, strict=True)), fmpq(0)),
            Over("+", e**2 / w),
            "S",
            "U",
        )
        value = product((2 * PI) ** -(n / 2), exp(-(s / 2))) / sqrt(d)
        words = "Multiply the predictive densities. Each observation misses its predicted mean by {}, with variance {}."
        page.write("Marginal likelihood", say(words, e, w), asked, value, short(page.exact(value)))
        return value
