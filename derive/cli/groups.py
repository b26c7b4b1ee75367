"""`derive groups`: every group's random effect in a fitted GLMM."""

import sys
from itertools import chain
from pathlib import Path
from typing import Any

import click
from click import option

from derive.cli import arguments
from derive.cli.arguments import PATH, ROW_FORMATS, check_plot, chosen_format
from derive.tabular.atomic import protect, text_output


def _print_r_script(context: click.Context, _: click.Parameter, asked: bool) -> None:
    if asked:
        from importlib.resources import files

        print(files("derive.groups").joinpath("export_fit.R").read_text("utf-8"), end="")
        context.exit()


@click.command()
@click.argument(
    "data",
    type=PATH,
    metavar="FIT.json|DATA.csv",
    help="An exported fit, or a row for each observation; - is standard input.",
)
@arguments.fitted_glmm
@option("--digits", type=int, metavar="N", help="Significant digits, all of them right.  [default: 15]")
@option("--fast", is_flag=True, help="Doubles, within 1e-10 × max(1, |x|), without proof.")
@option("--interval", "--level", metavar="P", help="Add equal-tail intervals at P.")
@option("--p-positive", is_flag=True, help="Add P(b > 0).")
@option("--response", is_flag=True, help="Add the response-scale mean and plug-in.")
@option("--response-at", metavar="ETA", help="As --response, at this eta instead of the rows'.")
@option("--marginal-modes", is_flag=True, help="With --slope: add each marginal's mode.")
@option("--nagq", metavar="K,...", help="Nodes of the quadrature in the totals.  [default: 9]")
@option("--fit", is_flag=True, help="Maximise the exact likelihood, and give the groups there.")
@option("--average", is_flag=True, help="As --fit, and average over its uncertainty too.")
@option("--explain", metavar="GROUP", help="Only print this group, as a model for solve or report.")
@option("--seconds", type=float, metavar="S", help="The time allowed for one group, and for --fit.  [default: 600]")
@arguments.plot
@arguments.format_among(ROW_FORMATS)
@arguments.output
@arguments.jobs
@option(
    "--r-script",
    is_flag=True,
    is_eager=True,
    expose_value=False,
    callback=_print_r_script,
    help="Only print the exporter for R.",
)
def groups(
    data: Path,
    digits: int | None,
    fast: bool,
    interval: str | None,
    p_positive: bool,
    response: bool,
    response_at: str | None,
    marginal_modes: bool,
    nagq: str | None,
    fit: bool,
    average: bool,
    explain: str | None,
    seconds: float | None,
    plot: Path | None,
    format: str | None,
    output: Path | None,
    jobs: int | None,
    **glmm: Any,
) -> None:
    """Give each group's random effect in a fitted GLMM.

    That is its mode, mean, sd and evidence, with the fitted parameters held fixed. With CSV, the totals go to stderr.

    \b
    derive groups --r-script > export_fit.R    # then in R: export_fit(fit, "fit.json")
    derive groups fit.json
    derive groups fit.json --fit
    derive groups fit.csv --family binomial --sd 0.642
    """
    from derive.groups.explain import model_text
    from derive.groups.fitted import read_fitted
    from derive.groups.output import NOT_ESTABLISHED, comparison_lines, summary_lines, text_lines
    from derive.groups.predict import check_export, predict
    from derive.groups.request import asking, read_digits
    from derive.tabular.writing import write_csv

    protect([data], output, plot)
    check_plot(plot)
    form = chosen_format(format, output, ROW_FORMATS)
    fitted = read_fitted(data, **glmm)
    lone = not fitted.request.has_slope
    request = asking(
        fitted.request,
        interval="0.95" if interval is None and plot is not None and lone else interval,
        p_positive=p_positive,
        response=response,
        response_at=response_at,
        marginal_modes=marginal_modes,
        nagq=9 if nagq is None and lone else nagq,
        fit=fit,
        average=average,
        seconds=seconds,
    )
    with text_output(output) as stream:
        if explain is not None:
            text = model_text(request, fitted.rows, explain, read_digits(digits, fast))
            check_export(fitted, request.seconds, jobs, progress=True)
            print(text, file=stream)
            return
        result = predict(fitted, request, digits, fast, jobs, progress=True)
        table, totals = result.table, result.log_likelihood
        comparison = comparison_lines(result.comparison)
        if form == "csv":
            write_csv(table.to_dict(), stream)
            print(
                *summary_lines(result.request, len(table), totals, result.status),
                *comparison,
                sep="\n",
                file=sys.stderr,
            )
        elif form == "json":
            result.write_json(stream)
        else:
            stream.writelines(
                line + "\n" for line in chain(text_lines(result.request, table, totals, result.status), comparison)
            )
    if refused := result.refused:
        first = f"group {table['group'][refused[0]]!r} is {table['status'][refused[0]]}"
        print(f"Values are missing in {len(refused):,} of {len(table):,} groups; {first}", file=sys.stderr)
    if plot is not None:
        result.plot(plot)
    sys.exit(3 if result.status == NOT_ESTABLISHED else 0)
