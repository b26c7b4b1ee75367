"""Users' names and text in TeX: whatever the characters, it compiles with no package but amsmath, and runs nothing."""

import re
import unicodedata
from collections.abc import Callable, Iterator, Mapping
from itertools import groupby

from derive.terms.arrays import Indexed
from derive.terms.core import Named, Symbol, Term, Variable
from derive.terms.notation import Running

GREEK = {
    unicodedata.name(letter).split()[-1].lower().replace("lamda", "lambda"): letter
    for letter in "αβγδεζηθικλμνξρστυχψω"
}
_SPELLINGS = {"lam": "λ", "pi": "π", "sigma2": "σ²", "σ2": "σ²"}  # as programs have them
# thetaA, theta_old and pi_; but x_ keeps its mark, which is there to tell it from x
_LABELLED = re.compile(r"(?!._$)([a-zα-ω]+)(?:([A-Z])|_(?!bar|hat|tilde)([A-Za-z]*))")
_SPREADS = "s", "sigma", "σ", "tau", "τ"
LOWERED = str.maketrans("0123456789", "₀₁₂₃₄₅₆₇₈₉")
RAISED = str.maketrans("0123456789", "⁰¹²³⁴⁵⁶⁷⁸⁹")
SUBSCRIPTS = dict(zip("ijklmt", "ᵢⱼₖₗₘₜ", strict=True))
LETTERS = {letter: "\\" + name for name, letter in GREEK.items()} | {"φ": r"\varphi", "π": r"\pi", "ς": r"\varsigma"}
LETTERS |= {letter.upper(): "\\" + LETTERS[letter][1:].capitalize() for letter in "γδθλξπσυψω"} | {"Φ": r"\Phi"}
# TeX has no commands for the Greek letters that look like Latin ones.
LETTERS |= {greek: rf"\mathrm{{{latin}}}" for greek, latin in zip("ΑΒΕΖΗΙΚΜΝΟΡΤΧο", "ABEZHIKMNOPTXo", strict=True)}

_MATH_ACCENTS = {"\u0300": "grave", "\u0301": "acute", "\u0302": "hat", "\u0303": "tilde", "\u0304": "bar"}
_MATH_ACCENTS |= {"\u0305": "bar", "\u0306": "breve", "\u0307": "dot", "\u0308": "ddot", "\u030c": "check"}
_TEXT_ACCENTS = dict(zip("\u0300\u0301\u0302\u0303\u0304\u0305\u0306\u0307\u0308", "`'^~==u.\"", strict=True))
_TEXT_ACCENTS |= {"\u030a": "r", "\u030b": "H", "\u030c": "v", "\u0323": "d", "\u0327": "c"}
_SIGNS = {"≤": "le", "≥": "ge", "≈": "approx", "±": "pm", "×": "times", "∞": "infty", "≠": "ne", "√": "surd"}
_SIGNS |= {"∼": "sim", "µ": "mu"}
_SPECIAL = {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}"}
_SPECIAL |= {"<": r"\textless{}", ">": r"\textgreater{}", "|": r"\textbar{}", "[": "{[}", "]": "{]}"}
_SPECIAL |= {sign: "\\" + sign for sign in "&%$#_{}"}
_SPECIAL |= {sign: rf"\ensuremath{{\{name}}}" for sign, name in _SIGNS.items()} | {"−": r"\ensuremath{-}"}
_SPECIAL |= {own: own for own in "\u00a0°–—‘’“”…§£€©®™¹²³·¼½¾‰"}  # LaTeX knows these with no package
_SPECIAL |= {
    letter: rf"\{name}{{}}"
    for letter, name in zip("ßæÆœŒøØłŁı", ("ss", "ae", "AE", "oe", "OE", "o", "O", "l", "L", "i"), strict=True)
}


def respell_squares(names: Mapping[str, object]) -> None:
    """`s2`, `tau2` and `sigma2` are squares, unless the names have an `s1`, a `tau1` or a `sigma1` beside them."""
    for stem in _SPREADS:
        if isinstance(term := names.get(stem + "2"), Term):
            term.respelt = stem + ("₂" if stem + "1" in names else "²")


def shown_name(term: Symbol | Named | Variable | Running | Indexed) -> str:
    return term.respelt or term.name


def _as_one_letter(stem: str) -> str:
    """Empty if it is a word."""
    return letter if len(letter := _SPELLINGS.get(stem, GREEK.get(stem, stem))) == 1 else ""


def name_in_text(name: str) -> str:
    """`theta1` and `theta[1]` are θ₁, `ybar` is ȳ and `sigma2` is σ²."""
    if element := re.fullmatch(r"([^\[]*[^\[0-9₀-₉²])\[([0-9, ]+)\]", name):
        places = element[2].split(", ")
        return name_in_text(element[1]) + ("," * (max(map(len, places)) > 1)).join(places).translate(LOWERED)
    if (labelled := _LABELLED.fullmatch(name)) and (letter := _as_one_letter(labelled[1])):
        return letter + "_" * bool(label := labelled[2] or labelled[3] or "") + label
    if len(name) == 4 and name.endswith("bar"):
        return name[0] + "\N{COMBINING MACRON}"
    whole, bracket, index = re.sub(r"^([^\W_]+)_(?=[0-9]+$)", r"\1", name).partition("[")
    stem = whole if whole in _SPELLINGS else whole.rstrip("0123456789₀₁₂₃₄₅₆₇₈₉′²")
    letter, marks = _SPELLINGS.get(stem, GREEK.get(stem, stem)), whole[len(stem) :]
    return letter + marks.translate(LOWERED) + bracket + index if len(letter) == 1 or stem == whole else name


def name_in_math(name: str, word: Callable[[str], str]) -> str:
    """`theta1` is θ₁, `ybar` is ȳ and `sigma2` is σ². `word` sets a run of letters that is no mathematical symbol."""
    name = _SPELLINGS.get(name, name)
    if (labelled := _LABELLED.fullmatch(name)) and not labelled[3] and _as_one_letter(labelled[1]):
        name = labelled[1] + f"_{labelled[2]}" * bool(labelled[2])
    if name.endswith("′"):
        return name_in_math(name[:-1], word) + "'"
    if element := re.fullmatch(r"(.+)\[([0-9, ]+)\]", name):
        return _subscripted(name_in_math(element[1], word), element[2].replace(" ", ""))
    if running := re.fullmatch(rf"(.+?)(?:\[(.+)\]|([{''.join(SUBSCRIPTS.values())}][₊₋]?[₀-₉]*))", name):
        index = name_in_math(running[2], word) if running[2] else unicodedata.normalize("NFKC", running[3])
        return _subscripted(name_in_math(running[1], word), index.replace("−", "-"))
    if name.endswith("²"):
        return f"{{{name_in_math(name[:-1], word)}^{{2}}}}"
    if name[0] == "Σ" and name[1:]:
        return rf"{{\textstyle\sum}} {name_in_math(name[1:], word)}"
    name = unicodedata.normalize("NFKC", name)
    if (marked := re.fullmatch(r"([A-Za-z]+?)_?(bar|hat|tilde)", name)) and len(GREEK.get(marked[1], marked[1])) == 1:
        return rf"\{marked[2]}{{{_stem(marked[1], word)}}}"
    match = re.fullmatch(r"([^\d_]+)(?:_?([0-9]+))?|([^_]+)_([^_]+)", name)
    stem, index = (match[1] or match[3], match[2] or match[4] or "") if match else (name, "")
    subscript = index if re.fullmatch("[0-9]*", index) else _stem(index, word)
    return _stem(stem, word) + f"_{{{subscript}}}" * bool(index)


def _subscripted(stem: str, index: str) -> str:
    return (f"{{{stem}}}" if "_{" in stem else stem) + f"_{{{index}}}"


def _stem(stem: str, word: Callable[[str], str]) -> str:
    letters = list(_letters(_SPELLINGS.get(stem, GREEK.get(stem, stem))))
    if len(letters) == 1 and (symbol := _symbol(letters[0])):
        return symbol
    runs = groupby(letters, lambda letter: _symbol(letter) if letter[0] in LETTERS else None)
    return "".join(greek * len(list(run)) if greek else word(_composed("".join(run))) for greek, run in runs)


def _letters(text: str) -> Iterator[str]:
    """Each character, followed by its accents."""
    letter = ""
    for character in unicodedata.normalize("NFD", text):
        if letter and not unicodedata.category(character).startswith("M"):
            yield letter
            letter = ""
        letter += character
    yield from [letter] * bool(letter)


def _composed(text: str) -> str:
    return unicodedata.normalize("NFC", text)


def _symbol(letter: str) -> str | None:
    """A Latin or Greek letter for math mode, if TeX has all its accents."""
    base, accents = letter[0], letter[1:]
    if not (base in LETTERS or (base.isascii() and base.isalpha())) or not all(map(_MATH_ACCENTS.get, accents)):
        return None
    return (
        "".join(rf"\{_MATH_ACCENTS[each]}{{" for each in accents[::-1]) + LETTERS.get(base, base) + "}" * len(accents)
    )


def _in_text(letter: str) -> str | None:
    """None if it takes a font that LaTeX may not have."""
    base, accents = letter[0], letter[1:]
    if special := _SPECIAL.get(_composed(letter)):
        return special
    if not accents and base.isascii():
        return base
    if base.isascii() and base.isalpha() and accents in _TEXT_ACCENTS:
        return rf"\{_TEXT_ACCENTS[accents]}{{{base}}}"
    return (symbol := _symbol(letter)) and rf"\ensuremath{{{symbol}}}"


def escape_latex(text: str) -> str:
    """Any text, so that LaTeX prints it and runs none of it."""
    runs = groupby(_letters(text), lambda letter: _in_text(letter) is None)
    return "".join(
        _if_available(_composed("".join(run))) if foreign else "".join(_in_text(letter) or "" for letter in run)
        for foreign, run in runs
    )


def _if_available(letters: str) -> str:
    """The letters where the document is set up for them, and otherwise their code points.

    XeTeX and LuaTeX take any character. pdfTeX takes those that a package has declared, given a font encoding.
    """
    own = "".join(_SPECIAL.get(each, each) if each.isascii() else each for each in letters)
    score = (
        r"\ifdefined\Umathchar11\fi\ifcsname ver@fontenc.sty\endcsname1\fi"
        rf"\ifcsname u8:\detokenize{{{max(letters)}}}\endcsname1\fi"
    )
    points = " ".join(f"U+{ord(each):04X}" for each in letters)
    return rf"{{\ifnum0{score}>10 {own}\else({points})\fi}}"
