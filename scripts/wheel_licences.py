"""Lists what a repaired wheel bundles, and copies the licences into its metadata folder."""

import json
import re
import shutil
import sys
from pathlib import Path
from typing import Any, NamedTuple

# Debian's copies of the texts to which the packages' own files only refer.
FULL_TEXTS = [
    Path("/usr/share/common-licenses", name) for name in ("Apache-2.0", "GPL-3", "LGPL-2.1")
]
# GCC's package names one licence for all its libraries, but this one has another.
OWN_LICENCES = {"libquadmath": "LGPL-2.1-or-later"}

INTRODUCTION = """\
This wheel bundles the software below. The folders beside this file hold each package's licence.

The libraries in trackgrad.libs are conda-forge's builds, with only their file names, search paths
and symbol tables changed. Each package's recipe names the exact source that it was built from.
The libraries under the LGPL are separate shared files, which you may replace with your own builds.
"""


class Part(NamedTuple):
    """A bundled library."""

    name: str
    package: dict[str, Any]  # its record in a conda prefix
    prefix: Path


def find(name: str, file: str, prefixes: list[Path]) -> Part:
    """The first package that installed a file whose path starts with `file`."""
    for prefix in prefixes:
        for record in sorted(prefix.glob("conda-meta/*.json")):
            package = json.loads(record.read_text())
            paths = (prefix / path for path in package["files"] if path.startswith(file))
            if any(path.is_file() and not path.is_symlink() for path in paths):
                return Part(name, package, prefix)
    sys.exit(f"make wheel: no package owns {file}, so its licence is unknown.")


def copy_licence(part: Part, folder: Path) -> None:
    """Most packages keep their licence among their own notes, and GCC's install theirs."""
    notes = Path(part.package["extracted_package_dir"], "info/licenses")
    installed = [path for path in part.package["files"] if path.startswith("share/licenses/")]
    if notes.exists():
        shutil.copytree(notes, folder, dirs_exist_ok=True)
    elif installed:
        folder.mkdir(exist_ok=True)
        for path in installed:
            shutil.copy(part.prefix / path, folder)
    else:
        sys.exit(f"make wheel: the package {part.package['name']} has no licence text.")


def describe(part: Part) -> str:
    package = part.package
    about = json.loads(Path(package["extracted_package_dir"], "info/about.json").read_text())
    return (
        f"\n{part.name}\n"
        f"  Package: {package['name']} {package['version']}, build {package['build']}\n"
        f"  Licence: {OWN_LICENCES.get(part.name, package['license'])}\n"
        f"  Project: {about['home']}\n"
    )


def write(metadata: Path, prefixes: list[Path], static: list[str], random123: Path) -> None:
    """`static` names the libraries that are linked in, and `random123` is that one's licence."""
    parts = [find(name, f"lib/{name}.a", prefixes) for name in static]
    for file in sorted(metadata.parent.glob("trackgrad.libs/*")):
        original = re.sub(r"-[0-9a-f]{8}(?=\.)", "", file.name)  # auditwheel adds a hash
        parts.append(find(original.partition(".so")[0], f"lib/{original}", prefixes))

    folder = metadata / "licenses"
    (folder / "Random123").mkdir(parents=True)
    shutil.copy(random123, folder / "Random123")
    for text in FULL_TEXTS:
        shutil.copy(text, folder)
    for part in parts:
        copy_licence(part, folder / part.package["name"])
    headers = "\nRandom123\n  Package: Debian's librandom123-dev\n  Licence: BSD-3-Clause\n"
    (folder / "BUNDLED.txt").write_text(INTRODUCTION + "".join(map(describe, parts)) + headers)
