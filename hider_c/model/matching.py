"""Which rule answers each row, and which input, if any, leaves it undecided."""

from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from hider_c._core.match import Matcher
from hider_c.model.rules import Rule
from hider_c.signals.definition import source_of
from hider_c.table.schema import CategoricalColumn, NumericColumn, Schema

Arrays = Sequence[NDArray[Any]]


class Matches(NamedTuple):
    """One entry a row: an index into ``rules``, and one into ``inputs.columns`` or -1 if none failed.

    The rule is -1 while an alarm filter has yet to hold an answer.
    """

    rule: NDArray[np.int32]
    failed_input: NDArray[np.int32]


class Matching:
    """Walks a list over the arrays of its inputs, followed by those of its signals in time.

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
        rule, failed = self._usual.decide(usual, n_rows)
        if not len(rows := np.flatnonzero(failed >= 0)):
            return Matches(rule, failed)
        some = [array[rows] for array in arrays]
        other_rule, other_failed = self._good.decide(some, len(rows))
        stands = (other_failed >= 0) | ~self._is_normal[other_rule]
        rule[rows[stands]], failed[rows[stands]] = other_rule[stands], other_failed[stands]
        if guess:
            rule[rows] = self.guess(some, len(rows))
        return Matches(rule, failed)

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
        signals = []
        for signal in inputs.signals:
            names, source = (signal.input, signal.inputs[-1]), source_of(signal)
            ends = [end for name in names for end in getattr(inputs.column(name), "good_range", ())]
            arithmetic = () if signal.span else (source.shift, source.other_shift, source.multiplier, *ends)
            signals.append((*map(positions.get, names), *arithmetic))
        return Matcher(accepted, tests, signals)
