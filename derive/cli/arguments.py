"""The options that several subcommands have, so that each means the same in all of them."""

import json
from pathlib import Path
from typing import Annotated, Any, Literal, get_args

from typer import Option

from derive.tabular.suffixes import IMAGES, format_of

Digits = Annotated[int, Option(metavar="N", help="Significant digits, all of them right.")]
Seconds = Annotated[float, Option(min=0, metavar="S", help="The time allowed for one answer.")]
Jobs = Annotated[int | None, Option(metavar="N", help="Processes for a long run.  [default: all cores]")]
Output = Annotated[Path | None, Option("-o", "--output", metavar="OUT", help="Write here, not to standard output.")]
Plot = Annotated[
    Path | None, Option("--plot", "--figure", metavar="FILE", help="Also save a figure, as .png, .svg or .pdf.")
]
Format = Option("--format", help="By default what OUT's suffix names, or text.")
RowFormats = Literal["text", "csv", "json"]

# A fitted GLMM, and the columns of its data.
Family = Option(metavar="F", help="binomial, poisson, negative-binomial or gaussian.")
Link = Annotated[str | None, Option(metavar="L", help="For binomial: logit (the default), probit or cloglog.")]
Sd = Annotated[str | None, Option(metavar="S", help="The fitted sd of the random intercept.")]
Slope = Annotated[str | None, Option(metavar="COLUMN", help="The covariate of a random slope.")]
Cov = Annotated[str | None, Option(metavar="a,b;b,c", help="The covariance of intercept and slope, in place of --sd.")]
Size = Annotated[str | None, Option(metavar="K", help="For negative-binomial: the variance is mean + mean²/K.")]
ResidualSd = Annotated[str | None, Option(metavar="S", help="For gaussian: the residual sd.")]
Group = Option(metavar="COLUMN", help="The groups' labels.  [default: group]", show_default=False)
Y = Option(metavar="COLUMN", help="The response.  [default: y]", show_default=False)
Eta = Option(metavar="COLUMN", help="The fixed-effect predictor, with any offset.  [default: eta]", show_default=False)
Trials = Annotated[str | None, Option(metavar="COLUMN", help="Binomial trials.  [default: trials, or 1 a row]")]


def chosen_format(given: str | None, output: Path | None, choices: Any) -> str:
    """`choices` is the `Literal` of the command's formats."""
    return given or (format_of(output, get_args(choices), default="text") if output else "text")


def check_plot(plot: Path | None) -> None:
    """Before the work, which may be long."""
    if plot is not None:
        format_of(plot, IMAGES)


def as_json(record: object) -> str:
    return json.dumps(record, indent=2, ensure_ascii=False)
