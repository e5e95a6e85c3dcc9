# Three random lines through the origin.
# Points lie on both sides of it. Each method has its defaults.
dataset: {name: lines, classes: 3, per_class: 100}
methods:
  - {name: affinity-bdr}
  - {name: sparse-affinity-bdr}
  - {name: bdr-b}
  - {name: ssc}
  - {name: lsr}
  - {name: kmeans}
repeats: 3
