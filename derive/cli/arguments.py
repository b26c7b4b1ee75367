"""What the subcommands that work through rows share: where their output goes, and how many processes they use."""

from pathlib import Path
from typing import Annotated

from typer import Option

from derive.errors import InputError

Output = Annotated[Path | None, Option("--output", "-o", metavar="OUT", help="Write to this file.")]
Jobs = Annotated[int | None, Option(metavar="N", help="Processes for a long run.  [default: all cores]")]


def protect(output: Path | None, *inputs: Path | None) -> None:
    for source in inputs:
        if output and source and output.exists() and source.exists() and output.samefile(source):
            raise InputError(f"the output would replace {source}, which is an input")


def format_of(chosen: str | None, output: Path | None) -> str:
    """Without `--format`, the output's suffix decides."""
    return chosen or {".csv": "csv", ".json": "json"}.get(output.suffix.lower() if output else "", "text")
