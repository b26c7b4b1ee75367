"""What the comments of a Stan CSV file say about its rows."""

import math
import re

from derive.errors import InputError
from derive.tabular.csv_file import CsvFile

_SETTING = re.compile(r"#\s*(\w+)\s*=\s*(\w+)")


def leading_rows_to_drop(file: CsvFile) -> int:
    """How many rows stand above the draws: saved warm-up, or the mean that variational inference writes first."""
    settings = _settings(file)
    if settings.get("method") == "optimize":
        raise InputError(f"{file.origin} holds the result of Stan's optimizer, not draws")
    if settings.get("method") == "variational":
        return 1
    for rows, comment in file.comments:
        if comment.startswith("# Adaptation terminated"):
            return rows
    if settings.get("save_warmup") not in ("1", "true") or settings.get("algorithm", "").lower() == "fixed_param":
        return 0
    warmup, thin = settings.get("num_warmup", settings.get("warmup", "")), settings.get("thin", "1")
    if not (warmup.isdecimal() and thin.isdecimal() and int(thin)):
        raise InputError(f"{file.origin} has saved warm-up rows, but its comments do not say how many")
    return math.ceil(int(warmup) / int(thin))


def check_ending(file: CsvFile, leading_rows: int) -> list[str]:
    """Refuse a file that was cut off inside a row, and give a note on one that was cut off between rows.

    Stan ends every line, so a last cell without a line end may have lost digits.
    """
    if not file.is_stans:
        return []
    if file.ends_in_a_row or not file.last_row[-1]:
        mend = "If the sampler is still running, wait for it. If it was stopped, delete that line."
        raise InputError(f"{file.place(file.height - 1)}: the file is cut off in this row", mend=mend)
    settings = _settings(file)
    samples, thin = settings.get("num_samples", ""), settings.get("thin", "1")
    if samples.isdecimal() and thin.isdecimal() and int(thin):
        if (found := file.height - leading_rows) < (planned := math.ceil(int(samples) / int(thin))):
            return [f"{file.origin} has only {found:,} of the {planned:,} draws that Stan was asked for."]
    return []


def _settings(file: CsvFile) -> dict[str, str]:
    return {match[1]: match[2] for match in map(_SETTING.match, file.lines_above_header) if match}
