"""The models in a LaTeX document's comments. A statement that would be left out of its model is an error."""

import re
from collections.abc import Iterator
from itertools import count, pairwise, takewhile

from derive.documents.source import OPTIONS_USAGE, Block, Lines, Options, options_in
from derive.documents.spelling import respelt
from derive.errors import InputError
from derive.families import DISTRIBUTIONS
from derive.language.expressions import KEYWORDS
from derive.language.tokens import ACCENTS
from derive.terms.questions import QUESTIONS

_OPENER = re.compile(r"\s*(?:\\begin\{derive\}|derive:?)(?P<options>\s.*)?", re.IGNORECASE)
_CLOSER = re.compile(r"\s*(?:\\end\{derive\}|end(?:\s+derive)?)\s*", re.IGNORECASE)
_NAME = rf"[^\W\d][\w{ACCENTS}]*"
_INDICES = re.compile(
    rf"(?<=[\w{ACCENTS}])\[[^=~;]*?\]+(?=\s*(?:[=~∼<>≤≥≠!;]|$|for\b))|\sfor\s+{_NAME}\s+in\s[^;]*:[^;]*"
)
_OF_DATA = re.compile(rf"\s*observe\s+{_NAME}\s*(?:[;#]|$)")
# How statements begin, as a remark in words does not.
_OBSERVATION = re.compile(r"\s*observe\s+(?:not\s+)?[^\s=<>≤≥≠!]+(?:\s*[-+*/]\s*[^\s=<>≤≥≠!]+)*\s*[=<>≤≥≠!]")
_DECLARATION = re.compile(rf"\s*{_NAME}\s*[~∼][\s\d./*]*(?:N|{'|'.join(DISTRIBUTIONS)})\(")
_DEFINITION = re.compile(rf"\s*(?:{_NAME}\s*=|symbol\s+[\w.]+\s*(?:[,<>]|$))")
_KEYWORD = re.compile(rf"\b(?:{'|'.join(sorted(KEYWORDS))})\b")
_CLAIM = re.compile(rf"\s*(?:Pr|{'|'.join(QUESTIONS)})\(.*(?:≈|~=)")


def blocks(lines: Lines, comments: list[int]) -> Iterator[Block]:
    """`comments` are the lines that hold nothing else."""
    # Spaces stand for the percent signs, so that columns stay as they are.
    said = {index: re.sub(r"^\s*%+", lambda marks: " " * len(marks[0]), lines[index]) for index in comments}
    openers = {index: options for index in said if (options := _options(lines, said, index))}
    closers = [index for index, text in said.items() if _CLOSER.fullmatch(text)]
    for first, following in pairwise([-1, *openers, lines.count]):
        ends = [index for index in closers if first < index < following]
        if strays := ends[first >= 0 :]:
            mend = f"Begin the block with % {OPTIONS_USAGE}, or reword this comment."
            raise InputError("this `% end` closes no derive block", lines.whole(strays[0]), mend)
        if first < 0:
            _refuse_stranded(lines, said, range(following if openers else 0), ended=True)
            continue
        run = takewhile(lambda index: index in said and index not in openers, count(first + 1))
        inside = range(first + 1, ends[0]) if ends else list(run)
        for index in inside:
            if index not in said and lines[index].strip():
                cause = f"this is no comment, yet it stands in the derive block of lines {first + 1} to {ends[0] + 1}"
                raise InputError(cause, lines.whole(index), "Begin it with %, or move the % end above it.")
        last = first + 1 + len(inside) + bool(ends)
        _refuse_stranded(lines, said, range(last, following), ended=bool(ends))
        if inside:
            start, options = lines.starts[first], openers[first]
            text = "\n".join(said.get(index, "") for index in inside)
            stop = lines.starts[last] if options.hide else start
            yield Block(start, stop, "", text, first + 2, options)


def _options(lines: Lines, said: dict[int, str], index: int) -> Options | None:
    """None unless the line opens a block. `% derive this by hand` is a remark, unless a statement follows it."""
    if not (opener := _OPENER.fullmatch(said[index])):
        return None
    options = options_in(opener["options"] or "")
    if not options and _is_statement(said.get(index + 1, "")):
        mend = f"Write % {OPTIONS_USAGE}."
        raise InputError("this block's options are not understood", lines.whole(index), mend)
    return options


def _is_statement(text: str) -> bool:
    """Of a kind whose loss would change a number, or leave one unchecked."""
    text = _INDICES.sub("", text)
    begins = any(each.match(text) for each in (_OBSERVATION, _OF_DATA, _DECLARATION))
    return bool(begins or _CLAIM.match(respelt(text, ()).text)) and not _is_remark(text)


def _is_definition(text: str) -> bool:
    return bool(_DEFINITION.match(text := _INDICES.sub("", text))) and not _is_remark(text)


def _is_remark(text: str) -> bool:
    """In `y ~ N(0, 1) is our null`, a word follows with no operator before it."""
    return bool(re.search(r"[\w)\]]\s+[^\W\d]", _KEYWORD.sub(";", text.partition("#")[0])))


def _refuse_stranded(lines: Lines, said: dict[int, str], outside: range, ended: bool) -> None:
    """`% n = 20` is only a remark, except right below a block that has no end."""
    adjacent = True
    for index in outside:
        if index in said:
            stranded = _is_statement(said[index]) or (adjacent and not ended and _is_definition(said[index]))
        else:
            stranded = adjacent and _is_statement(lines[index])
            adjacent = adjacent and not lines[index].strip()
        if stranded:
            mend = "Put it in a comment between % derive and % end. If it is only a remark, begin it with % #."
            raise InputError("this statement stands outside the derive block", lines.whole(index), mend)
