"""The format that a file's name asks for."""

import os
import re
from collections.abc import Collection
from pathlib import Path

from derive.errors import InputError

IMAGES = ("png", "svg", "pdf")
_FORMATS = {".txt": "text", ".md": "markdown", ".html": "html", ".htm": "html", ".tex": "latex"}
_FORMATS |= {".markdown": "markdown", ".latex": "latex"}
_FORMATS |= {f".{kind}": kind for kind in ("csv", "json", *IMAGES)}
# Names that promise a format which no command writes.
_FOREIGN = re.compile(
    r"\.(xls[xmb]?|ods|numbers|tsv|tab|psv|parquet|feather|arrow|rds|rda|rdata|dta|sav|mat|np[yz]|nc|h5|hdf5|pkl|pickle"
    r"|sqlite|db|jsonl|ndjson|xml|ya?ml|toml|docx?|odt|rtf|pptx?|ipynb|rst|jpe?g|gif|tiff?|webp|e?ps|zip|gz|bz2|xz|zst)"
)


def format_of(path: str | os.PathLike[str], allowed: Collection[str], default: str | None = None) -> str:
    """The `default` is for a suffix that names no format, such as `.out`. To name one not `allowed` is an error."""
    suffixes = {suffix: kind for kind in allowed for suffix, named in _FORMATS.items() if named == kind}
    suffix = Path(path).suffix.lower()
    if not (found := suffixes.get(suffix, None if suffix in _FORMATS or _FOREIGN.fullmatch(suffix) else default)):
        raise InputError(f"the name {Path(path).name!r} must end in {', '.join(suffixes)}")
    return found
