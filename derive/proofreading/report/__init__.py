"""From documents to findings, and findings as text, JSON and a page.

Others use `findings`, `work`, `output` and `page`.
"""
