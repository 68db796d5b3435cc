import re
import shutil
import subprocess
from dataclasses import replace

import pytest
from click.testing import CliRunner
from markdown_it import MarkdownIt
from mdit_py_plugins.dollarmath import dollarmath_plugin
from playwright.sync_api import sync_playwright

import derive
from derive import notation
from derive.algebra.operators import equation
from derive.cli import main
from derive.formulas.registry import REGISTRY
from derive.writing.languages import catalogue

pytestmark = pytest.mark.xdist_group("course")
CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser") or shutil.which("google-chrome")


def run(*arguments):
    return CliRunner().invoke(main, list(map(str, arguments)))


@pytest.fixture(scope="module")
def book(tmp_path_factory):
    out = tmp_path_factory.mktemp("book")
    for language in ("en", "fr"):
        result = run("book", "--out", out, "--lang", language)
        assert (result.exit_code, result.output.splitlines()[0]) == (0, "74 formulas: 74 proved.")
    return out


@pytest.fixture(scope="module")
def browser():
    if CHROMIUM is None:
        pytest.skip("Chromium is not installed")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=CHROMIUM)


def test_list_names_every_formula():
    assert [line.split()[0] for line in run("list").output.splitlines()] == derive.names()


def test_show_is_readable_in_a_terminal():
    output = run("show", "softmax.gradient").output
    assert "Σᵢ₌₁ⁿ (Pᵢᵣ − 1[yᵢ = r])φᵢ" in output
    assert "zᵢᵣ = wᵣᵀφᵢ" in output
    assert output.endswith("Every step is proved.\n")
    assert all("\\" not in run("show", name, "--lang", "fr").output for name in derive.names())


@pytest.mark.parametrize(
    ("latex", "text"),
    [
        (r"\frac{a}{\sqrt{2 \pi} b}", "a/(√(2π)b)"),
        (r"\frac{a+b}{2c}", "(a + b)/(2c)"),
        (r"\frac{a}{b^2}", "a/b²"),
        (r"\frac{1}{p (1 - p)}", "1/(p(1 − p))"),
        (r"\frac{1}{p(x)}", "1/p(x)"),
    ],
)
def test_a_fraction_on_one_line_keeps_its_meaning(latex, text):
    assert notation.as_text(latex) == text


def test_bad_input_exits_with_2(tmp_path):
    (tmp_path / "file").touch()
    assert "did you mean bernoulli.mle" in run("show", "bernouilli.mle").output
    assert run("show", "nothing").exit_code == 2
    assert run("book", "--out", tmp_path / "file" / "book").exit_code == 2


def test_a_failed_verification_exits_with_1_and_shows_on_the_page(book, tmp_path, monkeypatch):
    rule = derive.formula("bayes.rule")
    last = rule.steps[-1]
    wrong = replace(rule, steps=(replace(last, claim=equation(last.claim.lhs, 2 * last.claim.rhs)),))
    monkeypatch.setitem(vars(REGISTRY["bayes.rule"]), "derivation", wrong)
    result = run("book", "--out", tmp_path)
    assert (result.exit_code, "bayes.rule failed verification" in result.output) == (1, True)
    assert 'class="verdict refuted"' in (tmp_path / "index.html").read_text()


@pytest.mark.parametrize("width", [1280, 360])
@pytest.mark.parametrize("name", ["index.html", "index.fr.html", "errata.html", "errata.fr.html"])
def test_a_page_displays_offline_and_fits_the_screen(book, browser, name, width):
    page, requests, errors = browser.new_page(viewport={"width": width, "height": 800}), [], []
    page.on("request", lambda request: requests.append(request.url))
    page.on("requestfailed", errors.append)
    page.on("pageerror", errors.append)
    page.goto((book / name).as_uri())
    assert page.evaluate("document.fonts.ready.then(fonts => [...fonts][0].status)") == "loaded"
    assert (errors, {url.split(":")[0] for url in requests}) == ([], {"file"})
    assert page.evaluate("document.documentElement.scrollWidth") <= width
    assert page.locator("merror").count() == 0
    assert not re.search(r"[\\$]", page.inner_text("main"))
    assert page.evaluate("[...document.querySelectorAll('math')].every(each => each.clientHeight > 0)")
    links = page.evaluate("[...document.querySelectorAll('a[href^=\"#\"]')].map(each => each.hash.slice(1))")
    assert (
        set()
        < set(links)
        <= set(page.evaluate("[...document.querySelectorAll('[id]')].map(each => each.id)"))
    )
    page.close()


def test_the_page_shows_each_step_and_copies_latex(book, browser):
    page = browser.new_context(permissions=["clipboard-read", "clipboard-write"]).new_page()
    page.goto((book / "index.html").as_uri())
    assert page.locator("article button").count() == 74
    steps = sum(len(derive.formula(name).steps) for name in derive.names())
    assert page.locator(".steps .verdict.proved").count() == steps
    page.click('[id="softmax.gradient"] button')
    page.wait_for_selector("text=Copied")
    assert page.evaluate("navigator.clipboard.readText()") == derive.formula("softmax.gradient").latex()
    assert "the number of successes" in page.inner_text("#notation")


@pytest.mark.parametrize("name", ["book.md", "book.fr.md"])
def test_the_markdown_holds_maths_that_survives_markdown(book, name):
    text = (book / name).read_text()
    tokens = MarkdownIt("commonmark").enable("table").use(dollarmath_plugin).parse(text)
    blocks = [token.content for token in tokens if token.type == "math_block"]
    inline = [child for token in tokens for child in token.children or ()]
    assert len(blocks) == text.count("$$") // 2 > 300
    assert not any("$" in child.content for child in inline)
    for latex in blocks + [child.content for child in inline if child.type == "math_inline"]:
        assert not re.search(r"\\operatorname|\\[,;!{}|]", latex)
        notation.as_mathml(latex)


def test_each_translation_keeps_its_placeholders():
    for english, french in catalogue("fr").items():
        assert re.findall(r"\{\w*\}", english) == re.findall(r"\{\w*\}", french)
        assert english.count("$") == french.count("$")


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="pdflatex is not installed")
def test_the_tex_compiles_alone_and_inside_notes(book):
    use = r"\[ \derived{logistic.log_odds} \]"
    marked = "".join(f"% derive: formula {name} steps fr\n% derive: end\n" for name in derive.names())
    notes = {
        "preamble": rf"\documentclass{{article}}\input{{formulas}}\begin{{document}}{use}\end{{document}}",
        "body": rf"\documentclass{{article}}\usepackage{{amsmath}}\begin{{document}}\input{{formulas}}{use}"
        f"\n{marked}\\end{{document}}",
        "misspelt": r"\documentclass{article}\input{formulas}\begin{document}$\derived{log_odds}$\end{document}",
    }
    for name, text in notes.items():
        (book / f"{name}.tex").write_text(text)
    assert run("sync", book / "body.tex").exit_code == 0
    for name in ("formulas", "formulas.fr", *notes):
        command = ["pdflatex", "-interaction=nonstopmode", "-halt-on-error", f"{name}.tex"]
        result = subprocess.run(command, cwd=book, capture_output=True, text=True, errors="replace")
        assert result.returncode == (name == "misspelt"), result.stdout[-1500:]
        assert "too wide) detected" not in result.stdout  # what TeX says of a display
    assert "no formula called log_odds" in result.stdout
