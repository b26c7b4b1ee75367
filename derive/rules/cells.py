"""Cutting a variable's range at the kinks of an expression, so that it is smooth on each cell."""

from itertools import pairwise

from sympy import Pow, S, count_ops

from derive.rules.workspace import NoClosedForm, Workspace
from derive.symbolic.algebra import solutions
from derive.symbolic.functions import KINKS, Expr, Log, choice
from derive.symbolic.laws import RangedLaw
from derive.symbolic.numeric import mp

_MOST_KINKS = 40


def kinks_in(expr: Expr, x: Expr) -> list[Expr]:
    return [kink for kink in expr.atoms(*KINKS) if x in choice(kink)[0].free_symbols]


def inside(lower: Expr, upper: Expr) -> Expr:
    if lower.is_infinite:
        return S.Zero if upper.is_infinite else upper - 1
    return lower + 1 if upper.is_infinite else (lower + upper) / 2


def _is_real(work: Workspace, value: Expr) -> bool:
    """With free symbols, a logarithm in it becomes a condition of the formula."""
    if work.is_constant(value):
        return bool(mp.isfinite(work.number(value)))
    arguments = [log.args[0] for log in value.atoms(Log) if log.free_symbols.isdisjoint(work.variables)]
    return not value.has(S.ImaginaryUnit) and all(map(work.positive, sorted(arguments, key=count_ops)))


def poles_of(expr: Expr, x: Expr) -> list[Expr]:
    """The denominators that hold x and may vanish."""
    bases = (power.base for power in expr.atoms(Pow) if power.exp.is_negative)
    return [base for base in bases if x in base.free_symbols and not base.is_positive]


def roots_within(work: Workspace, test: Expr, law: RangedLaw) -> list[Expr]:
    """The zeros of `test` strictly inside the law's range, in order."""
    if (candidates := solutions(test, S.Zero, law.x)) is None:
        raise NoClosedForm
    real = [candidate for candidate in candidates if _is_real(work, candidate)]
    margins = {root: [end for end in (root - law.lower, law.upper - root) if not end.is_infinite] for root in real}
    found = []
    for root, ends in margins.items():
        if all(work.sign(end) not in (0, -1) for end in ends):
            if not all(map(work.positive, ends)):
                raise NoClosedForm
            found.append(root)
    return sorted(found, key=work.order)


def side_on(work: Workspace, test: Expr, law: RangedLaw, roots: list[Expr]) -> int:
    """The sign of `test` on a cell that holds none of its zeros."""
    x = law.x
    known = work.sign(test.xreplace({x: inside(law.lower, law.upper)}))
    if known is None and len(roots) == 1 and (slope := work.sign(test.diff(x))):
        return slope if work.compare(law.lower, roots[0]) >= 0 else -slope
    if known is None:
        raise NoClosedForm
    return known


def cells(work: Workspace, expr: Expr, law: RangedLaw) -> list[tuple[Expr, RangedLaw]]:
    """From left to right, without the cells on which `expr` is zero."""
    if len(kinks := kinks_in(expr, law.x)) > _MOST_KINKS:
        raise NoClosedForm
    if not kinks:
        return [] if expr is S.Zero else [(expr, law)]
    kink = min((k for k in kinks if len(kinks_in(k, law.x)) == 1), key=lambda k: k.sort_key())
    test, values = choice(kink)
    span = law.between(law.lower - 1, law.upper + 1) if law.lattice else law
    turns = {root for zero in (test, *poles_of(test, law.x)) for root in roots_within(work, zero, span)}
    roots = sorted(turns, key=work.order)
    parts = (
        _whole_cells(work, law, roots)
        if law.lattice
        else [law.between(*e) for e in pairwise([law.lower, *roots, law.upper])]
    )
    chosen = ((expr.xreplace({kink: values[1 + side_on(work, test, part, roots)]}), part) for part in parts)
    return _merged([cell for smoother, part in chosen for cell in cells(work, smoother, part)])


def _whole_cells(work: Workspace, law: RangedLaw, roots: list[Expr]) -> list[RangedLaw]:
    ends, start = [], law.lower
    for root in roots:
        if not work.is_constant(root):
            raise NoClosedForm
        last = S(int(mp.floor(work.number(root) + 1e-20)))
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
