# 560 tiles of five random rotated textures.
# They are clustered as pixels and as rotation-invariant histograms, with each method's defaults.
dataset: {name: usc-sipi, classes: 5, pick: random, tile: 128}
methods:
  - {name: affinity-bdr, features: [{pca: 100}]}
  - {name: lsr, features: [{pca: 100}]}
  - {name: kmeans, features: [{pca: 100}]}
  - {name: lsr, label: lsr-lbp, features: [lbp]}
  - {name: knn, label: knn-lbp, features: [lbp]}
  - {name: kmeans, label: kmeans-lbp, features: [lbp]}
