"""Builds the manylinux wheel. `make wheel` runs this as: build_wheel.py WORK_FOLDER OUT_FOLDER

The compiler and the libraries come from conda-forge, which builds them for an old glibc.
"""

import os
import platform
import shutil
import subprocess
import sys
from pathlib import Path

import wheel_licences

ROOT = Path(__file__).resolve().parents[1]
GLIBC = "2.17"
POLICY = f"manylinux_{GLIBC.replace('.', '_')}_x86_64"

# The plug-in is linked against Open MPI 4, whose binary interface Open MPI 5 keeps.
TOOLS = ["gcc_impl_linux-64=12", f"sysroot_linux-64={GLIBC}", "openmpi=4"]
MPI_LIBRARY = "libmpi.so.40"
# Like Debian's, this OpenBLAS uses OpenMP, so it starts no threads of its own.
LIBRARIES = ["openblas=*=openmp*", "libamd", "libldl", "metis", "jansson", "popt"]
LIBRARIES += ["libutf8proc", "xxhash", "openssl=3", "zlib", "bzip2", "liblzma-devel", "expat"]
LIBRARIES += ["sleef=3.5.1"]  # the logarithm of 3.9, which draws the noise, is a sixth slower
# auditwheel expects every system to have these, and small containers do not.
LINKED_STATICALLY = ["libz", "libexpat"]
# Libraries hold the path that they are installed for, and OpenSSL loads settings and modules from
# there. So it must be one that no user of another machine can create.
NOWHERE = "nonexistent"

# conda-forge lacks these headers.
RANDOM123 = Path("/usr/include/Random123")
RANDOM123_LICENCE = Path("/usr/share/doc/librandom123-dev/copyright")


def run(*words: object, **variables: object) -> None:
    """Runs a command with these variables added to its environment, and stops if it fails."""
    environment = os.environ | {name: str(value) for name, value in variables.items()}
    environment["PATH"] = f"{Path(sys.executable).parent}:{environment['PATH']}"
    if subprocess.run(list(map(str, words)), env=environment).returncode != 0:
        sys.exit(f"make wheel: {words[0]} failed, so no wheel was made.")


def check_machine() -> None:
    if platform.machine() != "x86_64":
        lack = "an x86-64 machine"
    elif not shutil.which("micromamba"):
        lack = "micromamba on the PATH, and docs/install.md says how to get it"
    elif not (RANDOM123.exists() and RANDOM123_LICENCE.exists()):
        lack = "Debian's package librandom123-dev"
    else:
        return
    sys.exit(f"make wheel needs {lack}. `pip wheel .` makes a wheel for this system alone.")


def fetch(prefix: Path, packages: list[str], *options: str) -> None:
    """Installs conda-forge's packages, as built for the old glibc and for every x86-64 CPU."""
    create = ["micromamba", "create", "--quiet", "--yes", "--prefix", prefix]
    channel = ["--override-channels", "--channel", "conda-forge"]
    shutil.rmtree(prefix, ignore_errors=True)
    limits = {"CONDA_OVERRIDE_GLIBC": GLIBC, "CONDA_OVERRIDE_ARCHSPEC": "x86_64"}
    run(*create, *channel, *options, *packages, **limits)


def fetch_libraries(prefix: Path) -> None:
    fetch(prefix, LIBRARIES, "--relocate-prefix", f"/{NOWHERE}")
    shutil.copytree(RANDOM123, prefix / "include/Random123")
    (prefix / "lib/pkgconfig/lapacke.pc").symlink_to("openblas.pc")  # this OpenBLAS has LAPACKE
    (prefix / "include/iconv.h").unlink()  # popt brings it, but trackgrad uses glibc's iconv
    for name in LINKED_STATICALLY:
        (prefix / f"lib/{name}.so").unlink()
    # This name leads to LLVM's OpenMP. Without it the compiler's own is found.
    (prefix / "lib/libgomp.so.1").unlink()


def build(tools: Path, libraries: Path, work: Path, out: Path) -> None:
    """Builds a wheel that still loads its libraries from the two prefixes."""
    flags = [
        f"-isystem {libraries}/include",
        f"-isystem {ROOT}/scripts/old_glibc -include additions.h -D_GNU_SOURCE",
        "-D__NO_STRING_INLINES -D__NO_MATH_INLINES",  # GCC's own versions are better
        "-Werror=implicit-function-declaration",  # so that a newer glibc's function is noticed
    ]
    definitions = {
        "TRACKGRAD_MANYLINUX": "ON",
        "CMAKE_REQUIRE_FIND_PACKAGE_MPI": "ON",
        "MPI_C_COMPILER": tools / "bin/mpicc",
        "CMAKE_PREFIX_PATH": libraries,
        "CMAKE_FIND_USE_CMAKE_SYSTEM_PATH": "OFF",
        "CMAKE_INSTALL_RPATH": f"{libraries}/lib;{tools}/lib",
    }
    run(
        *("pip", "wheel", "--no-deps", "--no-build-isolation", "--wheel-dir", out, ROOT),
        *(f"--config-settings=cmake.define.{name}={value}" for name, value in definitions.items()),
        f"--config-settings=build-dir={work}",
        CC=tools / "bin/x86_64-conda-linux-gnu-gcc",
        CFLAGS=" ".join(flags),
        LDFLAGS=f"-L{libraries}/lib -Wl,--exclude-libs,ALL",
        PKG_CONFIG_PATH="",
        PKG_CONFIG_LIBDIR=libraries / "lib/pkgconfig",
        PKG_CONFIG_SYSROOT_DIR=libraries.parent,
    )


def main(work: Path, out: Path) -> None:
    check_machine()
    tools, libraries, stage = work / "tools", work / NOWHERE, work / "stage"
    print(f"Fetching a compiler and libraries for glibc {GLIBC} from conda-forge.", flush=True)
    fetch(tools, TOOLS)
    fetch_libraries(libraries)

    shutil.rmtree(stage, ignore_errors=True)
    build(tools, libraries, stage / "cmake", stage / "plain")
    (plain,) = stage.glob("plain/*.whl")
    repair = ["repair", "--strip", "--plat", POLICY, "--exclude", MPI_LIBRARY, "--wheel-dir", stage]
    run("auditwheel", *repair, plain, LD_LIBRARY_PATH="", AUDITWHEEL_LD_LIBRARY_PATH=tools / "lib")

    (repaired,) = stage.glob("*.whl")
    run("wheel", "unpack", "--dest", stage, repaired)
    (metadata,) = stage.glob("*/*.dist-info")
    (metadata / "entry_points.txt").write_text(
        "[console_scripts]\ntrackgrad = _trackgrad_command:main\n"
    )
    wheel_licences.write(metadata, [libraries, tools], LINKED_STATICALLY, RANDOM123_LICENCE)
    out.mkdir(exist_ok=True)
    run("wheel", "pack", "--dest-dir", out, metadata.parent)


if __name__ == "__main__":
    main(*(Path(folder).resolve() for folder in sys.argv[1:]))
