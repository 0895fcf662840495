"""The output of `check`, as JupyterLab renders it."""

import io

import numpy as np
import pytest
from PIL import Image

pytestmark = pytest.mark.browser

CHECKS = """
from tdalab.classroom import check
def stub(labels): raise NotImplementedError
check("0.1", lambda labels: len(set(labels) - {-1}))
check("0.1", lambda labels: len(set(labels)))
check("0.1", stub)
"""
MIN_CONTRAST_RATIO = 4.5  # Level AA of WCAG 2.


def measure_contrast_ratio(locator):
    """Return the WCAG contrast between the lightest and the darkest pixel of an element."""
    rgb = np.asarray(Image.open(io.BytesIO(locator.screenshot())).convert("RGB")) / 255
    linear = np.where(rgb <= 0.04045, rgb / 12.92, ((rgb + 0.055) / 1.055) ** 2.4)
    luminance = linear @ [0.2126, 0.7152, 0.0722]
    return (luminance.max() + 0.05) / (luminance.min() + 0.05)


@pytest.fixture
def verdicts(lab):
    lab.create_notebook()
    yield lab.run_code(CHECKS)
    lab.close_notebook()


def test_verdicts_are_readable_in_both_themes(lab, verdicts):
    headlines = verdicts.locator("div[style] > b")
    headlines.nth(2).wait_for()
    for theme in ("dark", "light"):
        lab.set_theme(theme)
        for headline in headlines.all():
            assert measure_contrast_ratio(headline) > MIN_CONTRAST_RATIO


def test_last_hint_shows_the_solution(lab, verdicts):
    hints = verdicts.locator("details").first
    for title in ("Hint 1", "Hint 2", "Still stuck?"):
        hints.locator("summary", has_text=title).click()
    output = lab.run_code(hints.locator("pre").inner_text())
    output.get_by_text("count_clusters").wait_for()
