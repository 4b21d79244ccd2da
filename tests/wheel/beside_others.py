"""Uses OpenBLAS, OpenMP and OpenSSL by turns through trackgrad and through their other users."""

import hashlib
import multiprocessing
import socket
import ssl
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import torch
import trackgrad

COMMAND = Path(sys.executable).with_name("trackgrad")
TABLE = np.random.default_rng(0).standard_normal((3000, 61))
X, Y = TABLE[:, :-1], TABLE[:, -1]
BEST = np.linalg.lstsq(np.column_stack([X, np.ones(3000)]), Y)[0]


def others():
    assert np.allclose(TABLE.T @ TABLE, torch.tensor(TABLE).T @ torch.tensor(TABLE))
    assert hashlib.sha256(b"abc").hexdigest().startswith("ba7816bf")
    return torch.get_num_threads(), len(ssl.create_default_context().get_ciphers())


def threaded(_=None):
    problem = "quadratic:dim=2000,sigma=1"
    fit = trackgrad.train(problem=problem, network="ring:64", iterations=5, threads=2)
    assert fit.threads == 2
    return fit.x.tobytes()


def newton(_):
    return trackgrad.train(X, Y, method="newton", l2=0, threads=2).predict(X)


def free_address():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return f"127.0.0.1:{probe.getsockname()[1]}"


def study():
    sites = {}
    for k, name in enumerate("abc"):
        np.savetxt(f"{name}.csv", TABLE[k::3], delimiter=",")
        key = subprocess.check_output([COMMAND, "key", f"{name}.key"], text=True).strip()
        sites[name] = {"key": key, "address": free_address()}
    terms = {"options": {"l2": 0}, "sites": sites}

    def join(name):
        own = {"site": name, "key": f"{name}.key", "out": name, "timeout": 60}
        return trackgrad.join(terms, f"{name}.csv", **own).predict(X)

    with ThreadPoolExecutor(3) as threads:
        return list(threads.map(join, sites))


assert "site-packages" in trackgrad.__file__
first = threaded()
with multiprocessing.get_context("fork").Pool(2) as children:
    assert children.map_async(threaded, range(2)).get(60) == [first, first]

before = others()
with ThreadPoolExecutor(4) as pool:
    predictions = [*pool.map(newton, range(8)), *study()]
assert np.allclose(predictions, X @ BEST[:-1] + BEST[-1], atol=1e-8)
assert others() == before and threaded() == first
