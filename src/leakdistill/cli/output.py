"""Where a command's results go."""

import json
import os
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from leakdistill.errors import InputError
from leakdistill.files import open_output, replacing


def check_output(output: Path | None, inputs: Iterable[str]) -> None:
    """Refuse, before any work, an output that cannot be written or that is an input under any name."""
    if output is None:
        return
    if output.is_dir() or not output.parent.is_dir():
        cause = "this is a folder" if output.is_dir() else f"there is no folder {output.parent}"
        raise InputError(f"{cause}. Give the path of a file to write", str(output))
    if output.suffix == ".gz":
        raise InputError("output is not compressed. Leave out -o, and pipe it to gzip", str(output))
    for name in inputs if output.is_file() else ():
        if os.path.samestat(
            output.stat(), os.fstat(sys.stdin.fileno()) if name == "-" else Path(name).stat()
        ):
            raise InputError("the output would overwrite the input. Choose another file", str(output))


def write_all(output: Path | None, pieces: Iterable[str]) -> None:
    """Write to standard output, or to a file that appears only once it is whole."""
    if output is None:
        sys.stdout.writelines(pieces)
        return
    with replacing(output) as scratch, open_output(scratch) as file:
        file.writelines(pieces)


def json_line(value: Any) -> str:
    """JSON on one line, even for readers that take Unicode's separators for line breaks."""
    line = json.dumps(value, ensure_ascii=False)
    return line.translate({code: f"\\u{code:04x}" for code in (0x85, 0x2028, 0x2029)}) + "\n"


def abandon_stdout() -> None:
    """If standard output has failed, keep Python from trying it again on the way out."""
    try:
        sys.stdout.flush()
    except OSError:
        with suppress(OSError):
            os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())


@contextmanager
def quiet_when_unread() -> Iterator[None]:
    """A closed pipe, as after `| head`, is the reader's choice and no failure."""
    try:
        yield
    except BrokenPipeError:
        abandon_stdout()
        raise SystemExit(0) from None
