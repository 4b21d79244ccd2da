"""The predict command, and the model's file as another program would read it."""

import csv
import gzip
import io
import json
import resource
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit, softmax
from sklearn.datasets import dump_svmlight_file
from sklearn.linear_model import LogisticRegression, Ridge

VERSION_1 = Path(__file__).resolve().parents[1] / "data/model-v1.json"
NEW_ROWS = "colour,size,ripe\nred,2,yes\ngreen,4,yes\n,NA,no\n"


def table(classes=None):
    random = np.random.default_rng(1)
    x = random.normal(size=(120, 4))
    noisy = x @ random.normal(size=(4, len(classes or "y"))) + random.normal(size=(120, 1))
    y = np.array(classes)[noisy.argmax(axis=1)] if classes else noisy[:, 0]
    return x, y, pd.DataFrame(x, columns=list("abcd")).assign(y=y)


def test_version_1_keeps_opening(trackgrad, tmp_path):
    (tmp_path / "new.csv").write_text(NEW_ROWS)
    result = trackgrad("predict", VERSION_1, "new.csv")
    assert result.stdout == "yes\nno\nno\n"
    assert "accuracy 66.67% (2 of 3 rows)" in result.stderr
    margins = [0.5 * 2 + 2 - 1, 0.5 * 4 - 2 - 1, 0.5 * 2.5 - 2 * 0.75 + 2 * 0.25 - 1]
    printed = trackgrad.json("predict", VERSION_1, "new.csv", "--probabilities")
    assert printed.pop("probabilities") == pytest.approx(expit(np.outer(margins, [-1, 1])))
    assert printed == {
        "rows": 3,
        "classes": ["no", "yes"],
        "accuracy": 2 / 3,
        "predictions": ["yes", "no", "no"],
    }


def test_version_1_reads_cells_as_its_release_did(trackgrad):
    """The model and its predictions came from 0.1.0, which merged codes, took NA as missing, dates
    and truth values as categories, and bytes of Latin-1 as they were. Never write them again."""
    folder = VERSION_1.with_name("tables-1")
    printed = trackgrad.json("predict", folder, folder / "data.csv", "--encoding", "latin1")
    assert printed["predictions"] == pytest.approx(
        np.loadtxt(folder / "predictions.txt"), abs=1e-12
    )


def test_version_2_keeps_opening(trackgrad, tmp_path):
    (tmp_path / "new.csv").write_text(
        "day,chol,icd,sex\n03/02/1970,0,038.10,male\n,1,38.1,m\n,,,\n"
    )
    printed = trackgrad("predict", VERSION_1.with_name("model-v2.json"), "new.csv").stdout
    assert printed.split() == ["20033.375", "110.125", "20010"]


def test_a_compressed_model_and_piped_rows_without_labels(trackgrad, tmp_path):
    (tmp_path / "model.gz").write_bytes(gzip.compress(VERSION_1.read_bytes()))
    result = trackgrad("predict", "model.gz", "/dev/stdin", input="size,colour\n9,green\n")
    assert result.stdout == "yes\n" and "accuracy" not in result.stderr


def test_regression_matches_ridge(trackgrad, tmp_path):
    x, y, frame = table()
    frame.to_csv(tmp_path / "data.csv", index=False)
    trackgrad("train", "data.csv", "--l2", 0.1, "--tolerance", 1e-14, "--out", "run")
    expected = Ridge(alpha=0.1 * len(y)).fit(x, y).predict(x)
    result = trackgrad("predict", "run", "data.csv")
    assert np.loadtxt(io.StringIO(result.stdout)) == pytest.approx(expected, abs=1e-5)
    rmse = np.sqrt(np.mean((expected - y) ** 2))
    assert float(result.stderr.split("RMSE ")[1].split()[0]) == pytest.approx(rmse, rel=1e-5)
    assert trackgrad.json("predict", "run", "data.csv")["rmse"] == pytest.approx(rmse, rel=1e-5)
    assert "regression" in trackgrad.refusal("predict", "run", "data.csv", "--probabilities")


def test_sparse_classes_match_logistic_regression(trackgrad, tmp_path):
    x, y, _ = table([2, 4, 10])
    x[abs(x) < 0.5] = 0
    dump_svmlight_file(x, y, str(tmp_path / "data.txt"), zero_based=False)
    run = ("--model", "softmax", "--l2", 0.1, "--tolerance", 1e-14, "--out", "run")
    trackgrad("train", "data.txt", *run)
    central = LogisticRegression(C=1 / (0.1 * len(y)), tol=1e-12).fit(x, y)
    words = ("predict", "run/model.json", "data.txt")
    assert trackgrad(*words).stdout.split() == [str(label) for label in central.predict(x)]
    printed = pd.read_csv(io.StringIO(trackgrad(*words, "--probabilities").stdout))
    assert list(printed) == ["p(2)", "p(4)", "p(10)"]
    assert printed.to_numpy() == pytest.approx(central.predict_proba(x), abs=1e-5)


def test_the_file_alone_explains_an_mlp(trackgrad, tmp_path):
    x, _, frame = table(["a", "b", "c"])
    frame.to_csv(tmp_path / "data.csv", index=False)
    run = ("--model", "mlp:6,5", "--iterations", 50, "--tolerance", 0, "--test", "data.csv")
    summary = trackgrad.json("train", "data.csv", *run, "--out", "run")
    model = json.loads((tmp_path / "run/model.json").read_text())
    assert model["feature_names"] == list("abcd") and model["widths"] == [4, 6, 5, 3]
    for layer in model["layers"]:
        scores = x @ np.transpose(layer["weights"]) + layer["intercepts"]
        x = np.maximum(scores, 0)
    printed = trackgrad.json("predict", "run", "data.csv", "--probabilities")
    assert printed["probabilities"] == pytest.approx(softmax(scores, axis=1), abs=1e-12)
    assert printed["accuracy"] == summary["test_accuracy"]


def test_odd_labels_stay_text(trackgrad, tmp_path):
    labels = ['<b>"x", y', "=1+1", "two\nlines", "é"]
    table(labels)[2].to_csv(tmp_path / "data.csv", index=False)
    trackgrad("train", "data.csv", "--out", "run")
    printed = trackgrad.json("predict", "run", "data.csv")
    assert printed["classes"] == labels
    lines = trackgrad("predict", "run", "data.csv").stdout.splitlines()
    assert lines == [json.dumps(p) if "\n" in p else p for p in printed["predictions"]]
    text = trackgrad("predict", "run", "data.csv", "--probabilities").stdout
    header = next(csv.reader(io.StringIO(text)))
    assert header == ['p(<b>"x", y)', "p(=1+1)", 'p("two\\nlines")', "p(é)"]


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ('"version": 1', '"version": 3', "needs a newer trackgrad"),
        ('"trackgrad-model"', '"other"', "not a trackgrad model"),
        ('"trackgrad-model"', '"trackgrad-point"', "a run without data"),
        ('"logistic"', '"mlp:100000"', '"layers" should list 2'),
        ('"logistic"', '"auto"', '"model" does not fit'),
        ('"intercept": true', '"intercept": false', "0 intercepts"),
        ('"intercept": true', '"intercept": 1', '"intercept" is missing'),
        ("[0.5, -2, 2]", "[0.5, -2]", "1 by 3 weights"),
        ("[0.5, -2, 2]", '[0.5, -2, "2"]', "1 by 3 weights"),
        ("[0.5, -2, 2]", "[0.5, -2, NaN]", "bad.json:26:"),
        ("[0.5, -2, 2]", "[0.5, -2, 1e999]", "bad.json:26:"),
        ("[-1]", "[]", "1 intercepts"),
        ('["no", "yes"]', '["yes", "no"]', '"classes" does not fit'),
        ('"features": 3', '"features": 4', "features"),
        ('"version": 1', '"version": 1, "version": 1', "duplicate"),
        ("  ]\n}", "", "end of file"),
    ],
)
def test_a_damaged_model_is_refused(trackgrad, tmp_path, old, new, message):
    (tmp_path / "new.csv").write_text(NEW_ROWS)
    (tmp_path / "bad.json").write_text(VERSION_1.read_text().replace(old, new, 1))
    said = trackgrad.refusal("predict", "bad.json", "new.csv")
    assert message in said and "bad.json" in said


def test_a_file_that_is_no_model_is_refused_at_its_start(trackgrad):
    assert "not a trackgrad model" in trackgrad.refusal("predict", "/dev/zero", VERSION_1)


@pytest.mark.parametrize(("start", "filler"), [(b'["', b"a"), (b"[", b"0,"), (b"[", b"{},")])
def test_a_model_beyond_the_memory_is_refused(trackgrad, tmp_path, start, filler):
    if b"__asan_init" in Path(trackgrad.command()[0]).read_bytes():
        pytest.skip("AddressSanitizer cannot start under a memory cap")
    (tmp_path / "huge.gz").write_bytes(gzip.compress(start) + 2000 * gzip.compress(filler * 10**6))
    said = trackgrad.refusal(
        *("predict", "huge.gz", VERSION_1),
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_AS, (10**9, 10**9)),
    )
    assert "too large" in said
