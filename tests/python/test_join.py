"""trackgrad.join, beside sites that use the command line."""

import runpy
import signal
import threading

import numpy as np
import pandas as pd
import pytest
import trackgrad


@pytest.fixture
def study(root, command, tmp_path):
    rig = runpy.run_path(str(root / "tests" / "cli" / "study_rig.py"))
    with rig["Study"](command.command()[0], tmp_path, count=3) as made:
        yield made


@pytest.mark.parametrize("as_frame", [False, True])
def test_a_site_in_python_gets_what_the_others_get(study, tmp_path, as_frame):
    study.start("s0")
    study.start("s2", out=False)
    frame = pd.read_csv(tmp_path / "s1.csv")
    fit = trackgrad.join(
        study.document if as_frame else tmp_path / "study.json",
        frame if as_frame else tmp_path / "s1.csv",
        site="s1",
        key=tmp_path / "s1.key",
        test=frame if as_frame else tmp_path / "s1.csv",
        out=tmp_path / "s1",
        timeout=30,
    )
    for other in study.results():
        assert fit.summary["coefficients"] == other["coefficients"]
    assert fit.converged and fit.history.objective[-1] == fit.objective
    assert fit.test_accuracy == pytest.approx((fit.predict(frame) == frame.died).mean())
    assert (fit.x == trackgrad.load(tmp_path / "s0" / "model.json").x).all()
    assert not (tmp_path / "s1" / "ending.json").exists()


def test_ctrl_c_ends_a_wait(study, tmp_path):
    threading.Timer(0.3, signal.raise_signal, [signal.SIGINT]).start()
    with pytest.raises(KeyboardInterrupt):
        trackgrad.join(study.document, tmp_path / "s0.csv", site="s0", key=tmp_path / "s0.key")


def test_it_says_for_whom_it_waits_and_gives_up(study, tmp_path):
    news = []
    own = {"site": "s0", "key": tmp_path / "s0.key", "tell": news.append}
    with pytest.raises(OSError, match=r"gave up after 1.3 seconds \(`timeout`\)"):
        trackgrad.join(study.document, tmp_path / "s0.csv", timeout=1.3, **own)
    assert news == ["Waiting for s1 (it has not called yet) and s2 (it has not called yet)."]
    with pytest.raises(ValueError, match="`l2` must be the same at all sites"):
        trackgrad.join(study.document, tmp_path / "s0.csv", l2=1, **own)


def test_keys(tmp_path):
    public = trackgrad.key(tmp_path / "own.key")
    with pytest.raises(ValueError, match="never overwritten"):
        trackgrad.key(tmp_path / "own.key")
    assert trackgrad.key(tmp_path / "own.key", show=True) == public


def test_a_dry_run_of_a_frame_tells_only_the_named_columns(tmp_path):
    sites = {
        name: {"key": trackgrad.key(tmp_path / name), "address": f"{name}:1"} for name in "abc"
    }
    study = {"options": {"label": "died", "features": "ward"}, "sites": sites}
    frame = pd.DataFrame({"surname": "Smith", "ward": list("xyz") * 20, "died": [0, 1] * 30})
    shown = trackgrad.dry_run(study, frame, site="b")
    assert '"ward": ["x", "y", "z"]' in shown
    assert "surname" not in shown and "Smith" not in shown
    with pytest.raises(ValueError, match="60 rows for 4 parameters"):
        trackgrad.dry_run(study, frame, site="b", rows_per_parameter=20)
    with pytest.raises(ValueError, match="the data has no column 'age'"):
        trackgrad.dry_run(
            study | {"options": {"label": "died", "features": "age"}}, frame, site="b"
        )
    study["options"] |= {"features": frame.columns[1:2], "seed": np.int64(3)}
    assert trackgrad.dry_run(study, frame, site="b") == shown
