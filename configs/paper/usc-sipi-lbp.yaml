# The same textures as rotation-invariant histograms, with no method tuned.
dataset: {name: usc-sipi, classes: 5, pick: random, tile: 128}
methods:
  - {name: affinity-bdr, features: &histograms [lbp]}
  - {name: affinity-bdr, label: no-block-penalty, gamma: 0, features: *histograms}
  - {name: bdr-b, affinity: keep_mass, features: *histograms}
  - {name: ssc, features: *histograms}
  - {name: lsr1, features: *histograms}
  - {name: ensc, features: *histograms}
  - {name: knn, features: *histograms}
  - {name: kmeans, normalize: true, features: *histograms}
merge_duplicates: false
repeats: 3
paper:
  title: USC-SIPI rotated textures, as LBP histograms
  note: >-
    This experiment is ours. It has the draws of usc-sipi, and shows what the features do.
    `no-block-penalty` is affinity-BDR at gamma 0, and LSR has the same affinity as both.
