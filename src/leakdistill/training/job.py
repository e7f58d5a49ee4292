"""A whole run, from files to a model folder."""

import logging
from contextlib import nullcontext
from pathlib import Path

from accelerate import Accelerator

from leakdistill.corpus.sentences import Sentence
from leakdistill.models import save_model
from leakdistill.parsing import Parser
from leakdistill.scoring import score
from leakdistill.training.data import Corpora
from leakdistill.training.recipe import Recipe
from leakdistill.training.run_folder import Progress, RunFolder
from leakdistill.training.setup import make_accelerator, prepare

log = logging.getLogger(__name__)


def run_job(recipe: Recipe, corpora: Corpora, out: Path) -> Progress:
    accelerator = make_accelerator(recipe)
    progress = _run(recipe, corpora, out, accelerator)
    # A distributed wrapper that outlives its process group can hang the exit, so it goes first.
    accelerator.free_memory()
    accelerator.wait_for_everyone()
    accelerator.end_training()
    return progress


def _run(recipe: Recipe, corpora: Corpora, out: Path, accelerator: Accelerator) -> Progress:
    run, data, main = RunFolder(out), corpora.fingerprint(), accelerator.is_main_process
    run.check(recipe, data)  # Before the lock, which would leave a file in a folder that is not ours.
    with run.locked() if main else nullcontext():
        if result := run.check(recipe, data):
            log.info("The run in %s is already finished", out)
            return result
        trainer, network, model = prepare(recipe, corpora.train, accelerator)
        progress = run.restore(trainer.weights, trainer.optimizer)
        accelerator.wait_for_everyone()
        if main:
            run.start(recipe, data, progress.step)
            size = sum(weight.numel() for weight in trainer.weights.values())
            log.info(
                "%s on %s graphs: %s updates of %.1fM weights, on %s",
                f"Resuming after update {progress.step}" if progress.step else "Training",
                *(f"{len(trainer.examples):,}", f"{len(trainer.updates):,}", size / 1e6, accelerator.device),
            )

        def evaluate(progress: Progress) -> None:
            device = str(accelerator.device) if accelerator.device.type != "cpu" else "cpu"
            parser = Parser(model, beam=recipe.dev_beam, device=device)
            parsed = parser.parse_many(Sentence(example.id or "", example.text) for example in corpora.dev)
            smatch = score(parsed, corpora.dev).smatch.f1
            # On a tie the later model wins: it has had more training.
            best = progress.best_smatch is None or smatch >= progress.best_smatch
            if best:
                save_model(model, network.snapshot()[1], out)
                progress.best_step, progress.best_smatch = progress.step, smatch
            run.log(step=progress.step, dev_smatch=smatch)
            log.info("Update %d: dev Smatch %.1f%s", progress.step, 100 * smatch, ", the best so far" * best)

        trainer.fit(run, progress, evaluate)
        if main:
            run.finish(progress)
    return progress
