"""What test_mpi.py runs on each of three ranks."""

import numpy as np
import pandas as pd
import pytest
import trackgrad
from mpi4py.MPI import COMM_WORLD as comm

rng = np.random.default_rng(0)
X = rng.standard_normal((150, 4))
y = np.where(X[:, 0] + rng.logistic(size=150) > 0, "yes", "no")
own = np.split(np.argsort(y), [20, 100])[comm.rank]  # rank 0 has a single class
pooled = trackgrad.train(X, y)
FIXED = {"network": "torus:3x4", "step": 0.1, "iterations": 25, "tolerance": 0}
CENTRE = rng.standard_normal((12, 3))


def grad(points, request):
    return points - CENTRE[request.nodes]


def private_rows_reach_the_pooled_optimum():
    for rows in (X[own], pd.DataFrame(X[own])):
        fit = trackgrad.train(rows, y[own], comm=comm)
        assert (fit.status, fit.ranks, fit.nodes, fit.rows) == ("converged", 3, 3, 150)
        assert fit.objective == pytest.approx(pooled.objective, rel=1e-9)
        assert np.array_equal(fit.predict(X), pooled.predict(X))


def a_missing_cell_on_one_rank_is_filled():
    rows = X[own]
    rows[0, 0] = np.nan if comm.rank == 1 else rows[0, 0]
    assert trackgrad.train(rows, y[own], comm=comm).data["filled_cells"] == 1


def rare_values_stay_on_their_rank():
    flag = np.zeros(len(own))
    flag[0] = comm.rank == 1
    fit = trackgrad.train(np.column_stack([X[own], flag]), y[own], comm=comm)
    assert fit.x[4] == 0 and flag[0] == (comm.rank == 1)
    frame = pd.DataFrame(X[own]).assign(dx=np.where(flag, "SECRET", "flu"))
    assert trackgrad.train(frame, y[own], comm=comm).model.feature_names[4:] == ["dx=flu"]
    with pytest.raises(ValueError, match="rank 1") as caught:
        trackgrad.train(
            frame.assign(dx=np.where(flag, "SECRET", "1.5")), y[own], comm=comm, numeric="dx"
        )
    assert ("SECRET" in str(caught.value)) == (comm.rank == 1)


def scores_and_a_penalty_for_all_ranks():
    parts = [(X[rank::3], y[rank::3]) for rank in range(3)]
    fit = trackgrad.train(*parts[comm.rank], l2="cv", comm=comm)
    assert fit.cross_validation == trackgrad.train(parts, l2="cv", min_count=5).cross_validation
    scores = trackgrad.evaluate(fit, *parts[comm.rank], comm=comm)
    assert (scores.rows, scores.auc) == (150, trackgrad.evaluate(fit, parts, min_count=5).auc)
    with pytest.raises(ValueError, match="different models"):
        trackgrad.evaluate(pooled if comm.rank else fit, *parts[comm.rank], comm=comm)


def same_bits_as_one_process():
    fit = trackgrad.train(X, y, comm=comm, replicated=True, keep_nodes=True, **FIXED)
    assert np.array_equal(fit.node_x, trackgrad.train(X, y, **FIXED).node_x)
    fit = trackgrad.minimize(grad, -CENTRE, comm=comm, keep_nodes=True, **FIXED)
    assert np.array_equal(fit.node_x, trackgrad.minimize(grad, -CENTRE, **FIXED).node_x)
    results = [trackgrad.compare(X, y, comm=c, replicated=True, **FIXED) for c in (comm, None)]
    assert [run["objective"] for run in results[0].runs] == [
        run["objective"] for run in results[1].runs
    ]


def one_rank_stops_all():
    def stop(now):
        return comm.rank == 2 and now.objective > 0 and now.iteration == 4

    assert trackgrad.train(X[own], y[own], comm=comm, callback=stop).iterations == 4


def one_rank_fails_and_all_go_on():
    with pytest.raises(ValueError, match="one label for each"):
        trackgrad.train(X[own], y[own][: None if comm.rank != 1 else 3], comm=comm)
    with pytest.raises(ValueError, match="disagree on `seed`"):
        trackgrad.train(X[own], y[own], comm=comm, seed=comm.rank)
    with pytest.raises((ZeroDivisionError, RuntimeError), match="by zero"):
        trackgrad.train(X[own], y[own], comm=comm, callback=lambda now: 1 / comm.rank)


def a_part_of_the_ranks():
    part = comm.Split(comm.rank // 2)
    assert trackgrad.minimize(grad, np.zeros(3), comm=part, **FIXED).ranks == part.size


def estimators():
    from trackgrad.sklearn import DecentralizedClassifier

    model = DecentralizedClassifier(comm=comm).fit(X[own], y[own])
    assert np.array_equal(model.predict(X), pooled.predict(X))
    labels = np.where((comm.rank == 2) & (np.arange(len(own)) == 0), "SECRET", y[own])
    with pytest.raises(ValueError, match="min_count") as caught:
        DecentralizedClassifier(comm=comm).fit(X[own], labels)
    assert "SECRET" not in str(caught.value)


def private_loaders():
    import torch
    from trackgrad.torch import train

    def result(seed, parts, **options):
        torch.manual_seed(seed)
        module = torch.nn.Sequential(torch.nn.BatchNorm1d(4), torch.nn.Linear(4, 1)).double()
        loaders = [[(rows, rows[:, :1])] for rows in map(torch.tensor, parts)]
        train(module, loaders, torch.nn.MSELoss(), step=0.05, iterations=10, **options)
        return [value.tolist() for value in module.state_dict().values()]

    parts = np.split(X, 6)
    assert result(comm.rank, parts[2 * comm.rank :][:2], comm=comm) == result(0, parts)


for check in (
    private_rows_reach_the_pooled_optimum,
    a_missing_cell_on_one_rank_is_filled,
    rare_values_stay_on_their_rank,
    one_rank_fails_and_all_go_on,
    scores_and_a_penalty_for_all_ranks,
    same_bits_as_one_process,
    one_rank_stops_all,
    a_part_of_the_ranks,
    estimators,
    private_loaders,
):
    check()
