# LGLRR paper: 495 sets of 20 MNIST test digits, with its parameters.
dataset: {name: mnist, split: test, set_size: 20}
methods:
  - {name: lglrr, p: 10, C: 50, lambda: 1}
  - {name: lgssc, p: 10, C: 50}
  - {name: glrr-f, p: 10}
  - {name: ssc, features: &one-vector [flatten, {pca: 383}]}
  - {name: lrr, features: *one-vector}
  - {name: grassmann-knn, p: 10, C: 50}
  - {name: kmeans, normalize: true, features: [mean]}
merge_duplicates: false
repeats: 5
paper:
  title: MNIST, 495 sets of 20 images
  note: >-
    LGLRR has the paper's parameters and the others their defaults. These sets are too easy to
    rank methods: see the k-means of their mean images.
  claims:
    - id: A1
      says: Nearly every method does very well on MNIST (all but one at 95% or more).
      source: LGLRR paper; the threshold is ours
      conditions:
        - {of: [lglrr, glrr-f, ssc, lrr], at_least: 95, but: 1}
