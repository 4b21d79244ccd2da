"""PyTorch: `Optimizer` for your own loop, and `train`, `compare` and `split` for simulations."""

from ._torch_optimizer import Optimizer
from ._torch_simulation import compare, train
from ._torch_split import split

__all__ = ["Optimizer", "compare", "split", "train"]
