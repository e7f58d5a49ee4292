"""A whole run, from examples to a model folder. With silver data it has two stages."""

import logging
from collections.abc import Sequence
from contextlib import nullcontext
from dataclasses import replace
from pathlib import Path

import torch
from accelerate import Accelerator

from leakdistill.alignment.lexical import with_alignments
from leakdistill.corpus import Example
from leakdistill.corpus.sentences import with_gold
from leakdistill.inspection.leaked import LeakedParser
from leakdistill.models import Model, load_model, save_model
from leakdistill.parsing import Parser
from leakdistill.scoring import score
from leakdistill.training.data import Corpora
from leakdistill.training.origin import Origin
from leakdistill.training.recipe import Recipe
from leakdistill.training.run_folder import Progress, RunFolder
from leakdistill.training.setup import make_accelerator, prepare

log = logging.getLogger(__name__)

SILVER = "silver"


def run_job(origin: Origin, corpora: Corpora, out: Path) -> list[Progress]:
    """Returns the result of each stage."""
    origin.check(silver=bool(corpora.silver))
    accelerator = make_accelerator()
    stages = _run(origin, corpora, out, accelerator)
    # A distributed wrapper that outlives its process group can hang the exit, so it goes first.
    accelerator.free_memory()
    accelerator.wait_for_everyone()
    accelerator.end_training()
    return stages


def _run(
    origin: Origin, corpora: Corpora, out: Path, accelerator: Accelerator, later: Sequence[Example] = ()
) -> list[Progress]:
    run, recipe, main = RunFolder(out), origin.recipe, accelerator.is_main_process
    data = corpora.fingerprint() + origin.fingerprint()
    run.check(recipe, data)  # Before the lock, which would leave a file in a folder that is not ours.
    with run.locked() if main else nullcontext():
        result = run.check(recipe, data)
        accelerator.wait_for_everyone()
        if result:
            log.info("The run in %s is already finished", out)
            return [*filter(None, [RunFolder(out / SILVER).result()]), result]
        stages: list[Progress] = []
        if corpora.silver:
            if main:
                run.claim(recipe, data)
            stages, origin = _silver_stage(origin, corpora, out / SILVER, accelerator)

        trainer, _, model = prepare(origin, corpora.train, accelerator, later)
        progress = run.restore(trainer.weights, trainer.optimizer)
        accelerator.wait_for_everyone()
        if main:
            run.claim(recipe, data)
            run.rewind(progress.step)
            size = sum(weight.numel() for weight in trainer.weights.values())
            log.info(
                "%s on %s graphs: %s updates of %.1fM weights, on %s",
                f"Resuming after update {progress.step}" if progress.step else "Training",
                *(f"{len(trainer.examples):,}", f"{len(trainer.updates):,}", size / 1e6, accelerator.device),
            )

        def evaluate(progress: Progress) -> None:
            smatch = _dev_smatch(model, corpora.dev, recipe, str(accelerator.device))
            # On a tie the later model wins: it has had more training.
            best = progress.best_smatch is None or smatch >= progress.best_smatch
            if best:
                save_model(model, out)
                progress.best_step, progress.best_smatch = progress.step, smatch
            run.log(step=progress.step, dev_smatch=smatch)
            run.draw()
            log.info("Update %d: dev Smatch %.1f%s", progress.step, 100 * smatch, ", the best so far" * best)

        trainer.fit(run, progress, evaluate)
        if main:
            run.finish(progress)
    return [*stages, progress]


def _silver_stage(
    origin: Origin, corpora: Corpora, out: Path, accelerator: Accelerator
) -> tuple[list[Progress], Origin]:
    """Returns its result, and what the gold stage starts from."""
    silver, gold = origin.recipe.stages()
    log.info("The silver stage, with the %s objective", silver.objective)
    first = Corpora(corpora.silver, corpora.dev)
    stages = _run(Origin(silver, origin.start), first, out, accelerator, later=corpora.train)
    accelerator.free_memory()
    accelerator.wait_for_everyone()
    log.info("The gold stage, with the %s objective", gold.objective)
    start = load_model(out)
    if origin.start and not start.manifest.wag:  # The silver stage had no use for them.
        start = replace(start, adapters=origin.start.adapters)
    return stages, replace(origin, recipe=gold, start=start)


def _dev_smatch(model: Model, dev: Sequence[Example], recipe: Recipe, device: str) -> float:
    leaked = model.manifest.objective == "leakage"
    device = "cpu" if device.startswith("cpu") else device
    kind = LeakedParser if leaked else Parser
    parser = kind(model, beam=recipe.dev_beam, device=device, threads=torch.get_num_threads(), retries=0)
    parsed = parser.parse_many(with_gold(with_alignments(dev) if leaked else dev))
    unmarked = (replace(result, leaked=False) for result in parsed)  # Spares a warning.
    return score(unmarked, dev, ignore_wiki=recipe.strip_wiki).smatch.f1
