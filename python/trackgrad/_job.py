"""What `train`, `minimize`, `compare` and `bounds` share: from Python's arguments to a problem."""

import ctypes
from typing import Any

from . import _api
from ._data import Source
from ._group import Group
from ._library import Callee, Handle, is_path
from ._network import Network, as_network, one_node_each
from ._options import Options
from ._oracle import Oracle
from ._part import pop_extras


class Job:
    """The library's problem and options, and all that they point to, for one `with` block.

    The block ends on all ranks together, and a callback's exception replaces the library's.
    """

    def __init__(self, comm: Any, keywords: dict[str, Any]) -> None:
        self.group = Group(comm, keywords.get("timeout"))
        self.keywords = {key: value for key, value in keywords.items() if value is not None}
        self.problem = _api.Problem(group=self.group.address)
        self.callees: list[Callee] = []
        self.has_text_labels = False
        self._start_nodes: int | None = None
        self._handles: list[Handle] = []
        self._kept: list[Any] = []

    def own(self, handle: Handle) -> Handle:
        """Frees the handle when the job ends, which is before its group and its arrays go."""
        self._handles.append(handle)
        return handle

    def __enter__(self) -> "Job":
        return self

    def __exit__(self, kind: Any, failure: BaseException | None, traceback: Any) -> None:
        for handle in reversed(self._handles):
            handle.close()
        own = next((each for callee in self.callees for each in callee.failures), None)
        self.group.close(own or failure)
        if own:
            context = own.__context__
            try:
                raise own
            finally:
                own.__context__ = context  # not the library's report that a callback failed

    def network(self, source: Any) -> Network:
        """A network for this job, which must have a node for each row of the start."""
        network = as_network(source, self.keywords)
        if self._start_nodes not in (None, network.nodes):
            raise ValueError(
                f"x0 has {self._start_nodes} rows, but {network.name} has {network.nodes} nodes"
            )
        return network

    def _take_network(self) -> None:
        """Takes out of the keywords a network that is no text."""
        weights = self.keywords.get("weights")
        if weights is not None and not is_path(weights):
            raise TypeError("`weights` takes a rule or a file: give a mixing matrix as `network`")
        if self._start_nodes:
            self.keywords.setdefault("network", one_node_each(self._start_nodes))
        elif is_path(self.keywords.get("network", "")):
            return
        network = self.network(self.keywords.pop("network"))
        self.keywords = network.run_options | self.keywords
        self.problem.network = network._handle.address
        self._kept.append(network)

    def take_data(self, X: Any, y: Any, replicated: bool) -> None:
        """Sets the job up on data, or without X on the option `problem`. Collective."""
        self._take_network()
        if X is None and (y is not None or "test" in self.keywords):
            raise TypeError("y and `test` need X, the data to train on")
        test = self.keywords.pop("test", None)
        extras = {} if X is None else pop_extras(self.keywords)
        self.options = Options(self.keywords)
        source = None if X is None else Source(X, y, test, extras, self.options, self.group)
        self.group.agree()
        if source:
            self._kept.append(source)
            data, test = source.load(self.options, None if replicated else self.group)
            self.problem.data = self.own(data).address
            self.problem.test = test and self.own(test).address
            self.has_text_labels = source.has_text_labels
            self.group.agree()

    def take_oracle(self, oracle: Oracle) -> None:
        """Sets the job up on the user's gradient. Collective."""
        self._start_nodes = oracle.nodes
        self._take_network()
        self.options = Options({"precision": oracle.precision} | self.keywords)
        callee, struct = oracle.connect(self.options.dtype)
        self.callees.append(callee)
        self._kept += (oracle, struct)
        self.problem.oracle = ctypes.addressof(struct)
        self.group.agree()
