"""The jobs, once. The command line parses its flags into these keywords, and prints what comes back.

``data`` is a file, a folder or a pattern, a list of those, a data frame or a ``Table``. ``rules`` is a
``RuleList`` or the path of a model file. Any further keyword is a field of ``ReadOptions``.
"""

import math
import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
from msgspec import structs

from hider_c.assess import compare as comparing
from hider_c.assess import figures
from hider_c.assess.answers import answer
from hider_c.assess.budget import budget_of
from hider_c.assess.diff import Difference, difference
from hider_c.assess.drift import Unlabelled
from hider_c.assess.trained import Trained, train_and_validate
from hider_c.assess.watch import Watch
from hider_c.errors import InputError, NoLabelsError, counted, quoted, suggestion
from hider_c.files import StrPath, check_output, replacing
from hider_c.learn import earlier
from hider_c.learn.fits import Recipe, StageProgress
from hider_c.learn.folds import N_FOLDS
from hider_c.learn.knowledge import known_rules
from hider_c.learn.options import SETTING_NAMES, Options
from hider_c.model.monitor import Monitor
from hider_c.model.rule_list import Decisions, RuleList, as_rules
from hider_c.readers.grids import named_errors
from hider_c.readers.options import OPTION_NAMES, ReadOptions
from hider_c.readers.paths import expand
from hider_c.readers.reading import Reader, read_pieces
from hider_c.readers.rule_file import rule_text
from hider_c.report.predictions import PredictionWriter
from hider_c.table.dataset import Dataset
from hider_c.table.frames import is_frame
from hider_c.table.scratch import tidied
from hider_c.table.table import Table
from hider_c.table.target import find_class

if TYPE_CHECKING:
    from hider_c.codegen.verify import Verification

Rules = RuleList | StrPath

TIME_LIMIT = 30


@dataclass(frozen=True)
class Written:
    """A file that a job has written, and what it noticed on the way."""

    n_rows: int
    notices: tuple[str, ...]


@tidied()
def train(
    data: Any,
    target: str | None = None,
    *,
    output: StrPath | None = None,
    rules: StrPath | None = None,
    from_: Rules | None = None,
    false_alarms: str | None = None,
    validate: bool = True,
    no_validate: bool = False,
    debounce: int | None = None,
    off_delay: int | None = None,
    jobs: int | None = None,
    progress: StageProgress | None = None,
    **options: Any,
) -> Trained:
    """Learn rules and validate them. With ``output``, save the model. Keywords may be of ``Options`` too.

    ``rules`` is a file of rules to pin, or their text. ``from_`` is a model to start from, whose settings
    stand in for those that are not given.
    """
    options = {name: value for name, value in options.items() if value is not None}
    from_ = options.pop("from", from_)
    settings = {name: options.pop(name) for name in SETTING_NAMES if name in options}
    for name in options.keys() - {*OPTION_NAMES, "valid_range"}:
        raise InputError(
            f"there is no option {quoted(name)}. {suggestion(name, [*OPTION_NAMES, *SETTING_NAMES])}"
        )
    old = None if from_ is None else as_rules(from_)
    if old is not None:
        settings = earlier.learning_settings(old) | settings
        if not isinstance(data, Table):
            target, options = _labels_as_before(
                old, target, earlier.reading_settings(old, has_files=not is_frame(data)) | options
            )
    checked, budget = Options.of_flags(**settings), budget_of(false_alarms, debounce, off_delay, old)
    delays = figures.judged_filter(debounce, off_delay, old)
    if output is not None:
        check_output(output, rules, *_files(data, options))
    known = None if rules is None else rule_text(rules)
    dataset = _training_data(data, target, options, progress, old)
    if old is not None and checked.class_weight is None:
        checked = structs.replace(checked, class_weight=earlier.class_weight(old, dataset.schema))
    if known is not None:
        with named_errors(known.source):
            checked = structs.replace(checked, pinned=known_rules(known.text, dataset))
    trained = train_and_validate(
        dataset,
        Recipe(checked, chooses_size="simplicity" not in settings),
        validate=validate and not no_validate,
        delays=delays,
        budget=budget,
        n_jobs=jobs,
        progress=progress,
    )
    if output is not None:
        trained.rules.save(output)
    return trained


def predict(
    rules: Rules,
    data: Any,
    output: StrPath | Callable[[str], object] | None = None,
    *,
    on_failed_input: str = "undecided",
    debounce: int | None = None,
    off_delay: int | None = None,
    progress: StageProgress | None = None,
    **options: Any,
) -> Decisions | Written:
    """Give each row its class. With ``output``, a path or a function that takes text, write CSV in pieces."""
    if isinstance(output, str | os.PathLike):
        check_output(output, rules, *_files(data, options))
    if on_failed_input not in ("undecided", "guess"):
        raise InputError(f"on_failed_input must be undecided or guess, not {quoted(on_failed_input)}.")
    rules, guess = as_rules(rules), on_failed_input == "guess"
    delays = rules.filter_for(debounce, off_delay)
    if output is None:
        return rules.decisions(
            Monitor(rules, delays, guess=guess).match(_table(data, None, rules, options)), guess=guess
        )
    writer, notices = PredictionWriter(rules, delays, guess=guess), list[str]()

    def texts() -> Iterator[str]:
        for piece in [data] if isinstance(data, Table) else read_pieces(data, schema=rules.inputs, **options):
            notices.extend(piece.notices)
            yield writer.text(piece)
            if progress:
                progress(counted(writer.n_rows, "row"), math.nan)

    if callable(output):
        for text in texts():
            output(text)
    else:
        with replacing(output) as stream:
            stream.writelines(text.encode() for text in texts())
    return Written(writer.n_rows, (*notices, *writer.notices()))


@tidied()
def evaluate(
    rules: Rules,
    data: Any,
    target: str | None = None,
    *,
    debounce: int | None = None,
    off_delay: int | None = None,
    progress: StageProgress | None = None,
    **options: Any,
) -> figures.Evaluation | Unlabelled:
    """Score a model, and look for drift. Labels are found as in training, unless given. Drift needs none."""
    rules = as_rules(rules)
    delays = figures.judged_filter(debounce, off_delay, rules)
    dataset = _later_data(data, target, rules, options, progress)
    if dataset.labels is None:
        return figures.evaluate_unlabelled(rules, dataset, rules.filter_for(debounce, off_delay))
    return figures.evaluate(
        rules, dataset, answer(rules, dataset), Watch.of(dataset, rules.schema.clock), delays
    )


@tidied()
def report(
    rules: Rules,
    data: Any,
    output: StrPath,
    target: str | None = None,
    *,
    debounce: int | None = None,
    off_delay: int | None = None,
    progress: StageProgress | None = None,
    **options: Any,
) -> Written:
    """Write the review sheet, as one HTML page."""
    from hider_c.report.page import report_html

    check_output(output, rules, *_files(data, options))
    model_name, rules = Path(rules).name if isinstance(rules, str | os.PathLike) else "model", as_rules(rules)
    delays = figures.judged_filter(debounce, off_delay, rules)
    dataset = _later_data(data, target, rules, options, progress)
    names = [Path(path).name for path in dataset.paths] or ["data"]
    data_name = names[0] if len(names) == 1 else f"{len(names):,} files, {names[0]} to {names[-1]}"
    page = report_html(rules, dataset, model_name=model_name, data_name=data_name, delays=delays)
    with replacing(output) as stream:
        stream.write(page.encode())
    return Written(dataset.n_rows, dataset.notices)


def diff(old: Rules, new: Rules, data: Any = None, *, rows: int = 10, **options: Any) -> Difference:
    """Say what changed from one model to another, and with ``data``, which rows change class."""
    old, new = as_rules(old), as_rules(new)
    if data is None:
        return difference(old, new)
    old_table = _table(data, None, old, options)
    new_table = old_table if new.inputs == old.inputs else _table(data, None, new, options)
    if old_table.n_rows != new_table.n_rows:
        raise InputError(
            f"the two models read {old_table.n_rows:,} and {new_table.n_rows:,} rows from this data, "
            "so their answers "
            "cannot be paired.\n  Give a table with a column for each tag."
        )
    return difference(old, new, (old_table, new_table), rows)


@tidied()
def compare(
    data: Any,
    target: str | None = None,
    *,
    learners: str | Sequence[str] = comparing.USUAL_LEARNERS,
    with_: str | Sequence[str] = (),
    sizes: Sequence[int] | None = None,
    folds: int = N_FOLDS,
    seed: int = 0,
    time_limit: float | None = TIME_LIMIT,
    jobs: int | None = None,
    progress: StageProgress | None = None,
    **options: Any,
) -> comparing.Comparison:
    """Run several learners on the folds that ``train`` uses."""
    names = [
        name.strip()
        for given in (learners, with_)
        for name in (given.split(",") if isinstance(given, str) else given)
    ]
    comparing.check_learners(names)
    seed = Options.of_flags(seed=seed).seed
    return comparing.compare(
        _training_data(data, target, options, progress),
        names,
        size_limits=sizes,
        n_folds=folds,
        seed=seed,
        time_limit=time_limit or math.inf,
        n_jobs=jobs,
        progress=progress,
    )


def verify(rules: Rules, directory: StrPath, data: Any = None, **options: Any) -> "Verification":
    """Check the exports in a folder against the model. They get the cells of ``data`` as they are."""
    from hider_c.codegen.verify import verify

    rules = as_rules(rules)
    return verify(
        rules, directory, None if data is None else _table(data, None, rules, options, keeps_cells=True)
    )


def _files(data: Any, options: dict[str, Any]) -> Iterable[object]:
    events = options.get("events")
    return [events, *(() if isinstance(data, Table) or is_frame(data) else expand(data, events)[0])]


def _table(
    data: Any,
    target: str | None,
    rules: RuleList | None,
    options: dict[str, Any],
    *,
    keeps_cells: bool = False,
) -> Table:
    checked = ReadOptions.checked(**options)
    if not isinstance(data, Table):
        (table,) = Reader(
            data, target, rules.inputs if rules else None, checked, keeps_cells=keeps_cells
        ).tables()
        return table
    for name in (
        name for name, value in options.items() if name != "normal" and np.size(value) and value is not None
    ):
        raise InputError(f"a Table has been read already. Pass {name} to read_table.")
    if target is not None and (
        data.labels is None or target not in (data.schema.target, data.schema.labelling.limit)
    ):
        raise InputError(f"this Table has no labels from {quoted(target)}. Pass the target to read_table.")
    if checked.normal is None:
        return data
    return replace(
        data, schema=structs.replace(data.schema, normal=find_class(checked.normal, data.schema.classes))
    )


def _dataset(
    data: Any,
    target: str | None,
    rules: RuleList | None,
    options: dict[str, Any],
    progress: StageProgress | None,
    old: RuleList | None = None,
) -> Dataset:
    """Read for the model ``rules``, or else for training, perhaps as the ``old`` model's data were."""
    if isinstance(data, Table):
        return Dataset.of(_table(data, target, rules, options | {"keep": None} if old else options))
    show = progress or (lambda *_: None)
    checked = ReadOptions.checked(**options)
    reader = Reader(
        data,
        target,
        rules.inputs if rules else None,
        earlier.typed_as_before(old, checked) if old else checked,
        optional=old.schema.positions if old else (),
    )
    show("Reading", math.nan)
    dataset = reader.dataset(lambda n_rows: show(f"Reading: {counted(n_rows, 'row')}", math.nan))
    show(f"Working through {counted(dataset.n_rows, 'row')}", math.nan)
    return dataset


def _training_data(
    data: Any,
    target: str | None,
    options: dict[str, Any],
    progress: StageProgress | None,
    old: RuleList | None = None,
) -> Dataset:
    if not (_has_labels(target, options) or isinstance(data, Table)):
        raise InputError("say where the classes are, with one of --target, --events and --label-from.")
    dataset, checked = _dataset(data, target, None, options, progress, old), ReadOptions.checked(**options)
    return (
        earlier.as_before(dataset, old, checked.keep, keeps_normal=checked.normal is None) if old else dataset
    )


def _later_data(
    data: Any, target: str | None, rules: RuleList, options: dict[str, Any], progress: StageProgress | None
) -> Dataset:
    """Read the labels too, if they are given or can be found as in training."""
    if _has_labels(target, options) or isinstance(data, Table):
        return _dataset(data, target, rules, options, progress)
    try:
        target, labelled = _labels_as_before(rules, target, options)
        dataset = _dataset(data, target, rules, labelled, progress)
        if labelled.get("label_from") and set(map(str, dataset.schema.classes)).isdisjoint(
            map(str, rules.schema.classes)
        ):
            raise NoLabelsError(f"no {labelled['label_from']} is named after one of the model's classes.")
        return dataset
    except NoLabelsError as error:
        dataset = _dataset(data, None, rules, options, progress)
        return replace(
            dataset, notices=(f"Without labels there is no score, only drift: {error}", *dataset.notices)
        )


def _labels_as_before(
    rules: RuleList, target: str | None, options: dict[str, Any]
) -> tuple[str | None, dict[str, Any]]:
    labelling = rules.schema.labelling
    if _has_labels(target, options):
        return target, options
    if labelling.from_events:
        raise NoLabelsError(
            "this model learnt from a list of events. Give the list for this data with --events."
        )
    if labelling.label_from:
        return None, options | {"label_from": labelling.label_from}
    return labelling.limit or rules.schema.target, options


def _has_labels(target: str | None, options: dict[str, Any]) -> bool:
    return any(way is not None for way in (target, options.get("events"), options.get("label_from")))
