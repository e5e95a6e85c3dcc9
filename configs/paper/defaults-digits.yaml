# Every vector method at its defaults. MNIST, 70 random test images of each digit.
dataset: {name: mnist, split: test, per_class: 70, choose: random}
methods: [ensc, dssc, ssc, ssc-omp, lrr, lsr1, bdr-b, sparse-affinity-bdr, affinity-bdr, scc, knn, kmeans]
repeats: 3
paper:
  title: Default parameters on MNIST, 70 random test images of each digit
  note: >-
    This experiment is ours. The defaults were chosen with labelled samples of this data set among
    others, so these are not held-out scores.
