"""A design in a book's notation: y, X and β, with W for unequal precisions, and Λ and b for a normal prior."""

from typing import NamedTuple

from derive.rules.steps import Phrase
from derive.rules.textbook.page import say
from derive.rules.tied.design import Design, Rows
from derive.rules.tied.forms import index_of, tidied
from derive.rules.tied.grouping import stem_of
from derive.rules.tied.joint import Joint
from derive.rules.tied.nodes import joint_density
from derive.rules.tied.wording import MOST_LISTED, figures, in_words, joined, listed, names
from derive.terms import printing
from derive.terms.arithmetic import is_number, product
from derive.terms.arrays import Array, Element, Matrix, Unknown, transposed
from derive.terms.core import INFINITY, Call, Named, Term, as_term

_MOST_CHARACTERS = 60  # of a row of the design that is shown


class Part(NamedTuple):
    """Rows whose variances are multiples of one `variance`.

    For the data, `left` is Xᵀ or XᵀW, `target` is y and `design` is X. For the prior, they are Λ, b and nothing.
    """

    height: Term
    variance: Term
    weight: list[Term]
    design: list[Term]
    target: Term | None

    @property
    def _left(self) -> list[Term]:
        return [*map(transposed, self.design), *self.weight]

    @property
    def precision(self) -> Term:
        return product(*self._left, *self.design)

    @property
    def pull(self) -> Term:
        return as_term(0) if self.target is None else product(*self._left, self.target)

    def squares(self, at: Term) -> Term:
        gap = (
            at if self.target is None else self.target - product(*self.design, at) if self.design else at - self.target
        )
        return Call("*", transposed(gap), *self.weight, gap)


class Notation:
    """The next step defines its letters."""

    def __init__(self, joint: Joint, design: Design) -> None:
        self.joint, self.design, page = joint, design, joint.page
        members = [x for x in design.starts if isinstance(x, Unknown)]
        stems = {stem_of(x.name[:-1] if x.index else x.name) for x in members}
        name = stems.pop() if len(stems) == 1 else page.name("beta", "theta", "gamma", "u")
        self.vector = Unknown(name, -INFINITY, INFINITY, design.size)
        if stems:
            page.unsaid.append(say("{}", Call("==", self.vector, listed(names(members), self.vector))))
        sorts: dict[object, list[Rows]] = {}
        for rows in (*design.data, *design.priors):
            sorts.setdefault((rows.is_prior, printing.code(rows.spread.scale)), []).append(rows)
        self.data = self._parts([each for each in sorts.values() if not each[0].is_prior])
        self.priors = self._prior_parts([each for each in sorts.values() if each[0].is_prior])
        self.parts = [*self.data, *self.priors]

    @property
    def density(self) -> Term:
        """The model's own joint density, with the block as one vector."""
        at: dict[Term, Term] = {
            x: Element("", x.index, self.vector, range(start, start + x.count))
            for x, start in self.design.starts.items()
            if isinstance(x, Unknown)
        }
        return joint_density(node.at(at) for node in self.joint.declared)

    def _stacked(self, name: str, sort: list[Rows], columns: list[list[Term]]) -> Matrix:
        return Matrix(name, [(rows.node.count, own) for rows, own in zip(sort, columns, strict=True)])

    def _precisions(self, name: str, sort: list[Rows]) -> Matrix:
        return self._stacked(name, sort, [[1 / rows.spread.constant] for rows in sort])

    def _parts(self, sorts: list[list[Rows]]) -> list[Part]:
        page, parts = self.joint.page, []
        for place, sort in enumerate(sorts):
            mark, first = "₁₂₃₄₅₆₇₈₉"[place % 9] * (len(sorts) > 1), sort[0]
            seen = {stem_of(printing.text(each)) for rows in sort for each in names([rows.node.subject])} or {"y"}
            is_plain = len(seen) == 1 and all(rows.response is rows.node.subject for rows in sort) and not mark
            is_plain = is_plain and len(name := seen.pop()) == 1
            name = name if is_plain else page.name("y" + mark, "z" + mark, "r" + mark)
            y = self._stacked(name, sort, [[rows.response] for rows in sort])
            x = self._stacked(
                "X" + mark if "X" in page.model.given else page.name("X" + mark, "Z" + mark),
                sort,
                [rows.columns for rows in sort],
            )
            n = page.letter(sum(rows.node.count for rows in sort), "n" + mark, "N" + mark)
            self._describe(x, None if is_plain else y, sort)
            constants = {printing.code(rows.spread.constant) for rows in sort}
            if len(constants) == 1 and not index_of(first.spread.constant):
                if is_number(first.spread.constant, 1) or not first.spread.powers:
                    parts.append(Part(n, first.node.variance, [], [x], y))
                    continue
            w = self._precisions(page.name("W" + mark, "D" + mark), sort)
            page.unsaid.append(self._in_units("{} is diagonal with the precisions of the rows", w, first))
            parts.append(Part(n, first.spread.scale, [w], [x], y))
        return parts

    def _in_units(self, words: str, matrix: Term, rows: Rows) -> Phrase:
        if not rows.spread.powers:
            return say(words, matrix)
        return say(words + " in units of {}", matrix, tidied(1 / rows.spread.scale))

    def _describe(self, x: Matrix, y: Matrix | None, sort: list[Rows]) -> None:
        page, rows = self.joint.page, sort[0]
        is_simple = not sort[1:] and not any(isinstance(x, Unknown) and x.index for x in self.design.starts)
        if is_simple and len(printing.text(row := listed(rows.columns))) <= _MOST_CHARACTERS:
            page.unsaid.append(say("{} has the rows {}", x, row))
            self.joint.introduce(*rows.columns)
        else:
            page.unsaid.append(say("{} holds the multiples of {} in the mean of each row", x, self.vector))
        if y is not None:
            words = (
                "{} has the rows {}"
                if not sort[1:]
                else "{} holds the observed values, less any constant in their means"
            )
            page.unsaid.append(say(words, y, *[rows.response] * (not sort[1:])))

    def _prior_parts(self, sorts: list[list[Rows]]) -> list[Part]:
        page, parts, centre = self.joint.page, [], None
        if any(mean := self.design.prior_mean):
            centre = Array(page.name("b", "b₀", "m₀"), "", mean)
            is_short = len(mean) <= MOST_LISTED
            page.unsaid.append(say("the prior mean is {}" + " = {}" * is_short, centre, *[figures(mean)] * is_short))
        for place, sort in enumerate(sorts):
            a, mark = (
                self._stacked("", sort, [rows.columns for rows in sort]),
                "₁₂₃₄₅₆₇₈₉"[place % 9] * (len(sorts) > 1),
            )
            own = Named(page.name("Λ" + mark), Call("*", transposed(a), self._precisions("", sort), a))
            if sorts[1:]:
                first, last = (names([rows.node.subject])[0] for rows in (sort[0], sort[-1]))
                whose = (
                    say("{} to {}", first, last) if sort[3:] else in_words(names(rows.node.subject for rows in sort))
                )
                page.unsaid.append(joined(say("{} comes from the prior of ", own), whose))
            else:
                page.unsaid.append(self._in_units("{} is the prior's precision matrix", own, sort[0]))
            parts.append(Part(as_term(sum(rows.node.count for rows in sort)), sort[0].spread.scale, [own], [], centre))
        return parts
