"""Perturbations: small immutable values, each from a `Space` that can be drawn from and shrunk."""
