"""A number or a formula, written so that it shows rightly where its placeholder stands."""

import re

from derive.documents.placeholder import is_argument
from derive.documents.source import Braces, Setting

_PERCENT = r"\%"
_PUNCTUATION = r"[,.;:)\]]*"


def formula(math: str, setting: Setting) -> str:
    """Mathematics, for a place that may be in text."""
    if setting.mode.in_math:
        return math
    if setting.latex:
        return rf"\ensuremath{{{math}}}"
    if fonts := setting.mode.fonts:  # Markdown cannot nest dollar signs
        return "}" * len(fonts) + math + "".join(fonts)
    return f"${math}$"


def percent_sign(setting: Setting) -> str:
    r"""Outside math mode. Pandoc hands LaTeX's groups on as they are. MathJax would show a backslash in `\text`."""
    if setting.mode.formula and not setting.latex:
        return formula(_PERCENT, setting)
    return _PERCENT if setting.latex or setting.mode.groups else "%"


def fitted(text: str, braces: Braces, document: str, for_github: bool) -> tuple[str, int]:
    r"""What replaces the braces, and where the document goes on.

    Between dollar signs, GitHub makes a comment of `\%`, and pandoc or MathJax refuses each other way to write the
    sign. So it is put outside them or, where it cannot be, spelt out.
    """
    setting, stop = braces.setting, braces.stop
    openers = setting.mode.formula
    if (setting.latex or openers) and is_argument(braces, document):
        text = f"{{{text}}}"  # or TeX would take only the first digit
        openers = [*openers, "{"] if openers else []
    if for_github and not setting.latex and _PERCENT in text:
        if openers == ["$"]:
            text, stop = _percent_outside(text, document, stop)
        elif openers[:1] in (["$"], ["$$"]):
            text = text.replace(_PERCENT, r"\text{ percent}")
        elif not openers and text.startswith("$"):  # a formula of our own
            text = _percent_outside(text, "", 0)[0]
    return text.replace("\\", "\\\\") if setting.quoted else text, stop


def _percent_outside(text: str, document: str, stop: int) -> tuple[str, int]:
    """Inline mathematics is closed before each percent sign, and opened again if any is left."""
    rest = re.compile(rf"{_PUNCTUATION}[ \t]*\$?").match(document, stop)
    if rest and re.search(rf"\\%{_PUNCTUATION}\Z", text):
        text, stop = text + rest[0], rest.end()
    signs = re.compile(rf"\\%({_PUNCTUATION})(?:\\? |\t)*(\$?)")
    return signs.sub(lambda sign: f"$%{sign[1]}" + ("" if sign[2] else " $"), text), stop
