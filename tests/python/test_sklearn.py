"""The estimators, against scikit-learn's checks and its own solvers."""

import pickle

import numpy as np
import pytest
import trackgrad
from sklearn import datasets
from sklearn.base import clone
from sklearn.exceptions import ConvergenceWarning
from sklearn.impute import SimpleImputer
from sklearn.linear_model import Lasso, LogisticRegression, PoissonRegressor, Ridge
from sklearn.metrics import log_loss
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import parametrize_with_checks
from trackgrad.sklearn import DecentralizedClassifier, DecentralizedRegressor

pytestmark = pytest.mark.filterwarnings("error::sklearn.exceptions.ConvergenceWarning")


@parametrize_with_checks([DecentralizedClassifier(), DecentralizedRegressor()])
def test_passes_the_checks_of_scikit_learn(estimator, check):
    """Two fits must agree to seven digits in one of them, and the default tolerance gives six."""
    if check.func.__name__.startswith("check_sample_weight_equivalence"):
        estimator = clone(estimator).set_params(method="newton", tolerance=1e-16)
    check(estimator)


@pytest.mark.parametrize("name", ["breast_cancer", "wine", "iris"])
def test_matches_logistic_regression_on_unscaled_data(name):
    X, y = getattr(datasets, f"load_{name}")(return_X_y=True)
    ours = DecentralizedClassifier(split="sorted").fit(X, y)
    theirs = LogisticRegression(solver="newton-cholesky", tol=1e-12).fit(X, y)

    def objective(model):
        return log_loss(y, model.predict_proba(X)) + (model.coef_**2).sum() / 2 / len(y)

    assert objective(ours) == pytest.approx(objective(theirs), rel=1e-9)
    assert (ours.coef_.shape, ours.intercept_.shape) == (
        theirs.coef_.shape,
        theirs.intercept_.shape,
    )
    assert ours.decision_function(X) == pytest.approx(
        np.squeeze(X @ ours.coef_.T + ours.intercept_)
    )


@pytest.mark.parametrize("intercept", [True, False])
def test_matches_ridge_on_unscaled_data(intercept):
    X, y = datasets.load_diabetes(return_X_y=True, scaled=False)
    ours = DecentralizedRegressor(split="sorted", fit_intercept=intercept).fit(X, y)
    theirs = Ridge(fit_intercept=intercept).fit(X, y)

    def objective(model):
        return ((X @ model.coef_ + model.intercept_ - y) ** 2).sum() + (model.coef_**2).sum()

    assert objective(ours) == pytest.approx(objective(theirs), rel=1e-9)


@pytest.mark.parametrize("class_weight", [None, "balanced", {0: 5, 2: 0.5}])
def test_weights_mean_what_they_do_in_scikit_learn(class_weight):
    X, y = datasets.load_iris(return_X_y=True)
    weights = np.arange(len(y)) % 5 * (1 + y)
    ours = DecentralizedClassifier(class_weight=class_weight).fit(X, y, weights, sites=y % 2)
    theirs = LogisticRegression(solver="newton-cholesky", tol=1e-12, class_weight=class_weight)
    assert ours.coef_ == pytest.approx(theirs.fit(X, y, weights).coef_, abs=1e-4)


def test_matches_poisson_regression():
    X, y = datasets.load_diabetes(return_X_y=True, scaled=False)
    weights = 1 + np.arange(len(y)) % 3
    ours = DecentralizedRegressor(model="poisson", l2=0.5).fit(X, y, weights)
    theirs = PoissonRegressor(alpha=0.5, solver="newton-cholesky", tol=1e-12).fit(X, y, weights)
    assert ours.predict(X) == pytest.approx(theirs.predict(X), rel=1e-5)


@pytest.mark.parametrize("gaps_in_training", [True, False])
def test_missing_cells_get_the_training_mean(two_classes, gaps_in_training):
    X, y = two_classes
    gapped = np.where(np.random.default_rng(1).random(X.shape) < 0.1, np.nan, X)
    gapped[:, 2] = np.nan
    rows = gapped if gaps_in_training else X
    ours = DecentralizedClassifier().fit(rows, y)
    imputer = SimpleImputer(keep_empty_features=True)
    theirs = make_pipeline(imputer, LogisticRegression(solver="newton-cholesky", tol=1e-12)).fit(
        rows, y
    )
    assert ours.coef_ == pytest.approx(theirs[-1].coef_, abs=1e-5)
    assert ours.predict_proba(gapped) == pytest.approx(theirs.predict_proba(gapped), abs=1e-5)


def test_matches_the_lasso():
    X, y = datasets.load_diabetes(return_X_y=True)
    ours, theirs = DecentralizedRegressor(l1=0.3).fit(X, y), Lasso(0.3, tol=1e-12).fit(X, y)
    assert ours.coef_ == pytest.approx(theirs.coef_, abs=0.02)


def test_grid_search_in_two_processes(two_classes):
    X, y = two_classes
    pipeline = make_pipeline(StandardScaler(), DecentralizedClassifier())
    grid = {
        "decentralizedclassifier__l2": [1e-3, 100],
        "decentralizedclassifier__network": ["ring:4", trackgrad.Network("star:5", weights="lazy")],
    }
    search = GridSearchCV(pipeline, grid, n_jobs=2, cv=3, error_score="raise").fit(X, y)
    assert search.best_params_["decentralizedclassifier__l2"] == 1e-3
    copy = pickle.loads(pickle.dumps(search))
    assert np.array_equal(copy.predict_proba(X), search.predict_proba(X))


def test_sites_and_odd_labels(two_classes):
    X, y = two_classes
    labels = np.array(["NA", "na"])[y]
    by_site = DecentralizedClassifier().fit(X, labels, sites=np.arange(len(y)) % 3)
    assert by_site.result_.nodes == 3
    assert np.array_equal(
        by_site.predict(X) == "na", DecentralizedClassifier().fit(X, y).predict(X)
    )


def test_an_mlp_learns_what_no_line_can():
    X, y = datasets.make_circles(200, noise=0.05, factor=0.4, random_state=0)
    model = DecentralizedClassifier(model="mlp:16", iterations=1500).fit(X, y)
    assert model.score(X, y) > 0.97
    assert not hasattr(model, "coef_")


def test_failure_is_told(two_classes):
    X, y = two_classes
    with pytest.warns(ConvergenceWarning):
        DecentralizedClassifier(iterations=2).fit(X, y)
    with pytest.raises(ValueError, match="diverged"):
        DecentralizedRegressor(step=100).fit(X, y)
    with pytest.raises(TypeError, match="Did you mean 'drop'"):
        DecentralizedRegressor(options={"dorp": 0.1}).fit(X, y)
