"""Integrals, by mpmath's quadrature between cuts that the table places at each kink and peak."""

from functools import partial

import mpmath

from tests.derive.generated.domains import listed, ordinary
from tests.derive.generated.exercise import Exercise, confirm, filled, numbers, renamed, rows
from tests.derive.generated.formulas import value

# The ends, with the cuts between them ;; integrand in x ;; integral ;; wrong integral [;; letters ;; givens]
TEXTBOOK = r"""
0, `a` ;; x^{`c`} ;; `a^{c+1}/(c+1)` ;; `a^{c+1}/c`
`a`, `b` ;; (`c`x^2 - x) ;; `c(b^3-a^3)/3 - (b^2-a^2)/2` ;; `c b^3/3 - b^2/2`
`a`, `b` ;; \frac{1}{x} ;; \ln `b` - \ln `a` ;; \ln(`b-a`)
0, 1 ;; x e^{`a`x} ;; \frac{`a-1`e^{`a`} + 1}{`a^2`} ;; \frac{`a-1`e^{`a`} - 1}{`a^2`}
1, `b` ;; \ln x ;; `b`\ln `b` - `b-1` ;; `b`\ln `b` - `b`
0, \pi ;; \sin^2(`a`x) ;; \frac{\pi}{2} ;; \pi
0, \pi ;; x \sin(`2c+1`x) ;; \frac{\pi}{`2c+1`} ;; -\frac{\pi}{`2c+1`}
0, 1 ;; x^{`a`} (1-x)^{`c`} ;; \frac{`a`! \cdot `c`!}{`a+c+1`!} ;; \frac{`a`! \cdot `c`!}{`a+c`!}
0, `a` ;; \frac{x}{1+x^2} ;; \frac{1}{2}\ln `1+a^2` ;; \ln `1+a^2`
0, `a` ;; \sqrt{`a^2` - x^2} ;; \frac{`a^2`\pi}{4} ;; \frac{`a^2`\pi}{2}
0, `a^2` ;; \frac{1}{\sqrt{x}} ;; `2a` ;; `a`
0, 1 ;; x^{`c`} \log x ;; `-1/(c+1)^2` ;; `1/(c+1)^2`
0, `a`, `b` ;; |x - `a`| ;; `(a^2 + (b-a)^2)/2` ;; `b^2/2 - a b`
0, `a`, `b` ;; \min(x, `a`) ;; `a b - a^2/2` ;; `b^2/2`
0, 1, \infty ;; x^{`c`} e^{-`a`x} ;; \frac{`c`!}{`a`^{`c+1`}} ;; \frac{`c`!}{`a`^{`c`}}
`a`, `b`, \infty ;; \frac{1}{x^{`c`}} ;; `1/((c-1) a^{c-1})` ;; `1/((c+1) a^{c+1})`
-\infty, 0, \infty ;; \frac{1}{`a^2` + x^2} ;; \frac{\pi}{`a`} ;; \frac{\pi}{`a^2`}
-\infty, -1, 0, 1, \infty ;; e^{-`a`x^2} ;; \sqrt{\frac{\pi}{`a`}} ;; \sqrt{\frac{2\pi}{`a`}}
-\infty, -5, 0, 5, \infty ;; x^2 e^{-x^2/`2a^2`} ;; `a^3`\sqrt{2\pi} ;; `a^2`\sqrt{2\pi}
0, 1, 2, 4, 8, \infty ;; e^{-`a`x} \cos(`c`x) ;; `a/(a^2+c^2)` ;; `c/(a^2+c^2)`
-\infty, 0, \infty ;; \frac{`a` e^{-x}}{(1+e^{-x})^2} ;; `a` ;; `a/2`
0, 1, \infty ;; x^2 \lambda e^{-\lambda x} ;; \frac{2}{\lambda^2} ;; \frac{1}{\lambda^2} ;; \lambda ;; \lambda > 0
0, 1, 9, \infty ;; x^{a} e^{-b x} ;; \frac{\Gamma(a+1)}{b^{a+1}} ;; \frac{\Gamma(a)}{b^a} ;; a b ;; a > 0 & b > 0
0, 1 ;; x^a (1-x)^b ;; \mathrm{B}(a+1, b+1) ;; \mathrm{B}(a, b) ;; a b ;; a > 0 & b > 0
-\infty, -4, 0, 4, \infty ;; e^{-x^2/2 + s x} ;; \sqrt{2\pi} e^{s^2/2} ;; \sqrt{2\pi} e^{s^2} ;; s ;;
0, y ;; e^{-`a`x} ;; \frac{1 - e^{-`a`y}}{`a`} ;; 1 - e^{-`a`y} ;; y ;; y > 0
"""
FAR_OR_NARROW = r"""
-\infty, `K-8`, `K`, `K+8`, \infty ;; e^{-(x-`K`)^2} ;; \sqrt{\pi} ;; 0
-\infty, `m-9`, `m`, `m+9`, \infty ;; x e^{-(x-`m`)^2/2} ;; `m`\sqrt{2\pi} ;; \sqrt{2\pi}
-\infty, 0, 8, `m-8`, `m`, `m+8`, \infty ;; \left(e^{-x^2} + `a`e^{-(x-`m`)^2}\right) ;; `a+1`\sqrt{\pi} ;; \sqrt{\pi}
-\infty, `a-8/K`, `a`, `a+8/K`, \infty ;; `K` e^{-`K^2`(x-`a`)^2} ;; \sqrt{\pi} ;; \sqrt{2\pi}
-\infty, `-K`, `-K+60`, \infty ;; e^{-`a`|x+`K`|} ;; `2/a` ;; `1/a`
-\infty, `m-9`, `m`, `m+9`, \infty ;; \frac{1}{1 + (x-`m`)^2} ;; \pi ;; \frac{\pi}{2}
0, `1/K`, `50/K`, \infty ;; `K` e^{-`K`x} ;; 1 ;; `1/K`
0, `K`, `50K`, \infty ;; x e^{-x/`K`} ;; `K^2` ;; `K`
0, `m/2`, `m`, `2m`, `4m`, \infty ;; \frac{x^{`m`} e^{-x}}{`m`!} ;; 1 ;; `1/m`
0, `1-20/m`, 1 ;; x^{`m`}(1-x) ;; `1/((m+1)(m+2))` ;; `1/(m(m+1))`
0, `1/a-1/K`, `1/a`, `1/a+1/K`, 1 ;; \max\left(0, 1 - `K`\left|x - `1/a`\right|\right) ;; `1/K` ;; 0
"""


def integral(row, random):
    constants = numbers(random)
    cuts, integrand, right, wrong, *free = (filled(cell, constants) for cell in row)
    letters, given = (free[0].split(), listed(free[1])) if free else ([], [])
    cuts = cuts.split(", ")

    def area(point):
        return mpmath.quad(lambda x: value(integrand, point | {"x": x}), [value(cut, point) for cut in cuts])

    differential = random.choice([r"\, dx", r"\, dx", " dx", r"\,\mathrm{d}x"])
    left = rf"\int_{{{cuts[0]}}}^{{{cuts[-1]}}} {integrand} {differential}"
    with mpmath.workdps(20):
        points = ordinary(random, letters, given, 3 if letters else 1)
        pair = confirm(left, right, wrong, [(point, area(point)) for point in points])
    return Exercise(*renamed(pair, "x", random.choice("xxtu")), given)


KINDS = [partial(integral, row) for table in (TEXTBOOK, FAR_OR_NARROW) for row in rows(table)]
