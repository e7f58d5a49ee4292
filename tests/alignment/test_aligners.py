from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from leakdistill import read_corpus
from leakdistill.alignment.agreement import agreement
from leakdistill.alignment.attention import align_by_attention
from leakdistill.alignment.lexical import align_corpus, align_graph
from leakdistill.corpus import Example, format_example
from leakdistill.errors import InputError
from leakdistill.text import split_words
from tests.support import WORKED_GRAPH, WORKED_TEXT, amr, cases


def words_of(text, graph, alignment):
    """Each aligned unit as label=words, in written order."""
    return [f"{graph.units[u].label}={text[spans[0][0] : spans[-1][1]]}" for u, spans in alignment.items()]


def test_the_worked_example():
    (example,) = align_corpus([Example(WORKED_TEXT, amr(WORKED_GRAPH))])
    assert format_example(example) == f"# ::tok {WORKED_TEXT}\n{WORKED_GRAPH}\n\n"


@pytest.mark.parametrize(
    ("text", "graph", "expected"),
    [
        (
            "The teacher thought",
            "(t / think-01 :ARG0 (p / person :ARG0-of (e / teach-01)))",
            ["think-01=thought", "person=teacher"],
        ),
        (
            "She can't give up",
            "(p / possible-01 :polarity - :ARG1 (g / give-up-07))",
            ["possible-01=ca", "-=n't", "give-up-07=give up"],
        ),
        (
            "His unhappy dog",
            "(d / dog :poss (h / he) :mod (a / happy-01 :polarity -))",
            ["he=His", "-=unhappy"],
        ),
        ("two hundred and six", "(c / cat :quant 206)", ["206=two hundred and six"]),
        ("on June 3rd", "(d / date-entity :month 6 :day 3)", ["date-entity=June", "6=June", "3=3rd"]),
        (
            "in New York",
            '(c / city :name (n / name :op1 "New" :op2 "York"))',
            ["city=New York", '"York"=York'],
        ),
        ("Italian food", '(f / food :mod (c / country :name (n / name :op1 "Italy")))', ["country=Italian"]),
        (
            "a taller man",
            "(m / man :ARG1-of (h / have-degree-91 :ARG2 (t / tall) :ARG3 (o / more)))",
            ["have-degree-91=taller"],
        ),
        ("slept in the big bed", "(s / sleep-01 :location (b / bed :mod (g / big)))", [":location=in"]),
        ("Who left?", "(l / leave-11 :ARG0 (a / amr-unknown))", ["amr-unknown=Who"]),
    ],
)
def test_rules(text, graph, expected):
    assert set(expected) <= set(words_of(text, amr(graph), align_graph(text, amr(graph))))


def test_structure_chooses_among_repeated_words():
    text = "The big dog barked and then the small dog ran"
    graph = amr("(a / and :op2 (r / run-02 :ARG0 (d / dog :mod (s / small))) :op1 (e / dog :mod (b / big)))")
    alignment = align_graph(text, graph)
    assert [alignment[graph.variables[name]][0][0] for name in "de"] == [
        text.rindex("dog"),
        text.index("dog"),
    ]


def test_statistics_find_what_rules_miss():
    fillers = ["soon", "gladly", "twice", "home", "sadly"]
    examples = [
        Example(f"We {word} , , , , , purchased", amr("(b / buy-01 :ARG0 (w / we))")) for word in fillers
    ]
    first = align_corpus(examples)[0]
    assert "buy-01=purchased" in words_of(first.text, first.amr, first.alignment)
    assert "buy-01=purchased" not in words_of(first.text, first.amr, align_graph(first.text, first.amr))


@given(st.sampled_from(cases("graphs")), st.text() | st.sampled_from([c["text"] for c in cases("sentences")]))
def test_any_sentence_with_any_graph_gives_spans_of_its_words(case, text):
    spans = {span for found in align_graph(text, amr(case["amr"])).values() for span in found}
    assert spans <= {(word.start, word.end) for word in split_words(text)}


def test_node_f1_against_the_alignments_that_people_made(corpora):
    gold = read_corpus(corpora / "alignments" / "leamr.amr.txt")
    assert agreement(align_corpus(replace(example, alignment=None) for example in gold), gold).f1 >= 0.94


def test_attention_takes_the_best_word_and_follows_the_rules():
    text = "Who met Ann ?"
    graph = amr('(m / meet-03 :ARG0 (a / amr-unknown) :ARG1 (p / person :name (n / name :op1 "Ann")))')
    attention = np.tile(np.float32([0, 0.3, 0, 0.1, 0.9]), (len(graph.units), 1))  # Most on punctuation.
    attention[-1] = [0, 0.3, 0.2, 0.2, 0]  # "Ann" is two subwords, which win only together.
    rows, columns = (
        [range(i, i + 1) for i in range(len(graph.units))],
        [range(1), range(1, 2), range(2, 4), range(4, 5)],
    )
    found = words_of(text, graph, align_by_attention(graph, split_words(text), attention, rows, columns))
    assert {"meet-03=met", "amr-unknown=Who", "person=Ann", "name=Ann", '"Ann"=Ann'} <= set(found)


def test_an_endless_sentence_is_refused():
    with pytest.raises(InputError, match=r"a\.txt:3: .* too many to align"):
        align_corpus([Example("cat " * 5000, amr("(c / cat)"), path="a.txt", line=3)])
