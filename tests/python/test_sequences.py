"""Networks that cycle through weighted matrices."""

import pickle

import networkx as nx
import numpy as np
import pytest
import scipy.sparse
import trackgrad
from trackgrad import Network


def averaging(*links):
    W = np.eye(5)
    for i, j, weight in links:
        difference = np.eye(5)[i] - np.eye(5)[j]
        W -= weight * np.outer(difference, difference)
    return W


MATRICES = [
    averaging((0, 1, 0.3), (2, 3, 0.7)),
    averaging((1, 2, 0.2), (1, 4, 0.45)),
    0.9 * np.eye(5) + 0.1 / 5,
]


def test_iterations_take_the_matrices_in_turn(tmp_path):
    start = np.random.default_rng(0).normal(size=(5, 2))
    expected = start
    for t in range(7):
        expected = MATRICES[t % 3] @ (expected - 0.1 * (expected - 1))
    paths = [str(tmp_path / f"{k}.npy") for k in range(3)]
    for path, W in zip(paths, MATRICES):
        np.save(path, W)
    mixed = Network.from_sequence([scipy.sparse.csr_array(MATRICES[0]), *MATRICES[1:]])
    run = {"method": "dsgd", "step": 0.1, "iterations": 7, "tolerance": 0}
    for source in (
        {"network": np.array(MATRICES)},
        {"network": pickle.loads(pickle.dumps(mixed))},
        {"network": "complete:5", "weights": "sequence:" + ",".join(paths)},
    ):
        fit = trackgrad.minimize(lambda X: X - 1, start, **source, **run)
        assert fit.node_x == pytest.approx(expected, rel=1e-13)
    with pytest.raises(ValueError, match=r"1\.npy: row 2 .* has no edge"):
        trackgrad.minimize(lambda X: X, start, network="ring:5", weights=source["weights"])


@pytest.mark.parametrize("network", [np.array(MATRICES), "base:5,1", "base:17,1", "base:23,2"])
@pytest.mark.parametrize("drop", [0, 0.2])
def test_gradient_tracking_reaches_the_optimum(two_classes, network, drop):
    central = trackgrad.train(*two_classes, method="newton")
    fit = trackgrad.train(*two_classes, network=network, split="sorted", drop=drop)
    assert (fit.status, fit.objective) == ("converged", pytest.approx(central.objective, rel=1e-10))


def test_a_checkpoint_knows_the_order_of_the_weights(tmp_path):
    a, b = averaging((0, 1, 0.2), (1, 2, 0.2)), averaging((0, 1, 0.4), (1, 2, 0.4))
    run = {"problem": "quadratic:dim=2", "iterations": 4, "tolerance": 0, "out": tmp_path}
    trackgrad.train(network=np.array([a, b, MATRICES[2]]), checkpoint_every=2, **run)
    with pytest.raises(ValueError, match="network"):
        trackgrad.train(network=np.array([b, a, MATRICES[2]]), resume=True, **run)


@pytest.mark.parametrize(
    ("members", "message"),
    [
        ([], "1 to"),
        (["ring:4", "ring:5"], "number 2 .* 5 nodes"),
        (["ring:4", "one-peer:4"], "fixed, undirected"),
        ([nx.path_graph("abc"), nx.path_graph("bac")], "same order"),
        ([Network("ring:4", weights="lazy")], "not its members"),
    ],
)
def test_bad_members_are_refused(members, message):
    with pytest.raises(ValueError, match=message):
        Network.from_sequence(members)
