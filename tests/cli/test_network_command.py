"""trackgrad network: what it prints, and its files."""

import re
from xml.etree import ElementTree

import numpy as np
import pytest
from pytest import approx
from scipy.io import mmread


def figures(folder):
    return {path.stem for path in folder.glob("*.svg") if ElementTree.parse(path)}


def positions(folder):
    """The nodes, which are drawn as strokes of no length."""
    dots = re.findall(r"M([\d.]+) ([\d.]+)h0", (folder / "graph.svg").read_text())
    return np.array(dots, dtype=float)


def test_the_saved_weights_have_the_printed_spectrum(trackgrad, tmp_path):
    facts = trackgrad.json("network", "grid:3x5", "--weights", "best", "--out", "out")
    values = np.linalg.eigvalsh(mmread(tmp_path / "out" / "weights.mtx").toarray())
    assert (facts["lambda_n"], facts["lambda_2"]) == approx((values[0], values[-2]))
    assert figures(tmp_path / "out") == {"graph", "spectrum", "contraction"}
    again = trackgrad("network", "grid:3x5", "--weights", "out/weights.mtx", "--out", "again")
    assert float(re.search(r"^p +(\S+)", again.stdout, re.M)[1]) == approx(facts["p"])
    assert "--weights best" in trackgrad("network", "torus:4x4").stdout
    assert "self-weight" in trackgrad("network", "torus:4x4").stdout
    assert "self-weight" not in trackgrad("network", "torus:4x4", "--weights", "lazy").stdout


@pytest.mark.parametrize("side", [7, 40])
def test_a_grid_is_drawn_as_a_grid(trackgrad, tmp_path, side):
    trackgrad("network", f"grid:{side}x{side}", "--out", "out")
    drawn = positions(tmp_path / "out")
    true = np.array([divmod(node, side) for node in range(side * side)])
    pairs = np.random.default_rng(0).integers(side * side, size=(2, 2000))
    lengths = [
        np.linalg.norm(points[pairs[0]] - points[pairs[1]], axis=1) for points in (drawn, true)
    ]
    assert np.corrcoef(lengths)[0, 1] > 0.98


def test_a_disconnected_network_with_markup_in_its_names(trackgrad, tmp_path):
    (tmp_path / "two.txt").write_text("<script>a b&c\nb&c d\ne f\n")
    assert "never come to agree" in trackgrad("network", "two.txt", "--out", "out").stdout
    assert figures(tmp_path / "out") == {"graph", "spectrum"}
    assert len(np.unique(positions(tmp_path / "out"), axis=0)) == 5
    page = (tmp_path / "out" / "report.html").read_text()
    assert "&lt;script&gt;a" in page and "<script>a" not in page


@pytest.mark.parametrize(
    ("network", "expected"),
    [
        ("ring:30000", {"spectrum", "contraction"}),
        ("directed-random:12,2", {"graph"}),
        ("complete:1", {"graph", "spectrum", "contraction"}),
    ],
)
def test_figures_that_do_not_fit_are_left_out(trackgrad, tmp_path, network, expected):
    trackgrad("network", network, "--out", "out")
    assert figures(tmp_path / "out") == expected
    assert (tmp_path / "out" / "report.html").stat().st_size < 50_000
