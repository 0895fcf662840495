"""Type aliases for arrays and random states."""

import numpy as np
from numpy.typing import NDArray

type BoolArray = NDArray[np.bool_]
type FloatArray = NDArray[np.float64]
type IntArray = NDArray[np.int64]
type RandomStateLike = int | np.random.Generator | np.random.RandomState | None
