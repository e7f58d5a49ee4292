"""The way in to training. Mistakes in the recipe or the data show before PyTorch is even imported."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any, NamedTuple

from leakdistill.corpus import Paths, StrPath
from leakdistill.errors import SettingError, needs_extra
from leakdistill.models import load_model
from leakdistill.training.data import read_corpora
from leakdistill.training.recipe import load_recipe


class Trained(NamedTuple):
    folder: Path
    steps: int
    seconds: float
    best_step: int | None  # These two are None in all but the main process of a distributed run.
    dev_smatch: float | None


def train(
    recipe: StrPath,
    *,
    train: Paths,
    dev: Paths,
    out: StrPath,
    silver: Paths | None = None,
    start: StrPath | None = None,
    settings: Mapping[str, Any] | None = None,
    skip_bad: bool = False,
) -> Trained:
    """Train a parser into the folder `out`, or resume the same run there.

    `recipe` is a built-in name or a TOML file, and `settings` override it. `train`, `dev` and `silver` are
    files, folders or globs; silver data is trained on first. `start` is a model to go on from, in place of
    the recipe's base. The folder keeps the model with the best dev Smatch, for `Parser.load`.
    """
    chosen = load_recipe(recipe, settings)
    if silver and chosen.steps == 1:
        raise SettingError("a run with silver data has two stages, so steps must be 2 or more")
    corpora = read_corpora(chosen, train, dev, silver, skip_bad)
    first, teacher = (load_model(name) if name else None for name in (start, chosen.teacher))
    if teacher and not teacher.manifest.wag:
        raise SettingError(f"the teacher {chosen.teacher} has no adapters. Train one with leakage-small")
    if first and first.weights_file and first.weights_file.parent.resolve() == Path(out).resolve():
        raise SettingError(
            f"{out} is the model to start from. Choose another --out, so that it stays as it is"
        )
    with needs_extra("training"):
        from leakdistill.training.job import run_job
        from leakdistill.training.origin import Origin
    *earlier, last = run_job(Origin(chosen, first, teacher), corpora, Path(out))
    before, seconds = sum(stage.step for stage in earlier), sum(stage.seconds for stage in (*earlier, last))
    best = last.best_step and before + last.best_step
    return Trained(Path(out), before + last.step, seconds, best, last.best_smatch)
