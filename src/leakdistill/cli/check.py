"""`leakdistill check`"""

import json
import logging
from pathlib import Path
from statistics import fmean, median
from typing import Annotated

from typer import Argument, Option

from leakdistill.cli.options import Json
from leakdistill.cli.output import check_output, write_all
from leakdistill.cli.tables import print_table
from leakdistill.corpus.reader import corpus_files
from leakdistill.errors import InputError, ModelError, first_few

log = logging.getLogger(__name__)


def check(
    paths: Annotated[list[str], Argument(metavar="FILE", help="AMR corpora.")],
    model: Annotated[str | None, Option(metavar="M", help="Count tokens in this model's vocabulary.")] = None,
    roundtrip: Annotated[
        Path | None, Option(metavar="FILE", help="Write each graph as it comes back from token ids.")
    ] = None,
    as_json: Json = False,
) -> None:
    """Report a corpus's size, lengths, alignment coverage and faults."""
    from leakdistill.checking import Findings

    files = corpus_files(paths)
    check_output(roundtrip, files)
    findings, encoding = Findings.read(files), None
    try:
        encoding = findings.encoding(model) if findings.examples else None
    except ModelError as error:
        if model or roundtrip:
            raise
        log.warning("tokens are not counted: %s", error)
    if roundtrip and encoding:
        write_all(roundtrip, findings.round_trip(encoding.vocabulary))
    lengths = findings.lengths(encoding) if findings.examples else {}
    summary = {
        name: {"mean": fmean(ns), "median": median(ns), "longest": max(ns)} for name, ns in lengths.items()
    }
    too_long = findings.too_long(lengths, encoding.max_tokens) if encoding else []
    coverage, unworded = findings.coverage(), findings.without_sentence()

    if as_json:
        aligned = {name: counts._asdict() for name, counts in coverage.items()}
        report = {
            "graphs": len(findings.examples),
            "lengths": summary,
            "alignment": aligned,
            "too_long": too_long,
        }
        print(
            json.dumps(
                report | {"no_sentence": unworded, "faults": list(map(str, findings.faults))}, indent=2
            )
        )
    else:
        print(f"Graphs: {len(findings.examples)}. Faults: {len(findings.faults)}.\n")
        if summary:
            rows = [
                [name, f"{s['mean']:.1f}", f"{s['median']:g}", s["longest"]] for name, s in summary.items()
            ]
            print_table(["Length", "Mean", "Median", "Longest"], rows)
            shares = [[name, n, total, f"{n / max(total, 1):.1%}"] for name, (n, total) in coverage.items()]
            print_table(["Alignment", "Aligned", "Of", "Coverage"], shares)
        for title, places in (("Too long to train on", too_long), ("No sentence to train on", unworded)):
            if places:
                print(f"{title}: {len(places)} ({first_few(places)})")
        for fault in findings.faults:
            print(fault)
    if findings.faults:
        count = len(findings.faults)
        raise InputError(f"{count} fault{'s' * (count > 1)}, the first at {findings.faults[0]}")
