"""What the estimators share: stages, the kinds of input, and the way from a graph to labels."""
