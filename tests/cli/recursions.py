"""Every built-in method as its usual recursion, in plain NumPy. Rows are nodes.

Each generator yields X after iterations 1, 2, ... It is given `p`, which has: step, grad(X), the
matrices W(t), R(t) and C(t) of iteration t, Q(V), prox(V), and the method's parameters.
Where chance decides, it also has coin(t), present(t) and noise(t), which say what was drawn.
"""

from itertools import count

import numpy as np
from numpy.polynomial import chebyshev


def central(p, x):
    while True:
        x = x - p.step * p.grad(x).mean(axis=0)
        yield x


def dsgd(p, x):
    for t in count(1):
        x = p.W(t) @ (x - p.step * p.grad(x))
        yield x


def dgd(p, x):
    for t in count(1):
        x = p.W(t) @ x - p.step * p.grad(x)
        yield x


def tracking(p, x, move, mix, grad=None):
    """Y⁺ = mix(t) Y + G⁺ − G, with X⁺ = move(t, X, Y)."""
    grad = grad or (lambda t, x: p.grad(x))
    y = g = grad(0, x)
    for t in count(1):
        x = move(t, x, y)
        g, g_old = grad(t, x), g
        y = mix(t) @ y + g - g_old
        yield x


def gt(p, x):
    return tracking(p, x, lambda t, x, y: p.W(t) @ (x - p.step * y), p.W)


def diging(p, x, grad=None):
    return tracking(p, x, lambda t, x, y: p.W(t) @ x - p.step * y, p.W, grad)


def prox_gt(p, x):
    return tracking(p, x, lambda t, x, y: p.W(t) @ p.prox(x - p.step * y), p.W)


def push_pull(p, x):
    return tracking(p, x, lambda t, x, y: p.R(t) @ (x - p.step * y), p.C)


def push_diging(p, x):
    u, v = x, np.ones((len(x), 1))
    y = p.grad(x)
    for t in count(1):
        u, v = p.C(t) @ (u - p.step * y), p.C(t) @ v
        x, x_old = u / v, x
        y = p.C(t) @ y + p.grad(x) - p.grad(x_old)
        yield x


def aug_dgm(p, x):
    y = p.grad(x)
    for t in count(1):
        x, x_old = p.W(t) @ (x - p.step * y), x
        y = p.W(t) @ (y + p.grad(x) - p.grad(x_old))
        yield x


def d2(p, x, lazy=False):
    w = (np.eye(len(x)) + p.W(1)) / 2 if lazy else p.W(1)
    x, x_old = w @ (x - p.step * p.grad(x)), x
    while True:
        yield x
        x, x_old = w @ (2 * x - x_old - p.step * (p.grad(x) - p.grad(x_old))), x


def nids(p, x):
    return d2(p, x, lazy=True)


def extra(p, x):
    both = np.eye(len(x)) + p.W(1)
    x, x_old = p.W(1) @ x - p.step * p.grad(x), x
    while True:
        yield x
        x, x_old = both @ x - both / 2 @ x_old - p.step * (p.grad(x) - p.grad(x_old)), x


def k_gt(p, x):
    c = p.global_start * (p.grad(x).mean(axis=0) - p.grad(x))
    for t in count(1):
        local = x
        for _ in range(p.local_steps):
            local = local - p.step * (p.grad(local) + c)
        z = (x - local) / (p.local_steps * p.step)
        c = c - z + p.W(t) @ z
        x = p.W(t) @ (x - p.local_steps * p.outer_step * p.step * z)
        yield x


def momentum_gt(p, x):
    u = c = p.global_start * (p.grad(x) - p.grad(x).mean(axis=0)) / (1 - p.beta)
    for t in count(1):
        u = p.beta * u + p.grad(x)
        x = p.W(t) @ x - p.step * (u - c)
        c = p.W(t) @ (c - u) + u
        yield x


def accelerated_gt(p, x):
    values, vectors = np.linalg.eigh(p.W(1))
    least, second = values[0], values[-2]
    t_k = chebyshev.chebval((2 * values - second - least) / (second - least), [0] * p.rounds + [1])
    damping = min(1, 4 / 3 / (1 + 1 / t_k[-1]))
    w = vectors @ np.diag(1 - damping + damping * t_k / t_k[-1]) @ vectors.T
    return tracking(p, x, lambda t, x, y: w @ (x - p.step * y), lambda t: w)


def gt_svrg(p, x):
    snapshot = x

    def estimate(t, x):
        nonlocal snapshot
        if t % p.period == 0:
            snapshot = x
        return p.grad(x) - p.grad(snapshot) + p.grad(snapshot)

    return diging(p, x, estimate)


def choco_sgd(p, x):
    public = x
    while True:
        x = x - p.step * p.grad(x)
        public = public + p.Q(x - public)
        x = x + p.gamma * (p.W(1) @ public - public)
        yield x


def compressed_gt(p, x):
    public, error, y = x, 0, p.grad(x)
    while True:
        z = x - p.step * y
        public = public + p.Q(z - public)
        x, x_old = z + p.gamma * (p.W(1) @ public - public), x
        sent = p.Q(y + error)
        error = y + error - sent
        y = y + p.gamma * (p.W(1) @ sent - sent) + p.grad(x) - p.grad(x_old)
        yield x


def qg_dsgdm(p, x):
    m = 0
    for t in count(1):
        x, x_old = p.W(t) @ (x - p.step * (p.beta * m + p.grad(x))), x
        m = p.beta * m + (1 - p.beta) * (x_old - x) / p.step
        yield x


def decentlam(p, x):
    m = 0
    for t in count(1):
        m = p.beta * m + (x - p.W(t) @ (x - p.step * p.grad(x))) / p.step
        x = x - p.step * m
        yield x


def dpa(p, x):
    space = np.geomspace if p.exponential else np.linspace
    a_values = space(p.a_start, p.a_end, p.a_steps + 1)
    b_values = space(p.b_start, p.b_end, p.b_steps + 1)
    y, u = x, 0
    for t in count(1):
        a, b = a_values[min(t, p.a_steps)], b_values[min(t, p.b_steps)]
        averages_only = p.x_period and t % p.x_period == 0
        if not averages_only:
            g = p.grad(b * y + (1 - b) * x)
            y, y_old = p.W(t) @ (y - p.step * (p.beta_1 * u + g)), y
            u = (1 - p.beta_2) * u + p.beta_2 * (y_old - y) / p.step
        x = (1 - a) * x + a * y
        if averages_only or not p.x_period:
            x = p.W(t) @ x
        yield x


def d_adam(p, x):
    m = v = 0
    for t in count(1):
        g = p.grad(x)
        m, v = p.beta_1 * m + (1 - p.beta_1) * g, p.beta_2 * v + (1 - p.beta_2) * g**2
        m_hat, v_hat = m / (1 - p.beta_1**t), v / (1 - p.beta_2**t)
        x = p.W(t) @ x - p.step * m_hat / (np.sqrt(v_hat) + p.epsilon)
        yield x


def acc_gt(p, x):
    theta = np.sqrt(p.mu * p.step) / 2
    ratio = p.mu * p.step / theta
    y = z = x
    s = p.grad(y)
    for t in count(1):
        z = (p.W(t) @ (ratio * y + z) - p.step / theta * s) / (1 + ratio)
        x = theta * z + (1 - theta) * p.W(t) @ x
        y, y_old = theta * z + (1 - theta) * x, y
        s = p.W(t) @ s + p.grad(y) - p.grad(y_old)
        yield x


def opapc(p, x):
    values, vectors = np.linalg.eigh(np.eye(len(x)) - p.W(1))
    chi = values[-1] / values[1]
    c1, c2 = (np.sqrt(chi) - 1) / (np.sqrt(chi) + 1), (chi + 1) / (chi - 1)
    c3 = 2 * chi / ((1 + chi) * values[-1])
    t_k = chebyshev.chebval(c2 * (1 - c3 * values), [0] * p.rounds + [1])
    gossip = vectors @ np.diag(1 - t_k / t_k[0]) @ vectors.T
    q, kappa = c1**p.rounds, 1 / (p.step * p.mu)
    tau = min(1, (1 + q) / (2 * np.sqrt(kappa) * (1 - q)))
    eta = p.step / (4 * tau)
    theta = (1 + q**2) / (eta * (1 + q) ** 2)
    x_f, y = x, 0
    while True:
        x_g = tau * x + (1 - tau) * x_f
        g = p.grad(x_g) - p.mu * x_g
        y = y + theta * gossip @ (x - eta * (g + y)) / (1 + eta * p.mu)
        x, x_old = (x - eta * (g + y)) / (1 + eta * p.mu), x
        x_f = x_g + 2 * tau / (2 - tau) * (x - x_old)
        yield x_f


def mudag(p, x):
    root = np.sqrt(1 - np.linalg.eigvalsh(p.W(1))[-2] ** 2)
    eta, alpha = (1 - root) / (1 + root), np.sqrt(p.mu * p.step)
    y, y_old, g_old = x, x, 0
    while True:
        g = p.grad(y)
        v = v_old = y + x - y_old - p.step * (g - g_old)
        for _ in range(p.rounds):
            v, v_old = (1 + eta) * p.W(1) @ v - eta * v_old, v
        x, y, y_old, g_old = v, v + (1 - alpha) / (1 + alpha) * (v - x), y, g
        yield x


def proxskip(p, x):
    h = 0
    for t in count(1):
        guess = x - p.step * (p.grad(x) - h)
        x = (guess + p.W(1) @ guess) / 2 if p.coin(t) else guess
        h = h + p.probability / p.step * (x - guess)
        yield x


def led(p, x):
    y = 0
    while True:
        phi = x
        for _ in range(p.local_steps):
            phi = phi - p.step * p.grad(phi) - y / p.local_steps
        x = p.W(1) @ phi
        y = y + phi - x
        yield x


def beer(p, x):
    shifted = p.W(1) - np.eye(len(x))
    h, g, v = np.zeros_like(x), np.zeros_like(x), p.grad(x)
    while True:
        x, x_old = x + p.gamma * shifted @ h - p.step * v, x
        h = h + p.Q(x - h)
        v = v + p.gamma * shifted @ g + p.grad(x) - p.grad(x_old)
        g = g + p.Q(v - g)
        yield x


def gt_sarah(p, x):
    v = x_old = None

    def estimate(t, x):
        nonlocal v, x_old
        v, x_old = p.grad(x) if t % p.period == 0 else v + p.grad(x) - p.grad(x_old), x
        return v

    return diging(p, x, estimate)


def gt_hsgd(p, x):
    y, v, v_old = 0, p.grad(x), 0
    for t in count(1):
        y = p.W(t) @ (y + v - v_old)
        x, x_old = p.W(t) @ (x - p.step * y), x
        g, g_old = p.grad(x) + p.noise(t), p.grad(x_old) + p.noise(t)
        v, v_old = p.beta * g + (1 - p.beta) * (v + g - g_old), v
        yield x


def gossip_pga(p, x):
    for t in count(1):
        x = x - p.step * p.grad(x)
        x = np.full_like(x, x.mean(axis=0)) if t % p.period == 0 else p.W(t) @ x
        yield x


def fedavg(p, x):
    for t in count(1):
        local = x
        for _ in range(p.local_steps):
            local = local - p.step * p.grad(local)
        if p.present(t).any():
            x = x + p.outer_step * (local - x)[p.present(t)].mean(axis=0)
        yield x


def scaffold(p, x):
    c, own = 0, np.zeros_like(x)
    for t in count(1):
        local, chosen = x, p.present(t)
        for _ in range(p.local_steps):
            local = local - p.step * (p.grad(local) - own + c)
        change = ((x - local) / (p.local_steps * p.step) - c)[chosen]
        if chosen.any():
            x = x + p.outer_step * (local - x)[chosen].mean(axis=0)
            c = c + chosen.mean() * change.mean(axis=0)
            own[chosen] += change
        yield x
