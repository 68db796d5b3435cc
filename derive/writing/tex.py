"""The named formulas, and single formulas, as TeX."""

from __future__ import annotations

from derive import notation
from derive.blackboard.formula import Formula
from derive.writing import contents
from derive.writing.languages import translate

# LaTeX redefines \documentclass once a class is loaded, and \@nodocument once the document has begun.
_FILE = r"""% Written by `derive book`. Compile this file to see every formula. Or, in your own notes:
%
%   \input{formulas}                          % in the preamble
%   \[ \derived{logistic.gradient} \]
%
\providecommand{\derived}[1]{%
  \ifcsname derived:#1\endcsname\csname derived:#1\endcsname
  \else\PackageError{bayes-derive}{There is no formula called \detokenize{#1}}{Run `derive list'.}\fi}
DEFINITIONS
\expandafter\ifx\csname @nodocument\endcsname\relax\expandafter\endinput\fi
\RequirePackage{amsmath}
\expandafter\ifx\csname @twoclasseserror\endcsname\documentclass\expandafter\endinput\fi

\documentclass[a4paper]{article}
\setlength{\parindent}{0pt}
\addtolength{\textwidth}{4cm}\addtolength{\oddsidemargin}{-2cm}
\begin{document}
LISTING
\end{document}
"""


def named_formulas(language: str) -> str:
    definitions, listing = [], [rf"{{\LARGE {translate(contents.TITLE, language)}\par}}"]
    for chapter in contents.chapters(language):
        listing.append(rf"\section{{{chapter.title}}}")
        for each in chapter.formulas:
            latex = notation.display(each.results, language)
            definitions.append(rf"\expandafter\def\csname derived:{each.name}\endcsname{{{latex}}}")
            title = translate(each.title, language)
            listing.append(f"{title} \\hfill {_name(each.name)}\n\\[ \\derived{{{each.name}}} \\]\n")
    return _FILE.replace("DEFINITIONS", "\n".join(definitions)).replace("LISTING", "\n".join(listing))


def block(latex: str) -> str:
    return f"\\[\n{latex}\n\\]"


def steps(stated: Formula, language: str) -> str:
    items = (
        f"\\item {contents.reason(step, language, _name)}\n{block(notation.display([step], language))}"
        for step in stated.steps
    )
    return "\n".join([r"\begin{enumerate}", *items, r"\end{enumerate}"])


def _name(name: str) -> str:
    return r"\texttt{" + name.replace("_", r"\string_") + "}"
