"""The joint density of two quantities, as a formula that is still to be integrated over the other unknowns."""

from typing import NamedTuple

from derive.rules.textbook.page import NotCovered
from derive.rules.tied.forms import mentions
from derive.rules.tied.joint import Joint
from derive.rules.tied.nodes import kernel, normal_density
from derive.rules.tied.spreads import covariances, is_normal, law_given, spread_of
from derive.terms.arithmetic import product, total
from derive.terms.arrays import Unknown
from derive.terms.core import Term

_MOST_LEFT = 3


class Pair(NamedTuple):
    """`kernel` is in the unknowns that are `left`. `given` is the density of x and y, if they are not among those."""

    x: Unknown
    y: Unknown
    left: list[Unknown]
    kernel: Term
    given: Term


def pair_of(joint: Joint, first: Term, second: Term) -> Pair:
    left, own = joint.unknowns, [joint.reading.translated(each) for each in (first, second)]
    if len(left) > _MOST_LEFT or any(x.index for x in left):
        raise NotCovered
    axes, hidden = [], []
    for term in own:
        if mentions(term, joint.hidden):
            law = law_given(joint, term)
            if law.lattice or any(mentions(end, set(left)) for end in law.support):
                raise NotCovered
            axes.append(Unknown("", *law.support))
            hidden.append(law.density(axes[-1]))
        elif isinstance(term, Unknown) and not term.atoms:
            axes.append(term)
        else:
            raise NotCovered
    if hidden[1:]:
        a, b = (spread_of(joint, term) for term in own)
        if both := covariances(joint, a, b):
            if not (is_normal(joint, a) and is_normal(joint, b)):
                raise NotCovered
            slope = total(both) / total(covariances(joint, a, a))
            rest = total(covariances(joint, b, b)) - slope * total(both)
            hidden[1] = normal_density((axes[1] - b.mean - slope * (axes[0] - a.mean)) ** 2, rest)
    return Pair(axes[0], axes[1], left, kernel(joint.nodes), product(*hidden))
