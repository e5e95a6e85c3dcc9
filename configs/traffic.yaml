# The 254 UCSD highway clips, in three classes of traffic.
# The frames and LGLRR's parameters are the LGLRR paper's.
# The other methods have their default parameters.
dataset: {name: traffic, size: 24}
methods:
  - {name: lglrr, features: [standardize], p: 10, C: 61, lambda: 1.5}
  - {name: glrr-f, features: [standardize], p: 10}
  - {name: grassmann-knn, features: [standardize], p: 10, C: 61}
  - {name: ssc, features: &one-vector [standardize, {flatten: 42}, {pca: 147}]}
  - {name: lrr, features: *one-vector}
  - {name: kmeans, features: [standardize, mean]}
