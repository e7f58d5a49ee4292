import json
import subprocess

import pytest

import leakdistill
from leakdistill import read_corpus, score
from tests.support import SAMPLE, SAMPLE_DEV, WITHOUT_PYTORCH, write


def test_the_main_job(run, tiny, few, tmp_path):
    settings = [f"--set={key}={value}" for key, value in (tiny | {"steps": 3}).items()]
    out, err = run(
        "train",
        "leakdistill-small",
        "--train",
        few,
        SAMPLE_DEV,
        "--dev",
        few,
        "--out",
        tmp_path / "m",
        *settings,
    )
    assert "Training on 14 graphs" in err
    assert all(word in err for word in ("nll", "leak", "kl", "left"))
    assert "Best dev Smatch" in out
    run("parse", "--model", tmp_path / "m", "-i", few, "-o", tmp_path / "pred.txt")
    report = json.loads(run("score", tmp_path / "pred.txt", few, "--json")[0])
    assert report == score(tmp_path / "pred.txt", few).to_dict()
    assert report["smatch"].keys() >= {"precision", "recall", "f1", "matched", "predicted", "gold"}


def test_tables_keep_markup_as_text(run, tmp_path):
    gold = write(tmp_path / "g", "# ::snt [red]Hi[/x] :smile:\n(h / hi)")
    other = write(tmp_path / "p", "(b / bye)")
    out, _ = run("score", other, gold, "--breakdown", "--by-length", "--per-sentence")
    assert all(
        part in out
        for part in ("[red]Hi[/x] :smile:", "Smatch 50.00", "No WSD", "11-20", "convention:smatch")
    )
    assert all(part in run("compare", other, gold, gold)[0] for part in ("[red]Hi[/x]", "+50.00"))
    assert json.loads(run("compare", other, gold, gold, "--json")[0])["smatch"]["difference"] == 0.5


def test_check_lists_every_fault(run, trained, tmp_path):
    path = write(tmp_path / "a.txt", "(a / a\n\n# ::snt Hi\n(h / hi~e.0)\n\n(b / b))\n\n(c / c :x)\n")
    out, _ = run("check", path, "--model", trained, status=2)
    assert all(f"a.txt:{line}: " in out for line in (1, 6, 8))
    assert "100.0%" in out


def test_check_writes_the_round_trip(run, trained, tmp_path):
    out, _ = run("check", SAMPLE, "--model", trained, "--roundtrip", tmp_path / "back.txt", "--json")
    assert json.loads(out)["graphs"] == 60
    assert score(tmp_path / "back.txt", SAMPLE).smatch.f1 == 1


def test_align(run, trained, few, tmp_path):
    given = write(tmp_path / "a", "# ::tok a red-faced cat\n# ::alignments 0-1\n(c / cat :mod (f / face))")
    assert run("align", given)[0] == "# ::tok a red-faced cat\n(c / cat~e.2\n    :mod (f / face~e.1))\n\n"
    assert "cat~e.0" in run("align", given, "--keep")[0]
    run("align", few, "--model", trained, "-o", tmp_path / "out")
    assert all(set(e.amr.nodes) <= set(e.alignment) for e in read_corpus(tmp_path / "out"))


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["parse", "Hi", "--model", "nowhere"], "no model folder at nowhere"),
        (["parse", "-i", "nowhere.txt"], "nowhere.txt: no such file"),
        (["parse", "Hi", "--resume"], "add -o"),
        (["parse", "Hi", "--shard", "0/2"], "K from 1 to N"),
        (["parse", "Hi", "-o", "no/such/out.txt"], "no folder no/such"),
        (["align", SAMPLE, "-o", SAMPLE], "overwrite the input"),
        (["score", SAMPLE_DEV, SAMPLE], "8 predictions and 60 gold"),
        (
            ["train", "baseline-small", "--train", SAMPLE, "--dev", SAMPLE, "--out", "x", "--set", "lr=1"],
            "no setting 'lr'",
        ),
    ],
)
def test_a_mistake_gets_one_message(run, arguments, message):
    out, err = run(*arguments, status=2)
    assert (out, err.count("\n")) == ("", 1)
    assert message in err


def without_pytorch(*arguments):
    return subprocess.run([*WITHOUT_PYTORCH, *arguments], capture_output=True, text=True, check=False)


def test_a_plain_install_scores_and_aligns_but_does_not_train(trained, few, tmp_path):
    assert "Smatch 100.00" in without_pytorch("score", few, few).stdout
    assert "~e." in without_pytorch("align", few, "--model", trained).stdout
    result = without_pytorch(
        "train", "baseline-small", "--train", few, "--dev", SAMPLE_DEV, "--out", tmp_path / "m"
    )
    assert (result.returncode, "pip install '.[train]'" in result.stderr) == (2, True)


def test_no_network(monkeypatch):
    monkeypatch.setenv("HF_HUB_OFFLINE", "1")
    result = without_pytorch("parse", "Hi", "--model", "someone/some-parser")
    assert (result.returncode, result.stderr.count("\n")) == (2, 1)
    assert "the network" in result.stderr


def test_every_public_name_resolves():
    assert all(getattr(leakdistill, name) for name in leakdistill.__all__)
