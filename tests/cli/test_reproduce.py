"""trackgrad reproduce. The paper's two large set-ups are left to `trackgrad reproduce` itself."""

from xml.etree import ElementTree

import numpy as np
import pytest
from pytest import approx


def peak_of_j():
    shift = np.roll(np.eye(16), 1, axis=0)
    W = (np.eye(16) + shift + shift.T) / 3 - 1 / 16
    J = np.block([[W, 0 * W], [-W, W]])
    return max(np.linalg.norm(np.linalg.matrix_power(J, t), 2) for t in range(60))


# The headline of each experiment, from outside the program, and how closely it must be met.
HEADLINES = {
    "heterogeneity": approx(1, abs=0.05),
    "speed-up": approx(-1, abs=0.05),
    "floor-p": approx(1.03, abs=0.02),
    "floor-c": approx(36_000, rel=0.12),
    "contraction": approx(peak_of_j()),
    "rate-p": approx(1, abs=0.15),
    "rate-pc": approx(0.15, abs=0.1),
    "consensus": approx(0, abs=0.05),
    "d2-limit": approx(-1 / (3 - 2 * 0.005), abs=5e-4),
    "sublinear": approx(0.5, abs=0.5),
}


@pytest.mark.parametrize("name", HEADLINES)
def test_the_claim_holds(trackgrad, tmp_path, name):
    (claim,) = trackgrad.json("reproduce", name, "--out", "out")["claims"]
    assert claim["name"] == name and claim["measured"] == HEADLINES[name]
    assert claim["holds"] and all(check["holds"] for check in claim["checks"])
    assert ElementTree.parse(tmp_path / "out" / f"{name}.svg").getroot().tag.endswith("svg")


def test_the_seed_changes_measurements_but_not_predictions(trackgrad, tmp_path):
    first, again, other = (
        trackgrad.json("reproduce", "floor-p", "--seed", seed)["claims"][0] for seed in (1, 1, 2)
    )
    assert first == again
    assert first["measured"] != other["measured"] and first["predicted"] == other["predicted"]
    one, two = first["checks"][0], other["checks"][0]
    assert one["tolerance"] == approx(3.883 * one["standard_error"], rel=1e-3)  # Student's t
    assert one["standard_error"] != two["standard_error"] == approx(0.0017, rel=0.5)
    assert "floor-p --seed 2" in (tmp_path / "trackgrad-reproduce" / "report.html").read_text()


def test_names(trackgrad, tmp_path):
    assert list(trackgrad.json("reproduce", "--list")) == [*HEADLINES, "paper-p", "paper-c"]
    assert "floor-c" in trackgrad.refusal("reproduce", "floor")
    assert not list(tmp_path.iterdir())
    assert "trackgrad-reproduce/report.html" in trackgrad("reproduce", "contraction").stdout
