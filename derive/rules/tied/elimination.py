"""Integrating out, one plate or one unknown at a time, whatever is conjugate given the rest."""

from collections.abc import Collection
from contextlib import suppress
from dataclasses import replace
from functools import partial

from derive.rules.steps import Phrase
from derive.rules.textbook.figures import put_in
from derive.rules.textbook.known import Known, parameter
from derive.rules.textbook.page import NotCovered, say
from derive.rules.tied.forms import ONE, index_of, line_in, mentions, negated, tidied, unknowns_in
from derive.rules.tied.joint import INTEGRATE, SQUARE, Joint
from derive.rules.tied.kernels import kernel_in
from derive.rules.tied.nodes import Node, divided, factor, joint_density, member
from derive.rules.tied.wording import joined, names
from derive.terms.arithmetic import is_number, is_reciprocal, product, rational, total
from derive.terms.arrays import Conditioned, Element, Integral, Range, Unknown, has_arrays
from derive.terms.core import INFINITY, PI, Named, Term, as_term, walk
from derive.terms.functions import beta, gamma, phi, sqrt

_FEW_VALUES = 4


def eliminate(joint: Joint, kept: Collection[Term]) -> None:
    """Plates go before single unknowns, and normals before the rest, since what they leave is of their own family."""
    plates, singles = (by_values, normal, conjugate, by_groups), (_ancestor, normal, conjugate)
    order = [*((True, rule) for rule in plates), *((False, rule) for rule in singles)]
    for is_plate, rule in order:
        for x in joint.unknowns[:: -1 if is_plate or rule is normal else 1]:
            own = joint.touching(x)
            prior = next((node for node in own if node.subject is x), None)
            children = [node for node in own if node is not prior]
            if (
                prior
                and bool(x.index) == is_plate
                and x not in kept
                and bool(x.atoms) == (rule is by_values)
                and _is_rowwise(x, children)
            ):
                with suppress(NotCovered):  # a rule writes nothing until it knows that it applies
                    rule(joint, x, prior, children)


def _is_rowwise(x: Unknown, children: list[Node]) -> bool:
    """Whether each element of a plate bears only on the rows of its own index."""
    parts = walk(*(term for node in children for term in node.terms))
    is_picked = any(isinstance(part, Element) and mentions(part, {x}) for part in parts)
    return not x.index or (not is_picked and all(node.count == x.count for node in children))


def _gathered(x: Unknown, node: Node, each: Term) -> Term:
    return tidied(product(node.weight, each)) if x.index else node.summed(each)


def _each(x: Unknown) -> Phrase:
    return say("each {}" if x.index else "{}", x)


def _require(joint: Joint, *terms: Term) -> None:
    """Each must be positive. If one turns on the data's rows or on other unknowns, the verifier has seen to that."""
    if any(map(joint.page.is_symbolic, terms)):
        if has_arrays(*terms):
            raise NotCovered
        joint.page.require(*terms)


def _taken_out(joint: Joint, old: list[Node], new: list[Node], law: Node) -> Term:
    """Gives the law's density, as what the old factors are over the new."""
    assert isinstance(law.subject, Unknown)
    joint.exchange(old, new)
    joint.conditionals[law.subject] = law
    joint.divisors.append(law.over_rows(law.density))
    return joint_density(old) / joint_density(new)


def _ancestor(joint: Joint, x: Unknown, prior: Node, children: list[Node]) -> None:
    """A normal that is not asked about, and only leads on to one other unknown, is carried forward into that one."""
    if x in joint.wanted or not prior.name or len(children) != 1 or not isinstance(children[0].subject, Unknown):
        raise NotCovered
    if children[0].count > 1:
        raise NotCovered
    normal(joint, x, prior, children)


def normal(joint: Joint, x: Unknown, prior: Node, children: list[Node]) -> None:
    """A normal or flat unknown that enters only the means of normals, and linearly."""
    if not (prior.form.is_normal or prior.is_flat) or not children:
        raise NotCovered
    if any(
        not node.form.is_normal or mentions(node.arguments[1], {x}) or mentions(node.subject, {x}) for node in children
    ):
        raise NotCovered
    lines = [(line.slopes[x], line.shift) for line in (line_in(node.arguments[0], {x}) for node in children)]
    old, prior, children = (
        [prior, *children],
        _lettered(joint, prior, "m₀ m", "tau₀ s₀ omega₀"),
        [_lettered(joint, node, "", "sigma s") for node in children],
    )
    joint.exchange(old, [prior, *children])
    (child, *others), (c, shift) = children, lines[0]
    if (
        not others
        and child.count == x.count
        and is_number(child.weight, 1)
        and prior.name
        and (
            unknowns_in(*prior.arguments)
            or not joint.wanted
            or (x not in joint.wanted and isinstance(child.subject, Unknown))
        )
    ):
        _normal_layer(joint, x, prior, child, c, shift)
        return
    precisions = [
        _gathered(x, node, divided(c**2, node.variance)) for node, (c, _) in zip(children, lines, strict=True)
    ]
    weighted = [
        _gathered(x, node, divided(product(c, node.subject - shift), node.variance))
        for node, (c, shift) in zip(children, lines, strict=True)
    ]
    if prior.name:
        precisions, weighted = (
            [divided(ONE, prior.variance), *precisions],
            [divided(prior.arguments[0], prior.variance), *weighted],
        )
    if not others and not prior.name and child.count == x.count and is_number(c, 1) and is_number(child.weight, 1):
        v, m = child.variance, tidied(child.subject - shift)
        left = []
    else:
        _require(joint, *[total(precisions)] * (not prior.name))
        v = joint.named(divided(ONE, tidied(total(precisions))), "V", "U", "C")
        if type(v) is Named and is_reciprocal(v.meaning):  # it is the precisions that add
            joint.page.unsaid[-1] = say("{}", 1 / v == v.meaning.parts[1])
        m = joint.named(product(v, tidied(total(weighted))), "m", "c", "u")
        left = [*(node.at({x: m}) for node in (prior, *children)), factor(sqrt(2 * PI) * sqrt(v), x.count)]
    law = member("Normal", x, m, sqrt(v), count=x.count)
    density = _taken_out(joint, [prior, *children], left, law)
    words = "The exponent is quadratic in {}. Precisions add, and the mean is weighted by them."
    sentence = say(words if left else "The prior of {} is flat, so its density is the likelihood's.", x)
    joint.write_law(SQUARE, sentence, joint.given(x, law.law, density), law.law)


def _lettered(joint: Joint, node: Node, centre: str, spread: str) -> Node:
    """A normal's constants get letters, so that they are not folded into one another. 0 and 1 need none."""
    if not node.name:
        return node
    m, s = node.arguments
    if centre and not (unknowns_in(m) or index_of(m) or is_number(m, 0)):
        m = joint.page.letter(m, *centre.split())
    if not (unknowns_in(s) or index_of(s) or is_number(node.variance, 1) or put_in(s) is not s):
        s = parameter(joint.page, "sd", s, *spread.split())
    return replace(node, arguments=(m, s))


def _normal_layer(joint: Joint, x: Unknown, prior: Node, child: Node, c: Term, shift: Term) -> None:
    m, t2, s2, y = prior.arguments[0], prior.variance, child.variance, child.subject
    centre, spread = tidied(total([shift, product(c, m)])), tidied(total([s2, product(c**2, t2)]))
    v = joint.named(spread, "v", "w", "u") if unknowns_in(spread, y) or x.index else spread
    marginal = replace(child, arguments=(centre, sqrt(v)))

    def conditional(share: Term) -> Node:
        if is_number(c, 1) and is_number(shift, 0):
            return member("Normal", x, tidied(share * m + (1 - share) * y), sqrt(tidied(share * t2)), count=x.count)
        pulled = total([m, product(c, t2, tidied(y - centre)) / v])
        return member("Normal", x, tidied(pulled), sqrt(tidied(share * t2)), count=x.count)

    law, both = conditional(s2 / v), joint_density([prior, child])
    conditions = names(node.subject for node in joint.declared if mentions(marginal.law, {node.subject}))
    sentence = joined("Take out ", _each(x), ". A normal about a normal is normal, and the variances add.")
    left = Conditioned(y, conditions, both / law.over_rows(law.density))
    joint.write_law(INTEGRATE, sentence, left, marginal.law)

    def write_conditional() -> None:
        own = joint.conditionals[x] = conditional(share := joint.named(s2 / v, "B", "K", "D"))
        sentence = say("The mean of {} is shrunk from its data towards its prior mean, by the factor {}.", x, share)
        joint.write_law(SQUARE, sentence, joint.given(x, own.law, both / joint_density([marginal])), own.law)

    joint.put_off += [write_conditional] * (x in joint.wanted)
    _taken_out(joint, [prior, child], [marginal], law)


def conjugate(joint: Joint, x: Unknown, prior: Node, children: list[Node]) -> None:
    """An unknown in which the joint density is the kernel of a gamma, an inverse gamma or a beta."""
    nodes = [prior, *children]
    if rational(x.lower) != 0 or any(mentions(node.weight, {x}) for node in nodes):
        raise NotCovered
    kernels = [kernel_in(x, node) for node in nodes]
    columns = zip(*((each.exponent, each.complement, each.rate) for each in kernels), strict=True)
    exponent, complement, rate = (tidied(total(map(partial(_gathered, x), nodes, column))) for column in columns)
    inners = {each.inner for each in kernels} - {0}
    if rational(x.upper) == 1 and not inners:
        found = Known("Beta", (tidied(exponent + 1), tidied(complement + 1)))
    elif x.upper is INFINITY and inners in ({1}, {-1}) and is_number(complement, 0):
        shape = tidied(exponent + 1 if inners == {1} else negated(exponent) - 1)
        found = Known("Gamma" if inners == {1} else "InverseGamma", (shape, rate))
    else:
        raise NotCovered
    _require(joint, *(parameters := found.parameters))
    mark = "" if x.index or max(len(joint.page.spelt(term)) for term in parameters) < 14 else joint.page.next_mark()
    a, b = (joint.named(term, wish + mark) if mark else term for term, wish in zip(parameters, "ab", strict=True))
    left = [
        replace(node, subject=ONE, family=None, arguments=(), formula=each.rest)
        for node, each in zip(nodes, kernels, strict=True)
    ]
    integral = beta(a, b) if found.form.as_beta else gamma(a) / b**a
    if x.index and all(is_number(node.weight, 1) for node in left):
        left, integral = [], product(integral, *(node.formula for node in left))
    law = member(found.name, x, a, b, count=x.count)
    density = _taken_out(joint, nodes, [*left, factor(integral, x.count)], law)
    sentence = Phrase("In").then(_each(x)).then(say(f"the joint density is the kernel of {found.a_noun}."))
    joint.write_law("Conjugate update", sentence, joint.given(x, law.law, density), law.law)


def by_groups(joint: Joint, x: Unknown, prior: Node, children: list[Node]) -> None:
    """Normal effects that no formula takes out. Given the rest, each is an integral of its own."""
    if not prior.form.is_normal or not all(node.name and is_number(node.weight, 1) for node in children):
        raise NotCovered
    if any(unknowns_in(node.subject) for node in children):
        raise NotCovered
    page, (m, s) = joint.page, prior.arguments
    z = Unknown(page.name("z", "u", "w"), x.lower, x.upper, x.count, x.index)
    value, over = tidied(m + s * z), [Range(z, z.lower, z.upper)]
    body = product(phi(z), *(node.at({x: value}).row for node in children))
    likelihood = joint.named(Integral(ONE, body, over), "L", "G")
    page.unsaid.append(say("{} is {} for a standard normal {}", x, value, z))
    if x in joint.wanted:
        joint.means[x] = joint.named(Integral(value, body, over) / likelihood, "A", "H")
    _taken_out_by_rows(joint, x, [prior, *children], likelihood)


def by_values(joint: Joint, x: Unknown, prior: Node, children: list[Node]) -> None:
    """Labels with a few values each, as in a mixture. Each row is summed over its own."""
    if len(x.atoms) > _FEW_VALUES or any(
        unknowns_in(node.subject) or not is_number(node.weight, 1) for node in children
    ):
        raise NotCovered
    cases = []
    for value in map(as_term, x.atoms):
        chance, *rows = (node.at({x: value}).through(tidied) for node in (prior, *children))
        cases.append(product(tidied(chance.density), *(node.row for node in rows)))
    likelihood = joint.named(total(cases), "L", "G")
    if x in joint.wanted:
        weighted = tidied(total(product(value, case) for value, case in zip(x.atoms, cases, strict=True)))
        joint.means[x] = joint.named(weighted / likelihood, "A", "H")
    _taken_out_by_rows(joint, x, [prior, *children], likelihood)


def _taken_out_by_rows(joint: Joint, x: Unknown, old: list[Node], likelihood: Term) -> None:
    both = product(*(node.density for node in old))
    _taken_out(joint, old, [factor(likelihood, x.count)], Node(x, count=x.count, formula=both / likelihood))
