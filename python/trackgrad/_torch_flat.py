"""A module's parameters as one flat vector, on their own device."""

import itertools
from collections.abc import Sequence

import torch
from torch import Tensor


def _dense_strides(parameter: Tensor) -> tuple[int, ...]:
    """Its own, such as those of channels_last, unless its elements have gaps or overlap."""
    return torch.empty_like(parameter, device="meta").stride()


def _check_apart(parameters: Sequence[Tensor]) -> None:
    """Each gets a part of its own, which would untie two that only share their memory."""
    owners: dict[tuple[torch.device, int], Tensor] = {}
    for each in parameters:
        has_memory = each.numel() and not each.is_meta
        if has_memory and owners.setdefault((each.device, each.data_ptr()), each) is not each:
            raise ValueError(
                f"two parameters, one of shape {tuple(each.shape)}, share their memory. To tie "
                "them, use one Parameter in both places, as in `b.weight = a.weight`"
            )


class FlatParameters:
    """Makes parameters views of the one vector `x`, so that an operation on all is a single call.

    `x` has at least float32. A narrower parameter is a rounded copy of its part, since tracking and
    small steps would be lost in 16 bits. With `by_index`, the coordinates are in the order of
    `ravel()` whatever the memory format, and a parameter in another format is a copy too.
    """

    def __init__(self, parameters: Sequence[Tensor], by_index: bool = False) -> None:
        self.parameters = list(parameters)
        if not self.parameters or not all(each.is_floating_point() for each in self.parameters):
            raise ValueError("there must be real parameters that require a gradient, and no others")
        _check_apart(self.parameters)
        self.devices = sorted({str(each.device) for each in self.parameters})
        is_double = any(each.dtype == torch.float64 for each in self.parameters)
        self.offsets = [0, *itertools.accumulate(each.numel() for each in self.parameters)]
        self._shapes = [tuple(each.shape) for each in self.parameters]
        self.strides = [
            torch.empty(each.shape, device="meta").stride() if by_index else _dense_strides(each)
            for each in self.parameters
        ]
        self.x = torch.empty(
            self.offsets[-1],
            dtype=torch.float64 if is_double else torch.float32,
            device=self.parameters[0].device,
        )
        self.parts = self.parts_of(self.x)
        self._views: list[tuple[Tensor, Tensor]] = []
        self._copies: list[tuple[Tensor, Tensor]] = []
        for parameter, part in zip(self.parameters, self.parts):
            part.copy_(parameter.detach())
            alike = part.dtype == parameter.dtype and part.device == parameter.device
            if alike and part.stride() == _dense_strides(parameter):
                parameter.data = part
                self._views.append((parameter, part))
            else:
                self._copies.append((parameter, part))

    def parts_of(self, vector: Tensor) -> list[Tensor]:
        """A view of a vector for each parameter, in its shape."""
        first = vector.storage_offset()
        return [
            vector.as_strided(shape, strides, first + offset)
            for shape, strides, offset in zip(self._shapes, self.strides, self.offsets)
        ]

    def adopt_changes(self) -> None:
        """Brings into `x` whatever the user has done to the parameters."""
        for parameter, part in self._views:
            if parameter.data_ptr() != part.data_ptr():  # as after vector_to_parameters
                parameter.data = part.copy_(parameter.detach())
        for parameter, part in self._copies:
            unchanged = part.to(parameter.dtype) == parameter.detach()
            torch.where(unchanged, part, parameter.detach().to(part.dtype), out=part)

    def publish(self) -> None:
        """Makes the parameters show `x`."""
        for parameter, part in self._views:
            if parameter.data_ptr() != part.data_ptr():
                parameter.data = part
        for parameter, part in self._copies:
            parameter.detach().copy_(part)
        torch.clear_autocast_cache()  # it holds casts of the old values until its block ends

    def release(self) -> None:
        """Gives each parameter memory of its own again."""
        for parameter, _ in self._views:
            parameter.data = parameter.detach().clone()
