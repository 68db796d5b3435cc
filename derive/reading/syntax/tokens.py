"""LaTeX as tokens, without what only changes its look. Every token knows its place in the text."""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import accumulate, pairwise
from typing import NamedTuple

from derive.reading.errors import BadSyntax
from derive.reading.syntax import numerals
from derive.reading.syntax import vocabulary as known

LONGEST, DEEPEST, MOST_DIGITS = 20_000, 100, 500
_RAW = re.compile(
    r"(?<!\\)%(?<!\d%)(?<!\d %)[^\n]*|\\operatorname\*|\\(?:tag|hspace)\*|\\[a-zA-Z]+|\\.|#\d|\.\.\.|.",
    re.DOTALL,
)
_FAMILY = re.compile(r"(Neg|Inv|Discrete|Log)\w* [A-Z]\w+")  # one name, though it has a space
_SIMPLE = (
    ("RELATION", known.RELATIONS),
    ("LOGIC", known.LOGIC),
    ("JOIN", known.JOINS),
    ("SIGN", known.SIGNS),
    ("OPERATOR", known.OPERATORS),
    ("OPEN", known.OPENING),
    ("CLOSE", known.CLOSING),
    ("BAR", known.BARS),
    ("NAME", known.SYMBOLS),
    ("MID", {r"\mid": "|", "∣": "|"}),
    ("COMMA", {",": ",", ";": ";", ":": ":", r"\colon": ":", r"\forall": "for", "∀": "for"}),
    ("POSTFIX", {"'": "'", "’": "'", "′": "'", r"\prime": "'", "!": "!", r"\%": "%", "%": "%", "°": "°"}),
    ("OVER", {r"\over": "fraction", r"\choose": "binomial"}),
    ("GAP", {r"\quad": "", r"\qquad": ""}),
    ("CELL", {"&": "&"}),
    ("STOP", {".": "."}),
)
_ARITY = dict.fromkeys([*known.STYLES, *known.ACCENTS, *known.TEXTS, r"\sqrt"], 1) | dict.fromkeys(
    known.FRACTIONS, 2
)


class Raw(NamedTuple):
    text: str
    start: int
    end: int


@dataclass
class Token:
    kind: str
    text: str
    start: int
    end: int


def split(text: str, offset: int = 0) -> list[Raw]:
    """Commands and single characters, as TeX sees them, without comments and invisible characters."""
    return [
        Raw(" " if found[0].isspace() else found[0], offset + found.start(), offset + found.end())
        for found in _RAW.finditer(text)
        if not (found[0][0] == "%" and len(found[0]) > 1) and unicodedata.category(found[0][0]) != "Cf"
    ]


class Stream:
    """Raw tokens, taken one at a time or an argument at a time."""

    def __init__(self, raw: Sequence[Raw]) -> None:
        self.raw, self.place = raw, 0

    def peek(self) -> str:
        """The next token that is not a space."""
        while self.place < len(self.raw) and self.raw[self.place].text == " ":
            self.place += 1
        return self.raw[self.place].text if self.place < len(self.raw) else ""

    def take(self) -> Raw:
        if not self.peek():
            raise BadSyntax("something is missing at the end", self.raw[-1].end)
        self.place += 1
        return self.raw[self.place - 1]

    def until(self, opening: str, closing: str) -> Sequence[Raw]:
        """From the opening token that was just taken to its match, both included."""
        first, depth = self.place - 1, 1
        while depth:
            if self.place == len(self.raw):
                raise BadSyntax(f"this {opening} is never closed", self.raw[first].start)
            depth += (self.raw[self.place].text == opening) - (self.raw[self.place].text == closing)
            self.place += 1
            if depth > DEEPEST:
                raise too_deep(self.raw[first].start)
        return self.raw[first : self.place]

    def argument(self) -> Sequence[Raw]:
        """A group with its braces, or one token with its own arguments."""
        token = self.take()
        if token.text == "{":
            return self.until("{", "}")
        if token.text in ("}", "^", "_"):
            raise BadSyntax(f"an argument is missing before {token.text}", token.start)
        return [token, *(each for _ in range(_ARITY.get(token.text, 0)) for each in self.argument())]

    def optional(self) -> Sequence[Raw]:
        return self.take() and self.until("[", "]")[1:-1] if self.peek() == "[" else []

    def skip(self, *texts: str) -> bool:
        """Take these tokens, if they all come next."""
        start = self.place
        if not all(self.peek() == text and self.take() for text in texts):
            self.place = start
        return self.place > start

    def matching(self, pattern: str) -> str:
        """Take the characters that come next, for as long as they fit a pattern."""
        ahead = "".join(
            each.text if len(each.text) == 1 else "\0" for each in self.raw[self.place : self.place + 500]
        )
        found = re.match(pattern, ahead)
        self.place += len(found[0]) if found else 0
        return found[0] if found else ""


def too_deep(offset: int) -> BadSyntax:
    return BadSyntax(f"it is nested more than {DEEPEST} levels deep", offset)


def inside(argument: Sequence[Raw]) -> Sequence[Raw]:
    return argument[1:-1] if argument[0].text == "{" else argument


def spelt(raw: Sequence[Raw]) -> str:
    return "".join(each.text for each in raw)


def scan(raw: Sequence[Raw], words: frozenset[str] = frozenset()) -> list[Token]:
    """`words` are runs of letters that are one name, rather than a product, and unknown commands to take as names."""
    scanner = _Scanner(known.WORDS | words)
    scanner.run(raw, "")
    return scanner.tokens


class _Scanner:
    def __init__(self, words: frozenset[str]) -> None:
        self.words = words
        self.tokens: list[Token] = []
        self.open_ranges = 0  # of whole numbers, as in [\![1, n]\!]

    def add(self, kind: str, text: str, first: Raw, last: Raw | None = None) -> None:
        if kind == "NAME" and self.tokens and re.fullmatch(r"\w[\w-]*-", self.tokens[-1].text):
            self.tokens[-1].text += text  # Student-t
            self.tokens[-1].end = (last or first).end
        else:
            self.tokens.append(Token(kind, text, first.start, (last or first).end))

    def run(self, raw: Sequence[Raw], style: str) -> None:
        stream = Stream(raw)
        lead = None  # such as \big, which must stay with what follows when the text is edited
        while stream.peek():
            token, count = stream.take(), len(self.tokens)
            style = known.SWITCHES.get(token.text, style)
            if token.text in known.IGNORED:
                lead = lead or token
            elif token.text not in known.SWITCHES and token.text not in known.SPACES:
                self.one(token, stream, style)
                if lead and len(self.tokens) > count:
                    self.tokens[count].start = lead.start
                lead = None

    def one(self, token: Raw, stream: Stream, style: str) -> None:
        text = token.text
        if text == "{":
            self.group(stream.until("{", "}"), style)
        elif text in ("^", "_"):
            self.script(token, stream, style)
        elif (text.isascii() and text.isdigit()) or (
            text == "."
            and stream.raw[stream.place :][:1]
            and stream.raw[stream.place].text in set("0123456789")
        ):
            self.number(token, stream, style)
        elif pair := self.pair(text, stream):
            self.add(*pair, token, stream.raw[stream.place - 1])
        elif simple := next(((kind, table[text]) for kind, table in _SIMPLE if text in table), None):
            self.add(*simple, token)
        elif text[0] == "\\":
            self.command(token, stream, style)
        elif unicodedata.decomposition(text[0]).startswith(("<super>", "<sub>")):
            self.raised(token, stream)
        elif found := known.letter(text[0]):
            self.letters(token, stream, found[0], found[1] or style)
        else:
            raise BadSyntax(f"{text!r} has no meaning here", token.start)

    def pair(self, text: str, stream: Stream) -> tuple[str, str] | None:
        """Two or three characters that are one sign."""
        if text == "...":
            return "NAME", r"\dots"
        if text == r"\cancel" and (stream.skip("{", "=", "}") or stream.skip("{", r"\perp", "}")):
            return "RELATION", known.NEGATIONS[known.RELATIONS[stream.raw[stream.place - 2].text]]
        if text == r"\not":
            while stream.peek() in known.SPACES:
                stream.take()
            if sign := known.RELATIONS.get(stream.peek()):
                stream.take()
                return "RELATION", known.NEGATIONS.get(sign, f"not {sign}")
        if (text == "[" or (text == "]" and self.open_ranges)) and stream.skip(r"\!", text):
            self.open_ranges += 1 if text == "[" else -1
            return "OPEN" if text == "[" else "CLOSE", "integers"
        if text in (":", "<", ">") and stream.matching("="):
            return "RELATION", text + "="
        return ("RELATION", "=:") if text == "=" and stream.matching(":") else None

    def group(self, argument: Sequence[Raw], style: str, first: Raw | None = None) -> None:
        """Braces, which have no width where the author left them out."""
        braced, start, end = argument[0].text == "{", (first or argument[0]).start, argument[-1].end
        self.tokens.append(Token("BEGIN", "{" if braced else "", start, start + braced))
        self.run(inside(argument), style)
        self.tokens.append(Token("END", "", end - braced, end))

    def script(self, token: Raw, stream: Stream, style: str) -> None:
        if token.text == "^" and stream.peek() == "(":
            argument = stream.take() and stream.until("(", ")")
        elif (argument := stream.argument())[0].text == "-" and stream.peek().isdigit():
            argument = [*argument, stream.take()]
        content = spelt(inside(argument)).replace(" ", "")
        if self.tokens and self.tokens[-1].kind == "RELATION":
            self.annotate(self.tokens[-1], content)
            self.tokens[-1].end = argument[-1].end
            return
        if re.fullmatch(r"(\\prime|')+", content):
            for _ in re.findall(r"\\prime|'", content):
                self.add("POSTFIX", "'", token, argument[-1])
            return
        if token.text == "^" and content == r"\circ" and self.tokens and self.tokens[-1].kind == "NUMBER":
            self.add("POSTFIX", "°", token, argument[-1])
            return
        bound = self.bound_of_set(content)
        self.add("SCRIPT", token.text, token)
        if bound or re.fullmatch(r"[-+*]+|\\ast|\+\\ast|(>|\\geq?|\\geqslant)0|\\complement|\\perp", content):
            self.add("BEGIN", "{", argument[0])
            self.add("NAME", "mark " + (bound or content.replace(r"\ast", "*")), argument[0], argument[-1])
            self.add("END", "", argument[-1])
        else:
            self.group(argument, "")

    def bound_of_set(self, script: str) -> str:
        """The ≥ 2 under ℤ, in one spelling."""
        owner = next((each.text for each in reversed(self.tokens) if each.kind != "END"), "")
        if owner not in ("bb R", "bb Z", "bb N") or not (found := re.fullmatch(r"(.+?)(-?\d+)", script)):
            return ""
        sign = known.RELATIONS.get(found[1], "")
        return sign + found[2] if sign in ("<", "<=", ">", ">=", "!=") else ""

    def raised(self, token: Raw, stream: Stream) -> None:
        """Scripts typed in Unicode, such as x² and xᵢ."""
        kind, run = unicodedata.decomposition(token.text).split()[0], [token]
        while len(stream.peek()) == 1 and unicodedata.decomposition(stream.peek()).startswith(kind):
            run.append(stream.take())
        self.tokens.append(Token("SCRIPT", "^" if kind == "<super>" else "_", token.start, token.start))
        self.group([each._replace(text=unicodedata.normalize("NFKC", each.text)) for each in run], "")

    def number(self, token: Raw, stream: Stream, style: str) -> None:
        ahead = stream.raw[stream.place - 1 : stream.place + MOST_DIGITS]
        digits, length = numerals.read(spelt(ahead))
        taken = sum(end <= length for end in accumulate(len(each.text) for each in ahead))
        if taken > MOST_DIGITS:
            raise BadSyntax("this number has too many digits", token.start)
        stream.place += max(taken - 1, 0)
        if style in ("bold", "bb") and digits in ("0", "1"):
            self.add("NAME", f"bold {digits}", token)
        else:
            self.add("NUMBER", digits, token, stream.raw[stream.place - 1])

    def letters(self, token: Raw, stream: Stream, name: str, style: str) -> None:
        before, place = stream.raw[stream.place - 2].text if stream.place > 1 else "", stream.place
        if name == token.text and (style == "upright" or not (len(before) == 1 and before.isalpha())):
            word = name + stream.matching(r"[^\W\d_Ͱ-Ͽʰ-˿ᴀ-ᶿ⁰-₟²³¹]*")
            is_word = word in self.words or re.fullmatch(r"(?=.*[aeiouy])[A-Za-zé][a-zé]{3,}", word)
            if is_word or (style == "upright" and not re.fullmatch("d[a-z]", word)):
                return self.add("NAME", word, token, stream.raw[stream.place - 1])
            stream.place = place
        return self.add("NAME", _styled(name, style), token)

    def command(self, token: Raw, stream: Stream, style: str) -> None:
        text = token.text
        if text[1:] in known.COMMANDS:
            self.add("NAME", _styled(text[1:], style) if text[1:] in known.GREEK else text[1:], token)
        elif text in known.STYLES:
            self.styled(token, stream.argument(), style)
        elif text in known.ACCENTS:
            self.accent(token, stream.argument(), style)
        elif text in known.FRACTIONS:
            self.add("FRACTION", known.FRACTIONS[text], token)
            self.group(stream.argument(), style)
            self.group(stream.argument(), style)
        elif text == r"\sqrt":
            self.add("ROOT", "", token)
            self.group(stream.optional() or [token._replace(text="2")], "")
            self.group(stream.argument(), style)
        elif text in known.LEFT | known.RIGHT or text == r"\middle":
            self.delimiter(token, stream.take())
        elif text in known.TEXTS:
            self.text(token, stream.argument())
        elif text in (r"\begin", r"\end"):
            self.environment(token, stream)
        elif text in ("\\\\", r"\cr", r"\newline"):
            stream.matching(r"\[-?[\d.]+ *[a-z]{2}\]")
            self.add("ROW", "", token)
        else:
            self.decoration(token, stream, style)

    def styled(self, token: Raw, argument: Sequence[Raw], outer: str) -> None:
        style = known.STYLES[token.text]
        words = re.sub(r"\\(text|mbox)\{-\}|\\[ ,_]|~", "-", spelt(inside(argument)))
        unstyled = re.sub(r"\\mathbb|[{} ]", "", words)
        if style == "upright" and re.fullmatch(r"[A-Za-z][a-z]+(-[A-Za-z]*)+", words) and _is_name(argument):
            self.add("NAME", words, token, argument[-1])
        elif style == "upright" and unstyled != words and unstyled in ("Var", "Cov"):
            self.add("NAME", unstyled, token, argument[-1])
        else:
            self.group(argument, outer if style == "upright" and outer else style, token)

    def accent(self, token: Raw, argument: Sequence[Raw], style: str) -> None:
        if sign := known.RELATIONS.get(spelt(inside(argument)).strip()):
            self.add("RELATION", ":=" if sign == "=" else f"roughly {sign}", token, argument[-1])
        else:
            self.add("ACCENT", known.ACCENTS[token.text], token)
            self.group(argument, style)

    def decoration(self, token: Raw, stream: Stream, style: str) -> None:
        text = token.text
        if text in known.DECORATIONS:
            stream.optional()
            stream.argument()
        elif text in (r"\cancel", r"\bcancel", r"\xcancel"):  # what cancels is still there
            if spelt(inside(argument := stream.argument())).strip() in known.RELATIONS:
                raise BadSyntax("this negated relation is not known", token.start)
            self.group(argument, style, token)
        elif text in known.ANNOTATED:
            self.group(stream.argument(), style, token)
            if stream.peek() in ("^", "_"):
                stream.take()
                self.tokens[-1].end = stream.argument()[-1].end
        elif text in (r"\overset", r"\stackrel", r"\underset"):
            note, base = stream.argument(), stream.argument()
            count = len(self.tokens)
            self.run(inside(base), style)
            if self.tokens and self.tokens[-1].kind in ("RELATION", "LOGIC"):
                self.annotate(self.tokens[-1], spelt(inside(note)))
            else:
                self.add("SCRIPT", "_" if text == r"\underset" else "^", token)
                self.group(note, "")
            if len(self.tokens) > count:
                self.tokens[count].start, self.tokens[-1].end = token.start, base[-1].end
        elif text in (r"\substack", r"\norm", r"\abs"):
            argument, bars = stream.argument(), {r"\norm": "||", r"\abs": "|"}.get(text)
            self.add(*(("OPEN", bars) if bars else ("BEGIN", "{")), token)
            self.run(
                [each._replace(text=",") if each.text == "\\\\" else each for each in inside(argument)], style
            )
            self.add(*(("CLOSE", bars) if bars else ("END", "")), argument[-1])
        elif text in self.words:
            self.add("NAME", text, token)
            while stream.peek() == "{":  # in brackets, so that it reads as a function of them
                argument = stream.argument()
                self.add("OPEN", "(", argument[0])
                self.run(inside(argument), style)
                self.add("CLOSE", "(", argument[-1])
        else:
            raise BadSyntax(f"the command {text} is unknown", token.start)

    def annotate(self, relation: Token, note: str) -> None:
        """What is written over an equals sign may make it a definition, or something other than a claim."""
        words = re.sub(r"\\(text|math)\w*|\\rm|[\W_]", "", note).lower()
        if relation.text == "sim":
            is_exact = re.fullmatch(r"iid|ind(e|é|ep|ép|ependent|ependently)?|(perp)+", words)
            relation.text = "sim" if is_exact else "roughly sim"
        elif re.search(r"\\(to|rightarrow|infty|approx)(?![a-z])", note) and relation.text != "to":
            relation.text = f"roughly {relation.text}"
        elif re.fullmatch(r"\s*[a-z]\s*(<|>|\\(le|ge|ne)q?(?![a-z])|=\s*\d+\s*$).*", note):
            relation.text = f"{relation.text} under a condition"
        elif relation.text == "=" and re.search(r"d[eé]f|Delta|triangle", note):
            relation.text = ":="
        elif relation.text == "=" and re.fullmatch(
            r"(\\\w+\{)?\s*([!?+cd]|set|want|\+ ?C|const)\s*\}?", note
        ):
            relation.text = "wanted"

    def delimiter(self, size: Raw, token: Raw) -> None:
        shape = (known.OPENING | known.CLOSING | known.BARS | {"<": "angle", ">": "angle", ".": "."}).get(
            token.text
        )
        if shape is None and token.text != "/":
            raise BadSyntax(f"{size.text} needs a bracket after it", size.start)
        kind = "OPEN" if size.text in known.LEFT else "CLOSE" if size.text in known.RIGHT else "MID"
        turned = shape == "[" and (token.text in known.CLOSING) == (kind == "OPEN")
        self.add(kind, "]" if turned else shape or "|", size, token)

    def environment(self, token: Raw, stream: Stream) -> None:
        argument = stream.argument()
        name = spelt(inside(argument)).rstrip("*")
        if name.endswith(("matrix", "cases")) and name not in known.MATRICES | known.CASES:
            raise BadSyntax(f"the environment {name} is unknown", token.start)
        if token.text == r"\begin" and name in ("array", "alignat", "alignedat"):
            stream.optional()
            stream.argument()
        self.add("ENTER" if token.text == r"\begin" else "LEAVE", name, token, argument[-1])

    def text(self, token: Raw, argument: Sequence[Raw]) -> None:
        """One word is a name. Other text joins or separates formulas, and may hold maths between dollars."""
        content = inside(argument)
        words = spelt(content).strip()
        in_script = [each.kind for each in self.tokens[-2:]] == ["SCRIPT", "BEGIN"]
        spaced = words != spelt(content) and words not in known.COMMANDS
        after_sim = [each.text for each in self.tokens[-1:]] == ["sim"]
        if re.fullmatch(r"[^\W\d_][\w' -]*", words) and (after_sim or _FAMILY.fullmatch(words)):
            self.add("NAME", re.sub(r"('s)?[ -]+|'s$", "-", words), token, argument[-1])
        elif in_script or (
            re.fullmatch(r"[^\W\d_][\w-]*", words) and words.lower() not in known.CONNECTIVES and not spaced
        ):
            self.add("NAME", words or "mark", token, argument[-1])
        elif re.fullmatch(r"(\\%|[-+−–=<>%/!\d. ])+", words) and words.strip(". "):
            self.run(content, "")
        elif (
            known.is_condition(words)
            or not re.fullmatch(r"\(.*\)\W*|\W*", words, re.DOTALL)
            or is_qualifier(words, self.tokens)
        ):
            switches = (place for place, each in enumerate(content) if each.text in ("$", r"\(", r"\)"))
            marks = [-1, *switches, len(content)]
            for number, (before, after) in enumerate(pairwise(marks)):
                part = content[before + 1 : after]
                if number % 2:
                    self.run(part, "")
                elif found := known.words_of(spelt(part)):
                    meanings = [known.CONNECTIVES.get(word) for word in found]
                    connective = meanings[0] if all(meanings) else f"text {' '.join(found)}"
                    self.add("COMMA", connective or "", part[0], part[-1])


def is_qualifier(words: str, before: Sequence[Token]) -> bool:
    """Inside a bracket or after a law, words in parentheses may change what is meant, as "(truncated)" does."""
    depth = sum((each.kind == "OPEN") - (each.kind == "CLOSE") for each in before)
    return (depth > 0 or any(each.text in ("sim", "perp") for each in before)) and not known.is_gloss(words)


def _is_name(words: Sequence[Raw]) -> bool:
    """Inv-Gamma and body\\_mass are, and "arg max" is not."""
    text = spelt(inside(words))
    return text[0].isupper() or r"\_" in text


def _styled(name: str, style: str) -> str:
    return name if style in ("", "upright") else f"{style} {name}"
