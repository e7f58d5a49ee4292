"""The result of scoring. Each sentence's counts are computed once, and all else is derived from them."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from statistics import fmean
from typing import Any, NamedTuple

from leakdistill.corpus import Entry, Example
from leakdistill.scoring import bootstrap
from leakdistill.scoring.counts import Counts

_LENGTHS = {"1-10": 10, "11-20": 20, "21-30": 30, "31-40": 40, "41+": float("inf")}


@dataclass(frozen=True)
class SentenceScore:
    id: str  # The gold graph's, or its running number.
    text: str
    words: int
    smatch: Counts
    breakdown: Mapping[str, Counts]
    wwlk: float | None
    error: str | None  # Why the prediction could not be read, with its file and line.

    def to_dict(self) -> dict[str, Any]:
        return _present(
            id=self.id,
            text=self.text,
            smatch=self.smatch.to_dict(),
            breakdown={name: counts.to_dict() for name, counts in self.breakdown.items()} or None,
            wwlk=self.wwlk,
            error=self.error,
        )


class LengthGroup(NamedTuple):
    sentences: int
    smatch: Counts


@dataclass(frozen=True, repr=False)
class Report:
    signature: str
    sentences: Sequence[SentenceScore]
    seed: int = 0
    pairs: Sequence[tuple[Entry, Example]] = field(default=(), compare=False)  # Predicted and gold.

    @cached_property
    def smatch(self) -> Counts:
        return total(sentence.smatch for sentence in self.sentences)

    @cached_property
    def interval(self) -> tuple[float, float]:
        """The 95% bootstrap interval of Smatch F1."""
        return bootstrap.interval(bootstrap.resampled_f1([[s.smatch for s in self.sentences]], self.seed)[0])

    @property
    def breakdown(self) -> dict[str, Counts]:
        """Empty unless it was asked for."""
        return {
            name: total(s.breakdown[name] for s in self.sentences) for name in self.sentences[0].breakdown
        }

    @property
    def wwlk(self) -> float | None:
        scores = [sentence.wwlk for sentence in self.sentences if sentence.wwlk is not None]
        return fmean(scores) if scores else None

    @property
    def by_length(self) -> dict[str, LengthGroup]:
        """Smatch by the words in a sentence, punctuation included. Graphs with no sentence are `unknown`."""
        groups: dict[str, list[Counts]] = {name: [] for name in (*_LENGTHS, "unknown")}
        for sentence in self.sentences:
            name = next(name for name, most in _LENGTHS.items() if sentence.words <= most)
            groups[name if sentence.words else "unknown"].append(sentence.smatch)
        return {name: LengthGroup(len(counts), total(counts)) for name, counts in groups.items() if counts}

    @property
    def leaked(self) -> int:
        """How many predictions are marked as having seen the answer."""
        return sum(isinstance(entry, Example) and "leaked" in entry.metadata for entry, _ in self.pairs)

    @property
    def unreadable(self) -> list[str]:
        return [sentence.error for sentence in self.sentences if sentence.error]

    @property
    def unproven(self) -> list[SentenceScore]:
        """The pairs for which a search stopped at its limit."""
        return [s for s in self.sentences if not all(c.exact for c in (s.smatch, *s.breakdown.values()))]

    def to_dict(self, *, by_length: bool = False, per_sentence: bool = False) -> dict[str, Any]:
        """What `score --json` prints."""
        lengths = {name: {"sentences": n, **counts.to_dict()} for name, (n, counts) in self.by_length.items()}
        return _present(
            signature=self.signature,
            pairs=len(self.sentences),
            smatch=self.smatch.to_dict() | {"interval": list(self.interval)},
            breakdown={name: counts.to_dict() for name, counts in self.breakdown.items()} or None,
            by_length=lengths if by_length else None,
            wwlk=self.wwlk,
            leaked=self.leaked or None,
            unreadable=self.unreadable,
            unproven=[sentence.to_dict() for sentence in self.unproven],
            sentences=[sentence.to_dict() for sentence in self.sentences] if per_sentence else None,
        )

    def __repr__(self) -> str:
        bound = "" if self.smatch.exact else f" to {100 * self.smatch.f1_upper:.2f}"
        return f"<Smatch {100 * self.smatch.f1:.2f}{bound} on {len(self.sentences)} pairs, {self.signature}>"


def total(counts: Iterable[Counts]) -> Counts:
    return sum(counts, Counts())


def _present(**values: Any) -> dict[str, Any]:
    return {key: value for key, value in values.items() if value is not None}
