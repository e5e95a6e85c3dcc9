# Faces with half the samples negated, which leaves them on their subspaces.
dataset: {name: yale-b, size: 32, classes: 10}
sweep: {dataset.negate: [0, 0.5]}
methods:
  - {name: sparse-affinity-bdr}
  - {name: affinity-bdr}
  - {name: bdr-b, affinity: keep_mass}
  - {name: knn}
  - {name: kmeans, normalize: true}
merge_duplicates: false
repeats: 3
paper:
  title: Extended Yale B, the first 10 subjects, with and without signs
  note: >-
    This experiment is ours. BDR has its authors' affinity and k-means sees unit rows. All else is
    at the defaults, which were chosen with these labels.
