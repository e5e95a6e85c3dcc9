# A stand-in for rotated MNIST: the digits 7, 8 and 9, rotated by us.
dataset: {name: mnist-turned, classes: 3, pick: last, per_class: 200, choose: random}
sweep:
  features: [{pca: 20}, {pca: 100}]
methods:
  - {name: affinity-bdr, sweep: {gamma: "log:1e-4:10:6"}}
  - {name: sparse-affinity-bdr, sweep: &relaxed {lambda: [5, 50], gamma: [0.01, 0.1, 1]}}
  - {name: bdr-b, affinity: keep_mass, sweep: *relaxed}
  - {name: bdr-z, affinity: keep_mass, sweep: *relaxed}
  - {name: scc, sweep: {d: [1, 2, 3, 4, 6, 9]}}
  - {name: ssc, sweep: {alpha: "log:2.5:80:6"}}
  - {name: lrr, sweep: {lambda: "log:0.1:10:6"}}
  - {name: lsr1, sweep: {lambda: "log:0.001:100:6"}}
  - {name: knn, sweep: {n_neighbors: [3, 5, 8, 12, 20, 30]}}
  - {name: kmeans, normalize: true}
merge_duplicates: false
repeats: 3
paper:
  tolerance: 3  # Near chance, rounding alone moves a mean by over a point.
  title: MNIST digits that we rotate
  note: >-
    The methods and grids are those of the experiment that it stands in for. The default column
    uses all pixels, without PCA, so it can beat the grid.
  stands_in_for: rotated MNIST
