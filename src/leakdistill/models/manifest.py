"""`model.json`: what a model folder holds, and the version of its format."""

from pydantic import BaseModel, ConfigDict, PositiveFloat, PositiveInt

from leakdistill.linearization import Symbol
from leakdistill.wag import WagKind

FORMAT = 1


class Lora(BaseModel):
    """The weights are an update to a base model: W + scale · B · A for each linear layer."""

    model_config = ConfigDict(extra="forbid", frozen=True)

    base: str  # A Hub name or a folder.
    base_sha256: str  # Of the base's model.safetensors.
    rank: PositiveInt
    scale: PositiveFloat


class Manifest(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)

    format: int = FORMAT
    objective: str
    wag: WagKind | None = None  # What the adapters were trained on, if there are any.
    directed: bool = False
    normed_extras: bool = False
    lora: Lora | None = None  # Without it, the weights are complete.
    symbols: tuple[Symbol, ...]
