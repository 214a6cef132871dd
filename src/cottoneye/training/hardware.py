"""The device to train on, and this process's place among those that `torchrun` started."""

import ctypes
import os
import platform
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

import torch
from torch import distributed

from cottoneye.core.errors import InputError


@dataclass(frozen=True)
class Hardware:
    device: torch.device
    dtype: torch.dtype
    rank: int = 0
    processes: int = 1

    @property
    def leads(self) -> bool:
        """Whether this is the one process that validates and writes."""
        return self.rank == 0

    def autocast(self) -> torch.autocast:
        return torch.autocast(self.device.type, torch.bfloat16, enabled=self.dtype == torch.bfloat16)

    def agree(self, value: float) -> float:
        """The first process's value, so that all follow one clock."""
        if self.processes == 1:
            return value
        shared = torch.tensor(value, dtype=torch.float64, device=self.device)
        distributed.broadcast(shared, 0)
        return shared.item()


def _choose_device(name: str | None) -> torch.device:
    available = {"cuda": torch.cuda.is_available(), "mps": torch.backends.mps.is_available(), "cpu": True}
    usable = [kind for kind, present in available.items() if present]
    name = name or usable[0]
    if name not in usable:
        raise InputError("unknown_device", name=name, usable=", ".join(usable))
    return torch.device(name, int(os.environ.get("LOCAL_RANK", 0))) if name == "cuda" else torch.device(name)


def _has_bf16(device: torch.device) -> bool:
    """Whether bf16 runs in hardware. Emulated, it is several times slower than float32."""
    if device.type == "cuda":
        return torch.cuda.is_bf16_supported(including_emulation=False)
    abilities = torch.cpu.get_capabilities()
    native = abilities.get("avx512_bf16") or abilities.get("amx_bf16")
    # oneDNN has the last word, since ONEDNN_MAX_CPU_ISA can rule out what the processor has.
    return device.type == "cpu" and bool(native) and torch.ops.mkldnn._is_mkldnn_bf16_supported()


def _keep_freed_memory() -> None:
    """glibc returns each step's tensors to the system and faults them in again, which costs a sixth of the time."""
    if platform.libc_ver()[0] == "glibc":
        trim_threshold, mmap_threshold = -1, -3  # From malloc.h
        ctypes.CDLL(None).mallopt(trim_threshold, 2**29)
        ctypes.CDLL(None).mallopt(mmap_threshold, 2**25)


@contextmanager
def open_hardware(device_name: str | None) -> Iterator[Hardware]:
    device = _choose_device(device_name)
    dtype = torch.bfloat16 if _has_bf16(device) else torch.float32
    _keep_freed_memory()
    if int(os.environ.get("WORLD_SIZE", 1)) == 1:
        yield Hardware(device, dtype)
        return
    if device.type == "cuda":
        torch.cuda.set_device(device)
    distributed.init_process_group("nccl" if device.type == "cuda" and distributed.is_nccl_available() else "gloo")
    try:
        yield Hardware(device, dtype, distributed.get_rank(), distributed.get_world_size())
    finally:
        distributed.destroy_process_group()
