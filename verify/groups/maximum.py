"""The marginal likelihood of a model with one random effect: a strict local maximum, or a direction with none."""

from collections.abc import Sequence
from dataclasses import dataclass
from operator import mul
from typing import NamedTuple

from flint import arb, arb_mat, fmpq, fmpq_mat

from verify.errors import Undecided
from verify.groups.families import Family, Gaussian, Observation
from verify.groups.scores import DesignedGroup, derivatives
from verify.precision import goal_bits, working_precision
from verify.proof import Proof, Theorem, by

_FEWEST_BITS = 64  # the box must be small for the Hessian to vary little over it, however few digits are asked for
_GUARD_BITS = 80  # Cauchy's estimate takes some, and large counts take more
_MOST_STEPS = 16
_NO_MAXIMUM = "no strict maximum could be proven there"


class Maximum(NamedTuple):
    estimates: list[arb]
    standard_errors: list[arb]  # from the inverse of the observed information
    proof: Proof


@dataclass(frozen=True)
class MarginalLikelihood:
    """Its parameters are the fixed effects, the sd, and the family's size or residual sd if it has one.

    Each group is its rows and their design, as in `DesignedGroup`.
    """

    family: Family
    groups: Sequence[tuple[Sequence[Observation], Sequence[Sequence[fmpq]]]]

    def maximum(self, start: Sequence[float]) -> Maximum:
        """Near `start`, which no proof rests on. An sd of exactly 0 stays so.

        Theorem (interval Newton). Let every Hessian on a box be in H, and negative definite. If p - H⁻¹·gradient(p)
        lies in the box for a point p of it, then it holds a zero of the gradient, which is a strict local maximum. The
        likelihood is even in the sd, so at 0 its gradient in the sd vanishes whatever the other parameters are.
        """
        bits, sd = max(goal_bits(), _FEWEST_BITS), len(self.groups[0][1])
        free = [k for k in range(len(start)) if k != sd or start[sd]]
        point = list(map(arb, start))
        with working_precision(bits + _GUARD_BITS):
            for _ in range(_MOST_STEPS):
                gradient, information = self._derivatives(point, sd, bits + 8)
                errors, step = _standard_errors(information), _newton_step(gradient, information, free)
                size = max((move / error).abs_upper() for move, error in zip(step, errors, strict=True))
                if size < arb(2) ** -(bits // 2 + 8):
                    break
                point = [(each + move).mid() for each, move in zip(point, step, strict=True)]
            else:
                raise Undecided(_NO_MAXIMUM)
            box = [each + arb(0, (2 * size * errors[k]).upper()) * (k in free) for k, each in enumerate(point)]
            information = self._derivatives(box, sd, bits // 2 + 8)[1]
            errors, step = _standard_errors(information), _newton_step(gradient, information, free)
            found = [each + move for each, move in zip(point, step, strict=True)]
        if not all(map(arb.contains, box, found)):
            raise Undecided(_NO_MAXIMUM)
        return Maximum(found, errors, by(Theorem.TRAPEZOID, Theorem.DIFFERENTIATION, Theorem.INTERVAL_NEWTON))

    def separation(self, guess: Sequence[float]) -> list[fmpq] | None:
        """A direction of the fixed effects, near `guess`, along which the likelihood rises for ever; or None.

        Theorem: it does so if no row's predictor moves but towards the one outcome that the row has, and some do.
        """
        rows = [
            (own, side)
            for observations, design in self.groups
            for row, *own in zip(observations, *design, strict=True)
            if (side := self.side_of(row)) is not None
        ]
        direction = [arb(each).fmpq() for each in guess]
        # Rounding has left the guess a little off the rows that must stay level, so it is projected onto them.
        level = [
            own
            for own, side in rows
            if not side or abs(_dot(own, direction)) * 10**7 <= _dot(list(map(abs, own)), list(map(abs, direction)))
        ]
        if level:
            echelon, rank = fmpq_mat(level).rref()
            for line in echelon.tolist()[:rank]:
                direction[next(k for k, entry in enumerate(line) if entry)] -= _dot(line, direction)
        moves = [(_dot(own, direction), side) for own, side in rows]
        rises = all(move == 0 or move * side > 0 for move, side in moves) and any(move for move, _ in moves)
        return direction if rises else None

    def side_of(self, row: Observation) -> int | None:
        """1 if the row's likelihood rises with its predictor, -1 if it falls, 0 if it has a peak, None if flat."""
        if not (row.trials and row.weight):
            return None
        if isinstance(self.family, Gaussian):
            return 0
        return -1 if row.y == 0 else int(self.family.is_bounded and row.y == row.trials)

    def _derivatives(self, parameters: list[arb], sd: int, bits: int) -> tuple[arb_mat, arb_mat]:
        """The gradient, and minus the Hessian."""
        if not (parameters[sd].is_zero() or parameters[sd] > 0) or not all(each > 0 for each in parameters[sd + 1 :]):
            raise Undecided(_NO_MAXIMUM)
        gradient, information = arb_mat(len(parameters), 1), arb_mat(len(parameters), len(parameters))
        for group in self.groups:
            first, second = derivatives(self.family, DesignedGroup(*group), parameters, bits)
            gradient, information = gradient + first, information - second
        return gradient, information


def _dot(one: Sequence[fmpq], other: Sequence[fmpq]) -> fmpq:
    return sum(map(mul, one, other), fmpq(0))


def _standard_errors(information: arb_mat) -> list[arb]:
    """Raises `Undecided` unless it is positive definite, which it is if elimination meets only positive pivots."""
    lines = information.tolist()
    while lines:
        (pivot, *top), *rest = lines
        if not pivot > 0:
            raise Undecided(_NO_MAXIMUM)
        lines = [
            [entry - first * above / pivot for entry, above in zip(line, top, strict=True)] for first, *line in rest
        ]
    covariance = information.inv(nonstop=True)
    return [covariance[k, k].sqrt() for k in range(information.nrows())]


def _newton_step(gradient: arb_mat, information: arb_mat, free: list[int]) -> list[arb]:
    """0 for a parameter that is not free."""
    step = [arb(0)] * gradient.nrows()
    if free:
        part = arb_mat([[information[a, b] for b in free] for a in free])
        solved = part.solve(arb_mat([[gradient[a, 0]] for a in free]), nonstop=True)
        for k, move in zip(free, solved.entries(), strict=True):
            step[k] = move
    if not all(map(arb.is_finite, step)):
        raise Undecided(_NO_MAXIMUM)
    return step
