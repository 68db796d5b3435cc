"""Which steps are confirmed, which raise an alarm, and what an alarm shows."""

import re
from pathlib import Path

import pytest

CHOICE = re.compile("«(.*?)¦(.*?)»")


def table(name):
    lines = (Path(__file__).parent / name).read_text(encoding="utf-8").splitlines()
    return [each.replace("⏎", "\n") for each in lines if each and not each.startswith("# ")]


def alarms(findings):
    return [each for each in findings if each.status == "refuted"]


@pytest.mark.parametrize("text", table("steps.txt"))
def test_a_step_is_confirmed_and_its_slip_is_found(read, text):
    right, wrong = read(CHOICE.sub(r"\1", text)), read(CHOICE.sub(r"\2", text))
    assert right
    assert [each for each in right if not each.verdict] == []
    assert len(alarms(wrong)) == 1


@pytest.mark.parametrize("text", table("quiet.txt"))
def test_what_may_be_right_raises_no_alarm(read, text):
    assert alarms(read(text)) == []


@pytest.mark.parametrize(
    "text",
    [
        r"$$\int g(z) h(z) \, dz = \int g(z) \, dz \int h(z) \, dz$$",
        r"So $$\mathbb{E}[g(X)] = g(\mathbb{E}[X])$$",
        r"So $P(A \mid B) = P(B \mid A)$.",
        r"So $P(A \cap B) = P(A) P(B)$.",
        r"$$\mathbf A \mathbf B = \mathbf B \mathbf A$$",
        r"$$\mystery{a + b} = \mystery{a} + \mystery{b}$$",
        r"So $\sqrt{u^2} + v = u + v$.",
        r"$$\sum_{i=1}^n (x_i - m) = \sum_{i=1}^n x_i - m$$",
        "Take $L(u) = u^2$.\n\n# Next\n\nSo $\\frac{\\partial L}{\\partial v} = 0$.",
        r"$$\sum_{k \in S} c_k = c_1 + c_2 + c_3$$",
        r"Let $c = 2k$ and $f(x) = c x^2$. So $f(u) = c u^2$.",
        r"So $e^x \approx 1$.",
        r"So $$2 + 3 = 5 \text{ million}$$",
        r"So $$a + b = b + a \text{ squared}$$",
        r"So $$a + b = b + a \text{ plus } c$$",
        r"Let $q = u v$. So $q = v u$.",
        r"Let $f(x) = x^2$. So $f(x) = x^2$, as we said.",
        r"$$\lim_{h \to 0} g(h) = g(h) + 0$$",
    ],
)
def test_what_is_not_shown_is_not_confirmed(read, text):
    assert [each for each in read(text) if each.verdict] == []


@pytest.mark.parametrize(
    ("text", "reason"),
    [
        (r"$$g = \log(1 + \exp(-z)$$", "never closed"),
        (r"$$g = \frac{1}{2} (y - z))^2$$", "never opened"),
        (r"$$\begin{aligned} g &= u + v + \\ &= w \end{aligned}$$", "nothing follows"),
        (r"$$L = \sum_{i=1}^n (y_j - c)^2$$", "over i, which it does not use, while j is left free"),
        (r"$$S = \sum_{i-1}^n y_i$$", "minus sign"),
        (r"$$k(u_1, u_2) = (u_1 - u)^2$$", "ignores its argument u_2"),
        (r"$$p(k \mid r) = \frac{r^k e^{r}}{k!}$$", "does not add up to 1"),
        (r"$$p(t) = \frac{1}{\sqrt{2\pi s}} e^{-t^2 / (2 s^2)}$$", "does not add up to 1"),
        (
            r"Let $X \in \mathbb{R}^{n \times d}$, $w \in \mathbb{R}^d$. $$g = w - X w$$",
            "do not fit",
        ),
    ],
)
def test_some_slips_need_no_second_row(read, text, reason):
    (alarm,) = alarms(read(text))
    assert reason in alarm.verdict.reason


@pytest.mark.parametrize(
    ("text", "slip", "hint"),
    [
        ("$(a+b)^2 = a^2 - 2ab + b^2$", "sign", "(a+b)^2 = a^2 + 2ab + b^2"),
        (r"$\frac{d}{dt} t^4 = 3t^3$", "factor", r"\frac{d}{dt} t^4 = 4t^3"),
        (r"$0.2 \times 0.3 + 0.1 = 0.7$", None, r"0.2 \times 0.3 + 0.1 = 0.16"),
        (
            r"$$\log \frac{e^{z_k}}{\sum_{j=1}^K e^{z_k}} = z_k - \log \sum_{j=1}^K e^{z_j}$$",
            "index",
            r"\log \frac{e^{z_k}}{\sum_{j=1}^K e^{z_j}} = z_k - \log \sum_{j=1}^K e^{z_j}",
        ),
    ],
)
def test_an_alarm_shows_a_counterexample_and_an_edit_that_holds(read, text, slip, hint):
    (alarm,) = read(text)
    verdict = alarm.verdict
    assert (verdict.slip, verdict.hint.replace(" ", "")) == (slip, hint.replace(" ", ""))
    assert verdict.counterexample.left != verdict.counterexample.right
    assert all(each.verdict for each in read(f"$${verdict.hint}$$"))


def test_a_density_is_mended_into_one_that_is_not_negative(read):
    (alarm,) = read(r"$$p(k \mid r) = \frac{r^k e^{r}}{k!}$$")
    assert alarm.verdict.hint.replace(" ", "") == r"p(k\midr)=\frac{r^ke^{-r}}{k!}"


def test_an_alarm_lists_only_the_definitions_that_bear_on_it(read):
    (alarm,) = read("Let $c = 2k$ and $g(x) = x^5$.\nLet $f(x) = x^3$.\n\nThen $f'(x) + c = 2x^2 + c$.")
    assert (alarm.status, alarm.used) == ("refuted", ("f(x) = x^3 (line 2)",))
    assert "f(x) = x^3 (line 2)" in alarm.verdict.reason


def test_one_slip_gives_one_alarm_whether_it_is_carried_or_dropped(read):
    start = "$$\\begin{aligned}\nf(x) &= (x+1)^2 - 1 \\\\\n&= x^2 - 2x \\\\\n"
    for last in ("x(x-2)", "x(x+2)"):
        found = read(f"{start}&= {last}\n\\end{{aligned}}$$")
        assert [(each.line, bool(each.verdict)) for each in found] == [(3, False), (4, True)]


def test_a_proof_that_ends_one_edit_from_its_theorem_raises_an_alarm(read):
    text = r"""\begin{theorem} Let $T$ be so drawn. Then \[ \mathrm{E}(T) = \frac{a}{a - b} \] \end{theorem}
    \begin{proof} We have \[ \mathrm{E}(T) = \int_0^1 t \, g(t) \, dt = \frac{a}{a SIGN b} \] \end{proof}"""
    assert alarms(read(text.replace("SIGN", "-"), "a.tex")) == []
    (alarm,) = alarms(read(text.replace("SIGN", "+"), "a.tex"))
    assert (alarm.line, alarm.verdict.hint) == (2, None)  # either may be the wrong one


@pytest.mark.parametrize(
    ("text", "name"),
    [
        ("Then $g'(x) = 2x$.", "g(x)"),
        (r"So $$\sum_{x \in A} w(x) c^2 = \sum_{x \in A} w(x) c^2 + Q_k$$", "Q_k"),
        (r"Let $m = n + 1$. So $$2m - 1 = n + R$$", "R"),
    ],
)
def test_what_is_unchecked_names_the_one_thing_to_declare(read, text, name):
    (finding,) = read(text)
    assert finding.status == "unchecked"
    assert f"`derive: given {name} = …`" in finding.verdict.reason


@pytest.mark.parametrize(
    ("package", "derivative", "value"),
    [
        ("physics", r"\dv{t} t^3", "3t^2"),
        ("physics", r"\dv[2]{(t^3)}{t}", "6t"),
        ("physics", r"\pdv{(s t^3)}{s}{t}", "3t^2"),
        ("commath", r"\pd{\del{s t^3}}{t}", "3st^2"),
        ("commath", r"\od[2]{(t^3)}{t}", "6t"),
    ],
)
def test_a_package_of_derivatives_is_known_once_it_is_loaded(read, package, derivative, value):
    claim = rf"So \[{derivative} = {value}\]"
    assert [bool(each.verdict) for each in read(rf"\usepackage{{{package}}} {claim}", "a.tex")] == [True]
    assert not any(each.verdict for each in read(claim, "a.tex"))


def test_a_sum_of_thousands_of_terms_is_judged(read):
    ones = "+".join("1" * 2001)
    assert [read(f"$${ones} = {total}$$")[0].status for total in (2001, 2)] == ["proved", "refuted"]


def test_each_of_many_definitions_of_one_name_holds_until_the_next(read):
    slopes = [2 * count + (count == 150) for count in range(2, 202)]
    lines = (f"Let $f(x) = {count} x^2$. Then $f'(x) = {slope} x$." for count, slope in enumerate(slopes, 2))
    found = read("\n".join(lines))
    assert len(found) == 200
    assert [(each.line, each.status) for each in found if not each.verdict] == [(149, "refuted")]
