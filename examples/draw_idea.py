"""Draws the two pictures of docs/idea.md.

Usage: python draw_idea.py FOLDER
"""

import sys
from pathlib import Path

import matplotlib.pyplot as plt
import numpy as np
import trackgrad

BLUE, RED, ORANGE = "#0072b2", "#d55e00", "#e69f00"

# Node i has the loss h_i/2 |x - b_i|^2, so the mean loss is least at a weighted mean of the b_i.
ANGLES = np.arange(8) * np.pi / 4
OWN_OPTIMA = np.column_stack([np.cos(ANGLES), np.sin(ANGLES)])
CURVATURES = np.linspace(0.5, 1.5, 8)
OPTIMUM = np.average(OWN_OPTIMA, axis=0, weights=CURVATURES)
START = np.array([-1.3, 1.3])


def paths(method: str, step: float) -> np.ndarray:
    """Every node's x in every iteration: iterations x nodes x 2."""
    points = [np.tile(START, (8, 1))]
    trackgrad.minimize(
        lambda X: CURVATURES[:, None] * (X - OWN_OPTIMA),
        START,
        network="ring:8",
        method=method,
        step=step,
        iterations=200,
        tolerance=0,
        callback=lambda now: points.append(now.node_x.copy()) if now.iteration else None,
    )
    return np.array(points)


def draw_stall(file: Path) -> None:
    figure, (left, middle, right) = plt.subplots(1, 3, figsize=(9.6, 3.6), layout="constrained")
    stalled, tracked = paths("dsgd", 0.15), paths("gt", 0.15)
    for axes, points, colour, title in [
        (left, stalled, RED, "Decentralized SGD (D-SGD)"),
        (middle, tracked, BLUE, "Gradient tracking (GT)"),
    ]:
        axes.plot(points[..., 0], points[..., 1], color=colour, linewidth=0.8, alpha=0.6)
        own = axes.plot(*OWN_OPTIMA.T, "o", color="grey", fillstyle="none")
        axes.plot(*points[-1].T, "o", color=colour)
        best = axes.plot(*OPTIMUM, "k+", markersize=14)
        axes.annotate("start", START, xytext=(12, -4), textcoords="offset points")
        axes.set(title=title, aspect="equal", xticks=[], yticks=[])
    labels = ["the optimum of one node's loss", "the optimum of the mean loss"]
    figure.legend(own + best, labels, loc="outside lower left", ncols=2, frameon=False)
    for points, colour, label in [
        (stalled, RED, "D-SGD, step 0.15"),
        (paths("dsgd", 0.03), ORANGE, "D-SGD, step 0.03"),
        (tracked, BLUE, "GT, step 0.15"),
    ]:
        distances = np.linalg.norm(points - OPTIMUM, axis=2).mean(axis=1)
        right.semilogy(distances, color=colour, label=label)
    right.set(title="Mean distance from the optimum", xlabel="iteration", ylim=(1e-4, 3))
    right.legend(frameon=False, loc="center right", bbox_to_anchor=(1, 0.42))
    figure.savefig(file, metadata={"Date": None})


def draw_mixing(file: Path) -> None:
    figure, panels = plt.subplots(1, 3, figsize=(9.6, 3), sharey=True, layout="constrained")
    start = np.cos(np.arange(16) * np.pi / 8) + 0.7 * np.random.default_rng(4).standard_normal(16)
    cases = [
        ("torus:4x4", "metropolis", "A torus"),
        ("ring:16", "metropolis", "A ring"),
        ("ring:16", "self:0.02", "A ring with tiny self-weights"),
    ]
    for axes, (name, weights, title) in zip(panels, cases, strict=True):
        network = trackgrad.Network(name, weights=weights)
        values = [np.linalg.matrix_power(network.matrix(), k) @ start for k in range(21)]
        axes.plot(values, color=BLUE, linewidth=0.8)
        axes.set(title=f"{title}\np = {network.p:.2f}, c = {network.c:.2f}")
        axes.set(xlabel="rounds of gossip", xticks=range(0, 21, 5))
    panels[0].set(ylabel="each node's number")
    figure.savefig(file, metadata={"Date": None})


plt.rcParams.update({"svg.hashsalt": "", "svg.fonttype": "none", "axes.titlesize": 11})
draw_stall(Path(sys.argv[1]) / "idea-stall.svg")
draw_mixing(Path(sys.argv[1]) / "idea-mixing.svg")
