"""What is asked about a group, and the form of the answers."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import NamedTuple, TypeAlias

from flint import arb, fmpq

from verify.proof import Proof, Theorem

Value: TypeAlias = arb | fmpq


class Cited(NamedTuple):
    value: Value
    proof: Proof


Values: TypeAlias = dict[str, Cited]


def cited(values: Mapping[str, Value], *theorems: Theorem) -> Values:
    """With no theorem, they are formulas in exact or ball arithmetic."""
    proof = frozenset(theorems)
    return {name: Cited(value, proof) for name, value in values.items()}


@dataclass(frozen=True)
class Extras:
    """What is wanted beyond the mode, the mean, the sd and the log evidence."""

    node_counts: tuple[int, ...] = (
        1,
    )  # each adds one of the `approximations`; 1 is Laplace's, and all that a pair has
    response: bool = False  # adds response_mean and response_plugin, averaged by trials
    response_at: fmpq | None = None  # the eta for those two, in place of the rows' own; for an intercept alone
    level: fmpq | None = None  # adds lower and upper, the ends of the equal-tailed interval
    p_positive: bool = False  # adds P(b > 0)
    marginal_modes: bool = False  # for a pair

    @property
    def approximations(self) -> dict[int, str]:
        """For each count of nodes, the name of the log evidence by adaptive quadrature."""
        return {n: "log_evidence_laplace" if n == 1 else f"log_evidence_agq{n}" for n in self.node_counts}

    @property
    def tail_mass(self) -> fmpq:
        """Beyond each end of the interval."""
        return (1 - (self.level or fmpq(0))) / 2

    @property
    def tail_columns(self) -> list[str]:
        return ["lower", "upper"] * (self.level is not None) + ["p_positive"] * self.p_positive


def root(square: fmpq) -> Value:
    """The square root, exactly if it is rational."""
    top, bottom = square.p.isqrt(), square.q.isqrt()
    return fmpq(top, bottom) if fmpq(top, bottom) ** 2 == square else arb(square).sqrt()
