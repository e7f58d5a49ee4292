"""Whether one system is really better than another."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass
from typing import Any, NamedTuple

from leakdistill.scoring import bootstrap
from leakdistill.scoring.counts import Counts
from leakdistill.scoring.evaluate import score
from leakdistill.scoring.matching import NODE_LIMIT
from leakdistill.scoring.pairing import Graphs, collect_gold
from leakdistill.scoring.report import Report, total
from leakdistill.scoring.triples import Convention


@dataclass(frozen=True)
class Difference:
    """Two F1 scores, and `b - a` with its 95% paired-bootstrap interval and two-sided p-value."""

    a: float
    b: float
    difference: float
    interval: tuple[float, float]
    p_value: float
    exact: bool  # Whether both scores are proven. If not, they are lower bounds.


class Disagreement(NamedTuple):
    id: str
    text: str
    a: float
    b: float


@dataclass(frozen=True)
class Comparison:
    a: Report
    b: Report
    smatch: Difference
    breakdown: Mapping[str, Difference]

    def most_different(self, count: int = 10) -> list[Disagreement]:
        """The sentences whose Smatch differs most between the two systems."""
        pairs = zip(self.a.sentences, self.b.sentences, strict=True)
        rows = [
            Disagreement(a.id, a.text, a.smatch.f1, b.smatch.f1)
            for a, b in pairs
            if a.smatch.f1 != b.smatch.f1
        ]
        return sorted(rows, key=lambda row: -abs(row.a - row.b))[:count]

    def to_dict(self, *, top: int = 10) -> dict[str, Any]:
        """What `compare --json` prints."""
        return {
            "signature": self.a.signature,
            "pairs": len(self.a.sentences),
            "smatch": asdict(self.smatch),
            "breakdown": {name: asdict(difference) for name, difference in self.breakdown.items()},
            "most_different": [row._asdict() for row in self.most_different(top)],
            "unreadable": self.a.unreadable + self.b.unreadable,
        }


def compare(
    a: Graphs,
    b: Graphs,
    gold: Graphs,
    *,
    convention: Convention = "smatch",
    ignore_wiki: bool = False,
    seed: int = 0,
    node_limit: int = NODE_LIMIT,
    jobs: int | None = None,
) -> Comparison:
    """Score two systems on the same gold graphs. A positive difference favours `b`."""
    references = collect_gold(gold)
    first, second = (
        score(
            system,
            references,
            convention=convention,
            ignore_wiki=ignore_wiki,
            breakdown=True,
            seed=seed,
            node_limit=node_limit,
            jobs=jobs,
        )
        for system in (a, b)
    )
    ours, theirs = _series(first), _series(second)
    samples = bootstrap.resampled_f1(list(theirs.values()), seed) - bootstrap.resampled_f1(
        list(ours.values()), seed
    )
    differences = {}
    for name, sampled in zip(ours, samples, strict=True):
        x, y = total(ours[name]), total(theirs[name])
        gap = y.f1 - x.f1
        spread, p_value = bootstrap.interval(sampled), bootstrap.p_value(sampled, gap)
        differences[name] = Difference(x.f1, y.f1, gap, spread, p_value, x.exact and y.exact)
    return Comparison(first, second, differences.pop("smatch"), differences)


def _series(report: Report) -> dict[str, list[Counts]]:
    finer = {name: [sentence.breakdown[name] for sentence in report.sentences] for name in report.breakdown}
    return {"smatch": [sentence.smatch for sentence in report.sentences], **finer}
