"""Advancing a run, with its callback and its signals, and collecting its result."""

import contextlib
import ctypes
import functools
import signal
import threading
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from . import _api
from ._job import Job
from ._library import Handle, call, call_for_json, function
from ._model import Model
from ._record import Record
from ._results import METRICS, Fit, History

# Python handles signals only between calls. Each return costs the engine a pass over its state.
_SECONDS_PER_CALL = 0.5


def _mean(run: Handle) -> NDArray[np.float64]:
    x = np.empty(function("run_dimension")(run))
    call("run_mean", run, x.ctypes.data)
    return x


def _nodes(run: Handle) -> NDArray[np.float64]:
    x = np.empty((function("run_node_count")(run), function("run_dimension")(run)))
    call("run_nodes", run, x.ctypes.data)
    return x


class Progress(Record):
    """What a callback sees: `iteration`, `x`, `node_x`, and each column of the history.

    All but `iteration` are computed when first read, which must be during the callback.
    """

    objective: float
    gradient_norm: float
    consensus_error: float

    def __init__(self, run: Handle, iteration: int) -> None:
        self.iteration = iteration
        self._run: Handle | None = run

    def _current_run(self) -> Handle:
        if self._run is None:
            raise RuntimeError(
                f"the run has left iteration {self.iteration}: read its values in the callback"
            )
        return self._run

    @functools.cached_property
    def x(self) -> NDArray[np.float64]:
        """x̄, the mean over the nodes."""
        return _mean(self._current_run())

    @functools.cached_property
    def node_x(self) -> NDArray[np.float64]:
        """Each node's x. Across ranks, all ranks must read it or none."""
        return _nodes(self._current_run())

    @functools.cached_property
    def summary(self) -> dict[str, Any]:  # type: ignore[override]
        """The metrics, which cost a pass over the data."""
        values = np.empty(len(METRICS))
        call("run_measure", self._current_run(), values.ctypes.data)
        return dict(zip(METRICS, values.tolist()))

    def __repr__(self) -> str:
        return f"<Progress at iteration {self.iteration}>"


Callback = Callable[[Progress], Any]


def _wants_to_stop(job: Job, run: Handle, callback: Callback, iteration: int) -> bool:
    progress = Progress(run, iteration)
    try:
        if job.group.comm:  # these take all ranks, and a callback often prints on only one
            _ = progress.x, progress.summary
        answer = callback(progress)
    except StopIteration:
        answer = True
    finally:
        progress._run = None
    job.group.agree()
    # Only a truth value stops the run, not the count that `lambda now: file.write(...)` returns.
    return "bool" in str(getattr(answer, "dtype", type(answer))) and bool(answer)


def _advance_to_end(job: Job, run: Handle, callback: Callback | None, every: int) -> None:
    iteration, stopping = function("run_iteration")(run), False
    while function("run_outcome")(run) == _api.RUNNING:
        call("run_advance", run, every - iteration % every if callback else 0, _SECONDS_PER_CALL)
        before, iteration = iteration, function("run_iteration")(run)
        if callback and not stopping and iteration > before and iteration % every == 0:
            stopping = _wants_to_stop(job, run, callback, iteration)
        if stopping:
            function("run_interrupt")(run)


@contextlib.contextmanager
def _signals_interrupt(run: Handle, has_folder: bool) -> Iterator[list[int]]:
    """Lets the first Ctrl-C end the run cleanly. With a folder, so do SIGTERM and SIGUSR1.

    Yields the signals that came. Handlers of the user's own stay in place.
    """
    usual: dict[int, Any] = {signal.SIGINT: signal.default_int_handler}
    if has_folder:
        usual[signal.SIGTERM] = usual[signal.SIGUSR1] = signal.SIG_DFL
    caught: list[int] = []

    def interrupt(number: int, frame: Any) -> None:
        signal.signal(number, usual[number])
        caught.append(number)
        function("run_interrupt")(run)

    in_charge = threading.current_thread() is threading.main_thread()
    taken = [number for number in usual if in_charge and signal.getsignal(number) == usual[number]]
    try:
        for number in taken:
            signal.signal(number, interrupt)
        yield caught
    finally:
        for number in taken:
            signal.signal(number, usual[number])


def _collect(job: Job, run: Handle, keep_nodes: bool) -> Fit:
    summary, rows, model = call_for_json("run_summary", run), ctypes.c_size_t(), None
    history = History.copy_of(function("run_history")(run, ctypes.byref(rows)), rows)
    if job.problem.data and summary["status"] != "diverged":
        model = Model(Handle("run_model", run, kind="model"), job.has_text_labels)
    return Fit(summary, _mean(run), _nodes(run) if keep_nodes else None, history, model)


def run_job(job: Job, callback: Callback | None, every: int, keep_nodes: bool | None) -> Fit:
    """Runs to the end, and writes the files. Ctrl-C raises with the fit so far as `result`."""
    if not isinstance(every, int | np.integer) or every < 1:
        raise ValueError(f"`callback_every` takes a whole number from 1, not {every!r}")
    run = job.own(Handle("run_new", ctypes.byref(job.problem), job.options))
    folder = job.options["out"]
    with _signals_interrupt(run, folder is not None) as caught:
        _advance_to_end(job, run, callback, every)
        if folder:
            call("run_save", run, folder, None)
        fit = _collect(job, run, not job.group.comm if keep_nodes is None else keep_nodes)
    for fatal in set(caught) - {signal.SIGINT}:
        run.close()  # frees the folder, whose lock forked children would otherwise go on holding
        signal.raise_signal(fatal)
    if caught:
        interrupt = KeyboardInterrupt()
        interrupt.result = fit  # type: ignore[attr-defined]
        raise interrupt
    return fit
