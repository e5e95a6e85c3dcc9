# BDR paper: the faces of 2 to 10 random people, with the authors' parameters.
dataset: {name: yale-b, size: 32, pick: random}
sweep: {dataset.classes: [2, 3, 5, 8, 10]}
methods:
  - {name: bdr-b, lambda: 50, gamma: 1, keep_mass: 0.4}
  - {name: bdr-z, lambda: 50, gamma: 1, keep_mass: 0.4}
  - {name: ssc, model: outlier, alpha: 20, keep_mass: 1, early_stop: true, max_iter: 200}
  # Its authors' 0.18, for pixels from 0 to 1; these go up to 255.
  - {name: lrr, normalize: false, lambda: 7.06e-4, affinity: angular, ncut: degree}
  - {name: bdr-b, label: bdr-b (default)}
  - {name: bdr-z, label: bdr-z (default)}
  - {name: ssc, label: ssc (default)}
  - {name: lrr, label: lrr (default)}
  - {name: knn}
  - {name: kmeans, normalize: true}
merge_duplicates: false
repeats: 20
paper:
  title: Extended Yale B at 32 x 32
  note: >-
    The parameters of BDR, SSC and LRR were **tuned on labels** by their authors. The paper's 20
    draws of subjects are not available, so ours are others, and the margin allows for that. Faces
    have unit length, except for LRR, whose lambda of 0.18 we take to assume pixels from 0 to 1. SSC
    stops at its authors' 200 rounds, so it counts as unconverged. The default column has every
    parameter at its default.
  published:
    - source: BDR paper
      within: 1.5
      errors:
        bdr-b: {classes=2: 3.28, classes=3: 3.02, classes=5: 4.45, classes=8: 3.08, classes=10: 2.95}
        bdr-z: {classes=2: 2.97, classes=3: 1.15, classes=5: 3.00, classes=8: 4.46, classes=10: 4.04}
        ssc: {classes=2: 1.64, classes=3: 3.26, classes=5: 6.30, classes=8: 8.94, classes=10: 10.09}
        lrr: {classes=2: 5.39, classes=3: 6.04, classes=5: 8.13, classes=8: 6.79, classes=10: 9.49}
