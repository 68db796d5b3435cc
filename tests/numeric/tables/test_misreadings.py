"""Tables that could be read wrongly without a word: no header, totals, marks, units and formulas."""

import io
import json

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner
from numpy.testing import assert_allclose

from numeric.cli import main

X = [2.5, 0.5, 1.5, 3.5, 0.25, 1.75, 4.25, 2.75, 1.25, 3.25, 0.75, 2.25]
Y = [1, 0, 1, 0, 0, 0, 1, 1, 0, 1, 1, 0]
ROWS = [[f"{'AB'[row > 5]}{row}", x, y] for row, (x, y) in enumerate(zip(X, Y, strict=True))]


def text(rows, separator=","):
    return "".join(separator.join(map(str, row)) + "\n" for row in rows)


def table(x=X, y=Y):
    return text([["x", "y"], *zip(x, y, strict=True)], ";")


@pytest.fixture
def run(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def run(content, *options, command=("fit", "table", "--target", "y", "--json")):
        (tmp_path / "table").write_bytes(content if isinstance(content, bytes) else content.encode())
        return CliRunner().invoke(main, [*command, *options], catch_exceptions=False)

    return run


def found(result, key="coef"):
    assert result.exit_code == 0, result.stderr
    return json.loads(result.stdout)[key]


def refusal(result):
    assert (result.exit_code, result.stdout) == (2, "")
    return result.stderr


@pytest.mark.parametrize("start", [0, 1, 3])
@pytest.mark.parametrize("separator", [",", ";"])
def test_a_file_without_a_header(run, start, separator):
    rows = list(zip(X, Y, strict=True))
    bare = text(rows[start:] + rows[:start], separator).replace(".", "," if separator == ";" else ".")
    for target in ("1", "0", "y"):
        assert "--no-header" in refusal(run(bare, "--target", target))
    assert_allclose(found(run(bare, "--no-header", "--target", "2")), found(run(table())))


def test_a_class_is_not_taken_for_the_name_of_its_column(run):
    assert "--no-header" in refusal(run(text([name, x, "ab"[y]] for name, x, y in ROWS), "--target", "b"))


def test_numbers_that_are_names(run):
    counts = [round(x) % 3 for x in X]
    expected = found(run(table(counts)))
    for header in (["0", "1"], ["2019", "2020"], ["400", "label"]):
        assert found(run(text([header, *zip(counts, Y, strict=True)]), "--target", header[1])) == expected


def test_predicting_without_a_header(run):
    run(text(zip(X, Y, strict=True)), "--no-header", "--target", "2", "--save", "model.json")
    predict = ("predict", "model.json", "table")
    assert len(run("1\n2\n3\n", "--no-header", command=predict).stdout.splitlines()) == 4
    assert "--no-header" in refusal(run("1\n2\n3\n", command=predict))


_FIRST, _SECOND = ["A Total", sum(X[:6]), 1], ["B Total", sum(X[6:]), 1]
TOTALS = {
    "All": ([*ROWS, ["All", sum(X), 1]], "14"),
    "a word at the end": ([*ROWS, ["A Total", sum(X), 1]], "14"),
    "German": ([*ROWS, ["Gesamtergebnis", sum(X), 1]], "14"),
    "no label": ([*ROWS, ["", sum(X), 1]], "14"),
    "an unknown label": ([*ROWS, ["Yhteensä", sum(X), 1]], "14"),
    "out of date": ([*ROWS, ["Total", sum(X) + 3, 1]], "14"),
    "on top": ([["Total", sum(X), 1], *ROWS], "2"),
    "twice": ([*ROWS, ["Total", sum(X), 1], ["Total", sum(X), 0]], "14-15"),
    "a median": ([*ROWS, ["Median", 2, 1]], "14"),
    "a weighted mean": ([*ROWS, ["Grand Total", 2.2, 1]], "14"),
    "a block": ([*ROWS, ["count", 12, 12], ["Min", 0.25, 0], ["25%", 1.1, 0], ["Max", 4.25, 1]], "14-17"),
    "a group's mean": ([*ROWS[:6], ["A Average", 1.67, 0], *ROWS[6:]], "8"),
    "one subtotal": ([*ROWS[:6], _FIRST, *ROWS[6:]], "8"),
    "of a later group": ([*ROWS[:9], ["Subtotal", sum(X[6:9]), 0], *ROWS[9:]], "11"),
    "all of them": ([*ROWS[:6], _FIRST, *ROWS[6:], _SECOND, ["Grand Total", sum(X), 1]], "8,15-16"),
}


@pytest.mark.parametrize("name", TOTALS)
def test_totals_are_never_fitted(run, name):
    rows, lines = TOTALS[name]
    content = text([["name", "x", "y"], *rows])
    assert refusal(run(content)).endswith(f"pass --skip-rows {lines}\n")
    assert found(run(content, "--skip-rows", lines)) == found(run(table()))


@pytest.mark.parametrize("name", ["Total Recall", "All Saints", "Mean Girls"])
def test_a_name_is_not_a_total(run, name):
    rows = [["name", "x", "y"], *ROWS[:6], [name, *ROWS[6][1:]], *ROWS[7:]]
    assert found(run(text(rows))) == found(run(table()))


@pytest.mark.parametrize("labels", [["1.1", "1.10", "1.2"], ["01", "001", "02"]])
def test_labels_that_are_one_number(run, labels):
    content = table(y=labels * 4)
    assert "is the same number as" in refusal(run(content))
    assert found(run(content, "--categorical", "y"), "classes") == sorted(labels)


@pytest.mark.parametrize(
    "mark",
    ["#VALEUR!", "#NV", "<NA>", "#¿NOMBRE?", "#ЗНАЧ!", "#SPILL!", "Err:502", "####", "\\N", "NaT", "-"],
)
@pytest.mark.parametrize("labels", [Y, ["ab"[each] for each in Y]])
def test_a_mark_is_no_class(run, mark, labels):
    content = table([*X, 9], [*labels, mark])
    assert "line 14, column 'y'" in refusal(run(content))
    assert found(run(content, "--drop-missing")) == found(run(table()))


@pytest.mark.parametrize("labels", [["+", "-"], ["-", "x"], ["#1", "#2"], ["Nat", "None"]])
def test_classes_that_are_no_marks(run, labels):
    assert found(run(table(y=[labels[each] for each in Y])), "classes") == labels


def test_a_region_may_be_called_na(run):
    content = table(["EU", "NA", "Asia"] * 4)
    assert "--categorical" in refusal(run(content, "--features", "x"))
    kept = run(content, "--categorical", "x", "--save", "model.json")
    assert found(kept, "levels") == {"x": ["Asia", "EU", "NA"]}
    predicted = run("x\nNA\n?\n", "--allow-missing", command=("predict", "model.json", "table"))
    assert [line[0] for line in predicted.stdout.splitlines()[1:]] == ["0", ","]
    assert "marks a missing value" in refusal(run(table(["1", "2", "NA"] * 4), "--categorical", "x"))


@pytest.mark.parametrize(
    ("form", "factor"),
    [("{}%", 100), ("{} %", 100), ("${}", 1), ("-${}", -1), ("{}\u00a0€", 1), ("CHF {}", 1)],
)
@pytest.mark.parametrize("mark", ".,")
def test_percentages_and_currencies(run, form, factor, mark):
    cells = [form.format(x).replace(".", mark) for x in X]
    assert_allclose(found(run(table(cells))), [factor * found(run(table()))[0]])
    for odd in ("3", "£3"):
        assert f"line 13, column 'x': '{odd}' is not written like" in refusal(run(table([*cells[:-1], odd])))


def test_an_unused_column_has_no_say_in_the_decimal_mark(run):
    run(table(), "--save", "model.json")
    assert "could mean 1250 or 1.25" in refusal(
        run("item;x\n1.1;1,250\n", command=("predict", "model.json", "table"))
    )


def test_a_formula_that_was_never_computed_is_missing(run):
    book = io.BytesIO()
    pd.DataFrame({"x": [*X, 0, "=1+2"], "y": [*Y, 1, 0]}).to_excel(book, engine="xlsxwriter", index=False)
    assert "row 15, column 'x': the cell is empty, or its formula" in refusal(run(book.getvalue()))
    assert found(run(book.getvalue(), "--drop-missing")) == found(run(table([*X, 0], [*Y, 1])))


def test_another_encoding(run):
    content = table(y=[["да", "нет"][each] for each in Y]).encode("cp1251")
    assert found(run(content, "--encoding", "cp1251"), "classes") == ["да", "нет"]
    assert "not text in utf-8" in refusal(run(content, "--encoding", "utf-8"))
    assert "not one that Python knows" in refusal(run(content, "--encoding", "klingon"))


@pytest.mark.parametrize("level", ["Average", "ALL", "Total knee", "Media", "SD"])
def test_a_level_is_not_a_total(run, level):
    generator = np.random.default_rng(0)
    for draw in (
        generator.integers(2, size=60),
        generator.normal(3, 0.3, 60).round(1),
        generator.poisson(2, 60),
    ):
        rows = zip(
            generator.choice([level, "b", "c", "d"], 60), draw, generator.integers(2, size=60), strict=True
        )
        assert found(run(text([["kind", "x", "y"], *rows])), "features") == ["x"]


def test_the_user_has_the_last_word(run):
    within = table([*X[:6], sum(X), *X[6:]], [*Y[:6], 0, *Y[6:]])
    assert_allclose(found(run(table([*X, sum(X)], [*Y, 0]), "--no-totals")), found(run(within)))
    assert found(run(table().replace("x;y", "2;1"), "--target", "1", "--header")) == found(run(table()))


def test_a_level_may_be_spelt_like_its_column(run):
    run(table(["x", "control"] * 6), "--all-features", "--save", "model.json")
    for content in ("x\nx\ncontrol\nx\n", "id,x\nA,x\nB,control\nC,x\n"):
        assert len(run(content, command=("predict", "model.json", "table")).stdout.splitlines()) == 4


def test_an_array_formula_and_a_computed_0(run):
    import xlsxwriter

    with xlsxwriter.Workbook(file := io.BytesIO()) as book:
        sheet = book.add_worksheet()
        sheet.write_row(0, 0, ["x", "y", "twice"])
        sheet.write_column(1, 1, Y)
        sheet.write_array_formula("C2:C13", "{=2*A2:A13}")
        for row, x in enumerate(X, 1):
            sheet.write_formula(row, 0, f"={x - 0.5}", value=x - 0.5)
    result = run(file.getvalue())
    assert_allclose(found(result), found(run(table())))
    assert "'twice', which is empty, or its formulas have no values" in result.stderr
