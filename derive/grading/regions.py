"""Where in the inputs the failures lie: a rule of one or two bounds that separates them from the passes."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

Column = NDArray[np.float64]
Mask = NDArray[np.bool_]

_FEWEST_FOR_TWO_BOUNDS = 8  # failures; two bounds can fence in a handful by chance


@dataclass(frozen=True)
class Region:
    """`failures` of the `rows` that meet `condition` fail, and `elsewhere` of the others."""

    condition: str
    rows: int
    failures: int
    elsewhere: int


def find_region(inputs: Mapping[str, Column], references: Column, failed: Mask) -> Region | None:
    """None unless a rule at least halves the mistakes of saying that all rows fail, or that none does."""
    features = {**inputs, "reference": references}
    features |= {f"|{name}|": abs(values) for name, values in features.items() if (values < 0).any()}
    everywhere = np.ones(len(failed), dtype=bool)
    rules = _bounds(features, failed, everywhere)
    for first, inside in list(rules) if failed.sum() >= _FEWEST_FOR_TWO_BOUNDS else ():
        rules += [(f"{first} and {second}", both) for second, both in _bounds(features, failed, inside)]
    if not rules or failed.sum() < 2:
        return None
    # On a tie the earlier rule wins: one bound before two, and an input before the reference.
    condition, inside = min(rules, key=lambda rule: np.count_nonzero(rule[1] != failed))
    if 2 * np.count_nonzero(inside != failed) >= min(failed.sum(), (~failed).sum()) + 1 or inside.all():
        return None
    return Region(condition, int(inside.sum()), int(failed[inside].sum()), int(failed[~inside].sum()))


def _bounds(features: Mapping[str, Column], failed: Mask, within: Mask) -> list[tuple[str, Mask]]:
    """For each feature, the lower and the upper bound that best part failures from passes among the rows `within`."""
    rules = []
    for name, values in features.items():
        known = within & ~np.isnan(values)
        levels, codes = np.unique(values[known], return_inverse=True)
        if len(levels) < 2:
            continue
        # Weighing each class equally lets a first bound be useful even when it needs a second to be right.
        balance = np.bincount(codes, np.where(failed[known], (~failed[known]).sum(), -failed[known].sum()))
        low, high = levels[::-1][balance[::-1].cumsum().argmax()], levels[balance.cumsum().argmax()]
        rules += [
            (f"{name} >= {low:.6g}", known & (values >= low)),
            (f"{name} <= {high:.6g}", known & (values <= high)),
        ]
    return rules
