"""The options that several subcommands have, so that each means the same in all of them."""

import json
from collections.abc import Callable
from functools import reduce
from pathlib import Path
from typing import TypeAlias

import click
from click import option

from derive import limits
from derive.tabular.suffixes import IMAGES, format_of

Decorator: TypeAlias = Callable[[Callable[..., None]], Callable[..., None]]

PATH = click.Path(readable=False, path_type=Path)  # a command says what is wrong with a file when it opens it
ROW_FORMATS = "text", "csv", "json"


def together(*options: Decorator) -> Decorator:
    return lambda command: reduce(lambda so_far, each: each(so_far), reversed(options), command)


def digits(default: int = 15) -> Decorator:
    return option("--digits", default=default, metavar="N", help="Significant digits, all of them right.")


def format_among(choices: tuple[str, ...], meaning: str = "By default what OUT's suffix names, or text.") -> Decorator:
    return option("--format", type=click.Choice(choices), help=meaning)


def _not_negative(context: click.Context, parameter: click.Parameter, value: float) -> float:
    if not value >= 0:
        raise click.BadParameter(f"{value:g} is not a length of time")
    return value


seconds = option(
    "--seconds",
    default=float(limits.SECONDS),
    callback=_not_negative,
    metavar="S",
    help="The time allowed for one answer.",
)
jobs = option("--jobs", type=int, metavar="N", help="Processes for a long run.  [default: all cores]")
output = option("-o", "--output", type=PATH, metavar="OUT", help="Write here, not to standard output.")
plot = option("--plot", "--figure", type=PATH, metavar="FILE", help="Also save a figure, as .png, .svg or .pdf.")
data = option("--data", type=PATH, metavar="FILE", help="The model's data: Stan's JSON, or CSV.")
model = together(
    click.argument("file", type=PATH, required=False, help="A model, or - for standard input."),
    option("-e", "--expression", "text", metavar="TEXT", help="The model itself."),
    data,
)
fitted_glmm = together(
    option("--family", metavar="F", help="binomial, poisson, negative-binomial or gaussian."),
    option("--link", metavar="L", help="For binomial: logit (the default), probit or cloglog."),
    option("--sd", metavar="S", help="The fitted sd of the random intercept."),
    option("--slope", metavar="COLUMN", help="The covariate of a random slope."),
    option("--cov", metavar="a,b;b,c", help="The covariance of intercept and slope, in place of --sd."),
    option("--size", metavar="K", help="For negative-binomial: the variance is mean + mean²/K."),
    option("--residual-sd", metavar="S", help="For gaussian: the residual sd."),
    option("--group", metavar="COLUMN", help="The groups' labels.  [default: group]"),
    option("--y", metavar="COLUMN", help="The response.  [default: y]"),
    option("--eta", metavar="COLUMN", help="The fixed-effect predictor, with any offset.  [default: eta]"),
    option("--trials", metavar="COLUMN", help="Binomial trials.  [default: trials, or 1 a row]"),
)


def chosen_format(given: str | None, output: Path | None, choices: tuple[str, ...]) -> str:
    return given or (format_of(output, choices, default="text") if output else "text")


def check_plot(plot: Path | None) -> None:
    """Before the work, which may be long."""
    if plot is not None:
        format_of(plot, IMAGES)


def as_json(record: object) -> str:
    return json.dumps(record, indent=2, ensure_ascii=False)
