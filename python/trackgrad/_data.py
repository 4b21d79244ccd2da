"""Files, arrays, sparse matrices and frames as the library's data sets."""

import ctypes
import datetime
import math
import os
import re
import sys
from collections.abc import Iterator, Mapping, Sized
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
from ._group import Group
from ._library import Handle, call_for_json, encode, function, is_path
from ._options import Options

_COLUMN_OPTIONS = ("label", "ignore", "features", "categorical", "numeric", "na", "recode")
_EXTRAS = {"row_weight": "weights", "exposure": "exposures", "time": "times"}  # and their fields
_CLASSIFIERS = (b"auto", b"mlp", b"logistic", b"softmax")
_MOST_COLUMNS = np.iinfo(np.int32).max
_LARGEST_EXACT = 2**53  # a float64 cannot tell larger whole numbers apart
_FEW_CATEGORIES = 20
_PLAIN_NUMBER = re.compile(r"[+-]?[0-9]+(\.[0-9]+)?")
_DIGIT = re.compile("[0-9]")

Site = tuple[Any, Any, Any]  # a name or None, rows, and labels or None


def existing(path: Any) -> bytes:
    """A path for the library, or the FileNotFoundError that Python users expect."""
    if b"{rank}" not in (encoded := encode(path)):
        os.stat(path)
    return encoded


def pop_extras(keywords: dict[str, Any]) -> dict[str, Any]:
    """Takes out the weights, exposures and times that are given as arrays, and not as columns."""
    given = [key for key in _EXTRAS if isinstance(keywords.get(key), Sized)]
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
        return np.where(
            np.isnat(values), -1, codes
        ) if values.dtype.kind == "M" else codes, distinct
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
            if keyword not in _EXTRAS:
                raise TypeError(f"rows may have {', '.join(_EXTRAS)}, but not '{keyword}'")
            column = values if is_instance(values, "pandas", "Series") else plain_array(values)
            numbers = _as_numbers(column)
            numbers = real_array(column, f"`{keyword}`") if numbers is None else numbers
            if numbers.shape != (self.arrays.rows,):
                raise ValueError(
                    f"`{keyword}` must have one number for each of the {self.arrays.rows} rows, "
                    f"but its shape is {numbers.shape}"
                )
            setattr(self.arrays, _EXTRAS[keyword], self._address(numbers))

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


def _is_pair(value: Any) -> bool:
    return isinstance(value, tuple | list) and len(value) == 2 and np.ndim(value[0]) == 2


def _is_site(value: Any) -> bool:
    return is_path(value) or _is_pair(value) or np.ndim(value) == 2


def _sites(X: Any, y: Any) -> list[Site]:
    """The sites, from any of the forms that `train` takes."""
    if isinstance(X, Iterator) or (isinstance(X, np.ndarray) and X.ndim == 3):
        X = list(X)
    several = isinstance(X, list | tuple) and len(X) > 0 and _is_site(X[0])
    if not several and not isinstance(X, Mapping):
        return [(None, X, y)]
    if not several and not (X and all(map(_is_site, X.values()))):
        raise TypeError("a dictionary must hold a data set per site; of columns, make a data frame")
    if y is not None and len(y) != len(X):
        raise ValueError(f"X has {len(X)} data sets: give labels for each")
    sites: list[Site] = []
    for key in X if isinstance(X, Mapping) else range(len(X)):
        rows, labels = X[key] if _is_pair(X[key]) else (X[key], None if y is None else y[key])
        sites.append((None if several else key, rows, labels))
    return sites


def _label_name(table: Any, y: Any) -> bytes:
    """What to call y beside a frame's columns: by its own name, if that is free."""
    taken = {str(column).strip().lower() for column in getattr(table, "columns", ())}
    name = str(getattr(y, "name", None) or "label")
    while name.strip().lower() in taken:
        name += "_"
    return encode(name)


def _load_like(rows: bytes | Part, encoding: Any, options: Options, group: Any) -> Handle:
    if isinstance(rows, bytes):
        return Handle("data_read_test", rows, encoding, options, group)
    arrays = ctypes.byref(rows.arrays)
    return Handle("data_from_arrays_like", arrays, encoding, options, True, group)


class Source:
    """What to train on or to score, checked and laid out, before the ranks take it up together.

    With `by_column`, even a plain array is laid out as a table's columns.
    """

    def __init__(
        self,
        X: Any,
        y: Any,
        test: Any,
        extras: Mapping[str, Any],
        options: Options,
        group: Group,
        by_column: bool = False,
    ) -> None:
        sites = _sites(X, y)
        self.paths = [existing(rows) for _, rows, _ in sites if is_path(rows)]
        if self.paths and (len(self.paths) < len(sites) or y is not None):
            raise TypeError("files cannot be mixed with arrays: name their labels with `label`")
        if self.paths and extras:
            raise TypeError(f"files cannot be mixed with arrays: give `{min(extras)}` a column")
        self.parts: list[Part] = []
        self.has_text_labels, self._by_column = False, by_column
        if not self.paths:
            self._take_parts(sites, options, group)
            self._share_extras(extras, [name for name, _, _ in sites], sites[0][1] is X)
        self.test: bytes | Part | None = None
        if is_path(test):
            self.test = existing(test)
        elif test is not None:
            has_extras = isinstance(test, tuple) and len(test) == 3 and isinstance(test[2], Mapping)
            rows, labels = test[:2] if has_extras or _is_pair(test) else (test, None)
            table = as_table(rows)
            self.test = Part(table, labels, options, self._by_column or needs_columns(table))
            self.test.take_extras(test[2] if has_extras else {})

    def _share_extras(self, extras: Mapping[str, Any], names: list[Any], pooled: bool) -> None:
        """With several data sets, each of the extras has an array for each, as y has."""
        for keyword, values in extras.items():
            if not pooled and len(values) != len(names):
                raise ValueError(f"X has {len(names)} data sets: give `{keyword}` for each")
            for index, (name, part) in enumerate(zip(names, self.parts)):
                key = name if isinstance(values, Mapping) else index
                part.take_extras({keyword: values if pooled else values[key]})

    def _take_parts(self, sites: list[Site], options: Options, group: Group) -> None:
        for _, rows, labels in sites:
            if is_path(labels) or (labels is None and not (options["label"] or is_frame(rows))):
                raise TypeError("give the labels as y, or name their column with `label`")
            if labels is not None and options["label"]:
                raise TypeError("give the labels as y or with `label`, not both")
        tables = [as_table(rows) for _, rows, _ in sites]
        asked = self._by_column or any(options[key] for key in (*_COLUMN_OPTIONS, *_EXTRAS))
        asked = asked or (options["split"] or b"").startswith(b"column:")
        self._by_column = any(group.gather(asked or any(map(needs_columns, tables))))
        label_name = _label_name(tables[0], sites[0][2])
        for (name, _, labels), table in zip(sites, tables):
            part = Part(table, labels, options, self._by_column)
            part.arrays.name = None if name is None else encode(name)
            part.arrays.labels.name = label_name
            self.parts.append(part)
        self._declare_types(tables[0], options, group)

    def _declare_types(self, table: Any, options: Options, group: Group) -> None:
        """Turns what the types at any site say into options, unless those say otherwise."""
        own = [(part.categorical, part.has_classes) for part in self.parts]
        declared = [each for parts in group.gather(own) for each in parts]
        model = options["model"] or b""
        may_classify = options["task"] != b"regression" and model.startswith(_CLASSIFIERS)
        exempt = set((options["numeric"] or b"").split(b","))
        if is_frame(table) and not may_classify and not self.parts[0].has_labels:
            exempt.add(options["label"] or encode(table.columns[-1]))
        names = dict.fromkeys(name for columns, _ in declared for name in columns)
        options.set("categorical", [name for name in names if encode(name) not in exempt])
        if may_classify and any(has_classes for _, has_classes in declared):
            options.set("task", "classification")

    def load(self, options: Options, group: Any) -> tuple[Handle, Handle | None]:
        """The data and the test set. Both may borrow from this object."""
        if self.paths:
            data = Handle("data_read", strings(self.paths), len(self.paths), options, group)
        else:
            data = self._load_parts(options, group)
        encoding = function("data_encoding")(data)
        return data, _load_like(self.test, encoding, options, group) if self.test else None

    def load_sites_like(self, encoding: Any, options: Options, group: Any) -> Iterator[Handle]:
        """Each site as a test set under that encoding. They may borrow from this object."""
        for index, part in enumerate(self.parts if len(self.parts) > 1 else []):
            part.arrays.name = part.arrays.name or encode(f"part {index}")
        for site in self.paths or self.parts:
            yield _load_like(site, encoding, options, group)

    def _load_parts(self, options: Options, group: Any) -> Handle:
        first = self.parts[0]
        arrays = (_api.Arrays * len(self.parts))(*(part.arrays for part in self.parts))
        data = Handle("data_from_arrays", arrays, len(arrays), options, group)
        if first.text_columns:
            label = None if first.has_labels else call_for_json("data_describe", data)["label"]
            self.has_text_labels = label in first.text_columns
        return data
