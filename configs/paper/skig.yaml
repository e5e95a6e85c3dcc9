# LGLRR paper: sweeps of C and lambda on SKIG.
dataset: {name: skig, camera: rgb, size: [24, 32]}
methods:
  - {name: lglrr, p: 10, sweep: {C: "10:60:10", lambda: [0.01, 0.1, 1, 10]}}
  - {name: glrr-f, p: 10, sweep: {lambda: "log:0.03:100:24"}}
  - {name: ssc, features: &one-vector [flatten, {pca: 150}], sweep: {alpha: "log:2:256:24"}}
  - {name: lrr, features: *one-vector, sweep: {lambda: "log:0.05:6.4:24"}}
  - {name: grassmann-knn, p: 10, sweep: {C: "10:60:10"}}
  - {name: kmeans, normalize: true, features: [mean]}
merge_duplicates: false
paper:
  title: SKIG
  figures: [heat-maps]
  note: The paper's protocol for this data was not available to us, so this one is ours.
