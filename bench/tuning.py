"""How good and how cheap `compare --step tune` is, against a fine grid of steps.

The grid spans 1/32 to 32 times the automatic step, six steps to each factor of 2. It is charged
little: a run that diverges stops at once, and no run goes past three times the tuned iterations,
which a real grid could not know. Costs count iterations, so they do not depend on the machine.
"""

import argparse
import json
import subprocess
import tempfile
from pathlib import Path
from typing import Any

import numpy as np

ROOT = Path(__file__).resolve().parents[1]

# A name, and the words of the command. Names that end in .npy are tables made below.
TARGETS = {
    "quadratic, gt, ring": "--problem quadratic:dim=20,zeta=3,L=10 --network ring:16 --method gt",
    "quadratic, gt, slow ring": "--problem quadratic:dim=8,zeta=3 --network ring:48 --method gt",
    "quadratic, gt, small c": "--problem quadratic:dim=20,zeta=1,L=4 --network ring:12"
    " --weights self:0.05 --method gt",
    "quadratic, d2, torus": "--problem quadratic:dim=20,zeta=3,L=100 --network torus:4x4"
    " --method d2",
    "quadratic, extra, star": "--problem quadratic:dim=20,zeta=3,L=30 --network star:12"
    " --method extra",
    "quadratic, dsgd, to 1e-3": "--problem quadratic:dim=20,zeta=1,L=3 --network ring:8"
    " --method dsgd --tolerance 1e-3",
    "least squares, gt": "regression.npy --l2 1e-3 --split sorted --network ring:8 --method gt",
    "least squares, nids": "regression.npy --l2 1e-3 --split sorted --network path:8 --method nids",
    "logistic, gt": "classes.npy --l2 1e-3 --split sorted --network ring:8 --method gt",
    "logistic, diging": "classes.npy --l2 1e-3 --network torus:3x3 --method diging",
    "logistic, gt, lossy": "classes.npy --l2 1e-2 --split sorted --drop 0.3 --method gt",
    "logistic, central": "classes.npy --l2 1e-4 --method central",
}
BUDGETS = {
    "noisy quadratic, gt": "--problem quadratic:dim=200,sigma=1,zeta=1,L=10 --method gt",
    "noisy quadratic, dsgd": "--problem quadratic:dim=200,sigma=1,zeta=3,L=10 --method dsgd",
    "logistic, dsgd": "classes.npy --l2 1e-3 --split sorted --method dsgd",
}
BUDGET = 2000


def write_tables(folder: Path, seed: int) -> None:
    random = np.random.default_rng(seed)
    features = random.normal(size=(600, 15)) * np.geomspace(0.2, 1.5, 15)
    scores = features @ random.normal(size=15) + random.normal(size=600)
    np.save(folder / "regression.npy", np.column_stack([features, scores]))
    np.save(folder / "classes.npy", np.column_stack([features, scores > 0]))


def compare(command: list[str], folder: Path) -> list[dict[str, Any]]:
    printed = subprocess.run([*command, "--json"], cwd=folder, check=True, capture_output=True)
    runs: list[dict[str, Any]] = json.loads(printed.stdout)["runs"]
    return runs


def run_grid(command: list[str], folder: Path, iterations: int) -> list[dict[str, Any]]:
    automatic = compare([*command, "--step=auto", "--precondition=none", "--iterations=0"], folder)[
        0
    ]
    steps = [f"--step={automatic['step'] * 2 ** (k / 6):.4g}" for k in range(-30, 31)]
    return compare([*command, *steps, "--iterations", str(iterations)], folder)


def print_row(name: str, tuned: dict[str, Any], grid: list[dict[str, Any]], ratio: float) -> None:
    cost = tuned["tuning"]["iterations"] / sum(run["iterations"] for run in grid)
    print(
        f"{name:28}{tuned['iterations']:11}{tuned['tuning']['trials']:8}{ratio:14.2f}{cost:13.2f}"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--program", type=Path, default=ROOT / "build" / "trackgrad")
    parser.add_argument("--seed", type=int, default=0)
    arguments = parser.parse_args()
    start = [str(arguments.program.resolve()), "compare", "--seed", str(arguments.seed)]
    header = f"{'iterations':>11}{'trials':>8}{'/ grid best':>14}{'cost / grid':>13}"
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        write_tables(folder, arguments.seed)
        print(f"{'iterations to a target':28}{header}")
        for title, words in TARGETS.items():
            command = [*start, *words.split()]
            command += [] if "--tolerance" in words else ["--tolerance", "1e-8"]
            tuned = compare([*command, "--step", "tune"], folder)[0]
            grid = run_grid(command, folder, 3 * tuned["iterations"])
            best = min(run["iterations"] for run in grid if run["status"] == "converged")
            needed = tuned["iterations"] if tuned["status"] == "converged" else float("inf")
            print_row(title, tuned, grid, needed / best)
        print(f"\n{'error after a budget':28}{header}")
        for title, words in BUDGETS.items():
            command = [*start, "--tolerance", "0", *words.split()]
            tuned = compare([*command, "--step", "tune", "--iterations", str(BUDGET)], folder)[0]
            grid = run_grid(command, folder, BUDGET)
            error = "relative_error" if "--problem" in words else "gap"
            least = min(run[error] for run in grid if run["status"] == "finished")
            print_row(title, tuned, grid, tuned[error] / least)


if __name__ == "__main__":
    main()
