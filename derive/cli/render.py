"""`derive render`."""

import sys
from pathlib import Path
from typing import Annotated, Literal

from typer import Argument, Exit, Option

from derive import limits
from derive.cli.arguments import Output, Seconds
from derive.cli.source import DataFile
from derive.tabular.progress import Activity

Formats = Literal["markdown", "pandoc", "latex"]


def render(
    source: Annotated[Path, Argument(metavar="SOURCE", help="A Markdown or LaTeX document.")],
    data: DataFile = None,
    check: Annotated[bool, Option("--check", help="Write nothing; exit 1 with a diff if OUT is stale.")] = False,
    seconds: Seconds = limits.SECONDS,
    format: Annotated[Formats | None, Option(help="By default what the suffixes name.")] = None,
    output: Output = None,
) -> None:
    """Put derived numbers into a Markdown or LaTeX document.

    The model stands in a ```derive block, and a number is asked for as in {{ mean(p) | .2f }}.
    """
    from derive.documents import document

    with Activity(f"rendering {source}"):
        rendered = document.render(source, output, check=check, format=format, data=data, seconds=seconds)
    for note in rendered.notes:
        print(f"note: {source}, {note}", file=sys.stderr)
    if output is None:
        rendered.write(None)
        sys.stdout.buffer.write(rendered.data)
    elif rendered.stale:
        print(rendered.stale, end="", flush=True)
        print(f"{output} is stale. Run the same command without --check.", file=sys.stderr)
        raise Exit(1)
