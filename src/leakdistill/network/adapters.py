"""Structural adapters: a graph convolution after each encoder layer.

    tokens ──► self-attention layer ──┐
                                      ├──► adapter ──► tokens, extra nodes
    extra nodes ──────────────────────┘

They are hooks on BART's own layers, so its weights keep their names, and an encoder call without `leak=`
is exactly BART's. Between layers, the extra nodes travel as further rows of the hidden states. Nothing is
stored or changed in place, which keeps gradient checkpointing safe.
"""

from typing import Any, NamedTuple

import torch
import torch.nn.functional as F
from torch import Tensor, nn


class Leak(NamedTuple):
    """What the encoder is shown of the gold graph."""

    adjacency: Tensor  # (batch, nodes, nodes)
    extras: Tensor  # (batch, extra nodes, width): their states before the first layer.


class Adapter(nn.Module):
    """z = GELU(Â · h · W_g) · W_a + h"""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.w_g = nn.Linear(width, width, bias=False)
        self.w_a = nn.Linear(width, width, bias=False)
        nn.init.zeros_(self.w_a.weight)  # The leaked pass starts out equal to the plain one.

    def forward(self, h: Tensor, adjacency: Tensor) -> Tensor:
        z: Tensor = self.w_a(F.gelu(self.w_g(adjacency @ h))) + h
        return z

    def attach(self, layer: nn.Module) -> None:
        layer.register_forward_pre_hook(_set_extras_aside, with_kwargs=True)
        layer.register_forward_hook(self._after_layer, with_kwargs=True)

    def _after_layer(self, layer: nn.Module, args: Any, kwargs: dict[str, Any], tokens: Tensor) -> Tensor:
        if (leak := kwargs.get("leak")) is None:
            return tokens
        nodes: Tensor = self(torch.cat([tokens, leak.extras], dim=1), leak.adjacency)
        return nodes


def _set_extras_aside(
    layer: nn.Module, args: Any, kwargs: dict[str, Any]
) -> tuple[Any, dict[str, Any]] | None:
    if (leak := kwargs.get("leak")) is None:
        return None
    states, *rest = args
    tokens = leak.adjacency.size(1) - leak.extras.size(1)
    if states.size(1) == tokens:  # The first layer, or a WAG with no extra nodes.
        return None
    return (states[:, :tokens], *rest), kwargs | {"leak": leak._replace(extras=states[:, tokens:])}
