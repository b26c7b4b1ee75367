"""The files of a report: their formats, their names in LaTeX, and writing several at once."""

import os
from collections.abc import Iterable
from contextlib import ExitStack
from pathlib import Path

from derive.errors import InputError
from derive.tabular.atomic import replacing

IMAGES = ("svg", "png", "pdf")
_FORMATS = {".txt": "text", ".md": "markdown", ".html": "html", ".htm": "html", ".tex": "latex", ".json": "json"}
_FORMATS |= {f".{kind}": kind for kind in IMAGES}


def format_of(path: str | os.PathLike[str], allowed: Iterable[str] = _FORMATS.values()) -> str:
    suffixes = {suffix: kind for suffix, kind in _FORMATS.items() if kind in allowed}
    if (suffix := Path(path).suffix.lower()) not in suffixes:
        raise InputError(f"the name {Path(path).name!r} must end in one of {', '.join(suffixes)}")
    return suffixes[suffix]


def latex_image(path: str) -> str:
    """TeX reads a file's name as code, so only a plain one is let through."""
    if not all(each.isalnum() or each in " ./_-" for each in path):
        raise InputError(f"LaTeX cannot include {path!r}", mend="Use letters, digits, spaces and . / _ - in its name.")
    if path.lower().endswith(".svg"):
        raise InputError("LaTeX cannot include an SVG figure", mend="Name it .pdf or .png.")
    return rf"\noindent\includegraphics[width=\linewidth]{{{path}}}"


def write_all(files: dict[Path, bytes]) -> None:
    """No file is replaced until all have been written."""
    with ExitStack() as stack:
        for path, data in files.items():
            stack.enter_context(replacing(path)).write_bytes(data)
