# Sets of only 3 or 4 MNIST digits, which are hard enough to rank methods.
dataset: {name: mnist, split: test, per_class: 180, choose: random}
sweep: {dataset.set_size: [3, 4]}
methods:
  - {name: lglrr, sweep: &local {p: [2, 3], C: [10, 20, 35, 50]}}
  - {name: lgssc, sweep: *local}
  - {name: glrr-f, sweep: {p: [2, 3], lambda: [0.3, 1, 3, 10]}}
  - {name: ssc, features: &one-vector [flatten, {pca: 200}], sweep: {alpha: "log:2:256:8"}}
  - {name: lrr, features: *one-vector, sweep: {lambda: "log:0.05:6.4:8"}}
  - {name: grassmann-knn, sweep: *local}
  - {name: knn, features: [mean], sweep: {n_neighbors: [3, 5, 7, 10, 15, 20, 30, 50]}}
  - {name: kmeans, normalize: true, features: [mean]}
merge_duplicates: false
repeats: 3
paper:
  title: MNIST, sets of 3 and of 4 images
  note: This experiment is ours. Each repeat draws 180 test images of each digit.
