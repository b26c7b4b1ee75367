"""A summary of draws as a page of text: a table of all variables, then whatever was asked for or needs a look."""

import math
from collections import Counter
from collections.abc import Iterator
from typing import TYPE_CHECKING

from derive.draws.mixing import Share
from derive.draws.summary import CAVEAT, DrawsSummary, Summary
from derive.tabular.layout import aligned

if TYPE_CHECKING:
    from derive.draws.against import Verdict

_RHAT_LIMIT = 1.01
_MOST_PAIRS_SHOWN = 3


def as_text(result: DrawsSummary) -> str:
    first = next(iter(result.values()))
    chains = "1 chain" if first.chains == 1 else f"{first.chains} chains"
    header = ["variable", "mean", "mcse", "sd", "median", f"{100 * first.level:.10g}% interval", "mass"]
    header += ["R-hat", "bulk ESS", "tail ESS", "tails", "modes"]
    lines = [f"{first.draws:,} draws in {chains}. {CAVEAT}", *result.notes, ""]
    lines += aligned([header, *(_row(name, summary) for name, summary in result.items())])
    if unmixed := [name for name, summary in result.items() if (summary.diagnostics.rhat or 0) > _RHAT_LIMIT]:
        lines += ["", f"R-hat is above {_RHAT_LIMIT}, a sign that the chains have not mixed, for {_some(unmixed)}."]
    for name, summary in result.items():
        if details := [
            *_details(name, summary, whole=len(result) == 1),
            *_test(summary.against, "Against the exact posterior"),
        ]:
            lines += ["", name, *(f"  {line}" for line in details)]
    pairs = {f"{a} and {b}": test for a, summary in result.items() for b, test in summary.dependence.items()}
    if pairs:
        counts = Counter(test.verdict for test in pairs.values())
        found = ", ".join(f"{count} {verdict}" for verdict, count in sorted(counts.items()))
        lines += ["", f"Dependence, in {len(pairs)} pair{'s' * (len(pairs) > 1)} of variables: {found}."]
    failed = sorted((pair for pair in pairs if pairs[pair].verdict == "fail"), key=lambda pair: pairs[pair].p_value)
    for pair in failed[:_MOST_PAIRS_SHOWN]:
        lines += ["", pair, *(f"  {line}" for line in _test(pairs[pair], "Against their exact joint posterior"))]
    if others := failed[_MOST_PAIRS_SHOWN:]:
        lines += ["", f"These pairs fail too: {_some(others)}."]
    if result.verdict and (untested := [name for name, summary in result.items() if not summary.against]):
        lines += ["", f"Not in the model, so not tested: {_some(untested)}."]
    return "\n".join(lines)


def _row(name: str, s: Summary) -> list[str]:
    d = s.diagnostics
    return [
        name,
        _value(s.mean, s),
        _optional(d.mcse_mean, ".2g"),
        _optional(s.sd, ".4g"),
        _value(s.median, s),
        _range(s.interval, s),
        f"{s.mass_inside:.4f}",
        _optional(d.rhat, ".3f"),
        _optional(d.ess_bulk, ".0f"),
        _optional(d.ess_tail, ".0f"),
        _stability([s.mass_below, s.mass_above]) or "-",
        f"{len(s.modes)} {_stability([mode.mass for mode in s.modes])}",
    ]


def _details(name: str, s: Summary, *, whole: bool) -> Iterator[str]:
    low, high = (_value(end, s) for end in s.medians)
    if low != high and (whole or s.medians[1] - s.medians[0] > 0.1 * (s.sd or 0)):
        yield f"Every value from {low} to {high} is a median."
    yield from (f"quantile({name}, {p}) = {value!r}" for p, value in s.quantiles.items())
    tails = zip("<>", s.interval, (s.mass_below, s.mass_above), strict=True)
    shares = [(f"P({name} {sign} {_value(end, s)})", mass) for sign, end, mass in tails]
    shares = [(label, mass) for label, mass in shares if whole or mass.stability == "unstable"]
    for t in s.thresholds:
        shares += [(f"P({name} < {t.value:.15g})", t.below), (f"P({name} > {t.value:.15g})", t.above)]
        if t.at:
            shares.insert(-1, (f"P({name} == {t.value:.15g})", Share(t.at, ())))
    for mode in s.modes:
        if whole or len(s.modes) > 1 or mode.mass.stability == "unstable":
            shares.append((f"apparent mode near {_value(mode.location, s)}, in {_range(mode.range, s)}", mode.mass))
    if shares:
        header = ["", "share", "mcse", "by chain" if s.chains > 1 else "by half", "across chains"]
        yield from aligned([header, *(_share_row(label, mass) for label, mass in shares)])


def _share_row(label: str, mass: Share) -> list[str]:
    by_chain = " ".join(f"{p:.3f}" for p in mass.by_chain)
    if len(mass.by_chain) > 8:
        by_chain = f"{min(mass.by_chain):.3f} to {max(mass.by_chain):.3f}"
    return [label, f"{mass.probability:.6g}", _optional(mass.mcse, ".2g"), by_chain, mass.stability or "-"]


def _test(test: "Verdict | None", title: str) -> Iterator[str]:
    if not test:
        return
    yield (
        f"{title}: {test.verdict} (p = {test.p_value:.2g}, false-alarm rate {test.false_alarm:g}, "
        f"{test.effective_draws:,.0f} effective draws)"
    )
    if test.verdict == "inconclusive":
        yield "That is too few for agreement to mean much. Run the sampler for longer."
    worst, rows = test.worst, [["", "exact", "draws", "mcse", ""]]
    for c in test.comparisons:
        if c.chain is None or c is worst:
            label = c.quantity + (f" in chain {c.chain}" if c.chain else "")
            mark = "<- worst" if c is worst and test.verdict == "fail" else ""
            rows.append([label, f"{c.exact:.6g}", f"{c.observed:.6g}", f"{c.mcse:.2g}", mark])
    yield from aligned(rows)


def _stability(shares: list[Share]) -> str:
    found = {each.stability for each in shares}
    return next((word for word in ("unstable", "too few draws", "stable") if word in found), "")


def _value(x: float, s: Summary) -> str:
    """Four digits, or as many as show a thousandth of the spread."""
    spread = s.interval[1] - s.interval[0]
    if not 0 < spread < math.inf or x == 0:
        return f"{x:.15g}"
    decade = math.floor(math.log10(abs(x)))
    return f"{x:.{min(15, max(4, decade + 4 - math.floor(math.log10(spread)), decade + 1 if decade < 9 else 0))}g}"


def _range(ends: tuple[float, float], s: Summary) -> str:
    return f"[{_value(ends[0], s)}, {_value(ends[1], s)}]"


def _optional(x: float | None, form: str) -> str:
    return "-" if x is None else format(x, form)


def _some(names: list[str]) -> str:
    return ", ".join(names[:8]) + (f" and {len(names) - 8:,} more" if len(names) > 8 else "")
