"""Where the model blocks and the double braces stand. Code samples and comments hold neither."""

import re
from bisect import bisect_right
from collections.abc import Iterator
from typing import NamedTuple

from derive.errors import InputError, Place

_BREAK = r"(?:\r\n|\r(?!\n)|\n)"
_BLANK = rf"{_BREAK}[ \t>]*+(?=[\r\n])"
# Between the braces: no brace or backtick outside quotes, and no blank line. The bounds keep the scan linear.
_BRACES = rf"""\{{\{{(?P<body>(?:"[^"\r\n]{{0,400}}+"|(?!{_BLANK})[^{{}}`]){{0,2000}}+)(?P<closed>\}}\}})?"""
_MATH = r"equation|align|alignat|flalign|gather|multline|eqnarray|displaymath|math|dmath|IEEEeqnarray"
_COMMON = rf"""(?=\{{\{{(?!\{{))(?P<braces>{_BRACES})
    |(?P<blank>{_BLANK})
    |(?P<open>\\[(\[]|\\begin\{{(?:{_MATH})\*?\}})
    |(?P<close>\\[)\]]|\\end\{{(?:{_MATH})\*?\}})
    |(?P<dollars>\$\$?)
    |\\[^\r\n]"""
_MARKDOWN = re.compile(
    rf"""(?P<stray>(?<![^\r\n])[ \t]*+(?:`{{3,}}+|~{{3,}}+|:{{3,}}+)[ ]?\{{?\.?derive\b[^`\r\n]*+(?!`))
    |(?P<ticks>`+)
    |(?P<raw><!--|<(?:pre|code|script|style)(?=[\s>]))
    |{_COMMON}""",
    re.VERBOSE,
)
_LATEX = re.compile(
    rf"""(?P<comment>%[^\r\n]*)
    |(?P<raw>\\begin\{{(?P<name>(?:[BL]?[Vv]erbatim|lstlisting|minted|alltt|comment|filecontents)\*?)\}})
    |\\(?:verb\*?|lstinline(?:\[[^\]\r\n]{{0,200}}\])?|mintinline\{{\w+\}}|url|href)
        (?:\{{(?:[^{{}}\r\n]|\{{(?:[^{{}}\r\n]|\{{[^{{}}\r\n]*+\}})*+\}})*+\}}
        |(?P<fence>[^\w\s{{])[^\r\n]{{0,2000}}?(?P=fence))
    |{_COMMON}""",
    re.VERBOSE,
)
# Pandoc's rule, by which $5 and $10 are money; and mathematics with a space inside both dollar signs.
_INSIDE = rf"(?:\\[^\r\n]|(?!{_BLANK})[^$\\`])++"
_INLINE_MATH = re.compile(rf"\$(?:`[^`$]++`\$|(?=\S){_INSIDE}(?<=\S)\$(?!\d)|(?=\s){_INSIDE}(?<=\s)\$(?!\d))")
_MARKED = re.compile(r"(?:\{\s*\.?derive(?P<inner>[\s,][^{}]*)?\}|derive)(?P<outer>[\s,:{].*)?", re.IGNORECASE)
_OPENER = re.compile(r"%+\s*(?:\\begin\{derive\}|derive:?)(?P<options>(?:\s+[\w-]+){0,4})\s*", re.IGNORECASE)
_CLOSER = re.compile(r"\s*(?:\\end\{derive\}|end(?:\s+derive)?)\s*", re.IGNORECASE)
_OPTIONS = re.compile(r"(?:(?!(?:from|hide)\b(?!-))(?P<name>[\w-]+) ?)?(?:from (?P<parent>[\w-]+) ?)?(?P<hide>hide)?")
_PROSE_DIRECTIVES = re.compile(
    r"\{(?:note|tip|hint|important|warning|caution|attention|danger|error|seealso|admonition|topic|sidebar|margin"
    r"|epigraph|figure|table|list-table|dropdown|card|tab-set|tab-item|exercise|solution|prf:\w+)\}.*"
)
_DEEPEST = 10  # directives within one another


class Block(NamedTuple):
    """`start` to `stop` is what the output replaces by `replacement`. `line` is that of the model's first line."""

    start: int
    stop: int
    replacement: str
    text: str
    line: int
    name: str | None
    parent: str | None


class Braces(NamedTuple):
    """`{{ body }}`, which may or may not be a placeholder."""

    start: int
    stop: int
    body: str
    in_math: bool
    closed: bool


class Lines:
    """A text by lines, which are counted from 0 here and from 1 in a `Place`."""

    def __init__(self, text: str) -> None:
        self.text = text
        ends = list(re.finditer(_BREAK, text))
        self.starts = [int(text.startswith("\ufeff")), *(end.end() for end in ends), len(text)]
        self.count = len(ends) + 1
        self.newline = ends[0][0] if ends else "\n"

    def __getitem__(self, index: int) -> str:
        return self.text[self.starts[index] : self.starts[index + 1]].rstrip("\r\n")

    def index(self, offset: int) -> int:
        return max(0, bisect_right(self.starts, offset, hi=self.count) - 1)

    def place(self, start: int, stop: int) -> Place:
        index = self.index(start)
        line, column = self[index], start - self.starts[index]
        return Place(index + 1, column + 1, line, min(stop - start, len(line) - column))

    def whole(self, index: int) -> Place:
        return self.place(self.starts[index], self.starts[index + 1])


def scan(lines: Lines, latex: bool) -> list[Block | Braces]:
    if latex:
        return list(_scan_latex(lines))
    found: list[Block | Braces] = []
    position = 0
    for first, last, kind in [*_fences(lines, lines.text.removeprefix("\ufeff")), (lines.count, lines.count, None)]:
        found += _scan_prose(lines, position, lines.starts[first])
        position = lines.starts[last]
        if isinstance(kind, Block):
            found.append(kind)
        elif kind == "math":
            found += (each._replace(in_math=True) for each in _scan_prose(lines, lines.starts[first], position))
    return found


def _fences(lines: Lines, text: str, offset: int = 0, depth: int = 0) -> Iterator[tuple[int, int, Block | str | None]]:
    """The runs of lines that are not prose, each with its model, "math", or None for code."""
    from markdown_it import MarkdownIt

    for token in MarkdownIt("commonmark").disable("inline").parse(text):
        if token.type not in ("fence", "code_block") or token.map is None:
            continue
        (first, last), info = (line + offset for line in token.map), token.info.strip()
        if marked := _MARKED.fullmatch(info):
            if token.content.count("\n") != last - first - 2 or token.content[-1:] not in ("", "\n"):
                raise InputError("this derive block is never closed", lines.whole(first))
            yield first, last, _fenced(lines, first, last, token.markup, token.content, marked)
        elif (math := info in ("math", "{math}")) or (_PROSE_DIRECTIVES.fullmatch(info) and depth < _DEEPEST):
            end = first + 1 + token.content.count("\n")
            yield first, first + 1, None
            yield from [(first + 1, end, "math")] if math else _fences(lines, token.content, first + 1, depth + 1)
            yield end, last, None
        else:
            yield first, last, None


def _fenced(lines: Lines, first: int, last: int, fence: str, text: str, marked: re.Match[str]) -> Block:
    """The output keeps the block, marked plainly: Quarto and MyST would try to run `{derive}`."""
    words = f"{marked['inner'] or ''} {marked['outer'] or ''}".split()
    if not (options := _OPTIONS.fullmatch(" ".join(word.removeprefix("#") for word in words))):
        mend = "Write derive [NAME] [from NAME] [hide]."
        raise InputError("this block's options are not understood", lines.whole(first), mend)
    start = lines.starts[first]
    if options["hide"]:
        span = start, lines.starts[last], ""
    else:
        info = start + lines[first].index(fence) + len(fence)
        span = (info, start + len(lines[first]), "derive") if marked[0] != "derive" else (info, info, "")
    return Block(*span, text, first + 2, options["name"], options["parent"])


def _braces(match: re.Match[str], in_math: bool) -> Braces:
    return Braces(*match.span(), match["body"], in_math, bool(match["closed"]))


def _after(braces: re.Match[str]) -> int:
    """Where the scan goes on. The % of `.1%` starts no comment, but TeX's own groups may open mathematics."""
    plain = braces["closed"] and not re.search(r"[\\$]", re.sub(r'"[^"]*"', "", braces["body"]))
    return braces.end() if plain else braces.start() + 2


def _scan_prose(lines: Lines, position: int, stop: int) -> Iterator[Braces]:
    text, displayed, inline_until = lines.text, False, 0
    unclosed: dict[str, int] = {}  # how far each closer is known to be absent
    while match := _MARKDOWN.search(text, position, stop):
        kind, position = match.lastgroup, match.end()
        if kind == "braces":
            yield _braces(match, displayed or match.start() < inline_until)
            position = _after(match)
        elif kind == "stray":  # to pass over it would leave its numbers to the model before
            mend = "Fence it with backticks, and leave a blank line before it."
            raise InputError("Markdown does not read this as a fenced block", lines.place(*match.span()), mend)
        elif match.start() < inline_until:
            continue
        elif kind in ("ticks", "raw") and position > unclosed.get(match[0], 0):
            tag = "-->" if match[0] == "<!--" else f"</{match[0][1:]}>"
            closer = re.compile(rf"(?<!`){match[0]}(?!`)|(?P<blank>{_BLANK})" if kind == "ticks" else tag)
            if (end := closer.search(text, position, stop)) and not end.lastgroup:
                position = end.end()
            else:
                unclosed[match[0]] = end.start() if end else stop
        elif kind in ("open", "close", "blank"):
            displayed = kind == "open"
        elif match[0] == "$$":
            displayed = not displayed
        elif match[0] == "$" and not displayed and (span := _INLINE_MATH.match(text, match.start(), stop)):
            inline_until = span.end()


def _scan_latex(lines: Lines) -> Iterator[Block | Braces]:
    text, position, depth, dollars = lines.text, 0, 0, ""
    while match := _LATEX.search(text, position):
        kind, position = match.lastgroup, match.end()
        if kind == "braces":
            # Inside an environment, dollar signs can only be those of a \text{...}.
            yield _braces(match, bool(depth or dollars))
            position = _after(match)
        elif kind == "comment" and (block := _commented(lines, match)):
            yield block[0]
            position = block[1]
        elif kind == "raw":
            end = text.find(rf"\end{{{match['name']}}}", position)
            position = len(text) if end < 0 else end
        elif kind == "blank":
            depth, dollars = 0, ""
        elif kind in ("open", "close"):
            depth = depth + 1 if kind == "open" else max(0, depth - 1)
        elif kind == "dollars" and (dollars, match[0]) != ("$", "$$"):  # $a$$b$ closes and opens again
            dollars = "" if dollars else match[0]


def _commented(lines: Lines, comment: re.Match[str]) -> tuple[Block, int] | None:
    """The block that a comment opens, and where it ends: at `% end`, or with the run of comment lines."""
    opener = _OPENER.fullmatch(comment[0])
    if not (opener and (options := _OPTIONS.fullmatch(" ".join(opener["options"].split())))):
        return None
    first = lines.index(comment.start())
    if lines.text[lines.starts[first] : comment.start()].strip():
        return None
    last, model = first + 1, []
    while last < lines.count and (marks := re.match(r"[ \t]*%+", line := lines[last])):
        last += 1
        if _CLOSER.fullmatch(line, marks.end()):
            break
        model.append(" " * marks.end() + line[marks.end() :])  # so that columns stay as they are
    start, stop = lines.starts[first], lines.starts[last]
    block = Block(start, stop if options["hide"] else start, "", "\n".join(model), first + 2, *options.groups()[:2])
    return (block, stop) if model else None
