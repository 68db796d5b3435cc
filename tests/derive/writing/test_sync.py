import pytest
from click.testing import CliRunner

import derive
from derive.cli import main

RULE = derive.formula("bayes.rule").latex()
MARKDOWN = (
    "# Révisions  \n\n<!-- derive: formula bayes.rule -->\nold\n<!-- derive: end -->\ncoût : 5 € \t\nlast"
)
TEX = "Texte à garder\n  % derive: formula bayes.rule\n  % derive: end\n100\\% sûr\n"


def sync(*arguments):
    return CliRunner().invoke(main, ["sync", *map(str, arguments)])


def saved(tmp_path, text, name="notes.md", encoding="utf-8"):
    (path := tmp_path / name).write_bytes(text.encode(encoding))
    return path


@pytest.mark.parametrize("ending", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize(
    ("mark", "encoding"),
    [("", "utf-8"), ("\ufeff", "utf-8"), ("", "cp1252"), ("\ufeff", "utf-16-le"), ("\ufeff", "utf-16-be")],
)
def test_every_other_byte_is_kept_and_a_second_run_changes_nothing(tmp_path, mark, encoding, ending):
    path = saved(tmp_path, mark + MARKDOWN.replace("\n", ending), encoding=encoding)
    expected = (mark + MARKDOWN.replace("old", f"\n$$\n{RULE}\n$$\n").replace("\n", ending)).encode(encoding)
    assert sync(path).exit_code == 0
    assert path.read_bytes() == expected
    written = path.stat().st_mtime_ns
    assert "up to date" in sync(path).output
    assert (path.read_bytes(), path.stat().st_mtime_ns) == (expected, written)


def test_tex_keeps_its_indentation(tmp_path):
    sync(path := saved(tmp_path, TEX, "notes.TEX"))
    assert path.read_text() == TEX.replace("rule\n", f"rule\n  \\[\n  {RULE}\n  \\]\n")


def test_check_writes_nothing_and_says_what_is_stale(tmp_path):
    path = saved(tmp_path, MARKDOWN)
    result = sync(path, "--check")
    assert (result.exit_code, path.read_text()) == (1, MARKDOWN)
    assert "notes.md:3: bayes.rule is stale" in result.output
    sync(path)
    assert sync(path, "--check").exit_code == 0


def test_steps_come_on_request_and_in_french(tmp_path):
    sync(path := saved(tmp_path, MARKDOWN.replace("rule -->", "rule steps fr -->")))
    assert "Définition de la probabilité conditionnelle." in path.read_text()
    assert path.read_text().count("$$") == 2 * len(derive.formula("bayes.rule").steps)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("So <!--Derive: Formula BAYES.RULE-->?<!-- derive: end -->.", f"-->${RULE}$<!--"),
        (
            "> <!-- derive: formula bayes.rule -->\n> <!-- derive: end -->",
            f">\n> $$\n> {RULE}\n> $$\n>\n> <!--",
        ),
        ("1. <!-- derive: formula bayes.rule -->\n   <!-- derive: end -->", f"\n   {RULE}\n   $$\n\n   <!--"),
    ],
)
def test_a_marker_may_stand_in_a_line_a_quotation_or_a_list(tmp_path, text, expected):
    sync(path := saved(tmp_path, text))
    assert expected in path.read_text()
    assert sync(path, "--check").exit_code == 0


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.md", "```\n<!-- derive: formula nothing -->\n```\nType `<!-- derive: end -->`.\n"),
        ("a.tex", "\\begin{verbatim}\n% derive: formula nothing\n\\end{verbatim}\n5\\% derive: end\n"),
    ],
)
def test_a_marker_in_code_is_only_an_example(tmp_path, name, text):
    assert sync(path := saved(tmp_path, text, name)).exit_code == 0
    assert path.read_text() == text


@pytest.mark.parametrize(
    ("tail", "message"),
    [
        ("<!-- derive: formula bayes.rul -->\n<!-- derive: end -->", "did you mean bayes.rule"),
        ("<!-- derive: formula bayes.rule -->\nmy text", "has no `derive: end`"),
        ("<!-- derive: end -->", "follows no"),
        ("<!-- derive: formula -->\n<!-- derive: end -->", "needs a name"),
        ("<!-- derive: formla bayes.rule -->\n<!-- derive: end -->", "expected `derive: formula NAME`"),
        ("<!-- derive: formula bayes.rule step -->\n<!-- derive: end -->", "'step' is not an option"),
        (
            "<!-- derive: formula bayes.rule --><!-- derive: formula bayes.rule --><!-- derive: end -->",
            "expected",
        ),
    ],
)
def test_a_bad_marker_leaves_the_file_untouched(tmp_path, tail, message):
    bad, good = saved(tmp_path, f"{MARKDOWN}\n\n{tail}"), saved(tmp_path, MARKDOWN, "good.md")
    result = sync(bad, good)
    assert (result.exit_code, bad.read_text()) == (2, f"{MARKDOWN}\n\n{tail}")
    assert "notes.md:9:" in result.output
    assert message in result.output
    assert RULE in good.read_text()


def test_a_link_and_its_permissions_are_kept(tmp_path):
    (target := saved(tmp_path, MARKDOWN)).chmod(0o640)
    (link := tmp_path / "link.md").symlink_to(target)
    sync(link)
    assert (link.is_symlink(), RULE in target.read_text(), target.stat().st_mode & 0o777) == (
        True,
        True,
        0o640,
    )


@pytest.mark.parametrize(
    "content", [None, b"\x89PNG\0\0\x81\x8d", b" " * 20_000_001], ids=["missing", "binary", "huge"]
)
def test_an_unusable_file_is_named(tmp_path, content):
    if content:
        (tmp_path / "a.md").write_bytes(content)
    result = sync(tmp_path / "a.md")
    assert (result.exit_code, "a.md: " in result.output) == (2, True)


def test_a_formula_that_fails_verification_is_not_written(tmp_path, monkeypatch):
    monkeypatch.setattr(derive.Formula, "verify", lambda _: derive.Verdict("refuted", "planted"))
    assert sync(path := saved(tmp_path, MARKDOWN)).exit_code == 1
    assert path.read_text() == MARKDOWN
