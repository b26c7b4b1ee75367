"""Text that looks the same is the same, whichever keyboard or program wrote it."""

import re
import unicodedata

import polars as pl

_INVISIBLE = re.compile("[\0\u00ad\u200b\u200e\u200f\u2060\ufeff]")
_UNUSUAL_SPACE = re.compile("[\u00a0\u1680\u2000-\u200a\u202f\u205f\u3000]")
_TYPEWRITER = dict.fromkeys("−‐‑‒–—", "-") | dict.fromkeys("‘’′", "'") | dict.fromkeys("“”„″", '"')
_TYPEWRITER |= {chr(code + 0xFEE0): chr(code) for code in range(0x21, 0x7F)}  # the full-width forms of ASCII


def tidy(text: str) -> str:
    """With accents composed, every space an ordinary one, and nothing invisible or around it."""
    return unicodedata.normalize("NFC", _UNUSUAL_SPACE.sub(" ", _INVISIBLE.sub("", text))).strip()


def tidied(cells: pl.Series) -> pl.Series:
    """`tidy` for a column. Only cells that are not plain ASCII need be looked at."""
    cells = cells.str.strip_chars()
    unusual = cells.filter(_is_unusual(cells)).unique().to_list()
    changes = {cell: neat for cell in unusual if (neat := tidy(cell)) != cell}
    return cells.replace(changes) if changes else cells


def typewritten(cells: pl.Series) -> pl.Series:
    """With ASCII for typographic dashes and quotes, and for full-width letters and digits."""
    return cells.str.replace_many(list(_TYPEWRITER), list(_TYPEWRITER.values()))


def spelled_alike(labels: pl.Series) -> pl.Series:
    """Labels that differ only in typography, as O’Neill and O'Neill do, all take the spelling of the first."""
    if not _is_unusual(labels).any():
        return labels
    frame = pl.DataFrame({"label": labels, "key": typewritten(labels)})
    return frame.select(pl.col("label").first().over("key")).to_series()


def near_twins(labels: pl.Series) -> tuple[int, int] | None:
    """Among distinct labels, the positions of two that may be one name typed twice, the earlier first.

    They are words that differ in letter case, spacing or a full stop, or one is the other with `#` before it, as in a
    row that was commented out. Codes such as `Aa` or `xKqP` may well differ by case alone.
    """
    word = r"^(\p{Lu}\p{Ll}{3,}|\p{Ll}{4,}|\p{Lu}{4,})([ .-]|$)"
    if not labels.str.contains(f"^#|{word}").any():
        return None
    bare = labels.str.strip_prefix("#")
    folded = bare.str.to_lowercase().str.strip_chars_end(".").str.replace_all("  +", " ")
    keys = folded.zip_with(bare.str.contains(word), bare)
    if (is_first := keys.is_first_distinct()).all():
        return None
    later = int(is_first.arg_min() or 0)
    return int((keys == keys[later]).arg_max() or 0), later


def _is_unusual(cells: pl.Series) -> pl.Series:
    return cells.str.contains("[^ -~]")
