"""Restating nodes so that the rules see one structure, however the model was written."""

from collections.abc import Iterator
from dataclasses import replace

from flint import fmpq

from derive.rules.textbook.known import formula
from derive.rules.textbook.page import NotCovered, say
from derive.rules.tied.forms import (
    ONE,
    ZERO,
    index_of,
    line_in,
    mentions,
    powers_for_logs,
    tidied,
    unknowns_in,
    whole_of,
)
from derive.rules.tied.grouping import stem_of
from derive.rules.tied.joint import Joint
from derive.rules.tied.laws import bound_in
from derive.rules.tied.nodes import Node, factor, indicator, joint_density, kernel, member, normal_density
from derive.rules.tied.reading import Reading, subscripted
from derive.rules.tied.wording import MOST_LISTED, equation, figures, names
from derive.terms import printing
from derive.terms.arithmetic import holds, is_call, is_number, product, rational, substituted, total
from derive.terms.arrays import Array, Element, Indexed, Unknown
from derive.terms.core import INFINITY, Call, Named, Question, Symbol, Term, as_term, walk
from derive.terms.functions import exp, log, sqrt
from derive.terms.notation import Given, Label, Over

_OPPOSITES = {"<": ">=", "<=": ">", ">": "<=", ">=": "<", "==": "!=", "!=": "=="}
_BAR = "\N{COMBINING MACRON}"


def centre(reading: Reading) -> None:
    """A plate of normals z that enters only as m + s z, with an unknown scale s, gives way to that, which is normal."""
    for node in list(reading.nodes):
        if isinstance(z := node.subject, Unknown) and z.index and node.form.is_normal:
            users = [each for each in reading.nodes if each is not node and each.speaks_of(z)]
            wholes = (part for part in walk(*users[0].arguments) if mentions(part, {z})) if len(users) == 1 else ()
            candidates = (part for part in wholes if part in reading.definitions or is_call(part, "*"))
            any(_centred(reading, node, z, users[0], whole) for whole in candidates)


def _centred(reading: Reading, node: Node, z: Unknown, user: Node, whole: Term) -> bool:
    try:
        slopes, shift = line_in(whole, {z})
    except NotCovered:
        return False
    (own, scale), *others = slopes.items()
    is_positive = isinstance(scale, Unknown) and (low := rational(scale.lower)) is not None and low >= 0
    if others or not is_positive or index_of(scale, shift) or not index_of(own):
        return False
    rows = reading.definitions.get(whole, [])
    stem = stem_of(rows[0].name) if rows and isinstance(rows[0], Named) else reading.free_name("u")
    theta = Unknown(subscripted(stem, z.index), z.lower, z.upper, z.count, z.index)
    places = own.places if isinstance(own, Element) else range(z.count)
    picked = reading.picked(theta, list(places), own.index) if isinstance(own, Element) else theta
    changed = user.at({whole: picked})
    if changed.speaks_of(z):
        return False
    m, s = node.arguments
    law = member("Normal", theta, tidied(total([shift, product(scale, m)])), tidied(product(scale, s)), count=z.count)
    reading.nodes = [law if each is node else changed if each is user else each for each in reading.nodes]
    for variable, meaning in reading.meanings.items():
        if isinstance(meaning, Element) and meaning.whole is z:
            element = reading.element(theta, meaning.places[0], stem + meaning.name[meaning.name.index("[") :])
            reading.meanings[variable] = tidied((element - shift) / scale)
    reading.meanings |= {row: reading.element(theta, place, "") for row, place in zip(rows, places, strict=False)}
    shown = Label(theta, "{}", tidied(total([shift, product(scale, z)])))
    reading.remarks.append(say("{}", Call("==", theta, shown)))
    return True


def unlog(reading: Reading) -> None:
    """A flat prior on the logarithm of a scale gives way to the prior 1/σ on the scale itself."""
    for node in list(reading.nodes):
        if node.is_flat and isinstance(x := node.subject, Unknown) and not x.index:
            sigma, others = Unknown("", ZERO, INFINITY), [each for each in reading.nodes if each is not node]
            users = {each: each.at({x: log(sigma)}).through(powers_for_logs) for each in others if each.speaks_of(x)}
            is_a_spread = all(each.form.is_normal and not mentions(each.arguments[0], {x}) for each in users)
            left = walk(*(term for each in users.values() for term in each.terms))
            if users and is_a_spread and not any(is_call(part, "log") and part.parts[0] is sigma for part in left):
                sigma.name = reading.free_name("σ")
                users[node] = Node(sigma, formula=1 / sigma)
                reading.nodes = [users.get(each, each) for each in reading.nodes]
                variable = reading.variable_of(x)
                reading.meanings[variable], reading.restored[sigma] = log(sigma), Named(sigma.name, exp(variable))
                reading.remarks.append(say("{}", Call("==", Symbol(sigma.name), exp(Symbol(x.name)))))


def censor(joint: Joint) -> None:
    """A value that is known only to lie beyond a point, and is not asked about, gives way to the chance of that."""
    for node in list(joint.nodes):
        if (bound := bound_in(node)) and bound[0] not in joint.wanted and len(own := joint.touching(bound[0])) == 2:
            (x, sign, edge), law = bound, own[0]
            if not (law.family and law.family.form.tails and law.count == node.count) or x.atoms:
                continue
            ends = (
                formula(law.family, as_term(end), law.arguments)
                for end in (law.family.form.lower, law.family.form.upper)
            )
            gaps = [side * (edge - end) for side, end in zip((1, -1), ends, strict=True) if not holds(end, INFINITY)]
            if unknowns_in(*gaps) or any(min(joint.values.rows(gap, 1)) <= 0 for gap in gaps):
                continue
            tail = formula(law.family, law.family.form.tails[sign == ">"], law.arguments, edge)
            parents = names(unknowns_in(*law.arguments))
            chance = Label(tidied(tail), "{}", Given(Question("P", Call(sign, x, edge)), parents))
            joint.exchange(own, [factor(chance, node.count)])
            joint.declared, joint.whole = tuple(joint.nodes), joint_density(joint.nodes)


def by_case(joint: Joint) -> None:
    """A row whose parameters switch on an event of finite unknowns counts once for the one case, or for the other."""
    for node in list(joint.nodes):
        switches = list(dict.fromkeys(_switches(*node.arguments)))
        if not switches or all(x.atoms for x in unknowns_in(*node.arguments)) or isinstance(node.subject, Unknown):
            continue
        event = switches[0]
        if node.form.is_normal and not index_of(event) and not mentions(node.arguments[1], set(unknowns_in(event))):
            continue  # it is then one more slope
        other = Call(_OPPOSITES[event.name], *event.parts) if isinstance(event, Call) else 1 - event
        truths = {printing.code(event): 1, printing.code(other): 0}
        if all(printing.code(each) in truths for each in switches):
            cases = []
            for case, truth in ((event, 1), (other, 0)):
                own = node.at({each: as_term(int(truths[printing.code(each)] == truth)) for each in switches})
                weight = indicator(case) if case.is_event else case
                cases.append(replace(own, arguments=tuple(map(tidied, own.arguments)), weight=weight, case_of=node))
            joint.exchange([node], cases)


def _switches(*terms: Term) -> Iterator[Term]:
    for term in terms:
        own = unknowns_in(term)
        if (is_call(term, *_OPPOSITES) and own and all(x.atoms and not x.index for x in own)) or (
            isinstance(term, Unknown) and list(term.atoms) == [0, 1] and not term.index
        ):
            yield term
        elif not isinstance(term, Indexed):
            yield from _switches(*term.parts)


def abbreviate(joint: Joint) -> None:
    """A long parameter that differs from row to row gets a name, since a density may hold it twice."""
    for node in list(joint.nodes):
        if (
            (wishes := ("p", "q") if node.form.trials else ("lambda", "r") * (node.form.events is not None))
            and index_of(last := node.arguments[-1])
            and isinstance(last, Call)
            and last.size > 3
        ):
            joint.exchange([node], [replace(node, arguments=(*node.arguments[:-1], joint.named(last, *wishes)))])


def pool(joint: Joint) -> None:
    """Rows that share their distribution, all of them or in groups, give way to their sufficient statistics."""
    for node in list(joint.nodes):
        if isinstance(y := node.subject, Array) and y.index == "i" and is_number(node.weight, 1):
            picks = [part for part in walk(*node.arguments) if isinstance(part, Element) and part.index]
            places = picks[0].places if picks else [0] * node.count
            arguments = [substituted(term, {each: each.whole for each in picks}) for term in node.arguments]
            plates = unknowns_in(*map(whole_of, picks))
            if any(each.places != places for each in picks) or any(len(set(places)) < x.count for x in plates):
                continue
            if not any(isinstance(part, Indexed) and part.index == "i" for part in walk(*arguments)):
                groups: list[list[fmpq]] = [[] for _ in set(places)]
                for place, value in zip(places, joint.values.rows(y, node.count), strict=True):
                    groups[place].append(value)
                if node.form.is_normal and not index_of(arguments[1]):
                    _pool_normal(joint, node, replace(node, arguments=tuple(arguments)), groups, picks)
                elif (node.form.events is not None or node.form.is_one_trial) and picks:
                    _pool_counts(joint, node, arguments[0], groups)


def _statistic(joint: Joint, index: str, values: list[fmpq], *wishes: str) -> Term:
    if not index:
        return joint.letter(values[0], None, *wishes)
    own = Array(subscripted(stem := joint.page.name(*wishes), index), index, values)
    if len(values) <= MOST_LISTED:
        joint.page.unsaid.append(equation(Named(stem, own), None, figures(values)))
    return own


def mean_name(node: Node) -> str:
    (stem,) = (printing.text(each) for each in names([node.subject]) or [Named("y", ONE)])
    return (stem if len(stem) == 1 else "y") + _BAR


def _pool_normal(joint: Joint, node: Node, grouped: Node, groups: list[list[fmpq]], picks: list[Element]) -> None:
    index, size = index_of(*grouped.arguments), len(groups)
    means = [sum(group, fmpq(0)) / len(group) for group in groups]
    squares = sum(((value - m) ** 2 for group, m in zip(groups, means, strict=True) for value in group), fmpq(0))
    n = _statistic(joint, index, [fmpq(len(group)) for group in groups], "n", "N", "r")
    mean = _statistic(joint, index, means, mean_name(node))
    own = mean
    if isinstance(mean, Array):
        own = Element(mean.name[:-1] + picks[0].name[picks[0].name.index("[") :], "i", mean, picks[0].places)
    s = joint.letter(squares, Over("+", (node.subject - own) ** 2), "S", "W")
    variance, spare = grouped.variance, as_term(node.count - size) if index else n - 1
    within = factor(normal_density(s, variance, spare))
    between = member("Normal", mean, grouped.arguments[0], sqrt(tidied(_over(variance, n))), count=size)
    joint.exchange([node], [between, within, factor(1 / sqrt(n), size)])
    words = "The rows enter only through " + (
        "each group's size {} and mean {}" if index else "their number {}, their mean {}"
    )
    sentence = say(
        words + (", and the sum of squares within groups, {}." if index else " and their sum of squares {}."),
        n,
        mean,
        s,
    )
    right = product(kernel([within]), between.shown)
    joint.page.write("Sufficient statistics", sentence, node.shown, right, relation="∝", shared=True)


def _over(variance: Term, n: Term) -> Term:
    return variance.parts[0] / product(n, variance.parts[1]) if is_call(variance, "/") else variance / n


def _pool_counts(joint: Joint, node: Node, argument: Term, groups: list[list[fmpq]]) -> None:
    index = index_of(argument)
    n = _statistic(joint, index, [fmpq(len(group)) for group in groups], "n", "N", "r")
    y = _statistic(joint, index, [sum(group, fmpq(0)) for group in groups], "s", "S", "c")
    if node.form.is_one_trial:
        pooled = member("Binomial", y, n, argument, count=len(groups))
    else:
        pooled = member(node.name, y, product(n, argument), count=len(groups))
    joint.exchange([node], [pooled])
    joint.keeps_constants = False
    sentence = say("The rows enter only through each group's size {} and total {}.", n, y)
    joint.page.write("Sufficient statistics", sentence, node.shown, pooled.shown, relation="∝", shared=True)
