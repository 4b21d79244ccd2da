"""Training on data, and minimising the user's own objective."""

import warnings
from collections.abc import Callable
from typing import Any

from numpy.typing import ArrayLike

from . import _api
from ._job import Job
from ._options import check_keywords
from ._oracle import Oracle
from ._results import Fit
from ._run import Callback, run_job

# Without data there is no use for the options of data, nor for those of models but `l1`.
_ORACLE_TOPICS = ~(_api.TOPIC_DATA | _api.TOPIC_MODEL)


class ConvergenceWarning(UserWarning):
    """A run diverged, or ended short of its tolerance."""


def warn_unless_done(fit: Fit, category: type[Warning] = ConvergenceWarning) -> Fit:
    """Warns the caller's caller."""
    if fit.status in ("diverged", "not_converged"):
        verb = "diverged" if fit.status == "diverged" else "did not converge"
        words = f"{fit.method} {verb} in {fit.iterations} iterations. {fit.advice}"
        warnings.warn(words, category, stacklevel=3)
    return fit


def check_oracle_keywords(caller: str, keywords: dict[str, Any]) -> None:
    check_keywords(caller, keywords.keys() - {"l1"}, _ORACLE_TOPICS)


def train(
    X: Any = None,
    y: Any = None,
    *,
    callback: Callback | None = None,
    callback_every: int = 1,
    comm: Any = None,
    replicated: bool = False,
    keep_nodes: bool | None = None,
    **options: Any,
) -> Fit:
    """Trains a model over a network of nodes.

    X: an array, a SciPy sparse matrix, a pandas frame or a file. Or a list or dictionary with one
        data set per node: pairs (X, y), frames or files. None with the option `problem`.
    y: the labels, unless they are a column of X.
    callback: gets a `Progress` after every `callback_every` iterations. True stops the run.
    comm: an mpi4py communicator. All its ranks make this call, each with its own rows.
    replicated: with `comm`, every rank has the same whole data instead.
    keep_nodes: whether to fill `Fit.node_x`. By default, only without `comm`.
    options: those of `trackgrad train`, with _ for -; see `trackgrad.options()`. `network` also
        takes what `Network` takes, `test` a pair (X, y) or a frame, and `param` a dictionary.
        `row_weight`, `exposure` and `time` also take an array, in the form that y has.

    A run that diverges or misses its tolerance says so in `status`, and warns.
    """
    check_keywords("train", options)
    if X is None and options.get("problem") is None:
        raise TypeError("train() needs data, or the option `problem`")
    with Job(comm, options) as job:
        job.take_data(X, y, replicated)
        fit = run_job(job, callback, callback_every, keep_nodes)
    return warn_unless_done(fit)


def minimize(
    grad: Callable[..., Any],
    x0: ArrayLike,
    *,
    loss: Callable[..., Any] | None = None,
    noisy: bool = False,
    callback: Callback | None = None,
    callback_every: int = 1,
    comm: Any = None,
    keep_nodes: bool | None = None,
    **options: Any,
) -> Fit:
    """Minimises f = (1/n) Σ f_i, given the gradients of the f_i.

    grad: maps an n × d array, with a point for each node, to the nodes' gradients there. If it
        needs a second argument, that is a `Request`. With `comm` it gets only this rank's rows.
    x0: the start, as d values or as n × d. If it is float32, so is the run.
    loss: maps the same array to the n values f_i, for `objective`.
    noisy: the gradients are stochastic, so run all iterations, and let an automatic step decay.

    The other arguments are `train`'s. Besides the method's own calls, `grad` is called to choose a
    step and now and then at x̄ for the metrics. With a numeric `step`, no tolerance to reach, and
    no `loss`, `callback` or `log_every`, it is called by the method alone.
    """
    check_oracle_keywords("minimize", options)
    tolerance = options.get("tolerance")
    measured = (
        options.get("step") in (None, "auto")
        or (not noisy if tolerance in (None, "auto") else float(tolerance) != 0)
        or any(wish is not None for wish in (loss, callback, options.get("log_every")))
    )
    with Job(comm, options) as job:
        job.take_oracle(Oracle(grad, x0, loss, noisy, measured))
        fit = run_job(job, callback, callback_every, keep_nodes)
    return warn_unless_done(fit)
