"""`derive report`."""

import os
import sys
from pathlib import Path
from typing import Annotated, Literal

from typer import Option

from derive import limits
from derive.cli.arguments import Digits, Format, Output, Plot, Seconds
from derive.cli.source import DataFile, ModelFile, ModelText, model_text
from derive.errors import InputError
from derive.tabular.atomic import protect, write_all
from derive.tabular.suffixes import IMAGES, format_of


def report(
    effect: Annotated[str, Option(metavar="X", help="A variable of the model, or an expression in them.")],
    file: ModelFile = None,
    text: ModelText = None,
    data: DataFile = None,
    benefit: Annotated[
        Literal["below", "above"] | None, Option(help="The side of the null that is good. Never guessed.")
    ] = None,
    null: Annotated[str | None, Option(metavar="V", help="The value of no effect.")] = None,
    threshold: Annotated[
        list[str] | None, Option(metavar="V", help="The value at which an effect is important. Repeatable.")
    ] = None,
    scale: Annotated[
        str | None, Option(metavar="S", help="difference, ratio or log-ratio, which bring their null; or other words.")
    ] = None,
    label: Annotated[str | None, Option(metavar="TEXT", help="The effect's name in the title and on the axis.")] = None,
    unit: Annotated[str | None, Option(metavar="TEXT", help="The effect's unit.")] = None,
    level: Annotated[str, Option(metavar="P", help="Of the interval and the HPD region.")] = "0.95",
    joint: Annotated[
        str | None, Option(metavar="Y", help="A second unknown. The figure then has the two's joint density.")
    ] = None,
    show_prior: Annotated[bool, Option("--show-prior", help="Draw prior, likelihood and posterior together.")] = False,
    prior: Annotated[
        list[str] | None, Option(metavar="LAW", help="Another prior for the effect, drawn beside its own. Repeatable.")
    ] = None,
    digits: Digits = 4,
    seconds: Seconds = limits.SECONDS,
    format: Annotated[Literal["text", "markdown", "html", "latex", "json"] | None, Format] = None,
    output: Output = None,
    figure: Plot = None,
) -> None:
    """Describe and plot a posterior.

    \b
    derive report trial.derive --effect p1/p0 --scale ratio --benefit below
    """
    from derive.reports import reporting
    from derive.tabular.progress import Activity

    protect([file, data], output, figure)
    kind = format or (format_of(output, reporting.FORMATS) if output else "text")
    image = figure and format_of(figure, IMAGES)
    if (show_prior or prior) and not figure and kind not in ("html", *IMAGES):
        raise InputError("priors are shown in the figure, and none was asked for", mend="Add --figure FILE.")
    source = model_text(file, text)
    with Activity("describing the posterior"):
        found = reporting.report(
            source,
            effect,
            benefit=benefit,
            null=null,
            threshold=threshold,
            level=level,
            scale=scale,
            label=label,
            unit=unit,
            joint=joint,
            show_prior=show_prior,
            prior=prior or (),
            digits=digits,
            data=data,
            seconds=seconds,
        )
        link = Path(os.path.relpath(figure, output.parent if output else None)).as_posix() if figure else None
        contents = found.contents(kind, link)
    written = {output: contents} if output else {}
    write_all(written | ({figure: found.contents(image)} if figure and image else {}))
    if output is None:
        sys.stdout.buffer.write(contents)
