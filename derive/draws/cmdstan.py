"""What the comments of a Stan CSV file say about its rows."""

import math
import re

from derive.errors import InputError
from derive.tabular.csv_file import CsvFile

_SETTING = re.compile(r"#\s*(\w+)\s*=\s*(\w+)")


def leading_rows_to_drop(file: CsvFile) -> int:
    """How many rows stand above the draws: saved warm-up, or the mean that variational inference writes first."""
    settings = {match[1]: match[2] for match in map(_SETTING.match, file.comments_above_header()) if match}
    if settings.get("method") == "optimize":
        raise InputError(f"{file.origin} holds the result of Stan's optimizer, not draws")
    if settings.get("method") == "variational":
        return 1
    if (rows := file.rows_above("Adaptation terminated")) is not None:
        return rows
    if settings.get("save_warmup") not in ("1", "true") or settings.get("algorithm", "").lower() == "fixed_param":
        return 0
    warmup, thin = settings.get("num_warmup", settings.get("warmup", "")), settings.get("thin", "1")
    if not (warmup.isdecimal() and thin.isdecimal() and int(thin)):
        raise InputError(f"{file.origin} has saved warm-up rows, but its comments do not say how many")
    return math.ceil(int(warmup) / int(thin))
