"""Derive, evaluate, verify: one result for each question."""

from collections.abc import Callable, Hashable, Mapping
from dataclasses import replace
from functools import cache, partial
from typing import Any

from flint import arb, fmpq

from derive import limits
from derive.engine.audit import Origin, check_steps
from derive.engine.confirmation import Disagreement, confirm, confirm_root
from derive.engine.formulas import POINTS, check_formula, free_symbols, whole_conditions
from derive.engine.lowering import Lowering
from derive.engine.postponing import Postponed, kind_of
from derive.engine.result import Result, Verified
from derive.engine.session import Established, Session, reporting, rounded
from derive.engine.verdicts import decidable, judge, same_shape
from derive.errors import InputError, NotEstablished
from derive.language.model import Ask, Model
from derive.language.parser import as_model
from derive.rules.derivation import Derivation, Deriver
from derive.rules.endings import concluded, not_finite, withdrawn
from derive.rules.steps import Phrase, Step
from derive.terms.core import Conditional, Number, Question, Term, Value, as_term
from derive.terms.notation import Given
from verify import Enclosed, Tree, Undecided, enclosed, flattened, mapped, methods, settle

_MOST_PROVEN = 300  # digits to which a closed form is confirmed by quadrature
_PROVEN_BEYOND = 100  # and to which it is, when more than that are asked for
_CANCELS = "the closed form cancels too badly to be evaluated"
_STEP_DIGITS = 6  # of the value of the integral in which the steps end
_DETAIL_DIGITS = 6, 30  # the fewest and the most, of the record's further numbers


def solve(
    model: str | Model,
    digits: int = 15,
    *,
    values: Mapping[str, Value] | None = None,
    data: Any = None,
    seconds: float = limits.SECONDS,
) -> list[Result]:
    """The result of each question of a model, in order. `values` bind free names; `seconds` limits each question.

    `data` binds names to numbers and lists. It is a mapping, a data frame, or the path of a JSON or CSV file.
    """
    limits.check_digits(digits)
    bound = {}
    for name, value in (values or {}).items():
        if not isinstance(term := as_term(value), Number):
            raise InputError(f"the value of {name} must be a finite number")
        bound[name] = term.value
    with reporting(None, seconds):  # reading the model counts toward its first question
        solver = Solver(as_model(model, bound, data), bound, seconds)
        first = [solver.solve(ask, digits) for ask in solver.model.asks[:1]]
    return first + [solver.solve(ask, digits) for ask in solver.model.asks[1:]]


class Solver:
    """The questions of one model share their work."""

    def __init__(self, model: Model, values: Mapping[str, fmpq] | None = None, seconds: float = limits.SECONDS) -> None:
        self.model, self.seconds = model, seconds
        self.session = Session(model, values, seconds=seconds)
        self._source = Origin(model, values or {}, seconds)
        self._deriver = Deriver(model, values)
        self._without_closed_form: set[Hashable] = set()

    def derivation(self, ask: Ask) -> Callable[[], Derivation]:
        """It is made when it is first wanted, so that the verifier finds any fault in the model before the rules do."""
        return cache(lambda: self._derived(ask.term))

    def _derived(self, term: Term) -> Derivation:
        if (kind := kind_of(term, self.model)) in self._without_closed_form or self._deriver.has_only_an_integral(term):
            return Derivation(None, Postponed(lambda: self._deriver.derive(term).steps))
        found = self._deriver.derive(term)
        if kind and found.closed is None and not free_symbols(self.model, term, self.session.values):
            self._without_closed_form.add(kind)
        return found

    def solve(self, ask: Ask, digits: int = 15) -> Result:
        derivation = self.derivation(ask)
        source = self._source
        with reporting(ask.place, self.seconds):
            if ask.term.is_law:
                verified = self._verify_law(ask, derivation())
                return Result(ask.text, ask.term, digits, derivation(), verified, source=source)
            if symbols := free_symbols(self.model, ask.term, self.session.values):
                if ask.claim is not None:
                    raise InputError("a formula in free symbols has no value to check")
                points = check_formula(self.session, ask, symbols, derivation())
                check = {
                    "method": f"the formula agrees with the verifier at {len(points)} seeded points",
                    "points": points,
                }
                verified, whole = Verified(None, "checked", check), whole_conditions(self.model, ask.term, symbols)
                details = {"whole": whole} if whole else {}
                return Result(ask.text, ask.term, digits, derivation(), verified, details=details, source=source)
            verified = self.verify(
                ask, derivation, digits, lambda value: _rounds(value, digits) and _judged(ask, value)
            )
            found = derivation()
            if any(isinstance(leaf, str) for leaf in flattened(verified.value)):
                found = not_finite(ask.term, verified.value, found)
            elif found.closed is not None and "closed_form" not in verified.check:
                found = withdrawn(ask.term)
            else:
                is_rational = all(isinstance(leaf, fmpq) for leaf in flattened(verified.value))
                is_single = isinstance(ask.term, Question) and not ask.term.is_list and not is_rational
                figure = rounded(verified.value, min(digits, _STEP_DIGITS)) if is_single else None
                exact = mapped(Number, verified.value) if is_rational else None
                ended = partial(concluded, found, exact, figure, ask.term)
                is_postponed = isinstance(found.steps, Postponed)
                found = Derivation(exact, Postponed(lambda: ended().steps)) if is_postponed else ended()
            shown = mapped(partial(rounded, digits=digits), verified.value)
            claim = None if ask.claim is None else judge(ask.claim, verified.value, shown)
            details = self._details(ask, digits, verified)
        again = _MoreDigits(self, ask, derivation)
        return Result(ask.text, ask.term, digits, found, verified, claim, details, again, source)

    def _verify_law(self, ask: Ask, found: Derivation) -> Verified:
        """Its distribution function is held against the model's."""
        if ask.claim is not None:
            raise InputError("a distribution has no value to check")
        subject = (ask.term.question if isinstance(ask.term, Conditional) else ask.term).parts[0]
        if found.closed is None:
            if not free_symbols(self.model, ask.term, self.session.values):  # a fault in the model comes first
                self.session.enclose(ask._replace(term=Question("mean", 1)), 1)
            raise NotEstablished("no named distribution was found", ask.place, "Ask for a summary, such as a quantile.")
        claim = replace(found, steps=(Step("", Phrase(""), Given(subject), found.closed, "~"),))
        points = check_steps(self._source, ask.term, claim, [ask.text], POINTS)
        check: dict[str, Tree] = {"method": "its distribution function agrees with the verifier's at 3 values"}
        if points[0]:
            check["method"] += f", for each of {len(points)} seeded points"
            check["points"] = [{name: str(value) for name, value in point.items()} for point in points]
        return Verified(None, "checked", check)

    def __reduce__(self) -> tuple[object, ...]:
        """Pickled, it is its model, and none of its work."""
        return Solver, (self.model, self.session.values, self.seconds)

    def verify(
        self, ask: Ask, derive: Callable[[], Derivation], digits: int, enough: Callable[[Tree], bool]
    ) -> Verified:
        """An enclosure that is tight `enough`, with the closed form held against it."""
        if digits > _MOST_PROVEN:
            rough = self.verify(ask, derive, _PROVEN_BEYOND, partial(_rounds, digits=_PROVEN_BEYOND))
            if all(isinstance(leaf, str) for leaf in flattened(rough.value)):
                return rough
            if "closed_form" in rough.check and not rough.exact:
                return self._extended(derive().closed, rough, digits, enough)

        def accept(value: Tree, tried_exactly: bool) -> bool:
            return enough(value) or (tried_exactly and enough(_sharpened(value, derive().closed)))

        enclosure = self.session.enclose(ask, digits, accept)
        closed, check = derive().closed, _check(enclosure, digits)
        if closed is not None and not all(isinstance(leaf, str) for leaf in flattened(enclosure.value)):
            if not same_shape(closed, enclosure.value):
                raise Disagreement("the closed form and the verifier find different numbers of values")
            if confirm(closed, enclosure.value, digits):
                check["closed_form"] = "evaluated by mpmath, it lies in the enclosure"
            elif enough(enclosure.value):
                closed = None
            else:
                raise Undecided(_CANCELS)
        elif (equation := derive().equation) and all(
            confirm_root(equation, x, digits) for x in flattened(enclosure.value)
        ):
            check["equation"] = "solved by mpmath, its root lies in the enclosure"
        status, value = enclosure.status, _sharpened(enclosure.value, closed)
        if not enough(enclosure.value):
            status, check["closed_form"] = (
                "checked",
                "it is exact and lies in the enclosure, which cannot decide a zero or a tie",
            )
        exact = not any(leaf.inexact for leaf in flattened(enclosure.answer.value))
        return Verified(value, status, check, enclosure.answer.flags, exact, enclosure.attempt)

    def _extended(self, closed: Tree, rough: Verified, digits: int, enough: Callable[[Tree], bool]) -> Verified:
        """Beyond the enclosure's reach, Arb and mpmath each evaluate the closed form."""

        def attempt(_: bool) -> Tree:
            lower = Lowering()
            if not enough(value := enclosed(mapped(lambda term: lower(term).expr, closed))[0]):
                raise Undecided("the closed form could not be rounded")
            return value

        value = settle(attempt, digits)[0]
        if not confirm(closed, value, digits):
            raise Undecided(_CANCELS)
        check = rough.check | {"proven_digits": _PROVEN_BEYOND, "beyond": "Arb and mpmath agree on the closed form"}
        return Verified(value, "checked", check, rough.flags)

    def _details(self, ask: Ask, digits: int, verified: Verified) -> dict[str, Tree]:
        term = ask.term.question if isinstance(ask.term, Conditional) else ask.term
        if not (isinstance(term, Question) and term.name in ("interval", "hpd", "mode", "modes")):
            return {}
        shown = min(max(digits, _DETAIL_DIGITS[0]), _DETAIL_DIGITS[1])
        # At the answer's own precision its work is at hand, unless that precision makes new work dear.
        working, first = (digits, verified.attempt) if shown <= digits <= _PROVEN_BEYOND else (shown, 0)
        try:
            found = self.session.enclose(
                ask, working, lambda value, _: _rounds(value, shown), details=True, first=first
            )
        except NotEstablished as error:
            return {"details_missing": error.cause}
        return mapped(partial(rounded, digits=shown), found.value)  # type: ignore[no-any-return]


class _MoreDigits:
    """An enclosure of one question's value that is tight `enough`, sought from so many digits up."""

    def __init__(self, solver: Solver, ask: Ask, derivation: Callable[[], Derivation] | None = None) -> None:
        self.solver, self.ask = solver, ask
        self.derivation = derivation or solver.derivation(ask)

    def __reduce__(self) -> tuple[object, ...]:
        return _MoreDigits, (self.solver, self.ask._replace(claim=None))

    def __call__(self, digits: int, enough: Callable[[Tree], bool]) -> Tree:
        limits.check_digits(digits)
        with reporting(self.ask.place, self.solver.seconds):
            return self.solver.verify(self.ask, self.derivation, digits, enough).value


def _rounds(value: Tree, digits: int) -> bool:
    return all(rounded(leaf, digits) for leaf in flattened(value))


def _judged(ask: Ask, value: Tree) -> bool:
    return ask.claim is None or decidable(ask.claim, value)


def _sharpened(value: Tree, closed: Tree) -> Tree:
    """Each enclosure that holds a rational closed form, replaced by it."""

    def sharpen(leaf: Enclosed, term: object) -> Enclosed:
        return term.value if isinstance(term, Number) and isinstance(leaf, arb) and _holds(leaf, term.value) else leaf

    return mapped(sharpen, value, closed) if closed is not None and same_shape(value, closed) else value


def _holds(ball: arb, value: fmpq) -> bool:
    if ball.contains(0) or not ball.is_finite():
        return bool(ball.is_finite()) and value == 0
    return abs(ball.mid().man_exp()[1]) < limits.EXACT_BITS and bool(
        abs(ball.mid().fmpq() - value) <= ball.rad().fmpq()
    )


def _check(enclosure: Established, digits: int) -> dict[str, Tree]:
    def shown(leaf: Enclosed) -> str:
        return leaf.str(digits + 6).strip("[]").replace("+/-", "±") if isinstance(leaf, arb) else str(leaf)

    return {
        "method": methods(enclosure.proof),
        "enclosure": mapped(shown, enclosure.value),
    }
