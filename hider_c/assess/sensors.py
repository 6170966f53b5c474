"""What becomes of a model's answers when one sensor dies."""

from dataclasses import dataclass, replace

import numpy as np

from hider_c.assess.answers import UNDECIDED, class_names, decide
from hider_c.assess.figures import share
from hider_c.model.monitor import Monitor
from hider_c.model.rule_list import RuleList
from hider_c.table.table import Table


@dataclass(frozen=True)
class DeadSensor:
    """Shares of the rows that are decided while the input works.

    Attributes
    ----------
    undecided
        They become undecided. All the others keep their answer.
    guess_changed
        They get another class if the export is told to guess.
    alarms_hidden
        Of those that were in alarm, the guess says normal.
    """

    name: str
    undecided: float | None
    guess_changed: float | None
    alarms_hidden: float | None


def dead_sensors(rules: RuleList, table: Table, normal: int) -> list[DeadSensor]:
    """Blank each input that the rules read, in turn. ``normal`` is an index into the model's classes."""
    classes = class_names(rules.schema.classes)
    before = decide(rules, table, classes)
    decided = before != UNDECIDED
    in_alarm = decided & (before != normal)
    effects = []
    for column in rules.inputs.columns:
        rule, failed_input = Monitor(rules, None, guess=True).match(_blanked(table, column.name))
        guess = rules.rule_classes[rule]
        effects.append(
            DeadSensor(
                column.name,
                share(np.sum(decided & (failed_input >= 0)), decided.sum()),
                share(np.sum(decided & (guess != before)), decided.sum()),
                share(np.sum(in_alarm & (guess == normal)), in_alarm.sum()),
            )
        )
    return effects


def _blanked(table: Table, name: str) -> Table:
    values = list(table.values)
    values[table.schema.positions[name]] = np.full(table.n_rows, np.nan, dtype=np.float32)
    recording = table.recording and (_blanked(table.recording[0], name), table.recording[1])
    return replace(table, values=tuple(values), recording=recording)
