"""A function of the variables that is itself a normal mean of a kernel, as a group's likelihood is."""

import math
from dataclasses import dataclass
from functools import lru_cache

from flint import arb

from verify.algebra.expr import ONE, Apply, Expr, Function, Variable
from verify.precision import goal_bits

LINE = Variable("⟨line⟩")


@dataclass(frozen=True, eq=False)
class Inner(Function):
    """Of (b, a) for a > 0: the mean of the kernel, where `LINE` is normal with mean b and sd a.

    On the real line the kernel is analytic, and at most `height` × |`LINE`|^`degree`.
    """

    kernel: Expr = ONE
    height: Expr = ONE
    degree: int = 0


@lru_cache(maxsize=4096)
def normal_mean(kernel: Expr, height: Expr, degree: int) -> Inner:
    """Groups with the same data have the same one."""
    return Inner("mean", lambda *_: arb.nan(), kernel=kernel, height=height, degree=degree)


def is_inner(expr: Expr) -> bool:
    return isinstance(expr, Apply) and isinstance(expr.function, Inner)


def share_cut_off() -> float:
    """The logarithm of the share of an inner integral's bound that may lie beyond the range that is integrated."""
    return -(goal_bits() + 45) * math.log(2)
