"""Inputs, root files, settings and folders."""

import subprocess
import sys
from pathlib import Path

import pytest

import derive
from derive.files.documents import BadDocument
from derive.proofreading.source import Maths, Missing, Reader, files_in

BOOK = {
    "book/main.tex": r"""\documentclass{book}\usepackage{amsmath,style/own}\input{../common/macros}
        \begin{document}$0$\input{parts/first}{\def\c{3}\include{parts/second}}\def\a{9}\end{document}""",
    "book/style/own.sty": r"\newcommand{\a}{1}",
    "common/macros.tex": r"\def\b{0}",
    "book/parts/first.tex": r"$x$ \renewcommand{\b}{2} \begin{center}\def\a{8} $y$ \end{center}",
    "book/parts/second.tex": r"$\a\b\c$ \input{parts/deep/third}",
    "book/parts/deep/third.tex": r"$\c\b$",
}


def names(*paths, **options):
    return [each.as_posix() for each in files_in([Path(each) for each in paths], **options)]


def test_a_chapter_alone_reads_as_it_does_from_its_root(notes):
    notes.write(BOOK)
    assert notes.formulas("book/main.tex") == ["0", "x", "y", "123", "32"]
    assert notes.formulas("book/parts/second.tex") == ["123", "32"]
    assert notes.formulas("book/parts/deep/third.tex") == ["32"]
    reader = Reader()
    list(reader.read(Path("book/parts/second.tex")))
    assert [Path(name).name for name, _ in reader.documents] == ["second.tex", "third.tex"]


@pytest.mark.parametrize("body", [r"\def\read#1{\input{#1}} \read{a}", "% \\input{a}\n"])
def test_a_root_is_found_through_a_macro_or_a_comment(notes, body):
    notes.write({"main.tex": r"\documentclass{book}\begin{document}\def\x{1}" + body + r"\end{document}"})
    assert notes.formulas("a.tex", r"$\x$") == ["1"]


def test_what_an_earlier_chapter_defines_keeps_its_scope_however_far_in(notes):
    parts = [r"\begin{a}", r"\def\a{1}", "\\end{a}\n\\begin{a}", r"\end{a}", r"{ $\{$ % }", r"\def\b{2}", "}"]
    parts += [r"\iffalse", r"\def\c{3}", r"\fi", r"\[\def\d{4}\]", r"\def\e{5}", r"\endinput", r"\def\e{6}"]
    notes.write({"main.tex": r"\input{a}\input{b}", "a.tex": "\n\nSome $x$.\n\n".join(parts)})
    assert notes.formulas("b.tex", r"$\a\b\c\d\e$") == notes.formulas("main.tex")[-1:] == [r"\a\b\c\d5"]


def test_a_file_is_listed_once_and_one_that_is_never_included_is_listed(notes):
    notes.write(BOOK | {"book/old.tex": "$a$", "book/z.tex": r"\iffalse\input{old}\fi"})
    assert names(".") == ["book/main.tex", "book/old.tex", "book/z.tex"]
    assert names("book/parts") == ["book/parts/first.tex", "book/parts/second.tex"]
    assert names("book/parts/first.tex", "book/main.tex", "book/../book/main.tex") == ["book/main.tex"]


def test_what_two_roots_share_is_reported_once_and_each_starts_afresh(notes):
    notes.write(
        {"a.tex": r"\def\x{1}\input{c}\input{c}", "b.tex": r"\input{c}$\x\y$", "c.tex": r"\def\y{2}$c$"}
    )
    reader = Reader()
    found = [[each.source.text for each in reader.read(Path(name))] for name in ("a.tex", "b.tex", "a.tex")]
    assert found == [["c"], [r"\x2"], ["c"]]


@pytest.mark.parametrize(
    "files",
    [
        {
            "a.tex": r"\import{in/}{b}",
            "in/b.tex": r"\subimport{most/}{c}",
            "in/most/c.tex": r"\input{d}",
            "in/most/d.tex": "$1$",
        },
        {"a.tex": r"\def\where{in}\def\part#1{\input{\where/#1}}\part{b}", "in/b.tex": "$1$"},
        {
            "a.tex": "\\input b \\IfFileExists{c}{\\input{c}}{}\\input{glyphtounicode}",
            "b.tex": "$1$\\endinput\n$2$",
        },
        {
            "a.tex": r"\subfile{b}$\x$",
            "b.tex": r"\documentclass[a]{subfiles}\gdef\x{1}\begin{document}\end{document}",
        },
        {
            "a.tex": r"\documentclass{own}$\x$",
            "own.cls": r"\RequirePackage{b}",
            "b.sty": r"\RequirePackage{b}\def\x{1}$2$",
        },
        {"a.tex": "% !TeX root = x/y/main.tex\n$\\x$", "x/y/main.tex": r"\def\x{1}\input{../../a}"},
        {"in/a.qmd": "{{< include /_b.qmd >}}\n$\\x$", "_b.qmd": "::: {.hidden}\n$$\\def\\x{1}$$\n:::"},
        {"a.qmd": "$$\n{{< include b.tex >}}\n$$\n$\\x$", "b.tex": r"\def\x{1}"},
        {"_a.qmd": r"$\x$", "b.qmd": "$\\def\\x{1}$\n\n{{< include _a.qmd >}}"},
        {"a.md": "```{include} b.md\n```", "b.md": "$1$"},
        {"a.Rmd": "```{r, child='b.Rmd'}\n```", "b.Rmd": "$1$"},
        {"docs/a.md": '--8<-- "b.md"', "b.md": "$1$"},
        {
            "a.md": "{% include b.html %}{% include theme.html %}$\\x$",
            "_includes/b.html": r"<p>$$\def\x{1}$$</p>",
        },
    ],
)
def test_each_way_to_include(notes, files):
    notes.write(files)
    (found,) = notes.passages(next(iter(files)))
    assert found.source.text == "1"


@pytest.mark.parametrize(
    "files",
    [
        {
            "_quarto.yml": "format:\n  pdf:\n    include-in-header: [tex/m.tex]",
            "tex/m.tex": r"\def\f#1{#1^2}",
        },
        {"_quarto.yml": "include-in-header:\n  - text: |\n      macros: {f: ['#1^2', 1]}"},
        {"in/_metadata.yml": "header-includes: \\usepackage{m}", "in/m.sty": r"\def\f#1{#1^2}"},
        {"_output.yml": "bookdown::pdf_book:\n  includes:\n    in_header: m.tex", "m.tex": r"\def\f#1{#1^2}"},
        {"in/_bookdown.yml": "", "in/index.Rmd": r"$0$ \newcommand{\f}[1]{#1^2}"},
        {
            "_includes/head.html": 'MathJax.Hub.Config({TeX: {Macros: {\n g: "\\\\{", // set\n f: ["#1^2", 1]}}})'
        },
        {"_layouts/page.html": r'katex.render({macros: {"\\f": "#1^2"}})'},
        {"_config.yml": "sphinx: {config: {mathjax3_config: {tex: {macros: {f: ['#2^#1', 2, 2]}}}}}"},
        {
            "conf.py": "raise SystemExit\nmathjax3_config = {'tex': {'macros': {'g': r'\\bf', 'f': ('#1^2', 1)}}}"
        },
        {"myst.yml": "project:\n  math:\n    '\\f': '#1^2'"},
        {
            "mkdocs.yml": "a: !!python/name:b\nextra_javascript: [m.js]",
            "docs/m.js": "tex: {macros: {f: ['#1^2', 1]}}",
        },
        {"in/a.Rmd": "---\nheader-includes:\n  - \\newcommand{\\f}[1]{#1^2}\n---\n$\\f{x}$"},
        {"_quarto.yml": "macros: [", "_config.yml": "a: &a [b]\nb: [*a, *a]\nmacros: {f: '#1^2', g: [[]]}"},
    ],
)
def test_macros_come_from_settings(notes, files):
    notes.write({"in/a.Rmd": r"$\f{x}$"} | files)
    assert notes.formulas("in/a.Rmd") == ["x^2"]


def test_what_is_missing_or_outside_is_named_and_not_read(notes):
    notes.write({"../outer.tex": "$1$", "../own.sty": r"\def\a{1}", "../_config.yml": "macros: {a: '1'}"})
    Path("link.tex").symlink_to("../outer.tex")
    *missing, maths = notes.passages(
        "a.tex", "\\usepackage{../own}\\input{gone}\n\\input{../outer}\\input{link}$\\a$"
    )
    assert [(each.place.line, each.command, each.is_outside) for each in missing] == [
        (1, r"\input{gone}", False),
        (2, r"\input{../outer}", True),
        (2, r"\input{link}", True),
    ]
    assert maths.source.text == r"\a"
    missing, maths = notes.passages("a.qmd", "{{< include gone.qmd >}} $\\a$")
    assert (missing.command, maths.source.text) == ("{{< include gone.qmd >}}", r"\a")


def test_with_no_repository_the_project_is_the_folder(notes):
    Path(".git").rmdir()
    notes.write({"in/a.tex": r"\input{../b}", "b.tex": "$1$"})
    assert [type(each) for each in Reader().read(Path("in/a.tex"))] == [Missing]
    assert [type(each) for each in Reader(named=[Path()]).read(Path("in/a.tex"))] == [Maths]


def test_a_folder_leaves_out_what_is_ignored_hidden_or_linked_from_outside(notes):
    files = [
        "in/a.md",
        "in/b.draft.md",
        "in/keep.draft.md",
        "in/_site/c.md",
        "in/.cache/d.md",
        "in/e.txt",
        "../f.md",
    ]
    notes.write(
        dict.fromkeys(files, "") | {".gitignore": "_site/\n*.draft.md\n!\n", "in/.gitignore": "!keep*"}
    )
    Path("in/f.md").symlink_to("../../f.md")
    said = []
    assert names("in", note=said.append) == ["in/a.md", "in/keep.draft.md"]
    assert said == [f"{Path('in/f.md')} is not read: it is a link out of the project"]
    assert names("in/_site", "in/b.draft.md") == ["in/_site/c.md", "in/b.draft.md"]
    with pytest.raises(BadDocument, match="holds no Markdown"):
        names(".git")


def test_inputs_are_limited(notes):
    notes.write(
        {f"{number}.tex": rf"\documentclass{{a}}\input{{{number + 1}}}" for number in range(53)}
        | {"b.tex": ""}
    )
    with pytest.raises(BadDocument, match="50 deep"):
        notes.passages("0.tex")
    with pytest.raises(BadDocument, match="1000 inputs"):
        notes.passages("a.tex", r"\input{b}" * 1001)


def test_nothing_heavy_is_imported():
    code = "import sys, derive.proofreading.source; print(*sys.modules)"
    root = Path(derive.__file__).parents[1]
    loaded = subprocess.run(
        [sys.executable, "-c", code], cwd=root, capture_output=True, text=True
    ).stdout.split()
    assert "derive.proofreading.source" in loaded
    assert not {"sympy", "numpy", "mpmath", "rich", "yaml", "pathspec", "markdown_it"} & {*loaded}
