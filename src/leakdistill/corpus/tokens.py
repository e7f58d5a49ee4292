"""A corpus's own tokens, and where they lie in the sentence. Alignments count these tokens."""

import re
from difflib import SequenceMatcher

from leakdistill.text import Word

_JOINS_LEFT = re.compile(r"@[^\w\s@]")
_JOINS_RIGHT = re.compile(r"[^\w\s@]@$")


def split_tokens(line: str) -> list[Word]:
    return [Word(match[0], *match.span()) for match in re.finditer(r"[^ \t]+", line)]


def detokenize(line: str) -> tuple[str, list[Word]]:
    """Undo the `@` joiners of a `::tok` line. Returns the text, and the tokens with their spans in it.

    >>> detokenize("a B @-@ Raf inhibitor")[0]
    'a B-Raf inhibitor'
    """
    text, tokens, joined = "", [], True
    for token, _, _ in split_tokens(line):
        left, right = bool(_JOINS_LEFT.match(token)), bool(_JOINS_RIGHT.search(token))
        text += "" if joined or left else " "
        bare = token[left : len(token) - right]
        tokens.append(Word(token, len(text), len(text) + len(bare)))
        text, joined = text + bare, right
    return text, tokens


def locate_tokens(line: str, sentence: str) -> list[Word]:
    """The tokens of a `::tok` line with their spans in the sentence; an empty span if one is not there.

    >>> locate_tokens("he did n't", "He didn't")
    [Word(text='he', start=0, end=2), Word(text='did', start=3, end=6), Word(text="n't", start=6, end=9)]
    """
    text, tokens = detokenize(line)
    ours, theirs = ([i for i, char in enumerate(s) if not char.isspace()] for s in (text, sentence))
    a, b = [text[i].lower() for i in ours], [sentence[i].lower() for i in theirs]
    if a == b:
        places = dict(zip(ours, theirs, strict=True))
    else:
        places = {}
        # Junk heuristics hurt on a sentence, but keep a monstrous line from taking quadratic time.
        for tag, i, i_end, j, j_end in SequenceMatcher(None, a, b, autojunk=len(a) > 2000).get_opcodes():
            if tag in ("equal", "replace"):
                places |= {ours[k]: theirs[min(j + k - i, j_end - 1)] for k in range(i, i_end)}
    located = []
    for token in tokens:
        found = [places[i] for i in range(token.start, token.end) if i in places]
        located.append(Word(token.text, found[0], found[-1] + 1) if found else Word(token.text, 0, 0))
    return located
