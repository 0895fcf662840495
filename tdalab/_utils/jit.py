"""Decorators that compile loops with numba. With ``NUMBA_DISABLE_JIT=1`` they run as Python."""

import pickle
from collections.abc import Callable
from contextlib import suppress
from typing import Any, cast

import numba
import numpy as np
from numba.core.caching import FunctionCache

_CACHE_ERRORS = (OSError, EOFError, pickle.UnpicklingError)


class _BestEffortCache(FunctionCache):
    """numba's on-disk cache, except that a full disk or a truncated file is a cache miss."""

    def load_overload(self, signature: Any, target_context: Any) -> Any:
        try:
            return super().load_overload(signature, target_context)
        except _CACHE_ERRORS:
            with suppress(OSError):
                self.flush()  # Reset the index, so that the recompiled function can be saved.
            return None

    def save_overload(self, signature: Any, compile_result: Any) -> None:
        with suppress(*_CACHE_ERRORS):
            super().save_overload(signature, compile_result)


def jit[Function: Callable[..., Any]](function: Function, **options: Any) -> Function:
    """Compile `function` on first use, cache it on disk, and release the GIL while it runs.

    Call each function with one signature (writable C-ordered arrays of fixed dtypes), because every
    other one costs the user a compilation. `options` are passed to `numba.njit`.
    """
    if numba.config.DISABLE_JIT:  # type: ignore[attr-defined]
        # Compiled arithmetic overflows and divides by zero without a warning.
        return np.errstate(all="ignore")(function)
    dispatcher: Any = numba.njit(function, error_model="numpy", nogil=True, **options)
    # numba raises RuntimeError if no cache directory is writable. It has no public hook for the
    # cache class, and its own class raises on I/O errors.
    with suppress(RuntimeError):
        dispatcher._cache = _BestEffortCache(function)
    return cast(Function, dispatcher)


def jit_helper[Function: Callable[..., Any]](function: Function, **options: Any) -> Function:
    """Compile a `function` that only compiled code calls. Calling it from Python crashes.

    Omitting the wrappers through which Python and C would call it shortens compilation by a fifth.
    `options` are passed to `numba.njit`.
    """
    options |= {"no_cpython_wrapper": True, "no_cfunc_wrapper": True}
    return cast(Function, numba.njit(function, error_model="numpy", **options))
