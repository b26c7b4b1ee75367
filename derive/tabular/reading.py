"""A file's text, however it was saved: compressed or not, in UTF-8, UTF-16 or Windows-1252."""

import importlib
import io
import re
import sys
from pathlib import Path

from derive.errors import InputError

_COMPRESSED = {rb"\x1f\x8b": "gzip", rb"BZh[1-9]1AY&SY": "bz2", rb"\xfd7zXZ\0": "lzma"}
_NOT_TEXT = {
    rb"PK\x03\x04": "a zip archive, such as a workbook or a Word document",
    rb"\xd0\xcf\x11\xe0": "an older Excel or Word file",
    rb"\{\\rtf": "a rich-text (RTF) document",
    rb"%PDF-": "a PDF document",
    rb"PAR1\x15": "a Parquet file",
    rb"ARROW1\0": "an Arrow (Feather) file",
    rb"\x89HDF|CDF[\x01\x02\x05]": "an HDF5 or NetCDF file",
    rb"\x93NUMPY": "a NumPy array",
    rb"RDX[23]\n|X\n\0\0": "a file of R objects",
    rb"\x28\xb5\x2f\xfd": "compressed by Zstandard",
}
_HEAD = 200  # characters of the first line, in which a binary file gives itself away


def origin_of(path: str | Path) -> str:
    """What messages call a file. The path `-` is standard input."""
    return "standard input" if str(path) == "-" else str(path)


def read_bytes(path: str | Path, most: int = -1) -> bytes:
    """The first `most` bytes, or all of them, after decompression."""
    if str(path) == "-":
        data = sys.stdin.buffer.read(most)
    else:
        with open(path, "rb") as stream:
            data = stream.read(most)
    for signature, module in _COMPRESSED.items():
        if re.match(signature, data):
            try:
                return bytes(importlib.import_module(module).open(io.BytesIO(data)).read(most))
            except Exception as error:  # each decompressor has errors of its own
                raise InputError(f"{origin_of(path)} is compressed, but damaged or cut off ({error})") from None
    return data


def decoded(data: bytes, origin: str) -> str:
    from charset_normalizer import from_bytes

    for signature, kind in _NOT_TEXT.items():
        if re.match(signature, data):
            raise InputError(f"{origin} is {kind}, not text", mend="Save it as plain text: a table as CSV.")
    # With no sample to score (chunk_size=0), the first encoding that fits every byte is taken. Scores are made for
    # prose, and take mathematics and rows of short labels for noise.
    encodings = ["utf_8", "utf_16", "cp1252"]
    match = from_bytes(data, steps=1, chunk_size=0, cp_isolation=encodings, preemptive_behaviour=False).best()
    if match is None or "\0" in str(match)[:_HEAD].partition("\n")[0]:
        cause = f"{origin} is not text in UTF-8, Windows-1252, or UTF-16 with a byte-order mark"
        raise InputError(cause, mend="Save it as UTF-8.")
    return str(match)
