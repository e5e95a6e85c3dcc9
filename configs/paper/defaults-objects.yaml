# Every vector method at its defaults. COIL-20, 10 random objects.
dataset: {name: coil-20, form: mat, classes: 10, pick: random}
methods: [ensc, dssc, ssc, ssc-omp, lrr, lsr1, bdr-b, sparse-affinity-bdr, affinity-bdr, scc, knn, kmeans]
repeats: 3
paper:
  title: Default parameters on COIL-20, 10 random objects
  note: >-
    This experiment is ours. The defaults were chosen with labelled samples of this data set among
    others, so these are not held-out scores.
