"""Immutable expressions in a light normal form: like terms are collected, like factors merged.

Every rewrite here is an identity wherever the original expression is defined. The point of
them is cancellation: with x = 1 - exp(-t), the factor 1 - x must become exp(-t) exactly.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from copy import copy
from dataclasses import dataclass
from fractions import Fraction
from typing import TYPE_CHECKING, TypeAlias

from flint import arb, arb_series, fmpq, fmpz

from verify.algebra.disc import Scaled
from verify.algebra.power_series import about_zero, logarithm
from verify.proof import CHOSEN, UNSUPPORTED, Proof

if TYPE_CHECKING:
    from verify.algebra.polydiscs import Polydisc
    from verify.algebra.shapes import InShapes
    from verify.algebra.transforms import Transform
    from verify.bounds.own import OwnBounds

_LARGEST_EXACT_BITS = 200_000  # a rational power that would be longer stays a power
_0, _1 = fmpq(0), fmpq(1)
_complements = ContextVar("complements", default=True)

Operand: TypeAlias = "Expr | int | float | Fraction | fmpz | fmpq | arb"


class Expr:
    """A real-valued expression.

    `free` holds its variables; `inexact` and `kinked` say that it holds a `Ball` or a `Select`. `proof` has the
    theorems by which its constants were found. It plays no part in equality.
    """

    __slots__ = ("_hash", "free", "inexact", "kinked", "proof", "remembered")
    free: frozenset[Variable]
    inexact: bool
    kinked: bool
    proof: Proof
    remembered: tuple[int, arb] | None  # a constant's value at the last precision used

    def _seal(self, digest: int, parts: Iterable[Expr] = (), proof: Proof = CHOSEN) -> None:
        free: frozenset[Variable] = frozenset()
        inexact = kinked = False
        for part in parts:
            if part.free:
                free = free | part.free if free else part.free
            if part.proof:
                proof |= part.proof
            inexact, kinked = inexact or part.inexact, kinked or part.kinked
        self._hash, self.free, self.inexact, self.kinked, self.remembered = digest, free, inexact, kinked, None
        self.proof = proof

    def _contents(self) -> object:
        return id(self)

    def __hash__(self) -> int:
        return self._hash

    def __eq__(self, other: object) -> bool:
        if self is other:
            return True
        return isinstance(other, type(self)) and self._hash == other._hash and self._contents() == other._contents()

    def __add__(self, other: Operand) -> Expr:
        if (other := as_expr(other)) is ZERO or self is ZERO:
            return self if other is ZERO else other
        return combine(((self, _1), (other, _1)))

    def __sub__(self, other: Operand) -> Expr:
        return combine(((self, _1), (as_expr(other), -_1)))

    def __rsub__(self, other: Operand) -> Expr:
        return as_expr(other) - self

    def __neg__(self) -> Expr:
        return combine(((self, -_1),))

    def __mul__(self, other: Operand) -> Expr:
        return multiply(((self, _1), (as_expr(other), _1)))

    def __truediv__(self, other: Operand) -> Expr:
        return multiply(((self, _1), (as_expr(other), -_1)))

    def __rtruediv__(self, other: Operand) -> Expr:
        return as_expr(other) / self

    def __pow__(self, other: Operand) -> Expr:
        exponent = as_expr(other)
        if isinstance(exponent, Number):
            return multiply(((self, exponent.value),))
        if self == ZERO:
            return select(exponent, UNDEFINED_VALUE, ONE, ZERO)
        logarithm = log(self)  # its terms are kept apart, so that `_known_exp` finds a log 0 among them
        return exp(
            combine((exponent * term, c) for term, c in terms_of(logarithm))
            if _has_log_of_zero(logarithm)
            else exponent * logarithm
        )

    def __rpow__(self, other: Operand) -> Expr:
        return as_expr(other) ** self

    def __abs__(self) -> Expr:
        return select(self, -self, ZERO, self)

    __radd__, __rmul__ = __add__, __mul__


def _digest(value: fmpq) -> int:
    return 1 if value == _1 else hash((int(value.p) * 2, int(value.q)))  # doubled, as hash(-1) == hash(-2)


class Number(Expr):
    __slots__ = ("value",)

    def __init__(self, value: fmpq) -> None:
        self.value = value
        self._seal(_digest(value))

    def _contents(self) -> object:
        return self.value

    def __repr__(self) -> str:
        return str(self.value)


class Ball(Expr):
    """One definite number, which `proof` shows to lie in `value`. It equals itself and nothing else."""

    __slots__ = ("_identity", "value")

    def __init__(self, value: arb, proof: Proof = UNSUPPORTED) -> None:
        self.value, self._identity = value, object()
        self._seal(id(self._identity), proof=proof)
        self.inexact = True

    def _contents(self) -> object:
        return self._identity

    def __repr__(self) -> str:
        return self.value.str(15, radius=False)


class Variable(Expr):
    __slots__ = ("name",)

    def __init__(self, name: str) -> None:
        self.name = name
        self._seal(hash(name))
        self.free = frozenset([self])

    def _contents(self) -> object:
        return self.name

    def __repr__(self) -> str:
        return self.name


class Extreme(Expr):
    """`inf`, `-inf` or `undefined`: the end of an interval, or a moment that does not exist. It has no arithmetic."""

    __slots__ = ("sign",)

    def __init__(self, sign: int) -> None:
        self.sign = sign
        self._seal(id(self))

    def __neg__(self) -> Expr:
        return EXTREMES[-self.sign]

    def __repr__(self) -> str:
        return ("undefined", "inf", "-inf")[self.sign]


class Sum(Expr):
    """constant + Σ coefficient × term. No term is a number or a sum."""

    __slots__ = ("constant", "terms")

    def __init__(self, constant: fmpq, terms: dict[Expr, fmpq]) -> None:
        self.constant, self.terms = constant, terms
        self._seal(hash((_digest(constant), sum([hash((t._hash, _digest(c))) for t, c in terms.items()]))), terms)

    def _contents(self) -> object:
        return self.constant, self.terms

    def __repr__(self) -> str:
        parts = [repr(t) if c == 1 else f"{c}*{t!r}" for t, c in self.terms.items()]
        return "(" + " + ".join(parts + [str(self.constant)] * (self.constant != 0)) + ")"


class Product(Expr):
    """Π base ^ power, with rational powers. At most one base is an exponential, and its power is 1."""

    __slots__ = ("factors",)

    def __init__(self, factors: dict[Expr, fmpq]) -> None:
        self.factors = factors
        self._seal(hash(sum([hash((_digest(p), b._hash)) for b, p in factors.items()])), factors)

    def _contents(self) -> object:
        return self.factors

    def __repr__(self) -> str:
        return "*".join(repr(b) if p == 1 else f"{b!r}^({p})" for b, p in self.factors.items())


# (main, (a, b), remainder): a function lies in main + c × remainder, for some c between a and b.
Asymptote: TypeAlias = "tuple[Expr, tuple[float | arb, float | arb], Expr] | None"


@dataclass(frozen=True, eq=False)
class Function:
    """All that the verifier knows of a function. It is analytic in its last argument, inside `domain`.

    Earlier arguments are parameters. Where they may vary, they must be positive. Only `ball` is required: a bound that
    is not given is found from the derivative, or from the range.
    """

    name: str
    ball: Callable[..., arb]
    derivative: Callable[..., Expr] | None = None  # None: it is not known to be analytic
    direction: int = 0  # +1 increasing, -1 decreasing, 0 neither
    domain: tuple[Expr | None, Expr | None] = (None, None)
    image: tuple[Expr | None, Expr | None] = (None, None)  # the values lie between these
    inverse: Callable[..., Expr] | None = None
    known: Callable[..., Expr | None] | None = None  # exact values at special arguments
    complement: Callable[..., Expr] | None = None  # 1 minus it, in a form that keeps its digits
    positive_at_one: bool = False  # so that the form of π shows its sign
    rough: Callable[..., arb] | None = None  # a cheaper, wider `ball`, for bounds
    near_one: Callable[..., arb] | None = None  # `ball`, given 1 minus the last argument, which keeps its digits
    proof: Proof = CHOSEN  # of its values, if they are themselves integrals or roots
    bounds: OwnBounds | None = None  # of an integral with a parameter, or an inverse, which no formula bounds
    shapes: InShapes | None = None  # of an incomplete function, whose parameters may vary too
    polydisc: Polydisc | None = None  # of one with a bound for complex values of all its arguments
    transform: Transform | None = None  # of a Laplace transform, whose real values bound it more tightly still
    closed: tuple[bool, bool] = (False, False)  # whether it is defined at each end of its domain
    direction_for: Callable[..., int] | None = None  # where `direction` turns on the parameters
    dip: tuple[arb, arb, arb] | None = None  # (a, b, c): it falls until a, stays above c, and rises from b
    disc: Callable[..., Scaled] | None = None  # of a `Disc` for each argument
    series: Callable[..., arb_series] | None = None  # of a power series for each argument
    # Of (course, ends, the arguments, a ball for each parameter). The last argument lies in the interval `ends`, and
    # seems to grow (course +1), to vanish (-1) or to settle (0).
    asymptote: Callable[..., Asymptote] | None = None
    upper_bounds: Callable[..., list[Expr]] | None = None  # of a function that is not negative, for all arguments
    spelt: Callable[..., Expr] | None = None  # the same in other functions, which may lose digits

    @property
    def parameters_may_vary(self) -> bool:
        return bool(self.shapes or self.polydisc)

    def margins(self, z: Expr) -> list[Expr]:
        """These are positive just where z is inside its domain."""
        low, high = self.domain
        return [*([z - low] if low else []), *([high - z] if high else [])]

    def __call__(self, *operands: Operand) -> Expr:
        arguments = tuple(map(as_expr, operands))
        if self.known and (value := self.known(*arguments)):
            return cite(value, arguments[-1].proof)
        return Apply(self, arguments)


class Apply(Expr):
    __slots__ = ("arguments", "function")

    def __init__(self, function: Function, arguments: tuple[Expr, ...]) -> None:
        self.function, self.arguments = function, arguments
        self._seal(hash((function.name, arguments)), arguments, function.proof)
        self.inexact |= function.bounds is not None

    def _contents(self) -> object:
        return self.function, self.arguments

    def __repr__(self) -> str:
        return f"{self.function.name}({', '.join(map(repr, self.arguments))})"


class Select(Expr):
    """One of three expressions, as `test` is negative, zero or positive. Kinks and events are both made of these."""

    __slots__ = ("branches", "test")

    def __init__(self, test: Expr, branches: tuple[Expr, Expr, Expr]) -> None:
        self.test, self.branches = test, branches
        self._seal(hash((test, branches)), (test, *branches))
        self.kinked = True

    def _contents(self) -> object:
        return self.test, self.branches

    def __repr__(self) -> str:
        return f"select({self.test!r}, {', '.join(map(repr, self.branches))})"


ZERO: Expr = Number(_0)
ONE: Expr = Number(_1)
HALF: Expr = Number(fmpq(1, 2))
UNDEFINED_VALUE: Expr = Product({ZERO: -_1})  # 1/0, as opposed to a moment that does not exist
UNDEFINED, INF, NEG_INF = EXTREMES = Extreme(0), Extreme(1), Extreme(-1)


def _number(value: fmpq) -> Expr:
    return ZERO if not value else ONE if value == _1 else Number(value)


def as_expr(value: Operand) -> Expr:
    """A float means the decimal that it prints as."""
    if isinstance(value, Expr):
        return value
    if isinstance(value, int | fmpz | fmpq):
        return _number(fmpq(value))
    if isinstance(value, arb):
        return Ball(value)
    if isinstance(value, float):
        if abs(value) == float("inf"):
            return INF if value > 0 else NEG_INF
        value = Fraction(str(value))
    return Number(fmpq(value.numerator, value.denominator))


def cite(expr: Expr, proof: Proof) -> Expr:
    """The same constant, resting on these theorems too. This is how an exact value keeps the reason for it."""
    if proof <= expr.proof or expr.free or isinstance(expr, Extreme) or expr is UNDEFINED_VALUE:
        return expr
    cited = copy(expr)
    cited.proof = expr.proof | proof
    return cited


def terms_of(expr: Expr) -> list[tuple[Expr, fmpq]]:
    """The terms of `expr` with their coefficients; a constant is the term ONE."""
    if isinstance(expr, Number):
        return [(ONE, expr.value)] if expr.value else []
    if isinstance(expr, Sum):
        return [*expr.terms.items(), (ONE, expr.constant)] if expr.constant else list(expr.terms.items())
    return [(expr, _1)]


def factors_of(expr: Expr) -> list[tuple[Expr, fmpq]]:
    """The bases of `expr` with their powers; a coefficient is a base too."""
    if isinstance(expr, Sum) and not expr.constant and len(expr.terms) == 1:
        ((term, coefficient),) = expr.terms.items()
        return [(Number(coefficient), _1), *factors_of(term)]
    return list(expr.factors.items()) if isinstance(expr, Product) else [(expr, _1)]


def argument_of(function: Function, expr: Expr) -> Expr | None:
    """z, if `expr` is function(..., z)."""
    return expr.arguments[-1] if isinstance(expr, Apply) and expr.function is function else None


def add(parts: Iterable[Expr]) -> Expr:
    return combine((part, _1) for part in parts)


def product(parts: Iterable[Expr]) -> Expr:
    return multiply((part, _1) for part in parts)


def combine(parts: Iterable[tuple[Expr, fmpq]]) -> Expr:
    """Σ weight × part."""
    constant, proof = _0, CHOSEN
    terms: dict[Expr, fmpq] = {}
    for part, weight in parts:
        if part.proof:
            proof |= part.proof
        if isinstance(part, Number):
            constant += weight * part.value
        elif isinstance(part, Sum):
            constant += weight * part.constant
            for term, coefficient in part.terms.items():
                terms[term] = terms.get(term, _0) + weight * coefficient
        else:
            terms[part] = terms.get(part, _0) + weight
    total = _sum(constant, terms)
    return cite(total, proof) if proof else total


def _sum(constant: fmpq, terms: dict[Expr, fmpq]) -> Expr:
    if not all(terms.values()):
        terms = {term: coefficient for term, coefficient in terms.items() if coefficient}
    if not terms:
        return _number(constant)
    if len(terms) == 1:
        ((term, coefficient),) = terms.items()
        if not constant and coefficient == 1:
            return term
        if constant and _complements.get() and (cancelled := _complement(constant, coefficient, term)):
            return cancelled
    return Sum(constant, terms)


@contextmanager
def no_complements() -> Iterator[None]:
    """Leave 1 - x as a sum, for a caller who wants terms to cancel and not to be evaluated."""
    token = _complements.set(False)
    try:
        yield
    finally:
        _complements.reset(token)


def _complement(constant: fmpq, coefficient: fmpq, term: Expr) -> Expr | None:
    """1 - Φ(z) = Φ(-z), exp(z) - 1 = expm1(z), 1 - a/(a + b) = b/(a + b): a small tail is never a difference."""
    if isinstance(term, Apply) and term.function.complement and constant == -coefficient:
        return term.function.complement(*term.arguments) * constant
    if (z := argument_of(exp, term)) and constant == -coefficient:
        return expm1(z) * coefficient
    if (z := argument_of(expm1, term)) and constant == coefficient:
        return exp(z) * coefficient
    if isinstance(term, Product):
        for base, power in term.factors.items():
            if power == -1 and isinstance(base, Sum) and len(terms_of(base)) == 2:
                numerator = combine(((base, constant), (term * base, coefficient)))
                if len(terms_of(numerator)) == 1:
                    return numerator / base
    return None


def multiply(parts: Iterable[tuple[Expr, fmpq]]) -> Expr:
    """Π part ^ power."""
    pending, proof = [part for part in parts if part[0] is not ONE], CHOSEN
    if not pending:
        return ONE
    if len(pending) == 1 and pending[0][1] == _1:  # most products are of these two sorts
        return pending[0][0]
    for base, _ in pending:
        if base.proof:
            proof |= base.proof
    return cite(_product(pending), proof) if proof else _product(pending)


def _product(pending: list[tuple[Expr, fmpq]]) -> Expr:
    gathered: dict[Expr, fmpq] = {}
    exponents: list[tuple[Expr, fmpq]] = []
    coefficient = _1
    for base, power in pending:
        if isinstance(base, Number):
            if power == 1:
                coefficient *= base.value
                continue
        elif isinstance(base, Apply):
            if base.function is exp:
                exponents.append((base.arguments[0], power))
                continue
        elif base is UNDEFINED_VALUE:
            return base
        elif _is_product(base):
            loose, base = _loosen(base, power)
            pending += loose
            if base is ONE:
                continue
        gathered[base] = gathered.get(base, _0) + power
    factors: dict[Expr, fmpq] = {}
    for base, power in gathered.items():
        if isinstance(base, Number) and (value := rational_power(base.value, power)) is not None:
            coefficient *= value
        elif power:
            factors[base] = power
    if ZERO in factors:
        return UNDEFINED_VALUE  # and so is zero times it
    if not coefficient:
        return ZERO
    if any(p.q == 1 and _is_product(b) for b, p in factors.items()):
        # Roots of one product have merged into a whole power of it, which now distributes.
        return multiply([(Number(coefficient), _1), *factors.items(), *((exp(e), p) for e, p in exponents)])
    if exponents and (exponent := combine(exponents)) != ZERO:
        factors[Apply(exp, (exponent,))] = _1
    if not factors:
        return _number(coefficient)
    whole = next(iter(factors)) if len(factors) == 1 and _1 in factors.values() else Product(factors)
    return whole if coefficient == 1 else combine(((whole, coefficient),))


def _is_product(expr: Expr) -> bool:
    return isinstance(expr, Product) or (isinstance(expr, Sum) and not expr.constant and len(expr.terms) == 1)


def _loosen(base: Expr, power: fmpq) -> tuple[list[tuple[Expr, fmpq]], Expr]:
    """Split a product into the factors over which `power` distributes, and the rest.

    A whole power distributes over all. A root distributes over factors that cannot be negative.
    """
    parts = factors_of(base)
    if power.q == 1:
        return [(b, p * power) for b, p in parts], ONE
    loose, rest = _nonnegative_factors(parts)
    if not loose:
        return [], base
    return [*((b, p * power) for b, p in loose), (rest, power)], ONE


def _nonnegative_factors(parts: list[tuple[Expr, fmpq]]) -> tuple[list[tuple[Expr, fmpq]], Expr]:
    """The factors whose base cannot be negative, and the product of the others."""
    loose = [(b, p) for b, p in parts if p.q != 1 or is_positive(b, analytic=True)]
    rest = [(b, p) for b, p in parts if p.q == 1 and not is_positive(b, analytic=True)]
    if len(rest) == 1 and rest[0][1].p % 2 and rest[0][1] != 1:
        return parts, ONE  # a lone odd power has the sign of the whole, which is not negative
    return loose, multiply(rest)


def rational_power(base: fmpq, power: fmpq) -> fmpq | None:
    if base == 1 or not power:
        return _1
    if not base:
        return _0 if power > 0 else None
    if power.q != 1:
        if base < 0 or power.q > base.height_bits():
            return None
        root = fmpq(base.p.root(int(power.q)), base.q.root(int(power.q)))
        if root ** int(power.q) != base:
            return None
        base = root
    if base == -1:
        return -_1 if power.p % 2 else _1
    return base ** int(power.p) if power == -1 or abs(power.p) * base.height_bits() <= _LARGEST_EXACT_BITS else None


def is_positive(expr: Expr, analytic: bool = False) -> bool:
    """True only if the form of `expr` shows that it is positive wherever it is defined, or wherever it is `analytic`.

    They differ at the edge of a domain: gammainc(a, x) and x^π, which is exp(π log x), are zero at x = 0.
    """
    if isinstance(expr, Number | Ball):
        return bool(expr.value > 0)
    if isinstance(expr, Apply):
        if expr.function.positive_at_one:
            return expr.arguments[-1] == ONE
        return expr.function.image[0] is ZERO and (analytic or not _may_vanish(expr))
    if isinstance(expr, Product):
        return all(is_positive(base, analytic) for base in expr.factors)
    if isinstance(expr, Sum):
        some = expr.constant > 0 or any(is_positive(term, analytic) for term in expr.terms)
        return some and expr.constant >= 0 and all(c > 0 and _is_nonnegative(t) for t, c in expr.terms.items())
    return False


def _may_vanish(expr: Apply) -> bool:
    function, z = expr.function, expr.arguments[-1]
    if function is exp:
        return _has_log_of_zero(z)
    return function.domain[0] is ZERO and function.direction > 0 and not is_positive(z)


def _has_log_of_zero(exponent: Expr) -> bool:
    """Whether it may: exp(a log b) stands for b^a, also where b is zero."""
    if isinstance(exponent, Sum | Product):
        return any(map(_has_log_of_zero, exponent.terms if isinstance(exponent, Sum) else exponent.factors))
    if isinstance(exponent, Select):
        return any(map(_has_log_of_zero, exponent.branches))
    return (base := argument_of(log, exponent)) is not None and not is_positive(base)


def _is_nonnegative(expr: Expr) -> bool:
    if isinstance(expr, Select):
        return all(branch in (ZERO, ONE) for branch in expr.branches)
    return all(power.q != 1 or power.p % 2 == 0 or is_positive(base, analytic=True) for base, power in factors_of(expr))


def select(test: Expr, negative: Expr, zero: Expr, positive: Expr) -> Expr:
    if isinstance(test, Number):
        return zero if not test.value else positive if test.value > 0 else negative
    if is_positive(test) or negative == zero == positive:
        return positive
    # As in `a or b`, once a is known to hold; or in expit(z) - 1.
    if isinstance(test, Sum) and (test.kinked or _is_product(test)) and is_positive(-test):
        return negative
    return Select(test, (negative, zero, positive))


def _known_exp(z: Expr) -> Expr | None:
    """exp(c log b + rest) = b^c exp(rest), for a rational c or for b = 0."""
    if z == ZERO:
        return ONE
    terms = terms_of(z)
    if of_zero := [(term, c) for term, c in terms if isinstance(term, Product) and _LOG_ZERO in term.factors]:
        return ZERO ** combine((term / _LOG_ZERO, c) for term, c in of_zero) * exp(z - combine(of_zero))
    powers = [(base, c) for term, c in terms if (base := argument_of(log, term))]
    if not powers:
        return None
    return multiply([*powers, (exp(combine((t, c) for t, c in terms if not argument_of(log, t))), _1)])


def _known_expm1(z: Expr) -> Expr | None:
    power = _known_exp(z)
    return None if power is None or argument_of(exp, power) else power - 1


def _known_log(z: Expr) -> Expr | None:
    if z == ONE:
        return ZERO
    if exponent := argument_of(exp, z):
        return exponent
    if not _is_product(z):
        return None
    loose, rest = _nonnegative_factors(factors_of(z))
    return combine([*((log(b), p) for b, p in loose), (log(rest), _1)]) if loose else None


# The functions that the normal form is written in. The others are in `sigmoids` and `functions`.
exp: Function = Function(
    "exp",
    arb.exp,
    lambda z: exp(z),
    1,
    image=(ZERO, None),
    inverse=lambda w: log(w),
    known=_known_exp,
    series=arb_series.exp,
)
log: Function = Function(
    "log", arb.log, lambda z: 1 / z, 1, domain=(ZERO, None), inverse=exp, known=_known_log, series=logarithm
)
expm1: Function = Function(
    "expm1",
    arb.expm1,
    exp,
    1,
    image=(-ONE, None),
    inverse=lambda w: log(1 + w),
    known=lambda z: _known_expm1(z),
    series=lambda z: about_zero(z.exp()) + z[0].expm1(),
    asymptote=lambda course, ends, z: (exp(z), (-1, -1), ONE) if course > 0 else None,
)
_LOG_ZERO = Apply(log, (ZERO,))
