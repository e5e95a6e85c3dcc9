# LGLRR paper: sweeps of C and lambda on Ballet.
dataset: {name: ballet, size: 20, window: 12}
methods:
  - {name: lglrr, p: 6, sweep: {C: "10:60:10", lambda: [0.01, 0.1, 1, 10]}}
  - {name: glrr-f, p: 6, sweep: {lambda: "log:0.03:100:24"}}
  - {name: ssc, features: &one-vector [flatten, {pca: 150}], sweep: {alpha: "log:2:256:24"}}
  - {name: lrr, features: *one-vector, sweep: {lambda: "log:0.05:6.4:24"}}
  - {name: grassmann-knn, p: 6, sweep: {C: "10:60:10"}}
  - {name: kmeans, normalize: true, features: [mean]}
merge_duplicates: false
paper:
  title: Ballet
  figures: [heat-maps]
  note: The paper's protocol for this data was not available to us, so this one is ours.
  claims:
    - id: A4
      says: SSC and LRR are poor on Ballet (10 points behind).
      source: LGLRR paper; the threshold is ours
      conditions:
        - {of: [lglrr], minus: [ssc, lrr], at_least: 10}
