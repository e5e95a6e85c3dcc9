"""Functions from arrays to a `Solution`."""
