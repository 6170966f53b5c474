"""What becomes of a model's answers when one sensor dies."""

from dataclasses import dataclass, replace

import numpy as np

from hider_c.assess.answers import UNDECIDED, Answers, matches
from hider_c.assess.figures import share
from hider_c.model.rule_list import RuleList
from hider_c.table.dataset import Dataset
from hider_c.table.series import mapped, n_true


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


def dead_sensors(rules: RuleList, data: Dataset, answers: Answers, normal: int) -> list[DeadSensor]:
    """Blank each input that the rules read, in turn. ``normal`` is an index into the answers' classes."""
    n_answered = answers.confusion.sum(axis=0)[:-1]
    n_decided, n_in_alarm, effects = n_answered.sum(), n_answered.sum() - n_answered[normal], []
    for column in rules.inputs.columns:
        n_undecided = n_changed = n_hidden = 0
        for part, (rule, failed_input) in matches(rules, _blanked(data, column.name), None, guess=True):
            before, guess = answers.decision[part], rules.rule_classes.take(rule)
            is_changed = (before != UNDECIDED) & (guess != before)
            n_undecided += n_true((before != UNDECIDED) & (failed_input >= 0))
            n_changed += n_true(is_changed)
            n_hidden += n_true(is_changed & (guess == normal))
        shares = share(n_undecided, n_decided), share(n_changed, n_decided), share(n_hidden, n_in_alarm)
        effects.append(DeadSensor(column.name, *shares))
    return effects


def _blanked(data: Dataset, name: str) -> Dataset:
    values = list(data.values)
    values[data.schema.positions[name]] = mapped(lambda own: np.full_like(own, np.nan), data[name])
    return replace(data, values=tuple(values), recording=data.recording and _blanked(data.recording, name))
