"""The model's tokens: BART's subwords, then the graph symbols.

Symbols go to ids directly and never through the text tokenizer, so no text can pass for one.
"""

from collections import Counter
from collections.abc import Iterable, Sequence
from enum import StrEnum
from functools import lru_cache
from typing import NamedTuple

from tokenizers import Tokenizer

from leakdistill.corpus.amr import SENSE, Amr, Kind, without_sense
from leakdistill.errors import ModelError
from leakdistill.text import Word, spell

POINTERS = 128


class Sort(StrEnum):
    OPEN = "open"  # Opens a node and gives it a number.
    POINTER = "pointer"  # A re-entrancy to the node of that number.
    MARKER = "marker"
    ROLE = "role"
    CONCEPT = "concept"
    SENSE = "sense"


class Symbol(NamedTuple):
    sort: Sort
    text: str

    def __str__(self) -> str:
        return {Sort.OPEN: "({}", Sort.POINTER: "*{}"}.get(self.sort, "{}").format(self.text)


CLOSE = Symbol(Sort.MARKER, ")")
CLOSE_ALL = Symbol(Sort.MARKER, "))")  # If a vocabulary has it, it stands for a graph's last brackets.
BACK = Symbol(Sort.MARKER, "^")  # If it has this, `^ *3` stands for a run of brackets that leads to node 3.
STRING = Symbol(Sort.MARKER, '"')  # The subwords after it are a string's text.
INVERSE = Symbol(Sort.MARKER, "-of")
CARRY = Symbol(Sort.MARKER, "+")  # Adds the size of the pool to the next node's number.
ROLE_START = Symbol(Sort.MARKER, ":[")  # These two enclose a role that is spelt in subwords.
ROLE_END = Symbol(Sort.MARKER, "]")

_MARKERS = (CLOSE, STRING, INVERSE, CARRY, ROLE_START, ROLE_END)  # Every vocabulary has these.
_MARKER_WORDS = {
    CLOSE: ")", STRING: '"', INVERSE: "of which", CARRY: "plus", ROLE_START: "relation :", ROLE_END: "]",
    CLOSE_ALL: "))", BACK: ") back",
}  # fmt: skip
_ROLE_WORDS = {
    ":ARG0": "agent subject", ":ARG1": "patient object", ":mod": "modifier", ":poss": "possessor",
    ":quant": "quantity", ":ord": "ordinal", ":li": "list item", ":polarity": "polarity not",
}  # fmt: skip
_SPECIALS = ("<s>", "<pad>", "</s>", "<unk>", "<mask>")


class Source(NamedTuple):
    """A sentence as the encoder reads it."""

    ids: list[int]
    positions: list[range]  # For each word, where its subwords lie in `ids`.


class Vocabulary:
    def __init__(self, tokenizer: Tokenizer, symbols: Sequence[Symbol]) -> None:
        tokenizer.encode_special_tokens = True  # `<mask>` in a user's text stays text.
        self.tokenizer = tokenizer
        self.symbols = tuple(symbols)
        self.first_symbol: int = tokenizer.get_vocab_size()
        self.ids = {symbol: self.first_symbol + i for i, symbol in enumerate(self.symbols)}
        self.pointers = sum(symbol.sort is Sort.OPEN for symbol in self.symbols)
        self.specials = [i for i in map(tokenizer.token_to_id, _SPECIALS) if i is not None]
        if len(self.specials) < len(_SPECIALS):
            raise ModelError(f"the tokenizer is not BART's: it lacks one of {', '.join(_SPECIALS)}")
        self.bos, self.pad, self.eos, self.unk, self.mask = self.specials
        self.subwords = lru_cache(maxsize=2**15)(self._subwords)

    @classmethod
    def build(cls, tokenizer: Tokenizer, graphs: Iterable[Amr], min_count: int) -> "Vocabulary":
        pool = [Symbol(sort, str(n)) for sort in (Sort.OPEN, Sort.POINTER) for n in range(POINTERS)]
        return cls(tokenizer, [*_MARKERS, *pool]).extended(graphs, min_count)

    def extended(self, graphs: Iterable[Amr], min_count: int) -> "Vocabulary":
        """Add a corpus's roles and senses, and its frequent concepts that are not one subword already."""
        labels = Counter((unit.kind, unit.label) for graph in graphs for unit in graph.units)
        stems = Counter[str]()
        found = set()
        for (kind, label), count in labels.items():
            if kind is Kind.RELATION:
                found.add(Symbol(Sort.ROLE, label.removesuffix("-of")))
            elif kind is Kind.CONCEPT:
                stems[without_sense(label)] += count
                if sense := SENSE.search(label):
                    found.add(Symbol(Sort.SENSE, sense[0]))
        found |= {
            Symbol(Sort.CONCEPT, stem)
            for stem, count in stems.items()
            if count >= min_count and len(self.subwords(" " + stem)) > 1
        }
        return Vocabulary(self.tokenizer, [*self.symbols, *sorted(found - self.ids.keys())])

    def with_close_all(self) -> "Vocabulary":
        return self._with(CLOSE_ALL)

    def with_named_returns(self) -> "Vocabulary":
        return self._with(BACK)

    def _with(self, marker: Symbol) -> "Vocabulary":
        return self if marker in self.ids else Vocabulary(self.tokenizer, [*self.symbols, marker])

    def __len__(self) -> int:
        return self.first_symbol + len(self.symbols)

    def _subwords(self, text: str) -> tuple[int, ...]:
        return tuple(self.tokenizer.encode(text, add_special_tokens=False).ids)

    def symbol(self, token: int) -> Symbol | None:
        return self.symbols[token - self.first_symbol] if self.first_symbol <= token < len(self) else None

    def text(self, subwords: Sequence[int]) -> str:
        text: str = self.tokenizer.decode(list(subwords), skip_special_tokens=False)
        return text

    def show(self, ids: Iterable[int]) -> list[str]:
        """Tokens for people to read."""
        return [str(self.symbol(token) or self.text([token]).strip()) for token in ids]

    def encode_words(self, words: Sequence[Word]) -> Source:
        ids, positions = [self.bos], []
        for piece in spell(words):
            subwords = self.subwords(piece)
            positions.append(range(len(ids), len(ids) + len(subwords)))
            ids += subwords
        return Source([*ids, self.eos], positions)

    def describe(self, symbol: Symbol) -> tuple[int, ...]:
        """The subwords whose mean embedding a symbol starts from."""
        words = symbol.text.strip(":-").replace("-", " ")
        match symbol.sort:
            case Sort.OPEN:
                words = f"( {words}"
            case Sort.POINTER:
                words = f"same {words}"
            case Sort.MARKER:
                words = _MARKER_WORDS.get(symbol, symbol.text)
            case Sort.SENSE:
                words = f"sense {int(words[-9:])}"
            case Sort.ROLE:
                name = words.rstrip("0123456789")
                spelt = {"ARG": "argument", "op": "item", "snt": "sentence"}.get(name, name)
                words = ": " + _ROLE_WORDS.get(symbol.text, f"{spelt} {words[len(name) :]}")
        return self.subwords(" " + words.strip())
