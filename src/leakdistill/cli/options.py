"""Options that several commands share."""

from pathlib import Path
from typing import Annotated, Literal

from typer import Option

MODEL_HELP = "A run's folder, a Hugging Face Hub name, or default for the bundled model."

Output = Annotated[
    Path | None, Option("--output", "-o", metavar="FILE", help="Write here, not to standard output.")
]
Beam = Annotated[int | None, Option(metavar="N", help="Beam width. 1 is the fastest.")]
Json = Annotated[bool, Option("--json", help="Print JSON, for programs.")]
Device = Annotated[str, Option(metavar="D", help="auto, cpu, or a PyTorch device such as cuda:1.")]
Threads = Annotated[
    int | None, Option(metavar="N", min=1, help="CPU threads. By default, one for each core.")
]
Engine = Annotated[
    Literal["auto", "int8", "torch"], Option(help="auto is int8 on a CPU, and torch elsewhere.")
]
