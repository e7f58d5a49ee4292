"""Our engine against transformers.generate in float32, with the same weights, beam and length limit."""

import torch
from common import arguments, describe_machine, timed
from torch.nn.utils.rnn import pad_sequence
from transformers import GenerationConfig

from leakdistill import Parser, read_corpus, score
from leakdistill.linearization import delinearize
from leakdistill.models.export import token_ids
from leakdistill.network.loading import build_bart
from leakdistill.parsing.engine import LENGTH_PENALTY, output_limit
from leakdistill.text import split_words

BATCH = 16


@torch.inference_mode()
def generate(bart, model, texts, beam):
    """Length-sorted batches, as other parsers run them. Beams stop early, and a well-formed one wins."""
    vocabulary = model.vocabulary
    sources = [vocabulary.encode_words(split_words(text)).ids for text in texts]
    order = sorted(range(len(sources)), key=lambda i: len(sources[i]))
    beams = {"num_return_sequences": beam, "length_penalty": LENGTH_PENALTY, "early_stopping": True}
    graphs = {}
    for start in range(0, len(order), BATCH):
        batch = order[start : start + BATCH]
        limits = [output_limit(len(sources[i]), model.max_tokens - 1) for i in batch]
        ids = pad_sequence([torch.tensor(sources[i]) for i in batch], True, vocabulary.pad).to(bart.device)
        options = GenerationConfig(
            **token_ids(model), **(beams if beam > 1 else {}), num_beams=beam, max_new_tokens=max(limits)
        )
        rows = bart.generate(ids, attention_mask=ids != vocabulary.pad, generation_config=options)
        for i, limit, outputs in zip(batch, limits, rows.view(len(batch), beam, -1).tolist(), strict=True):
            decoded = [delinearize(output[1 : limit + 1], vocabulary) for output in outputs]
            graphs[i] = min(decoded, key=lambda hypothesis: hypothesis.repaired).amr.format()
    return [graphs[i] for i in range(len(texts))]


def main():
    parser = arguments(__doc__, model=True)
    parser.add_argument("--beams", type=int, nargs="+", default=[1, 5])
    parser.add_argument("--device", default="cpu")
    options = parser.parse_args()
    describe_machine()
    ours = Parser.load(options.model, device=options.device, retries=0)  # The baseline searches once.
    bart = build_bart(ours.model).to(options.device)
    dev, test = (read_corpus(options.corpora / "little-prince" / name) for name in ("dev.txt", "test.txt"))
    systems = {
        "ours": lambda texts, beam: [result.amr for result in ours.parse_many(texts, beam=beam)],
        "generate": lambda texts, beam: generate(bart, ours.model, texts, beam),
    }
    for beam in options.beams:
        rates = {}
        for name, system in systems.items():
            graphs = system([example.text for example in dev], beam)  # This is the warm-up too.
            seconds, more = timed(system, [example.text for example in test], beam)
            rates[name] = len(test) / seconds
            smatch = 100 * score(graphs + more, dev + test).smatch.f1
            print(
                f"beam {beam}, {name}: {rates[name]:.2f} sentences a second, Smatch {smatch:.2f}", flush=True
            )
        print(f"beam {beam}: {rates['ours'] / rates['generate']:.1f} times as fast", flush=True)


if __name__ == "__main__":
    main()
