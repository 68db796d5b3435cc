"""`derive check`, its report, and the pytest option."""

import ast
import json
import os
import re
import subprocess
import sys
from pathlib import Path

import pytest
from click.testing import CliRunner

import derive
from derive.cli import main
from derive.proofreading.report.wording import catalogue

PACKAGE = Path(derive.__file__).parent / "proofreading"
NOTES = "Let $f(x) = x^3$.\nThen $f'(x) = 2x^2$, and $f''(x) = 6x$.\nAlso $g'(x) = 1 + x$.\n"


@pytest.fixture
def run(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def result(text, *options):
        Path("notes.md").write_text(text, encoding="utf-8")
        return CliRunner().invoke(main, ["check", "notes.md", *options])

    return result


def test_it_prints_the_place_a_caret_the_correction_and_the_counts(run):
    result = run(NOTES)
    lines = result.stdout.splitlines()
    place = next(number for number, line in enumerate(lines) if line.startswith("notes.md:2:13: refuted"))
    assert lines[place + 1][lines[place + 2].index("^")] == "="
    assert "    corrected: f'(x) = 3x^2" in lines
    assert "    using: f(x) = x^3 (line 1)" in lines
    assert lines[-1] == "3 claims: 1 refuted, 1 unchecked, 0 tested, 1 proved"
    assert result.exit_code == 1


def test_only_strict_fails_on_unchecked(run):
    assert [run("So $g'(x) = 1 + x$.", *each).exit_code for each in ([], ["--strict"])] == [0, 1]


def test_json_has_every_finding(run):
    records = json.loads(run(NOTES, "--format", "json").stdout)
    assert [(each["line"], each["status"]) for each in records] == [
        (2, "refuted"),
        (2, "proved"),
        (3, "unchecked"),
    ]
    assert records[0]["counterexample"]["left"] != records[0]["counterexample"]["right"]


def test_the_authors_text_stays_text_in_the_report(run):
    run(r"Let $f(x) = x^3$. <img src=x> $f'(x) = 2x^2 \text{<b>so</b>}$, $y = </p><u>$", "--report", "a.html")
    page = Path("a.html").read_text(encoding="utf-8")
    assert 'class="finding refuted"' in page
    assert "<math" in page
    assert "&lt;img src=x&gt;" in page
    assert not any(tag in page for tag in ("<img", "<b>", "<u>"))


def test_the_report_never_overwrites_the_notes(run):
    assert run(NOTES, "--report", "notes.md").exit_code == 2
    assert Path("notes.md").read_text() == NOTES


def test_a_missing_file_does_not_stop_the_others(run):
    result = run(NOTES, "absent.md")
    assert (result.exit_code, "absent.md" in result.stderr, "1 refuted" in result.stdout) == (2, True, True)


def test_an_input_outside_the_folder_is_named_and_not_read(tmp_path):
    (tmp_path / "inner").mkdir()
    (tmp_path / "outer.tex").write_text("$1 + 1 = 3$")
    (tmp_path / "inner" / "a.tex").write_text(r"\input{../outer}")
    result = CliRunner().invoke(main, ["check", str(tmp_path / "inner")])
    assert result.exit_code == 0
    assert "a.tex:1:1: unchecked: this input is not read: it is outside the project" in result.stdout


def test_a_missing_input_fails_only_under_strict(tmp_path):
    (tmp_path / "a.tex").write_text(r"$1 + 1 = 2$ \input{absent}")
    results = [CliRunner().invoke(main, ["check", str(tmp_path), *each]) for each in ([], ["--strict"])]
    assert [each.exit_code for each in results] == [0, 1]
    assert "a.tex:1:13: unchecked: this input is missing" in results[1].stdout


def test_all_gives_every_relation_its_role_in_each_format(run):
    notes = "Let $f(x) = x^3$,\nwith $c > 0$.\nSolve $x^2 - c = 0$.\nThen $f'(x) = 3x^2$.\n"
    statuses = ["definition", "given", "condition", "proved"]
    lines = run(notes, "--all", "--report", "a.html").stdout.splitlines()
    assert [each.split(": ")[1] for each in lines[:4]] == statuses
    assert lines[-1].endswith("1 proved; 1 definition, 1 given, 1 condition")
    assert re.findall(r'class="finding (\w+)"', Path("a.html").read_text(encoding="utf-8")) == statuses
    assert [each["status"] for each in json.loads(run(notes, "--all", "--format", "json").stdout)] == statuses
    assert run(notes, "--all", "--strict").exit_code == 0
    assert len(json.loads(run(notes, "--format", "json").stdout)) == 1


def test_alarms_and_the_count_can_be_in_french(run):
    lines = run(NOTES, "--lang", "fr", "--report", "a.html").stdout.splitlines()
    assert any(each.startswith("notes.md:2:13: réfuté: le membre de gauche se calcule") for each in lines)
    assert "    d'après : f(x) = x^3 (ligne 1)" in lines
    assert lines[-1] == "3 énoncés : 1 réfuté, 1 indécis, 0 testé, 1 prouvé"
    assert "Rapport de relecture" in Path("a.html").read_text(encoding="utf-8")


def test_the_french_catalogue_has_every_reason_and_no_other():
    trees = {each: ast.parse(each.read_text(encoding="utf-8")) for each in PACKAGE.rglob("*.py")}
    written = {
        path: {
            each.value
            for each in ast.walk(tree)
            if isinstance(each, ast.Constant) and isinstance(each.value, str)
        }
        for path, tree in trees.items()
    }
    french = catalogue("fr")
    own = (each for path, texts in written.items() if path.parent.name == "judge" for each in texts)
    assert [each for each in own if re.match("(it|its|the|this|a) ", each) and each not in french] == [
        "the proofreader failed"  # only logged
    ]
    assert {each for each in french if each.count("{}") != french[each].count("{}")} == set()
    unused = french.keys() - set().union(*written.values())
    assert all(
        each.startswith(("something is", "logarithms")) for each in unused
    )  # the parser's, or composed


def test_pytest_collects_documents(tmp_path):
    (tmp_path / "wrong.md").write_text(NOTES)
    (tmp_path / "right.tex").write_text(r"\[(a+b)^2 = a^2 + 2ab + b^2\]")
    result = subprocess.run(
        [sys.executable, "-m", "pytest", "-p", "pytest_derive", "--derive-docs"],
        cwd=tmp_path,
        env=os.environ
        | {"PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1", "PYTHONPATH": str(Path(derive.__file__).parent.parent)},
        capture_output=True,
        text=True,
    )
    assert "1 failed, 1 passed" in result.stdout
    assert "wrong.md:2:13: refuted" in result.stdout
