import json
import subprocess
import sys
from pathlib import Path

import penman
import pytest

from leakdistill import read_corpus
from tests.support import cases, write


@pytest.fixture
def parse(run, trained):
    return lambda *arguments, **options: run("parse", "--model", trained, "--beam", 1, *arguments, **options)


@pytest.fixture
def lines(tmp_path, sample):
    return write(tmp_path / "in.txt", "".join(example.text + "\n" for example in sample[:7]))


def records(out):
    return [json.loads(line) for line in out.splitlines()]


@pytest.mark.parametrize("align", [[], ["--align"]])
def test_every_awkward_sentence_gives_one_honest_record(parse, tmp_path, align):
    awkward = [*cases("sentences"), {"id": "breaks", "text": "a\n\n(b / c)\r# ::id 9\u2028\0\x85\\ \ud800"}]
    path = write(tmp_path / "in.jsonl", "".join(json.dumps(case) + "\n" for case in awkward))
    out, err = parse("-i", path, "--format", "jsonl", *align)
    found = records(out)
    assert [(r["id"], r["text"]) for r in found] == [(case["id"], case["text"]) for case in awkward]
    assert all(penman.decode(r["amr"]).top for r in found)
    unparsed = {r["id"][:3]: r["status"] for r in found if r["status"] not in ("ok", "repaired")}
    assert unparsed == {"s37": "empty", "s38": "empty", "s54": "too-long"}
    assert "2 empty, 1 too-long" in err

    parse("-i", path, "-o", tmp_path / "out.txt", *align)
    theirs = penman.loads((tmp_path / "out.txt").read_text(encoding="utf-8"))
    assert [graph.metadata["id"] for graph in theirs] == [r["id"] for r in found]
    ours = read_corpus(tmp_path / "out.txt")
    assert [(e.amr.format(), e.metadata.get("status", "ok")) for e in ours] == [
        (r["amr"], r["status"]) for r in found
    ]


def test_split_and_align(parse):
    out, _ = parse("--split", "--align", "--format", "jsonl", "The cat sleeps. The sky is blue.")
    second = records(out)[1]
    assert (second["id"], second["text"], second["start"], second["end"]) == ("2", "The sky is blue.", 16, 32)
    assert second["alignment"][0] == {"variable": "b", "role": None, "label": "blue", "start": 11, "end": 15}
    assert "# ::tok The cat sleeps .\n(s / sleep-01~e.2" in parse("--align", "The cat sleeps.")[0]


def test_shards_hold_each_sentence_once(parse, lines):
    whole = records(parse("-i", lines, "--format", "jsonl")[0])
    shards = [records(parse("-i", lines, "--format", "jsonl", "--shard", f"{k}/3")[0]) for k in (1, 2, 3)]
    assert [[r["id"] for r in shard] for shard in shards] == [["1", "4", "7"], ["2", "5"], ["3", "6"]]
    assert [r["amr"] for r in shards[1]] == [r["amr"] for r in whole[1::3]]


@pytest.mark.parametrize("name", ["out.txt", "out.jsonl"])
def test_resuming_from_any_cut_loses_and_doubles_nothing(parse, lines, tmp_path, name):
    out = tmp_path / name
    parse("-i", lines, "-o", out, "--resume")
    whole = out.read_bytes()
    for cut in [0, 2, *range(30, len(whole), 61), len(whole) - 1, len(whole)]:
        out.write_bytes(whole[:cut])
        parse("-i", lines, "-o", out, "--resume")
        assert out.read_bytes() == whole
    assert "record 1 is not for" in parse("Something else.", "-o", out, "--resume", status=2)[1]
    other = "penman" if name == "out.jsonl" else "jsonl"
    assert "format" in parse("-i", lines, "-o", out, "--resume", "--format", other, status=2)[1]
    parse("-i", lines, "-o", out, "--resume", "--align", status=2)
    assert out.read_bytes() == whole


def test_resume_spares_a_file_that_it_did_not_write(parse, lines, tmp_path):
    out = write(tmp_path / "gold.txt", "# ::id 1\r\n(c / cat)\r\n\r\n")
    parse("-i", lines, "-o", out, "--resume", status=2)
    assert out.stat().st_size == 23


def test_shards_in_either_format_are_scored_as_one_even_if_one_is_empty(parse, run, few, tmp_path):
    for k in range(1, 8):
        parse("-i", few, "-o", tmp_path / f"{k}.{'jsonl' if k % 2 else 'txt'}", "--shard", f"{k}/7")
    assert "Smatch 100.00 on 6 pairs" in run("score", tmp_path, few)[0]


def test_the_output_never_overwrites_the_input(parse, lines, tmp_path):
    before = lines.read_bytes()
    (tmp_path / "link").symlink_to(lines)
    for source, output in [(lines, lines), (lines, tmp_path / "link"), (tmp_path, lines)]:
        assert "would overwrite the input" in parse("-i", source, "-o", output, status=2)[1]
    assert lines.read_bytes() == before


def test_records_before_a_bad_line_are_written(parse, tmp_path):
    out, err = parse(
        "-i", write(tmp_path / "in", '{"text": "Hi"}\n{"txt": 1}\n'), "--format", "jsonl", status=2
    )
    assert len(records(out)) == 1
    assert "in:2: expected an object" in err


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs /dev/full")
def test_a_full_disk(parse):
    assert "/dev/full: No space left on device. Make room" in parse("Hi", "-o", "/dev/full", status=2)[1]


def test_a_pipe_sees_results_as_they_come_and_may_close(trained):
    command = [sys.executable, "-m", "leakdistill", "parse", "--model", trained, "--format", "jsonl"]
    pipes = dict.fromkeys(["stdin", "stdout", "stderr"], subprocess.PIPE)
    with subprocess.Popen(command, text=True, **pipes) as process:
        for text in ("The cat sleeps.", "He didn't go."):
            print(text, file=process.stdin, flush=True)
            assert json.loads(process.stdout.readline())["text"] == text
        process.stdout.close()
        print("One more.", file=process.stdin, flush=True)
        assert process.wait(60) == 0
        assert [line for line in process.stderr if "int8 copy" not in line] == []
