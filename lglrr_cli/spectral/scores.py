"""How well labels agree with the true classes."""

import numpy as np
from scipy.optimize import linear_sum_assignment
from sklearn.metrics import adjusted_rand_score, normalized_mutual_info_score
from sklearn.metrics.cluster import contingency_matrix

from lglrr_cli.arrays import Array, Ints
from lglrr_cli.samples import has_class


def accuracy(truth: Array, labels: Ints) -> float:
    """The share of samples right under the best one-to-one matching; the label -1 is wrong."""
    assigned = labels >= 0
    counts = contingency_matrix(truth[assigned], labels[assigned])
    return float(counts[linear_sum_assignment(counts, maximize=True)].sum() / len(labels))


def scores(truth: Array, labels: Ints) -> dict[str, float]:
    """Accuracy, NMI (arithmetic mean) and ARI, as fractions, over the samples that have a class."""
    known = has_class(truth)
    truth, labels = np.asarray(truth)[known], labels[known]
    classes = np.unique(truth, return_inverse=True)[1]
    # Unassigned samples count as clusters of one, or together they could pass for a class.
    apart = np.where(labels < 0, -1 - np.arange(len(labels)), labels)
    return {
        "accuracy": accuracy(classes, labels),
        "nmi": float(normalized_mutual_info_score(classes, apart)),
        "ari": float(adjusted_rand_score(classes, apart)),
    }
