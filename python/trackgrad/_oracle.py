"""The user's own gradient, as the library's oracle."""

import ctypes
import functools
import inspect
import sys
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from . import _api
from ._arrays import real_array
from ._library import Callee

_WORTH_LENDING = 128 << 10  # bytes; copying a smaller array is faster than getting its address


class Request(NamedTuple):
    """What a gradient is wanted for. A gradient function with two arguments gets it second."""

    nodes: NDArray[np.int32]  # the node of each row; across ranks, only this rank's
    iteration: int
    sample: int  # requests with the same iteration and sample should use the same batch
    exact: bool  # the full gradient is wanted, not a minibatch
    measuring: bool  # asked at x̄ for the metrics, and not by the method


def _with_request(function: Callable[..., Any]) -> bool:
    """Whether the function needs a second argument."""
    try:
        inspect.signature(function).bind(None)
    except TypeError:
        return True
    except ValueError:  # a built-in one, without a signature
        return False
    return False


def _checked(result: Any, shape: tuple[int, ...], name: str) -> NDArray[Any]:
    array = np.asarray(result)
    if array.dtype.kind != "f":
        array = real_array(result, f"the result of {name}")
    if array.shape != shape:
        raise ValueError(
            f"{name} must return an array of shape {shape}, with one row for each node, "
            f"not {array.shape}"
        )
    return array


def _answerer(
    grad: Callable[..., Any], loss: Callable[..., Any] | None, dimension: int, dtype: np.dtype[Any]
) -> Callable[[int], None]:
    """The function that answers one request. It runs every iteration, so it reuses its views."""
    grad_asks, loss_asks = _with_request(grad), loss is not None and _with_request(loss)
    request_at = functools.cache(_api.Request.from_address)

    @functools.cache
    def rows_at(address: int, count: int) -> NDArray[Any]:
        memory = (ctypes.c_char * (count * dimension * dtype.itemsize)).from_address(address)
        return np.frombuffer(memoryview(memory), dtype).reshape(count, dimension)

    def describe(asked: _api.Request) -> Request:
        nodes = np.frombuffer(ctypes.string_at(asked.nodes, 4 * asked.count), np.int32)
        return Request(nodes, asked.iteration, asked.sample, asked.exact, asked.measuring)

    spare = [np.empty(0)]

    def points(address: int, count: int) -> NDArray[Any]:
        """A copy, because the engine reuses and frees its memory, and users keep and change their
        arguments. Fresh memory costs page faults, so the last copy's is used unless it was kept."""
        if sys.getrefcount(spare[0]) > 2 or len(spare[0]) != count:
            spare[0] = np.empty((count, dimension), dtype)
        x = spare[0][...]
        x[...] = rows_at(address, count)
        return x

    lent: list[NDArray[Any]] = []

    def hand_over(asked: _api.Request, gradients: NDArray[Any]) -> None:
        if gradients.nbytes >= _WORTH_LENDING and asked.lent:
            lent.append(np.require(gradients, dtype, ["C_CONTIGUOUS", "ALIGNED"]))
            asked.lent[0] = lent[0].ctypes.data
        else:
            rows_at(asked.gradient, asked.count)[...] = gradients

    def answer(address: int) -> None:
        # No variable holds a view of the engine's memory, which a debugger might show too late.
        asked = request_at(address)
        count = asked.count
        lent.clear()
        x = points(asked.x, count)
        result = grad(x, describe(asked)) if grad_asks else grad(x)
        hand_over(asked, _checked(result, (count, dimension), "grad"))
        if loss is not None and asked.measuring:
            x = points(asked.x, count)
            result = loss(x, describe(asked)) if loss_asks else loss(x)
            np.ctypeslib.as_array(asked.losses, (count,))[:] = _checked(result, (count,), "loss")

    return answer


class Oracle:
    """A gradient, an optional loss and a start."""

    def __init__(
        self,
        grad: Callable[..., Any],
        x0: ArrayLike,
        loss: Callable[..., Any] | None = None,
        noisy: bool = False,
        measured: bool = True,
    ) -> None:
        if not callable(grad) or not (loss is None or callable(loss)):
            raise TypeError("grad and loss must be functions")
        self.start = np.atleast_1d(real_array(x0, "x0"))
        if self.start.ndim > 2 or self.start.size == 0:
            raise ValueError(
                f"x0 must be one vector, or a row for each node, not of shape {self.start.shape}"
            )
        self.nodes = len(self.start) if self.start.ndim == 2 else None
        self.precision = "f32" if np.asarray(x0).dtype == np.float32 else "f64"
        self._functions, self._flags = (grad, loss), (noisy, not measured)

    def connect(self, dtype: np.dtype[Any]) -> tuple[Callee, _api.Oracle]:
        """The structure for C, and the callee that keeps the functions' exceptions."""
        dimension, per_node = self.start.shape[-1], self.start.ndim == 2
        callee = Callee(_answerer(*self._functions, dimension, dtype))
        start = self.start.ctypes.data
        return callee, _api.Oracle(
            dimension, start, per_node, *self._flags, Callee.callback, callee.context
        )
