"""Training a PyTorch module over simulated nodes, whose state the C engine keeps."""

import contextlib
import math
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any

import torch

from ._compare import Comparison, compare_on
from ._job import Job
from ._network import one_node_each
from ._options import Options
from ._results import Fit
from ._run import Callback, Progress, run_job
from ._torch_batch_norm import SAMPLE_ROWS, BatchNormCheck, layers_of
from ._torch_loaders import Passes, first_rows, row_count
from ._torch_nodes import BatchLoss, Player, Site, modes_kept
from ._torch_scores import inputs_and_target, scores
from ._train import check_oracle_keywords, warn_unless_done

Loss = Callable[..., torch.Tensor]
Loaders = Sequence[Iterable[Any]]

_LOGGED_ROWS = 20  # by default, where a row costs a pass over a test set


def _supervised(loss: Loss, device: torch.device) -> BatchLoss:
    def batch_loss(module: torch.nn.Module, batch: Any) -> torch.Tensor:
        inputs, target = inputs_and_target(
            batch, device, "`loss` needs batches of (inputs, target): for others give `batch_loss`"
        )
        return loss(module(*inputs), target)

    return batch_loss


class _Sites:
    """The loaders of all ranks: how many there are, how much each counts, and who gets which."""

    def __init__(
        self,
        job: Job,
        loaders: Loaders,
        measure_on: Loaders | None,
        replicated: bool,
        by_rows: bool,
    ) -> None:
        if not isinstance(loaders, Sequence) or not loaders:
            raise TypeError("`loaders` must be a list with one data loader for each node")
        if measure_on is not None and len(measure_on) != len(loaders):
            raise ValueError(f"`measure_on` needs a loader for each of the {len(loaders)} nodes")
        self._loaders: list[Any] = list(loaders)
        self._measure_on: Sequence[Any] = measure_on or [None] * len(loaders)
        self.gather = (lambda value: [value]) if replicated else job.group.gather
        self._are_shared = job.group.comm is not None and replicated
        self._rows = [row_count(loader) for loader in loaders]
        everyone = [rows for part in self.gather(self._rows) for rows in part]
        self.count = len(everyone)
        self._mean_rows = sum(everyone) / self.count if by_rows and None not in everyone else 0
        self.notes = []
        if measure_on is None:
            self.notes.append("The metrics are those of each node's first batch; see `measure_on`.")
        if by_rows and None in everyone:
            self.notes.append(
                "Not every loader tells its number of rows, so the nodes count equally."
            )

    def batches_per_epoch(self) -> int:
        return max(self.gather(max(map(len, self._loaders))))

    def samples(self, rows: int) -> list[list[Any]]:
        """The first batches of each of this rank's loaders, which the training still gets."""
        found = [first_rows(loader, rows) for loader in self._loaders]
        self._loaders = [loader for _, loader in found]
        return [batches for batches, _ in found]

    def site(self, number: int, place: int, local_count: int) -> Site:
        """That of node `number` of the network, which is at `place` among this rank's nodes."""
        if not self._are_shared and local_count != len(self._loaders):
            raise ValueError(
                f"this process runs {local_count} nodes, but has {len(self._loaders)} loaders: "
                "give one for each node, and every rank the same number"
            )
        index = number if self._are_shared else place
        weight = (self._rows[index] or 0) / self._mean_rows if self._mean_rows else 1
        return Site(self._loaders[index], self._measure_on[index], weight)


class _Simulation:
    """What `train` and `compare` share: from a module and its loaders to a job's oracle."""

    def __init__(
        self,
        module: torch.nn.Module,
        loaders: Loaders,
        loss: Loss | None,
        *,
        batch_loss: BatchLoss | None,
        epochs: float | None,
        l2: float,
        weighting: str,
        measure_on: Loaders | None,
        test: Iterable[Any] | None,
        batch_norm: str,
    ) -> None:
        if (loss is None) == (batch_loss is None):
            raise TypeError("give either `loss` or `batch_loss`")
        if batch_norm not in ("check", "local"):
            raise ValueError(f'`batch_norm` takes "check" or "local", not {batch_norm!r}')
        Options({"l2": l2, "weighting": weighting})
        self._module, self._loaders, self._measure_on = module, loaders, measure_on
        self._epochs, self._l2, self._by_rows = epochs, float(l2), weighting == "rows"
        self._device = next(module.parameters(), torch.empty(0)).device
        self._batch_loss: Any = _supervised(loss, self._device) if loss else batch_loss
        self._checks_batch_norm = batch_norm == "check"
        self.batch_norm_check: BatchNormCheck | None = None
        self._score = None
        if test is not None:
            passes, device = Passes(test), self._device  # not self: a cycle would keep its workers
            self._score = lambda: scores(module, passes.aside(), loss, device)

    @contextlib.contextmanager
    def surroundings(self) -> Iterator[None]:
        """Keeps PyTorch's generator and the module's modes, and undoes a run that fails."""
        devices = [] if self._device.type == "cpu" else [self._device]
        with (
            torch.random.fork_rng(devices, device_type=self._device.type),
            modes_kept(self._module),
            contextlib.ExitStack() as self._stack,
        ):
            if not self._module.training:  # otherwise parts that the user put in eval mode stay so
                self._module.train()
            yield

    def set_up(self, job: Job, replicated: bool = False) -> None:
        module, keywords = self._module, job.keywords
        checked = Options({key: keywords.get(key) for key in ("seed", "tolerance")})
        if self._measure_on is None and checked["tolerance"] not in (b"auto", b"0"):
            raise ValueError("a `tolerance` needs `measure_on`, the data that it is to hold for")
        self.sites = sites = _Sites(job, self._loaders, self._measure_on, replicated, self._by_rows)
        if job.group.comm:
            state = {name: value.cpu() for name, value in module.state_dict().items()}
            module.load_state_dict(job.group.first(state))
        self._settle_options(job)
        self.player = self._stack.enter_context(
            Player(module, self._batch_loss, sites.site, job.group, self._l2, self._score)
        )
        if self._checks_batch_norm and sites.count > 1 and layers_of(module):
            self.player.seed_with(int(checked["seed"] or 0))
            samples = sites.samples(SAMPLE_ROWS)
            self.batch_norm_check = BatchNormCheck(module, self._batch_loss, samples, sites.gather)
            self.batch_norm_check.before()
        job.take_oracle(self.player)

    def _settle_options(self, job: Job) -> None:
        keywords, count = job.keywords, self.sites.count
        network = keywords["network"] = job.network(keywords.get("network", one_node_each(count)))
        if network.nodes != count:
            raise ValueError(f"{network.name} has {network.nodes} nodes, for {count} loaders")
        if self._epochs is not None:
            if "iterations" in keywords:
                raise TypeError("give `epochs` or `iterations`, not both")
            keywords["iterations"] = math.ceil(self._epochs * self.sites.batches_per_epoch())
        if self._score and isinstance(keywords.get("iterations"), int | float):
            keywords.setdefault("log_every", max(1, int(keywords["iterations"]) // _LOGGED_ROWS))


def _run(
    job: Job, simulation: _Simulation, callback: Callback | None, every: int, keep_nodes: bool
) -> Fit:
    """Leaves the module at x̄, unless the run fails or diverges."""
    player = simulation.player

    def show_mean(progress: Progress) -> Any:
        player.load(progress.x, player.mean_buffers())
        with modes_kept(player.module):
            return callback and callback(progress)

    try:
        fit = run_job(job, show_mean if callback else None, every, keep_nodes)
    except KeyboardInterrupt as interrupt:
        if hasattr(interrupt, "result"):
            player.result = interrupt.result.x, player.mean_buffers()
        raise
    fit.notes += simulation.sites.notes
    if fit.status != "diverged":
        result = fit.x, player.mean_buffers()
        if simulation.batch_norm_check:
            player.load(*result)
            try:
                fit.notes += simulation.batch_norm_check.after()
            except ValueError as refusal:
                refusal.result = fit  # type: ignore[attr-defined]
                raise
        player.result = result
    return fit


def train(
    module: torch.nn.Module,
    loaders: Loaders,
    loss: Loss | None = None,
    *,
    batch_loss: BatchLoss | None = None,
    epochs: float | None = None,
    l2: float = 0,
    weighting: str = "rows",
    measure_on: Loaders | None = None,
    test: Iterable[Any] | None = None,
    batch_norm: str = "check",
    callback: Callback | None = None,
    callback_every: int = 1,
    comm: Any = None,
    replicated: bool = False,
    keep_nodes: bool = False,
    **options: Any,
) -> Fit:
    """Trains `module` in place, with one node for each loader, and leaves it at the nodes' mean.

    loaders: DataLoaders, or any iterables of batches. Each starts again when it runs out.
    loss: the mean loss of a batch (inputs..., target), as loss(module(*inputs), target).
    batch_loss: in its place, for any other batch, as batch_loss(module, batch).
    epochs: in place of `iterations`, passes over the longest loader at one batch an iteration.
    l2: adds l2/2 times the squares of the parameters that have two or more dimensions.
    weighting: "rows" weights nodes by the size of their DataLoaders, and "nodes" equally.
    measure_on: a loader per node for the metrics. By default, each node's first batch.
    test: a loader of (inputs..., target), for the `test_accuracy` or `test_rmse` of the mean.
    batch_norm: "check" refuses batch norm where the nodes' data differ too much; "local" does not.
    callback: as in `trackgrad.train`. While it runs, the module holds the nodes' mean.
    comm: an mpi4py communicator. Each rank gives its own loaders, or with `replicated` all of them.
        All start from rank 0's module.

    The options are `trackgrad.minimize`'s. Each node has its own buffers, such as batch-norm
    statistics, and they are never mixed. The module ends with their mean over the nodes.
    """
    check_oracle_keywords("train", options)
    simulation = _Simulation(
        module,
        loaders,
        loss,
        batch_loss=batch_loss,
        epochs=epochs,
        l2=l2,
        weighting=weighting,
        measure_on=measure_on,
        test=test,
        batch_norm=batch_norm,
    )
    with simulation.surroundings(), Job(comm, options) as job:
        simulation.set_up(job, replicated)
        fit = _run(job, simulation, callback, callback_every, keep_nodes)
    return warn_unless_done(fit)


def compare(
    module: torch.nn.Module,
    loaders: Loaders,
    loss: Loss | None = None,
    *,
    batch_loss: BatchLoss | None = None,
    epochs: float | None = None,
    l2: float = 0,
    weighting: str = "rows",
    measure_on: Loaders | None = None,
    test: Iterable[Any] | None = None,
    batch_norm: str = "check",
    seeds: int = 1,
    **options: Any,
) -> Comparison:
    """Runs `train` for every combination of methods, networks and steps. The module is not changed.

    The arguments are `train`'s, and options take lists as in `trackgrad.compare`. Every run starts
    from the module's parameters, and runs with the same seed get the same batches.
    """
    check_oracle_keywords("compare", options)
    if isinstance(loaders, Sequence) and any(isinstance(each, Iterator) for each in loaders):
        raise TypeError("every run needs the batches anew, so the loaders cannot be iterators")
    simulation = _Simulation(
        module,
        loaders,
        loss,
        batch_loss=batch_loss,
        epochs=epochs,
        l2=l2,
        weighting=weighting,
        measure_on=measure_on,
        test=test,
        batch_norm=batch_norm,
    )
    with simulation.surroundings():
        comparison = compare_on(simulation.set_up, seeds, None, options)
    comparison.notes += simulation.sites.notes
    return comparison
