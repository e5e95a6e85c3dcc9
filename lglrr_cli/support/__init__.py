"""Plumbing: the cache, atomic writes, memory, tiles, progress, words and calling plug-ins."""
