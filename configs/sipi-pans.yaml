# Synthetic clips that pan across still textures.
# The draw is that of dyntex++.yaml.
# They are not DynTex++, and their scores say nothing about it.
dataset: {name: sipi-pans, classes: 5, pick: random, per_class: 50, choose: random}
methods:
  - {name: lglrr, p: 10, C: 50, lambda: 1}
  - {name: glrr-f, p: 10}
  - {name: grassmann-knn, p: 10, C: 50}
  - {name: kmeans, features: [mean]}
repeats: 3
