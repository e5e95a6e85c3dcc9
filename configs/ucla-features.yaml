# Ready-made features of 200 clips of 50 dynamic textures.
# Each method has its defaults.
dataset: {name: ucla-features, grouping: 50}
methods:
  - {name: ssc}
  - {name: lsr}
  - {name: ensc}
  - {name: dssc}
  - {name: knn}
  - {name: kmeans}
