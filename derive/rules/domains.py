"""That each operation of an expression is defined. It is read as it was written, since SymPy cancels x/x and √x²."""

from collections.abc import Callable, Iterator, Sequence

from sympy import Mul, S, Tuple

from derive.rules.conditions import Unmet
from derive.rules.extremes import Ranges, require_throughout
from derive.rules.signs import NONNEGATIVE, NONPOSITIVE, NONZERO, POSITIVE, SignSet
from derive.rules.workspace import Workspace
from derive.symbolic.algebra import base_and_power
from derive.symbolic.functions import COMPARISONS, Expr, Not, Sin
from derive.symbolic.laws import RangedLaw
from derive.terms.core import Call, Compound, Number, Question, Term, walk
from derive.terms.functions import NOTATIONS, Notation

Needs = list[tuple[Expr, SignSet]]


def _positive(*values: Expr) -> Needs:
    return [(value, POSITIVE) for value in values]


_DOMAINS = {"/": Notation(not_zero=lambda _, bottom: [bottom])} | {
    name: each for name, each in NOTATIONS.items() if each.positive or each.not_negative or each.not_zero
}
_WITH_POLES = ("gamma", "digamma", "polygamma")


class Domains:
    """Requires things of terms whose variables run over `ranges`. `translate` turns a term into SymPy."""

    def __init__(self, work: Workspace, translate: Callable[[Term], Expr], ranges: Callable[[Expr], Ranges]) -> None:
        self.work, self.translate, self.ranges = work, translate, ranges
        self._seen: set[tuple[Term, tuple[Expr, ...]]] = set()

    def require_defined(self, term: Term, guards: tuple[Expr, ...] = ()) -> None:
        """An event guards what it is joined to: (x > 0)*log(x) is defined everywhere."""
        if (term, guards) in self._seen:
            return
        self._seen.add((term, guards))
        own = tuple(self._guards(term))
        for part in (term.meaning,) if isinstance(term, Compound) else term.parts:
            self.require_defined(part, () if isinstance(term, Question) else guards + own)
        if isinstance(term, Call) and term.name == "^":
            base, exponent = map(self.translate, term.parts)
            self._require_power(base, exponent, guards)
        elif isinstance(term, Call):
            for expr, allowed in self._needs(term):
                self.require(expr, allowed, guards)

    def require(self, expr: Expr, allowed: SignSet, guards: Sequence[Expr] = ()) -> None:
        if not self.work.signs(expr) <= allowed and self._is_open(expr, guards):
            require_throughout(self.work, expr, allowed, self.ranges(expr), guards)

    def _is_open(self, expr: Expr, guards: Sequence[Expr]) -> bool:
        """What no free symbol bears on is the same for all their values, and the verifier proves it at the first."""
        ranges = self.ranges(expr)
        ends = [end for each in ranges.values() for where in each for end in _ends(where)]
        related = [guard for guard in guards if not guard.free_symbols.isdisjoint(ranges)]
        return any(map(self.work.conditions.is_open, [expr, *ends, *related]))

    def _guards(self, term: Term) -> Iterator[Expr]:
        for part in term.parts if isinstance(term, Call) and term.name in ("*", "and", "or") else ():
            if part.is_event and not may_be_undefined(part) and not part.asks:
                event = self.translate(part)
                yield from [Not(event)] if isinstance(term, Call) and term.name == "or" else Mul.make_args(event)

    def _needs(self, call: Call) -> Needs:
        if call.name not in (*_DOMAINS, *_WITH_POLES):
            return []
        parts = list(map(self.translate, call.parts))
        if call.name in _WITH_POLES:
            return (
                [(Sin(S.Pi * parts[-1]), NONZERO)]
                if self.work.signs(parts[-1]) <= NONPOSITIVE
                else _positive(parts[-1])
            )
        domain = _DOMAINS[call.name]
        kinds = (domain.positive, POSITIVE), (domain.not_negative, NONNEGATIVE), (domain.not_zero, NONZERO)
        return [(self.translate(test), signs) for tests, signs in kinds if tests for test in tests(*call.parts)]

    def _require_power(self, base: Expr, exponent: Expr, guards: Sequence[Expr]) -> None:
        """A negative base needs a whole exponent, and a base of zero one that is not negative."""
        work, both = self.work, Tuple(base, exponent)
        if (exponent.is_Integer and exponent >= 0) or work.is_positive(base) or not self._is_open(both, guards):
            return
        ranges = self.ranges(both)
        whole = _is_whole(exponent, ranges)
        rising = [(exponent, NONNEGATIVE)] + ([] if whole else [(base, NONNEGATIVE)])
        ways = [[(base, NONZERO if whole else POSITIVE)], rising]
        # The wider way first. With a random exponent that is not whole, the rules take the base's logarithm.
        if whole or (work.signs(exponent) <= NONNEGATIVE and not self.ranges(exponent)):
            ways.reverse()
        for way in ways:
            with work.conditions.tentatively():
                for expr, allowed in way:
                    require_throughout(work, expr, allowed, ranges, guards)
                return
        raise Unmet


def may_be_undefined(term: Term) -> bool:
    """For some values of its variables."""

    def is_partial(call: Call) -> bool:
        last = call.parts[-1]
        if call.name == "^":
            return not (isinstance(last, Number) and last.value.q == 1 and last.value >= 0)
        return last.random if call.name == "/" else call.name in (*_DOMAINS, *_WITH_POLES)

    return any(isinstance(part, Call) and part.random and is_partial(part) for part in walk(term))


def _ends(where: RangedLaw | Expr) -> tuple[Expr, ...]:
    return where[3:] if isinstance(where, RangedLaw) else (where,)


def _is_whole(expr: Expr, ranges: Ranges) -> bool:
    if expr in ranges:
        return all(
            where.lattice if isinstance(where, RangedLaw) else _is_whole(where, ranges) for where in ranges[expr]
        )
    base, power = base_and_power(expr)
    if expr.is_Add or expr.is_Mul:
        return all(_is_whole(part, ranges) for part in expr.args)
    if base is not expr:
        return bool(power.is_Integer and power > 0) and _is_whole(base, ranges)
    return bool(expr.is_Integer) or isinstance(expr, COMPARISONS)
