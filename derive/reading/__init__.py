"""From LaTeX to SymPy. It translates, and computes nothing that a verdict turns on.

`claims.Statement` is the way in. `syntax/` parses, `symbols/` types each name from the givens, and `expressions/`
translates. Checking may use any module, to look at how a claim is written. Others use `syntax/` and `errors`,
which need no SymPy.
"""
