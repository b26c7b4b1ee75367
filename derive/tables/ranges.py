"""The range that a search gives to one name, and the doubles in it at which implementations tend to break."""

import math
import sys
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from random import Random
from typing import Any

from derive.errors import InputError
from derive.language.tokens import plain
from derive.tables.inputs import free_names

Point = tuple[float, ...]
_FORMS = "Write LOW:HIGH, as in x=-50:50, or n=1:100:1 for whole numbers. In Python, (-50, 50) or range(1, 101)."
_LARGEST = sys.float_info.max
_REDRAWS = 8


@dataclass(frozen=True)
class Range:
    """Both ends are included."""

    low: float
    high: float
    whole: bool = False

    def __contains__(self, x: float) -> bool:
        return self.low <= x <= self.high and not (self.whole and x % 1)

    def nearest(self, x: float) -> float:
        x = min(max(x, self.low), self.high)
        return (float(round(x)) if self.whole else x) + 0.0  # which makes -0.0 a plain zero

    def draw(self, random: Random) -> float:
        for _ in range(_REDRAWS):
            if self.low <= (x := self._hard(random)) <= self.high:
                return self.nearest(x)
        return self.nearest(self._even(random))

    def _hard(self, random: Random) -> float:
        kind = random.random()
        if kind < 0.25:
            return self._even(random)
        if kind < 0.55:
            return self._of_any_size(random)
        if kind < 0.85:
            x = self._even(random) if random.random() < 0.4 else self._of_any_size(random, least=0.5)
            x = random.choice((x - x % 1, x - x % 1, x - x % 1 + 0.5, float(f"{x:.0e}")))
            return beside(x, random) if random.random() < 0.25 else x
        x = random.choice((self.low, self.high, 0.0, 1.0, -1.0, 0.5))
        return beside(x, random) if random.random() < 0.6 else x

    def _even(self, random: Random) -> float:
        return between(self.low, self.high, random.random())

    def _of_any_size(self, random: Random, least: float = 1e-300) -> float:
        """Even in the logarithm, with most draws kept to the sizes that people use."""
        sign = -1 if self.high <= 0 or (self.low < 0 and random.random() < 0.5) else 1
        inner, outer = sorted((sign * self.low, sign * self.high))
        if outer <= 0:
            return 0.0
        bottom, top = math.log10(min(max(inner, least), outer)), math.log10(outer)
        reach, middle = random.choice((3, 3, 20, 400)), min(max(0.0, bottom), top)
        return sign * math.pow(10, min(random.uniform(max(bottom, middle - reach), min(top, middle + reach)), 308))


def between(a: float, b: float, share: float) -> float:
    """Written so that b - a cannot overflow."""
    return a if a == b else a * (1 - share) + b * share


def beside(x: float, random: Random) -> float:
    """A neighbouring double, or one that differs from x in any of its digits."""
    side = random.choice((-1, 1))
    if random.random() < 0.3:
        return math.nextafter(x, side * _LARGEST)
    return x + side * (abs(x) or 1) * math.pow(10, random.uniform(-16, -1))


def numerals(point: Point) -> tuple[str, ...]:
    """The shortest text that reads back as each double."""
    return tuple(repr(x).removesuffix(".0").replace("e+", "e") for x in point)


def read_ranges(model: str, given: Collection[str], search: Mapping[str, Any]) -> dict[str, Range]:
    """One for each free name, in the order of `search`. The names that are `given` by the model's data need none."""
    ranges, free = {plain(name): _range(name, ends) for name, ends in search.items()}, free_names(model, given)
    if idle := [name for name in ranges if name not in free]:
        raise InputError(f"the search gives {idle[0]}, which is not a free name of the model")
    if missing := [name for name in free if name not in ranges]:
        raise InputError(f"the model uses {missing[0]}, which has no range to search", mend=_FORMS)
    if not ranges:
        raise InputError("the model has no free name to search over")
    return ranges


def _range(name: str, ends: Any) -> Range:
    """One number fixes the name. An infinite end stands for the largest double."""
    parts: Any = ends
    if isinstance(ends, range):
        parts = (ends.start, ends.stop - 1, ends.step)
    elif isinstance(ends, str):
        parts = ends.replace("−", "-").split(":")
    try:
        numbers = list(map(float, parts if hasattr(parts, "__iter__") else [parts]))
        low, high, *step = numbers * 2 if len(numbers) == 1 else numbers
    except (TypeError, ValueError, OverflowError):
        raise InputError(f"{ends!r} is not a range for {name}", mend=_FORMS) from None
    if step and (step != [1] or low % 1 > 0 or high % 1 > 0):
        raise InputError(f"the range of {name} may have a step only of 1, between whole numbers", mend=_FORMS)
    low, high = max(low, -_LARGEST), min(high, _LARGEST)
    if not low <= high:
        raise InputError(f"the range of {name} is empty: it goes from {low:g} to {high:g}", mend=_FORMS)
    return Range(low, high, bool(step))
