"""Train a model and validate it, and say what came of that."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

from msgspec import structs

from hider_c.assess import text
from hider_c.assess.figures import USUAL_FILTER
from hider_c.assess.validation import MIN_ROWS, Validation, held_out_answers, validated
from hider_c.errors import counted, listed, quoted
from hider_c.learn.fits import Recipe, StageProgress, fit_parts
from hider_c.learn.folds import split
from hider_c.learn.training import classes_without_rule
from hider_c.model.rule_list import RuleList
from hider_c.model.rules import AlarmFilter
from hider_c.table.schema import Label, NumericColumn
from hider_c.table.table import Table


@dataclass(frozen=True)
class Data:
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
    data: Data
    size_choice: SizeChoice | None
    validation: Validation | None
    notices: tuple[str, ...]

    def __str__(self) -> str:
        size = f"{counted(self.rules.n_rules, 'rule')}, {counted(self.rules.n_conditions, 'condition')}."
        if self.size_choice:
            size += (
                f" Rows that are alike were counted as fewer (--simplicity {self.size_choice.simplicity:g})."
            )
        paragraphs = [
            self.data.description,
            text.model_text(self.rules),
            f"{size}\nThe counts in brackets are of training rows, and say little about new ones.",
            self.validation,
        ]
        return "\n\n".join(str(paragraph) for paragraph in paragraphs if paragraph)


def train_and_validate(
    table: Table,
    recipe: Recipe,
    *,
    validate: bool = True,
    delays: AlarmFilter | None = None,
    n_jobs: int | None = None,
    progress: StageProgress | None = None,
) -> Trained:
    """Train on all rows. The rules are the same with and without ``validate``.

    Each held-out fold is answered by a model whose rules, signals and size all come from the other folds
    alone. A table of under ``MIN_ROWS`` rows is not validated.
    """
    table.known_labels()
    folds = split(table, seed=recipe.options.seed) if validate and table.n_rows >= MIN_ROWS else None
    stage = "Training and validating" if folds else "Training"
    fits = fit_parts(
        table, recipe, folds, [None, *range(len(folds or ()))], stage=stage, n_jobs=n_jobs, progress=progress
    )
    rules, validation = fits[0].rules, None
    if folds is not None:
        answers = held_out_answers(table, folds, fits[1:])
        validation = validated(rules, table, folds, answers, recipe.options, delays or USUAL_FILTER)
        rules = replace(rules, training=structs.replace(rules.training, validation=validation.summary()))
    simplicity = rules.training.options["simplicity"]
    is_chosen = (
        recipe.chooses_size
        and recipe.options.is_default_preset
        and (table.times is not None or simplicity != 1)
    )
    schema = table.schema
    data = Data(
        table.n_rows,
        list(schema.positions),
        schema.target,
        schema.classes,
        rules.schema.normal,
        schema.time,
        schema.dialect.run,
        table.left_out,
        text.description(table),
    )
    notices = [*table.notices, *_notices(table, rules, validation)]
    notices += [f"There are under {MIN_ROWS} rows, which is too few to validate."] * (
        validate and folds is None
    )
    return Trained(
        rules, data, SizeChoice(float(simplicity or 1)) if is_chosen else None, validation, tuple(notices)
    )


def _notices(table: Table, rules: RuleList, validation: Validation | None) -> Iterator[str]:
    marked = [
        f"{quoted(column.name)} ({n_marked:,})"
        for column, values in zip(rules.schema.columns, table.values, strict=True)
        if isinstance(column, NumericColumn)
        and not column.valid_range
        and (n_marked := column.n_marked(values))
    ]
    if marked:
        yield (
            f"Readings such as -9999 or 1e30, far from the rest, count as failed: {listed(marked)}. "
            "If they are real, give that column a --valid-range."
        )
    if unanswered := classes_without_rule(rules):
        hint = "\n  If rare classes matter, add: --class-weight balanced" * (
            rules.training.class_weights is None
        )
        yield f"No rule gives {_names(unanswered)}, so the model never answers that.{hint}"
    if validation is None:
        return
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
