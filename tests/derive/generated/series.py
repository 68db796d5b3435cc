"""Series and finite sums, added up in mpmath."""

from functools import partial

import mpmath

from tests.derive.generated.domains import listed, ordinary
from tests.derive.generated.exercise import Exercise, confirm, filled, numbers, renamed, rows
from tests.derive.generated.formulas import value

# From ;; to ;; term in k ;; sum ;; wrong sum [;; letters ;; givens]
TEXTBOOK = r"""
0 ;; \infty ;; \left(`a/b`\right)^k ;; `b/(b-a)` ;; `a/(b-a)`
1 ;; \infty ;; \frac{`c`}{`a`^k} ;; `c/(a-1)` ;; `c a/(a-1)`
`c` ;; \infty ;; \left(-\frac{1}{`a`}\right)^k ;; `(-1/a)^c a/(a+1)` ;; `(-1/a)^c a/(a-1)`
1 ;; \infty ;; \frac{k}{`a`^k} ;; `a/(a-1)^2` ;; `a^2/(a-1)^2`
1 ;; \infty ;; \frac{k^2}{`a`^k} ;; `a(a+1)/(a-1)^3` ;; `a^2/(a-1)^4`
1 ;; \infty ;; \frac{1}{k \cdot `a`^k} ;; \ln\left(`a/(a-1)`\right) ;; \ln\left(`(a+1)/a`\right)
1 ;; \infty ;; \frac{`a`^k}{k!} ;; e^{`a`} - 1 ;; e^{`a`}
0 ;; \infty ;; \frac{(-1)^k `a`^{2k}}{(2k)!} ;; \cos(`a`) ;; \sin(`a`)
`a` ;; \infty ;; \frac{1}{k(k+1)} ;; `1/a` ;; `1/(a+1)`
1 ;; \infty ;; \frac{`a`}{k(k+2)} ;; `3a/4` ;; `a/2`
1 ;; \infty ;; \frac{`a`}{k^2} ;; \frac{`a`\pi^2}{6} ;; \frac{`a`\pi^2}{8}
0 ;; \infty ;; \frac{1}{(2k+1)^2} ;; \frac{\pi^2}{8} ;; \frac{\pi^2}{12}
1 ;; \infty ;; \frac{`a`(-1)^{k+1}}{k} ;; `a`\ln 2 ;; -`a`\ln 2
1 ;; \infty ;; \frac{1}{4k^2 - 1} ;; \frac{1}{2} ;; \frac{1}{3}
0 ;; \infty ;; x^k ;; \frac{1}{1-x} ;; \frac{x}{1-x} ;; x ;; -1 < x < 1
1 ;; \infty ;; k (1-p)^{k-1} p ;; \frac{1}{p} ;; \frac{1-p}{p} ;; p ;; 0 < p < 1
0 ;; \infty ;; \binom{k+`c`}{k} x^k ;; \frac{1}{(1-x)^{`c+1`}} ;; \frac{1}{(1-x)^{`c`}} ;; x ;; 0 < x < 1
0 ;; \infty ;; k^2 \frac{\lambda^k e^{-\lambda}}{k!} ;; \lambda^2 + \lambda ;; \lambda^2 ;; \lambda ;; \lambda > 0
0 ;; \infty ;; \frac{(`a`x)^k}{k!} ;; e^{`a`x} ;; `a`e^{x} ;; x ;;
0 ;; \infty ;; e^{-`a` k t} ;; \frac{1}{1 - e^{-`a`t}} ;; \frac{1}{e^{`a`t} - 1} ;; t ;; t > 0
"""
FINITE = r"""
1 ;; n ;; (`a`k + `b`) ;; \frac{`a`n(n+1)}{2} + `b`n ;; \frac{`a`n(n+1)}{2} + `b` ;; n ;;
1 ;; n ;; k^2 ;; \frac{n(n+1)(2n+1)}{6} ;; \frac{n(n+1)(2n-1)}{6} ;; n ;;
0 ;; n ;; `a`^k ;; \frac{`a`^{n+1} - 1}{`a-1`} ;; \frac{`a`^{n} - 1}{`a-1`} ;; n ;;
0 ;; n ;; \binom{n}{k} `a`^k ;; `a+1`^n ;; `a`^n + 1 ;; n ;;
0 ;; n ;; k \binom{n}{k} p^k (1-p)^{n-k} ;; n p ;; n p (1-p) ;; n p ;; 0 < p < 1
1 ;; n ;; \frac{1}{k(k+1)} ;; \frac{n}{n+1} ;; \frac{n-1}{n} ;; n ;;
1 ;; `m` ;; k^3 ;; `(m(m+1)/2)^2` ;; `(m(m-1)/2)^2`
"""
LATE_PEAKS = r"""
0 ;; \infty ;; \frac{`m`^k}{k!} ;; e^{`m`} ;; e^{`m-1`}
0 ;; \infty ;; \frac{e^{-`m`} `m`^k}{k!} ;; 1 ;; 0
0 ;; \infty ;; k \frac{`m`^k}{k!} e^{-`m`} ;; `m` ;; `m+1`
0 ;; \infty ;; 2^{-|k - `m`|} ;; 3 - 2^{-`m`} ;; 2 - 2^{-`m`}
0 ;; \infty ;; \binom{k+`m`}{k} 2^{-k-`m`} ;; 2 ;; 1
"""
ZERO_TERMS = r"""
1 ;; \infty ;; \frac{`a`\sin(k\pi/2)}{k} ;; \frac{`a`\pi}{4} ;; \frac{`a`\pi}{2}
0 ;; \infty ;; \frac{1 + (-1)^k}{`a`^k} ;; `2a^2/(a^2-1)` ;; `2a/(a-1)`
0 ;; \infty ;; \frac{\cos(k\pi/2)}{`a`^k} ;; `a^2/(a^2+1)` ;; 1
1 ;; \infty ;; \frac{1 - (-1)^k}{k^2} ;; \frac{\pi^2}{4} ;; \frac{\pi^2}{8}
0 ;; \infty ;; \frac{k(k-1)(k-2) `a`^k}{k!} ;; `a^3`e^{`a`} ;; `a^2`e^{`a`}
0 ;; \infty ;; \max(k - `m`, 0) \, 2^{`m`-k} ;; 2 ;; 0
0 ;; \infty ;; \binom{k}{`m`} 2^{-k} ;; 2 ;; 0
"""
_HEAD = 1200  # past every peak in the tables


def _total(first, last, term, point):
    def at(k):
        return value(term, point | {"k": k})

    first, last = int(value(first)), value(last, point)
    if last < mpmath.inf:
        return mpmath.fsum(map(at, range(first, int(last) + 1)))
    if all(abs(at(_HEAD + k)) < 1e-25 for k in range(4)):
        return mpmath.fsum(map(at, range(first, _HEAD)))
    # Four terms at a time have one sign, and shrink like a power.
    return mpmath.nsum(
        lambda j: sum(at(first + 4 * j + k) for k in range(4)), [0, mpmath.inf], method="richardson"
    )


def series(row, random):
    constants = numbers(random)
    first, last, term, right, wrong, *free = (filled(cell, constants) for cell in row)
    letters, given = (free[0].split(), listed(free[1])) if free else ([], [])
    points = ordinary(random, letters, given, 3 if letters else 1)
    top = random.choice([r"\infty", r"{\infty}", r"{+\infty}"]) if last == r"\infty" else f"{{{last}}}"
    signs = [rf"\sum_{{k={first}}}^{top}"] * 4 + [rf"\sum_{{k \ge {first}}}"] * (last == r"\infty")
    with mpmath.workdps(25):
        truths = [(point, _total(first, last, term, point)) for point in points]
        pair = confirm(f"{random.choice(signs)} {term}", right, wrong, truths)
    return Exercise(*renamed(pair, "k", random.choice("kkj" if "n" in letters else "kknnj")), given)


KINDS = [partial(series, row) for table in (TEXTBOOK, FINITE, LATE_PEAKS, ZERO_TERMS) for row in rows(table)]
