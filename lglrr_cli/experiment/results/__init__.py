"""What a run stores: cells, tables and HDF5, and which files in a folder are ours."""

from lglrr_cli.experiment.results.results_file import FORMAT_VERSION, Results

__all__ = ["FORMAT_VERSION", "Results"]
