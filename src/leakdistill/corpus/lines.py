"""From paths to lines of text, however the files were saved."""

import codecs
import glob
import gzip
import io
import logging
import os
import re
import sys
import zlib
from collections.abc import Iterable, Iterator
from contextlib import ExitStack
from pathlib import Path

from leakdistill.errors import InputError

log = logging.getLogger(__name__)

StrPath = str | os.PathLike[str]
Paths = StrPath | Iterable[StrPath]
Lines = Iterator[tuple[int, str]]
"""Lines without their endings, each with its number."""

STDIN = "-"
MAX_LINE = 1_000_000

_UNDECODED = re.compile("[\udc80-\udcff]")
_CONTROL = re.compile("[\x01-\x08\x0e-\x19]")
_BINARY = "this is a binary file, not text. Save it as plain text, in UTF-8"


def find_files(paths: Paths) -> list[str]:
    """Expand folders and globs into files, each in name order. Hidden files are left out."""
    files: list[str] = []
    for path in [paths] if isinstance(paths, str | os.PathLike) else paths:
        name: str = os.fspath(path)
        if name == STDIN or Path(name).exists():
            matches = [name]
        else:
            matches = sorted(glob.glob(str(Path(name).expanduser()), recursive=True))  # noqa: PTH207
        if not matches:
            raise InputError("no such file or folder. Check the path", name)
        found = [file for match in matches for file in _inside(match)]
        if not found:
            raise InputError("the folder holds no files", name)
        files += dict.fromkeys(found)
    return files


def _inside(name: str) -> list[str]:
    if not Path(name).is_dir():
        return [name]
    entries = sorted(entry for entry in Path(name).iterdir() if not entry.name.startswith("."))
    return [file for entry in entries for file in _inside(str(entry))]


def display_name(path: str) -> str:
    return "<stdin>" if path == STDIN else path


def read_lines(path: str, max_line: int = MAX_LINE) -> Lines:
    """Stream the lines of a file, or of standard input for `-`."""
    name, warned, number = display_name(path), False, 0
    try:
        with ExitStack() as stack:
            text = _open(path, stack)
            while line := text.readline(max_line + 1):
                number += 1
                line = line.removesuffix("\n")
                if "\0" in line or line.startswith("%PDF-"):
                    raise InputError(_BINARY, name, number)
                if len(line) > max_line:
                    cause = f"the line is longer than {max_line:,} characters. Break it into shorter lines"
                    raise InputError(cause, name, number)
                if _UNDECODED.search(line):
                    line = _as_windows_1252(line, name, number)
                    if not warned:
                        log.warning("%s:%d: not UTF-8, so read as Windows-1252", name, number)
                    warned = True
                yield number, line.removeprefix("\ufeff")  # Joined files have a BOM at each seam.
    except (EOFError, zlib.error, gzip.BadGzipFile, UnicodeError) as error:
        cause = f"the file is damaged or cut short ({error}). Copy or download it again"
        raise InputError(cause, name, number + 1) from error
    except OSError as error:
        raise InputError(f"cannot be read: {error.strerror}", name) from error


def _open(path: str, stack: ExitStack) -> io.TextIOWrapper:
    stream: io.BufferedReader | gzip.GzipFile
    if path == STDIN:
        # A reader of our own: a thread that waits on it then holds no lock of sys.stdin's.
        stream = io.BufferedReader(io.FileIO(sys.stdin.fileno(), closefd=False))
    else:
        stream = stack.enter_context(Path(path).open("rb"))  # noqa: SIM115
    if stream.peek(2).startswith(b"\x1f\x8b"):
        stream = stack.enter_context(gzip.GzipFile(fileobj=stream))
    head = stream.peek(4)[:4]
    if head in (codecs.BOM_UTF32_LE, codecs.BOM_UTF32_BE):
        encoding = "utf-32"
    elif head[:2] in (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE):
        encoding = "utf-16"
    elif re.fullmatch(rb"([\t\n\r -~]\0){2}", head):
        encoding = "utf-16-le"
    elif re.fullmatch(rb"(\0[\t\n\r -~]){2}", head):
        encoding = "utf-16-be"
    else:
        return stack.enter_context(io.TextIOWrapper(stream, "utf-8", "surrogateescape"))
    return stack.enter_context(io.TextIOWrapper(stream, encoding))


def _as_windows_1252(line: str, name: str, number: int) -> str:
    if _CONTROL.search(line):
        raise InputError(_BINARY, name, number)
    try:
        return line.encode("utf-8", "surrogateescape").decode("cp1252")
    except UnicodeDecodeError as error:
        raise InputError("neither UTF-8 nor Windows-1252. Save the file in UTF-8", name, number) from error
