"""Sharing a PyTorch data set out among simulated nodes, by the library's own rules."""

from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch.utils.data import ConcatDataset, Dataset, IterableDataset, Subset, TensorDataset

from ._library import call
from ._options import Options


def _as_array(labels: Any) -> NDArray[Any]:
    return labels.detach().cpu().numpy() if torch.is_tensor(labels) else np.asarray(labels)


def _labels_of(dataset: Any) -> NDArray[Any]:
    """The last field of each item. Items are loaded only if the data set has no list of labels."""
    if isinstance(dataset, Subset):
        return _labels_of(dataset.dataset)[_as_array(dataset.indices)]
    if isinstance(dataset, ConcatDataset):
        return np.concatenate([_labels_of(part) for part in dataset.datasets])
    if type(dataset) is TensorDataset and len(dataset.tensors) > 1:
        return _as_array(dataset.tensors[-1])
    if hasattr(dataset, "targets") and getattr(dataset, "target_transform", None) is None:
        return _as_array(dataset.targets)

    def label(item: Any) -> NDArray[Any]:
        if not isinstance(item, tuple | list) or len(item) < 2:
            raise TypeError("the items are not of the form (inputs, label): give `labels`")
        return _as_array(item[-1])

    return np.array([label(dataset[index]) for index in range(len(dataset))])


def _encoded(labels: NDArray[Any], rows: int) -> tuple[NDArray[np.float64], int]:
    """Indices of classes and their count, or the values of a regression and 0."""
    if labels.shape[:1] != (rows,) or labels.size != rows:
        raise ValueError(
            f"a split needs one label for each of the {rows} items, not an array of shape "
            f"{labels.shape}: give `labels`"
        )
    labels = labels.ravel()
    if labels.dtype.kind == "f" and (labels != np.floor(labels)).any():
        return labels.astype(np.float64), 0
    classes, indices = np.unique(labels, return_inverse=True)
    return indices.astype(np.float64), len(classes)


def split(
    dataset: Dataset[Any], nodes: int, rule: str = "iid", *, labels: Any = None, seed: int = 0
) -> list[Subset[Any]]:
    """Shares a data set out among `nodes` nodes. Every item is used once, and no node is empty.

    rule: "iid", "contiguous", "sorted" (by label) or "dirichlet:ALPHA", as for `trackgrad.train`.
    labels: one for each item. By default the data set's `targets`, or each item's last field.
    """
    if isinstance(dataset, IterableDataset):
        raise TypeError("split() needs a data set that can be indexed, not an IterableDataset")
    if not isinstance(nodes, int | np.integer) or not 0 < nodes < 2**31:
        raise ValueError(f"`nodes` takes a whole number from 1, not {nodes!r}")
    rows = len(dataset)  # type: ignore[arg-type]
    options, owner = Options({"split": rule, "seed": seed}), np.empty(rows, np.int32)
    address, classes = None, 0
    if rule == "sorted" or rule.startswith("dirichlet"):
        values, classes = _encoded(
            _labels_of(dataset) if labels is None else _as_array(labels), rows
        )
        address = values.ctypes.data
    call("split_labels", address, rows, classes, nodes, options, owner.ctypes.data)
    parts = np.split(np.argsort(owner, kind="stable"), np.bincount(owner).cumsum()[:-1])
    return [Subset(dataset, part.tolist()) for part in parts]
