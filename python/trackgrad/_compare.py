"""Methods, networks, weights, splits and steps side by side."""

import ctypes
import operator
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

from ._job import Job
from ._library import Callee, Handle, call, call_for_json, encode, function, is_path, with_keywords
from ._network import Network
from ._options import as_text, check_keywords
from ._oracle import Oracle
from ._plot import plot_curves
from ._record import Record, notes_of, table
from ._results import History
from ._train import check_oracle_keywords

_FACTORS = ("method", "network", "weights", "split", "step")
_SHOWN = (
    *("label", "status", "step", "iterations", "objective", "gap", "consensus_error"),
    *("test_accuracy", "test_rmse", "bytes_sent", "control_bytes", "reason"),
)

Choices = list[tuple[Any, Any]]  # each a label or None, and a value


class Comparison(Record):
    """The result of `compare`. The keys of `trackgrad compare --json` are attributes. It pickles.

    `settings` has the medians of each combination, `runs` each run, and `histories` its metrics.
    """

    settings: list[dict[str, Any]]
    runs: list[dict[str, Any]]
    optimum: float | None

    def __init__(self, summary: dict[str, Any], histories: list[History]) -> None:
        self.summary, self.histories = summary, histories
        self.notes = notes_of(summary)

    def to_frame(self) -> Any:
        """A pandas frame like runs.csv: a row of metrics, beside the settings of its run."""
        import pandas

        def beside(run: dict[str, Any]) -> dict[str, Any]:
            settings = {key: run[key] for key in ("run", *_FACTORS[:-1], "seed", "status")}
            return {"label": self.settings[run["setting"]]["label"], **settings}

        frames = [
            pandas.DataFrame({**beside(run), **history})
            for run, history in zip(self.runs, self.histories)
            if len(history["iteration"])
        ]
        return pandas.concat(frames, ignore_index=True) if frames else pandas.DataFrame()

    def plot(self, y: str | None = None, x: str = "iteration", ax: Any = None) -> Any:
        """Draws a column for each setting, by default the gap, and returns matplotlib's axes."""
        seeds: dict[str, list[History]] = {}
        for run, history in zip(self.runs, self.histories):
            if len(history["iteration"]):
                seeds.setdefault(self.settings[run["setting"]]["label"], []).append(history)
        if y is None:
            has_gap = all("gap" in history for each in seeds.values() for history in each)
            y = "gap" if has_gap else "gradient_norm"
        return plot_curves([(label, y, each) for label, each in seeds.items()], x, y, ax)

    def __repr__(self) -> str:
        return "\n".join([with_keywords(table(self.settings, _SHOWN)), *self.notes])


def _take_choices(keywords: dict[str, Any]) -> dict[str, Choices]:
    """Takes out of the keywords what a single run could not take."""
    choices: dict[str, Choices] = {}
    for name in _FACTORS:
        value: Any = keywords.get(name)
        if isinstance(value, dict):
            choices[name] = list(value.items())
        elif isinstance(value, list | tuple) or (name == "step" and np.ndim(value) == 1):
            choices[name] = [(None, each) for each in value]
        elif name == "step" and value == "tune":
            choices[name] = [(None, value)]
    for name, values in choices.items():
        if not values:
            raise ValueError(f"`{name}` has no values to compare")
        del keywords[name]
    return choices


def _adopt_network_options(keywords: dict[str, Any], choices: dict[str, Choices]) -> None:
    """A comparison has one `drop` and one list of weights for all its networks."""
    networks = [value for _, value in choices.get("network", [])]
    wishes = [each.run_options if isinstance(each, Network) else {} for each in networks]
    for key in {key for wish in wishes for key in wish} - keywords.keys() - choices.keys():
        if any(wish.get(key) != wishes[0].get(key) for wish in wishes):
            raise ValueError(f"the networks differ in `{key}`: give it to compare() instead")
        keywords[key] = wishes[0][key]


def _add_choices(job: Job, comparison: Handle, choices: Mapping[str, Choices]) -> None:
    for name, values in choices.items():
        for place, (label, value) in enumerate(values, 1):
            if name == "network" and (job.problem.oracle or not is_path(value)):
                network = job.network(value)
                if label is None and network.name in ("edges", "matrix"):
                    label = f"{network.name} {place}"
                arguments: tuple[Any, ...] = ("comparison_add_network", comparison, network._handle)
            else:
                arguments = ("comparison_add", comparison, encode(name), as_text(name, value))
            call(*arguments, None if label is None else encode(label))


def _collect(job: Job, comparison: Handle) -> Comparison:
    if job.options["out"]:
        call("comparison_save", comparison, job.options["out"], None)
    summary, rows = call_for_json("comparison_summary", comparison), ctypes.c_size_t()
    histories = [
        History.copy_of(function("comparison_history")(comparison, run, ctypes.byref(rows)), rows)
        for run in range(len(summary["runs"]))
    ]
    return Comparison(summary, histories)


def _run(job: Job, comparison: Handle) -> Comparison:
    pulse = Callee(lambda done: None)  # gives Python's signal handlers their turn
    job.callees.append(pulse)
    try:
        call("comparison_run", comparison, Callee.callback, pulse.context)
    except RuntimeError:
        for failure in pulse.failures if not job.group.comm else ():
            failure.result = _collect(job, comparison)  # type: ignore[attr-defined]
        raise
    return _collect(job, comparison)


def compare(
    X: Any = None,
    y: Any = None,
    *,
    seeds: int = 1,
    loss: Callable[..., Any] | None = None,
    noisy: bool = False,
    comm: Any = None,
    replicated: bool = False,
    **options: Any,
) -> Comparison:
    """Runs every combination of methods, networks, weights, splits and steps, on all cores.

    The arguments are `train`'s. Or X and y are `minimize`'s grad and x0, with `loss` and `noisy`.
    Each of `method`, `network`, `weights`, `split` and `step` may be a list, or a dictionary from
    labels to values. The step "tune" finds each setting's best one. Every setting runs with `seeds`
    seeds. A run that diverges or is refused is a result.
    """
    (check_oracle_keywords if callable(X) else check_keywords)("compare", options)
    if not callable(X) and (loss or noisy):
        raise TypeError("`loss` and `noisy` go with a gradient function, not with data")
    if operator.index(seeds) < 1:
        raise ValueError(f"`seeds` takes a whole number from 1, not {seeds}")
    choices = _take_choices(options)
    _adopt_network_options(options, choices)
    with Job(comm, options) as job:
        if callable(X):
            job.take_oracle(Oracle(X, y, loss, noisy))
        else:
            job.take_data(X, y, replicated)
        comparison = job.own(
            Handle("comparison_new", ctypes.byref(job.problem), job.options, seeds)
        )
        _add_choices(job, comparison, choices)
        job.group.agree()
        return _run(job, comparison)
