"""`leakdistill parse`"""

import logging
import re
import sys
from collections import Counter
from collections.abc import Iterator
from contextlib import nullcontext
from itertools import chain, islice
from pathlib import Path
from typing import Annotated, Literal

from typer import Argument, Option

from leakdistill.cli.options import MODEL_HELP, Beam, Device, Engine, Output, Threads
from leakdistill.cli.output import check_output, json_line, quiet_when_unread
from leakdistill.cli.resume import skip_written
from leakdistill.cli.windows import windows
from leakdistill.corpus.lines import STDIN
from leakdistill.corpus.reader import corpus_files, read_pairs
from leakdistill.corpus.sentences import (
    InputFormat,
    Sentence,
    numbered,
    read_sentences,
    split_record,
    with_gold,
)
from leakdistill.errors import SettingError, needs_extra
from leakdistill.files import naming, open_output

log = logging.getLogger(__name__)


def parse(
    texts: Annotated[list[str] | None, Argument(metavar="TEXT", help="Sentences to parse.")] = None,
    inputs: Annotated[
        list[str] | None,
        Option("--input", "-i", metavar="FILE", help="A sentence a line, JSON Lines or an AMR corpus."),
    ] = None,
    output: Output = None,
    model: Annotated[str, Option(metavar="M", help=MODEL_HELP)] = "default",
    beam: Beam = None,
    output_format: Annotated[
        Literal["penman", "jsonl"] | None,
        Option("--format", help="By default penman, but jsonl for -o *.jsonl."),
    ] = None,
    input_format: Annotated[InputFormat, Option(help="auto goes by the first lines.")] = "auto",
    split: Annotated[bool, Option("--split", help="Cut running text into sentences, with offsets.")] = False,
    keep_blank: Annotated[bool, Option("--keep-blank", help="Give blank lines a record too.")] = False,
    align: Annotated[bool, Option("--align", help="Say which words each node came from.")] = False,
    leak: Annotated[
        bool, Option("--leak", help="Show the model a corpus's gold graphs, through its adapters.")
    ] = False,
    resume: Annotated[bool, Option("--resume", help="Go on where the file of -o ends.")] = False,
    device: Device = "auto",
    threads: Threads = None,
    engine: Engine = "auto",
    shard: Annotated[str, Option(metavar="K/N", help="Parse every Nth sentence, from the Kth.")] = "1/1",
) -> None:
    """Parse sentences from the arguments, a file or standard input."""
    from leakdistill.parsing.parser import DEFAULT_BEAM, WINDOW, Parser

    if texts and inputs:
        raise SettingError("give sentences as arguments or with -i, not both. For several files, repeat -i")
    if resume and not output:
        raise SettingError("--resume needs the file to go on with: add -o FILE")
    if split and keep_blank:
        raise SettingError("--split does not keep to lines, so it cannot go with --keep-blank. Leave one out")
    if leak and (texts or split or input_format == "text"):
        raise SettingError(
            "--leak needs sentences with their gold graphs: give an AMR corpus with -i, unsplit"
        )
    first, step = _shard(shard)
    files = [] if texts else corpus_files(inputs or STDIN)
    check_output(output, files)
    jsonl = output_format == "jsonl" or (
        not output_format and output is not None and output.suffix == ".jsonl"
    )
    kind: type[Parser] = Parser
    if leak:
        everything = _gold(files)
        with needs_extra("--leak"):
            from leakdistill.inspection.leaked import LeakedParser
        kind = LeakedParser
    elif texts:
        everything = _given(texts, split)
    else:
        everything = read_sentences(files, input_format, split=split, keep_blank=keep_blank)
    parser = kind.load(
        model, beam=DEFAULT_BEAM if beam is None else beam, device=device, threads=threads, engine=engine
    )

    if files == [STDIN] and sys.stdin.isatty():
        log.info("Type %s. Ctrl-D ends", "a paragraph, then a blank line" if split else "a sentence a line")
    sentences: Iterator[Sentence] = islice(everything, first, None, step)
    if resume and output and output.is_file():
        written, sentences = skip_written(output, sentences, jsonl, align, leak)
        log.info("Resuming after %d records", written)
    batches = windows(sentences, WINDOW, live=not all(Path(file).is_file() for file in files))
    head = list(islice(batches, 1))  # An unreadable input then fails before an old output is lost.

    statuses = Counter(dict.fromkeys(["ok", "repaired", "empty", "too-long"], 0))
    with (
        quiet_when_unread(),
        naming(output),
        open_output(output, "a" if resume else "w") if output else nullcontext(sys.stdout) as file,
    ):
        for batch in chain(head, batches):
            for result in parser.parse_many(batch, align=align):
                file.write(json_line(result.to_dict()) if jsonl else result.to_penman())
                statuses[result.status] += 1
            file.flush()
            if output and sys.stderr.isatty():
                print(f"{statuses.total():,} parsed", end="\r", file=sys.stderr, flush=True)
    counts = ", ".join(f"{count} {status}" for status, count in statuses.items())
    log.info("%d sentence%s: %s", statuses.total(), "s" * (statuses.total() != 1), counts)


def _given(texts: list[str], split: bool) -> Iterator[Sentence]:
    for text in texts:
        if re.fullmatch(r"\S{1,200}\.(txt|jsonl|amr|gz)", text) and Path(text).is_file():
            log.warning("%s is parsed as a sentence. To read the file, put -i before it", text)
    records = [Sentence("", text) for text in texts]
    return numbered(chain.from_iterable(map(split_record, records)) if split else records)


def _gold(files: list[str]) -> Iterator[Sentence]:
    from leakdistill.alignment.lexical import with_alignments

    examples, faults = read_pairs(files, alignments=True)
    if faults:
        raise faults[0]
    return with_gold(with_alignments(examples))


def _shard(shard: str) -> tuple[int, int]:
    match = re.fullmatch(r"(\d{1,9})/(\d{1,9})", shard)
    if not match or not 1 <= int(match[1]) <= int(match[2]):
        raise SettingError(f"--shard takes K/N with K from 1 to N, such as 2/8, not {shard!r}")
    return int(match[1]) - 1, int(match[2])
