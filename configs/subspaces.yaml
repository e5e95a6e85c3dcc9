# Five random subspaces under growing noise.
# Each method has its defaults.
dataset: {name: subspaces, classes: 5, per_class: 50, dimension: 4, ambient: 30}
sweep: {dataset.noise: [0, 0.3, 0.6]}
methods:
  - {name: ssc}
  - {name: ensc}
  - {name: ssc-omp}
  - {name: lsr}
  - {name: lrr}
  - {name: knn}
  - {name: kmeans}
repeats: 3
