"""Methods, networks and any other options side by side."""

import ctypes
import operator
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

from ._job import Job
from ._library import (
    OPTIONS,
    Callee,
    Handle,
    call,
    call_for_json,
    encode,
    function,
    is_path,
    with_keywords,
)
from ._network import Network
from ._options import as_text, check_keywords
from ._oracle import Oracle
from ._plot import plot_curves
from ._record import Record, notes_of, table
from ._results import History
from ._train import check_oracle_keywords

_SHOWN = (
    *("status", "step", "iterations", "method_gradients", "method_rounds", "objective", "gap"),
    *("consensus_error", "test_accuracy", "mean_node_accuracy", "worst_node_accuracy"),
    *("test_rmse", "mean_node_rmse", "worst_node_rmse", "bytes_sent", "reason"),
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
            settings = {key: run[key] for key in ("run", *self.attributes, "seed", "status")}
            chosen = run["parameters"]
            settings["parameters"] = " ".join(f"{k}={v:g}" for k, v in chosen.items())
            return {"label": self.settings[run["setting"]]["label"], **settings}

        frames = [
            pandas.DataFrame({**beside(run), **history})
            for run, history in zip(self.runs, self.histories)
            if len(history["iteration"])
        ]
        return pandas.concat(frames, ignore_index=True) if frames else pandas.DataFrame()

    def plot(self, y: str | None = None, x: str = "iteration", ax: Any = None) -> Any:
        """Draws a column for each setting, and returns matplotlib's axes.

        By default that is the error of the report. `x` may also be "method_gradients",
        "method_rounds" or any other column.
        """
        seeds: dict[int, list[History]] = {}
        for run, history in zip(self.runs, self.histories):
            if len(history["iteration"]):
                seeds.setdefault(run["setting"], []).append(history)
        y = y or self.measure
        curves = [(self.settings[index]["legend"], y, each) for index, each in seeds.items()]
        return plot_curves(curves, x, y, ax)

    def __repr__(self) -> str:
        shared = ", ".join(f"{name} {text}" for name, text in self.shared.items())
        rows = [setting | setting["shown"] for setting in self.settings]
        unsaid = [key for key in rows[0]["shown"] if any(r[key] not in r["label"] for r in rows)]
        keys = list(_SHOWN)
        if self.measure not in keys:
            keys.insert(keys.index("consensus_error"), self.measure)
        results = table(rows, ["label", *unsaid, *keys])
        return "\n".join([with_keywords(results), f"In all: {shared}.", *self.notes])


def _can_vary(keyword: str) -> bool:
    """`param` is a list already, whose items the library tells apart."""
    return keyword != "param" and function("comparison_can_vary")(encode(OPTIONS[keyword].name))


def _take_choices(keywords: dict[str, Any]) -> dict[str, Choices]:
    """Takes out of the keywords what a single run could not take."""
    choices: dict[str, Choices] = {}
    for name, value in keywords.items():
        if not _can_vary(name):
            continue
        if isinstance(value, dict):
            choices[name] = list(value.items())
        elif isinstance(value, list | tuple | range) or (
            isinstance(value, np.ndarray) and value.ndim == 1
        ):
            choices[name] = [(None, each) for each in value]
        elif name == "step" and value == "tune":
            choices[name] = [(None, value)]
    for name, values in choices.items():
        if not values:
            raise ValueError(f"`{name}` has no values to compare")
        del keywords[name]
    if "model" in choices:  # the data is read once, as the first model needs it
        keywords["model"] = choices["model"][0][1]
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
                if label is None and network.name in ("edges", "matrix", "sequence"):
                    label = f"{network.name} {place}"
                arguments: tuple[Any, ...] = ("comparison_add_network", comparison, network._handle)
            else:
                option = encode(OPTIONS[name].name)
                arguments = ("comparison_add", comparison, option, as_text(name, value))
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


def compare_on(
    set_up: Callable[[Job], None], seeds: int, comm: Any, options: dict[str, Any]
) -> Comparison:
    """Compares on whatever `set_up` gives the job to train on. The keywords have been checked."""
    if operator.index(seeds) < 1:
        raise ValueError(f"`seeds` takes a whole number from 1, not {seeds}")
    choices = _take_choices(options)
    _adopt_network_options(options, choices)
    with Job(comm, options) as job:
        set_up(job)
        comparison = job.own(
            Handle("comparison_new", ctypes.byref(job.problem), job.options, seeds)
        )
        _add_choices(job, comparison, choices)
        job.group.agree()
        return _run(job, comparison)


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
    """Runs every combination of methods, networks and other options, on all cores.

    The arguments are `train`'s. Or X and y are `minimize`'s grad and x0, with `loss` and `noisy`.
    Any option of the model, network, method or run may be a list, or a dictionary from labels to
    values. A parameter varies as in `param={"beta": [0.5, 0.9]}`. Unless `step` is given, each
    method runs its plain recursion with a constant step that is tuned for it. Every setting runs
    with `seeds` seeds. A run that diverges or is refused is a result.
    """
    (check_oracle_keywords if callable(X) else check_keywords)("compare", options)
    if callable(X):
        return compare_on(
            lambda job: job.take_oracle(Oracle(X, y, loss, noisy)), seeds, comm, options
        )
    if loss or noisy:
        raise TypeError("`loss` and `noisy` go with a gradient function, not with data")
    return compare_on(lambda job: job.take_data(X, y, replicated), seeds, comm, options)
