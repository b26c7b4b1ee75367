"""A plate's expressions, evaluated down its columns."""

from collections.abc import Iterable, Sequence
from functools import cached_property, reduce
from operator import mul
from typing import TypeAlias

from flint import arb, fmpq

from verify.algebra.expr import Apply, Expr, Number, Product, Select, Sum, Variable, as_expr
from verify.algebra.values import ball, raise_ball
from verify.precision import check_time
from verify.probability.definition import Plate
from verify.probability.support import Support

Real: TypeAlias = fmpq | arb  # a ball that is not finite is a value that is undefined, or was not found


class Columns:
    """`numeric` are the slots whose entries are constants. Rationals stay exact."""

    def __init__(self, plate: Plate) -> None:
        self.plate, self.count = plate, len(plate.columns[plate.value])
        self._done: dict[Expr, Sequence[Real]] = {}

    @cached_property
    def numeric(self) -> frozenset[Variable]:
        columns = self.plate.columns.items()
        return frozenset(slot for slot, own in columns if not any(e.free for e in own if isinstance(e, Expr)))

    def __call__(self, expr: Expr) -> Sequence[Real]:
        """Its value in each row. It holds no variable but the `numeric` slots."""
        if expr not in self._done:
            check_time()
            self._done[expr] = self._compute(expr)
        return self._done[expr]

    def _compute(self, expr: Expr) -> Sequence[Real]:
        if not expr.free:
            return [_real(expr)] * self.count
        if isinstance(expr, Variable):
            return [entry if isinstance(entry, fmpq) else _real(entry) for entry in self.plate.columns[expr]]
        if isinstance(expr, Sum):
            terms = [self(t) if c == 1 else [v * c for v in self(t)] for t, c in expr.terms.items()]
            return [sum(row, expr.constant) for row in zip(*terms, strict=True)]
        if isinstance(expr, Product):
            factors = [self(b) if p == 1 else [_raised(v, p) for v in self(b)] for b, p in expr.factors.items()]
            return [reduce(mul, row) for row in zip(*factors, strict=True)]
        if isinstance(expr, Apply):
            return list(map(expr.function.ball, *(map(arb, self(argument)) for argument in expr.arguments)))
        assert isinstance(expr, Select)
        return list(map(_chosen, self(expr.test), *map(self, expr.branches)))

    def groups(self, slots: Iterable[Variable]) -> list[list[int]]:
        """The rows, gathered by their entries in these slots."""
        found: dict[object, list[int]] = {}
        keys = zip(*(self.plate.columns[slot] for slot in slots), strict=True)
        for row, key in enumerate(keys):
            found.setdefault(key, []).append(row)
        return list(found.values()) or [list(range(self.count))]

    def entries(self, row: int, slots: Iterable[Variable]) -> dict[Variable, Expr]:
        return {slot: as_expr(self.plate.columns[slot][row]) for slot in slots}


def _real(constant: Expr) -> Real:
    return constant.value if isinstance(constant, Number) else ball(constant)


def _raised(base: Real, power: fmpq) -> Real:
    if isinstance(base, fmpq) and base and power.q == 1 and abs(power) <= 64:
        return base ** int(power)
    return base if base == 0 and power > 0 else raise_ball(arb(base), power)


def _chosen(test: Real, negative: Real, zero: Real, positive: Real) -> Real:
    return negative if test < 0 else positive if test > 0 else zero if test == 0 else arb.nan()


def rows_to_judge(plate: Plate, support: Support) -> list[int]:
    """If the requirements hold in these rows, they hold in all."""
    columns, rows = Columns(plate), {0}
    for event, _, whole, _ in plate.requirements:
        if not (slots := event.free & plate.columns.keys()) or (not whole and support.is_certain(event)):
            continue
        if whole or not event.free <= columns.numeric:
            rows.update(group[0] for group in columns.groups(slots))
        else:
            rows.update(row for row, value in enumerate(columns(event)) if not value > 0)
    return sorted(rows)
