"""The method language's functions, numbers on nodes, chances and means, against NumPy."""

import random

import numpy as np
import pytest
from test_conformance import EDGES, FEATURES, L1, NODES, STEP, Problem, assert_close

DEGREE = np.bincount(np.ravel(EDGES))[:, None] * 1.0
NUMPY = {
    **{name: getattr(np, name) for name in ("sqrt", "abs", "sign", "exp", "log", "floor", "ceil")},
    "min": np.minimum,
    "max": np.maximum,
    "dot": lambda u, v: (u * v * np.ones(FEATURES)).sum(axis=1, keepdims=True),
    "norm": lambda v: np.linalg.norm(v, axis=1, keepdims=True),
    "sum": lambda v: v.sum(axis=0),
    "node": np.arange(NODES)[:, None] * 1.0,
    "degree": DEGREE,
    "step": STEP,
}
FORMULAS = [
    "sqrt(abs(g)) + sign(g) + sign(0*g)",
    "min(g, 0.1) + max(-0.2, max(g, x)) + g**2 + abs(g)**0.5 + abs(g)**1.7 + 2**g + g**3",
    "exp(g) + log(1 + g*g) + floor(9*g)/9 - ceil(9*g)/7 + (g > x)*g",
    "g*min(1, 0.5/norm(g)) + g/norm(g) + dot(g, x + 1)*x + dot(g, 1)",
    "W(g/degree) + (node == 2)*g + max(node, t)/degree + exp(-norm(g))*g",
    "norm(g)*W(x + g) + W(dot(g, g))/9 + norm(W(g))/sqrt(degree) + sum(g)/9",
]


@pytest.fixture
def problem(trackgrad):
    return Problem(trackgrad)


def run(trackgrad, text, iterations, *options, problem="dim=3", network="ring:5", **how):
    trackgrad(
        *("train", "--problem", f"quadratic:{problem}", "--network", network, "--method", text),
        *("--step", 0.1, "--tolerance", 0, "--iterations", iterations, "--out", "out", *options),
        **how,
    )
    return np.load(trackgrad.folder / "out" / "nodes.npy")


@pytest.mark.parametrize("formula", FORMULAS)
def test_functions_do_what_numpy_does(problem, formula):
    x, w = np.zeros((NODES, FEATURES)), problem.plain.W(1)
    for t in range(1, 8):
        names = {"x": x, "t": t, "g": problem.plain.grad(x), "W": w.__matmul__}
        x = w @ (x - STEP * eval(formula, NUMPY | names))
    text = f"iterate\n  g = grad(x)\n  x = W(x - step*({formula}))\n"
    assert_close(problem.train(text, iterations=7), x)
    assert_close(problem.train(text, "--isa", "baseline", "--log-every", 9, iterations=7), x)
    assert_close(problem.train(text, "--precision", "f32", iterations=7), x, 1e-5)


def random_formula(draw, size):
    if size == 0:
        return draw.choice(["x", "a", "b", "g", "x", "a", "(0.5 + 0*g)"])
    forms = ("sqrt(1 + abs({}))", "min({}, {})", "max({}, {})", "max(0.25, {})", "{}*{}/2")
    forms += ("({} - {} + a)/3", "{}/(2 + abs({}))", "{1}/(1 + ({0})**2)", "sign(g)*{}", "W({})")
    forms += ("(b - {}/2)", "{}/(1 + norm({}))", "(a/3 + b/3 - {})")
    parts = random_formula(draw, size - 1), random_formula(draw, draw.randrange(size))
    return "(" + draw.choice(forms).format(*parts) + ")"


@pytest.mark.parametrize(("dim", "seeds"), [(11, range(40)), (33001, range(40, 48))])
def test_random_chains_of_operations_do_what_they_say(trackgrad, dim, seeds):
    """At the larger size, vectors share their memory."""
    how = {"problem": f"dim={dim},zeta=1", "network": "ring:7"}
    g = run(trackgrad, "iterate\n  x = grad(x)\n", 1, **how)
    for seed in seeds:
        draw = random.Random(seed)
        lines = [f"{name} = {random_formula(draw, draw.randint(1, 4))}" for name in "abxab"]
        lines.append("x = (x + a*b)/(2 + abs(a*b))")
        names = NUMPY | {"g": g, "x": 0 * g, "a": g, "b": g * g}
        names["W"] = lambda v: (v + np.roll(v, 1, 0) + np.roll(v, -1, 0)) / 3
        for _ in range(3):
            exec("\n".join(lines), names)
        text = "\n  ".join(["start\n  g = grad(x); a = g; b = g*g\niterate", *lines])
        joined, apart = (run(trackgrad, text, 3, "--log-every", k, **how) for k in (3, 1))
        np.testing.assert_allclose(joined, names["x"], atol=1e-11, err_msg=text)
        assert np.array_equal(joined, apart)


def test_a_wide_gradient_does_not_overwrite_its_own_point(trackgrad):
    rng = np.random.default_rng(0)
    rows, targets = rng.standard_normal((4, 15, 33001)) / 200, rng.standard_normal((4, 15, 1))
    np.save(trackgrad.folder / "wide.npy", np.concatenate([rows, targets], 2).reshape(60, -1))
    text = "start\n  g = 0\niterate\n  x = W(x) - step*W(g)\n  g = grad(x/2)\n"
    trackgrad(
        *("train", "wide.npy", "--no-intercept", "--l2", 0, "--split", "contiguous"),
        *("--network", "ring:4", "--method", text, "--step", 5, "--tolerance", 0),
        *("--iterations", 4, "--out", "out"),
    )
    x = g = np.zeros((4, 33001, 1))
    for _ in range(4):
        x = sum(np.roll(x - 5 * g, shift, 0) for shift in (-1, 0, 1)) / 3
        g = rows.mT @ (rows @ x / 2 - targets) / 15
    assert_close(np.load(trackgrad.folder / "out" / "nodes.npy"), x[..., 0])


def test_an_if_on_a_nodes_own_number_gives_each_node_its_block(problem):
    text = (
        "share = 1/degree\nparam leader = 2\nif node == leader\n  share = 1\n"
        "iterate\n  g = grad(x)\n"
        "  if norm(g) > 0.7\n    g = 0.7*g/norm(g)\n  else if node < 4\n    g = g/2\n"
        "  x = W(prox(x - step*share*g, step*share))\n"
    )
    x, share = np.zeros((NODES, FEATURES)), np.where(NUMPY["node"] == 2, 1, 1 / DEGREE)
    clipped = []
    for _ in range(30):
        g = problem.plain.grad(x)
        clipped.append(NUMPY["norm"](g) > 0.7)
        g = np.where(clipped[-1], 0.7 * g / NUMPY["norm"](g), np.where(NUMPY["node"] < 4, g / 2, g))
        z = x - STEP * share * g
        x = problem.plain.W(1) @ (np.sign(z) * np.maximum(abs(z) - STEP * share * L1, 0))
    assert 0 < np.mean(clipped) < 1
    assert_close(problem.train(text, "--l1", L1, iterations=30), x)


EVERYTHING = """
start
  v = 1
iterate
  g = grad(x)
  size = norm(g)
  v = 0.9*v + dot(g, x)^2
  z = W(x - step*g/sqrt(1 + g^2)) + 0.01*randn()/degree
  chance 0.4
    x = mean(z)
  else
    x = z - step*g/(size + W(v) + node/nodes + L)
"""


@pytest.mark.parametrize(("dim", "nodes"), [(3, 4099), (1001, 65), (40000, 5)])
def test_same_bits_on_any_threads_stretches_and_ranks(trackgrad, dim, nodes):
    how = {"problem": f"dim={dim},zeta=1,mu=0.1", "network": f"ring:{nodes}"}
    words = (trackgrad, EVERYTHING, 9, "--absent", 0.2)
    one = run(*words, "--threads", 1, "--log-every", 1, **how)
    assert np.isfinite(one).all()
    assert np.array_equal(run(*words, "--threads", 2, "--log-every", 9, **how), one)
    assert np.array_equal(run(*words, "--log-every", 4, ranks=3, **how), one)


def test_a_norm_covers_a_row_that_is_wider_than_a_page(trackgrad):
    how = {"problem": "dim=40000,zeta=1", "network": "ring:3"}
    g = run(trackgrad, "iterate\n  x = grad(x)\n", 1, **how)
    text = "iterate\n  g = grad(x)\n  size = norm(g)\n  x = W(g)/size\n"
    assert_close(run(trackgrad, text, 1, **how), g.mean(0) / NUMPY["norm"](g))


def test_randn_is_standard_normal_and_new_on_each_node_call_and_iteration(trackgrad):
    how = {"problem": "dim=4000", "network": "ring:5"}
    draws = [
        run(trackgrad, "iterate\n  x = randn()\n", 1, **how),
        run(trackgrad, "iterate\n  x = randn()\n", 2, **how),
        run(trackgrad, "iterate\n  x = randn()\n", 1, "--seed", 7, **how),
        run(trackgrad, "iterate\n  x = randn()\n  x = randn()\n", 1, **how),
    ]
    rows = np.concatenate(draws)
    assert abs(rows.mean()) < 0.015
    assert (rows**4).mean() == pytest.approx(3, abs=0.15)
    assert abs(rows @ rows.T / 4000 - np.eye(20)).max() < 0.1


@pytest.mark.parametrize(
    ("block", "share"),
    [
        ("chance 0.3\n    x += 1", 0.3),
        ("chance 0.3\n    x += 0\n  else\n    x += 1", 0.7),
        ("chance 0.5\n    chance 0.5\n      x += 1", 0.25),
        ("every 2\n    chance 4*step\n      x += 1", 0.2),
        ("chance sqrt(mu/L)\n    x += 1", 0.5),
        ("chance 1 - t/4000\n    x += 1", 0.5),
    ],
)
def test_all_nodes_take_a_chance_together_and_as_often_as_it_says(trackgrad, block, share):
    text = f"start\n  k = 0\niterate\n  {block.replace('x +=', 'k +=')}\n  x = k/t\n"
    x = run(trackgrad, text, 4000, problem="dim=3,mu=0.25")
    assert np.ptp(x) == 0
    assert x[0, 0] == pytest.approx(share, abs=0.03)


def test_new_keywords_are_still_free_as_names(trackgrad):
    text = "server = 2\nparam mu = 3\niterate\n  chance = server*mu; node = 1; x = chance + node\n"
    assert (run(trackgrad, text, 1) == 7).all()


@pytest.mark.parametrize("step", [("--step", 0.1), ()])
def test_curvatures_are_known_anywhere(trackgrad, step):
    text = (
        "param ratio = L/mu\nrequire ratio > 10\nauto_step = 1/L\n"
        "start\n  k = L_max\niterate\n  repeat ceil(sqrt(ratio))\n    k += mu\n  x = k/1000\n"
    )
    words = ("train", "--method", text, "--tolerance", 0, "--iterations", 2, *step, "--problem")
    summary = trackgrad.json(*words, "quadratic:dim=3,mu=0.25,L=5", "--out", "out")
    assert summary["parameters"] == {"ratio": 20}
    assert np.load(trackgrad.folder / "out" / "nodes.npy") == pytest.approx(0.0075)
    assert "requires ratio > 10" in trackgrad.refusal(*words, "quadratic:dim=3,mu=1,L=5")


def test_the_curvatures_of_data_are_those_of_its_hessians(problem):
    folder, d = problem.trackgrad.folder, FEATURES
    units = np.eye(d)[:, None] * np.ones((NODES, d))
    hessians = np.stack([problem.plain.grad(e) - problem.plain.grad(0 * e) for e in units], axis=1)
    pooled = np.linalg.eigvalsh(hessians.mean(axis=0))
    problem.train("iterate\n  x = (node == 0)*L + (node == 1)*mu + (node == 2)*L_max\n")
    largest, least, of_a_node = np.load(folder / "out" / "nodes.npy")[:3, 0]
    assert [largest, least] == pytest.approx([pooled[-1], pooled[0]])
    assert 0.8 < of_a_node / np.linalg.eigvalsh(hessians).max() <= 1  # a few power iterations


def test_mean_and_sum_are_over_the_nodes_that_are_present(trackgrad):
    def after(lines):
        return run(
            trackgrad, lines, 1, "--absent", 0.5, problem="dim=3,distance=999", network="ring:20"
        )[:, 0]

    present = after("iterate\n  x = 1\n") == 1
    squares = np.arange(20.0) ** 2
    assert 1 < present.sum() < 19
    assert after("iterate\n  x = mean(node^2)\n") == pytest.approx(
        present * squares[present].mean()
    )
    assert after("server x\niterate\n  x = sum(node^2)\n") == pytest.approx(squares[present].sum())
    assert after("start\n  x = mean(node^2)\niterate\n  x = x\n") == pytest.approx(squares.mean())


def test_a_server_keeps_its_variables_while_no_node_is_present(trackgrad):
    text = "server x\niterate\n  x = mean(x + 1)\n"
    x = run(trackgrad, text, 400, "--absent", 0.5, problem="dim=3,distance=999", network="ring:2")
    assert np.ptp(x) == 0
    assert x[0, 0] == pytest.approx(300, abs=30)


def test_a_q_that_saves_no_bytes_is_pointed_out(trackgrad):
    def notes(text, *options):
        words = ("train", "--problem", "quadratic:dim=50", "--tolerance", 0, "--iterations", 3)
        return " ".join(trackgrad.json(*words, "--method", text, *options)["notes"])

    idle = "start\n  copy = x\niterate\n  copy += Q(x - copy)\n  x += D(copy)/2 - step*grad(x)\n"
    assert "The Q on line 4 saves no bytes" in notes(idle)
    assert "The Q on line 4 saves no bytes" in trackgrad("methods", idle).stdout
    assert "saves no bytes" not in notes("choco-sgd")
    assert "saves no bytes" in notes("choco-sgd", "--compress", "top-k:100%")


@pytest.mark.parametrize(
    "term", ["sign(grad(x))", "grad(x)/(1 + norm(grad(x)))", "randn()/99", "grad(x)^2"]
)
def test_the_automatic_step_does_not_precondition_what_is_not_linear(problem, term):
    text = f"iterate\n  x = W(x - step*(grad(x) + {term}))\n"
    words = ("train", "data.npy", "--method", text, "--tolerance", 0, "--iterations", 3)
    assert problem.trackgrad.json(*words)["precondition"] == "none"
