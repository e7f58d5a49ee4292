"""The changes that a recipe makes to its examples before they are trained on."""

import logging
import random
from collections.abc import Sequence
from dataclasses import replace

from leakdistill.alignment.lexical import with_alignments
from leakdistill.corpus import Example
from leakdistill.corpus.amr import Amr, Kind
from leakdistill.corpus.order import in_sentence_order
from leakdistill.text import split_words
from leakdistill.training.recipe import Recipe

log = logging.getLogger(__name__)


def rewritten(examples: Sequence[Example], recipe: Recipe, aligned: bool) -> list[Example]:
    """If `aligned`, each example comes back with an alignment."""
    examples = [without_wiki(example) if recipe.strip_wiki else example for example in examples]
    ordered = recipe.branch_order == "sentence"
    if (aligned or ordered) and (bare := sum(not example.alignment for example in examples)):
        log.info("Aligning %s graphs that have no alignment", f"{bare:,}")
        examples = with_alignments(examples)
    if ordered:
        examples = [in_sentence_order(example) for example in examples]
    rng = random.Random(recipe.seed)
    return [casual(example, rng) if rng.random() < recipe.casual else example for example in examples]


def without_wiki(example: Example) -> Example:
    units = example.amr.units
    values = [
        i for i, unit in enumerate(units) if unit.kind is Kind.CONSTANT and units[i - 1].label == ":wiki"
    ]
    dropped = {*values, *(i - 1 for i in values)}
    moved = {old: new for new, old in enumerate(i for i in range(len(units)) if i not in dropped)}
    amr = Amr(tuple(units[i]._replace(parent=moved.get(units[i].parent, -1)) for i in moved))
    alignment = example.alignment and {moved[i]: s for i, s in example.alignment.items() if i in moved}
    return replace(example, amr=amr, alignment=alignment)


def casual(example: Example, rng: random.Random) -> Example:
    """The sentence as it is typed in haste: with no capitals but an acronym's, or no last mark, or neither.

    Every character keeps its offset, so the alignment still holds.
    """
    characters, words = list(example.text), split_words(example.text)
    lower, bare = rng.choice([(True, True), (True, True), (True, False), (False, True)])
    for word in words if lower else ():
        if word.text.istitle() and len(word.text.lower()) == len(word.text):
            characters[word.start : word.end] = word.text.lower()
    if bare and len(words) > 1 and words[-1].text in (".", "?"):
        characters[words[-1].start] = " "
    return replace(example, text="".join(characters))
