"""Every method against its plainly written recursion, and against itself however it is run."""

import random
import re
from itertools import islice
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
import recursions

ROOT = Path(__file__).resolve().parents[2]
METHODS = sorted({path.stem for path in (ROOT / "methods").glob("*.method")} - {"newton"})
FIXED_ONLY = {"accelerated-gt", "choco-sgd", "compressed-gt", "d2", "extra", "nids"}
FIXED_ONLY |= {"beer", "led", "mudag", "opapc", "proxskip"}
PUSH = ["push-diging", "push-pull"]
PARAMETERS = {
    "accelerated-gt": {"rounds": 4},
    "choco-sgd": {"gamma": 0.4},
    "compressed-gt": {"gamma": 0.4},
    "gt-svrg": {"period": 7},
    "k-gt": {"local_steps": 3, "outer_step": 0.75, "global_start": 1},
    "momentum-gt": {"beta": 0.6, "global_start": 1},
    "qg-dsgdm": {"beta": 0.6},
    "decentlam": {"beta": 0.6},
    "dpa": {"beta_1": 0.6, "beta_2": 0.7, "exponential": 0, "x_period": 0}
    | {"a_start": 0.5, "a_end": 0.2, "a_steps": 40, "b_start": 0.8, "b_end": 0.3, "b_steps": 20},
    "d-adam": {"beta_1": 0.8, "beta_2": 0.95, "epsilon": 0.001},
    "acc-gt": {"mu": 0.3},
    "opapc": {"mu": 0.3, "rounds": 3},
    "mudag": {"mu": 0.3, "rounds": 5},
    "proxskip": {"probability": 0.4},
    "led": {"local_steps": 3},
    "beer": {"gamma": 0.3},
    "gt-sarah": {"period": 7},
    "gt-hsgd": {"beta": 0.3},
    "gossip-pga": {"period": 4},
    "fedavg": {"local_steps": 3, "outer_step": 0.75},
    "scaffold": {"local_steps": 3, "outer_step": 0.75},
}

NODES, ROWS, FEATURES, STEP, L2, L1, KEPT = 6, 4, 5, 0.03, 0.1, 0.2, 2
EDGES = [(0, 1), (1, 2), (2, 3), (3, 4), (4, 5), (0, 2), (1, 4)]
OTHER_EDGES = [(0, 5), (1, 3), (2, 5), (3, 4)]
ARCS = [(0, 1), (1, 2), (2, 3), (3, 4), (4, 5), (5, 0), (0, 2), (0, 3), (4, 1)]


def metropolis(edges):
    degree, w = np.bincount(np.ravel(edges), minlength=NODES), np.zeros((NODES, NODES))
    for i, j in edges:
        w[i, j] = w[j, i] = 1 / (1 + max(degree[i], degree[j]))
    return w + np.diag(1 - w.sum(axis=1))


def top_k(v):
    return np.where(np.argsort(np.argsort(-abs(v), kind="stable")) < KEPT, v, 0)


class Problem:
    """Least squares over six nodes, as files for trackgrad and as `plain` for the recursions."""

    def __init__(self, trackgrad, same_rows=False):
        self.trackgrad, generator = trackgrad, np.random.default_rng(1)
        a = generator.normal(size=(NODES, 1 if same_rows else ROWS, FEATURES))
        a = np.broadcast_to(a, (NODES, ROWS, FEATURES))
        b = generator.normal(size=(NODES, ROWS))
        np.save(trackgrad.folder / "data.npy", np.c_[a.reshape(-1, FEATURES), b.ravel()])
        for name, edges in (("one", EDGES), ("other", OTHER_EDGES), ("arcs", ARCS)):
            np.savetxt(trackgrad.folder / f"{name}.edges", edges, "%d")

        def grad(x):
            return np.einsum("nrd,nr->nd", a, np.einsum("nrd,nd->nr", a, x) - b) / ROWS + L2 * x

        self.plain = SimpleNamespace(
            step=STEP,
            grad=grad,
            Q=top_k,
            prox=lambda v: np.sign(v) * np.maximum(abs(v) - STEP * L1, 0),
            noise=lambda t: 0,
            present=lambda t: np.ones(NODES, bool),
        )
        self.use_network(["one.edges"], [metropolis(EDGES)])

    def use_network(self, words, pull, push=None):
        """The iterations take the matrices in turn, counting from the start as 0."""
        self.network, push = words, push or pull
        self.plain.W = self.plain.R = lambda t: pull[t % len(pull)]
        self.plain.C = lambda t: push[t % len(push)]

    def train(self, method, *options, iterations=70, out="out", **how):
        options += ("--l1", L1) if method == "prox-gt" else ()
        self.trackgrad(
            *("train", "data.npy", "--model", "least-squares", "--l2", L2, "--no-intercept"),
            *("--split", "contiguous", "--network", *self.network, *method_options(method)),
            *("--step", STEP, "--tolerance", 0, "--iterations", iterations, "--out", out, *options),
            **how,
        )
        return np.load(self.trackgrad.folder / out / "nodes.npy")

    def toss_coins(self, iterations):
        """Learns from the count of exchanges in which iterations proxskip made one."""
        self.train("proxskip", "--log-every", 1, iterations=iterations, out="coins")
        metrics = np.genfromtxt(
            self.trackgrad.folder / "coins/metrics.csv", delimiter=",", names=True
        )
        self.plain.coin = lambda t: metrics["exchanges"][t] > metrics["exchanges"][t - 1]

    def expected(self, method, iterations=70, **parameters):
        if method == "proxskip":
            self.toss_coins(iterations)
        plain = SimpleNamespace(**vars(self.plain), **PARAMETERS.get(method, {}) | parameters)
        iterates = getattr(recursions, method.replace("-", "_"))(plain, np.zeros((NODES, FEATURES)))
        return next(islice(iterates, iterations - 1, None))


def method_options(method):
    options = ["--method", method, "--compress", f"top-k:{KEPT}"]
    for name, value in PARAMETERS.get(method, {}).items():
        options += ["--param", f"{name}={value}"]
    return options


def assert_close(actual, expected, tolerance=1e-12):
    assert abs(expected).max() > 0.01
    np.testing.assert_allclose(actual, expected, rtol=0, atol=tolerance * abs(expected).max())


@pytest.fixture
def problem(trackgrad):
    return Problem(trackgrad)


@pytest.fixture(scope="module")
def instruction_sets():
    flags = Path("/proc/cpuinfo").read_text().split()
    return ["baseline", *["avx2"] * ("avx2" in flags), *["avx512"] * ("avx512vl" in flags)]


@pytest.mark.parametrize("method", METHODS)
def test_follows_its_recursion_on_every_instruction_set(problem, method, instruction_sets):
    for isa in instruction_sets:
        assert_close(problem.train(method, "--isa", isa), problem.expected(method))


@pytest.mark.parametrize("method", METHODS)
def test_follows_its_recursion_on_a_changing_network_or_refuses(problem, method):
    matrices = [metropolis(EDGES), metropolis(OTHER_EDGES)]
    problem.use_network(["sequence:one.edges,other.edges"], matrices)
    if method in FIXED_ONLY:
        words = ("train", "data.npy", "--network", *problem.network, "--method", method)
        assert "Use --method gt" in problem.trackgrad.refusal(*words)
    else:
        assert_close(problem.train(method), problem.expected(method))


@pytest.mark.parametrize("method", PUSH)
def test_follows_its_recursion_on_a_directed_network(problem, method):
    hears = np.eye(NODES)
    for sender, receiver in ARCS:
        hears[receiver, sender] = 1
    pull, push = hears / hears.sum(axis=1, keepdims=True), hears / hears.sum(axis=0)
    problem.use_network(["arcs.edges", "--directed"], [pull], [push])
    assert_close(problem.train(method), problem.expected(method))


@pytest.mark.parametrize(
    ("method", "name", "value"),
    [
        ("momentum-gt", "global_start", 0),
        ("k-gt", "global_start", 0),
        ("dpa", "exponential", 1),
        ("dpa", "x_period", 5),
    ],
)
def test_follows_its_recursion_in_its_other_forms(problem, method, name, value):
    actual = problem.train(method, "--param", f"{name}={value}")
    assert_close(actual, problem.expected(method, **{name: value}))


@pytest.mark.parametrize("method", ["momentum-gt", "k-gt"])
def test_a_start_from_the_mean_hides_how_much_the_nodes_differ(trackgrad, method):
    alike, unlike = (
        quadratic(trackgrad, method, f"dim=9,mu=0.1,zeta={zeta}", "--iterations", 30)
        for zeta in (1, 100)
    )
    assert_close(unlike, alike, 1e-11)


@pytest.mark.parametrize("method", ["fedavg", "scaffold"])
def test_follows_its_recursion_on_the_clients_that_are_present(problem, method):
    bits = problem.train("iterate\n x += 2^-t/64", "--absent", 0.6, iterations=40)[:, 0] * 2**46
    problem.plain.present = lambda t: bits.astype(np.int64) >> 40 - t & 1 == 1
    assert min(problem.plain.present(t).sum() for t in range(1, 41)) == 0
    assert_close(
        problem.train(method, "--absent", 0.6, iterations=40), problem.expected(method, 40)
    )


def test_gt_hsgd_follows_its_recursion_under_noise(trackgrad):
    problem = Problem(trackgrad, same_rows=True)
    probe = "iterate\n x = (grad(0) - fullgrad(0))/100"
    noise = {t: 100 * problem.train(probe, "--batch", 1, iterations=t) for t in range(1, 6)}
    assert abs(noise[1]).max() > 0.1
    problem.plain.noise = noise.get
    assert_close(
        problem.train("gt-hsgd", "--batch", 1, iterations=5), problem.expected("gt-hsgd", 5)
    )


@pytest.mark.parametrize("method", ["gt-svrg", "gt-sarah"])
def test_both_gradients_are_taken_on_one_batch(trackgrad, method):
    # A node's rows differ only in their labels, so on one batch the noise cancels exactly.
    problem = Problem(trackgrad, same_rows=True)
    assert_close(problem.train(method, "--batch", 1), problem.expected(method))


@pytest.mark.parametrize("method", METHODS)
def test_same_bits_in_any_stretches_on_ranks_and_across_a_resume(problem, method):
    noisy = ["--batch", 2]
    if method not in FIXED_ONLY | {"central"}:
        faulty = (method, *noisy, "--drop", 0.2, "--absent", 0.1, "--log-every")
        assert np.array_equal(problem.train(*faulty, 1), problem.train(*faulty, 1000))
        noisy = faulty[1:-1] if method in ("gt", "gt-svrg", "push-diging") else noisy
    whole = problem.train(method, *noisy, "--log-every", 1000)
    for stretch in (1, 3):
        assert np.array_equal(problem.train(method, *noisy, "--log-every", stretch), whole)
    resumable = (method, *noisy, "--checkpoint-every", 17)
    problem.train(*resumable, iterations=17, out="cut", ranks=2)
    assert np.array_equal(problem.train(*resumable, "--resume", out="cut", ranks=3), whole)


def quadratic(trackgrad, method, spec, *options):
    words = ("train", "--problem", f"quadratic:{spec}", *method_options(method), *options)
    trackgrad(*words, "--step", STEP, "--tolerance", 0, "--out", "out")
    return np.load(trackgrad.folder / "out" / "nodes.npy")


@pytest.mark.parametrize("method", METHODS)
def test_same_bits_on_two_threads(trackgrad, method):
    run = (method, "dim=1001,sigma=1,zeta=1,mu=0.1", "--network", "ring:65", "--iterations", 5)
    one, two = (quadratic(trackgrad, *run, "--threads", count) for count in (1, 2))
    assert np.array_equal(one, two)


@pytest.mark.parametrize("method", METHODS)
def test_float32_does_not_drift(problem, method):
    single = problem.train(method, "--precision", "f32", "--batch", "full", iterations=100_000)
    assert_close(single, problem.expected(method, 3000), 2e-5)


@pytest.mark.parametrize("method", sorted(set(METHODS) - {"beer", "choco-sgd", "compressed-gt"}))
def test_float32_does_not_drift_under_noise(problem, method):
    # Not with compression, where a rounding error changes which coordinates are sent.
    single, double = (
        problem.train(method, "--precision", precision, "--batch", 2, iterations=100_000)
        for precision in ("f32", "f64")
    )
    roundings = PARAMETERS["mudag"]["rounds"] if method == "mudag" else 1  # that its u adds up
    assert_close(single, double, 2e-5 * roundings**0.5)


@pytest.mark.parametrize("method", ["gt", "diging", "aug-dgm"])
def test_matches_other_libraries(trackgrad, reference, method):
    folder = reference / "trajectories"
    trackgrad(
        *("train", folder / "least-squares.csv", "--label", "b", "--split", "column:node"),
        *("--model", "least-squares", "--l2", 0, "--no-intercept", "--network", "ring:6"),
        *("--step", 0.1, "--iterations", 50, "--tolerance", 0, "--method", method, "--out", "out"),
    )
    expected = np.loadtxt(folder / f"{method}.csv", delimiter=",")
    assert_close(np.load(trackgrad.folder / "out" / "nodes.npy"), expected)


def test_the_documented_example_is_gradient_tracking(problem):
    page = (ROOT / "docs" / "language.md").read_text()
    (problem.trackgrad.folder / "mine").write_text(re.search(r"```\n(.*?)```", page, re.S)[1])
    assert_close(problem.train("mine"), problem.expected("gt"))


def random_statements(draw, depth=0):
    """Lines that keep the variables bounded, in a spelling that is almost Python."""

    def vector(size):
        if size == 0:
            return draw.choice("xabc")
        left, right = vector(size - 1), vector(draw.randrange(size))
        forms = ("W({})", "D({})/2", "(mean({}) + {})/2", "(W({}) + {})/2", "-{}", "({} + 1)/2")
        forms += ("({} - step*grad({}))", "({}/2 - ({} - x)/4)", "({}/(t + 1) + {}/2)")
        forms += ("({} + a + b - c + {})/5", "{}/(1 + a*a)")
        return draw.choice(forms).format(left, right)

    lines = []
    for _ in range(draw.randint(1, 4)):
        if depth < 2 and draw.random() < 0.25:
            lines.append(draw.choice(["repeat 2", "every 2", "every 3"]))
            lines += ["  " + line for line in random_statements(draw, depth + 1)]
        else:
            lines.append(f"{draw.choice('xabc')} = {vector(draw.randrange(4))}")
    return lines


@pytest.mark.parametrize("seed", range(60))
def test_a_random_method_does_what_it_says(problem, seed):
    start = ["a = grad(x)", "b = a", "c = 1", "x = W(x - a)"]
    iterate = [*random_statements(random.Random(seed)), "x = (x + a - b + c)/3"]
    text = "\n  ".join(["start", *start]) + "\n" + "\n  ".join(["iterate", *iterate])
    python = re.sub(r"repeat (\d)", r"for _ in range(\1):", "\n".join(iterate))
    python = re.sub(r"every (\d)", r"if t % \1 == 0:", python)

    w, ones = problem.plain.W(1), np.ones((NODES, FEATURES))
    names = {"x": 0 * ones, "step": STEP, "grad": lambda v: problem.plain.grad(v * ones)}
    names |= {"W": lambda v: w @ (v * ones), "D": lambda v: w @ (v * ones) - v}
    names["mean"] = lambda v: (v * ones).mean(axis=0) * ones
    exec("\n".join(start), names)
    for names["t"] in range(1, 12):
        exec(python, names)
    actual = problem.train(text, "--log-every", 1 + seed % 12, iterations=11)
    np.testing.assert_allclose(actual, names["x"] * ones, rtol=1e-12, atol=1e-12, err_msg=text)
