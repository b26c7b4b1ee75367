"""Where the model blocks and the double braces stand in Markdown.

markdown-it gives no positions within a line. So it reads a copy in which each `{{` bears a numbered mark, and the
token that a mark turns up in tells code from prose and mathematics.
"""

import re
from collections.abc import Iterator
from itertools import takewhile
from typing import Any

from markdown_it.token import Token

from derive.documents.dialect import parser
from derive.documents.directives import directive
from derive.documents.modes import TOKENS, Modes
from derive.documents.source import (
    BRACES,
    BREAK,
    CAPTION,
    OPTIONS_USAGE,
    Block,
    Braces,
    Lines,
    Setting,
    braces,
    options_in,
)
from derive.errors import InputError

_SIGN = "\ue000"  # for private use, and so of no meaning to Markdown or YAML
_MARK = re.compile(rf"{_SIGN}(\d+){_SIGN}")
_CANDIDATE = re.compile(rf"\\[\\{{]|{BRACES}")
_MODEL = re.compile(r"(?:\{\s*\.?derive(?P<inner>[\s,][^{}]*)?\}|derive)(?P<outer>[\s,:{].*)?", re.IGNORECASE)
_STRAY = re.compile(r"^[ \t]*+(?:`{3,}+|~{3,}+|:{3,}+)[ ]?\{?\.?derive\b[^`\n]*+(?!`)", re.MULTILINE)
_RAW = re.compile(r"<!--|<(pre|code|script|style|kbd|samp)(?=[\s>])")
_FOLLOWED = re.compile(
    rf"(?P<mark>{_MARK.pattern})|(?P<stray>{_SIGN}line(?P<line>\d+){_SIGN})|(?P<blank>\n\n)|{TOKENS}", re.VERBOSE
)
# No plugin reads MkDocs' tabs or pandoc's lettered lists, so the copy has an admonition or a number in their place.
_TAB = re.compile(r'^([ \t>]*)===[+!]*(?= ")', re.MULTILINE)
_LETTERED = re.compile(r"^([ \t>]*)(\(?(?:[a-z#]|[ivx]{2,5})[.)]|\((?:\d+|@\w{0,6})\)|[A-Z][.)](?=  ))(?=[ \t])", re.M)
# The first lines of a code cell, with its caption: `#| fig-cap: ...` in Quarto, and `:caption: ...` in MyST.
_OPTION = re.compile(r"[ \t>]*(?:(?:#|//|%%|--)\|[ -]*(?:[\w.-]+:)?|:[\w-]+:) *(?P<value>.*)")
_CLOSING_DISPLAY = re.compile(r"[^$]{0,5000}+(?<=\n)\$\$")
_PROSE_ROLES = re.compile(r"(?:std:)?(?:sub|sup|abbr|ref|numref|doc|term|u|del|sc|bdg)(?:script|-.*)?|strong|emphasis")
_DEEPEST = 10  # directives within one another
_INDENTED = "it is indented as code is"


def scan(lines: Lines) -> list[Block | Braces]:
    reading = _Reading(lines)
    reading.passage(reading.copy, 0, Setting())
    found = [braces(reading.candidates[number], setting) for number, setting in reading.settings.items()]
    return sorted([*reading.blocks, *found], key=lambda each: each.start)


class _Reading:
    """`settings` gets an entry for each mark that is not in code."""

    def __init__(self, lines: Lines) -> None:
        self.lines = lines
        self.candidates: list[re.Match[str]] = []
        self.blocks: list[Block] = []
        self.settings: dict[int, Setting] = {}
        self.copy = self._marked()
        self._depth = 0

    def _marked(self) -> str:
        text, pieces, position = self.lines.text, [], self.lines.starts[0]
        plain = re.sub(rf"[{_SIGN}\ud800-\udfff]", "\ufffd", text)
        while match := _CANDIDATE.search(text, position):
            stop = match.end() if match["closed"] else match.start() + 2
            pieces.append(plain[position : match.start()])
            own, position = plain[match.start() : stop], stop
            if match["body"] is not None:  # what a placeholder holds is not Markdown
                own = f"{_SIGN}{len(self.candidates)}{_SIGN}" + re.sub(r"""[$`:#"'\\]""", "?", own)
                self.candidates.append(match)
            pieces.append(own)
        copy = _TAB.sub(r"\1!!!", re.sub(BREAK, "\n", "".join(pieces) + plain[position:]))
        return _LETTERED.sub(lambda item: item[1] + "1.".zfill(len(item[2])), copy) + "\n"

    def passage(self, text: str, offset: int, setting: Setting) -> None:
        """Markdown whose first line is line `offset` of the document."""
        if self._depth > _DEEPEST:
            raise InputError(f"blocks are nested more than {_DEEPEST} deep here", self.lines.whole(offset))
        self._depth += 1
        own, flow, end, previous = text.split("\n"), [], 0, ""
        tokens = iter(parser().parse(text))
        for token in tokens:
            first, last = token.map or (end, end)
            if token.type in ("inline", "html_block"):
                flow += ["\n" * (1 + (first > end)), _inline(_strays_marked(token.content, offset + first))]
                end = last
            elif token.type == "code_block" and previous == "admonition_close":  # which two blank lines do not end
                self.passage(token.content, offset + first, setting)
            elif token.type == "code_block":
                self._settle(token.content, setting._replace(doubt=_INDENTED))
            elif token.type == "front_matter":
                self._front_matter("\n".join(own[1 : last - 1]), offset + 1, setting)
            elif token.type == "fence" and (marked := _MODEL.fullmatch(token.info.strip())):
                self.blocks.append(self._model(token, offset, marked))
            elif token.type == "fence":
                self._fenced(token.info, token.content, offset + first + 1, setting)
            elif token.type == "container_verbatim_open":
                self._fenced(token.info, "\n".join(own[first + 1 : last]), offset + first + 1, setting)
                _skip_content(tokens, token)
            elif token.type == "admonition_open":
                self._follow(_inline(token.info), setting)
            previous = token.type
        self._follow(_without_raw("".join(flow)), setting)
        self._depth -= 1

    def _fenced(self, info: str, content: str, offset: int, setting: Setting) -> None:
        holds, title = directive(info)
        if holds == "code" and "{" in info:
            for caption in CAPTION.findall(info):
                self._follow(_inline(caption), setting._replace(quoted=True))
            for option in takewhile(bool, map(_OPTION.match, content.split("\n"))):
                assert option
                self._follow(_inline(option["value"]), setting._replace(quoted=option["value"].startswith('"')))
        elif holds == "prose":
            self._follow(_inline(info), setting)
            self.passage("\n" + content, offset - 1, setting)
        elif holds == "math":
            self._follow(_verbatim_math(f"{title} {content}"), setting)
        elif holds == "latex":
            self._follow(content, setting._replace(latex=True))
        elif holds == "other":
            self._settle(content, setting._replace(doubt=f"{info.strip()} is not Markdown"))

    def _front_matter(self, text: str, offset: int, setting: Setting) -> None:
        """Each value of YAML is Markdown, however far it is indented."""
        if (scalars := _scalars(text) if _SIGN in text else None) is None:
            self.passage("\n" + text + "\n", offset - 1, setting)
        for scalar in scalars or ():
            self.passage("\n" + scalar.value, offset + scalar.start_mark.line, Setting(quoted=scalar.style == '"'))

    def _model(self, fence: Token, offset: int, marked: re.Match[str]) -> Block:
        """The output keeps the block, marked plainly: Quarto and MyST would try to run `{derive}`."""
        assert fence.map
        lines, (first, last) = self.lines, (line + offset for line in fence.map)
        if fence.content.count("\n") != last - first - 2:
            raise InputError("this derive block is never closed", lines.whole(first))
        words = f"{marked['inner'] or ''} {marked['outer'] or ''}".split()
        if not (options := options_in(" ".join(word.removeprefix("#") for word in words))):
            mend = f"Write {OPTIONS_USAGE}."
            raise InputError("this block's options are not understood", lines.whole(first), mend)
        start = lines.starts[first]
        if options.hide:
            span = start, lines.starts[last], ""
        else:
            info = start + lines[first].index(fence.markup) + len(fence.markup)
            span = (info, start + len(lines[first]), "derive") if marked[0] != "derive" else (info, info, "")
        return Block(*span, self._as_typed(fence.content, first + 1), first + 2, options)

    def _as_typed(self, content: str, first: int) -> str:
        """The document's own lines, less the margin that the copy's have lost. Only marks change a line's length."""
        copied = _MARK.sub("", content).split("\n")[:-1]
        typed = ""
        for index, line in enumerate(copied, first):
            own, length = self.lines[index], len(line.lstrip())
            typed += " " * (len(line) - length) + own[max(0, len(own) - length) :] + "\n"
        return typed

    def _follow(self, flow: str, setting: Setting) -> None:
        """`flow` has no code, and only dollar signs that are mathematics."""
        modes, alone = Modes(), False
        for token in _FOLLOWED.finditer(flow):
            if token["mark"]:
                self.settings[int(token[2])] = setting._replace(mode=modes.here())
            elif token["stray"]:  # to pass over it would leave its numbers to the model before
                mend = "Fence it with backticks, and leave a blank line before it."
                place = self.lines.whole(int(token["line"]))
                raise InputError("Markdown does not read this as a fenced block", place, mend)
            elif token["blank"]:
                # MyST lets a display hold blank lines, between lines of nothing but $$.
                if not (alone and _CLOSING_DISPLAY.match(flow, token.end())):
                    modes.end_paragraph()
            else:
                modes.read(token)
                if token["dollars"]:
                    alone = modes.here().in_math and flow[token.start() - 1 : token.end() + 1] == "\n$$\n"

    def _settle(self, text: str, setting: Setting) -> None:
        self.settings |= dict.fromkeys(map(int, _MARK.findall(text)), setting)


def _skip_content(tokens: Iterator[Token], opening: Token) -> None:
    next(token for token in tokens if token.type == "container_verbatim_close" and token.level == opening.level)


def _strays_marked(text: str, first: int) -> str:
    def marked(stray: re.Match[str]) -> str:
        return f"{_SIGN}line{first + text.count(chr(10), 0, stray.start())}{_SIGN}{stray[0]}"

    return _STRAY.sub(marked, text)


def _inline(text: str) -> str:
    """Without its code, and without dollar signs that are money."""
    if not re.search("[`$]", text):
        return text
    return "".join(map(_piece, parser().inline.parse(text, parser(), {}, [])))


def _piece(token: Token) -> str:
    if token.type == "math_inline":  # GitHub takes $`...`$ as it stands
        return _verbatim_math(token.content) if token.content.startswith("`") else f"${token.content}$ "
    if token.type == "myst_role":
        name = token.meta["name"]
        return _verbatim_math(token.content) if name == "math" else token.content * bool(_PROSE_ROLES.fullmatch(name))
    if token.type == "code_inline":
        return " "
    if token.type in ("softbreak", "hardbreak"):
        return "\n"
    return token.markup if token.type == "text_special" else re.sub(r"(\$\$)|\$", r"\1", token.content)


def _verbatim_math(text: str) -> str:
    return r"\(" + " ".join(text.split()) + r" \)"


def _without_raw(flow: str) -> str:
    """Without HTML's comments and code, which may run over several blocks."""
    kept, position, absent = [], 0, set()
    for opener in _RAW.finditer(flow):
        closer = f"</{opener[1]}>" if opener[1] else "-->"
        if opener.start() < position or closer in absent:
            continue
        if (end := flow.find(closer, opener.end())) < 0:
            absent.add(closer)
        else:
            kept.append(flow[position : opener.start()])
            position = end
    return " ".join([*kept, flow[position:]])


def _scalars(text: str) -> list[Any] | None:
    """None if this is not YAML's keys and values, but prose between two rules."""
    import yaml

    try:
        tokens = list(yaml.scan(text))
    except yaml.YAMLError:
        return None
    if not isinstance(tokens[1], yaml.BlockMappingStartToken):
        return None
    return [token for token in tokens if isinstance(token, yaml.ScalarToken) and _SIGN in token.value]
