import csv
from pathlib import Path

import openpyxl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from CoronaryTopologyLib import InputError
from CoronaryTopologyLib.tables import read_table, write_table

CLEAN = "case,hd95_mm,agreement\n007,1.25,true\n12,0.5,false\n"


def table_of(tmp_path, text, **options):
    path = tmp_path / "cases.csv"
    path.write_bytes(text if isinstance(text, bytes) else text.encode())
    return read_table(path, **{"required": ("case",), "optional": ("hd95_mm", "agreement"), **options})


@pytest.mark.parametrize(
    "text",
    [
        CLEAN,
        "\ufeff" + CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", "\r"),
        CLEAN.replace(",", "\t"),
        CLEAN.replace(",", ", "),
        CLEAN.replace("007", "007\0\0").replace("12,", "\ufeff12\u200b,"),
        CLEAN + "Mean,0.875,\nTotal,1.75,\n",
        "```csv\n" + CLEAN + "```\n",
        "| case | hd95_mm | agreement |\n| --- | ---: | :---: |\n| 007 | 1.25 | true |\n| 12 | 0.5 | false |\n",
        "sep=;\ncase;hd95_mm;agreement\n007;1,25;TRUE\n12;0,5;FALSE\n",
        'case,hd95_mm,agreement\n007,"1,25",True\n12,"0,5",False\n',
        "Results, by case;;\n;;\nCase;HD95 (mm);AGREEMENT\n007;1,25;yes\n;;\n\n12;5E-01;no\n;;\n",
        ",case,hd95_mm,agreement,,\n0,007,1.25,1,,\n1,12,50%,0\n",
        "case,hd95_mm,agreement\n007,1.25,true\ncase,hd95_mm,agreement\n12,.5,false",
    ],
)
def test_a_table_reads_the_same_however_it_was_saved(tmp_path, text):
    table = table_of(tmp_path, text)
    assert table.columns == ("case", "hd95_mm", "agreement")
    assert [(row["case"], row.flag("agreement")) for row in table.rows] == [("007", True), ("12", False)]
    assert table.numbers("hd95_mm") == {"hd95_mm": [1.25, 0.5]}


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("name,dice\na,1\n", "no column called case. Its columns are: name, dice"),
        ("", "no column called case"),
        ("case,hd95_mm\n", "no rows"),
        ("case,Case\na,b\n", "more than one column for case"),
        ("case,hd95_mm\na,1,25\n", "line 2 has 3 cells"),
        ('case,hd95_mm\n"a,1\nb,2\n', "quote that is not closed"),
        ("case,hd95_mm\na,far\n", "line 2: hd95_mm is 'far', which is not a number"),
        ("case;hd95_mm\na;1.234\nb;0,5\n", "line 2: hd95_mm is '1.234', which may have .* a thousands separator"),
        ('case,hd95_mm\na,"1,234"\n', "thousands separator"),
        ("case,hd95_mm\nAB,0.9\nCD,0.7\nSD,0.85\n", "line 4: case is 'SD', which may be a case or the standard dev"),
        ("case,hd95_mm\nAB,0.9\nCD,0.7\nstd,0.141\n", "line 4: case is 'std'.* Move a case up"),
        ("case\nJosé\n".encode("cp1252"), "CSV UTF-8"),
    ],
)
def test_a_table_that_is_unclear_is_refused_with_the_cause(tmp_path, text, cause):
    with pytest.raises(InputError, match=f"cases.csv.*{cause}"):
        table_of(tmp_path, text).numbers("hd95_mm")


@pytest.mark.parametrize(
    ("text", "cases"),
    [
        ("case,prediction\nAB,a.nii\nSD,b.nii\n", ["AB", "SD"]),
        ("case,loss,dice\nAB,x,0.9\nSum,x,0.7\n", ["AB", "Sum"]),
        ("case,dice\nAB,0.9\nCD,0.7\nMean,0.8\nSD,0.2\n", ["AB", "CD"]),
        ("case,loss,dice\nAB,x,0.9\nSD,,0.85\n", ["AB"]),
        ("case,loss,dice\nAB,x,0.9\nMean,all,0.9\n", ["AB"]),
    ],
)
def test_a_last_row_named_like_a_summary_is_kept_if_it_has_data_and_noted_either_way(tmp_path, text, cases):
    table = table_of(tmp_path, text)
    assert [row["case"] for row in table.rows] == cases
    assert f"line {text.count(chr(10))} " in table.notes[-1]


def test_a_workbook_reads_as_its_csv(tmp_path):
    book = openpyxl.Workbook()
    book.active.append(["About this file"])
    sheet = book.create_sheet()
    for row in (
        ["Results"],
        [],
        [None, "Case", "HD95 (mm)", "Agreement"],
        [None, "007", 1.25, True],
        [None, 12, 0.5, False],
    ):
        sheet.append(row)
    book.save(tmp_path / "cases.XLSX")
    table = read_table(tmp_path / "cases.XLSX", ("case",), ("hd95_mm", "agreement"))
    assert [(row.line, row["case"], row.flag("agreement")) for row in table.rows] == [
        (4, "007", True),
        (5, "12", False),
    ]
    assert table.numbers("hd95_mm") == {"hd95_mm": [1.25, 0.5]}
    (tmp_path / "cut.xlsx").write_bytes((tmp_path / "cases.XLSX").read_bytes()[:500])
    with pytest.raises(InputError, match=r"cut\.xlsx is not a readable workbook"):
        read_table(tmp_path / "cut.xlsx")


def test_other_numbers_settle_the_decimal_mark(tmp_path):
    table = table_of(tmp_path, "case;hd95_mm;dice\na;1,234;0,5\nb;NA;\n")
    assert table.numbers("hd95_mm", "dice") == {"hd95_mm": [1.234, None], "dice": [0.5, None]}


def test_an_alias_yields_to_the_name_it_stands_for(tmp_path):
    aliases = {"patient_id": "case"}
    assert table_of(tmp_path, "PatientID\n7\n", aliases=aliases).rows[0]["case"] == "7"
    assert table_of(tmp_path, "Patient ID,case\n7,8\n", aliases=aliases).rows[0]["case"] == "8"


def test_paths_start_at_the_table(tmp_path):
    rows = table_of(tmp_path, "case,mask\na,masks\\a.nii\nb,/data/b.nii\nc,\n").rows
    assert [row.path("mask") for row in rows] == [tmp_path / "masks" / "a.nii", Path("/data/b.nii"), None]


def test_only_text_that_starts_a_formula_gets_an_apostrophe(tmp_path):
    values = ["=1+1", "+1", "-1", "@a", "007", "<b>", "a=1", -1.5, True, None, float("nan")]
    write_table(tmp_path / "out.csv", ["n", "value"], ({"n": 1, "value": value} for value in values))
    with (tmp_path / "out.csv").open(newline="", encoding="utf-8") as file:
        written = [row["value"] for row in csv.DictReader(file)]
    assert written == ["'=1+1", "'+1", "'-1", "'@a", "007", "<b>", "a=1", "-1.5", "true", "", ""]


@given(st.lists(st.tuples(st.text('=+-@07,;"\n 心é<>', min_size=1), st.floats(-1e6, 1e6)), min_size=1))
def test_what_is_written_reads_back(tmp_path, rows):
    write_table(tmp_path / "out.csv", ["case", "x"], ({"case": case.strip(), "x": x} for case, x in rows))
    table = read_table(tmp_path / "out.csv", ("case", "x"))
    assert [row["case"] for row in table.rows] == [case.strip() for case, _ in rows]
    assert table.numbers("x")["x"] == [x for _, x in rows]
