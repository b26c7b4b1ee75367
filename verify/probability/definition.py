"""A model as it is stated to the verifier."""

from collections.abc import Callable, Collection, Mapping, Sequence
from typing import NamedTuple

from flint import fmpq

from verify.algebra.expr import ZERO, Expr, Variable, as_expr
from verify.algebra.functions import at_most
from verify.probability.distribution import Distribution


class Gap(NamedTuple):
    """An `operation` is undefined just where `where` is positive."""

    where: Expr
    operation: str

    @property
    def avoided(self) -> Expr:
        """The event that the operation is defined."""
        return at_most(self.where, ZERO)

    @property
    def message(self) -> str:
        return f"{self.operation} is undefined for some values of {' and '.join(sorted(map(repr, self.where.free)))}"


class Partial(NamedTuple):
    """An expression as it was written. `expr` is its value outside the `gaps`, and means nothing inside them.

    The normal form reads sqrt(x)^2 as x, so the gaps are noted as each operation is applied, before anything cancels.
    """

    expr: Expr
    gaps: tuple[Gap, ...] = ()
    is_event: bool = False

    @property
    def variables(self) -> frozenset[Variable]:
        return self.expr.free.union(*(gap.where.free for gap in self.gaps))


class Requirement(NamedTuple):
    """`event` must be certain, as a parameter's being positive is; or, if `whole`, its value a whole number.

    `owner` is the variable whose distribution it is about.
    """

    event: Expr
    failure: Exception
    whole: bool = False
    owner: Variable | None = None


class Sample(NamedTuple):
    """Independent draws from one distribution, whose variable appears nowhere else."""

    law: Distribution
    values: Sequence[Expr]


class Plate(NamedTuple):
    """One draw for each row. The `columns` give values to the slots in `law` and `requirements`, and to `value`."""

    law: Distribution
    value: Variable
    requirements: Sequence[Requirement]
    columns: Mapping[Variable, Sequence[fmpq | Expr]]

    @property
    def rows(self) -> list[dict[Variable, Expr]]:
        rows = zip(*self.columns.values(), strict=True)
        return [dict(zip(self.columns, map(as_expr, row), strict=True)) for row in rows]


class Definition(NamedTuple):
    """The unobserved variables, parents first; what was observed; and what the parameters must satisfy.

    An observed value stands as a constant in later distributions. `observed_ancestors` says whose values those are.
    """

    variables: Sequence[Distribution]
    samples: Sequence[Sample] = ()
    events: Sequence[Partial] = ()
    requirements: Sequence[Requirement] = ()
    observed_ancestors: Callable[[Variable], Collection[Variable]] = lambda _: ()
