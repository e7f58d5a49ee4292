"""Reading and checking a run's corpora. All of this happens before a model is loaded."""

import hashlib
import logging
from collections.abc import Sequence
from dataclasses import dataclass

from leakdistill.alignment.lexical import align_corpus
from leakdistill.corpus import Broken, Example, Paths, read_entries
from leakdistill.corpus.reader import NO_SENTENCE
from leakdistill.errors import InputError
from leakdistill.text import spell, split_words

log = logging.getLogger(__name__)

_SHOWN = 10


@dataclass(frozen=True)
class Corpora:
    train: list[Example]
    dev: list[Example]

    def fingerprint(self) -> str:
        """Tells one run's data from another's, wherever the files lie and however they were saved."""
        digest = hashlib.sha256()
        for examples in (self.train, self.dev):
            for example in examples:
                units = [(unit.label, unit.parent, unit.variable) for unit in example.amr.units]
                digest.update(ascii((example.text, units, sorted((example.alignment or {}).items()))).encode())
            digest.update(b"\n")
        return digest.hexdigest()


def read_corpora(train: Paths, dev: Paths, skip_bad: bool) -> Corpora:
    faults: list[InputError] = []
    corpora = Corpora(_read(train, faults, alignments=True), _read(dev, faults, alignments=False))
    if faults:
        listed = "\n".join(map(str, faults[:_SHOWN])) + ("\n..." if len(faults) > _SHOWN else "")
        if not skip_bad:
            remedy = "Mend them (`leakdistill check FILE` lists all), or leave them out with --skip-bad"
            raise InputError(f"{listed}\nBad graphs: {len(faults)}. {remedy}")
        log.warning("skipped %d bad graph%s:\n%s", len(faults), "s" * (len(faults) > 1), listed)
    if not corpora.train or not corpora.dev:
        raise InputError(f"the {'dev' if corpora.train else 'training'} files hold no usable graph")
    seen = {_key(example) for example in corpora.train}
    if shared := [example for example in corpora.dev if _key(example) in seen]:
        log.warning(
            "%d of %d dev sentences also occur in the training files, which flatters dev Smatch (first: %s:%s)",
            *(len(shared), len(corpora.dev), shared[0].path, shared[0].line),
        )
    return corpora


def with_alignments(examples: Sequence[Example]) -> list[Example]:
    """Keep the corpus's own alignments, and make those that it lacks."""
    bare = [example for example in examples if not example.alignment]
    if bare:
        log.info("Aligning %s graphs that have no alignment", f"{len(bare):,}")
    made = iter(align_corpus(bare))
    return [example if example.alignment else next(made) for example in examples]


def _read(paths: Paths, faults: list[InputError], alignments: bool) -> list[Example]:
    examples = []
    for entry in read_entries(paths, alignments=alignments):
        if isinstance(entry, Broken):
            faults.append(entry.error)
        elif not split_words(entry.text):
            faults.append(InputError(NO_SENTENCE, entry.path, entry.line))
        else:
            examples.append(entry)
    return examples


def _key(example: Example) -> str:
    return "".join(spell(split_words(example.text))).lower()
