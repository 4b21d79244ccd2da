"""Methods that a user writes in the language, beside the same recursions in jitted JAX."""

from __future__ import annotations

import argparse
import tempfile
from pathlib import Path
from typing import Any

import numpy as np
from baselines import jax_loops, node_arrays, seconds_per_iteration
from timing import time_command
from workloads import HEADLINE, STEP, make_data

ADAM = """
start
  m = 0; v = 0
iterate
  g = grad(x)
  m = 0.9*m + 0.1*g
  v = 0.999*v + 0.001*g^2
  x = W(x) - step*(m/(1 - 0.9^t))/(sqrt(v/(1 - 0.999^t)) + 1e-8)
"""

CLIPPED_GT = """
start
  g = grad(x); y = g
iterate
  x = W(x - step*min(1, 0.5/norm(y))*y)
  h = grad(x)
  y = W(y) + h - g
  g = h
"""


def adam(xp: Any, mix: Any, gradient: Any, t: Any, state: Any) -> Any:
    x, m, v = state
    g = gradient(x)
    m, v = 0.9 * m + 0.1 * g, 0.999 * v + 0.001 * g**2
    return mix(x) - STEP * (m / (1 - 0.9**t)) / (xp.sqrt(v / (1 - 0.999**t)) + 1e-8), m, v


def clipped_gt(xp: Any, mix: Any, gradient: Any, t: Any, state: Any) -> Any:
    x, y, old = state
    x = mix(x - STEP * xp.minimum(1, 0.5 / xp.linalg.norm(y, axis=1, keepdims=True)) * y)
    g = gradient(x)
    return x, mix(y) + g - old, g


METHODS = {
    "Adam": (ADAM, adam, lambda x, g: (x, 0 * x, 0 * x)),
    "clipped GT": (CLIPPED_GT, clipped_gt, lambda x, g: (x, g, g)),
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", default=["many", "dense"], metavar="|".join(HEADLINE))
    parser.add_argument("--seconds", type=float, default=0.5, help="of each timing")
    arguments = parser.parse_args()

    print("Microseconds per iteration. trackgrad's include its default logging.")
    print(f"{'':18} {'trackgrad':>9} {'JAX':>9} {'speed-up':>9}")
    with tempfile.TemporaryDirectory() as scratch:
        for name in arguments.names:
            workload = HEADLINE[name]
            data = make_data(workload, np.random.default_rng(0)) if workload.rows else None
            path = data.save(Path(scratch)) if data else None
            for title, (equations, recursion, first_state) in METHODS.items():
                ours = time_command(workload, path, 3 * arguments.seconds, "--method", equations)
                loops = jax_loops(workload, *node_arrays(workload, data), recursion, first_state)
                theirs = min(seconds_per_iteration(loop, arguments.seconds) for loop in loops)
                times = f"{1e6 * ours:9.1f} {1e6 * theirs:9.1f} {theirs / ours:8.1f}x"
                print(f"{name:7}{title:11} {times}", flush=True)


if __name__ == "__main__":
    main()
