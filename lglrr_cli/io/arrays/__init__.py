"""Array files: NPY, NPZ, MAT, HDF5 and Matrix Market."""
