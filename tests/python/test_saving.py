"""The rules of the output folder hold for files that Python names, too."""

import numpy as np
import pytest
import trackgrad

X = np.random.default_rng(0).normal(size=(40, 2))
Y = X @ [1.0, -1.0] + np.random.default_rng(1).normal(size=40)


def test_a_checkpoint_is_replaced_only_on_request(tmp_path):
    trackgrad.train(X, Y, out=tmp_path, checkpoint_every=10)
    with pytest.raises(ValueError, match="overwrite"):
        trackgrad.train(X, Y, out=tmp_path)
    with pytest.raises(ValueError, match="overwrite"):
        trackgrad.Network("ring:4").save(tmp_path)
    trackgrad.Network("ring:4").save(tmp_path, overwrite=True)
    trackgrad.train(X, Y, out=tmp_path, overwrite=True)
    assert not list(tmp_path.glob("checkpoint*")) + list(tmp_path.glob("*.mtx"))


def test_an_input_is_known_after_a_change_of_directory(tmp_path, monkeypatch):
    (tmp_path / "metrics.csv").write_text("0 1\n1 2\n")
    monkeypatch.chdir(tmp_path)
    network = trackgrad.Network("sequence:metrics.csv")
    monkeypatch.chdir(tmp_path.parent)
    with pytest.raises(ValueError, match="is an input"):
        trackgrad.train(X, Y, network=network, out=tmp_path)


def test_runs_of_one_process_are_kept_apart(tmp_path):
    def start_another(progress):
        trackgrad.train(X, Y, out=tmp_path)

    with pytest.raises(ValueError, match="another run"):
        trackgrad.train(X, Y, out=tmp_path, callback=start_another)
    assert trackgrad.train(X, Y, out=tmp_path).summary["saved"] == "here"


def test_a_saved_model_keeps_mode_and_link(tmp_path):
    stored, link = tmp_path / "stored.json", tmp_path / "link.json"
    stored.touch(0o600)
    link.symlink_to("stored.json")
    fit = trackgrad.train(X, Y)
    fit.model.save(link)
    assert link.is_symlink()
    assert stored.stat().st_mode & 0o777 == 0o600
    np.testing.assert_array_equal(trackgrad.load(stored).predict(X), fit.predict(X))
