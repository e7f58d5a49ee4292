import os
import subprocess

import numpy as np
import pytest

from leakdistill import Parser, score, train
from leakdistill.corpus import Example
from leakdistill.models import load_model
from leakdistill.models.folder import BUNDLED, FILES
from leakdistill.models.merge import checked_base
from tests.support import SAMPLE_DEV, WITHOUT_PYTORCH, amr, metrics

TEXT = "The boy wants to go."


@pytest.fixture(scope="module")
def bundled(corpora):
    """These tests fetch the base from the Hub, so they skip with those that need the corpora."""
    return Parser.load(device="cpu", threads=1)


def test_it_is_a_small_update_in_float16_with_its_adapters_apart():
    model = load_model("default")
    assert {file.name for file in BUNDLED.iterdir()} == set(FILES)
    assert sum(file.stat().st_size for file in BUNDLED.iterdir()) <= 40e6
    assert model.manifest.lora.base == "facebook/bart-base"
    weights, adapters = model.weights(), model.adapters()
    assert len(adapters) == 12 and not adapters.keys() & weights.keys()
    assert all(a.dtype == np.float16 and np.isfinite(a).all() for a in (weights | adapters).values())


def test_with_no_network_the_first_use_says_what_is_missing(tmp_path):
    empty = {"HF_HUB_OFFLINE": "1", "HF_HUB_CACHE": str(tmp_path), "LEAKDISTILL_CACHE": str(tmp_path)}
    command = [*WITHOUT_PYTORCH, "parse", TEXT]
    done = subprocess.run(command, env=os.environ | empty, capture_output=True, text=True)
    assert (done.returncode, done.stdout) == (2, "")
    assert "error: this model is an update to facebook/bart-base" in done.stderr


@pytest.mark.parametrize(
    ("text", "graph"),
    [
        (TEXT, "(w / want-01 :ARG0 (b / boy) :ARG1 (g / go-02 :ARG0 b))"),
        ("i don't like cats", "(l / like-01 :ARG0 (i / i) :polarity - :ARG1 (c / cat))"),
    ],
)
def test_it_parses(bundled, text, graph):
    assert score([bundled.parse(text)], [Example(text, amr(graph))]).smatch.f1 == 1


def test_after_the_first_use_it_parses_offline_and_without_pytorch(bundled):
    command = [*WITHOUT_PYTORCH, "parse", TEXT]
    out = subprocess.check_output(command, env=os.environ | {"HF_HUB_OFFLINE": "1"}, text=True)
    assert out == bundled.parse(TEXT).to_penman()


def test_it_can_be_trained_further(corpora, few, tmp_path):
    settings = {"steps": 1, "batch_tokens": 30}
    result = train("adapt", start="default", train=SAMPLE_DEV, dev=few, out=tmp_path, settings=settings)
    assert metrics(tmp_path)[0]["nll"] < 2 and result.dev_smatch > 0.6
    assert load_model(tmp_path).manifest.lora == load_model("default").manifest.lora


def test_a_folder_with_the_name_of_the_bases_owner_is_no_obstacle(corpora, tmp_path, monkeypatch):
    (tmp_path / "facebook").mkdir()
    monkeypatch.chdir(tmp_path)
    assert checked_base(load_model("default").manifest.lora).name == "model.safetensors"
