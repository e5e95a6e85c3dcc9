"""Choosing without labels: candidates, their ranking, and the verdict."""
