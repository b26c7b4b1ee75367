"""Prose, code, mathematics and the text within it are told apart. @ stands for a placeholder."""

import pytest
import yaml

import derive
from derive import render_text

MODEL = "a = 3; t = 1/8; r = sqrt(2)"
TINY = "{{ t/1e9 | .2e }}"
IN_TEXT, IN_MATH = "1.25e-10", r"1.25 \times 10^{-10}"


def rendered(text, markup="markdown"):
    model = f"\n\n% derive hide\n% {MODEL}\n% end" if markup == "latex" else f"\n\n```derive hide\n{MODEL}\n```"
    return render_text(text + model, markup).text.removesuffix("\n\n")


PROSE = [
    "A[^1]\n\n[^1]: First @\n\n    Second @\n\n    - third @",
    "Term @\n:   First @\n\n    Second @\n\nOther\n\n  ~ Third\n\n    @",
    "---\ntitle: Of @\nabstract: |\n    First @\n\n    Second @\nbook:\n    summary: >\n\n        @\n---\n@",
    "---\n\nBetween two rules, @\n\n---",
    *(f"```{{{name}}}\n@\n```" for name in ("aside", "grid-item-card", "prf:lemma", "glossary", "blockquote", "ours")),
    "```{admonition} Title @\n:class: tip\n\n@\n```",
    "````{figure} a.png\n:alt: @\n\n```{note} @\n@\n```\n````",
    ":::{admonition} Title @\n@\n:::",
    '::: {.callout-note title="@"}\n::: inner\n@\n:::\n@\n:::',
    '!!! note "Title @"\n\n    @\n\n??? tip "@"\n\n    @',
    "!!! note\n\n    @\n\n\n    @",
    "| a | b |\n|--|--|\n| $5 | @ |\n| US$ | @ in CA$ |",
    '=== "Tab"\n\n    @',
    "a.  First\n\n    @\n\n(ii) Second\n\n     @",
    ":field: First\n\n    @",
    "```{theorem, name='A'}\n@\n```",
    "{sub}`@` {abbr}`A (@)` [@](a.html?b=@) <b title='@'>@</b>\n\n[ref]: a.html '@'",
    "```{=html}\n<p>@</p>\n```",
    "```{python}\n#| fig-subcap:\n#|   - @\n```",
    "Dear: $$\n\n@\n\n$$\na\n$$ {#eq-a}\n\n@\n\n$$\nb\n$$",
    "<div>\n@\n</div>",
    "```{code-block} python\n:caption: @\n\n1\n```",
    '```{r a, fig.cap="@", echo=FALSE}\n#| fig-cap: @\n1\n```',
    "$5 or @, and $x$ @ 10$^{-3}$ @ ($y$) $9 `$` @",
    r"$\text{a @}$ $$\text{$x$ @ \textbf{@}} \tag{@}$$",
]
MATH = [
    "{math}`x = @`",
    ":::{math}\n:label: a\n\n@\n:::",
    "```{math} @\n@\n\n@\n```",
    "$`@`$ 2$@$ $a$$@$ \\(@\\) $\\text{a} @$ $$\\text{a $@$}$$",
    "So\n$$\na\n- @\n$$",
    "\\begin{align}\n@\n\\end{align}",
    "$$\n\n@\n\n@\n\n$$ (label)",
    "- a\n\n  :::{math}\n  @\n  :::",
    "---\nabstract: |\n    $@$\n---",
]
CODE = [
    ":::{code-block} python\n@\n\n@\n:::",
    "::::{note}\n:::{code-cell} ipython3\n@\n:::\n::::",
    "::: {.panel}\n```r\n:::\n@\n```\n:::",
    *(f"```{{{name}}}\n@\n```" for name in ("r", "r a, b=1", "python", "Rcpp", "stan", "ojs", "mermaid", ".r", "code")),
    "`r mean(@)` `{python} @` {code}`@` {eval}`@`",
    "---\n# @\nabstract: |\n    `@`\n---",
    "[^1]: A\n\n        @",
    '```{r, a=@}\nplot(fig.cap="@")\n#| @\n```',
    "A <!-- b\n\n@ --> <kbd>@</kbd>",
]
LATEX_PROSE = [
    r"$\text{a @} \mbox{\textbf{a} @}$ \[\tag{@}\] @",
    r"\newcommand{\be}{\begin{equation}} @ \begin{tabular}{>{$}c<{$}} @ \end{tabular}",
    r"\begin{align} a \intertext{so @} \end{align} \ensuremath{x} @",
    '<<a, fig.cap="@">>=\n1\nAT\n@ \\Sexpr{1} @',
]
LATEX_MATH = [
    r"\ensuremath{x = @} $\text{a $@$ \(@\) \ensuremath{x^{2} @}} @ \textcolor{red}{ @ }$",
    r"\begin{equation}\begin{split} \left[ @ \right) \end{split} @ \end{equation}",
]
LATEX_CODE = [
    "<<a, echo=FALSE>>=\nmean(@)\n\n% end\n<<>>=\ndf$x %*% @\nAT % def",
    r"\Sexpr{mean(@)} \mintinline{c++}{@} \mintinline[a]{r}|@| \mint{r}|@|".replace("|@|", "!@!"),
    "\\iffalse\n% derive\n% ?\n@\n\\fi",
    "\\begin{Sinput}\n@\n\\end{Sinput}",
    "\\lstnewenvironment{rcode}{}{}\n\\begin{rcode}\n@\n\\end{rcode}",
]


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
@pytest.mark.parametrize(
    ("markup", "text", "shown"),
    [
        (markup, text, shown)
        for markup, kinds in {"markdown": (PROSE, MATH, CODE), "latex": (LATEX_PROSE, LATEX_MATH, LATEX_CODE)}.items()
        for texts, shown in zip(kinds, (IN_TEXT, IN_MATH, TINY), strict=True)
        for text in texts
    ],
)
def test_each_setting(markup, text, shown, newline):
    def spelt(value):
        return text.replace("@", value).replace("AT", "@").replace("\n", newline)

    assert rendered(spelt(TINY) + 2 * newline + TINY, markup) == spelt(shown) + 2 * newline + IN_TEXT


def test_a_model_may_stand_in_any_container():
    assert render_text("> ```derive hide\n>\tb = 1\n> ```\n{{ b }}").text == "1"
    source = "[^1]: A\n\n    ```derive hide\n    b = 1 # {{ b }}\n    ```\n    {{ b }}\n\n"
    source += "````{aside}\n```derive\nb = 2\n```\n````\n"
    assert render_text(source + "{{ b }}").text == "[^1]: A\n\n    1\n\n````{aside}\n```derive\nb = 2\n```\n````\n2"


@pytest.mark.parametrize(
    ("text", "why"), [("    {{ a }}", "indented"), ("```{eval-rst}\n{{ a }}\n```", "not Markdown")]
)
def test_a_placeholder_in_doubtful_code_is_noted(text, why):
    source = f"```derive\n{MODEL}\n```\n\n{text}"
    done = render_text(source)
    assert done.text == source and len(done.notes) == 1 and why in done.notes[0]


@pytest.mark.parametrize(
    ("markup", "text", "expected"),
    [
        ("latex", r"$\text{is {{ r | exact }}}$", r"$\text{is \ensuremath{\sqrt{2}}}$"),
        ("latex", r"\ensuremath{x = {{ r | exact }}}", r"\ensuremath{x = \sqrt{2}}"),
        ("latex", r"$\frac{{ mean(t) }}{{ mean(a) }} x^{{ t | .3f }}$", r"$\frac{0.125}{3} x^{0.125}$"),
        ("latex", r"$\text{{ t/1e9 | .0e }}$ \textbf{{mean(t)}}", r"$\text{1e-10}$ \textbf{0.125}"),
        ("markdown", r"$\text{is {{ r | exact }} here}$", r"$\text{is }\sqrt{2}\text{ here}$"),
        ("markdown", "```{=latex}\n{{ t | percent }}\n```", "```{=latex}\n12.5\\%\n```"),
        ("markdown", "{math}`{{ t | percent }}` $`{{ t | percent }}`$", r"{math}`12.5\%` $`12.5\%`$"),
        ("markdown", "$p = {{ t | percent }}.$ a", "$p = 12.5$%. a"),
        ("markdown", "$p = {{ t | percent }} < {{ 2*t | .0% }}$", "$p = 12.5$% $< 25$%"),
        ("markdown", "{{ t | equation | percent }}", "$t = \\frac{1}{8} \\approx 12.5$%"),
        ("markdown", r"$\left( {{ t | percent }} \right)$", r"$\left( 12.5\text{ percent} \right)$"),
        ("pandoc", "\\begin{table}\n\n{{ t | percent }}\n\\end{table}", "\\begin{table}\n\n12.5\\%\n\\end{table}"),
        ("pandoc", r"$$ {{ t | percent }} \text{or {{ t | percent }}}$$", r"$$ 12.5\% \text{or 12.5}\%\text{}$$"),
    ],
)
def test_a_value_fits_its_place(markup, text, expected):
    assert rendered(text, markup) == expected


def test_an_interval_in_percent_leaves_the_mathematics_twice():
    source = "```derive hide\nu ~ Uniform(0, 1)\n```\n$I = {{ u | interval 0.5 | .0% }}$."
    assert render_text(source).text == "$I = [25$%, $75$%]."


@pytest.mark.parametrize(
    "table",
    [
        "+------------+---+\n| @ | b |\n+------------+---+",
        "a           b\n----------  ---\n@  2",
        "---------------\na           b\n----------  ---\n@  2\n\n@  2\n\n@  2\n---------------",
    ],
)
def test_a_value_moves_no_column_of_a_pandoc_table(table):
    assert (
        rendered(table.replace("@", "${{ 2*a }}$") + "\n\n{{ a }}  b") == table.replace("@", "$6$        ") + "\n\n3  b"
    )
    with pytest.raises(derive.InputError, match="wider"):
        rendered(table.replace("@", "{{a|.20f}}"))


def test_front_matter_stays_yaml():
    text = rendered("---\na: \"{{ r | exact }} {{ t \\\\approx 0.125 }}\"\nb: '{{ r | exact }}'\n---")
    assert yaml.safe_load(text.strip("-")) == {"a": r"$\sqrt{2}$ 0.125", "b": r"$\sqrt{2}$"}


@pytest.mark.parametrize(("name", "shown"), [("a.qmd", r"$25\%$"), ("a.Rmd", r"$25\%$"), ("a.md", "$25$%")])
def test_the_suffix_says_that_only_pandoc_will_read_it(tmp_path, name, shown):
    (tmp_path / name).write_text("${{ 1/4 | .0% }}$")
    assert derive.render(tmp_path / name).text == shown
