"""Reading and checking a run's corpora. All of this happens before a model is loaded."""

import hashlib
import logging
from collections.abc import Sequence
from dataclasses import dataclass

from leakdistill.alignment.lexical import align_corpus
from leakdistill.corpus import Example, Paths
from leakdistill.corpus.reader import read_pairs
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
                digest.update(
                    ascii((example.text, units, sorted((example.alignment or {}).items()))).encode()
                )
            digest.update(b"\n")
        return digest.hexdigest()


def read_corpora(train: Paths, dev: Paths, skip_bad: bool) -> Corpora:
    train_examples, train_faults = read_pairs(train, alignments=True)
    dev_examples, dev_faults = read_pairs(dev, alignments=False)
    corpora, faults = Corpora(train_examples, dev_examples), train_faults + dev_faults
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
            "%d of %d dev sentences also occur in the training files (first: %s:%s)",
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


def _key(example: Example) -> str:
    return "".join(spell(split_words(example.text))).lower()
