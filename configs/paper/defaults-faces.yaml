# Every vector method at its defaults. Extended Yale B, 10 random subjects.
dataset: {name: yale-b, size: 32, classes: 10, pick: random}
methods: [ensc, dssc, ssc, ssc-omp, lrr, lsr1, bdr-b, sparse-affinity-bdr, affinity-bdr, scc, knn, kmeans]
repeats: 3
paper:
  title: Default parameters on Extended Yale B, 10 random subjects
  note: >-
    This experiment is ours. The defaults were chosen with labelled samples of this data set among
    others, so these are not held-out scores.
