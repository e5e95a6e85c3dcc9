# Affinity-BDR paper: 560 tiles of five random rotated textures, with every method tuned.
dataset: {name: usc-sipi, classes: 5, pick: random, tile: 128}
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
  title: USC-SIPI rotated textures, as pixels
  note: >-
    The paper does not describe its dimension reduction, so every grid holds two. The default
    column uses all pixels, without PCA, so it can beat the grid.
    That its 560 images are tiles of 128 x 128 is our inference.
  claims:
    - id: B2
      says: Affinity-BDR is effective against its rivals on real data (within a point of the best).
      source: affinity-BDR paper; the threshold is ours
      conditions:
        - {of: [affinity-bdr], minus: [scc, ssc, lrr, lsr1, bdr-b, bdr-z], at_least: -1}
