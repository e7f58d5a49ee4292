import pytest

from leakdistill.corpus.sentences import read_sentences
from leakdistill.errors import InputError
from tests.support import write


@pytest.mark.parametrize(
    ("content", "options", "expected"),
    [
        ("# 1 fan\n\n(a/b) is odd\n", {}, [("1", "# 1 fan"), ("2", "(a/b) is odd")]),
        ("One\n \nTwo", {"keep_blank": True}, [("1", "One"), ("2", " "), ("3", "Two")]),
        ('{"text": "a\\nb", "id": 0}\n\n{"text": ""}\n', {}, [("0", "a\nb"), ("2", "")]),
        ('{"text": "x"}', {"input_format": "text"}, [("1", '{"text": "x"}')]),
        ("Title\n# ::id a\n# ::snt Hi\n(h / hi\n# ::tok a @-@ b\n", {}, [("a", "Hi"), ("2", "a-b")]),
        ('{"text": "Go. Stay.", "id": "d"}', {"split": True}, [("d.1", "Go."), ("d.2", "Stay.")]),
    ],
)
def test_formats(tmp_path, content, options, expected):
    assert [
        sentence[:2] for sentence in read_sentences(write(tmp_path / "a", content), **options)
    ] == expected


@pytest.mark.parametrize(
    "line", ['{"text": 3}', '{"text": "a"', "[" * 100_000, '{"text": "a", "id": []}'], ids=range(4)
)
def test_a_bad_record_names_its_line(tmp_path, line):
    with pytest.raises(InputError, match=r"a\.jsonl:2: "):
        list(read_sentences(write(tmp_path / "a.jsonl", '{"text": "a"}\n' + line)))


@pytest.mark.parametrize("repeats", [1, 1000])
def test_running_text_keeps_its_offsets(tmp_path, repeats):
    text = "A title\n\n" + "Dr. Zoë 🎉 left at\nnoon.  Did she?\n" * repeats
    sentences = list(read_sentences(write(tmp_path / "a", text), split=True))
    assert [s.text for s in sentences] == ["A title", *["Dr. Zoë 🎉 left at\nnoon.", "Did she?"] * repeats]
    assert all(text[slice(*s.offsets)] == s.text for s in sentences)


def test_a_json_array_is_refused_and_a_late_corpus_line_gets_a_warning(tmp_path, caplog):
    with pytest.raises(InputError, match="one on each line"):
        list(read_sentences(write(tmp_path / "a", '[\n{"text": "a"}\n]')))
    assert len(list(read_sentences(write(tmp_path / "a", "Title\n" * 5 + "# ::snt Hi")))) == 6
    assert "a:6: read as a sentence" in caplog.text
