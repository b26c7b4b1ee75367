"""`derive groups`: every group's random effect in a fitted GLMM."""

import sys
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Exit, Option

from derive.cli import arguments
from derive.cli.arguments import Format, Jobs, Output, Plot, RowFormats, check_plot, chosen_format
from derive.tabular.atomic import protect, text_output


def _option(metavar: str, meaning: str, *names: str) -> Any:
    return Option(*names, metavar=metavar, help=meaning)


def groups(
    data: Annotated[Path, Argument(metavar="DATA.csv", help="One row for each observation; - is standard input.")],
    family: Annotated[str, arguments.Family],
    link: arguments.Link = None,
    sd: arguments.Sd = None,
    slope: arguments.Slope = None,
    cov: arguments.Cov = None,
    size: arguments.Size = None,
    residual_sd: arguments.ResidualSd = None,
    digits: Annotated[int | None, _option("N", "Significant digits, all of them right.  [default: 15]")] = None,
    fast: Annotated[bool, Option("--fast", help="Doubles, within 1e-10 × max(1, |x|), without proof.")] = False,
    interval: Annotated[str | None, _option("P", "Add equal-tail intervals at P.", "--interval", "--level")] = None,
    p_positive: Annotated[bool, Option("--p-positive", help="Add P(b > 0).")] = False,
    response: Annotated[bool, Option("--response", help="Add the response-scale mean and plug-in.")] = False,
    response_at: Annotated[str | None, _option("ETA", "As --response, at this eta instead of the rows'.")] = None,
    marginal_modes: Annotated[bool, Option("--marginal-modes", help="With --slope: add each marginal's mode.")] = False,
    nagq: Annotated[str | None, _option("K,...", "Nodes of the quadrature in the totals.  [default: 9]")] = None,
    explain: Annotated[str | None, _option("GROUP", "Only print this group, as a model for solve or report.")] = None,
    group: Annotated[str, arguments.Group] = "group",
    y: Annotated[str, arguments.Y] = "y",
    eta: Annotated[str, arguments.Eta] = "eta",
    trials: arguments.Trials = None,
    seconds: Annotated[float, _option("S", "The time allowed for one group.")] = 600.0,
    plot: Plot = None,
    format: Annotated[RowFormats | None, Format] = None,
    output: Output = None,
    jobs: Jobs = None,
) -> None:
    """Give each group's random effect in a fitted GLMM.

    That is its mode, mean, sd and evidence, with the fitted parameters held fixed. With CSV, the totals go to stderr.

    \b
    derive groups fit.csv --family binomial --sd 0.642
    """
    from derive.groups.data import ColumnNames, GroupedData
    from derive.groups.explain import model_text
    from derive.groups.output import NOT_ESTABLISHED, summary_lines, text_lines
    from derive.groups.predict import predict_groups
    from derive.groups.request import read_request
    from derive.tabular.writing import write_csv

    protect([data], output, plot)
    check_plot(plot)
    form = chosen_format(format, output, RowFormats)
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
            data,
            digits=digits,
            fast=fast,
            group=group,
            y=y,
            eta=eta,
            trials=trials,
            seconds=seconds,
            jobs=jobs,
            **asked,
        )
        request, table, totals = result.request, result.table, result.log_likelihood
        if form == "csv":
            write_csv(table.to_dict(), stream)
            print(*summary_lines(request, len(table), totals, result.status), sep="\n", file=sys.stderr)
        elif form == "json":
            result.write_json(stream)
        else:
            stream.writelines(line + "\n" for line in text_lines(request, table, totals, result.status))
    if refused := result.refused:
        first = f"group {table['group'][refused[0]]!r} is {table['status'][refused[0]]}"
        print(f"Values are missing in {len(refused):,} of {len(table):,} groups; {first}", file=sys.stderr)
    if plot is not None:
        result.plot(plot)
    raise Exit(3 if result.status == NOT_ESTABLISHED else 0)
