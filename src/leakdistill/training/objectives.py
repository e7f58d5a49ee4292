"""The ways to train. Each returns sums over target tokens; the loop divides by an update's tokens.

An objective is a module, and it is what gets wrapped for distributed training. Passes made around the
wrapper would leave the processes with different gradients.
"""

from collections.abc import Sequence
from typing import NamedTuple

import torch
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


class Leakage(Objective):
    """The Graph Leakage Model: the encoder is always shown the gold graph."""

    terms = ("leak",)

    def forward(self, batch: Batch, beta: float) -> Loss:
        leak = F.nll_loss(self.network(batch, wag=batch.wag), batch.labels, reduction="sum")
        return Loss(leak, {"leak": leak})


class Distill(Objective):
    """A plain student imitates a frozen leakage model."""

    terms = ("kl",)

    def __init__(self, network: Network, teacher: Network) -> None:
        super().__init__(network)
        self.teacher = teacher

    def forward(self, batch: Batch, beta: float) -> Loss:
        with torch.no_grad():  # The teacher has no dropout, and has never seen a masked sentence.
            leaked = self.teacher.eval()(batch._replace(source=batch.unmasked), wag=batch.wag)
        kl = F.kl_div(self.network(batch), leaked, log_target=True, reduction="sum")
        return Loss(kl, {"kl": kl})


class LeakDistill(Objective):
    """Teach the plain pass what the leaked pass learns from the gold graph.

    Terms that are not `used` are still reported. If batches have no WAG, this is the control: two passes
    that differ in their dropout alone.
    """

    terms = ("nll", "leak", "kl")

    def __init__(self, network: Network, alpha: float, used: Sequence[str] = terms) -> None:
        super().__init__(network)
        self.alpha, self.used = alpha, used

    def forward(self, batch: Batch, beta: float) -> Loss:
        plain = self.network(batch)  # log-probabilities, (target tokens, vocabulary)
        leaked = self.network(batch, wag=batch.wag)
        nll = F.nll_loss(plain, batch.labels, reduction="sum")
        leak = F.nll_loss(leaked, batch.labels, reduction="sum")
        # Not detached: each pass is drawn towards the other.
        kl = F.kl_div(plain, leaked, log_target=True, reduction="sum")
        a, b, c = (term in self.used for term in self.terms)
        return Loss(a * nll + b * beta * leak + c * self.alpha * kl, {"nll": nll, "leak": leak, "kl": kl})
