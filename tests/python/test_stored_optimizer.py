"""A stored state of trackgrad.torch.Optimizer. See tests/data/README.md."""

import pytest
import torch
from optimizer_problem import Trainer


def test_a_stored_state_goes_on_as_an_unbroken_run(root):
    """The file is the state of `whole` after three steps."""
    state = torch.load(root / "tests/data/formats/optimizer-1.pt", weights_only=True)
    resumed, whole = Trainer(lr=9, method="momentum-gt"), Trainer(method="momentum-gt")
    resumed.optimizer.load_state_dict(state)
    for trainer, steps in (resumed, 2), (whole, 5):
        for _ in range(steps):
            trainer.step()
    assert resumed.optimizer.iteration == 5
    assert resumed.point() == pytest.approx(whole.point(), abs=1e-13)
