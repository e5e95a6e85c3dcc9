"""From coefficients to an affinity, to labels, to scores."""
