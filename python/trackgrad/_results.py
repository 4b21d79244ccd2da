"""The result of one run, and its history."""

import ctypes
import itertools
import math
import os
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ._coefficients import Coefficients
from ._library import function, with_keywords
from ._model import Model
from ._plot import plot_curves
from ._record import Record, notes_of, shown

METRICS = [
    name.decode()
    for name in itertools.takewhile(bool, map(function("metric_name"), itertools.count()))
]
_ALWAYS_THERE = METRICS[:4]
_MOST_TERMS = 5


class History(dict[str, NDArray[Any]]):
    """The columns of metrics.csv, by name. `pandas.DataFrame(history)` takes it as it is."""

    @classmethod
    def copy_of(cls, values: Any, rows: ctypes.c_size_t) -> "History":
        shape = (rows.value, len(METRICS))
        table = np.ctypeslib.as_array(values, shape).T.copy() if rows else np.empty(shape).T
        history = cls(
            (name, column)
            for name, column in zip(METRICS, table)
            if name in _ALWAYS_THERE or not np.isnan(column).all()
        )
        history["iteration"] = history["iteration"].astype(np.int64)
        return history

    def __getattr__(self, name: str) -> NDArray[Any]:
        if name not in self:
            raise AttributeError(f"the history has no column '{name}'")
        return self[name]

    def to_frame(self) -> Any:
        """A pandas data frame."""
        import pandas

        return pandas.DataFrame(self)

    def __repr__(self) -> str:
        return f"<History of {len(self['iteration'])} rows: {', '.join(self)}>"


def _term_text(term: dict[str, Any]) -> str:
    owner = f" for {term['class']}" if "class" in term else ""
    return f"{term['term']}{owner} {term['estimate']:.3g}"


class Fit(Record):
    """The result of a run. The keys of `trackgrad train --json` are attributes. It pickles.

    `x` is x̄, `node_x` has each node's last x, and `history` the logged metrics. `model` is None
    if the run had no data or diverged.
    """

    status: str
    iterations: int
    step: float
    nodes: int
    rows: int
    features: int
    loop_seconds: float

    def __init__(
        self,
        summary: dict[str, Any],
        x: NDArray[np.float64],
        node_x: NDArray[np.float64] | None,
        history: History,
        model: Model | None,
    ) -> None:
        self.summary, self.x, self.node_x = summary, x, node_x
        self.history, self.model = history, model
        self.objective, self.gradient_norm, self.consensus_error = (
            math.nan if summary[key] is None else float(summary[key]) for key in _ALWAYS_THERE[1:]
        )
        self.notes = notes_of(summary)
        self.advice = with_keywords(summary.get("advice", ""))

    @property
    def converged(self) -> bool:
        return self.status == "converged"

    @property
    def coefficients(self) -> Coefficients | None:
        """The estimates, standard errors, tests and intervals. None without `inference`."""
        return Coefficients.of(self.summary) if "inference" in self.summary else None

    def _trained_model(self) -> Model:
        if self.model is None:
            cause = "diverged" if self.status == "diverged" else "had no data"
            raise ValueError(f"there is no model, because the run {cause}")
        return self.model

    def predict(self, X: Any, **options: Any) -> NDArray[Any]:
        """A label or a value for each row."""
        return self._trained_model().predict(X, **options)

    def predict_proba(self, X: Any, **options: Any) -> NDArray[np.float64]:
        """The probability of each of `model.classes`, rows × classes."""
        return self._trained_model().predict_proba(X, **options)

    def save(self, path: str | os.PathLike[str]) -> None:
        """Writes the model. For the report and the other files, give `out` to the run."""
        self._trained_model().save(path)

    def plot(self, y: str | None = None, x: str = "iteration", ax: Any = None) -> Any:
        """Draws a column of the history, or else the errors, and returns matplotlib's axes."""
        names = [y] if y else ["gap", "gradient_norm", "consensus_error"]
        if not y:
            names = [name for name in names if np.isfinite(self.history.get(name, [])).any()]
        return plot_curves([(name, name, [self.history]) for name in names], x, y or "", ax)

    def __repr__(self) -> str:
        scores = ("accuracy", "auc", "rmse", "deviance", "concordance")
        measures = ("objective", "gradient_norm", "consensus_error", *(f"test_{k}" for k in scores))
        known = [key for key in measures if self.summary.get(key) is not None]
        size = f"{self.rows} rows × {self.features} features" if self.rows else f"d = {len(self.x)}"
        terms = self.summary.get("largest_coefficients", [])[:_MOST_TERMS]
        largest = ", ".join(map(_term_text, terms))
        lines = [
            f"<Fit {self.status} after {self.iterations} iterations",
            f"{self.summary['model']}, {size}",
            f"{self.method} on {self.network}, step {self.step:.4g}",
            ", ".join(f"{key}={shown(self.summary[key])}" for key in known),
            largest and f"largest coefficients: {largest}",
            *self.notes,
            self.advice,
            *(repr(self.coefficients).splitlines() if self.coefficients else ()),
        ]
        return "\n  ".join(filter(None, lines)) + ">"
