"""Taking part in a study across organisations."""

import contextlib
import ctypes
import json
import os
import sys
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

from . import _api
from ._arrays import is_frame
from ._data import existing
from ._library import (
    Callee,
    Handle,
    call,
    call_for_json,
    call_for_text,
    encode,
    function,
    is_path,
    with_keywords,
)
from ._model import Model
from ._options import Options, check_keywords
from ._part import Part
from ._results import Fit, History
from ._train import warn_unless_done


def key(path: Any, *, show: bool = False) -> str:
    """Writes a new private key for a site, and returns its public key, which goes into a study.

    It never replaces a file. With `show`, it returns the public key of an existing file.
    """
    public = _api.PublicKey()
    call("key_show" if show else "key_new", encode(path), ctypes.byref(public))
    return str(public.text.decode())


def _plain(value: Any) -> Any:
    """What JSON can hold, for the NumPy values and paths that options take elsewhere."""
    if isinstance(value, os.PathLike):
        return os.fsdecode(value)
    if hasattr(value, "tolist"):
        return value.tolist()
    raise TypeError(f"a study holds text, numbers and lists, not {type(value).__name__}")


def _open_study(study: Any) -> Handle:
    if isinstance(study, Mapping):
        return Handle("study_parse", encode(json.dumps(study, default=_plain)))
    if is_path(study):
        return Handle("study_read", existing(study))
    raise TypeError(f"the study must be a file or a dictionary, not {type(study).__name__}")


def _lay_out(frame: Any, what: str, options: Options) -> Part:
    if not is_frame(frame):
        raise TypeError(
            f"{what} must be a file or a data frame with the study's columns, the label among them"
        )
    return Part(frame, None, options, True)


def _site_with(name: str, data: Any, options: Options) -> tuple[_api.Site, Part | None]:
    """A site with its data, and the rows that it points to, which the caller must keep."""
    if is_path(data):
        return _api.Site(name=encode(name), path=existing(data)), None
    rows = _lay_out(data, "the data", options)
    return _api.Site(name=encode(name), rows=ctypes.pointer(rows.arrays)), rows


def _print_news(news: str) -> None:
    print(news, file=sys.stderr, flush=True)


def _collect(joint: Handle) -> Fit:
    summary, rows = call_for_json("joint_fit_summary", joint), ctypes.c_size_t()
    history = History.copy_of(function("joint_fit_history")(joint, ctypes.byref(rows)), rows)
    if summary["status"] == "diverged":
        return Fit(summary, np.full(summary["dimension"], np.nan), None, history, None)
    model = Model(Handle("joint_fit_take_model", joint, kind="model"))
    return Fit(summary, model.x, None, history, model)


def dry_run(study: Any, data: Any, *, site: str, **options: Any) -> str:
    """Checks a site's limits, and returns a list of what `join` would send. It uses no network."""
    check_keywords("dry_run", options)
    own = Options(options)
    part, _kept = _site_with(site, data, own)
    return call_for_text("dry_run", _open_study(study), ctypes.byref(part), own).decode()


def join(
    study: Any,
    data: Any,
    *,
    site: str,
    key: Any,
    listen: str | None = None,
    test: Any = None,
    tell: Callable[[str], Any] | None = _print_news,
    **options: Any,
) -> Fit:
    """Trains with other organisations as one site of a study, and returns the common result.

    study: the study's file, or the same as a dictionary.
    data: this site's file, or a pandas frame, which is read as that table in a CSV file would be.
    site: this site's name in the study.
    key: the file of its private key, from `trackgrad.key`.
    listen: "HOST:PORT", if not the site's address in the study.
    test: a file or frame to score the model on. Nothing of it leaves the site.
    tell: gets sentences such as "Waiting for south". By default they go to standard error.
    options: the site's own, such as `out`, `timeout`, `min_count` and `recode`.

    The other sites may use the command line. Ctrl-C stops only this site, and they wait for it.
    """
    check_keywords("join", options)
    own = Options(options | {"test": existing(test) if is_path(test) else None})
    part, _kept = _site_with(site, data, own)
    test_rows = None if test is None or is_path(test) else _lay_out(test, "`test`", own)

    def hear(address: int) -> None:
        if address and tell:
            tell(with_keywords(ctypes.string_at(address).decode(errors="replace")))

    listener = Callee(hear)
    part.key, part.listen = existing(key), None if listen is None else encode(listen)
    part.test = ctypes.pointer(test_rows.arrays) if test_rows else None
    part.tell, part.context = listener.callback, listener.context
    try:
        joint = Handle("join", _open_study(study), ctypes.byref(part), own, kind="joint_fit")
    except RuntimeError:
        if not listener.failures:
            raise
    if listener.failures:
        raise listener.failures[0]
    with contextlib.closing(joint):
        fit = _collect(joint)
    return warn_unless_done(fit)
