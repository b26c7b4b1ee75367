"""What a fenced block of Markdown holds, going by the words after its fence."""

import re
from functools import cache
from typing import Literal, NamedTuple

_DIRECTIVE = re.compile(r"\{(?P<name>[A-Za-z][\w:+#-]*)(?P<options>[\s,].*)?\}(?P<title>.*)")
# MyST's directives and knitr's engines that hold code, other than those that are named for a language.
_CODE = re.compile(
    r"(?:source)?code(?:-.*)?|.*include|.*-literal|doctest|test(?:code|output|setup|cleanup)|ipython.*|jupyter-.*"
    r"|thebe-.*|plot|program-output|productionlist|toctree|bibliography|highlight|mermaid|ojs|di?graph|tikz|uml"
    r"|plantuml|rscript|rcpp|cpp11|webr.*|pyodide.*|shinylive.*|node|fortran95|glue(?:_.*)?|verbatim|embed|cat|exec"
    r"|comment|cc|myst|sage|d2|targets"
)
_OTHER_MARKUP = ("eval-rst", "raw")


class Directive(NamedTuple):
    """`title` is prose on the fence's own line. "other" is text in a markup that we do not read."""

    holds: Literal["code", "math", "prose", "latex", "other"]
    title: str = ""


def directive(info: str) -> Directive:
    """There is no end to MyST's directives of prose, so a name in braces holds prose unless it is known for code."""
    words = " ".join(info.lower().split())
    if words in ("{=latex}", "{=tex}", "{raw} latex", "{raw} tex", "{raw:latex}"):
        return Directive("latex")
    if words in ("{=html}", "{raw} html"):
        return Directive("prose")
    if words == "math" or words.startswith("{=") or not (match := _DIRECTIVE.fullmatch(info.strip())):
        return Directive("math" if words == "math" else "other" if words.startswith("{=") else "code")
    name = match["name"].lower()
    if name in _OTHER_MARKUP or name == "math":
        return Directive("math" if name == "math" else "other", match["title"])
    if _CODE.fullmatch(name) or name in _languages():
        return Directive("code")
    return Directive("prose", match["title"])


@cache
def _languages() -> frozenset[str]:
    from pygments.lexers import get_all_lexers

    return frozenset(alias for _, aliases, _, _ in get_all_lexers(plugins=False) for alias in aliases)
