"""The validated arguments that the distance, the mean and k-means share."""

from dataclasses import dataclass
from typing import Literal, Self

import torch

from tdalab._utils.validation import validate_choice, validate_integer, validate_number
from tdalab.diagrams.entropic._devices import DeviceLike, select_device

type DTypeLike = Literal["float32", "float64"] | torch.dtype | type

DTYPES = {"float32": torch.float32, "float64": torch.float64}


@dataclass(frozen=True)
class SinkhornConfig:
    """The parameters of `solve`. With `gamma` None, each problem chooses its own."""

    gamma: float | None
    device: torch.device
    dtype: torch.dtype
    tol: float
    max_iter: int

    @classmethod
    def from_arguments(
        cls, gamma: float | None, device: DeviceLike, dtype: DTypeLike, tol: float, max_iter: int
    ) -> Self:
        """Validate the arguments of a public function."""
        dtype_name = getattr(dtype, "__name__", str(dtype)).removeprefix("torch.")
        return cls(
            gamma=None if gamma is None else validate_number(gamma, "gamma", 1e-300, 1e6),
            device=select_device(device),
            dtype=DTYPES[validate_choice(dtype_name, "dtype", DTYPES)],
            tol=validate_number(tol, "tol", 0, 1),
            max_iter=validate_integer(max_iter, "max_iter"),
        )
