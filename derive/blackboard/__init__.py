"""Derivations as a teacher writes them: lines with reasons, each of which can be verified alone.

Others use the moves in `derivation`, the `Formula` that they end in, the shared `letters`, `Model` and `estimate`.
Whole methods are made of those moves: `slopes`, `likelihood`, `optimum`, `posterior` and `integration`, on `laws`.
"""
