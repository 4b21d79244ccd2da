"""One array, sparse matrix or frame, laid out for the library."""

import datetime
import math
import re
import sys
from collections.abc import Mapping, Sized
from typing import Any

import numpy as np
from numpy.typing import NDArray

from . import _api
from ._arrays import (
    is_frame,
    is_instance,
    is_sparse,
    plain_array,
    real_array,
    strings,
)
from ._library import encode, is_path
from ._options import Options

EXTRAS = {"row_weight": "weights", "exposure": "exposures", "time": "times"}  # and their fields
_MOST_COLUMNS = np.iinfo(np.int32).max
_LARGEST_EXACT = 2**53  # a float64 cannot tell larger whole numbers apart
_FEW_CATEGORIES = 20
_PLAIN_NUMBER = re.compile(r"[+-]?[0-9]+(\.[0-9]+)?")
_DIGIT = re.compile("[0-9]")


def pop_extras(keywords: dict[str, Any]) -> dict[str, Any]:
    """Takes out the weights, exposures and times that are given as arrays, and not as columns."""
    given = [key for key in EXTRAS if isinstance(keywords.get(key), Sized)]
    return {key: keywords.pop(key) for key in given if not is_path(keywords[key])}


def _is_ordered(values: Any) -> bool:
    return values.dtype.name == "category" and values.dtype.ordered


def _factorize(values: Any) -> tuple[NDArray[Any], Any]:
    """A code for each value, which is −1 for a missing one, and the distinct values."""
    if _is_ordered(values):
        return values.cat.codes.to_numpy(), values.cat.categories
    if is_instance(values, "pandas", "Series"):
        return values.factorize()
    if values.dtype.kind != "O":
        distinct, codes = np.unique(values, return_inverse=True)
        if values.dtype.kind == "M":
            codes[np.isnat(values)] = -1
        return codes, distinct
    seen: dict[Any, int] = {}
    coded = [-1 if _is_missing(value) else seen.setdefault(value, len(seen)) for value in values]
    return np.array(coded), list(seen)


def _is_missing(value: Any) -> bool:
    return value is None or (isinstance(value, float) and math.isnan(value))


def _is_span(value: Any) -> bool:
    return isinstance(value, datetime.timedelta)


def _as_numbers(values: Any) -> NDArray[Any] | None:
    """A column of quantities as floats, with spans of time in days. None for any other column."""
    if values.dtype.kind == "m":
        values = values / np.timedelta64(1, "D")
    if values.dtype.kind not in "iuf":
        return None
    is_series = is_instance(values, "pandas", "Series")
    numbers = values.to_numpy(np.float64, na_value=np.nan) if is_series else values
    numbers = real_array(numbers, "a column")
    has_long_ids = values.dtype.kind != "f" and (np.abs(numbers) >= _LARGEST_EXACT).any()
    return None if has_long_ids else numbers


def _is_declared_text(texts: Any, rows: int) -> bool:
    """Whether strings are text by their owner's choice: pandas would have read them as numbers, or
    their "NA" as missing. Strings that differ in most rows are no categories in any case."""
    if len(texts) > max(_FEW_CATEGORIES, rows / 2):
        return False
    is_code = all(map(_PLAIN_NUMBER.fullmatch, texts))
    return is_code or ("NA" in texts and not any(map(_DIGIT.search, texts)))


def as_table(X: Any) -> Any:
    """A frame, a sparse matrix or an array, with two dimensions."""
    table = X if is_frame(X) or is_sparse(X) else plain_array(X)
    if len(table.shape) != 2:
        raise ValueError(f"X must have rows and columns, but its shape is {table.shape}")
    return table


def needs_columns(table: Any) -> bool:
    """Whether a table has names, text or missing cells, and so is no plain matrix."""
    if not isinstance(table, np.ndarray):
        return is_frame(table)
    kind = table.dtype.kind
    return kind in "OUSTMm" or (kind == "f" and bool(np.isnan(table.min(initial=0))))


class Part:
    """The rows of one site, laid out for C. It keeps alive all that `arrays` points to."""

    def __init__(self, table: Any, y: Any, options: Options, by_column: bool) -> None:
        self.arrays = _api.Arrays(*table.shape)
        self.categorical: list[str] = []  # columns whose type says that they hold text
        self.text_columns: set[str | None] = set()  # None stands for y
        self.has_classes = False  # the type of y says so
        self.has_labels = y is not None
        self._kept: list[Any] = []
        if is_frame(table):
            self._take_columns([self._column(values, str(name)) for name, values in table.items()])
        elif is_sparse(table):
            self._take_sparse(table, options)
        elif by_column:
            self._take_columns([self._column(values, None) for values in table.T])
        else:
            self._take_values(table, options)
        if y is not None:
            self._take_labels(y)

    def _address(self, array: NDArray[Any]) -> int:
        self._kept.append(array)
        return array.ctypes.data

    def _take_values(self, values: NDArray[Any], options: Options) -> None:
        dtype = values.dtype if values.dtype in (np.float32, np.float64) else options.dtype
        self.arrays.precision = _api.F32 if dtype == np.float32 else _api.F64
        self.arrays.values = self._address(real_array(values, "X", dtype))

    def _take_sparse(self, X: Any, options: Options) -> None:
        if X.shape[1] > _MOST_COLUMNS:
            raise ValueError(f"X has {X.shape[1]} columns, past the limit of {_MOST_COLUMNS}")
        X = X.tocsr()
        if not X.has_canonical_format:
            X = X.copy()
            X.sum_duplicates()
        self._take_values(X.data, options)
        self.arrays.first = self._address(np.ascontiguousarray(X.indptr, np.int64))
        self.arrays.column = self._address(np.ascontiguousarray(X.indices, np.int32))

    def _take_columns(self, columns: list[_api.Column]) -> None:
        self.arrays.frame = (_api.Column * len(columns))(*columns)

    def take_extras(self, extras: Mapping[str, Any]) -> None:
        for keyword, values in extras.items():
            if keyword not in EXTRAS:
                raise TypeError(f"rows may have {', '.join(EXTRAS)}, but not '{keyword}'")
            column = values if is_instance(values, "pandas", "Series") else plain_array(values)
            numbers = _as_numbers(column)
            numbers = real_array(column, f"`{keyword}`") if numbers is None else numbers
            if numbers.shape != (self.arrays.rows,):
                raise ValueError(
                    f"`{keyword}` must have one number for each of the {self.arrays.rows} rows, "
                    f"but its shape is {numbers.shape}"
                )
            setattr(self.arrays, EXTRAS[keyword], self._address(numbers))

    def _take_labels(self, y: Any) -> None:
        if is_frame(y) and y.shape[1] == 1:
            y = y.iloc[:, 0]
        if is_instance(y, "pandas", "Categorical"):  # as pandas.cut returns for an array
            y = sys.modules["pandas"].Series(y)
        if not is_instance(y, "pandas", "Series"):
            y = plain_array(y)
            y = y[:, 0] if y.shape[1:] == (1,) else y
        if y.shape != (self.arrays.rows,):
            raise ValueError(
                f"y must have one label for each of the {self.arrays.rows} rows, "
                f"but its shape is {y.shape}"
            )
        self.arrays.labels = self._column(y, None)

    def _column(self, values: Any, name: str | None) -> _api.Column:
        """Numbers as they are, and all else as the text that a CSV file would hold."""
        column = _api.Column(name=None if name is None else encode(name))
        if values.dtype.kind == "c":
            raise TypeError("the data must hold real numbers, not complex ones")
        if (numbers := _as_numbers(values)) is not None:
            column.numbers = self._address(numbers)
            return column
        codes, distinct = _factorize(values)
        if len(distinct) and values.dtype == object and all(map(_is_span, distinct)):
            days = np.array([span / datetime.timedelta(days=1) for span in distinct] + [np.nan])
            column.numbers = self._address(days[codes])
            return column
        column.codes = self._address(np.ascontiguousarray(codes, np.int32))
        column.texts, column.text_count = strings(distinct), len(distinct)
        column.ordered = _is_ordered(values)
        declared = values.dtype.name == "category"
        if all(isinstance(value, str) for value in distinct):
            self.text_columns.add(name)
            is_series = is_instance(values, "pandas", "Series")
            declared = declared or (is_series and _is_declared_text(distinct, len(values)))
        if declared and name is not None:
            self.categorical.append(name)
        self.has_classes = self.has_classes or (declared and name is None)
        return column
