"""What an expression does for all t beyond a start: its bounds, its sign, and whether its integral converges."""

from collections.abc import Mapping
from contextlib import suppress
from typing import Any

from flint import arb, fmpq

from verify.algebra.expr import (
    Apply,
    Expr,
    Function,
    Number,
    Product,
    Sum,
    Variable,
    add,
    argument_of,
    exp,
    factors_of,
    is_positive,
    log,
    multiply,
    terms_of,
)
from verify.algebra.memory import table
from verify.algebra.rewrite import children, derivative, walk
from verify.algebra.transforms import Transform, smooth_size
from verify.algebra.values import ball
from verify.bounds import germs
from verify.bounds.germs import Beyond, Germ, Monomial, NoGerm, as_interval, constant, plus, scale
from verify.bounds.intervals import EVERYTHING, Interval, apply_to_interval, around, span, transform_span
from verify.bounds.own import has_own_bounds
from verify.errors import Divergent

_Z = Variable("z")
Given = Mapping[Variable, Interval]


class Tail:
    """An expression in t, on t ≥ start ≥ 3. What is said of it holds for all values of the `given` other variables."""

    def __init__(self, expr: Expr, start: arb, given: Given | None = None) -> None:
        self._beyond, self._start, self._expr, self._given = Beyond(start), start, expr, given or {}
        self._done: dict[Expr, Germ] = _kept(Tail, start, self._given)
        try:
            self._germ = self.germ(expr)
        except NoGerm:
            self._germ = constant(EVERYTHING)

    def span(self, times_power: int = 0) -> Interval:
        """Every value of the expression times t^times_power."""
        return self._beyond.span(self._beyond.times(self._germ, ((Monomial(fmpq(times_power)), fmpq(1)),)))

    def sign(self) -> int:
        return self._beyond.sign(self._germ)

    def trend(self) -> int:
        """+1 if |f| tends to infinity, -1 if f tends to zero, and 0 if neither is shown."""
        if not self._germ:
            return -1
        for direction in (1, -1):  # compare with (log t)^(±1/4), which is slower than anything that we meet
            compared = self._beyond.times(self._germ, ((Monomial(fmpq(0), fmpq(-direction, 4)), fmpq(1)),))
            ends = self._beyond.span(compared)
            if ends.sign if direction > 0 else ends.magnitude.is_finite():
                return direction
        return 0

    def integral_bound(self) -> arb:
        """A bound on the integral of |f|, and on its sum over whole t: if |f| ≤ c/t², both are below c/(start - 1).

        Raises `Divergent` if instead f keeps one sign and |f| ≥ c/t.
        """
        bound = self.span(times_power=2).magnitude
        if not bound.is_finite():
            bound = min(_coarse_height(self._expr, self._start, self._given, keep) for keep in (False, True))
        if not bound.is_finite() and (side := self._at_least().span(times_power=1).sign):
            raise Divergent(side)
        if not bound.is_finite() and (self._given or any(_transform_of(part) for part in walk(self._expr))):
            with suppress(NoGerm):
                bound = self._by_logarithm()
        return (bound / (self._start - 1)).upper()

    def _by_logarithm(self) -> arb:
        """A bound on t² |f|, or `Divergent`. Factors with inexact exponents blur a product's germ, but not a sum's."""
        beyond, side, total = self._beyond, 1, constant(fmpq(0))
        for base, power in factors_of(self._expr):
            if z := argument_of(exp, base):
                total = plus(total, scale(self.germ(z), power))
                continue
            if base.free and (transform := _transform_of(base)):
                total = plus(total, scale(self._log_of(transform, *children(base)), power))
                continue
            if not (sign := beyond.sign(self.germ(base))) or (sign < 0 and power.q != 1):
                raise NoGerm
            side *= sign if power.p % 2 else 1
            total = plus(total, scale(beyond.log(scale(self.germ(base), fmpq(sign))), power))
        once, twice = (beyond.span(plus(total, ((germs.LOG_T, fmpq(k)),))) for k in (1, 2))
        if once.low.is_finite():
            raise Divergent(side)
        return twice.high.exp().upper() if twice.high.is_finite() else twice.high

    def _at_least(self) -> "Tail":
        smaller = self._smaller(self._expr)
        return self if smaller == self._expr else Tail(smaller, self._start, self._given)

    def _least(self, expr: Expr) -> Expr | None:
        """A lower bound that is not negative, for an integral, or a sum of positive terms among which is one."""
        if len(expr.free) != 1 or self._is_fixed(expr):
            return None
        if isinstance(expr, Apply):
            return bounds.least(expr.arguments[0], self._start) if (bounds := expr.function.bounds) else None
        if not (isinstance(expr, Sum) and has_own_bounds(expr)):
            return None
        terms = [term * c for term, c in terms_of(expr)]
        if not all(is_positive(term) for term in terms):
            return None
        return add(self._smaller(term) for term in terms)

    def _smaller(self, expr: Expr) -> Expr:
        """A product with the same sign, and each factor that is a positive integral at its least."""
        return multiply(((power > 0 and self._least(base)) or base, power) for base, power in factors_of(expr))

    def _is_fixed(self, expr: Expr) -> bool:
        return expr.free <= self._given.keys()

    def germ(self, expr: Expr) -> Germ:
        if expr not in self._done:
            self._done[expr] = self._compute(expr)
        return self._done[expr]

    def _compute(self, expr: Expr) -> Germ:
        beyond = self._beyond
        if not expr.free:
            return constant(expr.value if isinstance(expr, Number) else around(ball(expr)))
        if self._is_fixed(expr):
            return constant(span(expr, self._given))
        if isinstance(expr, Variable):
            return ((germs.T, fmpq(1)),)
        if isinstance(expr, Sum):
            total = constant(expr.constant)
            for term, coefficient in expr.terms.items():
                total = beyond.shorten(plus(total, scale(self.germ(term), coefficient)))
            return total
        if isinstance(expr, Product):
            total = constant(fmpq(1))
            for base, power in expr.factors.items():
                total = beyond.times(total, self._factor(base, power))
            return total
        assert isinstance(expr, Apply)
        if z := argument_of(exp, expr):
            return beyond.exp(self.germ(z))
        if z := argument_of(log, expr):
            return beyond.log(self.germ(z))
        *parameters, z = expr.arguments
        if expr.function.transform:
            return beyond.exp(self._log_of(expr.function.transform, *expr.arguments), whole=True)
        if any(parameter.free for parameter in parameters):
            return self._in_shapes(expr)
        if bounds := expr.function.bounds:
            if len(z.free) > 1 or not (form := bounds.most(z, self._start)):
                raise NoGerm
            return scale(self.germ(form[1]), form[0])
        rule = expr.function.asymptote
        asymptote = rule and rule(self._course(z), beyond.span(self.germ(z)), *expr.arguments, *map(ball, parameters))
        if not asymptote:
            return self._by_mean_value(expr.function, parameters, self.germ(z))
        main, factor, remainder = asymptote
        return plus(self.germ(main), scale(self.germ(remainder), _between(*factor)))

    def _log_of(self, transform: Transform, *arguments: Expr) -> Germ:
        """Its range if its arguments stay clear of their ends, and else the bounds on its logarithm."""
        ranges = [self._beyond.span(self.germ(argument)) for argument in arguments]
        if all(each.magnitude.is_finite() for each in ranges):
            if (ends := transform_span(transform, ranges)).sign and ends.high.is_finite():
                return constant(Interval(ends.low.log(), ends.high.log()))

        def size(z: Expr) -> Expr:
            return z * side if (side := self._beyond.sign(self.germ(z))) else smooth_size(z)

        least, most = transform.logarithm_between(size, *arguments)
        return plus(self.germ(most), scale(self.germ(least - most), _between(0, 1)))

    def _in_shapes(self, expr: Apply) -> Germ:
        """An incomplete function whose shape varies: a bound that tends to zero, or else just its range."""
        for bound in expr.function.upper_bounds(*expr.arguments) if expr.function.upper_bounds else ():
            if (tail := Tail(bound, self._start, self._given)).trend() < 0 and tail.span().high < 1:
                return scale(self.germ(bound), _between(0, 1))
        return constant(_plain_span(expr, self._start, self._given))

    def _factor(self, base: Expr, power: fmpq) -> Germ:
        """A factor with no germ may still be bounded."""
        if self._is_fixed(base):  # an interval is raised to a power better than a wide ball is
            return constant(span(base, self._given) ** power) if base.inexact or base.free else self.germ(base**power)
        try:
            if power < 0 and (least := self._least(base)) and least != base:
                return scale(self.germ(least**power), _between(0, 1))
            return self._beyond.power(self.germ(base), power)
        except NoGerm:
            if not (ends := _plain_span(base, self._start, self._given) ** power).magnitude.is_finite():
                raise
            return constant(ends)

    def _course(self, z: Expr) -> int:
        """+1 if z seems to grow, -1 to vanish. It picks the better of several valid bounds."""
        germ = self.germ(z)
        return germs.growth(germs.leading(germ)[0]) if germ else -1

    def _by_mean_value(self, function: Function, parameters: list[Expr], z: Germ) -> Germ:
        """f(c + r) = f(c) + r × f'(somewhere between), or else just the range of f."""
        balls, values = [ball(parameter) for parameter in parameters], self._beyond.span(z)
        centre = next((coefficient for monomial, coefficient in z if monomial == germs.UNIT), fmpq(0))
        if function.derivative and values.magnitude.is_finite():
            slope = span(derivative(function(*parameters, _Z), _Z), values.hull(as_interval(centre)))
            if slope.magnitude.is_finite():
                if isinstance(centre, fmpq):
                    start = self.germ(function(*parameters, centre))
                else:
                    start = constant(apply_to_interval(function, balls, centre))
                return plus(start, scale(tuple(term for term in z if term[0] != germs.UNIT), slope))
        return constant(apply_to_interval(function, balls, values))


def _transform_of(expr: Expr) -> Transform | None:
    return expr.function.transform if isinstance(expr, Apply) else None


def _kept(purpose: object, start: arb, given: Given) -> dict[Any, Any]:
    return table(purpose, start.man_exp()) if start.is_exact() and not given else {}


def _plain_span(expr: Expr, start: arb, given: Given) -> Interval:
    return span(expr, {**dict.fromkeys(expr.free, Interval(start, arb.pos_inf())), **given}, _kept(span, start, given))


def _coarse_height(expr: Expr, start: arb, given: Given, keep_falling: bool = False) -> arb:
    """A bound on t² |f|, with factors such as Φ(t) at their largest, so that their germs cannot blur it.

    With `keep_falling`, a factor such as 1/(1 + t²) keeps its germ, since the integral may converge by it alone.
    """
    size, rest = arb(1), []
    for base, power in factors_of(expr):
        ends = _plain_span(base, start, given) ** power
        falling = keep_falling and not (ends.sign or isinstance(base, Apply))
        if ends.magnitude.is_finite() and not (falling or argument_of(exp, base)):
            size *= ends.magnitude
        else:
            rest.append((base, power))
    if not 0 < len(rest) < len(factors_of(expr)):
        return arb.pos_inf()
    return (size * Tail(multiply(rest), start, given).span(times_power=2).magnitude).upper()


def coarse_integral_bound(expr: Expr, start: arb) -> arb:
    """Cheaper than `Tail.integral_bound`, and often as good."""
    return (_coarse_height(expr, start, {}) / (start - 1)).upper()


def _between(low: float | arb, high: float | arb) -> Interval:
    return around(arb(low)).hull(around(arb(high)))
