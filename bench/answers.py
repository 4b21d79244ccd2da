"""The time to an answer: trackgrad over a label-sorted ring of 8, beside central solvers.

    answers.py [FILE[:L1] ...]

A file is LIBSVM, or a .npy table whose last column is the label. Without files, it makes a tall, a
sparse, a wide and a many-class task. Every solver has the data in memory and all cores, and must
come within a relative gap of 1e-8. A central one is timed at the loosest tolerance that does so.
"""

from __future__ import annotations

import statistics
import sys
import time
import warnings
from collections.abc import Iterator
from typing import Any

import numpy as np
import scipy.sparse
import trackgrad
from scipy.special import logsumexp
from sklearn.datasets import load_svmlight_file
from sklearn.linear_model import LogisticRegression

GAP = 1e-8
Task = tuple[str, Any, Any, float]


def labelled(rng: np.random.Generator, rows: Any, classes: int) -> Any:
    scores = rows @ rng.standard_normal((rows.shape[1], classes))
    return (3 * scores / scores.std() + rng.gumbel(size=scores.shape)).argmax(1)


def made_tasks() -> Iterator[Task]:
    rng = np.random.default_rng(0)
    for name, count, width, classes in [
        ("tall", 200_003, 27, 2),
        ("wide", 150, 7001, 2),
        ("many classes", 1701, 503, 21),
    ]:
        rows = rng.standard_normal((count, width)) + 0.5 * rng.standard_normal((count, 1))
        labels = labelled(rng, rows, classes)
        yield name, rows, labels, 0.0
        if name == "wide":
            yield "wide, l1", rows, labels, 0.05
    words = rng.zipf(1.2, 6001 * 30) % 40_009
    text = scipy.sparse.csr_matrix((np.ones(len(words)), (np.arange(len(words)) // 30, words)))
    labels = labelled(rng, text, 2)
    yield "sparse", text, labels, 0.0
    yield "sparse, l1", text, labels, 1e-3


def read_task(word: str) -> Task:
    path, _, l1 = word.partition(":")
    if path.endswith(".npy"):
        table = np.load(path).astype(float)
        return word, np.ascontiguousarray(table[:, :-1]), table[:, -1], float(l1 or 0)
    rows, labels = load_svmlight_file(path)
    rows.indices, rows.indptr = rows.indices.astype(np.int32), rows.indptr.astype(np.int32)
    return word, rows, labels, float(l1 or 0)


def objective(model: Any, rows: Any, labels: Any, l1: float) -> float:
    scores = rows @ model.coef_.T + model.intercept_
    scores = np.c_[np.zeros(len(labels)), scores] if len(model.coef_) == 1 else scores
    own = scores[np.arange(len(labels)), np.searchsorted(model.classes_, labels)]
    penalty = l1 * np.abs(model.coef_).sum() if l1 else (model.coef_**2).sum() / 2 / len(labels)
    return float(np.mean(logsumexp(scores, axis=1) - own) + penalty)


def central_seconds(rows: Any, labels: Any, l1: float, optimum: float) -> float:
    """The fastest of scikit-learn's solvers, among them LIBLINEAR."""
    classes = len(np.unique(labels))
    solvers: list[dict[str, Any]] = [{"solver": "newton-cg"}, {"solver": "lbfgs"}]
    if rows.shape[1] * classes <= 3000:
        solvers.insert(0, {"solver": "newton-cholesky"})
    if l1:  # LIBLINEAR penalises the intercept, but hardly if its feature is large
        solvers = [
            {"solver": "liblinear", "l1_ratio": 1, "intercept_scaling": size}
            for size in (1e2, 1e3, 1e4)
        ]
    best = np.inf
    for solver in solvers:
        for tolerance in 10.0 ** -np.arange(3, 13):
            model = LogisticRegression(
                C=1 / (l1 * len(labels)) if l1 else 1, tol=tolerance, max_iter=2000, **solver
            )
            began = time.perf_counter()
            model.fit(rows, labels)
            seconds = time.perf_counter() - began
            if objective(model, rows, labels, l1) <= optimum * (1 + GAP):
                best = min(best, seconds)
            if seconds >= best or seconds > 20:
                break
    return float(best)


def own_fit(rows: Any, labels: Any, l1: float, **options: Any) -> Any:
    return trackgrad.train(rows, labels, task="classification", split="sorted", l1=l1, **options)


def own_seconds(rows: Any, labels: Any, l1: float, method: str | None) -> float:
    began = time.perf_counter()
    result = own_fit(rows, labels, l1, tolerance=GAP, method=method)
    return time.perf_counter() - began if result.status == "converged" else np.inf


def main() -> None:
    warnings.simplefilter("ignore")
    print("task".ljust(28) + "  central, s   newton, s  speed-up     gt, s  speed-up")
    ratios = []
    for name, rows, labels, l1 in map(read_task, sys.argv[1:]) if sys.argv[1:] else made_tasks():
        optimum = own_fit(rows, labels, l1, method="newton").objective
        central = central_seconds(rows, labels, l1, optimum)
        newton, tracking = (
            statistics.median(own_seconds(rows, labels, l1, method) for _ in range(3))
            for method in ("newton", None)
        )
        ratios.append((central / newton, central / tracking))
        print(
            f"{name[-27:]:<28}{central:>12.3f}{newton:>12.3f}{ratios[-1][0]:>10.2f}"
            f"{tracking:>10.3f}{ratios[-1][1]:>10.2f}",
            flush=True,
        )
    means = [statistics.geometric_mean(column) for column in zip(*ratios)]
    print(f"{'geometric mean':<52}{means[0]:>10.2f}{means[1]:>20.2f}")


if __name__ == "__main__":
    main()
