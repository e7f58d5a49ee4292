"""One update of the full-size recipe on random weights of BART-large's shape.

It leaves DIR/base for `training.py --base`, and DIR/run for `parsing.py --model`. It needs about 16 GB of
memory and 10 GB of disk. Random weights never end a graph, so every sentence runs to its length limit.
"""

import argparse
import json
import shutil
from importlib.resources import files
from pathlib import Path

import torch
from common import describe_machine
from transformers import BartConfig, BartModel

from leakdistill import read_corpus, train
from leakdistill.corpus import format_example
from leakdistill.hub import find_file


def write_base(folder):
    sizes = {"layers": 12, "attention_heads": 16, "ffn_dim": 4096}
    shape = {f"{side}_{name}": size for side in ("encoder", "decoder") for name, size in sizes.items()}
    torch.manual_seed(0)
    BartModel(BartConfig(vocab_size=50265, d_model=1024, **shape)).save_pretrained(folder)
    shutil.copyfile(find_file("facebook/bart-base", "tokenizer.json"), folder / "tokenizer.json")  # The same.


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, metavar="DIR")
    folder = parser.parse_args().folder
    describe_machine()
    write_base(folder / "base")
    sample, dev = files("leakdistill") / "data" / "sample-train.txt", folder / "dev.txt"
    dev.write_text(format_example(read_corpus(sample.with_name("sample-dev.txt"))[0]), encoding="utf-8")
    settings = {"base": folder / "base", "steps": 1, "accumulate": 1, "batch_tokens": 100}
    run = train("leakdistill-large", train=sample, dev=dev, out=folder / "run", settings=settings).folder
    print(json.loads((run / "metrics.jsonl").read_text().splitlines()[0]))


if __name__ == "__main__":
    main()
