"""`derive groups`: every group's random effect in a fitted GLMM."""

import sys
from enum import StrEnum
from pathlib import Path
from typing import Annotated, Any

import typer


class Format(StrEnum):
    text = "text"
    csv = "csv"
    json = "json"


def _option(metavar: str, meaning: str, *names: str) -> Any:
    return typer.Option(*names, metavar=metavar, help=meaning)


def groups(
    data: Annotated[str, typer.Argument(metavar="DATA.csv", help="One row for each observation; - is standard input.")],
    family: Annotated[str, _option("F", "binomial, poisson, negative-binomial or gaussian.")],
    link: Annotated[str | None, _option("L", "For binomial: logit (the default), probit or cloglog.")] = None,
    sd: Annotated[str | None, _option("S", "The fitted sd of the random intercept.")] = None,
    slope: Annotated[str | None, _option("COLUMN", "The covariate of a random slope.")] = None,
    cov: Annotated[str | None, _option("a,b;b,c", "The covariance of intercept and slope, in place of --sd.")] = None,
    size: Annotated[str | None, _option("K", "For negative-binomial: the variance is mean + mean²/K.")] = None,
    residual_sd: Annotated[str | None, _option("S", "For gaussian: the residual sd.")] = None,
    digits: Annotated[int | None, _option("N", "Significant digits, all of them right.  [default: 15]")] = None,
    fast: Annotated[bool, typer.Option("--fast", help="Doubles, within 1e-10 × max(1, |x|), without proof.")] = False,
    interval: Annotated[str | None, _option("LEVEL", "Add equal-tailed intervals, such as 0.95.")] = None,
    p_positive: Annotated[bool, typer.Option("--p-positive", help="Add P(b > 0).")] = False,
    response: Annotated[bool, typer.Option("--response", help="Add the response-scale mean and plug-in.")] = False,
    response_at: Annotated[str | None, _option("ETA", "As --response, at this eta instead of the rows'.")] = None,
    marginal_modes: Annotated[bool, typer.Option("--marginal-modes", help="With --slope: add them.")] = False,
    nagq: Annotated[str | None, _option("K,...", "Nodes of the quadrature in the totals.  [default: 9]")] = None,
    explain: Annotated[str | None, _option("GROUP", "Only print this group, as a model for `derive solve`.")] = None,
    plot: Annotated[Path | None, _option("FILE", "Draw mode against mean by group: .png, .svg or .pdf.")] = None,
    group: Annotated[str, _option("COLUMN", "The groups' labels.")] = "group",
    y: Annotated[str, _option("COLUMN", "The response.")] = "y",
    eta: Annotated[str, _option("COLUMN", "The fixed-effect linear predictor, with any offset.")] = "eta",
    trials: Annotated[str | None, _option("COLUMN", "Binomial trials.  [default: trials, or 1 a row]")] = None,
    form: Annotated[Format, typer.Option("--format", help="With csv, the totals go to stderr.")] = Format.text,
    output: Annotated[Path | None, _option("OUT", "Write to this file.", "--output", "-o")] = None,
    jobs: Annotated[int | None, _option("N", "Processes for a long run.  [default: all cores]")] = None,
) -> None:
    """Give every group's random effect in a fitted GLMM: mode, mean, sd and evidence."""
    from derive.errors import InputError
    from derive.groups.data import ColumnNames, GroupedData
    from derive.groups.explain import model_text
    from derive.groups.output import summary_lines, text_lines
    from derive.groups.plot import require_plot_format
    from derive.groups.predict import predict_groups
    from derive.groups.request import read_request
    from derive.tabular.atomic import text_output
    from derive.tabular.writing import write_csv

    if output is not None and output.exists() and Path(data).exists() and output.samefile(data):
        raise InputError(f"--output would replace the data in {data}")
    if plot is not None:
        require_plot_format(plot)
    asked: dict[str, Any] = {"family": family, "link": link, "sd": sd, "slope": slope, "cov": cov, "size": size}
    asked |= {"residual_sd": residual_sd, "p_positive": p_positive, "response": response, "response_at": response_at}
    asked |= {"marginal_modes": marginal_modes, "nagq": 9 if nagq is None and slope is None else nagq}
    asked["interval"] = "0.95" if interval is None and plot is not None and slope is None else interval
    with text_output(output) as stream:
        if explain is not None:
            request = read_request(**asked)
            rows = GroupedData(data, ColumnNames(group, y, eta, trials, slope), request)
            print(model_text(request, rows, explain), file=stream)
            return
        result = predict_groups(
            data, digits=digits, fast=fast, group=group, y=y, eta=eta, trials=trials, jobs=jobs, **asked
        )
        request, table, totals = result.request, result.table, result.log_likelihood
        if form is Format.csv:
            write_csv(table.to_dict(), stream)
            print(*summary_lines(request, len(table), totals, result.status), sep="\n", file=sys.stderr)
        elif form is Format.json:
            result.write_json(stream)
        else:
            stream.writelines(line + "\n" for line in text_lines(request, table, totals, result.status))
    if plot is not None:
        result.plot(plot)
