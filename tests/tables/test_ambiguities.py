"""An ambiguous file raises an error that names the option that resolves it."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from tdalab.tables import TableError, cells, read_table
from tdalab.tables.messages import use_command_line_syntax

RNG = np.random.default_rng(0)
XY = pd.DataFrame(RNG.normal(size=(60, 2)).round(4), columns=["x", "y"])


def make_csv_with_columns(**columns):
    return XY.assign(**columns).to_csv(index=False)


@pytest.mark.parametrize(
    ("content", "message", "options", "expected_point"),
    [
        ("x\ty\n1,234\t5\n2,500\t7\n", "--decimal", {"decimal": "."}, [1234, 5]),
        ("x;y\n1.234;5\n2.500;7\n", "--decimal", {"decimal": "."}, [1.234, 5]),
        ("x;y\n1.234;5\n2.500;7\n", "--decimal", {"decimal": ","}, [1234, 5]),
        ("x\n1,5\n2,25\n3,5\n", "--sep ';'", {"sep": ";"}, [1.5]),
        ("x,y\n1,5,2,5\n3,5,4,5\n", "2 names.*4 cells", {"skip_rows": 1}, [1, 2]),
        (
            "x,y\n1,2\nabout 3,4\n5,6\n",
            "Row 3, column x.*--missing",
            {"missing": "about 3"},
            [1, 2],
        ),
        ("x,y\n1,2 mm\n3,4 mm\n", "Row 2, column y.*--exclude y", {"exclude": "y"}, [1]),
        ("x,y\n1,(2.5)\n3,(4.5)\n", "Row 2, column y", {"columns": "x"}, [1]),
        ("x;y\n1,5;2.5\n3,5;4,5\n", "Row 2, column y.*decimal mark", {"exclude": 2}, [1.5]),
        ("x,y\n1,\n2,\n4,5\n7,6\n9,\n", "Most rows.*--exclude y", {"exclude": "y"}, [1]),
        ("site,2019,2020\na,1.5,2.5\nb,3.5,4.5\n", "--header", {"header": True}, [1.5, 2.5]),
        ("0,1,2\n7,3,9\n4,8,5\n", "--no-header", {"header": False}, [0, 1, 2]),
        ("x,y\n1,2,é\n".encode("cp1252"), "--encoding cp1252", None, None),
        ("x\ty\n1\t2\n4\t3\n".encode("utf-16"), "utf-16", {"encoding": "utf-16"}, [1, 2]),
        (",x\n0.5,1\n1.5,4\n", "no name.*--exclude column1", {"exclude": "column1"}, [1]),
        ('x,y,note\n1,2,a\n3,4,"b\n5,6,c\n', "Line 3.*quotation", None, None),
        ("x,y\n1,2\n3,4,5\n6,7\n", "Row 3 has 3 cells", None, None),
        ("x y z\n1 2 3\n4 5\n6 7 8\n", "Row 3 has 2 cells", None, None),
        ("1,5\n2,05\n3,25\n", "split at their comma", {"sep": ";"}, [1.5]),
        ("x,y\n" + "1,2\n" * 5 + "u,v\n" + "3,4\n" * 9, "Row 7", {"skip_rows": 6}, [3, 4]),
        ("name,kind\na,b\n", "No rows of numbers", None, None),
        ("id,name\n1,a\n2,b\n", "No column holds measurements", None, None),
        ("\n\n", "empty", None, None),
    ],
)
def test_an_ambiguity_names_the_option_that_resolves_it(
    read_content, content, message, options, expected_point
):
    with use_command_line_syntax(), pytest.raises(TableError, match=message):
        read_content(content)
    with pytest.raises(TableError) as error:
        read_content(content)
    assert "--" not in str(error.value)
    if options:
        assert read_content(content, **options).points[0].tolist() == expected_point


@pytest.mark.parametrize(
    ("content", "expected_point"),
    [
        ('x,y\n"1,234.5",2\n3,4\n', [1234.5, 2]),
        ("x;y\n1.234,5;2\n3;4\n", [1234.5, 2]),
        ("x;y\n1 234,5;2\n3;4\n", [1234.5, 2]),
        ("x;y\n1,234;2\n3,456;4\n", [1.234, 2]),
        ("x;y\n1.234;2\n3.456;4.5\n", [1.234, 2]),
        ("0,1\n1.5,2.5\n3.5,4.5\n", [1.5, 2.5]),
        ("0,1,kind\n1.5,2.5,a\n3.5,4.5,b\n", [1.5, 2.5]),
        ("1.5\n2.5\n", [1.5]),
        ("x,note\n1.5,padded\0\n2.5,b\n", [1.5]),
        ("x\n0\n1\n2\n3\n4\n5\n", [0]),
        ("1,2\n", [1, 2]),
        ("Survey\n1.5,2\n2.5,3\n", [1.5, 2]),
        ('"x"\n"a"\t5\n"b"\t7\n', [5]),
        ("ID,x\n1.5,1\n2.5,3\n", [1.5, 1]),
        ("Source,the lab\nx,y\nmm,kg\n1,2\n4,3\n", [1, 2]),
        ("x,y,code\n1,2,1_0\n4,3,2_0\n", [1, 2]),
    ],
)
def test_an_unambiguous_file_needs_no_option(read_content, content, expected_point):
    assert read_content(content).points[0].tolist() == expected_point


@pytest.mark.parametrize(
    "column",
    [
        {"year": np.arange(1950, 2010)},
        {"t": np.arange(60)},
        {"beetle": np.sort(RNG.choice(9000, 60, replace=False))},
        {"beetle": RNG.choice(90, 60, replace=False)},
        {"subject": np.arange(60) // 3},
        {"tag": RNG.integers(10**7, 10**8, 60)},
        {"tag": [f"{code:04}" for code in RNG.integers(0, 30, 60)]},
    ],
)
def test_a_possible_identifier_requires_a_choice(read_content, column):
    (name,) = column
    with pytest.raises(TableError, match=f"exclude='{name}'"):
        read_content(make_csv_with_columns(**column))
    assert read_content(make_csv_with_columns(**column), exclude=name).columns == ["x", "y"]
    assert read_content(make_csv_with_columns(**column), columns=["x", name]).columns == ["x", name]


def test_the_index_of_a_random_sample_is_ambiguous_but_pixel_coordinates_are_not(read_content):
    keys = RNG.choice(10**6, (60, 2), replace=False)
    with pytest.raises(TableError, match="exclude='column1'"):
        read_content(XY.set_axis(keys[:, 0]).to_csv(header=False))
    pixels = read_content(pd.DataFrame(keys).to_csv(header=False, index=False))
    np.testing.assert_array_equal(pixels.points, keys)


def test_a_cell_may_be_very_long(read_content):
    assert read_content(f"x,shape\n1.5,{'a' * 200_000}\n2.5,b\n").points.tolist() == [[1.5], [2.5]]


def test_a_first_row_of_missing_values_is_data(read_content):
    assert read_content("NA,NA\n1.5,2\n3.5,4\n").complete.tolist() == [False, True, True]


def test_every_column_is_listed_in_the_notes(read_content):
    rows = np.arange(60)
    extra = {"id": rows * 3, "label": rows % 2, "fixed": 7, "note": "a", "blank": "", "n": rows % 3}
    table = read_content(make_csv_with_columns(**extra, count=RNG.poisson(40, 60)))
    assert table.columns == ["x", "y", "n", "count"]
    assert table.notes[2:7] == [
        "Left out (row numbers or ids): id.",
        "Left out (labels): label.",
        "Left out (constant): fixed.",
        "Left out (text): note.",
        "Left out (empty): blank.",
    ]
    assert "Check n:" in str(table)


def test_rows_with_missing_values_have_spreadsheet_row_numbers(read_content):
    content = (
        "Title\n\nx,y\nNA,1\n1,2\n\n3,#DIV/0!\n5,6\n7,-1.7976931348623157e308\n8,-999\n9,3\n2,8\n"
    )
    table = read_content(content, missing=-999)
    assert table.points.tolist() == [[1, 2], [5, 6], [9, 3], [2, 8]]
    assert "4 rows with a missing or infinite value in x, y: rows 4, 7, 9, 10." in str(table)
    labels = table.labelled([0, 1, -1, 0])["label"]
    assert labels.fillna(99).tolist() == [99, 0, 99, 1, 99, 99, -1, 0]


def test_every_block_is_validated(read_content, monkeypatch):
    monkeypatch.setattr(cells, "BLOCK_CELL_COUNT", 900)
    frame = pd.DataFrame({"x": RNG.random(5000), "y": RNG.random(5000), "note": ""}, dtype=object)
    frame.loc[4321, "note"] = "checked"
    table = read_content(frame.to_csv(index=False))
    np.testing.assert_allclose(table.points, frame[["x", "y"]].astype(float), rtol=1e-12)
    assert "Left out (text): note." in table.notes
    frame.loc[4321, "y"] = "0.5?"
    with pytest.raises(TableError, match="Row 4323, column y"):
        read_content(frame.to_csv(index=False))


def test_columns_are_selected_by_name_position_or_range(read_content):
    content = "a,b,c,d,d\n1,2,3,4,5\n7,9,8,6,0\n"
    assert read_content(content, columns="C,1-2").points[0].tolist() == [3, 1, 2]
    assert read_content(content, exclude=["a", 5]).points[0].tolist() == [2, 3, 4]
    with pytest.raises(TableError, match="Columns 4, 5 are all called d"):
        read_content(content, columns="d")
    with pytest.raises(TableError, match=r"no column 0.*a, b, c"):
        read_content(content, columns=[0, 1])


@pytest.mark.parametrize("unit", [1e-200, 1, 1e200])
def test_standardising_gives_unit_variance_in_any_unit(read_content, unit):
    points = read_content(
        (XY * unit).assign(z=3).to_csv(), columns="x,y,z", standardize=True
    ).points
    np.testing.assert_allclose(points[:, :2], (XY - XY.mean()) / XY.std(ddof=0), atol=1e-12)
    assert not points[:, 2].any()


def test_two_sheets_of_numbers_need_a_choice(tmp_path):
    with pd.ExcelWriter(tmp_path / "book.xlsx") as writer:
        XY.to_excel(writer, sheet_name="spring")
        (-XY).to_excel(writer, sheet_name="autumn")
    with pytest.raises(TableError, match=r"spring, autumn.*sheet='spring'"):
        read_table(tmp_path / "book.xlsx")
    np.testing.assert_array_equal(read_table(tmp_path / "book.xlsx", sheet="autumn").points, -XY)


TOKENS = [*'0123,;\t "\n\n\n\r#-=x\0', "1.5", "1,5", "NA", "id", "# ", "1e999", "9" * 30, "True"]


@settings(max_examples=400, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.lists(st.sampled_from(TOKENS), max_size=40), st.sampled_from([None, True, False]))
def test_any_text_gives_finite_points_or_a_table_error(read_content, tokens, header):
    try:
        table = read_content("".join(tokens), header=header)
    except TableError:
        return
    assert np.isfinite(table.points).all()
    assert len(table.points) == table.complete.sum() > 0
    assert len(table.labelled([0] * len(table.points))) == len(table.complete)
