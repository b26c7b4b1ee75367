"""`derive grade`: score another implementation's column against verified values."""

import json
import sys
from pathlib import Path
from typing import Annotated, Any, Literal

from typer import Exit, Option

from derive.cli.arguments import Jobs, Output, format_of, protect
from derive.cli.source import ModelFile, ModelText, model_text
from derive.errors import InputError


def _of_fit(metavar: str) -> Any:
    return Option(metavar=metavar, help="With --groups: as in `derive groups`.")


def grade(
    inputs: Annotated[Path, Option(metavar="ROWS.csv", help="The model's free names, and the column to score.")],
    column: Annotated[str, Option(metavar="NAME", help="The other implementation's values.")],
    file: ModelFile = None,
    text: ModelText = None,
    question: Annotated[str | None, Option(metavar="Q", help="What the column claims to be, if in doubt.")] = None,
    rtol: Annotated[float, Option(metavar="R", help="The relative tolerance.")] = 1e-12,
    atol: Annotated[float, Option(metavar="A", help="An absolute tolerance, which is added to it.")] = 0.0,
    decimals: Annotated[bool, Option("--decimals", help="The inputs were exact decimals, not doubles.")] = False,
    plot: Annotated[Path | None, Option(metavar="FILE", help="Draw the correct digits: .png, .svg or .pdf.")] = None,
    format: Annotated[Literal["text", "csv", "json"] | None, Option(help="csv and json give every row.")] = None,
    output: Output = None,
    jobs: Jobs = None,
    groups: Annotated[Path | None, Option(metavar="DATA.csv", help="In place of a model: a GLMM's data.")] = None,
    family: Annotated[str | None, _of_fit("F")] = None,
    link: Annotated[str | None, _of_fit("L")] = None,
    sd: Annotated[str | None, _of_fit("S")] = None,
    slope: Annotated[str | None, _of_fit("COLUMN")] = None,
    cov: Annotated[str | None, _of_fit("a,b;b,c")] = None,
    size: Annotated[str | None, _of_fit("K")] = None,
    residual_sd: Annotated[str | None, _of_fit("S")] = None,
    group: Annotated[str | None, _of_fit("COLUMN")] = None,
    y: Annotated[str | None, _of_fit("COLUMN")] = None,
    eta: Annotated[str | None, _of_fit("COLUMN")] = None,
    trials: Annotated[str | None, _of_fit("COLUMN")] = None,
) -> None:
    """Score another implementation's column, and say what is wrong with it."""
    from derive.grading.groups import grade_groups
    from derive.grading.models import grade as grade_model
    from derive.grading.text import as_text, findings
    from derive.groups.plot import require_plot_format
    from derive.tabular.atomic import text_output
    from derive.tabular.writing import write_csv

    protect(output, file, inputs, groups)
    if plot is not None:
        require_plot_format(plot)
    fit: dict[str, Any] = {"family": family, "link": link, "sd": sd, "slope": slope, "cov": cov, "size": size}
    fit |= {"residual_sd": residual_sd, "group": group, "y": y, "eta": eta, "trials": trials}
    fit = {name: value for name, value in fit.items() if value is not None}
    options: dict[str, Any] = {"question": question, "rtol": rtol, "atol": atol, "jobs": jobs}
    if groups is None and fit:
        raise InputError(f"--{next(iter(fit)).replace('_', '-')} describes a GLMM, and so needs --groups DATA.csv")
    if groups is not None and (file or text or decimals or family is None):
        raise InputError("--groups needs --family, and goes with neither a model nor --decimals")
    with text_output(output) as stream:
        if groups is None:
            result = grade_model(model_text(file, text), column, inputs, doubles=not decimals, **options)
        else:
            result = grade_groups(groups, inputs, column, **options | fit)
        if (form := format_of(format, output)) == "csv":
            write_csv(result.columns(), stream)
            print(*findings(result), sep="\n", file=sys.stderr)
        else:
            record = json.dumps(result.to_dict(), indent=2, ensure_ascii=False) if form == "json" else as_text(result)
            print(record, file=stream)
    if plot is not None:
        result.plot(plot)
    raise Exit(1 if result.failures else 0 if result.passed else 3)
