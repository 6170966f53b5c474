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
from hider_c.assess.diff import Difference, difference
from hider_c.assess.trained import Trained, train_and_validate
from hider_c.errors import InputError, counted, quoted, suggestion
from hider_c.files import StrPath, check_output, replacing
from hider_c.learn.fits import Recipe, StageProgress
from hider_c.learn.folds import N_FOLDS
from hider_c.learn.options import Options
from hider_c.model.monitor import Monitor
from hider_c.model.rule_list import Decisions, RuleList, as_rules
from hider_c.model.rules import chosen_filter
from hider_c.readers.options import OPTION_NAMES, ReadOptions
from hider_c.readers.paths import expand
from hider_c.readers.reading import Reader, read_pieces
from hider_c.report.predictions import PredictionWriter
from hider_c.table.frames import is_frame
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


def train(
    data: Any,
    target: str | None = None,
    *,
    output: StrPath | None = None,
    validate: bool = True,
    no_validate: bool = False,
    debounce: int | None = None,
    off_delay: int | None = None,
    jobs: int | None = None,
    progress: StageProgress | None = None,
    **options: Any,
) -> Trained:
    """Learn rules and validate them. With ``output``, save the model. Keywords may be of ``Options`` too."""
    settings = {
        name: options.pop(name) for name in Options.__struct_fields__ if options.get(name) is not None
    }
    options = {name: value for name, value in options.items() if name not in Options.__struct_fields__}
    for name in options.keys() - {*OPTION_NAMES, "valid_range"}:
        raise InputError(
            f"there is no option {quoted(name)}. "
            f"{suggestion(name, [*OPTION_NAMES, *Options.__struct_fields__])}"
        )
    recipe = Recipe(Options.of_flags(**settings), chooses_size="simplicity" not in settings)
    delays = chosen_filter(debounce, off_delay, figures.USUAL_FILTER)
    if output is not None:
        check_output(output, *_files(data, options))
    table = _training_table(data, target, options, progress)
    trained = train_and_validate(
        table, recipe, validate=validate and not no_validate, delays=delays, n_jobs=jobs, progress=progress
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


def evaluate(
    rules: Rules,
    data: Any,
    target: str | None = None,
    *,
    debounce: int | None = None,
    off_delay: int | None = None,
    **options: Any,
) -> figures.Evaluation:
    """Score a model on labelled data. Labels are found as in training, unless they are given another way."""
    rules = as_rules(rules)
    delays = chosen_filter(debounce, off_delay, rules.alarm_filter or figures.USUAL_FILTER)
    return figures.evaluate(rules, _labelled_table(data, target, rules, options), delays)


def report(
    rules: Rules,
    data: Any,
    output: StrPath,
    target: str | None = None,
    *,
    debounce: int | None = None,
    off_delay: int | None = None,
    **options: Any,
) -> Written:
    """Write the review sheet, as one HTML page."""
    from hider_c.report.page import report_html

    check_output(output, rules, *_files(data, options))
    model_name, rules = Path(rules).name if isinstance(rules, str | os.PathLike) else "model", as_rules(rules)
    delays = chosen_filter(debounce, off_delay, rules.alarm_filter or figures.USUAL_FILTER)
    table = _labelled_table(data, target, rules, options)
    names = [Path(path).name for path in table.paths] or ["data"]
    data_name = names[0] if len(names) == 1 else f"{len(names):,} files, {names[0]} to {names[-1]}"
    page = report_html(rules, table, model_name=model_name, data_name=data_name, delays=delays)
    with replacing(output) as stream:
        stream.write(page.encode())
    return Written(table.n_rows, table.notices)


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
    table = _training_table(data, target, options, progress)
    return comparing.compare(
        table,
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


def _training_table(
    data: Any, target: str | None, options: dict[str, Any], progress: StageProgress | None
) -> Table:
    if not (_has_labels(target, options) or isinstance(data, Table)):
        raise InputError("say where the classes are, with one of --target, --events and --label-from.")
    if progress:
        progress("Reading", math.nan)
    return _table(data, target, None, options)


def _labelled_table(data: Any, target: str | None, rules: RuleList, options: dict[str, Any]) -> Table:
    labelling = rules.schema.labelling
    if not (_has_labels(target, options) or isinstance(data, Table)):
        if labelling.from_events:
            raise InputError(
                "this model learnt from a list of events. Give the list for this data with --events."
            )
        options = options | {"label_from": labelling.label_from}
        target = None if labelling.label_from else labelling.limit or rules.schema.target
    return _table(data, target, rules, options)


def _has_labels(target: str | None, options: dict[str, Any]) -> bool:
    return any(way is not None for way in (target, options.get("events"), options.get("label_from")))
