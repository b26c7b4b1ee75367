"""The format that a file's name asks for."""

import os
from collections.abc import Collection
from pathlib import Path

from derive.errors import InputError

IMAGES = ("png", "svg", "pdf")
_FORMATS = {".txt": "text", ".md": "markdown", ".html": "html", ".htm": "html", ".tex": "latex"}
_FORMATS |= {f".{kind}": kind for kind in ("csv", "json", *IMAGES)}


def format_of(path: str | os.PathLike[str], allowed: Collection[str], default: str | None = None) -> str:
    """Without a `default`, a suffix that names none of the `allowed` formats is an error."""
    suffixes = {suffix: kind for kind in allowed for suffix, named in _FORMATS.items() if named == kind}
    if not (found := suffixes.get(Path(path).suffix.lower(), default)):
        raise InputError(f"the name {Path(path).name!r} must end in {', '.join(suffixes)}")
    return found
