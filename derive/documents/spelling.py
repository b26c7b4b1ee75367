r"""From a question typed for LaTeX or Markdown, such as `P(\theta \le 1) \approx 50\%`, to the model language."""

import html
import re
from collections.abc import Container
from typing import NamedTuple

from derive.language.tokens import plain
from derive.terms.functions import FUNCTIONS
from derive.terms.lettering import LETTERS

_COMMANDS = {
    **dict.fromkeys(("approx", "thickapprox", "simeq", "approxeq", "doteq", "cong"), "≈"),
    **dict.fromkeys(("le", "leq", "leqslant"), "≤"),
    **dict.fromkeys(("ge", "geq", "geqslant"), "≥"),
    **dict.fromkeys(("lt", "textless"), "<"),
    **dict.fromkeys(("gt", "textgreater"), ">"),
    **dict.fromkeys(("ne", "neq"), "≠"),
    **dict.fromkeys(("times", "cdot", "ast"), "*"),
    **dict.fromkeys(("mid", "vert", "textbar"), "|"),
    **dict.fromkeys(("left", "right", "big", "bigl", "bigr", "Big", "Bigl", "Bigr"), ""),
    **dict.fromkeys(("quad", "thinspace"), " "),
    **{name: name for name in ("Pr", "ln", *FUNCTIONS)},
    "land": " and ",
    "lor": " or ",
    "infty": "∞",
    "textminus": "-",
    "textasciitilde": "~",
}
_SIGNS = {"≃": "≈", "≅": "≈", "$": "", "~": " "}
_GREEK = {command[1:]: letter for letter, command in LETTERS.items()} | {"phi": "φ", "varepsilon": "ε", "vartheta": "θ"}
_ACCENTS = {"hat": "\u0302", "tilde": "\u0303", "bar": "\u0304"}
_UPRIGHT = "math(?:rm|it|bf|bb|sf)|text(?:rm|it)?|operatorname|ensuremath|num"
_SUBSCRIPT = r"(?:\\*_(?:\{(?P<index>\w+)\}|(?P<bare>\w+)))"
_TYPED = re.compile(
    rf"""(?P<entity>&\#?\w+;)
    |(?P<power>\s*(?:\\+(?:times|cdot)|[×*])\s*10\^(?:\{{(?P<exponent>[-+−]?\d+)\}}|(?P<digits>[-+−]?\d+)))
    |\\+(?:{_UPRIGHT})\{{(?P<upright>[^{{}}]*)\}}
    |\\+[dt]?frac\{{(?P<top>[^{{}}]*)\}}\{{(?P<bottom>[^{{}}]*)\}}
    |\\+(?P<accent>{"|".join(_ACCENTS)})\s*(?:\{{(?P<under>\\*\w+)\}}|(?P<next>\\+[A-Za-z]+|\w))
    |\\+(?P<word>[A-Za-z]+)(?:\{{\}})?
    |\\+(?P<sign>[^\w\\]|_(?![\w{{]))
    |(?P<group>(?:\^|(?<=sqrt))\{{[^{{}}]*\}})
    |(?P<subscript>{_SUBSCRIPT})
    |(?P<other>[≃≅$]|~(?!=))""",
    re.VERBOSE,
)


class Respelt(NamedTuple):
    """`origins` has, for each character and for the end, its position in what was typed."""

    text: str
    origins: list[int]


def respelt(typed: str, names: Container[str]) -> Respelt:
    r"""`names` decide whether `\theta_1` is θ1, theta_1 or theta[1]. What is not understood is left to the parser."""
    text, position = "", 0
    origins: list[int] = []
    for match in _TYPED.finditer(typed):
        text += typed[position : match.start()]
        origins += range(position, match.start())
        text += (meant := _meant(match, text, names))
        origins += [match.start()] * len(meant)
        position = match.end()
    return Respelt(text + typed[position:], [*origins, *range(position, len(typed) + 1)])


def _meant(match: re.Match[str], before: str, names: Container[str]) -> str:
    def inner(typed: str) -> str:
        return respelt(typed, names).text

    if match["entity"]:
        return _SIGNS.get(sign := html.unescape(match[0]), sign)
    if match["power"]:  # a printed figure is one numeral, whose last digit counts
        exponent = match["exponent"] or match["digits"]
        return f"e{exponent}" if re.search(r"(?:≈|~=).*\d\Z", before) else f"*10^({exponent})"
    if match["upright"] is not None:
        return inner(match["upright"])
    if match["top"] is not None:
        return f"(({inner(match['top'])})/({inner(match['bottom'])}))"
    if match["accent"]:
        letter = match["under"] or match["next"]
        return _GREEK.get(letter.lstrip("\\"), letter) + _ACCENTS[match["accent"]]
    if word := match["word"]:
        return _command(match, word, names)
    if match["group"]:
        return inner(match[0].replace("{", "(").replace("}", ")"))
    if match["subscript"]:
        index, stem = match["index"] or match["bare"], re.search(r"[^\s!-/:-@\[-^{-~]*\Z", before[-100:])
        if stem and plain(f"{stem[0]}[{index}]") in names:
            return f"[{index}]"
        return index if stem and _joined(stem[0], index, names) else "_" + index
    if sign := match["sign"]:
        return " " if sign in ",;:! " else sign
    return _SIGNS[match[0]]


def _joined(stem: str, index: str, names: Container[str]) -> bool:
    return plain(stem + index) in names and plain(f"{stem}_{index}") not in names


def _command(match: re.Match[str], word: str, names: Container[str]) -> str:
    if word not in _GREEK:
        return _COMMANDS.get(word, match[0])
    subscript = re.compile(_SUBSCRIPT).match(match.string, match.end())
    index = subscript["index"] or subscript["bare"] if subscript else ""
    spelt_out = any(name in names for name in (word + index, f"{word}_{index}", f"{word}[{index}]"))
    return word if spelt_out else _GREEK[word]
