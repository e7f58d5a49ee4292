"""`leakdistill export`"""

import logging
from pathlib import Path
from typing import Annotated

from typer import Argument

from leakdistill.cli.options import MODEL_HELP

log = logging.getLogger(__name__)


def export(
    model: Annotated[str, Argument(metavar="M", help=MODEL_HELP)],
    folder: Annotated[Path, Argument(metavar="DIR", help="A new folder.")],
) -> None:
    """Write a model as a plain BART that transformers loads."""
    from leakdistill.models import load_model
    from leakdistill.models.export import export

    export(load_model(model), folder)
    log.info("Wrote %s", folder)
