"""Which words a label could stand for, judged by the label and the words alone."""

import re
import unicodedata
from collections.abc import Iterator, Sequence
from functools import lru_cache
from os.path import commonprefix
from typing import NamedTuple

import snowballstemmer

from leakdistill.alignment import lexicon
from leakdistill.text import Word, plain_forms

SURE = 0.8
"""A match this good may share its word with another node, as in "I came and saw" with two `i` nodes."""

_NUMERAL = re.compile(r"[-+]?(?:\d[\d,]{0,30})?\.?\d{1,30}")


class Match(NamedTuple):
    score: float
    words: tuple[int, ...]
    negated: bool = False  # The word holds a negative affix as well: "unhappy" for `happy`.


def fold(text: str) -> str:
    """Lower case, without accents."""
    letters = unicodedata.normalize("NFKD", text.lower().replace("−", "-"))
    return "".join(char for char in letters if not unicodedata.combining(char)) or text


@lru_cache(maxsize=2**16)
def stem(word: str) -> str:
    stemmed: str = snowballstemmer.stemmer("english").stemWord(word[:60].replace("our", "or"))
    return stemmed


def likeness(lemma: str, word: str) -> float:
    """How surely a word is a form of a lemma, from 0 to 1.

    >>> [likeness("free", word) for word in ("free", "freed", "freedom", "from")]
    [1.0, 0.75, 0.75, 0.0]
    """
    if lemma == word:
        return 1.0
    if word in lexicon.FORMS.get(lemma, ()):
        return 0.95
    if lemma[:1] != word[:1] or word in lexicon.FUNCTION_WORDS or lemma in lexicon.FUNCTION_WORDS:
        return 0.0
    if stem(lemma) == stem(word):
        return 0.9
    shared, shorter = len(commonprefix([lemma, word])), min(len(lemma), len(word))
    if shared >= 3 and shared >= len(lemma.removesuffix("e").removesuffix("y")):
        return 0.75 if shared >= 4 or len(word) - shared <= 3 else 0.5
    if shared >= 4 and shared >= shorter - 3:
        return 0.65
    return 0.4 if shared >= 4 or (shared == 3 and shorter <= 6) else 0.0


class Sentence:
    """A sentence's words, ready to be searched."""

    def __init__(self, words: Sequence[Word]) -> None:
        self.forms = [fold(form) for form in plain_forms(words)]

    def concept(self, lemma: str) -> list[Match]:
        """Matches for a concept without its sense, or for a constant that is a word."""
        lemma = fold(lemma)
        parts = [part for part in lemma.split("-") if part]
        matches = list(self._cues(lexicon.CUES.get(lemma, ())))
        if lemma == "-":  # "Nobody" is a negation and a concept too.
            return [match._replace(score=SURE + match.score / 100) for match in matches]
        for i, form in enumerate(self.forms):
            if score := likeness(lemma, form):
                matches.append(Match(score, (i,), form.endswith(("less", "lessly")) and "less" not in lemma))
            elif len(lemma) > 2 and len(form) > len(lemma):
                matches += self._affixed(lemma, i)
        if lemma in lexicon.PRONOUNS and matches:  # The later mentions are re-entrancies.
            matches[0] = matches[0]._replace(score=matches[0].score + 0.15)
        if len(parts) > 1 and not _is_abstract(parts):
            matches += self._phrase(parts)
        return matches + self.string(lemma, fuzzy=False) if len(lemma) > 5 else matches

    def _affixed(self, lemma: str, i: int) -> list[Match]:
        form = self.forms[i]
        for prefix in lexicon.NEGATIVE_PREFIXES:
            if form.startswith(prefix) and likeness(lemma, form[len(prefix) :]) > 0.6:
                return [Match(0.7, (i,), negated=True)]
        if lemma == "possible" and form.endswith(("able", "ible", "ably")):
            return [Match(0.45, (i,), negated=form.startswith(lexicon.NEGATIVE_PREFIXES[:-1]))]
        return [Match(0.5, (i,))] if len(lemma) > 3 and stem(lemma) in form else []

    def _cues(self, cues: Sequence[str]) -> Iterator[Match]:
        for rank, cue in enumerate(cues):
            phrase = cue.split("_")
            # Punctuation and prepositions are everywhere, so they are poor evidence.
            weak = not cue[0].isalpha() or cue in lexicon.PREPOSITIONS - {"because", "without", "like", "if"}
            for i, form in enumerate(self.forms):
                if form == phrase[0] and self.forms[i : i + len(phrase)] == phrase:
                    yield Match((0.42 if weak else 0.72) - 0.01 * rank, tuple(range(i, i + len(phrase))))

    def _phrase(self, parts: list[str]) -> Iterator[Match]:
        """`give-up`, `at-last`: the parts side by side, or the weightiest one alone."""
        head = next((part for part in parts if part not in lexicon.FUNCTION_WORDS), parts[0])
        for i, form in enumerate(self.forms):
            if score := likeness(parts[0], form):
                found = [i]
                for part in parts[1:]:
                    j = found[-1] + 1 + (self.forms[found[-1] + 1 : found[-1] + 2] == ["-"])
                    if j < len(self.forms) and likeness(part, self.forms[j]) > 0.6:
                        found += range(found[-1] + 1, j + 1)
                    else:
                        break
                else:
                    yield Match(score + 0.15, tuple(found))
            if score := likeness(head, form):
                yield Match(score * 0.85, (i,))
            elif score := likeness("".join(parts), form):
                yield Match(score, (i,))
            elif form not in lexicon.FUNCTION_WORDS and max(likeness(part, form) for part in parts) > 0.8:
                yield Match(0.55, (i,))

    def string(self, text: str, fuzzy: bool = True) -> list[Match]:
        """Matches for a name or another string, however it is spaced or hyphenated."""
        letters = _letters(text)
        if not letters:
            return [Match(0.9, (i,)) for i, form in enumerate(self.forms) if form == text]
        matches = []
        for i, first in enumerate(map(_letters, self.forms)):
            joined, end = first, i + 1
            while first and letters.startswith(joined) and joined != letters and end < len(self.forms):
                joined, end = joined + _letters(self.forms[end]), end + 1
            if joined in (letters, letters + "s"):
                matches.append(Match(1.1 if fuzzy else 0.95, tuple(range(i, end))))
            elif fuzzy and first and self.forms[i] not in lexicon.FUNCTION_WORDS:
                if score := likeness(letters, first):  # Italy, Italian.
                    matches.append(Match(score * 0.9, (i,)))
                elif len(letters) > 2 and letters in first:
                    matches.append(Match(0.6, (i,)))
        return matches

    def name(self, parts: Sequence[str]) -> list[Match]:
        """The whole name, or else its initials or any one part."""
        matches = self.string(" ".join(parts))
        if len(parts) > 1 and not any(match.score > 1 for match in matches):
            initials = "".join(part[:1] for part in parts if part[:1].isupper())
            for part in [*parts, *([initials] if len(initials) > 1 else [])]:
                if fold(part) not in lexicon.FUNCTION_WORDS:
                    matches += [match._replace(score=match.score * 0.65) for match in self.string(part)]
        return matches

    def number(self, label: str, role: str) -> list[Match]:
        value = number_of(label)
        matches = [match._replace(score=0.45) for match in self._cues(lexicon.NUMBER_CUES.get(label, ()))]
        for i, form in enumerate(self.forms):
            matches += [
                Match(0.95 + 0.02 * (end - i), tuple(range(i, end)))
                for end, n in self._numbers(i)
                if n == value
            ]
            if role == ":month" and value and value in range(1, 13) and len(form) > 2:
                if lexicon.MONTHS[int(value) - 1].startswith(form):
                    matches.append(Match(1.0, (i,)))
            elif form != label and value in map(number_of, re.findall(r"\d+(?:\.\d+)?", form)):
                matches.append(Match(SURE, (i,)))  # 3rd, 1990s, 03/04/2019.
        return matches

    def _numbers(self, start: int) -> Iterator[tuple[int, float]]:
        """The value of each run of number words from `start`: "two", "two hundred", "two hundred and six"."""
        total = group = 0.0
        for i, form in enumerate(self.forms[start : start + 20], start):
            value = lexicon.NUMBERS.get(form, number_of(form))
            if scale := lexicon.SCALES.get(form.removesuffix("s")):
                group = (group or 1) * scale
                if scale > 100:
                    total, group = total + group, 0
            elif value is not None and (i == start or (form.isalpha() and group % 10 == 0)):
                group += value
            elif i > start and form in ("-", "and", ","):
                continue
            else:
                return
            yield i + 1, round(total + group, 9)


def number_of(text: str) -> float | None:
    return round(float(text.replace(",", "")), 9) if _NUMERAL.fullmatch(text) else None


@lru_cache(maxsize=2**16)
def _letters(text: str) -> str:
    return "".join(char for char in fold(text) if char.isalnum())


def _is_abstract(parts: list[str]) -> bool:
    """`have-degree`, `date-entity` and the like, which no sentence spells out."""
    return parts[0] in ("have", "be", "amr") or parts[-1] in ("entity", "quantity")
