import json
import shutil

import numpy as np
import pytest
import torch
from safetensors.torch import load_file

from leakdistill import Parser, read_corpus, score
from leakdistill.errors import ModelError, SettingError, TrainingError
from leakdistill.models import load_model
from leakdistill.training.loop import Trainer
from tests.support import SAMPLE, losses, metrics, write


@pytest.mark.parametrize("name", ["silver.txt", "silver.jsonl"])
def test_the_output_of_parse_is_silver_data(run, trained, tiny, few, tmp_path, name):
    texts = [example.text for example in read_corpus(few)]
    run("parse", "--model", trained, *texts, "", "word " * 200, "-o", tmp_path / name)
    settings = [f"--set={key}={value}" for key, value in (tiny | {"steps": 5, "silver_share": 0.4}).items()]
    files = ["--train", SAMPLE, "--dev", few, "--silver", tmp_path / name, "--out", tmp_path / "run"]
    out, err = run("train", "leakdistill-small", *files, *settings)
    assert "skipped 2 of 8 silver records that are not ok: 1 empty, 1 too-long" in err
    assert "at update 5 of 5" in out
    assert ["kl" in line for line in metrics(tmp_path / "run" / "silver")] == [False] * 2
    assert ["kl" in line for line in metrics(tmp_path / "run")] == [True] * 3


@pytest.mark.parametrize("failing", [4, 7, 10])
def test_a_run_resumes_in_either_stage_and_between_them(go, few, monkeypatch, failing):
    settings = {"silver": few, "steps": 12, "checkpoint_every": 2, "silver_objective": "leakdistill"}
    whole, update, calls = go("whole", **settings), Trainer.update, []

    def fails_once(self, step):
        calls.append(step)
        if len(calls) == failing:
            raise KeyboardInterrupt
        return update(self, step)

    monkeypatch.setattr(Trainer, "update", fails_once)
    with pytest.raises(KeyboardInterrupt):
        go("stopped", **settings)
    resumed = go("stopped", **settings)
    assert len(calls) <= 14
    assert losses(resumed.folder) == losses(whole.folder)
    assert len({(r.folder / "weights.safetensors").read_bytes() for r in (whole, resumed)}) == 1
    assert go("stopped", **settings) == resumed


def test_a_run_that_never_began_does_not_hold_its_folder(go, few):
    with pytest.raises(ModelError):
        go(silver=few, steps=2, base="no/such/base")
    assert go(silver=few, steps=2).steps == 2


@pytest.mark.parametrize("rank", [2, 0])
def test_adapting_a_model_keeps_what_it_knew_and_adds_symbols(go, trained, few, tmp_path, rank):
    data = write(tmp_path / "new.txt", "# ::snt A gene.\n(g / gene :locus (z / zygote-77))\n")
    slow = {"learning_rate": 1e-7, "adapter_learning_rate": 1e-7, "steps": 1, "lora_rank": rank}
    result = go(data=data, start=trained, base="not/needed", **slow)
    old, new = load_model(trained), load_model(result.folder)
    assert result.dev_smatch == 1
    assert new.manifest.lora == (old.manifest.lora if rank else None)
    assert new.vocabulary.symbols[: len(old.vocabulary.symbols)] == old.vocabulary.symbols
    assert [s.text for s in new.vocabulary.symbols[len(old.vocabulary.symbols) :]] == [":locus", "-77"]
    for name, array in old.adapters().items():
        np.testing.assert_allclose(new.adapters()[name], array, atol=1e-5)
    again = go("again", data=data, start=result.folder, **slow | {"lora_rank": 2})
    assert score(Parser.load(again.folder).parse_many(e.text for e in read_corpus(few)), few).smatch.f1 == 1


def test_the_model_to_start_from_is_part_of_a_run(go, trained, leakage):
    folder = go(start=trained, steps=1).folder
    with pytest.raises(TrainingError, match="the model that it starts from"):
        go(start=leakage, steps=1)
    with pytest.raises(SettingError, match="another --out"):
        go(start=folder, steps=1)


def test_a_base_in_pytorchs_own_format_gives_a_complete_model(go, base, tmp_path):
    copy = shutil.copytree(base, tmp_path / "base")
    torch.save(load_file(copy / "model.safetensors"), copy / "pytorch_model.bin")
    (copy / "model.safetensors").unlink()
    ours, usual = go(base=copy, steps=2).folder, go("usual", steps=2).folder
    assert json.loads((ours / "model.json").read_text())["lora"] is None
    shutil.rmtree(copy)
    assert Parser.load(ours, beam=1).parse("Go.") == Parser.load(usual, beam=1).parse("Go.")


def test_adapters_pass_through_a_silver_stage_that_has_none(go, trained, few):
    folder = go(start=trained, silver=few, steps=2, adapter_learning_rate=1e-9).folder
    for name, array in load_model(trained).adapters().items():
        np.testing.assert_allclose(load_model(folder).adapters()[name], array, atol=1e-6)


def test_a_student_of_another_shape_is_refused_before_any_stage(go, leakage, base, few, tmp_path):
    other = shutil.copytree(base, tmp_path / "other")
    write(
        other / "config.json",
        json.dumps(json.loads((base / "config.json").read_text()) | {"encoder_layers": 1}),
    )
    with pytest.raises(ModelError, match="the teacher has encoder_layers 2, and the student 1"):
        go(recipe="distill-small", teacher=leakage, base=other, silver=few, steps=2)
    assert go(recipe="distill-small", teacher=leakage, silver=few, steps=2).steps == 2
