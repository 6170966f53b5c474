"""An ordered list of rules, and what it answers."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from hider_c import limits
from hider_c._core.match import Matcher
from hider_c.data.frames import select_inputs
from hider_c.data.schema import CategoricalColumn, NumericColumn, Schema
from hider_c.errors import InputError, printable
from hider_c.files import StrPath, replacing
from hider_c.model import checks, file, text
from hider_c.model.rules import Rule, Training, inputs_of

if TYPE_CHECKING:
    import pandas as pd


class Decisions(NamedTuple):
    """One entry a row: the label (None if undecided), the rule's number from 1, and the failed input."""

    label: NDArray[np.object_]
    rule: NDArray[np.int32]
    failed_input: NDArray[np.object_]


class Matches(NamedTuple):
    """One entry a row: an index into ``rules``, and one into ``inputs.columns`` or -1 if none failed."""

    rule: NDArray[np.int32]
    failed_input: NDArray[np.int32]


@dataclass(frozen=True, repr=False)
class RuleList:
    """An if/else list. The first rule that matches gives the class, and the last rule matches any row.

    ``X`` may be a ``Table`` or a data frame, whose columns are matched by name, or a 2-D array with
    the columns of ``schema`` in order.
    """

    schema: Schema
    rules: tuple[Rule, ...]
    training: Training

    def __post_init__(self) -> None:
        object.__setattr__(self, "schema", checks.checked_schema(self.schema))
        object.__setattr__(self, "rules", checks.checked_rules(self.rules, self.schema))
        checks.check_training(self.training, self.schema)

    @property
    def n_rules(self) -> int:
        """The number of rules, the default rule included."""
        return len(self.rules)

    @property
    def n_conditions(self) -> int:
        """The number of comparisons: each bound, each category named and each "or missing"."""
        return sum(each.n_comparisons(self.schema) for rule in self.rules for each in rule.conditions)

    @cached_property
    def inputs(self) -> Schema:
        """The schema with only the inputs that some rule reads."""
        return inputs_of(self.rules, self.schema)

    @cached_property
    def rule_classes(self) -> NDArray[np.intp]:
        """Each rule's class, as an index into ``schema.classes``."""
        positions = {label: index for index, label in enumerate(self.schema.classes)}
        return np.array([positions[rule.label] for rule in self.rules], dtype=np.intp)

    def match(self, X: object, *, guess: bool = False) -> Matches:
        """Give what ``decide`` gives, as indexes."""
        columns, n_rows = select_inputs(X, self.schema, self.inputs)
        rule, failed_input = self._matcher.decide(columns, n_rows)
        if guess and failed_input.max(initial=-1) >= 0:
            rule = self._matcher.guess(columns, n_rows)
        return Matches(rule, failed_input)

    def guess_rules(self, X: object) -> NDArray[np.int32]:
        """Give the index of the rule that ``predict`` uses for each row."""
        return self._matcher.guess(*select_inputs(X, self.schema, self.inputs))

    def decide(self, X: object, *, guess: bool = False) -> Decisions:
        """Answer as the exports do: undecided where the deciding rule reads a failed input.

        With ``guess``, such a row gets the label and rule of ``predict``, and still names the input.
        """
        rule, failed_input = self.match(X, guess=guess)
        label = self._labels.astype(object).take(rule)
        names = np.empty(len(rule), dtype=object)
        if (failed := np.flatnonzero(failed_input >= 0)).size:
            names[failed] = np.array(list(self.inputs.positions), dtype=object)[failed_input[failed]]
            if not guess:
                label[failed] = None
        return Decisions(label, rule + 1, names)

    def predict(self, X: object) -> NDArray[Any]:
        """Give every row a class, guessing where an input has failed."""
        return self._labels.take(self.guess_rules(X))

    def predict_proba(self, X: object) -> NDArray[np.float64]:
        """Give the class shares of each row's rule, in the order of ``schema.classes``."""
        return self._shares.take(self.guess_rules(X), axis=0)

    def to_frame(self) -> pd.DataFrame:
        """Return a row for each rule: its conditions, its label and its training counts."""
        import pandas as pd

        tests = [[text.condition_text(each, self.schema) for each in rule.conditions] for rule in self.rules]
        counts = np.array([rule.counts for rule in self.rules])
        columns = {
            "conditions": [" and ".join(each) for each in tests],
            "label": self._labels,
            "n_covered": counts.sum(axis=1),
            "n_correct": counts[np.arange(self.n_rules), self.rule_classes],
        }
        return pd.DataFrame(columns, index=pd.RangeIndex(1, self.n_rules + 1, name="rule"))

    def to_json(self) -> bytes:
        """Return the content of the model file."""
        return file.encode(self.schema, self.rules, self.training)

    def save(self, path: StrPath) -> None:
        """Write the model file. An earlier file stays whole until the new one is complete."""
        content = self.to_json()
        if len(content) > limits.MAX_MODEL_BYTES:
            raise InputError("this model is past the size limit of a model file. Train a shorter list.")
        with replacing(path) as stream:
            stream.write(content)

    def __str__(self) -> str:
        return text.list_text(self.rules, self.schema)

    def __repr__(self) -> str:
        return f"<RuleList for {self.schema.target!r}: {self.n_rules} rules, {self.n_conditions} conditions>"

    def _repr_html_(self) -> str:
        import pandas as pd

        with pd.option_context("display.max_colwidth", None):
            return self.to_frame().replace({"conditions": {"": "otherwise"}}).to_html(justify="left")

    def __hash__(self) -> int:
        return hash(self.rules)

    def __reduce__(self) -> tuple[Any, ...]:
        # Pickled as its model file, so that a pickle lasts as long as a saved model does.
        return from_json, (self.to_json(),)

    @cached_property
    def _labels(self) -> NDArray[Any]:
        numeric = len({type(label) for label in self.schema.classes}) == 1 and not isinstance(
            self.schema.classes[0], str
        )
        return np.array(self.schema.classes, dtype=None if numeric else object)[self.rule_classes]

    @cached_property
    def _shares(self) -> NDArray[np.float64]:
        weights = np.array([rule.counts for rule in self.rules], dtype=np.float64)
        n_rows = weights.sum()
        weights *= self.training.class_weights or 1.0
        weights *= n_rows / (weights.sum() or 1)
        # One imaginary row, spread evenly, keeps every share above zero. The rule's own class is kept
        # ahead, so that the likeliest class is always the predicted one.
        prior = 1 / len(self.schema.classes)
        weights += prior
        own = np.arange(self.n_rules), self.rule_classes
        own_weights = weights[own]
        weights[own] = 0
        weights[own] = np.maximum(own_weights, weights.max(axis=1) * 1.001)
        shares: NDArray[np.float64] = weights / weights.sum(axis=1, keepdims=True)
        return shares

    @cached_property
    def _matcher(self) -> Matcher:
        return build_matcher(self.rules, self.inputs)


def build_matcher(rules: tuple[Rule, ...], inputs: Schema) -> Matcher:
    """Lower rules to the numbers that the compiled matcher walks."""
    ranges = [
        each.valid_range if isinstance(each, NumericColumn) else len(each.categories)
        for each in inputs.columns
    ]
    codes = {
        each.name: {name: code for code, name in enumerate(each.categories)}
        for each in inputs.columns
        if isinstance(each, CategoricalColumn)
    }
    tests = [
        [
            (
                inputs.positions[each.column],
                each.at_least,
                each.below,
                None if each.one_of is None else [codes[each.column][name] for name in each.one_of],
                each.or_missing,
            )
            for each in rule.conditions
        ]
        for rule in rules
    ]
    return Matcher(ranges, tests)


def from_json(content: bytes) -> RuleList:
    model = file.decode(content)
    return RuleList(model.schema, model.rules, model.training)


def load(path: StrPath) -> RuleList:
    """Read a model file. Nothing in it is run."""
    try:
        with Path(path).open("rb") as stream:
            return from_json(stream.read(limits.MAX_MODEL_BYTES + 1))
    except OSError as error:
        raise InputError(f"{printable(path)}: cannot read this model: {error.strerror}.") from error
    except InputError as error:
        raise InputError(f"{printable(path)}: {error}") from error
