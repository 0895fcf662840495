"""Lets ``pytest --nbval course`` compare every output but the plots, which are stored as PNG."""

import os

from scripts.lesson_source import DETERMINISTIC_ENVIRONMENT, PLOT_MIME_TYPE
from tdalab.widgets.base import FALLBACK_MIME_TYPE

os.environ.update(DETERMINISTIC_ENVIRONMENT)


def pytest_collectstart(collector):
    if collector.path.suffix == ".ipynb":
        collector.skip_compare += (PLOT_MIME_TYPE, FALLBACK_MIME_TYPE)
