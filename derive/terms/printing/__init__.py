"""Terms as model text, as plain Unicode, and as TeX."""

from derive.terms.printing.language import ATOM, Code, decimal
from derive.terms.printing.plain import Book, Text
from derive.terms.printing.tex import Latex, MarkdownMath

__all__ = [
    "ATOM",
    "Book",
    "Code",
    "Latex",
    "MarkdownMath",
    "Text",
    "book",
    "code",
    "decimal",
    "latex",
    "markdown_math",
    "text",
]

code, text, book, latex, markdown_math = Code(), Text(), Book(), Latex(), MarkdownMath()
