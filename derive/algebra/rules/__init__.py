"""The rules of the normal form, in one table. Others apply them through `normal.normal_form`.

A rule takes an expression and its givens, and calls `normal_form` for the parts. The first that fits is taken.
"""

import sympy
from sympy import Add, Indexed, KroneckerDelta, Mul, exp, gamma, log
from sympy.core.function import AppliedUndef

from derive.algebra.normal import RULES
from derive.algebra.operators import (
    Approach,
    At,
    Determinant,
    Inverse,
    Maximum,
    MultipleIntegral,
    Slope,
    Vector,
)
from derive.algebra.primitives import Primitive, normal_cdf
from derive.algebra.rules import elementary, integrals, limits, sums

RULES += (
    (Add, elementary.normal_addition),
    (Mul, elementary.normal_product),
    (exp, elementary.normal_exponential),
    (sympy.Pow, elementary.normal_power),
    (Indexed, elementary.normal_entry),
    (log, elementary.normal_logarithm),
    (sympy.Sum, sums.normal_sum),
    (sympy.Product, sums.normal_product),
    (Maximum, sums.normal_maximum),
    (Vector, sums.normal_vector),
    (sympy.Integral, integrals.normal_integral),
    (MultipleIntegral, integrals.normal_multiple_integral),
    (Approach, limits.normal_limit),
    ((sympy.Derivative, Slope, At), elementary.normal_derivative),
    ((sympy.Abs, sympy.sign), elementary.normal_magnitude),
    (KroneckerDelta, elementary.normal_delta),
    (gamma, elementary.normal_gamma),
    (sympy.binomial, elementary.normal_binomial),
    (sympy.Piecewise, elementary.normal_cases),
    ((sympy.Max, sympy.Min), elementary.normal_extreme),
    (normal_cdf, elementary.normal_phi),
    ((Primitive, *elementary.IN_SIMPLER_TERMS), elementary.normal_rewritten),
    ((AppliedUndef, sympy.polygamma, sympy.sin, sympy.cos, sympy.tan, sympy.atan), elementary.normal_opaque),
    ((sympy.asin, sympy.acos, sympy.asinh, sympy.acosh, sympy.atanh, sympy.erfinv), elementary.normal_opaque),
    ((Determinant, Inverse, sympy.floor, sympy.ceiling), elementary.normal_opaque),
)
