"""Proofreading lecture notes: every formula is read in the light of what the document has said before it.

Others use `check_file`. The command and the pytest plugin also use `findings`, `passages`, `output` and `page`.
"""

from derive.proofreading.findings import Finding, check_file

__all__ = ["Finding", "check_file"]
