# A stand-in for DynTex++: synthetic clips that pan across still textures.
dataset: {name: sipi-pans, pick: random, per_class: 50, choose: random}
sweep: {dataset.classes: [3, 5, 10]}
methods:
  - {name: lglrr, p: 10, C: 50, lambda: 1}
  - {name: glrr-f, p: 10}
  - {name: ssc, features: &one-vector [flatten, {pca: 77}]}
  - {name: lrr, features: *one-vector}
  - {name: grassmann-knn, p: 10, C: 50}
  - {name: kmeans, normalize: true, features: [mean]}
merge_duplicates: false
repeats: 2
paper:
  title: Synthetic pans across USC-SIPI textures
  stands_in_for: DynTex++
  note: LGLRR has the paper's parameters for DynTex++, and the others their defaults.
