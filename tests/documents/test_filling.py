"""What each placeholder becomes. The expected values are from tables of the normal distribution, or by hand."""

import pytest

from derive import InputError, render_text
from derive.documents.document import WrongFigure

RATIO = "theta ~ Normal(-0.20, sd=0.18); R = exp(theta); t = 1/8"
MIXTURE = "x ~ 0.65*Normal(-5, sd=1) + 0.35*Normal(1, sd=1)"
ATOMS = "x ~ Atoms({-4: 0.10, -1: 0.40, 3: 0.35, 5: 0.15})"


def markdown(text, model=RATIO):
    return render_text(f"```derive hide\n{model}\n```\n{text}").text


def latex(text, model=RATIO):
    return render_text(f"% derive hide\n% {model}\n% end\n{text}", "latex").text


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        ("{{ mean(R) | .4f }}", "0.8321"),
        ("{{mean(R)|.2f}}", "0.83"),
        ("{{mean(R)}}", "0.8321"),
        ("{{ mean(R) | .30f }}", "0.832102207627262441796717936452"),
        ("{{ t }}", "0.125"),
        ("{{ t | .2f }} {{ 3*t | .2f }}", "0.12 0.38"),
        ("{{ 2.675 | .2f }}", "2.68"),
        ("{{ P(R < 1) | percent }}, {{ P(R < 1) | .2% }}", "86.7%, 86.67%"),
        ("$p = {{ P(R < 1) | percent }}$", "$p = 86.7$%"),
        ("$ p = {{ P(R < 1) | percent }} $", "$ p = 86.7$%"),
        ("$$\n{{ P(R < 1) | percent }}\n$$ {{ t | percent }}", "$$\n86.7\\text{ percent}\n$$ 12.5%"),
        ("```math\n{{ t | percent }}\n```", "```math\n12.5\\%\n```"),
        ("From $5 to {{ t | percent }} of $10", "From $5 to 12.5% of $10"),
        ("{{ t/1e9 | .2e }} ${{ t/1e9 | .2e }}$", r"1.25e-10 $1.25 \times 10^{-10}$"),
        (r"$\frac{{{ mean(R) | .2f }}}{2}$", r"$\frac{0.83}{2}$"),
        ("{{ mean(R) | exact }}, $x = {{ median(R) | exact }}$", r"$\exp(-0.1838)$, $x = \exp(-0.2)$"),
        ("{{ mean(R) | equation | .3f }}", r"$\mathrm{mean}(R) = \exp(-0.1838) \approx 0.832$"),
        ("{{ mean(theta) | equation | .2f }}", r"$\mathrm{mean}(\theta) = -0.20$"),
        ("{{ interval(R, 0.95) | .3f }}", "[0.575, 1.165]"),
        ("{{ R | interval | to | .2f }}", "0.58 to 1.17"),
        ("{{ theta | interval 90% | upper | .4f }}", "0.0961"),
        ("{{ mean(R) | status }}", "proven"),
        ("{{ mean(R) ≈ 0.83 }} {{ P(R < 1) ~= 86.7% }}", "0.83 86.7%"),
        ("| a | {{ mean(R) \\| .1f }} |", "| a | 0.8 |"),
        ("> {{ mean(R) |\n> .1f }}", "> 0.8"),
        ("```{note}\n{{ t }}\n```", "```{note}\n0.125\n```"),
        ("- a\n\n    {{ t }}", "- a\n\n    0.125"),
    ],
)
def test_markdown(source, expected):
    assert markdown(source) == expected


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        ("{{ t | percent }} {{ t | .0% }} and {{ t }}", r"12.5\% 12\% and 0.125"),
        (r"5\% {{ t }} % {{ t }}", r"5\% 0.125 % {{ t }}"),
        ("{{ mean(R) | exact }}", r"\ensuremath{\exp(-0.1838)}"),
        (r"\begin{align*}{{ mean(R) | exact }}\end{align*}", r"\begin{align*}\exp(-0.1838)\end{align*}"),
        (r"a \\[2pt] {{ t/1e9 | .1e }}", r"a \\[2pt] 1.2e-10"),
        (r"\({{ 1e4*t | ,.0f }}\)", r"\(1{,}250\)"),
        (r"\item {{ R | interval | .1f }}", r"\item {[0.6, 1.2]}"),
        (r"\url{a%20b} {{ t }}", r"\url{a%20b} 0.125"),
        (r"\href{a%20b?t={{ t }}}{it} {{ t }}", r"\href{a%20b?t=0.125}{it} 0.125"),
    ],
)
def test_latex(source, expected):
    assert latex(source) == expected


def test_peaks_pieces_and_masses():
    assert markdown("{{ modes(x) | .1f }}; {{ modes(x) | share | item 1 | .2f }}", MIXTURE) == "-5.0 and 1.0; 0.65"
    assert markdown("{{ hpd(x, 0.95) | .0f }}", MIXTURE) == "[-7, -3] and [-1, 3]"
    assert markdown("{{ x | interval 0.5 }} {{ x | interval 0.5 | mass }}", ATOMS) == "[-1, 3] 0.75"
    assert markdown("{{ interval(x, 0.5) | above | .2f }}", ATOMS) == "0.15"


def test_a_tie_that_quadrature_cannot_decide_goes_to_even():
    assert markdown("{{ mean(x) | .2f }} {{ var(x) | .2f }}", "x ~ Normal(0.125, var=0.375)") == "0.12 0.38"


def test_a_moment_that_is_not_finite():
    text = markdown("{{ mean(x) | .2f }} {{ mean(x^2) | equation }}", "x ~ Cauchy(0, 1)")
    assert text == r"undefined $\mathrm{mean}(x^{2}) = \infty$"


def test_a_formula_in_free_symbols():
    model = "symbol m; x ~ Normal(m, sd=1)"
    assert markdown("{{ mean(2*x) }} {{ sqrt(2) | .2f }}", model) == r"$2 m$ 1.41"
    with pytest.raises(InputError, match="free symbols"):
        markdown("{{ mean(x) | .2f }}", model)


def test_steps_keep_their_container_and_the_line_ends():
    text = render_text(f"```derive hide\r\n{RATIO}\r\n```\r\n> {{{{ mean(R) | steps }}}}\r\n").text
    lines = text.split("\r\n")[:-1]
    assert len(lines) > 4 and all(line.startswith(">") and "\n" not in line for line in lines)
    assert "Complete the square" in text and r"\exp(-0.1838)$$" in text
    assert latex("{{ mean(R) | steps }}").startswith(r"\begin{enumerate}")


def test_several_models():
    source = """{{ mean(p) }} {{ after: mean(p) }}
```derive prior hide
p ~ Beta(1, 3); y ~ Binomial(4, p)
```
{{ mean(p) }}
```derive after from prior hide
observe y = 3
```
{{ mean(p) }} {{ prior: mean(p) }}"""
    assert render_text(source).text == "0.2500 0.5000\n0.2500\n0.5000 0.2500"


@pytest.mark.parametrize("marker", ["derive", "{derive}", "{.derive}", "{.derive #a}", " derive a", "{derive} a"])
def test_a_block_is_kept_and_marked_plainly(marker):
    assert (
        render_text(f"~~~~{marker}\nt = 2\n~~~~\n{{{{ t }}}}").text.replace("~ d", "~d") == "~~~~derive\nt = 2\n~~~~\n2"
    )


def test_a_latex_block_ends_with_its_comment():
    source = "% derive the formula by hand later\n% ?\n\n%% derive\n%% t = 2\n{{ t }} % derive\n% ?"
    assert render_text(source, "latex").text == source.replace("{{ t }}", "2")


def test_every_wrong_figure_is_named():
    with pytest.raises(WrongFigure) as raised:
        markdown("{{ mean(R) ≈ 0.8321 }}\n{{ P(R < 1) ≈ 0.86 }}", RATIO + "\nmedian(R) ≈ 0.8287")
    first, second = (line for line in str(raised.value).splitlines() if line.startswith("line"))
    assert first.startswith("line 3") and "should be 0.8187; it is off by 0.010" in first and "truncated" not in first
    assert second.startswith("line 6") and "should be 0.87" in second and "truncated" in second
    assert raised.value.exit_status == 1


@pytest.mark.parametrize(
    ("source", "column", "message"),
    [
        ("a {{ maen(R) }}", 6, "Did you mean mean"),
        ("a {{ mean(Q) | .2f }}", 11, "Q is not defined"),
        ("a {{ tt | .2f }}", 6, "tt is not defined"),
        ("a {{ mean(R) | exakt }}", 3, "Did you mean exact"),
        ("a {{ mean(R) | 4f }}", 3, "no filter '4f'"),
        ("a {{ mean(R) | .4f }", 3, "never closed"),
        ("a {{ mean(R) | .4f | percent }}", 3, "two number formats"),
        ("a {{ R }}", 6, "random"),
        ("a {{ other: mean(R) }}", 3, "no model is named other"),
        ("a {{ mean(R) | steps }}", 3, "a line of its own"),
        ("a {{ mean(R) | lower }}", 3, "for an interval"),
        ("a {{ mean(R) | share }}", 3, "is for modes"),
        ("a {{ hpd(R, 0.9) | exact }}", 3, "no closed form"),
        ("a {{ modes(R) | item 2 }}", 3, "from 1 to 1"),
        ("a {{ R | interval 95 }}", 3, "below 1"),
        ("a {{ t ≈ 0.1 | .2f }}", 3, "as it was typed"),
        ("a {{ R | figure }}", 3, "file name"),
        ("a {{ R | figure a.gif }}", 3, "must end in"),
        ("a {{ R | figure ../a.svg }}", 3, "output's folder"),
        ("a {{ R | figure a.svg colour=red }}", 3, "not an option"),
        ("a {{ R | figure a.svg benefit=lower }}", 3, "below or above"),
    ],
)
def test_a_slip_is_placed_in_the_document(source, column, message):
    with pytest.raises(InputError, match=message) as raised:
        markdown("text\n\n" + source)
    assert (raised.value.place.line, raised.value.place.column) == (6, column)


@pytest.mark.parametrize(
    ("source", "line", "message"),
    [
        ("a\n```derive\nt = 1\n", 2, "never closed"),
        ("a\n\n- ```derive\n  t = 1\n  x ~ Normal(0, 2)\n  ```", 5, "sd=2"),
        ("```derive a b\n```", 1, "options"),
        ("```{derive, echo=FALSE}\n```", 1, "options"),
        ("<details>\n```derive\nt = 1\n```", 2, "blank line"),
        ("```derive from a\n```", 1, "no model above"),
        ("```derive a\n```\n```derive a\n```", 3, "already"),
        ("```derive\nt = 1\n```\n```derive\nu = t\n```", 5, "derive from NAME"),
    ],
)
def test_a_bad_block(source, line, message):
    with pytest.raises(InputError, match=message) as raised:
        render_text(source)
    assert raised.value.place.line == line


def test_a_typeset_name_makes_a_placeholder():
    assert markdown("{{ p₁ | interval }} {{ θ̂ }}", "p₁ ~ Uniform(0, 1); θ̂ = 2").strip() == "[0.02500, 0.9750] 2"
