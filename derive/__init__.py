"""Closed forms with textbook steps for probability models, every digit independently verified."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from derive.errors import DeriveError as DeriveError
    from derive.errors import InputError as InputError
    from derive.errors import NotEstablished as NotEstablished
    from derive.groups.predict import predict_groups as predict_groups

# Each public name and its module, which is imported on first use: `derive --help` loads no heavy library.
_EXPORTS = {
    "DeriveError": "derive.errors",
    "InputError": "derive.errors",
    "NotEstablished": "derive.errors",
    "predict_groups": "derive.groups.predict",
}
__all__ = list(_EXPORTS)


def __getattr__(name: str) -> Any:
    if name not in _EXPORTS:
        raise AttributeError(f"module 'derive' has no attribute {name!r}")
    return getattr(import_module(_EXPORTS[name]), name)


def __dir__() -> list[str]:
    return sorted({*globals(), *_EXPORTS})
