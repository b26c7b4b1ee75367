"""An expression at the nodes of a tensor rule, in balls.

Each part is computed only along the axes that it depends on, and exp(s + t) as exp(s) exp(t). Cells that share an
interval share the parts along it. Parts on several axes may be computed in `words`, if those have digits enough.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Iterable, Sequence
from enum import IntEnum
from functools import cached_property, partial, reduce
from operator import add, mul, truediv
from typing import Any, TypeAlias

import numpy as np
from flint import arb, ctx, fmpq

from verify.algebra.expr import Apply, Expr, Function, Product, Variable, argument_of, exp
from verify.algebra.rewrite import separate
from verify.algebra.values import ball, raise_ball
from verify.analysis.patches import gauss_legendre
from verify.cubature.inner import Inner, is_inner
from verify.cubature.linear import Linears, is_atom
from verify.cubature.words import functions
from verify.cubature.words.arithmetic import Words
from verify.precision import check_time

Balls: TypeAlias = Any  # one `arb`, or a NumPy array of them with a dimension for each axis; or `Words`
Axes: TypeAlias = tuple[int, ...]
Nested: TypeAlias = Callable[["Grids", dict[Expr, fmpq]], list["Part"]]  # factors of a product of inner integrals
_MOST_KEPT = 1_000_000  # balls


class Width(IntEnum):
    """What holds the middle of a ball."""

    DOUBLE = 1
    PAIR = 2
    ARB = 3


class Nodes:
    """Points along one axis, with their weights."""

    def __init__(self, axis: int, dimension: int, points: Sequence[arb], weights: Sequence[arb]) -> None:
        self.points = np.array(points, object).reshape([-1 if k == axis else 1 for k in range(dimension)])
        self.weights = np.array(weights, object)

    @cached_property
    def weights_in_words(self) -> list[Words]:
        """In doubles and in pairs, each shaped like the points."""
        return [Words.of(self.weights.reshape(self.points.shape), is_pair) for is_pair in (False, True)]

    @classmethod
    def gauss(cls, axis: int, dimension: int, start: arb, stop: arb, count: int) -> Nodes:
        centre, radius = (start + stop) / 2, (stop - start) / 2
        nodes, weights = gauss_legendre(count, ctx.prec)
        return cls(axis, dimension, [centre + radius * node for node in nodes], [radius * each for each in weights])


SUMMED = Nodes(0, 1, [arb(0)], [arb(1)])  # stands for an axis that has been summed


class Part:
    """An operation on other parts; and the same `in_words`, unless that must go by way of Arb."""

    __slots__ = ("axes", "in_words", "inputs", "operation")

    def __init__(
        self,
        operation: Callable[..., Balls] | None,
        *inputs: Part,
        axes: Axes = (),
        in_words: Callable[..., Words] | None = None,
    ) -> None:
        self.operation, self.inputs = operation, inputs
        self.in_words = operation if operation in (add, mul, truediv) else in_words
        self.axes: Axes = axes or tuple(sorted({k for each in inputs for k in each.axes}))


class Grids:
    def __init__(self, variables: Sequence[Variable], linears: Linears, nested: Nested | None = None) -> None:
        self.variables, self.linears, self._nested = variables, linears, nested
        self.nodes: Sequence[Nodes] = ()  # those at hand, and the accuracy that is wanted of any integral at them
        self.nats = 0.0
        self._parts: dict[Expr, Part] = {x: Part(None, axes=(k,)) for k, x in enumerate(variables)}
        self._shared: dict[tuple[Width | Nodes, ...], dict[Part, Balls]] = {}
        self._reused: set[Part] = set()
        self._kept = 0

    def values(self, part: Part, nodes: Sequence[Nodes], nats: float = 0, width: Width = Width.ARB) -> Balls:
        self.nodes, self.nats = nodes, nats
        return self.each([part], nodes, lambda values: values, width)[0]

    def each(
        self, parts: Sequence[Part], nodes: Sequence[Nodes], then: Callable[[Balls], Balls], width: Width = Width.ARB
    ) -> list[Balls]:
        """`then` of each part's values. Those of a part on one axis are Arb's, whatever the `width`."""
        if self._kept > _MOST_KEPT:
            self._shared, self._kept = {}, 0
        known: dict[tuple[Width, Axes], dict[Part, Balls]] = {(each, tuple(range(len(nodes)))): {} for each in Width}

        def computed(part: Part, width: Width) -> Balls:
            if width is Width.ARB:
                return part.operation(*map(value, part.inputs)) if part.operation else nodes[part.axes[0]].points
            if len(part.axes) < 2:
                return Words.of(value(part), width is Width.PAIR)
            if part.in_words:
                return part.in_words(*(value(each, width) for each in part.inputs))
            assert part.operation
            inputs = (value(each, width).balls() if len(each.axes) > 1 else value(each) for each in part.inputs)
            return Words.of(part.operation(*inputs), width is Width.PAIR)

        def value(part: Part, width: Width = Width.ARB) -> Balls:
            if (table := known.get((width, part.axes))) is None:
                table = known[width, part.axes] = self._shared.setdefault((width, *(nodes[k] for k in part.axes)), {})
            if (found := table.get(part)) is None:
                check_time()
                found = computed(part, width)
                if len(part.axes) < len(nodes):
                    table[part] = found
                    self._kept += getattr(found if width is Width.ARB else found.high, "size", 1)
                elif part in self._reused:
                    table[part] = found
            return found

        with np.errstate(all="ignore"):
            return [then(value(part, width if len(part.axes) > 1 else Width.ARB)) for part in parts]

    def part(self, expr: Expr) -> Part:
        if expr in self._parts:
            self._reused.add(self._parts[expr])
        else:
            self._parts[expr] = self._compiled(expr)
        return self._parts[expr]

    def _compiled(self, expr: Expr) -> Part:
        if not expr.free:
            return Part(partial(ball, expr))
        if not is_atom(expr):
            return _folded(add, self._by_axes(expr))
        if exponent := argument_of(exp, expr):
            return _folded(mul, self._exponentials(exponent))
        if isinstance(expr, Product):
            return self._product(expr)
        assert isinstance(expr, Apply)
        if isinstance(expr.function, Inner):
            return self._inner({expr: fmpq(1)})[0]
        return _applied(expr.function, *map(self.part, expr.arguments))

    def _inner(self, powers: dict[Expr, fmpq]) -> list[Part]:
        assert self._nested
        return self._nested(self, powers)

    def _by_axes(self, expr: Expr) -> list[Part]:
        """Its terms, added up for each set of axes. The constant goes with the smallest."""
        constant, terms = self.linears[expr]
        return self._combination(constant, terms)

    def _combination(self, constant: arb, terms: dict[Expr, arb]) -> list[Part]:
        """Terms that share their factor in some variable are added up first, on the axes that are left."""
        parts, terms = [], dict(terms)
        for x in self.variables:
            alike: dict[Expr, dict[Expr, Expr]] = {}
            for atom in terms:
                if x in atom.free and len(atom.free) > 1:
                    rest, own = separate(atom, x)
                    if own.free == {x}:
                        alike.setdefault(own, {})[atom] = rest
            for own, rests in alike.items():
                if len(rests) > 1:
                    inner = self.linears.combined((rest, terms.pop(atom)) for atom, rest in rests.items())
                    parts.append(Part(mul, _folded(add, self._combination(*inner)), self.part(own)))
        parts += [_times(c, self.part(atom)) for atom, c in terms.items()]
        if not parts:  # the shared factor's cofactors were constants, once their exponents were multiplied out
            return [_constant(constant)]
        first, *others = _gathered(add, parts)
        return [first if constant.is_zero() else Part(add, first, _constant(constant)), *others]

    def _exponentials(self, exponent: Expr) -> list[Part]:
        """One exponential costs as much as seven products, so none is taken on more axes than need be."""
        parts = self._by_axes(exponent)
        widest = [each for each in parts if not any(set(each.axes) < set(other.axes) for other in parts)]
        sums: dict[Part, list[Part]] = {each: [] for each in widest}
        for part in parts:
            sums[next(each for each in widest if set(part.axes) <= set(each.axes))].append(part)
        return [_applied(exp, _folded(add, each)) for each in sums.values()]

    def _factors(self, base: Expr) -> list[Part]:
        """c + k exp(s) exp(t) is k exp(s) (c/(k exp(s)) + exp(t)): one operation on the whole grid."""
        constant, terms = self.linears[base]
        if len(terms) == 1 and len(base.free) > 1 and (exponent := argument_of(exp, atom := next(iter(terms)))):
            first, *others = self._exponentials(exponent)
            if others and terms[atom] > 0:
                first = _times(terms[atom], first)
                return [first, Part(add, Part(truediv, _constant(constant), first), _folded(mul, others))]
        return [self.part(base)]

    def _product(self, expr: Product) -> Part:
        """Bases with one power and one set of axes are multiplied before they are raised."""
        alike: dict[tuple[fmpq, Axes], list[Part]] = {}
        above: list[Part] = []
        below: list[Part] = []
        if inner := {base: power for base, power in expr.factors.items() if is_inner(base)}:
            above += self._inner(inner)
        for base, power in (each for each in expr.factors.items() if each[0] not in inner):
            if exponent := argument_of(exp, base):
                above += self._exponentials(exponent)
            else:
                for part in self._factors(base):
                    alike.setdefault((power, part.axes), []).append(part)
        for (power, axes), bases in alike.items():
            is_divided = power == -1 and len(axes) == len(expr.free) and len(alike) + len(above) > 1
            whole = _folded(mul, bases)
            (below if is_divided else above).append(whole if is_divided else _power(whole, power))
        return reduce(partial(Part, truediv), below, _folded(mul, _gathered(mul, above)))


def _constant(number: arb) -> Part:
    return Part(lambda: number)


def _times(number: arb, part: Part) -> Part:
    """Of a product, it goes to the factor with the fewest axes."""
    if number == 1:
        return part
    if part.operation is mul:
        small, large = sorted(part.inputs, key=lambda each: len(each.axes))
        if len(small.axes) < len(part.axes):
            return Part(mul, _times(number, small), large)
    return Part(mul, part, _constant(number))


def _power(base: Part, power: fmpq) -> Part:
    return base if power == 1 else Part(partial(raised, power), base, in_words=partial(functions.raised, power))


def _applied(function: Function, *arguments: Part) -> Part:
    in_words = partial(functions.applied, function) if function.series and len(arguments) == 1 else None
    return Part(np.frompyfunc(function.ball, len(arguments), 1), *arguments, in_words=in_words)


def _gathered(operation: Callable[[Balls, Balls], Balls], parts: Iterable[Part]) -> list[Part]:
    """One part for each set of axes, the smallest first."""
    alike: dict[Axes, list[Part]] = {}
    for part in parts:
        alike.setdefault(part.axes, []).append(part)
    return [_folded(operation, alike[axes]) for axes in sorted(alike, key=len)]


def _folded(operation: Callable[[Balls, Balls], Balls], parts: Sequence[Part]) -> Part:
    """As a balanced tree, which is shallow, and holds few arrays at once."""
    if len(parts) == 1:
        return parts[0]
    half = (len(parts) + 1) // 2
    return Part(operation, _folded(operation, parts[:half]), _folded(operation, parts[half:]))


def raised(power: fmpq, bases: Balls) -> Balls:
    if power in (1, 2):
        return bases * bases if power == 2 else bases
    found = bases ** arb(power)
    return (
        found
        if power < 0 or all(map(arb.is_finite, found.flat))
        else np.frompyfunc(partial(raise_ball, power=power), 1, 1)(bases)
    )


def summed(values: Balls, nodes: Sequence[Nodes], kept: Axes = ()) -> Balls:
    """The rule's sum along each axis that is not `kept`. With none kept it is one ball, and with one it is Arb's."""
    if isinstance(values, Words):
        return _summed_in_words(values, nodes, kept)
    values = np.asarray(values, object).reshape(np.shape(values) or [1] * len(nodes))
    for axis in reversed(range(len(nodes))):
        if axis not in kept and nodes[axis] is not SUMMED:
            weights = nodes[axis].weights
            line = weights if values.shape[axis] > 1 else weights.sum(keepdims=True)
            shape = (*values.shape[:axis], 1, *values.shape[axis + 1 :])
            values = (line @ values.reshape(math.prod(shape[:axis]), len(line), -1)).reshape(shape)
    return values if kept else values.item()


def _summed_in_words(values: Words, nodes: Sequence[Nodes], kept: Axes) -> Balls:
    with np.errstate(all="ignore"):
        for axis, each in enumerate(nodes):
            if axis not in kept and each is not SUMMED:
                values = (values * each.weights_in_words[values.low is not None]).total(axis)
        return values if len(kept) > 1 else values.balls() if kept else values.balls().item()
