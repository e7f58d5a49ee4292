"""The server under concurrent clients, one sentence a request, against the command line on the same file."""

import json
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from http.client import HTTPConnection
from pathlib import Path
from urllib.parse import urlsplit

from common import arguments, describe_machine, measured, timed

from leakdistill import read_corpus


def ask(address, text):
    connection = HTTPConnection(address)
    connection.request("POST", "/parse", json.dumps({"texts": [text]}), {"Content-Type": "application/json"})
    response = connection.getresponse()
    record = json.load(response)["results"][0] if response.status == 200 else None
    connection.close()
    return record


def command_line(texts, settings):
    """Its seconds, less those of starting up, which a running server does not pay either."""
    with tempfile.TemporaryDirectory() as folder:
        source, output = Path(folder, "in.txt"), Path(folder, "out.jsonl")
        source.write_text("\n".join(texts), encoding="utf-8")
        parse = ["-m", "leakdistill", "parse", *settings]
        start_up = min(measured(*parse, "")[0] for _ in range(2))
        seconds, memory = measured(*parse, "-i", source, "-o", output)
        return seconds - start_up, memory, list(map(json.loads, output.read_bytes().splitlines()))


def server(texts, settings, clients):
    command = [sys.executable, "-m", "leakdistill", "serve", "--port", "0", *settings]
    with (
        subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process,
        ThreadPoolExecutor(clients) as pool,
    ):
        try:
            address = next(urlsplit(w).netloc for line in process.stderr for w in line.split() if "://" in w)
            ask(address, "")
            return timed(lambda: list(pool.map(lambda text: ask(address, text), texts)))
        finally:
            process.terminate()


def main():
    parser = arguments(__doc__, model=True)
    parser.add_argument("--clients", type=int, default=16)
    parser.add_argument("--beam", default="5")
    options = parser.parse_args()
    describe_machine()
    texts = [
        e.text for e in read_corpus([options.corpora / "little-prince" / f"{n}.txt" for n in ("dev", "test")])
    ]
    settings = ["--model", options.model, "--beam", options.beam]
    theirs, memory, expected = command_line(texts, settings)
    ours, records = server(texts, settings, options.clients)
    answered = [(a, b) for a, b in zip(records, expected, strict=True) if a and a["text"] == b["text"]]
    print(f"command line: {len(texts) / theirs:.2f} sentences a second, in {memory:.0f} MB")
    print(f"{options.clients} clients: {len(texts) / ours:.2f} a second, {theirs / ours:.0%} of that")
    same = sum(a["amr"] == b["amr"] for a, b in answered)
    print(f"{len(answered)} of {len(texts)} answered, {same} with the same graph")


if __name__ == "__main__":
    main()
