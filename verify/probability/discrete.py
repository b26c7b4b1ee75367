"""Peaks and highest-mass regions of laws that have only atoms."""

import heapq
from collections.abc import Callable, Iterator, Sequence

from verify.algebra.expr import INF, ZERO, Expr, add, as_expr
from verify.algebra.values import ascending, at, ball, compare, floor, in_order
from verify.analysis.lattice import count, points_of
from verify.analysis.segments import Segment
from verify.errors import Unsupported
from verify.precision import check_time
from verify.probability.distribution import Atom, Piece
from verify.probability.measure import Measure
from verify.probability.runs import slopes_of
from verify.probability.shape import Peak, Region, Run, peaks_of
from verify.probability.transformed import Transformed

_MOST_ATOMS = 200_000


class Stems:
    """The atoms of a law, in order. Those of a ladder are listed only near its turning points, and near other atoms.

    So between two that are listed, the masses rise or fall throughout. `neighbours` gives the next atoms on a ladder.
    Any atom that neither way reaches has a mass of at most `unlisted`.
    """

    def __init__(
        self, atoms: Sequence[Atom], neighbours: Callable[[Expr], list[Atom]] = lambda value: [], unlisted: Expr = ZERO
    ) -> None:
        self.atoms, self.neighbours, self.unlisted = atoms, neighbours, unlisted

    def peaks(self) -> list[Peak]:
        """A run of equal masses is one flat top."""
        first = self.atoms[0]
        steps = zip(self.atoms, self.atoms[1:], strict=False)
        runs = [Run(a.value, b.value, a.mass, b.mass, compare(b.mass, a.mass), seamless=True) for a, b in steps]
        return peaks_of(runs or [Run(first.value, first.value, first.mass, first.mass, 0)])

    def region(self, p: Expr) -> Region | None:
        """The heaviest atoms that make up p, and any that tie with the last. Neighbouring atoms form one piece.

        None if it may reach an atom that is too light to have been listed.
        """
        queue = [(ascending(-atom.mass), index, atom) for index, atom in enumerate(self.atoms)]
        heapq.heapify(queue)
        seen = {atom.value for atom in self.atoms}
        taken: list[Atom] = []
        missing = ball(p)
        while queue:
            check_time()
            atom = queue[0][2]
            enough = missing < 0 or (not missing > 0 and compare(add(each.mass for each in taken), p) >= 0)
            if enough and compare(atom.mass, taken[-1].mass):
                break
            taken.append(heapq.heappop(queue)[2])
            missing -= ball(atom.mass)
            for near in self.neighbours(atom.value):
                if near.value not in seen:
                    seen.add(near.value)
                    heapq.heappush(queue, (ascending(-near.mass), len(seen), near))
        if not ball(taken[-1].mass) > ball(self.unlisted):
            return None
        if missing > 0 or (not missing < 0 and compare(add(each.mass for each in taken), p) < 0):
            return None
        inside = {atom.value for atom in taken}
        pieces: list[tuple[Expr, Expr]] = []
        before = None
        for value in in_order(seen):
            if value in inside:
                pieces.append((pieces.pop()[0] if before in inside else value, value))
            before = value
        return Region(pieces)


def stems_of(law: Transformed) -> Stems:
    if len((law := law.without_holes()).ladders) > 1:
        law = _with_one_ladder(law)
    if not law.ladders:
        return Stems(law.atoms)
    (branch,) = law.branches
    x, density = law.x, branch.piece.density

    def around(k: int | None, width: int) -> Iterator[Expr]:
        near = range(0) if k is None else range(k - width, k + width + 1)
        return (
            branch.position(j)
            for j in near
            if compare(branch.lower, as_expr(j)) <= 0 <= compare(branch.upper, as_expr(j))
        )

    def atom(value: Expr) -> Atom:
        return Atom(value, law.mass_at(value))

    turns = [branch.lower, *(each.upper for each in slopes_of(density, x, branch.lower, branch.upper))]
    keys = [int(ball(turn).mid().floor().mid().fmpz()) for turn in turns if turn is not INF]
    keys += [k for each in law.atoms if (k := branch.nearest(each.value)) is not None]
    if branch.upper is INF:  # a ladder may crowd toward an atom, which is then heavier than all the rungs beside it
        for beyond in (each for each in law.atoms if branch.nearest(each.value) is None):
            far = max(keys) + 4
            while not ball(at(density, x, as_expr(far - 2))) < ball(beyond.mass):
                check_time()
                far *= 2
            keys.append(far)
    values = in_order([*(each.value for each in law.atoms), *(value for k in keys for value in around(k, 2))])
    return Stems(list(map(atom, values)), lambda value: list(map(atom, around(branch.nearest(value), 1))))


def _with_one_ladder(law: Transformed) -> Transformed:
    """List the finite ladders in full, and lay the infinite ones, which share their end, over one another."""
    x, atoms = law.x, list(law.measure.atoms)
    endless = [piece for piece in law.measure.pieces if piece.upper is INF]
    ends = [floor(end) for b in law.branches for end in (b.lower, b.upper) if end is not INF]
    start = as_expr(max(ends) + 1)
    for piece in law.measure.pieces:
        head = Segment(piece.density, piece.lower, min(piece.upper, start - 1, key=ascending))
        if count(head) > _MOST_ATOMS:
            raise Unsupported(f"it would take more than {_MOST_ATOMS} atoms to find the peaks of this transform")
        atoms += [Atom(k, at(piece.density, x, k)) for k in points_of(head)]
        if piece.upper is not INF and compare(start, piece.upper) <= 0:
            atoms += [Atom(k, at(piece.density, x, k)) for k in points_of(Segment(ZERO, start, piece.upper))]
    pieces = [Piece(add(piece.density for piece in endless), start, INF, lattice=True)] if endless else []
    return Transformed(Measure(x, atoms, pieces, law.measure.methods), law.g)
