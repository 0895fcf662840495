"""Atomic file writes."""

import os
import secrets
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any


@contextmanager
def open_atomically(path: Path, mode: str = "w", **options: Any) -> Iterator[IO[Any]]:
    """Open a temporary file that replaces `path` only if the block exits without an exception.

    Symbolic links are followed, and an existing file keeps its permissions. `mode` and `options`
    are passed to `Path.open`.
    """
    path = path.resolve()
    temporary_path = path.with_name(f".tdalab-{secrets.token_hex(8)}.tmp")
    try:
        with temporary_path.open(mode, **options) as file:
            if path.exists():
                shutil.copymode(path, temporary_path)
            yield file
            file.flush()
            os.fsync(file.fileno())
        temporary_path.replace(path)
    finally:
        temporary_path.unlink(missing_ok=True)
