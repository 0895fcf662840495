import os
from pathlib import Path

import pytest
from hypothesis import settings

settings.register_profile("tdalab", derandomize=True, deadline=None, database=None, max_examples=50)
settings.load_profile("tdalab")


@pytest.fixture(scope="session")
def outside_data():
    """The directory of data sets that tdalab may not redistribute."""
    if not os.environ.get("TDALAB_DATA"):
        pytest.skip("needs outside data: set TDALAB_DATA to its directory")
    return Path(os.environ["TDALAB_DATA"])
