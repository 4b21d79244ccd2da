"""Runs a node's plan on tensors, from one gradient to the next."""

import contextlib
import math
from collections.abc import Callable, Iterator, Sequence
from typing import Any

import torch
from torch import Tensor

from ._library import call, function
from ._node_plan import NodePlan, Operation, Round
from ._torch_compress import compressor_for
from ._torch_flat import FlatParameters
from ._torch_mixing import Mixer
from ._torch_ranks import Ranks
from ._torch_vectors import FUNCTIONS, Coefficient, Gradients, Vectors

Steps = Sequence[float]  # one for each parameter group
GradientSource = Callable[[], Tensor | Gradients]


class Engine:
    """Between calls it waits for a gradient, and `flat.x` holds the point where that is wanted.

    `values` then has all that the rest of the program reads. An operation writes over an input that
    nothing else needs, so most run in place.
    """

    def __init__(
        self, plan: NodePlan, flat: FlatParameters, vectors: Vectors, ranks: Ranks
    ) -> None:
        self._plan, self._home, self._vectors = plan, flat.x, vectors
        self._compressor = plan.compressor and compressor_for(plan.compressor, flat.x)
        self._mixer = Mixer(plan, ranks, vectors, self._compressor)
        self._adds_gradient = [
            bool(each.gradients) and each.only_adds_gradient() for each in plan.programs
        ]
        self.reset()

    def reset(self) -> None:
        """Makes the next step start the method from the parameters."""
        self._mixer.discard()
        self._iteration, self._program = 0, self._plan.programs[0]
        self._steps: list[float] = []  # empty until the start
        self._coefficients: list[Coefficient] = []
        self._values: dict[int, Any] = {0: self._home}

    @property
    def has_started(self) -> bool:
        return bool(self._steps)

    @property
    def iteration(self) -> int:
        """The number of the iterate that `x` is."""
        return max(self._iteration - (not self._program.moves_first), 0)

    @property
    def x(self) -> Tensor:
        return self._values[self._program.x if self.has_started else 0]

    def first_point_differs(self, steps: Steps) -> bool:
        """Whether the first gradient that counts is wanted elsewhere than at the first x."""
        start, first = self._plan.programs[0], self._plan.program(1, steps[0])
        if start.point is not None:
            return start.point != 0
        passed_on = dict(enumerate(start.outputs)).get(first.point or 0)
        return not first.moves_first and passed_on != 0

    def start(self, steps: Steps) -> None:
        """Runs to the first gradient."""
        self._enter(0, steps)
        if self._program.point is None:
            self._enter_next(steps)

    def step(self, gradient: GradientSource, steps: Steps) -> None:
        """Takes the gradient that is awaited, and runs to the next one."""
        is_first = not self.has_started
        if is_first:
            self.start(steps)
        # The first gradient is at iterate 0. A method that has none there does not need it, and one
        # that wants it both in its start and in iteration 1 gets it twice.
        if not (is_first and self._iteration == 1 and self._program.moves_first):
            earlier = self._program
            self._finish(gradient, steps)
            passed_on = dict(enumerate(earlier.outputs)).get(self._program.point or 0)
            if earlier.number == 0 and passed_on == earlier.point:
                self._finish(gradient, steps)
        self._send_ahead()

    def _set_steps(self, steps: Steps) -> None:
        self._steps = list(steps)
        found = {
            step: self._plan.coefficients(self._program, self._iteration, step)
            for step in set(steps)
        }
        if 0 in found:  # a warm-up may start at 0, where a move divided by the step counts as none
            found[0] = [each if math.isfinite(each) else 0.0 for each in found[0]]
        self._coefficients = list(zip(*(found[step] for step in steps)))

    def _enter(self, iteration: int, steps: Steps) -> None:
        self._iteration, self._program = iteration, self._plan.program(iteration, steps[0])
        self._set_steps(steps)
        self._run(self._program.before)
        if self._program.point is not None:
            self._show(self._program.point)

    def _enter_next(self, steps: Steps) -> None:
        values = self._values
        self._values = {k: values[value] for k, value in enumerate(self._program.outputs)}
        self._recycle(values.values())
        self._enter(self._iteration + 1, steps)

    def _finish(self, gradient: GradientSource, steps: Steps) -> None:
        if not self._program.needs_step_early and list(steps) != self._steps:
            self._set_steps(steps)
        given = gradient()
        if isinstance(given, Gradients) and not self._adds_gradient[self._program.number]:
            given = self._vectors.gather(given)
        self._values[self._program.gradients[0].out] = given
        self._run(self._program.after)
        self._enter_next(steps)

    def _send_ahead(self) -> None:
        program, now, values = self._program, self._iteration, self._values
        parcels = [(now, send, values[send.value]) for send in program.sent_meanwhile]
        for send in self._plan.sent_state:
            if program.outputs[send.value] in program.known:
                parcels.append((now + 1, send, values[program.outputs[send.value]]))
        self._mixer.post(parcels, volatile=self._home)

    def _run(self, rounds: Sequence[Round]) -> None:
        for sends, operations in rounds:
            if sends:
                parcels = [(self._iteration, send, self._values[send.value]) for send in sends]
                self._mixer.post(parcels, volatile=None)
            for op in operations:
                self._operate(op)

    def _is_live(self, vector: Tensor) -> bool:
        return any(each is vector for each in self._values.values())

    def _unused(self, vectors: Any) -> list[Tensor]:
        distinct = dict.fromkeys(each for each in vectors if isinstance(each, Tensor))
        return [each for each in distinct if not self._is_live(each)]

    def _recycle(self, vectors: Any) -> None:
        for vector in self._unused(vectors):
            self._vectors.recycle(vector)

    def _replace(self, old: Tensor, new: Tensor) -> None:
        self._values = {k: new if each is old else each for k, each in self._values.items()}

    def _vacate_home(self) -> None:
        if self._is_live(self._home):
            self._replace(self._home, self._vectors.copy(self._vectors.new(), self._home))

    def _show(self, value: int) -> None:
        """Moves a value into the parameters."""
        vector = self._values[value]
        if vector is not self._home:
            self._vacate_home()
            self._replace(vector, self._vectors.copy(self._home, vector))
            self._vectors.recycle(vector)

    def _show_point(self) -> None:
        self._show((self._program.point or 0) if self.has_started else 0)

    def _operate(self, op: Operation) -> None:
        inputs = [self._values[value] for value in op.inputs]
        spare = self._unused([self._values.pop(value) for value in op.dying])
        if op.out == self._program.point and not self._is_live(self._home):
            spare.insert(0, self._home)
        self._values[op.out] = self._result(op, inputs, spare)
        self._recycle(spare)

    def _result(self, op: Operation, inputs: list[Any], spare: list[Tensor]) -> Any:
        vectors = self._vectors
        coefficients = [self._coefficients[index] for index in op.coefficients]
        match op.kind:
            case "combine":
                return vectors.combine(list(zip(coefficients, inputs)), spare)
            case "pull" | "difference" | "push" | "mean":
                return self._mixer.mix(self._iteration, op, inputs, spare)
            case "gradient":
                return self._values[op.out]
            case "apply":
                out = vectors.place_for(inputs, spare)
                return vectors.apply(FUNCTIONS[op.function], out, *inputs)
            case "fill":
                return vectors.constant(coefficients[0])
            case "node" | "degree":
                return vectors.constant([getattr(self._plan, op.kind)] * vectors.groups)
            case "dot":
                product = torch.dot(*map(vectors.widen, inputs))
                return vectors.new(short=True).copy_(product)
            case "prox":
                amount = inputs[1] if len(inputs) == 2 else coefficients[0]
                return vectors.apply(
                    self._shrink, vectors.place_for(inputs, spare), inputs[0], amount
                )
            case "compress":
                return self._compress(op, vectors.widen(inputs[0]), vectors.new())
            case "noise":
                drawn = torch.empty_like(self._home, device="cpu")
                function("node_noise")(
                    self._plan.handle, self._iteration, op.sample, drawn.data_ptr()
                )
                return vectors.new().copy_(drawn)
        raise NotImplementedError(f"the optimizer has no operation '{op.kind}'")

    def _shrink(self, vector: Tensor, amount: Any, out: Tensor) -> None:
        limit = self._plan.l1 * amount
        torch.sub(vector, vector.clamp(-limit, limit), out=out)

    def _compress(self, op: Operation, vector: Tensor, out: Tensor) -> Tensor:
        if self._plan.compressor["kind"] != "random-k":
            self._compressor.compress(vector, out)
            return out
        ones = torch.ones_like(self._home, device="cpu")
        kept = torch.empty_like(ones)
        rows = ones.data_ptr(), kept.data_ptr()
        call("node_compress", self._plan.handle, self._iteration, op.sample, *rows)
        return out.copy_(vector).masked_fill_((kept == 0).to(out.device), 0)

    @contextlib.contextmanager
    def lending_parameters(self) -> Iterator[None]:
        """Puts `x` into the parameters, for the caller to change, and then undoes that."""
        self._vacate_home()
        self._vectors.copy(self._home, self.x)
        try:
            yield
        finally:
            self._show_point()

    def save(self) -> dict[str, Any]:
        """Messages on their way are left out: after `load`, the next step sends them again."""
        return {
            "iteration": self._iteration,
            "program": self._program.number,
            "steps": list(self._steps),
            "values": {number: each.clone() for number, each in self._values.items()},
        }

    def load(self, saved: dict[str, Any]) -> None:
        self.reset()
        self._iteration, self._program = saved["iteration"], self._plan.programs[saved["program"]]
        self._set_steps(saved["steps"])
        self._values = {
            number: self._vectors.clone(each) for number, each in saved["values"].items()
        }
        self._show_point()
