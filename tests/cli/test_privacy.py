"""With a file per rank, nothing that singles out a few rows leaves its host."""

import json
import re
import struct
import subprocess
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from conftest import MPIRUN, PROGRAM

RANKS, ROWS = 3, 150
PLANTED_NUMBER = 7654.3209876


def site(rank):
    random = np.random.default_rng(rank)
    age = random.integers(30, 90, ROWS)
    return pd.DataFrame(
        {
            "age": age,
            "dx": random.choice(["asthma", "copd"], ROWS).astype(object),
            "dose": 0.0,
            "died": np.where(age / 10 - 6 + random.logistic(size=ROWS) > 0, "yes", "no"),
        }
    ).astype({"dx": object, "died": object})


@pytest.fixture(scope="module")
def recorder(tmp_path_factory):
    library = tmp_path_factory.mktemp("recorder") / "record_sends.so"
    source = Path(__file__).with_name("record_sends.c")
    subprocess.run(["cc", "-shared", "-fPIC", source, "-o", library, "-ldl"], check=True)
    return library


@pytest.fixture
def run(trackgrad, tmp_path, recorder):
    """Trains on a frame or a LIBSVM text per rank. Gives the exit status, all that was sent and
    written, and what each rank printed."""
    trackgrad.command(ranks=RANKS)  # skips the test without MPI

    def train(frames, *words):
        is_text = isinstance(frames[0], str)
        data = ["site{rank}.svm"] if is_text else ["site{rank}.csv", "--label", "died"]
        for rank, frame in enumerate(frames):
            text = frame if is_text else frame.to_csv(index=False)
            (tmp_path / data[0].format(rank=rank)).write_text(text)
        for old in tmp_path.glob("sent-*"):
            old.unlink()
        script = 'LD_PRELOAD="$0" "$@" >"printed-$OMPI_COMM_WORLD_RANK" 2>&1; echo $? >status'
        launcher = [*MPIRUN, "-x", "ASAN_OPTIONS=verify_asan_link_order=0", "-n", str(RANKS)]
        command = [PROGRAM, "train", *data, "--out", "out", *words]
        subprocess.run(
            [*launcher, "sh", "-c", script, recorder, *command], cwd=tmp_path, timeout=90
        )
        sent = [(tmp_path / f"sent-{rank}").read_bytes() for rank in range(RANKS)]
        written = [path.read_bytes() for path in tmp_path.glob("out/*") if path.is_file()]
        printed = [(tmp_path / f"printed-{rank}").read_text() for rank in range(RANKS)]
        return int((tmp_path / "status").read_text()), b"".join(sent + written), printed

    return train


def with_rare_values():
    frames = [site(rank).assign(remark=None) for rank in range(RANKS)]
    for rank, frame in enumerate(frames):
        frame["patient"] = [f"SECRET-{rank}-{row // 3}" for row in range(ROWS)]
        frame["regular"] = [f"SECRET-REGULAR-{rank}-{row // 6}" for row in range(ROWS)]
    frames[1].loc[7, ["dx", "dose", "remark"]] = ["SECRET disease", PLANTED_NUMBER, "SECRET remark"]
    frames[2].loc[:3, "dx"] = "SECRET of four"
    return frames


def has_planted_number(leaked):
    return struct.pack("d", PLANTED_NUMBER) in leaked or b"7654.32" in leaked


def test_no_rare_value_is_sent_or_written(run):
    status, leaked, printed = run(with_rare_values(), "--categorical", "patient")
    assert status == 0 and b"asthma" in leaked
    assert b"SECRET" not in leaked and "SECRET" not in "".join(printed)
    assert not has_planted_number(leaked)
    assert "--min-count" in printed[0]


def test_the_recorder_finds_them_when_nothing_is_withheld(run, tmp_path):
    status, *_ = run(with_rare_values(), "--min-count", "1", "--ignore", "patient,regular")
    sent = (tmp_path / "sent-1").read_bytes()
    assert status == 0 and b"SECRET disease" in sent and has_planted_number(sent)


@pytest.mark.parametrize("others", [[1, 2, 3, 4], [PLANTED_NUMBER, PLANTED_NUMBER, 3, 4]])
def test_a_rare_number_does_not_stand_in_for_the_rest(run, others):
    frames = [site(rank).assign(lab=np.arange(ROWS, dtype=float)) for rank in range(RANKS)]
    frames[1]["lab"] = pd.Series([*others, PLANTED_NUMBER])
    status, leaked, _ = run(frames)
    assert status == 0 and not has_planted_number(leaked)


@pytest.mark.parametrize("first_index", [0, 1])
def test_a_rare_index_is_not_sent(run, first_index):
    index = 54321
    rows = [f"{row % 2} {first_index}:{row % 7} 3:{row % 3}" for row in range(30)]
    files = ["\n".join([f"{rows[0]} {index}:1", *rows[1:]])] * RANKS
    status, leaked, _ = run(files)
    for told in (index, index + 1):
        assert status == 0 and struct.pack("d", told) not in leaked and b":%d" % told not in leaked


def test_an_error_quotes_its_cell_only_on_its_own_rank(run):
    frames = [site(rank).astype({"age": object}) for rank in range(RANKS)]
    frames[2].loc[9, "age"] = "SECRET cell"
    status, leaked, printed = run(frames)
    assert status == 2 and b"SECRET" not in leaked
    assert re.search("rank 2 on .*site2.csv, line 11", printed[0])
    assert ["SECRET cell" in text for text in printed] == [False, False, True]


@pytest.mark.parametrize("words", [(), ("--positive", "SECRET class,absent")])
def test_a_rare_class_is_refused_unnamed(run, words):
    frames = [site(rank) for rank in range(RANKS)]
    frames[1].loc[:1, "died"] = "SECRET class"
    status, leaked, printed = run(frames, *words)
    assert status == 2 and "--min-count" in printed[0]
    assert words or b"SECRET" not in leaked


def test_a_first_row_is_not_sent_as_a_header(trackgrad, tmp_path):
    (tmp_path / "site0.csv").write_text("ann,flu\n" + "bo,cold\ncy,pox\n" * 5)
    assert "--header" in trackgrad.refusal("train", "site{rank}.csv")


def fitted(trackgrad, name, *words):
    steps = ("--step", 1e-4, "--iterations", 5, "--tolerance", 0, "--network", "ring:2")
    trackgrad("train", name, *words, *steps, "--out", "out")
    model = json.loads((trackgrad.folder / "out/model.json").read_text())
    return model["layers"], model["encoding"]


def test_the_model_is_that_of_data_without_the_rare_values(trackgrad, tmp_path):
    """So no sum or gradient depends on them either."""
    plain = site(0).assign(dx=["asthma", "asthma", "copd"] * (ROWS // 3), sparse=np.nan, flag=1)
    marked = plain.copy()
    marked.loc[0, ["dx", "dose", "sparse", "flag"]] = ["kuru", 9.5, 3, 0]
    plain.assign(sparse=0).to_csv(tmp_path / "plain.csv", index=False)
    marked.to_csv(tmp_path / "marked0.csv", index=False)
    label = ("--label", "died")
    assert fitted(trackgrad, "marked{rank}.csv", *label) == fitted(trackgrad, "plain.csv", *label)


def test_a_matrix_loses_the_features_that_few_rows_have(trackgrad, tmp_path):
    plain = [f"{row % 2} 1:{row % 7} 3:-1 9:{row % 3}" for row in range(30)]
    marked = [plain[0] + " 4000:1", plain[1].replace("3:-1", "2:5"), *plain[2:]]
    (tmp_path / "plain.svm").write_text("\n".join(plain))
    (tmp_path / "marked0.svm").write_text("\n".join(marked))
    assert fitted(trackgrad, "marked{rank}.svm") == fitted(trackgrad, "plain.svm")


@pytest.mark.parametrize("name", ["site{rank}.csv", "site{rank}.svm"])
def test_five_rows_that_all_differ_are_trained_on_as_they_are(trackgrad, tmp_path, name):
    line = "{1},{0}\n" if name.endswith("csv") else "{0} 1:{1}\n"
    text = "".join(line.format(row + 0.5, row * row + 1) for row in range(5))
    (tmp_path / name.format(rank=0)).write_text(text)
    assert fitted(trackgrad, name) == fitted(trackgrad, name.format(rank=0))


def test_a_small_site_is_refused(trackgrad, tmp_path):
    site(0)[:4].to_csv(tmp_path / "site0.csv", index=False)
    assert "fewer rows than --min-count 5" in trackgrad.refusal("train", "site{rank}.csv")
