"""Results as text, Markdown and LaTeX."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import TYPE_CHECKING

from derive.engine.judging import listed
from derive.rules.steps import Phrase, Step
from derive.terms import printing
from derive.terms.lettering import escape_latex
from derive.terms.printing import Latex, MarkdownMath
from verify import Tree

if TYPE_CHECKING:
    from derive.engine.result import Result

_LONGEST_SHOWN = 160  # characters of a closed form in the headline; the record has it all
_LONGEST_DISPLAYED = 160  # characters of LaTeX
_FLAGS = {
    ("tied", True): "The mode is tied; this is the leftmost.",
    ("flat", True): "A peak has a flat top, and is given by its left end.",
    ("unbounded", True): "The density is unbounded at a peak.",
    ("unique", False): "The density is flat at the region's edge, so other regions would do as well.",
}
_DETAILS = {"height": "Height", "heights": "Heights", "shares": "Shares of the mass", "masses": "Mass of each piece"}
_DETAILS |= {"until": "Flat until", "details_missing": "No further figures"}


def remarks(result: Result) -> Iterator[str]:
    """What a reader should know beside the value, in plain sentences."""
    yield from (sentence for flag, sentence in _FLAGS.items() if flag in result.flags.items())
    if mass := result.details.get("mass"):
        yield f"Mass inside {mass['inside']}, below {mass['below']}, above {mass['above']}."
    yield from (f"{words}: {listed(result.details[key])}." for key, words in _DETAILS.items() if key in result.details)
    if result.claim:
        yield f"{result.claim}."


def verdict(result: Result) -> str:
    check = result.check
    text = (
        f"Verified by {check['method']}: {listed(check['enclosure'])}."
        if "enclosure" in check
        else f"Checked: {check['method']}."
    )
    if "proven_digits" in check:
        text += f" That proves {check['proven_digits']} digits; beyond them, {check['beyond']}."
    return text


def _sides(result: Result, printer: printing.Code) -> list[Tree]:
    """The closed form and the value, without saying anything twice."""
    closed, value = result.closed_form(printer), result.value
    same = closed is None or listed(result.exact) in (listed(value), printing.code(result.term))
    short = value is None or len(listed(result.exact)) <= _LONGEST_SHOWN
    return [closed] * ((value is None or not same) and short) + [value] * (value is not None)


def as_text(result: Result, steps: bool = False) -> str:
    headline = " = ".join([" ".join(result.question.split()), *map(listed, _sides(result, printing.text))])
    if provided := result.derivation.provided:
        headline += ", provided " + " and ".join(map(printing.text, provided))
    lines = [f"{headline:<78}  {result.status}", *(f"  {remark}" for remark in remarks(result))]
    if steps:
        lines.append("")
        for number, step in enumerate(result.steps, 1):
            given = ", ".join(phrase.render(printing.text) for phrase in step.conditions)
            lines += [f"{number:>3}  {step.rule}. {step.sentence.render(printing.text)}"]
            lines += [f"       {step.formula()}" + f",  where {given}" * bool(given)]
        lines += [f"  ✓  {verdict(result)}", ""]
    return "\n".join(lines)


def latex_value(value: Tree) -> str:
    """Numerals, or lists of them, for math mode."""
    if isinstance(value, list):
        return r"\left[" + r",\ ".join(map(latex_value, value)) + r"\right]"
    text = re.sub(r"^(-?[\d.]+)[eE]\+?(-?)0*(\d+)$", r"\1 \\times 10^{\2\3}", value)
    return {"inf": r"\infty", "-inf": r"-\infty", "undefined": r"\text{undefined}"}.get(text, text)


def latex_headline(result: Result, printer: Latex) -> str:
    headline = " = ".join([printer(result.term), *map(latex_value, _sides(result, printer))])
    provided = r"\text{ and }".join(map(printer, result.derivation.provided))
    return headline + (r",\quad\text{provided }" + provided) * bool(provided)


def _sentence(step: Step, for_latex: bool) -> str:
    printer = printing.latex if for_latex else printing.markdown_math

    def render(phrase: Phrase) -> str:
        words = "{}".join(map(escape_latex, phrase.words.split("{}"))) if for_latex else phrase.words
        words = words.replace("{", "{{").replace("}", "}}").replace("{{}}", "{}")
        return Phrase(words, phrase.pieces).render(printer, "$", "$").replace("$ = $", " = ")

    given = ", ".join(map(render, step.conditions))
    return render(step.sentence) + f" Here {given}." * bool(given)


def markdown_steps(result: Result) -> str:
    items = (
        f"{number}. **{step.rule}.** {_sentence(step, False)}\n\n"
        f"{' ' * len(f'{number}. ')}$${step.formula(MarkdownMath)}$$"
        for number, step in enumerate(result.steps, 1)
    )
    return "\n\n".join(items)


def _displayed(formula: str) -> str:
    """A display never breaks, so a long formula is set inline, where TeX breaks it after a sign."""
    if len(formula) <= _LONGEST_DISPLAYED:
        return rf"\[ {formula} \]"
    return rf"\begin{{center}}$\displaystyle {formula}$\end{{center}}"


def latex_steps(result: Result) -> str:
    items = (
        rf"\item \textbf{{{step.rule}.}} {_sentence(step, True)}" + f"\n{_displayed(step.formula(Latex))}"
        for step in result.steps
    )
    return "\n".join([r"\begin{enumerate}", *items, r"\end{enumerate}"])


def as_markdown(result: Result, steps: bool = False) -> str:
    notes = " ".join([f"*{result.status.capitalize()}.*", *remarks(result)])
    shown = [markdown_steps(result), verdict(result)] if steps else []
    return "\n\n".join([f"$${latex_headline(result, printing.markdown_math)}$$", notes, *shown]) + "\n"


def as_latex(result: Result, steps: bool = False) -> str:
    notes = " ".join([rf"\emph{{{result.status.capitalize()}.}}", *map(escape_latex, remarks(result))])
    shown = [latex_steps(result), escape_latex(verdict(result))] if steps else []
    return "\n".join([_displayed(latex_headline(result, printing.latex)), notes, *shown]) + "\n"
