"""Compilation options for the matcher."""

from collections.abc import Callable
from typing import Any

from tdalab._utils.jit import jit, jit_helper
from tdalab._utils.paths import compute_source_hash

_SOURCE_HASH = compute_source_hash("_kernels/matching")


def jit_entry_point[Function: Callable[..., Any]](function: Function, **options: Any) -> Function:
    """Compile a function that Python calls."""
    # numba's cache ignores changes to helpers in other files, but is keyed by the qualified name.
    function.__qualname__ += f"_{_SOURCE_HASH}"
    return jit(function, **options)


def jit_without_allocation[Function: Callable[..., Any]](function: Function) -> Function:
    """Compile an entry point that allocates no array, nor do its helpers.

    numba's private option ``_nrt=False`` then removes reference counting, which saves about 5%.
    """
    return jit_entry_point(function, _nrt=False)


def jit_inline[Function: Callable[..., Any]](function: Function) -> Function:
    """Compile a helper that LLVM must inline. Without that, the matcher is about 20% slower."""
    return jit_helper(function, forceinline=True)


def jit_single_use[Function: Callable[..., Any]](function: Function) -> Function:
    """Inline a helper into its only caller before compiling, so its callees compile once less."""
    return jit_helper(function, inline="always")
