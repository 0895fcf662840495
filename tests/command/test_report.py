import numpy as np
import pandas as pd
import pytest
from playwright.sync_api import sync_playwright

from scripts.lab_driver import find_chromium
from tdalab import PersistenceClustering, cli, datasets
from tdalab.tables import read_table, report
from tests.chromium import skip_without_chromium

NAMES = ["</script><script>window.ran=1</script>", '<img src=x onerror="window.ran=1"> $a$ %{x}']
X, _ = datasets.three_curves(random_state=0)
SURVEY = (np.column_stack([X, X[:, 0] ** 2]) * [30, 900, 0.1] + [402_117, 5_411_932, 7]).round(3)


@pytest.fixture
def page():
    with sync_playwright() as playwright:
        with skip_without_chromium():
            chromium = find_chromium(playwright)
        yield playwright.chromium.launch(executable_path=chromium).new_page(offline=True)


@pytest.mark.browser
def test_the_report_renders_offline_with_escaped_names_and_no_upload(page, tmp_path):
    input_path, report_path = tmp_path / "<i>a&amp;.csv", tmp_path / "report.html"
    pd.DataFrame(SURVEY[:, :2], columns=NAMES).to_csv(input_path, index=False)
    options = ["--n-clusters=3", "--standardize", f"--report={report_path}"]
    assert cli.main(["cluster", str(input_path), *options]) == 0
    requests, errors = [], []
    page.on("request", lambda request: requests.append(request.url))
    page.on("pageerror", errors.append)
    page.goto(report_path.as_uri())
    page.wait_for_selector("#curve .scatterlayer .trace", state="attached")
    assert page.locator("#points .point").count() == len(X)
    assert page.locator("#diagram .point").count() > 3
    assert [page.text_content(f"#points .{axis}title") for axis in "xy"] == NAMES
    assert page.locator("th").all_text_contents()[3:5] == NAMES
    assert input_path.name in page.text_content("h1")
    assert "--seed" in page.text_content("body")
    assert page.evaluate("window.ran") is None
    assert (requests, errors) == ([report_path.as_uri()], [])

    assert "5,412,000" in page.locator("#points .ytick").all_text_contents()
    buttons = page.locator(".modebar-btn").evaluate_all("all => all.map(b => b.dataset.title)")
    local_actions = ("Download", "Zoom", "Pan", "Box", "Lasso", "Autoscale", "Reset")
    assert buttons and all(title.startswith(local_actions) for title in buttons)
    assert page.locator("a, form").count() == 0


@pytest.mark.parametrize("n_dims", [1, 2, 3])
def test_a_standardized_table_is_reported_in_its_own_units_and_digits(tmp_path, n_dims):
    values = SURVEY[:, :n_dims]
    pd.DataFrame(values).add_prefix("axis ").to_csv(tmp_path / "survey.csv", index=False)
    table = read_table(tmp_path / "survey.csv", standardize=True)
    model = PersistenceClustering("plm", 3, n_centers=10, random_state=0).fit(table.points)
    for trace in report.plot_table(table, model).data:
        coordinates = np.column_stack([trace[axis] for axis in "xyz"[:n_dims]])
        if trace.name:
            expected = values[trace.customdata[:, 0].astype(int) - 2]  # Row 1 is the header.
            np.testing.assert_array_equal(trace.customdata[:, 2:], expected)
            np.testing.assert_allclose(coordinates, expected, rtol=0, atol=1e-3)
        else:  # Ellipsoids.
            offsets = np.abs(np.nanmean(coordinates, axis=0) - values.mean(axis=0))
            assert (offsets < np.ptp(values, axis=0)).all()

    report.write_report(tmp_path / "report.html", table, model)
    median = np.median(values[model.labels_ == 0, 0]).round(4)
    assert f"<td>{median}</td>" in (tmp_path / "report.html").read_text("utf-8")
