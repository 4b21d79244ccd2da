"""--l2 cv and --l1 cv. With a fold for each row the folds are known, so that the whole path can be
held against other solvers."""

import numpy as np
import pandas as pd
import pytest
from pytest import approx
from scipy.optimize import minimize
from scipy.special import kl_div
from sklearn.linear_model import ElasticNet, LogisticRegression, PoissonRegressor
from threadpoolctl import threadpool_limits

ROWS = 24
FEATURES = ["a", "b", "c"]


@pytest.fixture(autouse=True)
def one_thread():
    """scikit-learn's threads make each of these tiny fits take far longer on a busy machine."""
    with threadpool_limits(1):
        yield


def study(seed, rows):
    random = np.random.default_rng(seed)
    table = pd.DataFrame(
        random.normal(size=(rows, 3)) * [1, 10, 0.3] + [0, 50, 0], columns=FEATURES
    )
    risk = table.a + (table.b - 50) / 20
    return table.assign(
        w=random.uniform(0.5, 2, rows),
        years=random.uniform(0.5, 2, rows),
        days=random.exponential(np.exp(-risk)),
        died=1 * (risk + random.logistic(size=rows) > 0),
        grade=np.digitize(risk + random.normal(size=rows), [-0.5, 0.5]),
        stay=risk + random.normal(size=rows),
        visits=random.poisson(np.exp(risk / 2)),
    )


def path_of(trackgrad, table, label, *words):
    """Every fourth point of the path, after checking that the run took the best one."""
    table.to_csv(trackgrad.folder / "t.csv", index=False)
    fit = trackgrad.json(
        "train", "t.csv", "--label", label, "--features", "a,b,c", "--folds", ROWS, *words
    )
    found = fit["cross_validation"]
    best = min(found["path"], key=lambda point: point["loss"])
    assert fit["status"] == "converged" and len(found["path"]) == 20
    assert fit[found["option"]] == found["penalty"] == best["penalty"]
    return [(point["penalty"], point["loss"]) for point in found["path"][1::6]]


def left_out(table):
    return [(table.drop(index), table.loc[[index]]) for index in table.index]


@pytest.mark.parametrize("label", ["died", "grade"])
def test_classes_with_weights(trackgrad, label):
    table = study(0, ROWS)
    words = ("--l2", "cv", "--row-weight", "w", "--task", "classification")
    for l2, loss in path_of(trackgrad, table, label, *words):
        losses = []
        for rest, row in left_out(table):
            model = LogisticRegression(
                C=1 / (l2 * rest.w.sum()), solver="newton-cholesky", tol=1e-9
            )
            model.fit(rest[FEATURES].to_numpy(), rest[label].to_numpy(), rest.w.to_numpy())
            losses.append(-model.predict_log_proba(row[FEATURES].to_numpy())[0, row[label].item()])
        assert loss == approx(np.average(losses, weights=table.w), rel=1e-4)


def test_lasso_beside_a_given_l2(trackgrad):
    table = study(1, ROWS)
    for l1, loss in path_of(trackgrad, table, "stay", "--l1", "cv", "--l2", 0.01):
        model = ElasticNet(alpha=l1 + 0.01, l1_ratio=l1 / (l1 + 0.01), tol=1e-12)
        misses = [
            model.fit(rest[FEATURES].to_numpy(), rest.stay).predict(row[FEATURES].to_numpy())
            - row.stay.item()
            for rest, row in left_out(table)
        ]
        assert loss == approx(np.mean(np.square(misses)) / 2, rel=1e-5)


def test_counts_with_an_exposure(trackgrad):
    table = study(2, ROWS)
    words = ("--l2", "cv", "--model", "poisson", "--exposure", "years")
    for l2, loss in path_of(trackgrad, table, "visits", *words):
        losses = []
        for rest, row in left_out(table):  # rates, weighted by their exposure, give the same fit
            model = PoissonRegressor(
                alpha=l2 / rest.years.mean(), solver="newton-cholesky", tol=1e-9
            )
            model.fit(rest[FEATURES].to_numpy(), rest.visits / rest.years, rest.years)
            mean = model.predict(row[FEATURES].to_numpy())[0] * row.years.item()
            losses.append(kl_div(row.visits.item(), mean))
        assert loss == approx(np.mean(losses), rel=1e-4)


def test_survival_takes_what_a_fold_adds(trackgrad):
    table = study(3, ROWS).sort_values("days", ascending=False)
    rows, died = (table[FEATURES] - [0, 50, 0]).to_numpy(), table.died.to_numpy()

    def partial(weights, kept):
        scores = rows[kept] @ weights
        return died[kept] @ (np.logaddexp.accumulate(scores) - scores)

    def added(l2, kept):
        best = minimize(
            lambda b: partial(b, kept) / kept.sum() + l2 / 2 * b @ b, np.zeros(3), tol=1e-8
        )
        return partial(best.x, np.ones(ROWS, bool)) - partial(best.x, kept)

    words = ("--l2", "cv", "--model", "cox", "--time", "days", "--network", "ring:1")
    for l2, loss in path_of(trackgrad, table, "died", *words):
        assert loss == approx(
            np.mean([added(l2, kept) for kept in ~np.eye(ROWS, dtype=bool)]), rel=1e-4
        )


@pytest.mark.parametrize("option", ["l2", "l1"])
def test_all_sites_make_one_choice(trackgrad, option):
    files = [f"site-{rank}.csv" for rank in range(3)]
    for rank, name in enumerate(files):
        study(rank, 80)[[*FEATURES, "died"]].to_csv(trackgrad.folder / name, index=False)
    together = trackgrad.json("train", *files, f"--{option}", "cv", "--min-count", 5)
    apart = trackgrad.json("train", "site-{rank}.csv", f"--{option}", "cv", ranks=3)
    assert apart["cross_validation"] == together["cross_validation"]
    given = trackgrad.json("train", *files, f"--{option}", apart[option], "--min-count", 5)
    assert apart["objective"] == given["objective"]
    assert apart["rounds"] > given["rounds"]


@pytest.mark.parametrize("events, words", [(1, []), (6, ["--min-count", 5])])
def test_a_site_whose_events_share_a_fold_does_not_decide(trackgrad, events, words):
    table = study(6, 400)[[*FEATURES, "died"]]
    table.loc[:59, "died"] = 1 * (np.arange(60) < events)
    table[:60].to_csv(trackgrad.folder / "few.csv", index=False)
    table[60:].to_csv(trackgrad.folder / "many.csv", index=False)
    fit = trackgrad.json("train", "few.csv", "many.csv", "--site-intercepts", "--l2", "cv", *words)
    assert fit["l2"] < 0.1 and fit["cross_validation"]["loss"] < 0.6


def test_the_choice_depends_on_the_seed_alone(trackgrad):
    study(4, 200)[[*FEATURES, "died"]].to_csv(trackgrad.folder / "t.csv", index=False)

    def losses(*words):
        found = trackgrad.json("train", "t.csv", "--l2", "cv", *words)["cross_validation"]
        return [point["loss"] for point in found["path"]]

    other = ("--network", "ring:3", "--split", "sorted", "--precision", "f32", "--method", "newton")
    assert losses(*other) == approx(losses(), rel=1e-6)
    assert losses("--seed", 1) != approx(losses(), rel=1e-6)


def test_a_run_resumes_under_its_choice(trackgrad):
    study(5, 100)[[*FEATURES, "died"]].to_csv(trackgrad.folder / "t.csv", index=False)
    words = ("train", "t.csv", "--l2", "cv", "--out", "run", "--checkpoint-every", 2)
    trackgrad(*words, "--iterations", 4, status=4)
    assert (
        trackgrad.json(*words, "--resume")["objective"] == trackgrad.json(*words[:4])["objective"]
    )
    assert "cross-validation.svg" in (trackgrad.folder / "run" / "report.html").read_text()


@pytest.mark.parametrize(
    "words, message",
    [
        ("train t.csv --l2 cv --l1 cv", "one penalty"),
        ("train t.csv --l2 cv --model mlp:4", "linear model"),
        ("train t.csv --l2 cv --inference", "--inference"),
        ("train t.csv --l2 cv --folds 25", "than rows"),
        ("train t.csv --l2 cv --folds 1", "--folds"),
        ("train t.csv --folds 3", "--l2 cv"),
        ("train t.csv --l2 cv --folds 20 --min-count 5", "--min-count 5"),
        ("train --problem quadratic --l1 cv", "on data"),
        ("compare t.csv --l2 cv", "let train choose"),
    ],
)
def test_refusals(trackgrad, words, message):
    study(0, ROWS)[[*FEATURES, "died"]].to_csv(trackgrad.folder / "t.csv", index=False)
    assert message in trackgrad.refusal(*words.split())
