import json
import re

import pytest

from leakdistill import read_corpus
from leakdistill.errors import InputError
from tests.support import write

HEAD = "# ::id x\n# ::tok The boy wants to go\n"
GRAPH = "(w / want-01 :ARG0 (b / boy) :ARG1 (g / go-02 :ARG0 b :polarity -))"
NODES = {"want-01": "wants", "boy": "boy", "go-02": "to go", "-": "The"}


def aligned(example):
    return {
        example.amr.units[unit].label: " ".join(example.text[start:end] for start, end in spans)
        for unit, spans in example.alignment.items()
    }


@pytest.mark.parametrize(
    "body",
    [
        "(w / want-01~e.2 :ARG0 (b / boy~e.1) :ARG1 (g / go-02~e.3,4 :ARG0 b :polarity -~e.0))",
        "(w / want-01~2 :ARG0 (b / boy~1) :ARG1 (g / go-02~3,4 :ARG0 b :polarity -~0))",
        "# ::node\t0\twant-01\n# ::alignments 2-1 1-1.1 3-1.2 4-1.2 0-1.2.2\n" + GRAPH,
        "# ::alignments 2-3|0 1-2|0.0 3-5|0.1 0-1|0.1.0 ::annotator Aligner\n" + GRAPH,
        "# ::node\t0\twant-01\t2-3\n# ::node\t0.1\tboy\t1-2\n"
        "# ::node\tg\tgo-02\t3-5\n# ::node\t0.0.0\t-\t0-1\n" + GRAPH,
    ],
    ids=["inline", "prefixless", "isi", "jamr", "node lines"],
)
def test_dialects_agree(tmp_path, body):
    assert aligned(read_corpus(write(tmp_path / "a.txt", HEAD + body))[0]) == NODES


def test_leamr_files_beside_the_corpus(tmp_path):
    write(tmp_path / "c.amr.txt", HEAD + GRAPH)
    write(tmp_path / "c.subgraph_alignments.json", json.dumps({"x": [{"tokens": [0], "nodes": ["1.2.2"]}]}))
    write(
        tmp_path / "c.relation_alignments.json",
        json.dumps({"x": [{"tokens": [3], "edges": [["1", None, "1.2"]]}]}),
    )
    assert [aligned(example) for example in read_corpus(tmp_path)] == [{"-": "The", ":ARG1": "to"}]
    write(tmp_path / "c.subgraph_alignments.json", json.dumps({"x": [{"tokens": [0], "nodes": ["1.7"]}]}))
    with pytest.raises(InputError, match=r"c\.amr\.txt:3: .*1\.7 .*c\.subgraph_alignments\.json"):
        read_corpus(tmp_path)


def test_ldc_layout_matches_aligned_copies_by_id(tmp_path):
    amrs, copies = (tmp_path / "data" / kind / "split" / "dev" for kind in ("amrs", "alignments"))
    amrs.mkdir(parents=True)
    copies.mkdir(parents=True)
    graph = "(f / fail-01 :ARG1 (u / up) :polarity -)"
    write(
        amrs / "r-amrs-dev.txt",
        f"# ::id y\n# ::snt Hi\n(h / hi)\n# ::id x\n# ::snt Start-ups don't fail.\n{graph}",
    )
    copy = (
        "# ::id x\n# ::tok start @-@ ups do n't fail .\n(f / fail-01~e.5 :polarity -~e.4 :ARG1 (u / up~e.2))"
    )
    write(copies / "r-alignments-dev.txt", copy)
    lone, example = read_corpus(tmp_path / "data")
    assert lone.alignment is None
    assert (example.text, aligned(example)) == (
        "Start-ups don't fail.",
        {"fail-01": "fail", "up": "ups", "-": "n't"},
    )


def test_joiners_are_undone(tmp_path):
    (example,) = read_corpus(write(tmp_path / "a", "# ::tok B @-@ Raf at 5 @:@ 30 binds\n(b / bind-01~e.7)"))
    assert (example.text, aligned(example)) == ("B-Raf at 5:30 binds", {"bind-01": "binds"})


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("::alignments 5-1", "token 5"),
        ("::alignments 1-1.3", "1.3 leads to no node"),
        ("::alignments 4-6|0", "token 5"),
        ("::alignments 1-2|0.4", "0.4 leads to no node"),
        ("::alignments what", "cannot read"),
        ("::node\t0.5\tgirl\t1-2", "no node 'girl'"),
    ],
)
def test_faults_name_their_line(tmp_path, line, cause):
    with pytest.raises(InputError, match=rf"a\.txt:3: .*{cause}"):
        read_corpus(write(tmp_path / "a.txt", f"{HEAD}# {line}\n{GRAPH}"))


def test_both_isi_notations_of_bio_agree(corpora, tmp_path):
    text = (corpora / "bio" / "dev.isi.txt").read_text(encoding="utf-8")
    inline = read_corpus(write(tmp_path / "inline", re.sub(r"# ::alignments.*", "", text)))
    paths = read_corpus(write(tmp_path / "paths", re.sub(r"~e\.[\d,]+", "", text)))
    assert len(inline) == 500
    assert all(example.alignment for example in inline)
    assert [example.alignment for example in inline] == [example.alignment for example in paths]


@pytest.mark.parametrize("name", ["ibm-inline.txt", "jamr-node-edge.txt"])
def test_real_files_of_other_dialects(corpora, name):
    examples = read_corpus(corpora / "alignments" / name)
    assert sum(bool(example.alignment) for example in examples) == 25
    assert aligned(examples[0]).items() >= {"gestate-01": "gestation", "12": "12", "month": "months"}.items()
