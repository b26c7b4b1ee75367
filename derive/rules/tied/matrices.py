"""A design in a book's notation: y, X and β, with W for unequal precisions, and Λ and b for a normal prior."""

from typing import NamedTuple

from derive.rules.steps import Phrase
from derive.rules.textbook.page import listing, say
from derive.rules.tied.design import Design, Rows
from derive.rules.tied.forms import index_of, tidied
from derive.rules.tied.grouping import stem_of
from derive.rules.tied.joint import Joint
from derive.rules.tied.nodes import joint_density
from derive.rules.tied.wording import MOST_LISTED, figures, in_words, joined, listed, names
from derive.terms import printing
from derive.terms.arithmetic import is_number, product
from derive.terms.arrays import Array, Element, Indexed, Matrix, Unknown, transposed
from derive.terms.core import INFINITY, Call, Named, Term, Variable, as_term, walk
from derive.terms.lettering import SUBSCRIPTS

_MOST_CHARACTERS = 60  # of a row of the design that is shown
_MOST_SAMPLES = 3  # that are named


def weighted_square(gap: Term, weight: list[Term], is_scalar: bool) -> Term:
    return product(*weight, gap**2) if is_scalar else Call("*", transposed(gap), *weight, gap)


class Part(NamedTuple):
    """Rows whose variances are multiples of one `variance`.

    For the data, `weight` is W or nothing, `design` is X and `target` is y. For a prior they are Λ, nothing and b.
    """

    height: Term
    variance: Term
    weight: list[Term]
    design: list[Term]
    target: Term | None
    is_scalar: bool = False  # it is the prior of one coefficient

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
        return weighted_square(gap, self.weight, self.is_scalar)


class Notation:
    """The next step defines its letters."""

    def __init__(self, joint: Joint, design: Design) -> None:
        self.joint, self.design, page = joint, design, joint.page
        members = [x for x in design.starts if isinstance(x, Unknown)]
        stem = stem_of(members[0].name[:-1] if members[0].index else members[0].name)
        in_order = [f"{stem}[{k + 1}]" for k in range(len(members))]
        is_whole = len(members) == 1 or [x.name for x in members] == in_order
        name = stem if is_whole else page.name("beta", "theta", "gamma", "u")
        self.vector = Unknown(name, -INFINITY, INFINITY, design.size)
        if not is_whole:
            page.unsaid.append(say("{}", Call("==", self.vector, listed(names(members), self.vector))))
        sorts: dict[object, list[Rows]] = {}
        for rows in (*design.data, *design.priors):
            sorts.setdefault((rows.is_prior, printing.code(rows.spread.scale)), []).append(rows)
        self.data = [self._part(*each) for each in _marked([sort for sort in sorts.values() if not sort[0].is_prior])]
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

    def _part(self, sort: list[Rows], mark: str) -> Part:
        page, first = self.joint.page, sort[0]
        name = "X" + mark if "X" in page.model.given else page.name("X" + mark, "Z" + mark)
        x = self._stacked(name, sort, [rows.columns for rows in sort])
        self._describe(x, sort)
        y, n = self._response(sort, mark), page.letter(sum(rows.node.count for rows in sort), "n" + mark, "N" + mark)
        constant, powers = first.spread
        is_even = len({printing.code(rows.spread.constant) for rows in sort}) == 1 and not index_of(constant)
        if is_even and (is_number(constant, 1) or not powers):
            is_plain = bool(powers) or is_number(constant, 1) or any(isinstance(part, Named) for part in walk(constant))
            variance = (
                first.node.variance if is_plain else page.letter(first.node.variance, f"sigma{mark}²", f"s{mark}²")
            )
            return Part(n, variance, [], [x], y)
        w = self._precisions(page.name("W" + mark, "D" + mark), sort)
        page.unsaid.append(self._in_units("{} is diagonal with the precisions of the rows", w, first))
        return Part(n, first.spread.scale, [w], [x], y)

    def _response(self, sort: list[Rows], mark: str) -> Matrix:
        """Under the model's own name, if that is one letter and stands for just these values."""
        page, columns = self.joint.page, [[rows.response] for rows in sort]
        stems = {stem_of(printing.text(rows.node.subject)).rstrip("".join(SUBSCRIPTS.values())) for rows in sort}
        is_plain = not mark and all(rows.response is rows.node.subject for rows in sort)
        if is_plain and [len(stem) for stem in stems] == [1]:
            return self._stacked(stems.pop(), sort, columns)
        y = self._stacked(page.name("y" + mark, "z" + mark, "r" + mark), sort, columns)
        are_named = all(isinstance(rows.response, Indexed | Variable) for rows in sort)
        if are_named and 1 < len(sort) <= _MOST_SAMPLES and all(rows.response is rows.node.subject for rows in sort):
            page.unsaid.append(joined(say("{} stacks ", y), in_words(names(rows.response for rows in sort))))
        elif sort[1:]:
            page.unsaid.append(say("{} holds the observed values, less any constant in their means", y))
        else:
            page.unsaid.append(say("{} has the rows {}", y, sort[0].response))
        return y

    def _in_units(self, words: str, matrix: Term, rows: Rows) -> Phrase:
        if not rows.spread.powers:
            return say(words, matrix)
        return say(words + " in units of {}", matrix, tidied(1 / rows.spread.scale))

    def _describe(self, x: Matrix, sort: list[Rows]) -> None:
        page, rows = self.joint.page, sort[0]
        is_simple = not any(isinstance(x, Unknown) and x.index for x in self.design.starts)
        shown = [listed(each.columns) if each.columns[1:] else each.columns[0] for each in sort[: _MOST_SAMPLES + 1]]
        is_short = is_simple and sum(len(printing.text(row)) for row in shown) <= _MOST_CHARACTERS
        owners = names(each.node.subject for each in sort)
        if is_short and not sort[1:]:
            page.unsaid.append(say("{} has the rows {}", x, shown[0]))
            self.joint.introduce(*rows.columns)
        elif is_short and len(owners) == len(sort) <= _MOST_SAMPLES:
            pairs = (each for pair in zip(shown, owners, strict=True) for each in pair)
            page.unsaid.append(say("{} has the rows " + listing(["{} for {}"] * len(sort)), x, *pairs))
            self.joint.introduce(*(column for each in sort for column in each.columns))
        else:
            page.unsaid.append(say("{} holds the multiples of {} in the mean of each row", x, self.vector))

    def _prior_parts(self, sorts: list[list[Rows]]) -> list[Part]:
        page, parts, centre = self.joint.page, [], None
        if any(mean := self.design.prior_mean):
            centre = Array(page.name("b", "b₀", "m₀"), "", mean)
            is_short = len(mean) <= MOST_LISTED
            page.unsaid.append(say("the prior mean is {}" + " = {}" * is_short, centre, *[figures(mean)] * is_short))
        for sort, mark in _marked(sorts):
            a = self._stacked("", sort, [rows.columns for rows in sort])
            own = Named(page.name("Λ" + mark), Call("*", transposed(a), self._precisions("", sort), a))
            if sorts[1:]:
                first, last = (names([rows.node.subject])[0] for rows in (sort[0], sort[-1]))
                whose = (
                    say("{} to {}", first, last) if sort[3:] else in_words(names(rows.node.subject for rows in sort))
                )
                page.unsaid.append(joined(say("{} comes from the prior of ", own), whose))
            elif self.design.size == 1:
                value = tidied(1 / sort[0].spread.constant)
                page.unsaid.append(self._in_units("{} is the prior's precision", own == value, sort[0]))
            else:
                page.unsaid.append(self._in_units("{} is the prior's precision matrix", own, sort[0]))
            parts.append(
                Part(
                    as_term(sum(rows.node.count for rows in sort)),
                    sort[0].spread.scale,
                    [own],
                    [],
                    centre,
                    self.design.size == 1,
                )
            )
        return parts


def _marked(sorts: list[list[Rows]]) -> list[tuple[list[Rows], str]]:
    """With subscripts, if there are several."""
    return [(sort, "₁₂₃₄₅₆₇₈₉"[place % 9] * (len(sorts) > 1)) for place, sort in enumerate(sorts)]
