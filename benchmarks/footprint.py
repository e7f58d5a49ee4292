"""Time and peak memory of whole processes: a cold start, and reading and parsing at two sizes."""

import tempfile
from importlib.util import find_spec
from pathlib import Path
from statistics import median

from common import arguments, describe_machine, measured

STREAM = "import sys; from leakdistill.corpus import read_entries; sum(1 for _ in read_entries(sys.argv[1]))"
LOAD = "import sys; from leakdistill import read_corpus; read_corpus(sys.argv[1])"


def at_two_sizes(name, command, source, folder):
    results = []
    for times in (1, 10):
        path = Path(folder) / f"{times}.txt"
        path.write_bytes((source.read_bytes() + b"\n") * times)
        results.append(measured(*command, path))
    (seconds, memory), (more_seconds, more_memory) = results
    print(
        f"{name}: {seconds:.1f} s and {memory:.0f} MB; ten times the input, {more_seconds:.1f} s and "
        f"{more_memory:.0f} MB ({more_seconds / seconds:.1f} and {more_memory / memory:.2f} times)"
    )


def main():
    options = arguments(__doc__, model=True).parse_args()
    describe_machine()
    print("PyTorch is", "installed" if find_spec("torch") else "not installed")
    parse = ["-m", "leakdistill", "parse", "--model", options.model, "--device", "cpu"]
    runs = [measured(*parse, "The boy wants to go.") for _ in range(6)][1:]  # The first may fill the cache.
    print(f"a cold start: {median(s for s, _ in runs):.2f} s, {max(m for _, m in runs):.0f} MB")
    prince = options.corpora / "little-prince"
    with tempfile.TemporaryDirectory() as folder:
        at_two_sizes("streaming Little Prince train", ["-c", STREAM], prince / "train.txt", folder)
        at_two_sizes("loading it into a list", ["-c", LOAD], prince / "train.txt", folder)
        at_two_sizes(
            "parsing Little Prince test, beam 1", [*parse, "--beam", 1, "-i"], prince / "test.txt", folder
        )


if __name__ == "__main__":
    main()
