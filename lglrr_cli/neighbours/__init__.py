"""Nearest neighbours of vectors and of bases, their graphs, and near copies."""
