"""Around trackgrad.torch.train: batch norm, autocast, loaders' workers, test sets, comparisons."""

import copy
import itertools
import multiprocessing
import os
import signal

import numpy as np
import pytest
import torch
from torch import nn
from torch.nn.utils import parameters_to_vector
from torch.utils.data import DataLoader, TensorDataset
from trackgrad.torch import compare, split, train

CROSS_ENTROPY, MSE = nn.CrossEntropyLoss(), nn.MSELoss()


@pytest.fixture(autouse=True)
def seeded():
    torch.manual_seed(0)
    torch.set_num_threads(1)


def flat(module):
    return parameters_to_vector(module.parameters()).detach().numpy()


def three_classes(rows=300):
    labels = torch.arange(rows) % 3
    return TensorDataset(torch.randn(rows, 6) + 4 * torch.eye(6)[labels], labels)


def loaders_of(data, rule, **options):
    return [DataLoader(part, 20, shuffle=True, **options) for part in split(data, 3, rule)]


def normalised(norm):
    return nn.Sequential(nn.Linear(6, 12), norm, nn.ReLU(inplace=True), nn.Linear(12, 3))


def accuracy(module, data):
    inputs, labels = data.tensors
    return (module.eval()(inputs).argmax(1) == labels).double().mean().item()


@pytest.mark.parametrize(
    "norm",
    [
        nn.BatchNorm1d(12),
        nn.BatchNorm1d(12, track_running_stats=False),
        nn.Sequential(nn.Unflatten(1, (3, 2, 2)), nn.BatchNorm2d(3), nn.Flatten()),
    ],
)
def test_batch_norm_is_refused_on_unlike_labels_and_trains_on_like_ones(norm):
    data, module = three_classes(), normalised(norm)
    before = copy.deepcopy(module.state_dict())
    with pytest.raises(ValueError, match=r"labels differ.*batch norm '1.*GroupNorm"):
        train(module, loaders_of(data, "sorted"), CROSS_ENTROPY, step=0.2, iterations=40)
    torch.testing.assert_close(module.state_dict(), before, rtol=0, atol=0)
    train(module, loaders_of(data, "iid"), CROSS_ENTROPY, step=0.2, iterations=40)
    assert accuracy(module, data) > 0.95


def test_the_remedies_for_batch_norm_work():
    data = three_classes()
    options = {"loss": CROSS_ENTROPY, "step": 0.1, "iterations": 60, "test": DataLoader(data, 300)}

    def outcome(norm, **more):
        return train(normalised(norm), loaders_of(data, "sorted"), **options, **more).test_accuracy

    assert outcome(nn.GroupNorm(2, 12)) > 0.95
    assert outcome(nn.BatchNorm1d(12).eval()) > 0.95
    assert outcome(nn.BatchNorm1d(12), batch_norm="local") < 0.7


def test_batch_norm_is_refused_where_no_statistics_suit_all_nodes():
    sites = [three_classes(120) for _ in range(3)]
    for site in sites:
        site.tensors[0].add_(6 * torch.randn(6))
    module, loaders = normalised(nn.BatchNorm1d(12)), [DataLoader(site, 30) for site in sites]
    with pytest.raises(ValueError, match="inputs to the batch norm '1' differ") as caught:
        train(module, loaders, CROSS_ENTROPY, step=0.2, iterations=40)
    assert caught.value.result.iterations == 40


def test_the_check_of_batch_norm_uses_up_no_batch():
    start, sites = normalised(nn.BatchNorm1d(12)), loaders_of(three_classes(), "iid")
    batches = [list(site) for site in sites]
    fits = [
        train(copy.deepcopy(start), list(map(iter, batches)), CROSS_ENTROPY, step=0.1, **options)
        for options in ({"iterations": 4}, {"iterations": 4, "batch_norm": "local"})
    ]
    assert np.array_equal(fits[0].x, fits[1].x)


def test_autocast_gives_the_same_fit():
    inputs = torch.randn(2, 50, 4)
    loaders = [[(rows, rows @ torch.tensor([[3.0], [-2], [1], [5]]))] for rows in inputs]
    module = nn.Linear(4, 1)
    with torch.autocast("cpu"):
        fit = train(module, loaders, MSE, step=0.1, iterations=60, test=loaders[0])
        assert MSE(module(inputs[0]), loaders[0][0][1]) < 0.01
    assert fit.test_rmse < 0.1
    assert flat(module) == pytest.approx([3, -2, 1, 5, 0], abs=0.03)


@pytest.mark.parametrize("workers", [0, 1])
def test_metrics_do_not_disturb_the_training_batches(workers):
    data, start = three_classes(120), nn.Linear(6, 3)

    def result(measured):
        shared = {"generator": torch.Generator().manual_seed(1), "persistent_workers": workers > 0}
        loaders = [DataLoader(data, 20, shuffle=True, num_workers=workers, **shared)]
        metrics = {"measure_on": loaders, "test": loaders[0], "log_every": 4} if measured else {}
        module = copy.deepcopy(start)
        return train(module, loaders, CROSS_ENTROPY, step=0.1, iterations=15, **metrics).x

    others = set(multiprocessing.active_children())  # joblib keeps those of earlier tests
    assert np.array_equal(result(True), result(False))
    assert set(multiprocessing.active_children()) <= others


def stopped_with_its_workers(folder, number):
    os.setsid()  # a process group of its own
    calls = itertools.count()

    def batch_loss(module, batch):
        if next(calls) == 9:
            os.killpg(0, number)
            for worker in multiprocessing.active_children():
                worker.join(0.1)
                assert worker.is_alive()
        return CROSS_ENTROPY(module(batch[0]), batch[1])

    loaders = [DataLoader(three_classes(60), 20, num_workers=1) for _ in range(2)]
    try:
        train(
            nn.Linear(6, 3), loaders, batch_loss=batch_loss, step=0.1, iterations=10**4, out=folder
        )
    except KeyboardInterrupt:
        os._exit(130)


@pytest.mark.parametrize(
    ("number", "status"), [(signal.SIGTERM, -15), (signal.SIGUSR1, -10), (signal.SIGINT, 130)]
)
def test_a_signal_to_the_whole_job_leaves_a_checkpoint(tmp_path, number, status):
    context = multiprocessing.get_context("spawn" if torch.cuda.device_count() else "fork")
    job = context.Process(target=stopped_with_its_workers, args=(tmp_path, number))
    job.start()
    job.join()
    assert job.exitcode == status
    loaders, seen = [DataLoader(three_classes(60), 20) for _ in range(2)], []
    train(
        nn.Linear(6, 3),
        loaders,
        CROSS_ENTROPY,
        step=0.1,
        iterations=10**4,
        out=tmp_path,
        resume=True,
        callback=lambda now: seen.append(now.iteration) or True,
    )
    assert seen[0] > 1


def test_a_run_that_is_often_resumed_sees_all_of_its_data(tmp_path):
    loaders, seen = [DataLoader(torch.arange(8.0)[:, None], 2, shuffle=True)], set()

    def batch_loss(module, batch):
        seen.update(batch.ravel().tolist())
        return module(batch).square().mean()

    options = {"batch_loss": batch_loss, "step": 0.01, "out": tmp_path, "callback_every": 2}
    for piece in range(8):
        train(nn.Linear(1, 1), loaders, **options, resume=piece > 0, callback=lambda now: True)
    assert len(seen) == 8


@pytest.mark.parametrize(
    ("loss", "outputs", "targets_of"),
    [
        (CROSS_ENTROPY, 3, lambda labels: labels),
        (CROSS_ENTROPY, 3, lambda labels: torch.eye(3)[labels]),
        (nn.BCEWithLogitsLoss(), 1, lambda labels: (labels[:, None] == 0).float()),
        (MSE, 1, lambda labels: labels[:, None].float()),
    ],
)
def test_the_test_loader_scores_the_mean_in_eval_mode(loss, outputs, targets_of, tmp_path):
    inputs, labels = three_classes(90).tensors
    data = TensorDataset(inputs + 2 * torch.randn(90, 6), targets_of(labels))
    module = nn.Sequential(nn.BatchNorm1d(6), nn.Dropout(), nn.Linear(6, outputs))
    test = DataLoader(data, 40)
    fit = train(module, loaders_of(data, "iid"), loss, step=0.05, epochs=5, test=test, out=tmp_path)
    assert module.training
    found = module.eval()(data.tensors[0]).detach()
    if loss is MSE:
        name, expected = "test_rmse", MSE(found, data.tensors[1]).sqrt()
    else:
        right = found.argmax(1) == labels if outputs > 1 else (found[:, 0] > 0) == (labels == 0)
        name, expected = "test_accuracy", right.double().mean()
    assert fit.summary[name] == fit.history[name][-1] == pytest.approx(expected.item())
    assert name in (tmp_path / "metrics.csv").read_text()


def test_each_run_of_a_comparison_is_that_of_train():
    data, module = three_classes(), nn.Sequential(nn.Linear(6, 3), nn.BatchNorm1d(3))
    before, loaders = copy.deepcopy(module.state_dict()), loaders_of(data, "iid")
    options = {"iterations": 7, "test": DataLoader(data, 300), "decay": "none"}
    result = compare(
        module, loaders, CROSS_ENTROPY, method=["gt", "dsgd"], step=[0.02, 0.3], seeds=2, **options
    )
    torch.testing.assert_close(module.state_dict(), before, rtol=0, atol=0)
    assert len({run["objective"] for run in result.runs}) == 8
    for run in result.runs:
        chosen = {key: run[key] for key in ("method", "step", "seed")}
        alone = train(copy.deepcopy(module), loaders, CROSS_ENTROPY, **chosen, **options)
        assert (run["objective"], run["test_accuracy"]) == (alone.objective, alone.test_accuracy)


def test_the_trials_of_a_tuned_step_do_not_share_their_batches():
    data, module = three_classes(), nn.Linear(6, 3)
    loaders = loaders_of(data, "sorted")
    (run,) = compare(module, loaders, CROSS_ENTROPY, method="gt", iterations=36, l2=0.1).runs
    alone = train(module, loaders, CROSS_ENTROPY, step=run["step"], iterations=36, l2=0.1)
    assert run["objective"] == alone.objective
    with pytest.raises(ValueError, match="runs 2 nodes, but has 3 loaders"):
        compare(module, loaders, CROSS_ENTROPY, network=["ring:2"], step=0.1, iterations=1)
