"""Whether a printed figure is right at its own precision."""

from dataclasses import dataclass

from flint import arb, fmpq

from derive.language.claims import Figure, Printed
from verify import Enclosed, Tree, bits_for, fixed, flattened, mapped, to_places, working_precision


@dataclass(frozen=True)
class Claim:
    """`right` is what should have been printed, and `off_by` the printed figure less the true value."""

    printed: Tree
    holds: bool
    right: Tree
    off_by: Tree = None
    truncated: bool = False

    def to_dict(self) -> dict[str, object]:
        record = {"printed": self.printed, "holds": self.holds, "right": self.right}
        return record if self.holds else record | {"off_by": self.off_by, "truncated": self.truncated}

    def __str__(self) -> str:
        if self.holds:
            return f"≈ {listed(self.printed)} holds"
        text = f"≈ {listed(self.printed)} is wrong: it should be {listed(self.right)}"
        text += "" if self.off_by is None else f"; it is off by {listed(self.off_by)}"
        return text + ", and looks truncated rather than rounded" * self.truncated


def listed(tree: Tree) -> str:
    return f"[{', '.join(map(listed, tree))}]" if isinstance(tree, list) else str(tree)


def same_shape(a: Tree, b: Tree) -> bool:
    if isinstance(a, list) and isinstance(b, list):
        return len(a) == len(b) and all(map(same_shape, a, b))
    return not isinstance(a, list) and not isinstance(b, list)


def aligned(printed: Printed, value: Tree) -> Printed | None:
    """The figures in the value's shape. A region of one piece may be printed as a plain interval."""
    return next((each for each in (printed, [printed]) if same_shape(each, value)), None)


def decidable(printed: Printed, value: Tree) -> bool:
    figures = aligned(printed, value)
    pairs = zip(flattened(figures), flattened(value), strict=True) if figures is not None else ()
    return all(isinstance(leaf, str) or to_places(leaf, figure.places) for figure, leaf in pairs)


def judge(printed: Printed, value: Tree, shown: Tree) -> Claim:
    """`value` must be `decidable`, and `shown` is how it is printed in full."""
    texts = mapped(lambda figure: figure.text, printed)
    if (figures := aligned(printed, value)) is None or any(isinstance(leaf, str) for leaf in flattened(value)):
        return Claim(texts, False, shown)
    wrong = [pair for pair in zip(flattened(figures), flattened(value), strict=True) if not _holds(*pair)]
    right = mapped(_correctly, figures, value)
    if not wrong:
        return Claim(texts, True, right)
    return Claim(texts, False, right, mapped(_error, figures, value), all(_is_truncated(*pair) for pair in wrong))


def _units(figure: Figure, value: Enclosed) -> arb | fmpq:
    """The figure less the value, in units of its last place."""
    assert not isinstance(value, str)
    with working_precision(bits_for(len(figure.text) + 30)):
        return (figure.value - value) * fmpq(10) ** figure.places


def _holds(figure: Figure, value: arb | fmpq) -> bool:
    """At an exact tie, either neighbour is accepted: books round those both ways."""
    if isinstance(value, fmpq):
        return bool(-1 <= 2 * _units(figure, value) <= 1)
    nearest = to_places(value, figure.places)
    return nearest is not None and nearest.units == figure.value * fmpq(10) ** figure.places


def _is_truncated(figure: Figure, value: arb | fmpq) -> bool:
    return bool(0 < _units(figure, value) * (-1 if value > 0 else 1) < 1)


def _correctly(figure: Figure, value: arb | fmpq) -> str:
    nearest = to_places(value, figure.places)
    assert nearest
    if "e" in figure.text.lower():
        return str(nearest.inexact())
    return fixed(nearest, shift=2) + "%" if figure.text.endswith("%") else fixed(nearest)


def _error(figure: Figure, value: arb | fmpq) -> str:
    return (arb(_units(figure, value)) * arb(10) ** -figure.places).str(2, radius=False)
