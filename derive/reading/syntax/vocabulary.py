"""The commands and characters of LaTeX, each under one spelling."""

from __future__ import annotations

import re
import unicodedata

from derive.alphabet import GREEK


def _spellings(table: dict[str, str]) -> dict[str, str]:
    return {spelling: meaning for meaning, spellings in table.items() for spelling in spellings.split()}


RELATIONS = _spellings(
    {
        "=": r"= \equiv ≡",
        ":=": r"\coloneqq \coloneq \triangleq \doteq \defeq ≔ ≜ ≝",
        "=:": r"\eqqcolon",
        "!=": r"\neq \ne ≠",
        "<": r"< \lt",
        ">": r"> \gt",
        "<=": r"\leq \le \leqslant \leqq ≤ ⩽",
        ">=": r"\geq \ge \geqslant \geqq ≥ ⩾",
        "approx": r"\approx \simeq \cong \approxeq ≈ ≃",
        "propto": r"\propto \varpropto ∝",
        "in": r"\in ∈",
        "notin": r"\notin ∉",
        "subset": r"\subset \subseteq ⊂ ⊆",
        "sim": r"\sim \backsim \thicksim \hookrightarrow ∼",
        "to": r"\to \rightarrow \longrightarrow \mapsto \longmapsto → ↦",
        "falls to": r"\downarrow \searrow",
        "rises to": r"\uparrow \nearrow",
        "gets": r"\gets \leftarrow \longleftarrow ←",
        "succ": r"\succ ≻",
        "succeq": r"\succeq \succcurlyeq ⪰",
        "prec": r"\prec",
        "preceq": r"\preceq \preccurlyeq",
        "perp": r"\perp \indep \Perp \bot ⊥ ⫫",
        "notperp": r"\nperp \nindep \notindep",
        "much less": r"\ll",
        "much more": r"\gg",
    }
)
NEGATIONS = {"=": "!=", "in": "notin", "perp": "notperp"}
LOGIC = _spellings(
    {
        "iff": r"\iff \Leftrightarrow \Longleftrightarrow ⇔ ⟺",
        "implies": r"\implies \Rightarrow \Longrightarrow ⇒ ⟹",
        "impliedby": r"\impliedby \Leftarrow \Longleftarrow",
    }
)
JOINS = _spellings(
    {"and": r"\cap \wedge \land ∩ ∧", "or": r"\cup \vee \lor \sqcup ∪ ∨", "minus": r"\setminus \backslash"}
)
SIGNS = _spellings({"+": "+", "-": "- − –", "+-": r"\pm ±", "-+": r"\mp ∓"})
OPERATORS = _spellings(
    {
        ".": r"\cdot \cdotp \bullet · ⋅",
        "*": r"\times * \ast × ∗",
        "/": r"/ \div ÷",
        "odot": r"\odot ⊙",
        "circ": r"\circ ∘",
        "otimes": r"\otimes",
    }
)
OPENING = _spellings(
    {
        "(": "(",
        "[": r"[ \lbrack",
        "set": r"\{ \lbrace",
        "angle": r"\langle ⟨",
        "floor": r"\lfloor",
        "ceiling": r"\lceil",
        "integers": r"\llbracket ⟦",
        "|": r"\lvert",
        "||": r"\lVert",
    }
)
CLOSING = _spellings(
    {
        "(": ")",
        "[": r"] \rbrack",
        "set": r"\} \rbrace",
        "angle": r"\rangle ⟩",
        "floor": r"\rfloor",
        "ceiling": r"\rceil",
        "integers": r"\rrbracket ⟧",
        "|": r"\rvert",
        "||": r"\rVert",
    }
)
BARS = _spellings({"|": r"| \vert", "||": r"\| \Vert \parallel ‖"})
SYMBOLS = _spellings(
    {
        r"\sum": r"\sum ∑",
        r"\prod": r"\prod ∏",
        r"\int": r"\int ∫",
        r"\partial": r"\partial ∂",
        r"\nabla": r"\nabla \triangledown \bigtriangledown ∇",
        "d": r"\dd \dif \diff \ud",
        r"\infty": r"\infty ∞",
        r"\dots": r"\dots \ldots \cdots \dotsc \dotsb \dotsm \vdots \ddots …  ⋯",
        r"\top": r"\top \intercal ⊤",
        r"\star": r"\star",
        r"\dagger": r"\dagger †",
        r"\neg": r"\neg \lnot ¬",
        r"\emptyset": r"\emptyset \varnothing ∅",
        **{f"bb {letter}": rf"\{letter} {double}" for letter, double in zip("RNZEP", "ℝℕℤ𝔼ℙ", strict=True)},
    }
)
STYLES = _spellings(
    {
        "bold": r"\mathbf \boldsymbol \bm \vec \pmb \textbf \bold \overrightarrow \underline \symbf",
        "bb": r"\mathbb \mathds \mathbbm \Bbb",
        "cal": r"\mathcal \mathscr \mathfrak",
        "upright": r"\mathrm \operatorname \operatorname* \mathsf \mathit \mathtt \textsf \texttt \textit \textsc",
    }
)
SWITCHES = {r"\bf": "bold", r"\rm": "upright", r"\cal": "cal", r"\it": "upright", r"\sf": "upright"}
ACCENTS = _spellings(
    {
        "hat": r"\hat \widehat",
        "bar": r"\bar \overline \widebar",
        "tilde": r"\tilde \widetilde",
        "dot": r"\dot",
    }
)
FRACTIONS = _spellings(
    {"fraction": r"\frac \dfrac \tfrac \cfrac \nicefrac \sfrac", "binomial": r"\binom \dbinom \tbinom"}
)
TEXTS = frozenset(r"\text \textrm \mbox \textnormal \hbox \textup \intertext \shortintertext".split())
SPACES = frozenset(
    [*r"\, \; \: \! \> ~ \thinspace \enspace \medspace \thickspace \space".split(), "\\ ", "\\\n"]
)
IGNORED = frozenset(
    r"""\displaystyle \textstyle \scriptstyle \limits \nolimits \nonumber \notag \mathop \mathbin \mathrel \mathord
    \big \Big \bigg \Bigg \bigm \Bigm \boxed \small \large \Large \normalsize \footnotesize \hfill \qedhere \pause
    \mathopen \mathclose \allowbreak \ensuremath \smash \mathclap \strut \hline \displaybreak \alert \lefteqn
    \red \blue \green \orange \purple""".split()
)
LEFT, RIGHT = (
    frozenset(rf"\{word} \big{end} \Big{end} \bigg{end} \Bigg{end}".split())
    for word, end in (("left", "l"), ("right", "r"))
)
# Each of these is dropped with its first argument.
DECORATIONS = frozenset(
    r"\label \tag \tag* \color \textcolor \hspace \hspace* \vspace \phantom \vphantom \hphantom \colorbox \eqno".split()
)
ANNOTATED = frozenset(r"\underbrace \overbrace \underbracket \overbracket".split())
# These take an operand that need not be in brackets.
PREFIXES = frozenset(
    """log ln exp det tr Tr trace diag sign sgn logit sin cos tan sec csc cosec cot sinh cosh tanh sech csch coth
    arcsin arccos arctan arcsec arccsc asin acos atan arsinh arcosh artanh arcsinh arccosh arctanh asinh acosh atanh
    argsh argch argth""".split()
)
EXTREMES = frozenset("max min sup inf argmax argmin lim".split())
# These are words even without a backslash.
WORDS = (
    PREFIXES - {"tr", "Tr"}
    | EXTREMES - {"sup", "inf"}
    | {"arg", "Var", "Cov", "Pr", "var", "cov", "Bin", "Exp", "erf", "KL"}
)
COMMANDS = (
    PREFIXES
    | EXTREMES
    | GREEK
    | frozenset(
        "arg Pr Var var Cov cov Corr corr Cor cor sd SD std Std KL softmax sigmoid softplus erf".split()
    )
)
CONNECTIVES = _spellings(
    {
        "if": "if si when whenever lorsque quand",
        "else": "otherwise else sinon autrement",
        "for": "for pour all tout tous every each",
        "where": "where with avec où",
        "and": "and et",
        "or": "or ou",
    }
)
_CONDITIONS = frozenset(
    "if when whenever unless provided assuming suppose supposing except si lorsque quand sauf supposant".split()
)
_REASONS = frozenset("by since because as par car puisque".split())
_ROLES = frozenset(
    """the a prior posterior likelihood model data noise conjugate conjugacy marginal predictive standard normal
    distribution loi priori posteriori vraisemblance""".split()
)
_PROPERTIES = frozenset(
    "even odd large small positive negative pair impair grand petit positif négatif".split()
)
_CHANGES = frozenset(  # of what the formula before them says
    """hundred thousand million billion trillion percent cent percentage mille millions milliard milliards
    pourcent squared cubed false wrong faux""".split()
)
MATRICES = frozenset(
    "matrix pmatrix bmatrix Bmatrix psmallmatrix bsmallmatrix smallmatrix array vmatrix".split()
)
CASES = frozenset("cases dcases rcases".split())


def words_of(remark: str) -> list[str]:
    return re.findall(r"[^\W_]+", remark.lower())


def is_qualifier(remark: str) -> bool:
    """Whether a formula is untrue without the words after it, such as "percent" or "for some i"."""
    words = words_of(remark)
    is_partial = {"some", "least", "even", "odd", "certain", "certains"} & {*words[1:]}
    return bool(_CHANGES & {*words[:2]} or (is_partial and CONNECTIVES.get(words[0]) == "for"))


def is_reason(remark: str) -> bool:
    return not _REASONS.isdisjoint(words_of(remark)[:1])


def is_gloss(remark: str) -> bool:
    """Whether a remark only gives a reason, or names the part that a law plays, as "prior" does."""
    words = words_of(remark)
    return set(words) <= _ROLES or is_reason(remark)


def is_condition(remark: str) -> bool:
    """Whether a remark limits a claim, as "for large n" does, rather than giving its reason."""
    words = words_of(remark) or [""]
    if is_reason(remark):
        return False
    is_range = CONNECTIVES.get(words[0]) == "for" and bool(
        _PROPERTIES & {*words} or re.search(r"[<>$\d]", remark)
    )
    return (
        is_range
        or words[0] in _CONDITIONS
        or words[-1] in _PROPERTIES
        or (words[0] in _PROPERTIES and words[-1] == "case")
        or words[:2] == ["up", "to"]
        or is_qualifier(remark)
        or remark.strip("( ") in ("for", "pour")
    )


def letter(character: str) -> tuple[str, str] | None:
    """The name and the style of a letter typed in Unicode, such as σ or 𝐰."""
    style = "bold" if "BOLD" in unicodedata.name(character, "") else ""
    if character == "ℓ":
        return "ell", style
    plain = unicodedata.normalize("NFKC", character)
    words = unicodedata.name(plain[0], "").replace("LAMDA", "LAMBDA").split()
    if words[:1] == ["GREEK"]:
        return (words[-1].title() if "CAPITAL" in words else words[-1].lower()), style
    return (plain, style) if plain.isalpha() and unicodedata.category(character) != "Lm" else None
