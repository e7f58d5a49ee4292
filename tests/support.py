"""Data and strategies that several test modules share."""

import json
import sys
from html.parser import HTMLParser
from pathlib import Path

from hypothesis import strategies as st

import leakdistill
from leakdistill.corpus import Amr, Kind, Unit, parse_amr

SAMPLE = Path(leakdistill.__file__).parent / "data" / "sample-train.txt"
SAMPLE_DEV = SAMPLE.with_name("sample-dev.txt")

WORKED_TEXT = "Here , it is a country with freedom of speech ."
WORKED_GRAPH = """(c / country~e.5
    :location (h / here~e.0)
    :domain~e.3 (i / it~e.2)
    :ARG1-of~e.6 (f / free-04~e.7
        :ARG3~e.8 (s / speak-01~e.9)))"""


def cases(name):
    """Awkward inputs, all model-written."""
    lines = (Path(__file__).parent / "cases" / f"{name}.jsonl").read_text(encoding="utf-8").splitlines()
    return [json.loads(line) for line in lines]


def amr(text):
    return parse_amr(text)[0]


def write(path, text):
    path.write_text(text, encoding="utf-8", newline="")
    return path


@st.composite
def graphs(draw, max_nodes=5, roles=(":ARG0", ":ARG1", ":ARG0-of", ":mod", ":domain"), reentrant=True):
    """Small graphs with few labels, so that many mappings look alike."""
    size = draw(st.integers(1, max_nodes))
    units, open_nodes = [], []

    def hang(kind, label, role, variable=""):
        if open_nodes:
            units.append(Unit(Kind.RELATION, role, open_nodes[-1]))
        units.append(Unit(kind, label, len(units) - 1, variable))

    for n in range(size):
        if open_nodes:
            del open_nodes[draw(st.integers(1, len(open_nodes))) :]
        hang(
            Kind.CONCEPT,
            draw(st.sampled_from(["cat", "dog", "see-01"])),
            draw(st.sampled_from(roles)),
            f"v{n}",
        )
        open_nodes.append(len(units) - 1)
        if draw(st.booleans()):
            hang(Kind.CONSTANT, draw(st.sampled_from(["1", '"x"'])), ":quant")
        if reentrant and draw(st.booleans()):
            hang(Kind.REFERENCE, f"v{draw(st.integers(0, size - 1))}", draw(st.sampled_from(roles)))
    return Amr(tuple(units))


WITHOUT_PYTORCH = [
    sys.executable,
    "-c",
    "import sys; sys.modules.update(torch=None, transformers=None); from leakdistill.cli import main; main()",
]


def metrics(folder):
    """A run's record of each update."""
    lines = map(json.loads, (folder / "metrics.jsonl").read_text().splitlines())
    return [line for line in lines if "loss" in line]


def losses(folder):
    return [(line["step"], line["loss"]) for line in metrics(folder)]


HOSTILE_TEXT = """<script>alert("x")</script> & it's \\N"""
HOSTILE_GRAPH = r"""(s / <script> :name "\"><img src=x onerror=alert(1)>" :mod (t / "a \\\" &lt; b"))"""
HOSTILE = f"# ::id <i>1\n# ::snt {HOSTILE_TEXT}\n{HOSTILE_GRAPH}\n"


class Page(HTMLParser):
    """A page's tags, attributes and texts, as a browser would read them."""

    def __init__(self, html):
        super().__init__()
        self.tags, self.attributes, self.texts = [], [], []
        self.feed(html)

    def handle_starttag(self, tag, attributes):
        self.tags.append(tag)
        self.attributes += attributes

    def handle_data(self, data):
        self.texts.append(data.strip())
