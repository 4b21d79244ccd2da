"""Checks of trackgrad.torch.Optimizer on four ranks over gloo. Prints the largest error."""

import os
import runpy
import tempfile
from datetime import timedelta
from pathlib import Path
from unittest import mock

import numpy as np
import pytest
import torch
import torch.distributed as dist
import trackgrad
from optimizer_problem import (
    OWN_METHODS,
    START,
    STEP,
    Trainer,
    engine_iterates,
    saved_and_loaded,
    slopes,
)
from torch import nn
from trackgrad._torch_ranks import Ranks
from trackgrad.torch import Optimizer

COUNT, SAVED_AT = 6, 4
# Parameters that stand in for the curvatures, or leave one gradient in an iteration.
PARAMETERS = {"local_steps": 1, "period": 3, "mu": 0.1, "probability": 0.4}


def cases():
    for name, method in trackgrad.methods().items():
        known = {each["name"] for each in method["parameters"]}
        yield {"method": name, "param": {k: v for k, v in PARAMETERS.items() if k in known}}
    yield from ({"method": text} for text in OWN_METHODS.values())
    yield {"method": "gt", "network": "complete:4"}
    yield {"method": "gt", "network": "one-peer:4"}
    yield {"method": "diging", "network": "one-peer:4"}
    yield {"method": OWN_METHODS["everything"], "network": "star:4", "seed": 5}
    yield {"method": "gt", "drop": 0.4}
    yield {"method": "d2", "network": "complete:4", "weights": "lazy"}
    yield {"method": "accelerated-gt", "param": {"rounds": 3}}
    yield {"l1": 2.0}
    uneven = trackgrad.Network.from_edges([(0, 1), (1, 2), (2, 3), (3, 0), (0, 2)], directed=True)
    yield {"method": "push-pull", "network": uneven}
    yield {"method": "push-diging", "network": uneven, "drop": 0.3}
    for rule in ("quantize:1", "top-k:10%", "random-k:40"):
        yield {"method": "choco-sgd", "compress": rule}


def check_method(rank, options):
    """Against the engine, and then again from a saved state."""
    trainer, iterates, points = Trainer(rank, **options), [], []
    for done in range(COUNT):
        if done == SAVED_AT:
            state = saved_and_loaded(trainer.optimizer)
        trainer.step()
        iterates.append(trainer.iterate())
        points.append(trainer.point())
    assert trainer.optimizer.iteration == COUNT, options
    error = np.abs(np.array(iterates) - engine_iterates(COUNT, **options)[:, rank]).max()
    assert error < 1e-12, (options, error)

    resumed = Trainer(rank, **options)
    resumed.optimizer.load_state_dict(state)
    for _ in range(SAVED_AT, COUNT):
        resumed.step()
    assert np.array_equal(resumed.point(), points[-1]), options
    return error, np.array_equal(points, iterates)


def check_all_methods(rank):
    errors, refused, elsewhere = [], [], []
    for options in cases():
        options.setdefault("network", "ring:4")
        try:
            error, shows_iterate = check_method(rank, options)
        except ValueError as refusal:
            assert str(refusal).startswith(f"the method {options['method']} ")
            refused.append(options["method"])
            continue
        errors.append(error)
        elsewhere += [] if shows_iterate else [options["method"]]
    for name in refused:
        method = trackgrad.methods()[name]
        assert method["cost"]["gradients"] != 1 or "fullgrad" in method["equations"], name
    looking_ahead = [OWN_METHODS["looks-ahead"], OWN_METHODS["looks-ahead-afterwards"]]
    assert set(elsewhere) == {"acc-gt", "dpa", "mudag", "opapc", *looking_ahead}
    return f"{len(errors)} cases, largest error {max(errors):.1e}, refused: {' '.join(refused)}"


def check_groups_and_schedules(rank):
    """Against gradient tracking as printed, with a step for each coordinate and iteration."""
    groups = [{"weight_decay": 0.1}, {"lr": 0.05}, {"lr": 0.01, "weight_decay": 0.3}]
    trainer = Trainer(rank, groups=groups, network="ring:4")
    scheduler = torch.optim.lr_scheduler.LambdaLR(trainer.optimizer, lambda t: t / 4)
    steps, decay = (np.repeat(each, [140, 1, 9]) for each in ([STEP, 0.05, 0.01], [0.1, 0, 0.3]))
    W, X = trackgrad.Network("ring:4").matrix(), np.tile(START, (4, 1))
    Y = G = slopes(X, slice(None)) + decay * X
    for t in range(COUNT):
        trainer.step()
        scheduler.step()
        X = W @ (X - t / 4 * steps * Y)
        G, before = slopes(X, slice(None)) + decay * X, G
        Y = W @ Y + G - before
        with trainer.optimizer.averaged():
            assert trainer.point() == pytest.approx(X.mean(0), abs=1e-12)
        assert trainer.point() == pytest.approx(X[rank], abs=1e-12)


def check_changed_parameters(rank):
    """These methods have sent x by the time that the user changes it. With a step of 0, nothing
    else moves the mean, and the next step of EXTRA shows whether its corrections still sum to 0."""
    for method, network in [
        ("momentum-gt", "ring:4"),
        ("extra", "ring:4"),
        ("dgd", "one-peer:4"),
        ("dgd", "complete:4"),
        ("iterate\n x = mean(x) - step*grad(x)", "ring:4"),
    ]:
        trainer = Trainer(rank, method=method, network=network)
        trainer.step(), trainer.step()
        trainer.optimizer.param_groups[0]["lr"] = 0
        for parameter in trainer.parameters:
            parameter.data.fill_(rank)
        trainer.step(), trainer.step()
        with trainer.optimizer.averaged():
            assert trainer.point() == pytest.approx(1.5, abs=1e-12), (method, network)


def messages_of_a_step(rank, **options):
    """The batches that the third step starts, each as the neighbours and bytes that it sends."""
    trainer = Trainer(rank, **{"network": "ring:4"} | options)
    trainer.step(), trainer.step()
    with (
        mock.patch.object(dist, "batch_isend_irecv", wraps=dist.batch_isend_irecv) as batches,
        mock.patch.object(dist, "all_reduce", side_effect=AssertionError),
    ):
        trainer.step()
    pending = sum(not each.is_done for each in trainer.optimizer._ranks._under_way)
    sent = [
        sorted((op.peer, op.tensor.nbytes) for op in call.args[0] if op.op is dist.isend)
        for call in batches.call_args_list
    ]
    return sent, pending


def check_messages(rank):
    def to_neighbours(*sizes):
        return sorted(((rank + side) % 4, size) for side in (1, -1) for size in sizes)

    vector = 150 * 8
    assert messages_of_a_step(rank, method="dsgd") == ([to_neighbours(vector)], 0)
    assert messages_of_a_step(rank, method="dgd") == ([to_neighbours(vector)], 1)
    assert messages_of_a_step(rank, method="gt") == ([to_neighbours(vector)] * 2, 1)
    assert messages_of_a_step(rank, method="diging") == ([to_neighbours(vector, vector)], 1)
    assert messages_of_a_step(rank, method="push-diging")[0][1] == to_neighbours(vector, 8)
    sent, _ = messages_of_a_step(rank, method="choco-sgd", compress="top-k:5")
    assert sent == [to_neighbours(5 * 12)]
    sent, _ = messages_of_a_step(rank, method="dsgd", network="one-peer:4")
    assert len(sent[0]) == 1


def check_ways_to_send(rank):
    """Through host memory, as a GPU does over gloo; and in pieces, as a large vector goes."""
    with mock.patch.object(Ranks, "_needs_host", return_value=True):
        check_method(rank, {"method": "diging", "network": "ring:4"})
    with mock.patch("trackgrad._torch_ranks._PIECE_BYTES", 500):
        check_method(rank, {"method": "gt", "network": "ring:4"})


def check_pairs(rank):
    """Two process groups side by side, in which the nodes' numbers are not the ranks."""
    pair = [dist.new_group(ranks) for ranks in ([0, 2], [1, 3])][rank % 2]
    trainer = Trainer(rank // 2, process_group=pair)
    for _ in range(COUNT):
        trainer.step()
    expected = engine_iterates(COUNT, network="ring:2")[-1, rank // 2]
    assert trainer.point() == pytest.approx(expected, abs=1e-12)


def alike_on_all_ranks(tensor):
    copies = [torch.empty_like(tensor) for _ in range(4)]
    dist.all_gather(copies, tensor.detach().clone())
    return all(torch.equal(each, copies[0]) for each in copies)


def check_a_module(rank):
    """One rank overflows, one branch runs on one rank only, and a layer is frozen on the way."""
    torch.manual_seed(rank)
    names = ("first", "rare", "frozen", "unused")
    model = nn.ModuleDict({name: nn.Linear(3, 3) for name in names} | {"norm": nn.BatchNorm1d(3)})
    model.frozen.requires_grad_(False)
    optimizer, scaler = Optimizer(model.parameters(), 0.05), torch.amp.GradScaler("cpu")
    assert all(map(alike_on_all_ranks, model.parameters()))
    before = {name: model[name].weight.detach().clone() for name in names}
    for t in range(6):
        model.first.requires_grad_(t < 4)
        outputs = model.frozen(model.norm(model.first(torch.randn(8, 3) + rank)))
        loss = (model.rare(outputs) if rank == 0 else outputs).square().mean()
        optimizer.zero_grad()
        scaler.scale(loss * (torch.inf if (rank, t) == (2, 1) else 1)).backward()
        scaler.step(optimizer)
        scaler.update()
    moved = [not torch.equal(model[name].weight, before[name]) for name in names]
    assert moved == [True, True, False, False]
    own = {name: value.clone() for name, value in model.state_dict().items()}
    assert not alike_on_all_ranks(model.first.weight)
    with optimizer.averaged(model):
        assert all(map(alike_on_all_ranks, model.state_dict().values()))
    assert all(torch.equal(own[name], value) for name, value in model.state_dict().items())


def check_refusals(rank):
    with pytest.raises(ValueError, match="ranks differ in their method"):
        Trainer(rank, method="gt" if rank else "dsgd")
    with pytest.raises(ValueError, match="ranks differ in their network"):
        Trainer(rank, network="ring:4", drop=0.1 * (rank == 3))
    with pytest.raises(ValueError, match="ranks differ in their trainable parameters"):
        Optimizer(nn.Linear(2, 2 + rank).parameters(), 0.1)
    twins = [nn.Parameter(torch.zeros(2), requires_grad=k == rank % 2) for k in range(2)]
    with pytest.raises(ValueError, match="ranks differ in their trainable parameters"):
        Optimizer(twins, 0.1)
    optimizer = Trainer(rank).optimizer
    state = optimizer.state_dict()
    state["node"]["rank"] = (rank + 1) % 4
    with pytest.raises(ValueError, match="every rank must save and load its own"):
        optimizer.load_state_dict(state)


def run_the_example(rank):
    """As under torchrun, but on the ranks that are there."""
    os.environ.update(LOCAL_RANK=str(rank), LOCAL_WORLD_SIZE="4")
    with mock.patch.object(dist, "init_process_group"), mock.patch("torch.cuda.device_count", int):
        runpy.run_path(str(Path(__file__).parents[2] / "examples" / "torch_optimizer.py"))


def main(rank, folder):
    os.environ["GLOO_SOCKET_IFNAME"] = "lo"
    torch.set_num_threads(1)
    dist.init_process_group(
        "gloo", f"file://{folder}/store", rank=rank, world_size=4, timeout=timedelta(minutes=2)
    )
    outcome = check_all_methods(rank)
    check_groups_and_schedules(rank)
    check_changed_parameters(rank)
    check_messages(rank)
    check_ways_to_send(rank)
    check_pairs(rank)
    check_a_module(rank)
    check_refusals(rank)
    run_the_example(rank)
    print(outcome, flush=True)


def launch():
    """Forks where it can, since loading PyTorch takes each rank longer than all the checks."""
    torch.optim.SGD([torch.zeros(1)], 0.1)  # which loads the rest of it
    method = "spawn" if torch.cuda.device_count() else "fork"
    with tempfile.TemporaryDirectory() as folder:
        torch.multiprocessing.start_processes(main, (folder,), 4, start_method=method)


if __name__ == "__main__":
    launch()
