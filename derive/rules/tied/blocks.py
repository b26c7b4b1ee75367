"""The means and covariances of a normal block, by the names of their entries."""

from collections.abc import Callable, Collection, Sequence
from typing import NamedTuple

from flint import fmpq

from derive.rules.textbook.page import NotCovered, say
from derive.rules.tied.forms import ONE, tidied, unknowns_in
from derive.rules.tied.joint import Joint, Slopes
from derive.rules.tied.wording import MOST_LISTED, decimal, equation, figures
from derive.terms.arithmetic import product, rational, total
from derive.terms.arrays import Array, Element, has_arrays, transposed
from derive.terms.core import Call, Named, Number, Term
from derive.terms.notation import Label, Letter

_MOST_SPELT_OUT = 2  # unknowns of a combination; more are written with a vector of their weights


class Numbers(NamedTuple):
    mean: Sequence[fmpq]
    covariance: Callable[[int, int], fmpq]


class NormalBlock:
    """Its mean is the vector `centre`, and its covariance `scale` times the matrix `spread`.

    Their entries are letters with values, if there are `numbers`. `place` gives an unknown's position.
    """

    def __init__(
        self,
        joint: Joint,
        members: Collection[Term],
        place: Callable[[Term], int],
        size: int,
        centre: Named,
        spread: Named,
        scale: Term = ONE,
        numbers: Numbers | None = None,
        is_matrix: bool = True,
    ) -> None:
        self.joint, self.members, self.place, self.size = joint, members, place, size
        self.centre, self.spread, self.scale, self.numbers = centre, spread, scale, numbers
        self.is_matrix = is_matrix  # or else `spread` is a list of variances
        self._made: dict[object, Term] = {}

    def _entry(self, whole: Named, *places: int) -> Term:
        name = f"{whole.name}[{', '.join(str(k + 1) for k in places[: 1 + self.is_matrix])}]"
        name = whole.name if self.size == 1 else name
        if name not in self._made:
            if not self.numbers:
                self._made[name] = Element(name, "", whole, [sum(k * self.size**i for i, k in enumerate(places))])
            else:
                value = Number(self.numbers.covariance(*places) if places[1:] else self.numbers.mean[places[0]])
                self._made[name] = Letter(name, value, decimal(value.value))
        return self._made[name]

    def _weights(self, slopes: Slopes) -> Term:
        if unknowns_in(*slopes.values()):
            raise NotCovered
        values = [fmpq(0)] * self.size
        for member, slope in slopes.items():
            values[self.place(member)] = self.joint.values.one(slope)
        page = self.joint.page
        if (key := (*values, len(page.steps))) not in self._made:
            self._made[key] = own = Array(page.name("c", "d", "h"), "", values)
            is_short = self.size <= MOST_LISTED
            page.unsaid.append(equation(own, None, figures(values)) if is_short else say("{} holds its weights", own))
        return self._made[key]

    def _is_spelt_out(self, slopes: Slopes) -> bool:
        """A sum or a difference is. A point on a fitted line reads better with a vector of its weights."""
        weights = list(map(rational, slopes.values()))
        is_plain = None in weights or all(c in (1, -1) for c in weights)
        return len(slopes) <= (_MOST_SPELT_OUT if is_plain else 1)

    def mean(self, slopes: Slopes) -> Term:
        if self._is_spelt_out(slopes):
            return total(product(slope, self._entry(self.centre, self.place(x))) for x, slope in slopes.items())
        formula = transposed(self._weights(slopes)) * self.centre
        if not self.numbers:
            return formula
        value = sum(self.joint.values.one(c) * self.numbers.mean[self.place(x)] for x, c in slopes.items())
        return self.joint.letter(fmpq(value), formula, "M", "A")

    def covariance(self, first: Slopes, second: Slopes) -> Term:
        pairs: dict[tuple[int, ...], list[Term]] = {}
        for x, c in first.items():
            for z, d in second.items():
                pairs.setdefault(tuple(sorted(map(self.place, (x, z)))), []).append(product(c, d))
        if self._is_spelt_out(first) and self._is_spelt_out(second):
            form = total(product(total(weights), self._entry(self.spread, *pair)) for pair, weights in pairs.items())
        else:
            form = Call("*", transposed(self._weights(first)), self.spread, self._weights(second))
            if self.numbers:
                value = sum(
                    self.joint.values.one(total(c)) * self.numbers.covariance(*pair) for pair, c in pairs.items()
                )
                if not has_arrays(self.spread):  # only its entries are known, so the formula cannot be worked out
                    form = Label(Array("", "", [fmpq(value)]), "{}", form)
                form = self.joint.letter(fmpq(value), form, "C", "U", "W")
        return tidied(product(self.scale, form))
