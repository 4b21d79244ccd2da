"""PyTorch: `Optimizer` against DistributedDataParallel, and `train` against a plain loop.

Usage: pytorch.py [step | train]
"""

from __future__ import annotations

import copy
import os
import statistics
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from functools import partial
from itertools import pairwise
from typing import Any

import torch
import torch.distributed as dist
import trackgrad.torch
from torch import nn
from torch.nn.utils import parameters_to_vector, vector_to_parameters
from torch.utils.data import DataLoader, TensorDataset

RANKS, NODES, BATCH, STEP = 2, 8, 32, 0.01
LOSS = nn.CrossEntropyLoss()


def perceptron(*widths: int) -> nn.Sequential:
    layers = [each for sizes in pairwise(widths) for each in (nn.Linear(*sizes), nn.ReLU())]
    return nn.Sequential(*layers[:-1])


def in_turns(contenders: dict[str, Callable[[], Any]], rounds: int) -> dict[str, float]:
    """Median seconds, after a round to warm up. Taking turns gives all the same machine."""
    seconds: dict[str, list[float]] = {name: [] for name in contenders}
    for _ in range(rounds + 1):
        for name, work in contenders.items():
            began = time.perf_counter()
            work()
            seconds[name].append(time.perf_counter() - began)
    return {name: statistics.median(each[1:]) for name, each in seconds.items()}


def stepper(start: nn.Module, method: str, batch: int, steps: int) -> Callable[[], None]:
    model = copy.deepcopy(start)
    inputs, target = torch.randn(batch, 1000), torch.randint(10, (batch,))
    optimizer: torch.optim.Optimizer
    if method == "ddp":
        model = nn.parallel.DistributedDataParallel(model)
        optimizer = torch.optim.SGD(model.parameters(), STEP)
    else:
        optimizer = trackgrad.torch.Optimizer(model.parameters(), STEP, method=method)

    def run() -> None:
        for _ in range(steps):
            optimizer.zero_grad()
            LOSS(model(inputs), target).backward()
            optimizer.step()
        dist.barrier()  # it queues behind the messages that are still on their way

    return run


def time_steps(rank: int, folder: str) -> None:
    torch.set_num_threads(1)
    dist.init_process_group("gloo", f"file://{folder}/store", rank=rank, world_size=RANKS)
    model, steps = perceptron(*[1000] * 11, 10), 4
    if rank == 0:
        size = sum(each.numel() for each in model.parameters())
        print(f"A whole step of {size:,} parameters on {RANKS} ranks, over DDP's with SGD")
        print("batch   DDP ms   dsgd     gt")
    for batch in (1, 32):
        methods = {name: stepper(model, name, batch, steps) for name in ("ddp", "dsgd", "gt")}
        ddp, dsgd, gt = in_turns(methods, 7).values()
        if rank == 0:
            print(
                f"{batch:5} {1e3 * ddp / steps:8.1f} {dsgd / ddp:6.2f} {gt / ddp:6.2f}", flush=True
            )
    dist.destroy_process_group()


def endless(loader: Any) -> Iterator[Any]:
    while True:
        yield from loader


def plain_loop(module: nn.Module, loaders: list[Any], iterations: int) -> None:
    """Gradient tracking as one would write it, with each node's parameters as a row of X."""
    parameters, streams = list(module.parameters()), list(map(endless, loaders))
    W = torch.tensor(trackgrad.Network(f"ring:{NODES}").matrix(), dtype=torch.float32)

    def gradients(X: torch.Tensor) -> torch.Tensor:
        G = torch.empty_like(X)
        for x, g, stream in zip(X, G, streams):
            vector_to_parameters(x, parameters)
            inputs, target = next(stream)
            found = torch.autograd.grad(LOSS(module(inputs), target), parameters)
            torch.cat([each.reshape(-1) for each in found], out=g)
        return G

    X = parameters_to_vector(parameters).detach().repeat(NODES, 1)
    Y = G = gradients(X)
    for _ in range(iterations):
        X = W @ torch.add(X, Y, alpha=-STEP)
        G, before = gradients(X), G
        Y = torch.addmm(G - before, W, Y)
    vector_to_parameters(X.mean(0), parameters)


def time_training() -> None:
    torch.set_num_threads(1)
    convolutions = nn.Sequential(
        *(nn.Conv2d(1, 6, 5), nn.MaxPool2d(2), nn.ReLU(), nn.Conv2d(6, 16, 5), nn.MaxPool2d(2)),
        *(nn.ReLU(), nn.Flatten(), *perceptron(256, 120, 84, 10)),
    )
    modules = {
        "tiny MLP": (perceptron(20, 32, 10), (20,), 200),
        "MLP": (perceptron(784, 128, 10), (784,), 100),
        "wide MLP": (perceptron(784, 1000, 1000, 10), (784,), 12),
        "LeNet-5": (convolutions, (1, 28, 28), 40),
    }
    print(f"A whole call of train on ring:{NODES}, over a plain loop")
    print("module     parameters   loop ms   train")
    for name, (module, shape, iterations) in modules.items():
        parts = [(torch.randn(512, *shape), torch.randint(10, (512,))) for _ in range(NODES)]
        loaders = [DataLoader(TensorDataset(*part), BATCH, shuffle=True) for part in parts]
        ours = partial(trackgrad.torch.train, step=STEP, iterations=iterations, threads=1)
        contenders: dict[str, Callable[[], Any]] = {
            "loop": partial(plain_loop, copy.deepcopy(module), loaders, iterations),
            "train": partial(ours, copy.deepcopy(module), loaders, LOSS),
        }
        loop, train = in_turns(contenders, 3).values()
        size = sum(each.numel() for each in module.parameters())
        print(
            f"{name:<10} {size:10,} {1e3 * loop / iterations:9.2f} {train / loop:7.2f}", flush=True
        )


def main() -> None:
    wanted = sys.argv[1:] or ["step", "train"]
    if "step" in wanted:
        os.environ["GLOO_SOCKET_IFNAME"] = "lo"
        with tempfile.TemporaryDirectory() as folder:
            torch.multiprocessing.spawn(time_steps, (folder,), RANKS)
    if "train" in wanted:
        time_training()


if __name__ == "__main__":
    main()
