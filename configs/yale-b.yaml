# The faces of five random people of Extended Yale B.
# BDR, SSC and LRR have the parameters that their authors tuned on this data set; the others
# have their defaults.
dataset: {name: yale-b, size: 32, classes: 5, pick: random}
methods:
  - {name: bdr-b, lambda: 50, gamma: 1, keep_mass: 0.4}
  - {name: bdr-z, lambda: 50, gamma: 1, keep_mass: 0.4}
  # SSC's authors stop after 200 rounds, so expect a warning that it did not converge.
  - {name: ssc, model: outlier, alpha: 20, keep_mass: 1, early_stop: true, max_iter: 200}
  # LRR's lambda of 0.18 suits pixels from 0 to 1, not unit vectors; these go up to 255.
  - {name: lrr, normalize: false, lambda: 0.000706, affinity: angular, ncut: degree}
  - {name: lsr}
  - {name: kmeans}
