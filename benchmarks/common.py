"""What the benchmarks share: their arguments, a clock, and a child process's peak memory."""

import argparse
import os
import platform
import re
import subprocess
import sys
import time
from pathlib import Path

from leakdistill.machine import cores


def arguments(description, model=False):
    parser = argparse.ArgumentParser(description=description)
    corpora = os.environ.get("LEAKDISTILL_CORPORA")
    parser.add_argument(
        "--corpora", type=Path, default=corpora, required=not corpora, help="see docs/results.md"
    )
    if model:
        parser.add_argument("--model", required=True, help="a run's folder")
    return parser


def describe_machine():
    info = Path("/proc/cpuinfo")
    name = re.search(r"model name\s*: (.*)", info.read_text()) if info.exists() else None
    print(f"{name[1] if name else platform.machine()}, {cores()} cores, Python {platform.python_version()}")


def timed(function, *args, **options):
    """Returns the seconds taken, and the result."""
    start = time.perf_counter()
    result = function(*args, **options)
    return time.perf_counter() - start, result


def measured(*command):
    """Run Python with these arguments. Returns its seconds and its peak memory in MB.

    A child's peak starts from its parent's, so the caller must stay small.
    """
    start = time.perf_counter()
    with subprocess.Popen([sys.executable, *map(str, command)], stdout=subprocess.DEVNULL) as process:
        _, status, usage = os.wait4(process.pid, 0)
    if status:
        raise SystemExit(f"failed: {command}")
    return time.perf_counter() - start, usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024) / 1e6
