"""Train, parse and score every method of the paper.

ROOT is an LDC AMR 2.0 or 3.0 release, or a folder with train.txt, dev.txt and test.txt. Work that is done is
not repeated, so the same command resumes, and several may run side by side with --only.
"""

import argparse
import json
import logging
import os
from pathlib import Path
from statistics import median
from typing import NamedTuple

import torch

from leakdistill import LeakDistillError, Parser, read_corpus, score, train
from leakdistill.alignment.lexical import with_alignments
from leakdistill.corpus.reader import corpus_files
from leakdistill.corpus.sentences import with_gold
from leakdistill.files import write_text
from leakdistill.inspection.leaked import LeakedParser
from leakdistill.models import load_model
from leakdistill.training.recipe import load_recipe
from leakdistill.training.run_folder import RunFolder


class Run(NamedTuple):
    recipe: str
    title: str
    paper: float | None  # Smatch on AMR 3.0 dev.


RUNS = {
    "large": {
        "baseline": Run("baseline-large", "masked baseline", 84.5),
        "leakage-contracted": Run("leakage-contracted-large", "leakage, Contracted", 86.0),
        "leakage": Run("leakage-large", "leakage, Full", 89.6),
        "distill": Run("distill-large", "distillation", 83.9),
        "leak-nll": Run("leak-nll-large", "leak + nll", 84.5),
        "leak-kl": Run("leak-kl-large", "leak + KL", 85.0),
        "constant-contracted": Run("constant-contracted-large", "constant β, Contracted", 84.9),
        "constant": Run("constant-large", "constant β, Full", 85.0),
        "leakdistill": Run("leakdistill-large", "LeakDistill", 85.1),
        "silver-constant": Run("silver-constant-large", "silver, constant β", 85.3),
        "silver": Run("silver-large", "LeakDistill with silver", 85.3),
        "control": Run("control-large", "no-graph control", None),
        "base": Run("leakdistill-base", "LeakDistill, BART-base", None),
    },
    "small": {
        "baseline": Run("baseline-small", "masked baseline", 84.5),
        "leakage-contracted": Run("leakage-contracted-small", "leakage, Contracted", 86.0),
        "leakage": Run("leakage-small", "leakage, Full", 89.6),
        "distill": Run("distill-small", "distillation", 83.9),
        "leakdistill": Run("leakdistill-small", "LeakDistill", 85.1),
        "control": Run("control-small", "no-graph control", None),
    },
}
ADAPTERS_ON = Run("", "LeakDistill, adapters on", 86.1)
BEAMS = {"large": 10, "small": 5}
CONVENTION = "amr-evaluation"  # The paper's.


def splits(root):
    """The training, dev and test data. The reader finds a release's data/alignments by itself."""
    release = root / "data" / "amrs" / "split"
    if release.is_dir():
        return [release / name for name in ("training", "dev", "test")]
    return [root / f"{name}.txt" for name in ("train", "dev", "test")]


def out_of_domain(options):
    if not options.corpora:
        return {}
    files = {name: options.corpora / name / "test.txt" for name in ("bio", "little-prince")}
    return {name: file for name, file in files.items() if file.parent.resolve() != options.root.resolve()}


def predict(folder, name, gold, leak, beam):
    """Parse a corpus into the run's folder, unless that has been done."""
    output = folder / f"{name}{'-leaked' * leak}-beam{beam}.txt"
    if not output.exists():
        kind = LeakedParser if leak else Parser
        # One search for each sentence, as in the paper.
        parser = kind.load(folder, beam=beam, threads=torch.get_num_threads(), retries=0)
        results = parser.parse_many(with_gold(with_alignments(gold) if leak else gold))
        write_text(output, "".join(result.to_penman() for result in results))
    return read_corpus(output)


def scores(predicted, gold, vectors):
    report = score(predicted, gold, convention=CONVENTION, breakdown=True, wwlk=True, vectors=vectors)
    without_wiki = score(predicted, gold, convention=CONVENTION, ignore_wiki=True)
    return {
        "signature": report.signature,
        "smatch": round(report.smatch.f1, 4),
        "smatch_without_wiki": round(without_wiki.smatch.f1, 4),
        "wwlk": round(report.wwlk, 4),
        "repaired": sum(example.metadata.get("status") == "repaired" for example in predicted),
        "unproven": len(report.unproven),
        "breakdown": {name: round(c.f1, 4) if c.gold else None for name, c in report.breakdown.items()},
        "by_length": {name: [n, round(counts.f1, 4)] for name, (n, counts) in report.by_length.items()},
        # Matched, predicted and gold triples of each sentence, for paired intervals.
        "counts": " ".join(
            f"{s.smatch.matched}/{s.smatch.predicted}/{s.smatch.gold}" for s in report.sentences
        ),
    }


def working_minutes(folder):
    """The updates times the median update, which leaves out evaluations, pauses and spells of other load."""
    total = 0.0
    for file in folder.rglob("metrics.jsonl"):
        times = [
            line["seconds"] for line in map(json.loads, file.read_text().splitlines()) if "seconds" in line
        ]
        total += len(times) * median(b - a for a, b in zip([0, *times], times, strict=False))
    return round(total / 60, 1)


def measure(name, run, options):
    training, dev, test = splits(options.root)
    folder, beam = options.runs / name, options.beam or BEAMS[options.size]
    settings = dict(setting.split("=", 1) for setting in options.set)
    if name == "distill":
        settings["teacher"] = options.runs / "leakage"
        if not RunFolder(settings["teacher"]).result():
            raise SystemExit("error: distill learns from the leakage run, which is not finished")
    silver = options.silver if name.startswith("silver") else None
    result = train(run.recipe, train=training, dev=dev, out=folder, silver=silver, settings=settings)
    record = {
        "recipe": run.recipe,
        "settings": load_recipe(run.recipe, settings).model_dump(exclude_defaults=True),
        "updates": result.steps,
        "best_update": result.best_step,
        "minutes": working_minutes(folder),
        "beam": beam,
    }
    rows = [(name, run, load_model(folder).manifest.objective == "leakage")]
    rows += [("leakdistill-leaked", ADAPTERS_ON, True)] * (name == "leakdistill")
    for row, described, leak in rows:
        corpora = {"dev": dev, "test": test}
        if not leak and (options.size == "large" or name in ("baseline", "leakdistill")):
            corpora |= out_of_domain(options)
        found = {}
        for corpus, path in corpora.items():
            gold = read_corpus(path)
            found[corpus] = scores(predict(folder, corpus, gold, leak, beam), gold, options.vectors)
            print(f"{described.title}, {corpus}: Smatch {100 * found[corpus]['smatch']:.1f}", flush=True)
        head = {"title": described.title, "paper": described.paper, "leaked": leak}
        content = json.dumps(head | record | {"scores": found}, indent=1, ensure_ascii=False)
        write_text(options.results / f"{row}.json", content + "\n")


def main(arguments=None):
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("root", type=Path, metavar="ROOT")
    parser.add_argument("--size", choices=RUNS, default="large", help="which recipes")
    parser.add_argument(
        "--silver", nargs="+", metavar="FILE", help="without it, the silver runs are left out"
    )
    parser.add_argument(
        "--corpora",
        type=Path,
        default=os.environ.get("LEAKDISTILL_CORPORA"),
        help="holds bio/ and little-prince/, for scores out of domain",
    )
    parser.add_argument("--runs", type=Path, help="for the models; by default runs/SIZE")
    parser.add_argument("--results", type=Path, help="for the scores; by default experiments/results/SIZE")
    parser.add_argument("--only", nargs="+", metavar="NAME", help="distill needs leakage to be done")
    parser.add_argument("--set", action="append", default=[], metavar="KEY=VALUE", help="for every run")
    parser.add_argument("--beam", type=int)
    parser.add_argument(
        "--vectors", metavar="FILE", help="for WWLK; the paper's are GloVe's of 100 dimensions"
    )
    options = parser.parse_args(arguments)
    runs = RUNS[options.size]
    if unknown := set(options.only or []) - runs.keys():
        parser.error(f"there is no run {', '.join(unknown)}. The runs: {', '.join(runs)}")
    if not all("=" in setting for setting in options.set):
        parser.error("--set takes KEY=VALUE")
    # A wrong path should not wait to be found until after days of training.
    corpus_files([*splits(options.root), *out_of_domain(options).values(), *(options.silver or [])])
    if options.vectors and not Path(options.vectors).is_file():
        parser.error(f"there is no file {options.vectors}")
    options.runs = options.runs or Path("runs", options.size)
    options.results = options.results or Path(__file__).parent / "results" / options.size
    options.results.mkdir(parents=True, exist_ok=True)
    if not options.corpora:
        print("No --corpora, so there are no scores out of domain")
    for name in options.only or runs:
        if name.startswith("silver") and not options.silver:
            print(f"No --silver, so {name} is left out")
        else:
            measure(name, runs[name], options)


if __name__ == "__main__":
    logging.basicConfig(format="%(message)s")
    logging.getLogger("leakdistill").setLevel(logging.INFO)
    try:
        main()
    except LeakDistillError as error:
        raise SystemExit(f"error: {error}") from None
