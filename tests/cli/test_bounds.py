"""trackgrad bounds, against the formulas written plainly and against NumPy."""

import numpy as np
import pytest
from pytest import approx
from scipy.linalg import solve_discrete_lyapunov
from scipy.special import logsumexp, softmax

NODES, ROWS, BATCH = 4, 120, 5


def values(analysis):
    return [term["value"] for term in analysis["terms"].values()]


def ring(n, own):
    shift = np.roll(np.eye(n), 1, axis=0)
    return own * np.eye(n) + (1 - own) / 2 * (shift + shift.T)


def test_rates_follow_the_formulas(trackgrad):
    L, mu, s, z, R, F, e = 7.0, 0.3, 2.0, 5.0, 3.0, 11.0, 1e-3
    given = ("--L", L, "--mu", mu, "--sigma", s, "--zeta", z, "--R0", R, "--F0", F, "--epsilon", e)
    bounds = trackgrad.json("bounds", "--network", "torus:4x4", *given)
    n, p, c, log = 16, 0.64, 0.64, np.log(1 / e)
    noise, drift = s**2 / (mu * n * e), np.sqrt(L / e) / mu
    expected = {
        "strongly_convex": [
            [noise, drift * s / (p**0.5 * c), L / (mu * p * c) * log],
            [noise, drift * (z + p**0.5 * s) / p, L / (mu * p) * log],
            [noise, drift * s / p**0.5, L / (mu * p) * log],
            [L**3 / (mu**3 * p**2) * log],
            [L**2 / (mu**2 * p**2) * log],
            [(L / mu + 1 / p**2) * log],
            [noise, drift * s / p**1.5, None],
        ],
        "convex": [
            [R**2 * t for t in (s**2 / n / e**2, (L / p) ** 0.5 * s / c / e**1.5, L / (p * c * e))]
        ],
        "non_convex": [
            [L * F * t for t in (s**2 / n / e**2, s / (p**0.5 * c * e**1.5), 1 / (p * c * e))],
            [],
            [L * n * s**2 / e**2, L * n / (p**3 * e)],
            [None, None],
        ],
    }
    for regime, rows in expected.items():
        analyses = bounds["regimes"][regime]["analyses"]
        assert [values(analysis) for analysis in analyses] == [approx(row) for row in rows]
        assert analyses[0]["iterations"] == approx(sum(rows[0]))
        assert analyses[0]["dominant"] == ["noise", "drift", "descent"][np.argmax(rows[0])]
    assert bounds["consensus_iterations"] == approx(log / p)
    d2 = bounds["regimes"]["strongly_convex"]["analyses"][2]
    assert d2["iterations"] is None and "8/9" in d2["obstacle"]


def test_d2_covers_an_even_ring_and_noise_shortens_the_step(trackgrad):
    quiet = trackgrad.json("bounds", "--network", "ring:16", "--mu", 1)
    assert all(a["iterations"] for a in quiet["regimes"]["strongly_convex"]["analyses"][:6])
    noisy = ("--mu", 1, "--sigma", 3, "--iterations", 10_000)
    step = trackgrad.json("bounds", "--network", "ring:16", *noisy)["step"]
    assert step == approx(np.log(4 * 16 * 10_000 / 9) / 20_000) and step < quiet["step"]


def recursion(method, lam, step, h):
    """One mode as state⁺ = A state + B noise, from the methods as the papers print them."""
    a = step * h
    if method == "dsgd":
        return np.array([[lam * (1 - a)]]), np.array([-lam * step])
    if method == "d2":  # x, the x before, the noise before
        A = [[lam * (2 - a), -lam * (1 - a), lam * step], [1, 0, 0], [0, 0, 0]]
        return np.array(A), np.array([-lam * step, 0, 1])
    A = [[lam, -lam * step, 0], [h * (lam - 1), lam * (1 - a), -1], [0, 0, 0]]  # x, y, the noise
    return np.array(A), np.array([0, 1, 1])


@pytest.mark.parametrize(("own", "step"), [(0.4, 0.05), (0.25, 0.45)])
def test_floors_solve_the_lyapunov_equations(trackgrad, own, step):
    problem = ("--problem", "quadratic:dim=3,sigma=2,zeta=3,mu=1.5,L=2.5", "--step", step)
    bounds = trackgrad.json("bounds", "--network", "ring:6", "--weights", f"self:{own}", *problem)
    modes, curvatures = np.linalg.eigvalsh(ring(6, own))[:-1], (1.5, 2, 2.5)
    for exact in bounds["quadratic"]["methods"]:
        systems = [recursion(exact["method"], lam, step, h) for lam in modes for h in curvatures]
        variance = sum(solve_discrete_lyapunov(A, np.outer(B, B))[0, 0] for A, B in systems)
        assert exact["consensus_error"] == approx(variance * 4 / 3 / 6)
        mean = sum(step**2 * 4 / 18 / (1 - (1 - step * h) ** 2) for h in curvatures)
        assert exact["distance"] == approx(mean)
    W, spread = ring(6, own), np.eye(6) - 1 / 6
    kept = [np.linalg.solve(np.eye(6) - (1 - step * h) * W, step * W @ spread) for h in curvatures]
    bias = 9 * np.mean([np.sum(k**2) / 5 for k in kept])
    assert [exact["bias"] for exact in bounds["quadratic"]["methods"]] == approx([0, bias, 0])


def test_stable_steps_end_where_the_recursion_stops_contracting(trackgrad):
    problem = ("--problem", "quadratic:dim=2,mu=1.5,L=2", "--weights", "self:0.1")
    methods = trackgrad.json("bounds", "--network", "ring:6", *problem)["quadratic"]["methods"]
    for exact in methods:

        def radius(step, method=exact["method"]):
            modes = np.linalg.eigvalsh(ring(6, 0.1))[:-1]
            systems = [recursion(method, lam, step, h)[0] for lam in modes for h in (1.5, 2)]
            return max(abs(1 - 2 * step), *(max(abs(np.linalg.eigvals(A))) for A in systems))

        least, most = exact["least_step"], exact["most_step"]
        assert radius(0.99 * most) < 1 < radius(1.01 * most)
        assert least == 0 or radius(1.01 * least) < 1 < radius(0.99 * least)
    assert [exact["least_step"] > 0 for exact in methods] == [False, False, True]


def loss_parts(model, scores, labels):
    """Each row's loss, its slopes, and its Hessian in the scores."""
    if model == "least-squares":
        slopes = scores - labels[:, None]
        return slopes[:, 0] ** 2 / 2, slopes, np.ones((len(labels), 1, 1))
    logits = np.hstack([0 * scores, scores]) if model == "logistic" else scores
    chances, hot = softmax(logits, axis=1), np.eye(logits.shape[1])[labels.astype(int)]
    hessians = chances[:, :, None] * (np.eye(logits.shape[1]) - chances[:, None, :])
    last = slice(-scores.shape[1], None)
    loss = logsumexp(logits, axis=1) - (logits * hot).sum(axis=1)
    return loss, (chances - hot)[:, last], hessians[:, last, last]


def constants_by_numpy(model, A, labels, ridge):
    outputs = 3 if model == "softmax" else 1
    penalty = np.repeat(ridge, outputs)

    def at(x):
        loss, slopes, hessians = loss_parts(model, A @ x.reshape(-1, outputs), labels)
        rows = (A[:, :, None] * slopes[:, None, :]).reshape(ROWS, -1) + penalty * x
        hessian = np.einsum("ri,rj,rkl->ikjl", A, A, hessians).reshape(len(x), -1) / ROWS
        if model == "softmax":  # fills in the direction in which the loss is flat
            hessian += np.kron(A.T @ A / ROWS, np.ones((3, 3)))
        return loss.mean() + penalty @ x**2 / 2, rows, hessian + np.diag(penalty)

    x = np.zeros(len(penalty))
    start, first_rows, _ = at(x)
    for _ in range(30):
        least, rows, hessian = at(x)
        x = x - np.linalg.solve(hessian, rows.mean(axis=0))
    kappa = {"least-squares": 1, "logistic": 0.25, "softmax": 0.5}[model]
    bounds = [kappa * a.T @ a / len(a) + np.diag(ridge) for a in np.split(A, NODES)]
    spreads = [part.var(axis=0).sum() for r in (first_rows, rows) for part in np.split(r, NODES)]
    scale = np.outer(*2 * [np.diag(hessian) ** -0.5])
    return {
        "L": max(np.linalg.eigvalsh(bound)[-1] for bound in bounds),
        "mu": 1 / np.linalg.eigvalsh(np.linalg.inv(hessian * scale) * scale)[-1],
        "sigma": np.sqrt(max(spreads) / BATCH),
        "zeta": np.sqrt(np.mean([np.sum(r.mean(axis=0) ** 2) for r in np.split(rows, NODES)])),
        "R0": np.linalg.norm(x),
        "F0": start - least,
    }


@pytest.mark.parametrize("model", ["least-squares", "logistic", "softmax"])
@pytest.mark.parametrize("scales", [(1, 1, 1), (1e-2, 3, 1e7)])
@pytest.mark.parametrize("intercept", [True, False])
def test_constants_match_numpy(trackgrad, tmp_path, model, scales, intercept):
    random = np.random.default_rng(1)
    A = random.normal(2, 1, size=(ROWS, 3))
    labels = np.sort(random.normal(size=ROWS))
    A[:, 1] += labels
    if model != "least-squares":
        labels = np.digitize(labels, [0.2] if model == "logistic" else [-0.5, 0.5]).astype(float)
    A *= scales
    np.save(tmp_path / "table.npy", np.column_stack([A, labels]))
    bounds = trackgrad.json(
        *("bounds", "table.npy", "--model", model, "--l2", 0.01, "--batch", BATCH),
        *("--network", f"ring:{NODES}", "--split", "contiguous"),
        *([] if intercept else ["--no-intercept"]),
    )
    A = np.column_stack([A, np.ones(ROWS)]) if intercept else A
    expected = constants_by_numpy(model, A, labels, np.array([0.01] * 3 + [0] * intercept))
    assert bounds["mu_at_optimum"] == approx(expected["mu"], rel=1e-4)
    if model != "least-squares":
        expected["mu"] = min(expected["mu"], 0.01)
    assert bounds["constants"] == approx({**expected, "epsilon": 1e-6}, rel=1e-4)
    estimated = model != "least-squares" and intercept
    assert (bounds["origins"]["mu"]["kind"] == "estimate") == estimated


def test_the_suggested_step_converges_and_given_constants_win(trackgrad, tmp_path):
    np.save(tmp_path / "table.npy", np.random.default_rng(2).normal(size=(ROWS, 5)))
    problem = ("table.npy", "--network", "ring:12", "--split", "sorted")
    measured = trackgrad.json("bounds", *problem)
    assert trackgrad.json("train", *problem, "--step", measured["step"])["status"] == "converged"
    given = trackgrad.json("bounds", *problem, "--L", 99)
    assert given["constants"] == {**measured["constants"], "L": 99}
    assert given["origins"]["L"]["kind"] == "given"


def test_what_cannot_be_measured_is_not_called_exact(trackgrad, tmp_path):
    (tmp_path / "apart.csv").write_text("".join(f"{k},{k % 3},{k > 19}\n" for k in range(40)))
    apart = trackgrad.json("bounds", "apart.csv", "--l2", 0)
    assert apart["origins"]["R0"]["kind"] == "estimate" and apart["notes"]
    mlp = trackgrad.json("bounds", "apart.csv", "--model", "mlp:4", "--batch", 2)
    assert mlp["constants"]["R0"] is None and mlp["regimes"]["convex"]["analyses"] == []
    assert (
        mlp["constants"]["sigma"] > 0 and mlp["regimes"]["non_convex"]["analyses"][0]["iterations"]
    )


@pytest.mark.parametrize(
    ("model", "kind"),
    [
        (["logistic"], "exact"),
        (["huber"], "bound"),
        (["poisson"], "estimate"),
        (["cox", "--time", "time"], "estimate"),
    ],
)
def test_only_a_curvature_that_is_reached_and_never_passed_is_exact(
    trackgrad, tmp_path, model, kind
):
    rows = "".join(f"{k % 7},{k + 1},{int(k % 3 == 0)}\n" for k in range(40))
    (tmp_path / "rows.csv").write_text("dose,time,event\n" + rows)
    bounds = trackgrad.json("bounds", "rows.csv", "--model", *model)
    assert bounds["origins"]["L"]["kind"] == kind
    assert "--l2 0" in trackgrad.refusal("bounds", "rows.csv", "--model", *model, "--inference")


def test_text_says_what_is_left_out_and_bad_input_is_refused(trackgrad):
    assert "Constants and logarithms are left out" in trackgrad("bounds").stdout
    assert "above L" in trackgrad.refusal("bounds", "--L", 1, "--mu", 2)
    assert "positive" in trackgrad.refusal("bounds", "--epsilon", 0)
    assert "--sigma" in trackgrad.refusal("bounds", "--sigma", "nan")
    assert "undirected" in trackgrad.refusal("bounds", "--network", "directed-ring:8")
