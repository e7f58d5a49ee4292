from itertools import pairwise
from statistics import fmean

import penman
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from leakdistill import read_corpus
from leakdistill.checking import nameless
from leakdistill.corpus import Example
from leakdistill.corpus.reader import entry_from_text
from leakdistill.hub import find_file, read_tokenizer
from leakdistill.linearization import Sort, Vocabulary, delinearize, first_fault, linearize
from tests.support import amr, cases, graphs


def assert_survives(graph, vocabulary):
    back = delinearize(linearize(graph, vocabulary).ids, vocabulary)
    assert not back.repaired
    assert nameless(amr(back.amr.format())) == nameless(graph)


@pytest.mark.parametrize("case", cases("graphs"), ids=lambda case: case["id"])
def test_awkward_graphs(vocabulary, case):
    assert_survives(amr(case["amr"]), vocabulary)


@pytest.mark.parametrize(
    "text", [r'(a / "a b" :unheard-of "\d" : -)', "(a / -01 :x-of-of (b / b-999 :-of a))"]
)
def test_labels_outside_the_vocabulary(vocabulary, text):
    assert_survives(amr(text), vocabulary)


def test_more_nodes_than_pointers(vocabulary):
    branches = " ".join(f":op1 (n{i} / cat :ARG0 n{299 - i})" for i in range(300))
    assert_survives(amr(f"(a / and {branches})"), vocabulary)


@given(graphs(max_nodes=12))
def test_any_graph(vocabulary, graph):
    assert_survives(graph, vocabulary)


@given(graphs(max_nodes=12))
def test_any_graph_with_one_token_for_its_last_brackets(vocabulary, graph):
    short = vocabulary.with_close_all()
    assert_survives(graph, short)
    *_, label, last, _ = short.show(linearize(graph, short).ids)
    assert label != ")" and last == "))"


@pytest.mark.parametrize(
    "tokens", ["(0 a :ARG0 )) </s>", "(0 a )) :ARG0 (1 b )) </s>", "(0 a ) )) </s>", "(0 a ))"]
)
def test_that_token_excuses_no_other_fault(vocabulary, tokens):
    short = vocabulary.with_close_all()
    assert delinearize(to_ids(tokens, short), short).repaired


@pytest.fixture(scope="module")
def returning(vocabulary):
    return vocabulary.with_close_all().with_named_returns()


@given(graphs(max_nodes=12))
def test_any_graph_with_named_returns_has_no_run_of_brackets(returning, graph):
    assert_survives(graph, returning)
    assert (")", ")") not in pairwise(returning.show(linearize(graph, returning).ids))


def test_a_return_to_a_node_past_the_pointers(returning):
    deep = "(d / dog :mod (e / big :degree (f / very)) :poss a)"
    branches = " ".join(f":op1 (n{i} / cat)" for i in range(200))
    assert_survives(amr(f"(a / and {branches} :op2 {deep})"), returning)


@pytest.mark.parametrize(
    ("tokens", "expected", "repaired"),
    [
        ("^ *0 :ARG1 *2", "(a / a :ARG0 (b / b :mod (c / c)) :ARG1 c)", False),
        ("^ *0 :ARG1 *1 ^ *2 :mod *0", "(a / a :ARG0 (b / b :mod (c / c :mod a)) :ARG1 b)", False),
        ("^ *7 :ARG1 *0", "(a / a :ARG0 (b / b :mod (c / c :ARG1 a)))", True),
        ("^ :ARG1 *0", "(a / a :ARG0 (b / b :mod (c / c :ARG1 a)))", True),
        (":mod ^ *0 :ARG1 *2", "(a / a :ARG0 (b / b :mod (c / c)) :ARG1 c)", True),
        ("^", "(a / a :ARG0 (b / b :mod (c / c)))", True),
    ],
)
def test_a_return_must_name_a_node(returning, tokens, expected, repaired):
    ids = to_ids(f"(0 a :ARG0 (1 b :mod (2 c {tokens} )) </s>", returning)
    assert delinearize(ids, returning) == (amr(expected), repaired)


@given(
    st.lists(st.sampled_from(["^ *0", "^ *1", "^ *2", ")", ":mod (1 a", ":mod (2 b", ":mod *2", ":mod *9"]))
)
def test_any_returns_give_a_graph_that_penman_reads(returning, steps):
    assert_valid(to_ids(" ".join(["(0 cat", *steps, ")) </s>"]), returning), returning)


def test_the_walk_itself(vocabulary):
    ids = linearize(amr("(w / want-01 :ARG1-of (b / boy :ARG0 w) :polarity -)"), vocabulary).ids
    assert "".join(vocabulary.show(ids)) == "(0want-01:ARG1-of(1boy:ARG0*0):polarity-)</s>"


def test_every_corpus_graph_survives_and_little_prince_is_compact(corpora):
    tokenizer = read_tokenizer(find_file("facebook/bart-base", "tokenizer.json"))
    prince = corpora / "little-prince"
    vocabulary = Vocabulary.build(tokenizer, [e.amr for e in read_corpus(prince / "train.txt")], 5)
    assert fmean(len(linearize(e.amr, vocabulary).ids) for e in read_corpus(prince)) <= 36
    examples = read_corpus([path for path in corpora.glob("*/*.txt*") if path.parent.name != "licences"])
    assert len(examples) > 36_000
    for example in examples:
        back = delinearize(linearize(example.amr, vocabulary).ids, vocabulary)
        assert (nameless(back.amr), back.repaired) == (nameless(example.amr), False)


def to_ids(text, vocabulary):
    symbols = {str(symbol): i for symbol, i in vocabulary.ids.items()} | {"</s>": vocabulary.eos}
    return [i for t in text.split() for i in ([symbols[t]] if t in symbols else vocabulary.subwords(" " + t))]


@pytest.mark.parametrize(
    ("tokens", "expected"),
    [
        ("</s>", "(a / amr-empty)"),
        ("(0 cat )", "(c / cat)"),
        ("2024 </s>", "(x / 2024)"),
        ("(0 cat :mod (1 big </s>", "(c / cat :mod (b / big))"),
        ("(0 cat ) :ARG0 (1 dog ) </s>", "(c / cat :ARG0 (d / dog))"),
        ("(0 cat (1 ) ) </s>", "(c / cat :mod (t / thing))"),
        ("(0 cat :ARG0 *7 :ARG1 ) </s>", "(c / cat)"),
        ("(0 ice cream :quant 9:30 ) </s>", '(i / ice-cream :quant "9:30")'),
        ("(0 cat :mod (0 cow :ARG0 *0 ) ) </s>", "(c / cat :mod (c2 / cow :ARG0 c))"),
    ],
)
def test_repairs(vocabulary, tokens, expected):
    assert delinearize(to_ids(tokens, vocabulary), vocabulary) == (amr(expected), True)


@pytest.mark.parametrize(
    ("tokens", "fault"),
    [
        ("(0 cat :mod (1 big ) ) </s>", ""),
        ("(0 cat :mod (1 big", ""),
        ("(0 cat :ARG0 *1 :mod (1 big ) ) </s>", ""),
        ("(0 cat :mod (1 big ) </s>", "(1 big ) </s>"),
        ("(0 cat :mod (1 big ) ) :ARG0 (2 dog ) </s>", "(1 big ) )"),
        ("(0 cat :ARG0 *7 :mod (0 big ) ) </s>", "(0 cat :ARG0 *7"),
        ("(0 cat :mod (1 cow :ARG0 (1 dog ) ) ) </s>", "(1 cow :ARG0 (1"),
        ("(0 cat :mod (1 ice cream ) ) </s>", "(1 ice cream"),
    ],
)
def test_the_first_fault(vocabulary, tokens, fault):
    ids = to_ids(tokens, vocabulary)
    assert ids[first_fault(ids, vocabulary)] == to_ids(fault, vocabulary)


def assert_valid(ids, vocabulary):
    graph, repaired = delinearize(ids, vocabulary)
    if vocabulary.eos in ids:
        assert bool(ids[first_fault(ids, vocabulary)]) == repaired
    entry = entry_from_text(graph.format(), "output")
    assert isinstance(entry, Example)
    assert entry.amr == graph
    assert len(penman.loads(graph.format())) == 1
    return repaired


@settings(max_examples=500)
@given(st.data())
def test_any_ids_repair_to_a_graph_that_penman_reads(vocabulary, data):
    by_sort = [st.sampled_from([i for s, i in vocabulary.ids.items() if s.sort is sort][:6]) for sort in Sort]
    ids = data.draw(st.lists(st.one_of(st.integers(0, len(vocabulary) + 1), *by_sort), max_size=60))
    assert assert_valid(ids, vocabulary) or vocabulary.eos in ids


def test_endless_nesting_is_repaired(vocabulary):
    assert assert_valid(to_ids("(0 a :mod " * 3000, vocabulary), vocabulary)
