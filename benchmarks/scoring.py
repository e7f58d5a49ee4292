"""Exact Smatch against the smatch package's hill climbing, from PENMAN text to counts, on one core each."""

import random

import smatch
from common import arguments, describe_machine, timed

from leakdistill import read_corpus, score
from leakdistill.corpus import Amr, Kind


def damaged(amr, labels, rng):
    """A copy with a quarter of its concepts and roles replaced, and with other variables' names."""
    order = list(amr.variables)
    rng.shuffle(order)
    names = {variable: f"x{i}" for i, variable in enumerate(order)}
    units = []
    for unit in amr.units:
        label = names[unit.label] if unit.kind is Kind.REFERENCE else unit.label
        if unit.kind in labels and rng.random() < 0.25:
            label = rng.choice(labels[unit.kind])
        units.append(unit._replace(label=label, variable=names.get(unit.variable, "")))
    return Amr(tuple(units))


def hill_climb(predicted, gold):
    matched = 0
    for pair in zip(predicted, gold, strict=True):
        matched += smatch.get_amr_match(*pair)[0]
        smatch.match_triple_dict.clear()
    return matched


def main():
    options = arguments(__doc__).parse_args()
    describe_machine()
    bart, gold, bio = (
        [example.amr for example in read_corpus(options.corpora / name)]
        for name in ("parser-output/bart.txt", "parser-output/gold.txt", "bio/dev.txt")
    )
    labels = {
        k: [u.label for amr in bio for u in amr.units if u.kind is k] for k in (Kind.CONCEPT, Kind.RELATION)
    }
    rng = random.Random(0)
    workloads = {
        "parser output": (bart, gold),
        "Bio, damaged copies": ([damaged(amr, labels, rng) for amr in bio], bio),
        "Bio, neighbours": ([*bio[1:], bio[0]], bio),
    }
    for name, sides in workloads.items():
        predicted, reference = ([" ".join(amr.format().split()) for amr in side] for side in sides)
        runs = [(timed(score, predicted, reference, jobs=1), timed(hill_climb, predicted, reference))]
        if runs[0][1][0] < 5:  # Too short to time once.
            runs += [
                (timed(score, predicted, reference, jobs=1), timed(hill_climb, predicted, reference))
                for _ in "ab"
            ]
        ours, theirs = (min(run[side][0] for run in runs) for side in (0, 1))
        report, climbed = runs[0][0][1], runs[0][1][1]
        print(
            f"{name}: {len(reference)} pairs, {ours:.2f} s against {theirs:.2f} s, "
            f"{theirs / ours:.1f} times as fast; "
            f"matched {report.smatch.matched} against {climbed}, {len(report.unproven)} unproven"
        )


if __name__ == "__main__":
    main()
