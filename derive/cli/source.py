"""Model text, from a file or from the command line."""

import os
import sys
from pathlib import Path
from typing import Annotated

import typer

from derive import limits
from derive.errors import InputError

ModelFile = Annotated[Path | None, typer.Argument(metavar="FILE", help="A model, or - for standard input.")]
ModelText = Annotated[str | None, typer.Option("-e", "--expression", metavar="TEXT", help="The model itself.")]


def model_text(file: Path | None, text: str | None) -> str:
    if (file is None) == (text is None):
        raise InputError("give a model once: as a FILE, or with -e TEXT")
    if file is None:
        return text or ""
    if "(" in str(file) and not os.path.exists(file):
        raise InputError(f"there is no file {str(file)[:60]!r}", mend="To give the model itself, put -e before it.")
    with sys.stdin.buffer if str(file) == "-" else file.open("rb") as stream:
        data = stream.read(4 * limits.TEXT_LENGTH + 4)
    try:
        return data.decode("utf-8-sig")
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        raise InputError(f"{file}, line {line}: this is not UTF-8 text", mend="Save the file as UTF-8.") from None
