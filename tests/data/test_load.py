import random
import re
from datetime import date
from decimal import Decimal

import numpy as np
import pytest
from openpyxl import Workbook
from sklearn.datasets import dump_svmlight_file

from marginlab.data import layout, readers
from marginlab.data.errors import InputError
from marginlab.data.load import load

CLEAN = "größe,mass,kind\n1.5,1200.25,a\n-2,0.1,b\n3.25,7,a\n4,8.5,b\n"
X = [[1.5, 1200.25], [-2, 0.1], [3.25, 7], [4, 8.5]]
HEADER, *ROWS = CLEAN.splitlines()
BODY = "\n".join(ROWS)
EUROPEAN = CLEAN.replace(",", ";").replace(".", ",")


def with_column(name, cells):
    """CLEAN with a new first column; a name of None leaves the header one short, as R does."""
    header = HEADER if name is None else f"{name},{HEADER}"
    return "\n".join([header, *(f"{c},{row}" for c, row in zip(cells, ROWS, strict=True))])


@pytest.fixture
def read(tmp_path):
    def read(text, encoding="utf-8", **options):
        path = tmp_path / "data.csv"
        path.write_bytes(text.encode(encoding))
        return load(path, **options)

    return read


def assert_clean(data, note=""):
    assert (data.X.tolist(), data.y.tolist()) == (X, list("abab"))
    assert note in " ".join(data.notes)


SAME_AS_CLEAN = {
    "tabs": (CLEAN.replace(",", "\t"), ""),
    "bars": (CLEAN.replace(",", " | "), ""),
    "spaces": ("  " + CLEAN.replace(",", "   "), ""),
    "spaces and tabs": (re.sub(r",(?=[abk])", "\t", CLEAN).replace(",", " "), ""),
    "decimal commas": (EUROPEAN, ""),
    "decimal commas and spaces": (EUROPEAN.replace(";", " "), ""),
    "thousands points": (EUROPEAN.replace("1200", "1.200"), ""),
    "thousands spaces": (EUROPEAN.replace("1200", "1\xa0200").replace(";", "\t"), ""),
    "thousands commas": (CLEAN.replace("1200.25", '"1,200.25"'), ""),
    "typographic minus": (CLEAN.replace("-", "−"), ""),
    "quotes": (re.sub(r"[^,\n]+", r'"\g<0>"', CLEAN), ""),
    "padding": (CLEAN.replace(",", " , "), ""),
    "CRLF": (CLEAN.replace("\n", "\r\n"), ""),
    "CR": (CLEAN.replace("\n", "\r"), ""),
    "blank rows": (CLEAN.replace("\n", "\n \n,,\n"), ""),
    "trailing separators": (CLEAN.replace("\n", ",\n"), ""),
    "title": ("Survey of 2024\n" + CLEAN, "titles or comments: line 1."),
    "export details": ("Rows,4\nBy,the lab,today\n\n" + CLEAN, "line 1, 2."),
    "group names": ("Measures,,Outcome\n" + CLEAN, "line 1."),
    "comments": (CLEAN.replace("-2", "# checked\n-2") + "Source: the lab\n", "line 3, 7."),
    "numpy header": ("# " + CLEAN.replace(",", " "), ""),
    "pandas labels": (with_column("", "0123"), "row labels: column 1"),
    "pandas labels, twice saved": (with_column("Unnamed: 0", "7391"), "row labels"),
    "R labels": (with_column(None, ['"1"', '"2"', '"5"', '"9"']).replace(",", " "), "row labels"),
    "counter": (with_column("No.", "1234"), "row labels: No."),
    "identifier": (with_column("patient_id", "7391"), "identifiers: patient_id"),
    "text": (with_column("name", ["Ann", '"B, C"', '"D\nE"', "7"]), "text: name"),
    "dates": (with_column("when", ["01.02.2024", "2024-01-02"] * 2), "text: when"),
    "empty column": (with_column("spare", [""] * 4), "empty: spare"),
    "remarks last": (
        CLEAN.replace("kind", "kind,remark")
        .replace("a\n", "a,\n")
        .replace("b\n", "b,\n")
        .replace("7,a,", "7,a,ok"),
        "text: remark",
    ),
    "totals": (CLEAN + "6.75,1215.85,Total\n", "totals or averages: line 6."),
    "label spellings": (CLEAN.replace("7,a", "7, A "), "'A' as 'a'"),
}


@pytest.mark.parametrize(("text", "note"), SAME_AS_CLEAN.values(), ids=SAME_AS_CLEAN)
def test_a_file_as_people_save_it_reads_as_the_clean_one(read, text, note):
    data = read(text)
    assert_clean(data, note)
    assert (data.features, data.target, data.source) == (("größe", "mass"), "kind", "data.csv")
    assert data.typed[:, :2].tolist() == [row.split(",")[:2] for row in ROWS]


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "utf-16-be", "cp1252"])
def test_encodings(read, encoding):
    assert_clean(read(CLEAN, encoding, features="GRÖSSE , Mass", target=" Kind"))


REFUSED = [
    ("", "empty"),
    (HEADER, "Found no data"),
    ("\n" + CLEAN.replace("0.1", ""), "Line 4, column 'mass': the value is missing"),
    (CLEAN.replace("0.1", "NA"), r"missing \(NA\).* \(1 of 4 rows\) with --drop-missing"),
    (CLEAN.replace("7,a", "7,"), "Line 4, column 'kind': the value is missing"),
    (CLEAN.replace("1.5", "l.5"), "Line 2, column 'größe': 'l.5' is not a finite number"),
    (BODY.replace("1.5", "l.5"), "Line 1, column 'column 1': 'l.5'"),
    *((CLEAN.replace("0.1", odd), f"'{odd}' is not a") for odd in ["inf", "1e999", "1_0", "10²"]),
    (re.sub(r"(\d),([ab])", r"\1 kg,\2", CLEAN), "'1200.25 kg' is not .* no row is complete"),
    (CLEAN.replace("kind", "kind\ncm,kg,"), "Line 2, column 'größe': 'cm'"),
    (CLEAN.replace("3.25,", ""), "Line 4 has fewer cells"),
    (CLEAN.replace("1200", "1,200"), "4 cells in line 2"),
    ("x,y\n1,5,2,5\n3,5,4,5\n", "has 2 names, but the rows have 4"),
    ("x,y\n1,5,0\n1,7,1\n", "has 2 names, but the rows have 3"),
    (CLEAN.replace("0.1,b", '0.1,"b'), "line 3: a quotation mark is not closed"),
    ("x;y\n1,234;1\n5;2\n", "Line 2, column 'x': '1,234' is ambiguous"),
    (EUROPEAN.replace("0,1", "0.1"), "'0.1' is ambiguous"),
    ("x,y\n1,2.5\n2,oops\n3,4\n", "Line 3, column 'y': 'oops'"),
    ("name,y\nAnn,1\nBen,2\n", "No column of numbers"),
    ("1 1:2\n\n-1 2:1 1:3\n1 1:4\n", "Line 3 is not in LIBSVM's format"),
    ("1 1:2\n-1 2:nan\n", "Line 2, column 'x2': the value is missing"),
    ("1 1:2\n-1 1000000000:1\n", "200,000,000 cells; this is 2 × 1,000,000,000"),
    ("1 1:2\n-1 100001:1\n", "up to 100,000 features"),
    ("1 1:2 100000:1\n" * 2001, "this is 2,001 × 100,000"),
]


@pytest.mark.parametrize(("text", "cause"), REFUSED, ids=[cause for _, cause in REFUSED])
def test_a_bad_file_is_refused_with_its_cause(read, text, cause):
    with pytest.raises(InputError, match=f"data.csv: .*{cause}"):
        read(text)


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"target": "knd"}, "Did you mean 'kind'"),
        ({"target": 0}, "no column 0"),
        ({"target": "mass", "features": ["mass"]}, "given twice"),
        ({"target": "mass", "features": "kind"}, r"holds text \(a, b\)"),
        ({"positive": "c"}, "not one of: a, b"),
        ({"weight": "größe"}, "negative.* line 3"),
        ({"sheet": 1}, "Only a workbook"),
    ],
)
def test_bad_options_are_refused(read, options, cause):
    with pytest.raises(InputError, match=cause):
        read(CLEAN, **options)


def test_dropping_rows_says_which_and_ignores_unused_columns(read):
    text = CLEAN + "5,?,a\n6,oops,b\n7,1,\n"
    assert_clean(read(text, drop_missing=True), "3 of 7 rows for a missing or non-numeric cell")
    data = read(text, drop_missing=True, features="größe")
    assert data.typed[:, 0].tolist() == ["1.5", "-2", "3.25", "4", "5", "6"]
    assert data.notes[-1].endswith("line 8.")


def test_ambiguous_numbers_are_settled_aloud_and_never_dropped(read):
    for text, value in [("1,234;0,5", 1.234), ("1,234;0.5", 1234), ("1.234;0,5", 1234)]:
        assert read(f"x;y\n{text}\n2;3\n").X[0, 0] == value
    assert "Read 1,234 as 1234" in read("x;y\n1,234;0.5\n2;3\n").notes[0]
    assert "Read 1.234 as 1.234" in read("x;y\n1.234;5\n2;3\n").notes[0]
    with pytest.raises(InputError, match="ambiguous"):
        read("x;y\n1,234;1\n5;2\n", drop_missing=True)


def test_without_a_header_columns_go_by_number(read):
    assert_clean(read(BODY), "no header")
    assert_clean(read("A title\n" + BODY, features=[1, "2"], target="3"), "no header")
    assert read("0,1\n1,0\n2,1\n").X.tolist() == [[0], [1], [2]]


@pytest.mark.parametrize("header", ["0,1,2", "400.5,412,class"])
def test_a_header_of_numbers(read, header):
    assert_clean(read(f"{header}\n{BODY}"), "Took line 1 for the header")


@pytest.mark.parametrize(
    ("header", "target"),
    [("a,b,c", "c"), ("Label,y,c", "Label"), ("y,x,c", "y"), ("x,y,c", "c"), ("a,b,id", "b")],
)
def test_the_default_target_is_named_in_the_notes(read, header, target):
    data = read(f"{header}\n1,2,3\n4,5,7\n")
    assert data.target == target
    assert f"Took {target!r} for the target" in data.notes[0]


@pytest.mark.parametrize(
    ("typed", "labels"),
    [
        ("+1 -1 1.0 -1", [1, -1, 1, -1]),
        ("0.5 1 2 3", [0.5, 1.0, 2.0, 3.0]),
        ("A a A a", None),
        ("+ - + -", None),
        ("0 2+ 0 2+", None),
        ("good average good average", None),
        ("None some None some", None),
    ],
)
def test_labels_stay_the_users_own(read, typed, labels):
    data = read("x,y\n" + "".join(f"{i},{label}\n" for i, label in enumerate(typed.split())))
    assert repr(data.y.tolist()) == repr(labels or typed.split())


def test_weights_and_true_or_false(read):
    data = read(with_column("smokes", ["TRUE", "false"] * 2), weight="MASS")
    assert data.X.tolist() == [[1, 1.5], [0, -2], [1, 3.25], [0, 4]]
    assert data.weight.tolist() == [1200.25, 0.1, 7, 8.5]


def test_a_repeated_name_must_be_given_by_number(read):
    text = CLEAN.replace("größe", "mass")
    assert_clean(read(text, features="1,2"))
    with pytest.raises(InputError, match="Columns 1, 2 are all named"):
        read(text, features="mass")


def test_an_unlabelled_row_of_sums_is_left_out(read):
    rows = "x,y\n" + "".join(f"{i},{i * i}\n" for i in range(1, 7))
    assert len(read(rows + "21,91\n").y) == 6
    assert len(read(rows + "21,92\n").y) == 7


def test_typed_keeps_digits_that_a_float_cannot(read):
    data = read("x;y\n0,1000000000000000000001;+1,50\n2E-3;,5\n")
    assert data.typed.tolist() == [["0.1000000000000000000001", "+1.50"], ["2E-3", ".5"]]
    assert Decimal(data.typed[0, 0]) > Decimal("0.1")


def test_a_long_file_is_read_exactly_and_keeps_its_line_numbers(read, monkeypatch):
    monkeypatch.setattr(layout, "MAX_TYPED_CELLS", 3000)
    values = np.random.default_rng(0).normal(size=(2600, 2)).tolist()
    text = "u,v,y\n" + "".join(f"{u!r},{v!r},{'ab'[u > v]}\n" for u, v in values)
    data = read(text + "\n1,NA,a\n", drop_missing=True)
    assert data.X.tolist() == values
    assert data.signs.tolist() == [1 if u > v else -1 for u, v in values]
    assert data.typed is None
    with pytest.raises(InputError, match="Line 2603, column 'v'"):
        read(text + "\n1,NA,a\n")


def test_workbooks(tmp_path):
    path, book = tmp_path / "book.XLSX", Workbook()
    book.active.append(["About this workbook"])
    for name, mass in [("Data", 7), ("Draft", None)]:
        sheet = book.create_sheet(name)
        for row in [["A title"], [], ["day", "größe", "mass", "kind"]]:
            sheet.append([None, *row])
        for row, kind in zip(X, "abab", strict=True):
            sheet.append([None, date(2024, 1, 2), *row, kind])
        sheet["D6"], sheet["H5"] = mass, "a remark"
    book.save(path)
    assert_clean(load(path), "Read the sheet 'Data'")
    assert_clean(load(path, sheet=2), "text: day")
    with pytest.raises(InputError, match="Row 6, column 'mass'"):
        load(path, sheet="draft")
    with pytest.raises(InputError, match="Did you mean 'Data'"):
        load(path, sheet="Dta")
    path.write_text(CLEAN)
    with pytest.raises(InputError, match="Cannot open the workbook"):
        load(path)


@pytest.mark.parametrize("zero_based", [False, True])
@pytest.mark.parametrize("limit", [5, 100])
def test_libsvm(tmp_path, monkeypatch, zero_based, limit):
    monkeypatch.setattr(readers, "MAX_TYPED_CELLS", limit)
    path, rows = tmp_path / "sparse", [[0.1, 0, 2], [0, 0, 0], [0, -3.5, 0]]
    dump_svmlight_file(rows, [1, -1, 1], str(path), zero_based=zero_based, comment="a test")
    data = load(path)
    assert (data.X.tolist(), data.y.tolist()) == (rows, [1, -1, 1])
    assert data.typed is None if limit == 5 else data.typed[0].tolist() == ["0.1", "0", "2", "1"]


def test_finding_the_source(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "iris").write_text(CLEAN, encoding="utf-8")
    (tmp_path / "plot.png").write_bytes(b"\x89PNG\r\n\x1a\n" + bytes(range(32)) * 9)
    (tmp_path / "wine").mkdir()
    assert_clean(load("iris"))
    assert len(load("wine").y) == 178
    causes = {"plot.pn": "mean 'plot.png'", "ring": "mean 'rings'", "plot.png": "not a text file"}
    for source, cause in {**causes, ".": "folder", None: "takes a path"}.items():
        with pytest.raises(InputError, match=cause):
            load(source)


def test_a_damaged_file_is_read_faithfully_or_refused(read):
    rng = random.Random(0)
    texts, loaded = [text for text, _ in SAME_AS_CLEAN.values()], 0
    for _ in range(300):
        text = rng.choice(texts)
        for _ in range(rng.randint(1, 6)):
            at = rng.randrange(len(text) + 1)
            text = text[:at] + rng.choice([*',;\t\n" #.:e1', ""]) + text[at + rng.randrange(9) :]
        try:
            data = read(text, drop_missing=True)
        except InputError:
            continue
        loaded += 1
        assert [[float(Decimal(c)) for c in row[:-1]] for row in data.typed] == data.X.tolist()
    assert loaded > 50
