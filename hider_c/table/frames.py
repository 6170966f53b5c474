"""Turn arrays and data frames into typed columns."""

from collections.abc import Callable, Sequence
from datetime import date, time, timedelta
from decimal import Decimal
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
lazy import narwhals
lazy import pandas as pd

from hider_c import limits
from hider_c.errors import InputError, quoted, suggestion
from hider_c.table import encoder, words
from hider_c.table.cells import Cells, Kind
from hider_c.table.columns import ColumnEncoder, known_categories, narrowed
from hider_c.table.schema import CategoricalColumn, Column, Dialect, NumericColumn, Schema
from hider_c.table.table import Table, Values, recode

_SAMPLE_ROWS = 1000
_SMALL_FRAME = 5_000_000


class FrameColumns(NamedTuple):
    """Columns that are fetched only when asked for. An array has no names."""

    names: list[str] | None
    shape: tuple[int, ...]
    fetch: Callable[[int], Any]


def is_frame(X: object) -> bool:
    return hasattr(X, "columns")


def table_from(X: Any, categorical: Sequence[str | int] = ()) -> Table:
    """Type the columns of ``X`` for training. Their cells mean what they would in a file."""
    if isinstance(X, np.ndarray) and X.dtype.kind in "fiu" and not categorical:
        # One pass in memory order, where a pass for each column would read the whole array each time.
        X = narrowed(np.ma.filled(X.astype(np.float64), np.nan) if np.ma.isMaskedArray(X) else X)
    source = columns_of(X)
    if hasattr(X, "iloc") and X.size < _SMALL_FRAME and not categorical and _is_all_numbers(X):
        # pandas takes as long to hand over one column as to convert thousands of cells.
        with np.errstate(over="ignore"):
            source = columns_of(X.to_numpy(np.float32))._replace(names=source.names)
    n_rows, n_columns = source.shape
    if n_columns > limits.MAX_COLUMNS:
        raise InputError(f"there are {n_columns:,} columns, and the limit is {limits.MAX_COLUMNS:,}.")
    names = source.names or [f"x{index}" for index in range(n_columns)]
    for given in categorical:
        if isinstance(given, bool | np.bool_):
            raise InputError("categorical takes the names or positions of columns, not a mask.")
        if given not in names and given not in range(n_columns):
            raise InputError(f"categorical: there is no column {quoted(given)}. {suggestion(given, names)}")
    encoding = ColumnEncoder(Dialect(), lenient=False)
    typed = [
        _typed(name, source.fetch(index), name in categorical or index in categorical, encoding)
        for index, name in enumerate(names)
    ]
    dialect = Dialect(decimal=encoding.needed_mark)
    schema = Schema(tuple(column for column, _ in typed), "class", (), dialect=dialect)
    return Table(schema, tuple(values for _, values in typed), n_rows)


def select_inputs(X: object, schema: Schema, inputs: Schema) -> tuple[list[NDArray[Any]], int]:
    """Fetch ``inputs`` from ``X`` as float arrays, typed as in training, and count the rows."""
    if isinstance(X, Table):
        conversions = (as_in_training(X.schema, column) for column in inputs.columns)
        return [convert(X.values[index]) for index, convert in conversions], X.n_rows
    raw, n_rows = raw_inputs(X, schema, inputs)
    return [_encoded(*pair, schema.dialect) for pair in zip(inputs.columns, raw, strict=True)], n_rows


def as_in_training(schema: Schema, column: Column) -> tuple[int, Callable[[Values], Values]]:
    """Find a model's input among typed columns. Return also what gives its values the model's codes."""
    position = _position(column.name, schema.positions)
    given = schema.columns[position]
    if type(given) is not type(column):
        raise InputError(
            f"column {quoted(column.name)} was not read with its type in training. "
            "Pass schema=rules.inputs to read_table."
        )
    if isinstance(given, CategoricalColumn) and isinstance(column, CategoricalColumn) and given != column:
        return position, partial(_recoded, cells=given.categories, column=column, dialect=schema.dialect)
    return position, np.asarray


def raw_inputs(X: object, schema: Schema, inputs: Schema) -> tuple[list[Any], int]:
    """Fetch the cells of ``inputs`` from a frame or an array as they are, and count the rows."""
    source = columns_of(X)
    positions = schema.positions
    # A model that was trained on an array has no names of its own to match.
    unnamed = source.names is None or (
        all(name == f"x{index}" for name, index in positions.items())
        and positions.keys().isdisjoint(source.names)
    )
    if not unnamed:
        positions = {name: index for index, name in enumerate(source.names or ())}
        if not positions.keys() >= inputs.positions.keys():
            positions = {encoder.clean(name): index for name, index in positions.items()} | positions
    elif source.shape[1] != len(schema.columns):
        raise InputError(f"X has {source.shape[1]} features, but the model expects {len(schema.columns)}.")
    return [source.fetch(_position(column.name, positions)) for column in inputs.columns], source.shape[0]


def sample_of(cells: Any, n_rows: int = _SAMPLE_ROWS) -> list[str]:
    """Spell a column's first cells as a file would, without the empty ones."""
    first = Cells.of_values(np.arange(min(len(cells), n_rows)), cells[:n_rows], "text")
    return list(filter(None, first.spread(first.texts, "").tolist()))


def columns_of(X: Any) -> FrameColumns:
    if is_frame(X):
        names = [str(name) for name in getattr(X, "column_names", X.columns)]
        if len(set(names)) < len(names):
            repeated = next(name for name in names if names.count(name) > 1)
            raise InputError(f"two columns are called {quoted(repeated)}. Rename one of them.")
        if hasattr(X, "iloc"):
            keys = X.columns.tolist()
            return FrameColumns(names, X.shape, lambda index: _pandas_cells(X[keys[index]]))
        frame = narwhals.from_native(X)
        if isinstance(frame, narwhals.LazyFrame):
            raise InputError("X is a lazy frame. Collect it first.")
        return FrameColumns(names, frame.shape, lambda index: frame.get_column(names[index]).to_numpy())
    if isinstance(X, np.ma.MaskedArray):
        X = np.where(np.ma.getmaskarray(X), np.nan, X.data.astype(object))
    # A list that mixes numbers and text must not become all text.
    array = np.asarray(X, dtype=object if isinstance(X, list | tuple) else None)
    if array.ndim != 2:
        raise InputError(
            f"X must have 2 dimensions, not {array.ndim}. Reshape your data to rows and columns."
        )
    return FrameColumns(None, array.shape, lambda index: array[:, index])


def _is_all_numbers(frame: Any) -> bool:
    return all(isinstance(dtype, np.dtype) and dtype.kind in "fiu" for dtype in frame.dtypes.tolist())


def _pandas_cells(series: Any) -> Any:
    if series.dtype.type is Decimal:
        return series.to_numpy(dtype=object, na_value=np.nan)
    if (
        series.dtype.name != "category"
        and series.dtype.kind in "fiu"
        and not isinstance(series.dtype, np.dtype)
    ):
        return series.to_numpy(dtype=np.float64, na_value=np.nan)
    return series.to_numpy() if isinstance(series.dtype, np.dtype) else series.array


def _position(name: str, positions: dict[str, int]) -> int:
    if name not in positions:
        raise InputError(
            f"the model reads the column {quoted(name)}, which is missing. {suggestion(name, positions)}"
        )
    return positions[name]


def _typed(name: str, values: Any, is_categorical: bool, encoding: ColumnEncoder) -> tuple[Column, Values]:
    if (
        values.dtype.kind in "mM"
        or values.ndim > 1
        or (len(values) and isinstance(values[0], date | time | timedelta))
    ):
        raise InputError(f"column {quoted(name)} holds times or records, which are not inputs. Leave it out.")
    _check_real(name, values)
    is_categorical = is_categorical or values.dtype.name == "category"
    if not is_categorical and isinstance(values, np.ndarray) and values.dtype.kind in "fiu":
        return NumericColumn(name), narrowed(values)
    if values.dtype == object:
        for kind in set(map(type, values)):
            if issubclass(kind, dict | list | set):
                raise TypeError(
                    f"column {quoted(name)}: each argument must be a string or a number, not {kind}"
                )
    # Whole numbers that are all text were made so on purpose, since pandas would have read them as numbers.
    is_categorical = is_categorical or (values.dtype.kind in "OU" and _are_codes(values))
    sample = [] if is_categorical else sample_of(values, 100) or sample_of(values)
    unit = words.shared_unit(sample)
    fetched: Kind = "text" if is_categorical or not encoding.starts_with_numbers(sample, unit) else "number"
    cells = Cells.of_values(np.arange(1, len(values) + 1), values, fetched)
    if is_categorical or not encoding.holds_numbers(cells, unit):
        column, typed = encoding.new_categories(name, [cells])
    else:
        column, typed = encoding.new_numbers(name, [cells], unit)
    return column, typed[:]


def _are_codes(values: Any) -> bool:
    if len(values) and isinstance(values[0], str) and not words.is_whole(values[0]):
        return False
    distinct = pd.factorize(values)[1]
    return len(distinct) > 0 and all(isinstance(cell, str) and words.is_whole(cell) for cell in distinct)


def _encoded(column: Column, values: Any, dialect: Dialect) -> NDArray[Any]:
    if isinstance(column, CategoricalColumn):
        codes, distinct = pd.factorize(values)
        return _recoded(codes, distinct, column, dialect)
    if isinstance(values, np.ndarray) and values.dtype.kind in "fiub":
        is_native = values.dtype.kind == "f" and values.dtype.isnative and values.dtype.itemsize in (4, 8)
        return np.asarray(values) if is_native else narrowed(values)
    _check_real(column.name, values)
    cells = Cells.of_values(np.arange(1, len(values) + 1), values, "number", dialect.decimal)
    # A row's answer must not depend on the other rows, so they prove nothing about the decimal mark.
    numbers = [encoder.read_number(text, column.unit, dialect.decimal) for text in cells.texts]
    read: Values = np.fmax(cells.spread(np.array(numbers, dtype=np.float64), np.nan), cells.filled_numbers())
    return read


def _recoded(codes: NDArray[Any], cells: Any, column: CategoricalColumn, dialect: Dialect) -> Values:
    read = known_categories(column.categories, dialect.decimal).read
    return recode(codes, [read(cell) for cell in cells], column.categories)


def _check_real(name: str, values: Any) -> None:
    if values.dtype.kind in "cmM":
        raise InputError(
            f"column {quoted(name)}: {values.dtype} is not a real number. Complex data not supported."
        )
