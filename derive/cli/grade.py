"""`derive grade`: score another implementation's column against verified values."""

import sys
from pathlib import Path
from typing import Annotated, Any

from typer import Exit, Option

from derive.cli import arguments
from derive.cli.arguments import Format, Jobs, Output, Plot, RowFormats, as_json, check_plot, chosen_format
from derive.cli.distributions import grade_scipy
from derive.cli.process import INTERRUPTED, partial_output
from derive.cli.source import DataFile, ModelFile, ModelText, model_text
from derive.errors import InputError
from derive.tabular.atomic import protect


def grade(
    file: ModelFile = None,
    text: ModelText = None,
    data: DataFile = None,
    inputs: Annotated[
        Path | None, Option(metavar="ROWS.csv", help="The model's free names, and the column to score.")
    ] = None,
    column: Annotated[str | None, Option(metavar="NAME", help="The other implementation's values.")] = None,
    question: Annotated[str | None, Option(metavar="Q", help="What the column claims to be, if in doubt.")] = None,
    rtol: Annotated[float, Option(metavar="R", help="The relative tolerance.")] = 1e-12,
    atol: Annotated[float, Option(metavar="A", help="An absolute tolerance, which is added to it.")] = 0.0,
    decimals: Annotated[bool, Option("--decimals", help="The inputs were exact decimals, not doubles.")] = False,
    seconds: Annotated[float | None, Option(metavar="S", help="The time allowed for one reference.")] = None,
    plot: Plot = None,
    format: Annotated[RowFormats | None, Format] = None,
    output: Output = None,
    jobs: Jobs = None,
    scipy: Annotated[
        list[str] | None,
        Option(metavar="NAME", help="In place of a model: search a distribution of SciPy's; repeatable, or all."),
    ] = None,
    budget: Annotated[float | None, Option(metavar="S", help="Seconds for each of those.  [default: 60]")] = None,
    seed: Annotated[int | None, Option(metavar="N", help="Another seed searches other points.")] = None,
    groups: Annotated[
        Path | None, Option(metavar="FIT.json|DATA.csv", help="In place of a model: a fitted GLMM.")
    ] = None,
    family: Annotated[str | None, arguments.Family] = None,
    link: arguments.Link = None,
    sd: arguments.Sd = None,
    slope: arguments.Slope = None,
    cov: arguments.Cov = None,
    size: arguments.Size = None,
    residual_sd: arguments.ResidualSd = None,
    group: Annotated[str | None, arguments.Group] = None,
    y: Annotated[str | None, arguments.Y] = None,
    eta: Annotated[str | None, arguments.Eta] = None,
    trials: arguments.Trials = None,
) -> None:
    """Score another implementation's values, and name its slip.

    Text gives the worst rows; CSV and JSON give every row. The options after --groups go with it, and are those of
    `derive groups`. Without --inputs, an exported fit's own modes are scored.

    \b
    derive grade --scipy nct --budget 30
    """
    from derive.grading.groups import grade_groups
    from derive.grading.models import grade as grade_model
    from derive.grading.result import Interrupted
    from derive.grading.text import as_text, findings
    from derive.tabular.writing import write_csv

    protect([file, data, inputs, groups], output, plot)
    check_plot(plot)
    fit: dict[str, Any] = {"family": family, "link": link, "sd": sd, "slope": slope, "cov": cov, "size": size}
    fit |= {"residual_sd": residual_sd, "group": group, "y": y, "eta": eta, "trials": trials}
    fit = {name: value for name, value in fit.items() if value is not None}
    options: dict[str, Any] = {"question": question, "rtol": rtol, "atol": atol, "jobs": jobs}
    options |= {} if seconds is None else {"seconds": seconds}
    if scipy:
        if fit or decimals or any((file, text, data, inputs, column, question, groups, plot)):
            raise InputError("--scipy has its own models and inputs, and draws no plot")
        del options["question"]
        raise Exit(
            grade_scipy(
                scipy, chosen_format(format, output, RowFormats), output, budget=budget, seed=seed or 0, **options
            )
        )
    if budget is not None or seed is not None:
        raise InputError("--budget and --seed are for a search, and so need --scipy NAME")
    if groups is None and fit:
        raise InputError(f"--{next(iter(fit)).replace('_', '-')} describes a GLMM, and so needs --groups DATA.csv")
    if groups is not None and (file or text or data or decimals):
        raise InputError("--groups goes with no model, --data or --decimals")
    form = chosen_format(format, output, RowFormats)
    with partial_output(output, finished=lambda: result.finished) as stream:
        try:
            if groups is not None:
                result = grade_groups(groups, inputs, column, **options | fit)
            elif inputs is None or column is None:
                raise InputError("--inputs ROWS.csv and --column NAME must say which values to score")
            else:
                result = grade_model(model_text(file, text), column, inputs, data=data, doubles=not decimals, **options)
        except Interrupted as stop:
            result = stop.grade
        if form == "csv":
            write_csv(result.columns(), stream)
            print(*findings(result), sep="\n", file=sys.stderr)
        else:
            print(as_json(result.to_dict()) if form == "json" else as_text(result), file=stream)
    if not result.finished:
        raise Exit(INTERRUPTED)
    if plot is not None:
        result.plot(plot)
    raise Exit(1 if result.failures else 0 if result.passed else 3)
