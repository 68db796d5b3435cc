"""Proofreading lecture notes: every formula is read in the light of what the document has said before it."""

from derive.proofreading.findings import Finding, check_file

__all__ = ["Finding", "check_file"]
