# 200 each of the rotated digits 7, 8 and 9.
# The draw is the affinity-BDR paper's. Each method has its defaults.
dataset: {name: rotated-mnist, classes: 3, pick: last, per_class: 200, choose: random}
methods:
  - {name: affinity-bdr}
  - {name: ssc}
  - {name: lsr}
  - {name: knn}
  - {name: kmeans}
