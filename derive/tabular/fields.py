"""One record of delimited text, cut into its fields. Quotes are read as programs write them and as people type them."""

import re
from functools import cache

SPACES = " "  # as a separator, any run of spaces and tabs
GAPS = "  "  # a tab or two spaces, between aligned columns whose cells may hold single spaces
OPENING_QUOTES = '"“„'


class Quoted(str):
    """A field that stood in quotes, and so is text even if it reads NA or starts with `#`."""

    __slots__ = ()


class UnclosedQuote(Exception):
    pass


def split_record(text: str, start: int, separator: str) -> tuple[list[str], int]:
    """The fields of the record at `start`, less the spaces around them, and where the next record starts.

    The text ends with a line break. A record is one line, unless a field in quotes holds a line break.
    """
    end = text.index("\n", start)
    line = text[start:end]
    if separator != GAPS and '"' not in line and "“" not in line and "„" not in line:
        cells = line.split() if separator == SPACES else [cell.strip() for cell in line.split(separator)]
        return cells or [""], end + 1
    fields: list[str] = []
    pattern = _field(separator)
    while match := pattern.match(text, start):
        escaped, doubled, loose, bare, ending = match.groups()
        if bare is not None:
            fields.append(bare.strip())
        elif doubled is not None:
            fields.append(Quoted(doubled.replace('""', '"')))
        else:
            fields.append(Quoted(loose if escaped is None else escaped.replace('\\"', '"')))
        start = match.end()
        if ending.endswith("\n"):
            return fields, start
    raise UnclosedQuote


def joined(fields: list[str], separator: str) -> str:
    """The record as strict CSV."""
    line = separator.join(fields)
    if '"' in line or line.count(separator) >= len(fields) or Quoted in map(type, fields):
        quoted = (isinstance(field, Quoted) or '"' in field or separator in field for field in fields)
        return separator.join(
            '"' + field.replace('"', '""') + '"' if quote else field
            for field, quote in zip(fields, quoted, strict=True)
        )
    return line


@cache
def _field(separator: str) -> re.Pattern[str]:
    if separator in (SPACES, GAPS):
        space = r"[^\S\n]"
        between = rf"{space}++" if separator == SPACES else rf"(?:{space}{{2}}|\t){space}*+"
    else:
        space = rf"[^\S\n{separator}]"
        between = rf"{space}*+{re.escape(separator)}"
    inside = rf"(?:(?!{between})[^\n])"
    return re.compile(
        rf"""{space}*+(?:
            "((?:[^"\n]*?\\")++[^"\n]*+)"           # R's write.table puts a backslash before a quote
          | "((?:[^"]++|"")*+)"                     # CSV doubles it
          | [{OPENING_QUOTES}]([^"“”„\n]*+|{inside}*?)["”“]  # curly quotes, or an inch mark that was not doubled
          | ((?!"){inside}*+|"{inside}*?"{inside}*+)  # no quotes, or quotes around only a part
        )({space}*+\n|{between})""".replace("\t", r"\t"),
        re.VERBOSE,
    )
