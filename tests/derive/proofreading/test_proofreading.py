"""`derive.check_file`, from a file to its findings."""

import json
from pathlib import Path

import pytest

import derive

NOTES = Path(__file__).parents[1] / "notes"
WRONG = r"(a+b)^2 = a^2 - 2ab + b^2"


def alarms(findings):
    return [each.line for each in findings if each.status == "refuted"]


@pytest.mark.parametrize(
    ("name", "text"),
    [
        *(("a.md", each) for each in ("$F$", "$$F$$", "$`F`$", "{math}`F`", "```math\nF\n```", "> $$F$$")),
        ("a.md", "```{math}\n:label: square\nF\n```"),
        ("a.qmd", "$$F$$ {#eq-square}"),
        ("a.Rmd", r"It costs $5 or $6, and \[F\]"),
        *(("a.tex", each) for each in (r"\(F\)", r"\[ F. \label{eq:a} \]", r"50\% of $\color{red}{F}$")),
        *(
            ("a.tex", rf"\begin{{{each}}} F \end{{{each}}}")
            for each in ("equation", "align*", "eqnarray", "gather", "multline")
        ),
    ],
)
def test_each_delimiter_counts_and_the_place_is_that_of_the_sign(read, name, text):
    (finding,) = read(text.replace("F", WRONG), name)
    assert (finding.status, finding.verdict.slip) == ("refuted", "sign")
    assert finding.source_line[finding.column - 1 :].startswith("= a^2")


@pytest.mark.parametrize(
    ("name", "text"),
    [
        *(("a.md", each) for each in ("`$F$`", "```\n$F$\n```", "<!-- $F$ -->", "$F$ <!-- derive: skip -->")),
        ("a.md", "<!-- derive: skip -->\n$$F$$"),
        *(("a.tex", each) for each in ("% $F$", r"\verb|$F$|", "\\begin{verbatim}\n$F$\n\\end{verbatim}")),
        ("a.tex", "% derive: skip\n\\[F\\]"),
    ],
)
def test_code_comments_and_skipped_formulas_do_not_count(read, name, text):
    assert read(text.replace("F", WRONG), name) == []


@pytest.mark.parametrize("encoding", ["utf-8-sig", "cp1252", "utf-16"])
def test_windows_files_give_the_same_findings(read, tmp_path, encoding):
    text = f"# Identités\n\nOn développe, et l’on obtient\n$$\n{WRONG}\n$$\n"
    clean = read(text)
    (tmp_path / "notes.md").write_bytes(text.replace("\n", "\r\n").encode(encoding))
    assert alarms(clean) == [5]
    assert derive.check_file(tmp_path / "notes.md") == clean


def test_a_notebook_gives_the_cell_and_ignores_code(read):
    cells = [{"cell_type": kind, "source": ["Expand:\n", f"${WRONG}$"]} for kind in ("code", "markdown")]
    (finding,) = read(json.dumps({"cells": cells}), "a.ipynb")
    assert (finding.cell, finding.line, finding.status) == (2, 2, "refuted")


def test_macros_and_inputs_are_followed_and_a_folder_reads_a_chapter_once(tmp_path):
    (tmp_path / "main.tex").write_text(
        r"\newcommand{\sq}[1]{(#1)^2}\def\two{2}\DeclareMathOperator{\Log}{log}\input{chapter}"
    )
    (tmp_path / "chapter.tex").write_text("Expand:\n" + r"\[\sq{a+b} = a^2 - \two ab + b^2\]")
    (finding,) = derive.check_file(tmp_path)
    assert (Path(finding.file).name, finding.line, finding.status) == ("chapter.tex", 2, "refuted")


@pytest.mark.parametrize(
    "text",
    [
        "Let $P(A) = 0.2$ and $P(B|A) = 0.5$.\nThen $P(A \\cap B) = 0.7$.",
        "Let $f(u) = |u| + u^2$.\nOn the right, $f'(u) = 3u + 1$.",
        "Differentiating,\n$$\\frac{d}{dx} u^2 = 3u,$$ where $u = 2x$.",
        "Let $\\mathbf{w} \\in \\mathbb{R}^d$, $X \\in \\mathbb{R}^{n \\times d}$. Repeat\n"
        "$$\\mathbf{w} \\leftarrow \\mathbf{w} - X \\mathbf{w}$$",
    ],
)
def test_what_the_document_shows_to_be_wrong_is_refuted(read, text):
    assert alarms(read(text)) == [2]


def test_a_given_settles_what_was_unchecked(read, tmp_path):
    text = "Then $g'(x) = 2x$."
    (unsure,) = read(text)
    assert unsure.status == "unchecked"
    assert "derive: given" in unsure.verdict.reason
    (tmp_path / "givens.tex").write_text("\\newcommand{\\cube}[1]{#1^3}\n% a remark\n$g(x) := \\cube{x}$\n")
    assert alarms(read(text, given=tmp_path / "givens.tex")) == [1]
    assert [each.status for each in read(text, given=["g(x) := x^2"])] == ["proved"]
    assert [each.status for each in read("<!-- derive: given g(x) := x^2 -->\n" + text)] == ["proved"]


def test_a_bad_formula_or_a_recursive_macro_does_not_stop_the_rest(read):
    found = read("\\def\\me{\\me x}\n$y = \\me$\n$z = \\frac{1}$\n" + f"${WRONG}$", "a.tex")
    assert [each.status for each in found] == ["unchecked", "unchecked", "refuted"]
    assert r"\me is recursive" in found[0].verdict.reason


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("a.tex", "\n\\input{a}", r"a\.tex:2.*circular"),
        ("a.md", "words " * 4_000_000, "20 MB"),
        ("a.ipynb", "{", "not a notebook"),
        ("a.md", r"<!-- derive: given x := \frac{ -->", r"a\.md:1.*cannot be read"),
    ],
    ids=["circular", "large", "notebook", "given"],
)
def test_an_unusable_file_is_refused_with_its_place(read, name, text, message):
    with pytest.raises(ValueError, match=message):
        read(text, name)


@pytest.mark.parametrize("folder", ["one", "two", "three", "four", "five", "six", "seven"])
def test_whole_documents_alarm_at_their_planted_slips_alone(folder):
    slips = json.loads((NOTES / folder / "slips.json").read_text(encoding="utf-8"))
    planted = {(each["file"], each["cell"], each["line"]) for each in slips}
    refuted = (each for each in derive.check_file(NOTES / folder) if each.status == "refuted")
    found = {(Path(each.file).name, each.cell, each.line) for each in refuted}
    carried = {(each["file"], each["cell"], line) for each in slips for line in each.get("also", [])}
    assert found <= planted | carried
    assert len(found & planted) >= 0.6 * len(planted)
