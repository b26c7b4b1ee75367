"""The tail of a noncentral law at a fixed point, as a function of its noncentrality alone.

Without its factor exp(-μ), a Poisson mixture is a power series in μ with positive terms. Without exp(-δ²/2), a tail of
the noncentral t is the mean of exp(δ Z) on an event. So each is a Laplace transform, and is bounded as one.
"""

from collections.abc import Callable
from functools import lru_cache

from flint import arb

from verify.algebra.expr import ONE, ZERO, Expr, Function, Variable, exp, log
from verify.algebra.rewrite import derivative, substitute
from verify.algebra.transforms import Size, Transform
from verify.algebra.values import ball
from verify.proof import Theorem, by

_FURTHEST = 50_000  # a sum with a greater Poisson mean is too long to be worth a bound
_Z = Variable("⟨noncentrality⟩")


def in_noncentrality(name: str, value: Callable[..., arb], direction: int, is_shift: bool = False) -> Function:
    """A tail whose last argument is a Poisson mean or, if `is_shift`, a normal's. The others must be constants."""

    @lru_cache(maxsize=256)
    def at(*fixed: Expr) -> Function:
        return _of_one(name, lambda z: value(*map(ball, fixed), z), tail(*fixed, ZERO), direction, is_shift)

    def known(*arguments: Expr) -> Expr | None:
        *fixed, z = arguments
        return at(*fixed)(z) if z.free and not any(each.free for each in fixed) else None

    tail: Function = Function(name, value, known=known)
    return tail


def _of_one(name: str, value: Callable[[arb], arb], central: Expr, direction: int, is_shift: bool) -> Function:
    def logarithm(z: arb) -> arb:
        mean = z * z / 2 if is_shift else z
        return value(z).log() + mean if mean < _FURTHEST else arb.nan()

    def between(size: Size, z: Expr) -> tuple[Expr, Expr]:
        """A tail is at most 1. Below, by its first term; or by Jensen's inequality, as the mean of |Z| is below 1."""
        return (log(central) - size(z) / central, z**2 / 2) if is_shift else (log(central), z)

    record = Transform(logarithm, between, (0 if is_shift else 1,), not is_shift, is_shift)
    transform = record.function(f"{name}, without its factor")
    whole = exp(-(_Z**2) / 2 if is_shift else -_Z) * transform(_Z)
    return Function(
        name,
        lambda z: ball(whole, z),
        lambda z: substitute(derivative(whole, _Z), {_Z: z}),
        direction,
        transform.domain,
        (ZERO, ONE),
        known=lambda z: central if z == ZERO else None,
        proof=central.proof | by(Theorem.DISTRIBUTION_FUNCTION),
        spelt=lambda z: substitute(whole, {_Z: z}),
    )
