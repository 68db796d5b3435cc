"""Identities and orderings of matrices, tried in numpy on matrices of small integers, singular ones among them."""

import re
from functools import partial
from types import SimpleNamespace

import numpy as np
from numpy import eye, outer
from numpy import trace as tr
from numpy.linalg import det, eigvalsh, inv, norm

from tests.derive.generated.exercise import Exercise, filled, numbers, require

# A, B, C are square, S and Q definite, P semidefinite, X has n rows and d columns, y has n entries, u, v, w have d.
_SQUARE = r"{} \in \mathbb{{R}}^{{d \times d}}"
_GIVENS = {
    **{name: [_SQUARE.format(name)] for name in "ABC"},
    **{name: [_SQUARE.format(name), rf"{name} \succ 0"] for name in "SQ"},
    **{name: [rf"{name} \in \mathbb{{R}}^d"] for name in "uvw"},
    "P": [_SQUARE.format("P"), r"P \succeq 0"],
    "X": [r"X \in \mathbb{R}^{n \times d}"],
    "y": [r"y \in \mathbb{R}^n"],
}


def _slope(function, at):
    """By a complex step, which is exact to rounding."""
    steps = 1e-30j * eye(at.size).reshape(-1, *at.shape)
    return np.reshape([function(at + step).imag * 1e30 for step in steps], at.shape)


def _least(matrix):
    return eigvalsh(matrix)[0].round(9)


# Left, right and wrong right side, with ' for a transpose; then the three in numpy, where `m` holds the letters.
IDENTITIES = [
    ("(A B)'", "B' A'", "A' B'", lambda m: ((m.A @ m.B).T, m.B.T @ m.A.T, m.A.T @ m.B.T)),
    (
        "(A + `a`B)^2",
        "A^2 + `a`A B + `a`B A + `a^2`B^2",
        "A^2 + `2a`A B + `a^2`B^2",
        lambda m: (
            (m.A + m.a * m.B) @ (m.A + m.a * m.B),
            m.A @ m.A + m.a * m.A @ m.B + m.a * m.B @ m.A + m.a**2 * m.B @ m.B,
            m.A @ m.A + 2 * m.a * m.A @ m.B + m.a**2 * m.B @ m.B,
        ),
    ),
    (
        "(S Q)^{-1}",
        "Q^{-1} S^{-1}",
        "S^{-1} Q^{-1}",
        lambda m: (inv(m.S @ m.Q), inv(m.Q) @ inv(m.S), inv(m.S) @ inv(m.Q)),
    ),
    ("(`a`S)^{-1}", "`1/a` S^{-1}", "`a`S^{-1}", lambda m: (inv(m.a * m.S), inv(m.S) / m.a, m.a * inv(m.S))),
    (
        "(S^{-1} + Q^{-1})^{-1}",
        "S (S + Q)^{-1} Q",
        "S + Q",
        lambda m: (inv(inv(m.S) + inv(m.Q)), m.S @ inv(m.S + m.Q) @ m.Q, m.S + m.Q),
    ),
    (
        "(S + u u')^{-1}",
        r"S^{-1} - \frac{S^{-1} u u' S^{-1}}{1 + u' S^{-1} u}",
        r"S^{-1} + \frac{S^{-1} u u' S^{-1}}{1 + u' S^{-1} u}",
        lambda m: (
            inv(m.S + outer(m.u, m.u)),
            inv(m.S) - (change := inv(m.S) @ outer(m.u, m.u) @ inv(m.S) / (1 + m.u @ inv(m.S) @ m.u)),
            inv(m.S) + change,
        ),
    ),
    (
        "(X' X + `a`I)^{-1} X'",
        "X' (X X' + `a`I)^{-1}",
        "X' (X X' + `a^2`I)^{-1}",
        lambda m: (
            inv(m.X.T @ m.X + m.a * eye(m.d)) @ m.X.T,
            *(m.X.T @ inv(m.X @ m.X.T + each * eye(m.n)) for each in (m.a, m.a**2)),
        ),
    ),
    (
        r"\tr(A B C)",
        r"\tr(C A B)",
        r"\tr(B A C)",
        lambda m: (tr(m.A @ m.B @ m.C), tr(m.C @ m.A @ m.B), tr(m.B @ m.A @ m.C)),
    ),
    (
        r"\tr(`a`A + `b`I)",
        r"`a`\tr(A) + `b`d",
        r"`a`\tr(A) + `b`",
        lambda m: (tr(m.a * m.A + m.b * eye(m.d)), m.a * tr(m.A) + m.b * m.d, m.a * tr(m.A) + m.b),
    ),
    (
        "u' A v",
        r"\tr(A v u')",
        r"\tr(A u v')",
        lambda m: (m.u @ m.A @ m.v, tr(m.A @ outer(m.v, m.u)), tr(m.A @ outer(m.u, m.v))),
    ),
    (r"\|A\|_F^2", r"\tr(A' A)", r"\tr(A^2)", lambda m: (norm(m.A) ** 2, tr(m.A.T @ m.A), tr(m.A @ m.A))),
    (
        r"\det(`a`A)",
        r"`a`^d \det(A)",
        r"`a` \det(A)",
        lambda m: (det(m.a * m.A), m.a**m.d * det(m.A), m.a * det(m.A)),
    ),
    (
        r"\det(I + `a`u v')",
        "1 + `a`v' u",
        "1 - `a`v' u",
        lambda m: (det(eye(m.d) + m.a * outer(m.u, m.v)), 1 + m.a * m.v @ m.u, 1 - m.a * m.v @ m.u),
    ),
    (
        r"\log\det(S Q)",
        r"\log\det S + \log\det Q",
        r"\log\det(S + Q)",
        lambda m: (np.log(det(m.S @ m.Q)), np.log(det(m.S)) + np.log(det(m.Q)), np.log(det(m.S + m.Q))),
    ),
    (
        r"\|y - X w\|^2",
        "y' y - 2 w' X' y + w' X' X w",
        "y' y - w' X' y + w' X' X w",
        lambda m: (
            norm(m.y - m.X @ m.w) ** 2,
            *(m.y @ m.y - each * m.w @ m.X.T @ m.y + m.w @ m.X.T @ m.X @ m.w for each in (2, 1)),
        ),
    ),
    (
        "(u - v)' A (u - v)",
        "u' A u - u' (A + A') v + v' A v",
        "u' A u - 2 u' A v + v' A v",
        lambda m: (
            (m.u - m.v) @ m.A @ (m.u - m.v),
            *(m.u @ m.A @ m.u - m.u @ each @ m.v + m.v @ m.A @ m.v for each in (m.A + m.A.T, 2 * m.A)),
        ),
    ),
    (
        r"\nabla_{w} (w' A w + `a`v' w)",
        "(A + A') w + `a`v",
        "2 A w + `a`v",
        lambda m: (
            _slope(lambda w: w @ m.A @ w + m.a * m.v @ w, m.w),
            *(each @ m.w + m.a * m.v for each in (m.A + m.A.T, 2 * m.A)),
        ),
    ),
    (
        r"\nabla_{w} \left(\|X w - y\|^2 + `a`\|w\|^2\right)",
        "2 X' (X w - y) + `2a`w",
        "2 X' (X w - y) + `a`w",
        lambda m: (
            _slope(lambda w: np.sum((m.X @ w - m.y) ** 2) + m.a * w @ w, m.w),
            *(2 * m.X.T @ (m.X @ m.w - m.y) + each * m.a * m.w for each in (2, 1)),
        ),
    ),
    (
        r"\frac{\partial}{\partial A} \tr(A B)",
        "B'",
        "B",
        lambda m: (_slope(lambda A: tr(A @ m.B), m.A), m.B.T, m.B),
    ),
    (
        r"\nabla_{A} (u' A v)",
        "u v'",
        "v u'",
        lambda m: (_slope(lambda A: m.u @ A @ m.v, m.A), outer(m.u, m.v), outer(m.v, m.u)),
    ),
]
# A true claim, a false one, and whether each holds.
INEQUALITIES = [
    (r"X' X \succeq 0", r"X' X \succ 0", lambda m: ((low := _least(m.X.T @ m.X)) >= 0, low > 0)),
    (r"A A' \succeq 0", r"A A' \succ 0", lambda m: ((low := _least(m.A @ m.A.T)) >= 0, low > 0)),
    (
        r"P + `a`I \succ 0",
        r"`a`P \succ 0",
        lambda m: (_least(m.P + m.a * eye(m.d)) > 0, _least(m.a * m.P) > 0),
    ),
    (r"A' S A \succeq 0", r"A' S A \succ 0", lambda m: ((low := _least(m.A.T @ m.S @ m.A)) >= 0, low > 0)),
    (r"\det(P) \ge 0", r"\det(P) > 0", lambda m: ((size := det(m.P).round(6)) >= 0, size > 0)),
    (r"\det(A' A) \ge 0", r"\det(A' A) > 0", lambda m: ((size := det(m.A).round(6) ** 2) >= 0, size > 0)),
    (
        r"(u' v)^2 \le \|u\|^2 \|v\|^2",
        r"u' v \le \|u\|^2 \|v\|^2",
        lambda m: ((m.u @ m.v) ** 2 <= (top := (m.u @ m.u) * (m.v @ m.v)), m.u @ m.v <= top),
    ),
    (r"\tr(S Q) > 0", r"\tr(S A) \ge 0", lambda m: (tr(m.S @ m.Q) > 0, tr(m.S @ m.A) >= 0)),
]


def _points(random, constants):
    draw = np.random.default_rng(random.getrandbits(32)).integers
    for _ in range(40):
        n, d = draw(1, 5, 2)
        point = {name: draw(-2, 3, (d, d)).astype(float) for name in "ABCSQP"}
        point |= {name: point[name] @ point[name].T + (name != "P") * eye(d) for name in "SQP"}
        point |= {
            name: draw(-4, 5, size) / 4 for name, size in zip("uvwyX", (d, d, d, n, (n, d)), strict=True)
        }
        yield SimpleNamespace(n=n, d=d, **point, **constants)


def _written(random, true, false, constants):
    """In one author's notation, with the givens of its letters."""
    letter = re.compile(rf"(?<![A-Za-z\\])[{''.join(_GIVENS)}](?![A-Za-z])")
    pair = [filled(each, constants) for each in (true, false)]
    given = [each for name in sorted(set(letter.findall(" ".join(pair)))) for each in _GIVENS[name]]
    transpose = random.choice([r"^\top", r"^{\top}", "^T", r"^{\mathsf{T}}"])
    trace = random.choice([r"\operatorname{tr}", r"\mathrm{tr}", r"\operatorname{Tr}"])
    is_bold = random.choice([str.islower, str.isalpha, str.isdigit])
    texts = [
        letter.sub(lambda found: rf"\mathbf{{{found[0]}}}" if is_bold(found[0]) else found[0], each)
        .replace("'", transpose)
        .replace(r"\tr(", f"{trace}(")
        for each in (*pair, *given)
    ]
    return Exercise(*texts[:2], texts[2:])


def identity(row, random):
    left, right, wrong, sides = row
    constants = numbers(random)
    found = [sides(point) for point in _points(random, constants)]
    assert all(np.allclose(first, second) for first, second, _ in found), left
    require(not all(np.allclose(first, third) for first, _, third in found), left)
    return _written(random, f"{left} = {right}", f"{left} = {wrong}", constants)


def ordering(row, random):
    true, false, truths = row
    constants = numbers(random)
    found = [truths(point) for point in _points(random, constants)]
    assert all(first for first, _ in found), true
    require(not all(second for _, second in found), false)
    return _written(random, true, false, constants)


KINDS = [partial(identity, row) for row in IDENTITIES]
ORDERINGS = [partial(ordering, row) for row in INEQUALITIES]
