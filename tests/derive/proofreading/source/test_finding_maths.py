"""Where the maths is, what is never typeset, and what stands around a formula."""

import json
from pathlib import Path

import pytest

from derive.proofreading.source import Given, Heading, Maths, Reader

DISPLAYS = {
    "a.md": [
        "$$F$$",
        "> $$F$$",
        "We have\n$$F$$\nas wanted.",
        "We have $$\nF\n$$ as wanted.",
        "```math\nF\n```",
        "- ```math\n  F\n  ```",
        "> ```math\n> F\n> ```",
        "```{math}\n:label: square\nF\n```",
        "```{math}\n---\nlabel: square\n---\nF\n```",
        "```{math} F\n```",
        ":::{math}\nF\n:::",
        "$$F$$ (square)",
        r"\\[F\\]",
        r"$\[F\]$",
        "{% math %}\nF\n{% endmath %}",
        "{$$}F{/$$}",
        "$$\n\n    F\n$$",
        "1. Item\n    > $$\n    > F\n    > $$",
        '!!! note "Title"\n\n    $$F$$',
        '=== "Tab"\n\n    ??? tip\n\n        $$F$$',
        "````{card} Title\n```python\n'$'\n```\n$$F$$\n````",
        "````{tab-set}\n```{tab-item} One\n$$F$$\n```\n````",
        "[^1]: A note.\n\n    $$F$$",
        "<div>\n```\n$\n```\n$$F$$\n</div>",
    ],
    "a.qmd": [
        "$$F$$ {#eq-square}",
        "So $$F$$ holds.",
        "::: {.callout-note}\n$$F$$\n:::",
        "```{=latex}\n\\[F\\]\n```",
    ],
    "a.Rmd": [r"It costs $5 or $6, and \[F\]", "\\def\\be{\\[}\\def\\ee{\\]}\n\n\\be F \\ee"],
    "a.tex": [
        r"\[F\]",
        "$$F$$",
        r"\newcommand{\show}[1]{\[#1\]}\show{F}",
        r"\iffalse $x$ \else \[F\] \fi",
        r"\let\ifsol\iffalse \[F\]",
        r"\newif\ifsol \soltrue \ifsol \[F\] \else $x$ \fi",
        r"\lstinline|df$x| \[F\]",
        r"\href{http://a.org/b%20c}{link} \[F\]",
        r"\ifnum\value{page}>1 \[F\] \fi",
    ],
    "a.Rnw": ["<<fit, echo=1>>=\ndf$x\n@\n\\[F\\]", r"\Sexpr{df$x} \[F\]"],
}
INLINE = {
    "a.md": [
        *("$F$", "$`F`$", "{math}`F`", r"\(F\)", r"\\(F\\)", "So $$F$$ holds.", "{% m %}F{% em %}"),
        "So {$$}F{/$$} holds.",
        *(
            "It costs \\$5: $F$",
            "`$` and $F$",
            "| a | $F$ |",
            "[link](a$b) $F$",
            "# On $F$",
            "$5, or `a$b`: $F$",
        ),
    ],
    "a.tex": [r"\(F\)", r"50\% of $F$", r"\section{On $F$}", r"\def\twice#1{#1#1}\twice{$F$}"],
}
HIDDEN = {
    "a.md": [
        *("`$F$`", "`a\n$F$`", "```\n$F$\n```", "    $F$", "<!-- $F$ -->", "<!--\n\n```\n\n$F$ -->", "% $F$"),
        *(
            "```{code-cell}\n$F$\n```",
            ":::{code-block}\n$F$\n:::",
            "<pre>\n\n    a\n\n$F$</pre>",
            "<code>$F$</code>",
        ),
        *("{% comment %}$F$ {% endcomment %}", "!!! note\n\n        $F$", "$$\n```\nF$$\n```"),
        "{% highlight r %}\n\n    a\n\n$F$\n{% endhighlight %}",
    ],
    "a.tex": [
        *("% $F$", r"\verb|$F$|", "\\begin{verbatim}\n$F$\n\\end{verbatim}", "\\endinput\n$F$"),
        r"\end{document} $F$",
        r"\iffalse \ifx\a\b \fi $F$ \fi",
        r"\iffalse $a \iff b$ \iftrue{} \fi $F$ \fi",
        r"\newif\ifsol \ifsol $F$ \fi",
        r"\let\ifsol\iffalse \ifsol $F$ \fi",
        r"\newcommand{\hide}[1]{}\hide{$F$}",
        r"\newcommand{\unused}{$F$}",
        r"\excludecomment{answer}\begin{answer}$F$\end{answer}",
    ],
}


def cases(table):
    return [(name, text) for name, texts in table.items() for text in texts]


@pytest.mark.parametrize(("name", "text"), cases(DISPLAYS) + cases(INLINE))
def test_each_delimiter_counts_and_each_character_keeps_its_place(notes, name, text):
    is_display = text in DISPLAYS[name]
    text = text.replace("F", r"\pi = a^2")
    for ends in ("\n", "\r\n"):
        (found,) = notes.maths(name, written := text.replace("\n", ends))
        assert (found.source.text.strip(), found.is_display) == (r"\pi = a^2", is_display)
        first = found.source.text.index("\\")
        assert found.source.offsets[first : first + 9] == [written.index(r"\pi") + each for each in range(9)]
        assert len(found.source.offsets) == len(found.source.text) + 1


@pytest.mark.parametrize(("name", "text"), cases(HIDDEN))
def test_what_is_never_typeset_is_not_read(notes, name, text):
    assert notes.formulas(name, text) == []


@pytest.mark.parametrize("name", ["a.tex", "a.md"])
@pytest.mark.parametrize("environment", ["equation", "align*", "eqnarray", "gather", "multline"])
def test_an_environment_keeps_its_wrapper(notes, name, environment):
    text = rf"\begin{{{environment}}}a&=b\label{{x}}\\&=c\end{{{environment}}}"
    (found,) = notes.maths(name, f"So {text}.")
    assert (found.source.text, found.place.offset, found.end) == (text, 3, 3 + len(text))


@pytest.mark.parametrize(
    ("name", "text", "expected"),
    [
        ("a.md", "$$\na\n> b\n- c\n=\nd\n$$", ["a>b-c=d"]),
        ("a.md", "> $$\n> a\n> > b\n> $$", ["a>b"]),
        ("a.md", "$[x-1](x-1)$", ["[x-1](x-1)"]),
        ("a.md", "$$\na = 2 % or 3\n+ b\n$$", ["a=2+b"]),
        ("a.md", "$$\na = 2 % + 3\n$$", ["a=2"]),
        ("a.md", "$1/2 = 50%$", [r"1/2=50\%"]),
        ("a.md", r"$x\_i &lt; \text{a\_b}$", [r"x_i<\text{a\_b}"]),
        ("a.md", r"\\[a \\\\ \\{b\\}\\]", [r"a\\\{b\}"]),
        ("a.md", "```{math}\na = b\n\nc = d\n```", ["a=b", "c=d"]),
        ("a.md", "```{math}\n\\begin{split}a\n\nb\\end{split}\n```", [r"\begin{split}ab\end{split}"]),
        ("a.md", "Stray $$ here.\n\n# Next\n\n$$a$$", ["a"]),
        ("a.md", "A stray $a and\n$$b$$", ["b"]),
        ("a.md", '{% include note.html text="so $$a$$" %} <code> $b$', ["a", "b"]),
        ("a.Rmd", "$m = `r mean(df$x)` + 1$, $`r n`$", [r"m=\Sexpr+1", r"\Sexpr"]),
        ("a.qmd", "$m = `{python} m`$", [r"m=\Sexpr"]),
        ("a.Rnw", r"$m = \Sexpr{mean(df$x)}$", [r"m=\Sexpr"]),
        ("a.tex", "$a = 2% b$\n+c$", ["a=2+c"]),
        ("a.tex", r"$a$$b \text{ if $c$}$", ["a", r"b\text{if$c$}"]),
        ("a.tex", "$a\n\n$b$", ["this $ is never closed", "b"]),
        ("a.tex", r"\[a \section{Next} $b$", [r"this \[ is never closed", "b"]),
        ("a.tex", r"\begin{frame}\[a \end{frame} \[b\]", [r"this \[ is never closed", "b"]),
        (
            "a.tex",
            r"\begin{IEEEeqnarray}{rCl}a&=&b\end{IEEEeqnarray}",
            [r"\begin{eqnarray}a&=&b\end{eqnarray}"],
        ),
        (
            "a.tex",
            r"$a \pause = \only<1>{?}\only<2->{b} \uncover<3>{+c} \onslide<4-> +\alt<1>{d}{e}$",
            ["a=b+c+e"],
        ),
        ("a.tex", r"$\color<2>{red} a \textcolor<3->{red}{b}$", [r"\color{red}a\textcolor{red}{b}"]),
    ],
)
def test_the_text_of_a_formula(notes, name, text, expected):
    assert notes.formulas(name, text) == expected


@pytest.mark.parametrize(
    ("name", "text", "expected"),
    [
        ("a.md", "$a$ $b$ <!-- derive: skip -->\n$c$", [False, True, False]),
        ("a.md", "$a$\n<!-- derive: skip -->\n$$b$$ $c$", [False, True, False]),
        ("a.md", "$a$ and <!-- derive: skip --> $b$", [False, True]),
        ("a.md", "$a$ $$b <!-- derive: skip -->$$ `<!-- derive: skip -->` $c$", [False, True, False]),
        ("a.md", "<!-- derive: skip -->\n```{math}\na\n\nb\n```\n$c$", [True, True, False]),
        ("a.tex", "$a$ % derive: skip\n$b$\n% derive: skip\n\\[c\\]", [True, False, True]),
        ("a.tex", "$a$ \\[b % derive: skip\n\\] $c$", [False, True, False]),
        ("a.tex", "\\def\\keep#1{#1}\\keep{$a$ % derive: skip\n$b$}", [True, False]),
    ],
)
def test_a_skip_is_about_one_formula(notes, name, text, expected):
    assert [each.is_skipped for each in notes.maths(name, text)] == expected


def test_prose_is_kept_on_both_sides_without_code(notes):
    first, second = notes.maths("a.md", "x" * 700 + " Let $a$ be `code`<!-- not --> real, so $b$" + "y" * 300)
    assert (first.before, second.after) == ("x" * 595 + " Let ", "y" * 200)
    assert first.after == second.before == " be  real, so "


@pytest.mark.parametrize(
    ("name", "text", "expected"),
    [
        (
            "a.md",
            "---\ntitle: A\n---\n# A\nB\n---\n<h3>C</h3>\n\n```\n# no\n```",
            "section1 section2 section3",
        ),
        ("a.md", "$$\na\n=\nb\n$$", "$"),
        ("a.md", "**Theorem:** $a$\n\n**Proof.** $b$, by the **Theorem**", "theorem9 $ proof9 $"),
        (
            "a.md",
            "## Exemple 2\n### Démonstration\nA hard\nproblem. Example 3: $a$",
            "section2 example9 proof9 example9 $",
        ),
        ("a.md", "```{prf:lemma}\n$a$\n```\n:::{note}\n$b$\n:::", "theorem9 $ section9 $"),
        ("a.md", "!!! example\n    $a$\n\n$b$", "example9 $ section9 $"),
        ("a.qmd", "::: {#thm-a}\n$a$\n:::\n::: {.proof}\n$b$\n:::", "theorem9 $ section9 proof9 $ section9"),
        ("a.tex", r"\chapter{A}\subsection*{B}\begin{frame}$a$\end{frame}", "section1 section3 section6 $"),
        ("a.tex", r"\newtheorem{a}{Lemme}\begin{a}$a$\end{a}\begin{proof}", "theorem9 $ section9 proof9"),
        ("a.tex", r"\newenvironment{exo}{\par}{}\begin{exo}$a$\end{exo}", "example9 $ section9"),
        ("a.tex", "$a$\n\\noindent\\textbf{Solution} $b$", "$ example9 $"),
    ],
)
def test_headings(notes, name, text, expected):
    found = notes.passages(name, text)
    assert [
        f"{each.kind}{each.level}" if isinstance(each, Heading) else "$" for each in found
    ] == expected.split()


def test_givens_have_their_macros_written_out_and_a_file_of_them_comes_first(notes):
    notes.write(
        {"givens.tex": "% a remark\n$g(x) := \\cube{x}$\n\\newcommand{\\cube}[1]{\n#1^3}\n# another\na > 0\n"}
    )
    *givens, maths = notes.passages(
        "a.md", "\n<!-- derive: given $b = \\cube2$. -->\n$\\cube y$", [Path("givens.tex")]
    )
    assert all(isinstance(each, Given) for each in givens)
    assert [(each.text.replace(" ", ""), each.place.line) for each in givens] == [
        ("g(x):=x^3", 2),
        ("a>0", 6),
        ("b=2^3", 2),
    ]
    assert maths.source.text.strip() == "y^3"


def test_a_notebook_gives_the_cell_ignores_code_and_keeps_its_macros(notes):
    sources = [("markdown", r"$\def\a{b}$"), ("code", "$c$"), ("markdown", "Expand:\n$\\a$")]
    notes.write(
        {"a.ipynb": json.dumps({"cells": [{"cell_type": kind, "source": text} for kind, text in sources]})}
    )
    reader = Reader()
    (found,) = reader.read(Path("a.ipynb"))
    assert (found.source.text, found.place.line) == ("b", 2)
    assert found.place.document is reader.documents["a.ipynb", 3]


@pytest.mark.parametrize("encoding", ["utf-8-sig", "cp1252", "utf-16"])
def test_windows_files_read_the_same(notes, encoding):
    Path("a.md").write_bytes("# Identités\r\n\r\nOn développe :\r\n$$\r\na\r\n$$\r\n".encode(encoding))
    heading, found = notes.passages("a.md")
    assert isinstance(found, Maths)
    assert (heading, found.place.line, found.before[-15:]) == (Heading(1), 4, "On développe :\n")
