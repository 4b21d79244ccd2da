"""Training a PyTorch module over the nodes. Only NumPy arrays pass between it and the library."""

import contextlib
import math
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any

import torch

from ._job import Job
from ._network import one_node_each
from ._options import Options
from ._oracle import Oracle
from ._results import Fit
from ._run import Callback, Progress, run_job
from ._torch_nodes import BatchLoss, Node, Player, row_count
from ._torch_optimizer import Optimizer
from ._torch_split import split
from ._train import check_oracle_keywords, warn_unless_done

__all__ = ["Optimizer", "split", "train"]


def _supervised(loss: Callable[..., torch.Tensor], device: torch.device) -> BatchLoss:
    def batch_loss(module: torch.nn.Module, batch: Any) -> torch.Tensor:
        if not isinstance(batch, tuple | list) or len(batch) < 2:
            raise TypeError(
                "`loss` needs batches of (inputs, target): for others give `batch_loss`"
            )
        *inputs, target = (each.to(device) if torch.is_tensor(each) else each for each in batch)
        return loss(module(*inputs), target)

    return batch_loss


@contextlib.contextmanager
def _modes_kept(module: torch.nn.Module) -> Iterator[None]:
    modes = [(part, part.training) for part in module.modules()]
    try:
        yield
    finally:
        for part, training in modes:
            part.training = training


class _Sites:
    """The loaders of all ranks: how many there are, how much each counts, and who gets which."""

    def __init__(
        self,
        job: Job,
        loaders: Sequence[Any],
        measure_on: Sequence[Any] | None,
        replicated: bool,
        by_rows: bool,
    ) -> None:
        if not isinstance(loaders, Sequence) or not loaders:
            raise TypeError("`loaders` must be a list with one data loader for each node")
        if measure_on is not None and len(measure_on) != len(loaders):
            raise ValueError(f"`measure_on` needs a loader for each of the {len(loaders)} nodes")
        self._loaders, self._measure_on = loaders, measure_on or [None] * len(loaders)
        self._gather = (lambda value: [value]) if replicated else job.group.gather
        self._are_own = job.group.comm is not None and not replicated
        self._rows = [row_count(loader) for loader in loaders]
        everyone = [rows for part in self._gather(self._rows) for rows in part]
        self.count = len(everyone)
        self.sizes_unknown = by_rows and None in everyone
        self._mean_rows = sum(everyone) / self.count if by_rows and None not in everyone else 0

    def batches_per_epoch(self) -> int:
        return max(self._gather(max(map(len, self._loaders))))

    def node(self, number: int, place: int, local_count: int) -> Node:
        """Node `number` of the network, which is at `place` among this rank's nodes."""
        if self._are_own and local_count != len(self._loaders):
            raise ValueError(
                f"this rank runs {local_count} nodes, but has {len(self._loaders)} loaders: "
                "give every rank the same number"
            )
        index = place if self._are_own else number
        weight = (self._rows[index] or 0) / self._mean_rows if self._mean_rows else 1
        return Node(number, self._loaders[index], self._measure_on[index], weight)


def _settle_options(job: Job, sites: _Sites, epochs: float | None, is_double: bool) -> None:
    keywords = job.keywords
    network = keywords["network"] = job.network(keywords.get("network", one_node_each(sites.count)))
    if network.nodes != sites.count:
        raise ValueError(f"{network.name} has {network.nodes} nodes, for {sites.count} loaders")
    keywords.setdefault("precision", "f64" if is_double else "f32")
    if epochs is not None:
        if "iterations" in keywords:
            raise TypeError("give `epochs` or `iterations`, not both")
        keywords["iterations"] = math.ceil(epochs * sites.batches_per_epoch())


def _run(job: Job, player: Player, callback: Callback | None, every: int, keep_nodes: bool) -> Fit:
    """Leaves the module at x̄, or as it was if the run fails."""

    def show_mean(progress: Progress) -> Any:
        player.load_mean(progress.x, job.group)
        with _modes_kept(player.module):
            return callback and callback(progress)

    try:
        fit = run_job(job, show_mean if callback else None, every, keep_nodes)
    except BaseException as failure:
        if isinstance(failure, KeyboardInterrupt) and hasattr(failure, "result"):
            player.load_mean(failure.result.x, job.group)
        else:
            player.load_start()
        raise
    if fit.status == "diverged":
        player.load_start()
    else:
        player.load_mean(fit.x, job.group)
    return fit


def train(
    module: torch.nn.Module,
    loaders: Sequence[Iterable[Any]],
    loss: Callable[..., torch.Tensor] | None = None,
    *,
    batch_loss: BatchLoss | None = None,
    epochs: float | None = None,
    l2: float = 0,
    weighting: str = "rows",
    measure_on: Sequence[Iterable[Any]] | None = None,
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
    callback: as in `trackgrad.train`. While it runs, the module holds the nodes' mean.
    comm: an mpi4py communicator. Each rank gives its own loaders, or with `replicated` all of them.
        All start from rank 0's module.

    The options are `trackgrad.minimize`'s. Each node has its own buffers, such as batch-norm
    statistics, and they are never mixed. The module ends with their mean over the nodes.
    """
    check_oracle_keywords("train", options)
    if (loss is None) == (batch_loss is None):
        raise TypeError("give either `loss` or `batch_loss`")
    checked = Options(
        {"l2": l2, "weighting": weighting}
        | {key: options.get(key) for key in ("seed", "tolerance")}
    )
    if measure_on is None and checked["tolerance"] not in (b"auto", b"0"):
        raise ValueError("a `tolerance` needs `measure_on`, the data that it is to hold for")
    device = next(module.parameters(), torch.empty(0)).device
    devices = [] if device.type == "cpu" else [device]
    with (
        Job(comm, options) as job,
        torch.random.fork_rng(devices, device_type=device.type),
        _modes_kept(module),
    ):
        sites = _Sites(job, loaders, measure_on, replicated, weighting == "rows")
        if job.group.comm:
            state = {name: value.cpu() for name, value in module.state_dict().items()}
            module.load_state_dict(job.group.first(state))
        if not module.training:  # otherwise parts that the user put in eval mode stay so
            module.train()
        batch_loss = _supervised(loss, device) if loss else batch_loss
        assert batch_loss is not None
        player = Player(module, batch_loss, sites.node, float(l2), int(checked["seed"] or 0))
        _settle_options(job, sites, epochs, player.is_double)
        job.take_oracle(Oracle(player.gradients, player.start.numpy(), player.losses, noisy=True))
        fit = _run(job, player, callback, callback_every, keep_nodes)
    if measure_on is None:
        fit.notes.append("The metrics are those of each node's first batch; see `measure_on`.")
    if sites.sizes_unknown:
        fit.notes.append("Not every loader tells its number of rows, so the nodes count equally.")
    return warn_unless_done(fit)
