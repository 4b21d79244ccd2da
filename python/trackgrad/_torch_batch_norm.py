"""Refusing batch norm where the nodes' data differ so much that it gives a wrong model.

Batch norm subtracts the mean of a node's own batch. If the nodes hold different labels, that is
what tells the labels apart, so the model cannot learn them. If only their inputs differ, it learns,
but may be right only with each node's own statistics.
"""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import torch
from torch import Tensor, nn

from ._torch_loaders import batch_size
from ._torch_nodes import BatchLoss, modes_kept

SAMPLE_ROWS = 256  # of each node: a share of the variance is then known to about 0.01

# On Gaussian classes, batch norm falls 3 points behind LayerNorm near a share of 0.13.
_HARMFUL_SHARE = 0.1
_LEAST_F = 10  # on like data, even two nodes and one channel pass this once in 600 trials
_LEARNT = 0.5  # of the first loss
_HARMFUL_SETBACK = 0.1  # of what the training gained

_REMEDY = (
    "Use nn.GroupNorm or nn.LayerNorm instead, or put pretrained batch-norm layers in eval mode. "
    'To train as it is all the same, give batch_norm="local"'
)


class _Spread(NamedTuple):
    """Of one node's rows, with a column for each channel."""

    rows: int
    mean: Tensor
    squares: float  # about that mean

    @staticmethod
    def of(parts: list[Tensor]) -> "_Spread":
        values = torch.cat(parts).double().cpu()
        return _Spread(len(values), values.mean(0), (values - values.mean(0)).square().sum().item())


def _share_between(nodes: Sequence[_Spread]) -> float:
    """The share of the variance that lies between nodes, by a one-way analysis of variance.

    It is 0 unless the difference is significant.
    """
    rows = sum(node.rows for node in nodes)
    if not 1 < len(nodes) < rows:
        return 0
    centre = sum(node.rows * node.mean for node in nodes) / rows
    between = sum(node.rows * (node.mean - centre).square().sum().item() for node in nodes)
    between /= len(nodes) - 1
    within = sum(node.squares for node in nodes) / (rows - len(nodes))
    typical_rows = (rows - sum(node.rows**2 for node in nodes) / rows) / (len(nodes) - 1)
    if not between > _LEAST_F * within:
        return 0
    return (between - within) / (between + (typical_rows - 1) * within)


def layers_of(module: nn.Module) -> dict[str, nn.Module]:
    """Those that normalise by the batch."""
    return {
        name: part
        for name, part in module.named_modules()
        if isinstance(part, nn.modules.batchnorm._BatchNorm)
        and (part.training or part.running_mean is None)
    }


class BatchNormCheck:
    """Looks at some batches of each of this rank's nodes. Its calls are collective."""

    def __init__(
        self,
        module: nn.Module,
        batch_loss: BatchLoss,
        samples: list[list[Any]],
        gather: Callable[[Any], list[Any]],
    ) -> None:
        self._module, self._batch_loss, self._gather = module, batch_loss, gather
        self._layers, self._samples = layers_of(module), [each for each in samples if each]
        self._unlike_inputs: str | None = None

    def _survey(self, batches: list[Any]) -> dict[tuple[str, str], _Spread]:
        """For each layer, the rows' mean inputs, and how their losses would change with its bias.
        The second depends on a row's label."""
        found: dict[tuple[str, str], list[Tensor]] = {}
        shifts: list[tuple[str, Tensor]] = []
        names = {layer: name for name, layer in self._layers.items()}

        def watch(layer: nn.Module, inputs: Any, output: Tensor) -> Tensor:
            rows = output.shape[:2]
            if inputs:
                means = inputs[0].detach().reshape(*rows, -1).mean(2)
                found.setdefault((names[layer], "inputs"), []).append(means)
            shift = output.new_zeros(rows + (1,) * (output.ndim - 2), requires_grad=True)
            shifts.append((names[layer], shift))
            return output + shift

        hooks = [layer.register_forward_hook(watch) for layer in names]
        try:
            for batch in batches:
                shifts.clear()
                with torch.enable_grad():
                    total = self._batch_loss(self._module, batch) * batch_size(batch)
                wanted = [shift for _, shift in shifts]
                derivatives = wanted and torch.autograd.grad(total, wanted, allow_unused=True)
                for (name, _), each in zip(shifts, derivatives):
                    if each is not None:
                        found.setdefault((name, "labels"), []).append(each.flatten(1))
        finally:
            for hook in hooks:
                hook.remove()
        return {key: _Spread.of(parts) for key, parts in found.items()}

    @torch.no_grad()
    def _loss(self, by_batch: bool) -> float:
        """The mean over the nodes, with each batch's own statistics or with the stored ones."""
        with modes_kept(self._module):
            self._module.eval()
            for layer in self._layers.values():
                layer.train(by_batch)
            mine = [
                sum(self._batch_loss(self._module, batch).item() for batch in batches)
                / len(batches)
                for batches in self._samples
            ]
        losses = [loss for part in self._gather(mine) for loss in part]
        return sum(losses) / len(losses)

    def before(self) -> None:
        """Refuses nodes with unlike labels. It changes the module's buffers, as does `after`."""
        mine = [self._survey(batches) for batches in self._samples]
        nodes = [node for part in self._gather(mine) for node in part]
        for key in dict.fromkeys(key for node in nodes for key in node):
            share = _share_between([node[key] for node in nodes if key in node])
            if share > _HARMFUL_SHARE and key[1] == "labels":
                raise ValueError(
                    f"the nodes' labels differ, and the batch norm '{key[0]}' would remove what "
                    f"tells them apart: {share:.0%} of the variance of its gradient lies between "
                    f"nodes. {_REMEDY}"
                )
            if share > _HARMFUL_SHARE:
                self._unlike_inputs = self._unlike_inputs or key[0]
        self._first_loss = self._loss(by_batch=True) if self._unlike_inputs else 0

    def after(self) -> list[str]:
        """Refuses a model that the nodes' mean statistics spoil. Returns notes for the user."""
        if self._unlike_inputs is None:
            return []
        pooled, own = self._loss(by_batch=False), self._loss(by_batch=True)
        finding = (
            f"inputs to the batch norm '{self._unlike_inputs}' differ: the loss is {own:.3g} with "
            f"each node's own statistics, and {pooled:.3g} with their mean"
        )
        gain = self._first_loss - own
        if own < _LEARNT * self._first_loss and pooled - own > _HARMFUL_SETBACK * gain:
            raise ValueError(f"the nodes' {finding}. {_REMEDY}")
        return [f"The nodes' {finding}."]
