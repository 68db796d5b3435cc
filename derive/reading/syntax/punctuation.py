"""What a bar, a bracket, a comma or a line break is, from the tokens around it."""

from __future__ import annotations

import re
from dataclasses import dataclass, field, replace
from itertools import pairwise

from derive.reading.errors import BadSyntax
from derive.reading.syntax import bars, numerals
from derive.reading.syntax import vocabulary as known
from derive.reading.syntax.tokens import DEEPEST, Token, is_qualifier, too_deep

_OPENERS, _CLOSERS = ("OPEN", "BEGIN", "ENTER"), ("CLOSE", "END", "LEAVE")
_STARTS = (*_OPENERS, "NAME", "NUMBER", "ACCENT", "FRACTION", "ROOT", "SIGN", "BAR")
_PROBABILITIES = ("P", "p", "Pr", "bb P", "bold P")
_BINARY = ("SIGN", "OPERATOR", "RELATION", "LOGIC")
_UNIFORM = ("cal U", "U", "Unif", "Uniform", "Uniforme")
_NOTHING = Token("", "", 0, 0)


def punctuate(tokens: list[Token]) -> list[Token]:
    tokens = _without_idle_braces(tokens)
    tokens = _without_alignment(_as_cases(tokens))
    turn_intervals(tokens)
    tokens = _Levels(bars.paired(tokens, _bars_by_level(tokens), _ends_operand)).resolved()
    numbers = [token for token in tokens if token.kind == "NUMBER"]
    for token, text in zip(
        numbers, numerals.with_commas_settled([each.text for each in numbers]), strict=True
    ):
        token.text = text
    return _trimmed(tokens)


def _bars_by_level(tokens: list[Token]) -> list[list[int]]:
    stack: list[list[int]] = [[]]
    closed = []
    for place, token in enumerate(tokens):
        if token.kind == "BAR":
            stack[-1].append(place)
        elif token.kind in _OPENERS:
            stack.append([])
        elif token.kind in _CLOSERS and len(stack) > 1:
            closed.append(stack.pop())
    return closed + stack


def _at(tokens: list[Token], place: int) -> Token:
    return tokens[place] if 0 <= place < len(tokens) else _NOTHING


def _ends_operand(token: Token) -> bool:
    if token.kind == "NAME":
        return token.text not in (*known.PREFIXES, r"\sum", r"\prod", r"\int", r"\partial")
    return token.kind in (*_CLOSERS, "NUMBER", "POSTFIX")


def _without_idle_braces(tokens: list[Token]) -> list[Token]:
    """Drop the braces of {} and {=}."""
    kept: list[Token] = []
    for place, token in enumerate(tokens):
        last, before = _at(kept, len(kept) - 1), _at(kept, len(kept) - 2)
        if token.kind == "END" and last.kind == "BEGIN":
            if _at(tokens, place + 1).kind == "SCRIPT" or before.kind in ("FRACTION", "ACCENT", "ROOT"):
                kept += [replace(last, kind="NAME", text="nothing"), token]
            else:
                del kept[-1 - (before.kind == "SCRIPT") :]
        elif token.kind == "END" and before.kind == "BEGIN" and last.kind not in ("NAME", "NUMBER"):
            del kept[-2]
        else:
            kept.append(token)
    return kept


def _as_cases(tokens: list[Token]) -> list[Token]:
    """An array after a lone brace is cases."""
    dropped = set()
    for place, token in enumerate(tokens):
        if (token.kind, token.text) == ("OPEN", "set") and _at(tokens, place + 1).kind == "ENTER":
            end = _match(tokens, place + 1)
            if _at(tokens, end + 1).text == ".":
                tokens[place + 1].text = tokens[end].text = "cases"
                tokens[place + 1].start, tokens[end].end = token.start, tokens[end + 1].end
                dropped |= {place, end + 1}
    return [token for place, token in enumerate(tokens) if place not in dropped]


def _match(tokens: list[Token], place: int) -> int:
    depth = 0
    for end in range(place, len(tokens)):
        depth += (tokens[end].kind == "ENTER") - (tokens[end].kind == "LEAVE")
        if depth == 0:
            return end
    raise BadSyntax(f"this {tokens[place].text} is never ended", tokens[place].start)


def _without_alignment(tokens: list[Token]) -> list[Token]:
    """Outside cases and matrices, & means nothing and a line break is a gap."""
    kept, tables = [], [False]
    for place, token in enumerate(tokens):
        if token.kind == "ENTER":
            has_relation = token.text == "array" and any(
                each.kind == "RELATION" for each in tokens[place : _match(tokens, place)]
            )
            tables.append(token.text in known.CASES | known.MATRICES and not has_relation)
        is_table = tables.pop() if token.kind == "LEAVE" and len(tables) > 1 else tables[-1]
        if is_table and token.kind == "GAP":
            continue
        if is_table or token.kind not in ("ENTER", "LEAVE", "CELL", "ROW"):
            kept.append(token)
        elif token.kind != "CELL" or _at(tokens, place - 1).kind == "CELL":
            kept.append(replace(token, kind="GAP", text={"ROW": "row", "CELL": "aside"}.get(token.kind, "")))
        elif _ends_operand(_at(tokens, place - 1)):
            kept.append(replace(token, kind="GAP"))
    return kept


def turn_intervals(tokens: list[Token]) -> None:
    """In ]0, 1[ the brackets point outwards. An open end is written ] here, on either side."""
    for place, token in enumerate(tokens):
        if token.text not in ("[", "(", "]") or not _is_place_for_set(tokens, place):
            continue
        is_member = _at(tokens, place - 1).text == "in"
        if token.kind == "CLOSE":
            if not is_member and _at(tokens, place + 1).kind not in ("NAME", "NUMBER", "SIGN", "FRACTION"):
                continue
            token.kind, token.text = "OPEN", "]"
        depth, seen_comma = 1, False
        for after, other in enumerate(tokens[place + 1 : place + 200], place + 2):
            seen_comma |= other.kind == "COMMA" and depth == 1
            may_end = is_member or _at(tokens, after).kind not in _STARTS
            if (other.kind, other.text, depth, seen_comma) == ("OPEN", "[", 1, True) and may_end:
                other.kind, other.text = "CLOSE", "]"
            if not (depth := depth + (other.kind in _OPENERS) - (other.kind in _CLOSERS)):
                break


def _is_place_for_set(tokens: list[Token], place: int) -> bool:
    """After ∈ or ∪, in a subscript, or after the name of the uniform law."""
    before = [token for token in tokens[max(place - 4, 0) : place] if token.kind != "END"]
    *_, second, last = _NOTHING, _NOTHING, *before
    return (
        last.text == "in"
        or last.kind == "JOIN"
        or (last.text in _UNIFORM and (last.text != "U" or second.text == "sim"))
        or (last.kind in ("OPEN", "BEGIN") and second.text in (*_UNIFORM, "_"))
    )


def _has_pairs(tokens: list[Token]) -> bool:
    """Whether (1,2) is a vector: beside one, or where a decimal would need no brackets."""
    marks = {"CLOSE": ")", "NUMBER": "9", "RELATION": "=", "LOGIC": "=", "SIGN": "-", "NAME": "x"}
    shape = "".join(marks.get(each.kind) or each.text[:1] or " " for each in tokens)
    shape = re.sub(r"\|(\(.*?\))\)", r"|\1|", shape)  # the end of a norm
    pair = r"\(-?9,-?9\)"
    has_vectors = any(
        each.text.startswith("bold ") or (each.kind == "ENTER" and each.text in known.MATRICES)
        for each in tokens
    )
    if re.search(rf"(^|[=|]){pair}($|[=|,])", shape):
        return True
    has_decimals = "9,9" in re.sub(pair, "", shape)
    return not has_decimals and (has_vectors or bool(re.search(rf"{pair}\.{pair}", shape)))


@dataclass
class _Level:
    """What stands directly inside one pair of brackets."""

    opening: int
    places: list[int] = field(default_factory=list)


class _Levels:
    def __init__(self, tokens: list[Token]) -> None:
        self.tokens = tokens
        self.dropped: set[int] = set()
        self.has_pairs = _has_pairs(tokens)

    def resolved(self) -> list[Token]:
        stack = [_Level(-1)]
        for place, token in enumerate(self.tokens):
            if token.kind in _CLOSERS:
                if len(stack) == 1 or _OPENERS.index(self.tokens[stack[-1].opening].kind) != _CLOSERS.index(
                    token.kind
                ):
                    stray = token.kind == "CLOSE" or len(stack) == 1
                    place = place if stray else stack[-1].opening
                    raise BadSyntax(
                        f"this bracket is never {'opened' if stray else 'closed'}", self.tokens[place].start
                    )
                self.resolve(stack.pop(), place)
                continue
            stack[-1].places.append(place)
            if token.kind in _OPENERS:
                stack.append(_Level(place))
                if len(stack) > DEEPEST + 1:
                    raise too_deep(token.start)
        if len(stack) > 1:
            raise BadSyntax("this bracket is never closed", self.tokens[stack[-1].opening].start)
        self.resolve(stack[0], len(self.tokens))
        return [token for place, token in enumerate(self.tokens) if place not in self.dropped]

    def at(self, place: int) -> Token:
        return _at(self.tokens, place)

    def resolve(self, level: _Level, closing: int) -> None:
        if self.caller(level.opening).text in (*_PROBABILITIES, "Prob", "E", "bb E", "Var"):
            self.phrases(level)
        if self.caller(level.opening).text in _PROBABILITIES:
            self.test_results(level)
        self.bars(level)
        self.decimal_commas(level, closing)
        self.remarks(level, closing)
        self.gaps(level)
        caller = self.caller(level.opening)
        if caller.text in _PROBABILITIES and all(self.at(place).kind != "MID" for place in level.places):
            for place in level.places:
                if self.at(place).text == "/" and self.slash_is_bar(place, level):
                    signs = [each for each in level.places if self.at(each).kind == "RELATION"]
                    may_divide = bool(signs) and place < signs[0]  # it then keeps its text
                    self.tokens[place].kind, self.tokens[place].text = "MID", "/" if may_divide else "|"
                    break

    def slash_is_bar(self, slash: int, level: _Level) -> bool:
        """It is in P(y/x) and P(X > 3/X > 1). It divides in P(X > 1/λ), P(X/Y < 1) and P(X̄ = k/n)."""
        before, after = self.at(slash - 1), self.at(slash + 1)
        ends = [place for place in level.places if self.at(place).text in (",", ";", "and", "or")]
        first = max((place for place in ends if place < slash), default=level.opening)
        last = min((place for place in ends if place > slash), default=len(self.tokens))
        between = (place for place in level.places if first < place < last)
        signs = {place: self.at(place).text for place in between if self.at(place).kind == "RELATION"}
        if after.kind == "NUMBER" or not signs:
            return after.kind != "NUMBER"
        if set(signs.values()) == {"="} and (
            slash > min(signs) or not self.is_ratio(first, slash, min(signs))
        ):
            divisors = ("n", "p", "q", "lambda") if before.kind == "NUMBER" else ("n",)
            return len(signs) > 1 or after.text not in divisors
        if min(signs) < slash < max(signs):
            return self.at(first + 1).text.isupper() and after.text.isupper()
        return (before if slash < min(signs) else after).text in tuple("ABCDEH")  # the usual events

    def is_ratio(self, first: int, slash: int, sign: int) -> bool:
        """In P(X/Y = 2), what stands before the slash is no event. P(y/x = 2) and P(Y/X = x) are laws of Y."""
        start = self.at(first + 1)
        is_quantity = start.kind in ("OPEN", "NUMBER") or start.text in tuple("NSTUVWXYZ")
        return is_quantity and self.at(sign + 1).text != self.at(slash + 1).text.lower()

    def phrases(self, level: _Level) -> None:
        """In P(heavy rain | no wind), the words are names, and no remarks."""
        for place in level.places:
            token, before, after = (self.at(place + step) for step in (0, -1, 1))
            is_alone = not _ends_operand(before) and (after.kind == "BAR" or after.kind not in _STARTS)
            if token.kind == "COMMA" and token.text.startswith("text ") and is_alone:
                token.kind, token.text = "NAME", token.text.removeprefix("text ").replace(" ", "-")

    def test_results(self, level: _Level) -> None:
        """In P(+ | D) and P(− | D), the signs are an event and its complement."""
        for place in reversed(level.places):
            token, after = self.at(place), self.at(place + 1)
            if (
                token.kind == "SIGN"
                and not self.at(place - 1).kind == after.kind == "BAR"  # |X| + |Y|
                and (after.kind in ("MID", "BAR", "CLOSE", "COMMA") or after.text.startswith("test "))
                and not _ends_operand(self.at(place - 1))
            ):
                others = after.text.removeprefix("test ") * (after.kind == "NAME")
                self.dropped |= {place + 1} if others else set()
                token.kind, token.text = "NAME", f"test {token.text}{others}"
                token.end = after.end if others else token.end

    def caller(self, opening: int) -> Token:
        """The name before a visible bracket."""
        place = opening - 1
        while self.at(place).kind == "END":
            place -= 1
        return (
            self.at(place) if self.at(opening).kind == "OPEN" and self.at(place).kind == "NAME" else _NOTHING
        )

    def bars(self, level: _Level) -> None:
        bars = [place for place in level.places if self.at(place).kind == "BAR"]
        opened: list[str] = []
        for number, place in enumerate(bars):
            bar, after_operand = self.tokens[place], _ends_operand(self.at(place - 1))
            if after_operand and opened and opened[-1] == bar.text:
                bar.kind = "CLOSE"
                opened.pop()
            elif not after_operand or (len(bars) - number - len(opened)) % 2 == 0:
                bar.kind = "OPEN"
                opened.append(bar.text)
            elif self.at(place + 1).kind == "SCRIPT":
                bar.kind, bar.text = "NAME", r"\at"
            else:
                bar.kind = "MID"

    def decimal_commas(self, level: _Level, closing: int) -> None:
        opening, before = self.at(level.opening), self.at(level.opening - 1)
        commas = [place for place in level.places if self.at(place).text == ","]
        has_semicolon = any(self.at(place).text == ";" for place in level.places) and opening.kind == "OPEN"
        caller, first = self.caller(level.opening).text, self.at(level.opening + 1)
        has_semicolon &= (
            not caller or first.kind != "NAME" or first.text in "nN"
        )  # B(10; 0,3), but N(x; 0, 1)
        is_list = (
            opening.text in ("set", "integers", "]", "angle")
            or before.text == "_"
            or (self.has_pairs and opening.text == "(" and not caller and self.at(closing + 1).text != "^")
            or (opening.kind == "OPEN" and _is_place_for_set(self.tokens, level.opening))
            or (opening.text == "[" and closing == level.opening + 4 and caller not in known.PREFIXES)
            or (
                opening.kind == "OPEN"
                and ((caller and caller not in known.PREFIXES) or self.at(closing + 3).text in ("T", r"\top"))
            )
        )
        for place in commas:
            if place in self.dropped or self.thousands(place - 1, is_list, level.opening):
                continue
            whole, comma, part = (self.at(place + step) for step in (-1, 0, 1))
            are_digits = whole.text.isdigit() and re.fullmatch(r"\d+([eE].*)?", part.text)
            if not (are_digits and whole.end == comma.start == part.start - 1):
                continue
            in_a_row = any(
                self.at(place + 2 * side).text == ","
                and (self.at(place + 3 * side).kind == "NUMBER" or self.at(place + 3).text == r"\dots")
                for side in (1, -1)
            )
            in_a_row |= self.at(place - 2).text == self.at(place + 2).text == "/"  # 1/3,2/3
            padded = len(part.text) > 1 and part.text[0] == "0"
            if (padded or has_semicolon or not (is_list or in_a_row)) and place - 1 not in self.dropped:
                whole.text, whole.end = f"{whole.text},{part.text}", part.end
                self.dropped |= {place, place + 1}

    def thousands(self, first: int, is_list: bool, opening: int) -> bool:
        """Join 1,000,000 or 1,000.5, whose commas cannot be decimal. (100,200,300) stays a list."""
        last = first
        while self.at(last + 1).text == "," and self.at(last).end + 1 == self.at(last + 2).start:
            last += 2
        text = "".join(each.text for each in self.tokens[first : last + 1])
        is_enclosed = self.at(opening).kind == "OPEN" and self.caller(opening).text not in known.PREFIXES
        is_listed = is_list or (is_enclosed and first == opening + 1 and self.at(last + 1).kind == "CLOSE")
        if (
            not re.fullmatch(r"[1-9]\d{0,2}(,\d{3})+(,\d{3}|\.\d+)", text)
            or (is_listed and ",0" not in text)
            or (self.at(first - 1).text == "," and self.at(first - 1).end == self.at(first).start)
        ):
            return False
        self.tokens[first].text, self.tokens[first].end = text.replace(",", ""), self.at(last).end
        self.dropped |= set(range(first + 1, last + 1))
        return True

    def remarks(self, level: _Level, closing: int) -> None:
        """Drop what is said beside a row of a chain, as in "= … (by the chain rule)"."""
        places, aside, related = level.places, None, False
        for number, place in enumerate(places):
            token, following = self.at(place), [self.at(each) for each in places[number + 1 : number + 6]]
            kinds = token.kind, self.at(place + 1).kind, self.at(place + 2).kind
            is_words = kinds == ("OPEN", "COMMA", "CLOSE")
            if is_words and self.at(place + 1).text not in ",;:" and not _limits(self.at(place + 1)):
                is_kept = is_qualifier(self.at(place + 1).text.removeprefix("text "), self.tokens[:place])
                self.dropped |= {place, place + 2} if is_kept else {place, place + 1, place + 2}
            is_aside = (token.kind, token.text) == ("GAP", "aside") and related
            if is_aside and not self.has_relation(places[number + 1 : number + 400]):
                gaps = (each for each in places[number:] if self.at(each).kind == "GAP")
                end = next((each for each in gaps if self.at(each).text == "row"), closing)
                coming = self.at(place + 1)
                is_remark = coming.kind not in _BINARY and coming.text not in ("where", "for", "if")
                self.drop_remark(range(place, end) if is_remark else range(0))
            if token.kind == "GAP" and token.text == "row":
                opening = next((each.kind for each in following if each.kind != "GAP"), "")
                goes_on = opening in ("RELATION", "LOGIC")
                self.drop_remark(range(aside, place) if goes_on and aside else range(0))
                aside, related = None, related and not goes_on
            kind = self.at(place + 1).kind
            is_gap = token.kind == "GAP" and token.text != "row" and kind not in (*_BINARY, "GAP")
            is_wide = is_gap and _ends_operand(self.before(place))
            is_wide = is_wide and (self.has_relation(places[number + 1 : number + 400]) or kind == "COMMA")
            is_break = related and (token.kind == "COMMA" or is_wide) and place not in self.dropped
            aside = aside or (place if is_break else None)
            related |= token.kind == "RELATION"
        level.places = [place for place in places if place not in self.dropped]

    def drop_remark(self, places: range) -> None:
        said = [self.at(place) for place in places if self.at(place).kind not in ("GAP", "OPEN")]
        said = [token for token in said if token.text not in (",", ";")]
        is_bounded = any(token.text in ("<", "<=", ">", ">=") for token in said)
        if said and (said[0].text == "if" or _limits(said[0]) or (said[0].text == "for" and is_bounded)):
            raise BadSyntax(
                "a condition on one row of a chain is not read: write it at the end", said[0].start
            )
        self.dropped |= set(places)

    def before(self, place: int) -> Token:
        kept = (each for each in range(place - 1, -1, -1) if each not in self.dropped)
        earlier = (each for each in kept if self.at(each).kind != "GAP")
        return self.at(next(earlier, -1))

    def gaps(self, level: _Level) -> None:
        """A wide gap separates two formulas if each has a relation of its own. A full stop may be a product."""
        places = level.places
        related = False
        for number, place in enumerate(places):
            token = self.tokens[place]
            if token.kind == "STOP":
                inner = _ends_operand(self.at(place - 1)) and self.at(place + 1).kind in _STARTS
                token.kind = "OPERATOR" if inner else "GAP"
            if token.kind == "GAP":
                has_ended = related and _ends_operand(self.before(place))
                if has_ended and self.has_relation(places[number + 1 : number + 400]):
                    token.kind, token.text = "COMMA", "gap"
                else:
                    self.dropped.add(place)
            related = token.kind == "RELATION" or (related and token.kind not in ("COMMA", "LOGIC"))
        for place, after in pairwise(places):
            if {self.at(place).text, self.at(after).text} <= {"perp", "notperp"}:
                self.tokens[place].text = min(self.at(place).text, self.at(after).text)
                self.dropped.add(after)

    def has_relation(self, places: list[int]) -> bool:
        places = [place for place in places if self.at(place).kind != "GAP" or self.at(place).text == "row"]
        if not places or self.at(places[0]).kind not in _STARTS:
            return False
        if self.at(places[0]).kind == "OPEN" and (
            len(places) == 1 or self.at(places[1]).kind in ("GAP", "STOP", "COMMA")
        ):
            end = places[1] if len(places) > 1 else len(self.tokens)
            return any(token.kind == "RELATION" for token in self.tokens[places[0] : end])
        stops = (self.at(place).kind for place in places)
        return next((kind for kind in stops if kind in ("RELATION", "GAP", "LOGIC")), "") == "RELATION"


def _limits(token: Token) -> bool:
    """Whether words state a condition, as "if n is even" does."""
    kind, _, words = token.text.partition(" ")
    return (token.kind, kind) == ("COMMA", "text") and known.is_condition(words)


def _trimmed(tokens: list[Token]) -> list[Token]:
    """Without the punctuation of the sentence around the formula."""
    kept: list[Token] = []
    is_property = all(token.kind != "RELATION" for token in tokens)  # as in "A is positive definite"
    for token in [*tokens, _NOTHING]:
        while (
            kept
            and token.kind in ("", "ROW", "LEAVE", "END", "LOGIC")
            and (
                kept[-1].text in (",", ";", ":", "gap") or (kept[-1].kind, kept[-1].text) == ("OPERATOR", ".")
            )
        ):
            kept.pop()
        if token.kind == "RELATION" and kept and kept[-1].kind == "RELATION" and kept[-1].text == token.text:
            if kept[-1].end == token.start and token.text != "=":
                raise BadSyntax(f"{token.text * 2} is not known", token.start)
            kept.pop()  # repeated after a line break
        if kept and token.kind in ("", "END", "CLOSE", "LOGIC") and _limits(kept[-1]) and not is_property:
            # So that the words are not passed over.
            kept.append(replace(kept[-1], kind="NAME", text="nothing"))
        kept.append(token)
    return kept[:-1]
