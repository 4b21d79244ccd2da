"""Measures studies on loopback: `studies.py [delay | mlp | outages [FIRST LAST]]`.

delay     a logistic fit of four sites, through a relay with a round trip of 50 ms
mlp       an iteration of gt with a million parameters, over TLS and under MPI over TCP
outages   seeded trials that cut links and kill sites, against the undisturbed result
"""

import json
import os
import runpy
import shutil
import statistics
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
from cluster import mpirun
from timing import PROGRAM, ROOT, as_words, execute

RIG = runpy.run_path(str(ROOT / "tests" / "cli" / "study_rig.py"))
GT = {"label": "died", "features": "age,dose,ward", "method": "gt"}
ROUND_TRIP = 0.05
REPEATS = 3


@contextmanager
def fresh_study(**how: Any) -> Iterator[Any]:
    with (
        tempfile.TemporaryDirectory() as folder,
        RIG["Study"](PROGRAM, Path(folder), **how) as made,
    ):
        yield made


def timed(study: Any) -> tuple[float, dict[str, Any]]:
    """From the start of the first process to the end of the last."""
    began = time.perf_counter()
    result = study.run()[0]
    return time.perf_counter() - began, result


def delay() -> None:
    for links in (None, "chain"):
        with fresh_study(links=links, relay=RIG["Relay"](ROUND_TRIP / 2)) as study:
            runs = [timed(study) for _ in range(REPEATS)]
        seconds = statistics.median(seconds for seconds, _ in runs)
        print(f"{links or 'fully linked':14}{runs[0][1]['rounds']:4} rounds {seconds:6.2f} s")


def loop_seconds(iterations: int) -> tuple[float, float]:
    """Of two sites and of two ranks. Each is bound to a core, as mpirun binds its ranks."""
    options = GT | {"model": "mlp:1000,1000", "step": 0.001, "iterations": iterations}
    cores = sorted(os.sched_getaffinity(0))
    with fresh_study(count=2, options=options) as study:
        for name, core in zip(study.names, cores):
            os.sched_setaffinity(0, [core])
            study.start(name, "--rows-per-parameter", 0, "--threads", 1, out=False)
        os.sched_setaffinity(0, cores)
        for process in study.processes.values():
            process.wait()
        words = ["train", study.folder / "s{rank}.csv", *as_words(options), "--threads", 1]
        ranks = json.loads(execute(*mpirun("TCP"), PROGRAM, *words, "--json").output)
        return study.results()[0]["loop_seconds"], ranks["loop_seconds"]


def mlp(short: int = 10, long: int = 110) -> None:
    few, many = (np.median([loop_seconds(n) for _ in range(REPEATS)], 0) for n in (short, long))
    for name, (tls, mpi) in {
        "a further iteration": (many - few) / (long - short),
        f"the mean of {long}": many / long,
    }.items():
        print(f"{name:20} TLS {1e3 * tls:.1f} ms, MPI {1e3 * mpi:.1f} ms, ratio {tls / mpi:.2f}")


def outcome(study: Any, name: str, result: dict[str, Any]) -> list[Any]:
    keys = ("status", "objective", "iterations", "coefficients")
    return [study.model(name), *map(result.get, keys)]


def outages(first: int = 0, last: int = 100) -> None:
    kinds: list[dict[str, Any]] = [
        {},
        {"links": "chain"},
        {"links": "ring", "options": GT | {"model": "mlp:1", "iterations": 60}},
    ]
    wrong, cuts, kills = [], 0, 0
    for kind, how in enumerate(kinds):
        with fresh_study(relay=RIG["Relay"](0.001), **how) as study:
            seconds, result = timed(study)
            size, expected = study.relay.carried, outcome(study, "s0", result)
            for seed in (seed for seed in range(first, last) if seed % len(kinds) == kind):
                for name in study.names:
                    shutil.rmtree(study.folder / name)
                results, cut, killed = RIG["disturb"](study, seed, seconds, size)
                cuts, kills = cuts + cut, kills + killed
                if any(outcome(study, *each) != expected for each in zip(study.names, results)):
                    wrong.append(seed)
    print(f"{last - first} trials, {cuts} cuts, {kills} kills; with another result: {wrong}")
    if wrong:
        sys.exit(1)


if __name__ == "__main__":
    PARTS: dict[str, Any] = {"delay": delay, "mlp": mlp, "outages": outages}
    for part in sys.argv[1:2] or PARTS:
        PARTS[part](*map(int, sys.argv[2:]))
