"""Minimisers. They see an objective, never a model."""
