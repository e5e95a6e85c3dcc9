# LGLRR paper: 50 clips of each of 3 to 10 dynamic textures, with its parameters.
dataset: {name: dyntex++, pick: random, per_class: 50, choose: random}
sweep: {dataset.classes: "3:10:1"}
methods:
  - {name: lglrr, p: 10, C: 50, lambda: 1}
  - {name: glrr-f, p: 10}
  - name: ssc
    sweep: &papers-dimensions
      features:
        - [flatten, {pca: 27}]
        - [flatten, {pca: 43}]
        - [flatten, {pca: 68}]
        - [flatten, {pca: 77}]
        - [flatten, {pca: 78}]
        - [flatten, {pca: 87}]
        - [flatten, {pca: 97}]
        - [flatten, {pca: 98}]
  - {name: lrr, sweep: *papers-dimensions}
  - {name: grassmann-knn, p: 10, C: 50}
  - {name: kmeans, normalize: true, features: [mean]}
merge_duplicates: false
repeats: 3
paper:
  title: DynTex++, 3 to 10 classes
  note: >-
    The paper has one PCA dimension for each number of classes. SSC and LRR get the best of all
    eight, which can only favour them.
  claims:
    - id: A3
      says: On DynTex++, LGLRR is best for most numbers of classes.
      source: LGLRR paper
      conditions:
        - {of: [lglrr], minus: [glrr-f, ssc, lrr], at_least: 0, holds_on: most}
