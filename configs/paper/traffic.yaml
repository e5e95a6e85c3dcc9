# LGLRR paper: the UCSD highway clips, with its parameters and with every method tuned.
dataset: {name: traffic, size: 24}
methods:
  - {name: lglrr, features: &frames [standardize], p: 10, C: 61, lambda: 1.5}
  - name: lglrr
    label: lglrr-stacked
    features: &stacked [standardize, {stack: {frames: 8, whiten: 0.25}}]
    p: 10
    C: 61
    lambda: 1.5
  - name: lglrr
    label: lglrr-grid
    features: *frames
    p: 10
    sweep: {C: [20, 40, 61, 100], lambda: [0.15, 1.5]}
  - {name: glrr-f, features: *frames, p: 10, sweep: {lambda: "log:0.25:32:8"}}
  - name: glrr-f
    label: glrr-f-stacked
    features: *stacked
    sweep: {p: [6, 8, 10], lambda: "log:0.25:32:8"}
  - name: ssc
    features: &one-vector [standardize, {flatten: 42}, {pca: 147}]
    sweep: {alpha: "log:2:256:8"}
  - {name: lrr, features: *one-vector, sweep: {lambda: "log:0.05:6.4:8"}}
  - {name: lsr1, features: *one-vector, sweep: {lambda: "log:0.01:100:8"}}
  - {name: grassmann-knn, features: *frames, p: 10, sweep: {C: [5, 10, 20, 30, 40, 61, 80, 100]}}
  - {name: kmeans, normalize: true, features: [standardize, mean]}
merge_duplicates: false
repeats: 3
paper:
  title: UCSD traffic, 254 clips
  note: >-
    The row lglrr has the paper's parameters. The paper leaves out one clip, and does not say
    which. The largest class holds 65% of the clips. The two stacked rows are ours, and not the
    paper's: they join 8 consecutive frames before taking a subspace, with settings that were chosen
    with these labels. lglrr-stacked is otherwise the row lglrr. glrr-f-stacked is tuned over 24
    settings, and the other rows over 8.
  claims:
    - id: A2
      says: On traffic, LGLRR and GLRR-F lead SSC and LRR by 19 points or more.
      source: LGLRR paper
      conditions:
        - {of: [lglrr, glrr-f], minus: [ssc, lrr], at_least: 19}
