"""The installed library, as a program outside the checkout meets it, and the project's scripts."""

import os
import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
BUILD = Path(os.environ.get("TRACKGRAD", ROOT / "build/trackgrad")).resolve().parent


def run(*words, **options):
    result = subprocess.run(list(map(str, words)), capture_output=True, text=True, **options)
    assert result.returncode == 0, result.stdout + result.stderr
    return result.stdout


@pytest.fixture(scope="module")
def prefix(tmp_path_factory):
    """A staged install, which is not where its prefix says and so must be free to move."""
    stage = tmp_path_factory.mktemp("stage")
    run("cmake", "--install", BUILD, "--prefix", "/opt/tg", env={**os.environ, "DESTDIR": stage})
    return stage / "opt/tg"


def test_pkg_config(prefix, tmp_path):
    (module,) = prefix.rglob("trackgrad.pc")
    flags = shlex.split(run("pkg-config", "--cflags", "--libs", module))
    run("cc", ROOT / "examples/own_data.c", *flags, "-lm", cwd=tmp_path)
    assert "converged" in run(tmp_path / "a.out")


def test_cmake_package(prefix, tmp_path):
    shutil.copy(ROOT / "examples/own_gradient.c", tmp_path)
    (tmp_path / "CMakeLists.txt").write_text(
        "cmake_minimum_required(VERSION 3.18)\n"
        "project(outside C)\n"
        "find_package(trackgrad 0.2 REQUIRED)\n"
        "add_executable(outside own_gradient.c)\n"
        "target_link_libraries(outside trackgrad::trackgrad m)\n"
    )
    run("cmake", "-S", tmp_path, "-B", tmp_path / "build", f"-DCMAKE_PREFIX_PATH={prefix}")
    run("cmake", "--build", tmp_path / "build")
    assert "converged" in run(tmp_path / "build/outside")


def test_the_installed_command_runs_across_ranks(prefix, trackgrad):
    words = trackgrad.command("train", "--problem", "quadratic:dim=2", ranks=2)
    words[words.index("train") - 1] = prefix / "bin/trackgrad"
    assert "2 ranks" in run(*words)


def test_exactly_the_api_is_exported(prefix):
    (library,) = prefix.rglob("libtrackgrad.so")
    headers = "".join(path.read_text() for path in (prefix / "include/trackgrad").iterdir())
    declared = set(re.findall(r"^TGR_API [^(;]*?(tgr_\w+)\(", headers, re.M))
    assert set(run("nm", "-D", "--defined-only", "-j", library).split()) == declared
    assert re.search(r"SONAME +libtrackgrad\.so\.\d", run("objdump", "-p", library))


@pytest.mark.parametrize("language", [("c", "-std=c99"), ("c++", "-std=c++11")])
def test_one_header_brings_the_whole_api(prefix, language):
    folder = prefix / "include/trackgrad"
    strict = ("-Wall", "-Wextra", "-pedantic", "-Werror", "-fsyntax-only")
    run("cc", "-x", *language, *strict, "-I", folder.parent, folder / "trackgrad.h")
    included = re.findall(r'"trackgrad/(.*)"', (folder / "trackgrad.h").read_text())
    assert {path.name for path in folder.iterdir()} - {*included} == {"trackgrad.h", "group_mpi.h"}


def test_no_run_path_has_the_current_folder():
    for file in [BUILD / "trackgrad", *BUILD.glob("libtrackgrad*.so")]:
        for path in re.findall(r"R(?:UN)?PATH +(.*)", run("objdump", "-p", file)):
            assert all(entry.startswith("/") for entry in path.split(":")), file


def test_the_manual_names_the_packages_that_a_build_needs():
    lines = re.findall(r"^build (.*)", (ROOT / "scripts/packages.txt").read_text(), re.M)
    named = re.findall(r"[\w-]+", (ROOT / "docs/install.md").read_text())
    assert set(" ".join(lines).split()) <= set(named)


def test_installing_packages_waits_for_the_lock(tmp_path):
    stand_ins = {
        "dpkg-query": "exit 1",
        "sleep": "",
        "sudo": 'exec "$@"',
        "apt-get": 'echo "$2" >>calls; [ $(($(wc -l <calls) % 3)) = 0 ] && exit\n'
        'echo "E: Could not get lock /var/lib/apt/lists/lock" >&2; exit 100',
    }
    for name, text in stand_ins.items():
        (tmp_path / name).write_text(f"#!/bin/sh\n{text}\n")
        (tmp_path / name).chmod(0o755)
    path = f"{tmp_path}:{os.environ['PATH']}"
    run(ROOT / "scripts/install-packages", "build", cwd=tmp_path, env={**os.environ, "PATH": path})
    assert (tmp_path / "calls").read_text().split() == ["update"] * 3 + ["install"] * 3


def test_the_demo_shows_gt_converging_where_dsgd_does_not(tmp_path):
    shown = run(ROOT / "scripts/demo", BUILD / "trackgrad", tmp_path)
    assert re.findall(r"^status +(.*) after", shown, re.M) == ["converged", "not converged"]
    assert re.search(r"^classes +no \(\d+ rows\), yes \(\d+ rows\)", shown, re.M)


def test_upward_dependencies_and_circles_are_caught(tmp_path):
    files = {
        "CMakeLists.txt": "cmake_minimum_required(VERSION 3.18)\nproject(p C)\n"
        "set(CMAKE_EXPORT_COMPILE_COMMANDS ON)\nset(layers low high)\ninclude_directories(src)\n"
        "file(GLOB_RECURSE all src/*.c cli/*.c)\nadd_library(all_files ${all})",
        "src/low/a.h": "",
        "src/low/a.c": '#include <sys/stat.h>\n#include "low/a.h"\n#include "high/b.h"',
        "src/low/sly.c": "int pong(int);\nint sly(void) { return pong(1); }",
        "src/high/b.h": '#include "low/a.h"',
        "src/high/ping.c": "int pong(int);\nint ping(int k) { return pong(k - 1); }",
        "src/high/pong.c": "int ping(int);\nint pong(int k) { return k ? ping(k) : 0; }",
        "cli/c.c": '#include "low/a.h"',
        "python/trackgrad/x.py": "from .y import f",
        "python/trackgrad/y.py": "def f():\n    from . import x",
    }
    for name, text in files.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text + "\n")
    run("cmake", "-S", tmp_path, "-B", tmp_path / "build")
    run("cmake", "--build", tmp_path / "build")
    check = [sys.executable, ROOT / "scripts/check_structure.py", ".", "build"]
    result = subprocess.run(check, cwd=tmp_path, capture_output=True, text=True)
    assert result.returncode == 1
    found = [sorted(re.findall(r"(\w+)\.(?:c|py) ", line)) for line in result.stderr.splitlines()]
    assert sorted(found) == [["a"], ["c"], ["ping", "pong"], ["sly"], ["x", "y"]]
