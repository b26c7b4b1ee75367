"""Whatever is not a placeholder passes through, and only our own errors come out."""

from contextlib import suppress

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from derive import DeriveError, render_text

MODEL = {"markdown": "```derive\nx ~ Point(7); t = 2\n```\n\n", "latex": "% derive\n% x ~ Point(7); t = 2\n\n"}
OTHERS = [
    r"$\frac{{t}}{{x}} + x^{{2}} + {{t}} + {{P(A|B)}} + \frac{{ t }}{2} + {{\|x\|}}$",
    r"\textbf{{P(x)}} {{\bf t}} title = {{The Mean of x}}",
    "{{< include x.qmd >}} {{% note x %}} {{ page.title }} {{ key }} {{ name | upper }} {{ name | e }} {{}} {{ }}",
    r"\{{ mean(x) }} {{ a\n\nb }} }} {{ {{{{",
]
CODE = {
    "markdown": [
        "`{{ mean(x) }}` ``a ` {{ mean(x) }}`` `a\n{{ mean(x) }}`",
        "```python\n{{ mean(x) }}\n```",
        "````markdown\n```derive\n?\n```\n{{ mean(x) }}\n````",
        "> - ~~~\n>   {{ mean(x) }}\n>   ~~~",
        "    {{ mean(x) }}",
        "<!-- a\n\n{{ mean(x) }} --> <code>{{ mean(x) }}</code>",
        "```{code-block} python\n{{ mean(x) }}\n```",
        "a stray ` tick",
    ],
    "latex": [
        r"\verb|{{ mean(x) }}| \verb*+%+ \lstinline{{{ mean(x) }}} % {{ mean(x) }}",
        "\\begin{verbatim}\n% derive\n% ?\n{{ mean(x) }}\n\\end{verbatim}",
        "\\begin{minted}{python}\n{{ mean(x) | .2f }}\n\\end{minted}",
    ],
}


@pytest.mark.parametrize("newline", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize(("markup", "text"), [(markup, text) for markup in CODE for text in OTHERS + CODE[markup]])
def test_other_braces_and_code_pass_through(markup, text, newline):
    before = f"\ufeff{MODEL[markup]}{text}\n\n".replace("\n", newline)
    assert render_text(before + "{{ mean(x) }}", markup).text == before + "7"


def test_a_misspelt_name_is_noted():
    assert render_text("a\n{{ tt }} {{< meta a >}} x^{{2}}").notes == ["line 2: {{ tt }} is left as it is"]


INERT = ["{", "}", "{{", "}}", "`", "```", "~~~", "$", "$$", "\\", "%", "|", '"', " ", "    ", "\t", "> ", "- ", "a"]
INERT += [
    "\n",
    "\r\n",
    "\r",
    "\n\n",
    "<!--",
    "-->",
    "<pre>",
    r"\verb",
    r"\begin{verbatim}",
    r"\[",
    "\x0c",
    "\u2028",
    "é",
]
INERT += ["\udce9", "\ufeff", "```{note}\n", "```math\n"]
LIVE = ["{{ ", " }}", "mean(x)", "x", "t", "hpd(x, 0.5)", " | ", ".2f", "steps", "exact", "equation", "interval", "to"]
LIVE += ["item 1", "lower", "mass", "figure a.svg", "report", "a:", " ≈ 7", "[", "(", "derive", "% derive\n", " from a"]


def texts(pieces):
    return st.lists(st.sampled_from(pieces), max_size=25).map("".join)


@settings(max_examples=400, deadline=None, derandomize=True)
@given(texts(INERT), texts(INERT), st.sampled_from(list(MODEL)))
def test_only_the_placeholder_can_change(before, after, markup):
    before, placeholder = f"{MODEL[markup]}{before} ", "{{ mean(x) | .1f }}"
    assert render_text(before + after, markup).text == before + after
    assert render_text(before + placeholder + after, markup).text in (before + p + after for p in (placeholder, "7.0"))


@settings(max_examples=400, deadline=None, derandomize=True)
@given(texts(INERT + 3 * LIVE) | texts(LIVE[2:]).map("{{{{ {} }}}}".format), st.sampled_from(list(MODEL)))
def test_only_our_errors_come_out(text, markup):
    with suppress(DeriveError):
        assert render_text(MODEL[markup] + text, markup).text.startswith(MODEL[markup])
