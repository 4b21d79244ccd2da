"""Drawing a node's batches from the user's loaders, undisturbed by metrics and by signals."""

import contextlib
import copy
import functools
import itertools
import multiprocessing.util
import os
import signal
import threading
from collections.abc import Callable, Iterable, Iterator, Mapping
from multiprocessing.connection import Connection
from typing import Any

import numpy as np
import torch
from torch.utils.data import DataLoader

_STOPS = {signal.SIGINT, signal.SIGTERM, signal.SIGUSR1}


def row_count(loader: Any) -> int | None:
    """The rows in one pass over a DataLoader, if it can tell."""
    if getattr(loader, "batch_size", None) is not None:
        for rows in (loader.sampler, loader.dataset):
            with contextlib.suppress(TypeError):
                return len(rows)
    return None


def batch_size(batch: Any) -> int:
    while isinstance(batch, Mapping | tuple | list) and batch:
        batch = next(iter(batch.values() if isinstance(batch, Mapping) else batch))
    return len(batch) if np.ndim(batch) else 1


def _stop_when_released(release: Connection) -> None:
    signal.sigwait(_STOPS)
    release.poll(None)
    os._exit(0)


def _start_worker(
    release: Connection, own_start: Callable[[int], None] | None, worker: int
) -> None:
    """A terminal or a scheduler signals all processes of a job. The run then still needs batches to
    finish its iteration and write its checkpoint, so a worker puts the signal off until it has."""
    signal.pthread_sigmask(signal.SIG_BLOCK, _STOPS)
    threading.Thread(target=_stop_when_released, args=(release,), daemon=True).start()
    if own_start:
        own_start(worker)


def _release(pipe: tuple[Connection, Connection]) -> None:
    pipe[1].send_bytes(b"")  # no worker takes it out, so all of them see it


def _generators_of(loader: Any) -> list[torch.Generator]:
    samplers = [getattr(loader, name, None) for name in ("sampler", "batch_sampler")]
    owners = [loader, *samplers, *(getattr(each, "sampler", None) for each in samplers)]
    found = (getattr(owner, "generator", None) for owner in owners)
    return [each for each in found if isinstance(each, torch.Generator)]


class Passes:
    """One use of a loader: training on it, or passes beside the training."""

    def __init__(self, loader: Iterable[Any]) -> None:
        self._loader, self._has_workers = loader, False
        if isinstance(loader, DataLoader) and loader.num_workers > 0:
            # Persistent workers serve one iterator, which each new pass would restart.
            self._loader = twin = copy.copy(loader)
            twin._iterator, self._has_workers = None, True
            pipe = multiprocessing.Pipe(duplex=False)
            twin.worker_init_fn = functools.partial(_start_worker, pipe[0], loader.worker_init_fn)
            # Unlike weakref.finalize, this is sure to run before Python waits for workers at exit.
            multiprocessing.util.Finalize(self, _release, (pipe,), exitpriority=0)

    def __iter__(self) -> Iterator[Any]:
        if not self._has_workers:
            return iter(self._loader)
        before = signal.pthread_sigmask(signal.SIG_BLOCK, _STOPS)  # which new workers inherit
        try:
            return iter(self._loader)
        finally:
            signal.pthread_sigmask(signal.SIG_SETMASK, before)

    def aside(self) -> Iterator[Any]:
        """A pass that leaves the loader's own generators as they were."""
        states = [(each, each.get_state()) for each in _generators_of(self._loader)]
        try:
            yield from self
        finally:
            for generator, state in states:
                generator.set_state(state)


def first_rows(loader: Iterable[Any], rows: int) -> tuple[list[Any], Iterable[Any]]:
    """Batches with at least that many rows, if it has them, and a loader that still has them."""
    is_iterator, batches = isinstance(loader, Iterator), []
    with contextlib.closing(Passes(loader).aside()) as stream:  # type: ignore[type-var]
        for batch in loader if is_iterator else stream:
            batches.append(batch)
            if (rows := rows - batch_size(batch)) <= 0:
                break
    return batches, itertools.chain(batches, loader) if is_iterator else loader


class Stream:
    """A node's training batches, by iteration and sample. It starts again when it runs out."""

    def __init__(self, number: int, loader: Iterable[Any]) -> None:
        self._number, self._passes = number, Passes(loader)
        self._rest: Iterator[Any] = iter(())
        self._drawn: dict[tuple[int, int], Any] = {}

    def _next_batch(self) -> Any:
        for batch in self._rest:
            return batch
        self._rest = iter(self._passes)
        for batch in self._rest:
            return batch
        raise ValueError(
            f"the loader of node {self._number} has no more batches: it is empty, or an iterator "
            "that cannot start again"
        )

    def batch(self, key: tuple[int, int]) -> Any:
        if key not in self._drawn:  # the end of one iteration runs with the start of the next
            self._drawn = {old: b for old, b in self._drawn.items() if abs(old[0] - key[0]) <= 1}
            self._drawn[key] = self._next_batch()
        return self._drawn[key]
