"""Every learner and discretizer, by name. Each is imported only when it is asked for."""

from collections.abc import Callable
from importlib import import_module
from typing import Any, Literal, NamedTuple

from hider_c.table.table import Indexes, Values


def load(home: str) -> Callable[..., Any]:
    """``home`` is a module of this package and a function in it."""
    module, function = home.split(":")
    loaded: Callable[..., Any] = getattr(import_module(f"hider_c.{module}"), function)
    return loaded


class Predictor(NamedTuple):
    """A model that is no ordered list. It answers values that are laid out as those of its examples."""

    predict: Callable[[Values], Indexes]
    n_rules: int | None


class Learner(NamedTuple):
    """Most take examples, options, workers and progress, and return a draft or a ``Predictor``.

    One that gives only guesses takes a table to train on, a table to answer, a seed and a number of threads.
    """

    home: str
    gives: Literal["rules", "tree", "predictor", "guesses"] = "rules"
    keeps_limits: bool = False
    is_compared: bool = True

    def load(self) -> Callable[..., Any]:
        return load(self.home)


LEARNERS = {
    "hider": Learner("learn.hider:learn_hider", keeps_limits=True),
    "hider-paper": Learner("learn.covering:learn_as_published", keeps_limits=True),
    "cogito": Learner("rivals.cogito:learn_cogito", keeps_limits=True),
    "c45": Learner("rivals.c45:learn_c45", "tree"),
    "c45-rules": Learner("rivals.c45_rules:learn_c45_rules"),
    "id3": Learner("rivals.c45:learn_id3", "tree"),
    "1r": Learner("rivals.one_r:learn_one_r", is_compared=False),
    "aq": Learner("rivals.aq:learn_aq", is_compared=False),
    "cn2": Learner("rivals.cn2:learn_cn2", is_compared=False),
    "gabil": Learner("rivals.gabil:learn_gabil", is_compared=False),
    "gil": Learner("rivals.gil:learn_gil", is_compared=False),
    "gassist": Learner("rivals.gassist:learn_gassist", is_compared=False),
    "sia": Learner("rivals.sia:learn_sia", "predictor", is_compared=False),
    "oc1": Learner("rivals.oc1:learn_oc1", "predictor", is_compared=False),
    "cogito-oblique": Learner("rivals.cogito_oblique:learn_oblique", "predictor", is_compared=False),
    "forest": Learner("learn.forest:learn_forest", "predictor"),
    "naive-bayes": Learner("rivals.sklearn_peers:naive_bayes", "guesses", is_compared=False),
    "knn": Learner("rivals.sklearn_peers:nearest_neighbours", "guesses", is_compared=False),
    "svm": Learner("rivals.sklearn_peers:svm", "guesses", is_compared=False),
}
RULE_LEARNERS = tuple(name for name, learner in LEARNERS.items() if learner.gives in ("rules", "tree"))

DISCRETIZERS = {
    "usd": "learn.cuts:usd_gaps",
    "equal-width": "rivals.discretizers:equal_width",
    "equal-frequency": "rivals.discretizers:equal_frequency",
    "chimerge": "rivals.discretizers:chi_merge",
    "statdisc": "rivals.discretizers:stat_disc",
    "fayyad-irani": "rivals.discretizers:fayyad_irani",
    "1r": "rivals.discretizers:one_r",
}
