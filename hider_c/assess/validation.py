"""Train a model, and measure how that way of training does on rows that it has not seen."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from msgspec import structs

from hider_c.assess import text
from hider_c.assess.answers import Answers, answer, class_names
from hider_c.assess.figures import Figures, summarise
from hider_c.learn.examples import weights_of_classes
from hider_c.learn.fits import Fit
from hider_c.learn.folds import MIN_ROWS_PER_FOLD, N_FOLDS, Folds
from hider_c.learn.options import Options
from hider_c.learn.ordering import Method
from hider_c.model.rule_list import RuleList
from hider_c.model.rules import AlarmFilter, Validated
from hider_c.table.table import Table

MIN_ROWS = MIN_ROWS_PER_FOLD * N_FOLDS


@dataclass(frozen=True)
class Validation:
    """``untested_classes`` were missing from training whenever they were held out, so always missed."""

    method: Method
    n_folds: int
    gap: int
    untested_classes: tuple[str, ...]
    figures: Figures
    budget_per_day: float | None = None
    meets_budget: bool | None = None

    def __str__(self) -> str:
        heading = f"Validated on {text.folds_text(self.method, self.n_folds)}:"
        summary = self.summary()
        remarks = *text.budget_text(summary), *text.untested_text(summary.untested)
        return "\n\n".join([heading, str(self.figures), *remarks])

    def summary(self) -> Validated:
        """Give what the model saves."""
        figures = self.figures
        shares = figures.error_with_guesses, figures.balanced_error, figures.baseline.error
        error, balanced_error, baseline_error = (round(share, 6) for share in shares)
        summary = Validated(
            self.method, self.n_folds, figures.has_skill, error, balanced_error, baseline_error
        )
        n_untested = sum(own.n_rows for own in figures.classes if own.label in self.untested_classes)
        summary = structs.replace(summary, untested=round(n_untested / figures.n_rows, 6))
        if not figures.alarms:
            return summary
        alarms = figures.alarms[-1]
        return structs.replace(
            summary,
            n_episodes=alarms.n_episodes,
            n_detected=alarms.n_detected,
            false_alarms_per_day=round(alarms.false_alarms_per_day, 6),
            debounce=alarms.debounce,
            off_delay=alarms.off_delay,
            budget_per_day=self.budget_per_day,
            meets_budget=self.meets_budget,
        )


def validated(
    rules: RuleList, table: Table, folds: Folds, answers: Answers, options: Options, delays: AlarmFilter
) -> Validation:
    """Score the held-out answers of the models that were trained as ``rules`` was."""
    sizes = np.bincount(table.known_labels(), minlength=len(table.schema.classes))
    weights = weights_of_classes(options.class_weight, table.schema, sizes)
    class_weights = np.ones(len(answers.classes))
    class_weights[: len(sizes)] = 1 if weights is None else weights
    figures = summarise(answers, table, folds.rows, rules, class_weights, delays)
    return Validation(folds.method, len(folds), folds.gap, _untested_classes(table, folds), figures)


def held_out_answers(table: Table, folds: Folds, fits: Sequence[Fit]) -> Answers:
    """Answer each row with the model that was trained without its fold. Its signals read only the past."""
    classes = class_names(table.schema.classes, *(fit.rules.schema.classes for fit in fits))
    truth = table.known_labels()
    guess, decided = np.empty_like(truth), np.empty(len(truth), dtype=bool)
    for fold, fit in enumerate(fits):
        rows, inputs = folds.held_out(fold), table.only(fit.rules.inputs.positions)
        part = (
            answer(fit.rules, inputs, classes).take(rows)
            if table.times is not None
            else answer(fit.rules, inputs.take(rows), classes)
        )
        guess[rows], decided[rows] = part.guess, part.decided
    return Answers(classes, truth, guess, decided)


def _untested_classes(table: Table, folds: Folds) -> tuple[str, ...]:
    labels, classes = table.known_labels(), class_names(table.schema.classes)
    untested = set(np.unique(labels).tolist())
    for fold in range(len(folds)):
        untested -= set(np.intersect1d(labels[folds.held_out(fold)], labels[folds.training(fold)]).tolist())
    return tuple(classes[index] for index in sorted(untested))
