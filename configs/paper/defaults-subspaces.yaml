# Every vector method at its defaults. Noisy synthetic subspaces that intersect, or do not.
dataset: {name: subspaces, classes: 5, per_class: 60, dimension: 5, noise: 0.2}
sweep: {dataset.ambient: [9, 40]}
methods: [ensc, dssc, ssc, ssc-omp, lrr, lsr1, bdr-b, sparse-affinity-bdr, affinity-bdr, scc, knn, kmeans]
repeats: 3
paper:
  title: Default parameters on synthetic subspaces
  note: >-
    This experiment is ours. Five subspaces of dimension 5 intersect in 9 dimensions, and are
    independent in 40. The defaults were chosen on similar data, among others.
