"""Learn a short list of if/else rules from a plant's logs, and export it as standalone code."""

# Loaded later, this package would hide the function of the same name.
import hider_c.report as _report  # noqa: F401

# scikit-learn alone takes over a second to import, and most commands never need it.
lazy from hider_c.api import compare, diff, evaluate, predict, report, train, verify
lazy from hider_c.codegen import export
lazy from hider_c.errors import InputError
lazy from hider_c.estimators import (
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
lazy from hider_c.model.rule_list import RuleList, load
lazy from hider_c.readers.reading import read_pieces, read_table
lazy from hider_c.table.table import Table

__version__ = "0.2.0"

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
