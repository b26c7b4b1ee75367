"""`derive solve`."""

import sys
from pathlib import Path

import click

from derive import limits
from derive.cli import arguments
from derive.cli.arguments import as_json, chosen_format
from derive.cli.process import partial_output
from derive.cli.source import model_text
from derive.errors import InputError, NotEstablished
from derive.tabular.atomic import protect
from derive.tabular.progress import Activity

_FORMATS = "text", "json", "markdown", "latex"


@click.command()
@arguments.model
@arguments.digits()
@click.option("--steps", is_flag=True, help="Show the derivation.")
@arguments.seconds
@arguments.format_among(_FORMATS)
@arguments.output
def solve(
    file: Path | None,
    text: str | None,
    data: Path | None,
    digits: int,
    steps: bool,
    seconds: float,
    format: str | None,
    output: Path | None,
) -> None:
    """Answer a model's questions.

    \b
    derive solve -e "p ~ Beta(1, 1); y ~ Binomial(20, p); observe y = 7; mean(p)"

    The questions are mean, var, sd, skewness, P, pdf, quantile, median, medians, interval, hpd, mode, modes,
    evidence, distribution, cov and bayes_factor. Each may be conditional, as in P(x > 2 | x > 1).
    """
    from derive.engine.session import reporting
    from derive.language.parser import parse

    limits.check_digits(digits)
    protect([file, data], output)
    source = model_text(file, text)
    with Activity("reading the model"), reporting(None, seconds):
        model = parse(source, data=data)
    if not model.asks:
        raise InputError("the model asks no question", mend="Add a line such as mean(x).")

    from derive.engine import formats
    from derive.engine.solver import Solver

    writers = {"text": formats.as_text, "markdown": formats.as_markdown, "latex": formats.as_latex}
    write = writers.get(chosen_format(format, output, _FORMATS))
    earlier: set[str] = set()
    solver, results, status = Solver(model, seconds=seconds), [], 0
    with partial_output(output, finished=lambda: not status) as stream, Activity() as activity:
        for done, ask in enumerate(model.asks):
            activity.now(ask.text, done, len(model.asks))
            try:
                result = solver.solve(ask, digits)
                if steps:
                    result.check_steps()
                results.append(result)
            except NotEstablished as error:  # the other questions may still have answers
                activity.print(f"error: {error}", sys.stderr)
                status = error.exit_status
                continue
            if write:
                activity.print(write(result, steps, earlier), stream)
        if not write and (results or output is None):
            activity.print(as_json([result.to_dict() for result in results]), stream)
    sys.exit(status or int(any(result.claim and not result.claim.holds for result in results)))
