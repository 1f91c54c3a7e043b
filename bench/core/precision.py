"""Mixed precision, for training alone: scores are always computed in float32."""

import torch


def has_bfloat16(device: str) -> bool:
    return device == "cuda" and torch.cuda.is_bf16_supported(including_emulation=False)


def mixed_precision(device: str) -> torch.autocast:
    """bfloat16 has the range of float32, so the loss needs no scaling."""
    return torch.autocast(device, torch.bfloat16, enabled=has_bfloat16(device))
