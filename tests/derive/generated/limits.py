"""Limits, confirmed in mpmath very near the end of several sequences."""

from functools import partial

import mpmath

from tests.derive.generated.exercise import Exercise, agree, filled, numbers, renamed, require, rows
from tests.derive.generated.formulas import value

# Where it tends ;; of what ;; the limit ;; a wrong limit [;; of what, if that differs]. n is an integer.
TABLE = r"""
x \to 0 ;; \frac{\sin(`a`x)}{`b`x} ;; `a/b` ;; `b/a`
x \to 0 ;; \frac{1 - \cos(`a`x)}{x^2} ;; `a^2/2` ;; `a^2`
x \to 0 ;; \frac{e^{`a`x} - 1}{x} ;; `a` ;; 1
x \to 0 ;; \frac{e^{`a`x} - 1 - `a`x}{x^2} ;; `a^2/2` ;; `a/2`
x \to 0 ;; \frac{\ln(1 + `a`x)}{\sin(`b`x)} ;; `a/b` ;; 1
x \to 0 ;; \frac{\tan x - \sin x}{`a`x^3} ;; `1/(2a)` ;; 0
x \to 0 ;; \frac{x - \sin x}{`c`x^3} ;; `1/(6c)` ;; `-1/(6c)`
x \to 0 ;; \frac{\sqrt{`a^2` + x} - `a`}{x} ;; `1/(2a)` ;; `1/a`
x \to 0 ;; \frac{`b`^x - `a`^x}{x} ;; \ln `b` - \ln `a` ;; \ln `b` + \ln `a`
x \to 0 ;; (1 + `a`x)^{1/x} ;; e^{`a`} ;; 1
x \to 0 ;; \left(\frac{1}{x} - \frac{`a`}{e^{`a`x} - 1}\right) ;; `a/2` ;; 0
x \to `a` ;; \frac{x^2 - `a^2`}{x - `a`} ;; `2a` ;; `a`
x \to `a` ;; \frac{x^3 - `a^3`}{x^2 - `a^2`} ;; `3a/2` ;; `3/2`
x \to 1 ;; \frac{x^{`b`} - 1}{x^{`a`} - 1} ;; `b/a` ;; 1
x \to 0^+ ;; x^{`c`} \ln x ;; 0 ;; -\infty
x \to 0^+ ;; x^{`a`x} ;; 1 ;; 0
x \to 0^- ;; \frac{|`a`x|}{x} ;; -`a` ;; `a`
x \to 0^+ ;; \frac{`a`}{1 + e^{-1/x}} ;; `a` ;; `a/2`
x \to `a`^- ;; \frac{x}{x - `a`} ;; -\infty ;; \infty
x \to `a`^- ;; \lfloor x \rfloor ;; `a-1` ;; `a`
x \to \infty ;; \frac{`a`x^2 + `K`x}{`b`x^2 - `c`} ;; `a/b` ;; `K/b`
x \to \infty ;; \left(\sqrt{x^2 + `a`x} - x\right) ;; `a/2` ;; 0
x \to \infty ;; x^{`m`} e^{-x} ;; 0 ;; \infty
x \to \infty ;; \frac{(\ln x)^{`c`}}{\sqrt{x}} ;; 0 ;; \infty
x \to \infty ;; \frac{x}{x + `K`} ;; 1 ;; 0
x \to \infty ;; \arctan(x - `K`) ;; \frac{\pi}{2} ;; -\frac{\pi}{2}
x \to \infty ;; \left(\log(`a` + e^x) - x\right) ;; 0 ;; \log `a`
x \to -\infty ;; \frac{`a`x}{\sqrt{x^2 + `b`}} ;; -`a` ;; `a`
x \to -\infty ;; \frac{`a` + e^x}{`b` + e^x} ;; `a/b` ;; 1
n \to \infty ;; \left(1 + \frac{`a`}{n}\right)^n ;; e^{`a`} ;; 1
n \to \infty ;; \left(1 - \frac{`a`}{n}\right)^{`c`n} ;; e^{-`a c`} ;; e^{-`a`}
n \to \infty ;; \frac{`m`^n}{n!} ;; 0 ;; \infty
n \to \infty ;; (`a`^n + `b`^n)^{1/n} ;; `b` ;; `a+b`
n \to \infty ;; n\left(`a`^{1/n} - 1\right) ;; \ln `a` ;; 0
n \to \infty ;; \frac{n!\, e^n}{n^n \sqrt{`c`n}} ;; \sqrt{`2/c` \pi} ;; \sqrt{`1/c` \pi}
n \to \infty ;; \binom{n}{`c`} \frac{1}{n^{`c`}} ;; \frac{1}{`c`!} ;; 1
n \to \infty ;; \frac{`a` + n/2}{`a+b` + n} ;; \frac{1}{2} ;; `a/(a+b)`
n \to \infty ;; \frac{(-1)^n + `a`n}{n} ;; `a` ;; `a+1` ;; \frac{(-1)^n n + `a`n}{n}
n \to \infty ;; \frac{(-1)^n n}{n^2 + `a`} ;; 0 ;; 1 ;; \frac{(-1)^n n}{n + `a`}
n \to \infty ;; \cos(2\pi n) ;; 1 ;; 1 ;; \cos(\pi n)
n \to \infty ;; \left(-`a/b`\right)^n ;; 0 ;; \infty ;; \left(-`b/a`\right)^n
x \to \infty ;; \frac{\sin(`a`\pi x)}{x} ;; 0 ;; 0 ;; \sin(`a`\pi x)
x \to \infty ;; \frac{`a`x + \cos x}{x} ;; `a` ;; `a` ;; \frac{`a`x + x\cos x}{x}
x \to 0 ;; x \sin\left(\frac{`a`}{x}\right) ;; 0 ;; `a`
x \to 0 ;; x^2 \cos\left(\frac{\pi}{x}\right) ;; 0 ;; 1 ;; \cos\left(\frac{`2c`\pi}{x}\right)
x \to 0 ;; \frac{x^2}{|`a`x|} ;; 0 ;; `1/a` ;; \frac{x}{|`a`x|}
"""


def _tends_to(approach, term, limit):
    letter, end = approach.split(r" \to ")
    end, _, side = end.partition("^")
    with mpmath.workdps(250):
        end, limit, far = value(end), value(limit), mpmath.mpf(10) ** 50
        steps = [far + each for each in (0, 1, 2, 3, *[mpmath.sqrt(2), mpmath.pi / 7] * (letter != "n"))]
        if mpmath.isinf(end):
            places = [mpmath.sign(end) * step for step in steps]
        else:
            places = [
                end + sign / step for step in steps for sign in {"+": [1], "-": [-1], "": [1, -1]}[side]
            ]
        found = [value(term, {letter: place}) for place in places]
        return all(
            each * mpmath.sign(limit) > 1e20 if mpmath.isinf(limit) else agree(each, limit) for each in found
        )


def limit(row, random):
    constants = numbers(random)
    approach, term, right, wrong, *other = (filled(cell, constants) for cell in row)
    wrong_term = other[0] if other else term
    assert _tends_to(approach, term, right), (approach, term, right)
    require(not _tends_to(approach, wrong_term, wrong), row)
    approach = approach.replace(r"\to", random.choice([r"\to", r"\to", r"\rightarrow"]))
    approach = approach.replace(r" \infty", random.choice([r" \infty", r" +\infty"]))
    pair = [rf"\lim_{{{approach}}} {term} = {right}", rf"\lim_{{{approach}}} {wrong_term} = {wrong}"]
    return Exercise(*renamed(pair, "x", random.choice("xxtuz")), [r"n \in \mathbb{N}"] * (r"\pi n" in term))


KINDS = [partial(limit, row) for row in rows(TABLE)]
