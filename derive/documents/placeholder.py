"""Which double braces are placeholders, and what they ask.

TeX, Quarto, MyST and Jinja all have uses of their own for `{{ }}`. Braces are ours when they hold one of our filters,
or speak of the model; a slip in those is then an error, and never passes through unseen.
"""

import difflib
import re
import shlex
from collections.abc import Iterator
from dataclasses import dataclass, field

from derive.documents.models import Models, Stated
from derive.documents.scanning import Braces, Lines
from derive.errors import InputError, Place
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
_PARTS = re.compile(r""""[^"]*"|[(\[]|[)\]]|\\?\|""")
_WORD = re.compile(rf"(?<![\w.])([^\W\d][\w{ACCENTS}]*)(?![\w.])(\s*\()?")
_ARGUMENT = re.compile(r"(?:\\[A-Za-z]+\*?|[\^_}\]])\Z")


@dataclass
class Placeholder:
    """`question` starts at `offset` in the document. `filters` maps each filter's name to the words after it."""

    braces: Braces
    place: Place
    stated: Stated
    question: str
    offset: int
    filters: dict[str, list[str]] = field(default_factory=dict)
    spec: str | None = None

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
        if part[0].endswith("|") and depth <= 0:
            yield body[start : part.start()]
            start = part.end()
    yield body[start:]


def _is_ours(braces: Braces, question: str, filters: list[str], stated: Stated, text: str) -> bool:
    if not question.strip() or braces.body[0] in "<%#>/!":  # a shortcode, or a template's directive
        return False
    if _FORMAT.fullmatch(braces.body.rpartition("|")[2].strip()) and "|" in braces.body:
        return True
    words = [(plain(name), call) for name, call in _WORD.findall(question)]
    asks = any(call and name in QUESTIONS for name, call in words)
    known = asks or any(name in stated.model.names or (call and name in FUNCTIONS) for name, call in words)
    if re.search(r"""[\\$"'&]""", question) or not (known or "≈" in question or "~=" in question):
        return False
    if any(each.split()[0] in _FILTERS for each in filters if each.strip()):
        return True
    padded = braces.body[0].isspace()
    argument = bool(_ARGUMENT.search(text[max(0, braces.start - 40) : braces.start]))
    if not braces.closed or argument:  # as in \frac{{P(A)}}{2}
        return padded and asks
    return padded or (asks and not (braces.in_math and words[0][0] == "P"))


def placeholder(braces: Braces, lines: Lines, models: Models) -> Placeholder | None:
    """None for braces that belong to someone else."""
    # A line that is wrapped inside a quotation starts with the quotation's marks.
    quoted = lines.text.startswith(">", lines.starts[lines.index(braces.start)])
    body = re.sub(r"(?:\r\n|\r|\n)[ \t>]*" if quoted else r"[\r\n]", lambda gap: " " * len(gap[0]), braces.body)
    question, *filters = _split(body)
    prefix, stated = _PREFIX.match(question), models.at(braces.start)
    if prefix:
        question, stated = question[prefix.end() :], models.named.get(prefix[1], stated)
    if not _is_ours(braces, question, filters, stated, lines.text):
        return None
    place = lines.place(braces.start, braces.stop)
    if not braces.closed:
        raise InputError("this `{{` is never closed", place, "End it with }}.")
    if prefix and prefix[1] not in models.named:
        raise InputError(f"no model is named {prefix[1]}", place, models.mend)
    found = Placeholder(braces, place, stated, question, braces.start + 2 + (prefix.end() if prefix else 0))
    for each in filters:
        _add_filter(found, each.strip())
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
