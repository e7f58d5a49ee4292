"""Train the bundled model from the open corpora. The same command resumes."""

import argparse
import logging
import random
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from leakdistill import LeakDistillError, read_corpus, train
from leakdistill.alignment.lexical import with_alignments
from leakdistill.corpus.writer import format_example
from leakdistill.files import write_text
from leakdistill.models import load_model, save_model


class Round(NamedTuple):
    """A plain stage on silver and gold graphs together, if there are any, then LeakDistill on the gold."""

    silver: int  # How many silver graphs, the most novel first.
    gold: int  # How many copies of the gold graphs go with them.
    settings: dict


ROUNDS = [
    # Too short to overfit, so there is nothing to regularise.
    Round(8_000, 1, {"epochs": 1, "dropout": 0.0, "masking": 0.0, "evaluations": 1, "close_all": False}),
    Round(0, 0, {"epochs": 1, "masking": 0.0, "evaluations": 1, "seed": 1}),
]
GOLD = ("little-prince/train.txt", "bio/train.txt", "mixed-gold")
MIN_ALIGNED = 0.85  # A silver graph with more nodes that match no word has usually made them up.


def letters(example):
    return "".join(filter(str.isalnum, example.text.lower()))


def aligns_well(example):
    nodes = example.amr.nodes
    return sum(node in example.alignment for node in nodes) >= MIN_ALIGNED * len(nodes)


def by_novelty(examples):
    """Graphs whose edges are mostly new come first. The silver corpora are full of paraphrases."""
    rest, ordered, seen = random.Random(0).sample(examples, len(examples)), [], set()
    for share in (0.85, 0.75, 0.6, 0.45, 0.3, 0.15, 0):
        candidates, rest = rest, []
        for example in candidates:
            edges = {tuple(example.amr.units[i].label for i in edge) for edge in example.amr.edges()}
            if len(edges - seen) >= share * len(edges):
                ordered.append(example)
                seen |= edges
            else:
                rest.append(example)
    return ordered


def write_data(corpora, folder):
    """Write gold.txt, dev.txt and each round's silver file, with no sentence of a dev or test file."""
    splits = {
        (name, split): read_corpus(corpora / name / f"{split}.txt")
        for name in ("little-prince", "bio")
        for split in ("dev", "test")
    }
    held_out = {letters(example) for examples in splits.values() for example in examples}

    def usable(paths):
        return with_alignments([e for e in read_corpus(paths) if letters(e) not in held_out])

    gold = usable([corpora / name for name in GOLD])
    silver = by_novelty(list(filter(aligns_well, usable(sorted(corpora.glob("silver/*"))))))
    files = {
        f"silver-{n}": silver[: plan.silver] + gold * plan.gold
        for n, plan in enumerate(ROUNDS, 1)
        if plan.silver
    }
    files |= {"gold": gold, "dev": splits["little-prince", "dev"] + splits["bio", "dev"][::5]}
    folder.mkdir(parents=True, exist_ok=True)
    for name, examples in files.items():
        write_text(folder / f"{name}.txt", "".join(map(format_example, examples)))
        print(f"{name}.txt: {len(examples):,} graphs")


def ship(run, folder):
    """Write a run's model in float16, without the run's own files."""

    def halved(read):
        return lambda: {name: array.astype("float16") for name, array in read().items()}

    model = load_model(run)
    folder.mkdir(parents=True, exist_ok=True)
    save_model(replace(model, weights=halved(model.weights), adapters=halved(model.adapters)), folder)


def main(arguments=None):
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpora", type=Path, help="holds little-prince/, bio/, mixed-gold/ and silver/")
    parser.add_argument("--runs", type=Path, default=Path("runs", "bundled"))
    parser.add_argument("--ship", type=Path, metavar="DIR", help="where to write the result, in float16")
    options = parser.parse_args(arguments)
    data, model = options.runs / "data", None
    if not (data / "dev.txt").exists():
        write_data(options.corpora, data)
    for n, plan in enumerate(ROUNDS, 1):
        model = train(
            "bundled",
            silver=data / f"silver-{n}.txt" if plan.silver else None,
            train=data / "gold.txt",
            dev=data / "dev.txt",
            out=options.runs / f"round-{n}",
            start=model,
            settings=plan.settings,
        ).folder
    if options.ship:
        ship(model, options.ship)


if __name__ == "__main__":
    logging.basicConfig(format="%(message)s")
    logging.getLogger("leakdistill").setLevel(logging.INFO)
    try:
        main()
    except LeakDistillError as error:
        raise SystemExit(f"error: {error}") from None
