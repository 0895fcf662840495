"""The bundled tables, as spreadsheets, R, pandas and NumPy save them."""

import csv
import gzip

import numpy as np
import pandas as pd
import pytest

from tdalab.datasets import table_path
from tdalab.tables import read_table


@pytest.fixture(scope="module", params=["fleas", "fiji_earthquakes"])
def frame(request):
    return pd.read_csv(table_path(request.param)).head(250)


def format_csv(frame, **options):
    return frame.to_csv(**{"index": False, "lineterminator": "\n"} | options)


def format_r_csv(frame, **options):
    numbered = frame.set_axis([str(i + 1) for i in range(len(frame))])
    return format_csv(numbered, index=True, quoting=csv.QUOTE_NONNUMERIC, **options)


def prepend_column(frame, name, values):
    return pd.concat([pd.Series(values, name=name), frame], axis=1)


def insert_below_header(frame, line):
    return format_csv(frame).replace("\n", f"\n{line}\n", 1)


def format_padded_row(frame, *cells):
    return ",".join([*cells, *[""] * (frame.shape[1] - len(cells))])


def select_numeric(frame):
    return frame.select_dtypes("number")


def format_savetxt(frame, sep):
    rows = (sep.join(f"{value:.18e}" for value in row) for row in select_numeric(frame).to_numpy())
    return "# " + sep.join(select_numeric(frame).columns) + "\n" + "\n".join(rows)


FORMATTERS = {
    "clean": format_csv,
    "no header": lambda df: format_csv(df, header=False),
    "tabs": lambda df: format_csv(df, sep="\t"),
    "bars": lambda df: format_csv(df, sep="|"),
    "aligned": lambda df: df.to_string(index=False),
    "aligned with index": lambda df: df.to_string(),
    "spaces and tabs": lambda df: format_csv(df, sep=" ").replace(" ", " \t", 3000),
    "semicolons": lambda df: format_csv(df, sep=";"),
    "decimal commas": lambda df: format_csv(df, sep=";", decimal=","),
    "decimal commas, no header": lambda df: format_csv(df, sep=";", decimal=",", header=False),
    "decimal commas in quotes": lambda df: format_csv(df, decimal=","),
    "decimal commas and tabs": lambda df: format_csv(df, sep="\t", decimal=","),
    "decimal commas and spaces": lambda df: format_csv(df, sep=" ", decimal=","),
    "byte-order mark": lambda df: "\ufeff" + format_csv(df, header=False),
    "windows": lambda df: format_csv(df, lineterminator="\r\n"),
    "old mac": lambda df: format_csv(df, lineterminator="\r"),
    "all quoted": lambda df: format_csv(df, quoting=csv.QUOTE_ALL),
    "space after commas": lambda df: format_csv(df).replace(",", ", "),
    "trailing commas": lambda df: format_csv(df).replace("\n", ",\n"),
    "trailing commas below the header": lambda df: (
        format_csv(df[:0]) + format_csv(df, header=False).replace("\n", ",\n")
    ),
    "typographic minus": lambda df: format_csv(df).replace("-", "−"),
    "declared separator": lambda df: "sep=;\n" + format_csv(df, sep=";"),
    "title": lambda df: "Survey of 1962\n\n" + format_csv(df),
    "title with a comma": lambda df: "Survey, second part\n" + format_csv(df),
    "title, no header": lambda df: "Survey\n" + format_csv(df, header=False),
    "padded title": lambda df: (
        f"{format_padded_row(df, 'Year', '1962')}\n{format_padded_row(df)}\n" + format_csv(df)
    ),
    "title over spaces": lambda df: "Survey of 1962\n" + format_csv(df, sep=" "),
    "comments": lambda df: "# exported 2020-01-26, 12:00\n# n = 74\n" + format_csv(df),
    "groups over names": lambda df: (
        format_padded_row(df, "size", "", "shape") + "\n" + format_csv(df)
    ),
    "units": lambda df: insert_below_header(df, ",".join(["mm", "(deg)", "kg", "%", "[1]"])),
    "blank rows": lambda df: format_csv(df).replace("\n", f"\n\n  \n{format_padded_row(df)}\n"),
    "repeated header": lambda df: format_csv(df[:30]) + format_csv(df[30:]),
    "footnote": lambda df: format_csv(df) + "\nSource: the survey\n",
    "totals": lambda df: (
        format_csv(prepend_column(df, "site", ["a"] * len(df)))
        + f"Total,{','.join(map(str, select_numeric(df).sum()))}\n"
    ),
    "pandas index": lambda df: format_csv(df, index=True),
    "pandas index after a filter": lambda df: format_csv(
        df.set_axis(df.index[::-1] * 7), index=True
    ),
    "pandas index twice": lambda df: format_csv(
        prepend_column(df, "Unnamed: 0", df.index * 3), index=True
    ),
    "pandas index, no header": lambda df: format_csv(df, index=True, header=False),
    "pandas numbered columns": lambda df: format_csv(
        pd.DataFrame(select_numeric(df).to_numpy()), index=True
    ),
    "write.csv": lambda df: format_r_csv(df),
    "write.csv2": lambda df: format_r_csv(df, sep=";", decimal=","),
    "write.table": lambda df: format_r_csv(df, sep=" ", index_label=False),
    "read.csv, then write.csv": lambda df: format_r_csv(prepend_column(df, "X", df.index + 1)),
    "savetxt": lambda df: format_savetxt(df, " "),
    "savetxt with commas": lambda df: format_savetxt(df, ","),
    "ids": lambda df: format_csv(prepend_column(df, "sampleID", df.index * 7919 % 10007)),
    "numbered": lambda df: format_csv(prepend_column(df, "Käfer", df.index + 1)),
    "earlier labels": lambda df: format_csv(
        df.assign(label=df.index % 3 - 1, label_2=df.index % 2)
    ),
    "dates and flags": lambda df: format_csv(
        df.assign(on="01.02.2020", at="12:30", ok=df.index % 2 == 0)
    ),
    "text with separators": lambda df: format_csv(
        df.assign(note='a; b, "c"\n1 2 3 4 5 6 7 8 9 10 11 12')
    ),
    "numbers in text": lambda df: format_csv(
        df.assign(note="seen 1 2 3 4 5 6 7 8 9 1000 1100 1200")
    ),
}


@pytest.mark.parametrize("form", FORMATTERS)
def test_each_format_and_its_labelled_copy_give_the_same_points(form, frame, tmp_path):
    path, copy = tmp_path / "table.txt", tmp_path / "copy.csv"
    path.write_bytes(FORMATTERS[form](frame).encode())
    table = read_table(path)
    np.testing.assert_allclose(table.points, select_numeric(frame), rtol=1e-14)
    table.write(copy, np.arange(len(frame)) % 3)
    np.testing.assert_array_equal(read_table(copy).points, table.points)


@pytest.mark.parametrize(
    "options", [{"index": False}, {}, {"startrow": 3, "startcol": 2}, {"header": False}], ids=str
)
def test_workbook_layouts_give_the_same_points(options, frame, tmp_path):
    with pd.ExcelWriter(tmp_path / "book.xlsx") as writer:
        pd.DataFrame({"notes": ["Measured in spring"]}).to_excel(writer, sheet_name="About")
        frame.to_excel(writer, sheet_name="Data", **options)
    np.testing.assert_array_equal(read_table(tmp_path / "book.xlsx").points, select_numeric(frame))


def test_gzip_gives_the_same_points(frame, tmp_path):
    (tmp_path / "table.csv.gz").write_bytes(gzip.compress(format_csv(frame).encode()))
    np.testing.assert_array_equal(
        read_table(tmp_path / "table.csv.gz").points, select_numeric(frame)
    )


def test_the_papers_earthquakes_match_loadtxt(outside_data):
    path = outside_data / "1970_2010_lat70_long170_10.txt"
    np.testing.assert_allclose(read_table(path).points, np.loadtxt(path), rtol=1e-14)
