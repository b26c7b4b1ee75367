"""A Dirichlet vector of probabilities, updated by counts."""

from contextlib import suppress
from typing import Any

from flint import fmpq

from derive.families import form_of
from derive.rules.samples import family_of
from derive.rules.steps import Phrase
from derive.rules.textbook.dependence import parents, variables
from derive.rules.textbook.figures import as_fractions
from derive.rules.textbook.known import Known
from derive.rules.textbook.page import NotCovered, Page, say
from derive.rules.textbook.updates import conclude
from derive.rules.tied.forms import ONE, ZERO, line_in, monomial, tidied
from derive.rules.tied.grouping import stem_of
from derive.rules.tied.marginals import GeneralRules, carriers, write_from_law
from derive.rules.tied.pairs import Pair
from derive.rules.tied.reading import subscripted
from derive.rules.tied.values import Values
from derive.rules.tied.wording import MOST_LISTED, density_of, equation, figures, slots
from derive.terms.arithmetic import is_call, product, rational, substituted, total, unnamed
from derive.terms.arrays import Array, Conditioned, Unknown
from derive.terms.core import Call, Named, Question, Symbol, Term, Variable, as_term
from derive.terms.functions import gamma, sqrt
from derive.terms.notation import Label, Law, Letter, Over, figure
from derive.terms.questions import P, mean
from derive.terms.vectors import Vector

_MOST_CELLS = 200
Weights = list[fmpq]  # of each element, in a linear combination


def dirichlet_of(page: Page, vectors: list[Vector], question: Question) -> Vector:
    """The one that the question speaks of, by itself or through a new draw."""
    own = variables(*question.parts) or list(page.model.data)[:1]
    behind = {*own, *(parent for x in own for parent in parents(page, x))}
    for each in vectors:
        if len(each) <= _MOST_CELLS and not behind.isdisjoint(each.shares or ()):
            return each
    raise NotCovered


class Cells:
    """Raises `NotCovered` unless the vector's parameters are constants, and all that was observed is counts from it."""

    def __init__(self, page: Page, vector: Vector, values: Values) -> None:
        self.page, self.vector, self.values, self.cells = page, vector, values, list(vector)
        self.shares = {share: k for k, share in enumerate(vector.shares or ())}
        pairs = [family_of(page.model.declarations[share].law)[1] for share in self.shares]
        self.prior = [*(values.one(a) for a, _ in pairs), values.one(pairs[-1][1])]
        self.ways: list[Term] = []  # the orders in which the counts could have come
        self.counts = self._counts()
        self.after = [a + y for a, y in zip(self.prior, self.counts, strict=True)]
        if page.events or min(self.prior) <= 0:
            raise NotCovered
        self.stem = page.name("α", "a")
        self._letters: dict[int, Term] = {}

    def _is_categorical(self, x: Term) -> bool:
        parts = self.page.model.declarations[x].law.components
        pairs = zip(parts, self.cells, strict=False)
        return len(parts) == len(self.cells) and all(
            part.is_atom and part.weight is cell and rational(part.arguments[0]) == k
            for k, (part, cell) in enumerate(pairs, 1)
        )

    def _counts(self) -> list[fmpq]:
        """A multinomial is stated as a binomial in each share, whose failures must be the counts of the later cells."""
        model, size = self.page.model, len(self.cells)
        counts, failures = [fmpq(0)] * size, [fmpq(0)] * (size - 1)
        drawn = [fmpq(0)] * size
        seen = {x: values[0] for x, values in model.data.items()}
        for x, values in model.data.items():
            name, arguments = family_of(law := model.declarations[x].law)
            if self._is_categorical(x):
                for value in map(self.values.one, values):
                    if value.q != 1 or not 1 <= value <= size:
                        raise NotCovered
                    drawn[int(value.p) - 1] += 1
            elif form_of(name).trials and arguments[1:] and arguments[1] in self.shares and not values[1:]:
                k, n, y = (
                    self.shares[arguments[1]],
                    self.values.one(substituted(arguments[0], seen)),
                    self.values.one(values[0]),
                )
                counts[k], failures[k] = counts[k] + y, failures[k] + n - y
                self.ways.append(Call("choose", n, y))
            elif not set(variables(*law.terms)) <= set(seen) or law.components[1:] or not law.components[0].is_atom:
                raise NotCovered
        counts[-1] = failures[-1]
        if any(own != sum(counts[k + 1 :]) for k, own in enumerate(failures)) or min(counts) < 0:
            raise NotCovered
        return [a + b for a, b in zip(counts, drawn, strict=True)]

    def _listed(self, stem: str, values: list[fmpq]) -> Array:
        own = Array(subscripted(stem, "k"), "k", values)
        if len(values) <= MOST_LISTED:
            self.page.unsaid.append(equation(Named(stem, own), None, figures(values)))
        return own

    def write_update(self) -> None:
        page = self.page
        p = Unknown(subscripted(self.vector.name, "k"), ZERO, ONE, len(self.cells), "k")
        whole = Named(self.vector.name, p)
        a = self._listed(self.stem, self.prior)
        if not page.conditions:
            return
        is_counts = len(self.ways) == len(self.shares) and len(page.model.data) == len(self.cells)
        counts = stem_of(getattr(next(iter(page.model.data)), "name", "")) if is_counts else page.name("n", "c")
        y = self._listed(counts, self.counts)
        prior, likelihood = Over("*", p ** (a - 1)), Over("*", p**y)
        sentence = say(
            "Multiply the {} prior by the likelihood of the counts {}.", Law("Dirichlet", ("", Named(self.stem, a))), y
        )
        left, both = (
            density_of(page, prior * likelihood, [whole], page.conditions),
            Label(prior * likelihood, "{} × {}", prior, likelihood),
        )
        page.write("Bayes' rule", sentence, left, both, Over("*", p ** (a + y - 1)), relation="∝", shared=True)
        shapes = Named(self.stem, a) + Named(counts, y)
        self.stem = page.name(self.stem + "′")
        laws = [Law("Dirichlet", ("", shapes))]
        if len(self.cells) <= MOST_LISTED:
            own = figures(self.after)
            laws.append(Law("Dirichlet", ("", Label(own.meaning, f"[{slots(own.shown)}]", *own.shown))))
        on_the_simplex = substituted(prior * likelihood, {p: p / Over("+", p)})
        sentence = say("That is the kernel of a Dirichlet. Call its parameters {}.", Named(self.stem, shapes))
        page.write(
            "Conjugate update",
            sentence,
            Conditioned(whole, page.conditions, on_the_simplex),
            *laws,
            relation="~",
            shared=True,
        )

    def _letter(self, k: int) -> Term:
        """A parameter of the posterior or, for -1, their sum."""
        if k not in self._letters:
            value = figure(sum(self.after, fmpq(0)) if k < 0 else self.after[k])
            if k < 0:
                self._letters[k] = self.page.result(value, "A", "N")
                shapes = Array(subscripted(self.stem, "k"), "k", self.after)
                self.page.unsaid.append(equation(self._letters[k], Over("+", shapes), value))
            else:
                self._letters[k] = Letter(f"{self.stem}[{k + 1}]", value, value)
        return self._letters[k]

    def _weighted(self, weights: Weights) -> Term:
        return tidied(total(product(figure(c), self._letter(k)) for k, c in enumerate(weights) if c))

    def _line(self, term: Term) -> Weights:
        """A constant is spread over the cells, whose sum is 1."""
        own = {cell: Unknown("", ZERO, ONE) for cell in self.cells}
        if (plain := substituted(term, own)).random:
            raise NotCovered
        slopes, shift = line_in(plain, set(own.values()))
        return [self.values.one(slopes.get(x, ZERO) + shift) for x in own.values()]

    def _beta(self, subject: Term) -> Known:
        """Of the sum of some cells, or of their share in a greater sum."""
        term = subject if subject in set(self.cells) else unnamed(subject)
        top, bottom = map(self._line, term.parts if is_call(term, "/") else (term, ONE))
        rest = [b - a for a, b in zip(top, bottom, strict=True)]
        if not ({*top, *rest} == {0, 1} == {*top} == {*rest} and max(bottom) == 1):
            raise NotCovered
        first = self._weighted(top)
        law = Known("Beta", (first, tidied(self._letter(-1) - first) if all(bottom) else self._weighted(rest)))
        words = (
            "Merge the other cells: parameters add."
            if all(bottom)
            else "Shares within some of the cells are Dirichlet with the same parameters."
        )
        return conclude(
            self.page,
            "The marginal law",
            say(words + " Two cells make a beta."),
            subject,
            law,
        )

    def _comparison(self, event: Term) -> Question:
        """One sum of cells against a multiple of another, as an event of the first's share in the two."""
        if not (isinstance(event, Call) and event.name[0] in "<>"):
            raise NotCovered
        weights = self._line(event.parts[0] - event.parts[1])
        high, low = max(weights), min(weights)
        if not low < 0 < high or not set(weights) <= {high, low, 0}:
            raise NotCovered
        above, below = ([cell for cell, c in zip(self.cells, weights, strict=True) if c == own] for own in (high, low))
        edge: Term = figure(low / (low - high))
        edge = edge if self.page.has_decimals else as_fractions(edge)
        share = Call(event.name, total(above) / total([*above, *below]), edge)
        sentence = say("The event speaks only of a share within these cells.")
        self.page.write("Restate", sentence, self.page.given(P(event)), self.page.given(P(share)))
        return P(share)

    def _covariance(self, u: Weights, w: Weights) -> Term:
        whole, both = self._letter(-1), self._weighted([c * d for c, d in zip(u, w, strict=True)])
        apart = self._weighted(u) ** 2 if u == w else Call("*", self._weighted(u), self._weighted(w))
        return tidied(total([product(whole, both), -apart])) / (whole**2 * (whole + 1))

    def _table(self) -> Phrase:
        """The moments that a combination of cells is made from."""
        a, b, whole = Symbol(subscripted(self.stem, "i")), Symbol(subscripted(self.stem, "j")), self._letter(-1)
        below = whole**2 * (whole + 1)
        words = "Cell i has variance {}, and its covariance with cell j is {}."
        return say(words, a * (whole - a) / below, -(a * b) / below)

    def _moment(self, question: Question) -> Term:
        name, lines = question.name, list(map(self._line, question.parts))
        if name == "mean":
            rule, words, value = (
                "The mean of a Dirichlet",
                "Each cell has its parameter's share of their sum, {}.",
                self._weighted(lines[0]) / self._letter(-1),
            )
        else:
            rule, value = "The covariances of a Dirichlet", self._covariance(lines[0], lines[-1])
            words = "Its parameters sum to {}."
            if name == "corr":
                value = value / sqrt(product(*(self.page.held(self._covariance(each, each)) for each in lines)))
            value = sqrt(value) if name == "sd" else value
        sentence = say(words, self._letter(-1))
        if name != "mean" and (name == "corr" or any(sum(map(bool, line)) > 1 for line in lines)):
            sentence = sentence.then(self._table())
        self.page.write(rule, sentence, self.page.given(question), *self.page.worked(value))
        return value

    def _mean_of_powers(self, question: Question) -> Term:
        own = {cell: Unknown(str(k), ZERO, ONE) for k, cell in enumerate(self.cells)}
        constant, powers = monomial(plain := substituted(question.parts[0], own))
        if plain.random or not all(isinstance(base, Unknown) for base, _ in powers.values()):
            raise NotCovered
        moves = [(self._letter(int(k)), r) for k, (_, r) in powers.items()]
        whole, moved = self._letter(-1), tidied(self._letter(-1) + sum(r for _, r in moves))
        self.page.require(*(a + r for a, r in moves))
        above = product(constant, *(gamma(tidied(a + r)) for a, r in moves), *[gamma(whole)] * (moved is not whole))
        value = above / product(*(gamma(a) for a, _ in moves), *[gamma(moved)] * (moved is not whole))
        sentence = say("The powers join the kernel of the Dirichlet, and only move its parameters.")
        self.page.write("The mean of a power", sentence, self.page.given(question), value, self.page.held(value))
        return value

    def _next_draw(self, question: Question) -> Term:
        (x, *others), event = variables(question.parts[0]), question.parts[0]
        if others or x in self.page.model.data or not self._is_categorical(x):
            raise NotCovered
        weights = [self.values.one(substituted(event, {x: as_term(k + 1)})) for k in range(len(self.cells))]
        chance = total(cell for cell, c in zip(self.cells, weights, strict=True) if c)
        value = self._weighted(weights) / self._letter(-1)
        sentence = say("Given {}, the chance is {}. Average it.", Variable(self.vector.name), chance)
        self.page.write(
            "Predict", sentence, self.page.given(question), self.page.given(mean(chance)), *self.page.worked(value)
        )
        return value

    def _evidence(self, question: Question) -> Term:
        def constant(shapes: list[fmpq]) -> Term:
            return product(*map(gamma, shapes)) / gamma(sum(shapes, fmpq(0)))

        before = Named(self.stem[:-1], ONE)
        labels = [
            Label(constant(own), "B({})", name)
            for own, name in ((self.after, Named(self.stem, ONE)), (self.prior, before))
        ]
        ways = [Label(product(*self.ways), "{}", Variable(self.page.name("C", "K")))] * bool(self.ways)
        words = "It is the ratio of the Dirichlets' constants. {} is the product of the gamma functions of the "
        words += "parameters, over that of their sum."
        sentence = say(words, labels[1]).then(say("{} is the multinomial coefficient." * len(ways), *ways))
        value = product(*ways, labels[0] / labels[1])
        self.page.write("Marginal likelihood", sentence, self.page.given(question), value)
        return value

    def pair(self, first: Term, second: Term) -> Pair:
        """Two cells, or sums of cells, and the rest are Dirichlet too."""
        lines = [self._line(first), self._line(second)]
        lines.append([1 - a - b for a, b in zip(*lines, strict=True)])
        if any({*line} != {0, 1} for line in lines):
            raise NotCovered
        shapes = [self._weighted(line) for line in lines]
        x, y = Unknown("", ZERO, ONE), Unknown("", ZERO, ONE)
        powers = (share ** (a - 1) / gamma(a) for share, a in zip((x, y, 1 - x - y), shapes, strict=True))
        return Pair(x, y, [], ONE, product(gamma(total(shapes)), *powers, x + y < 1))

    def write(self, question: Question, general: GeneralRules) -> Any:
        page = self.page
        self.write_update()
        if question.name == "evidence":
            if not page.conditions:
                raise NotCovered
            return self._evidence(question)
        if question.name in ("mean", "cov", "corr"):
            with suppress(NotCovered):
                return self._moment(question)
        if question.name == "P":
            with suppress(NotCovered):
                return self._next_draw(question)
            if isinstance(event := unnamed(question.parts[0]), Call) and all(part.random for part in event.parts):
                with suppress(NotCovered):
                    question = self._comparison(event)
        for carrier in carriers(question):
            with page.attempt():
                return write_from_law(page, question, carrier, self._beta(carrier), general)
        if question.name == "mean":
            return self._mean_of_powers(question)
        if question.name not in ("var", "sd"):
            raise NotCovered
        return self._moment(question)
