"""A decentralized method as a torch.optim.Optimizer, with one node on each rank."""

import contextlib
import math
from collections.abc import Callable, Iterator
from typing import Any

import torch
from torch import Tensor

from . import _api
from ._network import as_network, one_node_each
from ._node_plan import NodePlan
from ._options import Options, check_keywords
from ._torch_engine import Engine
from ._torch_flat import FlatParameters
from ._torch_ranks import Ranks, digest
from ._torch_vectors import Gradients, Vectors

_METHOD_OPTIONS = ("param", "compress", "l1", "unchecked")
_STATE_VERSION = 1


def _check_number(name: str, value: Any) -> None:
    if not 0 <= float(value) < math.inf:
        raise ValueError(f"`{name}` must be a finite number from 0, not {value}")


class Optimizer(torch.optim.Optimizer):
    """Runs a decentralized method in your own training loop. Each rank is one node.

    All ranks make it, and call `step` equally often. They start from rank 0's parameters. Do not
    wrap the model in DistributedDataParallel: this exchanges what it needs, with neighbours only.

    params, lr, weight_decay: as for torch.optim.SGD, also by parameter group. `lr` is the step.
    method: a name, a file or equations, with one gradient an iteration.
    network: as for `trackgrad.train`, with a node for each rank. By default, a ring.
    process_group: the ranks, if they are not all those of torch.distributed.
    L, L_max, mu, epoch: those numbers of the method language, for a method that uses them.
    options: `param`, `compress`, `l1`, `unchecked`, and those of `Network` except `absent`.

    After k steps the parameters are the method's iterate k, unless the method takes its gradient
    at another point. Then they are that point, and `local` and `averaged` show the iterate.
    """

    # GradScaler then leaves an overflow to `step`. A rank that skipped one would stall the others.
    _step_supports_amp_scaling = True

    def __init__(
        self,
        params: Any,
        lr: float,
        *,
        method: Any = None,
        network: Any = None,
        weight_decay: float = 0,
        process_group: Any = None,
        L: float = 0,
        L_max: float | None = None,
        mu: float = 0,
        epoch: float = 1,
        **options: Any,
    ) -> None:
        if "momentum" in options:
            raise TypeError('for momentum give method="momentum-gt" and param={"beta": 0.9}')
        check_keywords("Optimizer", options.keys() - _METHOD_OPTIONS, _api.TOPIC_NETWORK)
        self._ranks = Ranks(process_group)
        self._engine: Engine
        super().__init__(params, {"lr": lr, "weight_decay": weight_decay})

        given = {key: value for key, value in options.items() if value is not None}
        size = self._ranks.size
        self._network = as_network(one_node_each(size) if network is None else network, given)
        if self._network.nodes != size:
            raise ValueError(
                f"{self._network.name} has {self._network.nodes} nodes, but torch.distributed has "
                f"{size} rank{'s' * (size > 1)}: start one for each node with torchrun, and call "
                "init_process_group() first. trackgrad.torch.train simulates nodes in one process"
            )
        self._keywords = self._network.run_options | given | {"method": method}
        self._numbers = {"L": L, "L_max": L if L_max is None else L_max, "mu": mu, "epoch": epoch}
        self._unavailable = ""  # why it cannot step now
        self._apart: set[int] = set()  # parameters that have been trained, so the ranks' differ
        self._lay_out()
        self._ranks.check_alike(self._identity, self._flat.x.device)
        frozen = [each for each in self._all_parameters() if not each.requires_grad]
        self._ranks.copy_from_first([self._flat.x, *frozen])
        with torch.no_grad():
            self._show_first_point()

    @property
    def iteration(self) -> int:
        """The number of the method's iterate that the steps so far have reached."""
        return self._engine.iteration

    @property
    def notes(self) -> list[str]:
        """What the library remarked on the network and the method."""
        return self._plan.notes

    def _all_parameters(self) -> list[Tensor]:
        return [each for group in self.param_groups for each in group["params"]]

    def _describe_layout(self) -> list[Any]:
        return [
            (number, id(each), each.dtype, each.device)
            for number, group in enumerate(self.param_groups)
            for each in group["params"]
            if each.requires_grad
        ]

    def _lay_out(self) -> None:
        """Plans the method for the parameters that require a gradient."""
        trained = {
            number: [each for each in group["params"] if each.requires_grad and each.numel()]
            for number, group in enumerate(self.param_groups)
        }
        groups = {number: each for number, each in trained.items() if each}
        flat = FlatParameters([each for group in groups.values() for each in group])
        if len(flat.devices) > 1:
            raise ValueError(
                f"a node's parameters must be on one device, not on {' and '.join(flat.devices)}"
            )
        precision = "f64" if flat.x.dtype == torch.float64 else "f32"
        spec = _api.NodeSpec(self._ranks.rank, len(flat.x), **self._numbers)
        self._plan = NodePlan(
            spec, self._network, Options(self._keywords | {"precision": precision})
        )
        self._flat, self._groups, self._layout = flat, list(groups), self._describe_layout()
        sizes = [len(each) for each in groups.values()]
        self._vectors = Vectors(flat, sizes)
        self._engine = Engine(self._plan, flat, self._vectors, self._ranks)
        self._first_x: tuple[Tensor, Tensor] | None = None
        shapes = [tuple(each.shape) for each in flat.parameters]
        places = sorted(self._trained_places())
        self._identity = self._plan.identity | {
            "trainable parameters": repr((precision, sizes, places, shapes, flat.strides))
        }

    def _per_group(self, key: str) -> list[float]:
        return [float(self.param_groups[number][key]) for number in self._groups]

    def _show_first_point(self) -> None:
        """The method starts in the first step, from whatever the parameters are by then. If it
        wants its first gradient elsewhere, they go there now, and the first x is kept aside."""
        steps = self._per_group("lr")
        if self._engine.first_point_differs(steps):
            x = self._flat.x.clone()
            self._engine.start(steps)
            self._engine.reset()
            self._first_x = x, self._flat.x.clone()
        self._flat.publish()

    def _catch_up(self) -> None:
        """Takes in what the user has done to the parameters since the last call."""
        layout = self._describe_layout()
        if layout and layout != self._layout:  # with everything frozen, the method only pauses
            with torch.inference_mode(False):
                self._flat.release()
                self._lay_out()
        self._flat.adopt_changes()

    def _check_available(self, action: str) -> None:
        if self._unavailable:
            raise RuntimeError(f"cannot {action} {self._unavailable}")

    def _gradient(self) -> Tensor | Gradients:
        """With weight decay, and without GradScaler's scale."""
        found = [each.grad for each in self._flat.parameters]
        gradients = Gradients([g.to_dense() if g is not None and g.is_sparse else g for g in found])
        decay = self._per_group("weight_decay")
        scale, overflow = getattr(self, "grad_scale", None), getattr(self, "found_inf", None)
        if not any(decay) and scale is None and overflow is None:
            return gradients
        out = self._vectors.gather(gradients)
        if scale is not None:
            out.div_(scale.to(out.device))
        if overflow is not None:
            out.masked_fill_(torch.as_tensor(overflow, device=out.device) > 0, 0)
        # As in torch.optim, a parameter without a gradient does not decay.
        used = [None if g is None else part for g, part in zip(found, self._flat.parts)]
        self._vectors.add_parts(out, decay, used)
        return out

    def step(self, closure: Callable[[], Any] | None = None) -> Any:  # type: ignore[override]
        """Takes the parameters' gradients, and runs the method until it needs the next ones."""
        self._check_available("step")
        with torch.enable_grad():
            loss = closure() if closure else None
        if not self._trained_places():
            return loss
        with torch.no_grad(), _without_autocast(self._flat.x.device):
            self._catch_up()
            if self._first_x:
                x, shown = self._first_x
                torch.where(self._flat.x == shown, x, self._flat.x, out=self._flat.x)
                self._first_x = None
            if not self._engine.has_started:
                self._apart |= self._trained_places()
            steps = self._per_group("lr")
            self._unavailable = "after a step that failed halfway: load a saved state"
            self._engine.step(self._gradient, steps)
            self._unavailable = ""
            self._flat.publish()
        for each in self._flat.parameters:  # so that autograd refuses a graph from before the step
            torch.autograd.graph.increment_version(each)
        return loss

    def _trained_places(self) -> set[int]:
        return {k for k, each in enumerate(self._all_parameters()) if each.requires_grad}

    @contextlib.contextmanager
    def local(self) -> Iterator[None]:
        """Within the block, the parameters are this node's iterate. Changes to them are undone."""
        self._check_available("show the iterate")
        self._catch_up()
        try:
            with self._engine.lending_parameters():
                self._flat.publish()
                self._unavailable = "within averaged() or local()"
                yield
        finally:
            self._unavailable = ""
            self._flat.publish()

    @contextlib.contextmanager
    def averaged(self, module: torch.nn.Module | None = None) -> Iterator[None]:
        """Within the block, the parameters are the mean of all nodes' iterates. All ranks enter it.

        With `module`, so are its floating-point buffers, such as batch-norm statistics.
        """
        with self.local():
            everything, in_x = self._all_parameters(), set(self._flat.parameters)
            others = [everything[k] for k in sorted(self._apart) if everything[k] not in in_x]
            if module is not None:
                others += [each for each in module.buffers() if each.is_floating_point()]
            own = [each.clone() for each in others]
            try:
                for each in (self._flat.x, *others):
                    self._ranks.average(each.detach())
                self._flat.publish()
                yield
            finally:
                for each, before in zip(others, own):
                    each.detach().copy_(before)

    def add_param_group(self, param_group: dict[str, Any]) -> None:
        """All ranks add the group, and take rank 0's values. The method then starts anew."""
        for key, default in self.defaults.items():
            _check_number(key, param_group.get(key, default))
        super().add_param_group(param_group)
        if hasattr(self, "_engine"):
            self._ranks.copy_from_first(self.param_groups[-1]["params"])

    def state_dict(self) -> dict[str, Any]:
        """This node's state, with its parameters. Every rank must save its own."""
        if "failed" in self._unavailable:
            self._check_available("save")
        if not self._unavailable:
            self._catch_up()
        node = {
            "version": _STATE_VERSION,
            "rank": self._ranks.rank,
            "identity": {name: digest(text) for name, text in self._identity.items()},
            "apart": sorted(self._apart),
            "first_x": self._first_x,
            "engine": self._engine.save(),
        }
        return super().state_dict() | {"node": node}

    def _check_saved(self, node: dict[str, Any] | None) -> dict[str, Any]:
        if node is None or node["version"] != _STATE_VERSION:
            raise ValueError("this is not a state of this version's trackgrad.torch.Optimizer")
        for name, text in self._identity.items():
            if node["identity"][name] != digest(text):
                raise ValueError(
                    f"the saved state and this optimizer differ in their {name}. To change that, "
                    "load only the model, and the method starts anew from it"
                )
        if node["rank"] != self._ranks.rank:
            raise ValueError(
                f"rank {self._ranks.rank} was given the state of rank {node['rank']}: the nodes' "
                "states differ, so every rank must save and load its own"
            )
        return node

    def load_state_dict(self, state_dict: dict[str, Any]) -> None:
        """Goes on from a saved state, and sets the parameters too. All ranks load their own."""
        if "within" in self._unavailable:
            self._check_available("load")
        self._catch_up()
        node = self._check_saved(state_dict.get("node"))
        super().load_state_dict(state_dict)
        self._engine.load(node["engine"])
        self._first_x = node["first_x"] and tuple(map(self._vectors.clone, node["first_x"]))
        self._apart, self._unavailable = set(node["apart"]), ""
        self._flat.publish()

    def __getstate__(self) -> dict[str, Any]:
        raise TypeError("this optimizer is tied to its ranks: save its state_dict() instead")


def _without_autocast(device: torch.device) -> contextlib.AbstractContextManager[Any]:
    """It would take the method's dot products in 16 bits."""
    if device.type == "meta":
        return contextlib.nullcontext()
    return torch.autocast(device.type, enabled=False)
