"""Device selection and memory budgets."""

from functools import cache

import torch

type DeviceLike = str | torch.device | None

CPU_BATCH_BYTES = 2**24  # small enough to stay in the last-level cache
GPU_BATCH_BYTES = 2**34


def select_device(device: DeviceLike) -> torch.device:
    """Validate `device`. None selects a GPU if a matrix product works on it, and else the CPU."""
    if device is None:
        works = torch.cuda.is_available() and find_device_error("cuda") is None
        return torch.device("cuda" if works else "cpu")
    device_type, _, index = str(device).partition(":")
    if device_type not in ("cpu", "cuda") or not (index or "0").isdigit():
        raise ValueError(f"device must be None, 'cpu', 'cuda' or 'cuda:N', not {device!r}.")
    if device_type == "cuda":
        if int(index or 0) >= torch.cuda.device_count():
            raise ValueError(f"device={device!r}, but torch finds no such GPU. Use device='cpu'.")
        if error := find_device_error(str(device)):
            raise ValueError(f"device={device!r} does not work with this build of torch: {error}")
    return torch.device(device)


@cache
def find_device_error(device: str) -> str | None:
    """Return the error that a small computation raises on `device`, or None if it succeeds."""
    try:
        matrix = torch.ones(2, 2, dtype=torch.float64, device=device)
        (matrix @ matrix).sum().item()
    except (RuntimeError, AssertionError) as error:  # builds without CUDA raise AssertionError
        return str(error)
    return None


def get_free_bytes(device: torch.device) -> int:
    """Return the free memory of a GPU, including the unused blocks of torch's allocator."""
    unused_bytes = torch.cuda.memory_reserved(device) - torch.cuda.memory_allocated(device)
    return torch.cuda.mem_get_info(device)[0] + unused_bytes


def get_batch_size(device: torch.device, item_bytes: int) -> int:
    """Return how many items of `item_bytes` bytes to process at once on `device`."""
    if device.type != "cuda":
        return max(1, CPU_BATCH_BYTES // item_bytes)
    return max(1, min(GPU_BATCH_BYTES, get_free_bytes(device) // 2) // item_bytes)
