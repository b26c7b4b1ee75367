"""A law in doubles, to draw it by. Nothing here is correctly rounded, so nothing here is printed."""

import math
from collections.abc import Iterator
from contextlib import suppress

from flint import fmpq

from verify.algebra.expr import Expr, Extreme, as_expr
from verify.algebra.functions import at_most, equal
from verify.algebra.values import ball
from verify.analysis.lattice import first_true
from verify.errors import IllPosed, Undecided, Unsupported
from verify.precision import check_time
from verify.probability.compound import Compound
from verify.probability.definition import Partial
from verify.probability.distribution import Piece
from verify.probability.law import Ladder
from verify.probability.measure import Measure
from verify.probability.model import Posterior
from verify.probability.runs import runs_of
from verify.probability.transformed import Transformed
from verify.problem.restating import restated

_BITS = 20
Span = tuple[float, float]


class Sketch:
    """`landmarks` bound the support, and hold the places where the density may jump. `listed` are the atoms, if all
    of them are known in advance."""

    def __init__(self, posterior: Posterior, quantity: Expr) -> None:
        posterior, (quantity, *_) = restated(posterior, Partial(quantity))
        self._law = law = posterior.law(quantity)
        self.has_density = law.has_density
        self.landmarks = list(map(_double, law.landmarks))
        self.listed = (
            [_double(atom.value) for atom in law.atoms] if isinstance(law, Transformed) and not law.ladders else []
        )

    def quantile(self, p: fmpq) -> float:
        return _double(self._law.quantile(as_expr(p)))

    def below(self, x: float) -> float:
        return _double(self._law.probability(at_most(self._law.g, _exactly(x))))

    def density(self, x: float) -> float | None:
        """None at an atom, or where the density is infinite or not known. Raises `Unsupported` if it is nowhere."""
        law, point = self._law, _exactly(x)
        with suppress(IllPosed, Undecided):
            height = _double(law.density(point, _BITS) if isinstance(law, Compound) else law.density(point))
            return max(height, 0.0) if math.isfinite(height) else None
        return None

    def turns(self) -> list[tuple[float, bool]] | None:
        """The ends of the density's monotone runs, each with whether it is a run's high end."""
        law = self._law
        if isinstance(law, Transformed) and law.has_density and not law.ladders:
            with suppress(Unsupported, Undecided, IllPosed):
                pieces = [Piece(branch.piece.density, branch.lower, branch.upper) for branch in law.branches]
                runs = runs_of(Transformed(Measure(law.x, [], pieces, law.measure.methods), law.g))  # without the atoms
                ends = [((run.start, run.direction < 0), (run.stop, run.direction > 0)) for run in runs]
                return [(_double(x), high) for pair in ends for x, high in pair if not isinstance(x, Extreme)]
        return None

    def atoms(self, view: Span, bulk: Span, peaks: list[float], most: int) -> tuple[list[tuple[float, float]], bool]:
        """The atoms in view with their masses, and whether a ladder had to be thinned to the `most` rungs."""
        law, thinned = self._law, False
        values = list(self._single_atoms())
        for ladder in law.ladders:
            # Atoms may crowd towards a limit, as those of 1/(1 + count) do, so only the bulk of the mass is listed.
            start, stop = _rung(ladder, max(view[0], bulk[0])), _rung(ladder, min(view[1], bulk[1]))
            step = (stop - start) // most + 1
            values += map(ladder.position, {*range(start, stop + 1, step), *(_rung(ladder, x) for x in peaks)})
            thinned = thinned or step > 1
        inside = {x: value for value in values if view[0] <= (x := _double(value)) <= view[1]}
        return [(x, mass) for x, value in sorted(inside.items()) if (mass := self._mass(value)) > 0], thinned

    def _single_atoms(self) -> Iterator[Expr]:
        law = self._law
        if isinstance(law, Transformed):
            return (atom.value for atom in law.atoms)
        return (x for x in law.landmarks if not isinstance(x, Extreme) and law.may_be_atom(x))

    def _mass(self, value: Expr) -> float:
        check_time()
        law = self._law
        return _double(
            law.mass_at(value) / law.scale if isinstance(law, Transformed) else law.probability(equal(law.g, value))
        )


def _double(value: Expr) -> float:
    return value.sign * math.inf if isinstance(value, Extreme) else float(ball(value))


def _exactly(x: float) -> Expr:
    return as_expr(fmpq(*x.as_integer_ratio()))


def _rung(ladder: Ladder, x: float) -> int:
    """The first rung at or beyond x; or the last."""
    k = first_true(lambda k: _double(ladder.position(k)) >= x - 4 * math.ulp(x), ladder.first, ladder.last)
    return (ladder.last or 0) if k is None else k
