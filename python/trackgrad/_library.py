"""Loading the C library, calling it, and owning what it returns. Every call releases the GIL."""

import ctypes
import functools
import itertools
import json
import os
import re
import sys
import types
import weakref
from collections.abc import Callable, Generator
from pathlib import Path
from typing import Any, NamedTuple

from . import _api

_EXCEPTIONS = {_api.SYSTEM: OSError, _api.INVALID: ValueError, _api.NO_MEMORY: MemoryError}
_OMP_PAUSE_SOFT = 1


def _load() -> ctypes.CDLL:
    # An editable install has two folders, and a checkout has the library in build/.
    folders = [*map(Path, sys.modules["trackgrad"].__path__), Path(__file__).parents[2] / "build"]
    found = (path for folder in folders for path in folder.glob("libtrackgrad.so"))
    path = os.environ.get("TRACKGRAD_LIBRARY") or next(found, None)
    if not path:
        raise ImportError("trackgrad's C library is not built: run `pip install .` or `make`")
    try:
        return ctypes.CDLL(str(path))
    except OSError as error:
        packages = Path(path).with_name("debian-packages.txt")
        advice = ""
        if packages.exists():
            advice = f". On Debian or Ubuntu: apt-get install {packages.read_text()}"
        raise ImportError(f"trackgrad's C library did not load: {error}{advice}") from None


_library = _load()

# PyTorch loads its OpenMP for the whole process. If it came first, the library runs on that copy,
# and not on the one in the wheel.
_pause_openmp = getattr(ctypes.CDLL(None), "omp_pause_resource_all", None)
_pause_openmp = _pause_openmp or _library.omp_pause_resource_all

# A forked child would wait for ever for OpenMP's idle threads, which fork does not copy. So end
# them first; the next parallel region starts new ones.
os.register_at_fork(before=functools.partial(_pause_openmp, _OMP_PAUSE_SOFT))


@functools.cache
def function(name: str) -> Any:
    """The C function tgr_<name>."""
    found = _library[f"tgr_{name}"]
    if name in _api.FALLIBLE:
        found.argtypes = (*_api.FALLIBLE[name], ctypes.POINTER(_api.Error))
    else:
        found.restype, *found.argtypes = _api.PLAIN[name]
    return found


def encode(text: Any) -> bytes:
    """A path, or anything as str() shows it, as a C string."""
    encoded = os.fsencode(text) if is_path(text) else str(text).encode()
    if b"\0" in encoded:
        raise ValueError(f"{text!r} has a null character")
    return encoded


def is_path(value: Any) -> bool:
    return isinstance(value, str | bytes | os.PathLike)


def version() -> str:
    return function("version")().decode()


class Option(NamedTuple):
    """One entry of the library's table of options."""

    name: str  # as on the command line
    is_switch: bool
    default: str | None
    help: str
    topic: int


def _read_options() -> dict[str, Option]:
    table = {}
    for entry in itertools.takewhile(bool, map(function("option_at"), itertools.count())):
        info = entry.contents
        name, default = info.name.decode(), info.fallback and info.fallback.decode()
        option = Option(name, info.argument is None, default, info.help.decode(), info.topic)
        table[name.replace("-", "_")] = option
    return table


OPTIONS = _read_options()  # by keyword


def with_keywords(message: str) -> str:
    """The library names an option --log-every; Python users know it as `log_every`."""

    def rename(match: re.Match[str]) -> str:
        keyword = match[1].replace("-", "_")
        return f"`{keyword}`" if keyword in OPTIONS else match[0]

    return re.sub(r"(?<![\w/'-])--([a-z0-9-]+)", rename, message)


def exception_of(error: _api.Error) -> Exception:
    kind = _EXCEPTIONS.get(error.status, RuntimeError)
    return kind(with_keywords(error.message.decode(errors="replace")))


def call(name: str, *arguments: Any) -> None:
    """Calls a function that can fail, and raises its failure."""
    error = _api.Error()
    if function(name)(*arguments, error) != _api.OK:
        raise exception_of(error)


def call_for_text(name: str, *arguments: Any) -> bytes:
    """The same for a function whose last argument receives text."""
    text = ctypes.c_char_p()
    call(name, *arguments, ctypes.byref(text))
    try:
        return text.value or b""
    finally:
        function("text_free")(text)


def call_for_json(name: str, *arguments: Any) -> dict[str, Any]:
    return json.loads(call_for_text(name, *arguments))


class Handle:
    """Owns the object that a function such as run_new returns, and stands for it in calls."""

    def __init__(self, maker: str, *arguments: Any, kind: str = "") -> None:
        self._as_parameter_ = ctypes.c_void_p()
        call(maker, *arguments, ctypes.byref(self._as_parameter_))
        self.address = self._as_parameter_.value
        free = function(f"{kind or maker.partition('_')[0]}_free")
        self.close = weakref.finalize(self, free, self.address)
        self.close.atexit = False  # a daemon thread may still be using it


class Callee:
    """Lets C call a Python function of one word, and keeps its exception until C has returned.

    ctypes prints and drops an exception that leaves a callback, and a signal's exception can arise
    on a function's first instruction, before any `try`. A generator resumes inside its `try`. So
    the callback is the method `send`, and its context a generator.
    """

    callback = _api.Callback(types.GeneratorType.send)

    def __init__(self, answer: Callable[[int], None]) -> None:
        self.failures: list[BaseException] = []
        self.context = self._serve(answer, self.failures)
        next(self.context)

    @staticmethod
    def _serve(
        answer: Callable[[int], None], failures: list[BaseException]
    ) -> Generator[int, int, None]:
        try:
            while True:
                answer((yield 0))
        except GeneratorExit:
            raise
        except BaseException as failure:
            failures.append(failure)
        while True:
            yield 1
