"""Word vectors for WWLK. Only those of the words in hand are kept."""

from collections.abc import Set
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from safetensors import safe_open

from leakdistill.corpus.lines import read_lines
from leakdistill.errors import InputError
from leakdistill.hub import find_pretrained, intact, read_tokenizer, sha256

DEFAULT = "sentence-transformers/all-MiniLM-L6-v2"

_LENGTH = 5.0  # About that of a GloVe vector, beside which an unknown label's vector is small.


class Vectors(NamedTuple):
    name: str  # With the start of the file's checksum, for the signature.
    width: int
    words: dict[str, NDArray[np.float64]]


def read_vectors(path: str, words: Set[str]) -> Vectors:
    """Read GloVe or word2vec text: a word and its numbers on each line."""
    found: dict[str, NDArray[np.float64]] = {}
    width, cased = 0, set[str]()
    for number, line in read_lines(path):
        parts = line.split(maxsplit=1) if line[:1].isascii() else line.split(" ", 1)
        if not parts or (not width and len(parts) == 2 and all(part.strip().isdigit() for part in parts)):
            continue  # word2vec's first line gives the table's size.
        word = parts[0].lower()
        # A lower-case entry is preferred to one in any other case, and the first to later ones.
        wanted = word in words and (word not in found or (word in cased and word == parts[0]))
        if width and not wanted:
            continue
        values = parts[1].split() if len(parts) > 1 else []
        if 0 < width < len(values) and not _are_numbers(values[:1]):
            continue  # An entry for a phrase, as GloVe's larger tables have.
        width = width or len(values)
        if not values or len(values) != width or not _are_numbers(values):
            raise InputError(
                f"expected a word and {width or 'its'} numbers, as in GloVe's text files", path, number
            )
        if wanted:
            found[word] = np.array(values, dtype=np.float64)
            cased = cased - {word} if word == parts[0] else cased | {word}
    if not width:
        raise InputError("the file holds no vectors", path)
    checksum = f"@{sha256(Path(path))[:8]}" if Path(path).is_file() else ""
    return Vectors(Path(path).name + checksum, width, found)


def _are_numbers(values: list[str]) -> bool:
    try:
        return bool(np.isfinite(np.array(values, dtype=np.float64)).all())
    except ValueError:
        return False


def default_vectors(words: Set[str]) -> Vectors:
    """The input embeddings of a small public encoder. A word is the mean of its pieces.

    A label such as `arg0` is left unknown: by its pieces it would be nearly the same as `arg1`.
    """
    path = find_pretrained(DEFAULT, "model.safetensors")
    tokenizer = read_tokenizer(find_pretrained(DEFAULT, "tokenizer.json"))
    with intact(path), safe_open(path, "np") as file:
        table = file.get_tensor("embeddings.word_embeddings.weight")
    found = {}
    for word in words:
        pieces = tokenizer.encode(word, add_special_tokens=False).ids if word.isalnum() else []
        if pieces and tokenizer.token_to_id("[UNK]") not in pieces and (word.isalpha() or len(pieces) == 1):
            mean = table[pieces].astype(np.float64).mean(axis=0)
            found[word] = _LENGTH * mean / np.linalg.norm(mean)
    return Vectors(f"{DEFAULT}@{sha256(path)[:8]}", table.shape[1], found)
