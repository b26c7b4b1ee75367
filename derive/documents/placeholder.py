"""Which double braces are placeholders, and what they ask.

TeX, Quarto, MyST and Jinja all have uses of their own for `{{ }}`. Braces are ours when they hold a claim or one of our
filters, or speak of the model; a slip in those is then an error, and never passes through unseen.
"""

import difflib
import re
import shlex
from collections.abc import Iterator
from dataclasses import dataclass, field

from derive.documents.models import Models, Stated
from derive.documents.source import Braces, Lines, Setting
from derive.documents.spelling import respelt
from derive.errors import InputError, Place
from derive.language.parser import parse_question
from derive.language.tokens import ACCENTS, plain
from derive.terms.functions import FUNCTIONS
from derive.terms.questions import QUESTIONS

FORMS = ("exact", "equation", "steps", "status", "figure", "report")
PICKS = ("lower", "upper", "item")
DETAILS = ("mass", "below", "above", "share", "height")
_FILTERS = (*FORMS, *PICKS, *DETAILS, "interval", "percent", "to")
_WITH_WORDS = {"item": 1, "interval": 1, "figure": 30, "report": 30}  # the most that may follow the name
_FORMAT = re.compile(r"[-+]?,?\.\d+[feEg%]?")
_PREFIX = re.compile(r"\s*([\w-]+)\s*:")
_PARTS = re.compile(r""""[^"]*"|[(\[]|[)\]]|\\*\||&(?:\#124|vert);|\\textbar\b(?:\{\})?""")
_WORD = re.compile(rf"(?<![\w.])([^\W\d][\w{ACCENTS}]*)(?![\w.])(\s*\()?")
_CLAIM = re.compile(r"\S.*(?:≈|~=)")
_STRING = re.compile(r""""[^"]*"|(?<![\w)])'[^']*'""")
_TEMPLATE_FUNCTIONS = ("abs", "floor", "len", "max", "min", "sum")  # names of ours that templates call too
_ARGUMENT = re.compile(r"(?:\\[A-Za-z]+\*?(?:\[[^\]]*\])?|[\^_}])\Z")
_ENVIRONMENT = re.compile(r"\\(?:begin|end|label)\{[^{}]*\}\Z")


@dataclass
class Placeholder:
    """`origins` are the offsets in the document of the question's characters and of its end.

    `filters` maps each filter's name to the words after it.
    """

    braces: Braces
    place: Place
    stated: Stated
    question: str
    origins: list[int]
    filters: dict[str, list[str]] = field(default_factory=dict)
    spec: str | None = None

    @property
    def setting(self) -> Setting:
        return self.braces.setting

    def one_of(self, names: tuple[str, ...]) -> str | None:
        given = [name for name in self.filters if name in names]
        if len(given) > 1:
            raise InputError(f"the filters {given[0]} and {given[1]} do not go together")
        return given[0] if given else None


def _split(body: str) -> Iterator[str]:
    """At each bar outside brackets and quotes. In a Markdown table the bar is written with a backslash."""
    start = depth = 0
    for part in _PARTS.finditer(body):
        depth += (part[0] in "([") - (part[0] in ")]")
        if part[0][0] not in '"([)]' and depth <= 0:
            yield body[start : part.start()]
            start = part.end()
    yield body[start:]


def is_argument(braces: Braces, text: str) -> bool:
    r"""TeX would take the outer braces for those of an argument, as in `\frac{{a}}{b}` or `x^{{2}}`."""
    before = text[max(0, braces.start - 60) : braces.start]
    return bool(_ARGUMENT.search(before)) and not _ENVIRONMENT.search(before)


def _is_ours(found: Placeholder, typed: str, filters: list[str], text: str) -> bool:
    """`typed` is the question before it was respelt."""
    braces, question, names = found.braces, found.question, found.stated.names
    if not question.strip() or braces.body[0] in "<%#>/!":  # a shortcode, or a template's directive
        return False
    if "|" in braces.body and _FORMAT.fullmatch(_respelt_filter(braces.body.rpartition("|")[2])):
        return True
    claims = bool(_CLAIM.search(" ".join([question, *filters])))
    if not claims and _STRING.search(typed):  # as in dbt's var("name")
        return False
    words = [(plain(name), call) for name, call in _WORD.findall(question)]
    asks = any(call and name in (*QUESTIONS, "Pr") for name, call in words)
    familiar = [name for name, call in words if name in names or (call and name in FUNCTIONS)]
    known = asks or any(name in names or name not in _TEMPLATE_FUNCTIONS for name in familiar)
    known = known or 0 < len(familiar) == len(words)
    padded, argument = braces.body[0].isspace(), is_argument(braces, text)
    typeset = bool(re.search(r"""\\(?![_*%])|[$&{"']""", typed))  # an escaped sign alone is no mark of TeX
    if claims:
        return asks or padded or (braces.closed and not argument and (known or not typeset or not words))
    if not known or (typed.count("$") % 2 and not asks):  # a template's $x
        return False
    if any(each.split()[0] in _FILTERS for each in filters if each):
        return True
    if padded:
        return asks or (braces.closed and not argument and not typeset)
    if not (asks and braces.closed):
        return False
    if not (typeset or argument or (braces.setting.mode.in_math and words[0][0] == "P")):
        return True
    return _is_question_in_tex(found, words[0][0])


def _is_question_in_tex(found: Placeholder, first_word: str) -> bool:
    r"""Of braces such as those of `\frac{{P(A)}}{2}`, which are TeX's unless they hold a question about the model."""
    try:
        parse_question(found.question, found.stated.model)
    except InputError:
        return False
    if first_word in ("P", "Pr") and found.setting.mode.in_math:
        mend = "For its value, put spaces inside the braces. For the formula, write single braces."
        raise InputError("this may be TeX, or a question about the model", found.place, mend)
    return True


def _respelt_filter(text: str) -> str:
    """A figure's label stays as it was typed."""
    return text.strip() if re.match(r"\s*(figure|report)\b", text) else respelt(text, ()).text.strip()


def placeholder(braces: Braces, lines: Lines, models: Models) -> Placeholder | None:
    """None for braces that belong to someone else. In doubtful code they are only recognised, and not read."""
    place = lines.place(braces.start, braces.stop)
    # A line that is wrapped inside a quotation starts with the quotation's marks.
    quoted = place.source_line.lstrip().startswith(">")
    body = re.sub(r"(?:\r\n|\r|\n)[ \t>]*" if quoted else r"[\r\n]", lambda gap: " " * len(gap[0]), braces.body)
    typed, *filters = _split(body)
    prefix, stated, start = _PREFIX.match(typed), models.at(braces.start), braces.start + 2
    if prefix:
        typed, stated, start = typed[prefix.end() :], models.named.get(prefix[1], stated), start + prefix.end()
    question, origins = respelt(typed, stated.names)
    found = Placeholder(braces, place, stated, question, [start + origin for origin in origins])
    filters = list(map(_respelt_filter, filters))
    if not _is_ours(found, typed, filters, lines.text):
        return None
    if braces.setting.doubt:
        return found
    if not braces.closed:
        raise InputError("this `{{` is never closed", place, "End it with }}.")
    if prefix and prefix[1] not in models.named:
        raise InputError(f"no model is named {prefix[1]}", place, models.mend)
    for each in filters:
        _add_filter(found, each)
    return found


def _add_filter(found: Placeholder, text: str) -> None:
    if _FORMAT.fullmatch(text) or text == "percent":
        if found.spec:
            raise InputError("there are two number formats here", found.place)
        found.spec = ".1%" if text == "percent" else text
        return
    lexer = shlex.shlex(text, posix=True)
    lexer.whitespace_split, lexer.quotes, lexer.escape, lexer.commenters = True, '"', "", ""
    try:
        name, *words = list(lexer) or [""]
    except ValueError:
        raise InputError("a quotation mark is never closed", found.place) from None
    if name not in _FILTERS:
        close = difflib.get_close_matches(name, _FILTERS, 1)
        mend = f"Did you mean {close[0]}?" if close else f"Write a format such as .4f, or one of {', '.join(_FILTERS)}."
        raise InputError(f"there is no filter {name!r}", found.place, mend)
    if name in found.filters:
        raise InputError(f"the filter {name} is given twice", found.place)
    if len(words) > _WITH_WORDS.get(name, 0):
        raise InputError(f"too much follows the filter {name}", found.place, "Put a | between filters.")
    found.filters[name] = words
