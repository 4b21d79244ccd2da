"""From a file's bytes to its text: archives and encodings."""

import bz2
import gzip
import lzma
import random

import pytest

PACKERS = {"gzip": gzip.compress, "bzip2": bz2.compress, "xz": lzma.compress}
EDGES = "Zürich,Genève\nGenève,Köln\nKöln,Málaga\n"


def table(rows, label="y", words=("north", "south")):
    draw = random.Random(1)
    lines = [f"{draw.random():.4f},{words[k % 2]},{draw.random():.4f}\n" for k in range(rows)]
    return f"x,place,{label}\n" + "".join(lines)


def members(pack, count=3):
    lines = table(90).encode().splitlines(keepends=True)
    return [pack(b"".join(lines[k * 31 : (k + 1) * 31])) for k in range(count)]


def fit(trackgrad, name, content, *options):
    (trackgrad.folder / name).write_bytes(content)
    result = trackgrad.json("train", name, "--iterations", 5, "--tolerance", 0, *options)
    return result["rows"], result["features"], result["objective"]


@pytest.mark.parametrize("pack", PACKERS.values(), ids=PACKERS)
def test_all_members_of_an_archive_are_read(trackgrad, pack):
    first, second, third = members(pack)
    plain = fit(trackgrad, "plain.csv", table(90).encode())
    for whole in (first + second + third, first + pack(b"") + second + third + bytes(512)):
        assert fit(trackgrad, "t.csv.z", whole) == plain


@pytest.mark.parametrize("pack", PACKERS.values(), ids=PACKERS)
def test_damage_in_any_member_is_refused(trackgrad, pack):
    first, second, third = members(pack)

    def flipped(member, place):
        return member[:place] + bytes([member[place] ^ 0x55]) + member[place + 1 :]

    for damaged in (
        first + flipped(second, 0) + third,
        first + second + flipped(third, 1),
        first + flipped(second, len(second) // 2) + third,
        first + second + flipped(third, len(third) - 3),
        first + bytes(8) + second[8:] + third,
        first + second + third[:1],
        first + second + third[:-1],
        first + second + b"0.5,north,0.5\n",
        first[:20],
    ):
        (trackgrad.folder / "t.csv.z").write_bytes(damaged)
        assert "t.csv.z: the archive is truncated or corrupt" in trackgrad.refusal(
            "train", "t.csv.z"
        )


@pytest.mark.parametrize(
    ("encoding", "words"),
    [
        ("latin1", ("Zürich", "Köln")),
        ("windows-1252", ("€uro", "œuf")),
        ("UTF-16", ("Zürich", "𝔸𝔹")),
        ("UTF-16BE", ("Zürich", "Köln")),
        ("SHIFT_JIS", ("東京", "ソウル")),
    ],
)
def test_an_encoding_is_read_only_when_it_is_named(trackgrad, encoding, words):
    label = f"t({words[0]})"
    text = table(20000, label, words)  # long enough for characters to straddle blocks
    expected = fit(trackgrad, "plain.csv", text.encode(), "--label", label)
    options = ("--label", label, "--encoding", encoding)
    assert fit(trackgrad, "t.csv.gz", gzip.compress(text.encode(encoding)), *options) == expected
    message = trackgrad.refusal("train", "t.csv.gz", "--label", label)
    assert "t.csv.gz, line 1: this is not UTF-8" in message
    assert "--encoding" in message


@pytest.mark.parametrize("end", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize(
    ("encoding", "bad"),
    [("UTF-8", b"\xfc"), ("UTF-8", b"\xed\xa0\x80"), ("UTF-8", b"\0"), ("windows-1252", b"\x81")],
)
def test_a_stray_byte_is_refused_with_its_line(trackgrad, end, encoding, bad):
    content = table(20000).replace("\n", end).encode() + b"1,n" + bad + b",1"
    (trackgrad.folder / "t.csv").write_bytes(content)
    message = trackgrad.refusal("train", "t.csv", "--encoding", encoding)
    assert f"t.csv, line 20002: this is not {encoding} text" in message


def test_a_file_that_ends_within_a_character_is_refused(trackgrad):
    (trackgrad.folder / "t.csv").write_bytes(table(9).encode("utf-16")[:-1])
    assert "line 10" in trackgrad.refusal("train", "t.csv", "--encoding", "UTF-16")


def test_an_unknown_encoding_is_refused(trackgrad):
    (trackgrad.folder / "t.csv").write_text(table(9))
    assert "iconv --list" in trackgrad.refusal("train", "t.csv", "--encoding", "klingon")


def test_graphs_and_predictions_take_the_encoding_too(trackgrad):
    (trackgrad.folder / "g.csv").write_bytes(EDGES.encode("latin1"))
    assert "g.csv, line 1: this is not UTF-8" in trackgrad.refusal("network", "g.csv")
    assert trackgrad.json("network", "g.csv", "--encoding", "latin1")["nodes"] == 4

    text = table(40, words=("Zürich", "Köln"))
    (trackgrad.folder / "plain.csv").write_bytes(text.encode())
    (trackgrad.folder / "old.csv").write_bytes(text.encode("latin1"))
    trackgrad("train", "plain.csv", "--out", "run")
    expected = trackgrad("predict", "run", "plain.csv").stdout
    assert trackgrad("predict", "run", "old.csv", "--encoding", "latin1").stdout == expected


@pytest.mark.parametrize("encoding", ["ISO-8859-1", "UTF-16"])
def test_graphml_names_its_own_encoding(trackgrad, encoding):
    text = f"""<?xml version="1.0" encoding="{encoding}"?><graphml><graph>
        <node id="Köln"/><node id="Genève"/><edge source="Köln" target="Genève"/>
        </graph></graphml>"""
    (trackgrad.folder / "g.xml").write_bytes(text.encode(encoding))
    assert trackgrad.json("network", "g.xml")["edges"] == 1
