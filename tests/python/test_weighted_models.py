"""Penalised fits with weights, exposures, strata and site intercepts, against plain objectives."""

import numpy as np
import pandas as pd
import pytest
import scipy.sparse
import trackgrad
from plain_statistics import Study

MODELS = ["cox", "poisson", "logistic", "softmax", "least-squares", "huber"]
PENALTIES = [{}, {"l2": 0}, {"l1": 0.02}, {"l1": 0.01, "l2": 0.05}]


@pytest.mark.parametrize("method", [None, "newton"])
@pytest.mark.parametrize("seed", range(24))
def test_converged_means_the_optimum_of_the_plain_objective(seed, method):
    rng = np.random.default_rng(seed)
    study = Study(seed, MODELS[seed % 6], rows=150, weighted=rng.random() < 0.7)
    intercepts, table = study.model != "cox" and rng.random() < 0.5, np.asarray
    if rng.random() < 0.4:
        study.X, table = study.X * (rng.random(study.X.shape) < 0.4), scipy.sparse.csr_matrix
    options = {"precondition": rng.choice(["auto", "diagonal"]), **PENALTIES[seed // 6]}
    fit = trackgrad.train(
        **study.keywords(table), method=method, site_intercepts=intercepts, **options
    )
    value, slope = study.objective(fit.x, fit.l2, fit.l1, intercepts)
    assert fit.converged and slope < 1e-4
    assert fit.objective == pytest.approx(value, rel=1e-12)
    if seed < 6:
        assert fit.l2 == pytest.approx(1 / study.weight.sum())


@pytest.mark.filterwarnings("ignore::trackgrad.ConvergenceWarning")
@pytest.mark.parametrize("model", ["cox", "poisson"])
@pytest.mark.parametrize("sentinel", [None, 999_999_999])
def test_the_proved_error_is_never_below_the_true_one(model, sentinel):
    study = Study(1, model, tied=sentinel is None)
    study.X[7, 1] = sentinel or study.X[7, 1]
    best = trackgrad.train(**study.keywords(), method="newton", tolerance=1e-14)
    assert best.converged and study.objective(best.x, best.l2, 0)[1] < 1e-6
    for iterations in (1, 3, 6, 12, 24):
        fit = trackgrad.train(**study.keywords(), iterations=iterations)
        assert 1 - best.objective / fit.objective <= fit.relative_error + 1e-14


@pytest.mark.parametrize("intercept", [True, False])
def test_counts_in_the_millions(intercept):
    rng = np.random.default_rng(2)
    X = np.c_[rng.normal(3, 0.1, 200), rng.standard_normal(200)]
    y = rng.poisson(np.exp(X @ [5, 0.5]))
    fit = trackgrad.train(X, y, model="poisson", no_intercept=not intercept)
    assert fit.converged and fit.iterations < 1000
    assert fit.x[:2] == pytest.approx([5, 0.5], abs=2e-3)


@pytest.mark.parametrize("model", ["softmax", "poisson", "mlp:4"])
@pytest.mark.parametrize("precision", ["f64", "f32"])
def test_a_whole_weight_is_a_repeated_row(model, precision):
    study, repeats = Study(4, "softmax"), np.arange(90) % 4
    options = {"model": model, "network": "ring:1", "precision": precision, "batch": "full"}
    options |= {"step": 1e-5, "iterations": 30, "tolerance": 0}
    weighted = trackgrad.train(study.X, study.y, row_weight=repeats, **options)
    repeated = trackgrad.train(study.X.repeat(repeats, 0), study.y.repeat(repeats), **options)
    assert weighted.x == pytest.approx(
        repeated.x, rel=1e-3 if precision == "f32" else 1e-9, abs=1e-8
    )
    assert weighted.rows == np.count_nonzero(repeats)


def test_minibatches_keep_the_weights():
    study = Study(6, "logistic", rows=600)
    study.weight[:] = 1 + 9 * study.y
    noisy, exact = (trackgrad.train(**study.keywords(), batch=batch) for batch in (16, "full"))
    assert noisy.objective == pytest.approx(exact.objective, rel=0.01)


def test_counting_nodes_equally_scales_each_nodes_weights():
    study = Study(8, "poisson")
    by_node = trackgrad.train(**study.keywords(), weighting="nodes", l2=0.1)
    study.weight /= np.bincount(study.site, study.weight)[study.site]
    assert by_node.objective == pytest.approx(study.objective(by_node.x, 0.1, 0)[0], rel=1e-12)


def test_arrays_and_columns_are_the_same_data():
    study = Study(9, "poisson")
    frame = pd.DataFrame(study.X).add_prefix("x").assign(y=study.y, **study.extras)
    named = trackgrad.train(frame, model="poisson", row_weight="row_weight", exposure="exposure")
    test = (study.X, study.y, study.extras)
    apart = trackgrad.train(study.X, study.y, model="poisson", test=test, **study.extras)
    assert np.array_equal(named.x, apart.x)
    exposure = study.extras["exposure"]
    assert np.array_equal(named.predict(frame), apart.predict(study.X, exposure=exposure))
    with pytest.warns(UserWarning, match="predictions are rates"):
        assert apart.predict(study.X) * exposure == pytest.approx(named.predict(frame))
    with pytest.raises(ValueError, match="has no exposures"):
        trackgrad.train(study.X, study.y, model="poisson", test=test[:2], **study.extras)
    with pytest.raises(ValueError, match=r"row 5 \(from 0\): the weight '-1' is negative"):
        trackgrad.train(study.X, study.y, row_weight=np.where(np.arange(90) == 5, -1, study.y))
    with pytest.raises(ValueError, match="one number for each of the 90 rows"):
        trackgrad.train(study.X, study.y, model="poisson", exposure=exposure[1:])


def test_new_rows_get_their_sites_intercept_or_the_mean():
    study = Study(10, "least-squares")
    model = trackgrad.train(**study.keywords(), site_intercepts=True).model
    at_sites = [model.predict(study.X, at_site=f"part {site}") for site in range(3)]
    assert np.choose(study.site, at_sites) == pytest.approx(study.design(True) @ model.x)
    with pytest.warns(UserWarning, match="mean intercept"):
        assert model.predict(study.X) == pytest.approx(np.mean(at_sites, axis=0))
    with pytest.raises(ValueError, match="has no site 'elsewhere'"):
        model.predict(study.X, at_site="elsewhere")
