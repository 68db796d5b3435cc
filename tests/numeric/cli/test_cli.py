import json
from importlib.resources import files

import pytest
from click.testing import CliRunner
from numpy.testing import assert_allclose

from numeric.cli import main

ATHLETES = files("numeric.tables").joinpath("ais.csv").read_text()
CLEAN = (
    "durée,dose,résultat\n0.5,1200,échec\n1.25,3400,succès\n2.125,800,échec\n"
    "3,1500,succès\n1,2500,échec\n0.75,900,succès\n"
)


@pytest.fixture
def run(tmp_path):
    def run(content, *options):
        path = tmp_path / "table.csv"
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return CliRunner().invoke(main, ["fit", str(path), *options], catch_exceptions=False)

    return run


def test_the_athletes(run):
    result = json.loads(run(ATHLETES, "--target", "sex", "--features", "ferr,lbm", "--json").stdout)
    assert (result["classes"], result["features"]) == (["f", "m"], ["ferr", "lbm"])
    assert_allclose(
        [result["intercept"], *result["coef"]], [-21.8453668796, 0.0235792802, 0.3188731838], rtol=1e-8
    )


def test_the_table_of_coefficients(run):
    lines = run(ATHLETES, "--target", "SEX", "--features", "ferr, Lbm").stdout.splitlines()
    assert "'m' against 'f'" in lines[0]
    assert lines[5].split()[:3] == ["lbm", "0.318873", "0.0487417"]


def test_many_classes_and_the_default_features(run):
    result = run(ATHLETES, "--target", "sport", "--l1", "5", "--l2", "1", "--json")
    fit = json.loads(result.stdout)
    assert (len(fit["coef"]), len(fit["coef"][0]), fit["std_errors"]) == (10, 11, None)
    assert "using 'rcc', 'wcc'" in result.stderr
    assert "left out 'sex'" in result.stderr


FRENCH = CLEAN.replace(",", ";").replace(".", ",")
SAVED = {
    "semicolons and decimal commas": FRENCH,
    "tabs": CLEAN.replace(",", "\t"),
    "quoted decimal commas": "".join('"' + line.replace(";", '","') + '"\n' for line in FRENCH.splitlines()),
    "thousands with spaces": FRENCH.replace("1200", "1\u202f200"),
    "thousands with points": FRENCH.replace("1200", "1.200"),
    "thousands with commas": CLEAN.replace("1200", '"1,200"'),
    "BOM": CLEAN.encode("utf-8-sig"),
    "UTF-16": CLEAN.replace(",", "\t").encode("utf-16"),
    "cp1252": FRENCH.encode("cp1252"),
    "Windows line ends": CLEAN.replace("\n", "\r\n"),
    "old Mac line ends": CLEAN.replace("\n", "\r"),
    "title": "Essai de mars, résultat\n\n" + FRENCH,
    "title with padding": "Résultat;;\n;;\n" + FRENCH,
    "separator hint": "sep=;\n" + FRENCH,
    "empty rows": CLEAN.replace("\n", "\n\n,,\n"),
    "empty columns": CLEAN.replace("\n", ",,\n"),
    "spaces": CLEAN.replace(",", " ,\u00a0"),
    "letter case": CLEAN.replace("3400,succès", "3400,SUCCÈS"),
    "separate accents": CLEAN.replace("é", "e\u0301"),
    "row numbers": "".join(f"{number or ''},{line}\n" for number, line in enumerate(CLEAN.splitlines())),
    "repeated header": CLEAN.replace("3,1500", "durée,dose,résultat\n3,1500"),
}


@pytest.mark.parametrize("name", SAVED)
def test_tables_as_people_save_them(run, name):
    expected, found = (run(content, "--target", "résultat", "--json") for content in (CLEAN, SAVED[name]))
    assert expected.exit_code == 0
    assert found.stdout == expected.stdout


def test_merged_spellings_are_noted_and_keep_the_order_of_the_classes(run):
    result = run("x,y\n1,Yes\n2,no\n3,Yes\n4,no\n5,yes\n", "--target", "y", "--json")
    assert json.loads(result.stdout)["classes"] == ["no", "yes"]
    assert "read 'Yes' and 'yes' as one class" in result.stderr


def test_labels_keep_their_joiners(run):
    label = "\U0001f468\u200d\U0001f527"
    result = run(CLEAN.replace("succès", label), "--target", "résultat", "--json")
    assert json.loads(result.stdout)["classes"] == ["échec", label]


def test_numeric_labels_sort_as_numbers(run):
    result = run("x,y\n1,10\n2,9\n3,10.0\n4,9\n", "--target", "y", "--json")
    assert json.loads(result.stdout)["classes"] == [9, 10]


@pytest.mark.parametrize(
    ("content", "options", "message"),
    [
        (CLEAN.replace("1.25", ""), [], "line 3, column 'durée': the cell is empty"),
        (CLEAN.replace("1.25", "1.2x"), [], "line 3, column 'durée': '1.2x' is not a finite number"),
        (CLEAN.replace("1.25", "1e999"), [], "'1e999' is not a finite number"),
        (CLEAN.replace("1.25", "true"), [], "line 3, column 'durée': 'true' is not a finite number"),
        (CLEAN.encode("utf-16-le"), [], "UTF-16 with a byte-order mark"),
        (CLEAN.replace("00,", "00 mg,"), [], "line 2, column 'dose': '1200 mg' is not"),
        (CLEAN.replace("800,échec", "800,NA"), [], "line 4, column 'résultat': 'NA' marks a missing value"),
        (CLEAN.replace("1.25", "1,25"), [], "line 3 has 4 cells"),
        (CLEAN.replace("1.25,", ""), [], "line 3 has 2 cells"),
        (
            FRENCH.replace("1,25", "1.25"),
            [],
            "line 3, column 'durée': '1.25' does not have the decimal comma",
        ),
        ("x;résultat\n1,250;a\n2,500;b\n3;a\n", [], "line 2, column 'x': '1,250' could mean 1250 or 1.25"),
        (CLEAN.replace("dose", "durée"), [], "2 columns are called 'durée'"),
        (CLEAN.replace("résultat", "resultat"), [], "did you mean 'resultat'?"),
        (CLEAN.replace(",", " "), [], "found only one column"),
        (CLEAN.replace("succès", "échec"), [], "only one class"),
        (CLEAN.splitlines()[0], [], "no rows"),
        ("\n\n", [], "empty"),
        (b"PK\x03\x04", [], "save the sheet as CSV"),
        (CLEAN, ["--features", "dos"], "did you mean 'dose'?"),
        (CLEAN, ["--features", "résultat"], "is the target"),
        (CLEAN, ["--features", "dose,Dose"], "2 times"),
        (CLEAN, ["--l2", "nan"], "finite number"),
        (ATHLETES, ["--target", "sex"], "Add a prior, such as --l2"),
        (ATHLETES, ["--target", "bmi"], "not measurements"),
        (ATHLETES, ["--target", "sex", "--features", "sport"], "'sport=Netball'"),
    ],
    ids=lambda value: value if isinstance(value, str) and "\n" not in value else "",
)
def test_unusable_input_is_named(run, content, options, message):
    result = run(content, "--target", "résultat", *options)
    assert (result.exit_code, result.stdout) == (2, "")
    assert message in result.stderr


def test_too_large_a_file_is_refused(run, monkeypatch):
    monkeypatch.setattr("numeric.tables.formats._LARGEST_FILE", 10)
    assert "larger than the limit" in run(CLEAN, "--target", "résultat").stderr


def test_the_packaged_table_stands_in_only_for_a_missing_file_of_its_name(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    packaged = CliRunner().invoke(main, ["fit", "ais.csv", "--target", "sex", "--features", "lbm"])
    assert "202 observations" in packaged.stdout
    assert "from the package" in packaged.stderr
    (tmp_path / "ais.csv").write_text(CLEAN, "utf-8")
    own = CliRunner().invoke(main, ["fit", "ais.csv", "--target", "résultat", "--features", "durée"])
    assert "6 observations" in own.stdout
    assert CliRunner().invoke(main, ["fit", "data/ais.csv", "--target", "sex"]).exit_code == 2


def test_advice_is_given_in_options_and_a_columns_name_is_left_alone(run):
    name = "a larger l2"
    result = run(f"{name},y\n1,a\n2,a\n3,b\n4,b\n", "--target", "y")
    assert f"column {name!r} predicts" in result.stderr
    assert "Add a prior, such as --l2 0.01" in result.stderr
