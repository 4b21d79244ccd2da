"""The files in tests/data/formats, each as the command below wrote it. See tests/data/README.md."""

import json
import shutil

import numpy as np
import pytest
from conftest import ROOT
from sklearn.linear_model import LogisticRegression

STORED = ROOT / "tests/data/formats"
TABLE = ROOT / "tests/data/checkpoints/plain.csv"


def read(path):
    return json.loads(path.read_text())


@pytest.mark.parametrize("version", [1, 2])
def test_a_stored_model_predicts(trackgrad, version):
    """train plain.csv --l2 0.1 --tolerance 1e-14"""
    model = STORED / f"model-{version}.json"
    assert read(model)["version"] == version
    table = np.loadtxt(TABLE, delimiter=",", skiprows=1)
    x, y = table[:, :-1], table[:, -1]
    expected = LogisticRegression(C=1 / (0.1 * len(y)), tol=1e-10).fit(x, y).predict_proba(x)
    printed = trackgrad.json("predict", model, TABLE, "--probabilities")
    assert printed["probabilities"] == pytest.approx(expected, abs=1e-5)


def test_a_stored_point_has_what_a_new_one_has(trackgrad, tmp_path):
    trackgrad("train", "--problem", "quadratic:dim=3", "--out", ".")
    stored, new = read(STORED / "point-1.json"), read(tmp_path / "model.json")
    assert stored.keys() == new.keys() and stored["training"].keys() <= new["training"].keys()
    assert stored["x"] == pytest.approx(new["x"], abs=1e-5)
    assert "a run without data" in trackgrad.refusal("predict", STORED / "point-1.json", TABLE)


def test_a_stored_history_is_continued(trackgrad, tmp_path):
    """The command below with --iterations 1100."""
    for suffix in "bin", "history":
        shutil.copy(STORED / f"checkpoint-2.{suffix}", tmp_path / f"checkpoint.{suffix}")
    words = "train --problem quadratic:dim=3,sigma=1 --network ring:4 --step 0.01 --log-every 1"
    words += " --checkpoint-every 500 --iterations 1200"
    summary = trackgrad.json(*words.split(), "--out", ".", "--resume")
    assert summary["notes"] == ["Resumed from the checkpoint of iteration 1100."]
    trackgrad(*words.split(), "--out", "whole")
    resumed, whole = (
        np.genfromtxt(folder / "metrics.csv", delimiter=",", names=True)
        for folder in (tmp_path, tmp_path / "whole")
    )
    assert resumed["iteration"].tolist() == list(range(1201))
    # The noise is drawn in single precision, which instruction sets round differently.
    assert resumed["objective"] == pytest.approx(whole["objective"], rel=1e-3)


def test_the_versions_written_today_are_stored(trackgrad, tmp_path):
    trackgrad("train", TABLE, "--out", "model", "--checkpoint-every", 5)
    trackgrad("train", "--problem", "quadratic:dim=3", "--out", "point")
    for name in "model", "point":
        assert (STORED / f"{name}-{read(tmp_path / name / 'model.json')['version']}.json").exists()
    version = (tmp_path / "model/checkpoint.bin").read_bytes()[8]
    assert (STORED / f"checkpoint-{version}.bin").exists()
