"""Finding a model's files: in a folder, in the Hugging Face cache, or on the Hub."""

import hashlib
import re
from pathlib import Path

from leakdistill.errors import ModelError

BASE_WEIGHTS = "model.safetensors"


def find_file(model: str, filename: str) -> Path:
    """One file of a model. A cached copy is used without asking the network."""
    folder = Path(model).expanduser()
    if folder.is_dir():
        if not (folder / filename).is_file():
            raise ModelError(f"{model} has no {filename}. Check the folder, or copy it again in full")
        return folder / filename
    if not re.fullmatch(r"\w[\w.-]*/\w[\w.-]*", model) or folder.parent.is_dir():
        raise ModelError(f"there is no model folder at {model}. Give a run's folder, or a Hub name (owner/name)")
    return _download(model, filename)


def _download(name: str, filename: str) -> Path:
    from huggingface_hub import errors, hf_hub_download, try_to_load_from_cache

    if isinstance(cached := try_to_load_from_cache(name, filename), str):
        return Path(cached)
    try:
        return Path(hf_hub_download(name, filename))
    except (errors.HfHubHTTPError, errors.EntryNotFoundError, errors.HFValidationError, errors.OfflineModeIsEnabled) as error:
        raise ModelError(
            f"{name} is not a folder here, and its {filename} could not be fetched from the Hugging Face Hub. "
            f"Check the name, the network and HF_HUB_OFFLINE. ({str(error).strip().splitlines()[0]})"
        ) from error


def sha256(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
