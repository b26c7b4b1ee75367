"""Mode against mean by group."""

from os import PathLike
from typing import Any

import numpy as np
import polars as pl

from derive.errors import NotEstablished
from derive.groups.request import INTERCEPT, Request
from derive.tabular.atomic import replacing
from derive.tabular.suffixes import IMAGES, format_of

_MOST_LABELLED, _MOST_DRAWN = 40, 2000
_MEAN, _MODE, _INTERVAL = "#0b5394", "#d55e00", "#9db8d2"


def save_plot(request: Request, frame: pl.DataFrame, path: str | PathLike[str]) -> None:
    format_of(path, IMAGES)
    from matplotlib.figure import Figure

    frame = frame.drop_nulls()
    if frame.is_empty():
        raise NotEstablished("there is no figure, since no group could be established")
    effects = dict(zip(request.prefixes, _effect_names(request), strict=True))
    figure = Figure(figsize=(11, (6 if len(effects) == 1 else 5 * len(effects))), layout="constrained")
    panels = figure.subplots(len(effects), 2, squeeze=False, width_ratios=[3, 2])
    for (by_group, gaps), (prefix, effect) in zip(panels, effects.items(), strict=True):
        ranked = frame.sort(f"{prefix}mean")
        ranked = ranked[np.unique(np.linspace(0, len(ranked) - 1, _MOST_DRAWN).round().astype(int))]
        _by_group(by_group, request, ranked, prefix, len(frame))
        by_group.set_xlabel(f"{effect} ({request.link} scale)", parse_math=False)
        mean, mode = ranked[f"{prefix}mean"], ranked[f"{prefix}mode"]
        gaps.axhline(0, color="0.7", linewidth=0.8)
        gaps.plot(mean, mode - mean, "o", color=_MODE, markersize=4, alpha=0.7)
        gaps.set_xlabel(f"posterior mean of the {effect}", parse_math=False)
        gaps.set_ylabel("mode − mean")
    figure.suptitle("Conditional modes and posterior means, with the fitted parameters held fixed")
    with replacing(path) as scratch:
        figure.savefig(scratch, dpi=110)


def _effect_names(request: Request) -> list[str]:
    if request.effects[0] != INTERCEPT:
        return [f"effect of {name}" for name in request.effects]
    return ["intercept", "slope"] if request.has_slope else ["effect"]


def _by_group(axes: Any, request: Request, ranked: pl.DataFrame, prefix: str, groups: int) -> None:
    mean, sd, places = ranked[f"{prefix}mean"], ranked[f"{prefix}sd"], np.arange(len(ranked))
    if request.extras.level is None:
        lower, upper, name = mean - 2 * sd, mean + 2 * sd, "mean ± 2 sd"
    else:
        lower, upper, name = (
            ranked[f"{prefix}lower"],
            ranked[f"{prefix}upper"],
            f"{float(100 * request.extras.level):g}% interval",
        )
    size = 5 if groups <= _MOST_LABELLED else 2
    axes.axvline(0, color="0.7", linewidth=0.8)
    axes.hlines(places, lower, upper, color=_INTERVAL, linewidth=size / 3, label=name)
    axes.plot(mean, places, "o", color=_MEAN, markersize=size, label="posterior mean")
    axes.plot(ranked[f"{prefix}mode"], places, "x", color=_MODE, markersize=size, label="conditional mode")
    if groups <= _MOST_LABELLED:
        axes.set_yticks(places, [label[:30] for label in ranked["group"]], parse_math=False, fontsize=8)
    else:
        shown = f"{groups:,} groups" if groups == len(ranked) else f"{len(ranked):,} of {groups:,} groups"
        axes.set(yticks=[], ylabel=f"{shown}, in order of their means")
    axes.legend(loc="upper left", frameon=False)
