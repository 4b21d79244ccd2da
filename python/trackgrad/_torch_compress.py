"""The library's compressors on a tensor's own device, and the bytes that their results take."""

from typing import Any, Protocol

import torch
from torch import Tensor

_BLOCK = 128  # coordinates with one scale, as in src/exchange/quantize.c


class Compressor(Protocol):
    wire_bytes: int

    def compress(self, vector: Tensor, out: Tensor) -> None: ...

    def encode(self, compressed: Tensor) -> Tensor:
        """The bytes from which `decode` makes the same bits again."""

    def decode(self, message: Tensor, out: Tensor) -> None: ...


class _Quantizer:
    """Rounds to 2s + 1 levels between ± a block's largest magnitude, or to ± its mean magnitude."""

    def __init__(self, bits: int, like: Tensor) -> None:
        self._bits, self._top = bits, max(2 ** (bits - 1) - 1, 1)
        self._blocks = -(-len(like) // _BLOCK)
        self._scale_bytes = self._blocks * like.element_size()
        self.wire_bytes = self._scale_bytes + self._blocks * _BLOCK // 8 * bits
        starts = _BLOCK * torch.arange(self._blocks, device=like.device)
        self._counts = (len(like) - starts).clamp(max=_BLOCK)[:, None]
        self._shifts = torch.arange(8, dtype=torch.uint8, device=like.device)

    def _levels(self, vector: Tensor, by_mean: bool) -> tuple[Tensor, Tensor]:
        padding = self._blocks * _BLOCK - len(vector)
        blocks = torch.nn.functional.pad(vector, (0, padding)).view(-1, _BLOCK)
        scales = blocks.abs().amax(1, keepdim=True)
        if by_mean:
            scales = torch.minimum(blocks.abs().sum(1, keepdim=True) / self._counts, scales)
        least = torch.finfo(vector.dtype).tiny * 2**16  # smaller levels would be subnormal
        scales = scales.masked_fill(scales < least, 0).masked_fill(~scales.isfinite(), torch.nan)
        if self._bits == 1:
            levels = 1 - 2 * (blocks < 0).to(blocks.dtype)
        else:
            levels = (blocks / scales * self._top + 0.5).floor()
        return scales, torch.where(scales > 0, levels, self._top)

    def _expand(self, scales: Tensor, levels: Tensor, out: Tensor) -> None:
        # A divisor that is a tensor, since a GPU would multiply by a number's inverse, and then
        # the top level would not give the scale exactly.
        out.copy_((levels / scales.new_full((), self._top) * scales).view(-1)[: len(out)])

    def compress(self, vector: Tensor, out: Tensor) -> None:
        self._expand(*self._levels(vector, by_mean=self._bits == 1), out)

    def encode(self, compressed: Tensor) -> Tensor:
        """The scales, and then bit 0 of every level, bit 1 of every level, and so on."""
        scales, levels = self._levels(compressed, by_mean=False)
        codes = (levels + self._top).int().view(-1, 8) >> (self._bits == 1)
        planes = [
            ((codes >> bit & 1).byte() << self._shifts).sum(1, dtype=torch.uint8)
            for bit in range(self._bits)
        ]
        return torch.cat([scales.view(-1).view(torch.uint8), *planes])

    def decode(self, message: Tensor, out: Tensor) -> None:
        planes = message[self._scale_bytes :].view(self._bits, -1, 1)
        codes = torch.zeros(planes.shape[1], 8, dtype=torch.int32, device=out.device)
        for bit, plane in enumerate(planes):
            codes |= (plane >> self._shifts & 1).int() << bit
        levels = ((codes << (self._bits == 1)) - self._top).view(-1, _BLOCK).to(out.dtype)
        self._expand(message[: self._scale_bytes].view(out.dtype)[:, None], levels, out)


class _Sparsifier:
    """Keeps the `count` largest coordinates; of equal ones, the first."""

    def __init__(self, count: int, like: Tensor) -> None:
        self._count = count
        self._index = torch.int32 if len(like) < 2**31 else torch.int64
        self._value_bytes = count * like.element_size()
        self.wire_bytes = self._value_bytes + count * self._index.itemsize

    @staticmethod
    def _magnitudes(vector: Tensor) -> Tensor:
        return vector.abs().nan_to_num(torch.inf, torch.inf)  # NaN is kept, so divergence shows

    def compress(self, vector: Tensor, out: Tensor) -> None:
        magnitudes = self._magnitudes(vector)
        least = magnitudes.topk(self._count, sorted=False).values.min()
        above, tied = magnitudes > least, magnitudes == least
        kept = above | (tied & (tied.cumsum(0) <= self._count - above.sum()))
        torch.where(kept, vector, vector.new_zeros(()), out=out)

    def encode(self, compressed: Tensor) -> Tensor:
        places = self._magnitudes(compressed).topk(self._count, sorted=False).indices
        parts = compressed[places], places.to(self._index)
        return torch.cat([part.view(torch.uint8) for part in parts])

    def decode(self, message: Tensor, out: Tensor) -> None:
        values, places = message[: self._value_bytes], message[self._value_bytes :].clone()
        out.zero_().index_copy_(0, places.view(self._index).long(), values.view(out.dtype))


def compressor_for(described: dict[str, Any], like: Tensor) -> Compressor:
    """For random-k, the caller first zeroes the coordinates that the library has not drawn."""
    return (_Quantizer if described["kind"] == "quantize" else _Sparsifier)(
        described["amount"], like
    )
