"""`derive groups`: every group's random effect in a fitted GLMM."""

import sys
from itertools import chain
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Exit, Option

from derive.cli import arguments
from derive.cli.arguments import Format, Jobs, Output, Plot, RowFormats, check_plot, chosen_format
from derive.tabular.atomic import protect, text_output


def _option(metavar: str, meaning: str, *names: str) -> Any:
    return Option(*names, metavar=metavar, help=meaning)


def _print_r_script(asked: bool) -> None:
    if asked:
        from importlib.resources import files

        print(files("derive.groups").joinpath("export_fit.R").read_text("utf-8"), end="")
        raise Exit


def groups(
    data: Annotated[
        Path,
        Argument(
            metavar="FIT.json|DATA.csv", help="An exported fit, or a row for each observation; - is standard input."
        ),
    ],
    family: Annotated[str | None, arguments.Family] = None,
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
    fit: Annotated[bool, Option("--fit", help="Maximise the exact likelihood, and give the groups there.")] = False,
    average: Annotated[bool, Option("--average", help="As --fit, and average over its uncertainty too.")] = False,
    explain: Annotated[str | None, _option("GROUP", "Only print this group, as a model for solve or report.")] = None,
    group: Annotated[str | None, arguments.Group] = None,
    y: Annotated[str | None, arguments.Y] = None,
    eta: Annotated[str | None, arguments.Eta] = None,
    trials: arguments.Trials = None,
    seconds: Annotated[
        float | None, _option("S", "The time allowed for one group, and for --fit.  [default: 600]")
    ] = None,
    plot: Plot = None,
    format: Annotated[RowFormats | None, Format] = None,
    output: Output = None,
    jobs: Jobs = None,
    r_script: Annotated[
        bool, Option("--r-script", is_eager=True, callback=_print_r_script, help="Only print the exporter for R.")
    ] = False,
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
    form = chosen_format(format, output, RowFormats)
    model: dict[str, Any] = {"family": family, "link": link, "sd": sd, "slope": slope, "cov": cov, "size": size}
    fitted = read_fitted(data, **model, residual_sd=residual_sd, group=group, y=y, eta=eta, trials=trials)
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
    raise Exit(3 if result.status == NOT_ESTABLISHED else 0)
