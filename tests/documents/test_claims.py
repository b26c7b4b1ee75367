"""A claim is checked however it is typed, and a model in comments loses no statement."""

import pytest

from derive import InputError, render_text
from derive.documents.document import WrongFigure

MODEL = "x ~ Normal(1, 1); theta1 ~ Uniform(0, 4); λ = 3; risk_ratio = 1/8; θ̂ = 2"
HEADS = {"markdown": f"```derive hide\n{MODEL}\n```\n", "latex": f"% derive hide\n% {MODEL}\n% end\n"}
# Each has one N, which is right as 5 and wrong as 6.
CLAIMS = [
    (r"{{ P(x < 1) ≈ N0\% }}", "50%"),
    (r"{{ P(x < 1) \approx N0\,\% }}", "50%"),
    (r"{{ P(x < 1) $\approx$ N0~\% }}", "50%"),
    (r"{{ P(x \le 1) \approx N0% }}", "50%"),
    (r"{{ P(x \leq 1) \simeq 0.N }}", "0.5"),
    (r"{{ P(x \< 1) \~= 0.N }}", "0.5"),
    (r"{{ P(x \> 1) ~= 0.N }}", "0.5"),
    (r"{{ P(x &lt; 1) &asymp; 0.N }}", "0.5"),
    (r"{{ P(x &#62; 1) ≈ N0&#37; }}", "50%"),
    (r"{{P(x<1)≈0.N}}", "0.5"),
    (r"{{\Pr\left(x \geq 1\right)\approx0.N}}", "0.5"),
    (r"{{risk_ratio≈0.12N}}", "0.125"),
    (r"{{ risk\_ratio \* 4 ≈ 0.N }}", "0.5"),
    (r"{{ \mathrm{mean}(\theta_{1}) + \lambda \approx N }}", "5"),
    (r"{{ \hat{\theta}^{2} + \frac{1}{2} \cdot \sqrt{4} \approx N }}", "5"),
    (r"{{ \Phi(0)/10^{7} \approx N.0 \times 10^{-8} }}", "5.0e-8"),
    (r"{{ P(x \textless{} 1) \approx 0.N }}", "0.5"),
]


@pytest.mark.parametrize("markup", HEADS)
@pytest.mark.parametrize(("claim", "shown"), CLAIMS)
def test_a_typeset_claim_is_checked(markup, claim, shown):
    shown = shown.replace("%", r"\%") if markup == "latex" else shown
    assert render_text(HEADS[markup] + claim.replace("N", "5") + " {{ λ }}", markup).text == shown + " 3"
    with pytest.raises(WrongFigure):
        render_text(HEADS[markup] + claim.replace("N", "6"), markup)


def test_a_typeset_claim_is_checked_in_a_block():
    with pytest.raises(WrongFigure, match="should be 50%"):
        render_text("% derive\n% theta ~ Normal(0, 1); P(\\theta \\le 0) \\approx 60\\%\n% end", "latex")


def test_names_and_filters_may_be_typeset_too():
    assert render_text(HEADS["latex"] + r"{{ risk\_ratio }}", "latex").text == "0.125"
    assert render_text(HEADS["latex"] + r"{{ theta1 | interval 50\% | upper | .0\% }}", "latex").text == r"300\%"
    assert render_text(HEADS["markdown"] + r"{{ P(x \ge 1) &#124; .2f }}").text == "0.50"


@pytest.mark.parametrize("markup", HEADS)
@pytest.mark.parametrize(
    "text",
    [
        r"{{ P(x \prec 1) ≈ 0.5 }}",
        r"{{ P(x \in A) }}",
        r"{{ P(x < 1) \sim 0.5 }}",
        r"{{ P(x < 1) ≈ 0{,}5 }}",
        r'{{ P(x < 1) ≈ "0.5" }}',
        r"{{ P(x' < y') }}",
        r"{{ P(x < 1 & x > 0) }}",
        r"{{ `P(x < 1)` ≈ 0.5 }}",
        r"{{ tt \approx 0.5 }}",
        r"{{ P(x < 1) \approx 0.5 }",
        r"$\frac{{P(x < 1)}}{2}$",
    ],
)
def test_a_question_that_is_not_understood_is_an_error(markup, text):
    with pytest.raises(InputError) as raised:
        render_text(HEADS[markup] + text, markup)
    assert raised.value.place.line == 4


def test_an_error_is_placed_in_what_was_typed():
    with pytest.raises(InputError, match="yy is not defined") as raised:
        render_text(HEADS["latex"] + r"{{ P(\theta_1 \le yy) }}", "latex")
    assert (raised.value.place.column, raised.value.place.length) == (19, 2)


@pytest.mark.parametrize("markup", HEADS)
def test_other_templates_and_tex_pass_through(markup):
    text = (
        r"{{ page.title }} {{ len(items) }} {{ max(items) }} {{ var('x') }} {{ $x | lower }} {{ .Params.x }} "
        r'{{ "x" | upper }} {{ a && x }} $ {{ \lambda }} {{\approx}} y_{{x \approx 1}} \frac{{P(A \cap B)}}{{P(B)}} $'
    )
    assert render_text(HEADS[markup] + text, markup).text == text


PRIOR = "% derive\n% p ~ Beta(1, 1)\n% y ~ Binomial(20, p)\n"
ASK = "\n{{ mean(p) | .3f }}"


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
@pytest.mark.parametrize("gap", ["\n", "\n\n \t\n", "%\n\n% # the data\n\n"])
def test_a_block_runs_over_blank_lines_to_its_end(gap, newline):
    source = (PRIOR + gap + "% observe y = 14\n% end\n" + ASK).replace("\n", newline)
    assert render_text(source, "latex").text.endswith("0.682")  # 15/22
    assert render_text(source.replace("derive", "derive hide"), "latex").text == newline + "0.682"


def test_a_block_without_an_end_stops_before_the_next():
    remarks = "\n% n = 20\n% observe that p > 0\n% y ~ Normal(0, 1) is the null\n"
    source = PRIOR + ASK + remarks + "% derive\n\n% p ~ Beta(1, 3)\n% end" + ASK
    assert [line for line in render_text(source, "latex").text.split("\n") if line[:1] == "0"] == ["0.500", "0.250"]


@pytest.mark.parametrize(
    ("source", "line", "message"),
    [
        (PRIOR + "\n% observe y = 14\n", 5, "outside the derive block"),
        (PRIOR + "Text.\n% observe y = [14,\n% 12]\n", 5, "outside the derive block"),
        (PRIOR + "observe y = 14\n", 4, "outside the derive block"),
        (PRIOR + "% end\n% observe y > 13\n", 5, "outside the derive block"),
        (PRIOR + "\n% z ~ Bernoulli(p)\n", 5, "outside the derive block"),
        (PRIOR + "\n% q = 1 - p\n", 5, "outside the derive block"),
        (PRIOR + "\n% mean(p) \\approx 0.7\n", 5, "outside the derive block"),
        ("% observe y = 14\n" + PRIOR, 1, "outside the derive block"),
        (PRIOR + "observe y = 14\n% end\n", 4, "no comment"),
        (PRIOR + "% end\n% end\n", 5, "closes no derive block"),
        ("% drive\n% p ~ Beta(1, 1)\n% end\n", 3, "closes no derive block"),
        (PRIOR + "% end\n% derive the new model\n% p ~ Beta(2, 1)\n", 5, "options"),
    ],
)
def test_no_statement_is_dropped(source, line, message):
    with pytest.raises(InputError, match=message) as raised:
        render_text(source + ASK, "latex")
    assert raised.value.place.line == line
