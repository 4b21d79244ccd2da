"""Keywords as the library's options. Their names, defaults and checks are all the library's."""

import difflib
import numbers
import textwrap
from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np

from ._library import OPTIONS, Handle, call, encode, function, is_path, with_keywords

ALL_TOPICS = -1


def options() -> dict[str, dict[str, Any]]:
    """Every keyword that `train` takes from the command line, with its `default` and `help`."""
    return {
        keyword: {"default": option.default, "help": with_keywords(option.help)}
        for keyword, option in OPTIONS.items()
    }


def check_keywords(caller: str, keywords: Iterable[str], topics: int = ALL_TOPICS) -> None:
    known = [keyword for keyword, option in OPTIONS.items() if option.topic & topics]
    for keyword in keywords:
        if keyword not in known:
            near = [] if keyword in OPTIONS else difflib.get_close_matches(keyword, known, 1, 0.5)
            advice = f"Did you mean '{near[0]}'?" if near else f"It takes {', '.join(known)}."
            raise TypeError(f"{caller}() got an unexpected keyword argument '{keyword}'. {advice}")


def as_text(keyword: str, value: Any) -> bytes:
    """One value, as the command line would spell it. A number keeps all its bits."""
    if isinstance(value, bool | np.bool_):
        words = ("false", "true") if OPTIONS[keyword].is_switch else ("False", "True")
        return words[bool(value)].encode()
    if isinstance(value, numbers.Integral):
        return encode(value)
    if isinstance(value, numbers.Real):
        return encode(repr(float(value)).removesuffix(".0"))
    if keyword == "method" and isinstance(value, str):
        return encode(textwrap.dedent(value))
    if is_path(value):
        return encode(value)
    raise TypeError(f"`{keyword}` takes a number or text, not {type(value).__name__}")


def _as_list(keyword: str, value: Any) -> bytes:
    if isinstance(value, np.ndarray):
        value = value.tolist()
    if isinstance(value, Mapping):  # as in recode={"sex": {"Male": "M"}} and na={"chol": [0, -9]}
        return b",".join(
            encode(name) + (b":" if isinstance(item, Mapping) else b"=") + _as_list(keyword, item)
            for name, item in value.items()
        )
    if isinstance(value, Iterable) and not is_path(value):
        return b",".join(as_text(keyword, item) for item in value)
    return as_text(keyword, value)


class Options(Handle):
    """A set of options. None and an empty list leave an option at its default."""

    def __init__(self, keywords: Mapping[str, Any]) -> None:
        super().__init__("options_new")
        for keyword, value in keywords.items():
            self.set(keyword, value)

    def set(self, keyword: str, value: Any) -> None:
        if value is not None and ((text := _as_list(keyword, value)) or is_path(value)):
            call("options_set", self, encode(OPTIONS[keyword].name), text)

    def __getitem__(self, keyword: str) -> bytes | None:
        """The value as text, or the default."""
        return function("options_get")(self, encode(OPTIONS[keyword].name))

    @property
    def dtype(self) -> np.dtype[Any]:
        return np.dtype(np.float32 if self["precision"] == b"f32" else np.float64)
