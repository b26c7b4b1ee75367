"""Groups to any number of digits: the precision rises until every value rounds one way."""

import math
from collections.abc import Callable, Sequence
from contextlib import closing
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, Generic, TypeVar

from flint import arb, fmpq

import verify
from derive.errors import NotEstablished
from derive.groups.data import TypedGroup
from derive.groups.request import Request
from derive.tabular.jobs import run_jobs

_UNROUNDED = "it is too near 0, or a tie between two roundings, which --fast need not decide"

Cell = TypeVar("Cell")


@dataclass(frozen=True)
class Established(Generic[Cell]):
    """A group with values."""

    cells: dict[str, Cell]
    proof: verify.Proof
    evidences: list[arb | fmpq]  # one for each of the request's totals

    def __reduce__(self) -> tuple[Any, ...]:
        return Established, (self.cells, self.proof, list(map(verify.packed, self.evidences)))


@dataclass(frozen=True)
class Refusal:
    """A group without values."""

    reason: str


class Stopped(KeyboardInterrupt):
    """Ctrl-C, after these first groups were finished."""

    def __init__(self, rows: list[Established[str] | Refusal]) -> None:
        super().__init__()
        self.rows = rows


def establish_all(
    request: Request, groups: Sequence[TypedGroup], digits: int, jobs: int | None, progress: bool
) -> tuple[list[Established[str] | Refusal], dict[str, str] | None]:
    """Each group, and the totals if they could be established. A total near a tie has all groups done again."""
    for aim in (digits, 2 * digits + 100):
        work = partial(_establish, request, request.columns, aim, partial(_as_digits, digits))
        rows: list[Established[str] | Refusal] = []
        sums = [arb(0)] * len(request.totals)
        try:
            with closing(run_jobs(work, groups, jobs=jobs, progress="groups" if progress else None)) as results:
                for row in results:
                    rows.append(row)
                    if isinstance(row, Established):
                        with verify.working_precision(verify.bits_for(aim) + 96):
                            sums = [total + term for total, term in zip(sums, row.evidences, strict=True)]
                        row.evidences.clear()
        except KeyboardInterrupt:
            raise Stopped(rows) from None
        if any(isinstance(row, Refusal) for row in rows):
            break
        totals = [verify.to_digits(total, digits) for total in sums]
        if None not in totals:
            return rows, dict(zip(request.totals, map(str, totals), strict=True))
    return rows, None


def establish_doubles(request: Request, group: TypedGroup) -> Established[float] | Refusal:
    """The columns and the terms of the totals, for a group that failed the check of `fast`."""
    return _establish(request, list(dict.fromkeys([*request.columns, *request.totals.values()])), 16, _as_double, group)


def _as_digits(digits: int, value: arb | fmpq) -> str | None:
    rounded = verify.to_digits(value, digits)
    return None if rounded is None else str(rounded)


def _as_double(value: arb | fmpq) -> float | None:
    if math.isinf(double := float(value)) and abs(arb(value)) > 1:
        raise NotEstablished("a value is too large for a double, so leave out --fast")
    narrow = isinstance(value, fmpq) or value.rad() < 1e-17 * max(1, abs(double))
    return (0.0 if isinstance(value, arb) and 0 in value else double) if narrow else None


def _establish(
    request: Request, names: list[str], digits: int, accept: Callable[[arb | fmpq], Cell | None], group: TypedGroup
) -> Established[Cell] | Refusal:
    """What `accept` makes of each named value, once its enclosure is narrow enough."""
    observations, wanted, proof = group.observations(), names, verify.Proof()
    prior = request.prior if request.has_slope else request.prior.intercept
    cells: dict[str, Cell] = {}

    def attempt(_: bool) -> Established[Cell]:
        nonlocal wanted, proof
        values = verify.enclose_group(
            request.family, observations, prior, _for(wanted, request.extras) if cells else request.extras
        )
        for name in wanted:
            if (cell := accept(values[name].value)) is not None:
                cells[name], proof = cell, proof | values[name].proof
        if wanted := [name for name in wanted if name not in cells]:
            raise verify.Undecided(_UNROUNDED)
        terms = [values[name] for name in request.totals.values()]
        if not all(arb(term.value).is_finite() for term in terms):
            raise verify.Undecided("an approximation of the log evidence could not be established")
        return Established(cells, proof.union(*(term.proof for term in terms)), [term.value for term in terms])

    try:
        with verify.time_limit(request.seconds):
            return verify.settle(attempt, digits)[0]
    except NotEstablished as error:
        return Refusal(error.cause)
    except verify.VerifyError as error:
        return Refusal(f"{', '.join(wanted)}: {error}" if cells and wanted else str(error))


def _for(wanted: list[str], extras: verify.Extras) -> verify.Extras:
    """Without the dear columns that are already settled."""
    names = {name.removeprefix("slope_") for name in wanted}
    return replace(
        extras,
        level=extras.level if names & {"lower", "upper"} else None,
        p_positive="p_positive" in names,
        response=bool(names & {"response_mean", "response_plugin"}),
        marginal_modes="marginal_mode" in names,
    )
