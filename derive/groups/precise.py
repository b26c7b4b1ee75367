"""Groups to any number of digits: raise the precision until every value rounds one way."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import TypeAlias, TypeVar

from flint import arb, fmpq

from derive.errors import NotEstablished
from derive.groups.data import TypedGroup
from derive.groups.request import Request
from derive.groups.singular import line_of
from derive.groups.slopes import with_slope
from derive.tabular.jobs import run_jobs
from verify.errors import Undecided, VerifyError
from verify.groups.families import Gaussian, Observation
from verify.groups.summary import Value, Values, enclose, enclose_gaussian
from verify.precision import bits_for, time_limit, working_precision
from verify.rounding import to_digits

_SPARE_BITS = (16, 64, 192, 512, 1280, 3584)
_UNROUNDED = "it is within 1e-1000 of 0 or of a tie between two roundings, which --fast need not decide"

Cell = TypeVar("Cell")
PackedBall: TypeAlias = tuple[tuple[int, int], tuple[int, int]]  # a ball cannot be pickled


@dataclass(frozen=True)
class Settled:
    cells: list[str]  # one for each of the request's columns
    evidences: list[PackedBall]  # one for each of its totals


@dataclass(frozen=True)
class Refusal:
    """A group without values."""

    reason: str


def status_of(request: Request) -> str:
    return "proven" if line_of(*request.prior) or isinstance(request.family, Gaussian) else "checked"


def settle_all(
    request: Request, groups: Sequence[TypedGroup], digits: int, jobs: int | None, progress: bool
) -> tuple[list[list[str] | Refusal], dict[str, str] | None]:
    """Each group's cells, and the totals if they could be established."""
    for first_try in range(len(_SPARE_BITS)):
        work = partial(settle, request, digits, first_try)
        rows: list[list[str] | Refusal] = []
        sums = [arb(0)] * len(request.totals)
        for settled in run_jobs(work, groups, jobs=jobs, progress="groups" if progress else None):
            if isinstance(settled, Refusal):
                rows.append(settled)
                continue
            rows.append(settled.cells)
            with working_precision(bits_for(digits) + _SPARE_BITS[first_try] + 64):
                sums = [total + arb(*ball) for total, ball in zip(sums, settled.evidences, strict=True)]
        if any(isinstance(row, Refusal) for row in rows):
            break
        totals = [to_digits(total, digits) for total in sums]
        if None not in totals:
            return rows, dict(zip(request.totals, map(str, totals), strict=True))
    return rows, None


def settle(request: Request, digits: int, first_try: int, group: TypedGroup) -> Settled | Refusal:
    names = request.columns
    try:
        cells, values, bits = _refine(request, group, names, digits, first_try, partial(to_digits, digits=digits))
        evidences = [_packed(values[name], bits) for name in request.totals.values()]
    except NotEstablished as error:
        return Refusal(error.cause)
    return Settled([str(cells[name]) for name in names], evidences)


def settle_doubles(request: Request, group: TypedGroup) -> dict[str, float] | Refusal:
    """The columns and the terms of the totals, for a group that failed the check of `fast`."""

    def as_double(value: Value) -> float | None:
        if math.isinf(double := float(value)) and abs(arb(value)) > 1:
            raise NotEstablished("a value is too large for a double, so leave out --fast")
        narrow = isinstance(value, fmpq) or value.rad() < 1e-17 * max(1, abs(double))
        return (0.0 if isinstance(value, arb) and 0 in value else double) if narrow else None

    names = list(dict.fromkeys([*request.columns, *request.totals.values()]))
    try:
        return _refine(request, group, names, 16, 0, as_double)[0]
    except NotEstablished as error:
        return Refusal(error.cause)


def _refine(
    request: Request,
    group: TypedGroup,
    names: list[str],
    digits: int,
    first_try: int,
    accept: Callable[[Value], Cell | None],
) -> tuple[dict[str, Cell], Values, int]:
    """What `accept` made of each named value, with the last enclosures and their bits."""
    observations, wanted = group.observations(), names
    cells: dict[str, Cell] = {}
    cause = _UNROUNDED
    try:
        with time_limit(request.seconds):
            for spare in _SPARE_BITS[first_try:]:
                bits = bits_for(digits) + spare
                try:
                    values = _values(request, observations, bits, wanted)
                except Undecided as error:
                    cause = str(error)
                    continue
                cells |= {name: cell for name in wanted if (cell := accept(values[name])) is not None}
                if not (wanted := [name for name in wanted if name not in cells]):
                    return cells, values, bits
    except VerifyError as error:
        cause = str(error)
    raise NotEstablished(f"{', '.join(wanted)}: {cause}" if cells else cause)


def _values(request: Request, observations: list[Observation], bits: int, wanted: list[str]) -> Values:
    family, prior = request.family, request.prior
    if not request.has_slope:
        extras = request.extras
        if not {"lower", "upper", "p_positive"}.intersection(wanted):
            extras = replace(extras, level=None, p_positive=False)  # the dearest part is not done twice
        return enclose(family, observations, prior.intercept, bits, extras)
    if isinstance(family, Gaussian):
        return enclose_gaussian(family, observations, prior, bits, request.extras)
    if line := line_of(*prior):
        rows = [row._replace(u=line.coefficient(row.u, row.z), z=fmpq(0)) for row in observations]
        of_line = enclose(family, rows, line.variance, bits, request.extras)
        with working_precision(bits + 16):
            return line.both_effects(of_line)
    return with_slope(family, observations, prior, bits, request.marginal_modes)


def _packed(value: Value, bits: int) -> PackedBall:
    if isinstance(value, fmpq):
        with working_precision(bits):
            value = arb(value)
    if not value.is_finite():
        raise NotEstablished("an approximation of the log evidence could not be established")
    (units, power), (error, scale) = value.mid().man_exp(), value.rad().man_exp()
    return (int(units), int(power)), (int(error), int(scale))
