"""What it takes for one step to pass."""

from collections.abc import Mapping
from functools import partial
from itertools import pairwise

import numpy as np

from derive.engine.joint.doubles import Block, Doubles, block
from derive.engine.joint.grids import Axis
from derive.engine.joint.integrals import Outside, is_nested
from derive.engine.session import Session, near, rounded
from derive.engine.trials import distribution_of
from derive.language.model import Ask
from derive.rules.steps import Step
from derive.rules.textbook.figures import as_typed
from derive.rules.textbook.known import formula
from derive.rules.tied.forms import ONE, index_of, unknowns_in
from derive.terms import printing
from derive.terms.arithmetic import elementary, is_call
from derive.terms.arrays import Conditioned, Integral, Peak, Range, Unknown, has_arrays, multinormal_density
from derive.terms.core import Term, walk
from derive.terms.functions import gamma
from derive.terms.notation import Given, Item, Law, Over
from verify import Tree, Undecided, flattened

_POINTS, _DIGITS = 12, 10
_FIRST_ATOMS = 40
_CLOSE = 1e-9  # of two sides that rounding does not move
_MARGIN = 1000  # times what rounding is seen to do
_AGREED, _ROUGH, _APART = 1e-6, 2e-2, 1e-4  # for an integral: if it is smooth, if it has a jump, and if it is false


def is_true(step: Step, session: Session, known: Mapping[str, Tree]) -> bool:
    """Raises `Undecided` if doubles cannot tell. `known` has the verifier's answers so far, by question."""
    outside = Outside(partial(_answer, session, known))
    pieces = [piece for piece in step.sentence.pieces if isinstance(piece, Term)]
    equations = [piece.parts for piece in pieces if is_call(piece, "==", "≈") and has_arrays(piece)]
    with np.errstate(all="ignore"):
        return all(_agree(outside, a, b) for a, b in equations) and (
            not has_arrays(*step.sides) or _holds(outside, step)
        )


def _answer(session: Session, known: Mapping[str, Tree], term: Term) -> Block:
    if isinstance(term, Given):
        return _answer(session, known, term.subject)
    if isinstance(term, Item):
        return _answer(session, known, term.question)[:, term.path]
    value = known.get(printing.code(as_typed(term)))
    if value is None or not all(rounded(leaf, _DIGITS) for leaf in flattened(value)):
        value = session.enclose(Ask(elementary(term), ""), _DIGITS).value
    return block(list(map(near, flattened(value))))


def _holds(outside: Outside, step: Step) -> bool:
    left, *sides = step.sides
    if isinstance(left, Conditioned):
        return all(_agree(outside, left.density, _density(side, left.subject), "∝") for side in sides)
    if isinstance(peak := sides[0], Peak):
        return _is_highest(outside, peak, Doubles({}, outside)(left).ravel())
    if any(isinstance(part, Integral) and not part.ranges[0].x.index for part in walk(*sides)):
        return all(_integrates_to(outside, *pair) for pair in pairwise(step.sides))
    return all(_agree(outside, a, b, sign) for a, (sign, b) in zip(step.sides, step.links, strict=False))


def _density(law: Term, at: Term) -> Term:
    """From the law as it is shown."""
    assert isinstance(law, Law)
    if law.name == "MultivariateNormal":
        return multinormal_density(at, *law.parts)
    if law.name == "Dirichlet":
        shapes, shares = law.parts[0], at / Over("+", at)
        return gamma(Over("+", shapes)) * Over("*", shares ** (shapes - 1) / gamma(shapes))
    ((_, family, arguments, *_),) = distribution_of(law).components
    assert family
    each = formula(family, family.form.density, arguments, at)
    return Over("*", each) if index_of(each) else each


def _trial_points(x: Unknown, outside: Outside, generator: np.random.Generator) -> Block:
    shape, ends = (_POINTS, x.count, 1), Doubles({}, outside)
    if x.atoms:
        return generator.choice([float(each) for each in x.atoms[:_FIRST_ATOMS]], shape)
    return Axis(ends(x.lower).item(), ends(x.upper).item()).placed(generator.normal(size=shape))[0]


def _agree(outside: Outside, a: Term, b: Term, relation: str = "=") -> bool:
    """At seeded points. A product is compared by its logarithm, and for ∝ their difference need only be constant."""
    generator = np.random.default_rng(1)
    at: dict[Term, Block] = {x: _trial_points(x, outside, generator) for x in unknowns_in(a, b)}
    in_logs = relation == "∝" or any(map(_is_a_long_product, walk(a, b)))

    def sides(doubles: Doubles) -> Block:
        return np.array(np.broadcast_arrays(*map(doubles.log if in_logs else doubles, (a, b))))

    plain, shaken = sides(Doubles(at, outside)), sides(Doubles(at, outside, generator))
    kept = np.isfinite(plain).all(axis=0) & np.isfinite(shaken).all(axis=0)
    if kept.sum() < 1 + (relation == "∝" and kept.size > 1):
        raise Undecided("no point was found at which to compare the sides of a step")
    plain, noise = plain[:, kept], np.abs(plain - shaken)[:, kept].sum(axis=0)
    gaps, sizes = plain[0] - plain[1], np.abs(plain).max(axis=0)
    allowed = _MARGIN * noise + (_CLOSE + 1e-13 * sizes if in_logs else _CLOSE * max(sizes.max(), 1e-3))
    if relation == "∝":
        gaps, allowed = gaps - gaps[allowed.argmin()], allowed + allowed.min()
    if np.median(allowed) > (1 if in_logs else 1e-3 * max(sizes.max(), 1)):
        raise Undecided("rounding leaves too little of a step's sides to compare them")
    return bool((np.abs(gaps) <= allowed).all())


def _is_a_long_product(term: Term) -> bool:
    return (isinstance(term, Over) and term.operation == "*") or is_call(term, "det")


def _integrates_to(outside: Outside, a: Term, b: Term) -> bool:
    def gap(own: Outside) -> tuple[float, float]:
        """Between the sides, and between the two rules; both in units of the sides' size."""
        (first, second), own.is_coarse = (Doubles({}, own)(side).item() for side in (a, b)), True
        coarse, own.is_coarse = [Doubles({}, own)(side).item() for side in (a, b)], False
        size = max(abs(first), abs(second), 1e-3 * _magnitude(own, a, b))
        return abs(first - second) / size, (abs(first - coarse[0]) + abs(second - coarse[1])) / size

    apart, error = gap(outside)
    # The two rules do not see all the error that a jump makes, or that inner integrals have.
    is_rough = any(part.is_event and unknowns_in(part) for part in walk(elementary(a), elementary(b)))
    is_rough = is_rough or is_nested(a) or is_nested(b)
    if apart <= max(_AGREED, min(10 * error + 5e-3 * is_rough, _ROUGH)):
        return True
    if not is_rough and error < _AGREED and apart > _APART:
        if abs(gap(Outside(outside.ask, wider=3))[0] - apart) < _AGREED:  # no mass was missed further out
            return False
    raise Undecided("a plain rule could not take the integral in these steps")


def _magnitude(outside: Outside, *sides: Term) -> float:
    """Of an integrand that changes sign, so that a value of zero can be checked."""
    own = [side for side in sides if isinstance(side, Integral)]
    return sum(outside(Integral(abs(each.weight), each.density, each.ranges)).item() for each in own)


def _is_highest(outside: Outside, peak: Peak, point: Block) -> bool:
    """The point is higher than every node of a grid over the mass, and than its near neighbours."""
    ranges = [Range(x, x.lower, x.upper) for x in peak.unknowns]
    points = outside.table(Integral(ONE, peak.density, ranges)).points
    near = point + 1e-5 * (points - point)[:: 1 + len(points) // 500] * (not peak.unknowns[0].atoms)
    heights = outside.at_points(peak.density, ranges, np.vstack([point, points, near]), in_logs=True)
    if not np.isfinite(heights[0]):
        raise Undecided("the density has no finite value at its peak")
    return bool(heights.max() <= heights[0] + _CLOSE * (1 + abs(heights[0])))
