"""Checks the layers and the absence of circles. Usage: check_structure.py ROOT BUILD

A file depends on the files that it includes or imports, and on those that define the symbols which
its object file uses. Dependencies may point only to the same layer or a lower one, and may form no
circle.
"""

import ast
import json
import re
import shlex
import subprocess
import sys
from collections import defaultdict
from collections.abc import Iterator
from graphlib import CycleError, TopologicalSorter
from itertools import pairwise
from pathlib import Path

INCLUDE = re.compile(r'^\s*#\s*include\s*["<]([^">]+)[">]', re.MULTILINE)
CLIENTS = ("cli", "examples", "include", "python")  # which see only the public API

# The experiments train only through the public API, as a user would.
HIDDEN_FROM_EXPERIMENTS = (
    "network",
    "data",
    "method",
    "io",
    "risk",
    "convex",
    "exchange",
    "engine",
    "solver",
)

# A file, one that it depends on, and the include, import or symbol that makes it so.
Dependency = tuple[Path, Path, str]


def layers(root: Path) -> list[str]:
    """The folders of src/, lowest first, as the build lists them."""
    listed = re.search(r"set\(layers\s([^)]*)\)", (root / "CMakeLists.txt").read_text())
    assert listed
    return listed[1].split()


def relative(root: Path, path: Path) -> Path:
    return path.resolve().relative_to(root)


def includes(root: Path) -> Iterator[Dependency]:
    for folder in ("src", *CLIENTS):
        for path in sorted((root / folder).rglob("*.[ch]")):
            for name in INCLUDE.findall(path.read_text(encoding="utf-8")):
                places = (base / name for base in (path.parent, root / "src", root / "include"))
                if found := next(filter(Path.is_file, places), None):
                    yield relative(root, path), relative(root, found), f"includes {name}"


def symbols(root: Path, build: Path) -> Iterator[Dependency]:
    sources = {}
    for entry in json.loads((build / "compile_commands.json").read_text()):
        source, words = Path(entry["file"]).resolve(), shlex.split(entry["command"])
        if source.is_relative_to(root / "src") or source.is_relative_to(root / "cli"):
            sources[str(Path(entry["directory"], words[words.index("-o") + 1]))] = source
    command = ["nm", "--extern-only", "--print-file-name", "--portability", *sources]
    defined, used = {}, []
    for line in subprocess.check_output(command, text=True).splitlines():
        object_file, rest = line.rsplit(": ", 1)
        name, kind = rest.split()[:2]
        if kind == "U":
            used.append((relative(root, sources[object_file]), name))
        else:
            defined[name] = relative(root, sources[object_file])
    return ((user, defined[name], f"uses {name}") for user, name in used if name in defined)


def imports(root: Path) -> Iterator[Dependency]:
    """Those inside functions and under TYPE_CHECKING count too."""
    package = root / "python" / "trackgrad"
    for path in sorted(package.glob("*.py")):
        for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
            names = []
            if isinstance(node, ast.Import):
                names = [alias.name for alias in node.names]
            elif isinstance(node, ast.ImportFrom):
                origin = f"trackgrad.{node.module or ''}" if node.level else node.module or ""
                names = [f"{origin.rstrip('.')}.{alias.name}" for alias in node.names]
            for name in names:
                top, inner, *_ = *name.split("."), ""
                if top == "trackgrad":
                    found = package / f"{inner}.py"
                    found = found if found.exists() else package / "__init__.py"
                    yield relative(root, path), relative(root, found), f"imports {name}"


def upward(dependencies: list[Dependency], order: list[str]) -> Iterator[str]:
    for user, used, reason in dependencies:
        if used.parts[0] != "src":
            continue
        layer = used.parts[1]
        if user.parts[0] == "src":
            above = order.index(layer) > order.index(user.parts[1])
            hidden = user.parts[1] == "experiments" and layer in HIDDEN_FROM_EXPERIMENTS
        else:
            above, hidden = False, True
        if above or (hidden and reason.startswith("includes")):
            yield f"{user} {reason}, but may not depend on the insides of src/{layer}"


def circles(dependencies: list[Dependency]) -> Iterator[str]:
    graph: dict[Path, dict[Path, str]] = defaultdict(dict)
    for user, used, reason in dependencies:
        if user != used:
            graph[user].setdefault(used, reason)
    while True:
        try:
            TopologicalSorter(graph).prepare()
            return
        except CycleError as error:
            circle = error.args[1][::-1]
            steps = list(pairwise(circle))
            yield "a circle: " + "; ".join(f"{a} {graph[a][b]}" for a, b in steps)
            del graph[steps[0][0]][steps[0][1]]  # so that the next one can be found


def faults(root: Path, build: Path) -> list[str]:
    dependencies = [*includes(root), *symbols(root, build), *imports(root)]
    return [*upward(dependencies, layers(root)), *circles(dependencies)]


if __name__ == "__main__":
    sys.exit("\n".join(faults(Path(sys.argv[1]).resolve(), Path(sys.argv[2]))) or None)
