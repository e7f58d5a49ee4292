"""`leakdistill train`"""

import os
import shlex
from datetime import timedelta
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option
from typer.core import TyperCommand

from leakdistill.errors import SettingError


class GreedyOptions(TyperCommand):
    """Lets `--train a.txt b.txt` mean `--train a.txt --train b.txt`, so that a shell's globs work."""

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        spread: list[str] = []
        option = None
        for argument in args:
            if argument.startswith("-") and argument != "-":
                option = argument.partition("=")[0]
            elif option in ("--train", "--dev", "--silver") and spread[-1] != option:
                spread.append(option)
            spread.append(argument)
        return super().parse_args(ctx, spread)


def train(
    recipe: Annotated[
        str, Argument(metavar="RECIPE", help="A built-in recipe, such as leakdistill-small, or a TOML file.")
    ],
    files: Annotated[list[str], Option("--train", metavar="FILE...", help="Training corpora.")],
    dev: Annotated[list[str], Option(metavar="FILE...", help="The corpus that chooses the best model.")],
    out: Annotated[Path, Option(metavar="DIR", help="The run's folder. The same command resumes in it.")],
    silver: Annotated[
        list[str] | None, Option(metavar="FILE...", help="A parser's output, to train on first.")
    ] = None,
    start: Annotated[
        str | None, Option("--from", metavar="M", help="Go on from this model, not from the recipe's base.")
    ] = None,
    skip_bad: Annotated[
        bool, Option("--skip-bad", help="Leave out broken graphs, and say how many.")
    ] = False,
    overrides: Annotated[
        list[str] | None, Option("--set", metavar="KEY=VALUE", help="Change a setting of the recipe.")
    ] = None,
) -> None:
    """Train a parser."""
    from leakdistill import training
    from leakdistill.models import load_model

    settings = {}
    for override in overrides or []:
        key, equals, value = override.partition("=")
        if not equals:
            raise SettingError(f"--set takes KEY=VALUE, such as steps=100, not {override!r}")
        settings[key.strip()] = _value(value.strip())
    result = training.train(
        recipe,
        train=files,
        dev=dev,
        out=out,
        silver=silver,
        start=start,
        settings=settings,
        skip_bad=skip_bad,
    )
    if result.dev_smatch is not None and os.environ.get("RANK", "0") == "0":
        took = timedelta(seconds=round(result.seconds))
        when = f"at update {result.best_step} of {result.steps}"
        print(f"Best dev Smatch {100 * result.dev_smatch:.1f}, {when}. Training took {took}")
        leakage = load_model(out).manifest.objective == "leakage"
        what = f"--leak -i {shlex.quote(dev[0])}" if leakage else '"The boy wants to go."'
        print(f"Try it: leakdistill parse --model {shlex.quote(str(out))} {what}")


def _value(text: str) -> str:
    """The recipe converts text to each setting's type. Quotes, as TOML would need them, are dropped."""
    return text[1:-1] if len(text) > 1 and text[0] == text[-1] and text[0] in "'\"" else text
