"""Where the model blocks and the double braces stand in LaTeX. Code and comments hold no braces of ours."""

import re
from collections.abc import Iterator

from derive.documents.comments import blocks
from derive.documents.modes import TOKENS, Modes
from derive.documents.source import BLANK, BRACES, CAPTION, Block, Braces, Lines, Setting, braces

_CODE = re.compile(
    r"(?:[BL]?[Vv]erbatim|(?:sp|boxed)verbatim|lstlisting|tcblisting|minted|alltt|comment|filecontents"
    r"|S(?:input|output|code)|Code(?:Input|Output)?|(?:py|lua|jl)(?:code|block|verbatim|console)"
    r"|sage(?:block|silent|verbatim))\*?"
)
_DEFINED_CODE = re.compile(r"\\(?:lstnewenvironment|DefineVerbatimEnvironment|newtcblisting)\{(\w+)\}")
_START = r"(?<![^\r\n\ufeff])[ \t]*+"  # of a line
_CHUNK = rf"{_START}<<[^\r\n]*>>="  # of Sweave and knitr
_AFTER_CHUNK = re.compile(rf"{_START}@(?=\s|%|\Z)|(?={_CHUNK})|\Z")
_AFTER_SKIPPED = re.compile(r"\\(?:fi|else)(?![A-Za-z])|\Z")
_NESTED = r"\{(?:[^{}\r\n]|\{(?:[^{}\r\n]|\{(?:[^{}\r\n]|\{[^{}\r\n]*+\})*+\})*+\})*+\}"
_KEYS = r"(?:\[[^\]\r\n]{0,200}\])?"
_BRACES = re.compile(rf"(?P<braces>{BRACES})", re.VERBOSE)
_LATEX = re.compile(
    rf"""(?P<comment>%[^\r\n]*)
    |(?P<chunk>{_CHUNK})
    |(?P<skipped>{_START}\\iffalse(?=[ \t]*[%\r\n]))
    |\\(?:Sexpr|py|sage|path){_NESTED}
    |\\(?:(?:[Vv]erb\*?|lstinline|url|href){_KEYS}|mint(?:inline)?{_KEYS}\{{[\w+#-]*\}})
        (?:{_NESTED}|(?P<fence>[^\w\s{{])[^\r\n]{{0,2000}}?(?P=fence))
    |(?P<braces>{BRACES})
    |(?P<blank>{BLANK})
    |{TOKENS}""",
    re.VERBOSE,
)


def scan(lines: Lines) -> list[Block | Braces]:
    comments: list[int] = []
    found = list(_braces(lines, 0, len(lines.text), Setting(latex=True), comments))
    return sorted([*blocks(lines, comments), *found], key=lambda each: each.start)


def _braces(lines: Lines, position: int, stop: int, setting: Setting, comments: list[int]) -> Iterator[Braces]:
    """`comments` gathers the lines that hold nothing but a comment."""
    text, modes = lines.text, Modes()
    defined = {rf"\begin{{{name}}}" for name in _DEFINED_CODE.findall(text, position, stop)}
    while match := _LATEX.search(text, position, stop):
        kind, position = match.lastgroup, match.end()
        if kind == "braces":
            yield braces(match, setting._replace(mode=modes.here()))
            if not match["closed"]:  # otherwise the % of .1% would start a comment
                position = match.start() + 2
                for brace in re.finditer(r"\{", "{{"):
                    modes.read(brace)
        elif kind == "comment":
            index = lines.index(match.start())
            comments += [index] * lines[index].lstrip().startswith("%")
        elif kind == "chunk":
            for caption in CAPTION.finditer(text, *match.span()):
                yield from _braces(lines, *caption.span("caption"), setting._replace(quoted=True), [])
            position = next(_AFTER_CHUNK.finditer(text, position)).end()
        elif kind == "skipped":
            position = next(_AFTER_SKIPPED.finditer(text, position)).end()
        elif kind == "inner" and (match[0] in defined or _CODE.fullmatch(match[0][len(r"\begin{") : -1])):
            end = text.find(match[0].replace("begin", "end", 1), position)
            position = len(text) if end < 0 else end
        elif match[0].startswith((r"\url", r"\href")):  # an address may hold a %, which is no comment there
            inside = text.find("{", *match.span()) + 1 or position
            yield from (braces(each, setting) for each in _BRACES.finditer(text, inside, position))
        elif kind == "blank":
            modes.end_paragraph()
        else:
            modes.read(match)
