"""The blocks of Markdown, from markdown-it, with rules for what MyST, Quarto and MkDocs add."""

from __future__ import annotations

import re
from functools import cache
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from markdown_it import MarkdownIt
    from markdown_it.rules_block import StateBlock
    from markdown_it.token import Token

FRONT_MATTER = re.compile(
    r"---[ \t]*\r?\n(?=[ \t]*[\w#\"'])(.*?)^(?:---|\.\.\.)[ \t\r]*$", re.DOTALL | re.MULTILINE
)
_FENCE = re.compile(r"(`{3,}|~{3,}|:{3,})\s*(.*)")
_PROSE = re.compile(
    r"\{(?:admonition|note|tip|hint|important|warning|caution|attention|danger|error|seealso|dropdown|toggle"
    r"|margin|sidebar|aside|topic|epigraph|card|tab-set|tab-item|tabbed|panels|grid[\w-]*|div|container|only"
    r"|figure|table|list-table|(?:exercise|solution)(?:-start)?|prf:\w+|=latex|=tex|block2?"
    r"|theorem|lemma|corollary|proposition|definition|example|proof|remark)[ ,}]"
)
_LITERAL = re.compile(r"\{(?:math|code[\w-]*|include|literalinclude|mermaid|raw)\}")
# An admonition, a tab, a footnote, a definition, or an item of one of Pandoc's lists.
_INDENTING = re.compile(
    r"(?:!!!|\?\?\?\+?) +(?P<name>[\w-]+)|===[+!]* +\"|\[\^[^\]]+\]:|:  ?|\(?(?:[a-z#@]|[ivx]+)[.)] "
)


def blocks(text: str) -> list[Token]:
    """Beside markdown-it's own, `enter` and `leave` are the lines around a directive that holds prose."""
    return _parser().parse(text, {"fences": []})


@cache
def _parser() -> MarkdownIt:
    from markdown_it import MarkdownIt

    parser = MarkdownIt("commonmark").disable(["inline", "text_join", "reference", "html_block"])
    for rule in (_directive, _indented, _comment):
        interrupts = ["paragraph", "blockquote", "list"] if rule is not _indented else []
        parser.block.ruler.before("fence", rule.__name__, rule, {"alt": interrupts})
    return parser


def _line(state: StateBlock, line: int) -> str:
    return state.src[state.bMarks[line] + state.tShift[line] : state.eMarks[line]].rstrip()


def _push(state: StateBlock, kind: str, first: int, after: int, info: str = "") -> Token:
    token = state.push(kind, "", 0)
    token.map, token.info, state.line = [first, after], info, after
    return token


def _directive(state: StateBlock, line: int, end: int, is_silent: bool) -> bool:
    if not (found := _FENCE.match(_line(state, line))):
        return False
    (fence, info), fences = found.groups(), state.env["fences"]
    is_closing = not info and fences and (fence[0] == fences[-1][0] == ":" or fence.startswith(fences[-1]))
    if not (is_closing or fence[0] == ":" or _PROSE.match(info)):
        return False
    if is_silent:
        return True
    if _LITERAL.match(info):
        last = next((each for each in range(line + 1, end) if _line(state, each).startswith(fence)), end)
        _push(state, "fence", line, min(last + 1, end), info).content = state.getLines(
            line + 1, last, 0, True
        )
    elif is_closing:
        _push(state, "leave", line, line + 1).markup = fences.pop()
    else:
        _push(state, "enter", line, line + 1, info)
        fences.append(fence)
    return True


def _indented(state: StateBlock, line: int, end: int, is_silent: bool) -> bool:
    """A line under which indented text is not code."""
    if not (found := _INDENTING.match(_line(state, line))):
        return False
    outer = state.blkIndent
    _push(state, "enter", line, line, found["name"] or "")
    state.line, state.blkIndent = line + 1, state.sCount[line] + 4
    state.level += 1
    first = state.skipEmptyLines(line + 1)
    if first < end and state.sCount[first] >= state.blkIndent:
        state.md.block.tokenize(state, line + 1, end)
    state.level -= 1
    state.blkIndent = outer
    _push(state, "leave", state.line, state.line)
    return True


def _comment(state: StateBlock, line: int, end: int, is_silent: bool) -> bool:
    """Of all HTML, only these hide the Markdown in them: within a <div>, a fence is still a fence."""
    if not (found := re.match(r"<!--|<(pre|script|style)\b", _line(state, line))):
        return False
    if not is_silent:
        closing = f"</{found[1]}>" if found[1] else "-->"
        state.line = next((each + 1 for each in range(line, end) if closing in _line(state, each)), end)
    return True
