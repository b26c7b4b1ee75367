"""Sentences that follow from the computed shape. Every number in them is one that was verified."""

import math
import re
from collections.abc import Iterator
from itertools import accumulate, pairwise

from derive.engine.session import rounded
from derive.reports.profile import Profile
from derive.reports.summary import Summary
from derive.terms.core import Number, exact_decimal
from verify import Tree

_SKEWED, _STRONGLY_SKEWED = 0.1, 1.0
_LOPSIDED = 1.25  # the ratio of an interval's two arms, where there is no skewness to go by
_TROUGH, _GAP = 1 / 2, 1 / 5  # of the lower of the peaks on either side
_MOST_GAPS = 3


def spoken(words: list[str]) -> str:
    return words[0] if len(words) == 1 else f"{', '.join(words[:-1])} and {words[-1]}"


def alike(*numerals: str) -> bool:
    """An exact value is printed without its trailing zeros, so 0.6 and 0.6000 are one figure."""
    return (
        len({re.sub(r"(\.\d*?)0*(?=e|$)", r"\1", numeral).replace(".e", "e").rstrip(".") for numeral in numerals}) == 1
    )


def region(pieces: Tree) -> str:
    return spoken([f"[{low}, {high}]" for low, high in pieces])


def remarks(summary: Summary, profile: Profile | None) -> list[str]:
    """Without a profile, only what the numbers alone can say."""
    shape = [*_peaks(summary), *_skew(summary), *_moments(summary), *_median(summary)]
    drawn = [*_trough(summary, profile), *_gap(summary, profile)] if profile else []
    return [*shape, *drawn, *_tails(summary), *_scale(summary, profile), *_decision(summary)]


def _peaks(summary: Summary) -> Iterator[str]:
    if (modes := summary.found.get("modes")) is None:
        return
    if len(modes.text) > 1:
        yield f"The posterior has {len(modes.text)} peaks, so no single value describes it."
    if modes.flags["flat"]:
        yield "Neighbouring values tie for the top of a peak, and the mode given is the leftmost."
    if modes.flags["unbounded"]:
        yield "The density is unbounded at a peak."


def _skew(summary: Summary) -> Iterator[str]:
    found, median = summary.found, summary.median
    modes, mean, skewness = found.get("modes"), found.get("mean"), found.get("skewness")
    if median is None or (modes and len(modes.text) > 1):
        return
    if skewness and math.isfinite(skewness.near):
        if abs(skewness.near) >= _SKEWED:
            degree = "strongly " * (abs(skewness.near) >= _STRONGLY_SKEWED)
            text = f"The posterior is {degree}skewed to the {'right' if skewness.near > 0 else 'left'}"
            yield f"{text} (skewness {skewness.text}){_mean_against_mode(summary, skewness.near)}."
        elif mean and modes and alike(mean.text, median.text, modes.text[0]):
            yield "The mean, the median and the mode agree in every digit shown."
        return
    low, high = found["interval"].near
    left, right = median.near - low, high - median.near
    if max(left, right) > _LOPSIDED * min(left, right):
        side = "right" if right > left else "left"
        yield f"The posterior is skewed to the {side}: the interval reaches further on that side of the median."


def _mean_against_mode(summary: Summary, skewness: float) -> str:
    mean, modes = summary.found.get("mean"), summary.found.get("modes")
    if not mean or not modes or modes.flags["flat"] or alike(mean.text, modes.text[0]):
        return ""
    above = mean.near > modes.near[0]
    joint = "and" if above == (skewness > 0) else "yet"
    return f", {joint} its mean, {mean.text}, lies {'above' if above else 'below'} its mode, {modes.text[0]}"


def _moments(summary: Summary) -> Iterator[str]:
    mean, sd = summary.found.get("mean"), summary.found.get("sd")
    if mean and isinstance(mean.text, str) and mean.text in ("inf", "-inf", "undefined"):
        fault = "does not exist" if mean.text == "undefined" else "is infinite"
        yield f"The tails are so heavy that the mean {fault}. Report the median and the interval."
    elif sd and sd.text == "inf":
        yield "The tails are so heavy that the variance is infinite. The interval shows the spread."


def _median(summary: Summary) -> Iterator[str]:
    if (medians := summary.found.get("medians")) and not alike(*medians.text):
        low, high = medians.text
        yield f"The median is not unique: every value from {low} to {high} has at least half the mass on each side."


def _depths(profile: Profile) -> list[tuple[float, float]]:
    """Each point's density, as a fraction of the lower of the highest points to its left and to its right."""
    heights = [height for _, height in profile.curve]
    rims = map(min, accumulate(heights, max), reversed(list(accumulate(reversed(heights), max))))
    return [(x, height / rim if rim else 1) for (x, height), rim in zip(profile.curve, rims, strict=True)]


def _trough(summary: Summary, profile: Profile) -> Iterator[str]:
    (low, high), mean = profile.view, summary.found.get("mean")
    if mean is None or not low <= mean.near <= high:
        return
    on_atom = any(abs(x - mean.near) < 1e-6 * (high - low) for x, _ in profile.atoms)
    if on_atom or profile.thinned:
        return
    if not profile.curve:
        yield f"The mean, {mean.text}, falls between the atoms, and is not a value that the effect takes."
    elif min(_depths(profile), key=lambda point: abs(point[0] - mean.near))[1] < _TROUGH:
        yield (
            f"The mean, {mean.text}, lies in a trough: the density there is less than half that of a peak on either "
            "side. It is an average, and not a typical value."
        )


def _gap(summary: Summary, profile: Profile) -> Iterator[str]:
    (low, high), x = summary.found["interval"].near, summary.request.effect
    hpd = summary.found.get("hpd")
    pieces = list(zip(hpd.near, hpd.text, strict=True)) if hpd else []
    gaps = [(a[1][1], b[1][0]) for a, b in pairwise(pieces) if low <= a[0][1] and b[0][0] <= high]
    if len(gaps) > _MOST_GAPS:
        yield f"The equal-tail interval spans {len(gaps)} gaps that the HPD region leaves out."
    elif gaps:
        for start, stop in gaps:
            mass = summary.probability((x > Number(exact_decimal(start))) & (x < Number(exact_decimal(stop))))
            held = f", and those values have probability {mass}" if mass else ""
            yield f"The equal-tail interval spans a gap: the HPD region leaves out {start} to {stop}{held}."
    elif any(low < point < high and depth < _GAP for point, depth in _depths(profile)):
        yield "The equal-tail interval spans a gap, where the density is under a fifth that of a peak on either side."


def _tails(summary: Summary) -> Iterator[str]:
    request = summary.request
    tail = rounded((1 - request.level) / 2, request.digits)
    if tail and (shown := summary.found.get("mass")):
        mass = shown.text["mass"]
        if not alike(tail, mass["below"], mass["above"]):
            fault = "change the tails" if alike(mass["below"], mass["above"]) else "make the tails unequal"
            yield (
                f"Atoms {fault}: the mass strictly below the interval is {mass['below']}, and strictly above it "
                f"{mass['above']}, not {tail} each. "
                f"So the {request.percent} interval holds a mass of {mass['inside']}."
            )


def _scale(summary: Summary, profile: Profile | None) -> Iterator[str]:
    if (hpd := summary.found.get("hpd")) is None:
        return
    if not hpd.flags["unique"]:
        yield "The density is flat at the edge of the HPD region, so other regions would do as well."
    if profile and profile.curve:
        other = summary.region_on_log_scale() if profile.positive and hpd.status == "proven" else None
        if other and other != hpd.text:
            how = f"Found on the log scale and mapped back, it would be {region(other)}."
        else:
            how = "After a nonlinear change of scale it must be found anew."
        yield f"The HPD region depends on the scale. {how} Equal-tail ends carry over under any increasing map."


def _decision(summary: Summary) -> Iterator[str]:
    request, (low, high) = summary.request, summary.found["interval"].near
    if request.null is not None and low < summary.marks[0].near < high:
        yield f"The equal-tail interval includes the null, {summary.marks[0].text}."
    meanings = {chance.meaning for chance in summary.chances}
    if "Important harm" in meanings and "Important benefit" not in meanings:
        yield "No threshold lies on the side of benefit. A threshold is a value of the effect, with its sign."
    if request.benefit is None:
        yield "The direction of benefit was not stated, so nothing here is called benefit or harm."
    elif request.null is None:
        yield "The null was not stated, so the probabilities of benefit and of harm are not given."
