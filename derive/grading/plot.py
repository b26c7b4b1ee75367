"""The accuracy plot: correct digits against each input, and against the right value."""

import math
import os
from typing import TYPE_CHECKING

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from derive.grading.accuracy import MOST_DIGITS, as_double
from derive.grading.regions import Column
from derive.tabular.atomic import replacing
from derive.tabular.suffixes import IMAGES, format_of

if TYPE_CHECKING:
    from derive.grading.result import Grade

_PANELS_ACROSS, _MOST_PANELS = 3, 9
_MARKS = (
    ("passes", ("ok", "ill-conditioned"), "o", "#0072B2"),
    ("beyond the tolerance", ("inaccurate",), "^", "#D55E00"),
    ("underflow or overflow", ("underflow", "overflow"), "v", "#CC79A7"),
    ("NaN or exception", ("nan", "raised"), "x", "black"),
)


def plot_accuracy(grade: "Grade", path: str | os.PathLike[str] | None = None) -> Figure:
    """Draw the plot, and save it if given a path."""
    varying = [(name, values) for name, values in grade.inputs.items() if len(np.unique(values)) > 1]
    panels = [*varying[: _MOST_PANELS - 1], ("reference", np.array([as_double(row.reference) for row in grade.rows]))]
    across, down = min(len(panels), _PANELS_ACROSS), math.ceil(len(panels) / _PANELS_ACROSS)
    figure = Figure(figsize=(max(7, 4 * across), 3.2 * down + 0.8), layout="constrained")
    digits = np.array([row.score.digits for row in grade.rows], dtype=float)
    outcomes = np.array([row.score.outcome for row in grade.rows])
    for number, (name, values) in enumerate(panels, 1):
        axes = figure.add_subplot(down, across, number, ylim=(-0.7, MOST_DIGITS + 0.7), yticks=range(0, 17, 4))
        axes.set_xlabel(name, parse_math=False)
        axes.set_ylabel("correct digits" if number % across == 1 % across else "")
        axes.spines[["top", "right"]].set_visible(False)
        shown = np.isfinite(values) & ~np.isnan(digits)
        _choose_scale(axes, values[shown])
        for label, kinds, marker, colour in _MARKS:
            if (rows := shown & np.isin(outcomes, kinds)).any():
                axes.plot(values[rows], digits[rows], marker, color=colour, markersize=4, alpha=0.7, label=label)
        if grade.tolerance.rtol:
            axes.axhline(-math.log10(grade.tolerance.rtol), color="grey", linestyle="--", linewidth=1, label="rtol")
    figure.legend(*figure.axes[0].get_legend_handles_labels(), loc="outside lower center", ncols=5, frameon=False)
    figure.suptitle(f"{grade.candidate} as {grade.question}", parse_math=False)
    if path is not None:
        format_of(path, IMAGES)
        with replacing(path) as scratch:
            figure.savefig(scratch, dpi=150)
    return figure


def _choose_scale(axes: Axes, values: Column) -> None:
    sizes = abs(values[values != 0])
    if len(sizes) and np.median(sizes) < sizes.max() / 20:
        if (values > 0).all():
            axes.set_xscale("log")
        else:
            axes.set_xscale("symlog", linthresh=max(10.0 ** math.floor(math.log10(sizes.min())), sizes.max() * 1e-30))
            axes.xaxis.get_major_locator().set_params(numticks=6)  # type: ignore[call-arg]
