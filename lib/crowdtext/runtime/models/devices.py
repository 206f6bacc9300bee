"""Choosing a device and a precision at run time."""

import os
from functools import cache
from typing import Any

import torch
from cpuinfo import get_cpu_info

from crowdtext.errors import InputError


@cache
def _cpu_info() -> dict[str, Any]:
    """Asked once, since each answer takes a subprocess."""
    return dict(get_cpu_info())


def pick_device() -> torch.device:
    """`CROWDTEXT_DEVICE` if it is set, else the first of CUDA, MPS and CPU that this machine has."""
    present = {"cuda": torch.cuda.is_available(), "mps": torch.backends.mps.is_available(), "cpu": True}
    available = [name for name, found in present.items() if found]
    wanted = os.environ.get("CROWDTEXT_DEVICE") or available[0]
    if wanted not in available:
        raise InputError(f"CROWDTEXT_DEVICE is {wanted!r}, but this machine has {', '.join(available)}.")
    return torch.device(wanted)


def has_bfloat16(device: torch.device) -> bool:
    """Whether the hardware itself computes in bfloat16. Emulating it is slower than float32."""
    if device.type == "cuda":
        return bool(torch.cuda.is_bf16_supported(including_emulation=False))
    return device.type == "cpu" and bool({"avx512_bf16", "amx_bf16"} & set(_cpu_info().get("flags", [])))


def wants_bfloat16(precision: str) -> bool:
    """`precision` is "float32", or "auto" for bfloat16 where this machine's device has it."""
    if precision not in ("auto", "float32"):
        raise InputError(f"precision is {precision!r}: choose auto or float32.")
    return precision == "auto" and has_bfloat16(pick_device())


def mixed_precision(device: torch.device, bfloat16: bool) -> torch.autocast:
    """Matrix products in bfloat16, if asked. It has float32's range, so the loss needs no scaling."""
    return torch.autocast(device.type, torch.bfloat16, enabled=bfloat16)


def use_faster_attention(model: Any, bfloat16: bool) -> None:
    """In bfloat16 on a CPU, torch's fused kernel takes up to twice as long as plain matrix products."""
    if bfloat16 and model.device.type == "cpu":
        model.set_attn_implementation("eager")


def batch_scale(device: torch.device) -> int:
    """How many of the CPU's prediction batches make one here. A training batch is part of its recipe."""
    if device.type != "cuda":
        return 1
    return max(1, min(int(torch.cuda.get_device_properties(device).total_memory // 8e9), 8))


def describe_hardware() -> dict[str, Any]:
    device = pick_device()
    return {
        "processor": _cpu_info().get("brand_raw", "unknown"),
        "instructions": torch.backends.cpu.get_cpu_capability(),
        "cores": os.cpu_count(),
        "device": torch.cuda.get_device_name(device) if device.type == "cuda" else device.type,
        "bfloat16": has_bfloat16(device),
    }
