"""Which rows are data, and which row is the header."""

import csv

import numpy as np
import pandas as pd
import pytest

from tdalab.tables import TableError

PEOPLE = pd.DataFrame(np.random.default_rng(0).normal(50, 9, (30, 2)).round(2), columns=["x", "y"])
PEOPLE.insert(0, "name", [f"person {letter}" for letter in "abcdefghij" * 3])
POINTS = PEOPLE[["x", "y"]]


@pytest.mark.parametrize("names", [["Max", "Min"], ["Sum"], ["Total", "Ann"], ["SD", "Mean"]])
def test_a_row_that_is_only_named_like_a_statistic_is_data(read_content, names):
    frame = PEOPLE.assign(name=[*PEOPLE["name"][: -len(names)], *names])
    table = read_content(frame.to_csv(index=False))
    np.testing.assert_array_equal(table.points, POINTS)
    assert "as data: named like a total" in str(table)


@pytest.mark.parametrize("decimals", [0, 2, 15])
def test_rows_of_true_statistics_are_not_data(read_content, decimals):
    statistics = POINTS.agg(["sum", "mean", "median", "std"]).round(decimals)
    statistics = pd.concat([statistics, POINTS.agg(["min", "max"])])
    statistics.index = ["Grand Total:", "Average", "Median", "SD", "Min", "Max"]
    table = read_content(PEOPLE.to_csv(index=False) + statistics.to_csv(header=False))
    np.testing.assert_array_equal(table.points, POINTS)
    assert "No label for 6 rows of totals" in str(table)


@pytest.mark.parametrize("title", ["Gesamt", "All sites (n=30)", ""])
def test_a_total_needs_no_english_title(read_content, title):
    x, y = POINTS.sum().round(2)
    assert len(read_content(PEOPLE.to_csv(index=False) + f"{title},{x},{y}\n").points) == 30
    assert len(read_content(PEOPLE.to_csv(index=False) + f"{title},{x},{2 * y}\n").points) == 31


def test_a_total_includes_a_person_named_max(read_content):
    table = read_content("name,x,y\nAnn,1.5,9\nBob,7.5,2\nMax,3,4\nTotal,12,15\n")
    assert table.complete.tolist() == [True, True, True, False]


@pytest.mark.parametrize(
    "names", [["Q1", "Q2"], ["age", "h", "N"], ["Duration (s)", "a", "b", "c"]]
)
@pytest.mark.parametrize("extra_row_count", [1, 2, 5])
def test_stacked_headers_take_their_names_from_the_first_row(read_content, names, extra_row_count):
    templates = [
        "How would you rate {},\non the whole?",
        '{{"ImportId":"{}"}}',
        *["Notes on {}"] * 3,
    ]
    rows = [[template.format(name) for name in names] for template in templates[:extra_row_count]]
    values = np.random.default_rng(0).random((20, len(names))).round(3)
    frame = pd.DataFrame([*rows, *values.tolist()], columns=names)
    table = read_content(frame.to_csv(index=False, quoting=csv.QUOTE_ALL))
    assert table.columns == names
    np.testing.assert_array_equal(table.points, values)
    assert table.labelled([0] * 20)["label"].isna().sum() == extra_row_count


def test_ambiguous_stacked_headers_name_both_options(read_content):
    content = "height,weight,income\ninch,stone,euro\n1.5,2.5,3.5\n4.5,6.5,5.5\n"
    with pytest.raises(TableError, match=r"Row 1 .* row 2 .*header=True.*skip_rows=1"):
        read_content(content)
    assert read_content(content, header=True).columns == ["height", "weight", "income"]
    assert read_content(content, skip_rows=1).columns == ["inch", "stone", "euro"]


@pytest.mark.parametrize(
    "content",
    ["Source,the lab\nlength,mass\n1.5,2\n4.5,3\n", "By,me\n\nlength,mass\n1.5,2\n4.5,3\n"],
)
def test_metadata_above_two_columns_is_not_the_header(read_content, content):
    assert read_content(content).columns == ["length", "mass"]


@pytest.mark.parametrize("byte_order", ["le", "be"])
@pytest.mark.parametrize("encoding", ["utf-8", "cp1252"])
def test_unicode_text_gets_a_first_hint_that_works(read_content, byte_order, encoding):
    content = "\ufeffLänge\ty\r\n1.5\t2\r\n4.5\t3\r\n".encode(f"utf-16-{byte_order}")
    with pytest.raises(TableError, match=r"^[^=]*encoding='utf-16'"):
        read_content(content, encoding=encoding)
    table = read_content(content, encoding="utf-16")
    assert (table.columns, table.points.tolist()) == (["Länge", "y"], [[1.5, 2], [4.5, 3]])
