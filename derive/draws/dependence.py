"""Events in two variables, which draws can get wrong though each variable alone is right.

Correlation would not do: a funnel has none. So each variable is asked both on which side of its median it is, and
whether it is near the middle, and the four pairs of answers are the events. Where the model cannot give their
probabilities, the events are that the sum and the difference of the standardised variables are near 0.
"""

from collections.abc import Callable, Iterator, Sequence
from itertools import combinations, islice
from typing import Any, NamedTuple

from flint import arb

from derive.draws.against import Exact, Tally
from derive.draws.chains import Chain
from derive.engine.session import Session, near
from derive.errors import NotEstablished
from derive.language.model import Ask
from derive.terms.core import Term
from derive.terms.questions import P
from derive.terms.vectors import stem_and_index
from verify import Tree, time_limit

_FEWEST_PAIRS, _PAIRS_FOR_A_VARIABLE = 45, 3  # that are tested, if there are so many
_DIGITS, _SECONDS = 5, 5.0
_RAREST = 0.001  # rounding in the draws may decide an event that is rarer


class Sampled(NamedTuple):
    name: str
    term: Term
    exact: Exact
    chains: Sequence[Chain]

    @property
    def stem(self) -> str:
        return stem_and_index(getattr(self.term, "name", self.name))[0]

    def cut(self, level: float) -> float:
        return min(self.exact.cuts, key=lambda cut: abs(cut[1] - level))[0]


class Event(NamedTuple):
    """`holds` takes two terms, or two chains."""

    text: str
    holds: Callable[[Any, Any], Any]


def pairs_of(variables: Sequence[Sampled]) -> list[tuple[Sampled, Sampled]]:
    """Of many: first each with those that have no index, as a hierarchy's scale has none, and then neighbours."""
    count = len(variables)
    most = max(_FEWEST_PAIRS, _PAIRS_FOR_A_VARIABLE * count)
    lone = [k for k, each in enumerate(variables) if each.stem == getattr(each.term, "name", "")]
    with_lone = ((min(a, b), max(a, b)) for a in range(count) for b in lone if a != b)
    by_distance = ((k, k + gap) for gap in range(1, count) for k in range(count - gap))
    first = dict.fromkeys([*islice(combinations(lone, 2), most), *islice(with_lone, most), *islice(by_distance, most)])
    return [(variables[a], variables[b]) for a, b in sorted(islice(first, most))]


def _quadrants(x: Sampled, y: Sampled) -> Iterator[Event]:
    def questions(each: Sampled) -> list[tuple[str, Callable[[Any], Any]]]:
        low, middle, high = map(each.cut, (0.3, 0.5, 0.7))
        side = f"{each.name} <= {middle!r}", lambda value: value <= middle
        return [side, (f"{low!r} < {each.name} <= {high!r}", lambda value: (value > low) & (value <= high))]

    def both(first: Callable[[Any], Any], second: Callable[[Any], Any]) -> Callable[[Any, Any], Any]:
        return lambda u, v: first(u) & second(v)

    return (Event(f"{a} and {b}", both(f, g)) for a, f in questions(x) for b, g in questions(y))


def _diagonals(x: Sampled, y: Sampled) -> Iterator[Event]:
    """A narrow band sees a strong correlation, and a wide one a shared scale."""
    across, up = (each.cut(0.85) - each.cut(0.15) for each in (x, y))

    def band(slope: float, width: float) -> Event:
        centre = x.cut(0.5) + slope * y.cut(0.5)
        low, high = (float(f"{centre + side * width * across:.12g}") for side in (-1, 1))
        text = f"{low!r} < {x.name} {'+' if slope > 0 else '-'} {abs(slope)!r}*{y.name} <= {high!r}"
        return Event(text, lambda u, v: (u + slope * v > low) & (u + slope * v <= high))

    ratio = float(f"{across / up:.4g}") if across and up else 0.0
    return (band(side * ratio, width) for side in (1, -1) for width in (0.25, 1) if ratio)


class Joint:
    """Events that the model once refused are not asked again of other elements of the same two vectors."""

    def __init__(self, session: Session) -> None:
        self._session = session
        self._refused: set[tuple[object, ...]] = set()

    def tallies(self, x: Sampled, y: Sampled) -> list[Tally] | None:
        """None if no probability could be established."""
        for events in (_quadrants, _diagonals):
            if (kind := (events, x.stem, y.stem)) in self._refused:
                continue
            try:
                found = [(event, self._probability(event.holds(x.term, y.term))) for event in events(x, y)]
            except NotEstablished:
                self._refused.add(kind)
                continue
            usable = ((event, p) for event, p in found if _RAREST < p < 1 - _RAREST)
            return [Tally(event.text, p, list(map(event.holds, x.chains, y.chains))) for event, p in usable]
        return None

    def _probability(self, event: Term) -> float:
        def is_enough(value: Tree, _: bool) -> bool:
            return not isinstance(value, arb) or bool(value.rad() < 10.0 ** -(_DIGITS + 2))

        with time_limit(_SECONDS):
            return near(self._session.enclose(Ask(P(event), ""), _DIGITS, is_enough).value)
