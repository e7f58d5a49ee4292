import shutil
import subprocess
import sys

import pytest
import spacy
from spacy.tokens import Doc

from leakdistill import Parser, read_corpus
from leakdistill.errors import ModelError


@pytest.fixture
def texts(few):
    return [example.text for example in read_corpus(few)]


def pipeline(model, *before):
    nlp = spacy.blank("en")
    for name in before:
        nlp.add_pipe(name)
    nlp.add_pipe("leakdistill", config={"model": str(model), "beam": 2, "threads": 1})
    return nlp


@pytest.mark.parametrize("before", [(), ("sentencizer",)])
def test_each_sentence_gets_its_graph(trained, parser, texts, before):
    nlp = pipeline(trained, *before)
    doc = Doc(nlp.vocab).from_bytes(nlp(" ".join(texts[:2])).to_bytes())
    expected = list(parser.parse_many(texts[:2]))
    assert [(s._.amr, s._.amr_status) for s in doc.sents] == [(result.amr, "ok") for result in expected]
    assert next(doc.sents)._.amr_graph.triples == expected[0].graph.triples
    assert doc[:1]._.amr_graph is None
    assert len(nlp("")) == 0


def test_pipe_parses_many_documents_at_once(trained, texts, monkeypatch):
    calls, parse_many = [], Parser.parse_many
    monkeypatch.setattr(Parser, "parse_many", lambda *args: calls.append(1) or parse_many(*args))
    docs = list(pipeline(trained).pipe(texts))
    assert len(calls) == 1
    assert all(next(doc.sents)._.amr for doc in docs)


def test_a_saved_pipeline_loads_in_a_new_process_without_the_first_folder(trained, parser, texts, tmp_path):
    model = shutil.copytree(trained, tmp_path / "model")
    pipeline(model).to_disk(tmp_path / "saved")
    shutil.rmtree(model)
    spacy.load(tmp_path / "saved").to_disk(tmp_path / "saved")
    script = """
import sys
sys.modules["torch"] = None
import spacy
nlp = spacy.load(sys.argv[1])
docs = [nlp(sys.argv[2]), *nlp.pipe([sys.argv[2]] * 2, n_process=2, batch_size=1)]
print(*{next(doc.sents)._.amr for doc in docs})
"""
    out = subprocess.check_output(
        [sys.executable, "-c", script, tmp_path / "saved", texts[0]], text=True, timeout=120
    )
    assert out.strip() == parser.parse(texts[0]).amr


def test_a_saved_copy_yields_to_an_override_and_outlives_its_source(trained, tmp_path):
    model, saved = shutil.copytree(trained, tmp_path / "model"), tmp_path / "saved"
    nlp = pipeline(model)
    nlp.to_disk(saved)
    shutil.rmtree(model)
    with pytest.raises(ModelError, match="no model folder"):
        nlp.to_disk(saved)
    assert spacy.load(saved)("Go.")[:]._.amr
    with pytest.raises(ModelError, match="elsewhere"):
        spacy.load(saved, config={"components.leakdistill.model": "elsewhere"})("Go.")
