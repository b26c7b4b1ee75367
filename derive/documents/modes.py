"""Whether TeX is in mathematics or in text at a place. LaTeX and the mathematics in Markdown are followed alike."""

import re
from itertools import takewhile
from typing import NamedTuple

_MATH = "equation|x*align|x*alignat|flalign|gather|multline|eqnarray|displaymath|math|dmath|IEEEeqnarray|empheq"
_FONTS = r"text(?:rm|bf|it|sf|tt|sc|sl|up|md|normal)?|emph|mbox"
_BOXES = r"hbox|fbox|parbox\{[^{}]{0,40}\}|footnote|(?:short)?intertext|tag\*?"
# To be placed last in a verbose pattern.
TOKENS = rf"""(?P<math>\\[(\[]|\\begin\{{(?:{_MATH})\*?\}})
    |(?P<text>\\begin\{{(?:tabular|minipage)\*?\}})
    |(?P<inner>\\left(?![A-Za-z])|\\begin\{{[^{{}}]{{0,40}}\}})
    |(?P<close>\\[)\]]|\\right(?![A-Za-z])|\\end\{{[^{{}}]{{0,40}}\}})
    |(?P<command>\\(?:ensuremath|{_FONTS}|{_BOXES})[ ]*(?=\{{))
    |(?P<dollars>\$\$?)
    |(?P<group>[{{}}])
    |\\[^\r\n]"""
_OPENERS = {r"\)": r"\(", r"\]": r"\[", r"\right": r"\left"}
_DEEPEST = 255  # groups within one another, as in TeX


class _Group(NamedTuple):
    opener: str
    math: bool


class Mode(NamedTuple):
    """The groups that are open, from the outermost."""

    groups: tuple[_Group, ...] = ()

    @property
    def in_math(self) -> bool:
        return bool(self.groups) and self.groups[-1].math

    @property
    def formula(self) -> list[str]:
        """The openers from that of the outermost mathematics inwards. Empty in running text."""
        first = next((index for index, group in enumerate(self.groups) if group.math), len(self.groups))
        return [group.opener for group in self.groups[first:]]

    @property
    def fonts(self) -> list[str]:
        r"""Commands such as `\text{` that lead here from mathematics, if they may be closed and opened again."""
        last = max((index for index, group in enumerate(self.groups) if group.math), default=len(self.groups))
        openers = [group.opener for group in self.groups[last + 1 :]]
        return openers if all(re.fullmatch(rf"\\(?:{_FONTS}) *\{{", opener) for opener in openers) else []


class Modes:
    """Is shown each of the `TOKENS` in turn."""

    def __init__(self) -> None:
        self._groups: list[_Group] = []
        self._command: _Group | None = None  # whose argument comes next

    def here(self) -> Mode:
        r"""Braces right after a command are its argument, as in `\text{{ mean(x) }}`."""
        command, self._command = self._command, None
        return Mode((*self._groups, command) if command else tuple(self._groups))

    def end_paragraph(self) -> None:
        """Only an environment of text lasts over a blank line. Forgetting the rest keeps a misreading local."""
        self._groups = list(
            takewhile(lambda group: group.opener.startswith(r"\begin") and not group.math, self._groups)
        )

    def read(self, token: re.Match[str]) -> None:
        kind, text = token.lastgroup, token[0]
        command, self._command = self._command, None
        if kind == "command":
            self._command = _Group(text + "{", text.startswith(r"\ensuremath"))
        elif kind in ("math", "text"):
            self._open(_Group(text, kind == "math"))
        elif kind == "inner" or text == "{":
            self._open(command or _Group(text, self._in_math))
        elif kind == "close":
            self._close(_OPENERS.get(text) or text.replace("end", "begin", 1))
        elif text == "}":
            self._close("{")
        elif kind == "dollars":
            self._dollars(text)

    @property
    def _in_math(self) -> bool:
        return bool(self._groups) and self._groups[-1].math

    def _dollars(self, text: str) -> None:
        if not self._in_math:
            self._open(_Group(text, True))
        elif not self._close(text) and text == "$$" and self._close("$"):  # $a$$b$ closes and opens again
            self._open(_Group("$", True))

    def _open(self, group: _Group) -> None:
        if len(self._groups) < _DEEPEST:
            self._groups.append(group)

    def _close(self, opener: str) -> bool:
        """Whatever was left open inside, as in a macro's definition, ends with it."""
        for index in reversed(range(len(self._groups))):
            if (own := self._groups[index].opener) == opener or (opener == "{" and own.endswith("{")):
                del self._groups[index:]
                return True
        return False
