# A stand-in for rotated MNIST: the digits 7, 8 and 9, rotated by us.
dataset: {name: mnist-turned, classes: 3, pick: last, per_class: 200, choose: random}
sweep:
  features: [{pca: 20}, {pca: 30}, {pca: 100}]
  # The own affinity of each method below, and the doubly stochastic one.
  affinity: [symmetric, keep_mass, keep_mass, angular, doubly_stochastic]
  keep_mass: [null, 0.5, 1, null, null]
paired: [affinity, keep_mass]
methods:
  - {name: affinity-bdr, sweep: {gamma: [1e-6, 1e-4, 0.01, 1, 10]}}
  - {name: affinity-bdr, label: no-block-penalty, gamma: 0}
  - {name: sparse-affinity-bdr, sweep: &relaxed {lambda: [5, 50], gamma: [0.01, 0.1, 1]}}
  - {name: bdr-b, sweep: *relaxed}
  - {name: bdr-z, sweep: *relaxed}
  - {name: scc, sweep: {d: [2, 3, 4, 6, 9]}}
  - {name: ssc, sweep: {alpha: [2.5, 5, 10, 20, 80]}}
  - {name: lrr, sweep: {lambda: [0.1, 0.6, 1.5, 4, 10]}}
  - {name: lsr1, sweep: {lambda: [0.001, 0.1, 1, 10, 100]}}
  - {name: knn, sweep: {n_neighbors: [3, 5, 8, 12, 20]}}
  - {name: kmeans, normalize: true}
merge_duplicates: false
repeats: 3
paper:
  tolerance: 3  # Near chance, rounding alone moves a mean by over a point.
  title: MNIST digits that we rotate
  note: >-
    The methods and grids are those of the experiment that it stands in for. The default column uses
    all pixels and the method's own affinity, so it can beat the grid. `no-block-penalty` is
    affinity-BDR at gamma 0.


    Chance is 33%. The penalty earns a little here: affinity-BDR leads gamma 0 and LSR under each of
    the five affinities.
  stands_in_for: rotated MNIST
