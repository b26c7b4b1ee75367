"""`derive grade`: score another implementation's column against verified values."""

import sys
from pathlib import Path
from typing import Any

import click
from click import option

from derive.cli import arguments
from derive.cli.arguments import PATH, ROW_FORMATS, as_json, check_plot, chosen_format
from derive.cli.distributions import grade_scipy
from derive.cli.process import INTERRUPTED, partial_output
from derive.cli.source import model_text
from derive.errors import InputError
from derive.tabular.atomic import protect


@click.command()
@arguments.model
@option("--inputs", type=PATH, metavar="ROWS.csv", help="The model's free names, and the column to score.")
@option("--column", metavar="NAME", help="The other implementation's values.")
@option("--question", metavar="Q", help="What the column claims to be, if in doubt.")
@option("--rtol", default=1e-12, metavar="R", help="The relative tolerance.")
@option("--atol", default=0.0, metavar="A", help="An absolute tolerance, which is added to it.")
@option("--decimals", is_flag=True, help="The inputs were exact decimals, not doubles.")
@option("--seconds", type=float, metavar="S", help="The time allowed for one reference.")
@arguments.plot
@arguments.format_among(ROW_FORMATS)
@arguments.output
@arguments.jobs
@option(
    "--scipy",
    multiple=True,
    metavar="NAME",
    help="In place of a model: search a distribution of SciPy's; repeatable, or all.",
)
@option("--budget", type=float, metavar="S", help="Seconds for each of those.  [default: 60]")
@option("--seed", type=int, metavar="N", help="Another seed searches other points.")
@option("--groups", type=PATH, metavar="FIT.json|DATA.csv", help="In place of a model: a fitted GLMM.")
@arguments.fitted_glmm
def grade(
    file: Path | None,
    text: str | None,
    data: Path | None,
    inputs: Path | None,
    column: str | None,
    question: str | None,
    rtol: float,
    atol: float,
    decimals: bool,
    seconds: float | None,
    plot: Path | None,
    format: str | None,
    output: Path | None,
    jobs: int | None,
    scipy: tuple[str, ...],
    budget: float | None,
    seed: int | None,
    groups: Path | None,
    **glmm: Any,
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
    form = chosen_format(format, output, ROW_FORMATS)
    fit = {name: value for name, value in glmm.items() if value is not None}
    options: dict[str, Any] = {"question": question, "rtol": rtol, "atol": atol, "jobs": jobs}
    options |= {} if seconds is None else {"seconds": seconds}
    if scipy:
        if fit or decimals or any((file, text, data, inputs, column, question, groups, plot)):
            raise InputError("--scipy has its own models and inputs, and draws no plot")
        del options["question"]
        sys.exit(grade_scipy(list(scipy), form, output, budget=budget, seed=seed or 0, **options))
    if budget is not None or seed is not None:
        raise InputError("--budget and --seed are for a search, and so need --scipy NAME")
    if groups is None and fit:
        raise InputError(f"--{next(iter(fit)).replace('_', '-')} describes a GLMM, and so needs --groups DATA.csv")
    if groups is not None and (file or text or data or decimals):
        raise InputError("--groups goes with no model, --data or --decimals")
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
        sys.exit(INTERRUPTED)
    if plot is not None:
        result.plot(plot)
    sys.exit(1 if result.failures else 0 if result.passed else 3)
