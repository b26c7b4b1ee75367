"""A joint posterior on its way to being reduced: the factors that are left, and the laws of what has been taken out."""

from collections.abc import Callable, Collection, Sequence
from typing import Protocol

from derive.rules.steps import Phrase
from derive.rules.textbook.page import Page, say
from derive.rules.tied.forms import index_of, unknowns_in
from derive.rules.tied.nodes import Node, joint_density
from derive.rules.tied.reading import Reading, subscripted
from derive.rules.tied.values import Values
from derive.rules.tied.wording import MOST_LISTED, decimal, density_of, equation, figures, names
from derive.terms.arithmetic import product
from derive.terms.arrays import Array, Conditioned, Indexed, Unknown, has_arrays
from derive.terms.core import Call, Named, Number, Term, Value, as_term, walk
from derive.terms.notation import Label, Law, Letter

BAYES, INTEGRATE, SQUARE = "Bayes' rule", "Integrate out", "Complete the square"
Slopes = dict[Term, Term]


class Block(Protocol):
    """Unknowns that are jointly normal, given those that are left."""

    @property
    def members(self) -> Collection[Term]: ...

    def mean(self, slopes: Slopes) -> Term: ...

    def covariance(self, first: Slopes, second: Slopes) -> Term: ...


class Joint:
    """`conditionals` are in the order in which they were found, so each may speak of those after it.

    `wanted` are the unknowns behind the question.
    """

    def __init__(self, page: Page, reading: Reading, values: Values, nodes: list[Node], wanted: set[Unknown]) -> None:
        self.page, self.reading, self.values, self.wanted = page, reading, values, wanted
        self.declared, self.nodes = tuple(nodes), list(nodes)
        self.conditionals: dict[Unknown, Node] = {}
        self.means: dict[Unknown, Term] = {}  # of those among them whose laws have no name
        self.put_off: list[Callable[[], None]] = []  # steps that only some questions need, which follow the shared ones
        self.block: Block | None = None
        self.whole = joint_density(nodes)
        self.divisors: list[Term] = []  # the densities of what has been taken out
        self.keeps_constants = all(node.name or not isinstance(node.subject, Unknown) for node in nodes)

    @property
    def unknowns(self) -> list[Unknown]:
        """Those that are left, in the order of the model."""
        declared = (node.subject for node in self.declared if isinstance(node.subject, Unknown))
        gone = {*self.conditionals, *(self.block.members if self.block else ())}
        return [x for x in declared if x not in gone]

    @property
    def hidden(self) -> set[Term]:
        """Those that have a law, given the ones that are left."""
        own = {*self.conditionals, *(self.block.members if self.block else ()), *self.reading.predictions}
        return own - {node.subject for node in self.nodes}

    @property
    def marginal(self) -> Term:
        """The density of what is left, as the joint density over the conditional ones. It is what a step is held to."""
        return self.whole / product(*self.divisors)

    @property
    def density_left(self) -> Term:
        return joint_density(self.nodes)

    def catch_up(self) -> None:
        while self.put_off:
            self.put_off.pop()()

    def touching(self, x: Unknown) -> list[Node]:
        return [node for node in self.nodes if node.speaks_of(x)]

    def exchange(self, old: Sequence[Node], new: Sequence[Node]) -> None:
        self.nodes = [*(node for node in self.nodes if node not in old), *new]

    def posterior(self, meaning: Term, subjects: Sequence[Term]) -> Label:
        return density_of(self.page, meaning, subjects, self.page.conditions)

    def given(self, subject: Term, law: Term, density: Term) -> Conditioned:
        """Conditional on the data, and on the unknowns that its law speaks of."""
        own = set(unknowns_in(law))
        conditions = names(node.subject for node in self.declared if node.subject in own)
        return Conditioned(subject, [*conditions, *self.page.conditions], density)

    def write_law(self, rule: str, sentence: Phrase, left: Term, law: Law) -> None:
        self.page.write(rule, sentence, left, law, relation="~", shared=True)

    def introduce(self, *terms: Term) -> None:
        """The next step says what the columns and the rows' definitions in these terms are."""
        for part in walk(*terms):
            if isinstance(part, Named) and part in self.reading.definitions:
                self.page.unsaid.append(say("{}", Call("==", part, part.meaning)))
            elif isinstance(part, Array) and any(part is each for each in self.reading.invented):
                if len(part.values) <= MOST_LISTED:
                    self.page.unsaid.append(
                        equation(Named(part.name[:-1], part), None, figures(self.values.rows(part, 1)))
                    )
                else:
                    self.page.unsaid.append(say("{} is the constant in each row", part))

    def letter(self, value: Value, formula: Term | None, *wishes: str) -> Letter:
        """A statistic, which the next step defines."""
        letter = self.page.result(as_term(value), *wishes)
        if isinstance(letter.meaning, Number):
            letter.figure = decimal(letter.meaning.value)
        is_plain = formula is not None and not any(isinstance(part, Named | Indexed) for part in walk(formula))
        self.page.unsaid.append(equation(letter, None if is_plain else formula, letter.figure))
        return letter

    def named(self, term: Term, *wishes: str) -> Term:
        """A name for a formula, unless it is one. The next step defines it, with its value if that is one number."""
        if isinstance(term, Named | Indexed | Number):
            return term
        if not has_arrays(term):
            return self.letter(term, term, *wishes)
        if not unknowns_in(term) and not index_of(term) and self.values.can_give(term):
            return self.letter(self.values.one(term), term, *wishes)
        own = Named(subscripted(self.page.name(*wishes), index_of(term)), term)
        self.page.unsaid.append(say("{}", Call("==", own, term)))
        return own
