"""Newton's method against independent optima, and the counts of rounds, bytes and gradients."""

import numpy as np
import pytest
from hard_problems import as_arguments, hard_problem
from plain_models import least_objective, objective, write_libsvm
from sklearn.linear_model import Lasso

NEWTON = ("--method", "newton")
COUNTS = ("rounds", "control_bytes", "gradients")


def saved(folder, a, y):
    np.save(folder / "data.npy", np.c_[a, y])
    return folder / "data.npy"


def classified(seed, rows, features, classes=2):
    rng = np.random.default_rng(seed)
    a = rng.standard_normal((rows, features)) + 0.5 * rng.standard_normal((rows, 1))
    scores = a[:, :5] @ rng.standard_normal((5, classes)) + rng.gumbel(size=(rows, classes))
    return a, scores.argmax(1)


@pytest.mark.parametrize("form", ["auto", "diagonal"])
@pytest.mark.parametrize("seed", range(16))
def test_hard_tables_converge(trackgrad, tmp_path, seed, form):
    a, y, loss, options = hard_problem(seed)
    words = [*as_arguments(options), *NEWTON, "--precondition", form]
    summary = trackgrad.json("train", saved(tmp_path, a, y), *words)
    assert summary["newton_step"] == ("whole Hessian" if form == "auto" else "conjugate gradients")
    least = least_objective(a, y, loss, options["intercept"], options["l2"])
    assert summary["objective"] == pytest.approx(least, 1e-9)


def test_the_whole_hessian_needs_at_most_20_sums(trackgrad, tmp_path):
    summary = trackgrad.json("train", saved(tmp_path, *classified(0, 3000, 30)), *NEWTON)
    assert summary["status"] == "converged"
    assert summary["rounds"] <= 20 * 8  # four hops to the root of a ring of 8, and four back


@pytest.mark.parametrize("classes", [2, 4])
def test_wide_data_takes_conjugate_gradients(trackgrad, tmp_path, classes):
    a, y = classified(classes, 60, 1500, classes)
    summary = trackgrad.json("train", saved(tmp_path, a, y), *NEWTON, "--out", "run")
    assert summary["newton_step"] == "conjugate gradients"
    x = np.load(tmp_path / "run/nodes.npy")
    loss, outputs = ("logistic", 1) if classes == 2 else ("softmax", classes)
    assert (x == x[0]).all()
    assert (
        np.linalg.norm(objective(x[0], a, y, loss, [1500, outputs], True, 1 / 60, 1 / 60)[1]) < 1e-7
    )


@pytest.mark.parametrize("sparse", [False, True])
def test_a_working_set_finds_the_lasso(trackgrad, tmp_path, sparse):
    rng = np.random.default_rng(1)
    a = (rng.standard_normal((120, 700)) + 0.3) * (rng.random((120, 700)) < (0.1 if sparse else 1))
    y = a[:, :20] @ rng.standard_normal(20) + rng.standard_normal(120) + 3
    path = write_libsvm(tmp_path / "data.txt", a, y) if sparse else saved(tmp_path, a, y)
    summary = trackgrad.json("train", path, *NEWTON, "--l1", 0.02, "--out", "run")
    lasso = Lasso(0.02, tol=1e-14, max_iter=10**6).fit(a, y)
    least = 0.5 * np.mean((lasso.predict(a) - y) ** 2) + 0.02 * np.abs(lasso.coef_).sum()
    assert (summary["newton_step"], summary["objective"]) == (
        "working set",
        pytest.approx(least, 1e-10),
    )
    assert ((np.load(tmp_path / "run/nodes.npy")[0, :700] == 0) == (lasso.coef_ == 0)).all()


@pytest.mark.parametrize("more", [[], ["--l1", 0.01], ["--precondition", "diagonal"]])
def test_threads_ranks_and_a_resume_change_no_bit(trackgrad, tmp_path, more):
    command = ["train", saved(tmp_path, *classified(2, 4000, 25, 3)), *NEWTON, *more]
    whole = trackgrad.json(*command, "--threads", 1, "--out", "whole")
    trackgrad(*command, "--iterations", 3, "--resume", "--out", "cut", status=4)
    trackgrad(*command, "--resume", "--out", "cut")
    shared = [
        trackgrad.json(*command, "--threads", 3, "--out", "threads"),
        trackgrad.json(*command, "--out", "ranks", ranks=3),
    ]
    for folder in "cut", "threads", "ranks":
        assert np.array_equal(*(np.load(tmp_path / f / "nodes.npy") for f in (folder, "whole")))
    assert all(summary[key] == whole[key] for summary in shared for key in COUNTS)


@pytest.mark.parametrize(
    "words, cause",
    [
        ("--model mlp:4", "linear model"),
        ("--batch 4", "--batch"),
        ("--step 0.1", "--step"),
        ("--drop 0.1", "same links"),
        ("--network one-peer:8", "same links"),
    ],
)
def test_what_newton_cannot_do_is_refused(trackgrad, tmp_path, words, cause):
    path = saved(tmp_path, *classified(3, 200, 5))
    assert cause in trackgrad.refusal("train", path, *NEWTON, *words.split())


@pytest.mark.parametrize(
    "network, nodes, hops",
    [
        ("ring:1", 1, 0),
        ("star:9", 9, 2),
        ("complete:5", 5, 2),
        ("path:7", 7, 6),
        ("torus:4x4", 16, 8),
        ("directed-ring:5", 5, 8),
        ("path:1501", 1501, 1500),
    ],
)
def test_a_sum_costs_the_hops_of_its_route(trackgrad, tmp_path, network, nodes, hops):
    command = ["train", saved(tmp_path, *classified(4, 1600, 5)), *NEWTON, "--network"]
    pair, summary = trackgrad.json(*command, "ring:2"), trackgrad.json(*command, network)
    assert summary["rounds"] == pair["rounds"] / 2 * hops
    assert summary["control_bytes"] == pair["control_bytes"] * (nodes - 1)


@pytest.mark.parametrize(
    "method, batch, rows", [("gt", "full", 400), ("gt", 10, 80), ("k-gt", 10, 320)]
)
def test_a_fixed_run_counts_only_its_method(trackgrad, tmp_path, method, batch, rows):
    command = [
        "train",
        saved(tmp_path, *classified(5, 400, 5)),
        "--method",
        method,
        "--batch",
        batch,
    ]
    command += ["--step", 0.01, "--tolerance", 0, "--iterations"]
    short, long = trackgrad.json(*command, 10), trackgrad.json(*command, 110, "--log-every", 1)
    assert long["rounds"] - short["rounds"] == 100
    assert long["gradients"] - short["gradients"] == 100 * rows
    assert long["control_bytes"] == short["control_bytes"]


def test_the_default_run_counts_its_sums_however_it_is_run(trackgrad, tmp_path):
    command = ["train", saved(tmp_path, *classified(6, 900, 8)), "--split", "sorted"]
    alone = trackgrad.json(*command)
    assert alone["rounds"] > alone["exchanges"] and alone["control_bytes"] > 0
    for other in trackgrad.json(*command, "--log-every", 1), trackgrad.json(*command, ranks=2):
        assert [other[key] for key in COUNTS] == [alone[key] for key in COUNTS]


@pytest.mark.parametrize("classes, penalty", [(2, "--l2"), (3, "--l2"), (2, "--l1")])
def test_packed_sums_have_the_bits_of_plain_ones(trackgrad, tmp_path, classes, penalty):
    """Eight or four nodes of a process that use few of the features pack their sums. Two do not."""
    rng = np.random.default_rng(classes)
    a = rng.standard_normal((300, 3000)) * (rng.random((300, 3000)) < 2 / np.arange(4, 3004) + 1e-3)
    write_libsvm(tmp_path / "data.svm", a, (a[:, :classes] + rng.random((300, classes))).argmax(1))
    words = [
        "train",
        "data.svm",
        *NEWTON,
        "--network",
        "ring:8",
        "--split",
        "sorted",
        penalty,
        0.01,
    ]
    nodes = []
    for ranks in (None, 2, 4):
        summary = trackgrad.json(*words, "--out", f"run{ranks}", ranks=ranks)
        assert summary["status"] == "converged"
        nodes.append(np.load(tmp_path / f"run{ranks}/nodes.npy"))
    assert nodes[0].any() and (nodes[0] == nodes[1]).all() and (nodes[0] == nodes[2]).all()
