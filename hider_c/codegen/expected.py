"""What an export must answer for some calls, by the library."""

from functools import cached_property

from hider_c.codegen.plan import Constant, Plan
from hider_c.codegen.sequences import Calls
from hider_c.model.monitor import Monitor
from hider_c.table.schema import Label

Answer = tuple[Label | None, int, str | None]
"""The label, the rule's number and the failed input."""


class Expected:
    """Unless ``is_stepped``, each row is classified alone."""

    def __init__(self, plan: Plan, calls: Calls, *, is_stepped: bool) -> None:
        self._plan = plan
        self._monitor = Monitor(plan.rules, plan.delays if is_stepped else None, guess=plan.guess)
        matches = self._monitor.step(
            calls.table.values, calls.table.n_rows, calls.elapsed_ms if is_stepped else None
        )
        self._decisions = plan.rules.decisions(matches, guess=plan.guess)

    @cached_property
    def answers(self) -> list[Answer]:
        return list(zip(*(entries.tolist() for entries in self._decisions), strict=True))

    @property
    def constants(self) -> list[tuple[int, Constant, Constant]]:
        """The rule's number, and the constants of the label and of the failed input."""
        plan = self._plan
        return [
            (
                rule,
                plan.undecided if label is None else plan.classes[label],
                plan.no_input if failed is None else plan.by_name[failed].constant,
            )
            for label, rule, failed in self.answers
        ]

    @property
    def words(self) -> list[int]:
        """The words of the signals' state after the last call."""
        return [
            int(self._monitor.tracker.states[signal][place]) for signal, place in self._plan.lowered.words
        ]
