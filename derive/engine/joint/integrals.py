"""The value of what a step leaves to be integrated, with an estimate of its error."""

from collections.abc import Callable
from itertools import chain, product
from math import prod
from typing import NamedTuple

import numpy as np

from derive.engine.joint.doubles import INNER_NODES, Block, Doubles, block
from derive.engine.joint.grids import Axis, grid
from derive.terms.arithmetic import is_call
from derive.terms.arrays import Array, Integral, Matrix, Range
from derive.terms.core import INFINITY, Term, walk
from verify import Undecided

_MOST_ENTRIES = 2_000_000  # of the arrays that are held at once


def is_nested(term: Term) -> bool:
    """Whether it holds an integral for each row."""
    return any(isinstance(part, Integral) and part.ranges[0].x.index for part in walk(term))


class Table(NamedTuple):
    """The nodes of a rule, with the logarithm of the mass at each, and its multiple in the coarse rule."""

    ranges: list[Range]
    points: Block
    logs: Block
    coarse: Block


class Outside:
    """What is the same at every point: arrays, integrals, and whatever `ask` puts to the verifier.

    `is_coarse` takes each integral by the rule of twice the step. `wider` stretches its grid.
    """

    def __init__(self, ask: Callable[[Term], Block], wider: float = 1) -> None:
        self.ask, self.wider, self.is_coarse = ask, wider, False
        self._known: dict[Term, Block] = {}
        self._tables: dict[tuple[object, ...], Table] = {}
        self._weights: dict[Integral, Block] = {}

    def __call__(self, term: Term) -> Block:
        is_log = is_call(term, "log")
        if isinstance(integral := term.parts[0] if is_log else term, Integral):
            log_scale, value = self._summed(integral)
            return block(log_scale + np.log(value) if is_log else np.exp(log_scale) * value)
        if term not in self._known:
            self._known[term] = (
                Doubles({}, self).constants(term) if isinstance(term, Array | Matrix) else self.ask(term)
            )
        return self._known[term]

    def _summed(self, integral: Integral) -> tuple[float, Block]:
        ranges, points, logs, coarse = self.table(integral)
        if integral not in self._weights:
            self._weights[integral] = self.at_points(integral.weight, ranges, points)
        scale = logs.max()
        terms = np.where(logs > scale - 700, np.exp(logs - scale) * self._weights[integral], 0)
        return scale, terms @ coarse if self.is_coarse else terms.sum()

    def table(self, integral: Integral) -> Table:
        if (key := (integral.density, *map(id, chain(*integral.ranges)))) not in self._tables:
            was_coarse, self.is_coarse = self.is_coarse, False
            self._tables[key], self.is_coarse = self._tabulated(integral), was_coarse
        return self._tables[key]

    def _tabulated(self, integral: Integral) -> Table:
        ranges = integral.ranges
        ends = Doubles({}, self)
        axes = [Axis(ends(lower).item(), ends(upper).item()) for x, lower, upper in ranges if not x.atoms]
        atoms = np.array(list(product(*(map(float, x.atoms) for x, _, _ in ranges if x.atoms))))
        order = sorted(ranges, key=lambda each: bool(each.x.atoms))

        def crossed(points: Block) -> Block:
            return np.hstack([np.repeat(points, len(atoms), axis=0), np.tile(atoms, (len(points), 1))])

        def log_density(points: Block) -> Block:
            logs = self.at_points(integral.density, order, crossed(points), in_logs=True)
            return np.logaddexp.reduce(logs.reshape(len(points), -1), axis=1)

        rule = grid(axes, log_density, self.wider)
        points = crossed(rule.points)
        logs = self.at_points(integral.density, order, points, True) + np.repeat(rule.log_weights, len(atoms))
        coarse = np.repeat(rule.coarse, len(atoms))
        for k, (x, _, _) in enumerate(order):
            if x.atoms and x.upper is INFINITY:  # a series is cut, and the coarse rule cuts it sooner
                coarse = coarse * (points[:, k] < float(x.atoms[len(x.atoms) // 2]))
        if not np.isfinite(logs.max()):
            raise Undecided("the mass of an integral in these steps was not found")
        return Table(order, points, logs, coarse)

    def at_points(self, term: Term, ranges: list[Range], points: Block, in_logs: bool = False) -> Block:
        """Where doubles give no value, far out in a tail, there is taken to be no mass."""
        sizes = [prod(self(part).shape) for part in walk(term) if isinstance(part, Array | Matrix)]
        sizes += [max(sizes, default=1) * INNER_NODES] * is_nested(term)
        found = []
        for some in np.array_split(points, 1 + len(points) * max(sizes, default=1) // _MOST_ENTRIES):
            doubles = Doubles({each.x: some[:, k, None, None] for k, each in enumerate(ranges)}, self)
            found.append(np.broadcast_to(doubles.log(term) if in_logs else doubles(term), (len(some), 1, 1)).ravel())
        values = np.concatenate(found)
        return np.where(np.isfinite(values), values, -np.inf if in_logs else 0)
