"""Text as people save it gives the clean file's numbers, or a message whose advice then does."""

import io
import re

import numpy as np
import pytest

import strida

pytestmark = pytest.mark.filterwarnings("error::UserWarning")

NAN = float("nan")
CLEAN = [[1.5, 2000.25, 3], [-4.125, 5, 6]]
ROWS = "1.5,2000.25,3\n-4.125,5,6\n"
HEADED = "x,y,z\n" + ROWS
GERMAN = HEADED.replace(",", ";").replace(".", ",")

SAME = {
    "commas": ROWS,
    "header": HEADED,
    "byte-order mark": "\ufeff" + ROWS,
    "CRLF": HEADED.replace("\n", "\r\n"),
    "CR": HEADED.replace("\n", "\r"),
    "blank lines": "\n \n" + HEADED.replace("\n", "\n\n \t\n"),
    "rows of bare delimiters": ",,\n" + HEADED.replace("\n", "\n,,\n"),
    "quotes": re.sub(r"([^,\n]+)", r'"\1"', HEADED),
    "quotes after spaces": re.sub(r"([^,\n]+)", r' "\1"', HEADED),
    "spaces round commas": HEADED.replace(",", " , "),
    "spaces": "first name  y  z\n" + ROWS.replace(",", "   "),
    "tabs": "first name\ty\tz\n" + ROWS.replace(",", "\t"),
    "aligned tabs": "x\ty\tz\n1.5\t2000.25\t3\n-4.125\t5\t\t6\n",
    "semicolons": HEADED.replace(",", ";"),
    "bars": HEADED.replace(",", "|"),
    "decimal commas": GERMAN,
    "decimal commas and tabs": GERMAN.replace(";", "\t"),
    "decimal commas and spaces": GERMAN.replace(";", " "),
    "decimal commas in quotes": '"1,5","2000,25",3\n"-4,125",5,6\n',
    "thousands commas": HEADED.replace("2000.25", '"2,000.25"'),
    "thousands points": GERMAN.replace("2000", "2.000"),
    "thousands spaces": GERMAN.replace("2000", "2 000"),
    "thousands no-break spaces": GERMAN.replace("2000", "2\u202f000"),
    "thousands apostrophes": HEADED.replace("2000", "2'000"),
    "minus sign": HEADED.replace("-", "\u2212"),
    "full-width digits": HEADED.replace("1.5", "\uff11\uff0e\uff15"),
    "Fortran exponent": HEADED.replace("1.5", "0.15D+01"),
    "title": "Results, final\n\n" + HEADED,
    "title in a cell": "Results for 2024,,\n,,\n" + HEADED,
    "title and no header": "Results for 2024\n" + ROWS,
    "title above spaces": "Results for 2024\nx y z\n" + ROWS.replace(",", " "),
    "export details": "Samples,2\nDate,2024-10-01\n" + HEADED,
    "units": "x,y,z\nm,m/s,kg\n" + ROWS,
    "numbered names": "Sensor 1,x2,PM2.5\n" + ROWS,
    "elements": "Na,K,Cl\n" + ROWS,
    "names in another script": "温度1,温度2,温度3\n" + ROWS,
    "name with a line break": '"a\nb","c, d",e\n' + ROWS,
    "Markdown fence": f"```csv\n{HEADED}```\n",
    "sep line": "sep=;\n" + GERMAN,
    "trailing delimiter": HEADED.replace("\n", ",\n"),
    "trailing delimiter and no header": ROWS.replace("\n", ",\n"),
    "trailing delimiter on one row": HEADED.replace(",6", ",6,"),
    "table from the second column": re.sub(r"(?m)^(?=.)", ",", HEADED),
}


def read(text, **options):
    return strida.loadtxt(io.BytesIO(text if isinstance(text, bytes) else text.encode()), ndmin=2, **options).tolist()


@pytest.mark.parametrize("name", SAME)
def test_gives_the_clean_result(name):
    assert read(SAME[name]) == CLEAN


@pytest.mark.parametrize(
    ("text", "options", "expected"),
    [
        ("x,y\n1,5\n2,5", {}, [[1, 5], [2, 5]]),
        ("1, 5\n2, 5", {}, [[1, 5], [2, 5]]),
        ("1,2,3\n4,5,6", {}, [[1, 2, 3], [4, 5, 6]]),
        ("0,1,2\n3,4,5", {}, [[0, 1, 2], [3, 4, 5]]),
        ('Title\n""\nx\n1.5', {}, [[1.5]]),
        ("The title\nx\n1.5\n2", {}, [[1.5], [2]]),
        ('"1,5"\n"2,5"', {}, [[1.5], [2.5]]),
        ("1,234;0,500", {}, [[1.234, 0.5]]),
        ("x,y\n1.234,2.500", {}, [[1.234, 2.5]]),
        ("x;y\n12.0;1e3", {"dtype": int}, [[12, 1000]]),
        ("TRUE,FALSE\n1,0", {"dtype": bool}, [[True, False], [True, False]]),
        ("1  2 \n 3 4", {"delimiter": " "}, [[1, 2], [3, 4]]),
        ('name,x\n"Doe, J",1.5\nRoe,2', {"usecols": 1}, [[1.5], [2]]),
        ("Title,\nname,x\nAnn,1.5", {"usecols": 1}, [[1.5]]),
        ("day,x\nMon,1.5", {"converters": {0: len}, "delimiter": ","}, [[3, 1.5]]),
        ("gewicht in µg\n1\n".encode("cp1252"), {}, [[1]]),
    ],
)
def test_what_the_text_settles(text, options, expected):
    assert read(text, **options) == expected


FILL = {"filling_values": NAN}
# The text, the line and the advice in its message, the arguments that follow the advice, and their result.
UNCLEAR = [
    ("1,5\n2,25", 1, "decimal=','", {"decimal": ","}, [[1.5], [2.25]]),
    ("1,5\n2,25", 1, "delimiter=','", {"delimiter": ","}, [[1, 5], [2, 25]]),
    ("x\n1\n2,5", 3, "decimal=','", {"decimal": ","}, [[1], [2.5]]),
    ("1,5 # a\n2,5", 1, "decimal=','", {"decimal": ","}, [[1.5], [2.5]]),
    ("Weight, kg\n1,5", 2, "decimal=','", {"decimal": ","}, [[1.5]]),
    ("Report 2024\nx\n1,5", 3, "decimal=','", {"decimal": ",", "skiprows": 1}, [[1.5]]),
    ("1,234\n5,678", 1, "thousands=','", {"thousands": ","}, [[1234], [5678]]),
    ("1,234.5\n5,678.5", 1, "thousands=','", {"thousands": ","}, [[1234.5], [5678.5]]),
    ("1.234,5\n5.678,5", 1, "decimal=','", {"decimal": ","}, [[1234.5], [5678.5]]),
    ("1 234,5\n5 678,5", 1, "thousands=' '", {"decimal": ",", "thousands": " "}, [[1234.5], [5678.5]]),
    ("x\n1 234\n5 678", 2, "thousands=' '", {"thousands": " "}, [[1234], [5678]]),
    ("1,234;5", 1, "decimal=',' or thousands=','", {"decimal": ","}, [[1.234, 5]]),
    ("1.234;5", 1, "decimal='.' or thousands='.'", {"thousands": "."}, [[1234, 5]]),
    ('1.5,"1,234"', 1, "thousands=','", {"thousands": ","}, [[1.5, 1234]]),
    ("1,5;12.345", 1, "thousands='.'", {"thousands": "."}, [[1.5, 12345]]),
    ("x\ty\n1 234\t5", 2, "thousands=' '", {"thousands": " "}, [[1234, 5]]),
    ("x,y\n1,234,5\n2,345,6", 1, "skiprows=1", {"skiprows": 1}, [[1, 234, 5], [2, 345, 6]]),
    ("0,1,2\n" + ROWS, 1, "skiprows=1", {"skiprows": 1}, CLEAN),
    ("0,1,2\n" + ROWS, 1, "skiprows=0", {"skiprows": 0}, [[0, 1, 2], *CLEAN]),
    ("2021;2022;2023\n5;3;8", 1, "skiprows=1", {"skiprows": 1}, [[5, 3, 8]]),
    ("id,2021,2022\n" + ROWS, 1, "skiprows=1", {"skiprows": 1}, CLEAN),
    ("1.5x,2,3\n" + ROWS, 1, "skiprows=1", {"skiprows": 1}, CLEAN),
    ("x,y,z\nabout 1.5,2,3\n" + ROWS, 2, "skiprows=2", {"skiprows": 2}, CLEAN),
    ("x\noops\n1", 2, "skiprows=2", {"skiprows": 2}, [[1]]),
    ("x,y,z\nERR,ERR,ERR\n" + ROWS, 2, "skiprows=2", {"skiprows": 2}, CLEAN),
    *[(f"{cell}\n2\n3", 1, "skiprows=1", {"skiprows": 1}, [[2], [3]]) for cell in ("O.5", "$5", "€5", "1.2.3", "-")],
    (",x,y\n0,1.5,2\n1,3,4", 1, "usecols=(1, 2)", {"usecols": (1, 2)}, [[1.5, 2], [3, 4]]),
    (",x,y\n0,1.5,2\n1,3,4", 1, "skiprows=1", {"skiprows": 1}, [[0, 1.5, 2], [1, 3, 4]]),
    ('"x" "y"\n"1" 1.5 2\n"2" 3 4', 1, "usecols=(1, 2)", {"usecols": (1, 2)}, [[1.5, 2], [3, 4]]),
    ("id,x,y,note\na,1,2,ok\nb,3,4,ok", 2, "usecols=(1, 2)", {"usecols": (1, 2)}, [[1, 2], [3, 4]]),
    (HEADED + "Total,2005.25,9", 4, "max_rows=2", {"max_rows": 2}, CLEAN),
    (HEADED + "Source: survey", 4, "max_rows=2", {"max_rows": 2}, CLEAN),
    ("x,y\n1,2\n3,4\n5,6\n9,12", 5, "max_rows=3", {"max_rows": 3}, [[1, 2], [3, 4], [5, 6]]),
    ("x,y\n1,2\n3,4\n5,6\n9,12", 5, "max_rows=4", {"max_rows": 4}, [[1, 2], [3, 4], [5, 6], [9, 12]]),
    ("1,,3\n4,5,", 1, "filling_values=nan", FILL, [[1, NAN, 3], [4, 5, NAN]]),
    ("x\ty\n\t2\n3\t4", 2, "filling_values=nan", FILL, [[NAN, 2], [3, 4]]),
    ("1\t2\t3\n4\t\t6", 2, "filling_values=nan", FILL, [[1, 2, 3], [4, NAN, 6]]),
    ("x,y\n1.5,\n2.5,", 2, "filling_values=nan", FILL, [[1.5, NAN], [2.5, NAN]]),
    ("n/a\n2", 1, "filling_values=nan", FILL, [[NAN], [2]]),
    ('x\n""\n2', 2, "filling_values=nan", FILL, [[NAN], [2]]),
    ("x,y\n#DIV/0!,2\n3.5,#N/A", 2, "filling_values=nan", FILL, [[NAN, 2], [3.5, NAN]]),
    (HEADED.encode("utf-16"), 1, "encoding='utf-16'", {"encoding": "utf-16"}, CLEAN),
    (ROWS.encode("utf-16-be"), 1, "encoding='utf-16'", {"encoding": "utf-16-be"}, CLEAN),
    (GERMAN.replace("2000", "2\xa0000").encode("cp1252"), 2, "encoding='cp1252'", {"encoding": "cp1252"}, CLEAN),
]


@pytest.mark.parametrize(("text", "line", "advice", "options", "expected"), UNCLEAR)
def test_a_message_names_the_line_and_the_remedy(text, line, advice, options, expected):
    with pytest.raises(ValueError, match=f"^loadtxt: line {line} of .*{re.escape(advice)}"):
        read(text)
    np.testing.assert_array_equal(read(text, **options), expected, strict=False)


@pytest.mark.parametrize(
    ("text", "options", "complaint"),
    [
        ("x,y,z\n", {}, "line 1 .*'x,y,z' has no numbers"),
        ("1.5;2\n3,5;4", {}, "line 2 .*decimal=','"),
        ("name,x\nAnn,oops\nBob,2", {"usecols": 1}, "line 2 .*'oops'"),
        ("Ann,,\nBob,2,3", {"usecols": (1, 2)}, "line 1 .*empty"),
        ("id,x\n1,2\n2,4\n3,5\n,11", FILL, "line 5 .*max_rows=3"),
        ("1,5,2,5", {"decimal": ","}, "line 1 .*delimiter=','"),
        ("x;y\n1.000;2", {"dtype": int, "delimiter": ";"}, "line 2 .*'1.000'"),
        ("x;y\n1,23,4;2", {"thousands": ",", "delimiter": ";"}, "line 2 .*'1,23,4'"),
        ("x,y\n(4.5),2", {}, r"line 2 .*'\(4.5\)'.*minus sign first"),
        ('x,y\n1,"a\n2,b\n3,"c"', {"usecols": 0}, "line 2 .*quotechar"),
        ("x,y,z\n1.5,2,3\n1,234.5,2,3", {"usecols": 1}, "line 3 .*from 3 to 4"),
        ("1.5,2,\n" * 300 + "3,4,5", {}, "line 301 .*was empty above"),
        ("1;2\n" * 300 + "3,5;4", {}, "line 301 .*decimal=','"),
    ],
)
def test_refusals(text, options, complaint):
    with pytest.raises(ValueError, match=complaint):
        read(text, **options)


@pytest.mark.parametrize(
    ("text", "options", "complaint"),
    [
        ("1,2\n#N/A,4\n5,6", {"delimiter": ","}, "line 2 .*spreadsheet's error"),
        ("1 2\n" * 50_000 + "#REF! 4\n" * 9, {}, "line 50001 .*spreadsheet's error"),
        ("1\t\t3\n\t5\t6", {}, "line 2 .*empty cell between tabs"),
        ("0 1 2\n1.5 2.5 3.5", {}, "line 1 .*names of the columns"),
        ("a,1\nb,2\nc,4\nTotal,7", {"delimiter": ",", "usecols": 1}, "line 4 .*sum of the others"),
        ('"Doe, J",1,2\nRoe,3,4', {"delimiter": ",", "usecols": 2}, "line 1 .*quotechar"),
    ],
    ids=range(6),
)
def test_a_likely_misreading_that_numpy_shares_warns(text, options, complaint):
    with pytest.warns(UserWarning, match=complaint):
        assert read(text, **options) == np.loadtxt(io.StringIO(text), ndmin=2, **options).tolist()


# Each of these would take minutes if its cost were the product of its two counts, or the square of its one.
def test_a_number_of_very_many_groups():
    assert read("1" + "'000" * 1_000_000 + "e-3000000") == [[1]]


def test_very_many_rows_that_lack_very_many_empty_columns():
    assert read("1,2" + "," * 200_000 + "\n" + "1,2\n" * 200_000) == [[1, 2]] * 200_001


def test_very_many_rows_of_bare_delimiters_above_a_wide_row():
    text = ("," * 15 + "\n") * 300_000 + "1," * 100_000 + "\n" + "1\n" * 100_000
    with pytest.raises(ValueError, match=r"line 300002 .*from 100001 to 1"):
        read(text, delimiter=",")
