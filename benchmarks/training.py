"""A LeakDistill update against a plain loop's, with the same trainable weights.

The plain loop takes shuffled, padded batches of 500 target tokens, and makes two transformers passes with
logits for the whole vocabulary at every position. Both run in float32, and ours also in bfloat16 where that
is native. The loops take turns, so that all meet the same noise.
"""

import random

import torch
import torch.nn.functional as F
from accelerate.utils import send_to_device
from common import arguments, describe_machine, timed

from leakdistill import read_corpus
from leakdistill.network.batch import collate
from leakdistill.network.precision import has_bfloat16
from leakdistill.training.origin import Origin
from leakdistill.training.recipe import load_recipe
from leakdistill.training.setup import make_accelerator, prepare


def plain_update(trainer, network, examples):
    batch = send_to_device(collate(examples, trainer.vocabulary), trainer.accelerator.device)

    def forward(wag):
        states = network.bart.decoder(
            inputs_embeds=network.embed(batch.previous),
            encoder_hidden_states=network.encode(batch, wag),
            encoder_attention_mask=batch.source_mask,
            use_cache=False,
        ).last_hidden_state
        logits = [F.linear(states, rows) for rows in (network.bart.shared.weight, network.symbols)]
        return torch.cat(logits, dim=-1).log_softmax(-1).flatten(0, 1)[batch.written]

    plain, leaked = forward(None), forward(batch.wag)
    kl = F.kl_div(plain, leaked, log_target=True, reduction="batchmean")
    (F.nll_loss(plain, batch.labels) + 10 * F.nll_loss(leaked, batch.labels) + 20 * kl).backward()
    torch.nn.utils.clip_grad_norm_(trainer.weights.values(), 1.0)
    trainer.optimizer.step()
    trainer.optimizer.zero_grad()


def shuffled_batches(examples, tokens=500):
    batches = [[]]
    for example in random.Random(0).sample(examples, len(examples)):
        if sum(len(e.target) for e in batches[-1]) >= tokens:
            batches.append([])
        batches[-1].append(example)
    return batches


def useful_operations(network, examples, columns):
    """The multiplications and additions that an update's linear layers need, padding not counted."""

    def size(module, trained):
        return sum(w.numel() for w in module.parameters() if w.ndim == 2 and w.requires_grad == trained)

    def cost(module):  # Forwards, back to the input, and for a trained weight back to itself.
        return 4 * size(module, False) + 6 * size(module, True)

    decoder = network.bart.decoder.layers
    keys_and_values = sum(
        cost(layer.encoder_attn.k_proj) + cost(layer.encoder_attn.v_proj) for layer in decoder
    )
    source = cost(network.bart.encoder.layers) + keys_and_values
    target = cost(decoder) - keys_and_values + 4 * columns * network.bart.config.d_model
    nodes = sum(len(e.source) + len(e.wag.labels) for e in examples)
    return (
        sum(2 * (source * len(e.source) + target * len(e.target)) for e in examples)
        + cost(network.adapters) * nodes
    )


def main():
    parser = arguments(__doc__)
    parser.add_argument("--rounds", type=int, default=8)
    parser.add_argument(
        "--base", default="facebook/bart-base", help="large.py makes one of BART-large's shape"
    )
    options = parser.parse_args()
    describe_machine()
    examples = read_corpus(options.corpora / "little-prince" / "train.txt")

    def prepared(precision):
        recipe = load_recipe("leakdistill-small", {"base": options.base, "precision": precision})
        return prepare(Origin(recipe), examples, make_accelerator())

    trainer, network, _ = prepared("float32")
    device = trainer.accelerator.device
    narrow, narrow_seconds = prepared("auto")[0] if has_bfloat16(device) else None, 0.0
    matrix = torch.randn(2048, 2048, device=device)
    for each in filter(None, (trainer, narrow)):
        each.update(0)
    ours, theirs, seen, their_tokens, peaks = 0.0, 0.0, [], 0, []
    for n, batch in enumerate(shuffled_batches(trainer.examples)[: options.rounds]):
        theirs += timed(plain_update, trainer, network, batch)[0]
        their_tokens += sum(map(len, batch))
        for step in range(1 + 3 * n, 4 + 3 * n):
            ours += timed(trainer.update, step)[0]
            narrow_seconds += timed(narrow.update, step)[0] if narrow else 0
            seen += [trainer.examples[i] for members in trainer.updates[step] for i in members]
        peaks.append(8 * 2 * 2048**3 / timed(lambda: [(matrix @ matrix)[0, 0].item() for _ in range(8)])[0])

    # Batches of like length hold few sentences or many, so count tokens, in sentences of the mean length.
    mean = sum(map(len, trainer.examples)) / len(trainer.examples)
    rate, their_rate = sum(map(len, seen)) / mean / ours, their_tokens / mean / theirs
    print(
        f"ours {rate:.2f} sentences a second, plain {their_rate:.2f}: {rate / their_rate:.1f} times as fast"
    )
    if narrow:
        print(f"in bfloat16, ours is {ours / narrow_seconds:.1f} times as fast again")
    useful, peak = useful_operations(network, seen, len(trainer.columns)) / ours, sum(peaks) / len(peaks)
    print(
        f"useful work {useful / 1e9:.0f} GFLOP/s, {useful / peak:.0%} of a large product's {peak / 1e9:.0f}"
    )
    batches = [[trainer.examples[i] for i in members] for update in trainer.updates for members in update]
    padded = sum(len(b) * (max(len(e.source) for e in b) + max(len(e.target) for e in b)) for b in batches)
    print(f"padding: {1 - sum(len(e) for b in batches for e in b) / padded:.1%} of positions")


if __name__ == "__main__":
    main()
