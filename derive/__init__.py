"""Closed forms with textbook steps for probability models, every digit independently verified."""

from importlib import import_module
from importlib.util import find_spec
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from derive.documents.document import render as render
    from derive.documents.document import render_text as render_text
    from derive.draws.summary import summarize_draws as summarize_draws
    from derive.engine.result import Result as Result
    from derive.engine.solver import solve as solve
    from derive.errors import DeriveError as DeriveError
    from derive.errors import InputError as InputError
    from derive.errors import NotEstablished as NotEstablished
    from derive.grading.distributions import grade_distribution as grade_distribution
    from derive.grading.groups import grade_groups as grade_groups
    from derive.grading.models import assert_accurate as assert_accurate
    from derive.grading.models import grade as grade
    from derive.groups.predict import predict_groups as predict_groups
    from derive.reports.reporting import Report as Report
    from derive.reports.reporting import report as report
    from derive.tables.tabulate import tabulate as tabulate
    from derive.vocabulary import *  # noqa: F403

# Each public name and its module, which is imported on first use: `derive --help` loads no heavy library.
_EXPORTS = {
    "solve": "derive.engine.solver",
    "Result": "derive.engine.result",
    "DeriveError": "derive.errors",
    "InputError": "derive.errors",
    "NotEstablished": "derive.errors",
    "predict_groups": "derive.groups.predict",
    "render": "derive.documents.document",
    "render_text": "derive.documents.document",
    "report": "derive.reports.reporting",
    "Report": "derive.reports.reporting",
    "tabulate": "derive.tables.tabulate",
    "grade": "derive.grading.models",
    "assert_accurate": "derive.grading.models",
    "grade_distribution": "derive.grading.distributions",
    "grade_groups": "derive.grading.groups",
    "summarize_draws": "derive.draws.summary",
}
_VOCABULARY = "derive.vocabulary"
__all__ = list(_EXPORTS)


def __getattr__(name: str) -> Any:
    # `from derive import limits` asks here before it looks for a module, and must not load the vocabulary.
    if name not in _EXPORTS and (find_spec(f"derive.{name}") or name not in import_module(_VOCABULARY).__all__):
        raise AttributeError(f"module 'derive' has no attribute {name!r}")
    return getattr(import_module(_EXPORTS.get(name, _VOCABULARY)), name)


def __dir__() -> list[str]:
    return sorted({*globals(), *_EXPORTS, *import_module(_VOCABULARY).__all__})
