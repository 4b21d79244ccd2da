"""Gradient tracking in NumPy, PyTorch and JAX, as fast as we know how to write it there.

All nodes share one array, and JAX compiles the whole loop. A baseline's time leaves out set-up,
compilation and metrics, and is that of its fastest way to mix.
"""

from __future__ import annotations

import statistics
import time
import warnings
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

import numpy as np
import scipy.sparse
from workloads import STEP, Data, Workload

Loop = Callable[[int], Any]
LARGEST_DENSE_MIXING = 1000


@dataclass
class Library:
    """What differs between the array libraries."""

    xp: Any
    normal: Callable[[Any], Any]  # of an array's shape and type
    integers: Callable[[int, tuple[int, int]], Any]
    add_rows: Callable[[Any, Any, Any], Any]  # into[index] += rows


def slopes_of(w: Workload, xp: Any, scores: Any, targets: Any) -> Any:
    if w.model == "least-squares":
        return scores - targets
    if not w.classes:
        return 1 / (1 + xp.exp(-scores)) - targets
    powers = xp.exp(scores - xp.amax(scores, -1)[..., None])
    return powers / powers.sum(-1)[..., None] - targets


def gradients(w: Workload, library: Library, x: Any, arrays: list[Any]) -> Any:
    xp, n = library.xp, w.nodes
    if w.model == "quadratic":
        exact = x - arrays[0]
        return exact + w.sigma / w.features**0.5 * library.normal(x) if w.sigma else exact
    if w.batch:
        picks = library.integers(w.rows, (n, w.batch))
        arrays = [array[xp.arange(n)[:, None], picks] for array in arrays]
    values, targets = arrays[:2]

    layers, start = [], 0
    for inputs, outputs in pairwise(w.widths):
        end = start + inputs * outputs
        bias = x[:, None, end : end + outputs] if w.intercept else None
        layers.append((x[:, start:end].reshape(n, inputs, outputs), bias))
        start = end + outputs * w.intercept

    first, bias = layers[0]
    if w.entries:  # arrays[2] numbers the rows of all nodes' first layers, end to end
        table = first.reshape(n * w.features, -1) if first.shape[2] > 1 else first.reshape(-1)
        picked = table[arrays[2]].reshape(*values.shape, -1)
        scores = (values[..., None] * picked).sum(2)
    else:
        scores = values @ first
    later = []
    if w.hidden:
        active = scores + bias
        active = active * (active > 0)
        second, second_bias = layers[1]
        slopes = slopes_of(w, xp, active @ second + second_bias, targets) / values.shape[1]
        later = [active.swapaxes(1, 2) @ slopes, slopes.sum(1)]
        slopes = (slopes @ second.swapaxes(1, 2)) * (active > 0)
        later.insert(0, slopes.sum(1))
    else:
        slopes = slopes_of(w, xp, scores, targets) / values.shape[1]

    if w.entries:
        terms = (values[..., None] * slopes[:, :, None]).reshape(-1, *table.shape[1:])
        front = library.add_rows(w.l2 * table, arrays[2].reshape(-1), terms).reshape(n, -1)
    elif first.shape[2] == 1:
        front = (slopes.swapaxes(1, 2) @ values).reshape(n, -1) + w.l2 * x
    else:
        front = (values.swapaxes(1, 2) @ slopes).reshape(n, -1)
        front = front + w.l2 * x if w.l2 else front
    return xp.concatenate([front, *(part.reshape(n, -1) for part in later)], 1) if later else front


def node_arrays(w: Workload, data: Data | None) -> tuple[list[Any], Any]:
    """The data with a leading axis of nodes, and the start."""
    rng = np.random.default_rng(0)
    start = np.tile(
        0.03 * bool(w.hidden) * rng.standard_normal(w.parameters, w.dtype), (w.nodes, 1)
    )
    if data is None:
        return [rng.standard_normal(start.shape, w.dtype)], start
    targets = np.eye(w.classes)[data.labels] if w.classes else data.labels
    arrays = [
        a.astype(w.dtype, copy=False).reshape(w.nodes, w.rows, -1) for a in (data.values, targets)
    ]
    if data.columns is not None:
        offsets = w.features * np.arange(w.nodes)[:, None, None]
        arrays.append(data.columns.reshape(w.nodes, w.rows, -1) + offsets)
    return arrays, start


def shifts(w: Workload) -> list[Any]:
    """Permutations whose mean is the Metropolis matrix of a ring or torus, the identity first."""
    grid = np.arange(w.nodes).reshape((w.side, w.side) if w.graph == "torus" else (w.nodes,))
    moved = [np.roll(grid, by, axis) for axis in range(grid.ndim) for by in (1, -1)]
    return [a.ravel() for a in (grid, *moved)]


def sparse_mixing(w: Workload) -> Any:
    identity = scipy.sparse.identity(w.nodes, w.dtype, "csr")
    total = sum((identity[shift] for shift in shifts(w)[1:]), identity)
    return (total / len(shifts(w))).astype(w.dtype)


def mixers(w: Workload, xp: Any, sparse: Callable[[], Any], convert: Any) -> Iterator[Any]:
    if w.graph == "complete":
        yield lambda v: xp.zeros_like(v) + v.mean(0)
        return
    yield sparse()
    if w.nodes <= LARGEST_DENSE_MIXING:
        yield convert(sparse_mixing(w).toarray()).__matmul__


def eager(mix: Any, gradient: Any, start: Any) -> Loop:
    def loop(count: int) -> None:
        x, y, g = state
        for _ in range(count):
            x = mix(x - STEP * y)
            y = mix(y)
            y -= g
            g = gradient(x)
            y += g
        state[:] = x, y, g

    state = [start, gradient(start), gradient(start)]
    return loop


def numpy_loops(w: Workload, arrays: list[Any], start: Any) -> Iterator[Loop]:
    rng = np.random.default_rng(1)

    def add_rows(into: Any, index: Any, rows: Any) -> Any:
        np.add.at(into, index, rows)
        return into

    library = Library(
        np,
        lambda x: rng.standard_normal(x.shape, x.dtype),
        lambda top, shape: rng.integers(top, size=shape),
        add_rows,
    )
    for mix in mixers(w, np, lambda: sparse_mixing(w).__matmul__, np.asarray):
        yield eager(mix, lambda x: gradients(w, library, x, arrays), start)


def torch_loops(w: Workload, arrays: list[Any], start: Any) -> Iterator[Loop]:
    import torch

    def sparse() -> Any:
        with warnings.catch_warnings(action="ignore"):  # that CSR tensors are in beta
            m = sparse_mixing(w)
            return torch.sparse_csr_tensor(m.indptr, m.indices, m.data, m.shape).__matmul__

    tensors = [torch.as_tensor(array) for array in arrays]
    library = Library(
        torch,
        torch.randn_like,
        torch.randint,
        lambda into, index, rows: into.index_add_(0, index, rows),
    )
    for mix in mixers(w, torch, sparse, torch.as_tensor):
        yield eager(mix, lambda x: gradients(w, library, x, tensors), torch.as_tensor(start))


def tracking(xp: Any, mix: Any, gradient: Any, t: Any, state: Any) -> Any:
    x, y, old = state
    x = mix(x - STEP * y)
    g = gradient(x)
    return x, mix(y) + g - old, g


def jax_loops(
    w: Workload,
    arrays: list[Any],
    start: Any,
    recursion: Any = tracking,
    first_state: Any = lambda x, g: (x, g, g),
) -> Iterator[Loop]:
    import jax
    import jax.numpy as jnp

    jax.config.update("jax_enable_x64", True)

    def gradient(x: Any, given: list[Any], t: Any) -> Any:
        key = jax.random.fold_in(jax.random.key(1), t)
        library = Library(
            jnp,
            lambda like: jax.random.normal(key, like.shape, like.dtype),
            lambda top, shape: jax.random.randint(key, shape, 0, top),
            lambda into, index, rows: into.at[index].add(rows),
        )
        return gradients(w, library, x, given)

    def gather() -> Any:
        others = shifts(w)[1:]
        return lambda v: sum((v[shift] for shift in others), v) / (1 + len(others))

    def compile_with(mix: Any) -> Loop:
        def iterate(given: list[Any], state: Any, count: Any) -> Any:
            def once(t: Any, old: Any) -> Any:
                return recursion(jnp, mix, lambda x: gradient(x, given, t), t, old)

            return jax.lax.fori_loop(1, count + 1, once, state)

        compiled = jax.jit(iterate)
        return lambda count: jax.block_until_ready(compiled(on_device, state, count))

    on_device, x0 = [jnp.asarray(array) for array in arrays], jnp.asarray(start)
    state = first_state(x0, gradient(x0, on_device, 0))
    yield from map(compile_with, mixers(w, jnp, gather, jnp.asarray))


LIBRARIES = {"NumPy": numpy_loops, "PyTorch": torch_loops, "JAX": jax_loops}


def seconds_per_iteration(loop: Loop, seconds: float) -> float:
    def measure(count: int) -> float:
        began = time.perf_counter()
        loop(count)
        return (time.perf_counter() - began) / count

    loop(1)
    count = max(3, round(seconds / measure(3)))
    count = max(3, round(seconds / measure(count)))
    return statistics.median(measure(count) for _ in range(3))


def time_baselines(w: Workload, data: Data | None, seconds: float) -> dict[str, float]:
    """Seconds per iteration in each library."""
    arrays, start = node_arrays(w, data)
    return {
        name: min(seconds_per_iteration(loop, seconds) for loop in loops(w, arrays, start))
        for name, loops in LIBRARIES.items()
    }
