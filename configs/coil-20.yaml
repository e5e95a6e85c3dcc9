# All 1,440 images of the 20 objects, with each method's defaults.
dataset: {name: coil-20, size: 32}
methods:
  - {name: ensc}
  - {name: dssc}
  - {name: ssc-omp}
  - {name: lsr}
  - {name: knn}
  - {name: kmeans}
