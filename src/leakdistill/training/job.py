"""A whole run, from files to a model folder."""

import logging
from contextlib import nullcontext
from pathlib import Path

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
    run, data = RunFolder(out), corpora.fingerprint()
    run.check(recipe, data)
    accelerator = make_accelerator(recipe)
    main = accelerator.is_main_process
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
    accelerator.end_training()
    return progress
