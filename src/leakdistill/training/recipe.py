"""Recipes: every setting of a run, as validated TOML. A recipe may `extend` another."""

import difflib
import os
import re
import tomllib
from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import (
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    NonNegativeFloat,
    NonNegativeInt,
    PositiveFloat,
    PositiveInt,
    ValidationError,
)

from leakdistill.corpus import StrPath
from leakdistill.corpus.lines import read_lines
from leakdistill.errors import SettingError
from leakdistill.wag import WagKind

FORMAT = 1
BUILT_IN = Path(__file__).parent / "recipes"

Rate = Annotated[float, Field(ge=0, lt=1)]
ObjectiveName = Literal["baseline", "leakage", "distill", "leakdistill"]
Terms = Annotated[
    tuple[Literal["nll", "leak", "kl"], ...],
    Field(min_length=1),
    BeforeValidator(lambda value: re.findall(r"\w+", value) if isinstance(value, str) else value),
]


class Recipe(BaseModel):
    """docs/training.md explains each setting. Stored recipes rely on these defaults, so they never change."""

    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)

    format: Literal[1] = 1
    objective: ObjectiveName = "leakdistill"
    seed: Annotated[int, Field(ge=0, lt=2**32)] = 0

    base: str = "facebook/bart-base"
    lora_rank: NonNegativeInt = 0
    lora_scale: PositiveFloat = 2.0
    concept_min_count: PositiveInt = 5
    close_all: bool = False
    named_returns: bool = False
    softmax_subwords: NonNegativeInt = 0
    dropout: Rate = 0.1
    attention_dropout: Rate = 0.0
    activation_dropout: Rate = 0.0
    masking: Annotated[float, Field(ge=0, le=1)] = 0.15
    strip_wiki: bool = False
    branch_order: Literal["written", "sentence"] = "written"
    casual: Annotated[float, Field(ge=0, le=1)] = 0.0

    wag: WagKind | Literal["none"] = "full"
    directed: bool = False
    normed_extras: bool = False
    terms: Terms = ("nll", "leak", "kl")
    teacher: str | None = None
    alpha: NonNegativeFloat = 20.0
    beta: NonNegativeFloat | None = None
    beta_start: NonNegativeFloat = 90.0
    beta_end: NonNegativeFloat = 10.0
    beta_span: Annotated[float, Field(gt=0, le=1)] = 0.5

    epochs: PositiveInt = 10
    steps: PositiveInt | None = None
    batch_tokens: PositiveInt = 500
    accumulate: PositiveInt = 1
    optimizer: Literal["adamw", "radam"] = "adamw"
    learning_rate: PositiveFloat = 5e-5
    adapter_learning_rate: PositiveFloat = 1e-4
    warmup: NonNegativeInt = 40
    decay: Literal["linear", "constant"] = "linear"
    weight_decay: NonNegativeFloat = 0.004
    max_grad_norm: PositiveFloat = 1.0

    silver_objective: Literal["baseline", "leakage", "leakdistill"] = "baseline"
    silver_epochs: PositiveInt = 1
    silver_share: Annotated[float, Field(gt=0, lt=1)] = 0.5
    silver_learning_rate: PositiveFloat | None = None

    evaluations: PositiveInt = 4
    dev_beam: PositiveInt = 1
    checkpoint_every: PositiveInt = 100
    precision: Literal["auto", "float32"] = "auto"
    gradient_checkpointing: bool = False

    @property
    def leak(self) -> WagKind | None:
        """The WAG that this run's own adapters are fed, if it has any."""
        return self.wag if self.objective in ("leakage", "leakdistill") and self.wag != "none" else None

    def stages(self) -> tuple["Recipe", "Recipe"]:
        """The silver stage and the gold one. They share `steps`, if that is set."""
        silver = {"objective": self.silver_objective, "epochs": self.silver_epochs, "teacher": None}
        rate = {"learning_rate": self.silver_learning_rate or self.learning_rate}
        first = self.steps and max(1, min(self.steps - 1, round(self.steps * self.silver_share)))
        second = self.steps and first and self.steps - first
        return (
            self.model_copy(update=silver | rate | {"steps": first}),
            self.model_copy(update={"steps": second}),
        )

    def beta_at(self, step: int, steps: int) -> float:
        """The weight of the leaked loss at an update, counted from 0."""
        if self.beta is not None:
            return self.beta
        progress = min(1.0, step / (self.beta_span * steps))
        return self.beta_start + progress * (self.beta_end - self.beta_start)

    def rate_factor(self, step: int, steps: int) -> float:
        """The share of the peak learning rate at an update. Warm-up takes a quarter of a run at most."""
        warmup = min(self.warmup, steps // 4)
        if step < warmup:
            return (step + 1) / warmup
        return (steps - step) / (steps - warmup) if self.decay == "linear" else 1.0


def load_recipe(recipe: StrPath, overrides: Mapping[str, Any] | None = None) -> Recipe:
    """Read a built-in recipe or a TOML file, and apply overrides."""
    name = os.fspath(recipe)
    settings = _read(name, Path(), ())
    for key, value in (overrides or {}).items():
        settings[key] = (os.fspath(value) if isinstance(value, os.PathLike) else value, "--set")
    try:
        return _checked(Recipe.model_validate({key: value for key, (value, _) in settings.items()}))
    except ValidationError as error:
        faults = []
        for fault in error.errors():
            key = str(fault["loc"][0])
            value, origin = settings[key]
            if fault["type"] == "extra_forbidden":
                close = difflib.get_close_matches(key, Recipe.model_fields, n=1)
                hint = (
                    f"Did you mean {close[0]}?"
                    if close
                    else f"The settings: {', '.join(Recipe.model_fields)}"
                )
                faults.append(f"{origin}: there is no setting {key!r}. {hint}")
            else:
                faults.append(f"{origin}: {key} = {value!r}: {fault['msg']}")
        raise SettingError("\n".join(faults)) from error


def _checked(recipe: Recipe) -> Recipe:
    if recipe.objective == "distill" and not recipe.teacher:
        raise SettingError("distillation needs a leakage model to learn from. Add --set teacher=DIR")
    if recipe.objective != "distill" and recipe.teacher:
        raise SettingError(
            f"the {recipe.objective} objective has no teacher. Use a recipe such as distill-small"
        )
    if recipe.wag == "none" and "leakage" in (recipe.objective, recipe.silver_objective):
        raise SettingError("a leakage model needs a graph. Set wag to full or contracted")
    return recipe


def _read(name: str, folder: Path, children: tuple[Path, ...]) -> dict[str, tuple[Any, str]]:
    """Each setting, with the file that gave it."""
    built_in = {path.stem: path for path in sorted(BUILT_IN.glob("*.toml"))}
    path = built_in.get(name, folder / name)
    if not path.is_file():
        raise SettingError(f"there is no recipe {name!r}. Give a TOML file, or one of: {', '.join(built_in)}")
    if path.resolve() in children:
        raise SettingError(f"{path}: the recipe extends itself")
    try:
        settings = tomllib.loads("\n".join(line for _, line in read_lines(str(path))))
    except tomllib.TOMLDecodeError as error:
        raise SettingError(f"{path}: not valid TOML: {error}") from error
    if isinstance(version := settings.get("format"), int) and version > FORMAT:
        raise SettingError(
            f"{path} has format {version}, and this leakdistill reads up to {FORMAT}. Upgrade it"
        )
    parent = settings.pop("extends", None)
    inherited = _read(str(parent), path.parent, (*children, path.resolve())) if parent else {}
    return inherited | {key: (value, str(path)) for key, value in settings.items()}
