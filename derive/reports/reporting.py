"""`report`, and the `Report` that it gives."""

from __future__ import annotations

import base64
import hashlib
import json
import os
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Any
from urllib.parse import quote

from derive import limits
from derive.errors import InputError, NotEstablished
from derive.language.model import Model
from derive.language.parser import as_model
from derive.reports import layout
from derive.reports.numbers import Numbers
from derive.reports.pairing import Pairing
from derive.reports.priors import Update, updates
from derive.reports.profile import Profile, profile_of
from derive.reports.remarks import remarks
from derive.reports.request import Request, request
from derive.reports.summary import Summary
from derive.tabular.atomic import write_all
from derive.tabular.suffixes import IMAGES, format_of
from derive.terms.core import Term, Value

if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from derive.reports.surface import Surface

FORMATS = ("text", "markdown", "html", "latex", "json", *IMAGES)


def report(
    model: str | Model,
    effect: str | Term,
    *,
    benefit: str | None = None,
    null: str | Value | None = None,
    threshold: str | Value | Iterable[str | Value] | None = None,
    level: str | Value = 0.95,
    scale: str | None = None,
    label: str | None = None,
    unit: str | None = None,
    joint: str | Term | None = None,
    show_prior: bool = False,
    prior: str | Iterable[str] = (),
    digits: int = 4,
    data: Any = None,
    seconds: float = limits.SECONDS,
) -> Report:
    """Describe the posterior of `effect`. `benefit` is "below" or "above" the `null`, and is never guessed.

    The scales "difference", "ratio" and "log-ratio" bring their own null. `seconds` limits each number.
    With `show_prior`, the figure has prior, likelihood and posterior, and a further panel for each other `prior`.
    With `joint`, it has the joint density of the effect and that quantity.
    """
    parsed = as_model(model, data=data)
    stated = request(
        parsed,
        effect,
        benefit=benefit,
        null=null,
        threshold=threshold,
        level=level,
        scale=scale,
        label=label,
        unit=unit,
        digits=digits,
        joint=joint,
    )
    others = [prior] if isinstance(prior, str) else list(prior)
    found = Report(Numbers(parsed, seconds), stated, model if isinstance(model, str) else None)
    if others or show_prior:
        found.show_priors(parsed, others, seconds)
    return found


class Report:
    """`str(report)` is its text. A notebook shows it with its figure."""

    def __init__(self, numbers: Numbers, stated: Request, source: str | None) -> None:
        self._summary = summary = Summary(numbers, stated)
        self._source = source
        self.updates: list[Update] = []  # if there are any, the figure draws these
        self._profile: Profile | None = None
        self._surface: Surface | None = None
        self._pairing = None if stated.joint is None else Pairing(summary, stated.joint)
        try:
            if self._pairing:
                self._surface = self._pairing.surface()
            else:
                self._profile = profile_of(summary)
        except NotEstablished as error:
            summary.missing["figure"] = error.cause
        self.page = layout.page_of(summary, remarks(summary, self._profile), self._pairing)

    @property
    def remarks(self) -> list[str]:
        return self.page.remarks

    def require_figure(self) -> None:
        if "figure" in self._summary.missing:
            raise NotEstablished(f"there is no figure: {self._summary.missing['figure']}")

    @property
    def profile(self) -> Profile:
        """The effect's own density and atoms, as its figure draws them."""
        self.require_figure()
        if self._profile is None:
            self._profile = profile_of(self._summary)
        return self._profile

    @property
    def stamp(self) -> str:
        """Stands in the figure's file, and changes with what it shows but not with matplotlib's version."""
        shown = json.dumps([(self._source or "").split(), self.page, *(each.title for each in self.updates)])
        return f"derive-{hashlib.sha256(shown.encode()).hexdigest()[:16]}"

    def show_priors(self, model: Model, others: list[str], seconds: float) -> None:
        """The figure gets prior, likelihood and posterior, and a further panel for each other prior."""
        if self._summary.request.joint is not None:
            raise InputError("a figure shows a joint density or priors, and not both")
        if self.profile.atoms:
            raise InputError("prior and likelihood are drawn only for an effect with a density and no atoms")
        self.updates = updates(model, self._summary.request.effect, others, seconds)

    def to_dict(self) -> dict[str, Any]:
        summary, stated = self._summary, self._summary.request
        record: dict[str, Any] = {"effect": stated.name, "label": stated.label, "scale": stated.scale}
        record |= {"unit": stated.unit, "benefit": stated.benefit, "level": stated.percent}
        record["null"] = None if stated.null is None else summary.marks[0].text
        record["thresholds"] = [mark.text for mark in summary.marks if mark.kind == "threshold"]
        for name in ("mean", "sd", "skewness", "median", "medians", "modes", "interval", "hpd"):
            shown = summary.median if name == "median" else summary.found.get(name)
            record[name] = shown and {"value": shown.text, "status": shown.status}
        if highest := summary.found.get("mode"):
            record["mode"] = {"value": highest.text, "status": highest.status}
        for name, details in (("modes", "peaks"), ("interval", "mass"), ("hpd", "pieces")):
            if details in summary.found:
                record[name] |= summary.found[details].text
        record["probabilities"] = [
            {"meaning": meaning.lower() or None, "event": event, "value": shown.text, "status": shown.status}
            for meaning, event, shown in summary.chances
        ]
        record |= {"joint": self._pairing.to_dict()} if self._pairing else {}
        return record | {"remarks": self.remarks, "missing": summary.missing}

    def text(self) -> str:
        return layout.as_text(self.page)

    def markdown(self, figure: str | None = None) -> str:
        """`figure` is the path by which the text refers to a saved figure."""
        return layout.as_markdown(self.page, image=figure and self.markdown_image(figure))

    def latex(self, figure: str | None = None) -> str:
        return layout.as_latex(self.page, image=figure and layout.latex_image(figure))

    def html(self) -> str:
        """One page that holds its figure, and refers to nothing outside itself."""
        return layout.as_html(self.page, self._data_uri(), self._source)

    def markdown_image(self, path: str) -> str:
        return f"![{layout.escape_markdown(self.page.title.replace('[', '(').replace(']', ')'))}]({quote(path)})"

    def figure(self) -> Figure:
        """A new matplotlib figure, to adjust or to save."""
        from derive.reports.figure import draw, draw_updates

        if self.updates:
            return draw_updates(self.updates, self._summary.request.caption)
        if self._pairing and self._surface:
            from derive.reports.contours import draw_pair

            return draw_pair(self._pairing, self._surface)
        return draw(self._summary, self.profile)

    def contents(self, kind: str, figure: str | None = None) -> bytes:
        """The bytes of a file: text, markdown, latex, html, json, svg, png or pdf."""
        if kind in IMAGES:
            from derive.reports.figure import image

            return image(self.figure, kind, self.stamp)
        writers: dict[str, Callable[[], str]] = {
            "text": self.text,
            "markdown": lambda: self.markdown(figure),
            "latex": lambda: self.latex(figure),
            "html": self.html,
            "json": lambda: json.dumps(self.to_dict(), indent=2, ensure_ascii=False) + "\n",
        }
        if kind not in writers:
            raise InputError(f"a report has no format {kind!r}", mend=f"Choose from {', '.join(FORMATS)}.")
        return writers[kind]().encode(errors="replace")

    def save(self, path: str | os.PathLike[str]) -> None:
        """In the format that the suffix names. The file is replaced whole or not at all."""
        write_all({Path(path): self.contents(format_of(path, FORMATS))})

    def _data_uri(self) -> str | None:
        if "figure" in self._summary.missing:
            return None
        return "data:image/svg+xml;base64," + base64.b64encode(self.contents("svg")).decode()

    def __str__(self) -> str:
        return self.text().rstrip("\n")

    __repr__ = __str__

    def _repr_html_(self) -> str:
        return layout.html_section(self.page, self._data_uri())
