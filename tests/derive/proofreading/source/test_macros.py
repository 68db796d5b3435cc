"""Macros follow TeX's rules, and what cannot be run is left as it is."""

import random

import pytest

from derive.files.documents import BadDocument


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (r"\newcommand{\sq}[1]{(#1)^2}\def\two{2} $\sq{\sq{a}} \two \sq bc$", "((a)^2)^22(b)^2c"),
        (r"\DeclareMathOperator*{\Log}{log} $\Log x$", r"\operatorname{log}x"),
        (r"\newcommand\e[2][n]{#2_{#1}} $\e{a} \e[k]{b} \e[]{c}$", "a_{n}b_{k}c_{}"),
        (r"\def\ij{ij}\def\s{a+b} $x_\ij \frac\s\s \bar\s \s$", r"x_{ij}\frac{a+b}{a+b}\bar{a+b}a+b"),
        (r"\def\a{1}\providecommand{\a}{2}\providecommand{\b}{3} $\a\b$", "13"),
        (r"\def\a{1}{\renewcommand{\a}{2}}\begin{center}\def\a{3}\end{center}$\def\a{4}$ $\a$", "1"),
        (r"\def\a{1}{\def\a{5}\gdef\a{2}\global\let\b\a\def\c{3}} $\a\b\c$", r"22\c"),
        (r"\def\a{1}\let\b=\a\edef\c{\a}\def\d{\a}\def\a{2} $\b\c\d$", "112"),
        (r"\let\old\vec\renewcommand{\vec}[1]{\old{\mathbf{#1}}} $\vec x$", r"\vec{\mathbf{x}}"),
        (r"\let\old\phi\let\phi\varphi\let\varphi\old $\phi\varphi$", r"\varphi\phi"),
        (r"\def\p(#1,#2){#2-#1} $\p(a,{b,c}d)$", "{b,c}d-a"),
        (r"\def\make#1{\def#1##1{##1^2}}\make\sq $\sq a$", "a^2"),
        (r"\def\({\left(}\def\){\right)} $\(a\)$", r"\left(a\right)"),
        (
            r"\DeclarePairedDelimiter\abs{\big|}{\big|} $\abs*{a}\abs[\big]{b}$",
            r"\left|a\right|\left|b\right|",
        ),
        (r"\DeclarePairedDelimiterX{\kl}[2]{(}{)}{#1\delimsize\|#2} $\kl*{p}{q}$", r"\left(p\|q\right)"),
        (r"\DeclarePairedDelimiterXPP\E[1]{E}[]{}{#1} $\E{X}$", r"E\left[X\right]"),
        (r"\NewDocumentCommand\E{o m}{E\IfValueT{#1}{_#1}[#2]} $\E{X}\E[q]{Y}$", "E[X]E_q[Y]"),
        (r"\NewDocumentCommand\f{s O{2} r()}{\IfBooleanTF{#1}{-}{+}#3^#2} $\f(a)\f*[3](b)$", "+a^2-b^3"),
        (r"\def\R{\ensuremath{\mathbb{R}}\xspace} $\R\mathchoice{a}{b}{c}{d}$", r"\mathbb{R}a"),
        (r"\def\a{1}\ifdefined\a \def\b{2}\else\def\b{3}\fi \ifx\c\undefined\def\c{4}\fi $\b\c$", "24"),
        (
            r"\AtBeginDocument{\def\a{1}}\@ifundefined{b}{\def\b{2}}{}\ifthenelse{x}{\def\c{3}}{} $\a\b\c$",
            "123",
        ),
        (r"\def\a{\@ifnextchar[{\b}{\c}}\def\d#1{\ifx#1\empty x\fi} $\a\d{y}$", r"\a\d{y}"),
        (r"\def\x{\vec{x}\@ifnextchar{^}{\,}{}} $\x^2$", r"\vec{x}^2"),
        (
            r"\let\l\left\def\left{\mathopen{}\l}\def\f{\@frac}\def\frac{\f} $\left(\frac12\right)$",
            r"\left(\frac12\right)",
        ),
        (r"\def\be{\begin{equation}}\def\ee{\end{equation}} \be a \ee", r"\begin{equation}a\end{equation}"),
        (r"\newenvironment{eq}[1]{\[#1=}{\]} \begin{eq}{a} b \end{eq}", "a=b"),
        (
            r"\newenvironment{m}{\begin{pmatrix}}{\end{pmatrix}} $\begin{m}a\end{m}$",
            r"\begin{pmatrix}a\end{pmatrix}",
        ),
        (r"\NewEnviron{eq}{\[\BODY\]} \begin{eq} a \end{eq}", "a"),
        (r"\def\e#1{\begin{#1}a\end{#1}} \e{gather}", r"\begin{gather}a\end{gather}"),
    ],
)
def test_tex_rules(notes, text, expected):
    assert notes.formulas("a.tex", text) == [expected]


def test_what_a_macro_gives_is_placed_at_its_use_and_never_runs_into_a_command(notes):
    text = r"\def\t#1{\cdot#1} $a\t{b}$"
    (found,) = notes.maths("a.tex", text)
    assert found.source == (r"a\cdot b", [19, *[20] * 5, 23, 23, 25])


def test_in_markdown_a_definition_lasts_wherever_it_stands(notes):
    text = "\\newcommand{\\a}{1}$\\a$\n\n$${\\def\\b{2}}x$$\n\n`\\def\\a{3}` $\\a\\b$"
    assert notes.formulas("a.md", text) == ["1", "{}x", "12"]


@pytest.mark.parametrize("name", ["a.tex", "a.md"])
@pytest.mark.parametrize(
    ("text", "problem"),
    [
        (r"\def\me{\me x} $\me$", r"the macro \me is recursive"),
        (r"\def\me{\me\me} \me $\me$", r"the macro \me is recursive"),
        (r"\def\d#1{#1#1} $\d\d$", "its macros expand to more than 20,000 characters"),
        (r"\def\d#1{#1} $\d$", r"an argument of \d is missing or never closed"),
        ("$$" + "a+" * 11_000 + "$$", "it is longer than 20,000 characters"),
    ],
    ids=["recursive", "doubling", "endless", "argument", "long"],
)
def test_a_bad_formula_does_not_stop_the_rest(notes, name, text, problem):
    assert notes.formulas(name, text + r" \def\b{c} $\b$") == [problem, "c"]


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("a.tex", "\n\\input{a}", r"a\.tex:2.*circular"),
        ("a.md", "words " * 4_000_000, "20 MB"),
        ("a.ipynb", "{", "not a notebook"),
        ("a.md", r"<!-- derive: given \def\x{\x}\x -->", r"a\.md:1.*cannot be read"),
        ("a.tex", r"\def\a#1{}" + r"\a{" * 3000, r"a\.tex:1.*never closed"),
    ],
    ids=["circular", "large", "notebook", "given", "unclosed"],
)
def test_an_unusable_file_is_refused_with_its_place(notes, name, text, message):
    with pytest.raises(BadDocument, match=message):
        notes.passages(name, text)


@pytest.mark.parametrize("name", ["a.tex", "a.md"])
def test_any_jumble_is_read_or_refused(notes, name):
    pieces = (
        r"""$ $$ \[ \] \( { } { } [ ] #1 ## a 1 \a \b \def \edef \let \newcommand \newenvironment \NewDocumentCommand
    \begin \end \begin{align} \end{align} \iffalse \ifx \else \fi \only < > % ` ``` ::: {math} !!! \input \section
    \usepackage \endinput \verb <!-- --> \DeclarePairedDelimiterX \newif ^ * - \\""".split()
        + ["\n", "\n\n", " "] * 3
    )
    generator = random.Random(0)
    for _ in range(250):
        text = "".join(generator.choices(pieces, k=25))
        try:
            found = notes.maths(name, text)
        except BadDocument:
            continue
        for each in found:
            assert 0 <= each.place.offset < each.end <= len(text), text
            assert all(0 <= offset <= len(text) for offset in getattr(each.source, "offsets", ())), text
