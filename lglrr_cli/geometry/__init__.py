"""Batched geometry of the Grassmann manifold."""
