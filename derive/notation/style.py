"""An author's own letters, and the choice between indices and matrices."""

from __future__ import annotations

import re
from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Literal

from derive.notation.names import bold, other_case

Form = Literal["index", "matrix"]
FORMS = ("index", "matrix")
_BOLD = r"\\(?:mathbf|boldsymbol|bm|vec)\s*(?:\{\s*(\\[A-Za-z]+|[A-Za-z])\s*\}|(\\[A-Za-z]+|[A-Za-z]))"
# Words, and the p of p(x), are not letters to be changed.
_KEPT = r"\\(?:mathrm|text|mathbb|mathcal)\{[^{}]*\}|[pP](?=\()|\\[A-Za-z]+"
_NO_NAME = r"[#$%&]|^[^{(]*[-+/=]|\\frac"
_TOKEN = re.compile(r"\\[A-Za-z]+|[^\s{}]")


def _unbolded(latex: str) -> tuple[str, bool]:
    found = re.fullmatch(_BOLD, latex := latex.strip())
    return (found[1] or found[2], True) if found else (latex, False)


@dataclass(frozen=True)
class Style:
    letters: tuple[tuple[str, str], ...] = ()  # the LaTeX of a name, and what to write for it
    form: Form = "index"

    def plus(self, notation: Mapping[str, str] | None, form: str | None) -> Style:
        if form not in (None, *FORMS):
            raise ValueError(f"the form is 'index' or 'matrix', not {form!r}")
        for text in (each for pair in (notation or {}).items() for each in pair):
            if not isinstance(text, str) or not text.strip() or re.search(_NO_NAME, text) or _is_open(text):
                raise ValueError(
                    f"a notation maps the LaTeX of one name to that of another, and {text!r} is none"
                )
        return Style(tuple((dict(self.letters) | dict(notation or {})).items()), form or self.form)  # type: ignore[arg-type]

    @cached_property
    def for_matrices(self) -> Style:
        """The rows of a matrix follow its letter, and it follows theirs."""
        pairs = [(_unbolded(old)[0], _unbolded(new)[0]) for old, new in self.letters]
        twins = [
            (other_case(old), other_case(new))
            for old, new in pairs
            if len(_TOKEN.findall(old + " " + new)) == 2
        ]
        twins = [
            (old, new if old.strip("\\").islower() == new.strip("\\").islower() else other_case(new))
            for old, new in twins
        ]
        return replace(self, letters=(*(each for each in twins if each[0] not in dict(pairs)), *self.letters))

    @cached_property
    def _pattern(self) -> re.Pattern[str]:
        keys = sorted({_key(_unbolded(old)[0]) for old, _ in self.letters}, key=len, reverse=True)
        longer = [r"[\s{}]*".join(map(re.escape, key)) + r"(?![a-z0-9])\}*" for key in keys if len(key) > 1]
        return re.compile("|".join([*longer, _BOLD, _KEPT, "[A-Za-z]"]))

    def renamed(self, latex: str) -> str:
        """All at once, so that two letters can change places."""
        if not self.letters:
            return latex
        table = {
            _key(stem): (new, is_bold) for old, new in self.letters for stem, is_bold in [_unbolded(old)]
        }

        def written(found: re.Match[str]) -> str:
            stem, is_bold = _unbolded(found[0])
            rest = latex[found.end() :]
            if _key(stem) not in table or (stem in "pP" and rest.startswith("(")):
                return found[0]
            given, is_exact = table[_key(stem)]
            new, is_given_bold = _unbolded(given)
            new = new if not is_bold else given.strip() if is_exact or is_given_bold else bold(new)
            new = f"{{{new}}}" if re.search("[_^]", new) else new
            gap = " " * bool(re.search(r"\\[A-Za-z]+$", new) and re.match("[A-Za-z#]", rest))
            return new + gap + "}" * (stem.count("}") - stem.count("{"))

        return self._pattern.sub(written, latex)


def _key(latex: str) -> tuple[str, ...]:
    return tuple(_TOKEN.findall(latex))


def _is_open(latex: str) -> bool:
    return latex.count("{") != latex.count("}")
