# BDR paper: motion segmentation on Hopkins 155, with its authors' parameters.
dataset: {name: hopkins155}
methods:
  - &bdr {name: bdr-z, features: [ones], normalize: false, lambda: 0.07, gamma: 0.007, keep_mass: 0.7}
  - {<<: *bdr, label: bdr-z-textbook, set_strays_aside: false}
  - {<<: *bdr, name: bdr-b}
  - {<<: *bdr, name: bdr-b, label: bdr-b-textbook, set_strays_aside: false}
  - {name: bdr-z, label: bdr-z (default)}
  - {name: bdr-b, label: bdr-b (default)}
  - {name: kmeans, normalize: false}
merge_duplicates: false
paper:
  title: Hopkins 155, BDR
  note: >-
    BDR's parameters were **tuned on labels** by its authors. A cell is a sequence. The textbook
    rows use the plain normalised cut, and the others our default, which sets strays aside.
    The default column has every parameter at its default, and the bare coordinates.
  tolerance: 0.5  # One sequence that tips over moves a mean by tenths of a point.
  published:
    - source: BDR paper
      within: 0.15
      errors:
        bdr-z: {all: 0.93}
        bdr-z-textbook: {all: 0.93}
        bdr-b: {all: 1.22}
        bdr-b-textbook: {all: 1.22}
