"""`derive report`."""

import os
import sys
from pathlib import Path
from typing import Any

import click
from click import option

from derive.cli import arguments
from derive.cli.source import model_text
from derive.errors import InputError
from derive.tabular.atomic import protect, write_all
from derive.tabular.suffixes import IMAGES, format_of


@click.command()
@arguments.model
@option("--effect", required=True, metavar="X", help="A variable of the model, or an expression in them.")
@option("--benefit", type=click.Choice(["below", "above"]), help="The side of the null that is good. Never guessed.")
@option("--null", metavar="V", help="The value of no effect.")
@option("--threshold", multiple=True, metavar="V", help="The value at which an effect is important. Repeatable.")
@option("--scale", metavar="S", help="difference, ratio or log-ratio, which bring their null; or other words.")
@option("--label", metavar="TEXT", help="The effect's name in the title and on the axis.")
@option("--unit", metavar="TEXT", help="The effect's unit.")
@option("--level", default="0.95", metavar="P", help="Of the interval and the HPD region.")
@option("--joint", metavar="Y", help="A second unknown. The figure then has the two's joint density.")
@option("--show-prior", is_flag=True, help="Draw prior, likelihood and posterior together.")
@option("--prior", multiple=True, metavar="LAW", help="Another prior for the effect, drawn beside its own. Repeatable.")
@arguments.digits(4)
@arguments.seconds
@arguments.format_among(("text", "markdown", "html", "latex", "json"))
@arguments.output
@arguments.plot
def report(
    file: Path | None, text: str | None, format: str | None, output: Path | None, plot: Path | None, **options: Any
) -> None:
    """Describe and plot a posterior.

    \b
    derive report trial.derive --effect p1/p0 --scale ratio --benefit below
    """
    from derive.reports import reporting
    from derive.tabular.progress import Activity

    protect([file, options["data"]], output, plot)
    kind = format or (format_of(output, reporting.FORMATS) if output else "text")
    image = plot and format_of(plot, IMAGES)
    if (options["show_prior"] or options["prior"]) and not plot and kind not in ("html", *IMAGES):
        raise InputError("priors are shown in the figure, and none was asked for", mend="Add --figure FILE.")
    source = model_text(file, text)
    with Activity("describing the posterior"):
        found = reporting.report(source, **options)
        link = Path(os.path.relpath(plot, output.parent if output else None)).as_posix() if plot else None
        contents = found.contents(kind, link)
    written = {output: contents} if output else {}
    write_all(written | ({plot: found.contents(image)} if plot and image else {}))
    if output is None:
        sys.stdout.buffer.write(contents)
