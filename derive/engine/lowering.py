"""A model, restated in the verifier's own form. This step is trusted, so tests hold every family against SciPy."""

from collections.abc import Callable, Iterable, Mapping
from functools import reduce

from flint import arb, fmpq

import verify.algebra.expr as ex
import verify.algebra.functions as fn
from derive import limits
from derive.errors import InputError, Place
from derive.families.family import Component, Distribution, Rule
from derive.language.model import Model
from derive.terms.core import INFINITY, PI, Call, Interpreter, Named, Number, Symbol, Term, Variable, X, as_term
from verify.algebra.expr import INF, NEG_INF, ONE, UNDEFINED, ZERO, Expr, Extreme
from verify.algebra.values import ball, compare, defined, is_whole, settle, sign
from verify.analysis.segments import show
from verify.errors import IllPosed
from verify.precision import check_time
from verify.probability import distribution as stated
from verify.probability.model import Definition, Requirement, Sample
from verify.probability.normalising import normalised


def _power(base: Expr, exponent: Expr) -> Expr:
    if not (base.free or exponent.free):
        _check_magnitude(ball(exponent) * abs(ball(base)).log())
    return base**exponent


def _exp(z: Expr) -> Expr:
    if not z.free:
        _check_magnitude(ball(z))
    return ex.exp(z)


def _Phi_inv(p: Expr) -> Expr:
    if isinstance(p, ex.Number) and not 0 < p.value < 1:
        raise IllPosed(f"Phi_inv is undefined at {show(p)}: it needs a probability above 0 and below 1")
    return ex.Phi_inv(p)


def _check_magnitude(logarithm: arb, what: str = "a power") -> None:
    if abs(logarithm) > limits.MAGNITUDE:
        raise InputError(f"{what} is beyond exp(±{limits.MAGNITUDE:.0e}), which is the limit")


def _polygamma(order: Expr, z: Expr) -> Expr:
    if not (isinstance(order, ex.Number) and order.value.q == 1 and 0 <= order.value <= 100):
        raise InputError("the order of polygamma must be a whole number from 0 to 100")
    return fn.polygamma(order, z)


def _test(negative: Expr, zero: Expr, positive: Expr) -> Callable[[Expr, Expr], Expr]:
    def event(a: Expr, b: Expr) -> Expr:
        if isinstance(a, Extreme) or isinstance(b, Extreme):
            return (negative, zero, positive)[1 + compare(a, b)]
        return ex.select(a - b, negative, zero, positive)

    return event


_COMPARISONS = {"<": (1, 0, 0), "<=": (1, 1, 0), ">": (0, 0, 1), ">=": (0, 1, 1), "==": (0, 1, 0), "!=": (1, 0, 1)}
_OPERATIONS: dict[str, Callable[..., Expr]] = {
    **{name: _test(*map(ex.as_expr, outcomes)) for name, outcomes in _COMPARISONS.items()},
    "+": lambda *parts: ex.add(parts),
    "*": lambda *parts: ex.product(parts),
    "/": lambda a, b: a / b,
    "^": _power,
    "neg": lambda a: -a,
    "and": lambda *events: ex.product(events),
    "or": lambda *events: fn.less(ZERO, ex.add(events)),
    "not": lambda event: fn.equal(event, ZERO),
    "if": lambda event, then, otherwise: ex.select(event, otherwise, otherwise, then),
    "abs": abs,
    "min": lambda *parts: reduce(fn.minimum, parts),
    "max": lambda *parts: reduce(fn.maximum, parts),
    "exp": _exp,
    "polygamma": _polygamma,
    "Phi_inv": _Phi_inv,
    **{f.name: f for f in (ex.log, ex.Phi, ex.atan, fn.sin, fn.cos, fn.asin, fn.lambertw, fn.lambertw_lower)},
    **{f.name: f for f in (fn.betainc, fn.gammainc, fn.gammainc_upper)},
    **{f.__name__: f for f in (fn.sqrt, fn.phi, fn.expit, fn.logit, fn.tan, fn.gamma, fn.digamma, fn.beta)},
    "betainc_upper": fn.betainc_upper,
}
_PARTIAL = frozenset(
    ["/", "^", "log", "sqrt", "logit", "Phi_inv"]
)  # the normal form could hide that these are undefined


def _with_infinity(name: str, parts: list[Expr]) -> Expr:
    if UNDEFINED in parts:
        return UNDEFINED
    if name in _COMPARISONS or name == "neg":
        return _OPERATIONS[name](*parts)
    signs = [part.sign if isinstance(part, Extreme) else None if part.free else sign(part) for part in parts]
    infinite = {part for part in parts if isinstance(part, Extreme)}
    if name in ("min", "max"):
        winner, loser = (INF, NEG_INF) if name == "max" else (NEG_INF, INF)
        rest = [part for part in parts if part is not loser]
        return winner if winner in infinite else _OPERATIONS[name](*rest) if rest else loser
    if None not in signs:
        if name == "+":
            return infinite.pop() if len(infinite) == 1 else UNDEFINED
        if name == "/" and isinstance(parts[1], Extreme):
            return UNDEFINED if isinstance(parts[0], Extreme) else ZERO
        if name in ("*", "/"):
            return ex.EXTREMES[reduce(lambda a, b: a * (b or 0), signs, 1)]
        if name == "abs" or (parts[0] is INF and (name in ("sqrt", "log", "exp") or (name == "^" and signs[1] == 1))):
            return INF
        if name in ("exp", "Phi", "expit"):
            return ONE if parts[0] is INF else ZERO
    raise InputError(f"`{name}` cannot take an infinite value here")


class Lowering(Interpreter[Expr]):
    operations = _OPERATIONS

    def __init__(self, known: Mapping[Term, Expr], outer: "Lowering | None" = None) -> None:
        super().__init__({PI: fn.pi, INFINITY: INF, **known})
        self.outer = outer

    def compute(self, term: Term) -> Expr:
        if isinstance(term, Number):
            return ex.Number(term.value)
        if not isinstance(term, Call):
            return self.leaf(term)
        check_time()
        parts = [self(part) for part in term.parts]
        if Extreme in map(type, parts):
            return _with_infinity(term.name, parts)
        if term.name == "gamma" and X not in self.known and not parts[0].free:  # in a density, other factors cancel it
            _check_magnitude(ball(parts[0]).max(0), "a value of gamma")
        value: Expr = self.operations[term.name](*parts)
        if isinstance(value, ex.Number):
            if value.value.height_bits() > limits.EXACT_BITS:
                raise InputError(f"an exact number has grown past {limits.EXACT_BITS} bits, which is the limit")
            return value
        if not value.free and term.name in _PARTIAL:
            return defined(value)
        return settle(value) if value.kinked and not value.free else value

    def leaf(self, term: Term) -> Expr:
        if self.outer:
            return self.outer(term)
        if isinstance(term, Named):
            return self(term.meaning)
        assert isinstance(term, Symbol | Variable), term
        if isinstance(term, Symbol):
            raise InputError(f"{term.name} has no value")
        mend = f"For a prediction, declare a new variable with the same distribution as {term.name}."
        raise InputError(f"{term.name} stands for several observations, and so for no one value", mend=mend)

    def distribution(self, law: Distribution, x: ex.Variable) -> stated.Distribution:
        atoms, pieces = [], []
        for part in law.components:
            if (weight := self(part.weight)) == ZERO:
                continue
            if part.is_atom:
                atoms.append(stated.Atom(self.finite(part.arguments[0]), weight))
            else:
                piece = self._piece(part, x)
                if not piece.mass and len(law.components) > 1:
                    raise IllPosed("a density in a mixture must have a finite integral")
                pieces.append(piece.weighted(weight))
        return stated.Distribution(x, tuple(atoms), tuple(pieces))

    def finite(self, term: Term) -> Expr:
        if isinstance(value := self(term), Extreme):
            raise InputError("a finite number is needed here")
        return value if value.free else defined(value)

    def _piece(self, part: Component, x: ex.Variable) -> stated.Piece:
        if part.family is None:
            kernel, lower, upper = part.arguments
            return normalised(Lowering({X: x}, self).finite(kernel), x, self(lower), self(upper))
        form = part.family.form
        inner = Lowering({X: x, **dict(zip(part.family.parameters, map(self.finite, part.arguments), strict=True))})

        def standard() -> tuple[Expr, stated.Piece] | None:
            if not form.standard:
                return None
            (piece,) = inner.distribution(form.standard[1](), x).pieces
            return (inner(form.standard[0]), piece) if piece.density.free <= {x} else None

        moment, tails = form.moment, form.tails
        return stated.Piece(
            inner(form.density),
            inner(as_term(form.lower)),
            inner(as_term(form.upper)),
            form.lattice,
            ONE,
            formulas=stated.Formulas(
                (lambda: (inner(tails[0]), inner(tails[1]))) if tails else None,
                (lambda k: inner(moment(k))) if moment and form.moments_below is None else None,
                standard,
            ),
        )

    def requirement(self, rule: Rule, place: Place | None) -> Requirement | None:
        """A rule on constants is enforced at once. One on variables is left to the verifier."""
        subject = self.finite(rule.subject)
        if subject.free:
            names = " and ".join(sorted(map(repr, subject.free)))
            mend = f"Give {names} a prior with the right support, truncate it with `observe`, or transform it."
            failure = InputError(f"{rule.message}, but is not for some values of {names}", place, mend)
            return Requirement(self(rule.holds), failure, rule.whole)
        if not (is_whole(subject) if rule.whole else sign(self(rule.holds))):
            raise InputError(f"{rule.message}, but it is {_shown(subject)}", place)
        return None


def _shown(value: Expr) -> str:
    rough = show(value)
    return f"1 {'+' if ball(value) > 1 else '-'} {show(abs(value - 1))}" if rough == "1" and value != ONE else rough


def leaves(model: Model, values: Mapping[str, fmpq | Expr]) -> dict[Term, Expr]:
    """The meaning of the free names, and of the variables that were not observed."""
    known: dict[Term, Expr] = {
        v: ex.Variable(d.variable.name) for v, d in model.declarations.items() if v not in model.data
    }
    symbols = (symbol for symbol in model.names.values() if isinstance(symbol, Symbol) and symbol.name in values)
    return known | {symbol: ex.as_expr(values[symbol.name]) for symbol in symbols}


def _refuse_a_point(event: Term, lower: Lowering, laws: Iterable[stated.Distribution]) -> None:
    """An equation between smooth functions of continuous variables has probability zero, though it can happen."""
    if not (isinstance(event, Call) and event.name == "==" and (free := lower(event).free)):
        return
    continuous = {law.x for law in laws if not law.atoms and not any(piece.lattice for piece in law.pieces)}
    if free <= continuous and not any(lower(side).kinked for side in event.parts):
        name = min(map(repr, free))
        mend = f"Observe the variable, as in observe {name} = ..., or a range, as in observe 1.95 < ... < 2.05."
        raise InputError("one value of a transform of a continuous variable cannot be observed", mend=mend)


def definition(model: Model, lower: Lowering, observed: int | None = None) -> Definition:
    """`observed` keeps only so many of the observations."""
    laws: dict[Term, stated.Distribution] = {}
    requirements, samples, events = [], [], []
    place = None
    try:
        lower.known |= {v: lower.finite(values[0]) for v, values in model.data.items() if len(values) == 1}
        for variable, law, place in model.declarations.values():
            requirements += [found for rule in law.all_rules if (found := lower.requirement(rule, place))]
            laws[variable] = lower.distribution(law, ex.Variable(variable.name))
        for subject, values, place in model.observations[:observed]:  # noqa: B007
            if values is None:
                events.append(lower(subject))
                _refuse_a_point(subject, lower, laws.values())
            else:
                samples.append(Sample(laws[subject], [lower.finite(value) for value in values]))
    except IllPosed as error:
        raise InputError(str(error), place) from None
    except InputError as error:
        raise InputError(error.cause, error.place or place, error.mend) from None
    return Definition([law for v, law in laws.items() if v not in model.data], samples, events, requirements)
