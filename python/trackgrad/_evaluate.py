"""A model's scores on rows with labels."""

import ctypes
from typing import Any

from . import _api
from ._data import Source
from ._job import Job
from ._library import Handle, call_for_json, function, is_path
from ._model import Model, load
from ._options import Options, check_keywords
from ._part import pop_extras
from ._record import Record, notes_of, table
from ._results import Fit


class Scores(Record):
    """The result of `evaluate`. The keys of `trackgrad evaluate --json` are attributes."""

    rows: int
    sites: list[dict[str, Any]]

    def __init__(self, summary: dict[str, Any]) -> None:
        self.summary, self.notes = summary, notes_of(summary)

    def _rows(self) -> list[dict[str, Any]]:
        rows = [*(self.sites if len(self.sites) > 1 else []), {"name": "all"} | self.summary]
        return [{k: v for k, v in row.items() if not isinstance(v, list)} for row in rows]

    def to_frame(self) -> Any:
        """A pandas data frame, with a row for each site if there are several, and one for all."""
        import pandas

        return pandas.DataFrame(self._rows()).set_index("name")

    def __repr__(self) -> str:
        rows = self._rows()
        return "\n".join([table(rows, rows[0]), *self.notes])


def _as_model(model: Any) -> Model:
    if isinstance(model, Fit):
        return model._trained_model()
    if not (isinstance(model, Model) or is_path(model)):
        raise TypeError(f"evaluate() takes a fit, a model or a path, not {type(model).__name__}")
    return load(model) if is_path(model) else model


def evaluate(
    model: Any,
    X: Any,
    y: Any = None,
    *,
    comm: Any = None,
    replicated: bool = False,
    **options: Any,
) -> Scores:
    """Scores a model on rows with labels, overall and for each site.

    model: a `Fit`, a `Model`, or the path of a model's file or folder.
    X, y, comm, replicated: as for `train`. Each data set of a list or dictionary is a site.
    options: `min_count`, `threads`, `row_weight`, `exposure`, `time`, `at_site`, and those for
        reading a file.
    """
    check_keywords("evaluate", options, _api.TOPIC_DATA | _api.TOPIC_RUN)
    with Job(comm, options) as job:
        model = _as_model(model)
        extras = pop_extras(job.keywords)
        settings = Options(job.keywords)
        source = Source(X, y, None, extras, settings, job.group, bool(model.feature_names))
        if len(set(job.group.gather(len(source.paths or source.parts)))) > 1:
            raise ValueError("every rank must give the same number of data sets")
        encoding = function("model_encoding")(model._handle)
        group = None if replicated else job.group
        data = [job.own(each) for each in source.load_sites_like(encoding, settings, group)]
        job.group.agree()
        handles = (ctypes.c_void_p * len(data))(*(each.address for each in data))
        arguments = (model._handle, handles, len(data), settings, job.group)
        scores = job.own(Handle("model_evaluate", *arguments, kind="evaluation"))
        return Scores(call_for_json("evaluation_to_json", scores))
