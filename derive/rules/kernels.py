"""Recognising a family by its kernel. Conjugate updates and most moments are this one step."""

from collections.abc import Callable
from typing import NamedTuple

from sympy import Add, Dummy, Mul, S

from derive.rules.signs import NONNEGATIVE, POSITIVE
from derive.rules.workspace import Workspace
from derive.symbolic.algebra import Factors, polynomial, powers_of
from derive.symbolic.functions import Exp, Expr, Log, Power, sqrt
from derive.symbolic.laws import RangedLaw
from derive.symbolic.simplification import gathered, shortest


class Recognised(NamedTuple):
    """The product equals `constant` × the density of `law` × `rest`. `exponent` is what stood in its exponential."""

    constant: Expr
    law: RangedLaw
    rest: Expr
    exponent: Expr


class _Kernel(NamedTuple):
    powers: dict[Expr, Expr]  # of x in the exponent
    bases: dict[Expr, Expr]  # a matcher removes those that it absorbs
    law: RangedLaw
    on_half_line: bool


def _gaussian(work: Workspace, kernel: _Kernel) -> RangedLaw | None:
    """exp(b x - a x²) is a normal kernel, with mean b/(2a) and variance 1/(2a)."""
    x = kernel.law.x
    power = Add(*(kernel.bases.get(base, S.Zero) for base in (x, -x)))
    if S(2) not in kernel.powers or not kernel.powers.keys() <= {1, 2} or not (power.is_Integer and power >= 0):
        return None
    work.require(shortest(-kernel.powers[S(2)]), POSITIVE)
    variance = shortest(-1 / (2 * kernel.powers[S(2)]))
    centre = shortest(kernel.powers.get(S.One, S.Zero) * variance)
    return RangedLaw.of(x, "Normal", centre, sqrt(variance))


def _gamma(work: Workspace, kernel: _Kernel) -> RangedLaw | None:
    """x^(a-1) exp(-b x) is a gamma kernel, and x^(-a-1) exp(-b/x) an inverse gamma one."""
    if not kernel.on_half_line or kernel.powers.keys() not in ({1}, {-1}):
        return None
    ((direction, coefficient),), x = kernel.powers.items(), kernel.law.x
    shape, rate = direction * (kernel.bases.pop(x, S.Zero) + 1), shortest(-coefficient)
    if direction == 1 and shape.is_Integer and not kernel.law.upper.is_infinite and work.sign(rate) is None:
        return None  # the antiderivative holds for a rate of either sign
    work.require(rate, POSITIVE)
    work.require(shape, POSITIVE)
    return RangedLaw.of(x, "Gamma" if direction == 1 else "InverseGamma", shape, rate)


def _beta(work: Workspace, kernel: _Kernel) -> RangedLaw | None:
    """x^(a-1) (1 - x)^(b-1) on the unit interval is a beta kernel."""
    x, upper = kernel.law.x, kernel.law.upper
    if kernel.powers or not kernel.on_half_line or upper.is_infinite or not work.signs(1 - upper) <= NONNEGATIVE:
        return None
    a, b = (kernel.bases.pop(base, S.Zero) + 1 for base in (x, 1 - x))
    work.require(a, POSITIVE)
    work.require(b, POSITIVE)
    return RangedLaw.of(x, "Beta", a, b)


KERNELS: list[Callable[[Workspace, _Kernel], RangedLaw | None]] = [_gaussian, _gamma, _beta]


def recognise(work: Workspace, factor: Expr, law: RangedLaw) -> Recognised | None:
    """The law's density times a factor, as a family's density on the same range."""
    if law.lattice:
        return None
    x, factors = law.x, Factors(law.density, law.x)
    factors.times(factor)
    exponent = Add(*factors.exponent)
    on_half_line = not law.lower.is_infinite and work.sign(law.lower) in (0, 1)
    if (powers := powers_of(exponent, x)) is None:
        return _lognormal(work, factors, law) if on_half_line else None
    offset = powers.pop(S.Zero, S.Zero)
    for matcher in KERNELS:
        kernel = _Kernel(powers, dict(factors.bases), law, on_half_line)
        with work.conditions.tentatively():
            if found := matcher(work, kernel):
                rest = Mul(*(Power(base, power) for base, power in kernel.bases.items()))
                return Recognised(_ratio(factors, offset, found), found.between(law.lower, law.upper), rest, exponent)
    return None


def _ratio(factors: Factors, offset: Expr, found: RangedLaw) -> Expr:
    """The constant that is left when the found density is divided out. All that varies has cancelled."""
    theirs = Factors(found.density, found.x)
    their_offset = (powers_of(Add(*theirs.exponent), found.x) or {}).get(S.Zero, S.Zero)
    factors.x, factors.exponent = None, [shortest(offset - their_offset)]
    for base, power in theirs.constants.items():
        factors.times(base, -power)
    return gathered(factors)


def _lognormal(work: Workspace, factors: Factors, law: RangedLaw) -> Recognised | None:
    """A normal kernel in log x."""
    x, u = law.x, Dummy(real=True)
    exponent = Add(*factors.exponent).xreplace({Log(x): u}) + (factors.bases.pop(x, S.Zero) + 1) * u
    if x in exponent.free_symbols or not (square := polynomial(exponent, u, 2)) or square[2] == 0:
        return None
    normal = recognise(work, factors.constant * Exp(exponent), RangedLaw(u, "", (), S.NegativeInfinity, S.Infinity))
    if not normal:
        return None
    found = RangedLaw.of(x, "LogNormal", *normal.law.parameters).between(law.lower, law.upper)
    return Recognised(normal.constant, found, factors.varying, exponent.xreplace({u: Log(x)}))
