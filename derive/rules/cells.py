"""Cutting a variable's range at the kinks of an expression, so that it is smooth on each cell."""

from itertools import combinations, pairwise

from sympy import Dummy, Pow, S, default_sort_key

from derive.rules.conditions import NoClosedForm, Unmet
from derive.rules.roots import solutions
from derive.rules.signs import NEGATIVE, NONNEGATIVE, NONPOSITIVE, NONZERO, POSITIVE, margins
from derive.rules.workspace import Workspace
from derive.symbolic.algebra import polynomial
from derive.symbolic.functions import KINKS, Cos, Expr, Gamma, Log, Polygamma, Power, Sin, Tan, choice
from derive.symbolic.laws import RangedLaw

_MOST_KINKS = 40


def kinks_in(expr: Expr, x: Expr) -> list[Expr]:
    return [kink for kink in expr.atoms(*KINKS) if x in choice(kink)[0].free_symbols]


def inside(lower: Expr, upper: Expr) -> Expr:
    if lower.is_infinite:
        return S.Zero if upper.is_infinite else upper - 1
    return lower + 1 if upper.is_infinite else (lower + upper) / 2


def denominators(work: Workspace, expr: Expr, law: RangedLaw) -> list[Expr]:
    """Expressions in x, one of which vanishes at each pole of `expr`."""
    found = [part.args[0] for part in expr.atoms(Pow, Power) if not work.signs(part.args[1]) <= NONNEGATIVE]
    found += [Cos(part.args[0]) for part in expr.atoms(Tan)]
    arguments = (part.args[-1] for part in expr.atoms(Gamma, Polygamma))
    found += [Sin(S.Pi * z) for z in arguments if work.signs_on(z, law) != POSITIVE]
    return sorted((part for part in found if law.x in part.free_symbols and not part.is_positive), key=default_sort_key)


def singular_factors(work: Workspace, expr: Expr, law: RangedLaw) -> list[Expr]:
    """One of these vanishes wherever `expr` is unbounded."""
    logarithms = sorted((log.args[0] for log in expr.atoms(Log)), key=default_sort_key)
    return denominators(work, expr, law) + [z for z in logarithms if law.x in z.free_symbols]


def poles_within(work: Workspace, expr: Expr, law: RangedLaw) -> list[Expr]:
    return in_order(work, [root for zero in denominators(work, expr, law) for root in roots_within(work, zero, law)])


def roots_within(work: Workspace, test: Expr, law: RangedLaw) -> list[Expr]:
    """The zeros of `test` strictly inside the law's range, in order. One that may be inside is required to be."""

    def keeps_its_sign() -> bool:
        powers = (part.args for part in test.atoms(Pow, Power))
        if any(law.x in power.free_symbols and -1 in work.signs(base) for base, power in powers):
            return False  # (-1)^k changes its sign without a zero
        return not polynomial(test, law.x, 1) and work.signs_on(test, law.unfolded()) <= NONZERO

    # Solving is the quicker way, but with free symbols it may ask for conditions that are not needed.
    if work.conditions.is_open(test) and keeps_its_sign():
        return []
    try:
        candidates = solutions(work, test, S.Zero, law.x)
    except Unmet:
        if keeps_its_sign():
            return []
        raise
    found = []
    for root in candidates:
        gaps = margins(law.lower, root, law.upper)
        if not any(work.signs(margin) <= NONPOSITIVE for margin in gaps):
            for margin in gaps:
                work.require(margin, POSITIVE)
            found.append(root)
    return in_order(work, found)


def in_order(work: Workspace, points: list[Expr]) -> list[Expr]:
    """Where their order turns on the free symbols, one order is required."""
    for a, b in combinations(points, 2):
        if work.sign(b - a) is None:
            work.conditions.choose_sign(b - a)
    return work.ordered(points)


def turning_points(work: Workspace, test: Expr, law: RangedLaw) -> tuple[list[Expr], list[Expr]]:
    """Everywhere that `test` can change sign, in order; and those of the points that are zeros, and not poles."""
    roots, poles = roots_within(work, test, law), poles_within(work, test, law)
    turns = in_order(work, [*poles, *roots])
    return turns, [root for root in roots if all(work.compare(root, pole) for pole in poles)]


def side_on(work: Workspace, test: Expr, law: RangedLaw, zeros: list[Expr]) -> int:
    """The sign of `test` on a cell that holds none of its zeros or poles. It vanishes at each of `zeros`."""
    x = law.x
    if (known := work.sign(test.xreplace({x: inside(law.lower, law.upper)}))) is not None:
        return known
    if x not in test.free_symbols:
        return work.conditions.choose_sign(test)
    if len(signs := work.signs_on(test, law)) == 1:
        return min(signs)
    slope = test.diff(x)
    for end, side in ((law.lower, 1), (law.upper, -1)):
        if end in zeros and not law.lattice:
            for signs in (work.signs_on(slope, law), work.signs(slope.xreplace({x: end}))):
                if signs in (NEGATIVE, POSITIVE):
                    return side * min(signs)
    raise Unmet


def cells(work: Workspace, expr: Expr, law: RangedLaw) -> list[tuple[Expr, RangedLaw]]:
    """From left to right, without the cells on which `expr` is zero."""
    found = _cut(work, expr, law)
    for _, cell in found:
        if cell.lattice and cell != law and not cell.upper.is_infinite:
            work.require(cell.upper - cell.lower, NONNEGATIVE)
    return found


def all_cells(work: Workspace, expr: Expr, law: RangedLaw) -> list[tuple[Expr, RangedLaw]]:
    """With those on which it is zero."""
    shift = Dummy(real=True)
    return [(part.xreplace({shift: S.Zero}), cell) for part, cell in _cut(work, expr + shift, law)]


def _cut(work: Workspace, expr: Expr, law: RangedLaw) -> list[tuple[Expr, RangedLaw]]:
    if len(kinks := kinks_in(expr, law.x)) > _MOST_KINKS:
        raise NoClosedForm
    if not kinks:
        return [] if expr is S.Zero else [(expr, law)]
    kink = min((k for k in kinks if len(kinks_in(k, law.x)) == 1), key=lambda k: k.sort_key())
    test, values = choice(kink)
    span = law.between(law.lower - 1, law.upper + 1) if law.lattice else law
    turns, zeros = turning_points(work, test, span)
    parts = (
        _whole_cells(work, law, turns)
        if law.lattice
        else [law.between(*e) for e in pairwise([law.lower, *turns, law.upper])]
    )
    chosen = ((expr.xreplace({kink: values[1 + side_on(work, test, part, zeros)]}), part) for part in parts)
    return _merged([cell for smoother, part in chosen for cell in _cut(work, smoother, part)])


def _whole_cells(work: Workspace, law: RangedLaw, roots: list[Expr]) -> list[RangedLaw]:
    ends, start = [], law.lower
    for root in roots:
        last = work.floor(root)
        ends += [(start, last)] if work.compare(root, last) else [(start, last - 1), (last, last)]
        start = last + 1
    return [law.between(a, b) for a, b in [*ends, (start, law.upper)] if work.sign(b - a + 1) not in (0, -1)]


def _merged(found: list[tuple[Expr, RangedLaw]]) -> list[tuple[Expr, RangedLaw]]:
    merged: list[tuple[Expr, RangedLaw]] = []
    for expr, law in found:
        if merged and merged[-1][0] == expr and merged[-1][1].upper + int(law.lattice) == law.lower:
            law = law.between(merged.pop()[1].lower, law.upper)
        merged.append((expr, law))
    return merged
