import inspect
import shutil
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import adjusted_rand_score

import tdalab
from tdalab import cli
from tdalab.tables import read_table, summary

FIJI = tdalab.datasets.table_path("fiji_earthquakes")
FLEAS = tdalab.datasets.table_path("fleas")


@pytest.fixture
def run_command(tmp_path, monkeypatch, capsys):
    """Return a function that runs the command in an empty directory: (status, output)."""
    monkeypatch.chdir(tmp_path)

    def run_main(*arguments):
        status = cli.main([str(argument) for argument in arguments])
        return status, "".join(capsys.readouterr())

    return run_main


def test_the_fleas_are_clustered_by_species(run_command):
    options = ["--standardize", "--n-clusters", 3, "--outlier-fraction", 0]
    status, output = run_command("cluster", FLEAS, *options, "--out", "labels.csv")
    result = pd.read_csv("labels.csv")
    assert status == 0
    pd.testing.assert_frame_equal(result.drop(columns="label"), pd.read_csv(FLEAS))
    assert adjusted_rand_score(result["species"], result["label"]) > 0.85
    sizes = ", ".join(map(str, np.bincount(result["label"])))
    assert f"Found 3 clusters (sizes {sizes}) and no outliers." in output
    assert "tars1, tars2, head, aede1, aede2, aede3" in output


def test_options_reach_the_estimator_and_the_default_seed_is_zero(run_command):
    options = "--columns longitude latitude --method plm --n-centers 20 --n-neighbors 25 --stop 3"
    _, output = run_command("cluster", FIJI, *options.split(), "-o", "labels.csv")
    model = tdalab.PersistenceClustering(
        method="plm", n_centers=20, n_neighbors=25, stop=3, random_state=0
    )
    expected = model.fit(tdalab.datasets.fiji_earthquakes()).labels_
    assert pd.read_csv("labels.csv")["label"].tolist() == expected.tolist()
    assert "method plm, n-neighbors 25" in output


def test_its_own_output_gives_the_same_labels_again(run_command):
    run_command("cluster", FLEAS, "--out", "first.xlsx")
    _, output = run_command("cluster", "first.xlsx", "--out", "second.csv")
    result = pd.read_csv("second.csv")
    assert result["label"].tolist() == result["label_2"].tolist()
    assert "label." in output.split("Left out", 1)[1]


def test_notes_name_options_in_the_command_and_keywords_in_python(run_command):
    assert "give --standardize." in run_command("cluster", FIJI)[1]
    notes = str(read_table(FIJI))
    assert "give standardize=True." in notes and "--" not in notes


def test_every_keyword_of_the_reader_has_an_option():
    keywords = set(inspect.signature(read_table).parameters) - {"path"}
    assert keywords == {*cli.cluster.COLUMN_OPTIONS, *cli.cluster.FORMAT_OPTIONS}


def test_every_method_is_offered_and_named():
    assert (
        set(cli.cluster.METHODS)
        == set(tdalab.clustering.METHODS)
        == {"auto", *summary.METHOD_NAMES}
    )


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("absent.csv", "absent.csv: No such file"),
        ("fleas.csv --out fleas.csv", "is the input"),
        ("fleas.csv --report fleas.csv", "is the input"),
        ("fleas.csv --out a.html --report a.html", "the same file"),
        ("fleas.csv --report page.pdf", "page.html"),
        ("fleas.csv --out nowhere/a.csv", "no directory"),
        ("fleas.csv --columns species", "species holds text"),
        ("fleas.csv --n-clusters 0", "--n-clusters must"),
        ("fleas.csv --n-neighbors 500", "--n-neighbors must"),
        ("fleas.csv --outlier-fraction 20", "--outlier-fraction must"),
        ("fleas.csv --seed -1", "--seed must"),
        ("fleas.csv --encoding hex", "--encoding hex is unknown"),
    ],
)
def test_invalid_input_prints_an_error_and_changes_no_file(
    run_command, tmp_path, arguments, message
):
    shutil.copy(FLEAS, "fleas.csv")
    status, output = run_command("cluster", *arguments.split())
    assert status == 1 and message in output
    assert [path.read_bytes() for path in tmp_path.iterdir()] == [FLEAS.read_bytes()]


def test_a_misspelt_option_is_not_ignored(run_command):
    with pytest.raises(SystemExit, match="2"):
        run_command("cluster", FLEAS, "--clusters", 3)


def test_control_characters_in_names_are_escaped(run_command, tmp_path):
    (tmp_path / "a.csv").write_text(FLEAS.read_text().replace("head", "he\x1b[2Jad"))
    status, output = run_command("cluster", "a.csv")
    assert status == 0 and "\x1b" not in output and "he\\x1b[2Jad" in output


@pytest.mark.skipif(sys.platform == "win32", reason="needs /dev/stdin")
def test_it_works_in_a_pipeline_and_respects_appending(tmp_path):
    log = tmp_path / "log"
    log.write_text("earlier\n")
    command = [sys.executable, "-m", "tdalab", "cluster", "-", "-o", "-"]
    with log.open("a") as file:
        subprocess.run(command, input=FLEAS.read_bytes(), stdout=file, check=True)
    earlier, *rows = log.read_text().splitlines()
    assert earlier == "earlier"
    assert [row.rpartition(",")[0] for row in rows] == FLEAS.read_text().splitlines()


def list_imported_modules(*arguments):
    command = [sys.executable, "-X", "importtime", "-m", "tdalab", *arguments]
    log = subprocess.run(command, capture_output=True, text=True, check=True).stderr
    return {line.split("|")[-1].strip() for line in log.splitlines()}


def test_the_command_loads_only_what_it_needs():
    assert "numpy" not in list_imported_modules("cluster", "--help")
    loaded = list_imported_modules("cluster", FLEAS)
    assert "pandas" in loaded
    assert not loaded & {"torch", "gudhi", "plotly", "anywidget", "jupyterlab", "openpyxl"}
