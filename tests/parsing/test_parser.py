import gc
from itertools import count, islice

import numpy as np
import penman
import pytest
import torch

from leakdistill import Parser, read_corpus
from leakdistill.errors import SettingError
from leakdistill.linearization import linearize
from leakdistill.parsing.engine import Hypothesis
from leakdistill.parsing.parser import WINDOW
from leakdistill.text import split_words
from tests.support import amr


@pytest.fixture(scope="module")
def torch_parser(trained):
    return Parser.load(trained, device="cpu", engine="torch")


def test_a_result(parser):
    result = parser.parse("He didn't go.", align=True)
    assert (result.id, result.text, result.status) == ("1", "He didn't go.", "ok")
    assert isinstance(result.graph, penman.Graph)
    assert ("g", ":polarity", "-") in result.graph.triples
    assert 0.3 < result.confidence <= 1
    assert [tuple(node) for node in result.alignment] == [
        ("g", None, "go-02", 10, 12),
        ("g", ":polarity", "-", 6, 9),
        ("h", None, "he", 0, 2),
    ]


@pytest.mark.parametrize("beam", [1, 3])
def test_the_engines_agree(parser, torch_parser, few, beam):
    texts = [example.text for example in read_corpus(few)]
    ours, theirs = (list(p.parse_many(texts, beam=beam)) for p in (parser, torch_parser))
    assert [(r.amr, r.status) for r in ours] == [(r.amr, r.status) for r in theirs]
    assert [r.confidence for r in ours] == pytest.approx([r.confidence for r in theirs], abs=0.02)


def test_the_engines_agree_on_attention(parser, torch_parser, few):
    vocabulary, examples = parser.model.vocabulary, read_corpus(few)
    sources = [vocabulary.encode_words(split_words(example.text)).ids for example in examples]
    targets = [linearize(example.amr, vocabulary).ids for example in examples]
    for ours, theirs in zip(
        *(p.engine.attention(sources, targets) for p in (parser, torch_parser)), strict=True
    ):
        np.testing.assert_allclose(ours, theirs / theirs.sum(axis=1, keepdims=True), atol=0.05)


def test_a_graph_does_not_depend_on_its_neighbours(parser, sample):
    texts = [example.text for example in sample[:20]] + ["and so on " * 12]
    assert [result.amr for result in parser.parse_many(texts)] == [parser.parse(text).amr for text in texts]


def test_parse_many_is_lazy(parser):
    numbers = count()
    assert [r.status for r in islice(parser.parse_many("" for _ in numbers), 2)] == ["empty", "empty"]
    assert next(numbers) == WINDOW


def test_a_well_formed_beam_wins_and_a_cut_one_is_repaired(parser, monkeypatch):
    cat, dog = (linearize(amr(f"(x / {word})"), parser.model.vocabulary).ids for word in ("cat", "dog"))
    beams = [
        [Hypothesis(cat[:-1], -0.1), Hypothesis(dog, -1)],
        [Hypothesis(cat[:-1], -0.1), Hypothesis(dog[1:], -1)],
    ]
    monkeypatch.setattr(parser.engine, "search", lambda sources, beam, banned: beams)
    monkeypatch.setattr(parser, "retries", 0)
    assert [(r.amr, r.status) for r in parser.parse_many(["a", "b"])] == [
        ("(d / dog)", "ok"),
        ("(c / cat)", "repaired"),
    ]


@pytest.mark.parametrize(("retries", "status"), [(1, "repaired"), (2, "ok"), (5, "ok")])
def test_a_search_is_made_again_with_its_faults_banned(parser, monkeypatch, retries, status):
    cat, dog, cow = (linearize(amr(f"(x / {w})"), parser.model.vocabulary).ids for w in ("cat", "dog", "cow"))
    unclosed = [[*ids[:-2], ids[-1]] for ids in (cat, dog)]
    searches = []

    def search(sources, beam, banned):
        searches.append(list(banned))
        return [[Hypothesis(next(ids for ids in [*unclosed, cow] if ids not in banned), -1)]]

    monkeypatch.setattr(parser.engine, "search", search)
    monkeypatch.setattr(parser, "retries", retries)
    result = parser.parse("a")
    assert (result.status, result.amr) == (status, "(c / cow)" if status == "ok" else "(c / cat)")
    assert searches == [[], unclosed[:1], unclosed][: retries + 1]


@pytest.mark.parametrize("beam", [1, 3])
def test_both_engines_keep_to_a_ban(parser, torch_parser, beam):
    source = parser.model.vocabulary.encode_words(split_words("He didn't go.")).ids
    for engine in parser.engine, torch_parser.engine:
        start = engine.search([source], beam)[0][0].ids[:2]
        assert all(ids[:2] != start for ids, _ in engine.search([source], beam, [start])[0])


@pytest.mark.parametrize("engine", ["int8", "torch"])
def test_the_longest_sentence_is_parsed_and_one_more_token_is_too_long(trained, engine):
    parser = Parser.load(trained, beam=1, engine=engine, device="cpu")
    fits, over = parser.parse_many(
        "." + " ," * n for n in (parser.model.max_tokens - 3, parser.model.max_tokens - 2)
    )
    assert fits.status in ("ok", "repaired")
    assert (over.status, over.amr) == ("too-long", "(a / amr-empty)")


def test_misuse(parser, trained):
    with pytest.raises(TypeError, match="call parse"):
        parser.parse_many("One sentence.")
    with pytest.raises(TypeError, match="sentence 2 is a NoneType"):
        list(parser.parse_many(["a", None]))
    with pytest.raises(SettingError, match="beam"):
        parser.parse("a", beam=0)
    with pytest.raises(SettingError, match="retries"):
        Parser.load(trained, retries=-1)
    with pytest.raises(SettingError, match="cannot use the device"):
        Parser.load(trained, device="abacus")


def test_the_int8_engine_leaves_pytorch_its_threads(trained):
    torch.set_num_threads(2)
    try:
        Parser.load(trained, device="cpu", threads=1).parse("Hi")
        gc.collect()
        assert torch.get_num_threads() == 2
    finally:
        torch.set_num_threads(1)


@pytest.mark.parametrize("beam", [1, 3])
def test_a_sentence_keeps_its_own_limit_beside_a_longer_one(go, beam):
    engine = Parser.load(go(steps=1, learning_rate=1e-6).folder, device="cpu", threads=1).engine
    short, long = [0, 40, 41, 2], [0, *range(40, 70), 2]
    together = engine.search([short, long], beam)
    assert [max(len(ids) for ids, _ in found) for found in together] == [128, 160]  # It never learnt to stop.
    assert [ids for ids, _ in together[0]] == [ids for ids, _ in engine.search([short], beam)[0]]
