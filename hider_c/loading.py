"""Get a job its rows, from whatever was given as its data, and read them as its model would."""

import math
from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import Any

import numpy as np
from msgspec import structs

from hider_c.errors import InputError, NoLabelsError, counted, quoted
from hider_c.learn import earlier
from hider_c.learn.fits import StageProgress
from hider_c.model.rule_list import RuleList
from hider_c.readers.options import ReadOptions
from hider_c.readers.paths import expand
from hider_c.readers.reading import Reader
from hider_c.table.dataset import Dataset
from hider_c.table.durations import duration_text
from hider_c.table.frames import is_frame
from hider_c.table.schema import Clock, category_text, is_called_normal
from hider_c.table.table import Table
from hider_c.table.target import find_class


def input_files(data: Any, options: dict[str, Any]) -> Iterable[object]:
    events = options.get("events")
    return [events, *(() if isinstance(data, Table) or is_frame(data) else expand(data, events)[0])]


def table_for(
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
        return Dataset.of(table_for(data, target, rules, options | {"keep": None} if old else options))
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
    return _noted(dataset, _coarser_rows(dataset, rules.schema.clock)) if rules else dataset


def _noted(dataset: Dataset, notices: Iterable[str]) -> Dataset:
    return replace(dataset, notices=(*dataset.notices, *notices))


def _coarser_rows(dataset: Dataset, clock: Clock | None) -> Iterator[str]:
    if clock and (own := dataset.whole.own_clock()) and own.period_ms >= 2 * clock.period_ms:
        yield (
            f"These rows are {duration_text(own.period_ms)} apart, and the model's period is "
            f"{duration_text(clock.period_ms)}. Each is held over the periods between, so signals and the "
            "alarm filter will not act as they did in training."
        )


def _doubtful_normal(dataset: Dataset) -> Iterator[str]:
    normal = dataset.schema.normal
    if dataset.times is None or normal is None or is_called_normal(normal) or category_text(normal) == "0":
        return
    sizes = dataset.class_sizes()
    if np.count_nonzero(2 * sizes > sizes.max()) > 1:
        yield (
            f"{quoted(normal)} is taken as the normal class, since it is the commonest, but not by much. "
            "If it is a fault, name another with --normal."
        )


def training_data(
    data: Any,
    target: str | None,
    options: dict[str, Any],
    progress: StageProgress | None,
    old: RuleList | None = None,
) -> Dataset:
    if not (_has_labels(target, options) or isinstance(data, Table)):
        raise InputError("say where the classes are, with one of --target, --events and --label-from.")
    dataset, checked = _dataset(data, target, None, options, progress, old), ReadOptions.checked(**options)
    if old:
        return earlier.as_before(dataset, old, checked.keep, keeps_normal=checked.normal is None)
    is_guessed = checked.normal is None and not isinstance(data, Table)
    return _noted(dataset, _doubtful_normal(dataset)) if is_guessed else dataset


def later_data(
    data: Any, target: str | None, rules: RuleList, options: dict[str, Any], progress: StageProgress | None
) -> Dataset:
    """Read the labels too, if they are given or can be found as in training."""
    if _has_labels(target, options) or isinstance(data, Table):
        return _dataset(data, target, rules, options, progress)
    try:
        target, labelled = labels_as_before(rules, target, options)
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


def labels_as_before(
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
