"""Replace a learner's file and keep the old one beside it."""

import os
import time
from itertools import chain, count
from pathlib import Path

from tdalab._utils.files import open_atomically


def replace_with_backup(path: Path, content: bytes) -> Path | None:
    """Write `content` to `path`, after renaming whatever is there.

    Parameters
    ----------
    path : Path
        If it is a symbolic link, the link is renamed and its target is left unchanged.
    content : bytes
        The new content. If it cannot be written, the old file gets its name back.

    Returns
    -------
    Path or None
        The new path of the old file, or None if there was none.
    """
    backup_path = path.rename(make_unused_path(path, "backup")) if os.path.lexists(path) else None
    try:
        with open_atomically(path, "wb") as file:
            file.write(content)
    except OSError:
        if backup_path:
            backup_path.rename(path)
        raise
    return backup_path


def make_unused_path(path: Path, label: str) -> Path:
    """Return a path beside `path` that does not exist, such as ``NAME.LABEL-DATE-TIME.ipynb``."""
    stem = f"{path.stem}.{label}-{time.strftime('%Y%m%d-%H%M%S')}"
    stems = chain([stem], (f"{stem}-{index}" for index in count(2)))
    return next(path for path in map(path.with_stem, stems) if not os.path.lexists(path))
