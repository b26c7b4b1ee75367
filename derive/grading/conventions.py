"""Sample quantiles that interpolate, which treat atoms as a sample and so depend on its size."""

import math
from collections.abc import Iterator, Sequence
from functools import cache, partial

import numpy as np

from derive import limits
from derive.engine.lowering import Lowering
from derive.engine.session import reporting
from derive.grading.misreadings import OTHER_QUANTILE
from derive.grading.regions import Column
from derive.grading.slips import Suspect
from derive.tables.evaluation import Evaluator
from derive.terms.core import Question, as_term
from verify import Number, ball, working_precision

# NumPy's names, and Hyndman and Fan's numbers, which R uses. Types 1 and 2 need no sample: see `misreadings`.
_METHODS = {
    "linear": "the default of NumPy and R",
    "closest_observation": "R's type 3",
    "interpolated_inverted_cdf": "R's type 4",
    "hazen": "R's type 5",
    "weibull": "R's type 6",
    "median_unbiased": "R's type 8",
    "normal_unbiased": "R's type 9",
}
_ROUND_SIZES = (10, 100, 1000)
_LARGEST_SAMPLE = 10_000


def sample_quantiles(evaluator: Evaluator, rows: Sequence[tuple[str, ...]]) -> Iterator[Suspect]:
    """For a quantile of a variable that is a list of atoms. `rows` must all have a reference."""
    model = evaluator.model
    term = model.asks[evaluator.questions[0]].term
    if not (isinstance(term, Question) and term.name in ("quantile", "median")) or model.observations:
        return
    variable, level = (*term.parts, as_term(0.5))[:2]
    law = model.declarations[variable].law if variable in model.declarations else None
    if law is None or level.asks or any(t.random for t in law.terms) or not all(c.is_atom for c in law.components):
        return

    @cache
    def smallest_sample(row: int) -> tuple[Column, float]:
        with reporting(None, limits.SECONDS), working_precision(128):
            lower = Lowering(model, evaluator.values(rows[row]))
            weights = (lower(part.weight).expr for part in law.components)
            masses = [weight.value for weight in weights if isinstance(weight, Number)]
            size = math.lcm(*(int(mass.q) for mass in masses))
            if len(masses) < len(law.components) or size > _LARGEST_SAMPLE:
                return np.array([math.nan]), 0.5
            atoms = [float(ball(lower(part.arguments[0]).expr)) for part in law.components]
            return np.repeat(atoms, [int((mass * size).p) for mass in masses]), float(ball(lower(level).expr))

    def predict(method: str, size: int | None, chosen: Sequence[int]) -> Column:
        def one(sample: Column, p: float) -> float:
            if size and (size % len(sample) or size == len(sample)):
                return math.nan
            return float(np.quantile(np.repeat(sample, size // len(sample) if size else 1), p, method=method))  # type: ignore[call-overload]

        return np.array([one(*smallest_sample(row)) for row in chosen])

    for method, alias in _METHODS.items():
        for size in (None, *_ROUND_SIZES):
            sample = f"a sample of {size}" if size else "the atoms as a sample"
            explanation = f"it returns NumPy's {method!r} quantile, {alias}, of {sample}"
            yield Suspect(OTHER_QUANTILE, explanation, partial(predict, method, size))
