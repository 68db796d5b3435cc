"""Probabilities, moments and densities, and the laws that the givens state."""
