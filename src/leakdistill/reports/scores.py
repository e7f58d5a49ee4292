"""The page of `score --report`."""

from collections.abc import Iterator

from leakdistill.corpus import Amr, Entry, Example
from leakdistill.drawing.diagram import TOP, Diagram, Mark, amr_diagram
from leakdistill.drawing.pages import render
from leakdistill.scoring import Report
from leakdistill.scoring.breakdown import TITLES
from leakdistill.scoring.differences import Unmatched, differences
from leakdistill.scoring.triples import Convention


def score_page(report: Report, convention: Convention, ignore_wiki: bool, node_limit: int) -> Iterator[str]:
    """The settings must be those that the report was made with."""

    def drawn(predicted: Entry, gold: Example) -> tuple[Diagram | None, Diagram]:
        if not isinstance(predicted, Example):
            return None, _marked(gold.amr, Unmatched(set(range(len(gold.amr.units))), True), "missing")
        wrong, missing = differences(predicted.amr, gold.amr, convention, ignore_wiki, node_limit)
        return _marked(predicted.amr, wrong, "wrong"), _marked(gold.amr, missing, "missing")

    ranked = sorted(zip(report.sentences, report.pairs, strict=True), key=lambda row: row[0].smatch.f1)
    return render(
        "scores.html",
        title="Scores",
        report=report,
        scores={"Smatch": report.smatch}
        | {TITLES[name]: counts for name, counts in report.breakdown.items()},
        pairs=((sentence, *drawn(*pair)) for sentence, pair in ranked),
    )


def _marked(amr: Amr, unmatched: Unmatched, mark: Mark) -> Diagram:
    return amr_diagram(Example("", amr), dict.fromkeys([*unmatched.units, *[TOP] * unmatched.top], mark))
