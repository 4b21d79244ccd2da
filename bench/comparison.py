"""The time for a paper's figure by `compare`, beside the grid of steps that it stands in for.

The figure is the manual's: six methods, tuned, with five seeds. The grid runs every method and seed
at each power of 2 from 1/512 to 2. The data is the file given, or else one of the shape of a1a.
"""

import argparse
import tempfile
from pathlib import Path

import numpy as np
from timing import PROGRAM, median_seconds

METHODS = ("dsgd", "qg-dsgdm", "gt", "k-gt", "gt-svrg", "gt-sarah")
WORDS = (
    "--l2 0.01 --no-intercept --network ring:16 --split sorted --batch 8 --iterations 3000"
    " --seeds 5 --overwrite"
)


def write_data(path: Path, rows: int = 1605, features: int = 119, ones: int = 14) -> None:
    random = np.random.default_rng(0)
    weights = random.normal(size=features) / 2
    with path.open("w") as file:
        for _ in range(rows):
            used = np.sort(random.choice(features, ones, replace=False))
            label = 1 if weights[used].sum() + random.logistic() > 0 else -1
            print(label, *(f"{index + 1}:1" for index in used), file=file)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, nargs="?")
    data = parser.parse_args().data
    with tempfile.TemporaryDirectory() as folder:
        if data is None:
            data = Path(folder) / "data.svm"
            write_data(data)
        command = [PROGRAM, "compare", data, *WORDS.split(), "--out", Path(folder) / "study"]
        command += [f"--method={method}" for method in METHODS]
        tuned = median_seconds(*command, repeats=3)
        grid = median_seconds(*command, *(f"--step={2.0**k}" for k in range(-9, 2)), repeats=1)
    print(f"tuned {tuned:.2f} s, a grid of 11 steps {grid:.2f} s, ratio {tuned / grid:.2f}")


if __name__ == "__main__":
    main()
