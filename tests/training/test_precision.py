import numpy as np
import pytest
import torch

from leakdistill.models import load_model
from leakdistill.network.precision import for_product, has_bfloat16
from leakdistill.training import loop
from tests.support import losses


@pytest.mark.parametrize(
    "settings",
    [
        {},
        {"lora_rank": 0, "gradient_checkpointing": True},
        {"softmax_subwords": 300, "gradient_checkpointing": True},
        {"recipe": "distill-small"},
    ],
)
def test_bfloat16_follows_float32_and_keeps_float32_weights(go, leakage, monkeypatch, settings):
    monkeypatch.setattr(loop, "has_bfloat16", lambda device: True)  # A tiny model can bear emulation.
    settings = settings | {"steps": 6, "dropout": 0} | ({"teacher": leakage} if "recipe" in settings else {})
    narrow, wide = (go(name, precision=name, **settings).folder for name in ("auto", "float32"))
    assert losses(narrow) != losses(wide)
    np.testing.assert_allclose(losses(narrow), losses(wide), rtol=0.03)
    assert all(array.dtype == np.float32 for array in load_model(narrow).weights().values())


@pytest.mark.parametrize("native", [True, False])
def test_a_cpu_must_have_the_instructions(monkeypatch, native):
    monkeypatch.setattr(torch.backends.mkldnn, "is_available", lambda: True)
    monkeypatch.setattr(torch.cpu, "get_capabilities", lambda: {"avx512_f": True, "avx512_bf16": native})
    assert has_bfloat16(torch.device("cpu")) is native
    assert not has_bfloat16(torch.device("mps"))


def test_only_a_frozen_weight_is_converted_and_only_once():
    frozen, trained = torch.ones(2, 2), torch.ones(2, 2, requires_grad=True)
    with torch.autocast("cpu", torch.bfloat16):
        assert for_product(frozen) is for_product(frozen)
        assert for_product(frozen).dtype == torch.bfloat16
        assert for_product(trained) is trained
    assert for_product(frozen) is frozen
