"""`leakdistill score` and `leakdistill compare`"""

import json
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

from typer import Argument, Option

from leakdistill.cli.options import Json
from leakdistill.cli.output import check_output, write_all
from leakdistill.cli.tables import percent, print_table
from leakdistill.corpus.reader import corpus_files

if TYPE_CHECKING:
    from leakdistill.scoring import Counts, Report

Gold = Annotated[str, Argument(metavar="GOLD", help="Gold graphs.")]
Convention = Annotated[
    Literal["smatch", "amr-evaluation"],
    Option(help="Whose triples to count. Papers often use amr-evaluation."),
]
IgnoreWiki = Annotated[bool, Option("--ignore-wiki", help="Leave :wiki out of both sides.")]
Seed = Annotated[int, Option(metavar="N", help="The bootstrap's seed.")]
NodeLimit = Annotated[int, Option(metavar="N", help="Search nodes for one pair, before settling for bounds.")]
Jobs = Annotated[int | None, Option(metavar="N", help="The most processes. By default, one for each core.")]

_COLUMNS = ["Precision", "Recall", "F1", "Matched", "Predicted", "Gold"]


def score(
    predicted: Annotated[str, Argument(metavar="PRED", help="Predicted graphs.")],
    gold: Gold,
    as_json: Json = False,
    breakdown: Annotated[bool, Option("--breakdown", help="Add the eight finer scores.")] = False,
    by_length: Annotated[bool, Option("--by-length", help="Add Smatch by sentence length.")] = False,
    per_sentence: Annotated[bool, Option("--per-sentence", help="Add each sentence's scores.")] = False,
    wwlk: Annotated[bool, Option("--wwlk", help="Add WWLK, which gives credit to similar concepts.")] = False,
    vectors: Annotated[str | None, Option(metavar="FILE", help="GloVe or word2vec text, for WWLK.")] = None,
    ignore_wiki: IgnoreWiki = False,
    convention: Convention = "smatch",
    page: Annotated[
        Path | None, Option("--report", metavar="FILE", help="Write an HTML page that draws every mistake.")
    ] = None,
    seed: Seed = 0,
    node_limit: NodeLimit = 1000,
    jobs: Jobs = None,
) -> None:
    """Score predictions with exact Smatch."""
    from leakdistill import scoring

    if page:
        check_output(page, corpus_files([predicted, gold, *filter(None, [vectors])]))
    report = scoring.score(
        predicted,
        gold,
        convention=convention,
        ignore_wiki=ignore_wiki,
        breakdown=breakdown,
        wwlk=wwlk,
        vectors=vectors,
        seed=seed,
        node_limit=node_limit,
        jobs=jobs,
    )
    if page:
        from leakdistill.reports.scores import score_page

        write_all(page, score_page(report, convention, ignore_wiki, node_limit))
    if as_json:
        print(json.dumps(report.to_dict(by_length=by_length, per_sentence=per_sentence), indent=2))
    else:
        _print_report(report, by_length, per_sentence)


def _print_report(report: "Report", by_length: bool, per_sentence: bool) -> None:
    from leakdistill.scoring.breakdown import TITLES

    if per_sentence:
        rows = [[s.id, *_cells(s.smatch), s.text] for s in report.sentences]
        print_table(["Id", *_COLUMNS, "Sentence"], rows, left=(0, 7))
    scores = {"Smatch": report.smatch} | {TITLES[name]: counts for name, counts in report.breakdown.items()}
    print_table(["Score", *_COLUMNS], [[title, *_cells(counts)] for title, counts in scores.items()])
    if by_length:
        groups = [[name, group.sentences, *_cells(group.smatch)] for name, group in report.by_length.items()]
        print_table(["Words", "Pairs", *_COLUMNS], groups)
    low, high = map(percent, report.interval)
    print(f"Smatch {_f1(report.smatch)} on {len(report.sentences):,} pairs, 95% interval {low} to {high}")
    if report.wwlk is not None:
        print(f"WWLK {percent(report.wwlk)}")
    _print_caveats(report)
    print(report.signature)


def _print_caveats(report: "Report") -> None:
    if report.unreadable:
        print(f"Unreadable predictions, which match nothing: {len(report.unreadable)}")
    for sentence in report.unproven:
        for name, counts in {"smatch": sentence.smatch, **sentence.breakdown}.items():
            if not counts.exact:
                print(f"Not proven within the search limit: {name} of {sentence.id} is {_f1(counts)}")


def _f1(counts: "Counts") -> str:
    return percent(counts.f1) if counts.exact else f"{percent(counts.f1)} to {percent(counts.f1_upper)}"


def _cells(counts: "Counts") -> list[object]:
    rates = [percent(counts.precision), percent(counts.recall), _f1(counts)]
    return [
        *(rates if counts.predicted or counts.gold else "---"),
        counts.matched,
        counts.predicted,
        counts.gold,
    ]


def compare(
    first: Annotated[str, Argument(metavar="PRED_A", help="One system's graphs.")],
    second: Annotated[str, Argument(metavar="PRED_B", help="The other's.")],
    gold: Gold,
    as_json: Json = False,
    top: Annotated[
        int, Option(metavar="N", min=0, help="How many of the most different sentences to list.")
    ] = 10,
    ignore_wiki: IgnoreWiki = False,
    convention: Convention = "smatch",
    seed: Seed = 0,
    node_limit: NodeLimit = 1000,
    jobs: Jobs = None,
) -> None:
    """Test whether two systems really differ."""
    from leakdistill import scoring
    from leakdistill.scoring.breakdown import TITLES

    result = scoring.compare(
        first,
        second,
        gold,
        convention=convention,
        ignore_wiki=ignore_wiki,
        seed=seed,
        node_limit=node_limit,
        jobs=jobs,
    )
    if as_json:
        print(json.dumps(result.to_dict(top=top), indent=2))
        return
    print(f"A: {first}\nB: {second}\n")
    rows = []
    for title, d in [("Smatch", result.smatch), *((TITLES[name], d) for name, d in result.breakdown.items())]:
        spread = " to ".join(f"{100 * end:+.2f}" for end in d.interval)
        rows.append(
            [title, percent(d.a), percent(d.b), f"{100 * d.difference:+.2f}", spread, f"{d.p_value:.4f}"]
        )
    print_table(["Score", "A", "B", "B - A", "95% interval", "p"], rows)
    if sentences := [[s.id, percent(s.a), percent(s.b), s.text] for s in result.most_different(top)]:
        print_table(["Id", "A", "B", "The sentences that differ most"], sentences, left=(0, 3))
    _print_caveats(result.a)
    _print_caveats(result.b)
    print(result.a.signature)
