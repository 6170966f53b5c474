"""Train a model and validate it, and say what came of that."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np
from msgspec import structs

from hider_c.assess import text
from hider_c.assess.answers import Answers
from hider_c.assess.budget import Budget, choose
from hider_c.assess.diff import Difference, difference
from hider_c.assess.figures import USUAL_FILTER
from hider_c.assess.validation import MIN_ROWS, Validation, held_out_answers, validated
from hider_c.assess.watch import Watch
from hider_c.errors import InputError, counted, listed, quoted, suggestion
from hider_c.learn.examples import weights_of_classes
from hider_c.learn.fits import Fit, Recipe, StageProgress, fit_parts
from hider_c.learn.folds import Folds, split
from hider_c.learn.options import Options
from hider_c.learn.training import classes_without_rule
from hider_c.model.rule_list import RuleList
from hider_c.model.rules import AlarmFilter
from hider_c.table.dataset import Dataset
from hider_c.table.schema import Label, NumericColumn
from hider_c.table.series import parts


@dataclass(frozen=True)
class Summary:
    """What was read. ``left_out`` has the reason for each column that is no input, target, time or run."""

    n_rows: int
    inputs: list[str]
    target: str
    classes: tuple[Label, ...]
    normal: Label | None
    time: str | None
    run: str | None
    left_out: Mapping[str, str]
    description: str


@dataclass(frozen=True)
class SizeChoice:
    """The simplicity that the effective sample size gave. No weight is changed and no other size is tried."""

    simplicity: float
    class_weight: None = None
    trials: tuple[()] = ()


@dataclass(frozen=True)
class Trained:
    rules: RuleList
    data: Summary
    size_choice: SizeChoice | None
    validation: Validation | None
    notices: tuple[str, ...]
    difference: Difference | None = None

    def __str__(self) -> str:
        size = f"{counted(self.rules.n_rules, 'rule')}, {counted(self.rules.n_conditions, 'condition')}."
        if self.size_choice:
            size += (
                f" Rows that are alike were counted as fewer (--simplicity {self.size_choice.simplicity:g})."
            )
        if delays := self.rules.alarm_filter:
            size += (
                f"\nThe model keeps its alarm filter: {text.filter_text(delays.debounce, delays.off_delay)}."
            )
        paragraphs = [
            self.data.description,
            text.model_text(self.rules),
            f"{size}\nThe counts in brackets are of training rows, and say little about new ones.",
            self.validation,
            self.difference and f"Changes from the earlier model: {self.difference}",
        ]
        return "\n\n".join(str(paragraph) for paragraph in paragraphs if paragraph)


def train_and_validate(
    data: Dataset,
    recipe: Recipe,
    *,
    validate: bool = True,
    delays: AlarmFilter | None = None,
    budget: Budget | None = None,
    n_jobs: int | None = None,
    progress: StageProgress | None = None,
) -> Trained:
    """Train on all rows. The rules are the same with and without ``validate``, which a budget needs.

    Each held-out fold is answered by a model whose rules, signals and size all come from the other folds
    alone. A table of under ``MIN_ROWS`` rows is not validated.
    """
    data.known_labels()
    is_validated = (validate or budget is not None) and data.n_rows >= MIN_ROWS
    folds = split(data, seed=recipe.options.seed) if is_validated else None
    stage = "Training and validating" if folds else "Training"

    def fit(recipe: Recipe) -> list[Fit]:
        held_out = [None, *range(len(folds or ()))]
        return fit_parts(data, recipe, folds, held_out, stage=stage, n_jobs=n_jobs, progress=progress)

    validation, earlier = None, recipe.options.start
    if budget is not None:
        rules, validation = _within(budget, data, recipe, folds, fit, n_jobs)
    else:
        fits = fit(recipe)
        rules = fits[0].rules
        if earlier and earlier.alarm_filter:
            rules = rules.with_filter(delays)
        if folds is not None:
            answers = held_out_answers(data, folds, fits[1:], n_jobs)
            watch = Watch.of(data, rules.schema.clock)
            validation = validated(rules, data, folds, answers, recipe.options, watch, delays or USUAL_FILTER)
    if validation is not None:
        rules = replace(rules, training=structs.replace(rules.training, validation=validation.summary()))
    simplicity = rules.training.options["simplicity"]
    assert isinstance(simplicity, float | int)
    is_chosen = (
        recipe.chooses_size
        and recipe.options.is_default_preset
        and (data.times is not None or simplicity != 1)
    )
    schema = data.schema
    summary = Summary(
        data.n_rows,
        list(schema.positions),
        schema.target,
        schema.classes,
        rules.schema.normal,
        schema.time,
        schema.dialect.run,
        data.left_out,
        text.description(data),
    )
    notices = [*data.notices, *_notices(data, rules, validation)]
    notices += [f"There are under {MIN_ROWS} rows, which is too few to validate."] * (
        validate and folds is None
    )
    size_choice = SizeChoice(float(simplicity or 1)) if is_chosen else None
    return Trained(
        rules, summary, size_choice, validation, tuple(notices), earlier and difference(earlier, rules)
    )


def _within(
    budget: Budget,
    data: Dataset,
    recipe: Recipe,
    folds: Folds | None,
    fit: Callable[[Recipe], list[Fit]],
    n_jobs: int | None,
) -> tuple[RuleList, Validation]:
    schema, watch = data.schema, Watch.of(data, data.schema.clock)
    if watch is None or folds is None:
        raise InputError(
            f"--false-alarms needs {MIN_ROWS} rows or more, each with its time. "
            "Name that column with --time, or add --period."
        )
    normal = schema.normal_index(sizes := data.class_sizes())
    given = weights_of_classes(recipe.options.class_weight, schema, sizes)

    def validate(factor: float) -> tuple[tuple[RuleList, Options, Answers], Answers]:
        options = recipe.options
        if factor != 1:
            weights = np.where(np.arange(len(sizes)) == normal, 1, factor) * (1 if given is None else given)
            options = structs.replace(
                options, class_weight=dict(zip(schema.classes, weights.tolist(), strict=True))
            )
        fits = fit(recipe._replace(options=options))
        answers = held_out_answers(data, folds, fits[1:], n_jobs)
        return (fits[0].rules, options, answers), answers

    (rules, options, answers), alarms = choose(budget, watch, normal, validate)
    delays = AlarmFilter(alarms.debounce, alarms.off_delay)
    validation = validated(rules, data, folds, answers, options, watch, delays)
    return rules.with_filter(delays), replace(
        validation, budget_per_day=budget.per_day, meets_budget=budget.allows(alarms)
    )


def _notices(data: Dataset, rules: RuleList, validation: Validation | None) -> Iterator[str]:
    marked = [
        f"{quoted(column.name)} ({n_marked:,})"
        for column, values in zip(rules.schema.columns, data.values, strict=True)
        if isinstance(column, NumericColumn)
        and not column.valid_range
        and (n_marked := sum(column.n_marked(values[part]) for part in parts(values)))
    ]
    if marked:
        yield (
            f"Readings such as -9999 or 1e30, far from the rest, count as failed: {listed(marked)}. "
            "If they are real, give that column a --valid-range."
        )
    for label in rules.schema.classes[len(data.schema.classes) :]:
        hint = suggestion(label, data.schema.classes)
        yield f"A pinned rule gives {quoted(label)}, which no row has, so it is a new class. {hint}"
    for number, sentence in text.disagreements(rules).items():
        yield f"Pinned rule {number}: {sentence}"
    if unanswered := classes_without_rule(rules):
        hint = "\n  If rare classes matter, add: --class-weight balanced" * (
            rules.training.class_weights is None
        )
        yield f"No rule gives {_names(unanswered)}, so the model never answers that.{hint}"
    if validation is None:
        return
    if rules.training.options.get("start"):
        yield "The earlier model may have seen held-out rows, so the figures are those of training afresh."
    if validation.method == "file blocks":
        yield (
            "There is no time column, but each row is like the one before, as in a log, "
            "so validation keeps the file's order.\n"
            "  Name a column of runs with --run if there is one, "
            "and add --period so that rules may read signals."
        )
    if validation.untested_classes:
        yield (
            f"Validation cannot test {_names(validation.untested_classes)}, whose rows all lie in one fold "
            "and so count as missed.\n  To test a class, add data in which it happens again."
        )


def _names(labels: Sequence[object]) -> str:
    return listed(list(map(quoted, labels)), 8)
