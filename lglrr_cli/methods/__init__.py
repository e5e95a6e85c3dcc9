"""The clustering methods, as scikit-learn estimators."""

from importlib import import_module
from typing import Any

# Estimator class: its module in this package.
ESTIMATORS = {
    "LGLRR": "lglrr",
    "LGSSC": "lgssc",
    "GLRRF": "glrr_f",
    "GrassmannKNN": "grassmann_knn",
    "AffinityBDR": "affinity_bdr",
    "SparseAffinityBDR": "sparse_affinity_bdr",
    "BDR": "bdr",
    "SSC": "ssc",
    "LRR": "lrr",
    "LSR": "lsr",
    "SCC": "scc",
    "EnSC": "ensc",
    "SSCOMP": "ssc_omp",
    "DSSC": "dssc",
    "KNN": "knn",
    "KMeans": "kmeans",
}

# Name in configs: the estimator class, and the settings that the name fixes.
METHODS: dict[str, tuple[str, dict[str, Any]]] = {
    "lglrr": ("LGLRR", {}),
    "lgssc": ("LGSSC", {}),
    "glrr-f": ("GLRRF", {}),
    "grassmann-knn": ("GrassmannKNN", {}),
    "affinity-bdr": ("AffinityBDR", {}),
    "sparse-affinity-bdr": ("SparseAffinityBDR", {}),
    "bdr": ("BDR", {}),
    "bdr-b": ("BDR", {"variant": "B"}),
    "bdr-z": ("BDR", {"variant": "Z"}),
    "ssc": ("SSC", {}),
    "lrr": ("LRR", {}),
    "lsr": ("LSR", {}),
    "lsr1": ("LSR", {"variant": 1}),
    "lsr2": ("LSR", {"variant": 2}),
    "scc": ("SCC", {}),
    "ensc": ("EnSC", {}),
    "ssc-omp": ("SSCOMP", {}),
    "dssc": ("DSSC", {}),
    "knn": ("KNN", {}),
    "kmeans": ("KMeans", {}),
}


def estimator_class(name: str) -> Any:
    return getattr(import_module(f"{__name__}.{ESTIMATORS[name]}"), name)
