"""Formats that are named instead of read, and the base of LIBSVM files."""

import gzip
import io
import lzma
import pickle
import sqlite3
import tarfile
import zipfile

import numpy as np
import pandas as pd
import pytest
import scipy.io
from sklearn.datasets import dump_svmlight_file

FRAME = pd.DataFrame({"a": [1.0, 2, 3], "y": [0, 1, 0]})
CSV = FRAME.to_csv(index=False).encode()


def written(write):
    file = io.BytesIO()
    write(file)
    return file.getvalue()


def zipped(*names):
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w") as archive:
        for name in names:
            archive.writestr(name, CSV)
    return file.getvalue()


def tarred(mode):
    file, member = io.BytesIO(), tarfile.TarInfo("table.csv")
    member.size = len(CSV)
    with tarfile.open(fileobj=file, mode=mode) as archive:
        archive.addfile(member, io.BytesIO(CSV))
    return file.getvalue()


def database():
    connection = sqlite3.connect(":memory:")
    FRAME.to_sql("t", connection)
    return connection.serialize()


# Whole files where the tests' packages can write them, and otherwise only their signatures.
BINARY = [
    (zipped("[Content_Types].xml", "xl/workbook.xml"), "Excel", "CSV"),
    (zipped("table.csv"), "zip", "unzip"),
    (written(lambda file: np.savez(file, FRAME)), "npz", "numpy.save"),
    (tarred("w"), "tar", "tar -xf"),
    (tarred("w:gz"), "tar", "tar -xf"),
    (gzip.compress(gzip.compress(CSV)), "compressed twice", "Unpack"),
    (lzma.compress(CSV, lzma.FORMAT_ALONE), "lzma", "xz -d"),
    (written(lambda file: FRAME.to_stata(file, version=114)), "Stata", "read_stata"),
    (written(lambda file: FRAME.to_stata(file, version=118)), "Stata", "read_stata"),
    (written(lambda file: scipy.io.savemat(file, {"x": np.eye(2)})), "MATLAB", "writematrix"),
    (pickle.dumps(FRAME), "pickle", "read_pickle"),
    (database(), "SQLite", "sqlite3"),
    (b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1", "Excel", "CSV"),
    (b"PAR1\x15\x04\x15\x00", "Parquet", "read_parquet"),
    (b"ARROW1\0\0", "Feather", "read_feather"),
    (b"$FL2@(#) SPSS DATA FILE\x02\0\0\0", "SPSS", "read_spss"),
    (bytes(12) + b"\xc2\xea\x81\x60", "SAS", "read_sas"),
    (gzip.compress(b"X\n\0\0\0\3"), "RDS", "readRDS"),
    (b"\x89HDF\r\n\x1a\n", "HDF5", "read_hdf"),
    (b"\x28\xb5\x2f\xfd\x24", "zstd", "zstd -d"),
]
TEXT = [
    (b"% about\n\n@RELATION t\n@attribute a real\n@attribute y real\n@data\n1,0\n", "ARFF", "CSV"),
    (FRAME.to_json().encode(), "JSON", "read_json"),
    (FRAME.to_json(orient="records", indent=2).encode(), "JSON", "read_json"),
    (FRAME.to_json(orient="records", lines=True).encode("utf-8-sig"), "JSON", "lines=True"),
    (FRAME.to_html().encode(), "HTML", "read_html"),
    (written(lambda file: scipy.io.mmwrite(file, np.eye(2))), "MatrixMarket", "LIBSVM"),
]


@pytest.mark.parametrize(
    ("content", "name", "way"), BINARY + TEXT, ids=[case[1] for case in BINARY + TEXT]
)
def test_a_foreign_format_is_named_with_the_way_to_convert_it(trackgrad, content, name, way):
    (trackgrad.folder / "t.csv").write_bytes(content)
    commands = [("train", "t.csv"), ("network", "t.csv"), ("network", "ring:2", "--weights=t.csv")]
    for command in commands if (content, name, way) in BINARY else commands[:1]:
        message = trackgrad.refusal(*command)
        assert name in message
        assert way in message


@pytest.mark.parametrize("first", ["ORCID", "PAR1", "CDF", "[mm]", "MATLAB version", "<5", "{x}"])
def test_a_header_may_start_like_a_signature(trackgrad, first):
    (trackgrad.folder / "t.csv").write_text(f"{first},y\n1,0.5\n2,1.5\n3,1.0\n")
    assert trackgrad.json("train", "t.csv")["rows"] == 3


@pytest.fixture
def dump(tmp_path):
    """Writes the rows that a seed gives, and returns the file's name."""

    def write(seed, base, *, first_unused=False):
        draw = np.random.default_rng(seed)
        X = draw.normal(size=(30, 4))
        X[:, 0] *= not first_unused
        name = f"{seed}-{base}.svm"
        y = X @ [1, -2, 3, -4] + draw.normal(size=30)
        dump_svmlight_file(X, y, str(tmp_path / name), zero_based=base == 0)
        return name

    return write


def test_the_base_can_be_given(trackgrad, dump):
    command = ["train", dump(1, 0, first_unused=True), "--test", dump(2, 0)]
    assert "line 1: index 0" in trackgrad.refusal(*command)
    assert "--index-base 0" in trackgrad.refusal(*command)
    assert "--index-base is 1" in trackgrad.refusal(*command, "--index-base", 1)
    expected = trackgrad.json("train", dump(1, 1, first_unused=True), "--test", dump(2, 1))
    found = trackgrad.json(*command, "--index-base", 0)
    assert (found["features"], found["test_rmse"]) == (4, expected["test_rmse"])


@pytest.mark.parametrize("ranks", [None, 2])
def test_sites_with_different_bases_are_noticed(trackgrad, dump, ranks):
    sites = ["{rank}-{rank}.svm"] if ranks else ["0-0.svm", "1-1.svm"]
    expected = trackgrad.json("train", dump(0, 0), dump(1, 0))["objective"]
    dump(1, 1)
    message = trackgrad.refusal("train", *sites, ranks=ranks)
    assert "1-1.svm has the indices 1 to 4" in message
    assert "--index-base each" in message
    found = trackgrad.json("train", *sites, "--index-base", "each", ranks=ranks)
    assert found["objective"] == expected


def test_a_site_that_never_uses_index_0_gets_a_note(trackgrad, dump):
    result = trackgrad("train", dump(0, 0), dump(1, 0, first_unused=True))
    assert "1-0.svm has no index 0" in result.stderr


@pytest.mark.parametrize("base", [0, 1])
def test_predict_takes_a_file_of_the_other_base(trackgrad, dump, base):
    trackgrad("train", dump(0, base), "--out", "run")
    expected = trackgrad("predict", "run", dump(1, base)).stdout
    other = ["predict", "run", dump(1, 1 - base)]
    assert "--index-base each" in trackgrad(*other, status=2 * base).stderr
    for setting in (1 - base, "each"):
        assert trackgrad(*other, "--index-base", setting).stdout == expected
