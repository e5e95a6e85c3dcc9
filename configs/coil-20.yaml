# All 1,440 images of the 20 COIL-20 objects.
# Each method has its defaults.
dataset: {name: coil-20, size: 32}
methods:
  - {name: ensc}
  - {name: dssc}
  - {name: ssc-omp}
  - {name: lsr}
  - {name: knn}
  - {name: kmeans}
