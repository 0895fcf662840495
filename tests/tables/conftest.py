import pytest

from tdalab.tables import read_table


@pytest.fixture
def read_content(tmp_path):
    """Return a function that writes text or bytes to a file, and reads it as a table."""

    def read_content(content, **options):
        path = tmp_path / "table.csv"
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return read_table(path, **options)

    return read_content
