"""The figure of a joint density, with each marginal along its edge."""

import math
import textwrap
from typing import Any

from matplotlib.figure import Figure

from derive.reports.figure import GREY, INK, MEAN, SHADE, add_legend, styled
from derive.reports.numbers import Shown
from derive.reports.pairing import Pairing
from derive.reports.surface import Surface

_SHARES = {0.9: "#e7eff8", 0.75: SHADE, 0.5: "#9dbde0", 0.25: "#78a3d2"}  # of the mass, inside each contour


def draw_pair(pairing: Pairing, surface: Surface) -> Figure:
    with styled():
        figure = Figure(figsize=(6.5, 5.4), layout="constrained")
        cells = figure.add_gridspec(2, 2, width_ratios=[6, 1], height_ratios=[1, 5])
        axes = figure.add_subplot(cells[1, 0])
        top, side = figure.add_subplot(cells[0, 0], sharex=axes), figure.add_subplot(cells[1, 1], sharey=axes)
        _contours(axes, surface)
        across, up = surface.marginals
        top.plot(surface.xs, across, color=INK, linewidth=1.4)
        side.plot(up, surface.ys, color=INK, linewidth=1.4)
        top.set_ylim(0, 1.1 * across.max())
        side.set_xlim(0, 1.1 * up.max())
        for edge in (top, side):
            edge.set_axis_off()
        axes.set(xlim=surface.view[0], ylim=surface.view[1])
        axes.set(xlabel=textwrap.fill(pairing.request.caption, 75), ylabel=textwrap.fill(pairing.name, 50))
        peak = pairing.found.get("joint_mode")
        texts, places = (peak.text, peak.near) if peak else (None, surface.highest)
        _point(axes, "Joint mode", texts, places, marker="*", color="black", markersize=13)
        _marginal_modes(axes, top, side, pairing.modes, surface)
        if len(means := [each for each in pairing.means if each and math.isfinite(each.near)]) == 2:
            texts, places = [each.text for each in means], [each.near for each in means]
            _point(axes, "Mean", texts, places, marker="D", color=MEAN, markersize=4)
        add_legend(figure)
    return figure


def _contours(axes: Any, surface: Surface) -> None:
    levels = {height: share for share in _SHARES if (height := surface.level(share))}
    colours = [_SHARES[share] for share in levels.values()]
    axes.contourf(*surface.grid, [*levels, math.inf], colors=colours)
    axes.contour(*surface.grid, list(levels), colors=INK, linewidths=0.5)
    shares = ", ".join(f"{share:.0%}" for share in reversed(levels.values()))
    axes.fill([], [], facecolor=SHADE, edgecolor=INK, linewidth=0.5, label=f"About {shares} of the mass")


def _point(axes: Any, name: str, texts: list[str] | None, places: list[float], **style: Any) -> None:
    """A point that the verifier has not found is marked where the drawing has it, and is given no `texts`."""
    ends = axes.get_xlim(), axes.get_ylim()
    is_seen = all(low <= place <= high for place, (low, high) in zip(places, ends, strict=True))
    label = name + (" ({}, {})".format(*texts) if texts else ", as drawn") + " (off the axes)" * (not is_seen)
    axes.plot(*([place] * is_seen for place in places), linestyle="", clip_on=False, zorder=5, label=label, **style)


def _marginal_modes(axes: Any, top: Any, side: Any, modes: list[Shown | None], surface: Surface) -> None:
    drawn = (
        places[heights.argmax()] for places, heights in zip((surface.xs, surface.ys), surface.marginals, strict=True)
    )
    x, y = (mode.near if mode else place for mode, place in zip(modes, drawn, strict=True))
    line = {"color": GREY, "linewidth": 0.8, "dashes": (1, 2)}
    for each in (axes, top):
        each.axvline(x, **line)
    for each in (axes, side):
        each.axhline(y, **line)
    texts = [mode.text for mode in modes if mode]
    _point(
        axes, "Marginal modes", texts if texts[1:] else None, [x, y], marker="o", color=INK, mfc="white", mew=1.4, ms=7
    )
