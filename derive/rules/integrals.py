"""Rules for a plain integral, which is what a mean comes to when no family's formula serves."""

from sympy import Add, Dummy, Mul, S

from derive.rules.extremes import require_above_zero
from derive.rules.rule import Rewrite, rule
from derive.rules.signs import NEGATIVE, NONZERO, POSITIVE
from derive.rules.workspace import Workspace
from derive.symbolic.algebra import Factors, polynomial, powers_of
from derive.symbolic.functions import Abs, Exp, Expr, Gamma, Log, Power
from derive.symbolic.laws import RangedLaw, expect


@rule("Write out the integral")
def unfold(work: Workspace, g: Expr, law: RangedLaw) -> Rewrite | None:
    """A mean is the integral of the expression times the density."""
    if not law.name or law.lattice:
        return None
    return Rewrite(expect(g * law.density, law.unfolded()), work.phrase("Put in the density of {}.", law.x))


@rule("Antiderivative")
def antiderivative(work: Workspace, g: Expr, law: RangedLaw) -> Rewrite | None:
    """A power of an expression times its derivative, or a whole power of x times an exponential or a logarithm.

    No pole may lie inside the range, and the integral must converge at each end.
    """
    if law.name:
        return None
    x, factors = law.x, Factors(g, law.x)
    if (line := polynomial(Add(*factors.exponent), x, 1)) is None:
        return None
    scale, rate, bases = factors.constant * Exp(line[0]), line[1], factors.bases
    order = bases.get(x, S.Zero)
    if rate != 0:
        if not (bases.keys() <= {x} and order.is_Integer and 0 <= order <= 16):
            return None
        vanishes = {end for end in law[3:] if end.is_infinite}
        for end in vanishes:
            work.require(rate, NEGATIVE if end is S.Infinity else POSITIVE)
        work.require(rate, NONZERO)
        steps = (
            (-1) ** j * Gamma(order + 1) / Gamma(order - j + 1) * x ** (order - j) / rate ** (j + 1)
            for j in range(order + 1)
        )
        primitive = Exp(rate * x) * Add(*steps)
    elif bases.keys() <= {x, Log(x)} and bases.get(Log(x)) == 1 and not law.upper.is_infinite:
        work.require(order + 1, POSITIVE if law.lower == 0 else NONZERO)
        if law.lower != 0:
            work.require(law.lower, POSITIVE)
        primitive, vanishes = Power(x, order + 1) * (Log(x) - 1 / (order + 1)) / (order + 1), {S.Zero}
    elif found := _power_of_something(bases, x):
        base, power, slope = found
        work.require(slope, NONZERO)
        vanishes = _require_convergence(work, base, power, law)
        primitive = _logarithm(work, base, law) if power == -1 else Power(base, power + 1) / (power + 1)
        primitive /= slope
    else:
        return None
    first, last = (S.Zero if end in vanishes else primitive.xreplace({x: end}) for end in law[3:])
    return Rewrite(
        Add(*(scale * term for term in Add.make_args(last - first))),
        work.phrase("An antiderivative is {}.", scale * primitive),
    )


def _require_convergence(work: Workspace, base: Expr, power: Expr, law: RangedLaw) -> set[Expr]:
    """Of the integral of u^n du, for a polynomial u. Gives the ends at which u^(n + 1) vanishes."""
    x, vanishes = law.x, set()
    heights = {end: base.xreplace({x: end}) for end in law[3:] if not end.is_infinite}
    for end in law[3:]:
        if end not in heights or work.sign(heights[end]) == 0:
            work.require(power + 1, POSITIVE if end in heights else NEGATIVE)
            vanishes.add(end)
    if work.sign(power + 1) == 1:
        return vanishes
    if power != -1:
        work.require(power + 1, NONZERO)
    # The power may be -1 or less, so a zero of u anywhere, the ends included, would make the integral diverge.
    if polynomial(base, x, 1):
        left, right = (heights.get(end, side * base.diff(x)) for end, side in ((law.lower, -1), (law.upper, 1)))
        if power.is_Integer:
            work.require(left * right, POSITIVE)
        else:
            work.require(left, POSITIVE)
            work.require(right, POSITIVE)
    else:
        if not work.signs_on(base, law) <= NONZERO:
            require_above_zero(work, base, law)
        for height in heights.values():
            work.require(height, NONZERO)
    return vanishes


def _logarithm(work: Workspace, base: Expr, law: RangedLaw) -> Expr:
    """log |u|, where u keeps one sign."""
    signs = work.signs_on(base, law)
    return Log(min(signs) * base if len(signs) == 1 else Abs(base))


@rule("Gamma integral")
def gamma_integral(work: Workspace, g: Expr, law: RangedLaw) -> Rewrite | None:
    """On a half line, u = b |x|^c turns |x|^a exp(-b |x|^c) into a gamma kernel, if a + 1, b and c are positive."""
    if law.name or not (side := {(S.Zero, S.Infinity): 1, (S.NegativeInfinity, S.Zero): -1}.get(law[3:])):
        return None
    size = Dummy(positive=True)
    factors = Factors(g.xreplace({law.x: side * size}), size)
    powers = powers_of(Add(*factors.exponent), size) or {}
    offset = powers.pop(S.Zero, S.Zero)
    if len(powers) != 1 or not factors.bases.keys() <= {size}:
        return None
    ((c, minus_b),) = powers.items()
    shape = (factors.bases.get(size, S.Zero) + 1) / c
    for hypothesis in (c, -minus_b, shape):
        work.require(hypothesis, POSITIVE)
    result = factors.constant * Exp(offset) * Gamma(shape) / (c * Power(-minus_b, shape))
    return Rewrite(result, work.phrase("Take {} as the variable of integration.", -minus_b * Power(side * law.x, c)))


def _power_of_something(bases: dict[Expr, Expr], x: Expr) -> tuple[Expr, Expr, Expr] | None:
    """u, n and c, if the product is u^n × u'/c for a polynomial u."""
    for base, power in (bases or {x: S.Zero}).items():
        others = Mul(*(Power(b, p) for b, p in bases.items() if b != base))
        slope = base.diff(x) / others
        if polynomial(base, x, 4) and powers_of(others, x) and x not in slope.free_symbols:
            return base, power, slope
    return None
