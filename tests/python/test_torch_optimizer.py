"""trackgrad.torch.Optimizer: on four ranks against the engine, and alone against torch.optim."""

import copy
import importlib
import multiprocessing
import pickle
import re
import shlex
from unittest import mock

import numpy as np
import optimizer_on_ranks
import pytest
import torch
import torch.distributed as dist
import torch.distributed.run
import tutorial
from optimizer_problem import OWN_METHODS, Trainer, saved_and_loaded
from torch import nn
from torch.nn.utils import clip_grad_norm_, parameters_to_vector, vector_to_parameters
from torch.testing._internal.distributed.fake_pg import FakeStore
from trackgrad._library import call
from trackgrad.torch import Optimizer


@pytest.fixture(autouse=True)
def seeded():
    torch.manual_seed(0)
    torch.set_num_threads(1)


def test_on_four_ranks(capfd):
    optimizer_on_ranks.launch()
    printed = capfd.readouterr().out
    assert printed.count("largest error") == 4
    assert float(re.search(r"test accuracy (\d\.\d+)", printed)[1]) > 0.95


def test_the_tutorial(tmp_path, monkeypatch, capfd):
    """It is here, and forks its ranks, since loading PyTorch takes far longer than it does."""
    torch.optim.SGD([torch.zeros(1)], 0.1)  # which loads the rest of it
    importlib.import_module("matplotlib.pyplot")
    start = "spawn" if torch.cuda.device_count() else "fork"
    monkeypatch.setenv("GLOO_SOCKET_IFNAME", "lo")
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.chdir(tmp_path)

    def torchrun(command, folder):
        program, *arguments = shlex.split(command)
        assert program == "torchrun"
        arguments = ["--local-addr=127.0.0.1", "--run-path", f"--start-method={start}", *arguments]
        launcher = multiprocessing.get_context(start).Process(
            target=torch.distributed.run.main, args=(arguments,)
        )
        launcher.start()
        launcher.join(180)
        launcher.terminate()
        assert launcher.exitcode == 0
        return capfd.readouterr().out

    tutorial.follow("tutorial-pytorch.md", tmp_path, tolerance=0.03, run=torchrun)


@pytest.fixture
def one_of_four_ranks():
    dist.init_process_group("cpu:fake,meta:fake", rank=1, world_size=4, store=FakeStore())
    yield
    dist.destroy_process_group()


@pytest.mark.parametrize(
    "options",
    [
        {"method": "gt", "network": "one-peer:4"},
        {"method": "central"},
        {"method": "push-diging"},
        {"method": "dpa"},
        {"method": OWN_METHODS["everything"]},
        {"l1": 0.1},
        *({"method": "choco-sgd", "compress": r} for r in ("quantize:4", "top-k:2", "random-k:2")),
    ],
)
def test_a_step_reads_nothing_back_from_the_device(one_of_four_ranks, options):
    """A tensor on the meta device has no values, so any attempt to read one raises."""
    model = nn.Sequential(nn.Linear(20, 20, device="meta"), nn.Linear(20, 1, device="meta"))
    groups = [{"params": model[0].parameters(), "lr": 0.5}, {"params": model[1].parameters()}]
    optimizer = Optimizer(groups, 0.1, weight_decay=0.01, **options)
    for _ in range(3):
        optimizer.zero_grad()
        model(torch.empty(4, 20, device="meta")).sum().backward()
        optimizer.step()
    assert optimizer.iteration == 3
    assert all(each.is_meta for each in optimizer.state_dict()["node"]["engine"]["values"].values())
    with optimizer.averaged(), pytest.raises(NotImplementedError):
        model[0].weight.cpu()


def test_a_neighbour_that_has_ended_fails_only_a_step_that_needs_it(one_of_four_ranks, monkeypatch):
    trainer = Trainer(method="dgd")
    trainer.step()
    closed = mock.Mock(side_effect=RuntimeError("Connection closed by peer"))
    monkeypatch.setattr(dist, "batch_isend_irecv", closed)
    trainer.step()
    assert closed.called and trainer.optimizer.iteration == 2
    with pytest.raises(RuntimeError, match=r"equally often.*closed by peer"):
        trainer.step()


class Awkward(nn.Module):
    """Tied, frozen, unused, sparse, empty and channels-last parameters."""

    def __init__(self):
        super().__init__()
        self.convolution = nn.Conv2d(2, 3, 2).to(memory_format=torch.channels_last)
        self.a, self.b, self.frozen, self.unused = (nn.Linear(3, 3) for _ in range(4))
        self.b.weight = self.a.weight
        self.frozen.requires_grad_(False)
        self.embedding, self.empty = nn.Embedding(5, 3, sparse=True), nn.Parameter(torch.empty(0))

    def forward(self, seed):
        pictures = torch.randn(4, 2, 2, 2, generator=torch.Generator().manual_seed(seed))
        rows = self.convolution(pictures.to(self.a.weight)).flatten(1)
        rows = rows + self.embedding(torch.tensor([seed % 5]))
        return self.b(self.frozen(self.a(rows).tanh())).square().mean()


def flat(module):
    return torch.cat([each.detach().reshape(-1) for each in module.parameters()]).double().numpy()


@pytest.mark.parametrize("method", ["gt", "dsgd", "diging"])
@pytest.mark.parametrize("decay", [0, 0.1])
def test_one_node_is_sgd_whatever_the_loop_does(method, decay):
    start, ends = Awkward().double(), []
    for make in (torch.optim.SGD, lambda *a, **k: Optimizer(*a, **k, method=method)):
        model = copy.deepcopy(start)
        dense = [p for name, p in model.named_parameters() if name[0] in "abefu" and p.ndim]
        dense = [p for p in dense if p is not model.embedding.weight]
        groups = [{"params": dense, "weight_decay": decay}, {"params": [model.embedding.weight]}]
        optimizer = make(groups, lr=0.1)
        model.load_state_dict({name: value / 2 for name, value in start.state_dict().items()})
        scheduler = torch.optim.lr_scheduler.ExponentialLR(optimizer, 0.8)
        for t in range(12):
            if t == 3:
                optimizer.add_param_group({"params": model.convolution.parameters(), "lr": 0.3})
            model.frozen.requires_grad_(t >= 6)
            model.zero_grad(set_to_none=t % 2 == 0)
            model(t).backward()
            clip_grad_norm_(dense, 0.05)
            optimizer.step()
            if t < 2:
                scheduler.step()
            if t == 8:
                model.a.weight.data.clamp_(-0.1, 0.1)
                vector_to_parameters(2 * parameters_to_vector([model.a.bias]), [model.a.bias])
        ends.append(flat(model))
    assert ends[1] == pytest.approx(ends[0], abs=1e-14)


def test_autocast_and_a_scaler_and_a_closure():
    start, ends = Awkward(), []
    start.embedding.sparse = False
    for make in (torch.optim.SGD, Optimizer):
        model, scaler = copy.deepcopy(start), torch.amp.GradScaler("cpu")
        optimizer = make(model.parameters(), lr=0.1)
        for t in range(6):
            optimizer.zero_grad()
            with torch.autocast("cpu"):
                loss = model(t) * (torch.inf if t == 2 else 1)
            scaler.scale(loss).backward()
            if t % 2:
                scaler.unscale_(optimizer)
            scaler.step(optimizer)
            scaler.update()
        optimizer.zero_grad()
        assert optimizer.step(lambda model=model: model(0).backward() or 7) == 7
        ends.append(flat(model))
    assert ends[1] == pytest.approx(ends[0], abs=1e-6)


def test_steps_too_small_for_sixteen_bits_add_up():
    weight = nn.Parameter(torch.ones(2, dtype=torch.bfloat16))
    optimizer = Optimizer([weight], 2**-12)
    for t in range(64):
        weight.grad = torch.ones_like(weight)
        optimizer.step()
        if t == 31:
            weight.data[1] = 0
            state = saved_and_loaded(optimizer)
    assert weight.tolist() == [1 - 2**-6, -(2**-7)]
    optimizer.load_state_dict(state)
    assert weight.tolist() == [1 - 2**-7, 0]


@pytest.mark.parametrize("method", ["gt", "dpa", OWN_METHODS["looks-ahead"]])
@pytest.mark.parametrize("done", [0, 2])
def test_a_state_saved_while_averaged_is_the_nodes_own(method, done):
    first, second = Trainer(method=method), Trainer(1, lr=9, method=method)
    second.rank = 0
    for _ in range(done):
        first.step()
    with first.optimizer.averaged():
        first.parameters[0].data.zero_()
        second.optimizer.load_state_dict(saved_and_loaded(first.optimizer))
    for _ in range(3):
        first.step(), second.step()
    assert np.array_equal(first.point(), second.point())


@pytest.mark.parametrize("method", ["gt", "dsgd", "dpa"])
def test_evaluating_in_inference_mode_or_frozen_leaves_the_run_as_it_was(method):
    plain, paused = Trainer(method=method), Trainer(method=method)
    for _ in range(3):
        with torch.inference_mode(), paused.optimizer.averaged():
            assert np.array_equal(paused.point(), plain.iterate())
        plain.step(), paused.step()
        for parameter in paused.parameters:
            parameter.requires_grad_(False)
        with paused.optimizer.averaged():
            assert np.array_equal(paused.point(), plain.iterate())
        paused.optimizer.step()
        paused.optimizer.load_state_dict(saved_and_loaded(paused.optimizer))
        for parameter in paused.parameters:
            parameter.requires_grad_(True)
    assert np.array_equal(paused.point(), plain.point())


def test_a_method_that_divides_by_the_step_survives_a_warm_up_from_zero():
    equations = "start\n m = 0\niterate\n z = x - step*(grad(x) + m/2)\n m = (x - z)/step\n x = z"
    trainer = Trainer(lr=0, method=equations)
    trainer.step(), trainer.step()
    assert np.array_equal(trainer.point(), Trainer().point())


@pytest.mark.parametrize("rule", ["quantize:1", "quantize:2", "quantize:16", "top-k:1", "top-k:70"])
@pytest.mark.parametrize("dtype", [torch.float32, torch.float64])
def test_compressors_are_the_librarys_and_survive_the_wire(rule, dtype):
    weight = nn.Parameter(torch.zeros(300, dtype=dtype))
    optimizer = Optimizer([weight], 0.1, method="choco-sgd", compress=rule)
    compressor, rows = optimizer._engine._compressor, torch.randn(4, 300, dtype=dtype)
    rows[1, :200], rows[3, 150] = 0, torch.inf
    rows[2] = rows[2].sign()
    for row in rows:
        ours, theirs, arrived = torch.empty(3, 300, dtype=dtype)
        compressor.compress(row, ours)
        call("node_compress", optimizer._plan.handle, 1, 0, row.data_ptr(), theirs.data_ptr())
        level = 2e-4 if (rule, dtype) == ("quantize:16", torch.float32) else 1e-6
        torch.testing.assert_close(ours, theirs, rtol=0, atol=level, equal_nan=True)
        message = compressor.encode(ours)
        compressor.decode(message, arrived)
        assert len(message) == compressor.wire_bytes
        torch.testing.assert_close(arrived, ours, rtol=0, atol=0, equal_nan=True)


@pytest.mark.parametrize(
    ("options", "kind", "words"),
    [
        ({"method": "k-gt"}, ValueError, "k-gt takes 4 gradients"),
        ({"method": "gt-svrg"}, ValueError, "gt-svrg takes gradients over all"),
        ({"method": "newton"}, ValueError, "newton has iterations without a gradient"),
        ({"method": "iterate\n x = x - grad(x)/L"}, ValueError, "give L and mu"),
        ({"network": "ring:4"}, ValueError, "4 nodes, but torch.distributed has 1 rank"),
        ({"absent": 0.1}, ValueError, "`absent` is for simulated nodes"),
        ({"lr": -1}, ValueError, "`lr` must be"),
        ({"momentum": 0.9}, TypeError, "momentum-gt"),
        ({"step": 0.1}, TypeError, "unexpected keyword argument 'step'"),
    ],
)
def test_bad_settings_are_refused(options, kind, words):
    with pytest.raises(kind, match=words):
        Trainer(**options)


def test_curvatures_can_be_given():
    ours, plain = Trainer(method="iterate\n x = x - grad(x)/(L + mu)", L=40, mu=10), Trainer()
    ours.step(), plain.step()
    assert ours.point() == pytest.approx(plain.point(), abs=1e-15)


def test_a_graph_from_before_a_step_is_refused_as_with_sgd():
    trainer = Trainer()
    loss = trainer.parameters[0].square().sum()
    trainer.step()
    with pytest.raises(RuntimeError, match="modified by an inplace operation"):
        loss.backward()


def test_parameters_tied_only_by_their_memory_are_refused():
    encoder, decoder = nn.Linear(3, 2), nn.Linear(2, 3)
    decoder.weight = nn.Parameter(encoder.weight.t())
    with pytest.raises(ValueError, match="share their memory"):
        Optimizer([*encoder.parameters(), *decoder.parameters()], 0.1)


def test_misuse_is_refused(monkeypatch):
    trainer = Trainer()
    with trainer.optimizer.averaged(), pytest.raises(RuntimeError, match="within averaged"):
        trainer.step()
    with pytest.raises(ValueError, match="differ in their method"):
        Trainer(method="diging").optimizer.load_state_dict(trainer.optimizer.state_dict())
    with pytest.raises(ValueError, match="not a state of"):
        trainer.optimizer.load_state_dict(torch.optim.SGD(trainer.parameters, 1).state_dict())
    with pytest.raises(TypeError, match="state_dict"):
        pickle.dumps(trainer.optimizer)
    monkeypatch.setenv("WORLD_SIZE", "4")
    with pytest.raises(RuntimeError, match="each rank would train alone"):
        Trainer()
