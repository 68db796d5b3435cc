"""`numeric fit` on workbooks, categories, gaps and margins, and its options."""

import datetime
import io
import itertools
import json
import zipfile

import numpy as np
import openpyxl
import pytest
from click.testing import CliRunner
from numpy.testing import assert_allclose

import numeric
from numeric.cli import main
from numeric.inputs.cells import numbers
from numeric.tables.athletes import ATHLETES

HEADER = ["name", "dose", "weight", "site", "cured"]
_generator = np.random.default_rng(0)
ROWS = [
    [f"P{row}", round(dose, 2), int(weight), ["north", "south", "east"][row % 3], "yes" if cured else "no"]
    for row, (dose, weight, cured) in enumerate(
        zip(
            _generator.uniform(1, 9, 30).tolist(),
            _generator.integers(50, 90, 30),
            _generator.integers(0, 2, 30),
            strict=True,
        )
    )
]
TABLE = [HEADER, *ROWS]
DOSE, WEIGHT, SITE, CURED = map(np.array, list(zip(*ROWS, strict=True))[1:])
TOTALS = [round(DOSE.sum().item(), 2), WEIGHT.sum().item()]


def text(rows):
    return "".join(",".join(map(str, row)) + "\n" for row in rows).encode()


def workbook(rows=None, **sheets):
    book, file = openpyxl.Workbook(), io.BytesIO()
    book.remove(book.active)
    for name, content in (sheets or {"Sheet": rows}).items():
        sheet = book.create_sheet(name)
        for row in content:
            sheet.append(row)
    book.save(file)
    return file.getvalue()


def changed(line, column, value, table=TABLE):
    rows = [list(row) for row in table]
    rows[line - 1][HEADER.index(column)] = value
    return rows


def with_column(name, cells):
    return [[*row, cell] for row, cell in zip(TABLE, [name, *cells], strict=True)]


@pytest.fixture
def run(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def run(content, *options):
        (tmp_path / "table").write_bytes(content)
        arguments = ["fit", "table", "--target", "cured", "--json", *options]
        return CliRunner().invoke(main, arguments, catch_exceptions=False)

    return run


def refusal(result):
    assert (result.exit_code, result.stdout) == (2, "")
    return result.stderr


def test_text_is_coded_against_its_first_level(run):
    result = run(text(TABLE), "--features", "site,dose")
    found = json.loads(result.stdout)
    expected = numeric.fit_logistic(np.c_[SITE == "north", SITE == "south", DOSE], CURED)
    assert found["features"] == ["site=north", "site=south", "dose"]
    assert found["levels"] == {"site": ["east", "north", "south"]}
    assert_allclose(found["coef"], expected.coef, rtol=1e-9)
    assert "'north' and 'south' against 'east'" in result.stderr


def test_text_is_left_out_unless_it_is_asked_for(run):
    plain, every = run(text(TABLE)), run(text(TABLE), "--all-features")
    assert json.loads(plain.stdout)["features"] == ["dose", "weight"]
    assert "left out 'site', for holding text" in plain.stderr
    assert json.loads(every.stdout)["features"] == ["dose", "weight", "site=north", "site=south"]
    assert "left out 'name', which has 30 different values" in every.stderr


def test_levels_that_differ_in_case_are_one(run):
    result = run(text(changed(2, "site", "NORTH", changed(3, "site", "ｓｏｕｔｈ"))), "--all-features")
    assert result.stdout == run(text(TABLE), "--all-features").stdout
    assert "read 'north' and 'NORTH' in column 'site' as one level" in result.stderr


def test_a_level_that_occurs_once_is_noted(run):
    result = run(text(changed(5, "site", "nroth")), "--all-features", "--l2", "1")
    assert "'nroth' of 'site' occurs only on line 5" in result.stderr


def test_numbers_are_categories_on_request(run):
    table = text(with_column("ward", ["10", "2", "3+"] * 10))
    assert "name it in --categorical" in refusal(run(table))
    assert json.loads(run(table, "--categorical", "ward").stdout)["levels"] == {"ward": ["2", "10", "3+"]}


@pytest.mark.parametrize(
    ("cells", "reason"),
    [
        ([f"2024-01-{1 + row % 3:02}" for row in range(30)], "has dates"),
        ([f"id{row}" for row in range(30)], "like names or identifiers"),
        (["a", "b"] * 14 + ["a", "7"], "has both numbers and text: '7' on line 31"),
        (["a"] * 30, "is 'a' in every row"),
        ([""] * 30, "is empty"),
    ],
)
def test_text_that_is_no_category(run, cells, reason):
    table = text(with_column("extra", cells))
    assert reason in refusal(run(table, "--features", "dose,extra"))
    assert reason in run(table, "--all-features").stderr


def test_too_many_levels(run):
    table = text([["x", "cured"], *([f"level{row % 1001}", row % 2] for row in range(3003))])
    assert "more than the usual limit of 50" in refusal(run(table, "--features", "x"))
    assert "1001 levels, and the limit is 1000" in refusal(run(table, "--categorical", "x"))


def test_a_column_of_row_numbers_is_noted(run):
    assert "'id' only counts the rows" in run(text(with_column("id", range(30)))).stderr


@pytest.mark.parametrize("options", [[], ["--all-features"], ["--features", "x"], ["--drop-missing"]])
@pytest.mark.parametrize("line", [2, 3])
def test_a_typing_error_in_a_tiny_table(run, options, line):
    rows = [["x", "cured"], [1, "a"], [2, "b"], [3, "a"], [4, "b"]]
    rows[line - 1][0] = "l.5"
    assert f"line {line}, column 'x': 'l.5' is not a finite number" in refusal(run(text(rows), *options))


@pytest.mark.parametrize("form", [text, workbook])
def test_rows_are_dropped_only_on_request(run, form):
    gaps = changed(
        3, "dose", "", changed(9, "site", "NA", changed(31, "cured", "#DIV/0!", changed(5, "name", "")))
    )
    assert "--drop-missing" in refusal(run(form(gaps), "--all-features"))
    result = run(form(gaps), "--all-features", "--drop-missing")
    rest = [row for line, row in enumerate(TABLE, 1) if line not in (3, 9, 31)]
    expected = json.loads(run(text(rest), "--all-features").stdout)
    assert json.loads(result.stdout) == expected | {"dropped_rows": [3, 9, 31]}
    assert "dropped 3 of 30 rows" in result.stderr
    assert "3, 9 and 31" in result.stderr


@pytest.mark.parametrize("form", [text, workbook])
@pytest.mark.parametrize(
    ("rows", "cause", "lines"),
    [
        ([HEADER, ["", "mg", "kg", "", ""], *ROWS], "row of units", "2"),
        ([HEADER, ["text", "(mg)", "", "text", "yes/no"], *ROWS], "row of units", "2"),
        ([*TABLE, ["Total", *TOTALS, "", ""], ["Mean", 5, 70, "", ""]], "row of totals", "32-33"),
        ([*TABLE, ["", *TOTALS, "", "TOTAL"]], "row of totals", "32"),
        ([*TABLE, [], ["Source: the ward"], ["Made up"]], "a note", "33-34"),
    ],
)
def test_margins_are_named_with_their_cure(run, form, rows, cause, lines):
    message = refusal(run(form(rows)))
    assert cause in message
    assert message.endswith(f"pass --skip-rows {lines}\n")
    assert run(form(rows), "--skip-rows", lines).stdout == run(text(TABLE)).stdout


def test_totals_are_seen_when_other_rows_are_dropped(run):
    rows = [*changed(4, "cured", ""), ["", *TOTALS, "", "Total"]]
    assert "row of totals" in refusal(run(text(rows), "--drop-missing"))


def test_a_header_without_the_row_names_is_explained(run):
    assert "R's write.table" in refusal(run(text([HEADER[1:], *ROWS])))
    assert "R's write.table" not in refusal(run(text(changed(2, "name", "Smith, J"))))


def test_a_name_or_a_class_may_be_total(run):
    assert run(b"x,cured\n1,part\n3,part\n2,total\n4,total\n").exit_code == 0
    assert run(text(changed(31, "name", "Total"))).stdout == run(text(TABLE)).stdout


def test_stray_quotation_marks_do_not_swallow_rows_in_silence(run):
    cells = ["ok"] * 30
    cells[20] = '"'
    assert "line 22: a quotation mark is opened" in refusal(run(text(with_column("remark", cells))))
    cells[24] = '"'
    assert "line 22, column 'remark': a cell in quotes" in run(text(with_column("remark", cells))).stderr


def test_the_decimal_mark_can_be_given(run):
    table = text(TABLE).replace(b",", b";").replace(b".", b",")
    doubtful = b"x;cured\n1,250;a\n2,500;b\n3,125;a\n4,000;b\n"
    assert "--decimal" in refusal(run(doubtful))
    small, large = (
        json.loads(run(doubtful, "--decimal", mark).stdout)["coef"] for mark in ("comma", "point")
    )
    assert_allclose(small, np.multiply(large, 1000))
    assert "that --decimal asks for" in refusal(run(table, "--decimal", "point"))


@pytest.mark.parametrize(("labels", "encoding"), [(["groß", "°C"], "cp1252"), (["✓", "✗"], "utf-8")])
def test_labels_that_are_unlike_prose(run, labels, encoding):
    table = text([["x", "cured"], *([row % 3, labels[row % 2]] for row in range(400))])
    assert json.loads(run(table.decode().encode(encoding)).stdout)["classes"] == labels


def test_a_long_table_is_read_whole(run):
    rows = [[row % 7, f"{row % 5}.5", "ab"[row % 3 == 0]] for row in range(2500)]
    found = json.loads(run(text([["x", "w", "cured"], *rows])).stdout)
    expected = numeric.fit_logistic([[x, float(w)] for x, w, _ in rows], [row[2] for row in rows])
    assert found["coef"] == expected.coef.tolist()
    rows[2400][1] = "1,5x"
    assert "line 2402 has 4 cells" in refusal(run(text([["x", "w", "cured"], *rows])))


def test_the_grammar_of_numbers():
    good = {
        "1": 1,
        "-.5": -0.5,
        "+2.": 2,
        "1e-3": 1e-3,
        "1,234.5": 1234.5,
        "1’000": 1000,
        "−3": -3,
    }
    bad = [
        "",
        ".",
        "-",
        "e5",
        "1e",
        "1_0",
        "0,125",
        "1,23",
        "1234,567",
        "1 2",
        "inf",
        "0x1",
        "١",
        "1.2.3",
        "#1",
    ]
    assert numbers(list(good), ".").tolist() == list(good.values())
    assert np.isnan(numbers(bad, ".")).all()
    exact = np.random.default_rng(0).normal(size=200) * 10.0 ** np.arange(-100, 100)
    assert np.array_equal(numbers([repr(each).replace(".", ",") for each in exact.tolist()], ","), exact)


WORKBOOKS = {
    "plain": lambda: workbook(TABLE),
    "title and offset": lambda: workbook([["Trial"], [], *([None, *row] for row in TABLE)]),
    "numbers as text": lambda: workbook([[f" {cell} " for cell in row] for row in TABLE]),
    "among other sheets": lambda: workbook(
        Empty=[], Key=[["column", "meaning"], ["dose", "mg"], ["cured", "outcome"]], Data=TABLE
    ),
}


@pytest.mark.parametrize("name", WORKBOOKS)
def test_workbooks(run, name):
    assert run(WORKBOOKS[name](), "--all-features").stdout == run(text(TABLE), "--all-features").stdout != ""


def test_truth_values_in_a_workbook(run):
    truths = [row % 4 == 0 for row in range(30)]
    expected = run(text(with_column("ill", map(int, truths)))).stdout
    assert run(workbook(with_column("ill", truths))).stdout == expected != ""


def test_a_sheet_can_be_chosen(run):
    book = workbook(March=TABLE[:20], April=TABLE)
    assert "'March' and 'April' have 'cured': choose one with --sheet" in refusal(run(book))
    assert run(book, "--sheet", "april").stdout == run(text(TABLE)).stdout
    assert "did you mean 'April'?" in refusal(run(book, "--sheet", "Apirl"))
    assert "did you mean 'cured'?" in refusal(run(book, "--target", "cure"))


@pytest.mark.parametrize(
    ("value", "message"),
    [
        ("#DIV/0!", "the cell is empty, or its formula has no value"),
        ("=1+1", "the cell is empty, or its formula has no value"),
        (datetime.date(2024, 5, 1), "'2024-05-01' is not a finite number"),
        ("1,250", "'1,250' could mean 1250 or 1.25"),
    ],
)
def test_cells_of_a_workbook_that_are_not_numbers(run, value, message):
    assert f"row 7, column 'dose': {message}" in refusal(run(workbook(changed(7, "dose", value))))


def test_workbooks_that_are_refused(run, monkeypatch):
    whole, stray = workbook(TABLE), io.BytesIO()
    assert "damaged" in refusal(run(whole[:-40]))
    with zipfile.ZipFile(io.BytesIO(whole)) as source, zipfile.ZipFile(stray, "w") as copy:
        for name in source.namelist():
            copy.writestr(name, source.read(name).replace(b'r="E31"', b'r="XFD1048576"'))
    assert "stray cells" in refusal(run(stray.getvalue()))
    monkeypatch.setattr("numeric.tables.workbooks._LARGEST_UNPACKED", len(whole))
    assert "unpacks to more than the limit" in refusal(run(whole))


def test_standardising_keeps_the_units_of_the_table(run):
    found = json.loads(run(text(TABLE), "--standardize", "--l2", "3").stdout)
    X = np.c_[DOSE, WEIGHT]
    expected = numeric.fit_logistic(numeric.standardize(X), CURED, l2=3)
    assert_allclose(found["penalty_scales"], X.std(axis=0))
    assert_allclose(found["coef"], expected.coef / X.std(axis=0), rtol=1e-7)


def test_cross_validation(run):
    found = json.loads(run(text(TABLE), "--l1", "cv", "--standardize", "--folds", "2", "--seed", "4").stdout)
    expected = numeric.choose_penalty(np.c_[DOSE, WEIGHT], CURED, folds=2, seed=4, measure="loss")
    assert_allclose(found["cross_validation"]["loss"][:50], expected.errors, rtol=1e-6)
    assert found["l1"] == pytest.approx(expected.best)


def test_cross_validation_goes_on_when_the_weakest_penalty_is_the_best(run):
    options = ["--target", "sex", "--features", "ferr,lbm", "--l1", "cv", "--folds", "2"]
    found = json.loads(run(ATHLETES.read_bytes(), *options).stdout)
    curve = found["cross_validation"]
    assert found["l1"] == curve["l1"][np.argmin(curve["loss"])] < curve["l1"][0] / 100


@pytest.mark.parametrize(
    ("options", "name", "start"),
    [(["--features", "dose"], "fit.svg", b"<?xml"), (["--all-features"], "fit.PNG", b"\x89PNG")],
)
def test_a_plot_is_written(run, tmp_path, options, name, start):
    assert run(text(TABLE), *options, "--plot", name).exit_code == 0
    assert (tmp_path / name).read_bytes().startswith(start)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--l1", "auto"], "a number, or cv"),
        (["--l1", "-1"], "not negative"),
        (["--l1", "cv", "--l2", "1"], "cannot go with --l2"),
        (["--folds", "3"], "--folds is for --l1 cv"),
        (["--features", "dose", "--all-features"], "not both"),
        (["--skip-rows", "9-2"], "like 2 or"),
        (["--skip-rows", "1-99"], "empty but for the rows that are skipped"),
        (["--sheet", "A"], "--sheet is for workbooks"),
        (["--plot", "fit.doc"], ".png"),
        (["--save", "./table"], "--save would overwrite the table"),
        (["--save", "a.svg", "--plot", "a.svg"], "--plot would overwrite the file of --save"),
        (["--save", "table/model.json"], "cannot write table/model.json"),
    ],
)
def test_options_that_are_refused(run, tmp_path, options, message):
    assert message in refusal(run(text(TABLE), *options))
    assert (tmp_path / "table").read_bytes() == text(TABLE)


@pytest.mark.parametrize("mark", ".,")
def test_a_cell_is_read_the_same_among_bare_numbers_and_among_words(mark):
    for length in range(4):
        for cell in map("".join, itertools.product(f"1+-e{mark}", repeat=length)):
            alone, among_words = numbers([cell, "1"], mark), numbers([cell, "word"], mark)
            assert repr(alone[0]) == repr(among_words[0]), cell


def test_true_is_1_only_in_a_column_of_0_and_1():
    assert numbers(["True", "faux", "1"], ".").tolist() == [1, 0, 1]
    assert repr(numbers(["True", "3000"], ".").tolist()) == "[nan, 3000.0]"


def of_cells(cells, classes="abababbaab"):
    return b"x;cured\n" + "".join(map("{};{}\n".format, cells.split(), classes)).encode()


@pytest.mark.parametrize(
    ("cells", "mark"),
    [
        ("0,5 1,2 1.500 2,5 0,8 3,1", "comma"),
        ("0.512 1.204 1,500 2.531 0.845 3.107", "point"),
        ("0,512 731,204 1.500 2,531 0,845 903,107", "comma"),
    ],
)
def test_a_stray_decimal_mark_is_not_read_as_thousands(run, cells, mark):
    assert "line 4, column 'x'" in refusal(run(of_cells(cells)))
    meant = cells.replace("1.500", "1500").replace("1,500", "1500")
    assert run(of_cells(cells), "--decimal", mark).stdout == run(of_cells(meant)).stdout


@pytest.mark.parametrize(
    "cells",
    ["850,5 990 1.500 720 640,25 310", "0,5 1,2 1.500,0 2,5 0,8 3,1", "0,5 2.300 1.500 2,5 4.100 7.000"],
)
def test_thousands_that_fit_their_column_are_read(run, cells):
    assert json.loads(run(of_cells(cells)).stdout) == json.loads(run(of_cells(cells.replace(".", ""))).stdout)


def test_a_code_is_one_level_with_or_without_a_decimal_zero(run):
    found = run(of_cells("1 1.0 1 2.0 2 2 1.1 1.1 1.10 1.10"), "--categorical", "x")
    assert json.loads(found.stdout)["levels"] == {"x": ["1", "1.1", "1.10", "2"]}
    assert "read '1' and '1.0' in column 'x' as one level" in found.stderr


@pytest.mark.parametrize("option", ["--features", "--categorical"])
def test_levels_that_differ_only_in_case_are_named(run, option):
    assert "only 'AA', 'Aa' and 'aa', which are read as one" in refusal(
        run(of_cells("AA Aa aa AA"), option, "x")
    )


def test_true_among_ones_is_the_same_class(run):
    mixed = run(of_cells("1 2 3 4 5 2", ["0", "1", "0", "TRUE", "1", "false"]))
    assert json.loads(mixed.stdout) == json.loads(run(of_cells("1 2 3 4 5 2", "010110")).stdout)
    assert "read 'TRUE' as the class 1" in mixed.stderr
