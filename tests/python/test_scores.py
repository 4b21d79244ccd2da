"""`trackgrad.evaluate`, for each form of data that `train` takes."""

import pickle

import numpy as np
import pandas as pd
import pytest
import scipy.sparse
import trackgrad
from pytest import approx
from sklearn import metrics

rng = np.random.default_rng(0)
X = rng.standard_normal((300, 3))
y = np.where(X[:, 0] + rng.logistic(size=300) > 0, "yes", "no")
w = rng.uniform(0.5, 2, 300)


def test_arrays_frames_and_files_agree(tmp_path):
    frame = pd.DataFrame(X, columns=["a", "b", "c"]).assign(died=y)
    frame.to_csv(tmp_path / "rows.csv", index=False)
    named, plain = trackgrad.train(frame, test=frame), trackgrad.train(X, y)
    named.save(tmp_path)
    auc = metrics.roc_auc_score(y, plain.predict_proba(X)[:, 1])
    for model, *data in [
        (plain, X, y),
        (plain.model, scipy.sparse.csr_matrix(X), y),
        (named, X, y),
        (named, frame.iloc[:, ::-1]),
        (named, frame[["c", "b", "a"]], frame.died),
        (tmp_path, tmp_path / "rows.csv"),
    ]:
        assert trackgrad.evaluate(model, *data).auc == approx(auc)
    assert named.test_auc == approx(auc)
    assert "test_auc" in repr(named) and "largest coefficients: a " in repr(named)


def test_each_data_set_is_a_site():
    fit = trackgrad.train(X, y)
    sites = {"north": (X[:100], y[:100]), "south": (X[100:], y[100:])}
    scores = trackgrad.evaluate(fit, sites, row_weight={"north": w[:100], "south": w[100:]})
    table, chance = pickle.loads(pickle.dumps(scores)).to_frame(), fit.predict_proba(X)
    assert table.rows.to_dict() == {"north": 100, "south": 200, "all": 300}
    assert table.log_loss["all"] == approx(metrics.log_loss(y, chance, sample_weight=w))
    assert table.log_loss["north"] == approx(
        metrics.log_loss(y[:100], chance[:100], sample_weight=w[:100])
    )
    assert repr(scores).splitlines()[2].startswith("south")


def test_each_site_gets_its_own_intercept():
    sites = [(X[:100], X[:100, 0] + 5), (X[100:], X[100:, 0] - 5)]
    fit = trackgrad.train(sites, site_intercepts=True, l2=0)
    assert trackgrad.evaluate(fit, sites).rmse < 1e-6


def test_times_and_exposures_as_arrays():
    from lifelines.utils import concordance_index

    days, died = rng.exponential(np.exp(-X[:, 0])), 1.0 * (y == "yes")
    fit = trackgrad.train(X, died, model="cox", time=days)
    index = concordance_index(days, -fit.predict(X), died)
    assert trackgrad.evaluate(fit, X, died, time=days).concordance == approx(index)
    with pytest.raises(ValueError, match="time"):
        trackgrad.evaluate(fit, X, died)
    counts = rng.poisson(w * np.exp(X[:, 0]))
    fit = trackgrad.train(X, counts, model="poisson", exposure=w)
    deviance = metrics.mean_poisson_deviance(counts, fit.predict(X, exposure=w))
    assert trackgrad.evaluate(fit, X, counts, exposure=w).deviance == approx(deviance)


def test_mistakes():
    fit = trackgrad.train(X, y)
    with pytest.raises(TypeError, match="a fit, a model or a path"):
        trackgrad.evaluate(X, y)
    with pytest.raises(TypeError, match="labels"):
        trackgrad.evaluate(fit, X)
    with pytest.raises(ValueError, match="2 features"):
        trackgrad.evaluate(fit, X[:, :2], y)
