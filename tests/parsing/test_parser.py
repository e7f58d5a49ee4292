import gc
from itertools import count, islice

import numpy as np
import penman
import pytest
import torch

from leakdistill import Parser, read_corpus
from leakdistill.errors import SettingError
from leakdistill.linearization import linearize
from leakdistill.parsing.engine import Detour, Hypothesis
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
    monkeypatch.setattr(parser.engine, "search", lambda sources, beam, detour: beams)
    monkeypatch.setattr(parser, "retries", 0)
    assert [(r.amr, r.status) for r in parser.parse_many(["a", "b"])] == [
        ("(d / dog)", "ok"),
        ("(c / cat)", "repaired"),
    ]


@pytest.mark.parametrize(("retries", "status"), [(1, "repaired"), (2, "ok"), (5, "ok")])
def test_a_search_goes_on_from_before_its_fault(parser, monkeypatch, retries, status):
    graphs = [amr(f"(s / see :ARG0 (x / {word}))") for word in ("cat", "dog", "cow")]
    cat, dog, cow = (linearize(graph, parser.model.vocabulary) for graph in graphs)
    unclosed = [[*ids[:-2], ids[-1]] for ids in (cat.ids, dog.ids)]
    answers, detours = [*unclosed, cow.ids], []

    def search(sources, beam, detour):
        detours.append(detour)
        return [[Hypothesis(answers.pop(0), -1)]]

    monkeypatch.setattr(parser.engine, "search", search)
    monkeypatch.setattr(parser, "retries", retries)
    result = parser.parse("a")
    assert result.status == status
    assert ("cow" if status == "ok" else "cat") in result.amr
    at = next(i for i, token in enumerate(cow.ids) if str(parser.model.vocabulary.symbol(token)) == "(1")
    prefix, root, faults = cow.ids[:at], cow.ids[:1], [ids[at:] for ids in unclosed]
    assert detours == [None, (prefix, [faults[0], root]), (prefix, [*faults, root])][: retries + 1]


@pytest.mark.parametrize(("offered", "status"), [(1, "repaired"), (2, "ok")])
def test_a_retry_may_not_stop_short(parser, monkeypatch, offered, status):
    graphs = [amr("(s / see)"), amr("(s / see :ARG0 (c / cat) :ARG1 (d / dog))")]
    short, whole = (linearize(graph, parser.model.vocabulary).ids for graph in graphs)
    unclosed = [*whole[:-2], whole[-1]]

    def search(sources, beam, detour):
        return [[Hypothesis(ids, -1) for ids in ([short, whole][:offered] if detour else [unclosed])]]

    monkeypatch.setattr(parser.engine, "search", search)
    result = parser.parse("a")
    assert result.status == status
    assert "dog" in result.amr


@pytest.mark.parametrize("beam", [1, 3])
@pytest.mark.parametrize("kept", [0, 2])
def test_both_engines_keep_to_a_detour(parser, torch_parser, beam, kept):
    source = parser.model.vocabulary.encode_words(split_words("He didn't go.")).ids
    for engine in parser.engine, torch_parser.engine:
        ids = engine.search([source], beam)[0][0].ids
        [found] = engine.search([source], beam, Detour(ids[:kept], [ids[kept : kept + 2]]))
        assert all(one.ids[:kept] == ids[:kept] and one.ids[: kept + 2] != ids[: kept + 2] for one in found)


def test_a_detour_does_not_raise_the_confidence(parser, torch_parser):
    source = parser.model.vocabulary.encode_words(split_words("He didn't go.")).ids
    for engine in parser.engine, torch_parser.engine:
        [[free]] = engine.search([source], 1)
        [[led]] = engine.search([source], 1, Detour(free.ids[:-2], [free.ids[:1]]))
        assert led == (free.ids, pytest.approx(free.log_probability, rel=0.2))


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
