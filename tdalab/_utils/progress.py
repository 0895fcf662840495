"""Progress bars for notebooks and terminals."""

import io
import sys
import time
from collections.abc import Iterable, Iterator
from itertools import chain

DELAY_SECONDS = 2.0


class _NotebookStream(io.TextIOBase):
    """A stream that shows the last line written to it as one plain-text output of the cell.

    A widget would leave a reference to its model in the saved notebook, even after it is closed.
    """

    encoding = "utf-8"

    def __init__(self) -> None:
        from IPython.display import display

        self._handle = display({"text/plain": ""}, raw=True, display_id=True)

    def isatty(self) -> bool:
        return True

    def write(self, text: str) -> int:
        if line := text.strip("\r\n"):
            self._handle.update({"text/plain": line.strip()}, raw=True)
        return len(text)


def track_progress[Item](
    items: Iterable[Item], label: str, total: int | None = None
) -> Iterator[Item]:
    """Yield `items`, with a progress bar after `DELAY_SECONDS`. tqdm is imported only then."""
    start_time = time.perf_counter()
    iterator = iter(items)
    for index, item in enumerate(iterator):
        if time.perf_counter() - start_time > DELAY_SECONDS:
            from tqdm import tqdm

            stream = _NotebookStream() if _is_in_kernel() else sys.stderr
            remaining = chain([item], iterator)
            yield from tqdm(
                remaining, label, total, leave=False, file=stream, disable=None, initial=index
            )
            return
        yield item


def _is_in_kernel() -> bool:
    ipython = sys.modules.get("IPython")
    return ipython is not None and hasattr(ipython.get_ipython(), "kernel")
