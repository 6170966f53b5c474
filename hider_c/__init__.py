"""Learn a short list of if/else rules from a plant's logs, and export it as standalone code."""

from importlib import import_module
from typing import TYPE_CHECKING

__version__ = "0.2.0"

if TYPE_CHECKING:
    from hider_c.api import compare, diff, evaluate, predict, report, train, verify
    from hider_c.codegen import export
    from hider_c.errors import InputError
    from hider_c.estimators import (
        C45Classifier,
        C45RulesClassifier,
        ChiMergeDiscretizer,
        CogitoClassifier,
        EqualFrequencyDiscretizer,
        EqualWidthDiscretizer,
        FayyadIraniDiscretizer,
        HiderClassifier,
        ID3Classifier,
        OneRDiscretizer,
        StatDiscDiscretizer,
        USDDiscretizer,
    )
    from hider_c.model.rule_list import RuleList, load
    from hider_c.readers.reading import read_pieces, read_table
    from hider_c.table.table import Table

__all__ = [
    "C45Classifier",
    "C45RulesClassifier",
    "ChiMergeDiscretizer",
    "CogitoClassifier",
    "EqualFrequencyDiscretizer",
    "EqualWidthDiscretizer",
    "FayyadIraniDiscretizer",
    "HiderClassifier",
    "ID3Classifier",
    "InputError",
    "OneRDiscretizer",
    "RuleList",
    "StatDiscDiscretizer",
    "Table",
    "USDDiscretizer",
    "compare",
    "diff",
    "evaluate",
    "export",
    "load",
    "predict",
    "read_pieces",
    "read_table",
    "report",
    "train",
    "verify",
]

# Imported on first use: scikit-learn alone takes over a second, and most commands never need it.
_HOMES = {name: "estimators" if name[0].isupper() else "api" for name in __all__} | {
    "InputError": "errors",
    "RuleList": "model.rule_list",
    "Table": "table.table",
    "export": "codegen",
    "load": "model.rule_list",
    "read_pieces": "readers.reading",
    "read_table": "readers.reading",
}

# Python names a package here when it first loads it, which would hide the function of the same name.
import_module(f"{__name__}.report")
del globals()["report"]


def __getattr__(name: str) -> object:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
