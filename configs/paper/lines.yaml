# Affinity-BDR paper: three random lines through the origin, with points on both sides of it.
dataset: {name: lines, classes: 3, per_class: 100}
methods:
  - {name: bdr-b, affinity: keep_mass}
  - {name: affinity-bdr}
  - {name: affinity-bdr, label: no-block-penalty, gamma: 0}
  - {name: lsr1}
  - {name: sparse-affinity-bdr}
  - {name: knn}
  - {name: kmeans, normalize: true}
merge_duplicates: false
repeats: 20
paper:
  title: Three lines in three dimensions
  note: >-
    BDR has its authors' affinity, k-means sees unit rows, and all else is at its default. A block
    is a connected component of the affinity. At unit length the samples are six points, so ties
    decide the graph of `knn`.


    `no-block-penalty` is affinity-BDR at gamma 0. It and LSR are right too, under the same
    affinity: the penalty earns the three blocks, but no accuracy.
  figures: [points]
  claims:
    - id: B1
      says: >-
        On the lines BDR's affinity has six blocks and it mis-clusters, while affinity-BDR's has
        three and it is right.
      source: affinity-BDR paper; the thresholds are ours
      conditions:
        - {measure: blocks, of: [bdr-b], at_least: 5.5, at_most: 6.5}
        - {measure: blocks, of: [affinity-bdr], at_least: 2.5, at_most: 3.5}
        - {of: [bdr-b], at_most: 90}
        - {of: [affinity-bdr], at_least: 99}
