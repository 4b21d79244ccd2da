"""Tables of coefficients, against statsmodels and lifelines on the public tables that they ship."""

import pickle

import lifelines
import lifelines.datasets
import numpy as np
import pandas as pd
import pytest
import scipy.sparse
import statsmodels.api as sm
import trackgrad
from plain_statistics import Study, cox_loss, efron_terms

METHODS = pytest.mark.parametrize("method", ["newton", "gt"])
ROBUST = pytest.mark.parametrize("robust", [False, True])
WEIGHTED = pytest.mark.parametrize("weighted", [False, True])
FAMILIES = {"logistic": sm.families.Binomial(), "poisson": sm.families.Poisson()}


def assert_matches(fit, estimates, errors):
    """The two are series by term. Returns our rows for those terms."""
    ours = fit.coefficients.to_frame()
    assert set(ours.index[ours.status == "estimated"]) == set(estimates.index)
    ours = ours.loc[estimates.index]
    assert (abs(ours.estimate - estimates) / errors).max() < 1e-6
    assert abs(ours.std_error / errors - 1).max() < 1e-6
    return ours


def design(frame, intercept=True):
    columns = pd.get_dummies(frame, prefix_sep="=", drop_first=True, dtype=float)
    return columns.assign(**{"(intercept)": 1.0}) if intercept else columns


def pooled(model, X, y, robust=False, weights=None, exposure=None):
    errors = "HC0" if robust else "nonrobust"
    if model == "least-squares":
        return sm.WLS(y, X, 1 if weights is None else weights).fit(cov_type=errors, method="qr")
    glm = sm.GLM(y, X, FAMILIES[model], exposure=exposure, var_weights=weights)
    return glm.fit(start_params=glm.fit(tol=1e-13).params, cov_type=errors)


def public_table(model):
    """Features, a label and any exposure."""
    if model == "poisson":
        rows = sm.datasets.randhie.load_pandas().data[::5].reset_index(drop=True)
        return rows.drop(columns="mdvis"), rows.mdvis, 0.5 + rows.index.to_numpy() % 7
    rows = sm.datasets.fair.load_pandas().data[::2].reset_index(drop=True)
    rows["occupation"] = "class " + rows.occupation.astype(int).astype(str)
    label = rows.affairs > 0 if model == "logistic" else rows.affairs
    return rows.drop(columns="affairs"), label.astype(float), None


@METHODS
@ROBUST
@WEIGHTED
@pytest.mark.parametrize("model", ["least-squares", "logistic", "poisson"])
def test_matches_statsmodels(model, weighted, robust, method):
    X, y, exposure = public_table(model)
    weights = np.random.default_rng(0).gamma(2, 40, len(y)) if weighted else None
    options = {"model": model, "row_weight": weights, "exposure": exposure, "robust": robust}
    fit = trackgrad.train(X, y, inference=True, method=method, split="sorted", **options)
    theirs = pooled(model, design(X), y, robust, weights, exposure)
    ours = assert_matches(fit, theirs.params, theirs.bse)
    assert fit.converged and fit.l2 == 0
    assert ours.statistic.to_numpy() == pytest.approx(theirs.tvalues.to_numpy(), rel=1e-5)
    assert ours.p_value.to_numpy() == pytest.approx(theirs.pvalues.to_numpy(), rel=1e-3, abs=1e-300)
    assert ours[["lower", "upper"]].to_numpy() == pytest.approx(theirs.conf_int().to_numpy(), 1e-5)
    assert ("ratio" in ours) == (model != "least-squares")
    if model != "logistic":
        predicted = fit.predict(X, exposure=exposure)
        assert predicted == pytest.approx(theirs.fittedvalues.to_numpy(), abs=1e-6)


def test_longleys_collinear_table_keeps_its_digits():
    """statsmodels gets the columns centred, without which it loses some."""
    rows = sm.datasets.longley.load_pandas()
    table = trackgrad.train(
        rows.exog, rows.endog, model="least-squares", inference=True
    ).coefficients
    theirs = pooled("least-squares", design(rows.exog - rows.exog.mean()), rows.endog)
    for term in rows.exog:
        assert table[term]["estimate"] == pytest.approx(theirs.params[term], rel=1e-8)
        assert table[term]["std_error"] == pytest.approx(theirs.bse[term], rel=1e-8)
        assert table[term]["p_value"] == pytest.approx(theirs.pvalues[term], rel=1e-7)
        assert table[term]["upper"] == pytest.approx(theirs.conf_int()[1][term], rel=1e-7)


@pytest.fixture(scope="module")
def tumours():
    """The German Breast Cancer Study Group's trial, with menopause standing in for the site."""
    rows = lifelines.datasets.load_gbsg2()
    return rows.assign(weight=np.random.default_rng(1).uniform(0.3, 4, len(rows)))


def train_cox(rows, weighted, **options):
    options |= {"row_weight": "weight"} if weighted else {"ignore": "weight"}
    columns = {"label": "cens", "time": "time", "split": "column:menostat"}
    return trackgrad.train(rows, model="cox", inference=True, **columns, **options)


def cox_design(rows):
    return design(rows.drop(columns=["time", "cens", "menostat", "weight"]), intercept=False)


@METHODS
@pytest.mark.parametrize("days_per_tie", [1, 365])
def test_cox_matches_statsmodels(tumours, days_per_tie, method):
    rows = tumours.assign(time=tumours.time // days_per_tie)
    X = cox_design(rows)
    theirs = sm.PHReg(rows.time, X, rows.cens, strata=rows.menostat.to_numpy(), ties="efron").fit()
    fit = train_cox(rows, False, method=method)
    assert_matches(fit, pd.Series(theirs.params, X.columns), pd.Series(theirs.bse, X.columns))


@pytest.mark.filterwarnings("ignore:::lifelines")
@pytest.mark.parametrize("weighted, robust", [(False, True), (True, False), (True, True)])
def test_cox_matches_lifelines(tumours, weighted, robust):
    """Its sandwich does not allow for ties, so for that they are broken."""
    rows = tumours.assign(time=tumours.time + tumours.index / 1e3 if robust else tumours.time // 90)
    frame = cox_design(rows).join(rows[["time", "cens", "menostat"] + ["weight"] * weighted])
    theirs = lifelines.CoxPHFitter().fit(
        frame, "time", "cens", strata="menostat", weights_col="weight" if weighted else None,
        robust=robust, fit_options={"precision": 1e-12, "r_precision": 1e-16},
    )  # fmt: skip
    assert_matches(
        train_cox(rows, weighted, robust=robust), theirs.params_, theirs.standard_errors_
    )


@pytest.mark.parametrize("table", [np.asarray, scipy.sparse.csr_matrix])
def test_the_sandwich_of_cox_allows_for_ties(table):
    """Therneau and Grambsch's score residuals for Efron's rule, term by term."""
    study = Study(3, "cox", rows=330, features=7)
    study.X *= np.random.default_rng(0).random(study.X.shape) < 0.4
    fit = trackgrad.train(**study.keywords(table), inference=True, robust=True)
    X, z, survival = study.X, study.X @ fit.x, (study.extras["time"], study.y, study.weight)
    residuals = np.zeros_like(X)
    for factor, shares, tied in efron_terms(*survival, study.site):
        p = shares * np.exp(z) / (shares @ np.exp(z))
        residuals += (tied * study.weight / tied.sum() - factor * p)[:, None] * (X - p @ X)
    influences = residuals @ np.linalg.inv(X.T @ cox_loss(z, *survival, study.site)[2] @ X)
    assert abs(influences.sum(0)).max() < 1e-9
    errors = [row["std_error"] for row in fit.coefficients]
    assert errors == pytest.approx(np.sqrt((influences**2).sum(0)), rel=1e-6)


@METHODS
def test_site_intercepts_and_references(method):
    X, y, _ = public_table("logistic")
    X["clinic"] = np.array(["north", "east", "west"])[np.arange(len(y)) % 3]
    references = {"occupation": "class 3", "clinic": "north"}
    options = {"split": "column:clinic", "site_intercepts": True, "reference": references}
    fit = trackgrad.train(X, y, inference=True, method=method, **options)
    columns = pd.get_dummies(X, prefix_sep="=", dtype=float).assign(**{"(intercept)": 1.0})
    theirs = pooled("logistic", columns.drop(columns=["occupation=class 3", "clinic=north"]), y)
    assert_matches(fit, theirs.params, theirs.bse)
    assert fit.inference["references"] == references
    copy = pickle.loads(pickle.dumps(fit))
    assert copy.predict_proba(X)[:, 1] == pytest.approx(theirs.fittedvalues.to_numpy(), abs=1e-8)
    assert "occupation=class 2" in repr(copy)


def test_without_an_intercept_the_first_categorical_keeps_its_levels():
    X, y, _ = public_table("least-squares")
    fit = trackgrad.train(X, y, inference=True, no_intercept=True)
    theirs = pooled("least-squares", pd.get_dummies(X, prefix_sep="=", dtype=float), y)
    assert_matches(fit, theirs.params, theirs.bse)


def terms_that_are(status, fit):
    return {row["term"] for row in fit.coefficients if row["status"] == status}


@METHODS
@ROBUST
@pytest.mark.parametrize("model", ["least-squares", "logistic", "poisson"])
def test_the_later_of_aliased_terms_are_named(model, robust, method):
    X, y, _ = public_table(model)
    first, second = X.iloc[:, 0], X.iloc[:, 2]
    more = {"sum": 1e3 * first - second + 7, "one": 0.1, "none": 0.0, "copy": second}
    with_more = X.assign(**more, last=np.cos(X.index))
    fit = trackgrad.train(with_more, y, model=model, inference=True, robust=robust, method=method)
    theirs = pooled(model, design(with_more.drop(columns=list(more))), y, robust)
    assert_matches(fit, theirs.params, theirs.bse)
    assert terms_that_are("aliased", fit) == set(more)
    assert fit.coefficients["sum"]["estimate"] is None and "'sum'" in fit.coefficients.warnings[0]
    scores = design(with_more.drop(columns=list(more))) @ theirs.params
    assert fit.model.decision_function(with_more) == pytest.approx(scores.to_numpy(), abs=1e-7)


@METHODS
def test_cox_cannot_estimate_what_is_constant_within_sites(tumours, method):
    post = tumours.menostat == "Post"
    more = tumours.assign(beds=310.5 + 200 * post, shifted=tumours.age + 3 * post)
    alone = train_cox(tumours, False).coefficients.to_frame()
    fit = train_cox(more, False, method=method)
    assert_matches(fit, alone.estimate, alone.std_error)
    assert terms_that_are("aliased", fit) == {"beds", "shifted"}


@pytest.mark.filterwarnings("ignore::trackgrad.ConvergenceWarning")
@METHODS
@pytest.mark.parametrize("level", ["a", "c"])
@pytest.mark.parametrize("model", ["logistic", "poisson"])
def test_a_level_without_events_is_separated_and_the_rest_is_its_limit(model, level, method):
    X, y, _ = public_table(model)
    ward = np.array(["a", "b", "c"])[np.arange(len(y)) % 3]
    X, y = X.assign(ward=ward, twice=2 * X.iloc[:, 0]), y * (ward != level)
    fit = trackgrad.train(X, y, model=model, inference=True, method=method)
    theirs = pooled(model, design(X[ward != level].drop(columns="twice")), y[ward != level])
    lost = {"ward=c"} if level == "c" else {"(intercept)", "ward=b", "ward=c"}
    assert (terms_that_are("separated", fit), terms_that_are("aliased", fit)) == (lost, {"twice"})
    kept = [term for term in theirs.params.index if term not in lost]
    assert_matches(fit, theirs.params[kept], theirs.bse[kept])
    assert fit.status == "not_converged"


@pytest.mark.filterwarnings("ignore::trackgrad.ConvergenceWarning")
@METHODS
@ROBUST
def test_cox_names_a_group_without_events(tumours, robust, method):
    spared = (tumours.cens == 0) & (tumours.index % 5 == 0)
    fit = train_cox(tumours.assign(spared=1.0 * spared), True, method=method, robust=robust)
    rest = train_cox(tumours[~spared], True, robust=robust).coefficients.to_frame()
    assert_matches(fit, rest.estimate, rest.std_error)
    assert terms_that_are("separated", fit) == {"spared"} == set(fit.separating_features)


@pytest.mark.filterwarnings("ignore::trackgrad.ConvergenceWarning")
@pytest.mark.parametrize("model", ["logistic", "cox"])
@WEIGHTED
def test_under_complete_separation_no_term_has_a_number(model, weighted):
    study = Study(5, model, weighted=weighted, tied=False)
    study.X[:, 1] = (
        -np.argsort(np.argsort(study.extras["time"])) if model == "cox" else study.y - 0.5
    )
    fit = trackgrad.train(**study.keywords(), inference=True)
    assert {row["status"] for row in fit.coefficients} == {"separated"}


def test_the_table_warns_where_its_errors_mislead():
    X, y, _ = public_table("poisson")

    def warnings(rows=X, labels=y, **options):
        return " ".join(
            trackgrad.train(rows, labels, inference=True, **options).inference["warnings"]
        )

    assert "vary more than Poisson" in warnings(model="poisson")
    assert warnings(model="poisson", robust=True) == ""
    assert "3 missing cells were filled" in warnings(X.assign(lpi=X.lpi.shift(3)), y > 2)
    assert "do not hold under --class-weight" in warnings(X, y > 2, class_weight="balanced")
