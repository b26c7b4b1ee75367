"""The gradient and the Hessian of one group's log evidence, in the fixed effects, the sd and any dispersion.

With t standard normal, a row's predictor is offset + design·β + sd·u·t, so the sd is one more coefficient. If S is the
gradient of the rows' log likelihood for a given t, the gradient is E[S] and the Hessian is E[S Sᵀ + ∂S] - E[S] E[S]ᵀ,
over the posterior of t (Louis 1982).

The trapezoid rule takes these means. Its error for the evidence itself is bounded for all complex parameters nearby,
where the integrand is analytic and below one normal curve. That allows derivatives under the integral, and Cauchy's
estimate turns the bound into one for their errors.
"""

import math
from collections.abc import Sequence
from operator import mul
from typing import NamedTuple

from flint import arb, arb_mat, fmpq

from verify.factors.arithmetic import BALLS
from verify.factors.effect import ZERO, Effect
from verify.factors.kernels import KernelRow, Logistic
from verify.factors.scaled import effect_of
from verify.factors.trapezoid import Nodes, bound_precision, envelope, geometric_tail, step_for, strip_error
from verify.groups.families import CountFamily, Family, Gaussian, Observation
from verify.precision import check_time, working_precision


class DesignedGroup(NamedTuple):
    """A row's eta is its offset alone. `design` has a list for each fixed effect, with its coefficient in each row."""

    rows: Sequence[Observation]
    design: Sequence[Sequence[fmpq]]


class _Rule(NamedTuple):
    """Nodes in t, with weights in proportion to its posterior.

    The weights' sum errs by at most `error` while each predictor, and the dispersion as a share of itself, moves by up
    to `room` in the complex plane. With t^k in the sum, for k ≤ 2, it errs by at most error·reach^k.
    """

    nodes: list[arb]
    weights: list[arb]
    error: arb = ZERO
    room: arb = arb(1)
    reach: arb = ZERO


def derivatives(family: Family, group: DesignedGroup, parameters: Sequence[arb], bits: int) -> tuple[arb_mat, arb_mat]:
    """The gradient, as a column, and the Hessian. They hold for all parameters in the balls."""
    check_time()
    count = len(group.design)
    sd, *dispersion = parameters[count:]
    design = [*(list(map(arb, column)) for column in group.design), [arb(row.u) for row in group.rows]]
    x = [sum(map(mul, parameters[:count], own), arb(row.eta)) for row, *own in zip(group.rows, *design, strict=True)]
    slopes = [family.row_slopes(BALLS, row.y, row.trials, arb(row.weight), *dispersion) for row in group.rows]
    if isinstance(family, Gaussian) or sd.is_zero():
        rule = _normal_rule([of(at)[:2] for of, at in zip(slopes, x, strict=True)], design[-1], sd)
    else:
        rule = _trapezoid_rule(family, group.rows, x, sd, dispersion, bits)
    t, weights = rule.nodes, rule.weights
    moves = list(map(sd.__mul__, t))
    each = (
        zip(*map(of, map(at.__add__, moves if u == 1 else map(u.__mul__, moves))), strict=True)
        for of, at, u in zip(slopes, x, design[-1], strict=True)
    )
    # Each of these has a line for each row, and a column for each node.
    scores, curvatures, *others = (arb_mat(list(map(list, lines))) for lines in zip(*each, strict=True))
    by_design, ones = arb_mat(design), arb_mat([[1] * len(x)])
    total = (by_design * scores).tolist()
    total[count] = list(map(mul, total[count], t))
    total += (ones * others[0]).tolist() if others else []
    powers = arb_mat([[w, w * node, w * node * node] for node, w in zip(t, weights, strict=True)])
    weighted = arb_mat([list(map(mul, line, weights)) for line in total])
    first, second = (arb_mat(total) * powers).tolist(), (weighted * arb_mat(total).transpose()).tolist()
    for k, means in enumerate((curvatures * powers).transpose().tolist()):
        part = arb_mat([list(map(mul, line, means)) for line in design]) * by_design.transpose()
        for a, b in ((a, b) for a in range(count + 1) for b in range(count + 1) if (a == count) + (b == count) == k):
            second[a][b] -= part[a, b]
    if others:
        mixed = by_design * others[1] * powers
        for a in range(count + 1):
            second[a][-1] = second[-1][a] = second[a][-1] - mixed[a, int(a == count)]
        second[-1][-1] -= (ones * others[2] * powers)[0, 0]
    # How far each parameter's unit moves the predictors, in units of half the room.
    sizes = [max(map(arb.abs_upper, line)) for line in design] + [1 / each for each in dispersion]
    sizes[count] *= rule.reach
    sizes, slack = [2 * size / rule.room for size in sizes], arb(0, rule.error.abs_upper())
    mass = sum(weights, slack)
    gradient = arb_mat([[line[0] + slack * size] for line, size in zip(first, sizes, strict=True)]) / mass
    column = arb_mat([[size] for size in sizes])
    return gradient, (arb_mat(second) + column * column.transpose() * slack) / mass - gradient * gradient.transpose()


def _normal_rule(slopes: list[Sequence[arb]], coefficients: list[arb], sd: arb) -> _Rule:
    """With normal responses, or an sd of 0, t is normal and S is quadratic in it. So three nodes are exact."""
    pairs = list(zip(slopes, coefficients, strict=True))
    precision = 1 + sd * sd * sum(curvature * u * u for (_, curvature), u in pairs)
    mean, spread = sd * sum(score * u for (score, _), u in pairs) / precision, (3 / precision).sqrt()
    return _Rule([mean - spread, mean, mean + spread], [arb(1), arb(4), arb(1)])


def _trapezoid_rule(
    family: CountFamily, observations: Sequence[Observation], x: list[arb], sd: arb, size: list[arb], bits: int
) -> _Rule:
    kernel, rows = family.kernel, list[KernelRow]()
    for at, row in zip(x, observations, strict=True):
        if size:
            kernel = Logistic()
            rows.append((at - size[0].log(), row.weight * row.y, row.weight * size[0]))
        else:
            rows.append((at, *family.powers(row.weight * row.y, row.weight * row.trials)))
    coefficients = [arb(row.u) for row in observations]
    effect = effect_of(kernel, rows, coefficients, sd * sd)
    centre, largest = effect.rough_mode(), max(map(arb.abs_upper, coefficients))
    log_height = effect.log(centre)
    with working_precision(bound_precision(bits)):
        room = (1 / (512 + 16 * sum(s + f for _, s, f in rows) * (1 + sd * largest))).mid()
        bits -= 2 * int(float(room.log_base(2))) - 4

        def nearby(width: arb) -> tuple[Effect, arb]:
            return _majorant_nearby(effect, coefficients, centre, width, room, free_size=bool(size))

        nats = bits * math.log(2)
        width = arb(effect.half_width(centre, float(1 / effect.variance), nats))
        mass, reach = envelope(*nearby(width), centre, log_height, width)
        step = step_for(width, nats, (mass * effect.slopes(centre)[1].sqrt()).log())
        error, (majorant, growth) = strip_error(mass, width, step) / step, nearby(ZERO)
    nodes = Nodes(effect, centre, step, bits)
    for side, way in ((nodes.left, -step), (nodes.right, step)):
        beyond = centre + len(side) * way
        first, ratio = growth + majorant.log(beyond) - log_height, majorant.slopes(beyond)[0] * way
        error += geometric_tail(first.upper().exp(), ratio.upper().exp(), len(side))
    places = [(centre + j * step) / sd for j in range(1 - len(nodes.left), len(nodes.right))]
    return _Rule(places, nodes.heights(), error, room, (abs(centre) + reach + step) / sd)


def _majorant_nearby(
    effect: Effect, coefficients: list[arb], centre: arb, width: arb, room: arb, free_size: bool
) -> tuple[Effect, arb]:
    """As `Effect.majorant`, for all parameters within the `room`: the balls of the result hold a majorant for each.

    A size k(1 + η), with |η| ≤ room, moves the predictor by log(1 + η), which is at most twice the room. It makes the
    power f complex, which costs exp(π f |η|) since |arg(1 + e^z)| < π, and the constant Γ(y + k)/Γ(k) grows by at most
    (1 + |η|)^y.
    """
    growth, rows, blur = width * width / (2 * effect.variance), [], arb(0, room)
    for (x, s, f), u in zip(effect.rows, coefficients, strict=True):
        if free_size:
            growth += room * (s + arb.pi() * f)
        power = f * (1 + blur) if free_size else f
        shift, own = effect.kernel.majorant((x + u * centre, s, power), u.abs_upper() * width + 3 * room)
        rows.append((x + shift + 3 * blur, s, power))
        growth += own
    return effect_of(effect.kernel, rows, coefficients, effect.variance), growth
