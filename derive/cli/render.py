"""`derive render`."""

import sys
from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from derive import limits


class Markup(StrEnum):
    markdown = "markdown"
    latex = "latex"


def render(
    source: Annotated[Path, typer.Argument(metavar="SOURCE", help="A Markdown or LaTeX document.")],
    output: Annotated[
        Path | None, typer.Option("-o", "--output", metavar="OUT", help="By default, standard output.")
    ] = None,
    check: Annotated[bool, typer.Option("--check", help="Write nothing; exit 1 with a diff if OUT is stale.")] = False,
    markup: Annotated[Markup | None, typer.Option("--format", help="By default, what the suffix names.")] = None,
    seconds: Annotated[float, typer.Option(min=0, help="The time allowed for one number.")] = limits.SECONDS,
) -> None:
    """Put derived numbers into a Markdown or LaTeX document."""
    from derive.documents import rendering

    rendered = rendering.render(source, output, check=check, format=markup and markup.value, seconds=seconds)
    for note in rendered.notes:
        print(f"note: {source}, {note}", file=sys.stderr)
    if output is None:
        rendered.write(None)
        sys.stdout.buffer.write(rendered.data)
    elif rendered.stale:
        print(rendered.stale, end="", flush=True)
        print(f"{output} is stale. Run the same command without --check.", file=sys.stderr)
        raise typer.Exit(1)
