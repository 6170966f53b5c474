"""The jobs, once. The command line parses its flags into these keywords, and prints what comes back.

``data`` is a file, a folder or a pattern, a list of those, a data frame or a ``Table``. ``rules`` is a
``RuleList`` or the path of a model file. Any further keyword is a field of ``ReadOptions``.
"""

import math
import os
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from msgspec import structs

from hider_c import loading
from hider_c.assess import compare as comparing
from hider_c.assess import figures
from hider_c.assess.answers import answer
from hider_c.assess.budget import budget_of
from hider_c.assess.diff import Difference, difference
from hider_c.assess.drift import Unlabelled
from hider_c.assess.trained import Trained, train_and_validate
from hider_c.assess.watch import Watch
from hider_c.errors import InputError, counted, quoted, suggestion
from hider_c.files import StrPath, check_output, replacing
from hider_c.learn import earlier
from hider_c.learn.fits import Recipe, StageProgress
from hider_c.learn.folds import N_FOLDS
from hider_c.learn.knowledge import known_rules
from hider_c.learn.options import SETTING_NAMES, Options
from hider_c.model.monitor import Monitor
from hider_c.model.rule_list import Decisions, RuleList, as_rules
from hider_c.readers.grids import named_errors
from hider_c.readers.options import OPTION_NAMES
from hider_c.readers.reading import read_pieces
from hider_c.readers.rule_file import rule_text
from hider_c.report.predictions import PredictionWriter
from hider_c.table.frames import is_frame
from hider_c.table.scratch import tidied
from hider_c.table.table import Table
lazy from hider_c.codegen.verify import Verification
lazy from hider_c.codegen.verify import verify as verify_exports
lazy from hider_c.report.page import report_html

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
        with named_errors(Path(from_) if isinstance(from_, str | os.PathLike) else None):
            settings = earlier.learning_settings(old) | settings
        if not isinstance(data, Table):
            target, options = loading.labels_as_before(
                old, target, earlier.reading_settings(old, has_files=not is_frame(data)) | options
            )
    checked, budget = Options.of_flags(**settings), budget_of(false_alarms, debounce, off_delay, old)
    delays = figures.judged_filter(debounce, off_delay, old)
    if output is not None:
        check_output(output, rules, from_, *loading.input_files(data, options))
    known = None if rules is None else rule_text(rules)
    dataset = loading.training_data(data, target, options, progress, old)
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
        check_output(output, rules, *loading.input_files(data, options))
    if on_failed_input not in ("undecided", "guess"):
        raise InputError(f"on_failed_input must be undecided or guess, not {quoted(on_failed_input)}.")
    rules, guess = as_rules(rules), on_failed_input == "guess"
    delays = rules.filter_for(debounce, off_delay)
    if output is None:
        return rules.decisions(
            Monitor(rules, delays, guess=guess).match(loading.table_for(data, None, rules, options)),
            guess=guess,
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
    dataset = loading.later_data(data, target, rules, options, progress)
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
    check_output(output, rules, *loading.input_files(data, options))
    model_name, rules = Path(rules).name if isinstance(rules, str | os.PathLike) else "model", as_rules(rules)
    delays = figures.judged_filter(debounce, off_delay, rules)
    dataset = loading.later_data(data, target, rules, options, progress)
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
    old_table = loading.table_for(data, None, old, options)
    new_table = old_table if new.inputs == old.inputs else loading.table_for(data, None, new, options)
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
        loading.training_data(data, target, options, progress),
        names,
        size_limits=sizes,
        n_folds=folds,
        seed=seed,
        time_limit=time_limit or math.inf,
        n_jobs=jobs,
        progress=progress,
    )


def verify(rules: Rules, directory: StrPath, data: Any = None, **options: Any) -> Verification:
    """Check the exports in a folder against the model. They get the cells of ``data`` as they are."""
    rules = as_rules(rules)
    return verify_exports(
        rules,
        directory,
        None if data is None else loading.table_for(data, None, rules, options, keeps_cells=True),
    )
