import json

import pytest
from click.testing import CliRunner

import derive
from derive.cli import main

COUNTS = [r"k_i \sim \mathrm{Poisson}(\lambda)", r"\lambda \sim \mathrm{Gamma}(a, b)"]
QUESTION = ["find", "posterior", "--of", r"\lambda", "--given", COUNTS[0], "--given", COUNTS[1]]


def run(*arguments):
    return CliRunner().invoke(main, list(map(str, arguments)))


def notes(*markers, comment="<!-- derive: {} -->\n"):
    return "".join(comment.format(each) for each in markers)


@pytest.fixture(scope="module")
def posterior():
    return derive.find("posterior", COUNTS, of=r"\lambda")


def test_find_prints_steps_latex_or_code(posterior):
    assert "Read the parameters from the exponents." in run(*QUESTION).output
    assert "On lit les paramètres dans les exposants." in run(*QUESTION, "--lang", "fr").output
    assert run(*QUESTION, "--latex").output.strip() == posterior.latex()
    assert run(*QUESTION, "--code").output.strip() == posterior.code().strip()


def test_the_status_tells_what_was_not_found_from_bad_input():
    assert run("find", "mle", "--of", "a", "--given", r"x_i \sim \mathrm{Gamma}(a, 1)").exit_code == 1
    result = run("find", r"\frac{d}{dx")
    assert (result.exit_code, "column 9" in result.output) == (2, True)


@pytest.mark.parametrize("name", ["notes.md", "notes.tex", "notes.ipynb"])
def test_a_marker_is_filled_under_the_givens_of_its_document(tmp_path, posterior, name):
    markers = (
        *(f"given {each}" for each in COUNTS),
        r"find posterior of \lambda notation=\lambda:\theta",
        "end",
    )
    text = notes(*markers, comment="% derive: {}\n") if name.endswith("tex") else notes(*markers)
    if name.endswith("ipynb"):
        cell = {"cell_type": "markdown", "metadata": {}, "source": text}
        text = json.dumps({"cells": [cell], "metadata": {}, "nbformat": 4, "nbformat_minor": 4})
    (path := tmp_path / name).write_text(text)
    assert [run("sync", path, *options).exit_code for options in (["--check"], [], ["--check"])] == [1, 0, 0]
    filled = path.read_text()
    filled = "".join(json.loads(filled)["cells"][0]["source"]) if name.endswith("ipynb") else filled
    assert posterior.latex(notation={r"\lambda": r"\theta"}) in filled


def test_each_section_has_its_own_model(tmp_path):
    laws = (r"\mathrm{Poisson}(t)", r"\mathrm{Exp}(t)")
    sections = (f"# Part\n\n{notes(f'given x_i ~ {law}', 'find mle of t', 'end')}\n" for law in laws)
    (path := tmp_path / "notes.md").write_text("".join(sections).replace("~", r"\sim"))
    assert run("sync", path).exit_code == 0
    for law, section in zip(laws, path.read_text().split("# Part")[1:], strict=True):
        assert derive.find("mle", rf"x_i \sim {law}", of="t").latex() in section


def test_a_formula_of_the_course_takes_notation_and_form(tmp_path):
    (path := tmp_path / "notes.md").write_text(
        notes(r"formula logistic.gradient form=matrix notation=\beta:\theta", "end")
    )
    run("sync", path)
    assert derive.formula("logistic.gradient").latex({r"\beta": r"\theta"}, "matrix") in path.read_text()


def test_what_is_not_found_leaves_the_notes_untouched(tmp_path):
    text = notes(r"given x_i \sim \mathrm{Gamma}(a, 1)", "find mle of a", "end")
    (path := tmp_path / "notes.md").write_text(text)
    result = run("sync", path)
    assert (result.exit_code, path.read_text()) == (1, text)
    assert "notes.md:2:1: the equation has no single solution" in result.output
