"""A model, restated in the verifier's own form. This step is trusted, so tests hold every family against SciPy."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from functools import partial

from flint import arb, fmpq

import verify
from derive import limits
from derive.errors import InputError, Place
from derive.families.family import Component, Distribution, Family, Rule
from derive.language.model import Model
from derive.terms.arithmetic import is_call
from derive.terms.core import INFINITY, PI, Call, Interpreter, Named, Number, Share, Symbol, Term, Variable, X, as_term
from verify import Expr, Partial, Requirement, as_expr, ball

_CONSTANTS: dict[Term, Partial] = {PI: verify.pi.partial, INFINITY: Partial(as_expr(float("inf")))}


class Formula(Interpreter[Partial]):
    """Terms as the verifier's expressions. Without a `support` they are a family's own, and need no guarding."""

    support: verify.Support | None = None

    def __init__(self, known: Mapping[Term, Partial]) -> None:
        super().__init__({**_CONSTANTS, **known})

    def compute(self, term: Term) -> Partial:
        if isinstance(term, Number):
            return Partial(as_expr(term.value))
        if not isinstance(term, Call):
            return self.leaf(term)
        verify.check_time()
        if term.name == "if" and not (event := self(term.parts[0])).variables:  # the other branch may be undefined
            return self(term.parts[1 if verify.sign(event.expr) else 2])
        try:
            parts = [self(part) for part in term.parts]
        except verify.IllPosed:  # at constants, which an event may guard as it would a variable
            if guard := next(self._deciding_guards(term), None):
                return guard._replace(is_event=term.is_event)
            raise
        if isinstance(term, Share) and self.support and 0 in self.support.signs(parts[1].expr):
            return self(Call("if", term.parts[1] == 0, 0, Call("/", *term.parts)))
        if term.name in ("^", "exp", "gamma") and not any(part.expr.free for part in parts):
            self._check_magnitude(term.name, *(ball(part.expr) for part in parts))
        value = verify.apply(term.name, parts, self.support)
        if isinstance(value.expr, verify.Number) and value.expr.value.height_bits() > limits.EXACT_BITS:
            raise InputError(f"an exact number has grown past {limits.EXACT_BITS} bits, which is the limit")
        return value

    def _deciding_guards(self, term: Call) -> Iterator[Partial]:
        """The constant events that settle a product, an `and` or an `or`, whatever its other parts are."""
        for part in term.parts if term.name in ("*", "and", "or") else ():
            with suppress(verify.IllPosed):
                if part.is_event and not (event := self(part)).variables:
                    if bool(verify.sign(event.expr)) == (term.name == "or"):
                        yield event

    def _check_magnitude(self, name: str, first: arb, exponent: arb | None = None) -> None:
        if name == "gamma" and X in self.known:  # in a density, other factors cancel it
            return
        logarithm = exponent * abs(first).log() if exponent is not None else first.max(0) if name == "gamma" else first
        if logarithm.is_finite() and abs(logarithm) > limits.MAGNITUDE:
            what = "a value of gamma" if name == "gamma" else "a power"
            raise InputError(f"{what} is beyond exp(±{limits.MAGNITUDE:.0e}), which is the limit")

    def leaf(self, term: Term) -> Partial:
        if isinstance(term, Named):
            return self(term.meaning)
        assert isinstance(term, Symbol | Variable), term
        if isinstance(term, Symbol):
            raise InputError(f"{term.name} has no value")
        mend = f"For a prediction, declare a new variable with the same distribution as {term.name}."
        raise InputError(f"{term.name} stands for several observations, and so for no one value", mend=mend)

    def finite(self, term: Term) -> Partial:
        if isinstance((value := self(term)).expr, verify.Extreme):
            raise InputError("a finite number is needed here")
        return value


class Lowering(Formula):
    """The terms of one model, whose free names have `values`. Its `support` grows as variables are declared."""

    support: verify.Support

    def __init__(self, model: Model | None = None, values: Mapping[str, fmpq | float | Expr] | None = None) -> None:
        super().__init__({})
        self.support, self.model, self.values = verify.Support(), model or Model(), values or {}

    def leaf(self, term: Term) -> Partial:
        if isinstance(term, Symbol) and term.name in self.values:
            return Partial(as_expr(self.values[term.name]))
        if isinstance(term, Variable) and len(observed := self.model.data.get(term, ())) < 2:
            return self.finite(observed[0]) if observed else Partial(verify.Variable(term.name))
        return super().leaf(term)

    def distribution(self, law: Distribution, x: verify.Variable) -> verify.Distribution:
        atoms, pieces, totals = [], [], list[Expr]()
        for part in law.components:
            if (weight := self(part.weight).expr) == as_expr(0):
                continue
            if part.is_atom:
                atoms.append(verify.Atom(self.finite(part.arguments[0]).expr, weight))
                continue
            if part.parent:
                whole = self.truncated(part, part.parent, x)
                atoms += [verify.Atom(value, mass * weight) for value, mass in whole.atoms]
                found, totals = whole.pieces, [*totals, *whole.totals]
            elif part.family:
                found = (_member(part.family, [self.finite(argument).expr for argument in part.arguments], x),)
            else:
                found = (self.masses(part, x) if part.on_lattice else self.density(part, x),)
            if not all(piece.mass for piece in found) and len(law.components) > 1:
                raise verify.IllPosed("a density in a mixture must have a finite integral")
            pieces += [piece.weighted(weight) for piece in found]
        return verify.Distribution(x, tuple(atoms), tuple(pieces), tuple(totals))

    def density(self, part: Component, x: verify.Variable) -> verify.Piece:
        return verify.user_density(*self.kernel(part, x))

    def masses(self, part: Component, x: verify.Variable) -> verify.Piece:
        return verify.user_masses(*self.kernel(part, x))

    def truncated(self, part: Component, parent: Distribution, x: verify.Variable) -> verify.Distribution:
        lower, upper = (self(end).expr for end in part.arguments[1:])
        return verify.truncated(self.distribution(parent, x), lower, upper, self.support)

    def kernel(self, part: Component, x: verify.Variable) -> tuple[Partial, verify.Variable, Expr, Expr]:
        """The expression of a `Density` or a `Mass`, its variable and its ends."""
        lower, upper = (self(end).expr for end in part.arguments[1:])
        if part.on_lattice:
            lower, upper = verify.whole_ends(lower, upper, self.support)
        inner = _Kernel({X: Partial(x)})
        inner.outer, inner.support = self, self.support
        self.support.declare(verify.Distribution(x, (), (verify.Piece(as_expr(1), lower, upper, part.on_lattice),)))
        return inner.finite(part.arguments[0]), x, lower, upper

    def requirements(self, law: Distribution, place: Place | None) -> Iterator[Requirement]:
        """What the verifier must show of the parameters: that they are defined, and in the family's range."""
        for rule in law.all_rules:
            yield from self.defined(rule.subject, place)
            if found := self._requirement(rule, place):
                yield found
        for part in law.components:
            if part.parent:
                yield from self.requirements(part.parent, place)
            for term in (part.weight, *(part.arguments if part.family or part.is_atom else part.arguments[1:])):
                yield from self.defined(term, place)

    def defined(self, term: Term, place: Place | None) -> Iterator[Requirement]:
        return (Requirement(gap.avoided, InputError(gap.message, place)) for gap in self(term).gaps)

    def _requirement(self, rule: Rule, place: Place | None) -> Requirement | None:
        """A rule on constants is enforced at once."""
        subject, holds = self.finite(rule.subject).expr, self(rule.holds).expr
        if subject.free or holds.free:
            names = " and ".join(sorted(map(repr, subject.free)))
            mend = f"Give {names} a prior with the right support, truncate it with `observe`, or transform it."
            failure = InputError(f"{rule.message}, but is not for some values of {names}", place, mend)
            return Requirement(holds, failure, rule.whole)
        if not (self.support.is_whole(subject) if rule.whole else verify.sign(holds)):
            raise InputError(f"{rule.message}, but it is {_shown(subject)}", place)
        return None


class _Kernel(Formula):
    """The expression of a `Density`, in which X has a meaning of its own."""

    outer: Lowering

    def leaf(self, term: Term) -> Partial:
        return self.outer(term)


def _member(family: Family, arguments: list[Expr], x: verify.Variable) -> verify.Piece:
    form = family.form
    formula = Formula({X: Partial(x), **dict(zip(family.parameters, map(Partial, arguments), strict=True))})

    def inner(term: Term) -> Expr:
        return formula(term).expr

    def standard() -> tuple[Expr, verify.Piece] | None:
        if not form.standard:
            return None
        ((_, base, parameters, *_),) = form.standard[1]().components
        assert base
        piece = _member(base, list(map(inner, parameters)), x)
        return (inner(form.standard[0]), piece) if piece.density.free <= {x} else None

    def is_open(end: Term) -> bool:
        return is_call(end, "if") and bool(inner(end.parts[0]).free)

    limit = form.moments_below

    def low_moment(k: int) -> tuple[Expr, Expr]:
        assert form.moment and limit is not None
        margin = inner(limit - k)
        return (inner(form.moment(k)) if margin.free or verify.sign(margin) > 0 else margin), margin

    def pair(terms: tuple[Term, Term] | None) -> Callable[[], tuple[Expr, Expr]] | None:
        return (lambda: (inner(terms[0]), inner(terms[1]))) if terms else None

    density, tails, moment, ends = form.density, form.tails, form.moment, [as_term(form.lower), as_term(form.upper)]
    if form.inside is not None and any(is_open(end) for end in ends):
        ends = [end.parts[2] if is_open(end) else end for end in ends]
        density = Call("if", form.inside, density, 0)
        if tails:  # outside, X is past the upper end just if that end is finite
            past = as_term(form.upper).parts[0]
            tails = Call("if", form.inside, tails[0], past), Call("if", form.inside, tails[1], ~past)
    return verify.Piece(
        inner(density),
        inner(ends[0]),
        inner(ends[1]),
        form.lattice,
        as_expr(1),
        formulas=verify.Formulas(
            pair(tails),
            (lambda k: inner(moment(k))) if moment and form.moments_below is None else None,
            standard,
            None if form.ceiling is None else partial(inner, form.ceiling),
            pair(form.summed),
            low_moment if moment and limit is not None and not is_call(limit, "if") else None,
        ),
    )


def _shown(value: Expr) -> str:
    if (rough := verify.show(value)) != "1" or value == as_expr(1):
        return rough
    return f"1 {'+' if ball(value) > 1 else '-'} {verify.show(abs(value - 1))}"
