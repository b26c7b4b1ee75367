"""Reducing a model as far as algebra goes: one unknown or plate at a time where that does as much as matrices."""

from collections.abc import Mapping

from flint import fmpq

from derive.rules.steps import Phrase
from derive.rules.textbook.page import NotCovered, Page
from derive.rules.tied.design import Design, normal_block
from derive.rules.tied.elimination import eliminate
from derive.rules.tied.forms import unknowns_in
from derive.rules.tied.joint import BAYES, Joint
from derive.rules.tied.linear_model import LinearModel
from derive.rules.tied.nodes import Node
from derive.rules.tied.preparing import by_case, censor, pool
from derive.rules.tied.reading import Reading
from derive.rules.tied.values import Values
from derive.rules.tied.wording import names
from derive.terms.arithmetic import product
from derive.terms.arrays import Unknown
from derive.terms.core import Question

MOST_FACTORS = 12  # of a joint density that is written out
_LONGEST = 155  # characters of one, where matrices are another way
Kept = frozenset[Unknown]  # the unknowns that are not to be taken out


class Reducer:
    """One model's questions share its designs, and so their statistics."""

    def __init__(self, reading: Reading, bound: Mapping[str, fmpq]) -> None:
        self.reading, self._bound = reading, bound
        self._designs: dict[tuple[object, ...], Design] = {}

    def _asked(self, question: Question) -> Kept:
        return frozenset(unknowns_in(*map(self.reading.translated, question.parts)))

    def _wanted(self, question: Question) -> set[Unknown]:
        """With all that the predictions in it depend on."""
        wanted = set(self._asked(question))
        for x, node in reversed(self.reading.predictions.items()):
            wanted.update(unknowns_in(*node.terms) if x in wanted else ())
        return wanted

    def choices(self, question: Question) -> list[Kept]:
        """In the order in which to try them: none, the scales, and then those that the question speaks of."""
        asked, wanted = self._asked(question), frozenset(self._wanted(question))
        priors = (node.subject for node in self.reading.nodes if not node.form.is_normal and not node.is_flat)
        scales = frozenset(x for x in unknowns_in(*priors) if not x.index) - asked
        return list(dict.fromkeys((Kept(), scales, asked, wanted, wanted | scales)))

    def joint(self, page: Page, values: Values, question: Question, kept: Kept = frozenset()) -> Joint:
        """Of the nodes that bear on the question. A prediction that is `kept` is one of them."""
        reading, wanted = self.reading, self._wanted(question)
        nodes = [*reading.nodes, *(node for x, node in reading.predictions.items() if x in kept)]
        for name in reading.own_names:
            page.name(name)
        page.unsaid = list(reading.remarks)
        return Joint(page, reading, values, _connected(nodes, wanted) if question.parts else nodes, wanted)

    def design(self, joint: Joint, kept: Kept = frozenset()) -> Design:
        block = normal_block(joint.declared, kept)
        if (key := (*joint.declared, *block)) not in self._designs:
            self._designs[key] = Design(joint.declared, block, Values(self._bound))
        return self._designs[key]

    def reduced(self, page: Page, values: Values, question: Question, kept: Kept) -> Joint:
        with page.attempt():
            self._one_by_one(joint := self.joint(page, values, question, kept), kept)
            return joint
        design = self.design(joint := self.joint(page, values, question, kept), kept)
        model = LinearModel(joint, design)
        if question.name == "evidence":
            model.take_out(False)
            model.keep_constants()
        elif design.shares_a_scale and design.is_small:
            model.take_out_scaled(None)
        else:
            model.take_out(design.has_known_variances and (design.is_small or question.is_law))
        return joint

    def _one_by_one(self, joint: Joint, kept: Kept) -> None:
        """Raises `NotCovered` where matrices would take out more, or be shorter."""
        censor(joint)
        shown, block = [node for node in joint.nodes if not node.is_flat], normal_block(joint.nodes, kept)
        if len(shown) > MOST_FACTORS:
            raise NotCovered
        joint.introduce(*(term for node in shown for term in node.terms))
        left, right = joint.posterior(joint.whole, names(joint.unknowns)), product(*(node.shown for node in shown))
        flat = " A flat prior adds no factor." * (len(shown) < len(joint.nodes))
        joint.page.write(
            BAYES, Phrase("Multiply the priors by the likelihood." + flat), left, right, relation="∝", shared=True
        )
        is_long = len(block) > 1 and len(joint.page.steps[-1].formula()) > _LONGEST
        by_case(joint)
        pool(joint)
        eliminate(joint, kept)
        if (is_long or not set(block).isdisjoint(joint.unknowns)) and self._has_design(joint, kept):
            raise NotCovered

    def _has_design(self, joint: Joint, kept: Kept) -> bool:
        try:
            self.design(joint, kept)
        except NotCovered:
            return False
        return True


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
