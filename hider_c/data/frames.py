"""Turn arrays and data frames into typed columns."""

from collections.abc import Callable, Sequence
from datetime import date, time, timedelta
from decimal import Decimal
from numbers import Number
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from hider_c import limits
from hider_c.data.schema import CategoricalColumn, Column, NumericColumn, Schema, category_text
from hider_c.data.table import Table, Values, recode
from hider_c.errors import InputError, quoted, suggestion

_SMALL_FRAME = 5_000_000


class _Source(NamedTuple):
    """Columns that are fetched only when asked for. An array has no names."""

    names: list[str] | None
    shape: tuple[int, ...]
    fetch: Callable[[int], Any]


def is_frame(X: object) -> bool:
    return hasattr(X, "columns")


def table_from(X: Any, categorical: Sequence[str | int] = ()) -> Table:
    """Type the columns of ``X`` for training. Text, booleans and ``categorical`` ones are categories."""
    if isinstance(X, np.ndarray) and X.dtype.kind in "fiu" and not categorical:
        # One pass in memory order, where a pass for each column would read the whole array each time.
        X = _narrowed(np.ma.filled(X.astype(np.float64), np.nan) if np.ma.isMaskedArray(X) else X)
    source = _source(X)
    if hasattr(X, "iloc") and X.size < _SMALL_FRAME and not categorical and _is_all_numbers(X):
        # pandas takes as long to hand over one column as to convert thousands of cells.
        with np.errstate(over="ignore"):
            source = _source(X.to_numpy(np.float32))._replace(names=source.names)
    n_rows, n_columns = source.shape
    if n_columns > limits.MAX_COLUMNS:
        raise InputError(f"there are {n_columns:,} columns, and the limit is {limits.MAX_COLUMNS:,}.")
    names = source.names or [f"x{index}" for index in range(n_columns)]
    for each in categorical:
        if isinstance(each, bool | np.bool_):
            raise InputError("categorical takes the names or positions of columns, not a mask.")
        if each not in names and each not in range(n_columns):
            raise InputError(f"categorical: there is no column {quoted(each)}. {suggestion(each, names)}")
    typed = [
        _typed(name, source.fetch(index), name in categorical or index in categorical)
        for index, name in enumerate(names)
    ]
    schema = Schema(tuple(column for column, _ in typed), "class", ())
    return Table(schema, tuple(values for _, values in typed), n_rows)


def select_inputs(X: object, schema: Schema, inputs: Schema) -> tuple[list[NDArray[Any]], int]:
    """Fetch ``inputs`` from ``X`` as float arrays, typed as in training, and count the rows."""
    if isinstance(X, Table):
        return [_from_table(X, column) for column in inputs.columns], X.n_rows
    source = _source(X)
    positions = schema.positions
    # A model that was trained on an array has no names of its own to match.
    unnamed = source.names is None or (
        all(name == f"x{index}" for name, index in positions.items())
        and positions.keys().isdisjoint(source.names)
    )
    if not unnamed:
        positions = {name: index for index, name in enumerate(source.names or ())}
    elif source.shape[1] != len(schema.columns):
        raise InputError(f"X has {source.shape[1]} features, but the model expects {len(schema.columns)}.")
    selected = []
    for column in inputs.columns:
        cells = source.fetch(_position(column.name, positions))
        if isinstance(column, NumericColumn):
            selected.append(_numbers(column.name, cells))
        else:
            codes, names = factorize(cells)
            selected.append(recode(codes, [column.spelling_of(name) for name in names], column.categories))
    return selected, source.shape[0]


def factorize(cells: Any) -> tuple[NDArray[np.intp], list[str]]:
    """Return each cell's index into a list of names, or -1 if it is missing."""
    import pandas as pd

    codes, distinct = pd.factorize(cells)
    return codes, [category_text(value) for value in distinct.tolist()]


def _source(X: Any) -> _Source:
    if is_frame(X):
        names = [str(name) for name in getattr(X, "column_names", X.columns)]
        if len(set(names)) < len(names):
            repeated = next(name for name in names if names.count(name) > 1)
            raise InputError(f"two columns are called {quoted(repeated)}. Rename one of them.")
        if hasattr(X, "iloc"):
            keys = X.columns.tolist()
            return _Source(names, X.shape, lambda index: _pandas_cells(X[keys[index]]))
        import narwhals

        frame = narwhals.from_native(X)
        if isinstance(frame, narwhals.LazyFrame):
            raise InputError("X is a lazy frame. Collect it first.")
        return _Source(names, frame.shape, lambda index: frame.get_column(names[index]).to_numpy())
    if isinstance(X, np.ma.MaskedArray):
        X = np.where(np.ma.getmaskarray(X), np.nan, X.data.astype(object))
    # A list that mixes numbers and text must not become all text.
    array = np.asarray(X, dtype=object if isinstance(X, list | tuple) else None)
    if array.ndim != 2:
        raise InputError(
            f"X must have 2 dimensions, not {array.ndim}. Reshape your data to rows and columns."
        )
    return _Source(None, array.shape, lambda index: array[:, index])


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


def _from_table(table: Table, column: Column) -> Values:
    position = _position(column.name, table.schema.positions)
    given, values = table.schema.columns[position], table.values[position]
    if type(given) is not type(column):
        raise InputError(
            f"column {quoted(column.name)} was not read with its type in training. "
            "Pass schema=rules.inputs to read_table."
        )
    if isinstance(given, CategoricalColumn) and isinstance(column, CategoricalColumn) and given != column:
        return recode(values, given.categories, column.categories)
    return values


def _typed(name: str, cells: Any, is_categorical: bool) -> tuple[Column, Values]:
    if (
        cells.dtype.kind in "mM"
        or cells.ndim > 1
        or (len(cells) and isinstance(cells[0], date | time | timedelta))
    ):
        raise InputError(f"column {quoted(name)} holds times or records, which are not inputs. Leave it out.")
    if not is_categorical and isinstance(cells, np.ndarray) and _holds_numbers(name, cells):
        return NumericColumn(name), _narrowed(_numbers(name, cells))
    codes, names = factorize(cells)
    categories = tuple(sorted(set(names)))
    if len(categories) > limits.MAX_CATEGORIES:
        raise InputError(
            f"column {quoted(name)} has {len(categories):,} categories, and the limit is "
            f"{limits.MAX_CATEGORIES:,}. Leave it out if it is an id."
        )
    return CategoricalColumn(name, categories), recode(codes, names, categories)


def _holds_numbers(name: str, cells: NDArray[Any]) -> bool:
    if cells.dtype.kind != "O":
        return cells.dtype.kind in "fiuc"
    import pandas as pd

    kind = pd.api.types.infer_dtype(cells, skipna=True)
    if kind not in ("mixed", "mixed-integer"):
        return kind in ("floating", "integer", "mixed-integer-float", "integer-na", "decimal", "empty")
    present = cells[~pd.isna(cells)]
    for cell in present:
        if not isinstance(cell, str | Number | np.bool_):
            raise TypeError(
                f"column {quoted(name)}: each argument must be a string or a number, not {type(cell)}"
            )
    # Numbers with a few words among them are readings with status text, which _numbers will name.
    return 2 * sum(isinstance(cell, str) for cell in present) < len(present)


def _numbers(name: str, cells: Any) -> NDArray[Any]:
    if cells.dtype.kind == "f" and cells.dtype.isnative and cells.dtype.itemsize in (4, 8):
        return np.asarray(cells)
    if cells.dtype.kind in "cmM":
        raise InputError(
            f"column {quoted(name)}: {cells.dtype} is not a real number. Complex data not supported."
        )
    if cells.dtype.kind in "fiub" and isinstance(cells, np.ndarray):
        return _narrowed(cells)
    import pandas as pd

    cells = np.asarray(cells, dtype=object)
    try:
        return np.where(pd.isna(cells), np.nan, cells).astype(np.float64)
    except (TypeError, ValueError, OverflowError) as error:
        raise InputError(
            f"column {quoted(name)} holds numbers, but: {quoted(error)}. Use NaN for a failed reading."
        ) from error


def _narrowed(numbers: NDArray[Any]) -> Values:
    if numbers.dtype == np.float32:
        return numbers
    with np.errstate(over="ignore"):
        return numbers.astype(np.float32)
