"""What the comments of a Stan CSV file say about its rows."""

import math
import re

from derive.errors import InputError
from derive.tabular.csv_file import CsvFile

_SETTING = re.compile(rb"^#[ \t]*(\w+)[ \t]*=[ \t]*(\S+)", re.MULTILINE)
_HEADER = re.compile(rb"^[^#\n]*lp__.*", re.MULTILINE)
_ROW = re.compile(rb'^[ \t"]*[-+\w]', re.MULTILINE)
_END_OF_WARMUP = re.compile(rb"\n# *Adaptation terminated")


def leading_rows_to_drop(file: CsvFile) -> int:
    """How many rows stand above the draws: saved warm-up, or the mean that variational inference writes first."""
    if "lp__" not in file.header:
        return 0
    header = _HEADER.search(file.content)
    body = header.end() if header else 0
    settings = {key.decode(): value.decode() for key, value in _SETTING.findall(file.content, 0, body)}
    if settings.get("method") == "optimize":
        raise InputError(f"{file.origin} holds the result of Stan's optimizer, not draws")
    if settings.get("method") == "variational":
        return 1
    if end := _END_OF_WARMUP.search(file.content, body):
        return len(_ROW.findall(file.content, body, end.start()))
    if settings.get("save_warmup") not in ("1", "true") or settings.get("algorithm", "").lower() == "fixed_param":
        return 0
    warmup, thin = settings.get("num_warmup", settings.get("warmup", "")), settings.get("thin", "1")
    if not (warmup.isdecimal() and thin.isdecimal() and int(thin)):
        raise InputError(f"{file.origin} has saved warm-up rows, but its comments do not say how many")
    return math.ceil(int(warmup) / int(thin))
