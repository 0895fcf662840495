import csv
import datetime
import os

import numpy as np
import openpyxl
import pytest

from tdalab.tables import TableError, cells, output, read_table, workbooks

FORMULAS = ["=1+1", "+A1", "-2+3", "@SUM(A1)", "\t=1"]


def read_csv_rows(path, **options):
    with path.open(encoding="utf-8", newline="") as file:
        return list(csv.reader(file, **options))


def test_cell_text_and_dialect_are_preserved(read_content, tmp_path):
    table = read_content('\ufeffid;x;note\n007;1,50;"a;b"\n008;;NA\n009;-2,0e1;"c\rd"\n')
    table.write(tmp_path / "out.csv", [1, -1])
    assert read_csv_rows(tmp_path / "out.csv", delimiter=";") == [
        ["\ufeffid", "x", "note", "label"],
        ["007", "1,50", "a;b", "1"],
        ["008", "", "NA", ""],
        ["009", "-2,0e1", "c\rd", "-1"],
    ]
    assert table.frame["id"].tolist() == ["007", "008", "009"]
    np.testing.assert_array_equal(table.frame["x"], [1.5, np.nan, -20])


def test_labels_stay_with_their_rows_across_blocks(read_content, tmp_path, monkeypatch):
    monkeypatch.setattr(cells, "BLOCK_CELL_COUNT", 400)
    lines = [f"{i}.5," + ('"a,b"' if i == 450 else "a") + "\n" * (i == 250) for i in range(1000)]
    read_content("\n".join(lines)).write(tmp_path / "out.csv", np.arange(1000))
    header, *rows = read_csv_rows(tmp_path / "out.csv")
    assert header == ["column1", "column2", "label"]
    assert [(row[0], row[2]) for row in rows] == [(f"{i}.5", str(i)) for i in range(1000)]


def test_an_earlier_label_column_is_kept(read_content, tmp_path):
    notes = read_content("x,label\n1.5,7\n2.5,8\n").write(tmp_path / "out.tsv", [0, 1])
    assert (tmp_path / "out.tsv").read_text() == "x\tlabel\tlabel_2\n1.5\t7\t0\n2.5\t8\t1\n"
    assert "label_2" in notes[0]


@pytest.mark.parametrize("formula", FORMULAS)
def test_text_never_becomes_a_formula(read_content, tmp_path, formula):
    table = read_content(f'x,note\n-1.5,"{formula}"\n+2.5,plain\n')
    table.write(tmp_path / "out.csv", [0, -1])
    assert read_csv_rows(tmp_path / "out.csv")[1:] == [
        ["-1.5", f"'{formula}", "0"],
        ["+2.5", "plain", "-1"],
    ]
    table.write(tmp_path / "out.xlsx", [0, -1])
    x, note, label = openpyxl.load_workbook(tmp_path / "out.xlsx").active[2]
    assert (x.value, note.value, note.data_type, label.value) == (-1.5, formula, "s", 0)


@pytest.mark.parametrize(
    ("header", "cell", "message"),
    [
        ("note", "a" * 50_000, "Row 3, column 2 has 50,000 characters"),
        ("note", "😀" * 16_384, "Row 3, column 2 has 32,768 characters"),
        ("n" * 32_768, "a", "The header, column 2 has 32,768 characters"),
        ("note", "a\x07b", "Row 3, column 2 holds the control character"),
    ],
    ids=["long", "surrogate pairs", "header", "control character"],
)
def test_text_that_a_workbook_would_lose_is_an_error(read_content, tmp_path, header, cell, message):
    table = read_content(f"x,{header}\n1.5,a\n2.5,{cell}\n")
    with pytest.raises(TableError, match=message):
        table.write(tmp_path / "out.xlsx", [0, 0])
    assert not (tmp_path / "out.xlsx").exists()
    table.write(tmp_path / "out.csv", [0, 0])
    assert read_csv_rows(tmp_path / "out.csv")[2][1] == cell


def test_a_workbook_keeps_the_longest_cell_and_long_integers(read_content, tmp_path):
    texts = ["a" * 32_767, "-12345678901234567"]
    table = read_content(f"x,note,id\n1.5,a,1\n2.5,{','.join(texts)}\n")
    table.write(tmp_path / "out.xlsx", [0, 0])
    assert list(openpyxl.load_workbook(tmp_path / "out.xlsx").active.values)[2] == (2.5, *texts, 0)


def test_a_workbook_keeps_its_types(tmp_path):
    rows = [("x", "day", "code", "ok")]
    rows += [(x, datetime.datetime(2020, 1, 2), "a07", True) for x in (1.5, 2.5, 4)]
    workbook = openpyxl.Workbook()
    for row in rows:
        workbook.active.append(row)
    workbook.save(tmp_path / "in.xlsx")
    read_table(tmp_path / "in.xlsx").write(tmp_path / "out.xlsx", [0, 1, -1])
    written = list(openpyxl.load_workbook(tmp_path / "out.xlsx").active.values)
    assert written == [(*row, label) for row, label in zip(rows, ["label", 0, 1, -1], strict=True)]


@pytest.mark.parametrize("link", [None, os.link, os.symlink])
def test_the_input_is_never_replaced(read_content, tmp_path, link):
    table = read_content("1.5\n2.5\n")
    target = tmp_path / "other.csv" if link else table.path
    if link:
        link(table.path, target)
    with pytest.raises(TableError, match="is the input"):
        table.write(target, [0, 0])
    assert table.path.read_text() == "1.5\n2.5\n"


def test_an_interrupted_write_preserves_the_existing_file(read_content, tmp_path, monkeypatch):
    def raise_interrupt(*_):
        raise KeyboardInterrupt

    (tmp_path / "out.csv").write_text("old")
    monkeypatch.setattr(output, "_needs_no_escaping", raise_interrupt)
    with pytest.raises(KeyboardInterrupt):
        read_content("1.5\n2.5\n").write(tmp_path / "out.csv", [0, 0])
    assert (tmp_path / "out.csv").read_text() == "old"
    assert sorted(path.name for path in tmp_path.iterdir()) == ["out.csv", "table.csv"]


@pytest.mark.skipif(os.name != "posix", reason="needs POSIX permissions")
def test_file_permissions_are_preserved(read_content, tmp_path):
    (tmp_path / "out.csv").touch(0o600)
    read_content("1.5\n2.5\n").write(tmp_path / "out.csv", [0, 0])
    assert (tmp_path / "out.csv").stat().st_mode & 0o777 == 0o600


def test_invalid_output_paths_and_labels_are_rejected(read_content, tmp_path, monkeypatch):
    table = read_content("1.5\n2.5\n")
    monkeypatch.setattr(workbooks, "MAX_SHEET_ROWS", 2)
    expected_messages = {
        "none/a.csv": "no directory",
        ".": "a directory",
        "a.xls": "not written",
        "a.xlsx": "holds",
    }
    for name, message in expected_messages.items():
        with pytest.raises(TableError, match=message):
            table.write(tmp_path / name, [0, 0])
    with pytest.raises(ValueError, match="labels must be 2 integers"):
        table.write(tmp_path / "a.csv", [0])
