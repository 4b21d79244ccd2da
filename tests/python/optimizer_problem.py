"""A small non-quadratic problem, for trackgrad.torch.Optimizer and for the C engine."""

import io

import numpy as np
import torch
import trackgrad
import trackgrad.torch

SIZES, STEP = [140, 1, 9], 0.02  # more than one block of a quantiser
_RANDOM = np.random.default_rng(0)
START, CENTRES = _RANDOM.standard_normal(150), _RANDOM.standard_normal((4, 150))
CURVATURES = _RANDOM.uniform(0.5, 2, (4, 150))

# Every operation and function of the language, and gradients at unusual places.
OWN_METHODS = {
    "everything": """
        start
          m = 0; v = 1; w = node + 1
        iterate
          g = grad(x)
          g = g*min(1, 3/norm(g)) + 0.01*randn()
          m = 0.9*m + 0.1*sign(g)*abs(g)^0.7
          v = max(0.99*v + 0.01*g^2, exp(-abs(x))/degree)
          w = W(w)
          extra = floor(2*x)*(x > 0.3 or x <= -1) + ceil(x)*(x < 1 and x >= 0) + log(1 + v)
          if node == 1
            m = m + 0.01*(x != 0) + 0.01*(m == 7)
          z = x - step*(m/sqrt(v) + 0.01*extra + 0.01*dot(m, w)/t)
          chance 0.3
            x = mean(z)
          else
            x = W(z) + 0.1*D(z)
          every 3
            m = sum(m)/nodes
        """,
    "as-printed": """
        start
          g = grad(x); y = g
        iterate
          x = W(x - step*y)
          h = grad(x)
          y = W(y) + (h - g)
          g = h
        """,
    "looks-ahead": """
        start
          old = 0.9*x
        iterate
          z = x + 0.5*(x - old) - step*old
          old = x
          x = W(z - step*grad(z))
        """,
    "looks-ahead-afterwards": """
        start
          y = grad(x + 0.1)
        iterate
          old = x
          x = W(x - step*y)
          y = grad(2*x - old)
        """,
    "no-first-gradient": """
        start
          y = 1
        iterate
          x = W(x - step*y)
          y = 0.5*W(y) + grad(x)
        """,
    "two-first-gradients": """
        start
          u = mean(grad(x)) - grad(x)
        iterate
          x = W(x - step*(grad(x) + u))
        """,
    "delayed": """
        start
          y = 0
        iterate
          g = grad(x)
          x = W(x) - step*y
          y = g
        """,
}


def slopes(x, nodes):
    return CURVATURES[nodes] * (x - CENTRES[nodes]) + np.sin(x)


def engine_iterates(count, **options):
    """Each node's x after 1, 2, ... iterations of the C engine."""
    iterates = []
    trackgrad.minimize(
        lambda x, request: slopes(x, request.nodes),
        START,
        **{"threads": 1, "step": STEP, "decay": "none", "tolerance": 0, "iterations": count}
        | options,
        callback=lambda now: iterates.append(now.node_x),
    )
    return np.array(iterates)


def saved_and_loaded(optimizer):
    file = io.BytesIO()
    torch.save(optimizer.state_dict(), file)
    return torch.load(io.BytesIO(file.getvalue()), weights_only=True)


class Trainer:
    def __init__(self, rank=0, lr=STEP, groups=None, **options):
        start = torch.from_numpy(START + rank)  # all must take rank 0's
        self.rank = rank
        self.parameters = [torch.nn.Parameter(part.clone()) for part in start.split(SIZES)]
        given = groups and [{"params": [p]} | group for p, group in zip(self.parameters, groups)]
        self.optimizer = trackgrad.torch.Optimizer(given or self.parameters, lr, **options)

    def point(self):
        return torch.cat(self.parameters).detach().numpy()

    def iterate(self):
        with self.optimizer.local():
            return self.point()

    def step(self):
        gradient = torch.from_numpy(slopes(self.point(), self.rank))
        for parameter, part in zip(self.parameters, gradient.split(SIZES)):
            parameter.grad = part.clone()
        self.optimizer.step()
