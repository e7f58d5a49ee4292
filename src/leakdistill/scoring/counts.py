"""The counts from which every score is derived."""

from collections import Counter
from dataclasses import dataclass


@dataclass(frozen=True)
class Counts:
    """Matched, predicted and gold items, for one sentence or summed over many.

    `slack` is how many more matches a search that hit its limit could not rule out. It is 0 if the count
    is proven.

    >>> (Counts(3, 4, 4) + Counts(1, 2, 6)).f1
    0.5
    """

    matched: int = 0
    predicted: int = 0
    gold: int = 0
    slack: int = 0

    @classmethod
    def of_multisets(cls, predicted: Counter[str], gold: Counter[str]) -> "Counts":
        return cls((predicted & gold).total(), predicted.total(), gold.total())

    def __add__(self, other: "Counts") -> "Counts":
        return Counts(
            self.matched + other.matched,
            self.predicted + other.predicted,
            self.gold + other.gold,
            self.slack + other.slack,
        )

    @property
    def precision(self) -> float:
        return self.matched / max(self.predicted, 1)

    @property
    def recall(self) -> float:
        return self.matched / max(self.gold, 1)

    @property
    def f1(self) -> float:
        return 2 * self.matched / max(self.predicted + self.gold, 1)

    @property
    def exact(self) -> bool:
        return not self.slack

    @property
    def f1_upper(self) -> float:
        return 2 * (self.matched + self.slack) / max(self.predicted + self.gold, 1)

    def to_dict(self) -> dict[str, float]:
        names = ["precision", "recall", "f1", "matched", "predicted", "gold", "exact"]
        bounds = {} if self.exact else {"matched_upper": self.matched + self.slack, "f1_upper": self.f1_upper}
        return {name: getattr(self, name) for name in names} | bounds
