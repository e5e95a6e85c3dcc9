# Five methods at their defaults, on three small data sets that need no download.
# `digits` are real handwritten ones, from MNIST. The other two are synthetic.
datasets:
  - {name: mnist, label: digits, classes: 5, per_class: 40, choose: random}
  - {name: lines, per_class: 30, noise: 0.1}
  - {name: subspaces, per_class: 30, noise: 0.5}
methods: [ensc, ssc-omp, lsr, knn, kmeans]
repeats: 3
