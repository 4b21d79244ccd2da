"""Trained models: their files and their predictions."""

import ctypes
import functools
import os
import re
import warnings
from typing import Any

import numpy as np
from numpy.typing import NDArray

from . import _api
from ._data import existing
from ._library import Handle, call, call_for_json, call_for_text, encode, function, is_path
from ._options import Options, check_keywords
from ._part import Part, as_table, needs_columns, pop_extras
from ._record import Record, notes_of

_WHOLE = re.compile(r"[+-]?(0|[1-9][0-9]*)")
_REAL = re.compile(r"[+-]?(0|[1-9][0-9]*)(\.[0-9]+)?([eE][+-]?[0-9]+)?")


def _typed(labels: list[str]) -> NDArray[Any]:
    """A model's file has its labels as text. These are the Python values that they spell."""
    if sorted(labels) == ["False", "True"]:
        return np.array(labels) == "True"
    for pattern, kind in ((_WHOLE, int), (_REAL, float)):
        if all(map(pattern.fullmatch, labels)) and len(set(map(kind, labels))) == len(labels):
            return np.array(list(map(kind, labels)))
    return np.array(labels)


class Model(Record):
    """A trained model, from `Fit.model` or `load`. It never changes, and it pickles.

    The methods that predict take what `train` takes as X: an array, a sparse matrix, a frame or a
    file. Columns that have names are matched by name. Their options are `threads`, `exposure`,
    `at_site`, and those for reading a file.
    """

    widths: list[int]
    feature_names: list[str] | None
    training: dict[str, Any] | None

    def __init__(self, handle: Handle, has_text_labels: bool = False) -> None:
        self._handle, self._has_text_labels = handle, has_text_labels

    @functools.cached_property
    def summary(self) -> dict[str, Any]:  # type: ignore[override]
        return call_for_json("model_describe", self._handle)

    @property
    def name(self) -> str:
        """Such as "logistic" or "mlp:128"."""
        return self.summary["model"]

    @property
    def classes(self) -> NDArray[Any] | None:
        """The labels, in the order of `predict_proba`'s columns. None for regression."""
        labels = self.summary["classes"]
        if not labels:
            return None
        return np.array(labels) if self._has_text_labels else _typed(labels)

    @property
    def x(self) -> NDArray[np.float64]:
        """All parameters: layer after layer, each output's weights and then its intercept."""
        parameters = np.empty(function("model_dimension")(self._handle))
        function("model_parameters")(self._handle, parameters.ctypes.data)
        return parameters

    @property
    def layers(self) -> list[tuple[NDArray[np.float64], NDArray[np.float64]]]:
        """For each layer, its outputs × inputs weights and its intercepts, which may be all 0."""
        layers, rest, extra = [], self.x, int(self.summary["intercept"])
        for inputs, outputs in zip(self.widths, self.widths[1:]):
            own, rest = np.split(rest, [outputs * (inputs + extra)])
            rows = own.reshape(outputs, -1)
            layers.append((rows[:, :inputs], rows[:, -1] if extra else np.zeros(outputs)))
        return layers

    def predict(self, X: Any, **options: Any) -> NDArray[Any]:
        """A label or a value for each row."""
        values, classes = self._predict(X, _api.PREDICT_VALUES, options)[:, 0], self.classes
        return values if classes is None else classes[values.astype(np.intp)]

    def predict_proba(self, X: Any, **options: Any) -> NDArray[np.float64]:
        """The probability of each class, rows × classes."""
        return self._predict(X, _api.PREDICT_PROBABILITIES, options)

    def decision_function(self, X: Any, **options: Any) -> NDArray[np.float64]:
        """For each row its value, the margin of the second class, or a logit per class."""
        scores = self._predict(X, _api.PREDICT_SCORES, options)
        return scores[:, 0] if scores.shape[1] == 1 else scores

    def _lay_out(self, table: Any, options: Options) -> Part:
        # The library would take one column too many for the label, as it must in a file.
        width = self.widths[0] - self.summary.get("site_features", 0)
        if not self.feature_names and table.shape[1] != width and not options["label"]:
            raise ValueError(f"X has {table.shape[1]} features, but the model has {width}")
        return Part(table, None, options, bool(self.feature_names) or needs_columns(table))

    def _predict(self, X: Any, kind: int, keywords: dict[str, Any]) -> NDArray[np.float64]:
        check_keywords("predict", keywords, _api.TOPIC_DATA | _api.TOPIC_RUN)
        extras = pop_extras(keywords)
        options = Options(keywords)
        width = function("model_width")(self._handle, kind)
        if is_path(X) and extras:
            raise TypeError("a file has its exposures in a column, not in an array")
        if is_path(X):
            data = Handle("model_read_data", self._handle, existing(X), options, kind="data")
        elif (table := as_table(X)).shape[0] == 0:
            return np.empty((0, width))
        else:
            part = self._lay_out(table, options)
            part.take_extras(extras)
            arrays, encoding = ctypes.byref(part.arrays), function("model_encoding")(self._handle)
            data = Handle("data_from_arrays_like", arrays, encoding, options, False, None)
        for note in notes_of(call_for_json("data_describe", data)):
            warnings.warn(note, stacklevel=3)
        result = np.empty((function("data_rows")(data), width))
        call("model_predict", self._handle, data, kind, options, result.ctypes.data)
        return result

    def save(self, path: str | os.PathLike[str]) -> None:
        """Writes the file that `load` and `trackgrad predict` read. A folder gets a model.json."""
        file = os.path.join(path, "model.json") if os.path.isdir(path) else path
        call("model_save", self._handle, encode(file))

    def __repr__(self) -> str:
        classes = len(self.summary["classes"])
        task = f"{classes} classes" if classes else "regression"
        return f"<Model {self.name}: {self.widths[0]} features, {task}>"

    def __reduce__(self) -> tuple[Any, ...]:
        return _from_json, (call_for_text("model_to_json", self._handle), self._has_text_labels)


def _from_json(text: bytes, has_text_labels: bool) -> Model:
    return Model(Handle("model_from_json", text), has_text_labels)


def load(path: str | os.PathLike[str]) -> Model:
    """Reads a model's file, or the model.json of a folder, from Python or the command line."""
    return Model(Handle("model_load", existing(path)))
