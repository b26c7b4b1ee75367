"""The decimals of quantiles and of regions that have no formula. The audit holds them against the verifier's."""

from collections.abc import Callable
from copy import copy

from derive.rules.textbook.known import Known
from derive.rules.textbook.page import NotCovered, Page
from derive.symbolic import special
from derive.symbolic.numeric import Evaluation, Real, evaluate, mp
from derive.terms.arithmetic import elementary
from derive.terms.core import Symbol, Term, as_term

_DIGITS, _MOST_STEPS, _CLOSE = 20, 40, 1e-9


class _Incomplete(Evaluation):
    """These two are all that a Student t needs, and taken from `special` they load no SymPy."""

    operations = copy(Evaluation.operations)
    operations.update(beta=special.beta, betainc=special.betainc)


def rough(page: Page, term: Term) -> Real:
    if page.is_symbolic(term):
        raise NotCovered
    return evaluate(elementary(page.exact(term)), _DIGITS)


def _function(page: Page, formula: Callable[[Term], Term]) -> Callable[[Real], Real]:
    if page.is_symbolic(formula(as_term(0))):
        raise NotCovered
    term = elementary(page.exact(formula(x := Symbol("x"))))

    def value(at: Real) -> Real:
        with mp.workdps(_DIGITS):
            if not mp.isfinite(found := _Incomplete({x: at})(term)):
                raise NotCovered
        return found

    return value


def _landmarks(page: Page, law: Known) -> tuple[Real, Real, Real]:
    """The ends of its range, and between them its peak or, if that is at an end, some other point."""
    if not law.facts.mode:
        raise NotCovered
    low, peak, high = (
        rough(page, as_term(x)) for x in (law.support[0], law.facts.mode(*law.parameters), law.support[1])
    )
    return low, peak if low < peak < high else (low + min(high, low + 2)) / 2, high


def root_of(page: Page, law: Known, level: Term) -> Real:
    """By Newton's method, which goes straight to the root from the peak of the density. A bracket guards it."""
    excess, height = _function(page, lambda x: law.tail(x, False) - level), _function(page, law.density)
    low, root, high = _landmarks(page, law)
    for _ in range(_MOST_STEPS):
        if not (slope := height(root)):
            break
        if abs(step := excess(root) / slope) <= _CLOSE * abs(root):
            return root - step
        low, high = (low, root) if step > 0 else (root, high)
        root = root - step if low < root - step < high else (low + high) / 2
    raise NotCovered


def equal_heights(page: Page, law: Known, level: Term) -> tuple[Real, Real]:
    """The two points, one on each side of the peak, that are equally high and hold this mass. By Newton's method."""
    if not (slope := law.facts.score):
        raise NotCovered
    below, height = _function(page, lambda x: law.tail(x, False)), _function(page, law.density)
    score, (low, peak, high) = _function(page, lambda x: slope(x, *law.parameters)), _landmarks(page, law)

    def kept(x: Real, start: Real, ends: tuple[Real, Real]) -> Real:
        return x if ends[0] < x < ends[1] else (start + (ends[0] if x <= ends[0] else ends[1])) / 2

    a, b = (root_of(page, law, (1 + side * level) / 2) for side in (-1, 1))
    a, b = kept(a, low, (low, peak)), kept(b, min(high, 2 * peak), (peak, high))
    wanted = rough(page, level)
    for _ in range(_MOST_STEPS):
        at_a, at_b, rise, fall = height(a), height(b), score(a), score(b)
        mass, tilt = below(b) - below(a) - wanted, mp.log(at_b / at_a)
        determinant = at_b * rise - at_a * fall
        left = (mass * fall - tilt * at_b) / determinant
        right = (mass * rise - tilt * at_a) / determinant
        if abs(left) <= _CLOSE * abs(a) and abs(right) <= _CLOSE * abs(b):
            return a, b
        a, b = kept(a - left, a, (low, peak)), kept(b - right, b, (peak, high))
    raise NotCovered
