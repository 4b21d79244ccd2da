"""Help, the version, and what the program says to a bad command line."""

import json
import re
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
COMMANDS = re.findall(r"^COMMAND\((\w+)\)", (ROOT / "cli/commands.def").read_text(), re.M)
QUADRATIC = ("train", "--problem", "quadratic:dim=3")


def test_version(trackgrad):
    assert re.fullmatch(r"trackgrad \d+\.\d+\.\d+\n", trackgrad("--version").stdout)


def test_no_command_shows_the_overview_as_an_error(trackgrad):
    assert trackgrad.refusal() == trackgrad("--help").stdout
    assert max(map(len, trackgrad("--help").stdout.splitlines())) <= 80


@pytest.mark.parametrize("command", COMMANDS)
def test_every_command_has_help(trackgrad, command):
    assert f"\n  {command} " in trackgrad("--help").stdout
    text = trackgrad(command, "--help").stdout
    assert text.startswith(f"Usage: trackgrad {command} ")
    assert text == trackgrad("help", command).stdout == trackgrad(command, "-h").stdout
    assert max(map(len, text.splitlines())) <= 80


def test_help_names_every_generator(trackgrad):
    known = re.findall(r"([a-z-]+):[A-Z]", trackgrad.refusal("network", "nothing"))
    assert "ring" in known
    text = trackgrad("network", "--help").stdout
    assert [name for name in known if f" {name}:" not in text] == []


@pytest.mark.parametrize("command", ["train", "predict"])
def test_the_manual_names_every_option(trackgrad, command):
    manual = (ROOT / "docs/command-line.md").read_text()
    options = re.findall(r"^  (--[\w-]+)", trackgrad(command, "--help").stdout, re.M)
    assert "--threads" in options
    assert [option for option in options if not re.search(f"`{option}[` ]", manual)] == []


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["trian"], "Did you mean 'train'?"),
        (["fly"], "no command 'fly'. See 'trackgrad --help'"),
        (["train", "--netwrok", "ring:4"], "Did you mean --network?"),
        (["train", "--tol=1e-3"], "Did you mean --tolerance?"),
        (["train", "--output", "run"], "Did you mean --out?"),
        (["train", "--no_intercept"], "Did you mean --no-intercept?"),
        (["train", "-step", "1"], "Did you mean --step?"),
        (["train", "--zzz"], "no option --zzz. See 'trackgrad train --help'"),
        (["train"], "name a DATA file"),
        (["train", "absent.csv"], "absent.csv"),
        (["predict", "model.json"], "needs MODEL DATA"),
        (["predict", "a", "b", "c"], "unexpected 'c'"),
        (["predict", "a", "b", "--step", "1"], "predict has no option --step"),
        (["methods", "nothing"], "nothing"),
        ([*QUADRATIC, "data.csv"], "in place of DATA"),
        ([*QUADRATIC, "--step"], "--step: missing argument"),
        ([*QUADRATIC, "--out", "--json"], "--out needs a value"),
        ([*QUADRATIC, "--step", "-1"], "--step takes"),
        ([*QUADRATIC, "--step", "nan"], "--step takes"),
        ([*QUADRATIC, "--iterations", "1.5"], "whole number"),
        ([*QUADRATIC, "--resume=no"], "--resume"),
        ([*QUADRATIC, "--precision", "f16"], "f64|f32"),
    ],
)
def test_bad_usage_gets_one_line(trackgrad, words, message):
    said = trackgrad.refusal(*words)
    assert message in said
    assert said.startswith("trackgrad: ") and said.count("\n") == 1


def test_numbers_are_decimal(trackgrad):
    assert trackgrad.json(*QUADRATIC, "--iterations", "010", "--tolerance=0")["iterations"] == 10


def test_names_cannot_drive_the_terminal(trackgrad):
    assert "'\\x1b[2J\\x9b'" in trackgrad.refusal("\x1b[2J\u009b")


@pytest.mark.parametrize("words", [["--version"], ["methods"], [*QUADRATIC, "--json"]])
def test_lost_output_is_a_failure(trackgrad, words):
    with open("/dev/full", "w") as full:
        said = trackgrad(*words, stdout=full, status=1).stderr
    assert "standard output: No space left" in said


def test_methods_are_listed(trackgrad):
    names = [method["name"] for method in trackgrad.json("methods")["methods"]]
    assert {"gt", "dsgd", "d2"} <= set(names)
    lines = trackgrad("methods").stdout.splitlines()
    assert [line.split()[0] for line in lines[: len(names)]] == names


def test_a_shown_method_runs_as_a_file(trackgrad, tmp_path):
    (tmp_path / "mine.txt").write_text(trackgrad("methods", "gt").stdout)
    run = (*QUADRATIC, "--step", 0.1, "--iterations", 9, "--tolerance", 0, "--json", "--method")
    built_in, mine = (json.loads(trackgrad(*run, name).stdout) for name in ("gt", "mine.txt"))
    assert built_in["objective"] == mine["objective"]
