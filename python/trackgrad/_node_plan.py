"""The library's plan of a method for one node, with each program cut at its gradient."""

import ctypes
import json
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from . import _api
from ._library import Handle, call_for_json, function
from ._network import Network
from ._options import Options
from ._record import notes_of

MIXES = ("pull", "difference", "push", "mean")


class Send(NamedTuple):
    """A value that a mix needs from other nodes."""

    value: int
    to_mean: bool
    compressed: bool


@dataclass(eq=False)
class Operation:
    """As trackgrad/node.h describes it. `out` is the number of its result."""

    out: int
    kind: str
    inputs: list[int]
    coefficients: list[int]
    stepped: bool
    function: str = ""
    sample: int = 0
    exact: bool = False
    compressed: bool = False

    # From the order in which a program runs its operations.
    dying: Sequence[int] = ()  # values that nothing reads after it
    first_of_send: bool = False
    last_of_send: bool = False

    @property
    def send(self) -> Send | None:
        if self.kind not in MIXES:
            return None
        return Send(self.inputs[0], self.kind == "mean", self.compressed)


class Round(NamedTuple):
    """One exchange, and the operations that can run after it."""

    sends: list[Send]
    operations: list[Operation]


def _sends_of(operations: Iterable[Operation], known: set[int]) -> list[Send]:
    sends = (each.send for each in operations)
    return list(dict.fromkeys(send for send in sends if send and send.value in known))


def _in_rounds(operations: list[Operation], known: set[int]) -> list[Round]:
    """Each operation runs as early as it can, so that independent mixes share an exchange."""
    rounds, level = [Round([], [])], dict.fromkeys(known, 0)
    for each in operations:
        send = each.send
        sent = level[send.value] + 1 if send else 0
        level[each.out] = max([sent, *(level[value] for value in each.inputs)])
        if level[each.out] == len(rounds):
            rounds.append(Round([], []))
        rounds[level[each.out]].operations.append(each)
        if send and send not in rounds[sent].sends:
            rounds[sent].sends.append(send)
    return rounds


class Program:
    """The start, or one kind of iteration, cut where the user computes the gradient.

    `before` makes `point`, where the gradient is wanted, and the values of `sent_meanwhile`, which
    travel while it is computed. `after` does the rest.
    """

    def __init__(self, number: int, described: dict[str, Any]) -> None:
        self.number, self.coefficient_count = number, described["coefficients"]
        self.inputs, self.outputs = described["inputs"], described["outputs"]
        self.operations = [
            Operation(out, inputs=each.pop("in"), **each)
            for out, each in enumerate(described["operations"], self.inputs)
        ]
        self.gradients = [each for each in self.operations if each.kind == "gradient"]
        self.point = self.gradients[0].inputs[0] if self.gradients else None
        x, known = self.outputs[0], set(range(self.inputs))

        # Gradient tracking moves x and then takes the gradient there. DSGD does the opposite.
        self.moves_first = x not in self._made_from(self.gradients) and (
            self.point == x or self.point not in known
        )
        self.x = x if self.moves_first else 0  # the latest iterate, while the gradient is awaited
        before = self.operations if self.point is None else self._needed_for([self.point, self.x])
        known |= {each.out for each in before}

        # A scheduler sets the next step after this one, so what can wait for it does.
        self.needs_step_early = self.moves_first or any(each.stepped for each in before)
        rest = [each for each in self.operations if each.out not in known]
        waiting = self._made_from(
            each
            for each in rest
            if each.kind in ("gradient", *MIXES) or (each.stepped and not self.needs_step_early)
        )
        self.sent_meanwhile = _sends_of(rest, known | {each.out for each in rest} - waiting)
        sources = self._needed_for(send.value for send in self.sent_meanwhile)
        self.known = known | {each.out for each in sources}
        before = [each for each in self.operations if each.out in self.known]
        self.before = _in_rounds(before, set(range(self.inputs)))
        self.after = _in_rounds([each for each in rest if each.out not in self.known], self.known)
        self._find_last_uses()

    def _needed_for(self, values: Iterable[int]) -> list[Operation]:
        needed = set(values)
        for each in reversed(self.operations):
            if each.out in needed:
                needed.update(each.inputs)
        return [each for each in self.operations if each.out in needed]

    def _made_from(self, operations: Iterable[Operation]) -> set[int]:
        made = {each.out for each in operations}
        for each in self.operations:
            if made.intersection(each.inputs):
                made.add(each.out)
        return made

    def _find_last_uses(self) -> None:
        before, after = (
            [each for part in rounds for each in part.operations]
            for rounds in (self.before, self.after)
        )
        read = set(self.outputs)
        mixed: dict[Send, Operation] = {}
        for part, read_at_end in ((after, ()), (before, (self.x,))):
            read.update(read_at_end)
            for each in reversed(part):
                each.dying = sorted(set(each.inputs) - read)
                read.update(each.inputs)
                if each.send:
                    each.last_of_send = each.send not in mixed
                    mixed[each.send] = each
        for each in mixed.values():
            each.first_of_send = True

    def only_adds_gradient(self) -> bool:
        """Whether the gradient is read once, as a term of a sum, and so needs no vector."""
        out = self.gradients[0].out
        readers = [each for each in self.operations for value in each.inputs if value == out]
        if len(readers) != 1 or out in self.outputs or len(readers[0].inputs) < 2:
            return False
        return readers[0].kind == "combine" or (readers[0].send or (out,))[0] != out


class Links(NamedTuple):
    """Those of one iteration. `pull` and `push` have a weight for each node in `heard`."""

    heard: list[int]
    told: list[int]
    pull: list[float]
    push: list[float]
    push_self: float


class NodePlan:
    """A method that takes one gradient an iteration, planned for one node of a network."""

    def __init__(self, spec: _api.NodeSpec, network: Network, options: Options) -> None:
        self.handle = Handle("node_new", ctypes.byref(spec), network._handle, options)
        described = call_for_json("node_describe", self.handle)
        self.node, self.l1 = spec.node, float(options["l1"] or 0)
        self.method, self.notes = described["method"], notes_of(described)
        self.compressor, self.uniform = described["compressor"], described["uniform"]
        self.identity = {
            "network": described["network_hash"],
            "method": json.dumps(
                [described[key] for key in ("method", "parameters", "programs", "compressor")]
                + [self.l1, int(options["seed"] or 0)]
            ),
        }
        self.degree = described["degree"]
        self.programs = [Program(*each) for each in enumerate(described["programs"])]
        self._check_gradients()

        # The state that every iteration mixes as it finds it can be sent as soon as it is known.
        inputs = set(range(len(described["state"])))
        mixed = [_sends_of(each.operations, inputs) for each in self.programs[1:]]
        self.sent_state = [send for send in mixed[0] if all(send in each for each in mixed)]

        self._room = (_api.NodeLink * self.degree)()
        self._fixed_links = None if described["changing"] else self._read_links(0)

    def _check_gradients(self) -> None:
        start, *iterations = (len(each.gradients) for each in self.programs)
        if any(each.exact for program in self.programs for each in program.gradients):
            fault = "takes gradients over all of a node's rows"
        elif max(iterations) > 1:
            fault = f"takes {max(iterations)} gradients in an iteration"
        elif min(iterations) == 0:
            fault = "has iterations without a gradient"
        elif start > 1:
            fault = f"takes {start} gradients at its start"
        else:
            return
        raise ValueError(
            f"the method {self.method} {fault}, but an optimizer gets one minibatch gradient in "
            "each step. Use a method such as gt, momentum-gt or dsgd"
        )

    def program(self, iteration: int, step: float) -> Program:
        return self.programs[function("node_program")(self.handle, iteration, step)]

    def coefficients(self, program: Program, iteration: int, step: float) -> list[float]:
        values = (ctypes.c_double * program.coefficient_count)()
        function("node_coefficients")(self.handle, program.number, iteration, step, values)
        return values[:]

    def _read_links(self, iteration: int) -> Links:
        push_self = ctypes.c_double()
        count = function("node_links")(self.handle, iteration, self._room, ctypes.byref(push_self))
        heard = [link for link in self._room[:count] if link.hears]
        return Links(
            [link.neighbour for link in heard],
            [link.neighbour for link in self._room[:count] if link.tells],
            [link.pull for link in heard],
            [link.push for link in heard],
            push_self.value,
        )

    def links(self, iteration: int) -> Links:
        return self._fixed_links or self._read_links(iteration)
