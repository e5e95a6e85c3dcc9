# LGLRR paper: how many iterations its solver takes on the 495 MNIST sets, and how many ours.
dataset: {name: mnist, split: test, set_size: 20}
methods:
  - {name: lglrr, label: ladm, solver: ladm, p: 10, C: 50, lambda: 1, max_iter: 1000}
  - {name: lglrr, label: admm, solver: admm, p: 10, C: 50, lambda: 1}
  - {name: grassmann-knn, p: 10, C: 50}
merge_duplicates: false
paper:
  title: Convergence on MNIST
  note: >-
    The paper's algorithm box was not available to us, so the constants of ladm are those of a
    co-author's public solver.
  figures: [convergence]
  claims:
    - id: A5
      says: The paper's solver converges in about 20 iterations (within 40).
      source: LGLRR paper; the threshold is ours
      conditions:
        - {measure: iterations, of: [ladm], at_most: 40}
