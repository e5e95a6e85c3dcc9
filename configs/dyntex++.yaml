# 50 random clips of each of a few dynamic textures.
# The parameters are the LGLRR paper's.
# The files must be fetched by hand; a run without them says how.
dataset: {name: dyntex++, classes: 3, pick: random, per_class: 50, choose: random}
methods:
  - {name: lglrr, p: 10, C: 50, lambda: 1}
  - {name: glrr-f, p: 10}
  - {name: grassmann-knn, p: 10, C: 50}
  - {name: kmeans, features: [mean]}
sweep: {dataset.classes: [3, 5, 10]}
