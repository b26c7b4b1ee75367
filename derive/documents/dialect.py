"""One parser for the Markdown of GitHub, pandoc, MyST and MkDocs: markdown-it, with its plugins."""

import re
from functools import cache

from markdown_it import MarkdownIt
from markdown_it.rules_inline import StateInline
from mdit_py_plugins.admon import admon_plugin
from mdit_py_plugins.container import container_plugin
from mdit_py_plugins.deflist import deflist_plugin
from mdit_py_plugins.dollarmath.index import math_inline_dollar
from mdit_py_plugins.field_list import fieldlist_plugin
from mdit_py_plugins.footnote import footnote_plugin
from mdit_py_plugins.front_matter import front_matter_plugin
from mdit_py_plugins.myst_role import myst_role_plugin

from derive.documents.directives import directive

_between_dollars = math_inline_dollar()
# Tables are read as paragraphs, since pandoc allows a bar in a cell's mathematics. Money in two cells is not that.
_ACROSS_CELLS = re.compile(r"[\d\s][^|]*\||[^\n]*\|[ ]*\n")
_TABLE = re.compile(r"^[ |:-]*-[ :]*\|[ |:-]*$", re.MULTILINE)


@cache
def parser() -> MarkdownIt:
    """It parses blocks. Their content is left for `parser().inline`, which finds only code, mathematics and HTML."""
    markdown = MarkdownIt("commonmark", {"maxNesting": 60})
    markdown.disable(["inline", "text_join", "reference", "emphasis", "link", "image", "entity", "autolink"])
    for plugin in (front_matter_plugin, deflist_plugin, fieldlist_plugin, admon_plugin, myst_role_plugin):
        markdown.use(plugin)
    markdown.use(footnote_plugin, inline=False, move_to_end=False)
    markdown.use(container_plugin, "verbatim", validate=_is_verbatim)
    markdown.inline.ruler.before("escape", "math_inline", _inline_math)
    return markdown


def _is_verbatim(info: str, _: str) -> bool:
    """Colon fences around prose, which pandoc and MyST nest in different ways, can be read as prose themselves."""
    return bool(re.match(r"\s*\{[A-Za-z][\w:-]*\}", info)) and directive(info).holds != "prose"


def _inline_math(state: StateInline, silent: bool) -> bool:
    """The plugin's rule, held to pandoc's: $5 and $10 are money. A space inside both dollar signs is allowed too."""
    start = state.pos
    if state.src.startswith("$$", start):  # a display may run over several blocks, and is followed as TeX is
        state.pending += "" if silent else "$$"
        state.pos += 2
        return True
    if not _between_dollars(state, True):
        return False
    inside, after = state.src[start + 1 : state.pos - 1], state.src[state.pos : state.pos + 1]
    state.pos = start
    if after.isdigit() or inside[0].isspace() != inside[-1].isspace() or not re.fullmatch("(`?)[^`]+\\1", inside):
        return False
    if _ACROSS_CELLS.match(inside) and _TABLE.search(state.src):
        return False
    return _between_dollars(state, silent)
