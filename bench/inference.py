"""The time to a table of coefficients, beside statsmodels and lifelines on the pooled rows.

    inference.py [FILE ...]

A file is a .npy table, which may be gzipped, whose last column has two classes. Without files, it
makes a small and a large table for each model. All have the data in memory and all cores. trackgrad
has the rows over a ring of 8. The others get no aliased columns, and their fastest solver counts.
"""

from __future__ import annotations

import gzip
import statistics
import sys
import time
import warnings
from collections.abc import Callable, Iterator
from typing import Any

import lifelines
import numpy as np
import pandas as pd
import statsmodels.api as sm
import trackgrad

SITES = 8
Task = tuple[str, str, Any, Any, dict[str, Any]]  # a name, the model, rows, labels and extras


def made_tasks() -> Iterator[Task]:
    rng = np.random.default_rng(0)
    for count, width in [(1003, 9), (100_003, 23)]:
        rows = rng.standard_normal((count, width)) + 0.5 * rng.standard_normal((count, 1))
        z = rows @ rng.normal(0, 0.7 / np.sqrt(width), width)
        years, days = rng.uniform(0.2, 3, count), np.ceil(rng.exponential(300 * np.exp(-z)))
        name = f"{count} x {width}"
        yield name, "least-squares", rows, z + rng.standard_normal(count), {}
        yield name, "logistic", rows, 1.0 * (z > rng.logistic(size=count)), {}
        yield name, "poisson", rows, rng.poisson(years * np.exp(z)), {"exposure": years}
        yield name, "cox", rows, 1.0 * (days < 365), {"time": np.minimum(days, 365)}


def read_task(path: str) -> Task:
    with gzip.open(path) if path.endswith(".gz") else open(path, "rb") as file:
        table = np.load(file).astype(float)
    labels = 1.0 * (table[:, -1] == table[:, -1].max())
    return path, "logistic", np.ascontiguousarray(table[:, :-1]), labels, {}


def own_fit(model: str, rows: Any, labels: Any, extras: dict[str, Any]) -> Callable[[], Any]:
    if model == "cox":
        rows, labels = (
            [each[site::SITES].copy() for site in range(SITES)] for each in (rows, labels)
        )
        extras = {"time": [extras["time"][site::SITES] for site in range(SITES)]}
    return lambda: trackgrad.train(rows, labels, model=model, inference=True, **extras).coefficients


def central_fits(
    model: str, rows: Any, labels: Any, extras: dict[str, Any]
) -> list[Callable[[], Any]]:
    """Each returns the estimates and their standard errors."""

    def of(result: Any) -> Any:
        return result.params, result.bse

    if model == "cox":
        site = np.arange(len(labels)) % SITES
        frame = pd.DataFrame(rows).assign(time=extras["time"], event=labels, site=site)

        def by_lifelines() -> Any:
            fitted = lifelines.CoxPHFitter().fit(frame, "time", "event", strata="site")
            return fitted.params_, fitted.standard_errors_

        def by_statsmodels() -> Any:
            return of(sm.PHReg(extras["time"], rows, labels, strata=site, ties="efron").fit())

        return [by_lifelines, by_statsmodels]
    design = sm.add_constant(rows)
    if model == "least-squares":
        return [
            lambda: of(sm.OLS(labels, design).fit()),
            lambda: of(sm.OLS(labels, design).fit("qr")),
        ]
    logistic = model == "logistic"
    discrete = sm.Logit if logistic else sm.Poisson
    family = sm.families.Binomial() if logistic else sm.families.Poisson()
    return [
        lambda: of(discrete(labels, design, **extras).fit(disp=False)),
        lambda: of(sm.GLM(labels, design, family, **extras).fit()),
    ]


def timed(fit: Callable[[], Any]) -> tuple[float, Any]:
    """The median of five runs, or of as many as start within three seconds."""
    seconds: list[float] = []
    while len(seconds) < 5 and sum(seconds) < 3:
        began = time.perf_counter()
        result = fit()
        seconds.append(time.perf_counter() - began)
    return statistics.median(seconds), result


def main() -> None:
    warnings.simplefilter("ignore")
    print(f"{'table':<20}{'model':<15}central, s  trackgrad, s  speed-up  estimates  errors")
    for name, model, rows, labels, extras in (
        map(read_task, sys.argv[1:]) if sys.argv[1:] else made_tasks()
    ):
        own, table = timed(own_fit(model, rows, labels, extras))
        kept = np.array([row["status"] != "aliased" for row in table])
        fits = central_fits(model, rows[:, kept[-rows.shape[1] :]], labels, extras)
        central, (estimates, errors) = min(map(timed, fits), key=lambda pair: pair[0])
        ours = table.to_frame()[kept]
        apart = np.max(abs(ours.estimate.to_numpy() - estimates) / errors)
        relative = np.max(abs(ours.std_error.to_numpy() / errors - 1))
        print(
            f"{name[-19:]:<20}{model:<15}{central:>10.4f}{own:>14.4f}{central / own:>10.1f}"
            f"{apart:>11.0e}{relative:>8.0e}",
            flush=True,
        )
    print("Estimates differ by that many standard errors, and errors by that share, at most.")


if __name__ == "__main__":
    main()
