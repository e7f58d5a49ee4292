import math
from itertools import permutations

import numpy as np
import pytest

from leakdistill import compare, score
from leakdistill.corpus import format_entry
from leakdistill.errors import InputError
from leakdistill.scoring import evaluate
from leakdistill.scoring.wwlk import transport_cost
from tests.support import SAMPLE, write


def corpus(path, *entries):
    """Each entry is "id sentence", with - for none. Its graph is its sentence's word."""
    blocks = []
    for entry in entries:
        values = dict(zip(("id", "snt"), entry.split(), strict=True))
        blocks.append(format_entry({k: v for k, v in values.items() if v != "-"}, f"(x / {values['snt']})"))
    return write(path, "".join(blocks))


@pytest.mark.parametrize(
    ("predicted", "gold"),
    [
        (["b bee", "a ant"], ["a ant", "b bee"]),
        (["1 ant", "2 bee"], ["b ant", "a bee"]),
        (["1 ant", "2 bee"], ["2 ant", "1 bee"]),
        (["1 ant", "2 bee"], ["2 bee", "1 ant"]),
        (["2 bee", "1 ant"], ["1 ant", "2 bee"]),
        (["1 ant", "3 cat", "2 bee"], ["a ant", "b bee", "c cat"]),
        (["- Ant", "- bee"], ["a ant", "b bee"]),
    ],
)
def test_pairing(tmp_path, predicted, gold):
    assert score(corpus(tmp_path / "p", *predicted), corpus(tmp_path / "g", *gold)).smatch.f1 == 1


@pytest.mark.parametrize(
    ("predicted", "message"),
    [
        (["a ant"], "g:7: no prediction has the id b. There are 1 predictions and 2 gold"),
        (["- ant"], "g:7: graph 2 has no counterpart"),
        (["a ant", "b bee", "c cat"], "p:11: no gold graph has the id c"),
        (["a ant", "a bee"], "p:7: the id a is used twice"),
        (["- bee", "- ant"], "p:2: the sentence is 'bee', but .*g:3 has 'ant'"),
        (["a ant", "b cow"], "p:7: the sentence is 'cow'"),
    ],
)
def test_files_that_do_not_belong_together(tmp_path, predicted, message):
    with pytest.raises(InputError, match=message):
        score(corpus(tmp_path / "p", *predicted), corpus(tmp_path / "g", "a ant", "b bee"))


def test_an_unreadable_prediction_matches_nothing_but_unreadable_gold_is_an_error(tmp_path):
    broken, sound = (
        write(tmp_path / "p", "(a / ant\n\n(b / bee)"),
        write(tmp_path / "g", "(a / ant)\n(b / bee)"),
    )
    report = score(broken, sound, breakdown=True)
    assert (report.smatch.matched, report.smatch.predicted, report.smatch.gold) == (2, 2, 4)
    assert "p:1: the graph is never closed" in report.unreadable[0]
    with pytest.raises(InputError, match="p:1: unreadable gold graph"):
        score(sound, broken)


def test_breakdown():
    person = '(p / person :wiki "Al" :name (n / name :op1 "Al") :mod (b / big) :mod (o / old))'
    gold = f"(w / want-01 :polarity - :ARG0 {person} :ARG1 (g / go-02 :ARG0 p))"
    predicted = f"(w / want-01 :ARG0 {person.replace('Al', 'Bo', 1)} :ARG2 (g / go-01 :polarity - :ARG0 p))"
    found = score([predicted], [gold], breakdown=True).breakdown
    assert {name: (c.matched, c.predicted, c.gold) for name, c in found.items()} == {
        "unlabeled": (13, 16, 16),
        "no_wsd": (13, 16, 16),
        "concepts": (5, 6, 6),
        "named_entities": (1, 1, 1),
        "negations": (0, 1, 1),
        "wikification": (0, 1, 1),
        "reentrancies": (4, 5, 5),
        "srl": (4, 6, 6),
    }


def test_by_length():
    graphs = [f"# ::snt {'a ' * words}\n(a / ant)" for words in (10, 11, 20, 99, 0)]
    groups = score(graphs, graphs).by_length
    assert {name: group.sentences for name, group in groups.items()} == {
        "1-10": 1,
        "11-20": 2,
        "41+": 1,
        "unknown": 1,
    }


def test_the_interval_is_that_of_a_proportion_and_repeats():
    gold, predicted = ["(a / ant)"] * 400, ["(a / ant)", "(b / bee)"] * 200
    low, high = score(predicted, gold, convention="amr-evaluation").interval
    assert (low, high) == pytest.approx((0.5 - 1.96 * 0.025, 0.5 + 1.96 * 0.025), abs=0.006)
    assert score(predicted, gold, convention="amr-evaluation").interval == (low, high)


def test_compare():
    gold = ["(a / ant)"] * 40
    worse = ["(b / bee :mod 1)"] + ["(b / bee)"] * 19 + gold[20:]
    result = compare(worse, gold, gold)
    assert result.smatch.interval[0] > 0
    assert result.smatch.p_value < 0.001
    assert result.breakdown["concepts"].difference == 0.5
    assert [(row.id, row.a, row.b) for row in result.most_different(2)] == [("1", 0.4, 1), ("2", 0.5, 1)]
    same = compare(worse, worse, gold).smatch
    assert (same.difference, same.interval, same.p_value) == (0, (0, 0), 1)


def test_several_processes_give_the_same_report(monkeypatch, sample):
    shifted = [example.amr.format() for example in (*sample[1:], sample[0])]
    monkeypatch.setattr(evaluate, "_WORK_PER_PROCESS", 1)
    assert score(shifted, SAMPLE, jobs=2) == score(shifted, SAMPLE, jobs=1)


@pytest.mark.parametrize("header", ["", "3 2\n"], ids=["glove", "word2vec"])
def test_wwlk_against_numbers_worked_out_from_its_definition(tmp_path, header):
    vectors = write(tmp_path / "v.txt", header + "cat 1 0\ndog 0.6 0.8\nmod 0 1\n")
    report = score(["(c / cat)"], ["(d / dog-01)"], vectors=vectors)
    assert report.wwlk == pytest.approx(1 - math.dist((1, 0), (0.6, 0.8)))
    assert "vectors:v.txt@" in report.signature

    # cat - mod - cat: both kinds of node reach (1, 1), (2, 2) and (4, 4). A lone cat stays at (1, 0).
    lone, cat, mod = (
        [*start, *rest]
        for start, rest in [((1, 0), (1, 0) * 3)] + [(s, (1, 1, 2, 2, 4, 4)) for s in np.eye(2)]
    )
    far = [math.dist(np.divide(lone, 2), np.divide(node, math.sqrt(43))) for node in (cat, cat, mod)]
    assert score(["(c / cat)"], ["(c / cat :mod (d / cat))"], vectors=vectors).wwlk == pytest.approx(
        1 - np.mean(far)
    )
    unknown = "(z / zebra :ARG0-of (r / run-01) :polarity -)"
    assert score(
        [unknown], ["(r / run-01 :ARG0 (z / zebra :polarity -))"], vectors=vectors
    ).wwlk == pytest.approx(1)


def test_a_bad_vector_file_names_its_line(tmp_path):
    with pytest.raises(InputError, match=r"v\.txt:2: expected a word and 2 numbers"):
        score(["(c / cat)"], ["(c / cat)"], vectors=write(tmp_path / "v.txt", "dog 1 2\ncat 1\n"))


def test_transport_is_exact():
    distances = np.random.default_rng(0).random((2, 3))
    best = min(distances[np.arange(6) // 3, np.array(order) // 2].mean() for order in permutations(range(6)))
    assert transport_cost(distances) == pytest.approx(best)


def test_default_vectors_know_like_from_unlike(corpora):
    kitten, treaty = (score([f"(x / {word})"], ["(c / cat)"], wwlk=True) for word in ("kitten", "treaty"))
    assert kitten.wwlk > treaty.wwlk
    assert "all-MiniLM-L6-v2" in kitten.signature
