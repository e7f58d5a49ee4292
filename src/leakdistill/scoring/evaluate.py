"""Scoring a corpus of predictions."""

import logging
import os
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import get_args

from leakdistill.corpus import Broken, Entry, Example, StrPath
from leakdistill.errors import InputError, SettingError
from leakdistill.machine import cores
from leakdistill.scoring import bootstrap
from leakdistill.scoring.breakdown import breakdown
from leakdistill.scoring.matching import NODE_LIMIT, match
from leakdistill.scoring.pairing import Graphs, collect, collect_gold, in_gold_order
from leakdistill.scoring.report import Report, SentenceScore
from leakdistill.scoring.triples import Convention, Triples, smatch_triples
from leakdistill.scoring.vectors import Vectors, default_vectors, read_vectors
from leakdistill.scoring.wwlk import MAX_UNITS, words_needed, wwlk
from leakdistill.text import split_words
from leakdistill.version import __version__

log = logging.getLogger(__name__)

# A process takes a second or so to start. This much work, in pairs of units, takes a few seconds.
_WORK_PER_PROCESS = 1_500_000

_Pair = tuple[int, Entry, Example]


def score(
    predicted: Graphs,
    gold: Graphs,
    *,
    convention: Convention = "smatch",
    ignore_wiki: bool = False,
    breakdown: bool = False,
    wwlk: bool = False,
    vectors: StrPath | None = None,
    seed: int = 0,
    node_limit: int = NODE_LIMIT,
    jobs: int | None = None,
) -> Report:
    """Score predictions against gold graphs. Each side is a path, or graphs in memory.

    `vectors` is a GloVe or word2vec text file for WWLK, and implies `wwlk`. `seed` is the bootstrap's.
    `jobs` is the most processes to use: by default, one for each core.

    >>> score(["(s / sing-01 :ARG0 (c / cat))"], ["(s / sing-01 :ARG0 (b / bird))"]).smatch.f1
    0.75
    """
    if convention not in get_args(Convention):
        raise SettingError(f"there is no convention {convention!r}. Choose smatch or amr-evaluation")
    if not 0 <= seed < 2**32 or node_limit < 0 or (jobs is not None and jobs < 1):
        raise SettingError(
            "the seed must be from 0 to 2³² - 1, the node limit at least 0, and jobs at least 1"
        )
    references = collect_gold(gold)
    predictions = in_gold_order(collect(predicted, "predicted"), references)
    table = None
    if wwlk or vectors:
        readable = [entry for entry in (*predictions, *references) if isinstance(entry, Example)]
        for entry in readable:
            if len(entry.amr.units) > MAX_UNITS + 1:
                cause = (
                    f"the graph has more than {MAX_UNITS // 2} relations, too many for WWLK. Score without it"
                )
                raise InputError(cause, entry.path, entry.line)
        words = words_needed(entry.amr for entry in readable)
        table = read_vectors(os.fspath(vectors), words) if vectors else default_vectors(words)
    scorer = _Scorer(convention, ignore_wiki, breakdown, table, node_limit)
    pairs = list(zip(predictions, references, strict=True))
    sentences = scorer.score_all([(n, *pair) for n, pair in enumerate(pairs, 1)], jobs or cores())
    report = Report(scorer.signature(seed), sentences, seed, pairs)
    if report.leaked:
        report = replace(report, signature=f"{report.signature}|leaked:{report.leaked}")
        log.warning(
            "%d of %d predictions were made with the gold graph in view: this is not a parser's score",
            *(report.leaked, len(pairs)),
        )
    for error in report.unreadable:
        log.warning("%s (this prediction matches nothing)", error)
    return report


@dataclass(frozen=True)
class _Scorer:
    convention: Convention
    ignore_wiki: bool
    breakdown: bool
    vectors: Vectors | None
    node_limit: int

    def signature(self, seed: int) -> str:
        parts = [f"leakdistill:{__version__}", f"convention:{self.convention}"]
        parts += [f"wiki:{'ignored' if self.ignore_wiki else 'scored'}", f"node-limit:{self.node_limit}"]
        parts += [f"bootstrap:{bootstrap.SAMPLES}", f"seed:{seed}"]
        return "|".join(parts + ([f"vectors:{self.vectors.name}"] if self.vectors else []))

    def score_all(self, pairs: Sequence[_Pair], jobs: int) -> list[SentenceScore]:
        work = sum(max(30, len(gold.amr.units)) ** 2 for _, _, gold in pairs)
        work *= 1 + 10 * self.breakdown + 10 * bool(self.vectors)
        jobs = min(jobs, len(pairs), 1 + work // _WORK_PER_PROCESS)
        if jobs == 1:
            return self.score_pairs(pairs)
        from joblib import Parallel, delayed

        size = -(-len(pairs) // (8 * jobs))
        chunks = Parallel(jobs)(
            delayed(self.score_pairs)(pairs[i : i + size]) for i in range(0, len(pairs), size)
        )
        return [sentence for chunk in chunks for sentence in chunk]

    def score_pairs(self, pairs: Sequence[_Pair]) -> list[SentenceScore]:
        return [self._score_pair(*pair) for pair in pairs]

    def _score_pair(self, number: int, predicted: Entry, gold: Example) -> SentenceScore:
        amr = predicted.amr if isinstance(predicted, Example) else None
        reading = self.convention, self.ignore_wiki
        triples = smatch_triples(amr, *reading) if amr else Triples()
        similarity = None
        if self.vectors:
            similarity = wwlk(amr, gold.amr, self.vectors, self.ignore_wiki) if amr else 0.0
        text = gold.text or predicted.text
        return SentenceScore(
            id=gold.id or str(number),
            text=text,
            words=len(split_words(text)),
            smatch=match(triples, smatch_triples(gold.amr, *reading), self.node_limit),
            breakdown=breakdown(amr, gold.amr, *reading, self.node_limit) if self.breakdown else {},
            wwlk=similarity,
            error=str(predicted.error) if isinstance(predicted, Broken) else None,
        )
