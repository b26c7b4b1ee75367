"""Hard inputs for a model: special doubles, inputs that nearly coincide, and the model's own quantiles."""

import math
from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace
from random import Random

from derive.tables.evaluation import Evaluator
from derive.tables.ranges import Point, Range, beside, between, numerals
from derive.terms import printing
from derive.terms.core import Call, Question, Term, walk

SECONDS_FOR_A_POINT = 1.0  # a search does better to move on than to wait
_LEVEL = "level_of_the_search"
_POINTS_FOR_A_QUANTILE = 128  # which costs as much as some thirty probabilities
_AROUND_A_QUANTILE = 12
_TRIES_FOR_A_VALID_POINT = 40


class HardInputs:
    """`ranges` are in the order of the evaluator's names."""

    def __init__(self, evaluator: Evaluator, ranges: Sequence[Range], random: Random) -> None:
        self.ranges, self.random = list(ranges), random
        self._landmarks = list(_landmarks(evaluator))
        self._drawn, self._pending = 0, list[Point]()

    def draw(self, count: int) -> Iterator[Point]:
        """Lazily, as a quantile may be dear. Points may repeat, and may lie where the model has no meaning."""
        for _ in range(count):
            self._drawn += 1
            if self._landmarks and self._drawn % _POINTS_FOR_A_QUANTILE == _POINTS_FOR_A_QUANTILE // 4:
                self._pending = self._around_a_quantile()
            yield self._pending.pop() if self._pending else self._point()

    def _point(self) -> Point:
        random, point = self.random, [each.draw(self.random) for each in self.ranges]
        if len(point) > 1 and random.random() < 0.15:  # series and continued fractions are slowest where x ≈ a
            one, other = random.sample(range(len(point)), 2)
            x = point[other] * random.choice((1, 1, 1, -1))
            x = random.choice((x, beside(x, random), beside(x, random), x + random.gauss() * math.sqrt(abs(x))))
            point[one] = x if x in self.ranges[one] else point[one]
        return tuple(point)

    def _around_a_quantile(self) -> list[Point]:
        random, point = self.random, self._point()
        at, quantiles = random.choice(self._landmarks)
        level = 0.5 * 10 ** -(random.choice((2, 20, 300, 300)) * random.random())
        (question,) = random.choices(quantiles.questions, weights=(4, 4, 1, 1))
        (cell,) = replace(quantiles, questions=(question,))(numerals((*point, level)))
        if cell.value is None or not math.isfinite(x := float(cell.value.replace("undefined", "nan"))):
            return []
        near = [x, *(beside(x, random) for _ in range(3))]
        near += [x * math.exp(random.gauss(0, 0.2)) for _ in range(_AROUND_A_QUANTILE - len(near))]
        return [(*point[:at], self.ranges[at].nearest(each), *point[at + 1 :]) for each in near]


def _landmarks(evaluator: Evaluator) -> Iterator[tuple[int, Evaluator]]:
    """Each input that is a value of some quantity, with that quantity's two tails and the two ends of its support."""
    model = evaluator.model
    inputs = {model.names[name]: at for at, name in enumerate(evaluator.names)}
    for term in walk(*(model.asks[at].term for at in evaluator.questions)):
        for quantity, value in _compared(term):
            if quantity.random and value in inputs:
                v = f"({printing.code(quantity)})"
                asks = f"quantile({v}, {_LEVEL}); quantile({v}, 1 - {_LEVEL}); -quantile(-{v}, 1); quantile({v}, 1)"
                questions = tuple(range(len(model.asks), len(model.asks) + 4))
                text, names = f"{evaluator.text}\n{asks}", (*evaluator.names, _LEVEL)
                yield inputs[value], Evaluator(text, names, questions, 17, True, evaluator.seconds / 4, evaluator.data)


def _compared(term: Term) -> list[tuple[Term, ...]]:
    if isinstance(term, Question) and term.name == "pdf":
        return [term.parts]
    if isinstance(term, Call) and term.name in ("<", "<=", ">", ">=", "=="):
        return [term.parts, term.parts[::-1]]
    return []


def with_whole_numbers(evaluator: Evaluator, ranges: Collection[Range]) -> list[Range]:
    """A name that the model takes only whole, such as a binomial's n, is drawn only so."""
    wholes = [
        Range(math.ceil(each.low), math.floor(each.high), True) if each.high - each.low >= 2 else each
        for each in ranges
    ]

    if not any(whole.whole and not each.whole for whole, each in zip(wholes, ranges, strict=True)):
        return list(ranges)

    random, quick = Random(0), replace(evaluator, digits=2, seconds=min(evaluator.seconds, SECONDS_FOR_A_POINT))

    def is_valid(point: Point, at: int = 0, shift: float = 0) -> bool:
        moved = (*point[:at], point[at] + shift, *point[at + 1 :])
        return not all(cell.invalid for cell in quick(numerals(moved)))

    def is_whole(point: Point, at: int) -> bool:
        sides = (side for side in (1, -1) if not is_valid(point, at, side * 0.375) and is_valid(point, at, side))
        return wholes[at].whole and any(sides)

    for _ in range(_TRIES_FOR_A_VALID_POINT):
        ordinary = (between(each.nearest(0), each.nearest(12), random.random()) for each in wholes)
        if is_valid(point := tuple(map(Range.nearest, wholes, ordinary))):
            return [wholes[at] if not each.whole and is_whole(point, at) else each for at, each in enumerate(ranges)]
    return list(ranges)
