import html
import re
from xml.etree import ElementTree

import pytest
from click.testing import CliRunner

import derive
from numeric import plots
from numeric.cli import main
from numeric.examples.sheet import Sheet, wording

pytestmark = pytest.mark.xdist_group("examples")  # so that each page is built once
PAGES = {"en": "examples.html", "fr": "examples.fr.html"}
BOOKS = {"en": "index.html", "fr": "index.fr.html"}
# From statsmodels, skglm and mpmath.
REFERENCE = {
    "contingency": ["1/4"],
    "screening": ["0.89", "8.26", "47.39", "90.09"],
    "births": ["1.146058490×10−42"],
    "tanks": ["60,", "88.5"],
    "hours": [
        "−4.07771343",
        "1.50464543",
        "1.76099431",
        "0.62872085",
        "8.029878464",
        "−4.06839524",
        "1.50038762",
    ],
    "two-measurements": [
        *("21.8453668796", "−0.0235792802", "−0.3188731838", "3.2532566", "0.0076843783", "0.0487417218"),
        *("46.41495145", " 16 "),
    ],
    "descent": ["46.41495145"],
    "lasso": ["−0.0215022", "−0.46124134", "0.78875085", "−1.00321729", "76.53752139"],
    "sports": [
        *(
            "−16.6585324873",
            "0.7901163972",
            "−0.0306322503",
            "−2.1401317801",
            "−0.1650358114",
            "0.0920042871",
        ),
        *("39.45829386", " 55 "),
    ],
}
FIGURES = {
    *("sigmoids", "zero-contours", "separating-line", "sorted-scores", "probability-against-score"),
    *("loss-history", "lasso-path", "validation-error", "class-regions"),
    *("beliefs", "birth-ratio", "bernstein-von-mises", "draws-and-ellipse"),
}


def run(*options):
    return CliRunner().invoke(main, ["examples", *map(str, options)], catch_exceptions=False)


@pytest.fixture(scope="module", params=PAGES)
def built(request, tmp_path_factory):
    out, language = tmp_path_factory.mktemp("examples") / "book", request.param
    assert run("--out", out, "--lang", language).exit_code == 0
    return language, out, (out / PAGES[language]).read_text("utf-8")


def sections(page):
    return dict(re.findall(r'<section id="(.*?)">(.*?)</section>', page, flags=re.DOTALL))


def text(markup):
    return html.unescape(re.sub("<.*?>", "", markup, flags=re.DOTALL))


def rows(markup):
    return [list(map(text, re.findall("<td.*?</td>", row))) for row in re.findall("<tr><td.*?</tr>", markup)]


def test_every_reference_value_is_on_the_page(built):
    language, _, page = built
    for anchor, values in REFERENCE.items():
        written = text(sections(page)[anchor]).replace("\n", " ")
        assert not [
            each for each in values if each.replace(".", {"en": ".", "fr": ","}[language]) not in written
        ]


def test_the_numbers_bear_out_what_the_words_conclude(built):
    found = {anchor: rows(markup.replace(",", ".")) for anchor, markup in sections(built[2]).items()}
    *_, last, singly, backwards, batches = (row[1:] for row in found["dice"])
    assert last == singly == backwards == batches
    for distances in list(zip(*found["coin"], strict=True))[2:]:
        assert list(distances) == sorted(distances, reverse=True) and float(distances[-1]) < 0.05
    largest = [float(row[1]) for row in found["separation"]]
    assert largest == sorted(largest) and found["separation"][-1][2] == "0"
    *_, (_, most_probable, laplace, exact) = found["exact-posterior"]
    assert float(laplace) < float(exact) - 0.02 and abs(float(exact) - float(most_probable)) < 0.01
    assert "lbm" in text(sections(built[2])["separation"])


def test_every_figure_is_a_file_with_a_caption(built):
    _, out, page = built
    sources = re.findall(r'<img src="(.*?)"[^>]* alt="[^"]+"></a><figcaption>[^<]', page)
    assert {out / each for each in sources} == set((out / "figures").iterdir())
    assert {re.split("[/.]", each)[1] for each in sources} >= FIGURES
    for source in sources:
        assert ElementTree.parse(out / source).getroot().tag.endswith("svg")
        assert "\\x" not in (out / source).read_text("utf-8")


def test_every_example_links_to_formulas_of_the_book(built):
    language, _, page = built
    for markup in sections(page).values():
        names = re.findall(f'href="{BOOKS[language]}#(.*?)"', markup)
        assert names and set(names) <= set(derive.names())


def test_nothing_is_left_untypeset(built):
    language, _, page = built
    body = text(re.sub("<code>.*?</code>", "", "".join(sections(page).values())))
    assert not re.findall(r"[$\\]|<\w+>", body)
    assert language == "en" or not re.findall(r"\d\.\d", body)


def test_both_languages_say_the_same_things():
    english, french = (
        {
            (example, key): sorted(re.findall(r"<\w+>", str(value)))
            for example, words in wording(language).items()
            for key, value in words.items()
        }
        for language in PAGES
    )
    assert english == french


def test_a_figure_is_the_same_each_time():
    sheets = [Sheet("sigmoid", "en") for _ in range(2)]
    for sheet in sheets:
        with sheet.figure("sigmoids") as options:
            plots.sigmoids([(0, 1)], **options)
    assert sheets[0].pictures == sheets[1].pictures


def test_a_folder_that_cannot_be_written_is_named(tmp_path, monkeypatch):
    monkeypatch.setattr("numeric.examples.EXAMPLES", ())
    (tmp_path / "file").touch()
    result = run("--out", tmp_path / "file" / "book")
    assert result.exit_code == 2
    assert "cannot write to" in result.stderr
