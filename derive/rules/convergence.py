"""That a kernel's integral is finite, from how it behaves at the ends, where the rules cannot work it out."""

from sympy import Add, Dummy, S

from derive.rules.conditions import Unmet
from derive.rules.signs import NEGATIVE, NONNEGATIVE, NONPOSITIVE, NONZERO, POSITIVE
from derive.rules.workspace import Workspace
from derive.symbolic.algebra import Factors, polynomial, powers_of
from derive.symbolic.functions import BOUNDS, Exp, Expr
from derive.symbolic.laws import RangedLaw

_HIGHEST_DEGREE = 16


def require_finite_integral(work: Workspace, kernel: Expr, law: RangedLaw) -> None:
    """For powers of polynomials and of bounded functions, times the exponential of a sum of powers."""
    x, factors = law.x, Factors(kernel, law.x)
    degree = S.Zero
    for base, power in factors.bases.items():
        if base.func in BOUNDS and work.signs(power) <= NONNEGATIVE:
            continue
        if not polynomial(base, x, _HIGHEST_DEGREE) or not (powers := powers_of(base, x)):
            raise Unmet
        work.require(powers[max(powers)], NONZERO)
        degree += max(powers) * power
        if not work.signs(power) <= NONNEGATIVE:
            _require_mild_zeros(work, base, power, law)
    terms = Add.make_args(Add(*factors.exponent))
    exponent = Add(*(term for term in terms if not _is_damping(work, term)))
    for end, side in ((law.lower, -1), (law.upper, 1)):
        size = Dummy(positive=True)
        powers = powers_of(exponent.xreplace({x: side * size}), size)
        if powers is None or not all(k.is_Number and k >= 0 for k in powers):
            raise Unmet
        if end.is_infinite and not any(_outgrows(work, term, x, side) for term in terms):
            steepest = max(powers, default=S.Zero)
            work.require(powers[steepest] if steepest else degree + 1, NEGATIVE)


def _require_mild_zeros(work: Workspace, base: Expr, power: Expr, law: RangedLaw) -> None:
    """The base of a power that may be negative vanishes at most at an end, and there the power is integrable."""
    if not work.signs_on(base, law) <= NONZERO:
        raise Unmet
    for height in (base.xreplace({law.x: end}) for end in law[3:] if not end.is_infinite):
        if height == 0 and polynomial(base, law.x, 1) and not base.free_symbols & work.signs.declared.keys():
            work.require(power + 1, POSITIVE)
        else:
            work.require(height, NONZERO)


def _is_damping(work: Workspace, term: Expr) -> bool:
    """Left out of the exponent, since it can only make the kernel smaller."""
    return bool(term.has(Exp)) and work.signs(term) <= NONPOSITIVE


def _outgrows(work: Workspace, term: Expr, x: Expr, side: int) -> bool:
    """Whether it is -c exp(k x), falling faster on this side than any power can rise."""
    factors = Factors(term, x)
    line = polynomial(Add(*factors.exponent), x, 1)
    return bool(line and not factors.bases and work.sign(factors.constant) == -1 and work.sign(line[1]) == side)
