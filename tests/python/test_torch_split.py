"""trackgrad.torch.split."""

import numpy as np
import pytest
import torch
from torch.utils.data import ConcatDataset, Subset, TensorDataset
from trackgrad.torch import split

LABELS = torch.randperm(6000, generator=torch.Generator().manual_seed(0)) % 10
DATASET = TensorDataset(torch.arange(6000), LABELS)


def indices(parts):
    return [part.indices for part in parts]


@pytest.mark.parametrize("rule", ["iid", "contiguous", "sorted", "dirichlet:0.1", "dirichlet:1e-4"])
def test_every_item_is_used_once_and_no_node_is_empty(rule):
    parts = split(DATASET, 16, rule, seed=3)
    assert len(parts) == 16
    assert all(map(len, parts))
    assert np.array_equal(np.sort(np.concatenate(indices(parts))), np.arange(6000))
    assert indices(split(DATASET, 16, rule, seed=3)) == indices(parts)


def test_sorted_gives_each_node_its_own_labels():
    held = [set(LABELS[part.indices].tolist()) for part in split(DATASET, 5, "sorted")]
    assert held == [{2 * k, 2 * k + 1} for k in range(5)]


@pytest.mark.parametrize("alpha", [0.1, 2])
def test_shares_of_a_class_have_the_variance_of_the_dirichlet_law(alpha):
    shares = [
        LABELS[part.indices].bincount(minlength=10) / 600
        for seed in range(30)
        for part in split(DATASET, 8, f"dirichlet:{alpha}", seed=seed)
    ]
    assert torch.stack(shares).var().item() == pytest.approx(7 / 64 / (8 * alpha + 1), rel=0.1)


def test_labels_are_found_wherever_a_data_set_keeps_them():
    class Pictures:
        targets = LABELS.tolist()

        def __len__(self):
            return 6000

    halves = ConcatDataset([Subset(DATASET, range(2500)), Subset(DATASET, range(2500, 6000))])
    named = [(None, "abcdefghij"[label]) for label in LABELS.tolist()]
    expected = indices(split(DATASET, 7, "dirichlet:0.5"))
    for dataset in (Pictures(), halves, named):
        assert indices(split(dataset, 7, "dirichlet:0.5")) == expected
    assert indices(split(range(6000), 7, "dirichlet:0.5", labels=LABELS[:, None])) == expected


def test_bad_requests_are_refused():
    with pytest.raises(ValueError, match="more nodes"):
        split(range(3), 4)
    with pytest.raises(ValueError, match="not 'label'"):
        split(DATASET, 4, "label")
    with pytest.raises(TypeError, match="give `labels`"):
        split(range(9), 4, "sorted")
    with pytest.raises(ValueError, match="one label for each"):
        split(DATASET, 4, "sorted", labels=torch.eye(10)[LABELS])
    with pytest.raises(ValueError, match="index 1 is not a finite number"):
        split(range(3), 2, "sorted", labels=[0.5, np.nan, 1])
