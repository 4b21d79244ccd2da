"""LeNet-5 on Fashion-MNIST, over a simulated ring of 16 nodes with a Dirichlet 0.1 split.

apt-get install dataset-fashion-mnist
python torch_fashion.py [--iterations 4700] [METHOD...]
"""

import argparse
import gzip
import time
from pathlib import Path
from typing import Any

import torch
import trackgrad.torch
from torch import nn
from torch.utils.data import DataLoader, TensorDataset

NODES, BATCH = 16, 32


def fashion_mnist(folder: Path, part: str) -> TensorDataset:
    def read(name: str, header: int) -> torch.Tensor:
        content = gzip.decompress((folder / f"{part}-{name}-ubyte.gz").read_bytes())
        return torch.frombuffer(bytearray(content), dtype=torch.uint8, offset=header)

    images = read("images-idx3", 16).view(-1, 1, 28, 28)
    return TensorDataset(images / 127.5 - 1, read("labels-idx1", 8).long())


def lenet5() -> nn.Module:
    torch.manual_seed(0)
    model = nn.Sequential(
        *(nn.Conv2d(1, 6, 5, padding=2), nn.MaxPool2d(2), nn.ReLU()),
        *(nn.Conv2d(6, 16, 5), nn.MaxPool2d(2), nn.ReLU(), nn.Flatten()),
        *(nn.Linear(400, 120), nn.ReLU(), nn.Linear(120, 84), nn.ReLU(), nn.Linear(84, 10)),
    )
    return model.to(memory_format=torch.channels_last)  # faster on a CPU


def settings(iterations: int) -> dict[str, dict[str, Any]]:
    """DPA averages its iterates under a constant step, and the others let their step fall."""
    dpa = {"beta_1": 0.95, "beta_2": 0.85, "exponential": 1}
    dpa |= {"a_start": 0.01, "a_end": 0.0005, "a_steps": iterations}
    dpa |= {"b_start": 0.3, "b_end": 0.1, "b_steps": max(1, 0.15 * iterations)}
    falling = {"warmup": iterations // 20, "decay": "cosine"}
    return {
        "dpa": {"step": 0.1, "warmup": iterations // 4, "param": dpa},
        "qg-dsgdm": {"step": 0.05} | falling,
        "gt": {"step": 0.05} | falling,
        "dsgd": {"step": 0.1} | falling,
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("methods", nargs="*", default=list(settings(1)))
    parser.add_argument("--iterations", type=int, default=4700)
    parser.add_argument("--folder", type=Path, default="/usr/share/datasets/fashion-mnist")
    wish = parser.parse_args()

    parts = trackgrad.torch.split(fashion_mnist(wish.folder, "train"), NODES, "dirichlet:0.1")
    loaders = [DataLoader(part, BATCH, shuffle=True, drop_last=True) for part in parts]
    test = DataLoader(fashion_mnist(wish.folder, "t10k"), 500)
    print("method    test accuracy  CPU seconds")
    for method in wish.methods:
        began = time.process_time()
        fit = trackgrad.torch.train(
            lenet5(),
            loaders,
            nn.CrossEntropyLoss(),
            network=f"ring:{NODES}",
            method=method,
            iterations=wish.iterations,
            l2=1e-4,
            test=test,
            log_every=max(1, wish.iterations // 4),
            **settings(wish.iterations)[method],
        )
        seconds = time.process_time() - began
        print(f"{method:<9} {fit.test_accuracy:13.2%} {seconds:12.0f}", flush=True)


if __name__ == "__main__":
    main()
