"""From LaTeX to SymPy. It translates, and computes nothing that a verdict turns on.

Others use `claims.Statement`. `syntax/` parses, `symbols/` types each name from the givens, and `expressions/`
translates.
"""
