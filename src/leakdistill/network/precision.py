"""Mixed precision: where it pays, and frozen weights under it."""

import torch
from torch import Tensor
from torch.utils.weak import WeakTensorKeyDictionary

_COPIES = WeakTensorKeyDictionary()


def has_bfloat16(device: torch.device) -> bool:
    """Only native instructions count. Emulated, bfloat16 is far slower than float32."""
    if device.type == "cuda":
        return bool(torch.cuda.is_bf16_supported(including_emulation=False))
    return device.type == "cpu" and torch.backends.mkldnn.is_available() and _cpu_has_bfloat16()


def _cpu_has_bfloat16() -> bool:
    if hasattr(torch.cpu, "get_capabilities"):  # Older versions have only the private function.
        return bool(torch.cpu.get_capabilities().get("avx512_bf16"))
    return torch.cpu._is_avx512_bf16_supported()


def for_product(weight: Tensor) -> Tensor:
    """Autocast converts a frozen weight anew for every product. This converts it once."""
    device = weight.device.type
    if weight.requires_grad or not torch.is_autocast_enabled(device):
        return weight
    if weight not in _COPIES:
        _COPIES[weight] = weight.to(torch.get_autocast_dtype(device))
    copy: Tensor = _COPIES[weight]
    return copy
