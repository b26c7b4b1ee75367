"""What a rule is: a name, its conditions in words, and a matcher that rewrites one mean."""

import inspect
from collections.abc import Callable
from typing import NamedTuple

from derive.rules.steps import Phrase
from derive.rules.workspace import Workspace
from derive.symbolic.functions import Expr
from derive.symbolic.laws import RangedLaw


class Rewrite(NamedTuple):
    """The mean equals `result`, which may hold simpler means. `working` are identities shown on the way.

    The step is sound only if the means in `finite` exist.
    """

    result: Expr
    sentence: Phrase
    working: tuple[tuple[Phrase, Expr, Expr], ...] = ()
    finite: tuple[Expr, ...] = ()


class MeanRule(NamedTuple):
    """`match(work, integrand, *laws)` gives None where the rule does not apply. Its docstring is `statement`.

    It names each of its hypotheses with `work.require`, and is passed over if one of them is `Unmet`.
    """

    name: str
    statement: str
    several: bool  # it takes two or more laws, and not one
    match: Callable[..., Rewrite | None]


def rule(name: str) -> Callable[[Callable[[Workspace, Expr, RangedLaw], Rewrite | None]], MeanRule]:
    return lambda match: MeanRule(name, inspect.getdoc(match) or "", False, match)


def joint_rule(name: str) -> Callable[[Callable[[Workspace, Expr, list[RangedLaw]], Rewrite | None]], MeanRule]:
    return lambda match: MeanRule(name, inspect.getdoc(match) or "", True, match)
