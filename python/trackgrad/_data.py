"""The forms in which a user gives one or several sites' data, as the library's data sets."""

import ctypes
import os
from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np

from . import _api
from ._arrays import (
    is_frame,
    strings,
)
from ._group import Group
from ._library import Handle, call_for_json, encode, function, is_path
from ._options import Options
from ._part import EXTRAS, Part, as_table, needs_columns

_COLUMN_OPTIONS = ("label", "ignore", "features", "categorical", "numeric", "na", "recode")
_CLASSIFIERS = (b"auto", b"mlp", b"logistic", b"softmax")

Site = tuple[Any, Any, Any]  # a name or None, rows, and labels or None


def existing(path: Any) -> bytes:
    """A path for the library, or the FileNotFoundError that Python users expect."""
    if b"{rank}" not in (encoded := encode(path)):
        os.stat(path)
    return encoded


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
        asked = self._by_column or any(options[key] for key in (*_COLUMN_OPTIONS, *EXTRAS))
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
