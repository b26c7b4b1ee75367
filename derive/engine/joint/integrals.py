"""The value of what a step leaves to be integrated, with an estimate of its error."""

from collections.abc import Callable
from itertools import product
from math import prod

import numpy as np

from derive.engine.joint.doubles import Block, Doubles, block
from derive.engine.joint.grids import Axis, grid
from derive.terms.arithmetic import is_call
from derive.terms.arrays import Array, Integral, Matrix, Range
from derive.terms.core import INFINITY, Term, walk
from verify import Undecided

_MOST_ENTRIES = 2_000_000  # of the arrays that are held at once


class Outside:
    """What is the same at every point: arrays, integrals, and whatever `ask` puts to the verifier.

    `is_coarse` takes each integral by the rule of twice the step. `wider` stretches its grid.
    """

    def __init__(self, ask: Callable[[Term], Block], wider: float = 1) -> None:
        self.ask, self.wider, self.is_coarse = ask, wider, False
        self._known: dict[Term, Block] = {}
        self._sums: dict[tuple[Term, bool], tuple[float, Block]] = {}

    def __call__(self, term: Term) -> Block:
        is_log = is_call(term, "log")
        if isinstance(integral := term.parts[0] if is_log else term, Integral):
            if (key := (integral, self.is_coarse)) not in self._sums:
                self._sums[key] = self._summed(integral)
            log_scale, value = self._sums[key]
            return block(log_scale + np.log(value) if is_log else np.exp(log_scale) * value)
        if term not in self._known:
            self._known[term] = (
                Doubles({}, self).constants(term) if isinstance(term, Array | Matrix) else self.ask(term)
            )
        return self._known[term]

    def _summed(self, integral: Integral) -> tuple[float, Block]:
        _, logs, weights, coarse = self.table(integral)
        scale = logs.max()
        terms = np.where(logs > scale - 700, np.exp(logs - scale) * weights, 0)
        return scale, terms @ coarse if self.is_coarse else terms.sum()

    def table(self, integral: Integral) -> tuple[Block, Block, Block, Block]:
        """The nodes, with the log of the mass at each, the integral's weight there, and its share in the coarse rule."""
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
        return points, logs, self.at_points(integral.weight, order, points), coarse

    def at_points(self, term: Term, ranges: list[Range], points: Block, in_logs: bool = False) -> Block:
        """Where doubles give no value, far out in a tail, there is taken to be no mass."""
        sizes = [prod(self(part).shape) for part in walk(term) if isinstance(part, Array | Matrix)]
        found = []
        for some in np.array_split(points, 1 + len(points) * max(sizes, default=1) // _MOST_ENTRIES):
            doubles = Doubles({each.x: some[:, k, None, None] for k, each in enumerate(ranges)}, self)
            found.append(np.broadcast_to(doubles.log(term) if in_logs else doubles(term), (len(some), 1, 1)).ravel())
        values = np.concatenate(found)
        return np.where(np.isfinite(values), values, -np.inf if in_logs else 0)
