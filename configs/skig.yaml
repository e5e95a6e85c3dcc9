# Hand gestures, with a set for each clip.
# This protocol is ours, not the LGLRR paper's.
# The files must be fetched by hand; a run without them says how.
dataset: {name: skig, camera: rgb, size: [24, 32]}
methods:
  - {name: lglrr, p: 10}
  - {name: glrr-f, p: 10}
  - {name: grassmann-knn, p: 10}
  - {name: kmeans, features: [mean]}
