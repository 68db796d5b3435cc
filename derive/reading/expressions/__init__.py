"""The value of each construct, as a SymPy expression. Others make a scope with `constructs.CONSTRUCTS`.

A construct reads its own parts through that scope, so the modules need not import each other in a circle.
"""
