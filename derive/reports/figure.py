"""The figure: the density and the atoms above, and the equal-tail interval in a strip below.

Each mark has a shape or a dash of its own, so that the figure still reads in grey.
"""

import io
import math
import re
import textwrap
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from itertools import pairwise
from typing import Any

from matplotlib import style
from matplotlib.figure import Figure

from derive.reports.numbers import Shown
from derive.reports.priors import Update
from derive.reports.profile import Profile
from derive.reports.remarks import spoken
from derive.reports.summary import Summary

INK, SHADE, MEAN, GREY = "#0b5394", "#c5d8ec", "#d55e00", "#444444"
_STYLE = {
    "font.size": 9,
    "text.parse_math": False,  # a label is text, whatever dollar signs it has
    "axes.spines.top": False,
    "axes.spines.right": False,
    "svg.fonttype": "none",
    "svg.hashsalt": "derive",
    "pdf.fonttype": 42,
}
_NARROW = 0.02  # of the view
_MOST_NAMED, _MOST_DOTTED = 3, 60


@contextmanager
def styled() -> Iterator[None]:
    """The user's own matplotlib settings are set aside, so that the bytes are reproducible."""
    with style.context(["default", _STYLE]):
        yield


def image(drawing: Callable[[], Figure], kind: str, stamp: str) -> bytes:
    """`kind` is svg, png or pdf. `stamp` goes into the file's metadata, and the date does not."""
    metadata: dict[str, dict[str, str | None]] = {
        "svg": {"Description": stamp, "Date": None, "Creator": None, "Type": None},
        "png": {"Description": stamp, "Software": None},
        "pdf": {"Keywords": stamp, "CreationDate": None},
    }
    stream = io.BytesIO()
    with styled(), warnings.catch_warnings():
        if kind == "svg":  # its text is drawn by the viewer, with the viewer's fonts
            warnings.filterwarnings("ignore", "Glyph .* missing")
        drawing().savefig(stream, format=kind, dpi=300, metadata=metadata[kind])
    return stream.getvalue()


def draw(summary: Summary, profile: Profile) -> Figure:
    with styled():
        figure = Figure(figsize=(6.5, 4.2), layout="constrained")
        axes, strip = figure.subplots(2, 1, sharex=True, height_ratios=[12, 1])
        axes.set_xlim(*profile.view)
        axes.tick_params(axis="x", length=0)
        if profile.curve:
            _density(axes, summary, profile)
        if profile.atoms:
            _atoms(axes.twinx() if profile.curve else axes, summary, profile)
        if "modes" in summary.found:
            _modes(axes, summary.found["modes"], summary.found.get("peaks"), profile)
        if summary.positions("mean"):
            _mean(axes, summary.found["mean"], profile)
        _marks(axes, strip, summary, profile)
        _interval(strip, summary)
        strip.set_xlabel(textwrap.fill(summary.request.caption, 85))
        add_legend(figure)
    return figure


def add_legend(figure: Figure) -> None:
    legend = figure.legend(loc="outside lower center", ncols=2, frameon=False, columnspacing=3, fontsize=8.5)
    for entry in legend.get_texts():
        entry.set_text(re.sub(r"-(?=\d)", "−", entry.get_text()))


def draw_updates(updates: list[Update], caption: str) -> Figure:
    """One panel for each prior, on common axes."""
    with styled():
        figure = Figure(figsize=(6.5, 3.2 if updates[1:] else 4), layout="constrained")
        (panels,) = figure.subplots(1, len(updates), sharex=True, sharey=True, squeeze=False)
        for axes, each in zip(panels, updates, strict=True):
            axes.plot(each.xs, each.prior, color=GREY, linewidth=1.1, dashes=(5, 2), label="Prior")
            axes.plot(each.xs, each.likelihood, color=MEAN, linewidth=1.4, dashes=(1, 1.5), label="Likelihood, scaled")
            axes.plot(each.xs, each.posterior, color=INK, linewidth=1.4, label="Posterior")
            axes.set_title(textwrap.fill(each.title, 80 // len(updates)), size=9)
        tallest = max(height for each in updates for height in each.posterior if math.isfinite(height))
        panels[0].set(ylim=(0, min(panels[0].get_ylim()[1], 3 * tallest)), ylabel="Density")
        figure.supxlabel(textwrap.fill(caption, 85), size=9)
        figure.legend(*panels[0].get_legend_handles_labels(), loc="outside upper center", ncols=3, frameon=False)
    return figure


def _ceiling(profile: Profile) -> float:
    """The top of the axis. A spike that would flatten all the rest runs off it instead."""
    tallest, width = max(height for _, height in profile.curve), profile.view[1] - profile.view[0]
    covered = 0.0
    for height, step in sorted(((min(a[1], b[1]), b[0] - a[0]) for a, b in pairwise(profile.curve)), reverse=True):
        if (covered := covered + step) > _NARROW * width:
            if 0.02 / width < height < tallest / 5:
                return 2 * height
            break
    return tallest * 1.15 or 1


def _density(axes: Any, summary: Summary, profile: Profile) -> None:
    top, hpd = _ceiling(profile), summary.found.get("hpd")
    axes.set(ylim=(0, top), ylabel="Density, averaged over bins" if profile.binned else "Density")
    axes.plot([x for x, _ in profile.curve], [min(y, 2 * top) for _, y in profile.curve], color=INK, linewidth=1.4)
    label = f"{summary.request.percent} {'HPD region' if hpd else 'equal-tail interval, shaded'}"
    for low, high in hpd.near if hpd else [summary.found["interval"].near]:
        xs = [low, *(x for x, _ in profile.curve if low < x < high), high]
        axes.fill_between(xs, [min(profile.height(x), 2 * top) for x in xs], color=SHADE, linewidth=0, label=label)
        label = ""
    x, tallest = max(profile.curve, key=lambda point: point[1])
    if tallest > top and "peaks" not in summary.found:
        _note(axes, "rises off the axis", x, tallest, profile)


def _note(axes: Any, text: str, x: float, y: float, profile: Profile) -> None:
    """Beside a peak, on its outer side if there is room."""
    top = axes.get_ylim()[1]
    across = (x - profile.view[0]) / (profile.view[1] - profile.view[0])
    side = -1 if 0.2 < across < 0.5 or across > 0.8 else 1
    place = {"xytext": (7 * side, 0), "textcoords": "offset points", "ha": "left" if side > 0 else "right"}
    axes.annotate(text, (x, min(y, top)), **place, va="top" if y > top else "bottom", size=8)


def _atoms(axes: Any, summary: Summary, profile: Profile) -> None:
    xs, masses = zip(*profile.atoms, strict=True)
    few, colour = len(xs) <= _MOST_DOTTED, "black" if profile.curve else INK
    axes.vlines(xs, 0, masses, color=colour, linewidth=2 if few else 0.7)
    if few:
        axes.plot(xs, masses, "s", color=colour, markersize=4, label="Atom (right axis)" * bool(profile.curve))
    axes.set(ylim=(0, max(masses) * 1.2), ylabel="Probability" + " of an atom" * bool(profile.curve))
    if not profile.curve and all(x.is_integer() for x in xs):
        axes.locator_params(axis="x", integer=True)
    if profile.thinned:
        axes.set_ylabel(f"{axes.get_ylabel()} (not every atom is drawn)")
    axes.spines["right"].set_visible(bool(profile.curve))
    if not profile.curve and (hpd := summary.found.get("hpd")):
        pad = min([(profile.view[1] - profile.view[0]) / 60, *((b - a) / 2 for a, b in pairwise(xs))])
        for i, (low, high) in enumerate(hpd.near):
            label = f"{summary.request.percent} HPD region" * (i == 0)
            axes.axvspan(low - pad, high + pad, color=SHADE, alpha=0.55, linewidth=0, zorder=0, label=label)


def _modes(axes: Any, modes: Shown, peaks: Shown | None, profile: Profile) -> None:
    top, count, masses = float(axes.get_ylim()[1]), len(modes.near), dict(profile.atoms)
    heights = peaks.near["heights"] if peaks else [masses.get(x) or profile.height(x) for x in modes.near]
    shown = [min(y, top) for y in heights]
    label = f"Mode{'s' * (count > 1)} {spoken(modes.text)}" if count <= _MOST_NAMED else f"{count} modes"
    axes.vlines(modes.near, 0, shown, color=INK, linewidth=0.7)
    axes.plot(modes.near, shown, "o", color=INK, mfc="white", mew=1.4, clip_on=False, zorder=5, label=label)
    if peaks is None or count > 2 * _MOST_NAMED:
        return
    for x, y, share, height in zip(modes.near, heights, peaks.text["shares"], peaks.text["heights"], strict=True):
        words = [f"share {share}"] if count > 1 else []
        if y > top:
            words.append("unbounded" if height == "inf" else f"rises to {height}")
        _note(axes, "\n".join(words), x, y, profile)


def _mean(axes: Any, mean: Shown, profile: Profile) -> None:
    off = _off(mean.near, profile)
    xs, ys = ([], []) if off else ([mean.near], [min(profile.height(mean.near), axes.get_ylim()[1])])
    axes.vlines(xs, 0, ys, color=MEAN, linewidth=1.2)
    axes.plot(xs, ys, "D", color=MEAN, markersize=4.5, clip_on=False, zorder=6, label=f"Mean {mean.text}{off}")


def _off(x: float, profile: Profile) -> str:
    return "" if profile.view[0] <= x <= profile.view[1] else " (off the axis)"


def _marks(axes: Any, strip: Any, summary: Summary, profile: Profile) -> None:
    for kind, dashes in (("null", (5, 2)), ("threshold", (1, 2))):
        marks = [mark for mark in summary.marks if mark.kind == kind]
        names = ", ".join(mark.text + _off(mark.near, profile) for mark in marks)
        for i, mark in enumerate(marks):
            label = textwrap.fill(f"{kind.capitalize()}{'s' * (len(marks) > 1)} {names}", 45) * (i == 0)
            axes.axvline(mark.near, color=GREY, linewidth=1, dashes=dashes, label=label)
            strip.axvline(mark.near, color=GREY, linewidth=1, dashes=dashes)
    request = summary.request
    if request.benefit and request.null is not None and not _off(summary.marks[0].near, profile):
        left, right = ("benefit", "harm") if request.benefit == "below" else ("harm", "benefit")
        place = {"xy": (summary.marks[0].near, 1), "xycoords": ("data", "axes fraction"), "color": GREY}
        axes.annotate(f"← {left}", **place, xytext=(-4, 5), textcoords="offset points", ha="right")
        axes.annotate(f"{right} →", **place, xytext=(4, 5), textcoords="offset points", ha="left")


def _interval(strip: Any, summary: Summary) -> None:
    interval = summary.found["interval"]
    label = "{} equal-tail interval [{}, {}]".format(summary.request.percent, *interval.text)
    strip.plot(interval.near, [0, 0], color="black", linewidth=1.6, marker="|", markersize=7, label=label)
    if median := summary.median:
        strip.plot([median.near], [0], "^", color="black", markersize=6, label=f"Median {median.text}")
    strip.set(ylim=(-1, 1), yticks=[])
    strip.spines["left"].set_visible(False)
