import json
from dataclasses import replace

import pytest

from experiments import methods, tables
from leakdistill import read_corpus
from leakdistill.alignment.lexical import align_corpus
from leakdistill.corpus import format_example
from tests.support import metrics, write


@pytest.fixture
def release(tmp_path, sample):
    """A folder of an LDC release's shape."""
    for n, split in enumerate(["training", "dev", "test"]):
        examples = [
            replace(e, metadata={"id": f"{split}.{i}", "snt": e.text}) for i, e in enumerate(sample[n:6:3])
        ]
        for kind, content in [("amrs", examples), ("alignments", align_corpus(examples))]:
            folder = tmp_path / "release" / "data" / kind / "split" / split
            folder.mkdir(parents=True)
            write(folder / f"amr-release-3.0-{kind}-{split}-bolt.txt", "".join(map(format_example, content)))
    for name in ("bio", "little-prince"):
        (tmp_path / name).mkdir()
        write(tmp_path / name / "test.txt", format_example(sample[9]))
    return tmp_path / "release"


def test_every_row_of_the_papers_table_from_a_release(release, base, few, tmp_path):
    runs, results = tmp_path / "runs", tmp_path / "results"
    vectors = write(tmp_path / "vectors.txt", "boy 1 0\nwant 0 1\n")
    settings = [
        f"--set={setting}" for setting in (f"base={base}", "steps=2", "accumulate=1", "evaluations=1")
    ]
    places = ["--runs", runs, "--results", results, "--corpora", tmp_path, "--vectors", vectors]
    assert all(example.alignment for example in read_corpus(methods.splits(release)[0]))
    methods.main(list(map(str, [release, "--silver", few, "--beam", 1, *places, *settings])))

    found = {file.stem: json.loads(file.read_bytes()) for file in results.iterdir()}
    assert found.keys() == {*methods.RUNS["large"], "leakdistill-leaked"}
    assert {name for name, result in found.items() if result["leaked"]} == {
        "leakage",
        "leakage-contracted",
        "leakdistill-leaked",
    }
    assert list(found["distill"]["scores"]) == ["dev", "test", "bio", "little-prince"]
    assert "convention:amr-evaluation" in found["baseline"]["scores"]["test"]["signature"]
    assert len(metrics(runs / "silver" / "silver")) == len(metrics(runs / "silver")) == 1

    page = write(tmp_path / "page.md", "Before\n<!-- main -->\nold\n<!-- end -->\nAfter\n")
    tables.main([str(results), "--page", str(page)])
    lines = page.read_text().splitlines()
    assert (lines[0], lines[-1], len(lines)) == ("Before", "After", 6 + len(found))
    assert "leakage, Full" in page.with_suffix(".svg").read_text()


def test_a_gain_is_paired():
    def result(*matched):
        counts = " ".join(f"{n}/10/10" for n in matched)
        return {"scores": {"dev": {"counts": counts}, "test": {"counts": counts}}}

    assert tables.gain(result(2, 9, 5), result(1, 8, 4)) == pytest.approx((10, 10, 10))
