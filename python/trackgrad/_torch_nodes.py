"""One PyTorch module that plays every node in turn, with each node's batches and buffers."""

import contextlib
import ctypes
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from . import _api
from ._group import Group
from ._library import Callee
from ._oracle import Oracle
from ._torch_flat import FlatParameters
from ._torch_loaders import Passes, Stream, batch_size

BatchLoss = Callable[[torch.nn.Module, Any], Tensor]


@contextlib.contextmanager
def modes_kept(module: torch.nn.Module) -> Iterator[None]:
    modes = [(part, part.training) for part in module.modules()]
    try:
        yield
    finally:
        for part, training in modes:
            part.training = training


class Site(NamedTuple):
    """What a node is given."""

    loader: Iterable[Any]
    measure_on: Iterable[Any] | None  # the batches for the metrics; if None, the first one
    weight: float


class Node:
    """One node's batches and buffers, in one run."""

    def __init__(self, number: int, site: Site, buffers: list[Tensor]) -> None:
        self.number, self.site, self.buffers = number, site, buffers
        self._stream, self._whole = Stream(number, site.loader), Passes(site.loader)
        self._measured = None if site.measure_on is None else Passes(site.measure_on)
        self._learnt: set[tuple[int, int]] = set()
        self._latest = 0  # the iteration of the last minibatch

    def minibatch(self, key: tuple[int, int]) -> Any:
        # A resumed run shuffles anew. Otherwise one that is often stopped would only ever see the
        # start of the first pass, which its set-up has begun.
        if self._latest == 0 and key[0] > 1:
            self._stream = Stream(self.number, self.site.loader)
        self._latest = key[0]
        return self._stream.batch(key)

    def exact_batches(self, key: tuple[int, int], measuring: bool) -> Iterable[Any]:
        if measuring:
            self._measured = self._measured or Passes([self._stream.batch(key)])
            return self._measured.aside()
        if isinstance(self.site.loader, Iterator):
            raise ValueError("a full gradient needs loaders that can start again")
        return self._whole.aside()

    def learns(self, key: tuple[int, int]) -> bool:
        """Whether the buffers should learn from this batch, which they do once."""
        is_new = key not in self._learnt
        self._learnt = {old for old in self._learnt if abs(old[0] - key[0]) <= 1} | {key}
        return is_new


class _Row(NamedTuple):
    """A vector, with a view for each parameter, and for those that l2 penalises."""

    whole: Tensor
    parts: list[Tensor]
    weights: list[Tensor]


class Player(Oracle):
    """Answers the library's requests by loading each node into the module.

    It reads and writes the engine's rows where they lie. Within its `with` block the parameters are
    views of one vector, so that loading a node is a single copy.
    """

    def __init__(
        self,
        module: torch.nn.Module,
        batch_loss: BatchLoss,
        site_of: Callable[[int, int, int], Site],
        group: Group,
        l2: float,
        score: Callable[[], tuple[float, float]] | None,
    ) -> None:
        self.module, self._batch_loss, self._site_of = module, batch_loss, site_of
        self._group, self._l2, self._score = group, l2, score
        self._parameters = [each for each in module.parameters() if each.requires_grad]
        self._own_memory = [each.data for each in self._parameters]
        self._flat = FlatParameters(self._parameters, by_index=True)
        self._x = self._row_of(self._flat.x)
        self._staged = self._row_of(torch.empty_like(self._flat.x))
        self._buffer_places = [
            (part, name) for part in module.modules() for name, _ in part.named_buffers("", False)
        ]
        self._first_buffers = [each.clone() for each in self._buffers()]
        self._runs: dict[int, dict[int, Node]] = {}
        self._engine_rows: dict[int, _Row] = {}
        self.seed_with = (
            torch.default_generator.manual_seed if self._flat.x.is_cpu else torch.manual_seed
        )
        self.start = self._flat.x.cpu().numpy().astype(np.float64)
        self.nodes, self.precision = None, "f64" if self._flat.x.dtype == torch.float64 else "f32"
        self.result = self.start, self._first_buffers  # what the module holds after the block

    def __enter__(self) -> "Player":
        return self

    def __exit__(self, *failure: Any) -> None:
        self._runs.clear()
        self._engine_rows.clear()
        self.load(*self.result)
        for parameter, memory in zip(self._parameters, self._own_memory):
            parameter.data = memory.copy_(parameter.detach())

    def connect(self, dtype: np.dtype[Any]) -> tuple[Callee, _api.Oracle]:
        self._dtype = torch.float32 if dtype == np.float32 else torch.float64
        self._row_bytes = self.start.size * dtype.itemsize
        self._is_direct = self._flat.x.is_cpu and self._flat.x.dtype == self._dtype
        callee, answer = Callee(self._answer), Callee.callback
        return callee, _api.Oracle(
            dimension=self.start.size,
            start=self.start.ctypes.data,
            noisy=True,
            gradient=answer,
            context=callee.context,
            test=answer if self._score else _api.Callback(),
            end=answer,
        )

    def _buffers(self) -> list[Tensor]:
        return [getattr(part, name) for part, name in self._buffer_places]

    def _row_of(self, vector: Tensor) -> _Row:
        parts = self._flat.parts_of(vector)
        return _Row(vector, parts, [part for part in parts if part.ndim > 1])

    def _engine_row(self, address: int) -> _Row:
        """No variable may hold one: a debugger could show it after the engine has freed it."""
        if address not in self._engine_rows:
            self._engine_rows[address] = self._row_of(
                torch.frombuffer(
                    (ctypes.c_char * self._row_bytes).from_address(address), dtype=self._dtype
                )
            )
        return self._engine_rows[address]

    def _show(self, buffers: Sequence[Tensor]) -> None:
        self._flat.publish()
        if buffers:
            with torch.no_grad():
                torch._foreach_copy_(self._buffers(), list(buffers))

    def load(self, x: NDArray[np.float64], buffers: Sequence[Tensor]) -> None:
        self._flat.x.copy_(torch.from_numpy(x))
        self._show(buffers)

    def _node_buffers(self, run: int | None = None) -> dict[int, list[Tensor]]:
        """Those of this rank's nodes, by their numbers, in a run or else in the only one."""
        nodes = next(iter(self._runs.values()), {}) if run is None else self._runs.get(run, {})
        return {number: node.buffers for number, node in nodes.items()}

    def mean_buffers(self, run: int | None = None) -> list[Tensor]:
        """Collective."""
        if not self._first_buffers:
            return []
        mine = {number: [b.cpu() for b in each] for number, each in self._node_buffers(run).items()}
        nodes = {number: each for part in self._group.gather(mine) for number, each in part.items()}
        return [
            torch.stack(copies).double().mean(0) if copies[0].is_floating_point() else copies[0]
            for copies in zip(*(nodes[number] for number in sorted(nodes)))
        ] or self._first_buffers

    def _answer(self, address: int) -> None:
        request = _api.Request.from_address(address)
        if request.gradient:
            with torch.enable_grad():
                self._gradients(request)
        elif request.scores:
            self._test(request)
        else:
            self._runs.pop(request.run, None)
            self._engine_rows.clear()

    def _test(self, request: _api.Request) -> None:
        assert self._score
        self._flat.x.copy_(self._engine_row(request.x).whole)
        self._show(self.mean_buffers(request.run))
        self.seed_with(request.seed)
        with modes_kept(self.module):
            self.module.eval()
            request.scores[0], request.scores[1] = self._score()

    def _gradients(self, request: _api.Request) -> None:
        nodes, count = self._runs.setdefault(request.run, {}), request.count
        key, seed = (request.iteration, request.sample), request.seed
        for row, number in enumerate(request.nodes[:count]):
            if number not in nodes:
                buffers = [each.clone() for each in self._first_buffers]
                nodes[number] = Node(number, self._site_of(number, row, count), buffers)
            node, out = nodes[number], request.gradient + row * self._row_bytes
            self._flat.x.copy_(self._engine_row(request.x + row * self._row_bytes).whole)
            self._show(node.buffers)

            # Seeds, so that shuffling and dropout depend neither on ranks nor on other requests.
            self.seed_with(hash((seed, 0, number, *key)) % 2**63)
            if request.exact:
                batches = node.exact_batches(key, request.measuring)
            else:
                batch = node.minibatch(key)
            self.seed_with(hash((seed, 1, number, *key)) % 2**63)
            if request.exact:
                loss = self._exact_gradient(node, batches, out)
                if request.measuring:
                    request.losses[row] = loss
            else:
                self._minibatch_gradient(node, batch, out)
                if node.buffers and node.learns(key):
                    with torch.no_grad():
                        torch._foreach_copy_(node.buffers, self._buffers())

    def _derivatives(self, batch: Any, weight: float) -> tuple[Tensor, list[Tensor]]:
        """The batch's loss, and the gradient of weight × that."""
        value = self._batch_loss(self.module, batch)
        scale = None if weight == 1 else torch.full_like(value, weight)
        found = torch.autograd.grad(value, self._parameters, scale, allow_unused=True)
        derivatives = [
            torch.zeros_like(part) if each is None else each.to_dense() if each.is_sparse else each
            for each, part in zip(found, self._x.parts)
        ]
        if len(self._flat.devices) > 1:
            derivatives = [each.to(self._flat.x.device) for each in derivatives]
        return value, derivatives

    def _minibatch_gradient(self, node: Node, batch: Any, out: int) -> None:
        _, derivatives = self._derivatives(batch, node.site.weight)
        if not self._is_direct:
            torch._foreach_copy_(self._staged.parts, derivatives)
            return self._hand_over(out)
        torch._foreach_copy_(self._engine_row(out).parts, derivatives)
        if self._l2 and self._x.weights:
            torch._foreach_add_(self._engine_row(out).weights, self._x.weights, alpha=self._l2)

    def _hand_over(self, out: int) -> None:
        """Adds the gradient of (l2/2)‖w‖². Biases and scales are not weights."""
        if self._l2 and self._x.weights:
            torch._foreach_add_(self._staged.weights, self._x.weights, alpha=self._l2)
        self._engine_row(out).whole.copy_(self._staged.whole)

    def _exact_gradient(self, node: Node, batches: Iterable[Any], out: int) -> float:
        """Over all the batches. Returns the node's objective."""
        self._staged.whole.zero_()
        loss, rows, weight = 0.0, 0, node.site.weight
        for batch in batches:
            size, (value, derivatives) = batch_size(batch), self._derivatives(batch, 1)
            torch._foreach_add_(self._staged.parts, derivatives, alpha=size * weight)
            loss, rows = loss + size * weight * value.item(), rows + size
        if rows == 0:
            raise ValueError(f"a loader of node {node.number} has no batches")
        self._staged.whole.div_(rows)
        self._hand_over(out)
        squares = sum(each.square().sum().item() for each in self._x.weights) if self._l2 else 0
        return loss / rows + self._l2 / 2 * squares
