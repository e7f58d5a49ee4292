"""One example through both passes: what the adapters do to the encoder, and that to the decoder."""

from contextlib import ExitStack
from typing import NamedTuple

import torch
from torch import Tensor, nn

from leakdistill.corpus import Example
from leakdistill.inspection.leaked import LeakedParser

_SHOWN = 5


class Step(NamedTuple):
    """The two distributions over the next token, given the graph's own tokens so far."""

    token: str  # The graph's next token.
    plain: float  # Its probability in each pass.
    leaked: float
    kl: float  # KL(leaked ‖ plain), over the whole vocabulary.
    likeliest: list[tuple[str, float, float]]  # The best few of either pass, with both probabilities.


class Trace(NamedTuple):
    tokens: list[str]
    shifts: list[list[float]]  # For each encoder layer and token, ‖z - h‖ / ‖h‖.
    steps: list[Step]


@torch.inference_mode()
def trace(parser: LeakedParser, example: Example) -> Trace:
    encoded, network, show = parser.encode(example), parser.network, parser.model.vocabulary.show
    batch, shifts = parser.batch([encoded]), []

    def record(adapter: nn.Module, inputs: tuple[Tensor, Tensor], z: Tensor) -> None:
        h = inputs[0]
        shifts.append(((z - h).norm(dim=-1) / h.norm(dim=-1))[0, : len(encoded.source)].tolist())

    with ExitStack() as hooks:
        for adapter in network.adapters:
            hooks.enter_context(adapter.register_forward_hook(record))
        plain, leaked = network(batch), network(batch, wag=batch.wag)
    kls = (leaked.exp() * (leaked - plain)).sum(dim=-1).clamp(min=0).tolist()
    steps = []
    for token, q, p, kl in zip(encoded.target, plain.exp(), leaked.exp(), kls, strict=True):
        best = torch.maximum(q, p).topk(_SHOWN).indices.tolist()
        likeliest = list(zip(show(best), q[best].tolist(), p[best].tolist(), strict=True))
        steps.append(Step(show([token])[0], q[token].item(), p[token].item(), kl, likeliest))
    return Trace(show(encoded.source), shifts, steps)
