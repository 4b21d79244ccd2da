"""The time to choose a penalty by cross-validation, beside scikit-learn's LogisticRegressionCV.

    penalties.py [FILE ...]

A file is LIBSVM, or a .npy table whose last column is the label, plain or gzipped. Without files,
it makes a tall task. Both sides try the same 20 penalties on 5 folds by the held-out log
loss, and then fit all rows. They have the data in memory and all cores.
"""

from __future__ import annotations

import gzip
import sys
import time
import warnings
from collections.abc import Iterator
from typing import Any

import numpy as np
import trackgrad
from answers import made_tasks
from sklearn.datasets import load_svmlight_file
from sklearn.linear_model import LogisticRegressionCV
from sklearn.model_selection import StratifiedKFold

FOLDS = 5


def read_tasks(paths: list[str]) -> Iterator[tuple[str, Any, Any]]:
    for path in paths:
        if ".npy" in path:
            with (gzip.open if path.endswith(".gz") else open)(path, "rb") as file:
                table = np.load(file).astype(float)
            yield path, np.ascontiguousarray(table[:, :-1]), table[:, -1]
        else:
            rows, labels = load_svmlight_file(path)
            yield path, rows, labels


def time_own(rows: Any, labels: Any) -> tuple[float, dict[str, Any]]:
    began = time.perf_counter()
    fit = trackgrad.train(rows, labels, task="classification", l2="cv", folds=FOLDS)
    return (time.perf_counter() - began if fit.converged else np.inf), fit.cross_validation


def time_central(rows: Any, labels: Any, penalties: list[float]) -> tuple[float, float]:
    """The seconds and the least held-out loss, by Newton's method unless the rows are wide."""
    narrow = rows.shape[1] <= 1000
    model = LogisticRegressionCV(
        Cs=1 / (np.array(penalties) * len(labels) * (1 - 1 / FOLDS)),
        l1_ratios=(0,),
        cv=StratifiedKFold(FOLDS, shuffle=True, random_state=0),
        scoring="neg_log_loss",
        solver="newton-cholesky" if narrow else "lbfgs",
        use_legacy_attributes=False,
    )
    began = time.perf_counter()
    model.fit(rows, labels)
    return time.perf_counter() - began, float(-model.scores_.mean(axis=0).max())


def main() -> None:
    warnings.simplefilter("ignore")
    made = [next(made_tasks())[:3]]
    print("task".ljust(28) + "  central, s  trackgrad, s  speed-up  their loss    own loss")
    for name, rows, labels in read_tasks(sys.argv[1:]) if sys.argv[1:] else made:
        own, found = time_own(rows, labels)
        central, loss = time_central(rows, labels, [point["penalty"] for point in found["path"]])
        print(
            f"{name[-27:]:<28}{central:>12.2f}{own:>14.2f}{central / own:>10.2f}"
            f"{loss:>12.5f}{found['loss']:>12.5f}",
            flush=True,
        )


if __name__ == "__main__":
    main()
