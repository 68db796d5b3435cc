"""Derivations as a teacher writes them: lines with reasons, each of which can be verified alone."""
