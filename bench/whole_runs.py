"""Whole commands, with loading and set-up: against LIBLINEAR, and at ten times the size."""

from __future__ import annotations

import argparse
import json
import os
import tempfile
from dataclasses import replace
from pathlib import Path

import numpy as np
from timing import PROGRAM, execute, median_seconds, train_command
from workloads import L2, Workload, make_data


def census_like(path: Path) -> Path:
    """One-hot answers to 14 questions, of a9a's size, for when that file is not at hand."""
    rng = np.random.default_rng(0)
    columns = 1 + 9 * np.arange(14) + np.minimum(rng.geometric(0.4, (32561, 14)) - 1, 8)
    positive = rng.standard_normal(127)[columns].sum(1) + 2 * rng.logistic(size=len(columns)) > 0
    lines = (
        f"{2 * y - 1:+d} {' '.join(f'{j}:1' for j in row)}\n" for y, row in zip(positive, columns)
    )
    path.write_text("".join(lines))
    return path


def report(name: str, ours: float, other: str, theirs: float) -> None:
    print(f"{name:34} {1e3 * ours:8.1f} ms = {ours / theirs:5.2f} x {other}", flush=True)


def against_liblinear(data: Path, folder: Path) -> None:
    train = [
        PROGRAM,
        "train",
        data,
        "--l2",
        L2,
        "--no-intercept",
        "--split",
        "sorted",
        "--network",
        "ring:8",
    ]
    summary = json.loads(execute(*train, "--json", "--out", folder).output)
    print(f"{data.name}: {summary['status']} after {summary['iterations']} iterations")
    central = [
        "liblinear-train",
        "-q",
        "-s",
        0,
        "-e",
        1e-6,
        "-c",
        1 / (L2 * summary["rows"]),
        data,
        folder / "central",
    ]
    report(
        "train, with --out",
        median_seconds(*train, "--out", folder),
        "liblinear-train",
        median_seconds(*central),
    )
    theirs = median_seconds("liblinear-predict", "-q", data, folder / "central", os.devnull)
    report(
        "predict",
        median_seconds(PROGRAM, "predict", folder / "model.json", data),
        "liblinear-predict",
        theirs,
    )

    fixed = [*train[2:], "--step", 0.1, "--tolerance", 0, "--iterations", 1000]
    fixed += ["--out", folder, "--overwrite"]
    alone = median_seconds(PROGRAM, "train", *fixed, repeats=3)
    saving = median_seconds(PROGRAM, "train", *fixed, "--checkpoint-every", 100, repeats=3)
    report("1000 iterations, 10 checkpoints", saving, "none", alone)
    together = median_seconds(PROGRAM, "compare", *fixed, "--method", "gt", "--seeds", 8, repeats=3)
    report("compare, 8 seeds", together, "8 runs of train", 8 * alone)


def growth(folder: Path) -> None:
    dense = Workload("logistic", "ring", 64, 200, rows=400)
    sparse = Workload("logistic", "ring", 16, 100_000, rows=2000, entries=20)
    quadratic = Workload("quadratic", "ring", 100_000, 16)
    for size, base in [
        ("nodes", quadratic),
        ("rows", dense),
        ("features", dense),
        ("rows", sparse),
        ("features", sparse),
    ]:
        runs = []
        for workload in base, replace(base, **{size: 10 * getattr(base, size)}):
            path = (
                make_data(workload, np.random.default_rng(0)).save(folder)
                if workload.rows
                else None
            )
            runs.append(
                min(
                    (execute(*train_command(workload, path, 100)) for _ in range(3)),
                    key=lambda run: run.seconds,
                )
            )
        time, memory = runs[1].seconds / runs[0].seconds, runs[1].peak_bytes / runs[0].peak_bytes
        print(
            f"10x the {size:8} {time:5.1f}x the time, {memory:4.1f}x the memory of {base}",
            flush=True,
        )
    million = execute(*train_command(Workload("quadratic", "torus", 10**6, 16), None, 100))
    setup = million.seconds - json.loads(million.output)["loop_seconds"]
    print(
        f"torus:1000x1000, d=16: {million.peak_bytes / 1e9:.2f} GB, {setup:.1f} s outside the loop"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "data", nargs="?", type=Path, help="a LIBSVM file with two classes, such as a9a"
    )
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        against_liblinear(
            arguments.data or census_like(Path(scratch) / "census-like"), Path(scratch)
        )
        growth(Path(scratch))


if __name__ == "__main__":
    main()
