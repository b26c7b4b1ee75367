"""The joint mode of some of a model's unknowns."""

from collections.abc import Sequence

from flint import fmpq

from verify.algebra.expr import ONE, Expr, Variable, cite, product
from verify.algebra.rewrite import substitute
from verify.cubature.factors import Factor
from verify.errors import IllPosed, Unsupported
from verify.probability.definition import Partial
from verify.probability.gaussian.marginal import Marginal
from verify.probability.posterior import Posterior
from verify.probability.remainder.peak import highest, likeliest
from verify.problem.answers import Answer
from verify.proof import Theorem, by


def joint_mode(posterior: Posterior, arguments: Sequence[Partial]) -> Answer:
    variables = [each.expr for each in arguments if isinstance(each.expr, Variable) and not each.gaps]
    if len(set(variables)) < len(arguments):
        raise IllPosed(
            "joint_mode needs different unknowns, as they were declared",
            "For a function of them, or an element of a Dirichlet, ask for its `mode`.",
        )
    posterior = posterior.about(product(variables))
    gaussian, joint = posterior.gaussian, posterior.joint
    normal = [x for x in variables if gaussian and x in gaussian.removed]
    others = [x for x in variables if x not in normal]
    if not normal and all(map(joint.is_discrete, others)):
        point, is_tied = likeliest(joint, others, posterior.mean)
        return Answer([cite(each, by(Theorem.ATOMS)) for each in point], flags={"tied": is_tied})
    centres, height = _given_the_others(gaussian, normal) if gaussian and normal else ([], ONE)
    if (hidden := frozenset[Variable]().union(*(each.free for each in centres)) - set(others)) or (
        others and not height.free <= set(others)
    ):
        names = ", ".join(sorted(map(repr, hidden or height.free - set(others))))
        raise Unsupported(f"no formula integrates {names} out of the joint density; you could name all the unknowns")
    # Given the others, the normal ones are highest at their mean. A mixture keeps a peak that is common.
    found = highest(joint, [*posterior.ties, *[Factor(height)] * bool(height.free)], others) if others else {}
    found |= {
        x: cite(substitute(centre, found), by(Theorem.GAUSSIAN)) for x, centre in zip(normal, centres, strict=True)
    }
    return Answer([found[x] for x in variables], flags={"tied": False})


def _given_the_others(gaussian: Marginal, variables: Sequence[Variable]) -> tuple[list[Expr], Expr]:
    """Their means, and a multiple of their density there."""
    lines = [line for x in variables if (line := gaussian.line(x))]
    if len(lines) < len(variables):
        raise Unsupported("the joint density of this prediction and the unknowns cannot be computed")
    means, rest = gaussian.moments(lines)
    for k in range(len(lines)):
        for i in range(k + 1, len(lines)):
            for j in range(k + 1, i + 1):
                rest[i][j] -= rest[i][k] * rest[j][k] / rest[k][k]
    return means, product(gaussian.power(row[-1], fmpq(-1, 2)) for row in rest)
