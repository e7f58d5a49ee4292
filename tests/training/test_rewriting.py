import random

import pytest
from hypothesis import given
from hypothesis import strategies as st

from leakdistill import Parser, score
from leakdistill.alignment.lexical import align_corpus
from leakdistill.corpus import Example, Kind, format_example
from leakdistill.corpus.order import in_sentence_order
from leakdistill.training.recipe import Recipe
from leakdistill.training.rewriting import casual, rewritten, without_wiki
from tests.support import amr, graphs, write

PARIS = '(l / leave-11 :ARG1 (c / city :wiki "Paris" :name (n / name :op1 "Paris")) :ARG0 (h / he))'


def aligned(text, graph):
    return align_corpus([Example(text, amr(graph))])[0]


def words_by_label(example):
    return sorted(
        (example.amr.units[unit].label.removesuffix("-of"), example.text[slice(*spans[0])])
        for unit, spans in example.alignment.items()
    )


@pytest.mark.parametrize(
    ("text", "written", "expected"),
    [
        (
            "The boy wants to go",
            "(w / want-01 :ARG1 (g / go-02 :ARG0 (b / boy :ARG0-of w)))",
            "(w / want-01 :ARG0 (b / boy) :ARG1 (g / go-02 :ARG0 b))",
        ),
        (
            "Tall boys who sing",
            "(b / boy :ARG0-of (s / sing-01) :mod (t / tall))",
            "(b / boy :mod (t / tall) :ARG0-of (s / sing-01))",
        ),
        (
            "Gold rings",
            "(r / ring :consist-of (g / gold) :mod g)",
            "(r / ring :consist-of (g / gold) :mod g)",
        ),
        (
            "Ice after fire",
            "(a / and :op10 (i / ice) :op2 (f / fire))",
            "(a / and :op2 (f / fire) :op10 (i / ice))",
        ),
        (
            "Old Rome",
            '(c / city :mod (o / old) :name (n / name :op1 "Rome"))',
            '(c / city :name (n / name :op1 "Rome") :mod (o / old))',
        ),
    ],
)
def test_sentence_order(text, written, expected):
    example = aligned(text, written)
    assert in_sentence_order(example).amr == amr(expected)
    assert words_by_label(in_sentence_order(example)) == words_by_label(example)


@given(graphs(max_nodes=7), st.randoms(use_true_random=False))
def test_any_order_keeps_the_triples_and_defines_a_node_before_its_references(graph, rng):
    spans = {node: [(start := rng.randrange(9), start + 1)] for node in graph.nodes if rng.random() < 0.7}
    before = Example("x" * 9, graph, alignment=spans)
    after = in_sentence_order(before)
    assert amr(after.amr.format()) == after.amr
    assert len(after.amr.units) == len(graph.units)
    for convention in ("smatch", "amr-evaluation"):
        assert score([after], [before], convention=convention).smatch.f1 == 1
    for i, unit in enumerate(after.amr.units):
        assert unit.kind is not Kind.REFERENCE or after.amr.variables[unit.label] < i


def test_wiki_goes_and_the_alignment_follows():
    example = aligned("He left Paris.", PARIS)
    stripped = without_wiki(example)
    assert stripped.amr == amr(PARIS.replace(':wiki "Paris"', ""))
    assert words_by_label(stripped) == words_by_label(example)


def test_casual_typing_keeps_acronyms_and_offsets():
    example = Example("Did İzmir and I see NASA?", amr("(s / see-01)"))
    assert {casual(example, random.Random(seed)).text for seed in range(30)} == {
        "did İzmir and i see NASA ",
        "did İzmir and i see NASA?",
        "Did İzmir and I see NASA ",
    }


def test_by_default_nothing_is_rewritten(sample):
    assert rewritten(sample, Recipe(), aligned=False) == sample


def test_a_run_learns_the_rewritten_graph(go, tmp_path):
    data = write(tmp_path / "paris.txt", format_example(Example("", amr(PARIS), {"snt": "He left Paris."})))
    settings = {"strip_wiki": True, "branch_order": "sentence", "masking": 0, "dropout": 0}
    settings |= {"close_all": True, "named_returns": True}
    folder = go(recipe="baseline-small", data=data, steps=250, learning_rate=1e-2, **settings).folder
    expected = '(l / leave-11 :ARG0 (h / he) :ARG1 (c / city :name (n / name :op1 "Paris")))'
    assert Parser.load(folder).parse("He left Paris.").tree == amr(expected)
