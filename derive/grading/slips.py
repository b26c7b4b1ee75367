"""Known slips. One is named only after what it predicts has been held against the candidate's values."""

import itertools
import math
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from scipy.special import gammaln

from derive.grading.accuracy import Tolerance
from derive.grading.regions import Column, Mask

_SHARE = 0.9  # of the rows must fit: code with a slip may also lose accuracy in a corner
_LOOSEST_FIT = 1e-4  # a mode from an optimiser, or a printed value, is seldom better
_TIGHTEST_REFUTATION = 1e-13  # predictions are made in doubles
_FEWEST_REPEATS = 2  # rows that must confirm a constant, besides the one that gave it
_TRIAL_ROWS = 4
_NEAR_UNDERFLOW = 1e-280  # a zero for less than this needs no slip to explain it
_NEAR_CANCELLATION = 1e-32  # 1 - x loses its digits about 1e-16, and zeros far below that could have any cause
_MOST_COUNTS = 8  # columns of whole numbers, of which every subset is tried as the observed counts
DROPPED_CONSTANT = "a constant dropped from a log-likelihood"


@dataclass(frozen=True)
class Slip:
    """The slip's prediction matches the candidate on `fits` of the `rows` that have finite values."""

    name: str
    explanation: str
    fits: int
    rows: int


@dataclass(frozen=True)
class Suspect:
    """`predict` gives, for the rows with these indices, what code with this slip would return, or NaN."""

    name: str
    explanation: str
    predict: Callable[[Sequence[int]], Column]


@dataclass(frozen=True)
class Evidence:
    inputs: Mapping[str, Column]
    values: Column
    references: Column
    failed: Mask
    tolerance: Tolerance

    @property
    def usable(self) -> Mask:
        return np.isfinite(self.values) & np.isfinite(self.references)


def known(name: str, explanation: str, predictions: Column) -> Suspect:
    return Suspect(name, explanation, lambda rows: predictions[list(rows)])


def find_slips(evidence: Evidence, suspects: Iterable[Suspect], *, logarithm: bool) -> tuple[Slip, ...]:
    """The suspects that fit or, failing those, the first plain pattern that does. `logarithm` says what is graded."""
    underflowed = (evidence.values == 0) & (abs(evidence.references) < _NEAR_UNDERFLOW)
    if not (evidence.failed & evidence.usable & ~underflowed).any():
        return ()
    with np.errstate(all="ignore"):
        best: dict[str, Slip] = {}  # of each name
        for suspect in suspects:
            if (slip := _try(suspect, evidence)) and slip.fits > best.setdefault(slip.name, slip).fits:
                best[slip.name] = slip
        patterns = itertools.chain(_dropped_terms(evidence) if logarithm else (), _patterns(evidence))
        fitting = (slip for suspect in patterns if (slip := _try(suspect, evidence)))
        return tuple(sorted(best.values(), key=lambda slip: -slip.fits) or itertools.islice(fitting, 1))


def _try(suspect: Suspect, e: Evidence) -> Slip | None:
    rows, failing = np.flatnonzero(e.usable), np.flatnonzero(e.usable & e.failed)
    trial = failing[np.unique(np.linspace(0, len(failing) - 1, _TRIAL_ROWS).astype(int))].tolist()
    if 2 * _matches(suspect.predict(trial), e, trial).sum() < len(
        trial
    ):  # each prediction may cost a verified evaluation
        return None
    predictions = suspect.predict(rows.tolist())
    fits = _matches(predictions, e, rows.tolist())
    allowed = e.tolerance.atol + max(e.tolerance.rtol, _TIGHTEST_REFUTATION) * abs(e.values[rows])
    if (~e.failed[rows] & (abs(predictions - e.values[rows]) > 4 * allowed)).any():  # right, where the slip is not
        return None
    if fits.mean() < _SHARE or fits[e.failed[rows]].mean() < _SHARE:
        return None
    return Slip(suspect.name, suspect.explanation, int(fits.sum()), len(rows))


def _matches(predictions: Column, e: Evidence, rows: list[int]) -> Mask:
    """Close to the prediction and, in a row that failed, a hundred times closer to it than to the reference."""
    values = e.values[rows]
    miss = abs(values - predictions)
    close = miss <= e.tolerance.atol + max(e.tolerance.rtol, _LOOSEST_FIT) * abs(values)
    return np.asarray(close & (~e.failed[rows] | (100 * miss <= abs(values - e.references[rows]))))


def _patterns(e: Evidence) -> Iterator[Suspect]:
    exact, telling = e.references, e.usable & e.failed
    yield known("the wrong sign", "it returns minus the right value", -exact)
    yield known("a logarithm too many", "it returns the logarithm of the right value", np.log(exact))
    yield known("a logarithm too few", "it returns exp of the right value", np.exp(exact))
    probabilities = ((exact[e.usable] >= 0) & (exact[e.usable] <= 1)).all()
    if probabilities and (exact[telling] > 0).all() and exact[telling].max() > _NEAR_CANCELLATION:
        # 1 - x, for x near 1, is a whole multiple of 2^-53, and wrong by no more than x is. It may then be halved.
        grained = (e.values * 2.0**54 % 1 == 0) & (abs(e.values - exact) <= 2.0**-51)
        explanation = "it computes a small probability as 1 minus a large one"
        yield known(
            "cancellation", explanation, np.where(grained, e.values, np.where(e.failed, np.nan, 1 - (1 - exact)))
        )
    if len(np.unique(e.values[telling])) > _FEWEST_REPEATS:
        factor, shift = np.median((e.values / exact)[telling]), np.median((e.values - exact)[telling])
        yield known("a constant factor", f"it returns {factor:.10g} times the right value", factor * exact)
        yield known("a constant offset", f"it returns the right value {_plus(shift)}", exact + shift)


def _dropped_terms(e: Evidence) -> Iterator[Suspect]:
    """Terms that a log-likelihood is often written without, because they do not depend on the parameters."""
    name, exact, excess = DROPPED_CONSTANT, e.references, e.values - e.references
    shift, half_log = float(np.median(excess[e.usable])), math.log(2 * math.pi) / 2
    if math.isfinite(shift) and (count := round(shift / half_log)) > 0:
        term = "log(2π)/2" if count == 1 else f"{count} log(2π)/2"
        yield known(name, f"it leaves out -{term}", exact + count * half_log)
    whole = [y for y, values in e.inputs.items() if (values % 1 == 0).all()][:_MOST_COUNTS]
    for seen in (seen for size in range(len(whole)) for seen in itertools.combinations(whole, size + 1)):
        factorials = sum(gammaln(e.inputs[y] + 1) for y in seen)
        yield known(name, f"it leaves out -log({' '.join(f'{y}!' for y in seen)})", exact + factorials)
    for (n, trials), (y, counts) in itertools.permutations(e.inputs.items(), 2):
        choose = gammaln(trials + 1) - gammaln(counts + 1) - gammaln(trials - counts + 1)
        yield known(name, f"it leaves out the logarithm of {n} choose {y}", exact - choose)
    for size in range(min(len(e.inputs), 3)):
        for names in itertools.combinations(e.inputs, size):
            if (offsets := _offsets_by(names, e)) is not None:
                term = f"plus a term in {' and '.join(names)} alone" if names else _plus(shift)
                yield known(name, f"it returns the right value {term}", exact + offsets)


def _offsets_by(names: Sequence[str], e: Evidence) -> Column | None:
    """Each row's offset as read from another row with the same values of `names`, so that no row confirms itself."""
    sets: dict[tuple[float, ...], list[int]] = {}
    for row in np.flatnonzero(e.usable).tolist():
        sets.setdefault(tuple(e.inputs[name][row] for name in names), []).append(row)
    offsets, repeats = np.full(len(e.values), np.nan), 0
    for rows in sets.values():
        if distinct := len(np.unique(e.references[rows])) - 1:
            offsets[rows], repeats = np.roll((e.values - e.references)[rows], 1), repeats + distinct
    return offsets if repeats >= _FEWEST_REPEATS else None


def _plus(shift: float) -> str:
    return f"{'plus' if shift > 0 else 'minus'} {abs(shift):.10g}"
