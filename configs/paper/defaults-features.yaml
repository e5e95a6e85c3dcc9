# Every vector method at its defaults. UCLA dynamic textures, ready-made features.
dataset: {name: ucla-features}
methods: [ensc, dssc, ssc, ssc-omp, lrr, lsr1, bdr-b, sparse-affinity-bdr, affinity-bdr, scc, knn, kmeans]
repeats: 3
paper:
  title: Default parameters on UCLA dynamic textures, ready-made features
  note: >-
    This experiment is ours. The defaults were chosen with labelled samples of this data set among
    others, so these are not held-out scores.
