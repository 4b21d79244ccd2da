"""The ctypes declarations against the C headers, and keywords against the table of options."""

import ctypes
import re
import subprocess

import numpy as np
import pytest
import trackgrad
from trackgrad import _api

SCALARS = {
    "void": None,
    "bool": ctypes.c_bool,
    "double": ctypes.c_double,
    "int32_t": ctypes.c_int32,
    "int64_t": ctypes.c_int64,
    "size_t": ctypes.c_size_t,
    "tgr_comparison_progress": _api.Callback,
}


def matches(declared, c_type):
    if "*" in c_type:
        pointers = (ctypes.c_void_p, ctypes.c_char_p, ctypes.py_object)
        return declared in pointers or hasattr(declared, "contents")
    return declared is SCALARS.get(c_type.split()[0], ctypes.c_int)


def test_functions_are_declared_as_in_the_headers(root):
    text = "".join(path.read_text() for path in (root / "include" / "trackgrad").glob("*.h"))
    found = re.findall(r"^TGR_API ([^(;]*?)tgr_(\w+)\(([^)]*)\);", text, re.M)
    headers = {
        name: [result, *(a for a in arguments.split(",") if a != "void")]
        for result, name, arguments in found
    }
    fallible = {name: (ctypes.c_int, *a, ctypes.c_void_p) for name, a in _api.FALLIBLE.items()}
    for name, declared in (fallible | _api.PLAIN).items():
        assert len(declared) == len(headers[name]), name
        assert all(map(matches, declared, headers[name])), name


def test_structures_and_constants_are_laid_out_as_in_c(root, tmp_path):
    facts = []
    for name, value in vars(_api).items():
        if isinstance(value, int):
            facts.append(f"TGR_{name} == {value}")
        elif hasattr(value, "_fields_"):
            c_name = "tgr" + re.sub("[A-Z]", lambda match: "_" + match[0].lower(), name)
            facts.append(f"sizeof({c_name}) == {ctypes.sizeof(value)}")
            for field, _ in value._fields_:
                facts.append(f"offsetof({c_name}, {field}) == {getattr(value, field).offset}")
    assert len(facts) > 60
    lines = [f'#include "{path}"' for path in (root / "include" / "trackgrad").glob("*.h")]
    lines = [line for line in lines if "mpi" not in line.rpartition("/")[2]]
    lines += [f'_Static_assert({fact}, "{fact}");' for fact in facts]
    (tmp_path / "layout.c").write_text("\n".join(lines))
    subprocess.run(
        ["cc", "-fsyntax-only", "-I", root / "include", tmp_path / "layout.c"], check=True
    )


def test_every_option_of_the_command_is_a_keyword(command):
    listed = set(re.findall(r"^ +--([a-z0-9-]+)", command("train", "--help").stdout, re.M))
    assert len(listed) > 30
    assert {name.replace("-", "_") for name in listed - {"json", "help", "quiet", "no-mpi"}} <= {
        *trackgrad.options()
    }
    assert trackgrad.__version__ in command("--version").stdout


def test_an_unknown_keyword_gets_a_suggestion(two_classes):
    with pytest.raises(TypeError, match=r"'iteration'\. Did you mean 'iterations'"):
        trackgrad.train(*two_classes, iteration=3)
    with pytest.raises(TypeError, match="'split'"):
        trackgrad.minimize(lambda x: x, [1.0], split="sorted")
    with pytest.raises(TypeError, match="Did you mean 'weights'"):
        trackgrad.Network("ring:4", weight="lazy")


@pytest.mark.parametrize(
    ("options", "kind", "words"),
    [
        ({"log_every": 0}, ValueError, "`log_every` takes"),
        ({"step": float("nan")}, ValueError, "`step` takes"),
        ({"iterations": 2.5}, ValueError, "whole number"),
        ({"method": "nope"}, ValueError, "The methods are"),
        ({"method": "iterate\n  x = x +\n"}, ValueError, "2"),
        ({"method": "gt\0"}, ValueError, "null"),
        ({"step": object()}, TypeError, "`step` takes a number or text"),
        ({"network": "ring:1000"}, ValueError, "rows"),
        ({"weights": np.eye(8)}, TypeError, "as `network`"),
        ({"comm": "world"}, TypeError, "mpi4py"),
        ({"test": "absent.csv"}, FileNotFoundError, "absent.csv"),
        ({"callback": print, "callback_every": 0}, ValueError, "callback_every"),
    ],
)
def test_bad_options_are_ordinary_exceptions(two_classes, options, kind, words):
    with pytest.raises(kind, match=words):
        trackgrad.train(*two_classes, **options)


def test_values_take_python_forms(two_classes):
    fit = trackgrad.train(
        *two_classes,
        method="momentum-gt",
        param={"beta": np.float32(0.5)},
        iterations=1e2,
        step=0.1 / 3,
        seed=np.int8(3),
        no_intercept=np.True_,
        tolerance=0,
        batch=None,
    )
    assert (fit.iterations, fit.step, fit.seed, fit.intercept) == (100, 0.1 / 3, 3, False)
    assert float(fit.parameters["beta"]) == 0.5


def test_methods_are_described():
    assert {"gt", "dsgd", "d2"} <= trackgrad.methods().keys()
    own = trackgrad.methods("name mine\niterate\n  x = W(x) - step*grad(x)\n")
    assert own["mine"]["cost"]["gradients"] == 1
