"""Which derivation a question about tied unknowns gets."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from functools import cached_property, partial
from typing import Any, NamedTuple

from flint import fmpq

from derive.errors import InputError
from derive.language.model import Model
from derive.rules.steps import Phrase, Step
from derive.rules.textbook.page import NotCovered, Page
from derive.rules.tied.chains import Chain
from derive.rules.tied.closing import write_closed, write_mean
from derive.rules.tied.conjugate_normal import ConjugateNormal
from derive.rules.tied.design import Design, normal_block
from derive.rules.tied.dirichlet import Cells, dirichlet_of
from derive.rules.tied.elimination import eliminate
from derive.rules.tied.forms import ONE, unknowns_in
from derive.rules.tied.grouping import stem_of
from derive.rules.tied.joint import BAYES, Joint
from derive.rules.tied.linear_model import LinearModel
from derive.rules.tied.marginals import GeneralRules
from derive.rules.tied.networks import Network
from derive.rules.tied.nodes import Node, joint_density
from derive.rules.tied.pairs import Pair, pair_of
from derive.rules.tied.preparing import abbreviate, by_case, censor, centre, pool, unlog
from derive.rules.tied.provisos import provisos
from derive.rules.tied.reading import Reading
from derive.rules.tied.remainder import Remainder, write_density
from derive.rules.tied.values import Values
from derive.rules.tied.wording import density_of, names
from derive.terms import printing
from derive.terms.arithmetic import product
from derive.terms.arrays import Unknown
from derive.terms.core import Question, Symbol, Term, Variable
from derive.terms.notation import Label
from derive.terms.vectors import Vector

_MOST_FACTORS = 12  # of a joint density that is written out
_LONGEST = 155  # characters of one, where matrices are another way
_MOST_NAMED, _MANY_ROWS = 3, 100


class Written(NamedTuple):
    """`value` is the closed form in the page's letters, or None."""

    page: Page
    value: Any


class Tied:
    """One model's questions share its reading and its statistics. `general` are the rules for one variable."""

    def __init__(self, model: Model, values: Mapping[str, fmpq], general: GeneralRules) -> None:
        self.model, self.bound, self.general = model, values, general
        self.values = Values(values)
        self._designs: dict[tuple[object, ...], Design] = {}
        self._used: list[Design] = []  # by the derivation that is being written

    @cached_property
    def _reading(self) -> Reading | None:
        with suppress(NotCovered):
            centre(reading := Reading(self.model))
            unlog(reading)
            return reading
        return None

    @cached_property
    def conditions(self) -> list[Term]:
        """What stands after the bar."""
        stems = dict.fromkeys(stem_of(x.name) for x in self.model.data if isinstance(x, Variable))
        if len(self.model.data) <= _MOST_NAMED and any(
            len(getattr(self.model.names[stem], "elements", ())) > len(self.model.data) for stem in stems
        ):
            stems = dict.fromkeys(
                x.name for x in self.model.data if isinstance(x, Variable)
            )  # part of a vector is seen
        has_events = len(self.model.observations) > len(self.model.data)
        return [Symbol("data")] if has_events or len(stems) > _MOST_NAMED else list(map(Symbol, stems))

    def _page(self) -> Page:
        page = Page(self.model, [], self.bound)
        page.conditions = list(self.conditions)
        if len(self.model.declarations) > _MANY_ROWS:
            page.has_decimals = True  # finding out would write every row out
        return page

    def _first(self, ways: Iterator[Callable[[Page], Any]]) -> Written | None:
        for way in ways:
            with suppress(NotCovered, InputError):  # a formula may grow past the limits on terms
                self.values, self._used = Values(self.bound), []
                value = way(page := self._page())
                is_exact = all(each.is_exact for each in (self.values, *(design.values for design in self._used)))
                return Written(page, value if is_exact else None)
        return None

    def of_a_dirichlet(self, vectors: list[Vector], question: Question) -> Written | None:
        def write(page: Page) -> Any:
            return Cells(page, dirichlet_of(page, vectors, question), self.values).write(question, self.general)

        return self._first(iter([write]))

    def derive(self, question: Question) -> Written | None:
        return self._first(self._ways(question))

    def in_symbols(self, question: Question) -> tuple[Written, tuple[Term, ...]] | None:
        """Only a closed form will do, with its conditions."""
        if len(self.model.declarations) <= _MOST_FACTORS and self._reading and (written := self.derive(question)):
            with suppress(NotCovered):
                return None if written.value is None else (written, provisos(written.page, self._reading))
        return None

    def in_outline(self, tied: list[Variable]) -> Step:
        """Where the joint density is too long to write out, or is of a kind that is not read here."""
        page, unknowns = self._page(), names(tied)[:_MOST_NAMED]
        unknowns += [Label(ONE, "...")] * (len(unknowns) < len(names(tied)))
        right = density_of(page, ONE, unknowns) * density_of(page, ONE, page.conditions, unknowns)
        words = "The observations tie the unknowns together, and each is summed or integrated out of this in turn."
        return Step(BAYES, Phrase(words), density_of(page, ONE, unknowns, page.conditions), right, "∝")

    def _ways(self, question: Question) -> Iterator[Callable[[Page], Any]]:
        """Closed forms come first. Then as much is taken out as still lets the question be put as an integral."""
        yield lambda page: Network(page, question, self.values).write(question)
        if not self._reading:
            return
        yield partial(self._chain, question)
        yield partial(self._conjugate_normal, question)
        if question.name == "evidence":
            yield partial(self._reduced, question, set(), True)
            yield partial(self._normal_evidence, question)
        if question.is_law:
            yield partial(self._reduced, question, set(), True)
            return
        for kept in self._choices(question):
            yield partial(self._reduced, question, kept, True)
        yield partial(self._reduced, question, set(), False)

    def _choices(self, question: Question) -> list[set[Unknown]]:
        """Of the unknowns not to take out: none, the scales, or those that the question speaks of."""
        with suppress(NotCovered):
            if reading := self._reading:
                asked = set(unknowns_in(*map(reading.translated, question.parts)))
                priors = (node.subject for node in reading.nodes if node.name != "Normal" and not node.is_flat)
                scales, wanted = {x for x in unknowns_in(*priors) if not x.index} - asked, self._behind(reading, asked)
                return list(map(set, dict.fromkeys(map(frozenset, ((), scales, asked, wanted, wanted | scales)))))
        return []

    def pair(self, dirichlets: list[Vector], first: Term, second: Term) -> Pair | None:
        question, page = Question("joint_mode", first, second), self._page()
        with suppress(NotCovered):
            return Cells(page, dirichlet_of(page, dirichlets, question), self.values).pair(first, second)
        for kept in self._choices(question):
            with suppress(NotCovered):
                return pair_of(self._reduction(question, kept, self._page()), first, second)
        return None

    def _behind(self, reading: Reading, asked: set[Unknown]) -> set[Unknown]:
        """With all that the predictions among them depend on."""
        wanted = set(asked)
        for x, node in reversed(reading.predictions.items()):
            wanted |= set(unknowns_in(*node.terms)) if x in wanted else set()
        return wanted

    def _joint(self, page: Page, question: Question, kept: set[Unknown] | None = None) -> Joint:
        """Of the nodes that bear on the question. A prediction that is `kept` is one of them."""
        if not (reading := self._reading):
            raise NotCovered
        wanted = self._behind(reading, set(unknowns_in(*map(reading.translated, question.parts))))
        nodes = [*reading.nodes, *(node for x, node in reading.predictions.items() if x in (kept or ()))]
        for name in reading.own_names:
            page.name(name)
        return Joint(page, reading, self.values, _connected(nodes, wanted) if question.parts else nodes, wanted)

    def _design(self, joint: Joint, kept: set[Unknown]) -> Design:
        block = normal_block(joint.nodes, kept)
        if (key := (*joint.nodes, *block)) not in self._designs:
            self._designs[key] = Design(joint.nodes, block, Values(self.bound))
        self._used.append(self._designs[key])
        return self._designs[key]

    def _chain(self, question: Question, page: Page) -> Any:
        chain = Chain(joint := self._joint(page, question))
        chain.write_filter()
        if question.name == "evidence":
            return chain.write_evidence(page.given(question))
        return write_closed(joint, question, self.general)

    def _conjugate_normal(self, question: Question, page: Page) -> Any:
        design = self._design(joint := self._joint(page, question), set())
        if not _shares_a_scale(design) or not (design.is_small or question.is_law):
            raise NotCovered
        page.unsaid += joint.reading.remarks
        return ConjugateNormal(joint, design).write(question, self.general)

    def _reduction(self, question: Question, kept: set[Unknown], page: Page) -> Joint:
        joint = self._joint(page, question, kept)
        page.unsaid += joint.reading.remarks
        with page.attempt():
            self._one_by_one(joint, kept)
            return joint
        self._as_matrices(joint := self._joint(page, question, kept), question, kept)
        return joint

    def _reduced(self, question: Question, kept: set[Unknown], to_the_end: bool, page: Page) -> Any:
        joint = self._reduction(question, kept, page)
        if not joint.unknowns:
            joint.catch_up()
            return write_closed(joint, question, self.general) if to_the_end else None
        if question.is_law:
            raise NotCovered
        if to_the_end and question.name == "mean" and not joint.put_off:
            with page.attempt():
                return write_mean(joint, question)
        is_whole = to_the_end and question.name == "evidence"
        if is_whole and not joint.keeps_constants:
            raise NotCovered
        abbreviate(joint)
        write_density(joint, is_whole)
        joint.catch_up()
        if to_the_end:
            Remainder(joint).write(question)
        return None

    def _one_by_one(self, joint: Joint, kept: set[Unknown]) -> None:
        """Raises `NotCovered` where matrices would take out more."""
        censor(joint)
        shown = [node for node in joint.nodes if not node.is_flat]
        if len(shown) > _MOST_FACTORS:
            raise NotCovered
        block = normal_block(joint.nodes, kept)
        joint.introduce(*(term for node in shown for term in node.terms))
        left = joint.posterior(joint_density(joint.declared), names(joint.unknowns))
        words = "Multiply the priors by the likelihood." + " A flat prior adds no factor." * (
            len(shown) < len(joint.nodes)
        )
        joint.page.write(
            BAYES, Phrase(words), left, product(*(node.shown for node in shown)), relation="∝", shared=True
        )
        by_case(joint)
        pool(joint)
        eliminate(joint, kept)
        if not set(block).isdisjoint(joint.unknowns) or (block[1:] and len(joint.page.steps[0].formula()) > _LONGEST):
            with suppress(NotCovered):
                Design(list(joint.declared), block, self.values)
                block = []
            if not block:
                raise NotCovered

    def _as_matrices(self, joint: Joint, question: Question, kept: set[Unknown]) -> None:
        design = self._design(joint, kept)
        model = LinearModel(joint, design)
        if question.name == "evidence":
            model.take_out(False)
            model.keep_constants()
        elif _shares_a_scale(design) and design.is_small:
            model.take_out_scaled(None)
        else:
            model.take_out(design.has_known_variances and (design.is_small or question.is_law))

    def _normal_evidence(self, question: Question, page: Page) -> Term:
        design = self._design(joint := self._joint(page, question), set())
        if design.others or design.flats or not (design.has_known_variances and design.is_small):
            raise NotCovered
        (model := LinearModel(joint, design)).take_out(True)
        return model.write_evidence(page.given(question))


def _shares_a_scale(design: Design) -> bool:
    scales = {printing.code(rows.spread.scale) for rows in design.rows}
    return len(scales) == 1 and bool(design.rows[0].spread.powers)


def _connected(nodes: list[Node], wanted: set[Unknown]) -> list[Node]:
    """The rest of the model is a constant factor."""
    own = {node: unknowns_in(*node.terms) for node in nodes}
    users: dict[Unknown, list[Node]] = {}
    for node, unknowns in own.items():
        for x in unknowns:
            users.setdefault(x, []).append(node)
    reached, pending = set(), list(wanted)
    while pending:
        for node in users.pop(pending.pop(), ()):
            reached.add(node)
            pending += own[node]
    if not reached:
        raise NotCovered
    return [node for node in nodes if node in reached]
