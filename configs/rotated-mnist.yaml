# 200 each of the digits 7, 8 and 9, as in the affinity-BDR paper, with each method's defaults.
dataset: {name: rotated-mnist, classes: 3, pick: last, per_class: 200, choose: random}
methods:
  - {name: affinity-bdr}
  - {name: ssc}
  - {name: lsr}
  - {name: knn}
  - {name: kmeans}
