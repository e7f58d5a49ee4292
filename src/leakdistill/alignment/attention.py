"""Alignment from a parser's cross-attention (Martínez Lorenzo, Huguet Cabot and Navigli 2023).

When the decoder has just read a unit's tokens, it looks at the word that the unit came from.
"""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from leakdistill.alignment.structure import Shape, align_relations
from leakdistill.corpus.amr import Amr, Markers
from leakdistill.corpus.example import Alignment, to_spans
from leakdistill.text import Word, plain_forms

_QUESTION_WORDS = {"what", "who", "whom", "whose", "which", "where", "when", "why", "how"}


def align_by_attention(
    amr: Amr,
    words: Sequence[Word],
    attention: NDArray[np.float32],
    rows: Sequence[range],
    columns: Sequence[range],
) -> Alignment:
    """`rows` are each unit's rows of the attention matrix, and `columns` each word's columns."""
    shape, forms = Shape(amr), [form.lower() for form in plain_forms(words)]
    candidates = [i for i, form in enumerate(forms) if any(char.isalnum() for char in form)] or range(
        len(forms)
    )
    by_word = np.stack([attention[:, columns[i]].sum(axis=1) for i in candidates], axis=1)
    markers: Markers = {}
    for node in amr.nodes:
        if shape.role(node) == ":wiki" or shape.bound_to(node):
            continue  # A named entity follows its name's strings, and a role frame its child.
        weights = dict(zip(candidates, by_word[rows[node]].sum(axis=0), strict=True))
        options = list(candidates)
        if shape.lemmas[node] == "amr-unknown":
            marks = [i for i, form in enumerate(forms) if form == "?"]
            options = [i for i in options if forms[i] in _QUESTION_WORDS] or marks or options
        markers[node] = [max(options, key=lambda i: weights.get(i, 0))]
    shape.follow(markers)
    align_relations(shape, forms, markers)
    return to_spans(markers, words)
