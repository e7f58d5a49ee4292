"""Finding and opening a model's files: in a folder, in the Hugging Face cache, or on the Hub."""

import errno
import hashlib
import json
import logging
import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from safetensors import SafetensorError
from tokenizers import Tokenizer

from leakdistill.errors import ModelError

log = logging.getLogger(__name__)

BASE_WEIGHTS = "model.safetensors"


def find_file(model: str, filename: str) -> Path:
    """One file of a model that a user has named. Where `runs` is a folder, `runs/typo` is not a Hub name."""
    folder = Path(model).expanduser()
    if not folder.is_dir() and folder.parent.is_dir():
        raise _no_folder(model)
    return find_pretrained(model, filename)


def find_pretrained(model: str, filename: str) -> Path:
    """One file of a folder or a Hub model. A cached copy is used without asking the network."""
    folder = Path(model).expanduser()
    if folder.is_dir():
        if not (folder / filename).is_file():
            raise ModelError(f"{model} has no {filename}. Check the folder, or copy it again in full")
        return folder / filename
    if not re.fullmatch(r"\w[\w.-]*/\w[\w.-]*", model):
        raise _no_folder(model)
    return _download(model, filename)


def _no_folder(model: str) -> ModelError:
    return ModelError(f"there is no model folder at {model}. Give a run's folder, or a Hub name (owner/name)")


def _download(name: str, filename: str) -> Path:
    from huggingface_hub import hf_hub_download, try_to_load_from_cache

    if isinstance(cached := try_to_load_from_cache(name, filename), str):
        return Path(cached)
    if filename == BASE_WEIGHTS:
        log.info("Fetching %s from the Hugging Face Hub, once", name)
    try:
        return Path(hf_hub_download(name, filename))
    except Exception as error:  # The Hub's client, and the HTTP client under it, share no narrower base.
        if isinstance(error, OSError) and error.errno in (errno.ENOSPC, errno.EDQUOT, errno.EACCES):
            raise
        cause = str(error).strip().partition("\n")[0]
        raise ModelError(
            f"{name} is not a folder here, and its {filename} could not be fetched from the Hub. "
            f"Check the name, the network and HF_HUB_OFFLINE. ({cause})"
        ) from error


def sha256(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


@contextmanager
def intact(path: Path) -> Iterator[None]:
    """Report a failure to decode a file as damage to it."""
    try:
        yield
    except (SafetensorError, ValueError) as error:
        raise damaged(path, error) from error


def damaged(path: Path, cause: object) -> ModelError:
    return ModelError(f"{path} is damaged or incomplete ({cause}). Delete it, and copy or download it again")


def read_json(path: Path) -> dict[str, Any]:
    with intact(path):
        content = json.loads(path.read_bytes())
    if not isinstance(content, dict):
        raise damaged(path, "not a JSON object")
    return content


def read_tokenizer(path: Path) -> Tokenizer:
    try:
        tokenizer = Tokenizer.from_file(str(path))
    except Exception as error:  # The library raises nothing narrower.
        raise damaged(path, error) from error
    tokenizer.no_truncation()
    tokenizer.no_padding()
    return tokenizer
