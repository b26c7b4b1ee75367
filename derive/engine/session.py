"""Enclosures of a model's answers, made tight enough to round. This is all that bulk work needs: it loads no SymPy."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from typing import NamedTuple

from flint import arb, ctx, fmpq

from derive import limits
from derive.engine.answers import Asking
from derive.engine.planning import Lowered, Planned
from derive.errors import Declined, InputError, Place
from derive.language.model import Ask, Model
from verify import (
    Answer,
    Enclosed,
    IllPosed,
    Methods,
    OutOfTime,
    Proof,
    SharedWork,
    Tree,
    Undecided,
    VerifyError,
    enclosed,
    flattened,
    settle,
    time_limit,
    to_digits,
)

_MANY = 500


def rounded(value: Enclosed, digits: int) -> str | None:
    """None if the enclosure is too wide to say."""
    if isinstance(value, str):
        return value
    result = to_digits(value, digits)
    return None if result is None else str(result)


def near(value: Enclosed) -> float:
    """A double for drawing or deciding with. It is not correctly rounded, so it is never printed."""
    return float(value.replace("undefined", "nan")) if isinstance(value, str) else float(arb(value))


class Established(NamedTuple):
    """`value` is a tree of `Enclosed`, and `answer` the verifier's own form of it."""

    value: Tree
    proof: Proof
    attempt: int
    answer: Answer

    @property
    def status(self) -> str:
        return "proven"  # one that rests on no theorem is refused


@contextmanager
def reporting(place: Place | None, seconds: float) -> Iterator[None]:
    """Hold the time limit, and turn whatever the verifier raises into one of the user's errors."""
    try:
        with time_limit(seconds):
            yield
    except IllPosed as error:
        raise InputError(str(error), place, error.mend) from None
    except VerifyError as error:
        raise Declined(str(error), place, isinstance(error, OutOfTime)) from None
    except RecursionError:
        raise Declined("the expression is too intricate", place) from None
    except InputError as error:
        raise InputError(error.cause, error.place or place, error.mend) from None


class Session:
    """A model with values for its free names. Its questions share their work.

    With `tails`, a family's own distribution function stands in for quadrature, which is far faster in bulk.
    The rows of a table pass one `lowered`, and so lower the model only once.
    """

    def __init__(
        self,
        model: Model,
        values: Mapping[str, fmpq | float] | None = None,
        *,
        tails: bool = False,
        seconds: float = limits.SECONDS,
        lowered: Lowered | None = None,
    ) -> None:
        self.model, self.values, self.tails, self.seconds = model, values or {}, tails, seconds
        self._lowered = lowered or Lowered(model, self.values, tails)
        self._work = SharedWork()
        self._askings: dict[tuple[int, bool], Asking] = {}

    @contextmanager
    def asking(self, exact: bool) -> Iterator[Asking]:
        """The model at the working precision. Work is kept only if all of it was finished."""
        key = ctx.prec, exact
        if not (asking := self._askings.pop(key, None)):
            # Exact algebra is the general verifier's. On very many observations it is hopeless, and more bits may do.
            planned = None if exact and len(self.model.observations) < _MANY else Planned(self._lowered, self.values)
            asking = Asking(self.model, self.values, Methods(exact, self.tails), planned)
        with self._work.kept():
            yield asking
        self._askings[key] = asking

    def enclose(
        self,
        ask: Ask,
        digits: int,
        accept: Callable[[Tree, bool], bool] | None = None,
        details: bool = False,
        first: int = 0,
    ) -> Established:
        """Every number rounds to `digits` digits, unless `accept(value, tried_exactly)` is the test instead.

        With `details`, the value is the answer's further numbers. `first` skips attempts that are known to fail.
        """

        def attempt(exact: bool) -> tuple[Tree, Proof, Answer]:
            with self.asking(exact) as asking:
                answer = asking.answer(ask.term)
                tree = answer.details() if details else answer.value
                value, proof = enclosed(tree, exact)
            if accept(value, exact) if accept else all(rounded(leaf, digits) for leaf in flattened(value)):
                return value, proof, answer
            widest = min((leaf for leaf in flattened(value) if isinstance(leaf, arb)), key=arb.rel_accuracy_bits)
            if widest.contains(0) and widest.is_finite():
                raise Undecided(
                    f"it is within {widest.abs_upper().str(2, radius=False)} of zero, but not proven to be zero"
                )
            raise Undecided(f"it lies in {widest.str(digits + 3)}, which does not decide the rounding")

        with reporting(ask.place, self.seconds):
            (value, proof, answer), number = settle(attempt, digits, first)
        return Established(value, proof, number, answer)
