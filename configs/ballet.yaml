# Ballet moves, in sets of 12 consecutive frames.
# This protocol is ours, not the LGLRR paper's.
# The files must be fetched by hand; a run without them says how.
dataset: {name: ballet, size: 20, window: 12}
methods:
  - {name: lglrr, p: 6}
  - {name: glrr-f, p: 6}
  - {name: grassmann-knn, p: 6}
  - {name: kmeans, features: [mean]}
