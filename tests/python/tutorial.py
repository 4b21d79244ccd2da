"""Follows a page of the manual as a reader would.

A fenced block after the words "as `NAME`:" is saved as that file, and an `sh` block is run. Each
line of a `text` block must begin a line of what the last `sh` block printed.
"""

import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

DOCS = Path(__file__).resolve().parents[2] / "docs"
BLOCK = re.compile(r"(?:as\s`([^`]+)`:\n\n)?^```(\w*)\n(.*?)^```$", re.M | re.S)


def shell(commands, folder):
    """Runs commands with this trackgrad and Python. timeout also ends those in the background."""
    programs = [Path(os.environ["TRACKGRAD_LIBRARY"]).parent, Path(sys.executable).parent]
    done = subprocess.run(
        ["timeout", "120", "bash", "-euc", commands],
        cwd=folder,
        env=os.environ | {"PATH": os.pathsep.join([*map(str, programs), os.environ["PATH"]])},
        stdin=subprocess.DEVNULL,
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, f"{commands}\nexit {done.returncode}\n{done.stderr}"
    return done.stdout


def words_of(line):
    return [float(w) if re.fullmatch(r"-?\d+\.?\d*(e[-+]\d+)?", w) else w for w in line.split()]


def pattern_of(line, tolerance):
    return [w if isinstance(w, str) else pytest.approx(w, tolerance, 0) for w in words_of(line)]


def follow(page, folder, *, tolerance=0, replace=None, run=shell):
    """`tolerance` is relative, for printed numbers. `replace` maps the page's text to ours."""
    text = (DOCS / page).read_text()
    for old, new in (replace or {}).items():
        assert old in text
        text = text.replace(old, new)
    printed, checked = "", 0
    for file, language, block in BLOCK.findall(text):
        if file:
            (folder / file).write_text(block)
        elif language == "sh":
            printed = run(block, folder)
        else:
            assert language == "text", f"nothing checks this block:\n{block}"
            for shown in block.splitlines():
                wanted = pattern_of(shown, tolerance)
                starts = [words_of(line)[: len(wanted)] for line in printed.splitlines()]
                assert wanted in starts, f"{shown}\n{printed}"
                checked += 1
    assert checked
    for result in re.findall(r"`([\w/-]+\.(?:html|svg|png|tex))`", text):
        assert (folder / result).stat().st_size
