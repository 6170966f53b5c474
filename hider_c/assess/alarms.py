"""Judge answers as an operator does: by episodes found, delay and false alarms."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from hider_c.assess.answers import UNDECIDED, Answers, Indexes, run_starts

_SECONDS_A_DAY = 86_400


@dataclass(frozen=True)
class Alarms:
    """An alarm is any class but ``normal``. An episode is an unbroken run of one such class in the truth.

    Attributes
    ----------
    debounce
        How many samples in a row must agree before the answer changes. 1 is no debounce.
    n_detected, n_identified
        Episodes during which there was any alarm, and an alarm of the right class.
    n_false_alarms
        Alarms that began while the truth was normal.
    false_alarm_share
        The share of normal samples that were in alarm.
    """

    normal: str
    debounce: int
    days: float
    n_episodes: int
    n_detected: int
    n_identified: int
    median_delay_seconds: float | None
    longest_delay_seconds: float | None
    n_false_alarms: int
    false_alarms_per_day: float
    false_alarm_share: float


def count_alarms(
    answers: Answers, times: NDArray[np.datetime64], normal: int, debounce: int
) -> Alarms | None:
    """Count over the rows that have a time. Without two different times there is nothing to count."""
    order = np.argsort(times, kind="stable")[: np.count_nonzero(~np.isnat(times))]
    seconds = (times[order] - times[order[:1]]) / np.timedelta64(1, "s")
    if not seconds.any():
        return None
    truth, shown = answers.truth[order], debounced(answers.decision[order], debounce)
    in_alarm = (shown != normal) & (shown != UNDECIDED)

    starts = run_starts(truth)
    is_episode = truth[starts] != normal
    first_alarm = np.minimum.reduceat(np.where(in_alarm, seconds, np.inf), starts)
    delays = (first_alarm - seconds[starts])[is_episode & np.isfinite(first_alarm)]
    onsets = in_alarm & ~np.r_[False, in_alarm[:-1]]
    n_false_alarms = int(np.count_nonzero(onsets & (truth == normal)))
    days = _watched_seconds(seconds) / _SECONDS_A_DAY
    return Alarms(
        normal=answers.classes[normal],
        debounce=debounce,
        days=days,
        n_episodes=int(is_episode.sum()),
        n_detected=len(delays),
        n_identified=int(np.logical_or.reduceat(shown == truth, starts)[is_episode].sum()),
        median_delay_seconds=float(np.median(delays)) if len(delays) else None,
        longest_delay_seconds=float(delays.max()) if len(delays) else None,
        n_false_alarms=n_false_alarms,
        false_alarms_per_day=n_false_alarms / days,
        false_alarm_share=float(in_alarm[truth == normal].sum() / max(np.sum(truth == normal), 1)),
    )


def debounced(decisions: Indexes, n_samples: int) -> Indexes:
    """Filter as the exports do: a class needs ``n_samples`` in a row, and undecided passes at once."""
    starts = run_starts(decisions)
    needed = np.where(decisions[starts] == UNDECIDED, 1, n_samples)
    takeovers = (starts + needed - 1)[np.diff(starts, append=len(decisions)) >= needed]
    held = np.r_[UNDECIDED, decisions[takeovers]]
    return np.repeat(held, np.diff(takeovers, prepend=0, append=len(decisions)))


def _watched_seconds(seconds: NDArray[np.float64]) -> float:
    """Add up the time that the rows cover. A hole in the log would otherwise pass for quiet days."""
    steps = np.diff(seconds)
    usual = np.median(steps[steps > 0])
    return float(np.where(steps > max(10 * usual, 3600), usual, steps).sum() + usual)
