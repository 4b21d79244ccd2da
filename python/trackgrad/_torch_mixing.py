"""The mixes of a method: sending a node's vectors, and weighing those of its neighbours."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import torch
from torch import Tensor

from ._node_plan import Links, NodePlan, Operation, Send
from ._torch_compress import Compressor
from ._torch_ranks import Message, Ranks, Transfer
from ._torch_vectors import Gradients, Term, Vectors


@dataclass
class _Exchange:
    """One vector on its way. What arrives is a vector for each link, or the sum over all nodes."""

    links: Links | None
    arriving: list[Tensor]
    lent: list[Tensor] = field(default_factory=list)  # other memory that it holds until it ends
    transfer: Transfer | None = None
    as_sent: Tensor | None = None  # a copy of the node's own vector, if the user may change that
    encoded: bool = False
    ready: bool = False  # `arriving` holds the differences from the node's own vector


class Mixer:
    def __init__(
        self, plan: NodePlan, ranks: Ranks, vectors: Vectors, compressor: Compressor | None
    ) -> None:
        self._plan, self._ranks, self._vectors, self._compressor = plan, ranks, vectors, compressor
        self._exchanges: dict[tuple[int, Send], _Exchange] = {}

    def post(self, parcels: Sequence[tuple[int, Send, Tensor]], volatile: Tensor | None) -> None:
        """Starts sending each vector on the links of its iteration, unless it is on its way.

        The user may change the vector `volatile` before it has gone, so a copy of it travels.
        """
        vectors, batch = self._vectors, []
        incoming: list[Message] = []
        outgoing: list[Message] = []
        for iteration, send, vector in parcels:
            if (iteration, send) in self._exchanges:
                continue
            if send.to_mean or self._plan.uniform:
                exchange = _Exchange(None, [vectors.clone(vector)])
                exchange.transfer = self._ranks.sum(exchange.arriving[0])
            else:
                exchange = self._pack(self._plan.links(iteration), vector, send.compressed)
                batch.append(exchange)
            if vector is volatile and not exchange.encoded:
                exchange.as_sent = vectors.clone(vector)
                exchange.lent = [exchange.as_sent]
            if exchange.links:
                incoming += zip(exchange.links.heard, exchange.arriving)
                outgoing += [(node, (exchange.lent or [vector])[0]) for node in exchange.links.told]
            self._exchanges[iteration, send] = exchange
        transfer = self._ranks.exchange(incoming, outgoing)
        for exchange in batch:
            exchange.transfer = transfer

    def _pack(self, links: Links, vector: Tensor, compressed: bool) -> _Exchange:
        vectors, compressor = self._vectors, self._compressor
        if compressed and compressor and compressor.wire_bytes < vector.nbytes:
            message = compressor.encode(vector)
            arriving = [torch.empty_like(message) for _ in links.heard]
            return _Exchange(links, arriving, [message], encoded=True)
        return _Exchange(links, [vectors.new(vectors.is_short(vector)) for _ in links.heard])

    def _receive(self, exchange: _Exchange) -> None:
        assert exchange.transfer
        exchange.transfer.wait()
        if exchange.encoded:
            assert self._compressor
            messages, exchange.lent = exchange.arriving, []
            exchange.arriving = [self._vectors.new() for _ in messages]
            for message, vector in zip(messages, exchange.arriving):
                self._compressor.decode(message, vector)
        if not exchange.links:
            exchange.arriving[0].div_(self._ranks.size)

    def _weights(self, kind: str, links: Links | None) -> tuple[float, list[float]]:
        """s and w of  s v + Σ_j w_j (v_j − v). On a complete graph, the one v_j is the mean."""
        if not links:
            return float(kind != "difference"), [self._plan.uniform]
        if kind == "push":
            return links.push_self, links.push
        return float(kind == "pull"), links.pull

    def mix(
        self,
        iteration: int,
        op: Operation,
        inputs: Sequence[Tensor | Gradients],
        spare: list[Tensor],
    ) -> Tensor:
        """Waits for the operation's exchange, and gives its result. It may overwrite `spare`.

        The gossip is among the vectors as they were sent, and a change that the user has made since
        is kept beside it. Otherwise the old values would come back, and the nodes' sum would drift.
        """
        assert op.send
        vectors, exchange, own = self._vectors, self._exchanges[iteration, op.send], inputs[0]
        assert isinstance(own, Tensor)
        if not exchange.ready:
            self._receive(exchange)
        if op.last_of_send:
            del self._exchanges[iteration, op.send]
            spare = spare + exchange.arriving
        own_weight, weights = self._weights(op.kind, exchange.links)
        terms: list[Term] = [([1.0] * vectors.groups, each) for each in inputs[1:]]
        is_single = op.first_of_send and op.last_of_send
        is_blend = is_single and (own_weight, len(weights), terms) == (1, 1, [])
        sent = own if exchange.as_sent is None else exchange.as_sent
        if sent is not own and (op.kind == "mean" or is_blend) and not exchange.ready:
            exchange.arriving[0].sub_(sent.sub_(own))
        if op.kind == "mean":
            out = vectors.combine([([1.0] * vectors.groups, exchange.arriving[0]), *terms], spare)
        elif is_blend:
            out = vectors.place_for([own], spare)
            torch.lerp(own, exchange.arriving[0], weights[0], out=out)
        else:
            # Differences, so that rounded weights cause no bias.
            for each in exchange.arriving if not exchange.ready else ():
                each.sub_(sent)
            weighed = list(zip(weights, exchange.arriving))
            if own_weight or not weighed:
                weighed.append((own_weight, own))
            terms[:0] = [([weight] * vectors.groups, each) for weight, each in weighed]
            out = vectors.combine(terms, spare)
        exchange.ready = True
        for each in exchange.arriving + exchange.lent if op.last_of_send else ():
            if each is not out:
                vectors.recycle(each)
        return out

    def discard(self) -> None:
        """Lets all messages arrive, and forgets them."""
        self._ranks.wait_for_all()
        self._exchanges.clear()
