"""Data on which a small gradient or Newton decrement passes a wrong answer off as the optimum."""

import json
import os
import subprocess
from dataclasses import replace

import numpy as np
import pytest
from linear_problem import Problem, labels, mild_problem
from plain_models import write_libsvm

ACCURACY = {"f64": 1e-7, "f32": 1e-4}


def optimum_without_first_row(problem, features):
    """The least objective over those features, if the first row costs nothing."""
    share = 1 - 1 / len(problem.y)
    rest = replace(problem, a=problem.a[1:, features], y=problem.y[1:], l2=problem.l2 / share)
    return share * rest.least()


@pytest.mark.parametrize("l2", [0.005, 0])
@pytest.mark.parametrize("agrees", [True, False])
@pytest.mark.parametrize(
    "precision, cell",
    [("f64", 999999999), ("f64", -1e20), ("f64", 1e30), ("f32", 999999999), ("f32", -1e15)],
)
def test_one_enormous_cell(trackgrad, tmp_path, precision, cell, agrees, l2):
    """If the row agrees with the others about the weight's sign, it is fitted for free. If not, it
    holds that weight at 0. Either way the optimum is finite, even without a penalty."""
    problem = mild_problem("logistic", l2=l2)
    problem.a[0, 0], problem.y[0] = cell, (cell > 0) == agrees
    words = [*problem.arguments(tmp_path), "--precision", precision, "--out", "."]
    summary = trackgrad.json(*words)
    assert summary["status"] == "converged" and "separating_features" not in summary
    least = optimum_without_first_row(problem, slice(0 if agrees else 1, None))
    assert problem.value_of(tmp_path) == pytest.approx(least, rel=ACCURACY[precision])


@pytest.mark.parametrize("precision", ACCURACY)
@pytest.mark.parametrize("model", ["softmax", "huber", "least-squares"])
def test_an_enormous_cell_under_other_losses(trackgrad, tmp_path, model, precision):
    problem = mild_problem(model)
    problem.a[5, 0] = 99999999
    trackgrad(*problem.arguments(tmp_path), "--precision", precision, "--out", ".")
    assert problem.value_of(tmp_path) == pytest.approx(problem.least(), rel=ACCURACY[precision])


@pytest.mark.parametrize("method", ["gt", "newton"])
@pytest.mark.parametrize(
    "precision, code", [("f64", 999999999), ("f64", 1e15), ("f32", 99999), ("f32", 999999999)]
)
def test_a_code_in_a_feature_and_the_target(trackgrad, tmp_path, precision, code, method):
    """That row holds its feature's weight at 1. Its rounding may keep the run from a proof, but
    must not pass for an exact fit."""
    problem = mild_problem("least-squares", l2=0)
    problem.a[0, 0] = problem.y[0] = code
    words = [*problem.arguments(tmp_path), "--precision", precision, "--method", method, "--json"]
    summary = json.loads(trackgrad(*words, status=None).stdout)
    problem.y = problem.y - problem.a[:, 0]
    least = optimum_without_first_row(problem, slice(1, None))
    if summary["status"] == "converged" or (precision, code) == ("f64", 999999999):
        assert summary["objective"] == pytest.approx(least, rel=1e-3)
    else:
        assert summary["status"] == "not_converged"


@pytest.mark.parametrize(
    "words, accuracy",
    [("", 1e-6), ("--precision f32", 1e-4), ("--batch 8", 0.05), ("--l1 0.01 --l2 0", 1e-6)],
)
@pytest.mark.parametrize(
    "model, feature_offset, target_offset",
    [
        ("least-squares", 0, 1e12),
        ("least-squares", 1.7e9, 1e6),
        ("huber", -3e4, -1e9),
        ("logistic", 1.7e9, 0),
        ("softmax", 1.7e9, 0),
    ],
)
def test_large_offsets_cost_no_accuracy(
    trackgrad, tmp_path, model, feature_offset, target_offset, words, accuracy
):
    problem = mild_problem(model, l2=0, l1=0.01) if "--l1" in words else mild_problem(model)
    problem.a[:, 0] += feature_offset
    problem.y += target_offset
    command = [*problem.arguments(tmp_path), *words.split(), "--test", "data.csv", "--out", "."]
    summary = trackgrad.json(*command)
    assert problem.value_of(tmp_path) == pytest.approx(problem.least(), rel=accuracy)
    assert summary["objective"] == pytest.approx(problem.value_of(tmp_path), rel=1e-4)

    # The test set, predict and nodes.npy all see that same model.
    nodes = np.load(tmp_path / "nodes.npy")
    assert nodes.dtype == np.float64
    x = nodes.astype(np.longdouble).mean(0).reshape(problem.outputs, -1)
    scores = (problem.a @ x[:, :-1].T + x[:, -1]).astype(float)
    predicted = np.array(trackgrad.json("predict", ".", "data.csv")["predictions"], float)
    if problem.is_regression:
        assert predicted == pytest.approx(scores[:, 0], abs=1e-3, rel=0)
        assert summary["test_rmse"] == pytest.approx(np.std(predicted - problem.y), rel=0.02)
    else:
        assert (predicted == (scores[:, 0] > 0 if model == "logistic" else scores.argmax(1))).all()
        assert summary["test_accuracy"] == np.mean(predicted == problem.y)


def test_nodes_stay_in_f32_without_offsets(trackgrad, tmp_path):
    trackgrad(*mild_problem("logistic").arguments(tmp_path), "--precision", "f32", "--out", ".")
    assert np.load(tmp_path / "nodes.npy").dtype == np.float32


def separated(kind):
    """A problem in which f2, and nothing else, predicts some rows perfectly."""
    problem = mild_problem("softmax" if kind == "softmax" else "logistic", l2=0)
    if kind == "complete":
        problem.a[:, 2] = (2 * problem.y - 1) * (1 + np.abs(problem.a[:, 2]))
    else:
        problem.a[:, 2] = 0
        problem.a[np.flatnonzero(problem.y == 1)[: 1 if kind == "one row" else 12], 2] = 1
    return problem


@pytest.mark.parametrize("words", ["", "--precision f32", "--split sorted", "--batch 8"])
@pytest.mark.parametrize("kind", ["complete", "quasi", "one row", "softmax"])
def test_no_finite_optimum_is_told_with_its_feature(trackgrad, tmp_path, kind, words):
    problem = separated(kind)
    assert problem.has_no_optimum()
    summary = trackgrad.json(*problem.arguments(tmp_path), *words.split(), status=4)
    assert summary["status"] == "not_converged"
    assert summary["separating_features"][0] == "f2"
    assert kind == "complete" or len(summary["separating_features"]) == 1
    assert "no finite optimum: 'f2'" in summary["advice"] and "--l2" in summary["advice"]


@pytest.mark.parametrize("penalty", [{"l2": 1e-4}, {"l1": 1e-3}])
@pytest.mark.parametrize("kind", ["complete", "quasi", "softmax"])
def test_a_penalty_gives_separated_data_an_optimum(trackgrad, tmp_path, kind, penalty):
    problem = replace(separated(kind), **penalty)
    summary = trackgrad.json(*problem.arguments(tmp_path))
    assert summary["objective"] == pytest.approx(problem.least(), rel=1e-9)


def test_one_contrary_row_gives_an_optimum(trackgrad, tmp_path):
    problem = separated("quasi")
    problem.a[np.flatnonzero(problem.y == 0)[0], 2] = 0.01
    assert trackgrad.json(*problem.arguments(tmp_path))["objective"] == pytest.approx(
        problem.least(), rel=1e-9
    )


@pytest.mark.parametrize("precision", ACCURACY)
@pytest.mark.parametrize("model", ["least-squares", "logistic"])
@pytest.mark.parametrize("form", ["full", "diagonal"])
def test_nearly_repeated_time_stamps_among_one_hot_columns(
    trackgrad, tmp_path, form, model, precision
):
    """Only the seconds between two stamps, which spread over a year, tell the label. Tiny
    further columns make the data too wide for a full preconditioner, and have no other effect."""
    rng = np.random.default_rng(1)
    opened, seconds = 1.7e9 + rng.integers(3 * 10**7, size=300), rng.integers(60, size=300)
    shops = np.eye(30)[rng.integers(30, size=300)]
    scores = ((seconds - 30) / 10 + shops @ rng.standard_normal(30))[:, None] * [1, 2]
    problem = Problem(
        np.c_[opened, opened + seconds, shops], labels(rng, scores, model), model, 0.01
    )
    a = problem.a if form == "full" else np.c_[problem.a, 1e-9 * np.tile(np.eye(300), 8)]
    words = ["--model", model, "--l2", 0.01, "--precision", precision]
    summary = trackgrad.json("train", write_libsvm(tmp_path / "data.txt", a, problem.y), *words)
    assert (summary["status"], summary["precondition"]) == ("converged", form)
    assert summary["objective"] == pytest.approx(problem.least(), rel=ACCURACY[precision])


def write_spread(path, problem, indices):
    """As LIBSVM, with the features at those indices."""
    rows = (
        " ".join([str(y), *(f"{j}:{value}" for j, value in zip(indices, row))])
        for row, y in zip(problem.a.tolist(), problem.y.tolist())
    )
    path.write_text("\n".join(rows) + "\n")
    return path


@pytest.mark.parametrize("model", ["logistic", "softmax"])
def test_unused_columns_keep_their_places_and_no_weight(trackgrad, tmp_path, model):
    problem, indices = mild_problem(model), np.array([2, 65, 900, 5000])
    summary = trackgrad.json(
        "train", write_spread(tmp_path / "a.txt", problem, indices), "--out", "."
    )
    assert (summary["features"], summary["precondition"]) == (5000, "full")
    saved = json.loads((tmp_path / "model.json").read_text())
    weights = np.array(saved["layers"][0]["weights"])
    assert (np.flatnonzero(weights.any(0)) == indices - 1).all()
    assert np.load(tmp_path / "nodes.npy").shape == (8, 5001 * problem.outputs)
    saved["layers"][0]["weights"] = weights[:, indices - 1].tolist()
    (tmp_path / "model.json").write_text(json.dumps(saved))
    assert problem.value_of(tmp_path) == pytest.approx(problem.least(), rel=1e-10)


def test_unused_columns_are_neither_stored_nor_sent(trackgrad, tmp_path):
    """With them, one vector on each of 64 nodes would take 5 GB."""
    problem, summaries = mild_problem("logistic"), []
    for last in 300, 10**7:
        path = write_spread(tmp_path / "a.txt", problem, [1, 2, 3, last])
        command = trackgrad.command("train", path, "--network", "torus:8x8", "--json")
        with subprocess.Popen(command, stdout=subprocess.PIPE) as process:
            summaries.append(json.load(process.stdout))
            assert os.wait4(process.pid, 0)[2].ru_maxrss < 2e6  # kB
    assert summaries[1]["objective"] == pytest.approx(problem.least(), rel=1e-10)
    assert summaries[1]["bytes_sent"] == summaries[0]["bytes_sent"]


def words_problem(model, l1):
    """Counts of 450 words, most of them rare. The last is in one row only, but large."""
    rng = np.random.default_rng(3)
    a = rng.poisson(1 / (1 + np.arange(450)) ** 0.9, (300, 450)) * 1.0
    a[rng.integers(0, 300, 450), np.arange(450)] += 1
    a[:, -1] = 0
    a[7, -1] = 2 * 300 * l1 / 0.1  # with a derivative of 0.1, it pulls twice as hard as the penalty
    y = labels(rng, a[:, :9] @ rng.standard_normal((9, 3)), model)
    y[7] = 50 if model == "huber" else 1 - (y[7] > 0)
    return Problem(a, y, model, 0, l1)


@pytest.mark.parametrize(
    "model, method", [("logistic", "prox-gt"), ("softmax", "newton"), ("huber", "newton")]
)
def test_words_too_rare_for_the_l1_penalty_are_left_out(trackgrad, tmp_path, model, method):
    problem = words_problem(model, 0.02)
    words = ["train", write_libsvm(tmp_path / "a.txt", problem.a, problem.y), "--model", model]
    words += ["--l1", problem.l1, "--method", method]
    alone = trackgrad.json(*words, "--out", ".")
    assert problem.value_of(tmp_path) == pytest.approx(problem.least(), rel=1e-9)
    assert np.load(tmp_path / "nodes.npy").reshape(8, -1, 451)[:, :, 449].any()
    if method == "newton":
        assert trackgrad.json(*words, ranks=3)["objective"] == alone["objective"]
    else:
        kept = (problem.a.mean(0) >= problem.l1 * (1 - 1e-9)).sum()
        assert alone["bytes_sent"] == alone["messages_sent"] * 2 * 8 * (kept + 1)


def test_huber_does_not_circle_around_rare_features(trackgrad, tmp_path):
    """A feature's only row has no curvature unless it is fitted to within the threshold."""
    rng = np.random.default_rng(0)
    a = np.c_[rng.poisson(0.5, (200, 6)), np.eye(200, 12) * rng.uniform(1, 30, 12)]
    problem = Problem(a, a[:, 0] - a[:, 1] + 3 * rng.standard_t(2, 200), "huber", 1 / 200)
    words = [*problem.arguments(tmp_path), "--network", "ring:4", "--split", "sorted"]
    summary = trackgrad.json(*words, "--iterations", 3000)
    assert summary["status"] == "converged"
    assert summary["objective"] == pytest.approx(problem.least(), rel=1e-9)


@pytest.mark.parametrize(
    "model, l1, in_block",
    [
        ("logistic", 0.02, True),
        ("least-squares", 0.02, True),
        ("softmax", 0.06, True),
        ("softmax", 0.02, False),
    ],
)
def test_l1_on_wide_correlated_rows(trackgrad, tmp_path, model, l1, in_block):
    """A small working set has its own inverse Hessian, which a checkpoint and every rank must
    share. The last set outgrows that, and goes on under the diagonal."""
    rng = np.random.default_rng(5)
    a = rng.standard_normal((60, 3)) @ rng.standard_normal((3, 300))
    a += 0.5 * rng.standard_normal((60, 300))
    problem = Problem(a, labels(rng, a[:, :3], model), model, 0, l1)
    words = [*problem.arguments(tmp_path), "--split", "sorted"]
    whole = trackgrad.json(*words, "--out", ".")
    assert whole["status"] == "converged" and (whole["iterations"] < 500 or not in_block)
    assert problem.value_of(tmp_path) == pytest.approx(problem.least(), rel=1e-9)
    nodes = np.load(tmp_path / "nodes.npy")
    assert nodes.any(0).sum() <= 60 * problem.outputs
    cut = [*words, "--out", "cut", "--checkpoint-every", 70]
    trackgrad.json(*cut, "--iterations", 70, status=4)
    resumed = trackgrad.json(*cut, "--resume", ranks=3 if model == "logistic" else None)
    assert (np.load(tmp_path / "cut/nodes.npy") == nodes).all()
    assert resumed["iterations"] == whole["iterations"]


@pytest.mark.parametrize("features", [60, 300])
def test_huber_with_l1_on_rows_that_are_mostly_in_its_tails(trackgrad, tmp_path, features):
    """Few rows have curvature, so the Hessian is singular, and so is a working set's block."""
    rng = np.random.default_rng(5)
    a = rng.standard_normal((40, features))
    b = 3 * a[:, :6].sum(1) + 3 * rng.standard_t(2, 40)
    problem = Problem(a, b, "huber", 0, 0.15)
    summary = trackgrad.json(*problem.arguments(tmp_path), "--iterations", 3000)
    assert summary["status"] == "converged" and summary["restarts"] <= 1
    assert summary["objective"] == pytest.approx(problem.least(), rel=1e-9)


def test_wide_rows_in_large_units_take_few_passes(trackgrad, tmp_path):
    """The optimum lies in the span of the 40 rows, which gives an independent answer. Scaling each
    feature by its own curvature would lead conjugate gradients out of that span."""
    rng = np.random.default_rng(0)
    a = rng.standard_normal((40, 3000))
    a += 3 * rng.standard_normal((40, 4)) @ rng.standard_normal((4, 3000))
    a *= 300 * 10 ** rng.uniform(-1, 0, 3000)
    wide = Problem(a, rng.integers(0, 2, 40) * 1.0, "logistic", 1 / 40)
    summary = trackgrad.json(*wide.arguments(tmp_path), "--method", "newton")
    spanned = replace(wide, a=a @ np.linalg.qr(a.T)[0])
    assert summary["objective"] == pytest.approx(spanned.least(), rel=1e-9)
    assert summary["gradients"] < 165 * len(a)


@pytest.mark.parametrize(
    "model, words", [("logistic", ""), ("softmax", "--precision f32"), ("huber", "--l1 0.01")]
)
def test_changed_variables_have_the_same_bits_on_any_ranks(trackgrad, tmp_path, model, words):
    problem = mild_problem(model)
    problem.a[:, 2] = 1e12 + 1e7 * problem.a[:, 2]
    problem.a[:, 0] += 0 if "--l1" in words else problem.a[:, 2]
    command = [*problem.arguments(tmp_path), *words.split(), "--split", "sorted"]
    alone = trackgrad.json(*command, "--out", "alone")
    spread = trackgrad.json(*command, "--out", "spread", ranks=3)
    assert alone["refreshes"] > 0
    assert spread["relative_error"] == alone["relative_error"]
    assert (tmp_path / "spread/nodes.npy").read_bytes() == (
        tmp_path / "alone/nodes.npy"
    ).read_bytes()


@pytest.mark.parametrize("model", ["least-squares", "huber"])
def test_tiny_targets_are_fitted_or_refused(trackgrad, tmp_path, model):
    """Squares that underflow make the loss 0 everywhere, which is no exact fit."""
    a = np.linspace(-1, 1, 40)
    command = ["train", "data.npy", "--model", model, "--l2", 0, "--out", "."]
    for unit in (1e-170, 1e-155):
        np.save(tmp_path / "data.npy", np.c_[a, unit * (3 * a + a**2)])
        assert "too small to square" in trackgrad.refusal(*command)
    np.save(tmp_path / "data.npy", np.c_[a, 1e-125 * (3 * a + a**2)])
    trackgrad(*command)
    (layer,) = json.loads((tmp_path / "model.json").read_text())["layers"]
    assert layer["weights"][0][0] * 1e125 == pytest.approx(3)


def test_a_cell_past_the_range_of_f32_is_refused(trackgrad, tmp_path):
    (tmp_path / "data.csv").write_text("a,b,y\n1,1e30,0\n2,1,1\n3,2,0\n4,1,1\n")
    assert "feature 2" in trackgrad.refusal("train", "data.csv", "--precision", "f32")


@pytest.mark.parametrize("cell", [1e17, 1e20])
def test_a_row_with_several_enormous_cells_costs_no_feature(trackgrad, tmp_path, cell):
    """The row agrees with the others, so the optimum is theirs."""
    rng = np.random.default_rng(0)
    a = rng.standard_normal((300, 4))
    y = 1.0 * (a @ [2, -1, 1, 0.5] + rng.logistic(size=300) > 0)
    np.save(tmp_path / "clean.npy", np.c_[a, y][1:])
    a[0, :2], y[0] = cell, 1
    np.save(tmp_path / "data.npy", np.c_[a, y])
    clean = trackgrad.json("train", "clean.npy", "--l2", 0)["objective"] * 299 / 300
    for method in "gt", "newton":
        summary = trackgrad.json("train", "data.npy", "--l2", 0, "--method", method, status=None)
        assert summary["status"] != "converged" or summary["objective"] == pytest.approx(
            clean, 1e-8
        )


def test_a_last_checkpoint_does_not_disturb_the_test_score(trackgrad, tmp_path):
    rng = np.random.default_rng(1)
    a = rng.standard_normal((200, 2))
    np.save(
        tmp_path / "data.npy",
        np.c_[a + np.array([1e6, 0]), 50 + a @ [1, 2] + rng.normal(0, 0.3, 200)],
    )
    command = ["train", "data.npy", "--test", "data.npy"]
    saving = trackgrad.json(*command, "--out", "run", "--checkpoint-every", 1000)
    assert saving["test_rmse"] == trackgrad.json(*command)["test_rmse"] < 0.35


@pytest.mark.parametrize("method", ["gt", "newton"])
@pytest.mark.parametrize("target", [1e15, 1e37])
def test_huber_learns_beside_one_enormous_target(trackgrad, tmp_path, target, method):
    rng = np.random.default_rng(2)
    a = rng.standard_normal((300, 3))
    y = a @ [1, -2, 0.5] + rng.normal(0, 0.3, 300)
    np.save(tmp_path / "data.npy", np.c_[a, np.r_[target, y[1:]]])
    trackgrad("train", "data.npy", "--model", "huber", "--method", method, "--out", "run")
    assert np.load(tmp_path / "run/nodes.npy").mean(0) == pytest.approx([1, -2, 0.5, 0], abs=0.06)


def shared_code(model, code):
    """Six rows hold the code in their first two features."""
    problem = mild_problem(model)
    problem.a[:6, :2] = code
    return problem


@pytest.mark.parametrize("method", ["gt", "newton"])
@pytest.mark.parametrize("model", ["logistic", "least-squares"])
def test_a_missing_value_code_in_two_features(trackgrad, tmp_path, model, method):
    """As the code grows, the two weights must nearly cancel. That leaves the features' difference,
    and an intercept without penalty for the rows that hold the code."""
    problem = shared_code(model, 999999999)
    summary = trackgrad.json(*problem.arguments(tmp_path), "--method", method)
    a = problem.a
    difference, marks = (a[:, 0] - a[:, 1]) / np.sqrt(2), (a[:, 0] == 999999999) * 1e4
    least = replace(problem, a=np.c_[difference, marks, a[:, 2:]]).least()
    assert summary["objective"] == pytest.approx(least, rel=1e-6)


@pytest.mark.parametrize("method", ["gt", "newton"])
@pytest.mark.parametrize("fill", [1e20, 9.97e36])
def test_a_fill_value_in_two_features_is_named(trackgrad, tmp_path, fill, method):
    words = shared_code("logistic", fill).arguments(tmp_path)
    summary = trackgrad.json(*words, "--method", method, status=4)
    assert "leave the cells empty" in summary["advice"]


def test_newton_solves_wide_huber_with_every_residual_past_the_threshold(trackgrad, tmp_path):
    rng = np.random.default_rng(3)
    a = rng.standard_normal((60, 20)) * rng.uniform(0.5, 5, 20)
    np.save(tmp_path / "data.npy", np.c_[a, 1e4 * (a[:, 0] + rng.standard_normal(60))])
    command = ["train", "data.npy", "--model", "huber", "--method", "newton"]
    by_products = trackgrad.json(*command, "--precondition", "diagonal")
    assert by_products["newton_step"] == "conjugate gradients"
    assert by_products["objective"] == pytest.approx(trackgrad.json(*command)["objective"], 1e-9)
