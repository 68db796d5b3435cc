"""From LaTeX to SymPy. It translates, and computes nothing that a verdict turns on.

`syntax` gives the layout, `symbols` says what each name is, and `expressions` gives the value of each construct.
`claims` joins them, and is what others use.
"""
