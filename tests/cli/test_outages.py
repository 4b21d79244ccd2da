"""Studies whose links are cut and whose sites are killed. bench/studies.py has more trials."""

import json
import os
import shutil
import time

import pytest
from study_rig import Relay, Study, disturb

GT = {"label": "died", "features": "age,dose,ward", "model": "mlp:1", "method": "gt"}


@pytest.fixture
def program(trackgrad):
    return trackgrad.command()[0]


def clear(study):
    for name in study.names:
        shutil.rmtree(study.folder / name)


@pytest.mark.parametrize("how", [{}, {"links": "ring", "options": GT | {"iterations": 40}}])
def test_disturbed_runs_end_with_the_undisturbed_result(program, tmp_path, how):
    with Study(program, tmp_path, relay=Relay(0.001), **how) as study:
        began = time.monotonic()
        expected = study.run()[0]
        seconds, size, model = time.monotonic() - began, study.relay.carried, study.model("s0")
        struck = 0
        for seed in range(2):
            clear(study)
            results, cuts, kills = disturb(study, seed, seconds, size)
            struck += cuts + kills
            for name, result in zip(study.names, results):
                assert study.model(name) == model
                for key in ("status", "objective", "iterations", "coefficients"):
                    assert result.get(key) == expected.get(key)
        assert struck > 0


def test_a_large_message_goes_on_where_it_was_cut(program, tmp_path):
    options = GT | {"model": "mlp:19000", "iterations": 2, "step": 1e-6}
    with Study(program, tmp_path, count=2, options=options, relay=Relay()) as study:
        study.run("--rows-per-parameter", 0)
        model, size = study.model("s0"), study.relay.carried
        study.relay.cut_at = [size + size * share // 20 for share in range(1, 20)]
        study.run("--rows-per-parameter", 0)
        assert not study.relay.cut_at and study.model("s1") == model
        assert "again" not in study.said("s0")


def test_a_run_that_gives_up_goes_on_from_its_checkpoint(program, tmp_path):
    with Study(program, tmp_path, links="chain", relay=Relay(0.004)) as study:
        expected = study.run()[0]
        clear(study)
        study.start_all("--timeout", 2.5)
        study.until((tmp_path / "s3" / "checkpoint-0.bin").exists)
        study.kill("s3")
        assert study.statuses(study.names[:3]) == [1, 1, 1]
        assert "Waiting for s3 (it has not called again)" in study.said("s2")
        assert "s3 (s1 waits for it)" in study.said("s0")
        for name in study.names[:3]:
            assert "There is a checkpoint in" in study.said(name) and not study.printed(name)
            assert not (tmp_path / name / "model.json").exists()

        (tmp_path / "s1").rename(tmp_path / "aside")
        study.start_all()
        assert study.statuses() == [2] * 4 and "but s1 has none" in study.said("s0")
        shutil.rmtree(tmp_path / "s1")
        (tmp_path / "aside").rename(tmp_path / "s1")
        for result in study.run():
            assert result["coefficients"] == expected["coefficients"]
            assert any(note.startswith("Resumed from") for note in result["notes"])


def test_checkpoints_of_different_iterations_are_never_mixed(program, tmp_path):
    options = GT | {"iterations": 4, "checkpoint-every": 2, "step": 0.01}
    with Study(program, tmp_path, count=2, options=options) as study:
        study.run()
        shutil.copytree(tmp_path / "s1", tmp_path / "backup")
        study.write(options=options | {"iterations": 10})
        assert "Resumed from the checkpoint of iteration 4." in study.run()[0]["notes"]
        model = study.model("s0")
        shutil.copytree(tmp_path / "backup", tmp_path / "s1", dirs_exist_ok=True)
        study.start_all()
        assert study.statuses() == [2, 2] and "is of iteration 4" in study.said("s0")
        study.start("s0")
        study.start("s1", "--overwrite")
        assert not any("Resumed" in note for note in study.results()[0]["notes"])
        assert study.model("s0") == model


def test_a_pipe_is_not_waited_for_after_a_restart(program, tmp_path):
    with Study(program, tmp_path, count=3, relay=Relay(0.004)) as study:
        pipe = tmp_path / "s0.csv"
        rows = pipe.read_text()
        pipe.unlink()
        os.mkfifo(pipe)
        study.start_all()
        pipe.write_text(rows)
        study.until(lambda: any((tmp_path / "s2").glob("checkpoint-*")))
        study.kill("s2")
        study.start("s2")
        assert study.statuses(seconds=20) == [2] * 3
        assert "s0.csv is a pipe" in study.said("s0")


def test_a_running_study_outlasts_a_site_that_returns_with_another(program, tmp_path):
    with Study(program, tmp_path, count=3, relay=Relay(0.004)) as study:
        study.start_all()
        study.until((tmp_path / "s2" / "checkpoint-0.next").exists)
        study.kill("s2")
        options = study.document["options"] | {"robust": True}
        study.start("s2", study=study.write("other.json", options=options))
        assert study.statuses(["s2"]) == [2]
        study.start("s2")
        assert [result["status"] for result in study.results()] == ["converged"] * 3


@pytest.mark.parametrize("all_have_it", [False, True])
def test_a_site_that_is_killed_at_the_very_end_still_reports(program, tmp_path, all_have_it):
    def has_come_that_far():
        record = tmp_path / "s2" / "ending.json"
        return record.exists() and json.loads(record.read_text())["all_have_it"] >= all_have_it

    with Study(program, tmp_path, count=3, relay=Relay(0.02)) as study:
        study.start_all()
        study.until(has_come_that_far)
        if study.kill("s2"):
            study.restart("s2")
        results = study.results()
        assert results[2]["coefficients"] == results[0]["coefficients"]
