"""How often the 95% intervals cover the truth, in simulated studies of three sites.

    intervals.py [STUDIES]

Each study has 600 rows, a normal feature, a category of three levels, and sites whose baselines
differ. The classical intervals get data that follow the model. The sandwich gets sampling weights,
and for least squares and Poisson also more variance than the model allows.
"""

from __future__ import annotations

import sys
from typing import Any

import numpy as np
import trackgrad

ROWS, SITES = 600, 3
TRUTH = np.array([0.5, -0.4, 0.3])


def draw(rng: np.random.Generator, model: str, robust: bool) -> dict[str, Any]:
    site = np.arange(ROWS) // (ROWS // SITES)
    rows = np.c_[rng.normal(0.3 * site), np.eye(3)[rng.integers(3, size=ROWS), 1:]]
    z = rows @ TRUTH + 0.4 * site - 0.7
    columns = {"row_weight": rng.uniform(0.5, 3, ROWS)} if robust else {}
    if model == "least-squares":
        labels = z + rng.normal(0, np.exp(rows[:, 0] / 3) if robust else 1, ROWS)
    elif model == "logistic":
        labels = 1.0 * (z > rng.logistic(size=ROWS))
    elif model == "poisson":
        columns["exposure"] = rng.uniform(0.5, 4, ROWS)
        frailty = rng.gamma(4, 1 / 4, ROWS) if robust else 1
        labels = rng.poisson(columns["exposure"] * frailty * np.exp(z))
    else:
        death, end = rng.weibull(1.5, ROWS) * np.exp(-z / 1.5), rng.uniform(0, 4, ROWS)
        labels, columns["time"] = 1.0 * (death < end), np.ceil(365 * np.minimum(death, end))
    return {
        key: np.split(each, SITES) for key, each in (columns | {"X": rows, "y": labels}).items()
    }


def coverage(model: str, robust: bool, studies: int) -> Any:
    rng, covered = np.random.default_rng(0), np.zeros(len(TRUTH))
    options: dict[str, Any] = {"model": model, "robust": robust, "site_intercepts": model != "cox"}
    for _ in range(studies):
        table: Any = trackgrad.train(
            **draw(rng, model, robust), inference=True, **options
        ).coefficients
        own = [table[f"x{j + 1}"] for j in range(len(TRUTH))]
        covered += [row["lower"] <= truth <= row["upper"] for row, truth in zip(own, TRUTH)]
    return 100 * covered / studies


def main() -> None:
    studies = int(sys.argv[1]) if sys.argv[1:] else 1000
    print(f"{'model':<15}{'errors':<11}% of {studies} studies, for each of three terms")
    for model in ("least-squares", "logistic", "poisson", "cox"):
        for robust in (False, True):
            shares = "  ".join(f"{share:.1f}" for share in coverage(model, robust, studies))
            print(f"{model:<15}{'sandwich' if robust else 'classical':<11}{shares}", flush=True)


if __name__ == "__main__":
    main()
