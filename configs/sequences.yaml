# 80 recordings of a watch's motion sensors, as subspaces of frames and of stacked frames.
# Each method has its defaults.
dataset: {name: sequences, collection: basic-motions}
methods:
  - {name: lglrr}
  - {name: lglrr, label: lglrr-stacked, features: [stack]}
  - {name: kmeans, features: [weighted]}
repeats: 3
