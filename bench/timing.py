"""Running trackgrad for the benchmarks, through the command line or Python."""

from __future__ import annotations

import json
import os
import statistics
import subprocess
import sys
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from workloads import Data, Workload

ROOT = Path(__file__).resolve().parents[1]
PROGRAM = os.environ.get("TRACKGRAD", str(ROOT / "build" / "trackgrad"))


@dataclass
class Finished:
    seconds: float
    peak_bytes: int
    output: str


def execute(*words: Any) -> Finished:
    """Runs a command. GNU time reports its memory, because a forked child starts with ours."""
    began = time.perf_counter()
    done = subprocess.run(
        ["time", "--format", "%M", *map(str, words)], capture_output=True, text=True
    )
    seconds = time.perf_counter() - began
    if done.returncode not in (0, 4):
        sys.exit(f"{' '.join(map(str, words))} failed:\n{done.stderr}")
    return Finished(seconds, 1024 * int(done.stderr.split()[-1]), done.stdout)


def median_seconds(*words: Any, repeats: int = 7) -> float:
    return statistics.median(execute(*words).seconds for _ in range(repeats))


def as_words(options: dict[str, Any]) -> list[Any]:
    words = []
    for name, value in options.items():
        words += ["--" + name.replace("_", "-")] + ([] if value is True else [value])
    return words


def train_command(workload: Workload, path: Path | None, iterations: int) -> list[Any]:
    options = as_words(workload.options() | {"iterations": iterations, "json": True})
    return [PROGRAM, "train", *([path] if path else []), *options]


def per_iteration(loop_seconds: Callable[[int], float], seconds: float) -> float:
    """The median of three runs of about `seconds`. Default logging is part of that time."""
    count = 10
    while (taken := loop_seconds(count)) < seconds / 4:
        count = round(count * min(100, seconds / taken))
    count = max(count, round(count * seconds / taken))
    return statistics.median(loop_seconds(count) / count for _ in range(3))


def time_command(workload: Workload, path: Path | None, seconds: float, *words: Any) -> float:
    def loop_seconds(count: int) -> float:
        return float(
            json.loads(execute(*train_command(workload, path, count), *words).output)[
                "loop_seconds"
            ]
        )

    return per_iteration(loop_seconds, seconds)


def time_python(workload: Workload, data: Data | None, seconds: float) -> float:
    import trackgrad

    arrays = [data.matrix(workload.features), data.labels] if data else []

    def loop_seconds(count: int) -> float:
        return float(trackgrad.train(*arrays, **workload.options(), iterations=count).loop_seconds)

    return per_iteration(loop_seconds, seconds)
