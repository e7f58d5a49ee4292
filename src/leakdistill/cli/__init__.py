"""The `leakdistill` command: arguments in, results out.

Each command imports what it needs when it runs, so that none waits for another's libraries.
"""

import errno
import io
import logging
import os
import sys
from collections.abc import Sequence
from typing import Annotated

import typer

from leakdistill.cli import align, check, draw, export, parse, score, serve, train
from leakdistill.cli.output import abandon_stdout
from leakdistill.errors import LeakDistillError
from leakdistill.version import __version__

app = typer.Typer(
    no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False, rich_markup_mode=None
)
app.command()(parse.parse)
app.command(cls=train.GreedyOptions)(train.train)
app.command()(score.score)
app.command()(score.compare)
app.command()(align.align)
app.command()(check.check)
app.command()(export.export)
app.command()(draw.draw)
app.command()(serve.serve)


def _show_version(wanted: bool) -> None:
    if wanted:
        print(f"leakdistill {__version__}")
        raise typer.Exit


@app.callback()
def _options(
    version: Annotated[
        bool, typer.Option("--version", callback=_show_version, help="Show the version.")
    ] = False,
) -> None:
    """Parse English into AMR graphs, and train, score and compare such parsers."""


class _Messages(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        prefix = "warning: " if record.levelno >= logging.WARNING else ""
        print(prefix + record.getMessage(), file=sys.stderr)  # Looked up now: a progress bar replaces it.


def main(arguments: Sequence[str] | None = None) -> None:
    os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8", errors="backslashreplace")
    log, messages = logging.getLogger("leakdistill"), _Messages()
    # In a distributed run, one process speaks for all.
    log.setLevel(logging.INFO if os.environ.get("RANK", "0") == "0" else logging.ERROR)
    log.addHandler(messages)
    try:
        try:
            app(arguments, prog_name="leakdistill")
        finally:
            sys.stdout.flush()
    except LeakDistillError as error:
        _fail(str(error))
    except OSError as error:
        abandon_stdout()
        if error.errno != errno.EPIPE:
            _fail(_explain(error))
    finally:
        log.removeHandler(messages)


def _explain(error: OSError) -> str:
    place = f"{error.filename}: " if error.filename else ""
    if error.errno in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG):
        return f"{place}{error.strerror}. Make room and run the command again (parse goes on with --resume)"
    return f"{place}{error.strerror or error}. Check the path and its permissions"


def _fail(message: str) -> None:
    print(f"error: {message}", file=sys.stderr)
    raise SystemExit(2)
