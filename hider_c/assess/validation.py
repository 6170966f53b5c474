"""Train a model, and measure how that way of training does on rows that it has not seen."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import compress

import numpy as np
from msgspec import structs

from hider_c.assess import text
from hider_c.assess.answers import Answers, answer, class_names, cross_count
from hider_c.assess.figures import Figures, normal_of, summarise
from hider_c.assess.watch import Watch
from hider_c.learn.examples import weights_of_classes
from hider_c.learn.fits import Fit
from hider_c.learn.folds import MIN_ROWS_PER_FOLD, N_FOLDS, Folds
from hider_c.learn.options import Options
from hider_c.learn.ordering import Method
from hider_c.learn.workers import Workers
from hider_c.model.rule_list import RuleList
from hider_c.model.rules import AlarmFilter, Validated
from hider_c.table.dataset import Dataset
from hider_c.table.series import Array, Series, joined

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
        unfiltered, alarms = figures.alarms[0], figures.alarms[-1]
        return structs.replace(
            summary,
            n_episodes=alarms.n_episodes,
            n_detected=alarms.n_detected,
            false_alarms_per_day=round(alarms.false_alarms_per_day, 6),
            debounce=alarms.debounce,
            off_delay=alarms.off_delay,
            budget_per_day=self.budget_per_day,
            meets_budget=self.meets_budget,
            days=round(alarms.days, 6),
            n_detected_unfiltered=unfiltered.n_detected,
            false_alarms_per_day_unfiltered=round(unfiltered.false_alarms_per_day, 6),
        )


def validated(
    rules: RuleList,
    data: Dataset,
    folds: Folds,
    answers: Answers,
    options: Options,
    watch: Watch | None,
    delays: AlarmFilter,
) -> Validation:
    """Score the held-out answers of the models that were trained as ``rules`` was."""
    weights = weights_of_classes(options.class_weight, data.schema, data.class_sizes())
    class_weights = np.ones(len(answers.classes))
    class_weights[: len(data.schema.classes)] = 1 if weights is None else weights
    figures = summarise(answers, folds.rows, class_weights, watch, normal_of(answers, data, rules), delays)
    return Validation(folds.method, len(folds), folds.gap, _untested_classes(data, folds), figures)


def held_out_answers(data: Dataset, folds: Folds, fits: Sequence[Fit], n_jobs: int | None = None) -> Answers:
    """Answer each row with the model that was trained without its fold. Its signals read only the past."""
    classes = class_names(data.schema.classes, *(fit.rules.schema.classes for fit in fits))
    with Workers(n_jobs) as workers:
        by_fold = workers.map(lambda fit: answer(fit.rules, data, classes), fits, data.n_rows)

    def held_out(columns: list[Series]) -> Series:
        def own(part: slice) -> Array:
            fold_of = folds.fold_of[part]
            found = np.empty(len(fold_of), dtype=np.min_scalar_type(-1 - len(classes)))
            for fold in range(int(fold_of.min()), int(fold_of.max()) + 1):
                np.copyto(found, columns[fold][part], where=fold_of == fold)
            return found

        return joined(map(own, data.parts_for()))

    guess, decision = held_out([own.guess for own in by_fold]), held_out([own.decision for own in by_fold])
    return Answers(classes, data.known_labels(), guess, decision)


def _untested_classes(data: Dataset, folds: Folds) -> tuple[str, ...]:
    labels, classes = data.known_labels(), class_names(data.schema.classes)
    is_held_out = cross_count(folds.fold_of, len(folds), labels, len(classes)) > 0
    is_untested = np.logical_or.reduce(is_held_out)
    for fold in range(len(folds)):
        if (is_untested & is_held_out[fold]).any():
            is_untested &= ~(
                is_held_out[fold] & (cross_count(folds.is_training(fold), 2, labels, len(classes))[1] > 0)
            )
    return tuple(compress(classes, is_untested))
