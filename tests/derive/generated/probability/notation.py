r"""From the shorthand of the tables to one author's LaTeX.

A law is `X | \theta ~ Bin(n, \theta)`, and a question `E X^2 given X > 1 and Y = 0`. It starts with P, E, Var, Cov,
f for a density, or `law`. `given S at k` conditions on the variable S itself, and is confirmed where S = k.
"""

import re
from dataclasses import dataclass

from tests.derive.generated.probability.families import FAMILIES

LAW = re.compile(rf"(?<![\\\w{{])({'|'.join(FAMILIES)})\(((?:[^()]|\([^()]*\))*)\)")


@dataclass(frozen=True)
class Question:
    kind: str
    terms: tuple[str, ...]
    conditions: tuple[str, ...] = ()

    @staticmethod
    def of(text):
        kind, _, rest = text.partition(" ")
        terms, _, conditions = rest.partition(" given ")
        return Question(kind, tuple(terms.split(" and ")), tuple(filter(None, conditions.split(" and "))))


class Author:
    """Keeps to one notation throughout an exercise."""

    def __init__(self, random):
        self.spellings = {name: random.choice(family.spellings.split()) for name, family in FAMILIES.items()}
        self.bar = random.choice([r" \mid ", r" \mid ", " | "])
        operator = random.choice([r"\mathrm", r"\operatorname", r"\text"])
        self.forms = {
            "P": random.choice(["P(#)", "P(#)", r"\mathbb{P}(#)", r"\Pr(#)"]),
            "E": random.choice(["E[#]", r"\mathbb{E}[#]", "E(#)", r"\mathbb{E}\left[#\right]"]),
            "Var": operator + "{Var}(#)",
            "Cov": operator + "{Cov}(#)",
            "law": "#",
        }

    def laws(self, text):
        return LAW.sub(self._law, text).replace(" ~ ", r" \sim ").replace(" | ", self.bar)

    def question(self, question):
        if question.kind == "f":
            parts = [
                [each.split(" = ") for each in part] for part in (question.terms, question.conditions) if part
            ]
            names, places = (
                self.bar.join(", ".join(each[i] for each in part) for part in parts) for i in (0, 1)
            )
            return f"f_{names}({places})" if len(names) == 1 else f"f_{{{names}}}({places})"
        conditions = ", ".join(each.partition(" at ")[0] for each in question.conditions)
        inside = self.bar.join(filter(None, [", ".join(question.terms), conditions]))
        return self.forms[question.kind].replace("#", inside)

    def _law(self, found):
        name, arguments = found.groups()
        spelling = self.spellings[name]
        if "#" not in spelling:
            return f"{spelling}({arguments})"
        return spelling.replace("#", arguments.replace(", ", r", \dots, "))
