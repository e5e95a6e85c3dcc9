# LGLRR and its rivals on sets of 20 images of one digit, with the paper's parameters.
# `split: sample` is 5,000 real digits that are installed with the package, so nothing is
# downloaded. For the paper's protocol (495 sets from the 10,000 test images), add
#     --set dataset.split=test
dataset: {name: mnist, split: sample, set_size: 20}
methods:
  - {name: lglrr, p: 10, C: 50, lambda: 1}
  - {name: lgssc, p: 10, C: 50}
  - {name: glrr-f, p: 10}
  - {name: grassmann-knn, p: 10, C: 50}
  - {name: knn, features: [mean]}
  - {name: kmeans, features: [mean]}
repeats: 3
seed: 0
