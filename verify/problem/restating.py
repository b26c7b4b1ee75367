"""A question about unknowns that were integrated out, put to the posterior of those that remain."""

from collections.abc import Sequence

from verify.algebra.expr import HALF, ONE, ZERO, Ball, Expr, Extreme, Variable, product
from verify.algebra.rewrite import substitute
from verify.algebra.values import ball
from verify.probability.definition import Gap, Partial
from verify.probability.distribution import Atom, Distribution
from verify.probability.gaussian.marginal import Marginal, unit
from verify.probability.gaussian.rows import Affine, split
from verify.probability.gaussian.series import SharedMeans
from verify.probability.posterior import Posterior
from verify.proof import CHOSEN

_LINE = Variable("⟨line⟩")


def restated(posterior: Posterior, quantity: Partial) -> tuple[Posterior, Partial]:
    """Each normal unknown becomes its conditional mean, plus independent noise."""
    if not (gaussian := posterior.gaussian) or quantity.variables.isdisjoint(gaussian.removed):
        return posterior, quantity
    normal, dependents = gaussian.needed(quantity.variables)
    exprs = [quantity.expr, *(gap.where for gap in quantity.gaps)]
    laws: list[Distribution] = []
    if dependents:
        laws = [Distribution(x, (Atom(value, ONE),)) for x, value in _drawn(posterior, gaussian, normal).items()]
        laws += dependents
    elif one := gaussian.through_one_line([substitute(expr, gaussian.rescaled) for expr in exprs], _LINE):
        (value,) = gaussian.drawn([one[0]], [posterior.joint.noise(0)])
        exprs = [substitute(expr, {_LINE: value}) for expr in one[1]]
    else:
        values = _drawn(posterior, gaussian, normal)
        exprs = [substitute(expr, values) for expr in exprs]
    variables = frozenset().union(*(expr.free for expr in exprs), *(law.parents for law in laws))
    if (about := posterior.about(product(variables))) is not posterior:
        return restated(about, quantity)
    gaps = tuple(Gap(where, gap.operation) for where, gap in zip(exprs[1:], quantity.gaps, strict=True))
    return posterior.extended(laws) if laws else posterior, Partial(exprs[0], gaps, quantity.is_event)


def _drawn(posterior: Posterior, gaussian: Marginal, variables: Sequence[Variable]) -> dict[Variable, Expr]:
    forms = [gaussian.rescaled.get(x, x) for x in variables]
    own = [next(u for u in form.free if u in gaussian.normal) for form in forms]
    values = gaussian.drawn(list(map(unit, own)), [posterior.joint.noise(k) for k in range(len(own))])
    return {x: substitute(form, {u: value}) for x, form, u, value in zip(variables, forms, own, values, strict=True)}


def normal_line(posterior: Posterior, quantity: Partial) -> Affine | None:
    """The quantity, if it is normal given the variables that remain."""
    line = posterior.gaussian.line(quantity.expr) if posterior.gaussian and not quantity.gaps else None
    return line if line and line.slopes else None


def _from_shared_means(posterior: Posterior, line: Affine, centre: Expr, variance: Expr, order: int) -> Expr | None:
    """Where one group after another is asked about."""
    if not (gaussian := posterior.gaussian) or not gaussian.has_many_groups or posterior.methods.exact:
        return None
    shared = gaussian.shared = gaussian.shared or SharedMeans(gaussian.variances, posterior.mean)
    if not (shared.wanted_for(centre) and (mean := shared.mean(centre))):
        return None
    if order == 1:
        return mean if gaussian.has_bounded_variance(line) or shared.mean(variance) else None
    if not (spread := shared.mean(variance)):
        return None
    return (square := shared.mean(centre, centre)) and spread + square - mean**2


def by_conditional_moments(posterior: Posterior, quantity: Partial, order: int) -> Expr | None:
    """The mean (1) or the variance (2), by the laws of total expectation and variance. None unless all is finite."""
    if not (posterior.gaussian and (line := normal_line(posterior, quantity))):
        return None
    (centre,), ((variance,),) = posterior.gaussian.moments([line])
    if moment := _from_shared_means(posterior, line, centre, variance, order):
        return moment
    scale, shape = split(variance)
    if order == 2 and centre.free and shape.free and not posterior.methods.exact:
        if (mean := posterior.mean(centre)).inexact:
            near = Ball(ball(mean).mid(), CHOSEN)  # so that one integral does for both parts
            moment = posterior.mean(variance + (centre - near) ** 2)
            return None if isinstance(moment, Extreme) else moment - (mean - near) ** 2
    if order == 2:
        parts = [posterior.mean(shape), posterior.central_moment(centre, 2) if centre.free else ZERO]
        return None if Extreme in map(type, parts) else scale * parts[0] + parts[1]
    # The noise has mean 0 if its size has a mean. A variance with a mean is easier to integrate, and is enough.
    if shape.free and not posterior.gaussian.has_bounded_variance(line):
        if all(isinstance(posterior.mean(size, 4), Extreme) for size in (shape, shape**HALF)):
            return None
    return posterior.mean(centre) if centre.free else centre
