"""Computing cells: here, in child processes or on a Dask cluster."""
