import json
import re
from itertools import combinations
from xml.etree import ElementTree

import pytest
from hypothesis import given

from leakdistill.corpus import Example
from leakdistill.drawing.diagram import Grouping, amr_diagram, unit_diagram
from leakdistill.drawing.svg import to_svg
from tests.support import (
    HOSTILE,
    HOSTILE_GRAPH,
    HOSTILE_TEXT,
    WORKED_GRAPH,
    WORKED_TEXT,
    Page,
    amr,
    cases,
    graphs,
    write,
)

SVG = "{http://www.w3.org/2000/svg}"
LABELS = [unit.label for unit in amr(HOSTILE_GRAPH).units]


def texts(svg):
    return [text.text for text in ElementTree.fromstring(svg).iter(f"{SVG}text")]


@pytest.fixture
def draw(run, tmp_path):
    return lambda corpus, *options, **more: run("draw", write(tmp_path / "in.txt", corpus), *options, **more)


@given(graphs(max_nodes=25))
def test_boxes_never_overlap_or_leave_the_picture(graph):
    example = Example("Some words stand above it", graph)
    for diagram in amr_diagram(example), unit_diagram(example, Grouping(example)):
        rectangles = ElementTree.fromstring(to_svg([diagram])).iter(f"{SVG}rect")
        frame, *boxes = [[float(r.get(key)) for key in ("x", "y", "width", "height")] for r in rectangles]
        assert len(boxes) == 5 + len(graph.nodes) + len(list(graph.edges()))
        for (x, y, w, h), (u, v, across, down) in combinations(boxes, 2):
            assert x + w <= u or u + across <= x or y + h <= v or v + down <= y
        assert all(
            frame[0] < x < x + w < frame[0] + frame[2] and y + h < frame[1] + frame[3] for x, y, w, h in boxes
        )


def test_the_worked_example_in_each_view(draw):
    def named(view):
        record = json.loads(
            draw(f"# ::tok {WORKED_TEXT}\n{WORKED_GRAPH}", "--view", view, "--format", "json")[0]
        )
        return record["nodes"], {" ".join(record["nodes"][i] for i in edge) for edge in record["edges"]}

    shared = {"it is", "is country", "country with", "with freedom", "freedom of", "of speech"}
    assert named("full") == (
        [*WORKED_TEXT.split(), ":location"],
        shared | {"Here :location", "country :location"},
    )
    assert named("contracted") == (WORKED_TEXT.split(), shared | {"Here country"})
    assert named("amr")[1] == {"country here", "country it", "country free-04", "free-04 speak-01"}


def test_a_loop_is_kept_apart_from_the_edges(draw):
    record = json.loads(draw("(a / a :ARG0 a :polarity -)", "--format", "json")[0])
    assert (record["edges"], record["roles"], record["loops"]) == ([[0, 1]], [":polarity"], [[0, ":ARG0"]])


def test_markup_stays_text_in_svg_and_html(draw):
    assert set(LABELS) <= set(texts(draw(HOSTILE)[0]))
    for view in ("amr", "full", "contracted"):
        page = Page(draw(HOSTILE, "--view", view, "--format", "html")[0])
        assert HOSTILE_TEXT in page.texts
        assert not {"script", "img", "i", "link"} & set(page.tags)
        assert not {"src", "href", "onerror"} & dict(page.attributes).keys()


def test_markup_stays_text_in_dot(draw):
    quoted = re.findall(r'label="((?:[^"\\]|\\.)*)"', draw(HOSTILE, "--format", "dot")[0])
    shown = {re.sub(r"\\(.)", r"\1", label).replace("&amp;", "&") for label in quoted}
    assert shown == {HOSTILE_TEXT, *LABELS}


@pytest.mark.parametrize("view", ["amr", "full", "contracted"])
def test_awkward_and_deep_graphs_give_one_valid_picture(draw, view):
    deep = "".join(f"(v{n} / x :mod " for n in range(198)) + "-" + ")" * 198
    entries = [deep, '(b / bell :value "\x07")', *(case["amr"] for case in cases("graphs"))]
    drawn = texts(
        draw(
            "".join(f"# ::snt A \x07 bell rang once and then twice more.\n{entry}\n\n" for entry in entries),
            "--view",
            view,
        )[0]
    )
    assert drawn.count("A") >= len(entries)


def test_the_format_follows_the_name_and_mistakes_are_explained(draw, tmp_path):
    draw("(a / a)", "-o", tmp_path / "a.dot")
    assert (tmp_path / "a.dot").read_text().startswith("digraph {")
    assert "does not write png" in draw("(a / a)", "-o", tmp_path / "a.png", status=2)[1]
    assert "in.txt:1: the graph has no sentence" in draw("(a / a)", "--view", "full", status=2)[1]


def test_a_parse_shows_itself_in_jupyter(parser, sample):
    result = parser.parse(sample[0].text, align=True)
    assert {result.tree.units[i].label for i in result.tree.nodes} <= set(texts(result._repr_svg_()))
