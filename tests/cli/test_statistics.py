"""Counts, survival, weights and inference on the command line: their files, ranks and refusals."""

import csv
import json

import numpy as np
import pytest

COLUMNS = ["age", "ward", "weight", "years", "events", "died"]
MODELS = {
    "least-squares": ["--label", "events"],
    "logistic": ["--label", "died", "--site-intercepts", "--class-weight", "balanced"],
    "poisson": ["--label", "events", "--exposure", "years", "--site-intercepts"],
    "cox": ["--label", "died", "--time", "years"],
}
SITES = ["site-0.csv", "site-1.csv", "site-2.csv"]


def words(model, *more):
    return [
        "--model",
        model,
        "--features",
        "age,ward",
        "--row-weight",
        "weight",
        *MODELS[model],
        *more,
    ]


def write(path, rows, columns=COLUMNS):
    with open(path, "w", newline="") as file:
        csv.writer(file).writerows([columns, *rows])


@pytest.fixture
def sites(tmp_path):
    """Writes three sites' files, and returns their rows."""
    rng, all_rows = np.random.default_rng(0), []
    for name, count in zip(SITES, (130, 70, 101)):
        age, years = rng.integers(30, 90, count), rng.integers(1, 9, count)
        ward = rng.choice(["=care, day", "medicine", "surgery"], count)
        events = rng.poisson(years * np.exp(age / 50 - 2))
        died = (rng.random(count) < age / 120).astype(int)
        all_rows.append(
            list(map(list, zip(age, ward, rng.uniform(0.5, 2, count), years, events, died)))
        )
        write(tmp_path / name, all_rows[-1])
    return all_rows


def test_the_table_is_printed_and_saved(trackgrad, tmp_path, sites):
    command = ["train", *SITES, *words("poisson", "--inference", "--out", "run")]
    printed, summary = trackgrad(*command).stdout, trackgrad.json(*command)
    with open(tmp_path / "run" / "coefficients.csv") as file:
        saved = list(csv.DictReader(file))
    terms = [
        "(intercept)",
        "age",
        "ward=medicine",
        "ward=surgery",
        "site=site-1.csv",
        "site=site-2.csv",
    ]
    keys = ["estimate", "std_error", "statistic", "p_value", "lower", "upper", "ratio"]
    assert [row["term"] for row in saved] == terms and list(saved[0])[1:8] == keys
    for row, own in zip(summary["coefficients"], saved):
        assert [row[key] for key in keys] == [float(own[key]) for key in keys]
        assert row["ratio_lower"] == pytest.approx(np.exp(row["lower"]))
        line = next(line for line in printed.splitlines() if line.startswith(row["term"] + " "))
        shown = [
            row[key] for key in ("estimate", "std_error", "ratio", "ratio_lower", "ratio_upper")
        ]
        assert [float(line.split()[k]) for k in (1, 2, 5, 6, 7)] == pytest.approx(shown, rel=1e-3)
    assert (
        "rate ratio" in printed and "Reference levels: ward==care, day, site=site-0.csv." in printed
    )
    layer = json.loads((tmp_path / "run" / "model.json").read_text())["layers"][0]
    assert layer["intercepts"] + layer["weights"][0] == [float(row["estimate"]) for row in saved]

    trackgrad("train", *SITES, *words("poisson", "--out", "run"))
    assert not (tmp_path / "run" / "coefficients.csv").exists()


def test_a_reference_may_hold_commas_and_signs(trackgrad, sites):
    def estimates(*more):
        summary = trackgrad.json("train", *SITES, *words("poisson", "--inference", *more))
        return {row["term"]: row["estimate"] for row in summary["coefficients"]}

    first = estimates("--reference", "ward==care, day,site=site-0.csv")
    other = estimates("--reference", "ward=Surgery", "--reference", "site=site-2.csv")
    assert first == estimates()
    assert other["ward==care, day"] == pytest.approx(-first["ward=surgery"])
    assert other["site=site-0.csv"] == pytest.approx(-first["site=site-2.csv"])


def test_a_saved_model_predicts_expected_counts_at_its_site(trackgrad, tmp_path, sites):
    """At the optimum, each site's expected events add up to its observed ones."""
    trackgrad("train", *SITES, *words("poisson", "--out", "run"))
    write(tmp_path / "new.csv", sites[1])
    weight, events = np.array([[row[2], row[4]] for row in sites[1]], float).T
    for source in (["site-1.csv"], ["new.csv", "--at-site", "site-1.csv"]):
        expected = np.array(trackgrad("predict", "run", *source).stdout.split(), float)
        assert weight @ expected == pytest.approx(weight @ events, rel=1e-5)


@pytest.mark.parametrize(
    "model, method",
    [("least-squares", "gt"), ("logistic", "newton"), ("poisson", "gt"), ("cox", "newton")],
)
def test_private_ranks_give_the_bits_of_one_process(trackgrad, sites, model, method):
    options = words(model, "--inference", "--robust", "--method", method)
    alone = trackgrad.json("train", *SITES, *options, "--threads", 2)
    apart = trackgrad.json("train", "site-{rank}.csv", *options, ranks=3)
    assert apart["coefficients"] == alone["coefficients"] and apart["status"] == "converged"


def test_a_resumed_run_gives_the_same_table(trackgrad, sites):
    command = ["train", *SITES, *words("cox", "--inference", "--method", "gt")]
    cut = trackgrad.json(
        *command, "--out", "run", "--checkpoint-every", 2, "--iterations", 4, status=4
    )
    assert "coefficients" not in cut and "no table of coefficients" in cut["notes"][-1]
    resumed = trackgrad.json(*command, "--out", "run", "--resume")
    assert resumed["coefficients"] == trackgrad.json(*command)["coefficients"]


def test_rows_without_weight_or_time_are_dropped(trackgrad, tmp_path, sites):
    def table():
        summary = trackgrad.json("train", *SITES, *words("cox", "--inference"))
        return summary["coefficients"], summary["data"]["notes"]

    before = table()
    write(tmp_path / SITES[0], [[50, "ghost", 0, 3, 1, 1], *sites[0], [50, "surgery", 1, "", 1, 1]])
    after = table()
    assert after[0] == before[0]
    assert "1 row with a weight of 0" in after[1][-2] and "1 row with a missing" in after[1][-1]


@pytest.mark.parametrize(
    "model, column, cell, message",
    [
        ("poisson", "events", -2, "the count '-2' is negative"),
        ("poisson", "years", 0, "the exposure '0' is 0"),
        ("poisson", "years", -1, "the exposure '-1' is negative"),
        ("poisson", "years", "long", "'long' in 'years' is not a number"),
        ("logistic", "weight", -0.5, "the weight '-0.5' is negative"),
        ("least-squares", "weight", "inf", "'inf' in 'weight' is not a number"),
        ("least-squares", "weight", 1e200, "is outside the range"),
        ("cox", "years", -3, "the time '-3' is negative"),
        ("cox", "died", 2, "the event '2' is neither 0 nor 1"),
    ],
)
def test_a_bad_cell_is_refused_with_its_line(
    trackgrad, tmp_path, sites, model, column, cell, message
):
    sites[1][10][COLUMNS.index(column)] = cell
    write(tmp_path / SITES[1], sites[1])
    refusal = trackgrad.refusal("train", *SITES, *words(model))
    assert "site-1.csv, line 12: " in refusal and message in refusal


@pytest.mark.parametrize("model", ["poisson", "cox"])
def test_no_events_are_refused(trackgrad, tmp_path, sites, model):
    write(tmp_path / SITES[0], [[*row[:4], 0, 0] for row in sites[0]])
    refusal = trackgrad.refusal("train", SITES[0], *words(model))
    assert "site-0.csv: there are no events" in refusal and "line 2 to line 131" in refusal
    if model == "poisson":
        assert "has no events, so its intercept" in trackgrad.refusal(
            "train", *SITES, *words(model)
        )
    else:
        assert trackgrad.json("train", *SITES, *words(model))["status"] == "converged"


def test_a_private_site_may_not_rest_on_a_few_heavy_rows(trackgrad, tmp_path, sites):
    sites[2][0][2] = 1e4
    write(tmp_path / SITES[2], sites[2])
    refusal = trackgrad.refusal("train", *SITES, *words("cox", "--min-count", 5))
    assert "nearly all of a site's weight" in refusal and "site-2.csv" in refusal


@pytest.mark.parametrize(
    "options, message",
    [
        (words("cox", "--split", "iid"), "simulated split"),
        (words("cox", "--batch", 8), "give no --batch"),
        (words("cox", "--site-intercepts"), "baseline hazard of its own"),
        (["--model", "cox"], "needs --time"),
        (["--time", "years"], "needs --model cox"),
        (["--exposure", "years"], "needs --model poisson"),
        (["--label", "ward", "--model", "cox", "--time", "years"], "with --positive"),
        (["--label", "weight", "--row-weight", "weight"], "which is already the label"),
        (["--inference", "--l2", 0.1], "either --inference, or --l2"),
        (["--inference", "--l1", 0.1], "either --inference, or --l1"),
        (["--inference", "--label", "ward"], "not softmax"),
        (["--inference", "--batch", 8], "needs a run that converges"),
        (["--robust"], "needs --inference"),
        (["--reference", "ward=maternity"], "has no level 'maternity'"),
        (["--reference", "age=50"], "not a categorical feature"),
        (["--reference", "surgery"], "COLUMN=LEVEL"),
        (words("poisson", "--class-weight", "balanced"), "labels that are classes"),
        (["--model", "mlp", "--site-intercepts"], "needs a convex linear model"),
    ],
)
def test_options_that_make_no_sense_are_refused(trackgrad, sites, options, message):
    assert message in trackgrad.refusal("train", *SITES, *options)


def test_cox_on_one_file_has_one_node(trackgrad, sites):
    assert trackgrad.json("train", SITES[0], *words("cox"))["nodes"] == 1
    assert "simulated split" in trackgrad.refusal(
        "train", SITES[0], *words("cox", "--network", "ring:4")
    )


@pytest.mark.parametrize("spread", [0, 1])
def test_counts_with_frequencies_are_checked_for_overdispersion(trackgrad, tmp_path, spread):
    rng = np.random.default_rng(0)
    age = rng.integers(3, size=2000)
    events = rng.poisson(np.exp(1 + age / 2 + spread * rng.normal(size=len(age))))
    rows, cases = np.unique(np.column_stack([age, events]), axis=0, return_counts=True)
    write(tmp_path / "all.csv", zip(age, events), ["age", "events"])
    write(tmp_path / "grouped.csv", np.column_stack([rows, cases]), ["age", "events", "cases"])
    options = ("--model", "poisson", "--label", "events", "--inference")
    plain = trackgrad.json("train", "all.csv", *options)["inference"]["warnings"]
    grouped = trackgrad.json("train", "grouped.csv", "--row-weight", "cases", *options)
    assert len(plain) == spread and grouped["inference"]["warnings"][1:] == plain


@pytest.mark.parametrize("reference, remedy", [("a", "--reference"), ("b", "--recode")])
def test_advice_on_separation_suits_inference(trackgrad, tmp_path, reference, remedy):
    rows = [(ward, int(ward != "a" and k % 3 == 0)) for ward in "abc" for k in range(12)]
    write(tmp_path / "wards.csv", rows, ["ward", "died"])
    command = ("train", "wards.csv", "--inference", "--reference", f"ward={reference}")
    advice = trackgrad.json(*command, status=4)["advice"]
    assert remedy in advice and "--l2" not in advice
