"""An ordered list of rules, and what it answers."""

import hashlib
import os
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from msgspec import structs
from numpy.typing import NDArray
lazy import pandas as pd

from hider_c import limits
from hider_c.errors import InputError, printable
from hider_c.files import StrPath, replacing
from hider_c.model import checks, file, text
from hider_c.model.matching import Matches, Matching
from hider_c.model.monitor import Monitor
from hider_c.model.rules import AlarmFilter, Rule, Training, chosen_filter, inputs_of, warm_ups_of
from hider_c.table.frames import is_frame, select_inputs
from hider_c.table.schema import Schema, Signal
from hider_c.table.table import Table
lazy from hider_c.readers.reading import read_table


class Decisions(NamedTuple):
    """One entry a row: the label (None if undecided), the rule's number from 1, and the failed input."""

    label: NDArray[np.object_]
    rule: NDArray[np.int32]
    failed_input: NDArray[np.object_]


@dataclass(frozen=True, repr=False)
class RuleList:
    """An if/else list. The first rule that matches gives the class, and the last rule matches any row.

    ``X`` may be a ``Table`` or a data frame, whose columns are matched by name, or a 2-D array with
    the columns of ``schema`` in order.
    """

    schema: Schema
    rules: tuple[Rule, ...]
    training: Training
    alarm_filter: AlarmFilter | None = None

    def __post_init__(self) -> None:
        object.__setattr__(self, "schema", checks.checked_schema(self.schema))
        object.__setattr__(self, "rules", checks.checked_rules(self.rules, self.schema))
        checks.check_training(self.training, self.schema)
        checks.check_filter(self.alarm_filter)
        if self.training.rules_sha256 is None:
            digest = file.rules_sha256(self.schema, self.rules, self.alarm_filter)
            object.__setattr__(self, "training", structs.replace(self.training, rules_sha256=digest))

    @property
    def n_rules(self) -> int:
        """The number of rules, the default rule included."""
        return len(self.rules)

    @property
    def n_conditions(self) -> int:
        """The number of comparisons: each bound, each category named and each "or missing"."""
        return sum(test.n_comparisons(self.schema) for rule in self.rules for test in rule.conditions)

    @cached_property
    def inputs(self) -> Schema:
        """The schema with only the inputs that some rule reads."""
        return inputs_of(self.rules, self.schema)

    @cached_property
    def warm_ups(self) -> dict[Signal, int]:
        """The signals that count as failed after a fresh start, and the samples that each needs."""
        return warm_ups_of(self.rules, self.schema)

    @cached_property
    def rule_classes(self) -> NDArray[np.intp]:
        """Each rule's class, as an index into ``schema.classes``."""
        positions = {label: index for index, label in enumerate(self.schema.classes)}
        return np.array([positions[rule.label] for rule in self.rules], dtype=np.intp)

    @cached_property
    def normal_index(self) -> int:
        """The index of the normal class, or -1."""
        return -1 if self.schema.normal is None else self.schema.classes.index(self.schema.normal)

    @cached_property
    def is_edited(self) -> bool:
        """Whether the model was changed after training, so that its counts and figures are another's."""
        return self.training.rules_sha256 != file.rules_sha256(self.schema, self.rules, self.alarm_filter)

    @cached_property
    def _answers(self) -> NDArray[np.object_]:
        """Each rule's label, and then None for the rule -1."""
        return np.array([*self._labels.tolist(), None], dtype=object)

    @cached_property
    def matching(self) -> Matching:
        return Matching(self.rules, self.inputs)

    def match(self, X: object, *, guess: bool = False) -> Matches:
        """Give what ``decide`` gives, as indexes."""
        if (log := self._as_log(X, guess=False)) is not None:
            return Monitor(self, self.alarm_filter if log.times is not None else None, guess=guess).match(log)
        return Monitor(self, None, guess=guess).step(*select_inputs(X, self.schema, self.inputs), None)

    def guess_rules(self, X: object) -> NDArray[np.int32]:
        """Give the index of the rule that ``predict`` uses for each row."""
        if self.inputs.needs_times:
            monitor, log = Monitor(self, None, guess=True), self._as_log(X, guess=True)
            return (
                monitor.step(*select_inputs(X, self.schema, self.inputs), None)
                if log is None
                else monitor.match(log)
            ).rule
        return self.matching.guess(*select_inputs(X, self.schema, self.inputs))

    def decide(self, X: object, *, guess: bool = False) -> Decisions:
        """Answer as the exports do: undecided where the deciding rule reads a failed input.

        With ``guess``, such a row gets the label and rule of ``predict``, and still names the input.
        Rows with times get the answers of the step function.
        """
        return self.decisions(self.match(X, guess=guess), guess=guess)

    def decisions(self, matches: Matches, *, guess: bool) -> Decisions:
        rule, failed_input = matches
        label = self._answers.take(rule)
        names = np.empty(len(rule), dtype=object)
        if (failed := np.flatnonzero(failed_input >= 0)).size:
            names[failed] = np.array(list(self.inputs.positions), dtype=object)[failed_input[failed]]
            if not guess:
                label[failed] = None
        return Decisions(label, rule + 1, names)

    def predict(self, X: object) -> NDArray[Any]:
        """Give every row a class, guessing where an input has failed."""
        labels: NDArray[Any] = self._labels.take(self.guess_rules(X))
        return labels

    def predict_proba(self, X: object) -> NDArray[np.float64]:
        """Give the class shares of each row's rule, in the order of ``schema.classes``."""
        return self._shares.take(self.guess_rules(X), axis=0)

    def filter_for(self, debounce: int | None, off_delay: int | None) -> AlarmFilter | None:
        """Give the alarm filter with these delays. The model's own stands in for what is not given."""
        return chosen_filter(debounce, off_delay, self.alarm_filter)

    def with_counts(self, counts: Sequence[Sequence[float]]) -> RuleList:
        """Return the list as training leaves it: with these counts, and not marked as edited."""
        rules = tuple(
            structs.replace(rule, counts=tuple(row)) for rule, row in zip(self.rules, counts, strict=True)
        )
        # Counts cannot make a list invalid, and checking it again would slow a small fit.
        counted = object.__new__(RuleList)
        digest = file.rules_sha256(self.schema, rules, self.alarm_filter)
        training = structs.replace(self.training, rules_sha256=digest)
        vars(counted).update(
            schema=self.schema, rules=rules, training=training, alarm_filter=self.alarm_filter
        )
        return counted

    def with_filter(self, alarm_filter: AlarmFilter | None) -> RuleList:
        """Return the list with an alarm filter that training chose, so that it is not marked as edited."""
        return RuleList(
            self.schema, self.rules, structs.replace(self.training, rules_sha256=None), alarm_filter
        )

    def to_frame(self) -> pd.DataFrame:
        """Return a row for each rule: its conditions, its label and its training counts."""
        tests = [[text.condition_text(test, self.schema) for test in rule.conditions] for rule in self.rules]
        counts = np.array([rule.counts for rule in self.rules])
        counts = counts * np.nan if self.is_edited else counts
        columns = {
            "conditions": [" and ".join(texts) for texts in tests],
            "label": self._labels,
            "n_covered": counts.sum(axis=1),
            "n_correct": counts[np.arange(self.n_rules), self.rule_classes],
        }
        return pd.DataFrame(columns, index=pd.RangeIndex(1, self.n_rules + 1, name="rule"))

    def to_json(self) -> bytes:
        """Return the content of the model file."""
        return file.encode(self.schema, self.rules, self.training, self.alarm_filter)

    @property
    def sha256(self) -> str:
        """The hash of the model file as it is saved. Exports and the review sheet carry it."""
        return hashlib.sha256(self.to_json()).hexdigest()

    def save(self, path: StrPath) -> None:
        """Write the model file. An earlier file stays whole until the new one is complete."""
        content = self.to_json()
        if len(content) > limits.MAX_MODEL_BYTES:
            raise InputError("this model is past the size limit of a model file. Train a shorter list.")
        with replacing(path) as stream:
            stream.write(content)

    def __str__(self) -> str:
        return text.list_text(self.rules, self.schema, is_edited=self.is_edited)

    def __repr__(self) -> str:
        return f"<RuleList for {self.schema.target!r}: {self.n_rules} rules, {self.n_conditions} conditions>"

    def _repr_html_(self) -> str:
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
        classes = np.array(self.schema.classes, dtype=None if numeric else object)
        labels: NDArray[Any] = classes[self.rule_classes]
        return labels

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

    def _as_log(self, X: object, *, guess: bool) -> Table | None:
        """Return the rows as a table if their times bear on the answers."""
        if self.schema.clock is None or (guess and not self.inputs.needs_times):
            return None
        if isinstance(X, Table):
            return X
        index, names = getattr(X, "index", None), list(map(str, getattr(X, "columns", ())))
        time = self.schema.time or ""
        is_dated = (
            getattr(getattr(index, "dtype", None), "kind", "") in ("M", "m")
            or getattr(index, "name", None) == time
        )
        if is_frame(X) and (
            is_dated or time.split("+")[0] in names or time in names or self.inputs.needs_times
        ):
            return read_table(X, schema=self.inputs) if len(X) else None  # type: ignore[arg-type]
        return None


def from_json(content: bytes) -> RuleList:
    model = file.decode(content)
    return RuleList(model.schema, model.rules, model.training, model.alarm_filter)


def as_rules(given: object) -> RuleList:
    """Take a rule list, or the path of a model file."""
    if isinstance(given, str | os.PathLike):
        return load(given)
    if not isinstance(given, RuleList):
        raise InputError(
            "this takes a RuleList: pass a fitted classifier's rules_, a result's rules, or a path."
        )
    return given


def load(path: StrPath) -> RuleList:
    """Read a model file. Nothing in it is run."""
    try:
        with Path(path).open("rb") as stream:
            return from_json(stream.read(limits.MAX_MODEL_BYTES + 1))
    except OSError as error:
        raise InputError(f"{printable(path)}: cannot read this model: {error.strerror}.") from error
    except InputError as error:
        raise InputError(f"{printable(path)}: {error}") from error
