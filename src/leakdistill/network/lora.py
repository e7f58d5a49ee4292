"""Low-rank updates (LoRA) to BART's linear layers.

This is not `peft`'s layer, which scales and adds its update as further full-size tensors. Accumulating
into the output makes a training step on a CPU about a tenth shorter.
"""

import math

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from leakdistill.network.precision import for_product


class LoraLinear(nn.Module):
    """x · (W + scale · B · A)ᵀ + bias, where W is frozen. B starts at zero, so the layer starts unchanged."""

    def __init__(self, linear: nn.Linear, rank: int, scale: float) -> None:
        super().__init__()
        self.weight, self.bias, self.scale = linear.weight, linear.bias, scale
        bound = 1 / math.sqrt(linear.in_features)
        self.lora_A = nn.Parameter(torch.empty(rank, linear.in_features).uniform_(-bound, bound))
        self.lora_B = nn.Parameter(torch.zeros(linear.out_features, rank))

    def forward(self, x: Tensor) -> Tensor:
        rows = x.flatten(0, -2)
        weight = for_product(self.weight)
        rows = rows.to(weight.dtype)
        y = F.linear(rows, weight, self.bias)
        y.addmm_(F.linear(rows, self.lora_A), self.lora_B.T.to(y.dtype), alpha=self.scale)
        return y.unflatten(0, x.shape[:-1])  # type: ignore[no-any-return]


def add_lora(model: nn.Module, rank: int, scale: float) -> None:
    """Give each linear layer an update, and freeze all else but the biases and the layer norms."""
    for module in list(model.modules()):
        for name, child in module.named_children():
            if isinstance(child, nn.Linear):
                setattr(module, name, LoraLinear(child, rank, scale))
    for name, weight in model.named_parameters():
        weight.requires_grad = "lora_" in name or "norm" in name or name.endswith(".bias")
