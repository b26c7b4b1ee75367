"""`derive report`."""

import os
import sys
from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from derive import limits
from derive.cli.source import ModelFile, ModelText, model_text
from derive.errors import InputError


class Side(StrEnum):
    below = "below"
    above = "above"


class Style(StrEnum):
    text = "text"
    markdown = "markdown"
    html = "html"
    latex = "latex"
    json = "json"


def report(
    effect: Annotated[str, typer.Option(metavar="X", help="A variable of the model, or an expression in them.")],
    file: ModelFile = None,
    text: ModelText = None,
    benefit: Annotated[Side | None, typer.Option(help="The side of the null that is good. Never guessed.")] = None,
    null: Annotated[str | None, typer.Option(metavar="V", help="The value of no effect.")] = None,
    threshold: Annotated[
        list[str] | None, typer.Option(metavar="V", help="The value at which an effect is important. Repeatable.")
    ] = None,
    scale: Annotated[
        str | None, typer.Option(help="difference, ratio or log-ratio, which bring their null; or your own words.")
    ] = None,
    label: Annotated[str | None, typer.Option(help="The effect's name in the title and on the axis.")] = None,
    unit: Annotated[str | None, typer.Option(help="The effect's unit.")] = None,
    level: Annotated[str, typer.Option(metavar="P", help="Of the interval and the HPD region.")] = "0.95",
    digits: Annotated[int, typer.Option(help="Significant digits.")] = 4,
    output: Annotated[
        Path | None, typer.Option("-o", "--output", metavar="OUT", help="A .txt, .md, .html, .tex or .json file.")
    ] = None,
    figure: Annotated[Path | None, typer.Option(help="Also save the figure, as .svg, .png or .pdf.")] = None,
    style: Annotated[Style | None, typer.Option("--format", help="By default, what OUT's suffix names.")] = None,
    seconds: Annotated[float, typer.Option(min=0, help="The time allowed for one number.")] = limits.SECONDS,
) -> None:
    """Describe and plot a posterior."""
    from derive.reports import files, reporting

    kind = style.value if style else files.format_of(output) if output else "text"
    image = figure and files.format_of(figure, files.IMAGES)
    paths = [path.resolve() for path in (file, output, figure) if path]
    if len(set(paths)) < len(paths):
        raise InputError("the model, the report and the figure must be different files")
    found = reporting.report(
        model_text(file, text),
        effect,
        benefit=benefit and benefit.value,
        null=null,
        threshold=threshold,
        level=level,
        scale=scale,
        label=label,
        unit=unit,
        digits=digits,
        seconds=seconds,
    )
    link = Path(os.path.relpath(figure, output.parent if output else None)).as_posix() if figure else None
    contents = found.contents(kind, link)
    written = {output: contents} if output else {}
    files.write_all(written | ({figure: found.contents(image)} if figure and image else {}))
    if output is None:
        sys.stdout.buffer.write(contents)
