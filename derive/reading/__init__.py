"""From LaTeX to SymPy: `syntax` parses, and `claims` gives the symbols their meaning."""
