import zipfile

import openpyxl
import pytest

from tdalab.tables import TableError, read_table

ROWS = [("x", "y"), (1.5, 3), (2.5, 5), (4.5, 9)]


def save_workbook(path, formulas, cached_values=None):
    """Write `ROWS` with `formulas` by cell. openpyxl cannot write cached values, so patch them."""
    workbook = openpyxl.Workbook()
    for row in ROWS:
        workbook.active.append(row)
    for coordinate, formula in formulas.items():
        workbook.active[coordinate] = formula
    workbook.save(path)
    with zipfile.ZipFile(path) as archive:
        members = {name: archive.read(name).decode() for name in archive.namelist()}
    with zipfile.ZipFile(path, "w") as archive:
        for name, text in members.items():
            for coordinate, value in (cached_values or {}).items():
                start, formula = f'<c r="{coordinate}"', f"<f>{formulas[coordinate][1:]}</f>"
                data_type = "str" if isinstance(value, str) else "n"
                cell = f'{start} t="{data_type}">{formula}<v>{value}</v>'
                for empty_value in ("<v />", "<v/>", "<v></v>"):
                    text = text.replace(f"{start}>{formula}{empty_value}", cell)
            archive.writestr(name, text)
    return path


@pytest.mark.parametrize("cells", [["B3"], ["B2", "B3", "B4"], ["C2", "C3", "C4"], ["A1"], ["A5"]])
def test_a_formula_without_a_cached_value_is_named(tmp_path, cells):
    path = save_workbook(tmp_path / "book.xlsx", dict.fromkeys(cells, "=1+1"))
    with pytest.raises(TableError, match=f"Cell {cells[0]} holds a formula without a saved value"):
        read_table(path)


def test_formulas_are_read_by_their_cached_values(tmp_path):
    formulas = {"B2": "=A2*4", "C2": "=LEFT(A1,0)", "B4": "=A4*4"}
    path = save_workbook(tmp_path / "book.xlsx", formulas, {"B2": 6, "C2": "", "B4": 18})
    assert read_table(path).points.tolist() == [[1.5, 6], [2.5, 5], [4.5, 18]]


def test_formulas_in_skipped_rows_are_ignored(tmp_path):
    path = save_workbook(tmp_path / "book.xlsx", {"A1": "=TODAY()"})
    assert read_table(path, skip_rows=1).points.tolist() == [list(row) for row in ROWS[1:]]
