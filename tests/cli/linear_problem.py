"""A linear model's objective and optimum, found without trackgrad, also on badly scaled data."""

import json
from dataclasses import dataclass

import numpy as np
from scipy.optimize import linprog, minimize


@dataclass
class Problem:
    a: np.ndarray
    y: np.ndarray
    model: str  # as for --model. Huber's threshold is 1
    l2: float
    l1: float = 0

    @property
    def outputs(self):
        return int(self.y.max()) + 1 if self.model == "softmax" else 1

    @property
    def is_regression(self):
        return self.model in ("least-squares", "huber")

    def arguments(self, folder):
        """Writes data.csv, with the features f0, f1, ..., and returns the command to train."""
        header = ",".join([*(f"f{j}" for j in range(self.a.shape[1])), "y"])
        table = np.c_[self.a, self.y]
        np.savetxt(folder / "data.csv", table, "%.17g", ",", header=header, comments="")
        return ["train", "data.csv", "--model", self.model, "--l2", self.l2, "--l1", self.l1]

    def loss(self, z, y):
        """The mean loss of the scores z, and each row's derivatives and Hessian."""
        if self.is_regression:
            r = z - y[:, None]
            slope = np.clip(r, -1, 1) if self.model == "huber" else r
            curvature = np.maximum(slope == r, 1e-6)  # not 0, so that Newton's step exists
            return (slope * (r - slope / 2)).mean(), slope, curvature[:, :, None]
        outputs, z = self.outputs, np.c_[np.zeros(len(z)), z] if self.model == "logistic" else z
        chosen = np.eye(z.shape[1])[y.astype(int)]
        z = z - (z * chosen).sum(1, keepdims=True)
        losses = np.logaddexp.reduce(z, 1, keepdims=True)
        p = np.exp(z - losses)
        slope = p * (1 - chosen)  # the chosen class gets minus the others' sum, without cancelling
        slope -= chosen * slope.sum(1, keepdims=True)
        hessian = -p[:, :, None] * p[:, None, :] * (1 - np.eye(z.shape[1]))
        hessian -= hessian.sum(2, keepdims=True) * np.eye(z.shape[1])
        return losses.mean(), slope[:, -outputs:], hessian[:, -outputs:, -outputs:]

    def value_of(self, folder):
        """The objective of the model that a run saved, in extended precision."""
        (layer,) = json.loads((folder / "model.json").read_text())["layers"]
        w = np.array(layer["weights"], np.longdouble)
        loss = self.loss(self.a @ w.T + layer["intercepts"], self.y)[0]
        return float(loss + self.l2 / 2 * (w**2).sum() + self.l1 * np.abs(w).sum())

    def centred(self):
        """The features less their medians, with a column of ones, and the targets likewise."""
        a = np.c_[self.a - np.median(self.a, 0), np.ones(len(self.a))]
        return a, self.y - self.is_regression * np.median(self.y)

    def least(self):
        return self.by_bounded_quasi_newton() if self.l1 else self.by_newton()

    def by_newton(self):
        """A feature that nearly repeats the one before is replaced by their difference."""
        a, y = self.centred()
        to_weights = np.eye(a.shape[1])[:-1]
        for j in reversed(range(1, a.shape[1] - 1)):
            if np.std(a[:, j] - a[:, j - 1]) < 0.1 * np.std(a[:, j]):
                a[:, j] -= a[:, j - 1]
                to_weights[j - 1, j] = -1

        def f(x):
            return self.loss(a @ x, y)[0] + self.l2 / 2 * ((to_weights @ x) ** 2).sum()

        x = np.zeros((a.shape[1], self.outputs))
        penalty = self.l2 * to_weights.T @ to_weights
        for _ in range(500):
            _, slope, curvature = self.loss(a @ x, y)
            g = (a.T @ slope / len(a) + penalty @ x).ravel()
            h = np.tensordot(a, a[:, None, :, None] * curvature[:, :, None, :], (0, 0)) / len(a)
            h = h.reshape(x.size, x.size) + np.kron(penalty, np.eye(self.outputs))
            scale = 1 / np.sqrt(np.where(np.diag(h) > 0, np.diag(h), 1))
            move = scale * np.linalg.lstsq(h * scale * scale[:, None], scale * g, 1e-14)[0]
            value = f(x)
            if move @ g <= 1e-14 * value:
                return value
            while f(x - move.reshape(x.shape)) > value:
                move /= 2
            x -= move.reshape(x.shape)
        raise AssertionError("Newton's method did not converge")

    def by_bounded_quasi_newton(self):
        """With x = u − v and u, v ≥ 0, the l1 penalty is smooth."""
        a, y = self.centred()
        scale = 1 / np.sqrt((a * a).mean(0))[:, None]
        is_weight = (np.arange(a.shape[1]) < self.a.shape[1])[:, None]

        def f(parts):
            u, v = scale * parts.reshape(2, a.shape[1], self.outputs)
            loss, slope, _ = self.loss(a @ (u - v), y)
            w, pull = is_weight * (u - v), is_weight * self.l1
            g = a.T @ slope / len(a) + self.l2 * w
            value = loss + self.l2 / 2 * (w * w).sum() + (pull * (u + v)).sum()
            return value, (scale * [pull + g, pull - g]).ravel()

        parts, value = np.zeros(2 * a.shape[1] * self.outputs), np.inf
        settings = {"jac": True, "method": "L-BFGS-B", "bounds": [(0, None)] * len(parts)}
        while (found := minimize(f, parts, tol=1e-16, **settings)).fun < value:
            parts, value = found.x, found.fun  # it may stop early, and is then started again
        return value

    def has_no_optimum(self):
        """By linear programming: whether some direction raises a margin and lowers none."""
        if self.is_regression or self.l2 or self.l1:
            return False
        classes, a = np.eye(max(self.outputs, 2)), self.centred()[0]
        a = a[:, a.any(0)]
        left, singular, _ = np.linalg.svd(a / np.abs(a).max(0), full_matrices=False)
        basis = left[:, singular > 1e-13 * singular[0]]
        leads = classes[self.y.astype(int)][:, None] - classes
        margins = np.einsum("ikl,ij->iklj", leads, basis).reshape(len(basis) * len(classes), -1)
        best = linprog(-margins.sum(0), -margins, np.zeros(len(margins)), bounds=(-1, 1))
        return best.fun < -1e-3


def labels(rng, scores, model):
    """Noisy labels for a model, from scores of about unit size with a column per class."""
    if model in ("least-squares", "huber"):
        return scores[:, 0] + 0.5 * rng.standard_t(3, len(scores))
    scores = scores[:, :2] if model == "logistic" else scores
    y = (scores + rng.gumbel(size=scores.shape)).argmax(1)
    y[: scores.shape[1]] = np.arange(scores.shape[1])
    return y * 1.0


def mild_problem(model, seed=0, rows=200, l2=None, l1=0):
    """Four standard normal features. The first has a positive weight, and the last has none."""
    rng = np.random.default_rng(seed)
    a = rng.standard_normal((rows, 4))
    weights = np.array([[0.5, 2, -1], [1, 0, 0.5], [-0.5, 0, 0], [0, 0, 0]])
    return Problem(a, labels(rng, a @ weights, model), model, 1 / rows if l2 is None else l2, l1)
