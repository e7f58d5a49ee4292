"""The ways to train. Each returns sums over target tokens; the loop divides by an update's tokens.

An objective is a module, and it is what gets wrapped for distributed training. Passes made around the
wrapper would leave the processes with different gradients.
"""

from typing import NamedTuple

import torch.nn.functional as F
from torch import Tensor, nn

from leakdistill.network.batch import Batch
from leakdistill.network.network import Network


class Loss(NamedTuple):
    total: Tensor
    terms: dict[str, Tensor]


class Objective(nn.Module):
    terms: tuple[str, ...]

    def __init__(self, network: Network) -> None:
        super().__init__()
        self.network = network


class Baseline(Objective):
    """Plain sequence-to-sequence training."""

    terms = ("nll",)

    def forward(self, batch: Batch, beta: float) -> Loss:
        nll = F.nll_loss(self.network(batch), batch.labels, reduction="sum")
        return Loss(nll, {"nll": nll})


class LeakDistill(Objective):
    """Teach the plain pass what the leaked pass learns from the gold graph."""

    terms = ("nll", "leak", "kl")

    def __init__(self, network: Network, alpha: float) -> None:
        super().__init__(network)
        self.alpha = alpha

    def forward(self, batch: Batch, beta: float) -> Loss:
        plain = self.network(batch)  # log-probabilities, (target tokens, vocabulary)
        leaked = self.network(batch, wag=batch.wag)
        nll = F.nll_loss(plain, batch.labels, reduction="sum")
        leak = F.nll_loss(leaked, batch.labels, reduction="sum")
        # Not detached: each pass is drawn towards the other.
        kl = F.kl_div(plain, leaked, log_target=True, reduction="sum")
        return Loss(nll + beta * leak + self.alpha * kl, {"nll": nll, "leak": leak, "kl": kl})
