"""Learn a short list of if/else rules from a table, and export it as standalone code."""

from importlib import import_module
from typing import TYPE_CHECKING

__version__ = "0.1.0"

if TYPE_CHECKING:
    from hider_c.codegen import export
    from hider_c.data.reading import read_table
    from hider_c.data.table import Table
    from hider_c.errors import InputError
    from hider_c.estimators import (
        C45Classifier,
        C45RulesClassifier,
        CogitoClassifier,
        HiderClassifier,
        ID3Classifier,
        USDDiscretizer,
    )
    from hider_c.model.rule_list import RuleList, load

__all__ = [
    "C45Classifier",
    "C45RulesClassifier",
    "CogitoClassifier",
    "HiderClassifier",
    "ID3Classifier",
    "InputError",
    "RuleList",
    "Table",
    "USDDiscretizer",
    "export",
    "load",
    "read_table",
]

# Imported on first use: scikit-learn alone takes over a second, and most commands never need it.
_HOMES = dict.fromkeys(__all__, "estimators") | {
    "InputError": "errors",
    "RuleList": "model.rule_list",
    "Table": "data.table",
    "export": "codegen",
    "load": "model.rule_list",
    "read_table": "data.reading",
}


def __getattr__(name: str) -> object:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
