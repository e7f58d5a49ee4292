import numpy as np
import pytest

from leakdistill.corpus import parse_amr
from leakdistill.wag import build_wag
from tests.support import WORKED_GRAPH

TOKENS = ["Here", ",", "it", "is", "a", "country", "with", "free", "dom", "of", "speech", "."]


def worked_example(kind):
    amr, markers = parse_amr(WORKED_GRAPH)
    subwords = {unit: [7, 8] if word == 7 else [word + (word > 7)] for unit, (word,) in markers.items()}
    return amr, build_wag(amr, subwords, len(TOKENS), kind)


def test_full_wag_of_the_worked_example():
    amr, wag = worked_example("full")
    matrix = wag.adjacency()
    assert [amr.units[unit].label for unit in wag.extras] == [":location"]
    assert (matrix.shape, len(wag.edges)) == ((13, 13), 9)
    row = {TOKENS[i]: round(float(matrix[7, i]), 3) for i in np.flatnonzero(matrix[7])}
    assert row == {"free": 0.25, "with": 0.289, "of": 0.289, "dom": 0.354}
    assert matrix[1].tolist() == np.eye(13)[1].tolist()
    assert (matrix == matrix.T).all()


def test_contracted_wag_of_the_worked_example():
    _, wag = worked_example("contracted")
    assert (len(wag), len(wag.edges)) == (12, 8)
    assert (TOKENS.index("Here"), TOKENS.index("country")) in wag.edges


@pytest.mark.parametrize(
    ("graph", "kind", "extras", "edges"),
    [
        ("(a / and~0 :op1~0 (p / person) :op2~0 (q / person))", "full", 2, ((0, 3), (0, 4))),
        ("(p / person~1 :ARG0-of~1 (t / teach-01~1))", "full", 0, ()),
        ("(h / hurt-01~1 :ARG0~1 (i / i~0) :ARG1 i~2)", "full", 1, ((0, 1), (0, 3), (1, 3))),
        ("(a / and :op1 (b / boy~0) :op2 (g / girl~2))", "contracted", 0, ((0, 2),)),
        ("(a / and :op1 (p / person) :op2 (b / boy~1) :op3 (g / girl~2))", "contracted", 0, ((1, 2),)),
        ("(a / and :op1 (b / boy))", "contracted", 0, ()),
    ],
)
def test_merging_and_extra_nodes(graph, kind, extras, edges):
    wag = build_wag(*parse_amr(graph), 3, kind)
    assert (len(wag.extras), wag.edges) == (extras, edges)


def test_directed_edges_run_down_the_graph_and_along_the_sentence():
    graph, _ = parse_amr("(s / sleep-01 :ARG0 (b / boy))")
    wag = build_wag(graph, {0: [1], 2: [0]}, 3, directed=True)
    assert wag.edges == ((0, 1), (1, 2), (1, 3), (3, 0))
    # Each node has one edge in and its own, so every weight is 1 / sqrt(2 · 2).
    assert wag.adjacency().tolist() == [
        [0.5, 0, 0, 0.5],
        [0.5, 0.5, 0, 0],
        [0, 0.5, 0.5, 0],
        [0, 0.5, 0, 0.5],
    ]
