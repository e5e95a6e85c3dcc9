"""Judging labels without the truth, and labels for new samples."""
