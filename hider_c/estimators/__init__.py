"""The scikit-learn interface. No other part of the package imports scikit-learn."""

from hider_c.estimators.classifiers import (
    C45Classifier,
    C45RulesClassifier,
    CogitoClassifier,
    HiderClassifier,
    ID3Classifier,
)
from hider_c.estimators.discretizer import (
    ChiMergeDiscretizer,
    EqualFrequencyDiscretizer,
    EqualWidthDiscretizer,
    FayyadIraniDiscretizer,
    OneRDiscretizer,
    StatDiscDiscretizer,
    USDDiscretizer,
)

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
    "OneRDiscretizer",
    "StatDiscDiscretizer",
    "USDDiscretizer",
]
