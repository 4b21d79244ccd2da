"""Arithmetic on flat vectors whose coefficients may differ between parameter groups."""

import itertools
from collections.abc import Callable, Iterable, Sequence
from typing import Any, NamedTuple

import torch
from torch import Tensor

from ._torch_flat import FlatParameters


class Gradients(NamedTuple):
    """The gradients where autograd left them: one for each parameter, or None for zeros."""

    tensors: list[Tensor | None]


Coefficient = Sequence[float]  # one for each group
Term = tuple[Coefficient, Tensor | Gradients]


class _Span(NamedTuple):
    """One parameter group, or all of them where one call can treat them alike."""

    group: int
    parameters: slice
    coordinates: slice


def _is_one(coefficient: Coefficient) -> bool:
    return all(each == 1 for each in coefficient)


class Vectors:
    """Makes, reuses and combines the vectors of a node.

    A vector has the length of x. One that is constant within each group, such as a norm or
    push-sum's weight, is short: it has one number for each group.
    """

    def __init__(self, flat: FlatParameters, group_sizes: Sequence[int]) -> None:
        self._flat, self._dimension, self.groups = flat, len(flat.x), len(group_sizes)
        ends, offsets = [0, *itertools.accumulate(group_sizes)], flat.offsets
        self._by_group = [
            _Span(group, slice(first, end), slice(offsets[first], offsets[end]))
            for group, (first, end) in enumerate(itertools.pairwise(ends))
        ]
        self._whole = _Span(0, slice(None), slice(0, self._dimension))
        self._unused: list[Tensor] = []  # fresh host memory costs a page fault for every 4 kB
        self._parts: dict[Tensor, list[Tensor]] = {flat.x: flat.parts}

    def is_short(self, vector: Tensor | Gradients) -> bool:
        return isinstance(vector, Tensor) and vector.numel() != self._dimension

    def new(self, short: bool = False) -> Tensor:
        length = self.groups if short else self._dimension
        if length == self._dimension and self._unused:
            return self._unused.pop()
        with torch.inference_mode(False):  # a later step could not write to an inference tensor
            return self._flat.x.new_empty(length)

    def clone(self, vector: Tensor) -> Tensor:
        return self.new(self.is_short(vector)).copy_(vector)

    def recycle(self, vector: Tensor) -> None:
        if not self.is_short(vector) and vector is not self._flat.x:
            self._unused.append(vector)

    def parts_of(self, vector: Tensor) -> list[Tensor]:
        if vector not in self._parts:
            self._parts[vector] = self._flat.parts_of(vector)
        return self._parts[vector]

    def constant(self, coefficient: Coefficient) -> Tensor:
        out = self.new(short=True)
        return self.apply(lambda part, out: out.fill_(part), out, coefficient)

    def widen(self, vector: Tensor) -> Tensor:
        """The vector at full length, for an operation that has no short form."""
        return (
            self.copy(torch.empty_like(self._flat.x), vector) if self.is_short(vector) else vector
        )

    def copy(self, out: Tensor, vector: Tensor) -> Tensor:
        return self.apply(lambda part, out: out.copy_(part), out, vector)

    def _spans(self, *arguments: Tensor | Coefficient) -> list[_Span]:
        groups_differ = self.groups > 1 and any(
            self.is_short(each) if isinstance(each, Tensor) else len(set(each)) > 1
            for each in arguments
        )
        return self._by_group if groups_differ else [self._whole]

    def _cut(self, argument: Tensor | Coefficient, span: _Span) -> Tensor | float:
        if not isinstance(argument, Tensor):
            return argument[span.group]
        if self.is_short(argument):
            return argument[span.group].expand(span.coordinates.stop - span.coordinates.start)
        return argument if span is self._whole else argument[span.coordinates]

    def apply(
        self, function: Callable[..., Any], out: Tensor, *arguments: Tensor | Coefficient
    ) -> Tensor:
        """Calls function(*arguments, out=out), group by group where that is needed."""
        if self.is_short(out):
            for k in range(self.groups):
                function(*(each[k] for each in arguments), out=out[k])
        else:
            for span in self._spans(*arguments):
                function(*[self._cut(each, span) for each in arguments], out=self._cut(out, span))
        return out

    def add_parts(
        self, out: Tensor, coefficient: Coefficient, parts: Sequence[Tensor | None]
    ) -> None:
        """out += coefficient × parts, with a tensor or None for each parameter."""
        for span in self._spans(coefficient):
            pairs = zip(self.parts_of(out)[span.parameters], parts[span.parameters])
            given = [(target, part) for target, part in pairs if part is not None]
            if given and coefficient[span.group] != 0:
                targets, terms = map(list, zip(*given))
                torch._foreach_add_(targets, terms, alpha=coefficient[span.group])

    def _scale_and_add(
        self, out: Tensor, factor: Coefficient, vector: Tensor, gradients: Gradients
    ) -> None:
        """out = factor × vector + gradients, in one pass but with a call for each parameter."""
        parts = list(zip(self.parts_of(out), self.parts_of(vector), gradients.tensors))
        for span in self._by_group:
            for target, part, gradient in parts[span.parameters]:
                if gradient is None:
                    torch.mul(part, factor[span.group], out=target)
                else:
                    _add(gradient, factor[span.group], part, target)

    def gather(self, gradients: Gradients) -> Tensor:
        out = self.new()
        pairs = list(zip(self.parts_of(out), gradients.tensors))
        given = [(target, part) for target, part in pairs if part is not None]
        if given:
            torch._foreach_copy_([pair[0] for pair in given], [pair[1] for pair in given])
        if len(given) < len(pairs):
            torch._foreach_zero_([target for target, part in pairs if part is None])
        return out

    def place_for(self, inputs: Sequence[Tensor | Gradients], spare: Iterable[Any]) -> Tensor:
        """Memory for the result of an operation: the first of `spare` that fits, or else new."""
        short = all(map(self.is_short, inputs))
        for each in spare:
            if isinstance(each, Tensor) and self.is_short(each) == short:
                return each
        return self.new(short)

    def combine(self, terms: list[Term], spare: Sequence[Tensor]) -> Tensor:
        """Σ coefficient × vector, from left to right, if possible in the memory of one of `spare`.

        The arithmetic never depends on which memory is spare, so a loaded run has the same bits.
        """
        if len(terms) > 1 and isinstance(terms[1][1], Tensor):  # the first two commute
            saves_a_pass = _is_one(terms[1][0]) and not _is_one(terms[0][0])
            if saves_a_pass or isinstance(terms[0][1], Gradients):
                terms = [terms[1], terms[0], *terms[2:]]
        vectors = [vector for _, vector in terms]
        (factor, first), plain = terms[0], _is_one(terms[0][0])
        assert isinstance(first, Tensor)
        adds_vector = plain and len(terms) > 1 and isinstance(vectors[1], Tensor)
        adds_gradients = (  # on a GPU, a pass costs less than all those calls
            not plain
            and len(terms) > 1
            and isinstance(vectors[1], Gradients)
            and _is_one(terms[1][0])
            and first.is_cpu
            and not self.is_short(first)
        )
        at_once = 2 if adds_vector or adds_gradients else 1
        read_later = set(map(id, vectors[at_once:]))
        out = self.place_for(vectors, (each for each in spare if id(each) not in read_later))
        if adds_vector:
            self.apply(_add, out, first, *terms[1])  # type: ignore[arg-type]
        elif adds_gradients:
            self._scale_and_add(out, factor, first, vectors[1])  # type: ignore[arg-type]
        elif not plain or out is not first:
            self.apply(torch.mul, out, first, factor)
        for coefficient, vector in terms[at_once:]:
            if isinstance(vector, Gradients):
                self.add_parts(out, coefficient, vector.tensors)
            else:
                self.apply(_add, out, out, coefficient, vector)
        return out


def _add(first: Tensor, factor: float, second: Tensor, out: Tensor) -> None:
    torch.add(first, second, alpha=factor, out=out)


def _of_truth(test: Callable[[Tensor, Tensor], Tensor]) -> Callable[..., Tensor]:
    return lambda left, right, out: out.copy_(test(left, right))


# The functions of the method language, by coordinate.
FUNCTIONS: dict[str, Callable[..., Any]] = {
    "*": torch.mul,
    "/": torch.div,
    "^": torch.pow,
    "<": _of_truth(torch.lt),
    "<=": _of_truth(torch.le),
    ">": _of_truth(torch.gt),
    ">=": _of_truth(torch.ge),
    "==": _of_truth(torch.eq),
    "!=": _of_truth(torch.ne),
    "and": _of_truth(torch.logical_and),
    "or": _of_truth(torch.logical_or),
    "min": torch.minimum,
    "max": torch.maximum,
    "sqrt": torch.sqrt,
    "exp": torch.exp,
    "log": torch.log,
    "abs": torch.abs,
    "sign": lambda v, out: torch.where(v.isnan(), v, v.sign(), out=out),  # so divergence shows
    "ceil": torch.ceil,
    "floor": torch.floor,
    "where": lambda v, gate, out: torch.where(gate <= 0, v.new_zeros(()), v, out=out),
}
