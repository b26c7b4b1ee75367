"""Markdown's mathematics survives GitHub, which reads it as Markdown first. LaTeX compiles for any name."""

import html
import re
import shutil
import subprocess
from pathlib import Path

import pytest
from markdown_it import MarkdownIt

import derive
from derive.engine import formats
from derive.terms import printing
from derive.terms.core import Symbol

SPELT = """x theta1 θ̂₁ ȳ_a x_ _x __ a__b a_b_c risk_ratio p_hat x1y x_1_2 Δx σ_θ μ̂̄ β̂x ά ς Ω Υ Α ο ϑ é größe año łąka
þ ơ việt доза 剂量 x٣ ℵ ℘ ª ĳ नमूना"""
NAMES = SPELT.split()
QUESTIONS = [
    "b ~ Normal(0, var=3); y ~ Bernoulli(Phi(b)); observe y = 1; mean(b); mode(b); hpd(b, 0.9); mean(abs(b)^3)",
    "x ~ Gamma(2.5, rate=2); mean(log(x)); median(x); P(x > 1 or x < 0.1); mean(sin(x)/(1 + x)); skewness(atan(x))",
    "θ̂₁ ~ Beta(2.5, 2); θ̂₂ ~ Beta(1, 3); P(θ̂₁ < 0.3); var(θ̂₁*θ̂₂); interval(θ̂₁, 0.9); betainc_upper(1, 2.5, 0.5)",
    "symbol a_b_c > 0; symbol rate > 0; x ~ Gamma(a_b_c, rate=rate); mean(x^2); mean(exp(x))",
    "x ~ Cauchy(0, 1); mean(x)",
]
PAGES = sorted((Path(__file__).parents[2] / "worked_examples").glob("*.md"))


def assert_github_shows(markdown):
    shown = html.unescape(MarkdownIt("commonmark").enable(["table", "strikethrough"]).render(markdown))
    formulas = re.findall(r"\$\$.+?\$\$|\$.+?\$", markdown)
    assert [each for each in formulas if each not in shown or re.search(r"operatorname|[%|]", each)] == []


@pytest.mark.parametrize("text", QUESTIONS)
def test_github_shows_a_derivation(text):
    for result in derive.solve(text, 4):
        markdown = formats.as_markdown(result, steps=True)
        assert "$$" in markdown
        assert_github_shows(markdown)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_github_shows_the_worked_examples(page):
    assert_github_shows(page.read_text("utf-8"))


def test_github_shows_any_name():
    assert_github_shows(" ".join(f"${printing.markdown_math(Symbol(name) * Symbol(name))}$" for name in NAMES))


def test_a_magnitude_does_not_cut_a_cell():
    source = "```derive hide\nx ~ Normal(0, 1)\n```\n| a |\n|---|\n| {{ mean(abs(x)) \\| equation }} |\n"
    (cell,) = re.findall("<td>(.*)</td>", MarkdownIt().enable("table").render(derive.render_text(source).text))
    assert cell == r"$\mathrm{mean}(\left\lvert x\right\rvert) = \sqrt{\frac{2}{\pi}} \approx 0.7979$"


@pytest.mark.parametrize(
    ("name", "latex"),
    [
        ("theta1", r"\theta_{1}"),
        ("Υ_ς", r"\Upsilon_{\varsigma}"),
        ("Α", r"\mathrm{A}"),
        ("ά", r"\acute{\alpha}"),
        ("μ̂̄", r"\bar{\hat{\mu}}"),
        ("Δx", r"\Delta\textit{x}"),
        ("größe", r"\textit{gr\"{o}\ss{}e}"),
        ("x_", r"\textit{x\_}"),
        ("a__b", r"\textit{a\_\_b}"),
    ],
)
def test_a_name_in_latex(name, latex):
    assert printing.latex(Symbol(name)) == latex


def test_a_letter_that_needs_a_font_has_a_stand_in():
    assert re.search(r"\\ifnum.* 剂量\\else\(U\+5242 U\+91CF\)\\fi", printing.latex(Symbol("剂量")))


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="needs pdflatex")
def test_latex_compiles_for_any_name(tmp_path):
    model = derive.Model()
    for name in NAMES:
        model.ask(derive.mean(model.random(name, derive.Normal(1, 1)) ** 2))
    body = "".join(formats.as_latex(result, steps=True) for result in derive.solve(model, 3))
    body += derive.report("доза ~ Normal(0, 1)", "доза", label="Dávka → 5 µg ą").latex()
    page = r"\documentclass{article}\usepackage{amsmath}\begin{document}" + body + r"\end{document}"
    (tmp_path / "page.tex").write_text(page, encoding="utf-8")
    ran = subprocess.run(["pdflatex", "-halt-on-error", "page.tex"], cwd=tmp_path, capture_output=True, input=b"")
    assert ran.returncode == 0, ran.stdout[-800:]
