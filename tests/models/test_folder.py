import json
import shutil
import subprocess

import pytest
from safetensors.numpy import load_file
from transformers import AutoModelForSeq2SeqLM, AutoTokenizer

from leakdistill import Parser
from leakdistill.errors import ModelError
from leakdistill.linearization import delinearize
from leakdistill.models import load_model
from leakdistill.models.export import export
from tests.support import WITHOUT_PYTORCH

TEXT = "The boy wants to go."


@pytest.fixture
def copy(trained, tmp_path, monkeypatch):
    monkeypatch.setenv("LEAKDISTILL_CACHE", str(tmp_path / "cache"))
    return shutil.copytree(trained, tmp_path / "copy")


def edit(folder, **changes):
    path = folder / "model.json"
    path.write_text(json.dumps(json.loads(path.read_text()) | changes))


def test_the_folder_is_data_only_and_parses_without_its_adapters(copy, parser):
    assert {path.suffix for path in copy.glob("[!.]*")} == {".json", ".jsonl", ".safetensors", ".svg"}
    assert not any("adapter" in name for name in load_file(copy / "weights.safetensors"))
    (copy / "adapters.safetensors").unlink()
    assert Parser.load(copy).parse(TEXT).amr == parser.parse(TEXT).amr


@pytest.mark.parametrize("name", ["model.json", "config.json", "tokenizer.json", "weights.safetensors"])
def test_a_file_cut_short_or_missing_is_named(copy, name):
    (copy / name).write_bytes((copy / name).read_bytes()[:-50])
    with pytest.raises(ModelError, match=f"{name} is damaged"):
        Parser.load(copy)
    (copy / name).unlink()
    with pytest.raises(ModelError, match=f"has no {name}"):
        Parser.load(copy)


def test_a_newer_format_asks_for_an_upgrade(copy):
    edit(copy, format=2, novelty=True)
    with pytest.raises(ModelError, match=r"format 2.*Upgrade"):
        Parser.load(copy)


def test_another_base_is_refused(copy):
    edit(copy, lora=load_model(copy).manifest.lora.model_dump() | {"base_sha256": "0"})
    with pytest.raises(ModelError, match="that this model was trained on"):
        Parser.load(copy)


def test_the_cache_is_reused_and_rebuilt_when_stale_or_damaged(copy, tmp_path):
    def built():
        Parser.load(copy, device="cpu")
        (path,) = (tmp_path / "cache").glob("*/model.bin")
        return path, path.stat().st_mtime_ns

    first = built()
    assert built() == first
    first[0].write_bytes(b"cut")
    assert built()[0].stat().st_size > 3
    (copy / "weights.safetensors").touch()
    assert built()[0] != first[0]


def test_two_processes_without_pytorch_may_start_at_once(copy, parser):
    command = [*WITHOUT_PYTORCH, "parse", "--model", copy, TEXT]
    processes = [
        subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True) for _ in "ab"
    ]
    outputs = [process.communicate(timeout=120) for process in processes]
    assert [out for out, _ in outputs] == [parser.parse(TEXT).to_penman()] * 2
    assert sum("Building" in err for _, err in outputs) == 1


def test_an_export_parses_with_transformers_alone(trained, parser, tmp_path):
    export(load_model(trained), tmp_path / "bart")
    bart, problems = AutoModelForSeq2SeqLM.from_pretrained(tmp_path / "bart", output_loading_info=True)
    tokenizer = AutoTokenizer.from_pretrained(tmp_path / "bart")
    ids = bart.generate(**tokenizer(TEXT, return_tensors="pt"))[0, 1:].tolist()
    assert not any(problems.values())
    assert delinearize(ids, parser.model.vocabulary) == (parser.parse(TEXT).tree, False)
    assert tokenizer.convert_ids_to_tokens(ids[0]) == "<open:0>"
