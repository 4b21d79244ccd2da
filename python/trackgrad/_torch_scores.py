"""A module's accuracy or RMSE on a test loader."""

import math
from collections.abc import Iterable
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional


def inputs_and_target(batch: Any, device: torch.device, needed_by: str) -> tuple[list[Any], Any]:
    if not isinstance(batch, tuple | list) or len(batch) < 2:
        raise TypeError(needed_by)
    *inputs, target = (each.to(device) if torch.is_tensor(each) else each for each in batch)
    return inputs, target


def _hits(outputs: Tensor, target: Tensor, loss: Any) -> Tensor | None:
    """Whether each label is predicted, or None if the targets are no labels."""
    if isinstance(loss, nn.BCELoss) or loss is functional.binary_cross_entropy:
        return (outputs > 0.5) == (target > 0.5)
    if (
        isinstance(loss, nn.BCEWithLogitsLoss)
        or loss is functional.binary_cross_entropy_with_logits
    ):
        return (outputs > 0) == (target > 0.5)
    if not target.is_floating_point() and outputs.ndim == target.ndim + 1 and outputs.shape[1] > 1:
        return (outputs.argmax(1) == target)[target != getattr(loss, "ignore_index", -100)]
    if isinstance(loss, nn.CrossEntropyLoss) or loss is functional.cross_entropy:
        return outputs.argmax(1) == target.argmax(1)
    return None


@torch.no_grad()
def scores(
    module: nn.Module, batches: Iterable[Any], loss: Any, device: torch.device
) -> tuple[float, float]:
    """The accuracy and the RMSE, of which one is NaN."""
    total, count, classifies = 0.0, 0, False
    for batch in batches:
        inputs, target = inputs_and_target(
            batch, device, "`test` needs batches of (inputs, target)"
        )
        outputs = module(*inputs)
        if not torch.is_tensor(outputs):
            raise TypeError("`test` needs a module that returns a tensor: use a `callback` instead")
        terms = _hits(outputs, target, loss)
        classifies = terms is not None
        if terms is None:
            if outputs.numel() != target.numel():
                raise ValueError(
                    f"`test` cannot score outputs of shape {tuple(outputs.shape)} against targets "
                    f"of shape {tuple(target.shape)}: use a `callback` instead"
                )
            terms = (outputs.ravel().double() - target.ravel()).square()
        total, count = total + terms.sum().item(), count + terms.numel()
    if count == 0:
        raise ValueError("the `test` loader is empty, or an iterator that cannot start again")
    return (total / count, math.nan) if classifies else (math.nan, math.sqrt(total / count))
