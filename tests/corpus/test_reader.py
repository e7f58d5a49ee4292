import gzip
import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from leakdistill import read_corpus
from leakdistill.corpus import Broken, Example, format_entry, read_entries
from leakdistill.corpus.amr import MAX_DEPTH, MAX_RELATIONS
from leakdistill.corpus.lines import MAX_LINE
from leakdistill.errors import InputError
from tests.support import amr, write

CORPUS = """# ::id a ::date today
# ::snt Zoë calls std::sort and ::id 7
(c / call-01
    :ARG0 (p / person :name (n / name :op1 "Zoë"))
    :ARG1 (s / string-entity :value "a) #b"))

# ::id b
# ::snt It rains .
(r / rain-01)

# ::id c
# ::snt He sleeps
(s / sleep-01
    :ARG0
(h / he))
"""

FORMS = {
    "bom": CORPUS.encode("utf-8-sig"),
    "crlf": CORPUS.replace("\n", "\r\n").encode(),
    "cr": CORPUS.replace("\n", "\r").encode(),
    "utf-16": CORPUS.encode("utf-16"),
    "utf-16 without a bom": CORPUS.encode("utf-16-be"),
    "gzip": gzip.compress(CORPUS.encode("utf-8-sig")),
    "tabs": CORPUS.replace("    ", "\t").replace("::snt ", "::snt\t").encode(),
    "header comments": ("# A release (of 3 graphs)\n# ::version 2\n\n" + CORPUS).encode(),
    "title": ("My corpus (train/dev split)\n\n" + CORPUS).encode(),
    "no blank lines": CORPUS.replace("\n\n", "\n").encode(),
    "extra blank lines": CORPUS.replace("\n(c", "\n \n\n(c").replace("\n    :", "\n\n    :").encode(),
    "double spaced": CORPUS.replace("\n(h", "\n  (h").replace("\n", "\n\n").encode(),
    "no final newline": CORPUS.rstrip().encode(),
    "one line each": CORPUS.replace("\n    ", " ").replace("\n(h", " (h").encode(),
    "tok only": CORPUS.replace("::snt", "::tok").encode(),
}


def contents(examples):
    return [(example.id, example.text, example.amr) for example in examples]


@pytest.fixture
def expected(tmp_path):
    examples = read_corpus(write(tmp_path / ".plain", CORPUS))
    assert [(e.id, e.text, e.line) for e in examples] == [
        ("a", "Zoë calls std::sort and ::id 7", 3),
        ("b", "It rains .", 9),
        ("c", "He sleeps", 13),
    ]
    return contents(examples)


@pytest.mark.parametrize("form", FORMS)
def test_every_form_reads_the_same(tmp_path, expected, form):
    (tmp_path / "my corpus.txt").write_bytes(FORMS[form])
    assert contents(read_corpus(tmp_path / "my corpus.txt")) == expected


def test_windows_1252_is_read_with_a_warning(tmp_path, expected, caplog):
    (tmp_path / "a.txt").write_bytes(CORPUS.encode("cp1252"))
    assert contents(read_corpus(tmp_path / "a.txt")) == expected
    assert caplog.text.count("Windows-1252") == 1


def test_folders_and_globs(tmp_path, expected):
    for i, entry in enumerate(CORPUS.split("\n\n")):
        write(tmp_path / f"part [{i}].txt", entry)
    assert contents(read_corpus(tmp_path)) == contents(read_corpus(tmp_path / "*.txt")) == expected
    assert contents(read_corpus(tmp_path / "part [1].txt")) == expected[1:2]


def test_bare_graphs_need_nothing_between_them(tmp_path):
    examples = read_corpus(write(tmp_path / "a", "(a / ant) (b / bee)\n(c / cat)"))
    assert [e.graph.top for e in examples] == ["a", "b", "c"]


@pytest.mark.parametrize(
    ("graph", "line", "cause"),
    [
        ("(a / and\n :op1 (b / boy)", 4, "never closed"),
        ("(a / and\n :op1 (b / boy)))", 5, r"unexpected '\)'"),
        ("(a / and)\n :op1 (b / boy))", 5, "after the graph's end"),
        ("a / and\n :op1 (b / boy))", 4, "where a graph should be"),
        ('(a / and\n :op1 "x)\n :op2 (b / boy))', 5, "no closing quote"),
        ("(a / and\n :op1 (a / boy))", 5, "defined twice"),
        ("(a / and\n :op1 (b / ))", 5, "no concept"),
        ("(a / and\n :op1\n :op2 2)", 5, ":op1 has no value"),
        ("(a / and\n\n :op1 (b / big boy))", 6, "unexpected 'boy"),
        ("(a / and\n :op1 (b / boy~e.9))", 5, "token 9"),
        ("(a / and\n (b / boy))", 5, "unexpected"),
        ("", 3, "no graph"),
        ("".join(f"(a{i} / a :b " for i in range(5000)), 4, f"more than {MAX_DEPTH} deep"),
        ("(a / a" + " :b 1" * (MAX_RELATIONS + 1) + ")", 4, "relations"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_a_broken_graph_is_placed_and_spares_its_neighbours(tmp_path, graph, line, cause):
    path = write(
        tmp_path / "a.txt", f"# ::snt one\n(o / one)\n# ::snt two\n{graph}\n# ::snt three\n(t / three)"
    )
    first, broken, last = read_entries(path)
    assert (first.text, broken.text, last.text) == ("one", "two", "three")
    assert isinstance(first, Example)
    assert isinstance(last, Example)
    with pytest.raises(InputError, match=rf"a\.txt:{line}: .*{cause}"):
        read_corpus(path)
    assert len(read_corpus(path, skip_bad=True)) == 2


@pytest.mark.parametrize("failure", ["(s / see-01 :ARG0", "None", "(s / see-01"])
def test_one_graph_a_line_keeps_a_failed_line_in_its_place(tmp_path, failure):
    entries = read_entries(write(tmp_path / "a", f"(a / ant)\n{failure}\n(c / cat)\n"))
    assert [type(entry) for entry in entries] == [Example, Broken, Example]


def test_metadata_at_the_end_of_a_graph(tmp_path):
    text = "# ::id a\n(a / ant)# ::id b\n(b / bee)\n# ::note x\n\n# ::id c\n(c / cat)"
    found = [example.metadata for example in read_corpus(write(tmp_path / "a", text))]
    assert found == [{"id": "a"}, {"id": "b", "note": "x"}, {"id": "c"}]


def test_the_deepest_graph_allowed_can_be_used(tmp_path):
    text = "".join(f"(a{i} / a :b " for i in range(MAX_DEPTH)) + "1" + ")" * MAX_DEPTH
    assert len(read_corpus(write(tmp_path / "a", text))[0].graph.instances()) == MAX_DEPTH


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"\x89PNG\r\n\x1a\n\0\0\0", "binary"),
        (gzip.compress(CORPUS.encode())[:-20], "cut short"),
        (b"x" * (MAX_LINE + 1), "longer than"),
        (b"", "no AMR graphs"),
        (b"Just prose.\nMore of it.\n", "no AMR graphs"),
    ],
    ids=["binary", "cut", "long", "empty", "prose"],
)
def test_files_that_are_no_corpus(tmp_path, content, cause):
    (tmp_path / "a").write_bytes(content)
    with pytest.raises(InputError, match=cause):
        read_corpus(tmp_path / "a")


EDITS = st.lists(
    st.tuples(st.integers(0, 400), st.integers(0, 3), st.sampled_from(["", *'()"#:/~\n x'])), max_size=4
)


@settings(max_examples=600)
@given(EDITS, st.booleans())
def test_damage_never_loses_a_graph_unannounced(tmp_path_factory, edits, bare):
    text = re.sub(r"(?m)^#.*\n", "", CORPUS) if bare else CORPUS
    for place, removed, inserted in edits:
        place %= len(text)
        text = text[:place] + inserted + text[place + removed :]
    commented_out = re.search(r"(?m)^[^\"\n]*#.*\([a-z] /", text)
    try:
        entries = list(read_entries(write(tmp_path_factory.getbasetemp() / "damaged", text)))
    except InputError:
        return
    assert len(entries) >= 3 or commented_out or any(isinstance(entry, Broken) for entry in entries)


@given(st.text())
def test_any_text_written_reads_back_as_one_entry(tmp_path_factory, text):
    entry = format_entry({"id": "1", "snt": text}, "(a / ant)")
    examples = read_corpus(write(tmp_path_factory.getbasetemp() / "written", entry * 2))
    assert [(e.id, e.amr) for e in examples] == [("1", amr("(a / ant)"))] * 2
    assert examples[0].text.split() == text.replace("\0", " ").split()
