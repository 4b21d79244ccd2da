"""trackgrad compare: the grid, its files, tuning, and its report in a browser."""

import csv
import json
import shutil
import signal
import subprocess
import time
from html.parser import HTMLParser
from xml.etree import ElementTree

import numpy as np
import pytest

QUADRATIC = ("--problem", "quadratic:dim=6,zeta=2,L=4")
DSGD = "iterate\n  x = W(x - step*grad(x))\n"


def repeated(option, *values):
    return [word for value in values for word in (option, value)]


def timeless(run):
    return {key: value for key, value in run.items() if "seconds" not in key and key != "threads"}


@pytest.fixture
def table(tmp_path):
    """Rows of a regression in table.csv: three features, a site and the target."""
    random = np.random.default_rng(5)
    features = random.normal(size=(90, 3))
    sites = np.repeat([0, 1, 2], [10, 20, 60])
    targets = features @ [1, -2, 0.5] + sites + random.normal(size=90)
    rows = np.column_stack([features, sites, targets])
    np.savetxt(tmp_path / "table.csv", rows, delimiter=",", header="a,b,c,site,y", comments="")
    return rows


def ridge_optimum(features, targets, weights, l2):
    curvature = features.T @ (weights[:, None] * features) + l2 * np.eye(features.shape[1])
    x = np.linalg.solve(curvature, features.T @ (weights * targets))
    return weights @ (features @ x - targets) ** 2 / 2 + l2 * x @ x / 2


def test_each_run_is_the_one_that_train_gives(trackgrad, table):
    shared = ("table.csv", "--batch", 4, "--iterations", 60)
    grid = [
        *repeated("--method", "gt", "dsgd"),
        *repeated("--network", "ring:4", "erdos-renyi:6,0.6"),
        *repeated("--split", "iid", "sorted"),
        *repeated("--step", "0.02", "auto"),
    ]
    result = trackgrad.json("compare", *shared, *grid, "--seeds", 2, "--seed", 7)
    assert result["varied"] == ["method", "network", "split", "step_rule"]
    assert len({setting["label"] for setting in result["settings"]}) == 16
    assert [run["seed"] for run in result["runs"]] == [7, 8] * 16
    for run in result["runs"][::3]:
        own = [f"--{key}={run[key]}" for key in ("method", "network", "split", "seed")]
        alone = trackgrad.json("train", *shared, *own, "--step", run["step_rule"])
        for key in ("status", "objective", "consensus_error", "bytes_sent"):
            assert run[key] == alone[key]
    first = [run["objective"] for run in result["runs"][:2]]
    assert result["settings"][0]["objective"] == pytest.approx(np.median(first))


@pytest.mark.parametrize("threads", [2, 5, 16])
def test_results_do_not_depend_on_the_threads(trackgrad, table, threads):
    words = ("compare", "table.csv", "--method=gt", "--method=d2", "--step=tune", "--step=auto")
    one, more = (trackgrad.json(*words, "--threads", count)["runs"] for count in (1, threads))
    assert list(map(timeless, one)) == list(map(timeless, more))


def test_the_gap_is_to_the_true_optimum(trackgrad, table):
    words = ("compare", "table.csv", "--split", "column:site", "--l2", 0.1, "--no-intercept")
    sizes = np.bincount(table[:, 3].astype(int))[table[:, 3].astype(int)]
    for weighting, weights in (("rows", np.full(90, 1 / 90)), ("nodes", 1 / (3 * sizes))):
        result = trackgrad.json(*words, "--weighting", weighting, "--network", "path:3")
        optimum = ridge_optimum(table[:, :3], table[:, 4], weights, 0.1)
        assert result["optimum"] == pytest.approx(optimum, rel=1e-12)
        gaps = {setting["method"]: setting["gap"] for setting in result["settings"]}
        assert list(gaps) == ["gt", "dsgd", "d2", "central"]
        assert max(abs(gaps[method]) for method in ("gt", "d2", "central")) < 1e-10
        assert gaps["dsgd"] > 1e-7


def test_equal_nodes_have_an_optimum_for_each_split(trackgrad, table):
    result = trackgrad.json(
        *("compare", "table.csv", "--weighting=nodes", "--method=gt", "--step=auto", "--seeds=2"),
        *repeated("--split", "dirichlet:1", "sorted"),
        *repeated("--network", "ring:4", "ring:7"),
    )
    assert result["optimum"] is None
    assert all(abs(run["gap"]) < 1e-10 for run in result["runs"])


def test_strata_stay_apart_in_the_optimum(trackgrad, table, tmp_path):
    rows = np.column_stack([table[:, :4], np.exp(table[:, 4]), np.arange(90) % 3 > 0])
    np.savetxt(tmp_path / "times.csv", rows, delimiter=",", header="a,b,c,site,t,e", comments="")
    words = ("times.csv", "--model=cox", "--time=t", "--split=column:site", "--method=newton")
    (run,) = trackgrad.json("compare", *words)["runs"]
    assert abs(run["gap"]) < 1e-11


def test_an_l1_penalty_has_an_optimum(trackgrad, table):
    (run,) = trackgrad.json("compare", "table.csv", "--l1", 0.6)["runs"]
    assert run["status"] == "converged"
    assert abs(run["gap"]) < 1e-9


def test_divergence_and_refusal_are_results(trackgrad, tmp_path):
    words = (
        *("compare", *QUADRATIC, "--network", "ring:6", "--weights", "self:0.2"),
        *repeated("--method", "gt", "d2"),
        *repeated("--step", "0.05", "9"),
    )
    result = trackgrad.json(*words, "--out", "out")
    statuses = [setting["status"] for setting in result["settings"]]
    assert statuses == ["converged", "diverged", "refused", "refused"]
    assert "lazy" in result["settings"][2]["reason"]
    printed = trackgrad(*words).stdout
    assert "diverged" in printed
    assert "d2, step 9 was refused" in printed

    trackgrad("train", *words[1:7], "--step", 0.05, "--out", "alone")
    with open(tmp_path / "out/runs.csv") as runs, open(tmp_path / "alone/metrics.csv") as alone:
        rows, metrics = list(csv.DictReader(runs)), list(csv.DictReader(alone))
    assert {row["run"]: row["status"] for row in rows} == dict(zip("0123", statuses, strict=True))
    for row, expected in zip(rows, metrics, strict=False):
        assert (row["method"], row["network"], row["step_rule"]) == ("gt", "ring:6", "0.05")
        assert timeless(expected).items() <= row.items()


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (("--method", "gt", "--method", "gtt"), "gtt"),
        (("--network", "ring:4", "--network", "rign:4"), "rign"),
        (("--weights", "lazy", "--weights", "lazzy"), "lazzy"),
        (("--split", "iid", "--split", "sortd"), "sortd"),
        (("--split", "column:a", "--split", "column:b"), "one --split"),
        (("--step", "0.1", "--step", "tuen"), "auto, tune or a positive number"),
        (("--param", "nothing=1"), "none of the methods"),
        (("--param", "beta"), "NAME=NUMBER"),
        (("--model", "lasso"), "lasso"),
        (("--model", "huber", "--model", "lasso"), "lasso"),
        (("--decay", "none", "--decay", "cosin"), "cosin"),
        (("--compress", "top-k:1", "--compress", "top-k:2"), "none of the methods takes"),
        (("--network", "ring:100"), "90"),
        (("--seeds", "0"), "--seeds"),
        (("--seeds", "1.5"), "whole"),
        (("--seeds", "100000"), "limited to 100000 runs"),
    ],
)
def test_a_mistake_ends_it_before_any_run(trackgrad, table, words, message):
    endless = ("--tolerance", 0, "--iterations", "1e12")
    assert message in trackgrad.refusal("compare", "table.csv", *endless, *words, timeout=20)


def test_splits_need_data(trackgrad):
    assert "no rows" in trackgrad.refusal("compare", *QUADRATIC, "--split=iid", "--split=sorted")


def test_weights_that_a_method_refuses_are_no_mistake_unless_nothing_else_runs(trackgrad):
    words = ("compare", *QUADRATIC, "--method", "d2", "--weights", "self:0.1")
    result = trackgrad.json(*words, "--weights", "lazy")
    assert [setting["status"] for setting in result["settings"]] == ["refused", "converged"]
    assert "lazy" in trackgrad.refusal(*words)


def test_repeating_an_option_that_cannot_vary_is_noted(trackgrad, table):
    words = ("compare", "table.csv", "--method", "gt", *repeated("--ignore", "a", "b"))
    assert "Only the last" not in trackgrad(*words).stderr
    assert "Only the last --label" in trackgrad(*words, *repeated("--label", "c", "y")).stderr


def read_runs(folder):
    with open(folder / "runs.csv") as runs:
        return list(csv.DictReader(runs))


def test_any_option_may_be_swept(trackgrad, table, tmp_path):
    shared = ("table.csv", "--method=gt", "--step=0.02", "--no-intercept", "--tolerance=0")
    sweeps = {"l2": (0.1, 1), "batch": (2, "full"), "drop": (0, 0.2), "iterations": (30, 50)}
    grid = [word for name, values in sweeps.items() for word in repeated(f"--{name}", *values)]
    result = trackgrad.json("compare", *shared, *grid, "--seed=9", "--seed=4", "--out=out")
    assert result["varied"] == ["l2", "batch", "drop", "iteration_limit"]
    assert [run["seed"] for run in result["runs"]] == [4, 9] * 16
    assert len({setting["legend"] for setting in result["settings"]}) == 16
    last_rows = {int(row["run"]): row for row in read_runs(tmp_path / "out")}
    for run in result["runs"][::3]:
        row = last_rows[run["run"]]
        own = [f"--{key}={row[key]}" for key in ("l2", "batch", "drop", "seed")]
        alone = trackgrad.json("train", *shared, *own, "--iterations", row["iteration_limit"])
        assert run["objective"] == float(row["objective"]) == alone["objective"]
        optimum = ridge_optimum(table[:, :4], table[:, 4], np.full(90, 1 / 90), run["l2"])
        assert run["optimum"] == pytest.approx(optimum, rel=1e-12)


@pytest.mark.parametrize("words", [("--param=a=1", "--param=a=2,b=3"), ("--param=a=1,2,b=3",)])
def test_a_repeated_parameter_multiplies_only_its_methods(trackgrad, tmp_path, words):
    (tmp_path / "scaled").write_text(
        "param a = 5\nparam b = 5\n" + DSGD.replace("step", "a*b*step")
    )
    fixed = (*QUADRATIC, "--iterations=20", "--tolerance=0", "--method=dsgd")
    result = trackgrad.json(
        "compare", *fixed, "--method=scaled", "--step=0.01", *words, "--out=out"
    )
    assert [each["label"] for each in result["settings"]] == ["dsgd", "scaled, a=1", "scaled, a=2"]
    assert {row["param_a"] for row in read_runs(tmp_path / "out")} == {"", "1", "2"}
    for run, step in zip(result["runs"], (0.01, 0.03, 0.06), strict=True):
        plain = trackgrad.json("train", *fixed, "--step", step)
        assert run["objective"] == pytest.approx(plain["objective"], rel=1e-9)


def test_the_default_is_the_plain_recursion_with_a_constant_step(trackgrad, table):
    words = ("table.csv", "--network=complete:1", "--l2=0.1", "--no-intercept", "--iterations=5")
    (run,) = trackgrad.json("compare", *words, "--method=central")["runs"]
    assert (run["step_rule"], run["precondition"], run["decay"]) == ("tune", "none", "none")
    features, targets, x = table[:, :4], table[:, 4], np.zeros(4)
    for _ in range(5):
        x -= run["step"] * (features.T @ (features @ x - targets) / 90 + 0.1 * x)
    objective = np.mean((features @ x - targets) ** 2) / 2 + 0.05 * x @ x
    assert run["objective"] == pytest.approx(objective, rel=1e-12)


COPIES = {
    "gt": "start\n  g = grad(x)\n  y = g\niterate\n  x = W(x - step*y)\n  h = grad(x)\n"
    "  y = W(y) + h - g\n  g = h\n",
    "dsgd": DSGD,
    "central": "iterate\n  x = x - step*mean(grad(x))\n",
}


@pytest.mark.parametrize("words", [(), ("--batch=2", "--iterations=300"), ("--tolerance=1e-4",)])
def test_a_copy_that_declares_nothing_ties_with_the_built_in_method(
    trackgrad, table, tmp_path, words
):
    names = list(COPIES) if "--tolerance=1e-4" not in words else ["gt", "central"]
    for name in names:
        (tmp_path / f"my-{name}").write_text(COPIES[name])
    methods = repeated("--method", *names, *(f"my-{name}" for name in names))
    runs = trackgrad.json("compare", "table.csv", "--split=sorted", *methods, *words)["runs"]
    for built_in, copy in zip(runs, runs[len(names) :], strict=False):
        assert copy["status"] == built_in["status"]
        for key in ("step", "iterations", "method_gradients", "gap"):
            assert copy[key] == pytest.approx(built_in[key], rel=0.1, abs=1e-11)


def test_what_differs_between_rows_is_shown_everywhere(trackgrad, table, tmp_path):
    words = (
        *("compare", "table.csv", "--network=ring:2", "--iterations=60", "--step=auto"),
        *("--step=0.01", "--method=gt", "--method=gt-svrg", "--out=out"),
    )
    header = next(line for line in trackgrad(*words).stdout.splitlines() if "status" in line)
    legends = list(ElementTree.parse(tmp_path / "out/gap-by-rounds.svg").getroot().itertext())
    assert "gt, batch full, preconditioner full, step auto" in legends
    assert "gt-svrg, batch 32, step 0.01" in legends
    for text in (header, (tmp_path / "out/table.tex").read_text()):
        assert all(word in text for word in ("batch", "preconditioner", "parameters", "rounds"))
    rows = read_runs(tmp_path / "out")
    assert {(row["run"], row["precondition"], row["batch"]) for row in rows} == {
        *(("0", "full", "full"), ("1", "none", "full"), ("2", "full", "32"), ("3", "none", "32"))
    }


def test_curves_count_only_the_work_of_the_method(trackgrad, table, tmp_path):
    words = ("table.csv", "--network=ring:3", "--step=0.01", "--iterations=500", "--out=out")
    trackgrad("compare", *words, "--method=dsgd", "--method=central", "--batch=5", "--batch=full")
    rows = read_runs(tmp_path / "out")
    for row in rows:
        t = int(row["iteration"])
        assert float(row["method_gradients"]) == t * (90 if row["batch"] == "full" else 15)
        assert float(row["method_rounds"]) == t * (1 if row["method"] == "dsgd" else 2)
        assert float(row["rounds"]) >= float(row["method_rounds"])
    assert all(sum(row["run"] == run for row in rows) >= 40 for run in "0123")


def test_newton_runs_once_whatever_the_steps(trackgrad, table):
    words = ("--method=newton", "--method=gt", "--batch=4", "--decay=sqrt:9", "--iterations=30")
    newton, *others = trackgrad.json("compare", "table.csv", *words, "--step=tune", "--step=0.01")[
        "settings"
    ]
    assert (newton["status"], newton["step"], newton["batch"]) == ("converged", None, "full")
    assert [each["label"] for each in others] == ["gt, step tune", "gt, step 0.01"]


def test_later_seeds_take_the_first_ones_step_unless_they_have_their_own_graph(trackgrad, table):
    words = ("table.csv", "--method=gt", "--batch=4", "--iterations=200", "--seeds=3")
    runs = trackgrad.json("compare", *words, *repeated("--network", "ring:6", "erdos-renyi:6,0.5"))[
        "runs"
    ]
    assert [run["tuning"]["trials"] > 0 for run in runs] == [True, False, False, True, True, True]
    assert len({run["step"] for run in runs[:3]}) == 1


def test_a_step_that_fails_on_a_later_seed_is_tuned_again(trackgrad, tmp_path):
    """A node that gets both of the long rows has twice the curvature."""
    random = np.random.default_rng(0)
    rows = np.vstack([random.normal(size=(10, 3)), [[6, 6, 1], [6, 6, 2]]])
    np.savetxt(tmp_path / "long.csv", rows, delimiter=",")
    words = ("long.csv", "--method=diging", "--network=ring:6", "--tolerance=1e-8", "--seeds=12")
    runs = trackgrad.json("compare", *words)["runs"]
    assert {run["status"] for run in runs} == {"converged"}
    assert {run["tuning"]["trials"] > 0 for run in runs[1:]} == {True, False}


def test_the_latex_table_has_the_medians_and_the_nodes_scores(trackgrad, table, tmp_path):
    (tmp_path / "[a_b]&%").write_text(DSGD)
    words = ("table.csv", "--test=table.csv", "--batch=2", "--iterations=99", "--step=0.05")
    methods = ("--method=gt", "--method=[a_b]&%")
    result = trackgrad.json("compare", *words, *methods, "--seeds=3", "--out=out")
    lines = (tmp_path / "out/table.tex").read_text().splitlines()
    header, first, second = (line[:-3].split(" & ") for line in lines if line.endswith(r"\\"))
    assert rf"\begin{{tabular}}{{l{'r' * (len(header) - 1)}}}" in lines
    assert second[0] == r"{[}a\_b{]}\&\%"
    for title, key in (("mean node", "mean_node_rmse"), ("worst node", "worst_node_rmse")):
        values = [run[key] for run in result["runs"][:3]]
        shown = map(float, first[header.index(title)].strip("$").split(r"\pm"))
        assert list(shown) == pytest.approx([np.median(values), np.std(values, ddof=1)], abs=6e-4)


def test_a_parameter_goes_to_the_methods_that_have_it(trackgrad):
    name = trackgrad.json("methods", "momentum-gt")["parameters"][0]["name"]
    methods = repeated("--method", "gt", "momentum-gt", "gt")
    runs = trackgrad.json("compare", *QUADRATIC, *methods, "--param", f"{name}=0.25")["runs"]
    assert [run["parameters"].get(name) for run in runs] == [None, 0.25]


def test_tuning_finds_the_best_step_of_gradient_descent(trackgrad):
    """On curvatures from 1 to 50 that is 2/51, where the gap falls by (49/51)² an iteration."""
    problem = ("--problem", "quadratic:dim=2,L=50", "--method", "central", "--tolerance", 1e-10)
    (run,) = trackgrad.json("compare", *problem, "--step", "tune")["runs"]
    assert run["step"] == pytest.approx(2 / 51, rel=0.06)
    assert run["iterations"] <= 1.1 * np.log(1e-10) / np.log((49 / 51) ** 2)
    again = trackgrad.json("train", *problem, "--step", run["step"])
    assert (again["iterations"], again["objective"]) == (run["iterations"], run["objective"])


@pytest.mark.parametrize("method", ["gt", "dsgd"])
def test_tuning_for_a_budget_matches_a_grid(trackgrad, table, method):
    steps = [f"{step:.3g}" for step in np.geomspace(0.003, 3, 25)]
    tuned, *grid = trackgrad.json(
        *("compare", "table.csv", "--split", "sorted", "--method", method, "--iterations", 100),
        *repeated("--step", "tune", *steps),
    )["runs"]
    assert tuned["gap"] <= 1.3 * min(run["gap"] for run in grid if run["status"] != "diverged")
    assert tuned["tuning"]["iterations"] < sum(run["iterations"] for run in grid)


def test_inexact_methods_get_as_long_as_the_exact_ones(trackgrad):
    result = trackgrad.json("compare", *QUADRATIC, "--network", "ring:40", "--step", "tune")
    lengths = {run["method"]: run["iterations"] for run in result["runs"]}
    assert 1000 < lengths["dsgd"] <= lengths["gt"]
    assert any(f"at most {lengths['gt']} iterations" in note for note in result["notes"])


@pytest.mark.parametrize("name", ["fedavg", "gossip-pga", "scaffold", "k-gt"])
def test_a_trial_finds_whether_a_copy_with_local_steps_is_exact(trackgrad, table, tmp_path, name):
    lines = trackgrad("methods", name).stdout.splitlines(keepends=True)
    (tmp_path / "mine").write_text("".join(line for line in lines if not line.startswith("is ")))
    words = ("table.csv", "--split=sorted", "--step=0.0004", "--method=newton")
    built_in, copy = (
        trackgrad.json("compare", *words, "--method", method)["runs"][1]
        for method in (name, "mine")
    )
    assert (built_in["iterations"] == 1000) == (name in ("fedavg", "gossip-pga"))
    assert copy["iterations"] == built_in["iterations"]


def test_a_method_file_goes_by_its_name_unless_that_is_taken(trackgrad, tmp_path):
    equations = "iterate\n  x = W(x - step*grad(x))\n"
    names = {"a.method": "name mine\n", "b.method": "", "c.method": "name gt\n", "d": "name mine\n"}
    for file, line in names.items():
        (tmp_path / file).write_text(line + equations)
    methods = [f"--method={method}" for method in [*names, "gt"]]
    result = trackgrad.json("compare", *QUADRATIC, "--step=0.01", "--iterations=2", *methods)
    assert [run["method"] for run in result["runs"]] == ["mine", "b", "c.method", "d", "gt"]


def test_a_refused_value_of_a_parameter_is_named_in_its_row(trackgrad, tmp_path):
    words = ("compare", *QUADRATIC, "--method=momentum-gt", "--param=beta=0.5,1.5", "--step=0.01")
    rows = [row for row in trackgrad(*words, "--out=out").stdout.splitlines() if "beta=" in row]
    assert rows[0].split()[:2] == ["momentum-gt", "beta=0.5"]
    assert rows[1].split()[:3] == ["momentum-gt", "beta=1.5", "refused"]
    assert "momentum-gt & beta=1.5 & refused" in (tmp_path / "out/table.tex").read_text()
    assert trackgrad.json(*words)["runs"][1]["parameters"] is None


@pytest.mark.parametrize(("call", "rows"), [("grad", 4), ("fullgrad", 13)])
def test_absent_nodes_take_no_gradients(trackgrad, table, tmp_path, call, rows):
    """A node that is present adds 1 to its x, so x tells how often it was."""
    (tmp_path / "count").write_text(
        f"start\n  g = {call}(x)\niterate\n  x = x + 1 + 1e-30*W(g)\n  g = {call}(x) + {call}(g)\n"
    )
    words = ("table.csv", "--network=ring:7", "--method=count", "--step=1", "--batch=4")
    words += ("--absent=0.6", "--iterations=9", "--tolerance=0")
    (run,) = trackgrad.json("compare", *words)["runs"]
    trackgrad("train", *words, "--out=out")
    turns = round(np.load(tmp_path / "out/nodes.npy")[:, 0].sum())
    assert 0 < turns < 40
    assert run["method_gradients"] == rows * (7 + 2 * turns)


def test_an_mlp_has_curves_and_no_gap(trackgrad, table, tmp_path):
    words = ("table.csv", "--model=mlp:4", "--batch=1", "--network=ring:3", "--iterations=200")
    result = trackgrad.json("compare", *words, "--method=gt", "--step=tune", "--out=out")
    assert result["optimum"] is None
    with open(tmp_path / "out/runs.csv") as runs:
        objectives = [float(row["objective"]) for row in csv.DictReader(runs)]
    assert len(objectives) == 101
    assert objectives[-1] < objectives[0] / 2
    assert (tmp_path / "out/objective-by-bytes.svg").exists()


def test_ctrl_c_keeps_the_runs_so_far(trackgrad, tmp_path):
    words = ("--method=gt", "--step=9", "--step=0.01", "--step=0.02", "--threads=1", "--out=out")
    endless = ("--tolerance=0", "--iterations=1e12", "--json")
    command = trackgrad.command("compare", *QUADRATIC, *words, *endless)
    with subprocess.Popen(command, cwd=tmp_path, stdout=subprocess.PIPE) as process:
        while not (tmp_path / "out").exists() and process.poll() is None:
            time.sleep(0.02)
        time.sleep(1)
        process.send_signal(signal.SIGINT)
        printed, _ = process.communicate(timeout=60)
    assert process.returncode == 130
    statuses = [run["status"] for run in json.loads(printed)["runs"]]
    assert statuses == ["diverged", "interrupted", "skipped"]
    assert (tmp_path / "out/report.html").exists()


def test_ranks_share_each_run(trackgrad, table, tmp_path):
    words = ("compare", "table.csv", "--method=gt", "--step=0.1", "--step=tune", "--tolerance=1e-6")
    alone, spread = trackgrad.json(*words), trackgrad.json(*words, "--out", "out", ranks=2)
    assert spread["optimum"] == pytest.approx(alone["optimum"], rel=1e-12)
    assert spread["runs"][0]["objective"] == alone["runs"][0]["objective"]
    assert [(run["status"], run["ranks"]) for run in spread["runs"]] == [("converged", 2)] * 2
    assert (tmp_path / "out/runs.csv").exists()


def test_ranks_may_keep_their_own_rows(trackgrad, table, tmp_path):
    for rank, rows in enumerate((table[:30], table[30:])):
        np.savetxt(tmp_path / f"part{rank}.csv", rows, delimiter=",")
    result = trackgrad.json("compare", "part{rank}.csv", "--l2=0.1", "--no-intercept", ranks=2)
    optimum = ridge_optimum(table[:, :4], table[:, 4], np.full(90, 1 / 90), 0.1)
    assert result["optimum"] == pytest.approx(optimum, rel=1e-12)
    assert result["settings"][0]["status"] == "converged"


class Page(HTMLParser):
    def __init__(self, markup):
        super().__init__()
        self.tags, self.texts = [], []
        self.feed(markup)

    def handle_starttag(self, tag, attrs):
        self.tags.append(tag)

    def handle_data(self, data):
        self.texts.append(data)


@pytest.fixture
def marked_up(trackgrad, tmp_path):
    """The name of a method that is all markup, after a comparison with it has been saved."""
    name = "=<img src=x onerror=alert(1)>&"
    (tmp_path / name).write_text(DSGD)
    methods = repeated("--method", "gt", name)
    words = ("--step=0.05", "--seeds=3", "--iterations=200", "--out=out")
    trackgrad("compare", *QUADRATIC, *methods, *words)
    return name


def test_names_stay_text_in_figures_and_csv(marked_up, tmp_path):
    figures = sorted((tmp_path / "out").glob("*.svg"))
    assert [figure.stem for figure in figures] == [
        "consensus-error-by-iterations",
        "error-by-bytes",
        "error-by-gradients",
        "error-by-iterations",
        "error-by-rounds",
        "error-by-seconds",
    ]
    for figure in figures:
        assert marked_up in ElementTree.parse(figure).getroot().itertext()
    with open(tmp_path / "out/runs.csv") as runs:
        assert {row["method"] for row in csv.DictReader(runs)} == {"gt", "'" + marked_up}


@pytest.mark.skipif(not shutil.which("chromium"), reason="chromium is not installed")
def test_the_report_loads_in_a_browser(marked_up, tmp_path):
    offline = ("--disable-background-networking", "--host-resolver-rules=MAP * ~NOTFOUND")
    loaded = subprocess.run(
        [
            *("chromium", "--headless", "--no-sandbox", "--disable-gpu", *offline),
            *(f"--user-data-dir={tmp_path / 'profile'}", "--dump-dom"),
            (tmp_path / "out/report.html").as_uri(),
        ],
        capture_output=True,
        encoding="utf-8",
        timeout=120,
        check=True,
    )
    page = Page(loaded.stdout)
    assert page.tags.count("svg") == 6
    assert page.tags.count("tr") == 3
    assert not {"img", "script", "link"} & set(page.tags)
    assert page.texts.count(marked_up) == 7  # in the table, and in each legend
    assert any(text.startswith("trackgrad compare --problem") for text in page.texts)
