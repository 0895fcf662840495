"""What a browser test does on a machine without Chromium."""

import os
from contextlib import contextmanager

import pytest

from scripts.lab_driver import NoChromiumError


@contextmanager
def skip_without_chromium():
    """Turn `NoChromiumError` into a skip, except in CI, where every test must run."""
    try:
        yield
    except NoChromiumError as error:
        if os.environ.get("CI") == "true":
            raise
        pytest.skip(str(error))
