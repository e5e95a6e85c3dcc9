# BDR and LSR papers: BDR's rivals on Hopkins 155, with their authors' parameters.
dataset: {name: hopkins155}
methods:
  - &ssc
    name: ssc
    normalize: false
    affine: true
    alpha: 800
    early_stop: true
    max_iter: 200
    keep_mass: 0.7
  - {<<: *ssc, label: ssc-textbook, set_strays_aside: false}
  - &lrr {name: lrr, features: [ones], normalize: false, lambda: 4, affinity: angular, ncut: degree}
  - {<<: *lrr, label: lrr-textbook, set_strays_aside: false}
  - &lsr
    name: lsr1
    features: [{pca: {components: 12, centre: mixture}}, ones]
    normalize: false
    lambda: 0.0048
    affinity: symmetric
    ncut: degree
  - {<<: *lsr, label: lsr1-textbook, set_strays_aside: false}
  - {name: scc, normalize: false, affine: true, d: 3}
  - {name: ssc, label: ssc (default)}
  - {name: lrr, label: lrr (default)}
  - {name: lsr1, label: lsr1 (default)}
  - {name: knn, normalize: false}
  - {name: kmeans, normalize: false}
merge_duplicates: false
paper:
  title: Hopkins 155, BDR's rivals
  note: >-
    The parameters of SSC, LRR and LSR were **tuned on labels** by their authors; SCC's d is our
    choice. A cell is a sequence. SSC stops by its authors' rule, at 200 rounds at the latest. The
    textbook rows use the plain normalised cut, and the others our default, which sets strays aside.
    The default column has every parameter at its default, and the bare coordinates.
  tolerance: 0.5  # One sequence that tips over moves a mean by tenths of a point.
  published:
    - source: BDR paper
      within: 0.3
      errors: {ssc: {all: 2.18}, ssc-textbook: {all: 2.18}, lrr: {all: 1.59}, lrr-textbook: {all: 1.59}}
    - {source: BDR paper, within: 0.6, errors: {scc: {all: 4.39}}}
    - source: LSR paper, whose error is one minus purity, over 156 sequences
      within: 0.3
      errors: {lsr1: {all: 2.50}, lsr1-textbook: {all: 2.50}}
