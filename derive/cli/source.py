"""Model text, from a file or from the command line."""

import os
from pathlib import Path

from derive import limits
from derive.errors import InputError
from derive.tabular.reading import decoded, origin_of, read_bytes


def model_text(file: Path | None, text: str | None) -> str:
    if (file is None) == (text is None):
        raise InputError("give a model once: as a FILE, or with -e TEXT")
    if file is None:
        # Under an ASCII locale, Python hands over the bytes of θ as stand-ins for what it could not decode.
        return (text or "").encode(errors="surrogateescape").decode(errors="replace")
    if "(" in str(file) and not os.path.exists(file):
        raise InputError(f"there is no file {str(file)[:60]!r}", mend="To give the model itself, put -e before it.")
    return decoded(read_bytes(file, 4 * limits.TEXT_LENGTH + 4), origin_of(file))
