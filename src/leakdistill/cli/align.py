"""`leakdistill align`"""

import logging
from functools import partial
from typing import Annotated

from typer import Argument, Option

from leakdistill.cli.options import Device, Engine, Output, Threads
from leakdistill.cli.output import check_output, quiet_when_unread, write_all
from leakdistill.corpus import format_example
from leakdistill.corpus.reader import corpus_files, read_pairs

log = logging.getLogger(__name__)


def align(
    paths: Annotated[list[str], Argument(metavar="FILE", help="AMR corpora, with sentences.")],
    output: Output = None,
    model: Annotated[
        str | None, Option(metavar="M", help="Use this parser's cross-attention, not the rules.")
    ] = None,
    keep: Annotated[bool, Option("--keep", help="Keep a graph's own alignment, in any notation.")] = False,
    device: Device = "auto",
    threads: Threads = None,
    engine: Engine = "auto",
) -> None:
    """Mark the words that each node and relation stands for."""
    from leakdistill.alignment.lexical import with_alignments

    files = corpus_files(paths)
    check_output(output, files)
    examples, faults = read_pairs(files, alignments=keep)
    if faults:
        raise faults[0]
    if model is None:
        aligned = with_alignments(examples)
    else:
        from leakdistill.parsing import Parser
        from leakdistill.parsing.forced import align_with_model

        parser = Parser.load(model, device=device, threads=threads, engine=engine)
        aligned = with_alignments(examples, partial(align_with_model, parser))
    with quiet_when_unread():
        write_all(output, map(format_example, aligned))
    kept = sum(bool(example.alignment) for example in examples)
    log.info("Aligned %d graphs%s", len(examples) - kept, f", and kept {kept} alignments" * keep)
