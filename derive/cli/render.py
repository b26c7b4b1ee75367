"""`derive render`."""

import sys
from pathlib import Path

import click

from derive.cli import arguments
from derive.tabular.progress import Activity


@click.command()
@click.argument("source", type=arguments.PATH, help="A Markdown or LaTeX document.")
@arguments.data
@click.option("--check", is_flag=True, help="Write nothing; exit 1 with a diff if OUT is stale.")
@arguments.seconds
@arguments.format_among(("markdown", "pandoc", "latex"), "By default what the suffixes name.")
@arguments.output
def render(
    source: Path, data: Path | None, check: bool, seconds: float, format: str | None, output: Path | None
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
        sys.exit(1)
