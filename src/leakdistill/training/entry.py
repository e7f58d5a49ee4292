"""The way in to training. Mistakes in the recipe or the data show before PyTorch is even imported."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any, NamedTuple

from leakdistill.corpus import Paths, StrPath
from leakdistill.errors import needs_pytorch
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
    settings: Mapping[str, Any] | None = None,
    skip_bad: bool = False,
) -> Trained:
    """Train a parser into the folder `out`, or resume the same run there.

    `recipe` is a built-in name or a TOML file, and `settings` override it. `train` and `dev` are files,
    folders or globs. The folder keeps the model with the best dev Smatch, for `Parser.load`.
    """
    chosen = load_recipe(recipe, settings)
    corpora = read_corpora(train, dev, skip_bad)
    with needs_pytorch("training"):
        from leakdistill.training.job import run_job
    progress = run_job(chosen, corpora, Path(out))
    return Trained(Path(out), progress.step, progress.seconds, progress.best_step, progress.best_smatch)
