"""Binary and compressed data, oversized input, and files that stay on their ranks."""

import bz2
import gzip
import json
import lzma
import struct

import numpy as np
import pytest

BRIEFLY = ("--iterations", 5, "--tolerance", 0, "--step", 1e-3, "--threads", 1)
TABLE = np.column_stack([np.random.default_rng(0).integers(0, 100, (24, 3)), np.arange(24) % 2])
TEXT = "".join(",".join(map(str, row)) + "\n" for row in TABLE).encode()


def trained(trackgrad, *arguments, **options):
    """The bytes of every node's parameters after a few iterations."""
    trackgrad("train", *arguments, *BRIEFLY, "--out", "out", **options)
    return (trackgrad.folder / "out" / "nodes.npy").read_bytes()


def write(trackgrad, name, content):
    (trackgrad.folder / name).write_bytes(content)
    return name


def test_a_rank_mark_without_other_ranks_is_noted(trackgrad):
    write(trackgrad, "site0.csv", TEXT)
    assert "only one rank" in trackgrad("train", "site{rank}.csv", *BRIEFLY).stderr


def test_npy_of_any_type_and_order_equals_the_csv(trackgrad, tmp_path):
    expected = trained(trackgrad, write(trackgrad, "t.csv", TEXT))
    for dtype, order in [("<f8", "C"), (">f4", "F"), ("<f2", "C"), (">i2", "C"), ("u1", "F")]:
        np.save(tmp_path / "t.npy", np.array(TABLE, dtype, order=order))
        assert trained(trackgrad, "t.npy") == expected, dtype
    np.savetxt(tmp_path / "t.txt", TABLE, header="a b c y")
    assert trained(trackgrad, "t.txt") == expected
    assert trained(trackgrad, "/dev/stdin", input=TEXT.decode()) == expected


@pytest.mark.parametrize(
    ("array", "cause"),
    [
        (np.ones(4), "2 dimensions"),
        (np.ones((2, 2), complex), "reals"),
        (np.array([[1, 0], [np.nan, 1]]), "row 1"),
        (np.array([[1, 0], [np.inf, 1]]), "row 1"),
    ],
)
def test_bad_arrays_are_refused(trackgrad, tmp_path, array, cause):
    np.save(tmp_path / "t.npy", array)
    assert cause in trackgrad.refusal("train", "t.npy")


@pytest.mark.parametrize("packer", [gzip, bz2, lzma])
def test_archives_are_read_and_checked(trackgrad, packer):
    expected = trained(trackgrad, write(trackgrad, "t.csv", TEXT))
    packed = packer.compress(TEXT)
    joined = packer.compress(TEXT[:50]) + packer.compress(TEXT[50:])
    for content in (packed, joined):
        assert trained(trackgrad, write(trackgrad, "t.z", content)) == expected
    middle = len(packed) // 2
    for place in (middle, len(packed) - 6):
        flipped = packed[:place] + bytes([packed[place] ^ 16]) + packed[place + 1 :]
        for content in (flipped, packed[:place]):
            message = trackgrad.refusal("train", write(trackgrad, "t.z", content))
            assert "t.z: the archive is truncated or corrupt" in message
    assert "empty" in trackgrad.refusal("train", write(trackgrad, "t.z", packer.compress(b"")))


def test_an_mnist_folder_is_scaled_and_brings_its_test_set(trackgrad, tmp_path):
    pixels, labels = TABLE[:, :3].astype("u1").tobytes(), TABLE[:, 3].astype("u1").tobytes()
    (tmp_path / "m").mkdir()
    assert "MNIST layout" in trackgrad.refusal("train", "m")
    images = struct.pack(">4I", 0x803, 24, 1, 3) + pixels
    for name in ("train", "t10k"):
        write(trackgrad, f"m/{name}-images-idx3-ubyte.gz", gzip.compress(images))
        write(trackgrad, f"m/{name}-labels.idx1-ubyte", struct.pack(">2I", 0x801, 24) + labels)
    np.save(tmp_path / "t.npy", TABLE / [255, 255, 255, 1])
    assert trained(trackgrad, "m") == trained(trackgrad, "t.npy")
    assert 0 <= trackgrad.json("train", "m", *BRIEFLY)["test_accuracy"] <= 1
    write(trackgrad, "m/train-images-idx3-ubyte.gz", gzip.compress(images[:-1]))
    assert "truncated" in trackgrad.refusal("train", "m")


def npy_claiming(shape):
    header = f"{{'descr': '<f8', 'fortran_order': False, 'shape': {shape}}}".encode()
    return b"\x93NUMPY\1\0" + struct.pack("<H", len(header)) + header


@pytest.mark.parametrize(
    "make",
    [
        lambda: b"1 1099511627776:1\n",
        lambda: npy_claiming((10**12, 10**12)),
        lambda: gzip.compress(b"7" * 2**20) * 5000,
        lambda: b"1," * 3_000_000 + b"1\n",
    ],
    ids=["index", "shape", "line", "columns"],
)
def test_oversized_input_is_refused_with_its_limit(trackgrad, make):
    assert "limit" in trackgrad.refusal("train", write(trackgrad, "big", make()))


PRIVATE_FILES = {
    "csv": [
        b"x,c,y\n0.1,red,yes\n0.7,red,yes\nNA,blue,yes\n",
        b"c;y;x\ngreen;no;0,3\n;maybe;1e3\n",
        b"0.2,blue,no\n0.9,pink,yes\n0.4,red,no\n1.1,red,\n",
    ],
    "libsvm": [b"1 1:0.5\n1 2:1\n", b"-1 0:2 9:1\n", b"+1 3:1\n-1 1:4\n-1\n"],
    "regression": [b"1,3\n2,4\n", b"3,0.5\n", b"?,1\n5,2\n6,7\n"],
}


@pytest.mark.parametrize("kind", PRIVATE_FILES)
def test_a_file_per_rank_gives_the_bits_of_one_process(trackgrad, tmp_path, kind):
    names = [write(trackgrad, f"site{r}", text) for r, text in enumerate(PRIVATE_FILES[kind])]
    encodings = []
    results = []
    for arguments, ranks in [(names, None), (["site{rank}"], 3)]:
        results.append(
            trained(trackgrad, *arguments, "--network", "ring:3", "--min-count", 1, ranks=ranks)
        )
        encodings.append(json.loads((tmp_path / "out" / "model.json").read_text())["encoding"])
    assert encodings[0] == encodings[1]
    assert results[0] == results[1]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (None, "cannot open site1"),
        (b"x,y\n1,0\noops,1\n2,0\n", "site1, line 3: 'oops'"),
        (b"z,y\n1,0\n", "site1 has no column 'x'"),
        (b"x,y\n1,?\n", "site1 has no rows left"),
    ],
)
def test_a_bad_file_on_one_rank_stops_all(trackgrad, text, cause):
    write(trackgrad, "site0", b"x,y\n" + b"".join(b"%d,%d\n" % (k, k % 2) for k in range(12)))
    if text:
        write(trackgrad, "site1", text)
    message = trackgrad.refusal("train", "site{rank}", ranks=2)
    assert message.count(cause) == 1
    assert "rank 1" in message


@pytest.mark.parametrize("command", ["train", "compare"])
def test_guesses_about_the_data_reach_the_terminal_and_the_report(trackgrad, command):
    rows = "".join(f"{row % 7},{row % 5},{row / 4}\n" for row in range(20))
    (trackgrad.folder / "titled.csv").write_text("Readings of March\na,b,y\n" + rows)
    done = trackgrad(command, "titled.csv", "--method", "gt", "--out", "out")
    note = "the text above line 2 was skipped as a title"
    assert done.stderr.count(note) == 1
    assert (trackgrad.folder / "out" / "report.html").read_text().count(note) == 1
