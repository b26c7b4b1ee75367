"""A failure, moved to numbers that are short to write, while it stays nearly as bad."""

import itertools
import sys
from collections.abc import Iterator
from decimal import ROUND_CEILING, ROUND_FLOOR, Context, Decimal

from derive.grading.search.links import are_linked
from derive.grading.search.trials import Trial, Trials
from derive.tables.ranges import Point

_MILDER = 100  # otherwise a gross fault would shrink to one that is barely over the tolerance
_SHORT_MOVE = 0.01
_PLAIN = (0.0, 1.0, 2.0, 3.0, 5.0, 10.0, 0.5, 0.1, 100.0)


def shrink(failure: Trial, trials: Trials) -> Trial:
    first = failure
    while True:
        simpler = (point for point in set(_moves(failure.point)) if length(point) < length(failure.point))
        for point in sorted(simpler, key=length):
            if trials.out_of_time:
                return failure
            inside = all(x in each for x, each in zip(point, trials.ranges, strict=True))
            if (
                inside
                and (trial := trials.one(point))
                and is_nearly_as_bad(trial, first)
                and _stays(failure.point, point, trials)
            ):
                failure = trial
                break
        else:
            return failure


def _stays(start: Point, end: Point, trials: Trials) -> bool:
    """A long move could land in another region, and so hide this one."""
    return all(abs(a - b) <= _SHORT_MOVE * abs(a) for a, b in zip(start, end, strict=True)) or are_linked(
        start, end, trials
    )


def is_nearly_as_bad(trial: Trial, failure: Trial) -> bool:
    return trial.failed and trial.error * _MILDER >= failure.error


def length(point: Point) -> tuple[int, int, float, Point]:
    """Fewer digits are simpler, then a rounder and a smaller exponent, then smaller digits."""
    numbers = [Decimal(repr(x)).normalize() for x in point if x]
    digits = sum(len(x.as_tuple().digits) + len(str(abs(x.adjusted())).rstrip("0")) // 2 for x in numbers)
    digits += 17 * sum(0 < abs(x) < sys.float_info.min for x in point)  # nobody would call a subnormal simple
    leading = sum(x.as_tuple().digits[0] + x.is_signed() / 2 for x in numbers)
    return digits, sum(abs(x.adjusted()) for x in numbers), leading, point


def _moves(point: Point) -> Iterator[Point]:
    for digits in range(1, 17):
        yield tuple(float(f"{x:.{digits - 1}e}") + 0.0 for x in point)
    for at, x in enumerate(point):
        yield from ((*point[:at], short, *point[at + 1 :]) for short in _shorter(x))
    for one, other in itertools.permutations(range(len(point)), 2):  # on a ridge, neither can move alone
        if point[one] and 0.5 < abs(ratio := point[other] / point[one]) < 2:
            for short in _shorter(point[one]):
                for follower in (short * round(ratio), short * ratio):
                    yield tuple({one: short, other: follower + 0.0}.get(at, x) for at, x in enumerate(point))


def _shorter(x: float) -> set[float]:
    number, sign = Decimal(repr(x)), "-" * (x < 0)
    ways = itertools.product(range(1, len(number.as_tuple().digits)), (ROUND_FLOOR, ROUND_CEILING))
    found = {float(Context(digits, way).plus(number)) for digits, way in ways}
    power = number.adjusted()
    powers = {power, power + 1, power - 1, power // 2, *(power // n * n + up for n in (10, 100) for up in (0, n))}
    found |= {float(f"{sign}{first}e{each}") for each in powers for first in (1, 2, 5)}
    return {each + 0.0 for each in (*found, *_PLAIN, *(-plain for plain in _PLAIN if sign), abs(x))}
