"""A first look at a claim and its givens, to learn which letters are indices, arrays, vectors and functions."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import cached_property
from itertools import pairwise

from derive.reading.symbols import matrices, names
from derive.reading.symbols.facts import (
    EXPECTATIONS,
    PROBABILITIES,
    Facts,
    arguments,
    call_parts,
    calls,
    is_condition,
    pieces,
)
from derive.reading.symbols.names import RAISED, Name, Reference, Slot, is_small_latin, letters, stem
from derive.reading.symbols.stated_laws import processes, variables, vectors
from derive.reading.syntax import Node
from derive.reading.syntax.vocabulary import EXTREMES, MATRICES

BINDERS = (r"\sum", r"\prod", "Sigma", "Pi")
_CONSTANTS = ("e", "pi", "I")  # a given such as x < π or QᵀQ = I does not make them variables
_USUAL_MATRICES = frozenset("A B H M Q U V W X Lambda Phi Sigma".split())
MATRIX_FUNCTIONS = ("tr", "Tr", "trace", "det")


def is_series(piece: Node) -> bool:
    """Σ and Π are sums and products only with an index under them."""
    below = piece.script("_")
    if piece.word in ("Sigma", "Pi"):
        return below is not None and (
            below.kind == "relation" or (piece.word == "Pi" and is_small_latin(below))
        )
    return piece.word in BINDERS


def bound_by(operator: Node) -> list[Node]:
    """The names that an operator's subscript may bind: the i and j of 1 ≤ i < j ≤ n, but not the n."""
    below = operator.script("_")
    found = []
    for part in below.operands("condition")[0].items("list") if below else ():
        if part.kind == "mark" and part.text == ":":
            break
        sides = part.parts[::2] if part.kind == "relation" else (part,)
        if len(sides) > 2:
            sides = sides[1:-1]
        elif len(sides) == 2:
            sides = sides[1:] if sides[0].kind == "number" else sides[:1]
        found += [
            piece for side in sides for piece in side.items("term") if stem(piece) and not piece.script("_")
        ]
    return list(dict.fromkeys(found))


def is_only_subscripted(parameter: Node, body: Node) -> bool:
    """Whether a function's body takes the entries of a parameter, and never the parameter itself."""
    own = [piece for piece in pieces(body) if stem(piece) == stem(parameter)]
    return not parameter.scripts and bool(own) and all(piece.script("_") for piece in own)


class Survey:
    def __init__(self, claim: Node, facts: Facts, indices: Iterable[str] = ()) -> None:
        """`indices` are letters that the caller knows to be indices."""
        self.facts, self.claim = facts, claim
        self.roots = [claim, *facts.nodes]
        self.nodes = [node for root in self.roots for node in root.walk()]
        self.pieces = [piece for root in self.roots for piece in pieces(root)]
        self.calls = [call for root in self.roots for call in calls(root)]
        self.declared = {name for target, _ in facts.memberships if (name := stem(target))}
        bounded = filter(None, (stem(side) for each in facts.constraints for side in each.parts))
        self.declared |= {
            name
            for name in bounded
            if name.letter not in _CONSTANTS or name.marks or self.is_variable(name.letter)
        }
        heads = [parts for left, _ in facts.definitions if (parts := call_parts(left))]
        self.defined = {name for head, _ in heads if (name := stem(head))}
        self.functions = {name for head, bracket in heads if bracket and (name := stem(head))}
        called = Counter(stem(head) for head, _ in self.calls)
        self.variables = {
            name for name, count in Counter(map(stem, self.pieces)).items() if count > called[name]
        }
        self.ranks: dict[
            Name, int
        ] = {}  # of the letters that are declared as vectors or matrices, or written bold
        self.guessed: dict[Slot, int] = {}
        self.implied: dict[Slot, int] = {}  # the arrays that a given such as A ≻ 0 makes
        self.index_letters = {"i", "j", "k", "#", *indices}
        self.size_letters: set[str] = set()
        self.from_zero: set[str] = set()  # the letters that count from 0, and the arrays that they index
        self._find_indices()
        self._find_ranks()
        self.arrays = set(self._arrays())
        self._find_implied()
        self._guess_ranks()
        self.capitals = dict.fromkeys(self._doubtful_capitals(), 2)  # each may be a matrix or a number
        self.names = {name for piece in self.pieces if (name := stem(piece))}
        self.upper_limits = [last for node in self.nodes if is_series(node) and (last := node.script("^"))]
        self.subscript_letters = {
            letter
            for piece in self.pieces
            for index in (self.reference(piece) or Reference(Name(""))).indices
            for letter in letters(index)
            if piece.word not in EXTREMES or letter in set("ijklmn")
        }
        sets = ((target, domain) for target, domain in facts.memberships if domain.text == "setset")
        self.two_valued = {
            self.letter(own).lower() for own, domain in sets if len(domain.parts[0].operands("list")) == 2
        }

    def is_in_claim(self, node: Node) -> bool:
        return any(node is each for each in self.claim.walk())

    def is_variable(self, letter: str) -> bool:
        """Whether e or π is the author's own, since it is given a value or a range, or is differentiated by."""
        own = Node("name", letter)
        moved = (pair for node in self.nodes if node.kind == "term" for pair in pairwise(node.parts))
        is_moved = any(before.word in ("d", r"\partial") and after == own for before, after in moved)
        is_bound = any(
            own in bound_by(node) for node in self.nodes if node.scripts and not node.word.startswith("bold")
        )
        is_chance = any(
            node.kind == "sum" and node.parts == (Node("number", "1"), Node("mark", "-"), own)
            for node in self.nodes
        )
        conditions = (
            each.parts[::2]
            for each in self.facts.constraints
            if own in each.parts[::2] and is_condition(each)
        )
        return (
            is_moved
            or is_bound
            or (is_chance and letter == "pi")
            or any(own in variables(*each) for each in self.facts.distributions)
            or any(target == own for target, _ in self.facts.memberships)
            or any(not any(stem(side) for side in sides if side != own) for sides in conditions)
        )

    # Indices

    def _find_indices(self) -> None:
        for node in self.nodes:
            if node.kind == "piece" and (is_series(node) or node.word in ("max", "min")):
                bound = {each.word for each in bound_by(node) if is_series(node) or is_small_latin(each)}
                self.index_letters |= bound
                self.size_letters |= letters(node.script("^") or Node(""))
                below = node.script("_") or Node("")
                self.from_zero |= bound if Node("number", "0") in below.parts else set()
        for target, domain in self.facts.memberships:
            listed = domain.parts[0].operands("list") if domain.kind == "brackets" else []
            is_letter = is_small_latin(target) and target.kind == "name"
            if is_letter and domain.text in ("setset", "integersintegers"):
                self.index_letters.add(target.word)
                self.from_zero |= {target.word} if listed[0] == Node("number", "0") else set()
            size = listed[-1] if listed and domain.text != "((" else domain.script("^") or Node("")
            self.size_letters |= letters(size)
            if (domain.script("^") or Node("")).spelling.endswith("+1"):
                self.from_zero.add(target.word.removeprefix("bold "))
        for run in (
            run for piece in self.pieces for run in names.subscript_parts(piece.script("_") or Node("number"))
        ):
            is_pair = len(run) == 2 and all(map(is_small_latin, run))
            if is_pair and run[0].word in "ijk" and run[1].word in "lmrsc":
                self.index_letters.add(run[1].word)  # the r of xᵢᵣ
        for letter, index, is_from_zero in processes(self.facts.distributions):
            self.index_letters.add(index)
            self.from_zero |= {letter} if is_from_zero else set()
        for piece in self.pieces:
            if letters(piece.script("_") or Node("")) & self.from_zero & self.index_letters:
                self.from_zero.add(self.letter(piece))

    def letter(self, piece: Node) -> str:
        return (stem(piece) or Name("")).letter

    def _arrays(self) -> Iterator[str]:
        """The letters whose subscripts are indices, rather than labels."""
        for name in self.ranks:
            if name in self.declared | self.defined or Node("name", f"bold {name.letter}") in self.pieces:
                yield name.letter
        yield from (name.other_case.letter for name, rank in self.ranks.items() if rank == 2)
        subjects = [left.items("condition")[0] for left, _ in self.facts.distributions]
        yield from (self.letter(each) for each in subjects if "#" in letters(each))
        lawful = {self.letter(each).lower() for each in subjects}
        for piece in self.pieces:
            if (
                Node("mark", ":") in (piece.script("_") or piece).parts
                and self.letter(piece).lower() in lawful
            ):
                yield self.letter(piece)
            for run in names.subscript_parts(piece.script("_") or Node("number")):
                if all(map(self._may_index, run)) and any(letters(each) & self.index_letters for each in run):
                    yield self.letter(piece)
        for node in self.nodes:
            if any(part.is_dots or (part.kind == "row" and part.parts[0].is_dots) for part in node.parts):
                seen = defaultdict(set)
                for piece in pieces(node):
                    seen[self.letter(piece)].add(piece.script("_"))
                for letter, subscripts in seen.items():
                    if len(subscripts - {None}) > 1:
                        yield letter
                        self.from_zero |= {letter} if Node("number", "0") in subscripts else set()
        heads = [(parts[0], right) for left, right in self.facts.definitions if (parts := call_parts(left))]
        counts = Counter(stem(head) for head, _ in heads)
        for head, right in heads:
            below = head.script("_")
            if below and is_small_latin(below) and below.word in letters(right) and counts[stem(head)] == 1:
                yield self.letter(head)

    def _may_index(self, piece: Node) -> bool:
        if piece.kind in ("number", "sum", "term") or (stem(piece) and piece.script("_")):
            return True
        return piece.word in self.index_letters | self.size_letters

    # Vectors and matrices

    def _find_ranks(self) -> None:
        for piece in self.pieces:
            if (name := stem(piece)) and name.bold:
                self.ranks[name] = 2 if name.is_capital else 1
        for left, right in self.facts.definitions:
            if (name := stem(left)) and right.kind == "table" and right.text in MATRICES - {"vmatrix"}:
                self.ranks[name] = (len(right.parts) > 1) + any(len(row.parts) > 1 for row in right.parts)
        for target, domain in self.facts.memberships:
            size = domain.script("^")
            if name := stem(target):
                if (domain.word in ("cal M", "M", "bb S", "cal S", "S") and domain.scripts) or any(
                    each.word in ("cal M", "M") for each in domain.items("term")[:1] if each.scripts
                ):
                    self.ranks[name] = 2
                elif size and not size.word.startswith(("mark", r"\star")):
                    self.ranks[name] = 1 + any(part.text == "*" for part in size.items("term"))

    def _find_implied(self) -> None:
        found = list(matrices.ordered([self.claim, *self.facts.constraints, *self.claim.walk()]))
        for each in self.facts.constraints:
            sides = each.parts[::2]
            has_transpose = each.kind == "relation" and any(map(self.is_transposed, sides))
            if has_transpose and self.is_symmetry(*sides[:2]):
                found += matrices.terms(each)
        for reference in map(self.reference, found):
            if reference and self._is_open(reference) and reference.name.letter not in self.size_letters:
                self.implied[reference.name, len(reference.indices)] = self.ranks[reference.name] = 2
                self.arrays.add(reference.name.letter)
        for piece in vectors(self.facts.distributions, self.calls):
            if (reference := self.reference(piece)) and not reference.rest and self._is_open(reference):
                self.implied[reference.name, len(reference.indices)] = self.ranks[reference.name] = 1
                self.arrays.add(reference.name.letter)

    def _is_open(self, reference: Reference) -> bool:
        """Whether nothing says what shape a name has. A bound on xᵢ does not make x a number."""
        name, kin = reference.name, set(reference.name.kin())
        if name.bold or name.is_word or name.letter in ("e", "I") or kin & {*self.ranks, *self.functions}:
            return False
        bounded = [target for target, _ in self.facts.memberships]
        for each in self.facts.constraints:
            if any(mark.text in ("<", "<=", ">", ">=") for mark in each.parts[1::2]):
                bounded += each.parts[::2] if not name.is_capital or is_condition(each) else []
        return not any(
            stem(each) in kin
            and (reference.indices or not each.script("_") or self.reference(each) == reference)
            for each in bounded
        )

    def _doubtful_capitals(self) -> Iterator[Slot]:
        """Those that are inverted, act on a vector, may have a determinant, or are combined with a matrix."""
        numbers = {stem(piece) for piece in matrices.numbers(self.nodes)}
        if self.facts.distributions or any(
            head.word in (*PROBABILITIES, *EXPECTATIONS) for head, _ in self.calls
        ):
            return
        found = list(matrices.inverted(self.nodes))
        for node in (each for each in self.nodes if each.kind == "brackets" and each.text == "||"):
            found += [each for each in matrices.terms(node.parts[0]) if each.word in ("Sigma", "Lambda")]
        for first, second in (
            pair for node in self.nodes if node.kind == "term" for pair in pairwise(node.parts)
        ):
            if first.word in _USUAL_MATRICES and self.rank(stem(second) or Name("")) == 1:
                found.append(first)
        for node in self.nodes:
            if node.kind in ("term", "sum", "relation"):
                own = list(matrices.terms(node))
                if any(each in found or self.rank(stem(each) or Name("")) == 2 for each in own):
                    found += own
        for reference in map(self.reference, found):
            if (
                reference
                and self._is_open(reference)
                and not self.rank(reference.name)
                and reference.name not in numbers | self.defined
                and reference.name.letter not in self.size_letters | set("NTZ")
            ):
                yield reference.name, len(reference.indices)

    def _guess_ranks(self) -> None:
        """A plain letter is a scalar, unless it is written as only a vector or a matrix would be."""

        def guess(piece: Node) -> None:
            if (found := self.reference(piece)) and self._is_open(found):
                self.guessed[found.name, len(found.indices)] = 1 + found.name.is_capital

        def operands(node: Node) -> list[Node]:
            return [term.items("term")[-1] for term in node.bare.operands("sum")]

        for node in self.nodes:
            if node.kind == "brackets" and node.text == "||||":
                list(map(guess, operands(node.parts[0])))
            if node.kind == "piece" and self.is_transposed(node):
                list(map(guess, operands(node.base) if node.base.kind == "brackets" else [node]))
            for place, part in enumerate(node.parts if node.kind == "term" else ()):
                after = node.parts[min(place + 1, len(node.parts) - 1)]
                if (
                    Node("mark", "'") in part.scripts
                    and after is not part
                    and not after.scripts
                    and {self.letter(part), self.letter(after)} <= self.arrays
                ):  # xᵢ′β
                    unprimed = tuple(each for each in part.parts if each.text != "'")
                    guess(replace(part, parts=unprimed) if len(part.parts) > 2 else part.base)
                    guess(after)
                if part.word == "nothing" and after is not part:  # ᵗA
                    list(map(guess, operands(after.base) if after.base.kind == "brackets" else [after]))
                if self.is_transposed(part):
                    for after in node.parts[place + 1 :]:
                        list(map(guess, operands(after.base) if after.base.kind == "brackets" else [after]))
                        if not (stem(after) or Name("x")).is_capital:
                            break
        for head, after in (
            pair for node in self.nodes if node.kind == "term" for pair in pairwise(node.parts)
        ):
            for piece in pieces(after) if head.word in MATRIX_FUNCTIONS else ():
                if (stem(piece) or Name("x")).is_capital and piece.word != "T":
                    guess(piece)
        for formal, actual in self._arguments_of_arrays():
            list(map(guess, [formal, *operands(actual)]))
        for letter in "wx":  # the matrix whose rows are the vectors
            if any(piece.word == f"bold {letter}" and piece.scripts for piece in self.pieces):
                guess(Node("name", letter.upper()))
        self.arrays |= {name.letter for name, _ in self.guessed}

    def _arguments_of_arrays(self) -> Iterator[tuple[Node, Node]]:
        """After H(p) := −Σ pᵢ ln pᵢ, the p and the q of H(q)."""
        for left, body in self.facts.definitions:
            head, own = call_parts(left) or (left, None)
            for bracket in (after for called, after in self.calls if own and called == head):
                for (_, formal), (_, actual) in zip(arguments(own or left), arguments(bracket), strict=False):
                    is_vector = self.letter(formal) in self.arrays and not self.letter(formal)[:1].isupper()
                    if formal != actual and is_vector and is_only_subscripted(formal, body):
                        yield formal, actual

    def is_transposed(self, piece: Node) -> bool:
        raised = [each.parts[0] for each in piece.scripts if each.text == "^"]
        by_letter = Node("name", "T") in raised and piece.word != "e" and not self.t_is_a_variable
        return by_letter or Node("name", r"\top") in raised

    @cached_property
    def t_is_a_variable(self) -> bool:
        raised = sum(
            node.kind == "script" and node.text == "^" and node.parts[0] == Node("name", "T")
            for node in self.nodes
        )
        return "T" in self.size_letters or self.nodes.count(Node("name", "T")) > raised

    def rank(self, name: Name) -> int:
        """That of the name, or of the same letter without its accents and labels."""
        ranks = {each: rank for (each, _), rank in self.guessed.items()} | self.ranks
        return next((ranks[each] for each in name.kin() if each in ranks), 0)

    def rank_of_letter(self, letter: str) -> int:
        return max(self.rank(Name(letter)), self.rank(Name(letter, bold=True)))

    def is_symmetry(self, left: Node, right: Node) -> bool:
        """Whether two sides are A and Aᵀ, or Aᵢⱼ and Aⱼᵢ."""
        first, second = self.reference(left), self.reference(right)
        if first is None or second is None or first.name != second.name:
            return False
        if len(set(first.indices)) == 2 and all(map(is_small_latin, first.indices)):
            return first.indices == second.indices[::-1] and not first.rest + second.rest
        scripts = [each.spelling for each in first.rest + second.rest]
        return first.indices == second.indices and scripts in (["^T"], [r"^\top"], ["'"], ["^t"])

    # References

    def may_be_raised_index(self, reference: Reference) -> bool:
        """The i of xⁱ, if it is summed over."""
        exponent = reference.rest[0].parts[0] if reference.rest[0].text == "^" else Node("")
        ends = [node.script("^") for node in self.nodes if is_series(node) and exponent in bound_by(node)]
        if Node("name", r"\infty") in ends:  # a power series
            return False
        is_index = exponent.kind == "name" and (bool(ends) or exponent.text == "i")
        return is_index and reference.name.letter != "e" and RAISED not in reference.name.marks

    def as_entry(self, reference: Reference) -> Reference | None:
        """The xⱼ that xʲ or x⁽ʲ⁾ may be beside a vector 𝐱, and the xᵢⱼ that xᵢʲ may be beside 𝐱ᵢ or X."""
        name, indices, rest = reference.name, reference.indices, reference.rest
        plain = name.without(RAISED)
        if RAISED in name.marks:
            index, indices = indices[0], indices[1:]
        elif rest and rest[0].text == "^" and rest[0].parts[0].word in self.index_letters:
            index, rest = rest[0].parts[0], rest[1:]
        else:
            return None
        is_row = len(indices) == 1 and 2 in map(self.rank, (plain.other_case, plain.other_case.emboldened))
        vectors = [each for each in map(self.reference, self.pieces) if each and each.name.bold]
        is_held = any(each.name == plain.emboldened and len(each.indices) == len(indices) for each in vectors)
        may_be = not name.bold and not name.is_capital and (is_row or is_held)
        return Reference(plain, (*indices, index), rest) if may_be else None

    def with_raised_index(self, reference: Reference) -> Reference:
        name = replace(reference.name, marks=(*reference.name.marks, RAISED))
        return Reference(name, (reference.rest[0].parts[0], *reference.indices), reference.rest[1:])

    def reference(self, piece: Node) -> Reference | None:
        name = stem(piece)
        if name is None:
            return None
        marks, raised, lowered, rest = list(name.marks), [], [], list[Node]()
        for script in piece.scripts:
            content = script.parts[0] if script.parts else script
            if script.text == "_" and not any(
                each.parts and each.parts[0].spelling in ("-1", "T", r"\top") and name.is_capital
                for each in rest
            ):
                for run in names.subscript_parts(content):
                    found = self._indices(name, run)
                    lowered += found
                    marks += [] if found else ["_" + "".join(each.spelling for each in run)]
            elif script.text == "^" and (label := names.superscript_label(content)):
                marks.append(label)
            elif script.text == "^" and (index := self._raised_index(name, content)):
                raised.append(index)
                marks.append(RAISED)
            elif (
                script.text == "'"
                and not rest
                and name not in self.functions
                and not self._primes_transpose(name)
            ):
                marks.append("'")
            else:
                rest.append(script)
        marks.sort(key=lambda mark: mark[0] == "^")  # whichever script was typed first
        return Reference(replace(name, marks=tuple(marks)), (*raised, *lowered), tuple(rest))

    def _primes_transpose(self, name: Name) -> bool:
        own = [left for left, _ in (*self.facts.definitions, *self.facts.memberships)]
        own += [each for node in self.nodes if node.scripts for each in bound_by(node) if not stem(node)]
        return self.rank(name) > 0 and not any(
            stem(each) == name and Node("mark", "'") in each.scripts for each in own
        )

    def _raised_index(self, name: Name, content: Node) -> Node | None:
        index = names.superscript_index(content)
        if index is None or name == Name("e") or name in self.functions:
            return None
        if index.kind == "sum":  # x^{(n-1)} is a power, unless x also has a plain index up there
            namesakes = (each for each in self.pieces if stem(each) == name)
            others = (names.superscript_index(each.script("^") or each) for each in namesakes)
            return index if any(each and each.kind != "sum" for each in others) else None
        return index

    def _indices(self, name: Name, run: list[Node]) -> list[Node]:
        """A run of pieces in a subscript as indices, or nothing if it is a label."""
        if name.letter not in self.arrays and not (name.letter == "delta" and len(run) == 2):
            return []
        if run == [Node("number", "0")] and not {name.letter, name.other_case.letter} & self.from_zero:
            return []
        if len(run) == 1 and run[0].kind == "number" and len(run[0].text) == 2:
            ranks = (self.rank(each) for one in (name, name.other_case) for each in (one, one.emboldened))
            return [replace(run[0], text=digit) for digit in run[0].text] if 2 in ranks else run
        are_indices = all(self._may_index(each) or (is_small_latin(each) and len(run) <= 2) for each in run)
        return run if are_indices else []
