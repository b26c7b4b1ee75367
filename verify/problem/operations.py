"""The operations of the model language, each with its domain.

This is the one way into the verifier's expressions. Here, and nowhere later, it is settled where an expression is
defined and which signs a base can have. A constant is judged at once; anything else gets a `Gap`.
"""

from collections.abc import Callable, Iterator, Sequence

from flint import fmpq

from verify.algebra import functions as fn
from verify.algebra.expr import (
    HALF,
    ONE,
    ZERO,
    Expr,
    Extreme,
    Function,
    Number,
    add,
    as_expr,
    exp,
    expm1,
    factors_of,
    log,
    multiply,
    product,
    select,
)
from verify.algebra.hypergeometric import (
    hyp0f1,
)
from verify.algebra.ranges import weighted_range
from verify.algebra.sigmoids import Phi, Phi_inv, atan
from verify.algebra.steps import log1p
from verify.algebra.summed_tails import SUMMED
from verify.algebra.values import compare, decided, floor, is_whole, sign
from verify.analysis.segments import show
from verify.bounds.floors import compared
from verify.errors import IllPosed
from verify.probability.definition import Gap, Partial
from verify.probability.support import Support
from verify.problem import special
from verify.problem.infinities import with_infinity

_OUTCOMES = {"<": (1, 0, 0), "<=": (1, 1, 0), ">": (0, 0, 1), ">=": (0, 1, 1), "==": (0, 1, 0), "!=": (1, 0, 1)}
_EVENTS = frozenset([*_OUTCOMES, "and", "or", "not"])
_HIGHEST_ORDER = 100  # of polygamma


def _comparison(negative: Expr, zero: Expr, positive: Expr) -> Callable[[Expr, Expr], Expr]:
    def event(a: Expr, b: Expr) -> Expr:
        if isinstance(a, Extreme) or isinstance(b, Extreme):
            return (negative, zero, positive)[1 + compare(a, b)]
        return compared(a - b, negative, zero, positive)

    return event


_RECORDS = [
    *(exp, log, expm1, Phi, Phi_inv, atan, log1p, fn.sin, fn.cos, fn.asin, fn.erf, fn.lambertw, fn.lambertw_lower),
    *(fn.polygamma, fn.betainc, fn.gammainc, fn.gammainc_upper),
]
_COMPOSED = fn.sqrt, fn.phi, fn.expit, fn.logit, fn.tan, fn.gamma, fn.digamma, fn.beta, fn.betainc_upper


def _by_halves(pick: Callable[[Expr, Expr], Expr], parts: Sequence[Expr]) -> Expr:
    """A choice holds each operand more than once, so a chain of them would double in size with every link."""
    middle = (len(parts) + 1) // 2
    return pick(_by_halves(pick, parts[:middle]), _by_halves(pick, parts[middle:])) if parts[1:] else parts[0]


# Each is right where its arguments are positive, or else wherever it is defined.
_FORMULAS: dict[str, Callable[..., Expr]] = {
    **{name: _comparison(*map(as_expr, outcomes)) for name, outcomes in _OUTCOMES.items()},
    "+": lambda *parts: add(parts),
    "*": lambda *parts: product(parts),
    "/": lambda a, b: a / b,
    "^": lambda base, exponent: base**exponent,
    "neg": lambda a: -a,
    "and": lambda *events: product(events),
    "or": lambda *events: fn.less(ZERO, add(events)),
    "not": lambda event: fn.equal(event, ZERO),
    "if": lambda event, then, otherwise: select(event, otherwise, otherwise, then),
    "abs": abs,
    "min": lambda *parts: _by_halves(fn.minimum, parts),
    "max": lambda *parts: _by_halves(fn.maximum, parts),
    **{f.name: f for f in (*_RECORDS, *SUMMED, hyp0f1)},
    **{f.__name__: f for f in (*_COMPOSED, fn.erfc, fn.sinh, fn.cosh, fn.tanh, weighted_range)},
    **special.FORMULAS,
}

# A domain is a list of expressions, each with the signs that it must not have.
_Signs = tuple[int, ...]
_Domain = Callable[..., list[tuple[Expr, _Signs]]]
_NOT_POSITIVE, _NEGATIVE, _NIL = (-1, 0), (-1,), (0,)


def _domain_of(function: Function) -> _Domain:
    def tests(*arguments: Expr) -> list[tuple[Expr, _Signs]]:
        *parameters, z = arguments
        shapes = [(each, _NOT_POSITIVE) for each in parameters if function.parameters_may_vary]
        ends = zip(function.domain, (1, -1), function.closed, strict=True)
        return [
            *shapes,
            *(((z - end) * way, _NEGATIVE if closed else _NOT_POSITIVE) for end, way, closed in ends if end),
        ]

    return tests


_DOMAINS: dict[str, _Domain] = {
    **{f.name: _domain_of(f) for f in _RECORDS if any(f.domain)},
    "/": lambda a, b: [(b, _NIL)],
    "tan": lambda z: [(fn.cos(z), _NIL)],
    "logit": _domain_of(Phi_inv),
    "betainc_upper": _domain_of(fn.betainc),
    "besselk": lambda n, x: [(x, _NOT_POSITIVE)],
    "Hh": lambda n, x: [(n + 1, _NOT_POSITIVE)],
}
_MENDS = dict.fromkeys(("logit", "Phi_inv"), "It needs a probability above 0 and below 1.")
_WORDS = {"/": "a division", "^": "a power"}


def apply(name: str, parts: Sequence[Partial], support: Support | None) -> Partial:
    """Raises `IllPosed` if it is undefined at constants.

    Without a `support`, the operands are known to be inside the domain, and bases not to be negative. That is so of a
    family's own formulas, whose parameters have been held to its requirements.
    """
    operands = [part.expr for part in parts]
    own: list[Gap] = []
    if Extreme in map(type, operands):
        value = with_infinity(name, operands, _FORMULAS[name], compares=name in _OUTCOMES)
    elif support is None or not (name in _DOMAINS or name in _SIGNED):
        value = _FORMULAS[name](*operands)
    else:
        operation = Operation(name, support)
        value, own = operation.value(operands), operation.gaps
    if value.kinked and not value.free:
        value = decided(value)
    inherited = _needed_gaps(name, parts) if any(part.gaps for part in parts) else ()
    return Partial(value, tuple(dict.fromkeys([*inherited, *own])), name in _EVENTS)


def _needed_gaps(name: str, parts: Sequence[Partial]) -> Iterator[Gap]:
    """An event guards what it is joined to: (x > 0)*log(x) and `x > 0 and log(x) < 1` are defined everywhere.

    A guard may have gaps of its own, as log(x) > 0 has beside log(log(x)). It then guards only outside them.
    """
    deciding = {"*": ZERO, "and": ZERO, "or": ONE}.get(name)
    for index, part in enumerate(parts):
        if not part.gaps:
            continue
        needed = ONE
        if name == "if" and index:
            needed = parts[0].expr if index == 1 else fn.equal(parts[0].expr, ZERO)
        for guard in parts if deciding else ():
            if guard.is_event and guard is not part:
                leaves_open = guard.expr if deciding is ZERO else fn.equal(guard.expr, ZERO)
                needed *= select(add(gap.where for gap in guard.gaps), leaves_open, leaves_open, ONE)
        yield from (Gap(where, gap.operation) for gap in part.gaps if (where := gap.where * needed) != ZERO)


class Operation:
    """One operation that has a domain, or whose formula turns on a sign."""

    def __init__(self, name: str, support: Support) -> None:
        self.name, self.words, self.support = name, _WORDS.get(name, name), support
        self.gaps: list[Gap] = []
        self.operands: list[Expr] = []

    def value(self, operands: list[Expr]) -> Expr:
        self.operands = operands
        if self.name == "polygamma" and not _is_order(operands[0]):
            raise IllPosed(f"the order of polygamma must be a whole number from 0 to {_HIGHEST_ORDER}")
        if self.name in _SIGNED:
            return _SIGNED[self.name](self, *operands)
        return self.within(_DOMAINS[self.name](*operands), lambda: _FORMULAS[self.name](*operands))

    def within(self, domain: list[tuple[Expr, _Signs]], formula: Callable[[], Expr]) -> Expr:
        """The formula, with the gaps of its domain noted.

        Between whole numbers a root may be undefined and no harm done, so there it is cut off, and made zero.
        So it is at an atom, where a guard or an observed event would multiply an undefined value by zero.
        """
        broken = [(test, signs) for test, barred in domain if (signs := self.support.signs(test) & set(barred))]
        for test, signs in broken:
            self.exclude(select(test, *(ONE if side in signs else ZERO for side in (-1, 0, 1))))
        value = formula()
        for test, signs in broken:
            if -1 in signs and self.support.has_lattice(test):
                value = select(test, ZERO, ZERO if 0 in signs else value, value)
            elif self.support.has_atoms(test):
                value = select(test, *(ZERO if side in signs else value for side in (-1, 0, 1)))
        return value

    def exclude(self, where: Expr) -> None:
        if where.free:
            self.gaps.append(Gap(where, self.words))
        elif sign(where):
            values = " and ".join(show(operand) for operand in self.operands if not operand.free)
            if self.name == "/":
                raise IllPosed("a division by zero is undefined")
            raise IllPosed(f"{self.words} is undefined at {values}", _MENDS.get(self.name))

    def power(self, base: Expr, exponent: Expr) -> Expr:
        """0^a is 0 for a > 0, and 0^0 is 1. A negative base may have a whole exponent."""
        if isinstance(exponent, Number):
            barred = _NEGATIVE * (exponent.value.q != 1) + _NIL * (exponent.value < 0)
            return self.within([(base, barred)] if barred else [], lambda: self._root(base, exponent.value))
        if (signs := self.support.signs(base)) == {1}:
            return base**exponent
        if not exponent.free and is_whole(exponent):
            return self.power(base, as_expr(floor(exponent)))
        positive = base**exponent if 1 in signs else ZERO
        negative = zero = ZERO
        if 0 in signs:
            zero = fn.equal(exponent, ZERO)
            if -1 in self.support.signs(exponent):
                self.exclude(fn.equal(base, ZERO) * fn.less(exponent, ZERO))
        if -1 in signs:
            whole = self.whole(exponent)
            self.exclude(fn.less(base, ZERO) * fn.equal(whole, ZERO))
            negative = ZERO if whole == ZERO else fn.cos(fn.pi * exponent) * (-base) ** exponent
        return select(base, negative, zero, positive)

    def _root(self, base: Expr, power: fmpq) -> Expr:
        """√(x²) has a kink where x changes sign, and is written |x| so that it shows."""
        factors = factors_of(base) if power.q != 1 else []
        even = [(b, p) for b, p in factors if p.q == 1 and p.p % 2 == 0 and self.support.signs(b) >= {-1, 1}]
        if not even:
            return multiply([(base, power)])
        return multiply([(base / multiply(even), power), *((abs(b), p * power) for b, p in even)])

    def by_sign(self, test: Expr, *branches: Callable[[], Expr]) -> Expr:
        """For a negative, a zero and a positive test. A branch that cannot be taken is not built."""
        signs = self.support.signs(test) or {0}  # on an empty support, any branch will do
        built = {side: branches[side + 1]() for side in signs}
        return select(test, *(built.get(side, built[max(signs)]) for side in (-1, 0, 1)))

    def whole(self, expr: Expr) -> Expr:
        """The event that it is a whole number."""
        if not expr.free or self.support.is_whole(expr):
            return ONE if self.support.is_whole(expr) else ZERO
        return ZERO if self.support.is_diffuse(expr) else fn.equal(fn.sin(fn.pi * expr), ZERO)


_SIGNED: dict[str, Callable[..., Expr]] = {
    "^": Operation.power,
    "sqrt": lambda at, z: at.power(z, HALF),
    **special.BY_SIGNS,
}


def _is_order(order: Expr) -> bool:
    return isinstance(order, Number) and order.value.q == 1 and 0 <= order.value <= _HIGHEST_ORDER
