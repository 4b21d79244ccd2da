"""`evaluate` and the scores of --test, against scikit-learn and lifelines."""

import io
import json

import numpy as np
import pandas as pd
import pytest
from pytest import approx
from sklearn import metrics
from sklearn.calibration import calibration_curve

SITES = 3


def study(seed, rows):
    """A table with an outcome for every model. Its scores have ties, and its sites differ."""
    random = np.random.default_rng(seed)
    site = np.sort(random.integers(SITES, size=rows))
    age = random.integers(40, 70, rows) + 5 * site
    ward = random.choice(["medicine", "surgery"], rows)
    risk = (age - 60) / 10 + (ward == "surgery")
    years = random.uniform(0.5, 3, rows)
    return pd.DataFrame(
        {
            "site": [f"s{number}" for number in site],
            "age": age,
            "ward": ward,
            "w": random.uniform(0.2, 3, rows),
            "years": years,
            "days": np.ceil(30 * random.exponential(np.exp(-risk))),
            "died": np.where(risk + random.logistic(size=rows) > 0, "yes", "no"),
            "grade": np.array(["a", "b", "c"])[
                np.digitize(risk + random.normal(size=rows), [0, 1])
            ],
            "stay": risk + random.normal(size=rows),
            "visits": random.poisson(years * np.exp(risk / 2)),
            "event": random.integers(2, size=rows),
        }
    )


@pytest.fixture
def new(tmp_path):
    """Writes old.csv, new.csv and a file for each site of the new rows, which it gives."""
    study(0, 500).to_csv(tmp_path / "old.csv", index=False)
    rows = study(1, 700)
    rows.to_csv(tmp_path / "new.csv", index=False)
    for number, (_, part) in enumerate(rows.groupby("site")):
        part.to_csv(tmp_path / f"new-{number}.csv", index=False)
    return rows


FILES = [f"new-{number}.csv" for number in range(SITES)]


def train(trackgrad, label, *words):
    common = ("--features", "age,ward", "--method", "newton", "--out", "run")
    return trackgrad.json("train", "old.csv", "--label", label, *common, *words)


def predicted(trackgrad, *words):
    printed = trackgrad("predict", "run", "new.csv", *words).stdout
    table = pd.read_csv(io.StringIO(printed), header=0 if words else None)
    return table.to_numpy() if words else table[0].to_numpy()


def with_rows(scores, new):
    """The scores of all rows and of each site, each with the rows that it covers."""
    masks = [(new.site == name).to_numpy() for name in new.site.unique()]
    assert len(scores["sites"]) == SITES
    return zip([scores, *scores["sites"]], [np.ones(len(new), bool), *masks])


@pytest.mark.parametrize("weighted", [False, True])
def test_two_classes(trackgrad, new, weighted):
    train(trackgrad, "died", *(["--row-weight", "w"] if weighted else []))
    chance, died = predicted(trackgrad, "--probabilities")[:, 1], (new.died == "yes").to_numpy()
    for scores, rows in with_rows(trackgrad.json("evaluate", "run", *FILES), new):
        y, p, w = died[rows], chance[rows], new.w[rows] if weighted else None
        assert (scores["rows"], scores["events"]) == (len(y), y.sum())
        assert scores["accuracy"] == approx(metrics.accuracy_score(y, p > 0.5, sample_weight=w))
        assert scores["auc"] == approx(metrics.roc_auc_score(y, p, sample_weight=w), rel=1e-12)
        assert scores["log_loss"] == approx(metrics.log_loss(y, p, sample_weight=w), rel=1e-12)
        assert scores["brier"] == approx(metrics.brier_score_loss(y, p, sample_weight=w))
        assert not {"rmse", "concordance"} & scores.keys()
        if not weighted:
            observed, mean = calibration_curve(y, p, n_bins=10, strategy="quantile")
            assert [each["observed"] for each in scores["calibration"]] == approx(observed)
            assert [each["predicted"] for each in scores["calibration"]] == approx(mean)


def test_many_classes(trackgrad, new):
    train(trackgrad, "grade")
    chances = predicted(trackgrad, "--probabilities")
    for scores, rows in with_rows(trackgrad.json("evaluate", "run", *FILES), new):
        y, p = new.grade[rows].map("abc".index), chances[rows]
        assert scores["accuracy"] == approx(metrics.accuracy_score(y, p.argmax(1)))
        assert scores["auc"] == approx(metrics.roc_auc_score(y, p, multi_class="ovr"), rel=1e-12)
        assert scores["log_loss"] == approx(metrics.log_loss(y, p), rel=1e-12)


def test_values_and_counts(trackgrad, new):
    train(trackgrad, "stay")
    values = predicted(trackgrad)
    for scores, rows in with_rows(trackgrad.json("evaluate", "run", *FILES), new):
        assert scores["rmse"] == approx(
            metrics.root_mean_squared_error(new.stay[rows], values[rows])
        )
        assert not {"accuracy", "auc", "events"} & scores.keys()
    words = ("--model", "poisson", "--exposure", "years", "--row-weight", "w", "--test", "new.csv")
    fit = train(trackgrad, "visits", *words)
    means = predicted(trackgrad)
    for scores, rows in with_rows(trackgrad.json("evaluate", "run", *FILES), new):
        pair, w = (new.visits[rows], means[rows]), new.w[rows]
        assert scores["deviance"] == approx(metrics.mean_poisson_deviance(*pair, sample_weight=w))
        assert scores["rmse"] == approx(metrics.root_mean_squared_error(*pair, sample_weight=w))
    history = pd.read_csv(trackgrad.folder / "run" / "metrics.csv")
    assert history.test_rmse.iloc[-1] == approx(fit["test"]["rmse"])


def test_concordance_is_within_sites(trackgrad, new):
    from lifelines.utils.concordance import _concordance_summary_statistics, concordance_index

    words = ("--model", "cox", "--time", "days", "--split", "column:site", "--test", "new.csv")
    fit = train(trackgrad, "event", *words)
    risk, totals = predicted(trackgrad), np.zeros(3)
    scores = trackgrad.json("evaluate", "run", "new.csv")
    for site, rows in list(with_rows(scores, new))[1:]:
        columns = new.days[rows].to_numpy(), -risk[rows], new.event[rows].to_numpy(float)
        assert site["concordance"] == approx(concordance_index(*columns), rel=1e-12)
        totals += _concordance_summary_statistics(*columns)
    assert scores["concordance"] == approx((totals[0] + totals[1] / 2) / totals[2], rel=1e-12)
    assert fit["test_concordance"] == scores["concordance"]
    assert "test_rmse" not in fit and "rmse" not in scores


def test_the_test_set_gets_the_same_scores(trackgrad, new):
    fit = train(trackgrad, "died", "--split", "column:site", "--test", "new.csv")
    scores = trackgrad.json("evaluate", "run", "new.csv")
    assert fit["test"] == scores
    assert [site["name"] for site in scores["sites"]] == ["s0", "s1", "s2"]
    assert (fit["test_auc"], fit["test_log_loss"]) == (scores["auc"], scores["log_loss"])
    lines = trackgrad("evaluate", "run", "new.csv").stdout.splitlines()
    assert lines[4].split()[:3] == ["all", "700", str(scores["events"])]
    assert f"{scores['auc']:.4f}" in lines[4]


def test_private_sites_give_nearly_the_pooled_auc(trackgrad, new):
    train(trackgrad, "died")
    exact = trackgrad.json("evaluate", "run", *FILES)
    private = trackgrad.json("evaluate", "run", "new-{rank}.csv", ranks=SITES)
    assert private == trackgrad.json("evaluate", "run", *FILES, "--min-count", 5)
    assert 0 < abs(private["auc"] - exact["auc"]) < 2e-3
    assert private["log_loss"] == exact["log_loss"]
    assert [site["auc"] for site in private["sites"]] == [site["auc"] for site in exact["sites"]]


def test_a_site_with_few_events_keeps_them_to_itself(trackgrad, new, tmp_path):
    train(trackgrad, "died")
    few = new.head(40).assign(died=["yes"] * 2 + ["no"] * 38)
    few.to_csv(tmp_path / "few.csv", index=False)
    scores = trackgrad.json("evaluate", "run", "few.csv", *FILES, "--min-count", 5)
    site = scores["sites"][0]
    assert (site["auc"], site["events"], site["observed"]) == (None, None, None)
    assert site["calibration"] == [] and site["log_loss"] > 0
    assert scores["events"] is None  # which would give the site's away
    assert scores["auc"] == trackgrad.json("evaluate", "run", *FILES, "--min-count", 5)["auc"]
    assert "1 of 4 sites has fewer than --min-count 5" in scores["notes"][0]
    few.head(3).to_csv(tmp_path / "tiny.csv", index=False)
    assert "--min-count" in trackgrad.refusal("evaluate", "run", "tiny.csv", "--min-count", 5)


def test_awkward_rows(trackgrad, new, tmp_path):
    train(trackgrad, "died")
    (tmp_path / "sure.csv").write_text("age,ward,died\n20000,surgery,no\n,surgery,no\n")
    scores = trackgrad.json("evaluate", "run", "sure.csv")
    assert 500 < scores["log_loss"] < 2000 and scores["filled_cells"] == 1
    assert "auc" not in scores and "one class" in scores["notes"][-1]
    (tmp_path / "bad.csv").write_text("age,ward,died\n50,surgery,no\n60,surgery,maybe\n")
    assert "bad.csv, line 3" in trackgrad.refusal("evaluate", "run", "bad.csv")
    new.drop(columns="died").to_csv(tmp_path / "bare.csv", index=False)
    assert "died" in trackgrad.refusal("evaluate", "run", "bare.csv")


def test_the_largest_coefficients_are_named(trackgrad, tmp_path):
    random = np.random.default_rng(2)
    rows = pd.DataFrame(
        {
            "troponin": random.uniform(0, 0.05, 800),
            "income": random.normal(3e4, 1e4, 800),
            "rare": (np.arange(800) < 3).astype(int),
            "ward": random.choice(["a", "b"], 800),
        }
    )
    risk = 80 * rows.troponin - rows.income / 1e4 + 1
    rows.assign(died=1 * (risk + random.logistic(size=800) > 0)).to_csv(
        tmp_path / "t.csv", index=False
    )
    fit = trackgrad.json("train", "t.csv", "--out", "run")
    first, *rest = fit["largest_coefficients"]
    assert first["term"] == "income" and first["deviation"] == approx(rows.income.std(ddof=0))
    assert (
        first["estimate"]
        == json.loads((tmp_path / "run/model.json").read_text())["layers"][0]["weights"][0][1]
    )
    (note,) = fit["notes"]
    assert "'troponin'" in note and "rare" not in note and "income" not in note
    free = trackgrad.json("train", "t.csv", "--l2", 1e-12)
    assert free["notes"] == []
    shrunk, whole = (
        next(term["estimate"] for term in terms if term["term"] == "troponin")
        for terms in (rest, free["largest_coefficients"])
    )
    share = float(note.split("about ")[1].split("%")[0]) / 100
    assert share == approx(shrunk / whole, rel=0.3)
    assert "income" in trackgrad("train", "t.csv").stdout


def test_the_report_leads_with_the_results(trackgrad, new, tmp_path):
    rows = study(0, 500).replace({"s0": "<i>north", "surgery": "<b>"})
    rows.loc[:6, "age"] = np.nan
    rows.to_csv(tmp_path / "old.csv", index=False)
    train(trackgrad, "died", "--split", "column:site", "--inference")
    page = (tmp_path / "run" / "report.html").read_text()
    order = ["Warnings", "odds ratio", "coefficients.svg", "roc.svg", "calibration.svg", "Sites"]
    places = [page.index(words) for words in [*order, "<h2>Convergence"]]
    assert places == sorted(places)
    assert "<i>" not in page and "ward=<b>" not in page
    north = rows[rows.site == "<i>north"]
    cells = (len(north), 7, (north.died == "yes").sum())
    assert "north</td>\n" + "".join(f"<td class='right'>{n}</td>\n" for n in cells) in page


def test_a_negative_count_is_refused_without_an_exposure_too(trackgrad, new, tmp_path):
    train(trackgrad, "visits", "--model", "poisson")
    new.loc[3, "visits"] = -1
    new.to_csv(tmp_path / "new.csv", index=False)
    message = "new.csv, line 5: the count '-1' is negative"
    assert message in trackgrad.refusal("evaluate", "run", "new.csv")
    words = ("--model", "poisson", "--label", "visits", "--features", "age", "--test", "new.csv")
    assert message in trackgrad.refusal("train", "old.csv", *words)


def test_a_column_of_weights_must_exist_if_it_is_named(trackgrad, new, tmp_path):
    train(trackgrad, "stay", "--row-weight", "w")
    assert "'wt'" in trackgrad.refusal("evaluate", "run", "new.csv", "--row-weight", "wt")
    by_years = trackgrad.json("evaluate", "run", "new.csv", "--row-weight", "years")
    assert by_years["observed"] == approx(np.average(new.stay, weights=new.years))
    new.drop(columns="w").to_csv(tmp_path / "new.csv", index=False)
    summary = train(trackgrad, "stay", "--row-weight", "w", "--test", "new.csv")
    assert summary["test"]["observed"] == approx(new.stay.mean())


@pytest.mark.parametrize("model", ["poisson", "least-squares"])
def test_a_private_site_keeps_a_lone_count_to_itself(trackgrad, new, tmp_path, model):
    train(trackgrad, "visits", "--model", model)
    new[:60].assign(visits=[17] + [0] * 59).to_csv(tmp_path / "few.csv", index=False)
    scores = trackgrad.json("evaluate", "run", "new.csv", "few.csv", "--min-count", 5)
    many, few = scores["sites"]
    assert many["observed"] == approx(new.visits.mean())
    assert few["observed"] is None and few.get("events") is None and not few.get("calibration")
    assert scores["observed"] is None and scores.get("events") is None
    assert sum(group["rows"] for group in scores["calibration"]) == len(new)
    assert "left out of the calibration" in scores["notes"][-1]


def test_private_scores_may_not_rest_on_one_heavy_row(trackgrad, new, tmp_path):
    train(trackgrad, "died", "--row-weight", "w")
    new.loc[0, "w"] = 1e6
    new.to_csv(tmp_path / "new.csv", index=False)
    message = trackgrad.refusal("evaluate", "run", "new.csv", "--min-count", 5)
    assert "nearly all of a site's weight" in message
