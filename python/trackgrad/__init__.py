"""Decentralized machine learning by gradient tracking.

    fit = trackgrad.train(X, y, network="ring:16", split="sorted")
    fit.objective, fit.x, fit.history, fit.predict(X)

`trackgrad.sklearn` has estimators, and `trackgrad.torch` trains PyTorch modules.
"""

from ._bounds import Bounds, bounds
from ._coefficients import Coefficients
from ._compare import Comparison, compare
from ._evaluate import Scores, evaluate
from ._join import dry_run, join, key
from ._library import version as _version
from ._methods import methods
from ._model import Model, load
from ._network import Network
from ._options import options
from ._oracle import Request
from ._results import Fit, History
from ._run import Progress
from ._train import ConvergenceWarning, minimize, train

__version__: str = _version()

__all__ = [
    "Bounds",
    "Coefficients",
    "Comparison",
    "ConvergenceWarning",
    "Fit",
    "History",
    "Model",
    "Network",
    "Progress",
    "Request",
    "Scores",
    "bounds",
    "compare",
    "dry_run",
    "evaluate",
    "join",
    "key",
    "load",
    "methods",
    "minimize",
    "options",
    "train",
]
