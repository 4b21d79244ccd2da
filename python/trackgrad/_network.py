"""Networks from generators, files, networkx graphs, edges and mixing matrices."""

import ctypes
import functools
import os
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from . import _api
from ._arrays import is_instance, is_sparse, real_array, strings
from ._library import Handle, call, call_for_json, encode, function, is_path
from ._options import Options, check_keywords
from ._record import Record

# These say how to read a source. A network's other options go with it into a run.
_SOURCE_OPTIONS = (
    "seed",
    "directed",
    "encoding",
    "network_format",
    "network_separator",
    "exact_node_case",
)
_MOST_NODES = np.iinfo(np.int32).max


class _Edges:
    """A graph as numbered edges."""

    def __init__(self, ends: ArrayLike, nodes: int | None, names: Sequence[Any] | None) -> None:
        pairs = np.array(ends) if np.size(ends) else np.empty((0, 2), int)
        if pairs.dtype.kind not in "iu" or pairs.shape[1:] != (2,):
            raise ValueError("edges must be pairs of whole numbers")
        self.nodes = int(pairs.max(initial=0)) + 1 if nodes is None else nodes
        if self.nodes > _MOST_NODES or ((pairs < 0) | (pairs >= self.nodes)).any():
            raise ValueError(f"edges must join nodes from 0 to {min(self.nodes, _MOST_NODES) - 1}")
        self.ends = np.ascontiguousarray(pairs, np.int32)
        self.names = names and [str(name) for name in names]

    def open(self, directed: bool) -> Handle:
        names = strings(self.names) if self.names else None
        ends = self.ends.ctypes.data
        return Handle("network_from_edges", self.nodes, len(self.ends), ends, directed, names)


class _Sequence:
    """The networks of a cycle, one for each iteration."""

    def __init__(self, members: Iterable[Any]) -> None:
        self.members = [Network(member) for member in members]
        if any(member.run_options for member in self.members):
            raise ValueError("give `weights`, `drop` and `absent` to the sequence, not its members")

    def open(self) -> Handle:
        count = len(self.members)
        handles = (ctypes.c_void_p * count)(*(each._handle.address for each in self.members))
        return Handle("network_from_sequence", count, handles)


def _edges_of(graph: Any) -> _Edges:
    numbered = set(graph) == set(range(len(graph)))
    order = range(len(graph)) if numbered else list(graph)
    place = {node: index for index, node in enumerate(order)}
    ends = [(place[a], place[b]) for a, b in graph.edges()]
    return _Edges(ends, len(graph), None if numbered else order)


def _open_matrix(matrix: Any) -> Handle:
    if len(matrix.shape) != 2 or matrix.shape[0] != matrix.shape[1]:
        raise ValueError(
            "a network is a generator such as 'ring:16', a file, a networkx graph or a square "
            f"mixing matrix, not an array of shape {matrix.shape}. For edges, see "
            "Network.from_edges"
        )
    nodes = min(matrix.shape[0], _MOST_NODES)
    if not is_sparse(matrix):
        return Handle("network_from_dense", nodes, matrix.ctypes.data)
    rows, columns = (np.ascontiguousarray(index, np.int32) for index in (matrix.row, matrix.col))
    values = real_array(matrix.data, "the mixing matrix")
    entries = (array.ctypes.data for array in (rows, columns, values))
    return Handle("network_from_sparse", nodes, len(values), *entries)


class Network(Record):
    """Who talks to whom, with which weights, and how fast that mixes.

    `source` is a generator such as "ring:16", a file, a networkx graph, or a dense or sparse mixing
    matrix. A graph whose nodes are 0 to n − 1 keeps those numbers; other nodes are numbered in the
    graph's order. Edge attributes are not used. An array of K × n × n is a sequence of matrices.

    The options are `weights`, `drop`, `absent`, `seed` and `directed`. The first three also hold in
    runs on this network, unless a run sets them itself. A file also takes `encoding`,
    `network_format`, `network_separator` and `exact_node_case`.

    The keys of `trackgrad network --json` are attributes, and are computed on first use.
    """

    edges: int
    components: int
    lambda_2: float
    lambda_n: float
    p: float
    c: float
    tau: int | None
    tau_exact: int | None
    _source: Any
    _keywords: dict[str, Any]

    def __init__(self, source: Any, **options: Any) -> None:
        check_keywords("Network", options, _api.TOPIC_NETWORK)
        if isinstance(source, Network):
            source, options = source._source, source._keywords | options
        elif is_instance(source, "networkx", "Graph"):
            source, options = _edges_of(source), options | {"directed": source.is_directed()}
        elif is_sparse(source):
            source = source.tocoo(copy=True)
        elif is_path(source):
            source = os.path.abspath(source) if os.path.exists(source) else source
        elif not isinstance(source, _Edges | _Sequence):
            source = real_array(source, "the mixing matrix").copy()
            source = _Sequence(source) if source.ndim == 3 else source
        self._source, self._keywords = source, options
        self._options = Options(options)
        if is_path(source):
            self._handle = Handle("network_open", encode(source), self._options)
        elif isinstance(source, _Edges):
            self._handle = source.open(self._options["directed"] == b"true")
        elif isinstance(source, _Sequence):
            self._handle = source.open()
        else:
            self._handle = _open_matrix(source)

    @classmethod
    def from_edges(cls, edges: ArrayLike, nodes: int | None = None, **options: Any) -> "Network":
        """A network from pairs of node numbers. With `directed=True` the first of a pair sends."""
        return cls(_Edges(edges, nodes, None), **options)

    @classmethod
    def from_sequence(cls, members: Iterable[Any], **options: Any) -> "Network":
        """A network that mixes by each member in turn, from the first iteration on.

        A member is any fixed, undirected source. It keeps its matrix, or has Metropolis weights.
        """
        return cls(_Sequence(members), **options)

    @functools.cached_property
    def summary(self) -> dict[str, Any]:  # type: ignore[override]
        return call_for_json("network_analyse", self._handle, self._options)

    @property
    def nodes(self) -> int:
        return function("network_nodes")(self._handle)

    @property
    def name(self) -> str:
        return os.fsdecode(function("network_name")(self._handle))

    @property
    def names(self) -> list[str]:
        """What each node is called in its file or graph, or else its number."""
        names = (function("network_node_name")(self._handle, node) for node in range(self.nodes))
        return [name.decode() if name else str(node) for node, name in enumerate(names)]

    @property
    def run_options(self) -> dict[str, Any]:
        """The options that a run on this network takes from it."""
        given = self._keywords.items()
        return {key: value for key, value in given if key not in _SOURCE_OPTIONS}

    def edge_list(self) -> NDArray[np.int32]:
        """A pair of nodes for each edge; on a directed network, the sender first."""
        ends = np.empty((function("network_edge_count")(self._handle), 2), np.int32)
        function("network_edges")(self._handle, len(ends), ends.ctypes.data)
        return ends

    def matrix(self, sparse: bool = False) -> Any:
        """The mixing matrix W, as a NumPy array or a SciPy CSR array. If W changes, its mean."""
        count = ctypes.c_size_t()
        ask = functools.partial(call, "network_weights", self._handle, self._options)
        ask(0, None, None, None, ctypes.byref(count))
        (rows, columns), values = np.empty((2, count.value), np.int32), np.empty(count.value)
        ask(len(values), *(a.ctypes.data for a in (rows, columns, values)), ctypes.byref(count))
        shape = (self.nodes, self.nodes)
        if sparse:
            from scipy.sparse import csr_array

            return csr_array((values, (rows, columns)), shape)
        dense = np.zeros(shape)
        dense[rows, columns] = values
        return dense

    def eigenvalues(self) -> NDArray[np.float64]:
        """All eigenvalues of a symmetric W, largest first."""
        values = np.empty(self.nodes)
        call("network_eigenvalues", self._handle, self._options, values.ctypes.data)
        return values

    def save(self, folder: str | os.PathLike[str], *, overwrite: bool = False) -> None:
        """Writes weights.mtx, and a report.html that draws the graph and its spectrum.

        A folder with a checkpoint, or with the files of a run or comparison, needs `overwrite`.
        """
        options = Options(self._keywords | {"overwrite": overwrite})
        call("network_save", self._handle, options, encode(folder), None)

    def __repr__(self) -> str:
        return (
            f"<Network {self.name}: {self.nodes} nodes, {self.edges} edges, "
            f"{self.weights} weights, p={self.p:.4g}, c={self.c:.4g}>"
        )

    def __reduce__(self) -> tuple[Any, ...]:
        return functools.partial(Network, **self._keywords), (self._source,)

    def __deepcopy__(self, memo: Any) -> "Network":
        return self  # it never changes, and remembers its spectrum


def as_network(source: Any, keywords: dict[str, Any]) -> Network:
    """The network that a run with these keywords would make of `source`."""
    if isinstance(source, Network):
        return source
    return Network(source, **{key: keywords[key] for key in _SOURCE_OPTIONS if key in keywords})


def one_node_each(count: int) -> str:
    """The default network for `count` sites, as `train` chooses it."""
    return f"{function('default_generator')(count).decode()}:{count}"
