"""What this process has to work with."""

import os
from importlib.util import find_spec


def cores() -> int:
    """The cores that this process may use, which under a job scheduler may be few of the machine's."""
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def has_gpu() -> bool:
    """Whether PyTorch can use a CUDA device. It takes seconds to import, so it is asked last."""
    import ctranslate2

    if not ctranslate2.get_cuda_device_count() or find_spec("torch") is None:
        return False
    import torch

    return torch.cuda.is_available()
