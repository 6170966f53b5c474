"""Which rule answers each row, and which input, if any, leaves it undecided."""

from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from hider_c._core.match import Matcher
from hider_c.model.rules import Rule
from hider_c.signals.values import good_readings
from hider_c.table.columns import narrowed
from hider_c.table.schema import CategoricalColumn, NumericColumn, Schema

Arrays = Sequence[NDArray[Any]]


class Matches(NamedTuple):
    """One entry a row: an index into ``rules``, and one into ``inputs.columns`` or -1 if none failed.

    The rule is -1 while an alarm filter has yet to hold an answer.
    """

    rule: NDArray[np.int32]
    failed_input: NDArray[np.int32]


class Matching:
    """Walks a list over the arrays of its inputs, followed by those of its signals.

    The first walk takes each reading that is not usual as failed. That settles nearly every row. The rest
    are walked again with all good readings, and that answer stands unless it is the normal class.
    """

    def __init__(self, rules: tuple[Rule, ...], inputs: Schema) -> None:
        self._rules, self._inputs = rules, inputs
        self._is_normal = np.array([rule.label == inputs.normal for rule in rules])

    def guess(self, arrays: Arrays, n_rows: int) -> NDArray[np.int32]:
        return self._any.guess(arrays, n_rows)

    def decide(
        self, arrays: Arrays, n_rows: int, frozen: Mapping[int, NDArray[np.bool_]], *, guess: bool
    ) -> Matches:
        """``frozen`` says, by the index of an input, in which rows it has stood still too long."""
        usual = list(arrays)
        for index, is_frozen in frozen.items():
            usual[index] = np.where(is_frozen, np.float32(np.nan), arrays[index])
        is_doubtful = {name: ~self._is_usual(name, usual) for name in self._inputs.sources}
        for index, signal in enumerate(self._inputs.signals, start=len(self._inputs.columns)):
            usual[index] = np.where(
                np.any([is_doubtful[name] for name in signal.inputs], axis=0),
                np.float32(np.nan),
                arrays[index],
            )
        rule, failed = self._usual.decide(usual, n_rows)
        if not len(rows := np.flatnonzero(failed >= 0)):
            return Matches(rule, failed)
        some = [array[rows] for array in arrays]
        other_rule, other_failed = self._good.decide(some, len(rows))
        if self._inputs.signals:
            self._blame(failed, is_doubtful)
            positions = self._inputs.positions
            self._blame(
                other_failed,
                {
                    name: np.isnan(good_readings(self._inputs.column(name), some[positions[name]]))
                    for name in is_doubtful
                },
            )
        stands = (other_failed >= 0) | ~self._is_normal[other_rule]
        rule[rows[stands]], failed[rows[stands]] = other_rule[stands], other_failed[stands]
        if guess:
            rule[rows] = self.guess(some, len(rows))
        return Matches(rule, failed)

    def _is_usual(self, name: str, arrays: Arrays) -> NDArray[np.bool_]:
        column, values = self._inputs.column(name), narrowed(arrays[self._inputs.positions[name]])
        assert isinstance(column, NumericColumn)
        low, high = np.array(column.usual_range, dtype=np.float32)
        is_usual: NDArray[np.bool_] = column.is_good(values) & (values >= low) & (values <= high)
        return is_usual

    def _blame(self, failed: NDArray[np.int32], has_failed: Mapping[str, NDArray[np.bool_]]) -> None:
        """In place of a failed signal, name the input that failed it."""
        positions = self._inputs.positions
        for index, signal in enumerate(self._inputs.signals, start=len(positions)):
            rows = np.flatnonzero(failed == index)
            failed[rows] = np.where(
                has_failed[signal.input][rows], positions[signal.input], positions[signal.inputs[-1]]
            )

    @cached_property
    def _usual(self) -> Matcher:
        return self._matcher(lambda column: column.usual_range)

    @cached_property
    def _good(self) -> Matcher:
        return self._matcher(lambda column: column.good_range)

    @cached_property
    def _any(self) -> Matcher:
        return self._matcher(lambda _: (-np.inf, np.inf))

    def _matcher(self, range_of: Any) -> Matcher:
        """Lower the rules to the numbers that the compiled matcher walks."""
        inputs = self._inputs
        accepted = [
            (*range_of(column), column.markers)
            if isinstance(column, NumericColumn)
            else len(column.categories)
            for column in inputs.columns
        ]
        codes = {
            column.name: {name: code for code, name in enumerate(column.categories)}
            for column in inputs.columns
            if isinstance(column, CategoricalColumn)
        }
        positions = {name: index for index, name in enumerate([*inputs.positions, *inputs.signal_names])}
        tests = [
            [
                (
                    positions[test.column],
                    test.at_least,
                    test.below,
                    None if test.one_of is None else [codes[test.column][name] for name in test.one_of],
                    test.or_missing,
                )
                for test in rule.conditions
            ]
            for rule in self._rules
        ]
        return Matcher([*accepted, *[(-np.inf, np.inf, ())] * len(inputs.signals)], tests)
