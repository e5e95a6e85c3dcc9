# MNIST digits that we rotate, drawn as in rotated-mnist.
# Each method has its defaults.
# They are not the published rotated MNIST.
dataset: {name: mnist-turned, classes: 3, pick: last, per_class: 200, choose: random}
methods:
  - {name: affinity-bdr}
  - {name: ssc}
  - {name: lsr}
  - {name: knn}
  - {name: kmeans}
