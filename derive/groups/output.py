"""A result in words: what each column is, the table, and the totals."""

import re
import textwrap
from collections.abc import Iterable, Iterator
from decimal import Decimal
from typing import Any

import polars as pl

from derive.groups.comparison import Comparison
from derive.groups.request import INTERCEPT, Request
from verify import Proof, is_proven

NOT_ESTABLISHED = "not established"
AVERAGED = ("averaged_mean", "averaged_sd")

_SCALAR = {
    "mode": "the conditional mode of the effect b, which lme4's ranef() reports",
    "laplace_sd": "1/√(observed curvature) at the mode",
    "mean": "the posterior mean of b",
    "sd": "the posterior sd of b",
    "lower, upper": "the equal-tailed interval of b, at level {interval}",
    "p_positive": "P(b > 0)",
    "response_mean": "E[g⁻¹(eta + {effect})] on the response scale, {where}",
    "response_plugin": "g⁻¹(eta + {plugin}) on the response scale, {where}",
}
_VECTOR = {
    "mode, slope_mode": "the joint conditional mode of the two effects, which lme4's ranef() reports",
    "mean, slope_mean": "their posterior means",
    "sd, slope_sd": "their posterior sds",
    "covariance": "their posterior covariance",
    "marginal_mode, slope_marginal_mode": "the mode of each one's own marginal",
    "lower, upper": "the equal-tailed interval of the first, at level {interval}",
    "slope_lower, slope_upper": "that of the second",
    "p_positive, slope_p_positive": "the probability that each is above 0",
    "response_mean": "the posterior mean of g⁻¹(linear predictor), {where}",
    "response_plugin": "g⁻¹(linear predictor) at the two means, {where}",
}
_EVIDENCE = {"log_evidence": "the log probability or density of the group's responses, every constant included"}


_AVERAGED = {
    ", ".join(AVERAGED): "the mean and sd of b, averaged over a normal approximation to the parameters (the fixed "
    "effects, the sd, and the log of any dispersion) with the inverse of the observed information as its covariance; "
    "estimated"
}


def status_of(proofs: Iterable[Proof]) -> str:
    return "proven" if all(map(is_proven, proofs)) else NOT_ESTABLISHED


def held_fixed(request: Request) -> str:
    held = "The parameters are held at the exact estimates" if request.fit else "The fitted parameters are held fixed"
    where = "only the averaged columns" if request.average else "none of these numbers"
    return f"{held}, so their own uncertainty is in {where}."


def meanings(request: Request) -> dict[str, str]:
    at = request.parameters.get("response_at")
    where = "averaged over the group's rows" if at is None else f"at eta = {at}"
    effect = "b" if request.effects[0] == INTERCEPT else "b × its covariate"
    return {
        names: meaning.format(where=where, effect=effect, plugin=effect.replace("b", "mean", 1), **request.parameters)
        for names, meaning in ((_VECTOR if request.has_slope else _SCALAR) | _EVIDENCE).items()
        if names.split(",")[0] in request.columns
    } | (_AVERAGED if request.average else {})


def text_lines(
    request: Request, table: pl.DataFrame, totals: dict[str, Any], status: str, most_rows: int | None = None
) -> Iterator[str]:
    yield from _table_lines(table if most_rows is None else table.head(most_rows))
    if most_rows is not None and len(table) > most_rows:
        yield f"... and {len(table) - most_rows:,} more groups"
    yield ""
    yield from summary_lines(request, len(table), totals, status)


def summary_lines(request: Request, groups: int, totals: dict[str, Any], status: str) -> Iterator[str]:
    fitted = {key: value for key, value in request.parameters.items() if key not in ("interval", "response_at")}
    model = ", ".join(f"{key.replace('_', ' ')} {value}" for key, value in fitted.items())
    yield f"{groups:,} group{'s' * (groups != 1)}; {request.family_name}, {request.link} link, {model}."
    yield from _provenance_lines(request)
    yield f"Effects are on the scale of the linear predictor ({request.link})."
    yield held_fixed(request)
    explained = meanings(request)
    width = max(map(len, explained))
    for names, meaning in explained.items():
        indent = " " * (width + 4)
        yield from textwrap.wrap(meaning, 110, initial_indent=f"  {names:{width}}  ", subsequent_indent=indent)
    yield ""
    yield f"Marginal log-likelihood ({status})"
    if status == NOT_ESTABLISHED:
        return
    titles = {"exact": "exact", "laplace": "Laplace (nAGQ = 1)"}
    lines = {titles.get(name, f"quadrature (nAGQ = {name[3:]})"): value for name, value in totals.items()}
    for title, value in lines.items():
        yield f"  {title:{max(map(len, lines))}}  {value}" + ("" if title == "exact" else _gap(value, totals["exact"]))


def comparison_lines(comparison: Comparison | None) -> Iterator[str]:
    if comparison is not None:
        yield ""
        yield f"Exact maximum likelihood ({comparison.status})"
        table = pl.DataFrame({name: pl.Series(cells, dtype=pl.String) for name, cells in comparison.cells().items()})
        yield from ("  " + line.rstrip() for line in _table_lines(table))
        yield from comparison.remarks()


def _provenance_lines(request: Request) -> Iterator[str]:
    if fit := request.provenance:
        columns = [
            f"{prefix}mode is that of {name}" for prefix, name in zip(request.prefixes, request.effects, strict=True)
        ]
        lines = [
            f"From {fit['package']} {fit['package_version']}: {fit['formula']}",
            f"Here {', and '.join(columns)}.",
            f"Its own logLik(){', by REML,' * fit['reml']} is {fit['log_likelihood'] or 'not finite'}.",
        ]
        yield from (re.sub(r"[\x00-\x1f\x7f-\x9f]", " ", line) for line in lines)


def _gap(approximate: Any, exact: Any) -> str:
    """The difference of two printed totals, to no more digits than they settle."""
    first, second = Decimal(str(approximate)), Decimal(str(exact))
    unit = (
        1e-10 * max(1, abs(exact)) if isinstance(exact, float) else Decimal(1).scaleb(int(second.as_tuple().exponent))
    )
    gap = first - second
    return f"  off by about {gap:+.2g}" if abs(gap) >= 100 * unit else ""


def _table_lines(table: pl.DataFrame) -> Iterator[str]:
    cells = []
    for column in table:
        text = pl.concat([pl.Series([column.name]), column.cast(pl.String).fill_null("")]).str.replace_all(
            r"\p{Cc}", " "
        )
        width = int(text.str.len_chars().max())  # type: ignore[arg-type]
        if column.name != "status" or "averaged_status" in table:
            text = text.str.pad_end(width) if column.name in ("group", "parameter") else text.str.pad_start(width)
        cells.append(text.alias(column.name))
    yield from pl.DataFrame(cells).select(pl.concat_str(pl.all(), separator="  ")).to_series()
