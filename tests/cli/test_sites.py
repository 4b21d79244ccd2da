"""Sites that spell or measure things differently."""

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LogisticRegression


def patients(seed, rows=60):
    random = np.random.default_rng(seed)
    age = random.integers(30, 90, rows)
    return pd.DataFrame(
        {
            "age": age,
            "creat": random.uniform(0.6, 1.4, rows).round(2),
            "sex": random.choice(["m", "f"], rows),
            "died": np.where(age / 10 - 6 + random.logistic(size=rows) > 0, "yes", "no"),
        }
    )


NORTH, SOUTH = patients(1), patients(2)


def pooled_optimum():
    both = pd.concat([NORTH, SOUTH])
    x, y = pd.get_dummies(both.drop(columns="died")).to_numpy(float), both.died == "yes"
    fit = LogisticRegression(solver="newton-cholesky", tol=1e-12).fit(x, y)
    margins = np.where(y, 1, -1) * fit.decision_function(x)
    return np.logaddexp(0, -margins).mean() + (fit.coef_**2).sum() / (2 * len(y))


@pytest.fixture(params=["files", "ranks", "column"])
def train(request, trackgrad, tmp_path):
    """Trains on two sites in each way that there is to have sites."""

    def run(north, south, *words, refused=False):
        north.to_csv(tmp_path / "site0.csv", index=False)
        south.to_csv(tmp_path / "site1.csv", index=False)
        both = pd.concat([north.assign(at="site0"), south.assign(at="site1")])
        both.to_csv(tmp_path / "all.csv", index=False)
        data, ranks = {
            "files": (["site0.csv", "site1.csv"], None),
            "ranks": (["site{rank}.csv"], 2),
            "column": (["all.csv", "--split", "column:at"], None),
        }[request.param]
        command = trackgrad.refusal if refused else trackgrad.json
        return command("train", *data, *words, ranks=ranks)

    run.way = request.param
    return run


def notes(result):
    return " ".join(result["data"]["notes"])


def test_letter_case_makes_no_difference(train):
    south = SOUTH.assign(died=SOUTH.died.str.title())
    if train.way != "column":  # in one file, m and M are two codes
        south = south.assign(sex=south.sex.str.upper())
    result = train(NORTH, south)
    assert result["objective"] == pytest.approx(pooled_optimum(), rel=1e-7)
    assert (result["data"]["event"], notes(result)) == ("yes", "")


def test_a_site_with_other_words_cannot_lose_its_events(train):
    south = SOUTH.assign(died=SOUTH.died.map({"yes": "Y", "no": "N"}))
    message = train(NORTH, south, "--positive", "yes", refused=True)
    assert "site1" in message and "--recode" in message
    result = train(NORTH, south, "--positive", "yes", "--recode", "died:Y=yes,N=no")
    assert result["objective"] == pytest.approx(pooled_optimum(), rel=1e-7)


def test_an_abbreviated_event_is_noticed_among_shared_labels(train):
    south = SOUTH.assign(died=SOUTH.died.replace("yes", "Y"))
    assert "--recode" in train(NORTH, south, "--positive", "yes", refused=True)
    others = SOUTH.assign(died=SOUTH.died.replace("yes", "moved"))
    assert train(NORTH, others, "--positive", "yes")["status"] == "converged"


def test_numeric_codes_and_zeros_that_differ_are_noticed(train):
    north = NORTH.assign(sex=1 * (NORTH.sex == "m"))
    south = SOUTH.assign(sex=1 + (SOUTH.sex == "m"), creat=SOUTH.creat * (SOUTH.index < 5))
    said = notes(train(north, south)).replace(".csv", "")
    assert "'sex' is 0 or 1 at site0, but 1 or 2 at site1" in said
    assert "'creat' is nearly always 0 at site1" in said


def test_shifted_labels_are_shown_and_can_be_mended_at_one_site(train):
    north, south = NORTH.assign(died=1 * (NORTH.died == "yes")), SOUTH.copy()
    south["died"] = 1 + (south.died == "yes")
    said = notes(train(north, south)).replace(".csv", "")
    assert "site0 has 0, 1; site1 has 1, 2" in said
    result = train(north, south, "--recode", "died@site1:1=0,2=1")
    assert result["objective"] == pytest.approx(pooled_optimum(), rel=1e-7)


def test_columns_that_disagree_are_named_with_their_sites(train):
    south = SOUTH.assign(creat=SOUTH.creat * 88, sex=SOUTH.sex.map({"m": "male", "f": "female"}))
    north = NORTH.assign(chol=NORTH.age + 150, pulse=None)
    result = train(north, south.assign(chol=0, pulse=SOUTH.age), "--label", "died")
    said = notes(result).replace(".csv", "")
    ratio = south.creat.mean() / north.creat.mean()
    assert f"'creat' is {ratio:.3g} times as large at site1 as at site0" in said
    assert "different categories in 'sex': site0 has f, m; site1 has female, male" in said
    assert "'chol' is always 0 at site1" in said and "--na 'chol=0'" in said
    assert "'pulse' is missing in nearly all rows of site0" in said
    assert "'age'" not in said


def test_the_summary_names_the_event(trackgrad, tmp_path):
    NORTH.to_csv(tmp_path / "north.csv", index=False)
    lines = trackgrad("train", "north.csv").stdout.splitlines()
    assert [line.split()[1] for line in lines if line.startswith("event")] == ["yes,"]
