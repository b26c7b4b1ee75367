"""A model in SymPy, and each unknown's posterior as a weighted sum of recognised laws."""

from collections import Counter
from collections.abc import Callable, Iterator, Mapping
from functools import cached_property
from itertools import product
from math import prod
from typing import NamedTuple

from flint import fmpq
from sympy import Add, Dummy, Mul, S

from derive.families.family import Component
from derive.language.model import Model
from derive.rules.cells import cells
from derive.rules.kernels import recognise
from derive.rules.rewriter import Rewriter
from derive.rules.samples import pooled_likelihood
from derive.rules.steps import Step
from derive.rules.workspace import NoClosedForm, Workspace, rational
from derive.symbolic.algebra import Factors
from derive.symbolic.conversion import Conversion
from derive.symbolic.functions import KINKS, AtMost, Equal, Expit, Expr, Phi, Power
from derive.symbolic.laws import RangedLaw, expect
from derive.terms.core import Named, Question, Symbol, Term, Variable, X
from verify.precision import check_time

_MOST_UNLIKE = 12  # likelihood factors that no kernel absorbs, beyond which no closed form is sought
_MOST_COMBINATIONS = 5000
_ARGUMENT = Dummy(real=True)


class Part(NamedTuple):
    """`weight` × the law's density × `rest`; or, with no law, an atom of that weight at `rest`."""

    weight: Expr
    law: RangedLaw | None
    rest: Expr


class Translation(Conversion):
    """The model's terms in SymPy. `answer` gives the value of a question."""

    def __init__(
        self, model: Model, values: Mapping[str, fmpq], work: Workspace, answer: Callable[[Question], Expr]
    ) -> None:
        super().__init__({X: _ARGUMENT})
        self.model, self.values, self.work, self.answer = model, values, work, answer

    def compute(self, term: Term) -> Expr:
        work = self.work
        if isinstance(term, Question):
            return self.answer(term)
        if isinstance(term, Symbol):
            if term.name in self.values:
                return rational(self.values[term.name])
            lower, upper = (None if end is None else rational(end) for end in (term.lower, term.upper))
            return work.symbol(
                term, S.NegativeInfinity if lower is None else lower, S.Infinity if upper is None else upper
            )
        if isinstance(term, Variable):
            return self(self.model.data[term][0]) if term in self.model.data else self.new_variable(term)
        value = super().compute(term)
        if isinstance(term, Named) and not term.asks and work.is_constant(value) and not value.is_Number:
            return work.constant(term.name, value) if not term.is_event else work.resolve_kinks(value)
        return value

    def new_variable(self, variable: Variable) -> Expr:
        ends = [self._ends(part) for part in self.model.declarations[variable].law.components]
        lows, highs = zip(*ends, strict=True)
        lower = min(lows) if all(end.is_Number for end in lows) else S.NegativeInfinity
        upper = max(highs) if all(end.is_Number for end in highs) else S.Infinity
        # A symbol's bounds are strict, and a discrete variable can sit on them.
        discrete = any(
            p.is_atom or (p.family and p.family.form.lattice) for p in self.model.declarations[variable].law.components
        )
        return self.work.variable(variable.name, lower - int(discrete), upper + int(discrete))

    def _ends(self, part: Component) -> tuple[Expr, Expr]:
        if part.family:
            return RangedLaw.of(S.Zero, part.family.name, *map(self, part.arguments)).support
        return self(part.arguments[-1 if part.is_atom else 1]), self(part.arguments[-1])

    def prior(self, variable: Term, x: Expr) -> list[Part]:
        parts = []
        for component in self.model.declarations[variable].law.components:
            weight, family, arguments = self(component.weight), component.family, component.arguments
            if component.is_atom:
                parts.append(Part(weight, None, self(arguments[0])))
            elif family:
                parts.append(Part(weight, RangedLaw.of(x, family.name, *map(self, arguments)), S.One))
            else:
                law, kernel = (
                    RangedLaw(x, "", (), self(arguments[1]), self(arguments[2])),
                    self(arguments[0]).xreplace({_ARGUMENT: x}),
                )
                parts.append(Part(weight / expect(kernel, law), law, kernel))
        return [part for part in parts if part.weight != 0]


def complemented(mass: Expr) -> Expr:
    """1 - Φ(z) as Φ(-z), wherever a substitution has made it."""
    return mass.replace(
        lambda part: part.is_Add and isinstance(1 - part, Phi | Expit), lambda p: (1 - p).func(-(1 - p).args[0])
    )


class SymbolicPosterior:
    def __init__(self, translate: Translation) -> None:
        self.translate, self.model, self.work = translate, translate.model, translate.work
        self._updates: dict[Expr, tuple[list[Part], list[Step], list[Expr]]] = {}
        self.censored: set[Expr] = set()
        self.shown: set[Expr] = set()  # the unknowns whose update is among the current steps

    @cached_property
    def priors(self) -> dict[Expr, list[Part]]:
        unobserved = [variable for variable in self.model.declarations if variable not in self.model.data]
        return {(x := self.translate(variable)): self.translate.prior(variable, x) for variable in unobserved}

    @cached_property
    def children(self) -> list[Expr]:
        """The last declared comes first."""

        def parents(x: Expr) -> set[Expr]:
            parts = (
                e for p in self.priors[x] for e in (p.weight, p.rest, *(p.law.parameters + p.law[3:] if p.law else ()))
            )
            return set().union(*(part.free_symbols for part in parts)) & self.priors.keys() - {x}

        return [x for x in reversed(self.priors) if parents(x)]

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

    def _factors(self) -> Iterator[Expr]:
        work = self.work
        events = [
            work.resolve_kinks(self.translate(seen.subject)) for seen in self.model.observations if seen.values is None
        ]
        for child in self.children:
            if own := [event for event in events if child in event.free_symbols]:
                self.censored.add(child)
                with work.quietly():
                    chance = Rewriter(work)(self._over(Mul(*own), child, self.priors[child]))
                events = [event for event in events if event not in own] + [chance]
        yield from events
        for variable, values in self.model.data.items():
            parts = self.translate.prior(variable, y := work.variable("y"))
            seen, law = Counter(map(self.translate, values)), parts[0].law if len(parts) == 1 else None
            if law and law.name and (pooled := pooled_likelihood(law, seen, set(self.priors))) is not None:
                yield complemented(pooled)
                continue
            for value, count in seen.items():
                yield Power(self.likelihood(parts, y, value), count)

    def likelihood(self, parts: list[Part], y: Expr, value: Expr) -> Expr:
        masses: list[Expr] = []
        densities: list[Expr] = []
        for weight, law, rest in parts:
            if law is None:
                masses.append(weight * Equal(rest, value))
                continue
            ends = [
                AtMost(a, b)
                for a, b in ((law.lower, value), (value, law.upper))
                if not (a.is_infinite or b.is_infinite)
            ]
            # A free symbol that was observed is taken to be in the support.
            ends = [end for end in ends if not end.free_symbols or not end.free_symbols.isdisjoint(self.priors)]
            with self.work.quietly():
                height = Rewriter(self.work)(weight) * (law.density * rest).xreplace({y: value}) * Mul(*ends)
            (densities if not law.lattice else masses if value.is_integer is not False else []).append(height)
        mass = self.work.resolve_kinks(Add(*masses))
        return complemented(self.work.resolve_kinks(Add(*densities)) if mass == 0 else mass)

    def parts(self, x: Expr) -> list[Part]:
        """The posterior of an unknown, not yet normalised. Its steps are shown once in each derivation."""
        work = self.work
        if x not in self._updates:
            steps, provided = len(work.steps), len(work.provided)
            parts = [new for part in self.priors[x] for new in self._update(part, x, self.likelihoods.get(x, S.One))]
            self._updates[x] = parts, work.steps[steps:], work.provided[provided:]
            del work.steps[steps:], work.provided[provided:]
        parts, steps_taken, assumed = self._updates[x]
        if x not in self.shown:
            self.shown.add(x)
            work.steps += steps_taken
            work.provided += assumed
        return parts

    def _update(self, part: Part, x: Expr, likelihood: Expr) -> Iterator[Part]:
        work, (weight, law, rest) = self.work, part
        if law is None:
            if (mass := weight * work.resolve_kinks(likelihood.xreplace({x: rest}))) != 0:
                yield Part(mass, None, rest)
            return
        if likelihood == 1 and law.name:
            yield part
            return
        if law.density.has(*KINKS):
            law, rest = law.unfolded(), law.density
        for factor, cell in cells(work, rest * likelihood, law):
            found = recognise(work, factor, cell) if x in factor.free_symbols else None
            if not found or (found.law == cell and found.rest == factor):
                constant, varying = factor.as_independent(x, as_Add=False)
                yield Part(weight * constant, cell, varying)
                continue
            words = (
                "Prior times likelihood holds the kernel of {}." if likelihood != 1 else "This holds the kernel of {}."
            )
            sides = (cell.density, factor), (found.constant, found.law.density, found.rest)
            left, right = (work.product(*side) for side in sides)
            work.record(
                "Conjugate update" if likelihood != 1 else "Recognise the kernel",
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
        self.likelihoods  # noqa: B018  (it finds the censored children, and refuses what is out of reach)
        for child in self.children:
            if child in g.free_symbols:
                if child in self.censored:
                    raise NoClosedForm
                g = self._over(g, child, self.priors[child])
        return g

    def integral(self, g: Expr, unknowns: list[Expr]) -> Expr:
        """Of g against the unnormalised posterior. A weight that all terms would share is left out."""
        each = [self.parts(x) for x in unknowns]
        if prod(map(len, each)) > max(_MOST_COMBINATIONS, *map(len, each), 0):
            raise NoClosedForm
        terms = []
        for combination in product(*each):
            check_time()
            atoms = {x: part.rest for x, part in zip(unknowns, combination, strict=True) if part.law is None}
            weight = Mul(*(part.weight for part, parts in zip(combination, each, strict=True) if len(parts) > 1))
            integrand = self.work.resolve_kinks(g.xreplace(atoms)) if atoms else g
            rests, laws = [p.rest for p in combination if p.law], [p.law for p in combination if p.law]
            terms.append(weight * expect(Mul(integrand, *rests), *laws))
        return Add(*terms)

    def unknowns(self, g: Expr) -> list[Expr]:
        return [x for x in self.priors if x in g.free_symbols]

    def evidence(self) -> Expr:
        factors = [self._over(S.One, x, self.parts(x)) for x in self.likelihoods if x is not None]
        return Mul(self.likelihoods.get(None, S.One), *factors)
