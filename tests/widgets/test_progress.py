"""Progress bars in a kernel."""

import nbformat
from nbclient import NotebookClient

CODE = """
import time
from tdalab._utils import progress
progress.DELAY_SECONDS = -1
for item in progress.track_progress(range(3), "Counting", 3):
    time.sleep(0.15)
    print(item)
"""


class RecordingClient(NotebookClient):
    def process_message(self, msg, cell, cell_index):
        self.messages.append(msg)
        return super().process_message(msg, cell, cell_index)


def test_a_finished_progress_bar_leaves_no_widget_and_no_text():
    notebook = nbformat.v4.new_notebook(cells=[nbformat.v4.new_code_cell(CODE)])
    client = RecordingClient(notebook)
    client.messages = []
    bar, *streams = client.execute().cells[0].outputs
    updates = [
        m["content"]["data"] for m in client.messages if m["msg_type"] == "update_display_data"
    ]
    assert any("Counting" in update["text/plain"] for update in updates)
    assert bar.data == {"text/plain": ""}
    assert "".join(stream.text for stream in streams) == "0\n1\n2\n"
