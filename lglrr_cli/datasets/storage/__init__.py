"""Finding, fetching, unpacking and decoding files, and the cache that keeps the results."""
