"""Inequalities. The true one holds all over a ladder of points in mpmath, and the false one fails on it."""

from functools import partial
from itertools import product

import mpmath

from tests.derive.generated import matrices
from tests.derive.generated.domains import ladder, listed
from tests.derive.generated.exercise import Exercise, filled, numbers, renamed, require, rows
from tests.derive.generated.formulas import holds

# Letters ;; givens ;; true ;; false
TEXTBOOK = r"""
x ;; ;; e^{`a`x} \ge 1 + `a`x ;; e^{`a`x} \ge 1 + `a+1`x
x ;; x > 0 ;; \ln x \le \frac{x}{`a`} + \ln `a` - 1 ;; \ln x \ge \frac{x}{`a`} + \ln `a` - 1
x ;; x > -1 ;; \frac{x}{1+x} \le \log(1+x) ;; \log(1+x) \le \frac{x}{1+x}
x ;; x > 0 ;; x + \frac{`a^2`}{x} \ge `2a` ;; x + \frac{`a^2`}{x} \ge `2a+1`
x ;; ;; x^2 - `2a`x + `a^2+c` > 0 ;; x^2 - `2a`x + `a^2-1` > 0
x ;; x \ge -1 ;; (1+x)^{`b`} \ge 1 + `b`x ;; (1+x)^{`b`} \le 1 + `b`x
x ;; ;; |\sin(`a`x)| \le `a`|x| ;; \sin(`a`x) \le `a`x
x ;; ;; \cos x \ge 1 - \frac{x^2}{2} ;; \cos x \ge 1 - \frac{x^2}{`c+1`}
x ;; ;; \cosh x \le e^{x^2/2} ;; \cosh x \le e^{x^2/`c+1`}
x ;; ;; \log(1 + e^x) \ge \max(0, x) ;; \log(1 + e^x) \le \max(0, x) + `1/c`
p ;; 0 \le p \le 1 ;; `a`p(1-p) \le `a/4` ;; `a`p(1-p) \le `a/5`
p ;; 0 < p < 1 ;; -p\log p - (1-p)\log(1-p) \le \log 2 ;; -p\log p - (1-p)\log(1-p) \le \frac{1}{2}
x y ;; ;; x^2 + `a^2`y^2 \ge `2a` x y ;; x^2 + `a^2`y^2 \ge `2a+1` x y
x y ;; x > 0 & y > 0 ;; \sqrt{x y} \le \frac{x+y}{2} ;; \sqrt{x y} \le \frac{2 x y}{x+y}
x y ;; ;; |x + `a`y| \le |x| + `a`|y| ;; |x - `a`y| \le |x| - `a`|y|
x y ;; ;; (x+y)^2 \le 2(x^2+y^2) ;; (x+y)^2 \le x^2+y^2
x y ;; x \ge 0 & y \ge 0 ;; \sqrt{x+y} \le \sqrt{x} + \sqrt{y} ;; \sqrt{x+y} \ge \sqrt{x} + \sqrt{y}
x y ;; x > 0 & y > 0 ;; x \log\left(\frac{x}{y}\right) \ge x - y ;; x \log\left(\frac{x}{y}\right) \ge 0
n ;; n \in \mathbb{N}^* ;; n! \le n^n ;; n! \ge 2^n
"""
FAR_OUT = r"""
n ;; n \in \mathbb{N}^* ;; n! \ge \left(\frac{n}{e}\right)^n ;; n! \le `m`^n
n ;; n \in \mathbb{N}^* ;; \frac{`a`}{\sqrt{n}} \le `a` ;; \frac{`a`}{\sqrt{n}} > 0.01
n ;; n \in \mathbb{N}^* ;; \left(1 + \frac{1}{n}\right)^n < e ;; \left(1 + \frac{1}{n}\right)^n < 2.718
n ;; n \in \mathbb{N}^* ;; 1.01^n \ge 1 + 0.01n ;; 1.01^n \le `K` n^{`c`}
n ;; n \in \mathbb{N}^* ;; \frac{n}{n + `K`} < 1 ;; \frac{n}{n + `K`} < 0.99
x ;; ;; \min(x, `K`) \le x ;; \min(x, `K`) \ge x
x ;; x > 0 ;; \ln x < x ;; \ln x < `b+8`
x ;; x \ge 0 ;; `K`x \le x^2 + `K^2/4` ;; x^2 \le `K`x + `a`
x ;; x \ge 0 ;; e^{x/`m`} \ge \frac{x}{`m`} ;; e^{x/`m`} \le `a` + x^2
x ;; ;; (x - `K`)^2 + `a` > 0 ;; (x - `K`)^2 - `a` > 0
x ;; x > 0 ;; \sqrt{x} + \frac{1}{`K`} > x - x^2 ;; \sqrt{x} > \frac{1}{`m`}
"""
AT_A_CLOSED_END = r"""
p ;; 0 \le p \le 1 ;; p^{`c`}(1-p) \ge 0 ;; p^{`c`}(1-p) > 0
p ;; 0 < p \le 1 ;; p^{`c`} \le p ;; p^{`c`} < p
x ;; x \ge 0 ;; e^{-`a`x} \le 1 ;; e^{-`a`x} < 1
x ;; x \ge `a` ;; x^2 \ge `a`x ;; x^2 > `a`x
x ;; `a` \le x \le `b` ;; (x - `a`)(`b` - x) \ge 0 ;; (x - `a`)(`b` - x) > 0
x ;; 0 < x \le `b` ;; \ln x \le \ln `b` ;; \ln x < \ln `b`
x ;; x \ge 0 ;; \log(1 + `a`x) \le `a`x ;; \log(1 + `a`x) < `a`x
n ;; n \in \mathbb{N}^* ;; `a`^n \ge `a`n ;; `a+1`^n > `a+1`n
"""


def inequality(row, random):
    constants = numbers(random)
    letters, conditions, true, false = (filled(cell, constants) for cell in row)
    letters, given = letters.split(), listed(conditions)
    ladders = [ladder(letter, given) for letter in letters]
    if len(letters) > 1:
        ladders = [random.sample(each, 30) for each in ladders]
    points = [dict(zip(letters, each, strict=True)) for each in product(*ladders)]
    with mpmath.workdps(60):
        assert all(holds(true, point) for point in points), true
        require(not all(holds(false, point) for point in points), false)
    texts = renamed([true, false, *given], "x", random.choice("xxtu"))
    if random.random() < 0.4:
        texts = [each.replace(r"\le ", r"\leq ").replace(r"\ge ", r"\geq ") for each in texts]
    return Exercise(*texts[:2], texts[2:])


KINDS = [
    *(partial(inequality, row) for table in (TEXTBOOK, FAR_OUT, AT_A_CLOSED_END) for row in rows(table)),
    *matrices.ORDERINGS,
]
