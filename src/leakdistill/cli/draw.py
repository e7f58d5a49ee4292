"""`leakdistill draw`"""

import logging
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal, cast

from typer import Argument, Option

from leakdistill.cli.options import Output
from leakdistill.cli.output import check_output, json_line, quiet_when_unread, write_all
from leakdistill.corpus import Example, read_corpus
from leakdistill.corpus.reader import NO_SENTENCE, corpus_files
from leakdistill.errors import InputError, SettingError

if TYPE_CHECKING:
    from leakdistill.drawing.diagram import View

log = logging.getLogger(__name__)

Format = Literal["svg", "html", "dot", "json"]

_SUFFIXES = {"htm": "html", "html": "html", "dot": "dot", "gv": "dot", "json": "json", "jsonl": "json"}
_TITLES = {
    "amr": "AMR graphs",
    "full": "Full word-aligned graphs",
    "contracted": "Contracted word-aligned graphs",
}


def draw(
    paths: Annotated[list[str], Argument(metavar="FILE", help="AMR corpora, or - for standard input.")],
    output: Output = None,
    view: Annotated[
        Literal["amr", "full", "contracted"], Option(help="The graph, or one of its word-aligned graphs.")
    ] = "amr",
    output_format: Annotated[
        Format | None, Option("--format", help="By default it follows the name of -o, or else is svg.")
    ] = None,
) -> None:
    """Draw graphs."""
    files = corpus_files(paths)
    check_output(output, files)
    chosen = output_format or _format_of(output)
    examples = read_corpus(files)
    with quiet_when_unread():
        write_all(output, _pieces(examples if view == "amr" else _aligned(examples), view, chosen))


def _format_of(output: Path | None) -> Format:
    suffix = output.suffix[1:].lower() if output else ""
    if suffix in ("png", "pdf", "jpg", "jpeg"):
        raise SettingError(f"draw does not write {suffix}. Name the file .svg, .html, .dot or .json")
    return cast(Format, _SUFFIXES.get(suffix, "svg"))


def _aligned(examples: Sequence[Example]) -> list[Example]:
    from leakdistill.alignment.lexical import with_alignments

    if silent := next((example for example in examples if not example.text.strip()), None):
        raise InputError(NO_SENTENCE, silent.path, silent.line)
    if bare := sum(not example.alignment for example in examples):
        log.info("Aligning %d graph%s that came with no alignment", bare, "s" * (bare > 1))
    return with_alignments(examples)


def _pieces(examples: Sequence[Example], view: "View", chosen: Format) -> Iterable[str]:
    from leakdistill.drawing.diagram import diagram_of
    from leakdistill.drawing.dot import to_dot
    from leakdistill.drawing.pages import render
    from leakdistill.drawing.svg import to_svg

    graphs = ((example, diagram_of(example, view)) for example in examples)
    match chosen:
        case "svg":
            return [to_svg([diagram for _, diagram in graphs]), "\n"]
        case "html":
            return render("graphs.html", title=_TITLES[view], graphs=graphs)
        case "dot":
            return (to_dot(diagram, example.text) for example, diagram in graphs)
        case "json":
            return (
                json_line({"id": example.id or str(n), "text": example.text} | diagram.to_dict())
                for n, (example, diagram) in enumerate(graphs, 1)
            )
