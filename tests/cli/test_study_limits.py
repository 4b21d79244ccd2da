"""What a site of a study lets out: its limits, its dry run and its log."""

import json
import re

import pytest
from study_rig import LOGISTIC, Study

SECRETS = ("surname", "Smith", "leprosy", "s1.csv")


@pytest.fixture
def study(trackgrad, tmp_path):
    """The site s1 has a column that the study does not name, and one row of a rare category."""
    with Study(trackgrad.command()[0], tmp_path, count=3) as made:
        head, *rows = (tmp_path / "s1.csv").read_text().split()
        lines = [f"surname,{head}", *(f"Smith,{row}" for row in rows), "Smith,50,1,leprosy,0"]
        (tmp_path / "s1.csv").write_text("\n".join(lines))
        yield made


DRY_RUN = ("join", "study.json", "s1.csv", "--as", "s1", "--dry-run")


def open_data(log):
    """The facts of each entry that has some, as a dictionary."""
    entries = [
        re.findall(r'^(?:    open:   | {12})(".*"): (.*)', entry, re.M)
        for entry in re.split(r"^\d+\. ", log, flags=re.M)
    ]
    truth = {"yes": "true", "no": "false"}
    return [
        {json.loads(name): json.loads(truth.get(value, value)) for name, value in facts}
        for facts in entries
        if facts
    ]


def test_a_dry_run_shows_what_the_real_run_then_logs(trackgrad, study, tmp_path):
    before = set(tmp_path.iterdir())
    shown = trackgrad(*DRY_RUN).stdout
    assert set(tmp_path.iterdir()) == before
    assert trackgrad.json(*DRY_RUN)["would_leave"] == shown.splitlines()
    sent, notes = shown.split("These notes would stay here")
    assert "were hidden in 'ward'" in notes

    summary = study.run()[1]
    log = (tmp_path / "s1" / "disclosure.log").read_text()
    layout, categories = open_data(log)
    assert open_data(sent) == [layout, categories]
    assert layout["column names"] == ["(unused 1)", "age", "dose", "ward", "died"]
    assert categories == {"ward": ["a", "b", "c"], "died": ["0", "1"]}
    assert layout["has row names"] is False
    assert layout["arrays given besides the table"] == []
    legend, numbers = re.search(
        r"in order:\n((?:    - .*\n)+)(?:.*\n)?    open: +(1 .*)", log
    ).groups()
    said = dict(zip(legend.splitlines(), numbers.split(), strict=True))
    assert said["    - 1 if it has an output folder"] == "1"
    assert said["    - 1 if it was given --overwrite"] == "0"
    assert not [word for word in SECRETS if word in log + sent]

    # After the summary, the sites only save their files and say that they have.
    entries = re.split(r"^\d+\. ", log, flags=re.M)[1:]
    assert summary["rounds"] <= 40
    assert not any("masked:" in entry or "open:" in entry for entry in entries[summary["rounds"] :])
    elsewhere = "".join(path.read_text("latin-1") for path in (tmp_path / "s0").iterdir())
    assert not [word for word in SECRETS if word in elsewhere + study.printed("s0")]


def test_a_dry_run_checks_the_sites_limits(trackgrad, study):
    assert "131 rows for 5 parameters" in trackgrad.refusal(*DRY_RUN, "--rows-per-parameter", 27)
    assert "leprosy" in trackgrad(*DRY_RUN, "--min-count", 1).stdout
    study.write(options=LOGISTIC | {"min-count": 1})  # only the site itself can allow less
    assert "leprosy" not in trackgrad(*DRY_RUN).stdout
    study.write(options={"label": "died"})
    assert "only the columns that the study names" in trackgrad.refusal(*DRY_RUN)


def test_a_dry_run_warns_of_what_masks_do_not_hide(trackgrad, study):
    assert "NOT MASKED" not in trackgrad(*DRY_RUN).stdout
    study.write(options=LOGISTIC | {"method": "Newton"})
    assert "NOT MASKED" not in trackgrad(*DRY_RUN).stdout
    study.write(options=LOGISTIC | {"method": "gt"})
    assert "NOT MASKED" in trackgrad(*DRY_RUN).stdout
    study.write(options=LOGISTIC | {"site-intercepts": True})
    assert "show this site's sums" in trackgrad(*DRY_RUN).stdout


@pytest.mark.parametrize("model", ["logistic", "mlp:2"])
def test_the_log_names_the_open_numbers_of_other_methods(study, tmp_path, model):
    options = {"model": model, "method": "gt", "iterations": 3, "tolerance": 0, "inference": False}
    study.write(options=LOGISTIC | options)
    study.run("--rows-per-parameter", 1)
    log = (tmp_path / "s1" / "disclosure.log").read_text()
    assert re.search(r"curvature.*\n    open:", log)
    assert not re.search(r"keep the sites in step\n    open:", log)
