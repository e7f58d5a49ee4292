"""Reading and checking a run's corpora. All of this happens before a model is loaded."""

import hashlib
import logging
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field

from leakdistill.corpus import Entry, Example, Paths, read_entries
from leakdistill.corpus.reader import read_pairs, sort_out
from leakdistill.errors import InputError, first_few
from leakdistill.text import spell, split_words
from leakdistill.training.recipe import Recipe

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Corpora:
    train: list[Example]
    dev: list[Example]
    silver: list[Example] = field(default_factory=list)

    def fingerprint(self) -> str:
        """Tells one run's data from another's, wherever the files lie and however they were saved."""
        digest = hashlib.sha256()
        for examples in filter(None, (self.train, self.dev, self.silver)):
            for example in examples:
                units = [(unit.label, unit.parent, unit.variable) for unit in example.amr.units]
                digest.update(
                    ascii((example.text, units, sorted((example.alignment or {}).items()))).encode()
                )
            digest.update(b"\n")
        return digest.hexdigest()


def read_corpora(recipe: Recipe, train: Paths, dev: Paths, silver: Paths | None, skip_bad: bool) -> Corpora:
    leaked_dev = recipe.objective == "leakage" or (bool(silver) and recipe.silver_objective == "leakage")
    parts = {"training": read_pairs(train, alignments=True), "dev": read_pairs(dev, alignments=leaked_dev)}
    if silver:
        parts["silver"] = sort_out(_only_ok(read_entries(silver)))
    if faults := [fault for _, found in parts.values() for fault in found]:
        listed = first_few(faults, "\n")
        if not skip_bad:
            remedy = "Mend them (`leakdistill check FILE` lists all), or leave them out with --skip-bad"
            raise InputError(f"{listed}\nBad graphs: {len(faults)}. {remedy}")
        log.warning("skipped %d bad graph%s:\n%s", len(faults), "s" * (len(faults) > 1), listed)
    for name, (examples, _) in parts.items():
        if not examples:
            raise InputError(f"the {name} files hold no usable graph")
    corpora = Corpora(*(examples for examples, _ in parts.values()))
    seen = {_key(example) for example in corpora.train + corpora.silver}
    if shared := [example for example in corpora.dev if _key(example) in seen]:
        log.warning(
            "%d of %d dev sentences also occur in the training files (first: %s:%s)",
            *(len(shared), len(corpora.dev), shared[0].path, shared[0].line),
        )
    return corpora


def _only_ok(entries: Iterable[Entry]) -> Iterator[Entry]:
    """Leave out what `parse` had to repair, or could not parse."""
    statuses = Counter[str]()
    for entry in entries:
        status = entry.metadata.get("status") if isinstance(entry, Example) else None
        statuses[status or "ok"] += 1
        if status in (None, "", "ok"):
            yield entry
    if skipped := ", ".join(f"{count} {status}" for status, count in statuses.items() if status != "ok"):
        total = statuses.total()
        log.warning(
            "skipped %d of %d silver records that are not ok: %s", total - statuses["ok"], total, skipped
        )


def _key(example: Example) -> str:
    return "".join(spell(split_words(example.text))).lower()
