"""How well each aligner agrees with people (LEAMR) and with ISI's aligner (Bio dev).

Usage: python experiments/alignment.py CORPORA MODEL [--layers]

With --layers, each decoder layer's cross-attention is scored on Bio dev instead, which needs PyTorch.
"""

import argparse
from dataclasses import replace
from pathlib import Path

from leakdistill import Parser, read_corpus
from leakdistill.alignment.agreement import agreement
from leakdistill.alignment.attention import align_by_attention
from leakdistill.alignment.lexical import align_corpus
from leakdistill.linearization import linearize
from leakdistill.parsing.forced import align_with_model
from leakdistill.text import split_words


def show(name, ours, reference):
    for kind, relations in (("nodes", False), ("relations", True)):
        scores = agreement(ours, reference, relations)._asdict()
        print(
            f"{name}, {kind}:", ", ".join(f"{key} {value:.3f}" for key, value in scores.items()), flush=True
        )


def by_layer(model, examples):
    parser = Parser.load(model, engine="torch")
    vocabulary, count = parser.model.vocabulary, parser.model.config["decoder_layers"]
    choices = {range(first, first + size): [] for size in (1, 2, 3) for first in range(count - size + 1)}
    for example in examples:
        words = split_words(example.text)
        source, target = vocabulary.encode_words(words), linearize(example.amr, vocabulary)
        attention = parser.engine.layer_attention(source.ids, target.ids)
        for layers, aligned in choices.items():
            matrix = attention[layers].sum(axis=0)
            alignment = align_by_attention(example.amr, words, matrix, target.positions, source.positions)
            aligned.append(replace(example, alignment=alignment))
    for layers, aligned in choices.items():
        print(f"layers {list(layers)}: node F1 {agreement(aligned, examples).f1:.3f}")


def main():
    arguments = argparse.ArgumentParser(description=__doc__)
    arguments.add_argument("corpora", type=Path)
    arguments.add_argument("model")
    arguments.add_argument("--layers", action="store_true")
    options = arguments.parse_args()
    files = {"LEAMR": "alignments/leamr.amr.txt", "ISI": "bio/dev.isi.txt"}
    if options.layers:
        by_layer(options.model, read_corpus(options.corpora / files["ISI"]))
        return
    parser = Parser.load(options.model, engine="int8")
    for name, file in files.items():
        reference = read_corpus(options.corpora / file)
        bare = [replace(example, alignment=None) for example in reference]
        show(f"{name}, rules", align_corpus(bare), reference)
        show(f"{name}, attention", list(align_with_model(parser, bare)), reference)


if __name__ == "__main__":
    main()
