"""With default settings, the methods reach the optimum of real data that is split by label."""

import json
from pathlib import Path

import numpy as np
import pytest

ROOT = Path(__file__).resolve().parents[2]
FILES = sorted((ROOT / "methods").glob("*.method"))
EXACT = [path.stem for path in FILES if "\nis       exact" in path.read_text()]
INEXACT = [path.stem for path in FILES if path.stem not in [*EXACT, "d-adam"]]


@pytest.fixture
def train(trackgrad, reference):
    """Runs on a LIBSVM file, and adds the relative gap to its known optimum."""
    known = json.loads((reference / "data" / "expected.json").read_text())["data"]

    def run(name, *options, **how):
        words = ("train", reference / "data" / "libsvm" / name, "--split", "sorted")
        result = trackgrad.json(*words, "--l2", 1e-3, "--no-intercept", *options, **how)
        optimum = known[f"libsvm/{name}"]["problems"]["default"]["f_star"]
        return {**result, "gap": abs(result["objective"] / optimum - 1)}

    return run


@pytest.mark.parametrize("method", EXACT)
@pytest.mark.parametrize(
    ("name", "network"), [("heart_scale", "ring:8"), ("breast-cancer", "torus:3x4")]
)
def test_exact_methods_reach_the_optimum(train, method, name, network):
    assert train(name, "--network", network, "--method", method)["gap"] < 1e-7


@pytest.mark.parametrize("method", INEXACT)
def test_the_others_come_close_and_do_not_claim_more(train, method):
    result = train("heart_scale", "--network", "ring:8", "--method", method, status=None)
    assert result["status"] != "converged"
    assert 1e-7 < result["gap"] < 0.1


def test_adam_comes_close_only_where_the_nodes_data_is_alike(train):
    words = ("heart_scale", "--method", "d-adam", "--network", "ring:4")
    unlike = train(*words, status=4)
    assert unlike["precondition"] == "none"
    assert train(*words, "--split", "iid", status=4)["gap"] < 0.1 < unlike["gap"]


@pytest.mark.parametrize(
    ("method", "network"),
    [
        ("gt", "ring:8 --drop 0.3"),
        ("gt", "ring:8 --absent 0.3"),
        ("gt", "one-peer:16"),
        ("gt", "matching:12"),
        ("k-gt", "ring:8 --drop 0.3 --absent 0.1"),
        ("gt-svrg", "ring:4 --drop 0.3 --absent 0.1"),
        ("momentum-gt", "ring:8 --drop 0.3 --absent 0.1"),
        ("acc-gt", "ring:8 --drop 0.3 --absent 0.1"),
        ("gt-sarah", "ring:4 --drop 0.3 --absent 0.1"),
        ("gt-hsgd", "one-peer:16"),
        ("scaffold", "ring:8 --absent 0.7"),
        ("push-pull", "directed-random:12,2"),
        ("push-diging", "directed-random:12,2"),
        ("push-pull", "directed-random:12,2 --drop 0.3 --absent 0.1"),
        ("push-diging", "directed-random:12,2 --drop 0.3 --absent 0.1"),
    ],
)
def test_tracking_survives_networks_that_change_fail_or_point_one_way(train, method, network):
    result = train("heart_scale", "--method", method, "--network", *network.split())
    assert result["gap"] < 1e-7
    assert result["tracking_residual"] < 1e-12


@pytest.mark.parametrize("rule", ["quantize:2", "top-k:20%", "random-k:20%"])
def test_compressed_gt_is_exact_with_every_compressor(train, rule):
    words = ("--network", "ring:8", "--method", "compressed-gt", "--compress", rule)
    assert train("heart_scale", *words)["gap"] < 1e-7


@pytest.mark.parametrize("method", ["opapc", "proxskip"])
def test_measured_curvatures_give_the_same_bits_across_a_resume(trackgrad, train, method):
    def nodes(out, iterations, *options, **how):
        words = ("--method", method, "--network", "complete:6", "--tolerance", 0, "--out", out)
        words += ("--iterations", iterations, "--checkpoint-every", 25, *options)
        assert train("heart_scale", *words, **how)["refreshes"] > 0
        return np.load(trackgrad.folder / out / "nodes.npy")

    nodes("cut", 25)
    assert np.array_equal(nodes("cut", 50, "--resume", ranks=2), nodes("whole", 50))


def test_compressed_gt_sends_a_fifth_of_the_bytes(train):
    plain = train("a1a", "--network", "ring:3")
    short = train("a1a", "--network", "ring:3", "--method", "compressed-gt", ranks=3)
    assert short["gap"] < 1e-7
    assert short["wire_bytes"] == short["bytes_sent"] < plain["bytes_sent"] / 5


def test_accelerated_gt_needs_a_third_of_the_exchanges(trackgrad):
    words = ("train", "--problem", "quadratic:dim=8,mu=0.001,zeta=1", "--network", "ring:100")
    plain, fast = (trackgrad.json(*words, "--method", name) for name in ("gt", "accelerated-gt"))
    assert fast["exchanges"] < plain["exchanges"] / 3


def test_prox_gt_meets_the_optimality_conditions_with_exact_zeros(trackgrad):
    generator = np.random.default_rng(0)
    a = generator.normal(size=(200, 12)) * np.geomspace(0.1, 10, 12) + 1
    b = a[:, -4:] @ generator.normal(size=4) + generator.normal(size=200)
    np.save(trackgrad.folder / "data.npy", np.c_[a, b])
    words = ("--model", "least-squares", "--split", "sorted", "--l1", 0.2, "--out", "out")
    assert trackgrad.json("train", "data.npy", *words)["method"] == "prox-gt"

    x = np.load(trackgrad.folder / "out" / "nodes.npy").mean(axis=0)
    weights, residual = x[:-1], a @ x[:-1] + x[-1] - b
    slope, zero = a.T @ residual / len(b), weights == 0
    assert 4 <= zero.sum() <= 8
    assert abs(slope[zero]).max() < 0.2
    np.testing.assert_allclose(slope[~zero], -0.2 * np.sign(weights[~zero]), atol=1e-3)
    assert abs(residual.mean()) < 1e-4


def test_the_table_of_methods_gives_their_real_costs(trackgrad):
    rows = [line.split(" | ") for line in (ROOT / "docs" / "methods.md").read_text().splitlines()]
    table = {row[0].strip("|` "): row for row in rows if len(row) == 7 and row[0].startswith("| `")}
    methods = trackgrad.json("methods")["methods"]
    assert sorted(table) == sorted(method["name"] for method in methods)
    for method in methods:
        _, exact, _, gradients, exchanges, _, _ = table[method["name"]]
        assert (exact == "yes") == method["exact"]
        for cell, key in ((gradients, "gradients"), (exchanges, "exchanges")):
            assert cell in ("K", "sums", "by chance") or int(cell) == method["cost"][key]
