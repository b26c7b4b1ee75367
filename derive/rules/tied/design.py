"""A block of jointly normal unknowns, as matrices. Each of its priors is one more row, beside the observations."""

from collections.abc import Collection, Sequence
from functools import cached_property
from math import prod
from typing import NamedTuple

from flint import fmpq, fmpq_mat

from derive.rules.textbook.page import NotCovered
from derive.rules.tied.forms import Monomial, index_of, line_in, mentions, monomial, tidied, unknowns_in
from derive.rules.tied.nodes import Node
from derive.rules.tied.values import Values
from derive.terms import printing
from derive.terms.arithmetic import product, total
from derive.terms.arrays import Array, Element, Unknown
from derive.terms.core import Call, Term, walk

_MOST_COLUMNS = 300
_MOST_EXACT = 60, 400_000  # columns and entries, of a design that is worked out in rationals
_MOST_ROUNDED = 6000  # entries such as logarithms, each of which costs as much as a hundred rational ones
_RATIONAL = ("+", "*", "/", "^", "neg", "abs", "min", "max", "<", "<=", ">", ">=", "==", "!=", "and", "or", "not")


def _functions_of_data(terms: list[Term]) -> int:
    calls = {part for term in terms for part in walk(term) if isinstance(part, Call) and part.name not in _RATIONAL}
    return sum(any(isinstance(part, Array) for part in walk(call)) for call in calls)


class Rows(NamedTuple):
    """In each, `columns` times the block is normal about `response`, with variance `spread`."""

    node: Node
    columns: list[Term]
    response: Term
    spread: Monomial

    @property
    def is_prior(self) -> bool:
        return isinstance(self.node.subject, Unknown)


class Solution(NamedTuple):
    """With every unknown scale put to 1. `volume` is the product of the rows' precisions, over the block's."""

    mean: list[fmpq]
    covariance: fmpq_mat
    squares: fmpq
    volume: fmpq

    def entry(self, row: int, column: int) -> fmpq:
        return self.covariance[row, column]


def normal_block(nodes: Sequence[Node], kept: Collection[Term]) -> list[Unknown]:
    """The normal and flat unknowns that stand only in the means of normals, and linearly."""
    own = (node.subject for node in nodes if node.form.is_normal or node.is_flat)
    block = {x: None for x in own if isinstance(x, Unknown) and x not in kept}
    for node in nodes:
        if not node.is_flat:
            for x in unknowns_in(*(node.arguments[1:] if node.form.is_normal else node.terms)):
                block.pop(x, None)
    for node in nodes:
        if node.form.is_normal and not _is_linear(node.arguments[0], block):
            for x in reversed(unknowns_in(node.arguments[0])):
                if not _is_linear(node.arguments[0], block):
                    block.pop(x, None)
    return list(block)


def _is_linear(term: Term, block: Collection[Term]) -> bool:
    try:
        line_in(term, block)
    except NotCovered:
        return False
    return True


class Design:
    """`starts` has each member's first column, and `others` are the nodes that do not speak of the block."""

    def __init__(self, nodes: Sequence[Node], block: list[Unknown], values: Values) -> None:
        self.values, self.starts, self.size = values, dict[Term, int](), 0
        for x in block:
            self.starts[x], self.size = self.size, self.size + x.count
        if not 0 < self.size <= _MOST_COLUMNS:
            raise NotCovered
        own = {node: None for node in nodes if any(mentions(term, self.starts) for term in node.terms)}
        self.others = [node for node in nodes if node not in own]
        self.rows = [self._rows(node) for node in own if not node.is_flat]
        self.data = [each for each in self.rows if not each.is_prior]
        self.priors = [each for each in self.rows if each.is_prior]
        if not self.data or any(each.node.subject not in self.starts for each in self.priors):
            raise NotCovered

    def place(self, member: Term) -> int:
        return self.starts[member.whole] + member.places[0] if isinstance(member, Element) else self.starts[member]

    def _rows(self, node: Node) -> Rows:
        is_prior = isinstance(node.subject, Unknown)
        slopes, shift = line_in(node.subject - node.arguments[0] if is_prior else node.arguments[0], self.starts)
        spread = monomial(node.variance)
        if unknowns_in(shift, *slopes.values()) or index_of(spread.scale):
            raise NotCovered
        columns: list[list[Term]] = [[] for _ in range(self.size)]
        for member, slope in slopes.items():
            if not index_of(member):
                columns[self.place(member)].append(slope)
                continue
            whole, places = (
                (member.whole, member.places) if isinstance(member, Element) else (member, range(node.count))
            )
            which = Array("", "i", list(map(fmpq, places)))
            for k in set(places):
                columns[self.starts[whole] + k].append(product(slope, which == k))
        return Rows(node, list(map(total, columns)), tidied(-shift if is_prior else node.subject - shift), spread)

    @property
    def height(self) -> int:
        return sum(each.node.count for each in self.data)

    @property
    def flats(self) -> int:
        return self.size - sum(each.node.count for each in self.priors)

    @property
    def has_known_variances(self) -> bool:
        return not any(rows.spread.powers for rows in self.rows)

    @property
    def shares_a_scale(self) -> bool:
        """Whether every variance is a multiple of one unknown one."""
        return len({printing.code(rows.spread.scale) for rows in self.rows}) == 1 and not self.has_known_variances

    @cached_property
    def is_small(self) -> bool:
        rounded = sum(rows.node.count * _functions_of_data([*rows.columns, rows.response]) for rows in self.rows)
        return self.size <= _MOST_EXACT[0] and self.size * self.height <= _MOST_EXACT[1] and rounded <= _MOST_ROUNDED

    def _matrix(self, rows: Rows, terms: list[Term]) -> fmpq_mat:
        """With a row for each term."""
        count = rows.node.count
        return fmpq_mat(len(terms), count, [value for term in terms for value in self.values.rows(term, count)])

    @cached_property
    def prior_mean(self) -> list[fmpq]:
        """0 for a flat unknown. Each prior speaks only of the unknowns before it."""
        mean = [fmpq(0)] * self.size
        for rows in self.priors:
            if any(any(self.values.rows(each.response, 1)) for each in self.priors):
                count, start = rows.node.count, self.starts[rows.node.subject]
                before = fmpq_mat(1, self.size, mean) * self._matrix(rows, rows.columns)
                mean[start : start + count] = (self._matrix(rows, [rows.response]) - before).entries()
        return mean

    @cached_property
    def solution(self) -> Solution:
        size, volume = self.size, fmpq(1)
        gram = fmpq_mat(size + 1, size + 1)
        for rows in self.rows:
            terms, constant = [*rows.columns, rows.response], rows.spread.constant
            variances = self.values.rows(constant, 1)
            if min(variances) <= 0:
                raise NotCovered
            plain = self._matrix(rows, terms)
            weighted = (
                self._matrix(rows, [term / constant for term in terms]) if variances[1:] else plain / variances[0]
            )
            gram += weighted * plain.transpose()
            volume /= prod(variances) if variances[1:] else variances[0] ** rows.node.count
        table = gram.table()
        precision, pull = fmpq_mat([row[:size] for row in table[:size]]), fmpq_mat(size, 1, table[size][:size])
        if not (determinant := precision.det()) > 0:
            raise NotCovered
        mean = (covariance := precision.inv()) * pull
        squares = table[size][size] - (pull.transpose() * mean)[0, 0]
        return Solution(mean.entries(), covariance, squares, volume / determinant)
