import re

from nbclient import NotebookClient
from nbformat.v4 import new_code_cell, new_notebook

ANSI_COLOR = re.compile(r"\x1b\[[\d;]*m")


def test_traceback_is_readable_before_anything_is_imported():
    """Fails with Pygments 3.0 and IPython 9.19, which print colour codes as ``^[[32m``."""
    notebook = new_notebook(cells=[new_code_cell("def invert(x):\n    return 1 / x\ninvert(0)")])
    NotebookClient(notebook, allow_errors=True).execute()
    [output] = notebook.cells[0].outputs
    text = ANSI_COLOR.sub("", "\n".join(output.traceback))
    assert "----> 2     return 1 / x" in text
    assert "^[" not in text
