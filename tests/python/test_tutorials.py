"""The tutorials, as their pages print them. That of PyTorch is in test_torch_optimizer.py."""

import contextlib
import socket

import numpy as np
import pandas as pd
from tutorial import follow


@contextlib.contextmanager
def reserved_address():
    """A port that stays bound, so that no other program gets it before the site does."""
    with socket.socket() as holder:
        holder.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        holder.bind(("127.0.0.1", 0))
        yield f"127.0.0.1:{holder.getsockname()[1]}"


def test_four_hospitals_get_the_odds_ratios_of_the_pooled_rows(tmp_path):
    with contextlib.ExitStack() as stack:
        addresses = {
            f"127.0.0.1:{port}": stack.enter_context(reserved_address())
            for port in (7447, 7448, 7449)
        }
        follow("tutorial-hospitals.md", tmp_path, tolerance=1e-3, replace=addresses)
    tables = [tmp_path / site / "coefficients.csv" for site in ("north", "south", "east", "west")]
    assert len({table.read_text() for table in tables}) == 1

    table, rows = pd.read_csv(tables[0]), pd.read_csv(tmp_path / "pooled.csv")
    assert table.ratio_lower[1:].lt([1.05, 2, 0.6]).all()
    assert table.ratio_upper[1:].gt([1.05, 2, 0.6]).all()
    A = np.column_stack([np.ones(len(rows)), rows[table.term[1:]]])
    chance = 1 / (1 + np.exp(-A @ table.estimate))
    covariance = np.linalg.inv(A.T * (chance * (1 - chance)) @ A)
    newton_step = covariance @ A.T @ (rows.died - chance)
    assert (abs(newton_step) < 1e-5 * table.std_error).all()
    np.testing.assert_allclose(table.std_error, np.sqrt(covariance.diagonal()), rtol=1e-6)


def test_a_method_of_ones_own_gets_figures(tmp_path):
    follow("tutorial-method.md", tmp_path, tolerance=0.05)  # the search's own is 4%


def test_the_idea(tmp_path):
    follow("idea.md", tmp_path, tolerance=1e-8)
