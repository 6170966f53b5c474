"""Classifiers whose model is a rule list."""

import warnings
from collections.abc import Sequence
from dataclasses import KW_ONLY, dataclass, replace
from numbers import Integral
from typing import Any, ClassVar, Literal, Self

import numpy as np
from msgspec import structs
from numpy.typing import NDArray
from sklearn.base import ClassifierMixin
from sklearn.utils import check_random_state

from hider_c.errors import quoted
from hider_c.estimators.base import TableEstimator
from hider_c.learn.options import ClassWeight, Coding, Cuts, Options, Preset, Selection
from hider_c.learn.training import classes_without_rule, train
from hider_c.table.schema import Label
from hider_c.table.target import find_class

_DEFAULTS = Options()


@dataclass(kw_only=True, repr=False, eq=False)
class _RuleClassifier(ClassifierMixin, TableEstimator):  # type: ignore[misc]
    _learner: ClassVar[str]

    class_weight: ClassWeight = None
    categorical: Sequence[str | int] | None = None
    normal: Label | None = None
    n_jobs: int | None = None

    def fit(self, X: Any, y: Any = None, sample_weight: Any = None) -> Self:
        """Learn ``rules_`` from an array or a data frame with ``y``, or from a ``Table`` with a target."""
        settings = self.get_params()
        del settings["categorical"], settings["normal"], settings["n_jobs"]
        seed = settings.pop("random_state", 0)
        if not isinstance(seed, Integral):
            seed = check_random_state(seed).randint(2**31 - 1)
        options = Options.checked(learner=self._learner, seed=seed, signals="none", **settings)
        table, self.classes_ = self._training_table(X, y, sample_weight)
        normal = table.schema.normal if self.normal is None else find_class(self.normal, table.schema.classes)
        # Each row is judged alone, as scikit-learn expects, so the model gets no clock.
        table = replace(table, schema=structs.replace(table.schema, normal=normal, clock=None))
        self.rules_ = train(table, options, n_jobs=self.n_jobs)
        self._rule_labels = self.classes_[self.rules_.rule_classes]
        if unanswered := classes_without_rule(self.rules_):
            names = ", ".join(map(quoted, unanswered[:10])) + (", ..." if len(unanswered) > 10 else "")
            message = (
                f"No rule gives the class {names}. If it matters, give it more weight or lower simplicity."
            )
            warnings.warn(message, UserWarning, stacklevel=2)
        return self

    def predict(self, X: Any) -> NDArray[Any]:
        """Give every row a class. ``rules_.decide`` is undecided where this has to guess."""
        X = self._later_data(X, "rules_")
        labels: NDArray[Any] = self._rule_labels.take(self.rules_.guess_rules(X))
        return labels

    def predict_proba(self, X: Any) -> NDArray[np.float64]:
        """Give the class shares among the training rows of each row's rule."""
        X = self._later_data(X, "rules_")
        return self.rules_.predict_proba(X)


@dataclass(kw_only=True, repr=False, eq=False)
class _EvolvedClassifier(_RuleClassifier):
    max_rules: int | None = None
    max_conditions: int | None = None
    random_state: int | np.random.RandomState | None = _DEFAULTS.seed
    population: int | None = None
    generations: int | None = None
    copy_share: float = _DEFAULTS.copy_share
    mutation: float = _DEFAULTS.mutation
    extreme_mutation: float = _DEFAULTS.extreme_mutation
    fpe: float = _DEFAULTS.fpe
    penalty: float = _DEFAULTS.penalty
    error_coefficient: float = _DEFAULTS.error_coefficient
    selection: Selection = _DEFAULTS.selection


@dataclass(repr=False, eq=False)
class HiderClassifier(_EvolvedClassifier):
    """Learn a short, ordered list of if/else rules.

    Parameters
    ----------
    preset : {"default", "paper"}
        "paper" is HIDER as published. The default is more accurate, shorter and faster.
    max_rules, max_conditions : int, optional
        Hard limits, within which the search optimises. The default rule counts as a rule.
    effort : float
        How long the default preset searches. 4 takes up to four times as long as 1.
    simplicity : float
        Multiplies the price of a condition in the default preset. Over 1, lists get shorter.
    pairs : {"auto", "none"}
        Whether a condition may read two inputs, as in ``Outlet - 0.8*Inlet >= 110``. It counts as two.
    high, low : list of names, optional
        Raising, or lowering, one of these inputs never turns another class into the normal one.
    min_rows : int, optional
        The fewest training rows that a rule may answer.
    no_negation : bool
        Forbid "is not" tests on categories.
    class_weight : "balanced" or dict, optional
        The cost of an error on each class.
    categorical : list of names or positions, optional
        Columns of numbers that are codes. Words, booleans and category columns need not be listed.
    normal : class, optional
        The class that ``rules_.decide`` gives only on normal readings. The default is one called normal, ok,
        good or healthy, or else the commonest.
    random_state : int, RandomState or None
    n_jobs : int, optional
        Threads; all cores by default. The model does not depend on it.
    population, generations, copy_share, mutation, extreme_mutation, fpe, penalty, error_coefficient
        The published parameters, which only the paper preset reads.
    selection : {"roulette", "tournament"}
        How the paper preset picks parents.
    cuts : str, optional
        The paper preset's discretizer, by its name in ``hider train --cuts``. The default is USD.

    Attributes
    ----------
    rules_ : RuleList
    classes_ : ndarray of shape (n_classes,)
    """

    _learner = "hider"

    preset: Preset = _DEFAULTS.preset
    _: KW_ONLY
    effort: float = _DEFAULTS.effort
    simplicity: float = _DEFAULTS.simplicity
    pairs: Literal["auto", "none"] = _DEFAULTS.pairs
    high: Sequence[str] | None = None
    low: Sequence[str] | None = None
    min_rows: int | None = None
    no_negation: bool = False
    cuts: Cuts | None = None


@dataclass(kw_only=True, repr=False, eq=False)
class CogitoClassifier(_EvolvedClassifier):
    """COGITO, which is the paper preset of ``HiderClassifier`` with real bounds in place of USD's cuts.

    ``coding`` is "binary", "real", "indexed" or, by default, "hybrid".
    ``evaluation`` is "ees" or "scan". Both give the same rules.
    """

    _learner = "cogito"

    evaluation: Literal["ees", "scan"] = _DEFAULTS.evaluation
    coding: Coding | None = None


class C45Classifier(_RuleClassifier):
    """A C4.5 tree, with a rule for each leaf."""

    _learner = "c45"


class ID3Classifier(_RuleClassifier):
    """An unpruned tree grown by information gain, with a rule for each leaf."""

    _learner = "id3"


class C45RulesClassifier(_RuleClassifier):
    """C4.5Rules: the leaves of a C4.5 tree, generalised, sifted and ordered."""

    _learner = "c45-rules"
