"""Terms as model text, as plain Unicode, and as TeX."""

from derive.terms.printing.language import ATOM, Code, decimal
from derive.terms.printing.plain import Text
from derive.terms.printing.tex import Latex, MarkdownMath

__all__ = ["ATOM", "Code", "Latex", "MarkdownMath", "Text", "code", "decimal", "latex", "markdown_math", "text"]

code, text, latex, markdown_math = Code(), Text(), Latex(), MarkdownMath()
