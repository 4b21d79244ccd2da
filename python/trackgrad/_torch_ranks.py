"""Messages between the ranks of torch.distributed."""

import contextlib
import hashlib
import os
import weakref
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any

import torch
import torch.distributed as dist
from torch import Tensor

_TAG = 0x7467  # keeps these messages apart from the user's own
_PIECE_BYTES = 4 << 20  # gloo moves a large tensor about a quarter faster in pieces

Message = tuple[int, Tensor]  # the other node, and what goes to it or comes from it


class Transfer:
    """Messages on their way. On a GPU, `wait` makes the stream wait, and not the host."""

    def __init__(self, works: list[Any], finish: Callable[[], None] | None = None) -> None:
        self._works, self._finish = works, finish

    @classmethod
    def failed(cls, failure: RuntimeError) -> "Transfer":
        """Raises only if it is waited for. What the last step sends ahead never is, and by then a
        neighbour may rightly have ended."""

        def finish() -> None:
            raise failure

        return cls([], finish)

    def wait(self) -> None:
        try:
            while self._works:  # gloo would take a second wait for one on a further message
                self._works.pop(0).wait()
            if self._finish:
                self._finish()
        except RuntimeError as failure:
            raise RuntimeError(
                "an exchange with another rank failed. Check that none has crashed, and that all "
                f"call step() and averaged() equally often, also if their loaders differ: {failure}"
            ) from failure
        self._finish = None

    @property
    def is_done(self) -> bool:
        return not self._works and not self._finish


def _wait_quietly(transfers: list[Transfer]) -> None:
    """A message that found its buffer gone would block the connection for all later ones."""
    with contextlib.suppress(RuntimeError):  # the neighbour may have ended
        for transfer in transfers if dist.is_initialized() else ():
            transfer.wait()


class Ranks:
    """A process group with one node on each rank, or this process alone if there is no group."""

    def __init__(self, group: Any) -> None:
        self._group, self.rank, self.size = group, 0, 1
        if dist.is_available() and dist.is_initialized():
            self.rank, self.size = dist.get_rank(group), dist.get_world_size(group)
        elif int(os.environ.get("WORLD_SIZE", "1")) > 1:
            raise RuntimeError(
                "call torch.distributed.init_process_group() before making the optimizer: "
                "otherwise each rank would train alone"
            )
        if self.rank < 0:
            raise ValueError("this rank is not in `process_group`")
        self._under_way: list[Transfer] = []
        weakref.finalize(self, _wait_quietly, self._under_way).atexit = False

    def _needs_host(self, tensor: Tensor) -> bool:
        """Between pairs of ranks, gloo sends only from host memory."""
        if tensor.device.type in ("cpu", "meta"):
            return False
        return f"{tensor.device.type}:gloo" in dist.get_backend_config(self._group)

    def _global_rank(self, node: int) -> int:
        return node if self._group is None else dist.get_global_rank(self._group, node)

    def _track(self, transfer: Transfer) -> Transfer:
        self._under_way[:] = [each for each in self._under_way if not each.is_done] + [transfer]
        return transfer

    def exchange(self, incoming: Sequence[Message], outgoing: Sequence[Message]) -> Transfer:
        """Starts all the messages as one batch, which cannot deadlock."""
        if not incoming and not outgoing:
            return Transfer([])
        targets, finish = incoming, None
        if self._needs_host([*incoming, *outgoing][0][1]):
            incoming = [(node, torch.empty_like(each, device="cpu")) for node, each in targets]
            outgoing = [(node, each.to("cpu", copy=True)) for node, each in outgoing]

            def finish() -> None:
                for (_, target), (_, arrived) in zip(targets, incoming):
                    target.copy_(arrived)

        operations = [
            dist.P2POp(action, piece, self._global_rank(node), self._group, _TAG)
            for action, messages in ((dist.irecv, incoming), (dist.isend, outgoing))
            for node, each in messages
            for piece in (
                each.split(_PIECE_BYTES // each.element_size())
                if each.is_cpu and each.nbytes > _PIECE_BYTES
                else [each]
            )
        ]
        try:
            return self._track(Transfer(dist.batch_isend_irecv(operations), finish))
        except RuntimeError as failure:
            return Transfer.failed(failure)

    def sum(self, tensor: Tensor) -> Transfer:
        """Starts replacing the tensor by its sum over all ranks."""
        if self.size == 1:
            return Transfer([])
        return self._track(Transfer([dist.all_reduce(tensor, group=self._group, async_op=True)]))

    def average(self, tensor: Tensor) -> None:
        total = tensor.to(torch.promote_types(tensor.dtype, torch.float32)).contiguous()
        self.sum(total).wait()
        torch.div(total, self.size, out=tensor)

    def copy_from_first(self, tensors: Iterable[Tensor]) -> None:
        for tensor in tensors if self.size > 1 else ():
            dense = tensor.detach().contiguous()
            dist.broadcast(dense, self._global_rank(0), self._group)
            tensor.detach().copy_(dense)

    def check_alike(self, facts: Mapping[str, str], device: torch.device) -> None:
        """Raises on all ranks if they differ in one of the facts."""
        if self.size == 1 or device.type == "meta":
            return
        hashes = torch.tensor([int(digest(text)[:15], 16) for text in facts.values()])
        both = torch.stack([hashes, -hashes]).to(device)
        dist.all_reduce(both, dist.ReduceOp.MAX, self._group)
        for name, spread in zip(facts, both.sum(0).tolist()):  # the largest minus the least
            if spread != 0:
                raise ValueError(f"the ranks differ in their {name}: all must give the same")

    def wait_for_all(self) -> None:
        for transfer in self._under_way:
            transfer.wait()


def digest(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()
