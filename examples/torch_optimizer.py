"""Gradient tracking in your own training loop, on ranks that each hold a single class.

torchrun --nproc-per-node 4 torch_optimizer.py
"""

import os

import torch
import torch.distributed as dist
import trackgrad.torch
from torch import nn

on_gpus = torch.cuda.device_count() >= int(os.environ["LOCAL_WORLD_SIZE"])
device = torch.device(f"cuda:{os.environ['LOCAL_RANK']}" if on_gpus else "cpu")
if on_gpus:
    torch.cuda.set_device(device)
dist.init_process_group("nccl" if on_gpus else "gloo")
rank, classes = dist.get_rank(), dist.get_world_size()


def examples_of(labels: torch.Tensor) -> tuple[torch.Tensor, torch.Tensor]:
    """Noisy points, around a centre for each class."""
    points = torch.randn(len(labels), classes) + 4 * torch.eye(classes)[labels]
    return points.to(device), labels.to(device)


torch.manual_seed(rank)
model = nn.Sequential(nn.Linear(classes, 32), nn.ReLU(), nn.Linear(32, classes)).to(device)
optimizer = trackgrad.torch.Optimizer(model.parameters(), lr=0.05, method="gt", weight_decay=1e-4)
scheduler = torch.optim.lr_scheduler.CosineAnnealingLR(optimizer, 60)

for _ in range(60):
    inputs, targets = examples_of(torch.full((32,), rank))
    optimizer.zero_grad()
    nn.functional.cross_entropy(model(inputs), targets).backward()
    optimizer.step()
    scheduler.step()

with optimizer.averaged(), torch.no_grad():  # all ranks enter it
    if rank == 0:
        inputs, targets = examples_of(torch.arange(1000) % classes)
        print(f"test accuracy {(model(inputs).argmax(1) == targets).float().mean():.3f}")
dist.destroy_process_group()
