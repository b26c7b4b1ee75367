"""The answer to one question."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property, partial
from typing import Any

import mpmath

from derive import limits
from derive.engine import formats
from derive.engine.audit import Origin, audit
from derive.engine.confirmation import Disagreement
from derive.engine.numerals import Format, nearest_double
from derive.engine.session import rounded
from derive.engine.verdicts import Claim, listed
from derive.errors import DeriveError, InputError
from derive.rules.derivation import Derivation
from derive.rules.steps import Step
from derive.terms import printing
from derive.terms.core import Term
from verify import Tree, flattened, mapped, packed


@dataclass(frozen=True)
class Verified:
    """`value` is a tree of enclosures, or None for a formula. `exact` says that the verifier needed no ball."""

    value: Tree
    status: str
    check: dict[str, Any]
    flags: dict[str, bool] = field(default_factory=dict)
    exact: bool = False
    attempt: int = 0

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"value": mapped(packed, self.value)}


@dataclass(frozen=True, eq=False, repr=False)
class Result:
    """`f"{result:.4f}"` rounds correctly, and so does `float(result)`; both ask for more digits if they must."""

    question: str
    term: Term
    digits: int
    derivation: Derivation
    verified: Verified
    claim: Claim | None = None
    details: dict[str, Tree] = field(default_factory=dict)
    _again: Callable[[int, Callable[[Tree], bool]], Tree] | None = None
    source: Origin | None = None

    @property
    def value(self) -> Tree:
        """Correctly rounded decimal strings; None for a formula in free symbols."""
        return (
            None if self.verified.value is None else mapped(partial(rounded, digits=self.digits), self.verified.value)
        )

    @property
    def exact(self) -> Tree:
        """The closed form in the model language, in the shape of `value`; None if none was found."""
        return self.closed_form(printing.code)

    @property
    def steps(self) -> tuple[Step, ...]:
        return tuple(self.derivation.steps)

    def check_steps(self) -> str | None:
        """Check each step numerically, once. Gives None, or the reason why that could not be finished.

        Raises `Disagreement` if one is false.
        """
        return next(iter(self.unchecked_steps.values()), None)

    @cached_property
    def unchecked_steps(self) -> dict[int, str]:
        """The place in `steps` of each that could not be checked, with the reason. No display shows such a step."""
        found: dict[int, str] = {}
        try:
            if self.source is None:
                raise InputError("the result has no model")
            audit(self.source.model, self, self.source.seconds, self.source.values, found)
        except Disagreement:
            raise
        except DeriveError as error:
            return dict.fromkeys(range(len(self.steps)), error.cause)
        return found

    @property
    def status(self) -> str:
        return self.verified.status

    @property
    def check(self) -> dict[str, Any]:
        return self.verified.check

    @property
    def flags(self) -> dict[str, bool]:
        """For peaks, `tied`, `flat` and `unbounded`; for a region, `unique`."""
        return self.verified.flags

    def closed_form(self, printer: printing.Code = printing.text) -> Tree:
        return None if self.derivation.closed is None else mapped(printer, self.derivation.closed)

    def to_dict(self) -> dict[str, Any]:
        record = {
            "question": self.question,
            "value": self.value,
            "exact": self.exact,
            "steps": [step.to_dict() for step in self.steps],
            "status": self.status,
            "check": self.check,
            "claim": self.claim and self.claim.to_dict(),
            "steps_checked": vars(self).get("unchecked_steps") == {},
        }
        if self.derivation.provided:
            record["provided"] = [printing.code(condition) for condition in self.derivation.provided]
        return record | self.flags | self.details

    def _converted(self, convert: Callable[[Any], Any], digits: Callable[[Any], int]) -> Tree:
        """`convert` of each number. It gives None for an enclosure that is too wide, which `digits` digits may cure."""
        value = self.verified.value
        if value is None or self._again is None:
            what = "a distribution" if self.term.is_law else "a formula in free symbols"
            raise InputError(f"{self.question} is {what}, and has no value")

        def enough(tree: Tree) -> bool:
            return all(convert(leaf) is not None for leaf in flattened(tree))

        if not enough(value):
            wanted = max(self.digits + 5, *map(digits, flattened(value)))
            value = self._again(min(wanted, limits.DIGITS), enough)  # the solver goes on from there, if it must
        return mapped(convert, value)

    def formatted(self, spec: str) -> Tree:
        """Each number in a format such as `.4f`, `.3g`, `.2e` or `.1%`, in the shape of `value`."""
        style = Format(spec, self.digits)
        return self._converted(style, style.digits)

    def __format__(self, spec: str) -> str:
        return listed(self.formatted(spec) if spec else self.value or self.closed_form())

    def floats(self) -> Tree:
        """The nearest doubles, in the shape of `value`."""
        return self._converted(nearest_double, lambda _: 20)

    def __float__(self) -> float:
        if isinstance(value := self.floats(), list):
            raise TypeError(f"{self.question} gives several numbers: use .floats()")
        return float(value)

    def to_mpmath(self) -> Tree:
        """mpmath numbers, right to the caller's present precision."""
        from derive.engine.conversions import to_mpf

        if mpmath.mp.dps > limits.DIGITS:
            raise InputError(f"mpmath is set to {mpmath.mp.dps} digits, and the limit is {limits.DIGITS}")
        digits = mpmath.mp.dps + 5
        return mapped(to_mpf, self._converted(partial(rounded, digits=digits), lambda _: digits))

    def to_sympy(self) -> Tree:
        """The closed form as a SymPy expression or, if there is none, the verified digits."""
        from derive.engine.conversions import to_float, to_sympy

        if self.term.is_law:
            raise InputError(f"{self.question} is a distribution, and not an expression")
        if self.derivation.closed is None:
            return mapped(partial(to_float, digits=self.digits), self.value)
        return mapped(to_sympy, self.derivation.closed)

    def _sympy_(self) -> Any:
        return self.to_sympy()

    def _mpmath_(self, *_: object) -> Any:
        return self.to_mpmath()

    def __str__(self) -> str:
        return formats.as_text(self)

    __repr__ = __str__

    def _repr_markdown_(self) -> str:
        return formats.as_markdown(self, steps=True)
