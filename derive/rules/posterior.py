"""Each unknown's posterior as a weighted sum of recognised laws."""

from collections import Counter
from collections.abc import Iterator
from functools import cached_property
from itertools import product
from math import prod

from sympy import Add, Mul, S

from derive.rules.cells import cells
from derive.rules.conditions import NoClosedForm
from derive.rules.kernels import recognise
from derive.rules.likelihood import complemented, likelihood, pooled_likelihood
from derive.rules.pooling import pooled_rows
from derive.rules.rewriter import Rewriter
from derive.rules.samples import Sample, spelling
from derive.rules.steps import Step
from derive.rules.translation import Part, Translation
from derive.symbolic.algebra import Factors
from derive.symbolic.functions import KINKS, Exp, Expr, Power
from derive.symbolic.laws import RangedLaw, expect
from derive.terms.core import Term, walk
from derive.terms.notation import Given, Law
from verify import check_time

_MOST_UNLIKE = 12  # likelihood factors that no kernel absorbs, beyond which no closed form is sought
_MOST_COMBINATIONS = 5000
_FEW_ROWS, _MOST_ROWS = 12, 500  # up to the first, rows are taken one by one; past the second, only if they pool


class SymbolicPosterior:
    def __init__(self, translate: Translation, observed: list[Sample]) -> None:
        self._samples = observed
        self.translate, self.model, self.work = translate, translate.model, translate.work
        self._updates: dict[Expr, tuple[list[Part], list[Step]]] = {}
        self._censored: set[Expr] = set()
        self.shown: set[Expr] = set()  # the unknowns whose update is among the current steps

    @cached_property
    def priors(self) -> dict[Expr, list[Part]]:
        unobserved = [variable for variable in self.model.declarations if variable not in self.model.data]
        return {(x := self.translate(variable)): self.translate.prior(variable, x) for variable in unobserved}

    @cached_property
    def children(self) -> list[Expr]:
        """The last declared comes first."""
        return [
            x
            for x, parts in reversed(self.priors.items())
            if any(e.free_symbols & self.priors.keys() - {x} for part in parts for e in part.held)
        ]

    @cached_property
    def likelihoods(self) -> dict[Expr | None, Expr]:
        """By unknown; None holds the constant factors."""
        factors: dict[Expr | None, list[Expr]] = {}
        unlike: set[Expr] = set()
        for factor in self._factors():
            check_time()
            if len(unknowns := factor.free_symbols & self.priors.keys()) > 1 or unknowns & set(self.children):
                raise NoClosedForm
            x = unknowns.pop() if unknowns else None
            factors.setdefault(x, []).append(factor)
            unlike |= {base for base in Factors(factor, x).bases if not isinstance(base, KINKS)}
            if len(unlike) > _MOST_UNLIKE + 2 * len(factors):
                raise NoClosedForm
        return {x: Mul(*parts) for x, parts in factors.items()}

    @property
    def censored(self) -> set[Expr]:
        """The children of which an event was observed, or of whose descendants one was."""
        self.likelihoods  # noqa: B018  (it finds them)
        return self._censored

    def _factors(self) -> Iterator[Expr]:
        work = self.work
        events = [
            work.resolve_kinks(self.translate(seen.subject)) for seen in self.model.observations if seen.values is None
        ]
        for child in self.children:
            if own := [event for event in events if child in event.free_symbols]:
                self._censored.add(child)
                with work.quietly():
                    chance = Rewriter(work)(self._over(Mul(*own), child, self.priors[child]))
                events = [event for event in events if event not in own] + [chance]
        yield from events
        for sample in self._samples:
            yield from self._likelihood(sample)

    def _likelihood(self, sample: Sample) -> Iterator[Expr]:
        work, rows = self.work, sample.rows
        alike: dict[object, tuple[Term, list[Term]]] = {}
        if len(rows) > _FEW_ROWS:
            unknowns = [term for term in walk(*rows[0].arguments) if term in self.model.declarations]
            if len(unknowns) == 1 and unknowns[0] not in self.model.data:
                if (whole := pooled_rows(sample, unknowns[0], self.translate(unknowns[0]))) is not None:
                    yield whole
                    return
        for row in rows:
            key = tuple(map(spelling, row.constants)) if len(rows) > _FEW_ROWS else id(row)
            alike.setdefault(key, (row.variable, []))[1].extend(row.values)
            if len(alike) > _MOST_ROWS:
                raise NoClosedForm
        for variable, values in alike.values():
            parts = self.translate.prior(variable, y := work.variable("y"))
            seen, law = Counter(map(self.translate, values)), parts[0].law if len(parts) == 1 else None
            if law and law.name and (pooled := pooled_likelihood(law, seen, set(self.priors))) is not None:
                yield complemented(pooled)
                continue
            for value, count in seen.items():
                yield Power(likelihood(work, parts, y, value), count)

    def updated(self, x: Expr) -> list[Part]:
        """The posterior of an unknown, not yet normalised."""
        work = self.work
        if x not in self._updates:
            steps = len(work.steps)
            parts = [new for part in self.priors[x] for new in self._update(part, x, self.likelihoods.get(x, S.One))]
            self._updates[x] = parts, work.steps[steps:] and (self._as_a_law(x, parts) or work.steps[steps:])
            del work.steps[steps:]
        return self._updates[x][0]

    def _as_a_law(self, x: Expr, parts: list[Part]) -> list[Step]:
        """An update that ends in one whole family needs none of its constants."""
        work, ((_, before, _), *others), (_, law, left_over) = self.work, self.priors[x], parts[0]
        if others or parts[1:] or not (before and law and law.is_whole and left_over == 1):
            return []
        factors = Factors(law.density, x)
        kernel = factors.varying * Exp(Add(*factors.exponent))
        rule, words = "Recognise the kernel", "The density"
        if self.likelihoods.get(x, S.One) != 1:
            rule, words = "Conjugate update", "Prior times likelihood"
        sentence, draw = work.phrase(words + " is proportional to {}.", kernel), work.typeset.draw(law)
        subject = self.model.names[x.name]
        assert isinstance(subject, Term)
        return [Step(rule, sentence, Given(subject), Law(law.name, *draw.parameters), "~")]

    def parts(self, x: Expr) -> list[Part]:
        """The same, with its steps shown once in each derivation."""
        parts = self.updated(x)
        if x not in self.shown:
            self.shown.add(x)
            self.work.steps += self._updates[x][1]
        return parts

    def _update(self, part: Part, x: Expr, seen: Expr) -> Iterator[Part]:
        work, (weight, law, rest) = self.work, part
        if law is None:
            if (mass := weight * work.resolve_kinks(seen.xreplace({x: rest}))) != 0:
                yield Part(mass, None, rest)
            return
        if seen == 1 and law.name:
            yield part
            return
        if law.density.has(*KINKS):
            law, rest = law.unfolded(), law.density
        for factor, cell in cells(work, rest * seen, law):
            found = recognise(work, factor, cell) if x in factor.free_symbols else None
            if not found or (found.law == cell and found.rest == factor):
                constant, varying = factor.as_independent(x, as_Add=False)
                yield Part(weight * constant, cell, varying)
                continue
            words = "Prior times likelihood holds the kernel of {}." if seen != 1 else "This holds the kernel of {}."
            sides = (cell.density, factor), (found.constant, found.law.density, found.rest)
            left, right = (work.product(*side) for side in sides)
            work.record(
                "Conjugate update" if seen != 1 else "Recognise the kernel",
                work.phrase(words, found.law),
                left,
                right,
            )
            yield Part(weight * found.constant, found.law, found.rest)

    def _over(self, g: Expr, x: Expr, parts: list[Part]) -> Expr:
        return Add(
            *(
                w * (expect(g * rest, law) if law else self.work.resolve_kinks(g.xreplace({x: rest})))
                for w, law, rest in parts
            )
        )

    def without_children(self, g: Expr) -> Expr:
        """E[g | the unknowns]."""
        self.likelihoods  # noqa: B018  (it refuses what is out of reach)
        for child in self.children:
            if child in g.free_symbols:
                if child in self.censored:
                    raise NoClosedForm
                g = self._over(g, child, self.priors[child])
        return g

    def integral(self, g: Expr, unknowns: list[Expr]) -> Expr:
        """Of g against the unnormalised posterior. A weight that all terms would share is left out."""
        for x in unknowns:
            self.parts(x)
        return Add(*self.integrals(g, unknowns))

    def integrals(self, g: Expr, unknowns: list[Expr], *others: RangedLaw) -> list[Expr]:
        """Its terms, one for each choice of the unknowns' parts. g may hold the variables of `others` too."""
        each = [self.updated(x) for x in unknowns]
        if prod(map(len, each)) > max(_MOST_COMBINATIONS, *map(len, each), 0):
            raise NoClosedForm
        terms = []
        for combination in product(*each):
            check_time()
            atoms = {x: part.rest for x, part in zip(unknowns, combination, strict=True) if part.law is None}
            weight = Mul(*(part.weight for part, parts in zip(combination, each, strict=True) if len(parts) > 1))
            integrand = self.work.resolve_kinks(g.xreplace(atoms)) if atoms else g
            rests, laws = [p.rest for p in combination if p.law], [p.law for p in combination if p.law]
            terms.append(weight * expect(Mul(integrand, *rests), *laws, *others))
        return terms

    def unknowns(self, g: Expr) -> list[Expr]:
        return [x for x in self.priors if x in g.free_symbols]

    def evidence(self) -> Expr:
        factors = [self._over(S.One, x, self.parts(x)) for x in self.likelihoods if x is not None]
        return Mul(self.likelihoods.get(None, S.One), *factors)
